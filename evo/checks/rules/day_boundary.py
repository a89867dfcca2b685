"""`day_boundary`: a timestamp is compared with a day, in a way that takes the day for its first instant."""

import datetime
from collections.abc import Iterator

from sqlglot import exp

from evo.checks.query import CheckedQuery, SqlWarning
from evo.graph.describe import clip
from evo.ontology.names import Column
from evo.sql.analysis import Condition, Select
from evo.sql.capabilities import capabilities_of
from evo.sql.conditions import MIRRORED
from evo.sql.constants import date_of
from evo.sql.datatypes import TypeKind, type_kind
from evo.sql.references import Input, Ref, column_node, ref_of, stored_of
from evo.sql.write import written

MAX_TESTS = 10
_KEEPS_THE_TIME = (exp.Paren, exp.AtTimeZone, exp.Datetime, exp.Min, exp.Max)
_EFFECTS: dict[type, str] = {
    exp.LTE: "leaves out that day after its first instant",
    exp.GT: "keeps that day after its first instant",
    exp.EQ: "matches no more than the first instant of that day",
    exp.NEQ: "keeps that day after its first instant",
}
_FIXES: dict[type, str] = {
    exp.LTE: "{0} < {2}",
    exp.GT: "{0} >= {2}, or >= {1} if that day counts",
    exp.EQ: "{0} >= {1} AND {0} < {2}",
    exp.NEQ: "{0} < {1} OR {0} >= {2}",
}

Comparison = tuple[exp.Expr, type[exp.Expr], exp.Expr]


def day_boundary(query: CheckedQuery) -> Iterator[SqlWarning]:
    tests = (test for select in query.analysis.selects for test in _comparisons(select))
    doubtful = [(*test, column) for test in tests if _is_a_day(query, test[2]) and (column := _timed(query, test[0]))]
    for subject, operator, day, column in doubtful[:MAX_TESTS]:
        if not _has_times(query, subject, column, day):
            continue
        own, other = written(subject, query.dialect), written(day, query.dialect)
        test = written(operator(this=subject.copy(), expression=day.copy()), query.dialect)
        if after := _day_after(day):
            fix = _FIXES[operator].format(own, other, written(after, query.dialect))
        else:
            fix = written(operator(this=_day_of(query, subject), expression=day.copy()), query.dialect)
        message = f"{column} holds times of day, so {clip(test, 200)} {_EFFECTS[operator]}. Write {fix}."
        yield SqlWarning(message, query.graph.column_terms[column].id)


def _comparisons(select: Select) -> Iterator[Comparison]:
    """Each comparison that divides the values just after its right side, read from either end."""
    for node in select.nodes:
        if isinstance(node, exp.Between):
            yield node.this, exp.LTE, node.args["high"]
            yield node.args["low"], exp.LTE, node.this
        elif isinstance(node, exp.In):
            yield from ((node.this, exp.EQ, option) for option in node.expressions)
        elif type(node) in MIRRORED:
            readings = (node.this, type(node), node.expression), (node.expression, MIRRORED[type(node)], node.this)
            yield from (reading for reading in readings if reading[1] in _EFFECTS)


def _kind(query: CheckedQuery, column: Column) -> TypeKind:
    return type_kind(query.graph.type_of(column), query.dialect)


def _is_a_day(query: CheckedQuery, node: exp.Expr) -> bool:
    if column := stored_of(node):
        return _kind(query, column) == "date"
    return isinstance(node, exp.CurrentDate) or _day_after(node) is not None


def _day_after(node: exp.Expr) -> exp.Expr | None:
    """The next day, written in the same way, if the node is a day that is written out with no time."""
    after = node.copy()
    text = after.this if isinstance(after, exp.Cast | exp.Date) else after
    day = date_of(text) if isinstance(text, exp.Literal) else None
    if not day or text.name != day.isoformat() or day == datetime.date.max or after.args.get("expressions"):
        return None
    if isinstance(after, exp.Date) and after.args.get("zone"):  # A modifier, such as '+1 day', is parsed as a zone.
        return None
    text.set("this", (day + datetime.timedelta(days=1)).isoformat())
    return after


def _day_of(query: CheckedQuery, moment: exp.Expr) -> exp.Expr:
    return exp.cast(moment, "DATE") if capabilities_of(query.dialect).has_date_types else exp.Date(this=moment.copy())


def _timed(query: CheckedQuery, node: exp.Expr) -> Column | None:
    """The column that a node is, if it may hold times of day and the node keeps them."""
    while isinstance(node, _KEEPS_THE_TIME) or (isinstance(node, exp.Cast) and not node.to.is_type("date")):
        node = node.this
    column = stored_of(node)
    if column is None or column not in query.graph.column_terms:
        return None
    kind = _kind(query, column)
    is_loose = kind in ("date", "unknown") and not capabilities_of(query.dialect).enforces_types
    return column if kind in ("timestamp", "text") or is_loose else None


def _has_times(query: CheckedQuery, subject: exp.Expr, column: Column, day: exp.Expr) -> bool:
    """Whether any row falls within the day that is named or, where the day varies, within any day.

    The source compares them itself, since as text even a midnight comes after its day.
    """

    def finds(of: Column, *tests: exp.Expr) -> bool | None:
        input = Input(str(of.table), of.table, shard=query.as_read(of).table)
        own = column_node(Ref(input, of.name, of.name, (of,)))
        trees = (test.transform(lambda node: own.copy() if _stands_for_rows(node) else node) for test in tests)
        return query.finds_rows(Select((input,), tuple(map(Condition, trees)), ()))

    if after := _day_after(day):
        found = finds(column, subject > day, subject < after)
    else:
        other, is_loose = stored_of(day), not capabilities_of(query.dialect).enforces_types
        if other and is_loose and finds(other, day > _day_of(query, day)) is not False:
            return False
        found = finds(column, subject > _day_of(query, subject))
    return bool(found) or (found is None and _kind(query, column) == "timestamp")


def _stands_for_rows(node: exp.Expr) -> bool:
    return isinstance(node, exp.Min | exp.Max) or (isinstance(node, exp.Column) and ref_of(node) is not None)
