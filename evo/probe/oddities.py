"""What is odd or worth knowing about a column: one rule a function.

These describe and never prescribe. Their evidence expects only that its query runs, since data that has been cleaned
must not fail a check, and their statements hold no count, so that more rows change nothing.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from statistics import median
from typing import Any

from evo.errors import QueryError
from evo.evidence import make
from evo.ontology.names import Role, part_id
from evo.ontology.nodes import Constraint, ConstraintKind, Evidence, Node
from evo.probe.stand_ins import stand_ins_among
from evo.probe.units import unit_of
from evo.sources.cells import plain
from evo.sources.profile import ColumnProfile, TableProfile
from evo.sources.source import Source
from evo.sql.capabilities import capabilities_of
from evo.sql.write import as_text, literal, quote_table, ref
from evo.text.english import vocabulary
from evo.text.identifiers import may_name_a_key, words

_ISO_DATE = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?"
_DATE_FORMS = {
    _ISO_DATE: "YYYY-MM-DD",
    r"\d{4}/\d\d?/\d\d?( .*)?": "YYYY/MM/DD",
    r"(0?\d|1[0-2])[/.-](0?\d|1[0-2])[/.-]\d{4}( .*)?": "day and month in an order that the values leave open",
    r"[0-3]?\d[/.-](0?\d|1[0-2])[/.-](\d\d){1,2}( .*)?": "day, month, year",
    r"(0?\d|1[0-2])[/.-][0-3]?\d[/.-](\d\d){1,2}( .*)?": "month, day, year",
    r"(?i)(\d\d?[ -])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ ,.-]+(\d\d?[ ,]+)?\d{4}": "words",
}
_NEVER_ZERO = vocabulary("height weight age year length width price salary")
_SIGNED = vocabulary("delta diff difference change offset charge floor temp temperature sign balance adjustment")
_MONEY = vocabulary("amount amt price cost revenue rev fee total")
_FAR_DATES = ("0000-00-00", "0001-01-01", "1753-01-01", "1899-12-30", "1900-01-01", "1970-01-01", "9999-12-31")


@dataclass(frozen=True)
class Remark:
    role: str
    statement: str
    select: str = ""  # What shows it, over the whole table. Without any, the column's existence is the evidence.
    holds: Callable[[Any], bool] = bool  # Of the first value selected.
    kind: ConstraintKind = "observation"


def remark_nodes(source: Source, profile: TableProfile, joined: Collection[str]) -> Iterator[Node]:
    """The constraints that describe a table's oddities, with their evidence. `joined` names its join columns."""
    if not profile.rows:
        empty = Remark(Role.EMPTY, "The table has no rows.", "COUNT(*)", _is_zero)
        yield from _nodes(source, profile, profile.table.id, empty)
    for column in profile.columns.values():
        if column.name in profile.failures:
            continue
        identifies = column.name in (*joined, *profile.key) or may_name_a_key(column.name)
        for remark in _remarks(column, identifies, bool(profile.rows), source.dialect):
            try:
                yield from _nodes(source, profile, column.column.id, remark)
            except QueryError as error:
                profile.failures[column.name] = error.cause


def date_spans(source: Source, profile: TableProfile, nodes: Iterable[Node]) -> Iterator[tuple[str, str]]:
    """For each of these remarks that says when a column's dates start, its id, and the first and the last day."""
    observed = {node.id: node.observed for node in nodes if isinstance(node, Evidence)}
    if not any(id.endswith(f":{Role.RANGE}.seen") for id in observed):
        return
    for column in profile.columns.values():
        id = part_id(column.column.id, Role.RANGE)
        if isinstance(ends := observed.get(f"{id}.seen"), dict):
            first, last = (str(end)[:10] for end in ends.values())
            if not re.fullmatch(_ISO_DATE, last) or last > "9000":
                last = _last_real_day(source, column)
            if last:
                yield id, f"{first} to {last}"


def _last_real_day(source: Source, column: ColumnProfile) -> str:
    """The last day of a column in which 9999-12-31, or a word, stands for no end."""
    day = f"SUBSTR({as_text(ref(column.name, source.dialect), source.dialect)}, 1, 10)"
    rows = quote_table(column.column.table, source.dialect)
    try:
        return str(source.value(f"SELECT MAX({day}) FROM {rows} t WHERE {day} BETWEEN '1' AND '9'") or "")
    except QueryError:
        return ""


def _remarks(column: ColumnProfile, identifies: bool, has_rows: bool, dialect: str) -> Iterator[Remark]:
    """A unit that a name gives holds without rows too, and must still be known when they come."""
    rules = _SHAPE_RULES
    if not column.personal:
        rules += _VALUE_RULES
        if not identifies:
            rules += _NUMBER_RULES
    name = ref(column.name, dialect)
    for rule in rules:
        if has_rows or rule is _unit:
            yield from rule(column, name, dialect)


def _nodes(source: Source, profile: TableProfile, owner: str, remark: Remark) -> list[Node]:
    """A remark as a constraint and its evidence, or nothing if the whole table does not bear it out."""
    id, cited, nodes = f"{owner}:{remark.role}", part_id(profile.table.id, Role.COLUMNS), []
    if remark.select:
        query = f"SELECT {remark.select} FROM {quote_table(profile.table, source.dialect)} t"
        result = source.query(query, 1)
        (row,) = result.rows
        if not remark.holds(row[0]):
            return []
        observed = dict(zip(result.columns, map(plain, row))) if len(row) > 1 else plain(row[0])
        cited = f"{id}.seen"
        nodes.append(make.runs(cited, source.name, query, observed=observed))
    return [
        Constraint(id=id, kind=remark.kind, applies_to=(owner,), statement=remark.statement, evidence=(cited,)),
        *nodes,
    ]


