"""What a name in `by` or `where` means, seen from a metric's table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from evo.errors import EvoError
from evo.graph.graph import Graph
from evo.graph.layer_names import Layer, named_layer
from evo.graph.paths import Edge
from evo.metrics.compilation import Compilation
from evo.metrics.request import GRAINS
from evo.metrics.routes import meets_one, tables_on
from evo.metrics.terms import only_term, shared_sources, sql_of, table_mappings, terms_named
from evo.ontology.names import Column, Table
from evo.ontology.nodes import Mapping
from evo.sql.write import quote

MAX_ENTITY_COLUMNS = 40
_WITH_GRAIN = re.compile(rf"(.+)__({'|'.join(GRAINS)})")


@dataclass(frozen=True)
class Dimension:
    """SQL over one table. An entity has none."""

    term: str
    table: Table
    sql: str
    type: str = ""
    columns: tuple[Column, ...] = ()  # Those that it reads.
    own_grain: str | None = None  # The period that each of its values stands for.
    via: tuple[str, ...] = ()
    path: tuple[Edge, ...] | None = None  # The joins that its name spells out.
    grain: str | None = None  # What its name asks it to be cut to.

    def is_same(self, other: "Dimension") -> bool:
        return (self.table, self.sql, self.path or ()) == (other.table, other.sql, other.path or ())


def mapped(graph: Graph, mapping: Mapping) -> Dimension:
    term, columns = graph.terms[mapping.term], graph.usage(mapping).columns
    declared = mapping.type or (graph.type_of(columns[0]) if mapping.column else "")
    return Dimension(term.id, graph.table_of(mapping), sql_of(graph, mapping), declared, columns, term.grain, term.via)


def of_column(graph: Graph, table: Table, name: str) -> Dimension:
    """A column that a rule names. The ontology need not have a term for it."""
    column = graph.catalog(table.source).column(table, name) or table.column(name)
    term = graph.column_terms.get(column)
    sql = quote(column.name, graph.dialect(table.source))
    id, grain = (term.id, term.grain) if term else (str(column), None)
    return Dimension(id, table, sql, graph.type_of(column), (column,), grain)


def without_grain(name: str) -> tuple[str, str | None]:
    match = _WITH_GRAIN.fullmatch(name)
    return (match[1], match[2]) if match else (name, None)


def is_local_name(graph: Graph, name: str, table: Table) -> bool:
    return any(name in mapping.names and sql_of(graph, mapping) for mapping in graph.mappings_at.get(table, ()))


def find_dimension(compilation: Compilation, name: str, table: Table) -> Dimension:
    graph = compilation.graph
    if is_local_name(graph, name, table):
        return mapped(graph, _called(graph, table, name)[0])
    if (called := terms_named(graph, name, table)) or "__" not in name:
        return _nearest(compilation, only_term(graph, name, _in_reach(compilation, called, table)).id, table)
    found = list(_along(graph, table, name.split("__"), ()))
    bare, grain = without_grain(name)
    if not found and grain:
        return replace(find_dimension(compilation, bare, table), grain=grain)
    if not found:
        cause = f"There is no term `{name[:100]}`, and no joins from {table} lead to one row that has it."
        raise EvoError(cause, "Name each join by its column, as in buyer_id__segment, or give the term's id.")
    if len(found) > 1:
        listed = ", ".join(dimension.term for dimension in found)
        raise EvoError(f"From {table}, `{name}` may mean several terms: {listed}.", "Give the id of one.")
    return found[0]


def columns_of_entity(graph: Graph, entity: Dimension) -> list[str]:
    """The terms that an entity stands for in `by`, with its key first."""
    table = entity.table
    own = (graph.usage(mapping).columns[0] for mapping in graph.mappings_at[table] if mapping.column)
    columns = [column for column in dict.fromkeys([*graph.key_of(table), *own]) if column in graph.column_terms]
    if not columns:
        raise EvoError(f"`{entity.term}` has no mapped columns.", "Run `evo probe`, or group by a dimension.")
    return [graph.column_terms[column].id for column in columns[:MAX_ENTITY_COLUMNS]]


def _in_reach(compilation: Compilation, called: list[str], start: Table) -> list[str]:
    """Of terms with one name, those that a join or its draft leads to. From a later layer, an early one's give way."""
    graph, router = compilation.graph, compilation.router

    def is_reached(table: Table) -> bool:
        is_here = table.source == start.source
        return is_here and (table == start or router.reaches(start, table) or bool(router.drafts_towards(start, table)))

    def is_late(table: Table) -> bool:
        """A name such as `landing_pages` can mislead, so a table that the rows point at always counts."""
        return named_layer(table) >= min(Layer.PLAIN, named_layer(start)) or bool(router.safe_paths(start, table))

    for fits in (is_reached, is_late) if len(called) > 1 else ():
        tables = {id: graph.tables_of([id]) for id in called}
        if any(fits(table) for own in tables.values() for table in own):
            called = [id for id, own in tables.items() if not own or any(map(fits, own))]
    return called


