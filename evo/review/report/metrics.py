"""Each metric's whole query, as `evo metric` compiles it."""

import time

from evo.errors import EvoError
from evo.graph.equivalents import spanned_sources
from evo.graph.served import Served
from evo.metrics.across.join import all_sql, join_sql
from evo.metrics.across.plan import plan_across
from evo.metrics.compiler import compile_request
from evo.metrics.request import METRIC_TIME, MetricRequest
from evo.review.metric_checks import STAGE_SECONDS
from evo.review.report.shown import Json, table_ids, without_empty
from evo.sql.reader import usage


def compiled_metrics(served: Served, without_data: Served) -> dict[str, Json]:
    """By id, for each metric and each measure that has SQL of its own.

    Compiling may query the source. Once the time for that is up, the rest are compiled without data.
    """
    graph = served.graph
    computed = {mapping.term for mapping in graph.mappings.values() if mapping.expression}
    ids = [
        id
        for id, term in graph.terms.items()
        if term.kind == "metric" or term.formula or (term.kind == "measure" and id in computed)
    ]
    deadline = time.monotonic() + STAGE_SECONDS
    with served.workspace.spending.as_one():
        return {id: _compiled(served if time.monotonic() < deadline else without_data, id) for id in ids}


def _compiled(served: Served, id: str) -> Json:
    """A metric that cannot stand alone, such as one with an offset, is compiled over time."""
    refusals = []
    for by in ((), (METRIC_TIME,)):
        try:
            if spanned_sources(served.graph, id):
                return _across(served, MetricRequest(metrics=[id], by=by))
            compiled = compile_request(served, MetricRequest(metrics=[id], by=by))
        except EvoError as error:
            refusals.append(str(error))
            continue
        read = usage(compiled.sql, served.graph.catalog(compiled.source))
        return without_empty(
            sql=compiled.sql.strip(),
            source=compiled.source,
            by=by,
            rules=[rule["node"] for rule in compiled.rules],
            warnings=[warning["message"] for warning in compiled.warnings],
            tables=table_ids(served.graph, read.tables),
        )
    return {"refusal": refusals[0]}


def _across(served: Served, request: MetricRequest) -> Json:
    plan = plan_across(served, request)
    sides = [side.compiled for side in plan.sides]
    warnings = [*plan.account.warnings, *(warning for side in sides for warning in side.warnings)]
    read = (table for side in sides for table in usage(side.sql, served.graph.catalog(side.source)).tables)
    return without_empty(
        sql=all_sql(plan, plan.stand_ins, join_sql(plan, plan.stand_ins)),
        source=" and ".join(side.source for side in sides),
        by=request.by,
        rules=list(dict.fromkeys(rule["node"] for side in sides for rule in side.rules)),
        warnings=[warning["message"] for warning in warnings],
        tables=table_ids(served.graph, list(read)),
    )
