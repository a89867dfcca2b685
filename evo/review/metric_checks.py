"""Each metric is compiled and tried, and set beside the accepted queries that answer a question about it."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from evo.errors import EvoError, QueryError, UnreachableError
from evo.graph.describe import clip
from evo.graph.equivalents import spanned_sources
from evo.graph.requirements import columns_of
from evo.graph.served import Served
from evo.metrics.across.join import join_sql
from evo.metrics.across.plan import Plan, plan_across
from evo.metrics.compiler import compile_request
from evo.metrics.request import METRIC_TIME, MetricRequest
from evo.ontology.nodes import Constraint, Node, Relation, Term
from evo.privacy.disclosure import publishable_error
from evo.privacy.leaks import Privacy
from evo.results.database import query_tables
from evo.results.table import table_of
from evo.review.filter_differences import filter_differences
from evo.review.findings import Fault, Finding
from evo.review.impact import Dependents
from evo.review.metric_answers import Answer, answers, mappings_behind, parts_of
from evo.review.result_difference import result_difference
from evo.sources.protocol import QueryTimeoutError, Rows
from evo.wording import count, listed
from evo.workspace.config import Config
from evo.workspace.revision import Revision

QUERY_SECONDS = 5
STAGE_SECONDS = 30  # For compiling, and again for comparing results.


def with_short_limit(config: Config) -> Config:
    """The settings under which metrics are tried."""
    return replace(config, limits=replace(config.limits, seconds=min(config.limits.seconds, QUERY_SECONDS)))


def metric_findings(
    served: Served, nodes: Sequence[Node], since: Revision | None, found: Sequence[Finding], *, data: bool
) -> Iterator[Finding]:
    """The findings of the metrics that `nodes` bear on, and of the questions that are new since a revision.

    A metric that an error in `found` affects is left out, since its cause is known.
    """
    graph, errors = served.graph, [finding for finding in found if finding.severity == "error"]
    failed = {id for finding in errors for id in (finding.node, *finding.affects)}
    failed |= {graph.mappings[id].term for id in graph.mappings.keys() & failed}
    metrics = [term for term in graph.terms.values() if term.kind == "metric" and mappings_behind(graph, term.id)]
    metrics = [term for term in metrics if not _rests_on(served, term, failed)]
    changed = _affected(served, nodes) if since else {term.id for term in metrics}
    has_data = data and not any(finding.rule == "unreachable" for finding in errors)
    if has_data:
        compiled = list(_compile_all(served, [term for term in metrics if term.id in changed]))
        yield from compiled
        failed = {id for finding in compiled for id in (finding.node, *finding.affects)}
    every = list(answers(served, metrics))
    asked_before = _questions(since)
    due = [each for each in every if each.metric.id in changed or (each.question, each.sql) not in asked_before]
    yield from _compare_all(served, due, every, {term.id for term in metrics} - failed if has_data else set())


def _rests_on(served: Served, metric: Term, ids: set[str | None]) -> bool:
    parts = parts_of(served.graph, metric.id)
    return any(part in ids or any(rule.id in ids for rule in served.graph.constraints_of(part)) for part in parts)


def _affected(served: Served, nodes: Sequence[Node]) -> set[str]:
    """A join, or a rule for a whole source or for everywhere, may bear on any metric."""
    rules = (node for node in nodes if isinstance(node, Constraint))
    if any(isinstance(node, Relation) for node in nodes) or any(r.everywhere or not r.applies_to for r in rules):
        return set(served.graph.terms)
    dependents = Dependents(served.graph)
    return {id for node in nodes for id in dependents.impact(node).metrics}


def _questions(revision: Revision | None) -> set[tuple[str, str]]:
    with suppress(EvoError):
        return {(question.question, question.sql) for question in revision.questions} if revision else set()
    return set()


def _compile_all(served: Served, metrics: list[Term]) -> Iterator[Finding]:
    """One finding for a metric that fails, with the formulas that it is a part of."""
    deadline = time.monotonic() + STAGE_SECONDS
    parts = {term.id: parts_of(served.graph, term.id) for term in metrics}
    failed: set[str] = set()
    untried = []
    for term in sorted(metrics, key=lambda term: len(parts[term.id])):
        if not failed.isdisjoint(parts[term.id]):
            continue
        try:
            if time.monotonic() > deadline:
                untried.append(term)
            elif fault := _fault(served, term):
                failed.add(term.id)
                wholes = (id for id, own in parts.items() if term.id in own)
                yield fault.at(served.revision, term, "formula" if term.formula else "id", wholes)
        except (QueryTimeoutError, UnreachableError):
            untried.append(term)
    if untried:
        cause = f"There was no time to try {count(len(untried), 'metric')}, of which `{untried[0].id}` is the first."
        fault = Fault("info", "metric_untried", cause, "Run `evo metric` for one.")
        yield fault.at(served.revision, untried[0], "id", (term.id for term in untried))


def _fault(served: Served, metric: Term) -> Fault | None:
    """A metric is sound if it runs alone, or over time, as an offset or a window has to. So has one with a `time`."""
    refusals = []
    for by in [(METRIC_TIME,)] if metric.time else [(), (METRIC_TIME,)]:
        try:
            request = MetricRequest(metrics=[metric.id], by=by)
            compiled = (plan_across if spanned_sources(served.graph, metric.id) else compile_request)(served, request)
        except (QueryTimeoutError, UnreachableError):
            raise
        except EvoError as error:
            refusals.append(error)
        else:
            if isinstance(compiled, Plan):
                return _run_across(served, metric, compiled)
            return _run(served, metric, compiled.source, compiled.sql)
    reason = clip(f"{refusals[0].cause} {refusals[0].fix}")
    if not _may_quote(served, metric):
        reason = f"It reads a personal column, so run `evo metric {metric.id}` for the reason."
    return Fault("warning", "metric_refused", f"The metric `{metric.id}` cannot be compiled.", reason)


def _may_quote(served: Served, metric: Term) -> bool:
    """A refusal may quote a value that the compiler has read."""
    privacy = served.cached(_privacy)
    return not any(column in privacy.personal(column.table.source) for column in columns_of(served.graph, metric.id))


def _run(served: Served, metric: Term, source: str, sql: str) -> Fault | None:
    """The engine plans the query and reads no row. The trials of its mappings and filters have read some."""
    try:
        served.query(source, f"SELECT * FROM (\n{sql}\n) t LIMIT 0")
    except QueryTimeoutError:
        raise
    except QueryError as error:
        reason = publishable_error(error, sql, served.sources[source], served.cached(_privacy))
        cause = f"The metric `{metric.id}` fails on `{source}`: {reason.strip().splitlines()[0].rstrip('.')}."
        return Fault("error", "metric_fails", cause, "Correct its formula or its SQL.")
    return None


def _run_across(served: Served, metric: Term, plan: Plan) -> Fault | None:
    """Each side is tried in its source, and the join on tables with no rows."""
    sides = [side.compiled for side in plan.sides]
    if faults := [fault for side in sides if (fault := _run(served, metric, side.source, side.sql))]:
        return faults[0]
    empty = {name: table_of(Rows(tuple(side.columns), [])) for name, side in zip(plan.stand_ins, sides)}
    try:
        query_tables(empty, join_sql(plan, plan.stand_ins), 1, QUERY_SECONDS)
    except QueryTimeoutError:
        raise
    except QueryError as error:
        cause = f"The metric `{metric.id}` spans sources, and fails in DuckDB: {error.cause.strip().splitlines()[0]}"
        return Fault("error", "metric_fails", cause, "Correct its formula.")
    return None


def _privacy(served: Served) -> Privacy:
    return Privacy(served.revision, served.sources)


def _compare_all(served: Served, due: list[Answer], every: list[Answer], runnable: set[str]) -> Iterator[Finding]:
    """One finding for each metric and difference. Results are compared only where the filters agree."""
    deadline = time.monotonic() + STAGE_SECONDS
    about: dict[str, list[Answer]] = defaultdict(list)
    for answer in every:
        about[answer.metric.id].append(answer)
    questions: dict[tuple[str, str], list[str]] = defaultdict(list)
    for answer in due:
        differences = list(filter_differences(served.graph, answer, about[answer.metric.id]))
        if not differences and answer.metric.id in runnable and time.monotonic() < deadline:
            differences = list(filter(None, [result_difference(served, answer)]))
        for difference in dict.fromkeys(differences):
            questions[answer.metric.id, difference].append(f'"{clip(answer.question, 120)}"')
    for (id, difference), asked in questions.items():
        cause = f"The metric `{id}` differs from the accepted SQL of {listed(asked, 3)}. {difference}"
        fault = Fault("warning", "metric_differs", cause, "Correct whichever is wrong.")
        yield fault.at(served.revision, served.graph.terms[id])
