"""Any engine's rows as a table that DuckDB can hold. A column's type is the one that loses none of its values."""

import base64
import datetime
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from evo.sources.cells import MonthsInterval, plain
from evo.sources.protocol import Rows

MAX_DIGITS = 38  # Of a DECIMAL in DuckDB.
NO_TYPE = '"NULL"'  # Of a column with no value. It fits wherever it is used.
_TYPES = {
    bool: "BOOLEAN",
    datetime.date: "DATE",
    datetime.time: "TIME",
    datetime.timedelta: "INTERVAL",
    MonthsInterval: "INTERVAL",
    bytes: "BLOB",
    bytearray: "BLOB",
    memoryview: "BLOB",
    list: "JSON",
    tuple: "JSON",
    dict: "JSON",
}
_INHERITED = "In the query behind "
_NUMBERS = {int, float, Decimal}


@dataclass(frozen=True)
class ResultTable:
    columns: list[str]
    types: list[str]
    cells: list[list[str | None]]  # By column. Each is the text that DuckDB casts to the column's type.
    notes: list[str]  # What its user must know, such as that a column has another name here.
    warnings: list[dict[str, str]] = field(default_factory=list)  # On the queries behind it.

    @property
    def row_count(self) -> int:
        return len(self.cells[0]) if self.cells else 0


def table_of(rows: Rows) -> ResultTable:
    names = distinct_names(rows.columns)
    notes = [f"Its column {old or 'with no name'} is {new}." for old, new in zip(rows.columns, names) if old != new]
    types, cells = [], []
    for position, name in enumerate(names):
        values = [row[position] for row in rows.rows]
        type, doubt = _type_of([value for value in values if value is not None])
        types.append(type)
        cells.append([None if value is None else _text(value) for value in values])
        if doubt:
            notes.append(f"Its column {name} {doubt}.")
    return ResultTable(names, types, cells, notes)


def inherited_warnings(tables: Mapping[str, ResultTable]) -> list[dict[str, str]]:
    """The warnings on these results, for whatever is made from them."""
    found: list[dict[str, str]] = []
    for name, table in tables.items():
        for warning in table.warnings:
            message = warning["message"]
            told = (
                warning if message.startswith(_INHERITED) else warning | {"message": f"{_INHERITED}{name}: {message}"}
            )
            if told not in found:
                found.append(told)
    return found


def distinct_names(names: Sequence[str]) -> list[str]:
    """The names, with a number added to each that repeats an earlier one. DuckDB ignores their case."""
    taken, seen, distinct = {name.lower() for name in names}, {""}, []
    for name in names:
        new, number = name, 1
        while new.lower() in seen or (new != name and new.lower() in taken):
            number += 1
            new = f"{name or 'column'}_{number}"
        seen.add(new.lower())
        distinct.append(new)
    return distinct


def _type_of(values: list[Any]) -> tuple[str, str]:
    """A type for these values, none of which is NULL, and what is to be said if it changes them."""
    classes = set(map(type, values))
    if not classes:
        return NO_TYPE, ""
    if classes <= _NUMBERS:
        return _number_type(values, classes)
    types = {_other_type(value) for value in values}
    if len(types) > 1 or classes & _NUMBERS:
        return "VARCHAR", "holds values of several types, and is kept as text"
    return types.pop(), ""


def _other_type(value: Any) -> str:
    if isinstance(value, datetime.datetime):
        return "TIMESTAMPTZ" if value.tzinfo else "TIMESTAMP"
    if isinstance(value, datetime.time) and value.tzinfo:
        return "TIMETZ"
    return _TYPES.get(type(value), "VARCHAR")


def _number_type(values: list[Any], classes: set[type]) -> tuple[str, str]:
    largest_whole = max((abs(value) for value in values if type(value) is int), default=0)
    if classes == {int} and largest_whole < 2**127:
        return "BIGINT" if largest_whole < 2**63 else "HUGEINT", ""
    if Decimal not in classes and largest_whole <= 2**53:
        return "DOUBLE", ""
    if float not in classes and all(number.is_finite() for number in map(Decimal, values)):
        numbers = [Decimal(value) for value in values]
        scale = max(0, *(-int(number.as_tuple().exponent) for number in numbers))
        whole_digits = max(1, *(number.adjusted() + 1 for number in numbers))
        if whole_digits + scale <= MAX_DIGITS:
            return f"DECIMAL({MAX_DIGITS},{scale})", ""
        if not scale:
            return "VARCHAR", f"has numbers of over {MAX_DIGITS} digits, and is kept as text"
    return "DOUBLE", "is kept to 15 digits"


def _text(value: Any) -> str:
    match value:
        case str():
            return value
        case Decimal():
            return format(value, "f")
        case datetime.timedelta():
            return f"{value.days} days {value.seconds} seconds {value.microseconds} microseconds"
        case bytes() | bytearray() | memoryview():
            return base64.b64encode(value).decode()
        case list() | tuple() | dict():
            return json.dumps(_with_text_keys(value), ensure_ascii=False, default=plain)
    return str(value)


def _with_text_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _with_text_keys(item) for key, item in value.items()}
    return list(map(_with_text_keys, value)) if isinstance(value, list | tuple) else value
