"""`evo check`: the files first, then the evidence and the workload against today's data, and last the metrics."""

from collections.abc import Callable, Iterator

from evo.checks.rules import refuse_unknown_switches
from evo.errors import EvoError
from evo.graph.graph import Graph
from evo.graph.served import Served
from evo.ontology.nodes import Evidence, Node, SavedQuery
from evo.review import lint
from evo.review.diff import ontology_of
from evo.review.drift import drift
from evo.review.findings import SEVERITIES, Finding
from evo.review.metric_checks import metric_findings, with_short_limit
from evo.review.skill_checks import skill_findings
from evo.workspace.config import CONFIG
from evo.workspace.ledger import records
from evo.workspace.revision import Revision
from evo.workspace.workload import Question
from evo.workspace.workspace import Workspace


def check(
    workspace: Workspace, revision: Revision, *, since: Revision | None = None, data: bool = True
) -> list[Finding]:
    """The findings, errors first. With `since`, only the nodes that differ from it and their neighbours are checked."""
    with workspace.spending.as_one():
        findings = _check(workspace, revision, since, data)
        if all(finding.rule != "over_cap" for finding in findings):  # Some tests pass over a query that is refused.
            findings[:0] = (Finding("error", "over_cap", text, None, CONFIG) for text in workspace.spending.refusals())
    return findings


def _check(workspace: Workspace, revision: Revision, since: Revision | None, data: bool) -> list[Finding]:
    findings = list(_load_faults(revision))
    if not findings:
        sources = workspace.sources(revision.config)
        served = Served(workspace, revision, with_short_limit(revision.config), with_local_lists=data)
        graph = served.graph
        if graph.ontology is not revision.ontology:
            graph = Graph(revision.ontology, sources, lists=graph.lists)
        touched = _touched(since, revision, graph) if since else None
        nodes = [node for node in revision.ontology if touched is None or node.key in touched]
        relied_on = [node for node in nodes if in_force(node, graph)]
        findings += lint.lint(revision, graph, nodes, relied_on)
        if data:
            broken = {finding.node for finding in findings if finding.rule == "sql"}
            runnable = [node for node in relied_on if node.id not in broken]
            questions = revision.questions if since is None or touched is None else _new_questions(since, revision)
            findings += drift(revision, graph, sources, runnable, questions, whole=touched is None)
        earlier = None if touched is None else since
        findings += skill_findings(workspace, revision, graph, earlier)
        findings += list(metric_findings(served, nodes, earlier, findings, data=data))
    return sorted(findings, key=lambda f: (SEVERITIES.index(f.severity), f.file or "", f.line or 0, f.message))


def _load_faults(revision: Revision) -> Iterator[Finding]:
    """A finding for each file of the workspace that cannot be read."""
    readers: list[Callable[[], object]] = []
    try:
        _ = revision.config
        errors = list(revision.faults())
    except EvoError as error:
        errors = [error]
    else:
        readers += [lambda: revision.lock, lambda: revision.questions]
        if not errors:
            readers.append(lambda: refuse_unknown_switches(revision.ontology, revision))
    readers.append(lambda: records(revision))
    for read in readers:
        try:
            read()
        except EvoError as error:
            errors.append(error)
    return (Finding.of(error, "load") for error in errors)


def in_force(node: Node, graph: Graph) -> bool:
    """Whether agents rely on a node. Evidence that backs only drafts or rejected nodes is not relied on."""
    if node.layer != "content":
        return isinstance(node, SavedQuery) and node.status == "active"
    citing = graph.ontology.referrers.get(node.id, ()) if isinstance(node, Evidence) else ()
    return graph.node(node.id) is not None and (not citing or any(graph.node(other.id) for other in citing))


def _new_questions(old: Revision, new: Revision) -> list[Question]:
    """The questions whose SQL `old` does not have."""
    try:
        known = {(question.source, question.sql) for question in old.questions}
    except EvoError:
        return new.questions
    return [question for question in new.questions if (question.source, question.sql) not in known]


def _touched(old: Revision, new: Revision, graph: Graph) -> set[tuple[str, str]] | None:
    """The keys of the changed nodes, of those that refer to them, and of the evidence that any of these cite.

    None if everything must be checked, because the sources have changed or `old` cannot be read.
    """
    try:
        before = ontology_of(old)
        if CONFIG not in old.files or old.config.sources != new.config.sources:
            return None
    except EvoError:
        return None
    changed = [node for node in graph.ontology if before.nodes.get(node.key) != node]
    owners = [node.id for node in changed if not isinstance(node, Evidence)]
    owners += [getattr(node, "term", "") for node in changed]
    near = [*changed, *(other for id in owners for other in graph.ontology.referrers.get(id, ()))]
    cited = {("content", id) for node in near for id in getattr(node, "evidence", ())}
    return {node.key for node in near} | cited
