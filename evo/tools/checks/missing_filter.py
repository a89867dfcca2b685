"""`missing_filter`: the query aggregates a metric's column, but lacks its required filter or one that implies it."""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp
from sqlglot.optimizer.scope import Scope, traverse_scope

from evo.errors import QueryError
from evo.ontology.names import Column, Table
from evo.ontology.nodes import Constraint, Mapping
from evo.sources.sql import parse_query, quote_table
from evo.sources.usage import column_of, table_of
from evo.tools.checks import reading
from evo.tools.checks.implication import Test, implies
from evo.tools.checks.query import Finding, Query
from evo.tools.describe import clip

Required = tuple[Constraint, Table]


def missing_filter(query: Query) -> Iterator[Finding]:
    for scope in query.scopes:
        for call in reading.aggregates(scope):
            for owner, (rule, table) in _missing(query, scope, call):
                fix = f"Add this filter on {table}, unless the question asks otherwise: {rule.filter}"
                yield Finding(f"`{owner}` requires a filter. {clip(rule.statement)} {fix}", rule.id)


def _missing(query: Query, scope: Scope, call: exp.Expr) -> Iterator[tuple[str, Required]]:
    graph, catalog = query.graph, query.catalog
    filtered = call.parent if isinstance(call.parent, exp.Filter) else call
    parts = _lineage(query, scope, call)
    columns = {c for part, each in parts for node in reading.summed(part) if (c := column_of(node, each, catalog))}
    read = (source for each in reading.feeding(scope) for source in reading.sources(each).values())
    tables = [table for source in read if isinstance(source, exp.Table) and (table := table_of(source, catalog))]

    def unmet(owner: str, filters: list[Required]) -> list[tuple[str, Required]]:
        return [(owner, each) for each in filters if not _met(query, scope, [*parts, (filtered, scope)], *each)]

    rivals = []
    for table in dict.fromkeys(tables):
        if not columns or any(column.table == table for column in columns):
            yield from unmet(str(table), graph.table_filters(table))
        for mapping in graph.mappings_at.get(table, ()) if columns else ():
            if _computes(query, mapping, call, columns):
                lacking = unmet(mapping.term, graph.required_filters(mapping.term, table))
                if mapping.column and graph.terms[mapping.term].kind != "metric":
                    yield from lacking
                else:
                    rivals.append(lacking)
    # Gross and net revenue may add up one column, and a query that computes either is right.
    yield from min(rivals, key=len, default=[])


def _lineage(query: Query, scope: Scope, call: exp.Expr) -> list[tuple[exp.Expr, Scope]]:
    """The aggregate, and the expressions in subqueries that its columns stand for."""
    parts, seen = [(call, scope)], set()
    for part, each in parts:
        for column in reading.summed(part):
            if (key := (id(each), column.table, column.name)) not in seen:
                seen.add(key)
                parts += filter(None, [reading.beneath(column, each, query.catalog)])
    return parts


def _computes(query: Query, mapping: Mapping, call: exp.Expr, columns: set[Column]) -> bool:
    """Whether the mapping aggregates these columns. Counting a column is not adding it up."""
    if mapping.column:
        return query.graph.usage(mapping).columns[0] in columns and not isinstance(call, exp.Count)
    if query.graph.terms[mapping.term].kind not in ("metric", "measure"):
        return False
    if not (parsed := _parsed(query, mapping.expression, query.graph.table_of(mapping))):
        return False
    tree, scope = parsed
    for own in [*tree.find_all(exp.AggFunc)] or (tree,):
        added = {column_of(node, scope, query.catalog) for node in reading.summed(own)}
        if added == columns and isinstance(own, exp.Count) == isinstance(call, exp.Count):
            return True
    return False


def _met(query: Query, scope: Scope, parts: list[tuple[exp.Expr, Scope]], rule: Constraint, table: Table) -> bool:
    catalog = query.catalog
    if not (parsed := _parsed(query, rule.filter, table)):
        return True
    required: Test = parsed[0], partial(column_of, scope=parsed[1], catalog=catalog)
    needed = {column for node in parsed[0].find_all(exp.Column) if (column := required[1](node))}
    scopes = reading.feeding(scope)
    given: list[Test] = [
        (test, partial(column_of, scope=each, catalog=catalog)) for each in scopes for test in reading.conditions(each)
    ]
    # Grouping by the column, or testing it where this check cannot follow, shows that the author has it in mind.
    minded = {ref.stored for ref in reading.grouped(scope, catalog)}
    minded |= {column_of(node, each, catalog) for part, each in parts for node in _tested(part)}
    inner = [s for each in scopes for s in (*each.subquery_scopes, *reading.sources(each).values())]
    for each in (s for s in inner if isinstance(s, Scope) and s not in scopes):
        tests = reading.conditions(each)
        minded |= {column_of(node, each, catalog) for test in tests for node in test.find_all(exp.Column)}
    if not needed or needed & minded:
        return True
    verdict = implies(given, required, query.graph.codes_of)
    mentioned = {resolve(node) for test, resolve in given for node in test.find_all(exp.Column)}
    return bool(needed & mentioned) if verdict is None else verdict


def _tested(part: exp.Expr) -> list[exp.Column]:
    values = {id(node) for node in reading.summed(part)} if not isinstance(part, exp.Filter) else set()
    tested = part.expression if isinstance(part, exp.Filter) else part
    return [node for node in tested.find_all(exp.Column) if id(node) not in values]


def _parsed(query: Query, expression: str, table: Table) -> tuple[exp.Expr, Scope] | None:
    try:
        tree = parse_query(f"SELECT {expression}\nFROM {quote_table(table, query.dialect)}", query.dialect)
    except QueryError:
        return None
    return (tree.selects[0], traverse_scope(tree)[-1]) if tree.selects else None
