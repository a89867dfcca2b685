"""From a request to SQL. Metrics that differ in rows or in time are aggregated apart, and only then put together."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from sqlglot import exp

from evo.errors import EvoError
from evo.graph.graph import Graph
from evo.graph.served import Served
from evo.metrics.account import Account
from evo.metrics.aggregates import balance_rule
from evo.metrics.aggregation import aggregate
from evo.metrics.compilation import Compilation
from evo.metrics.dimensions import columns_of_entity, find_dimension, is_local_name, without_grain
from evo.metrics.formulas import FormulaReader, Leaf, asked_formula, formula_sql
from evo.metrics.metric_time import asked_times, is_metric_time, time_of
from evo.metrics.order import order_keys
from evo.metrics.part_request import PartRequest, UndatedGrainError
from evo.metrics.request import METRIC_TIME, MetricRequest, Where, coarsest
from evo.metrics.routes import Router, UnusedViaError
from evo.metrics.shards import families_read
from evo.metrics.snapshots import warn_of_mixed_dates
from evo.metrics.stack import Part, Stack
from evo.metrics.terms import find_term, is_metric, mapped_parts, shared_sources, terms_named
from evo.metrics.where import compared
from evo.metrics.windows import Timeline
from evo.ontology.names import Table
from evo.ontology.nodes import FORMULA_PART
from evo.sql.build import all_of, laid_out

T = TypeVar("T")


class Compiled(NamedTuple):
    source: str
    sql: str
    columns: list[str]
    terms: list[str]
    rules: list[dict[str, str]]  # Each that was applied or lifted.
    account: Account

    @property
    def summary(self) -> str:
        """What was done, in a line."""
        return self.account.summary()

    @property
    def warnings(self) -> list[dict[str, str]]:
        return self.account.warnings


class Wanted(NamedTuple):
    """A request, with its metrics and its conditions on them as formulas over ids."""

    request: MetricRequest  # Without those conditions.
    asked: dict[str, str]  # By heading.
    totals: list[tuple[Where, str]]
    computed: list[str]  # All the formulas.


def compile_request(served: Served, request: MetricRequest) -> Compiled:
    """It asks the source what it must know of the data, such as whether a key repeats."""
    return along_via(served, request, _compile)


def along_via(
    served: Served,
    request: MetricRequest,
    compile: Callable[[Served, MetricRequest, Collection[str]], tuple[T, list[str]]],
) -> T:
    """Compiles a request so that its paths pass each name in `via`. A grain with no date to cut is `metric_time`'s."""
    graph = served.graph
    tables = _tables_of(graph, _asked(graph, request.metrics).values())
    via = {name: _via_ids(graph, name, tables) for name in request.via}
    request = replace(request, via=[id for ids in via.values() for id in ids])
    try:
        try:
            compiled, unused = compile(served, request, ())
        except UndatedGrainError:
            request = replace(request, by=[*request.by, METRIC_TIME])
            compiled, unused = compile(served, request, ())
    except EvoError as error:
        if type(error) is EvoError and (name := _off_every_path(graph, request, tables, via)):
            cause = f"No join path to this request's dimensions passes `{name}`. {error.cause}"
            raise EvoError(cause, error.fix) from None
        raise
    if ignored := [id for ids in via.values() if ids.issubset(unused) for id in ids]:
        compiled, unused = compile(served, request, ignored)
    if ignored := [name for name, ids in via.items() if ids.issubset(unused)]:
        raise UnusedViaError(ignored[0])
    return compiled


def _off_every_path(graph: Graph, request: MetricRequest, tables: list[Table], via: dict[str, set[str]]) -> str | None:
    """A name in `via` that is on no path from the metrics to the dimensions, if all of those are known."""
    names = (without_grain(name)[0] for name in (*request.by, *(where.term for where in request.where)))
    meanings = [terms_named(graph, name, table) for name in names if name != METRIC_TIME for table in tables]
    if not via or not meanings or not all(meanings):
        return None
    router, goals = Router(graph, ()), graph.tables_of(id for ids in meanings for id in ids)
    ends = [(start, goal) for start in tables for goal in goals]
    return next((name for name, ids in via.items() if not any(router.paths_via(*each, ids) for each in ends)), None)


