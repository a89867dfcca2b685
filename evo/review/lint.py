"""The checks that need no data: one rule a function."""

from collections.abc import Iterator, Sequence

from evo.errors import EvoError, suggest
from evo.evidence.trial import sql_field, trial_of
from evo.graph.graph import Graph
from evo.ontology.names import Table, owner_id
from evo.ontology.nodes import Constraint, Evidence, Mapping, Node, Relation, Term, is_example
from evo.privacy.personal import first_private_column
from evo.review.findings import Fault, Finding
from evo.review.metric_answers import mappings_behind
from evo.sql.parse import require_query
from evo.workspace.revision import Revision
from evo.workspace.workload import squeeze

UNPUBLISH = "Run `evo probe`, or delete it. Earlier commits still hold the values."


def lint(revision: Revision, graph: Graph, nodes: Sequence[Node], in_force: Sequence[Node]) -> Iterator[Finding]:
    """Run every rule. Most look only at `in_force`, the part of `nodes` that agents rely on."""
    yield from _private_values(revision, graph, nodes)
    yield from _hidden(revision, graph, nodes)
    yield from _held_back(revision, graph, nodes)
    for rule in (_syntax, _without_table, _unknown_time, _stale_codes, _still_served, _unverified):
        yield from rule(revision, graph, in_force)


def _syntax(revision: Revision, graph: Graph, nodes: Sequence[Node]) -> Iterator[Finding]:
    for node in nodes:
        try:
            if trial := trial_of(node, graph):
                require_query(trial.query, graph.dialect(trial.source))
        except EvoError as error:
            field = sql_field(node)
            cause = f"The `{field}` of `{node.id}` is not valid. {error.cause}"
            yield Fault("error", "sql", cause, error.fix).at(revision, node, field)


def _without_table(revision: Revision, graph: Graph, nodes: Sequence[Node]) -> Iterator[Finding]:
    for node in nodes:
        if isinstance(node, Relation) and node.join and not graph.edge(node):
            cause = f"The join `{node.id}` has an end that maps to no table, so it is never used."
            yield Fault("warning", "no_table", cause, "Link two terms that have mappings.").at(revision, node, "join")
        if (
            isinstance(node, Constraint)
            and node.filter
            and not graph.filter_table(graph.constraints.get(node.id, node))
        ):
            cause = f"The filter of `{node.id}` is over no table, so it cannot be run."
            yield Fault("warning", "no_table", cause, "Give it a `source` and a `table`.").at(revision, node, "filter")


def _unknown_time(revision: Revision, graph: Graph, nodes: Sequence[Node]) -> Iterator[Finding]:
    """A `time` is a column of the term's table, or a term. Of a path such as `order__placed`, one step must be."""
    for node in nodes:
        if not isinstance(node, Term) or not node.time:
            continue
        tables = list(dict.fromkeys(map(graph.table_of, mappings_behind(graph, node.id))))
        names = [node.time, *node.time.split("__")]
        if any(graph.terms_called(name) or _is_stored_name(graph, name, tables) for name in names):
            continue
        columns = {name for table in tables for name in graph.catalog(table.source).columns.get(table, ())}
        cause = f"The `time` of `{node.id}` is `{node.time}`, which is no term and no column of its table."
        yield Fault("error", "unknown_time", cause, suggest(node.time, columns)).at(revision, node, "time")


def _is_stored_name(graph: Graph, name: str, tables: list[Table]) -> bool:
    is_a_column = any(graph.catalog(table.source).column(table, name) for table in tables)
    return is_a_column or any(name in mapping.names for mapping in graph.mappings.values())


def _stale_codes(revision: Revision, graph: Graph, nodes: Sequence[Node]) -> Iterator[Finding]:
    """Warn of SQL that tests a column for a value that its code list lacks. Such SQL runs, and matches no row."""
    for node in nodes:
        if not isinstance(node, Mapping | Constraint) or not sql_field(node):
            continue
        for column, value in graph.usage(node).values:
            codes = graph.codes_of(column)
            if codes and value not in map(str, codes):
                cause = f"`{node.id}` tests `{column}` for {value!r}, which is not among its codes."
                fault = Fault("warning", "unknown_value", cause, "If it has a new spelling, write that.")
                yield fault.at(revision, node, sql_field(node), getattr(node, "applies_to", ()))