def _is_zero(count: int) -> bool:
    return count == 0


def _count(condition: str) -> str:
    return f"COUNT(CASE WHEN {condition} THEN 1 END)"


def _empty_or_constant(column: ColumnProfile, name: str, dialect: str) -> Iterator[Remark]:
    if not column.filled:
        yield Remark(Role.EMPTY, "It is NULL in every row.", f"COUNT({name})", _is_zero)
    elif column.distinct == 1 and column.filled >= 10:
        statement = "Where it is not NULL, it only ever holds one value."
        yield Remark("constant", statement, f"COUNT(DISTINCT {name})", lambda count: count == 1)


def _padded(column: ColumnProfile, name: str, dialect: str) -> Iterator[Remark]:
    if column.padded:
        text = as_text(name, dialect)
        statement = "Some values start or end with spaces, so `=` misses them without TRIM."
        yield Remark("padded", statement, _count(f"LENGTH(TRIM({text})) < LENGTH({text})"))


def _stand_ins(column: ColumnProfile, name: str, dialect: str) -> Iterator[Remark]:
    stand_ins: list[Any] = [*stand_ins_among(column)]
    tested = as_text(name, dialect) if column.kind in ("text", "time") else name
    ends = {str(end)[:10] for end in (column.low, column.high, *column.common)}
    if far := [date for date in _FAR_DATES if date in ends and not _starts_a_calendar(column, date)]:
        stand_ins, tested = stand_ins + far, f"SUBSTR({tested}, 1, 10)"
    elif column.kind in ("integer", "number") and column.distinct > 3:
        stand_ins += _odd_numbers(column)
    if stand_ins:
        listed = ", ".join(literal(value, dialect) for value in stand_ins)
        yield Remark(
            "missing",
            f"Some rows hold {listed}, which may stand for a missing value.",
            _count(f"{tested} IN ({listed})"),
        )


def _starts_a_calendar(column: ColumnProfile, date: str) -> bool:
    """Whether a far date is only the first of a run of days."""
    return column.distinct == column.filled and len({day for day in column.texts if day[:4] == date[:4]}) > 3


def _odd_numbers(column: ColumnProfile) -> list[Any]:
    """The column's lowest and highest values, where they look like stand-ins, as -1 and 9999 do."""
    others = (value for value in column.head if not isinstance(value, str) and value != column.low)
    low = column.low in (-1, -9, -99, -999, -9999) and all(value >= 0 for value in others) and not _is_signed(column)
    zero = column.low == 0 and not _NEVER_ZERO.isdisjoint(words(column.name)[:1] + words(column.name)[-1:])
    high = column.high in (9999, 99999, 999999, 9999999) and column.head.count(column.high) > 1
    numbers = []
    if low or zero:
        numbers.append(int(column.low))
    if high:
        numbers.append(int(column.high))
    return numbers


def _is_signed(column: ColumnProfile) -> bool:
    """Whether the name or the range says that the numbers run through zero, so that -1 is one like any other."""
    return column.high == 1 or not _SIGNED.isdisjoint(words(column.name))


def _dates(column: ColumnProfile, name: str, dialect: str) -> Iterator[Remark]:
    form = _date_form(column)
    is_usual = form == "YYYY-MM-DD" and not capabilities_of(dialect).has_date_types
    if form and not is_usual:
        yield Remark("dates_as_text", f"Dates are kept as text, as {form}.")
    start = str(column.low)
    sorts_by_date = column.kind == "time" or form == "YYYY-MM-DD"
    if sorts_by_date and re.fullmatch(_ISO_DATE, start) and start[:10] not in _FAR_DATES:
        select = f"MIN({name}) AS starts, MAX({name}) AS reaches"
        yield Remark(
            Role.RANGE, f"Its dates start in {start[:4]}.", select, lambda low: str(low)[:4] == start[:4], "values"
        )


def _date_form(column: ColumnProfile) -> str:
    """The form in which a text column spells dates, or empty if its values are not all dates of one form."""
    texts = column.texts if column.kind == "text" else []
    if texts:
        for pattern, form in _DATE_FORMS.items():
            if all(re.fullmatch(pattern, text) for text in texts):
                return form
    return ""


def _numbers_as_text(column: ColumnProfile, name: str, dialect: str) -> Iterator[Remark]:
    if column.kind == "text" and column.numeric and column.distinct > 2 and not column.has_leading_zeros:
        yield Remark("numbers_as_text", "Numbers are kept as text, so they sort and compare as text unless cast.")


def _unit(column: ColumnProfile, name: str, dialect: str) -> Iterator[Remark]:
    if statement := unit_of(column):
        yield Remark("unit", statement, kind="unit")
    elif column.kind == "integer" and column.distinct > 20 and _MONEY.intersection(words(column.name)[-1:]):
        values = [abs(value) for value in column.head if isinstance(value, int)]
        if values and median(values) >= 1000:
            yield Remark("whole_amounts", "Amounts are large whole numbers, so they may be in cents.")


Rule = Callable[[ColumnProfile, str, str], Iterator[Remark]]
_SHAPE_RULES: tuple[Rule, ...] = (_empty_or_constant, _padded)
_VALUE_RULES: tuple[Rule, ...] = (_stand_ins, _dates)  # These quote values, so they skip personal columns.
_NUMBER_RULES: tuple[Rule, ...] = (_numbers_as_text, _unit)  # These make no sense of an id.