def _via_ids(graph: Graph, name: str, tables: list[Table]) -> set[str]:
    """A key's name means that of each metric's own table."""
    if name in graph.relations:
        return {name}
    own = {id for table in tables for id in terms_named(graph, name, table) if table in graph.tables_of([id])}
    return own or {find_term(graph, name).id}


def wanted_by(graph: Graph, request: MetricRequest) -> Wanted:
    asked = _asked(graph, request.metrics)
    tables = _tables_of(graph, asked.values())
    on_totals = {id(where): total for where in request.where if (total := _total(graph, where, asked, tables))}
    totals = [(where, on_totals[id(where)]) for where in request.where if id(where) in on_totals]
    request = replace(request, where=[where for where in request.where if id(where) not in on_totals])
    computed = list(dict.fromkeys([*asked.values(), *(formula for _, formula in totals)]))
    return Wanted(request, asked, totals, computed)


def _compile(served: Served, request: MetricRequest, insisted: Collection[str]) -> tuple[Compiled, list[str]]:
    """The result, and the names in `via` that its paths do not pass."""
    graph = served.graph
    request, asked, totals, computed = wanted_by(graph, request)
    compilation = Compilation(served, _source(graph, computed, request), request, insisted)
    reader = FormulaReader(graph, compilation.source, filled=request.fill)
    owners = {formula: heading for heading, formula in asked.items()}
    formulas = {formula: reader.read(formula, owners.get(formula, formula)) for formula in computed}
    leaves = list(dict.fromkeys(leaf for formula in formulas.values() for leaf in formula.leaves()))
    leaves = list(dict.fromkeys(request.instead.values())) or leaves
    compilation.families = families_read(compilation, (leaf.aggregate for leaf in leaves))
    by = _groups(compilation, leaves, computed)
    compilation.request = replace(request, by=list(by.values()))
    columns = [*by, *(request.instead or asked)]
    compilation.shadowing = columns if totals or request.order or request.limit else ()
    parts = _parts(compilation, leaves)
    warn_of_mixed_dates(compilation, formulas)
    stack = Stack(compilation, parts)
    whole = stack.whole()

    def sql_of(formula: str) -> exp.Expr:
        return formula_sql(formulas[formula], compilation.dialect, whole.values, stack.has_rows)

    values = [whole.values[leaf] for leaf in request.instead.values()] or map(sql_of, asked.values())
    outputs = (*whole.groups, *values)
    query = whole.select([compilation.named(output, heading) for output, heading in zip(outputs, columns)])
    if totals:
        tests = (compared(sql_of(formula), where, "number", compilation.dialect) for where, formula in totals)
        query = query.having(all_of(tests))
    if keys := order_keys(parts[0].request, whole.groups, columns):
        query.set("order", exp.Order(expressions=keys))
    if request.limit:
        query = query.limit(int(request.limit))
    sql = laid_out(compilation.with_ctes(query), compilation.dialect)
    used = (dimension for part in parts for dimension in part.request.dimensions)
    terms = [*(id for formula in computed for id in FORMULA_PART.findall(formula)), *(each.term for each in used)]
    account, applied = compilation.account, compilation.applied
    for filter in (*applied.filters, *(f"{where.term} {where.op} {where.value}" for where, _ in totals)):
        account.say("Filters", filter)
    compiled = Compiled(compilation.source, sql, columns, terms, applied.notes(), account)
    return compiled, compilation.router.ignored


def _asked(graph: Graph, metrics: Sequence[str]) -> dict[str, str]:
    """By its heading, each metric as a formula."""
    asked: dict[str, str] = {}
    for heading, formula in (asked_formula(graph, name) for name in metrics):
        if asked.setdefault(heading, formula) != formula:
            raise EvoError(f"Two metrics are both called `{heading}`.", "Give one another name.")
    return asked


def _tables_of(graph: Graph, formulas: Iterable[str]) -> list[Table]:
    ids = (id for formula in formulas for id in FORMULA_PART.findall(formula))
    return graph.tables_of(part for id in ids for part in mapped_parts(graph, id))


def _total(graph: Graph, where: Where, asked: dict[str, str], tables: list[Table]) -> str | None:
    """The formula that a condition tests, if it is on a metric and not on rows."""
    if where.term in asked and where.term not in graph.terms:
        return asked[where.term]
    if any(is_local_name(graph, where.term, table) for table in tables):
        return None
    called = terms_named(graph, where.term, tables[0] if tables else None)
    return f"{{{called[0]}}}" if len(called) == 1 and is_metric(graph, called[0]) else None


