"""Reading one SELECT: whose columns it names, what it tests, what it joins and what it adds up."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from evo.ontology.names import Column
from evo.sources.catalog import Catalog
from evo.sources.usage import output_of


class Ref(NamedTuple):
    """A column of one of the things that a SELECT reads from. `stored` is None where it is computed."""

    alias: str
    name: str
    stored: Column | None


def sources(scope: Scope) -> dict[str, exp.Expr | Scope]:
    return {alias: source for alias, (_, source) in scope.selected_sources.items()}


def ref_of(node: exp.Expr, scope: Scope, catalog: Catalog) -> Ref | None:
    node = node.unnest() if isinstance(node, exp.Paren) else node
    if not isinstance(node, exp.Column):
        return None
    return next((r for r in _named(node.name, scope, catalog) if node.table.lower() in ("", r.alias.lower())), None)


def _named(name: str, scope: Scope, catalog: Catalog) -> Iterator[Ref]:
    for alias, source in sources(scope).items():
        stored = output_of(source, name, catalog)
        if stored or (isinstance(source, Scope) and _computes(source, name)):
            yield Ref(alias, name.lower(), stored)


def _computes(scope: Scope, name: str) -> bool:
    """Whether a subquery has a column of this name, of its own or through a star."""
    scopes = [scope]
    for each in scopes:
        if selected(each, name):
            return True
        if each.expression.is_star:
            scopes += [
                source for source in sources(each).values() if isinstance(source, Scope) and source not in scopes
            ]
    return False


def selected(scope: Scope, name: str) -> exp.Expr | None:
    selects = scope.expression.selects if isinstance(scope.expression, exp.Select) else ()
    return next((select.unalias() for select in selects if select.alias_or_name.lower() == name.lower()), None)


def conjuncts(test: exp.Expr | None) -> Iterator[exp.Expr]:
    waiting = [test] if test else []
    while waiting:
        node = waiting.pop()
        if isinstance(node, exp.And | exp.Paren | exp.Where | exp.Having):
            waiting += reversed(list(node.iter_expressions()))
        else:
            yield node


def conditions(scope: Scope) -> list[exp.Expr]:
    """The tests in WHERE and ON that must all hold."""
    clauses = [join.args.get("on") for join in scope.expression.args.get("joins") or ()]
    return [test for clause in (*clauses, scope.expression.args.get("where")) for test in conjuncts(clause)]


def equalities(scope: Scope, catalog: Catalog) -> Iterator[tuple[Ref, Ref]]:
    """The pairs of columns that join this scope's sources."""
    for test in conditions(scope):
        if isinstance(test, exp.EQ | exp.NullSafeEQ):
            one, other = ref_of(test.this, scope, catalog), ref_of(test.expression, scope, catalog)
            if one and other and one.alias != other.alias:
                yield one, other
    for join in scope.expression.args.get("joins") or ():
        for name in join.args.get("using") or ():
            refs = list(_named(name.name, scope, catalog))
            yield from ((refs[0], ref) for ref in refs[1:] if ref.alias == join.alias_or_name)


def grouped(scope: Scope, catalog: Catalog) -> list[Ref]:
    group, refs = scope.expression.args.get("group"), []
    selects = scope.expression.args.get("expressions") or []
    keys = [] if not group else selects if group.args.get("all") else list(group.find_all(exp.Column))
    for key in group.expressions if group else ():
        keys = keys + selects[int(key.name) - 1 : int(key.name)] if key.is_int else keys
    for key in (key.unalias() for key in keys):
        key = key if ref_of(key, scope, catalog) else selected(scope, key.name) or key
        refs += [] if key.find(exp.AggFunc) else [ref_of(c, scope, catalog) for c in key.find_all(exp.Column)]
    return [ref for ref in refs if ref]


def aggregates(scope: Scope) -> list[exp.AggFunc]:
    return list(scope.find_all(exp.AggFunc))


def passes_rows(source: exp.Expr | Scope) -> bool:
    """Whether it is a SELECT that hands on rows as they are, and neither merges nor picks among them."""
    if not isinstance(source, Scope) or not isinstance(select := source.expression, exp.Select):
        return False
    merges = any(select.args.get(clause) for clause in ("group", "distinct", "limit", "qualify"))
    return not merges and not source.find(exp.AggFunc, exp.Window)


def summed(node: exp.Expr) -> Iterator[exp.Column]:
    """The columns whose values reach the result. One that is only tested, as in a CASE, does not."""

    def tested(part: exp.Expr) -> bool:
        decides = isinstance(part.parent, exp.Case | exp.If) and part.arg_key == "this"
        return (decides and part is not node) or isinstance(part, exp.Predicate | exp.Query)

    parts = node.walk(prune=tested)
    return (part for part in parts if isinstance(part, exp.Column) and not part.is_star and not tested(part))


def beneath(column: exp.Column, scope: Scope, catalog: Catalog) -> tuple[exp.Expr, Scope] | None:
    """What a column of a subquery or CTE stands for, if that hands on its rows."""
    ref = ref_of(column, scope, catalog)
    source = sources(scope)[ref.alias] if ref else None
    if not isinstance(source, Scope) or not passes_rows(source):
        return None
    return selected(source, column.name) or exp.column(column.name), source


def feeding(scope: Scope) -> list[Scope]:
    """This scope, and those that hand their rows on to it."""
    scopes = [scope]
    for each in scopes:
        scopes += [s for s in sources(each).values() if isinstance(s, Scope) and s not in scopes and passes_rows(s)]
    return scopes
