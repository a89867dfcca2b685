"""One file as typed Parquet tables."""

import csv
import gzip
import io
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from evo.errors import EvoError
from evo.sources.files.cache import Part, table_file
from evo.sources.files.column_types import ColumnTypes
from evo.sources.files.json_tables import json_queries, load_records
from evo.sources.files.layout import Entry
from evo.sources.files.passages import passages
from evo.sources.files.session import exact_path, session, text
from evo.sources.files.total_rows import drop_totals
from evo.sources.notices import Notice
from evo.sources.protocol import Location, UnsettledError
from evo.sources.sheets.cells import Row
from evo.sources.sheets.options import SheetOptions
from evo.sources.sheets.sheet import Sheet
from evo.sources.tabular import MAX_ROW_BYTES, delimited_rows, encoding_of, workbook_rows

MAX_WHOLE_BYTES = 200_000_000  # Workbooks and documents are read into memory.
_CHUNK = 1 << 20
_ENCODING_SAMPLE = 32_000_000  # Bytes, so that a large file is never held in memory.
_BATCH = 50  # DuckDB needs megabytes for each column that it converts at once.

Parts = Iterator[tuple[Part, str]]  # Each with the query that gives its rows, if it is a table.


def convert(location: Location, entry: Entry, folder: Path) -> list[Part]:
    """Writes each table of the file to its `table_file` in `folder`."""
    file = entry.files[0]
    parts: list[Part] = []
    if entry.kind in ("workbook", "document") and file.stat().st_size > MAX_WHOLE_BYTES:
        raise EvoError(f"It is over {MAX_WHOLE_BYTES // 10**6} MB.", "Split it, or save it as plain text.", file=file)
    read = {"delimited": _delimited, "workbook": _workbook, "json": _json, "document": _document}[entry.kind]
    with session(location) as db:
        for part, query in read(db, location, entry, folder / "scratch"):
            if query:
                db.execute(f"COPY ({query}) TO {text(table_file(folder, len(parts)))} (FORMAT parquet)")
            parts.append(part)
    (folder / "scratch").unlink(missing_ok=True)
    return parts


def _delimited(db: duckdb.DuckDBPyConnection, location: Location, entry: Entry, scratch: Path) -> Parts:
    options = SheetOptions.of(location, entry.files[0])
    with _opened(options) as lines:
        delimiter, rows = delimited_rows(lines, options.file)
        yield from _sheet(db, "", rows, options, scratch, commas=delimiter == ",")


def _workbook(db: duckdb.DuckDBPyConnection, location: Location, entry: Entry, scratch: Path) -> Parts:
    file = entry.files[0]
    sheets, hidden = workbook_rows(file.read_bytes(), file)
    for name, rows in sheets.items():
        yield from _sheet(db, name, rows, SheetOptions.of(location, file, name), scratch, commas=False)
    for name in hidden:
        yield Part(name, "left_out", (Notice("left_out", "Left out, since it is hidden."),)), ""


def _sheet(
    db: duckdb.DuckDBPyConnection, name: str, rows: Iterator[Row], options: SheetOptions, scratch: Path, commas: bool
) -> Parts:
    """Loads one sheet. An empty one yields nothing."""
    try:
        sheet = Sheet(rows, options)
        if not sheet.names:
            return
        _load(db, sheet.rows(), len(sheet.names), scratch)
        if name and len(sheet.names) == 1 and not len(db.table("cells")):
            yield Part(name, "left_out", (Notice("left_out", "Left out, since it holds only a remark."),)), ""
            return
        types = ColumnTypes(db, sheet, options, commas)
        dropped, about_totals = drop_totals(db, types, options)
        if dropped:  # Their labels may have kept a column text.
            types = ColumnTypes(db, sheet, options, commas)
        columns = types.selected()
    except EvoError as error:
        why = Notice("unreadable", error.cause, error.fix, error.line)
        yield Part(name, "unsettled" if isinstance(error, UnsettledError) else "broken", (why,)), ""
        return
    if not columns:
        return
    starts = range(0, len(columns), _BATCH)
    for start in starts:
        db.execute(
            f"CREATE OR REPLACE TABLE t{start} AS SELECT {', '.join(columns[start : start + _BATCH])} FROM cells"
        )
    db.execute("DROP TABLE cells")
    notices = sorted([*sheet.notices(), *about_totals, *types.notices], key=lambda notice: notice.line or 0)
    yield Part(name, "table", tuple(notices)), "FROM " + " POSITIONAL JOIN ".join(f"t{start}" for start in starts)