def _source(graph: Graph, formulas: Iterable[str], request: MetricRequest) -> str:
    """A source that holds the metrics and, if several do, as much else of the request as any."""
    sources = shared_sources(graph, [id for formula in formulas for id in FORMULA_PART.findall(formula)])
    for name in (*request.by, *(where.term for where in request.where)) if len(sources) > 1 else ():
        sources = sources & {table.source for table in graph.tables_of(terms_named(graph, name))} or sources
    return min(sources)


def _groups(compilation: Compilation, leaves: list[Leaf], formulas: list[str]) -> dict[str, str]:
    """By its heading, the name of each column to group by. An entity gives its columns, and `metric_time` a grain."""
    graph, request = compilation.graph, compilation.request
    tables = list(dict.fromkeys(leaf.aggregate.table for leaf in leaves))
    metrics = [graph.terms[id] for formula in formulas for id in FORMULA_PART.findall(formula)]
    groups = {}
    for name in request.by:
        if all(is_metric_time(compilation, name, table) for table in tables):
            groups[name] = name
            if not request.grain and not without_grain(name)[1]:
                usual = [time_of(compilation, leaf.aggregate).own_grain for leaf in leaves]
                usual += [metric.grain for metric in metrics]
                groups[name] = f"{name}__{coarsest(grain or 'day' for grain in usual)}"
            continue
        if _total(graph, Where(name), {}, tables):
            raise EvoError(f"`{name}` is aggregated, so nothing can be grouped by it.", "Group by a dimension.")
        first, *others = (find_dimension(compilation, name, table) for table in tables)
        is_local = is_local_name(graph, name, tables[0]) or first.path is not None
        if first.sql and not is_local and graph.terms[first.term] in metrics:
            raise EvoError(f"`{first.term}` is aggregated, so nothing can be grouped by it.", "Group by a dimension.")
        if not first.sql:
            groups |= {id: id for id in columns_of_entity(graph, first)}
        else:
            is_one_term = not is_local and not first.grain and all(other.term == first.term for other in others)
            groups[first.term if is_one_term else name] = name
    return groups


def _parts(compilation: Compilation, leaves: list[Leaf]) -> list[Part]:
    requests = [PartRequest(compilation, group) for group in reading_alike(leaves)]
    refuse_mismatches(compilation.request, requests)
    return aggregated(requests)


def reading_alike(leaves: list[Leaf]) -> list[list[Leaf]]:
    """The leaves, in groups that read the same rows."""
    together: dict[object, list[Leaf]] = {}
    for leaf in leaves:
        each, balance = leaf.aggregate, balance_rule(leaf.aggregate)
        rules = (*(rule.id for rule, _ in each.filters), balance.id if balance else "")
        key = each.table, rules, each.time, each.via, each.metricflow, leaf.shifts, leaf.filled
        together.setdefault(key, []).append(leaf)
    return list(together.values())


def aggregated(requests: list[PartRequest]) -> list[Part]:
    timed = [request for request in requests if request.shifts or _is_filled(request)]
    parts = []
    for request in requests:
        timeline = Timeline(request, timed) if request in timed else None
        parts.append(Part(request, aggregate(request, timeline), timeline if _is_filled(request) else None))
    return parts


def _is_filled(request: PartRequest) -> bool:
    if not request.leaves[0].filled:
        return False
    by_time = any(group.grain for group in request.groups) and any(map(request.time.is_same, request.groups))
    if request.compilation.request.fill and not by_time:
        raise EvoError("There are no periods to fill.", "Group by metric_time.")
    return by_time


def refuse_mismatches(whole: MetricRequest, requests: list[PartRequest]) -> None:
    used = {name for request in requests for name in asked_times(request.compilation, request.table)}
    if unused := [name for name in whole.time if name not in used]:
        raise EvoError(f"No metric of this request can be counted on `{unused[0]}`.", "Remove it from `time`.")
    weekly = ((request, group) for request in requests for group in request.groups if group.grain == "week")
    starts = {request.clock(group).calendar.week_starts for request, group in weekly}
    if len(starts) > 1:
        raise EvoError("The weeks of dbt's metrics start on Monday, and the calendar's do not.", "Ask for them apart.")
    for start in starts:
        requests[0].compilation.account.say("Time", f"weeks start on {start.capitalize()}")
