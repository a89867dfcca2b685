"""Months that are kept as text, as a spreadsheet's `Mar 2026` and `2026-03` are. Each is read as its first day."""

import re

from sqlglot import exp

from evo.sql.build import call, concatenated, number, text
from evo.sql.dates import SqlDates
from evo.text.english import MONTH_NAMES

_NUMBERS = {name[:length]: at + 1 for at, name in enumerate(MONTH_NAMES) for length in (3, len(name))} | {"sept": 9}
_NAMED = rf"(?i:(?P<name>{'|'.join(_NUMBERS)}))\.?[ -]"
_MONTH = re.compile(rf"{_NAMED}(19|20)\d\d|(19|20)\d\d[-/](0[1-9]|1[0-2])")
MONTH_SHAPE = re.compile(rf"{_NAMED}9999|9999[-/]99")


def is_a_month(value: object) -> bool:
    return bool(_MONTH.fullmatch(str(value)))


def first_day(dates: SqlDates, forms: list[re.Match[str]], value: exp.Expr) -> exp.Expr:
    """`forms` are the matches of `MONTH_SHAPE` among the column's shapes. The value has one of them, or is NULL."""
    ways = []
    if names := sorted({(_NUMBERS[form["name"].lower()], form["name"][:3]) for form in forms if form["name"]}):
        rest = exp.Case(this=call("SUBSTR", value, number(1), number(3)))
        for month, name in names:
            rest = rest.when(text(name), text(f"-{month:02}-01"))
        ways.append(concatenated([call("SUBSTR", value, call("LENGTH", value) - number(3)), rest]))
    if not all(form["name"] for form in forms):
        ways.append(concatenated([call("REPLACE", value, text("/"), text("-")), text("-01")]))
    return dates.from_text(call("COALESCE", *ways) if len(ways) > 1 else ways[0], "DATE")
