"""The aggregate behind a metric, and the rules that it comes under."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from evo.errors import EvoError
from evo.graph.counting import limits_from_columns, own_limits
from evo.graph.graph import Graph
from evo.graph.requirements import required_filters, table_filters
from evo.metrics.applied import Required
from evo.metrics.own_sql import own_aggregates, parse_expression
from evo.metrics.terms import sql_of, table_mappings
from evo.ontology.names import Table
from evo.ontology.nodes import Constraint, Term


@dataclass(frozen=True)
class Aggregate:
    """One aggregate over the rows of one table that pass its filters."""

    term: str
    table: Table
    sql: str
    filters: tuple[Required, ...]
    not_additive: tuple[Constraint, ...]  # Drafts too.
    time: str  # What it, or a formula that it is a part of, names as its date.
    via: tuple[str, ...]
    metricflow: bool
    counts: bool  # With no rows it is 0, and not NULL.
    adds_up: bool  # Its value for some rows is the sum of its values for their parts.
    reads_amounts: bool  # It does more than to count rows or to pick a value.
    ignores_repeats: bool  # A join that repeats rows does not change it.

    def __hash__(self) -> int:
        return hash((self.term, self.table, self.sql))


def balance_rule(aggregate: Aggregate) -> Constraint | None:
    return next((rule for rule in aggregate.not_additive if rule.take and rule.status == "active"), None)


def aggregate_of(graph: Graph, term: Term, source: str, above: Sequence[Term]) -> Aggregate:
    """`above` holds the formulas that the term is a part of, innermost first. Their rules hold for it too."""
    mapping = table_mappings(graph, term.id, source)[0]
    table, dialect = graph.table_of(mapping), graph.dialect(source)
    sql = sql_of(graph, mapping) or "COUNT(*)"
    if not own_aggregates(parse_expression(sql, dialect, term.id)):
        if term.kind not in ("measure", "metric") or (term.kind == "metric" and not mapping.column):
            fix = "Ask for a metric, a measure or an entity, and group by this term."
            raise EvoError(f"`{term.id}` does not aggregate: its SQL is {sql}.", fix)
        sql = f"SUM({sql})" if mapping.column else f"SUM({sql}\n)"
    tree, owners = parse_expression(sql, dialect, term.id), [term, *above]
    filters = [required for owner in owners for required in required_filters(graph, owner.id, table)]
    unique = {rule.id: (rule, over) for rule, over in (*filters, *table_filters(graph, table))}
    rules = [rule for owner in owners for rule in own_limits(graph, owner.id)]
    if _adds_up(tree):
        rules += limits_from_columns(graph, mapping)
    entity = [graph.table_terms[table]] if table in graph.table_terms else []
    calls = own_aggregates(tree)
    return Aggregate(
        term.id,
        table,
        sql,
        tuple(unique[id] for id in sorted(unique)),
        _in_force(rules, term),
        time=next((owner.time for owner in owners if owner.time and owner not in entity), ""),
        via=next((owner.via for owner in (*owners, *entity) if owner.via), ()),
        metricflow=term.metricflow,
        counts=isinstance(tree.this if isinstance(tree, exp.Filter) else tree, exp.Count | exp.CountIf),
        adds_up=_adds_up(tree),
        reads_amounts=any(_reads_amounts(call) for call in calls),
        ignores_repeats=all(map(_ignores_repeats, calls)) and not tree.find(exp.Anonymous),
    )


def _in_force(rules: list[Constraint], term: Term) -> tuple[Constraint, ...]:
    """One rule for each set of columns: the nearest active one, or else a draft. dbt's metrics need no suggestions."""
    by_columns: dict[frozenset[str], Constraint] = {}
    for rule in sorted(rules, key=lambda rule: (rule.status != "active", not rule.take)):
        if rule.status == "active" or not term.metricflow:
            by_columns.setdefault(frozenset(map(str.lower, rule.columns)), rule)
    return tuple(by_columns.values())


def _adds_up(node: exp.Expr) -> bool:
    if isinstance(node, exp.Sum | exp.Count | exp.CountIf):
        return not isinstance(node.this, exp.Distinct)
    if isinstance(node, exp.Add | exp.Sub):
        return _adds_up(node.this) and _adds_up(node.expression)
    if isinstance(node, exp.Mul) and not own_aggregates(node.this):
        return _adds_up(node.expression)
    wrappers = (exp.Mul, exp.Div, exp.Filter, exp.Paren, exp.Cast, exp.Round, exp.Coalesce, exp.Neg)
    return isinstance(node, wrappers) and _adds_up(node.this) and own_aggregates(node) == own_aggregates(node.this)


def _reads_amounts(call: exp.Expr) -> bool:
    return not isinstance(call, exp.Count | exp.CountIf | exp.Min | exp.Max) and call.find(exp.Column) is not None


def _ignores_repeats(call: exp.Expr) -> bool:
    return isinstance(call, exp.Min | exp.Max) or isinstance(call.this, exp.Distinct)