def _still_served(revision: Revision, graph: Graph, nodes: Sequence[Node]) -> Iterator[Finding]:
    kept_back = {question.identity for question in revision.questions if not question.serve}
    asked = {question.identity for question in revision.questions}
    for node in nodes:
        if not is_example(node) or node.live:
            continue
        identity = node.source, squeeze(node.question)
        if identity in kept_back:
            cause = f"`{node.id}` is still served, though its question says `serve: false`."
        elif identity not in asked and revision.lock.creator(node.key) == "round":
            cause = f"`{node.id}` is still served, though its question has left the workload."
        else:
            continue
        yield Fault("warning", "still_served", cause, "Run `evo evolve` and merge, or delete it.").at(revision, node)


def _unverified(revision: Revision, graph: Graph, nodes: Sequence[Node]) -> Iterator[Finding]:
    mined = {node.id for node in graph.ontology if node.mined}
    for node in nodes:
        if node.id in mined or owner_id(node.id) in mined:  # The team's queries back it.
            continue
        if isinstance(node, Term) and not (node.evidence or node.formula or node.members or graph.mappings_of(node.id)):
            lacks = "a mapping or evidence"
        elif isinstance(node, Mapping | Constraint | Relation) and not node.evidence:
            lacks = "evidence"
        else:
            continue
        yield Fault("info", "unverified", f"`{node.id}` is served without {lacks}.", "").at(revision, node)


def _private_values(revision: Revision, graph: Graph, nodes: Sequence[Node]) -> Iterator[Finding]:
    configs = revision.config.sources
    for node in nodes:
        if not isinstance(node, Evidence) or revision.lock.creator(node.key) == "person":
            continue
        config, expect = configs[node.source], node.expect
        if not (config.private or config.hidden) or not (expect.codes or expect.contains or expect.quote):
            continue
        if column := first_private_column(config, graph.usage(node).columns):
            cause = f"`{node.id}` holds values of `{column}`, which evo.yaml marks private or hidden."
            citing = [other.id for other in graph.ontology.referrers.get(node.id, ())]
            yield Fault("error", "private_values", cause, UNPUBLISH).at(revision, node, "expect", citing)


def _held_back(revision: Revision, graph: Graph, nodes: Sequence[Node]) -> Iterator[Finding]:
    """Warn of each active metric that is not served, because a filter that it requires is not."""
    checked = {node.id for node in nodes}
    for id, rule in sorted(graph.held_back.items()):
        metric = graph.ontology.all(Term)[id]
        if metric.status != "active" or checked.isdisjoint((id, rule.id)):
            continue
        if rule.status == "draft":
            state, fix = "is a draft", "Set the filter's `status` to `active`, or to `rejected` if it is wrong."
        else:
            state, fix = "uses what evo.yaml hides", "Write the filter over other columns, or stop hiding them."
        cause = f"`{id}` is not served, because it needs the filter `{rule.id}`, which {state}."
        yield Fault("warning", "held_back", cause, fix).at(revision, metric)


def _hidden(revision: Revision, graph: Graph, nodes: Sequence[Node]) -> Iterator[Finding]:
    """Give one note for all the nodes that use what evo.yaml hides. They are those that are active, yet not served."""
    hidden = []
    for node in nodes:
        if not isinstance(node, Mapping | Evidence) or node.status != "active" or graph.node(node.id):
            continue
        if isinstance(node, Mapping) and node.term in graph.held_back:
            continue
        has_inactive_term = isinstance(node, Mapping) and graph.ontology.all(Term)[node.term].status != "active"
        if revision.config.sources[node.source].hidden and not has_inactive_term:
            hidden.append(node)
    if hidden:
        cause = f"`{hidden[0].id}` uses what evo.yaml hides, so it is neither served nor checked."
        fault = Fault("info", "hidden", cause, "`evo probe` removes those that it wrote.")
        yield fault.at(revision, hidden[0], "id", (node.id for node in hidden))
