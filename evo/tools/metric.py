"""`metric`: metrics by dimensions, compiled to SQL with no model."""

from typing import Any

from evo.graph.served import Served
from evo.metrics.request import GRAINS, OPERATORS, MetricRequest, Where
from evo.reply import Reply
from evo.tools.tool import Tool, parameters


def metric(served: Served, where: tuple[dict[str, Any], ...] = (), **arguments: Any) -> Reply:
    from evo.checks.result import VALUES_ONLY, run_checked
    from evo.metrics.across.plan import spans_sources
    from evo.metrics.compiler import compile_request
    from evo.tools.metric_across import metric_across

    request = MetricRequest(where=[Where(**each) for each in where], **arguments)
    checks = (*VALUES_ONLY, "wrong_table", "early_layer", "text_as_number", "total_rows")
    if spans_sources(served, request):
        return metric_across(served, request, checks)
    compiled = compile_request(served, request)
    source, sql = compiled.source, compiled.sql
    reply = run_checked(served, source, sql, checks, compiled.terms, compiled.columns, compiled.warnings)
    lines = [reply.text, compiled.summary]
    lines += [*(rule["message"] for rule in compiled.rules), f"SQL in {compiled.source}:", compiled.sql]
    more = {"summary": compiled.summary, "sql": compiled.sql, "rules": compiled.rules}
    return Reply("\n".join(lines), reply.data | more)


def _ids(description: str) -> dict[str, Any]:
    return {"type": "array", "items": {"type": "string"}, "maxItems": 30, "description": description}


_SCALAR = ["string", "number", "boolean", "null"]
_VALUE = {"type": [*_SCALAR, "array"], "items": {"type": _SCALAR}, "minItems": 1, "maxItems": 1000}
_CONDITION = parameters(["term"], term={"type": "string"}, op={"enum": list(OPERATORS)}, value=_VALUE)
TOOL = Tool(
    "metric",
    parameters(
        ["metrics"],
        metrics=_ids(
            "Term ids; an entity is counted. Or formulas of them, with PRIOR(x, '1 year'), RUNNING(x), "
            "ROLLING(x, '7 days') or PERIOD_TO_DATE(x, 'year')."
        )
        | {"minItems": 1},
        by=_ids("Dimensions. metric_time is each metric's own date. An entity gives all its columns."),
        where={
            "type": "array",
            "items": _CONDITION,
            "maxItems": 30,
            "description": "A filter term needs no op or value. An entity is matched by key or name. "
            "A date takes a period: 2026-03, FY26, last quarter, 2026-07..2026-09.",
        },
        grain={"enum": list(GRAINS)},
        order=_ids("Ids from metrics or by, each with an optional ' desc'."),
        limit={"type": "integer", "minimum": 1, "maximum": 10**9},
        via=_ids("Joins to take where two paths fit."),
        lift=_ids("Rules not to apply."),
        time=_ids("The date to take as metric_time, where a metric has none."),
        fill={"type": "boolean", "description": "Add periods with no rows."},
    ),
    metric,
)
