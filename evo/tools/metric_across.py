"""`metric` for a request that spans sources: each side is run and kept as a result, and those are joined."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from evo.checks.result import checked, rows_reply, whole_result
from evo.errors import EvoError
from evo.graph.served import Served
from evo.metrics.across.join import all_sql, join_sql
from evo.metrics.across.keys import check_keys
from evo.metrics.across.plan import Side, plan_across
from evo.metrics.request import MetricRequest
from evo.reply import Reply
from evo.results.database import query_tables
from evo.results.table import table_of
from evo.sources.fetching import MAX_BYTES
from evo.sources.protocol import Rows


def metric_across(served: Served, request: MetricRequest, checks: Collection[str]) -> Reply:
    plan, limits = plan_across(served, request), served.config.limits
    results = [_whole(served, side) for side in plan.sides]
    check_keys(plan, results)
    tables, warned, reminders = {}, [], []
    for compiled, rows in zip((side.compiled for side in plan.sides), results):
        own, conventions = checked(served, compiled.source, compiled.sql, rows, checks, compiled.terms)
        table = replace(table_of(rows), warnings=[*own, *compiled.warnings])
        tables[served.results.keep(table)] = table
        warned += table.warnings
        reminders += conventions
    join = join_sql(plan, list(tables), results)
    joined = query_tables(tables, join, sum(len(rows.rows) for rows in results) + 1, limits.seconds)
    warned = _each_once([*plan.account.warnings, *warned])
    reply = rows_reply(served, replace(joined, columns=tuple(plan.columns)), warned, _each_once(reminders))
    rules = _each_once(rule for side in plan.sides for rule in side.compiled.rules)
    summaries = (f"In {side.compiled.source}: {side.compiled.summary}" for side in plan.sides)
    summary = " ".join([*summaries, f"Together: {plan.account.summary()}"])
    sql = all_sql(plan, list(tables), join)
    sides = [
        {"source": side.compiled.source, "sql": side.compiled.sql, "result": name}
        for side, name in zip(plan.sides, tables)
    ]
    lines = [reply.text, summary, *(rule["message"] for rule in rules), sql]
    more = {"summary": summary, "sql": sql, "rules": rules, "sides": sides, "join_sql": join}
    return Reply("\n".join(lines), reply.data | more)


def _whole(served: Served, side: Side) -> Rows:
    compiled, limits = side.compiled, served.config.limits
    rows = whole_result(served, compiled.source, compiled.sql)
    if rows.truncated:
        reach = f"{max(limits.result_rows, limits.rows):,} rows, {MAX_BYTES // 10**6} MB or {limits.seconds:g} s"
        cause = f"The side in {compiled.source} is over {reach}, and a join of a part of it would be wrong."
        fix = "Group by less, add a condition, or raise `limits.result_rows` in evo.yaml."
        raise EvoError(cause, f"{fix} Past one machine, the way is Trino, with both sources as its catalogs.")
    return replace(rows, columns=tuple(compiled.columns))


def _each_once(notes: Iterable[dict[str, str]]) -> list[dict[str, str]]:
    return list({(note["node"], note["message"]): note for note in notes}.values())
