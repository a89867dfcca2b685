"""Taking the totals out of the table `cells`, and saying which rows were taken for totals."""

import duckdb

from evo.sources.files.column_types import ColumnTypes
from evo.sources.files.session import text
from evo.sources.notices import Notice, lines_text
from evo.sources.sheets.cells import kind_of
from evo.sources.sheets.options import SheetOptions
from evo.sources.sheets.totals import MAX_LABEL, TOTAL_WORDS, Line, Totals

_EVERY_ROW = 5000  # In a longer table, only the rows at its ends and those with a total's words may be totals.
_MAX_LINES = 100_000
_MAX_COLUMNS = 12  # Of amounts, and of labels.
_MAX_QUOTES = 20


def drop_totals(db: duckdb.DuckDBPyConnection, types: ColumnTypes, options: SheetOptions) -> tuple[int, list[Notice]]:
    """Returns how many rows it deleted, and the notices."""
    if options.settings.totals == "keep" or not (amounts := types.amounts()):
        return 0, []
    lines = _lines(db, types, amounts)
    if len(lines) > _MAX_LINES:
        worded = [line for line in lines if line.is_plain]
        return 0, _kept(worded, options)
    totals = Totals(lines)
    dropped, kept = totals.sure, totals.doubtful
    if options.settings.totals == "drop":
        dropped, kept = sorted([*dropped, *kept], key=lambda line: line.line), []
    if not dropped:
        return 0, _kept(kept, options)
    numbers = [line.line for line in dropped]
    db.execute(f"DELETE FROM cells WHERE line IN (SELECT unnest({numbers}))")
    what = f"Left out {lines_text(numbers)}, as {'a total' if len(numbers) == 1 else 'totals'}."
    fix = "" if options.settings.totals else options.advice("totals: keep", "To keep such rows")
    return len(numbers), [Notice("left_out", what, fix, numbers[0], _labels(dropped)), *_kept(kept, options)]


def _kept(lines: list[Line], options: SheetOptions) -> list[Notice]:
    if not lines:
        return []
    what = f"Kept {lines_text(line.line for line in lines)}, where a total may stand that sums would count twice."
    fix = f"{options.advice('totals: drop', 'To leave out such rows')} If they are data, set `totals: keep`."
    return [Notice("rows", what, fix, lines[0].line, _labels(lines))]


def _labels(lines: list[Line]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(line.label for line in lines if line.label))[:_MAX_QUOTES]


def _lines(db: duckdb.DuckDBPyConnection, types: ColumnTypes, amounts: dict[str, str]) -> list[Line]:
    """The rows that may be totals, and the sums of the runs of rows between them."""
    labels = [column for column in types.columns if column.id not in amounts]
    labels = sorted(labels, key=lambda column: bool(column.fitting))[:_MAX_COLUMNS]
    labels.sort(key=types.columns.index)
    if not labels:
        return []
    worded = (
        f"(length({column.id}) <= {MAX_LABEL} AND regexp_matches({column.id}, {text(TOTAL_WORDS)}))"
        for column in labels
        if not column.fitting
    )
    [(rows, first, last)] = db.execute("SELECT count(*), min(line), max(line) FROM cells").fetchall()
    may_be = "true" if rows <= _EVERY_ROW else " OR ".join([f"line IN ({first}, {last})", *worded])
    values = list(amounts.values())[-_MAX_COLUMNS:]
    db.execute(
        f"CREATE OR REPLACE TABLE alone AS SELECT line, [{', '.join(values)}] AS amounts, "
        f"[{', '.join(column.id for column in labels)}] AS labels FROM cells WHERE {may_be}"
    )
    sums = ", ".join(f"sum({value})" for value in values)
    runs = (
        f"SELECT min(cells.line), count(*), [{sums}], [] FROM cells ASOF JOIN alone ON cells.line >= alone.line "
        "WHERE cells.line > alone.line GROUP BY alone.line"
    )
    query = "SELECT line, 1, amounts, labels FROM alone" + (f" UNION ALL {runs}" if rows > _EVERY_ROW else "")
    found = db.execute(f"{query} ORDER BY 1 LIMIT {_MAX_LINES + 1}").fetchall()
    figures = [position for position, column in enumerate(labels) if not column.fitting and column.is_mostly_figures]
    return [
        Line(line, count, tuple(own), tuple(cells), bool(cells) and any(_is_words(cells[at]) for at in figures))
        for line, count, own, cells in found
    ]


def _is_words(cell: str | None) -> bool:
    return kind_of(cell or "") == "text"
