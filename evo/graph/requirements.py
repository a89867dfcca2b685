"""What using a term or a table requires: the filters that must hold, and the columns that it takes."""

from collections.abc import Iterator

from sqlglot import exp

from evo.graph.graph import Graph
from evo.ontology.names import Column, Table
from evo.ontology.nodes import FORMULA_PART, Constraint, Mapping
from evo.sql.reader import analyze_expression, expression_usage
from evo.sql.references import value_refs


def required_filters(graph: Graph, term: str, table: Table) -> list[tuple[Constraint, Table]]:
    """The filters that a term requires when it is computed over this table, each with the table that it tests."""
    found = {rule.id: (rule, over) for rule, over in _own_filters(graph, term, table)}
    for mapping in graph.mappings_of(term):
        if mapping.table and graph.table_of(mapping) == table:
            found |= {rule.id: (rule, over) for rule, over in filters_from_columns(graph, mapping)}
    return list(found.values())


def filters_from_columns(graph: Graph, mapping: Mapping) -> list[tuple[Constraint, Table]]:
    """The filters on the columns that a metric or a measure aggregates. One that it only tests brings none."""
    terms = {column: graph.column_terms.get(column) for column in graph.usage(mapping).columns}
    # A metric that is mapped to a column keeps its filter to itself.
    filters = {c: _own_filters(graph, term.id, c.table) for c, term in terms.items() if term and term.kind != "metric"}
    aggregated = _aggregated_by(graph, mapping) if any(filters.values()) else set()
    return [required for column, own in filters.items() if column in aggregated for required in own]


def _aggregated_by(graph: Graph, mapping: Mapping) -> set[Column]:
    is_summed = graph.terms[mapping.term].kind in ("metric", "measure")
    if not mapping.expression:
        return set(graph.usage(mapping).columns) if is_summed else set()
    selects = analyze_expression(mapping.expression, graph.table_of(mapping), graph.catalog(mapping.source)).selects
    trees: list[exp.Expr] = [call for select in selects[:1] for call in select.aggregates]
    if is_summed and not trees:
        trees = [output.tree for select in selects[:1] for output in select.outputs]
    return {ref.stored for tree in trees for ref in value_refs(tree) if ref.stored}


def _own_filters(graph: Graph, term: str, table: Table) -> list[tuple[Constraint, Table]]:
    found = []
    for rule in graph.constraints_of(term):
        if rule.kind == "required_filter":
            # A filter that names no table tests this one, if this one has all of its columns.
            here = expression_usage(rule.filter, table, graph.catalog(table.source)).columns
            fits_here = not rule.table and len(here) >= len(graph.usage(rule).columns)
            found.append((rule, table if fits_here else graph.filter_table(rule) or table))
    return found


def table_filters(graph: Graph, table: Table) -> list[tuple[Constraint, Table]]:
    """The filters that any use of a table requires."""
    term = graph.table_terms.get(graph.sharded.folded.get(table, table))
    own = required_filters(graph, term.id, table) if term else []
    return own + [(rule, table) for rule in graph.wide_rules(table) if rule.kind == "required_filter" and rule.table]


def columns_of(graph: Graph, term: str) -> list[Column]:
    """The columns that using a term takes: its own, its required filters', and those of what it is made from."""
    columns = (column for owner in (term, *graph.derived_from(term)) for column in _own_columns(graph, owner))
    return list(dict.fromkeys(columns))


def _own_columns(graph: Graph, term: str) -> Iterator[Column]:
    required = [c for c in graph.constraints_of(term) if c.kind == "required_filter"]
    required += [rule for mapping in graph.mappings_of(term) for rule, _ in filters_from_columns(graph, mapping)]
    for node in (*graph.mappings_of(term), *required):
        yield from graph.usage(node).columns
    for part in FORMULA_PART.findall(graph.terms[term].formula):
        if part in graph.terms:
            yield from _own_columns(graph, part)