def _load(db: duckdb.DuckDBPyConnection, rows: Iterable[Row], width: int, scratch: Path) -> None:
    """Loads rows into the table `cells`: `line`, then each column's trimmed text as c0, c1 and so on."""
    with scratch.open("w", encoding="utf-8", errors="replace", newline="") as out:
        csv.writer(out).writerows([line, *cells] for line, cells in rows)
    columns = {"line": "BIGINT"} | {f"c{position}": "VARCHAR" for position in range(width)}
    trimmed = (f"nullif(trim({name}, ' \t\u00a0'), '') AS {name}" for name in list(columns)[1:])
    db.execute(
        f"CREATE OR REPLACE TABLE cells AS SELECT line, {', '.join(trimmed)} FROM read_csv({exact_path(scratch)}, "
        f"""columns = {columns}, auto_detect = false, header = false, delim = ',', quote = '"', escape = '"', """
        f"new_line = '\\r\\n', max_line_size = {MAX_ROW_BYTES}, buffer_size = {2 * MAX_ROW_BYTES}, "
        "hive_partitioning = false)"
    )


def _document(db: duckdb.DuckDBPyConnection, location: Location, entry: Entry, scratch: Path) -> Parts:
    file = entry.files[0]
    if file.suffix.lower() == ".pdf":
        texts = passages(file, file.read_bytes())
    else:
        with _opened(SheetOptions.of(location, file)) as lines:
            texts = passages(file, lines.read().removeprefix("\ufeff"))
    if texts:
        _load(db, enumerate([*passage] for passage in texts.items()), 2, scratch)
        yield Part(""), f"SELECT {text(entry.name)} AS document, c0 AS passage, c1 AS text FROM cells"


def _json(db: duckdb.DuckDBPyConnection, location: Location, entry: Entry, scratch: Path) -> Parts:
    file = entry.files[0]
    with _opened(SheetOptions.of(location, file)) as lines, scratch.open("w", encoding="utf-8", newline="") as out:
        if not (start := lines.read(_CHUNK).removeprefix("\ufeff").lstrip()):
            return
        out.write(start)
        shutil.copyfileobj(lines, out)
    is_whole = ".json" in file.suffixes  # Else it has a record a line.
    load_records(db, scratch, file, MAX_WHOLE_BYTES if is_whole else MAX_ROW_BYTES)
    for name, query in json_queries(db, is_whole and start.startswith("{")):
        yield Part(name), query


@contextmanager
def _opened(options: SheetOptions) -> Iterator[io.TextIOWrapper]:
    """Opens a file as text, through gzip if need be, in the encoding that evo.yaml names or that it seems to have."""
    file = options.file
    fix = f"Set `encoding` under the source `{options.source}` in evo.yaml, such as `encoding: cp1252` or `utf-16`. "
    fix += f"For this file alone, write {options.spelled('encoding: cp1252')}."
    with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as raw:
        try:
            encoding = options.settings.encoding or encoding_of(b"".join(raw.readlines(_ENCODING_SAMPLE)), file)
            raw.seek(0)
            lines = io.TextIOWrapper(raw, encoding, newline="")
        except (EvoError, LookupError):
            raise UnsettledError("Its encoding is unknown.", fix, file=file) from None
        try:
            yield lines
        except UnicodeError:
            raise UnsettledError(f"Its encoding is not {encoding} throughout.", fix, file=file) from None
