"""`fan_out`: a join repeats the values that a SUM or AVG adds up."""

from collections.abc import Iterator, Sequence

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from evo.ontology.names import Column
from evo.sources.sql import quote, quote_table
from evo.tools.checks import reading
from evo.tools.checks.query import Finding, Query
from evo.tools.checks.reading import Ref
from evo.tools.describe import clip
from evo.tools.paths import Edge

Repeat = tuple[Edge, list[Column]]  # The join that is known to repeat, and the columns of its many side.


def fan_out(query: Query) -> Iterator[Finding]:
    for scope in query.scopes:
        for call in scope.find_all(exp.Sum, exp.Avg):
            if not isinstance(call.this, exp.Distinct) and (found := _repeat(query, scope, call.this, ())):
                edge, keys = found
                table, names = keys[0].table, ", ".join(key.name for key in keys)
                message = (
                    f"{clip(call.sql(query.dialect), 120)} counts a value once for each matching row of {table}, "
                    f"which has several rows per {names}. Aggregate {table} by {names} before joining it, or test "
                    "it with EXISTS if it only filters."
                )
                yield Finding(message, edge.relation.id)


def _repeat(query: Query, scope: Scope, value: exp.Expr, outer: Sequence[Column]) -> Repeat | None:
    """Walk out from the sources that the value comes from, until only joins that multiply rows are left."""
    catalog, columns = query.catalog, list(reading.summed(value))
    refs = [reading.ref_of(column, scope, catalog) for column in columns]
    reached = {ref.alias for ref in refs if ref}
    if not reached or not all(refs):
        return None
    groups = [*outer, *(ref.stored for ref in reading.grouped(scope, catalog) if ref.stored)]
    if len(reached) == 1 and (inner := [reading.beneath(column, scope, catalog) for column in columns])[0]:
        together = exp.Tuple(expressions=[part[0].copy() for part in inner if part])
        if found := _repeat(query, inner[0][1], together, groups):
            return found
    joins = scope.expression.args.get("joins") or ()
    filters = {join.alias_or_name for join in joins if join.kind in ("SEMI", "ANTI")}
    pairs = [pair for a, b in reading.equalities(scope, catalog) for pair in ((a, b), (b, a))]
    while True:
        links: dict[str, list[Ref]] = {}
        for near, far in pairs:
            if near.alias in reached and far.alias not in reached | filters:
                links.setdefault(far.alias, []).append(far)
        repeats = {alias: _multiplies(query, scope, keys, groups) for alias, keys in links.items()}
        if all(repeats.values()):
            return next(iter(repeats.values()), None)
        reached |= {alias for alias, repeat in repeats.items() if not repeat}


def _multiplies(query: Query, scope: Scope, link: list[Ref], groups: Sequence[Column]) -> Repeat | None:
    """Whether a source is known to have several rows for one value of the columns that it is joined on."""
    source = reading.sources(scope)[link[0].alias]
    keys = list(dict.fromkeys(ref.stored for ref in link if ref.stored))
    if not all(ref.stored for ref in link) or (isinstance(source, Scope) and not reading.passes_rows(source)):
        return None
    table = keys[0].table
    for edge in query.graph.edges_at.get(table, ()):
        many, one = zip(*edge.pairs)
        sides = {"many_to_one": [many], "many_to_many": [many, one]}.get(edge.cardinality, [])
        if set(keys) in map(set, sides):
            apart = [*keys, *(column for column in groups if column.table == table and column not in keys)]
            return (edge, keys) if _still_repeats(query, scope, link[0].alias, apart) else None
    return None


def _still_repeats(query: Query, scope: Scope, alias: str, apart: list[Column]) -> bool:
    """There may be one row a key after all, or after a filter such as `is_current`. Only the data can tell."""
    table, dialect = apart[0].table, query.dialect
    source = reading.sources(scope)[alias]
    tests, fixed = [], set(apart)
    for each in (scope, *(reading.feeding(source) if isinstance(source, Scope) else ())):
        for test in reading.conditions(each):
            refs = [reading.ref_of(column, each, query.catalog) for column in test.find_all(exp.Column)]
            own = [r.stored for r in refs if r and r.stored and (each is not scope or r.alias == alias)]
            if not (own := [column for column in own if column.table == table]):
                continue
            joins = isinstance(test, exp.EQ) and all(isinstance(side, exp.Column) for side in test.iter_expressions())
            if test.find(exp.Query) or (len(own) < len(refs) and not joins):
                return False  # It picks rows in a way that cannot be tried apart, such as the latest of each key.
            if len(own) == len(refs):
                copy = exp.paren(test)
                for node, column in zip(list(copy.find_all(exp.Column)), own):
                    node.replace(exp.column(column.name, "t", quoted=True))
                tests.append(copy.sql(dialect))
                fixed |= set(own) if isinstance(test, exp.EQ) and len(own) == 1 else set()
    key = query.graph.key_of(table)
    if key and fixed.issuperset(key):
        return False
    names = [f"t.{quote(column.name, dialect)}" for column in apart]
    where = " AND ".join([*tests, f"{names[0]} IS NOT NULL"])
    rows = f"{quote_table(table, dialect)} t WHERE {where} GROUP BY {', '.join(names)}"
    answer = query.ask(f"SELECT 1 FROM {rows} HAVING COUNT(*) > 1 LIMIT 1")
    return answer is None or bool(answer.rows)
