"""A result as a CSV, Parquet or Excel file. In each, text stays text."""

import csv
import datetime
import math
import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from evo.errors import EvoError
from evo.results.database import database_of
from evo.results.table import NO_TYPE, ResultTable
from evo.sources.files.session import reason, text
from evo.wording import count, either

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS, EXCEL_DIGITS = 1_048_576, 16_384, 32_767, 15
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?[0-9]*\.?[0-9]+")
_NUMBER_TYPES = ("BIGINT", "HUGEINT", "DOUBLE", "DECIMAL")
_EXCEL_DATES = {"DATE": "yyyy-mm-dd", "TIMESTAMP": "yyyy-mm-dd hh:mm:ss"}


def require_known_format(file: Path) -> None:
    if file.suffix.lower() not in _WRITERS:
        raise EvoError("Its name does not say which format to write.", f"End it in {either(_WRITERS)}.", file=file)


def write_table(table: ResultTable, file: Path) -> list[str]:
    """Returns a note for each way in which the file differs from the result."""
    return _WRITERS[file.suffix.lower()](table, file)


def _write_csv(table: ResultTable, file: Path) -> list[str]:
    marked = 0

    def as_text(cell: str | None) -> str | None:
        nonlocal marked
        if cell and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
            marked += 1
            return f"'{cell}"
        return cell

    typed = zip(table.cells, table.types)
    columns = [cells if type.startswith(_NUMBER_TYPES) else list(map(as_text, cells)) for cells, type in typed]
    # Without the byte order mark, Excel reads the file in the machine's own encoding.
    with file.open("w", encoding="utf-8-sig", errors="replace", newline="") as stream:
        csv.writer(stream).writerows([map(as_text, table.columns), *zip(*columns)])
    told = f"A ' was put before {count(marked, 'text')} that a spreadsheet would run. .xlsx and .parquet need none."
    return [told] if marked else []


def _write_parquet(table: ResultTable, file: Path) -> list[str]:
    import duckdb

    # Parquet has no column without a type, and DuckDB would round a HUGEINT.
    types = [{NO_TYPE: "VARCHAR", "HUGEINT": "DECIMAL(38,0)"}.get(type, type) for type in table.types]
    with database_of({"result": replace(table, types=types)}) as path, closing(duckdb.connect(path)) as db:
        try:
            db.execute(f"COPY result TO {text(file.absolute())} (FORMAT parquet)")
        except duckdb.Error as error:
            raise EvoError(f"The file cannot be written: {reason(error)}", "Try .csv, or another folder.") from None
    return []


def _write_excel(table: ResultTable, file: Path) -> list[str]:
    try:
        import xlsxwriter
    except ImportError:
        raise EvoError("Writing Excel needs an extra.", "Run `pip install 'evo-ontology[excel]'`.") from None
    longest = max((len(cell) for cells in table.cells for cell in cells if cell), default=0)
    if table.row_count >= EXCEL_ROWS or len(table.columns) > EXCEL_COLUMNS or longest > EXCEL_CHARACTERS:
        raise EvoError("The result has more rows, more columns or a longer text than Excel holds.", "Write .parquet.")
    notes = []
    with file.open("wb") as stream, xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        for column, (name, type, cells) in enumerate(zip(table.columns, table.types, table.cells)):
            sheet.write_string(0, column, name)
            style = book.add_format({"num_format": _EXCEL_DATES[type]}) if type in _EXCEL_DATES else None
            values = [(row, _for_excel(cell, type)) for row, cell in enumerate(cells, start=1) if cell is not None]
            for row, value in values:
                if isinstance(value, str):
                    sheet.write_string(row, column, value)
                else:
                    sheet.write(row, column, value, style)
            if type.startswith((*_NUMBER_TYPES, *_EXCEL_DATES)) and any(isinstance(value, str) for _, value in values):
                notes.append(f"The column {name} has values that Excel would change, so those are written as text.")
        sheet.freeze_panes(1, 0)
        sheet.autofit()
    return notes


def _for_excel(cell: str, type: str) -> Any:
    """The value, or its text if Excel has no exact form for it."""
    if type == "BOOLEAN":
        return cell.lower() == "true"
    if type in _EXCEL_DATES:
        return datetime.datetime.fromisoformat(cell) if "1900-03" < cell < ":" else cell
    if not type.startswith(_NUMBER_TYPES) or not math.isfinite(float(cell)):
        return cell
    is_too_long = type != "DOUBLE" and Decimal(cell).adjusted() >= EXCEL_DIGITS
    return cell if is_too_long else float(cell)


_WRITERS: dict[str, Callable[[ResultTable, Path], list[str]]] = {
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".xlsx": _write_excel,
}
