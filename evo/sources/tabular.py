"""Text and rows of cells from files as people save them. Data, workloads and glossaries all come through here."""

import codecs
import csv
import datetime
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from evo.errors import EvoError
from evo.sources.sheet import Row, Sheet, starts_with_data

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
MAX_ROW_BYTES = 16_000_000
_DELIMITERS = "\t;|,"
_NO_DELIMITER = "\x1f"
_SAMPLE_LINES = 200

csv.field_size_limit(MAX_ROW_BYTES)


def encoding_of(raw: bytes, file: object, fix: str = "Save it as UTF-8.") -> str:
    import charset_normalizer

    best = charset_normalizer.from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if best is None:
        raise EvoError("Its encoding is unknown.", fix, file=file)
    return codecs.lookup(best.encoding).name


def read_text(raw: bytes, file: object) -> str:
    return raw.decode(encoding_of(raw, file)).removeprefix("\ufeff")


def read_records(raw: bytes, file: Path) -> list[tuple[int, dict[str, str]]]:
    """A small sheet, such as a workload or a glossary: each row's line, and its text by lower-case header."""
    if file.suffix.lower() in WORKBOOKS:
        grids = list(workbook_rows(raw, file).values())[:1]
    else:
        grids = [delimited_rows(io.StringIO(read_text(raw, file), newline=""), file)[1]]
    sheets = [Sheet(rows, file) for rows in grids]
    return [
        (line, {name.lower(): cell.strip() for name, cell in zip(sheet.names, cells)})
        for sheet in sheets
        for line, cells in sheet.rows()
    ]


def delimited_rows(text: Iterable[str], file: Path) -> tuple[str, Iterator[Row]]:
    """The delimiter that these lines use, and their rows."""
    lines = iter(text)
    head = list(islice(lines, _SAMPLE_LINES))
    if head:
        head[0] = head[0].removeprefix("\ufeff")
    if head and (declared := re.fullmatch(r'"?sep=(.)"?\W*', head[0], re.IGNORECASE)):
        delimiter, head[0] = declared[1], "\n"
    else:
        delimiter = max((_NO_DELIMITER, *_DELIMITERS), key=lambda each: _fit(head, each))
        if not any(_fit(head, delimiter)) and all(len(cells) <= 1 for cells in _sample(head, ",")):
            delimiter = ","
    return delimiter, _rows(chain(head, lines), delimiter, file)


def _sample(lines: list[str], delimiter: str) -> list[list[str]]:
    with suppress(csv.Error):
        return [cells for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True) if cells]
    return []


def _fit(lines: list[str], delimiter: str) -> tuple[float, int]:
    """The share of rows that this delimiter cuts into the same number of cells, and that number."""
    rows = _sample(lines, delimiter)
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0, 0
    width, count = max(widths.items(), key=lambda item: item[::-1])
    if len(rows[0]) == 1 and (widths.total() < 2 or (len(rows[1]) > 1 and starts_with_data(rows[1:]))):
        return 0, 0  # One column, whose values happen to hold this mark.
    return count / len(rows), width


def _rows(lines: Iterable[str], delimiter: str, file: Path) -> Iterator[Row]:
    ended = False

    def watched() -> Iterator[str]:
        nonlocal ended
        yield from lines
        ended = True

    reader, line = csv.reader(watched(), delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            if ended:
                raise csv.Error("a quote opens here and never closes")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise EvoError(f"Cannot read this row: {error}.", "Check its quotes.", file=file, line=line) from None


def workbook_rows(raw: bytes, file: Path) -> dict[str, Iterator[Row]]:
    """The rows of each visible sheet that holds anything."""
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
    except ImportError:
        raise EvoError("Reading a workbook needs an extra.", "pip install 'evo-ontology[excel]'", file=file) from None
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        shown = (SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet)
        names = [sheet.name for sheet in book.sheets_metadata if (sheet.visible, sheet.typ) == shown]
        grids = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}
    except CalamineError as error:
        fix = "Save it again as .xlsx, with no password."
        raise EvoError(f"Cannot read it as a workbook: {error}.", fix, file=file) from None
    return {name: enumerate(([*map(_spell, row)] for row in grid), start=1) for name, grid in grids.items() if grid}


def _spell(cell: object) -> str:
    match cell:
        case bool():
            return str(cell).lower()
        case float() if cell.is_integer():
            return str(int(cell))
        case float():
            # Excel keeps 15 digits. A fourth decimal keeps 1.234 from ever being taken for thousands.
            return re.sub(r"\.\d{3}$", r"\g<0>0", f"{cell:.15g}")
        case datetime.datetime():
            return cell.isoformat(sep=" ")
    return str(cell)
