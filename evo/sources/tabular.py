"""Text and rows of cells from files as people save them. Data, workloads and glossaries all come through here."""

import csv
import datetime
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from evo.errors import EvoError
from evo.sources.notices import Notice
from evo.sources.sheets.cells import Row, has_cell, kind_of
from evo.sources.sheets.options import SheetOptions
from evo.sources.sheets.sheet import Sheet

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
MAX_ROW_BYTES = 16_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = "\t;|,"
_NO_DELIMITER = "\x1f"
_SAMPLE_LINES = 300
_ONE_FIGURE = re.compile(r"\W*(\d{1,3}([. ]\d{3})*,\d+|\d+,\d\d?|\d{1,3}(,\d{3})+(\.\d+)?)\W*|\w+\.? \d\d?,\d{4}")

csv.field_size_limit(MAX_ROW_BYTES)


def encoding_of(raw: bytes, file: object) -> str:
    """The encoding of these bytes: UTF-8, UTF-16 or, only if neither fits, Windows-1252.

    The detector's score is not used, since nearly all UTF-8 is also valid Windows-1252, and seldom the reverse.
    """
    import charset_normalizer

    fitting = charset_normalizer.from_bytes(raw, cp_isolation=_ENCODINGS, threshold=0.5)
    if not fitting:
        raise EvoError("Its encoding is unknown.", "Save it as UTF-8.", file=file)
    return min((match.encoding for match in fitting), key=lambda name: name == "cp1252")


def read_text(raw: bytes, file: object) -> str:
    return raw.decode(encoding_of(raw, file)).removeprefix("\ufeff")


def read_records(raw: bytes, file: Path, column: str = "") -> list[tuple[int, dict[str, str]]]:
    """A small sheet, such as a workload or a glossary: each row's line, and its text by lower-case header.

    A `column` that the header must have marks the header, and its sheet in a workbook, beyond doubt.
    """
    return _records(raw, file, column)[0]


def left_out_of_records(raw: bytes, file: Path, column: str) -> list[str]:
    """What `read_records` leaves out, in words."""
    return [replace(notice, file=file.name).message(quoted=True) for notice in _records(raw, file, column)[1]]


def _records(raw: bytes, file: Path, column: str) -> tuple[list[tuple[int, dict[str, str]]], list[Notice]]:
    if file.suffix.lower() in WORKBOOKS:
        grids = [list(rows) for rows in workbook_rows(raw, file)[0].values()]
    else:
        grids = [list(delimited_rows(io.StringIO(read_text(raw, file), newline=""), file, column)[1])]
    sheets = [Sheet(iter(rows), SheetOptions(file), column) for rows in grids]
    sheets = [sheet for sheet in sheets if sheet.names]
    for sheet in sheets:
        names = [name.lower() for name in sheet.names]
        if not column or column in names:
            cleaned = ((line, (cell.strip().replace("\r\n", "\n") for cell in cells)) for line, cells in sheet.rows())
            return [(line, dict(zip(names, cells))) for line, cells in cleaned], sheet.notices()
    if sheets:
        header = ", ".join(sheets[0].names)[:200]
        raise EvoError(f"No column is headed `{column}`. The header reads: {header}.", "Head one so.", file=file)
    return [], []


def delimited_rows(text: Iterable[str], file: Path, column: str = "") -> tuple[str, Iterator[Row]]:
    """The delimiter that these lines use, and their rows."""
    lines = iter(text)
    head = list(islice(lines, _SAMPLE_LINES))
    if head:
        head[0] = head[0].removeprefix("\ufeff")
    if head and (declared := re.fullmatch(r'"?sep=(.)"?\W*', head[0], re.IGNORECASE)):
        delimiter, head[0] = declared[1], "\n"
    else:
        fits = {mark: _fit(_sample(head, mark), mark, column) for mark in _DELIMITERS}
        alone = _NO_DELIMITER if any(len(cells) > 1 for cells in _sample(head, ",")) else ","
        delimiter = max((mark for mark in fits if fits[mark][0]), key=lambda mark: fits[mark], default=alone)
    return delimiter, _rows(chain(head, lines), delimiter, file)


def _sample(lines: list[str], delimiter: str) -> list[list[str]]:
    with suppress(csv.Error):
        return [cells for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True) if cells]
    return []


def _fit(rows: list[list[str]], delimiter: str, column: str) -> tuple[float, int]:
    """The share of rows that a delimiter has cut into the same number of cells, and that number."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths or (column and not any(len(cells) > 1 and has_cell(cells, column) for cells in rows)):
        return 0, 0
    width, count = max(widths.items(), key=lambda item: item[::-1])
    if len(rows[0]) == 1 and (widths.total() < 2 or _are_single_figures(rows[1:], delimiter)):
        return 0, 0  # One column, whose values happen to hold this mark.
    return count / len(rows), width


def _are_single_figures(rows: list[list[str]], delimiter: str) -> bool:
    """Whether each line is one number or date, such as 1,5 or Feb 1, 2024. Years and their values are not."""
    if delimiter != "," or all(kind_of(cells[0]) == "year" for cells in rows):
        return False
    lines = [",".join(cells) for cells in rows if len(cells) > 1]
    return all(len(line) < 40 and _ONE_FIGURE.fullmatch(line) for line in lines[:2])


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


def workbook_rows(raw: bytes, file: Path) -> tuple[dict[str, Iterator[Row]], list[str]]:
    """The rows of each visible sheet that holds anything, and the names of the hidden sheets."""
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
    except ImportError:
        raise EvoError("Reading a workbook needs an extra.", "pip install 'evo-ontology[excel]'", file=file) from None
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        shown = (SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet)
        names = [sheet.name for sheet in book.sheets_metadata if (sheet.visible, sheet.typ) == shown]
        hidden = [sheet.name for sheet in book.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible]
        grids = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}
    except CalamineError as error:
        fix = "Save it again as .xlsx, with no password."
        raise EvoError(f"Cannot read it as a workbook: {error}.", fix, file=file) from None
    return {name: _numbered_rows(grid) for name, grid in grids.items() if grid}, hidden


def _numbered_rows(grid: Iterable[Iterable[object]]) -> Iterator[Row]:
    for line, row in enumerate(grid, start=1):
        yield line, [_spell(cell) for cell in row]


def _spell(cell: object) -> str:
    """A workbook's cell as the text that a CSV file would hold."""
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