def _nearest(compilation: Compilation, term: str, start: Table) -> Dimension:
    """Of a term's mappings, the one to read from this table."""
    graph, router = compilation.graph, compilation.router
    mappings = table_mappings(graph, term, compilation.source)
    if not mappings:
        elsewhere = ", ".join(sorted(shared_sources(graph, [term])))
        cause = f"No one source holds all of these: {start} is in {start.source}; `{term}` is in {elsewhere}."
        raise EvoError(cause, "Ask each source apart.")

    def distance(mapping: Mapping) -> tuple[float, bool, Table]:
        table = graph.table_of(mapping)
        safe = router.safe_paths(start, table)
        return len(safe[0]) if safe else float("inf"), not router.reaches(start, table), table

    return mapped(graph, min(mappings, key=distance) if len(mappings) > 1 else mappings[0])


def _called(graph: Graph, table: Table, name: str) -> list[Mapping]:
    """The columns and expressions of a table that have this name there."""
    mappings = [mapping for mapping in graph.mappings_at.get(table, ()) if mapping.column or mapping.expression]
    if given := [mapping for mapping in mappings if name in mapping.names]:
        return given
    column = graph.catalog(table.source).column(table, name)
    term = graph.column_terms.get(column) if column else None
    return [mapping for mapping in mappings if term and mapping.term == term.id]


def _along(graph: Graph, start: Table, steps: list[str], path: tuple[Edge, ...]) -> Iterator[Dimension]:
    """The dimensions that the steps of a name such as `listing__user__state` lead to."""
    (step, *rest), table = steps, tables_on(start, path)[-1]
    if not rest:
        yield from (_at_the_end(graph, mapping, path) for mapping in _called(graph, table, step)[:1])
        return
    if step in _own_names(graph, table) and len(rest) == 1 and is_local_name(graph, rest[0], table):
        yield from _along(graph, start, rest, path)
        return
    keys = _called(graph, table, step)
    columns = {column.name for mapping in keys if mapping.column for column in graph.usage(mapping).columns}
    is_an_entity = any(step in mapping.names for mapping in keys)
    for edge in graph.edges_at.get(table, ()):
        far = edge.other(table)
        near_columns = edge.columns_of(table)
        if far == table or columns.isdisjoint(near_columns) or not meets_one(graph, table, edge, start):
            continue
        # A declared name leads only to what is declared, and never to a column that happens to be called so.
        if not is_an_entity or (step in _own_names(graph, far) and is_local_name(graph, rest[0], far)):
            yield from _along(graph, start, rest, (*path, edge))


def _at_the_end(graph: Graph, mapping: Mapping, path: tuple[Edge, ...]) -> Dimension:
    """A dimension of the table that a path leads to. For a row that finds none there it is NULL, whatever its SQL."""
    dimension = replace(mapped(graph, mapping), path=path)
    if not path or not mapping.expression:
        return dimension
    keys = path[-1].columns_of(dimension.table)
    key = quote(keys[0], graph.dialect(mapping.source))
    return replace(dimension, sql=f"CASE WHEN {key} IS NOT NULL THEN ({dimension.sql}\n) END")


def _own_names(graph: Graph, table: Table) -> set[str]:
    whole = (mapping for mapping in graph.mappings_at.get(table, ()) if not sql_of(graph, mapping))
    return {name for mapping in whole for name in mapping.names}
