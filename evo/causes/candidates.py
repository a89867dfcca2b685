"""The dimensions that are worth a split, and the reason for each that is not."""

from collections.abc import Iterator
from typing import NamedTuple

from evo.causes.comparison import Comparison
from evo.errors import EvoError
from evo.graph.paths import Edge
from evo.metrics.dimensions import Dimension, find_dimension, mapped, of_column
from evo.metrics.metric_time import time_of
from evo.metrics.part_request import CALENDAR_WORDS
from evo.metrics.routes import meets_one
from evo.metrics.stored_dates import holds_dates
from evo.metrics.terms import is_metric, sql_of
from evo.ontology.names import Column, Table
from evo.privacy.personal import is_personal
from evo.sql.datatypes import type_kind
from evo.text.identifiers import names_a_key, words

MAX_DIMENSIONS = 24
MAX_JOINS = 3
_PARTS_OF_A_DATE = CALENDAR_WORDS | {"day", "weekday", "weekend", "dow", "date"}

Skipped = dict[str, str]  # For each term that is not tried, why.


class Candidate(NamedTuple):
    term: str
    table: Table
    is_coded: bool  # The probe listed its values, so they are few.
    is_key: bool


def candidates(comparison: Comparison, is_a_ratio: bool, skipped: Skipped) -> list[Candidate]:
    """Those asked for, or else those that each row has one value of: names before ids, and near before far."""
    if comparison.question.by:
        return list(dict.fromkeys(_asked(comparison, name) for name in comparison.question.by))
    own, *others = (_reached(comparison, table) for table in comparison.tables)
    outcomes = _outcomes(comparison) if is_a_ratio else set()
    found: dict[str, Candidate] = {}
    for table in (table for table in own if all(table in other for other in others)):
        for dimension in _dimensions_of(comparison, table):
            if reason := _unfit(comparison, dimension):
                skipped[dimension.term] = reason
            elif outcomes.intersection(dimension.columns):
                skipped[dimension.term] = "the ratio is made from it"
            elif not holds_dates(comparison.compilation, dimension):
                found.setdefault(dimension.term, _candidate(comparison, dimension.term, dimension))
    ranked = sorted(found.values(), key=lambda each: each.is_key)
    for candidate in ranked[MAX_DIMENSIONS:]:
        skipped[candidate.term] = f"past the first {MAX_DIMENSIONS}"
    return ranked[:MAX_DIMENSIONS]


def own_key(comparison: Comparison) -> Candidate | None:
    """What names one row of the metric's table, if that may be shown."""
    graph, (table, *others) = comparison.graph, comparison.tables
    key = graph.key_of(table)
    if others or len(key) != 1 or key[0] not in graph.column_terms:
        return None
    dimension = of_column(graph, table, key[0].name)
    return None if _unfit(comparison, dimension) else Candidate(dimension.term, table, is_coded=False, is_key=True)


def _asked(comparison: Comparison, name: str) -> Candidate:
    dimension = find_dimension(comparison.compilation, name, comparison.tables[0])
    if not dimension.sql or holds_dates(comparison.compilation, dimension):
        what = "a date, which the two periods do not share" if dimension.sql else "an entity"
        raise EvoError(f"`{name}` is {what}.", "Give a dimension in `by`, such as a column of codes or of names.")
    is_its_term = dimension.path is None and len(comparison.tables) == 1
    return _candidate(comparison, dimension.term if is_its_term else name, dimension)


def _candidate(comparison: Comparison, name: str, dimension: Dimension) -> Candidate:
    graph, columns = comparison.graph, dimension.columns
    is_coded = len(columns) == 1 and bool(graph.codes_of(columns[0]))
    is_key = any(names_a_key(column.name) or column in graph.key_of(column.table) for column in columns)
    return Candidate(name, dimension.table, is_coded, is_key and not is_coded)


def _reached(comparison: Comparison, start: Table) -> list[Table]:
    """The tables in which a row meets at most one row, nearest first. A calendar would only tell the periods apart."""
    graph, joins = comparison.graph, {start: 0}
    tables = [start]
    for table in tables:  # The list grows as joins are followed.
        for edge in graph.edges_at.get(table, ()) if joins[table] < MAX_JOINS else ():
            far = edge.other(table)
            if far in joins or far in graph.wrong_tables or _leads_to_a_calendar(comparison, edge, far):
                continue
            if meets_one(graph, table, edge, start):
                joins[far] = joins[table] + 1
                tables.append(far)
    return tables


def _leads_to_a_calendar(comparison: Comparison, edge: Edge, far: Table) -> bool:
    keys = [far.column(name) for name in edge.columns_of(far)]
    return all(_is_a_date(comparison, key) or "date" in words(key.name) for key in keys)


def _dimensions_of(comparison: Comparison, table: Table) -> Iterator[Dimension]:
    """Without dates, and without the table's key: a row's own, or the same as the column that points at it."""
    graph, seen = comparison.graph, set()
    for mapping in graph.mappings_at.get(table, ()):
        sql = sql_of(graph, mapping)
        if not sql or sql in seen or graph.terms[mapping.term].kind != "dimension" or is_metric(graph, mapping.term):
            continue
        seen.add(sql)
        dimension = mapped(graph, mapping)
        is_the_key = mapping.column and graph.key_of(table) == dimension.columns
        if not is_the_key and type_kind(dimension.type, comparison.dialect) not in ("date", "timestamp", "opaque"):
            yield dimension


def _unfit(comparison: Comparison, dimension: Dimension) -> str:
    graph = comparison.graph
    marked = [mapping for column in dimension.columns for mapping in graph.columns.by_column.get(column, ())]
    is_marked = any(mapping.personal for mapping in (*marked, *graph.mappings_of(dimension.term)))
    if any(is_personal(comparison.config, column, known=is_marked) for column in dimension.columns):
        return "personal"
    is_of_time = any(_PARTS_OF_A_DATE & set(words(column.name)[-1:]) for column in dimension.columns)
    if is_of_time or _times(comparison) & set(dimension.columns):
        return "part of a date"
    return ""


def _outcomes(comparison: Comparison) -> set[Column]:
    """The columns that set a ratio's two sides apart. Split by whether deals were won, any win rate is all mix."""
    graph, aggregates = comparison.graph, [leaf.aggregate for leaf in comparison.leaves]
    mappings = (mapping for each in aggregates for mapping in graph.mappings_of(each.term))
    filters = [[rule for rule, _ in each.filters] for each in aggregates]
    unshared = (rule for own in filters for rule in own if not all(rule in other for other in filters))
    return {column for node in (*mappings, *unshared) for column in graph.usage(node).columns}


def _times(comparison: Comparison) -> set[Column]:
    return {column for leaf in comparison.leaves for column in time_of(comparison.compilation, leaf.aggregate).columns}


def _is_a_date(comparison: Comparison, column: Column) -> bool:
    return type_kind(comparison.graph.type_of(column), comparison.dialect) in ("date", "timestamp")
