"""Evidence and mappings against today's data. One cause gives one finding, however many nodes meet it."""

import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from evo.errors import EvoError
from evo.evidence.trial import sql_field
from evo.graph.graph import Graph
from evo.ontology.nodes import Constraint, Evidence, Mapping, Node, Relation, SavedQuery
from evo.ontology.patch import Edit
from evo.privacy.leaks import Privacy
from evo.privacy.personal import configured_as_personal
from evo.review.findings import Fault, Finding, Severity
from evo.review.impact import Dependents
from evo.review.lint import UNPUBLISH
from evo.review.structure import Structure
from evo.review.trials import NodeTester, may_query
from evo.sources.patterns import matches
from evo.sources.registry import Sources
from evo.sources.source import Source
from evo.sql.reader import usage
from evo.sql.usage import Usage
from evo.wording import count, listed
from evo.workspace.config import CONFIG
from evo.workspace.revision import Revision
from evo.workspace.workload import Question
from evo.workspace.workload_edit import entries_of
from evo.workspace.yaml_text import load_versioned

PARALLEL = 4
QUICK_TEST, SLACK = 0.001, 1  # In seconds. Tests are slow once they have fallen this far behind that pace.
_FIELDS = {"missing_table": "table", "missing_column": "column", "type_changed": "type", "missing_passage": "passage"}


def drift(
    revision: Revision,
    graph: Graph,
    sources: Sources,
    nodes: Sequence[Node],
    questions: Sequence[Question],
    whole: bool,
) -> Iterator[Finding]:
    """Test these nodes, and the SQL of these questions, on their sources.

    `whole` says that they are all the nodes. Then every source is opened, and what is new in it is reported too.
    """
    by_source: dict[str, list[Node]] = defaultdict(list)
    if whole:
        by_source.update({name: [] for name in sources})
    by_source.update({question.source: [] for question in questions if question.sql})
    for node in nodes:
        by_source[_source_of(node, graph)].append(node)
    sourceless = by_source.pop("", [])
    privacy, dependents = Privacy(revision, sources), Dependents(graph)
    for name, own in by_source.items():
        line = load_versioned(revision.files[CONFIG], CONFIG)["sources"].lines[name]
        try:
            source = sources[name]
            structure = Structure(name, source.tables(), graph, sources)
            tester = NodeTester(source, structure, graph, privacy)
            for fault, affected in _faults(own, tester).items():
                yield _finding(fault, affected, revision, dependents)
            asked = [question for question in questions if question.sql and question.source == name]
            yield from _dead_questions(asked, tester, source.config.hidden, revision)
            yield from _private_values([*own, *sourceless], source, revision, privacy)
            if whole:
                yield from _changes_in_source(source, structure, revision, line)
        except EvoError as error:
            message = f"The source `{name}` cannot be reached, so its nodes are unchecked. {error.cause} {error.fix}"
            yield Finding("error", "unreachable", message.strip(), None, CONFIG, line)


def _dead_questions(
    questions: Sequence[Question], tester: NodeTester, hidden: tuple[str, ...], revision: Revision
) -> Iterator[Finding]:
    """A finding for each cause for which accepted SQL fails, at the first question that has it."""
    structure, is_any_gone = tester.structure, tester.structure.lacks_any()

    def faults_of(sql: str) -> list[Fault]:
        used = usage(sql, structure.known) if is_any_gone else Usage()
        if any(matches(hidden, table) for table in used.tables) or any(matches(hidden, *c) for c in used.columns):
            return [Fault("info", "hidden", "This SQL uses what evo.yaml hides, so it is not checked.", "")]
        if missing := structure.missing(used):
            return missing
        fault = tester.test_accepted(sql)
        return [fault] if fault else []

    queries = list(dict.fromkeys(question.sql for question in questions))
    pool = ThreadPoolExecutor(PARALLEL)
    try:
        faults = dict(zip(queries, pool.map(faults_of, queries)))
    finally:
        pool.shutdown(cancel_futures=True)
    affected: dict[Fault, list[Question]] = defaultdict(list)
    for question in questions:
        for fault in faults[question.sql]:
            affected[fault].append(question)
    entries = entries_of(revision) if affected else {}
    for fault, dead in affected.items():
        first, *others = (entries[question.identity] for question in dead)
        places = (f"{entry.file.name}:{entry.sql_line or entry.place}" for entry in others)
        reach = f" It affects {count(len(others), 'more question')}: {listed(places, 4)}." if others else ""
        message, ids = f"{fault.cause}{reach} {fault.fix}".strip(), tuple(question.id for question in dead)
        yield Finding(fault.severity, fault.rule, message, None, first.file.as_posix(), first.sql_line, ids)


def _changes_in_source(source: Source, structure: Structure, revision: Revision, line: int) -> Iterator[Finding]:
    for notice in source.notices():
        if notice.kind == "unreadable":
            if not any(notice.is_about(table.name) for table in structure.known.columns):  # Else its nodes have told.
                yield Finding("warning", "unreadable_file", notice.message(quoted=False), None, CONFIG, line)
        elif notice.kind != "left_out":
            severity: Severity = "warning" if notice.kind == "rows" else "info"
            yield Finding(severity, "doubtful_file", notice.message(quoted=False), None, CONFIG, line)
    for pattern in source.unmatched():
        message = f"`{pattern}` under `hidden` names nothing in `{source.name}`. Check for a typo or a rename."
        yield Finding("warning", "hidden", message, None, CONFIG, line)
    # What is in the lock and not in the ontology was deleted by a person, and is no news.
    if new := [f"`{stored}`" for stored in structure.unseen() if ("content", stored.id) not in revision.lock.stamps]:
        message = f"`{source.name}` has what the ontology lacks: {listed(new, 6)}. `evo probe` adds it."
        yield Finding("info", "unmapped", message, None, CONFIG, line)


def _source_of(node: Node, graph: Graph) -> str:
    """The name of the source that a node is about, or "" if it is about none."""
    if isinstance(node, Constraint):
        table = graph.filter_table(node)
        return table.source if table else ""
    if isinstance(node, Relation):
        tables = graph.usage(node).tables
        return tables[0].source if tables else ""
    return getattr(node, "source", "")


def _needed_by(node: Node, graph: Graph) -> Usage:
    """The tables and columns that must exist for a node to be true, of those that the ontology knows."""
    if isinstance(node, SavedQuery):
        return usage(node.sql, graph.catalog(node.source))
    if isinstance(node, Constraint) and node.columns and not node.filter and (table := graph.filter_table(node)):
        return Usage((table,), tuple(map(table.column, node.columns)))
    return graph.usage(node)


def _faults(nodes: Sequence[Node], tester: NodeTester) -> dict[Fault, list[Node]]:
    """Each fault, with the nodes that have it. A node whose table or column is gone is not also run."""
    faults: dict[Fault, list[Node]] = defaultdict(list)
    runnable, is_any_gone = [], tester.structure.lacks_any()
    for node in nodes:
        # A query can only be seen to need what the ontology knows, and reading it takes longer than running it.
        may_lack = is_any_gone or not isinstance(node, Evidence)
        missing = tester.structure.missing(_needed_by(node, tester.graph)) if may_lack else []
        for fault in missing:
            faults[fault].append(node)
        if not missing:
            runnable.append(node)
    for node, failure in zip(runnable, _tested(runnable, tester)):
        if failure:
            faults[failure].append(node)
    return faults


def _tested(nodes: Sequence[Node], tester: NodeTester) -> Iterator[Fault | None]:
    """Each node's fault. Queries go to threads once they prove slow: quick ones would only contend for Python there."""
    deadline, waiting = time.monotonic() + SLACK, deque(nodes)
    while waiting and time.monotonic() < deadline:
        deadline = min(deadline + QUICK_TEST, time.monotonic() + SLACK)
        yield tester.test(waiting.popleft())
    pool = ThreadPoolExecutor(PARALLEL)
    try:
        started = {node.key: pool.submit(tester.test, node) for node in waiting if may_query(node)}
        for node in waiting:
            yield started.pop(node.key).result() if node.key in started else tester.test(node)
    finally:
        pool.shutdown(cancel_futures=True)


def _finding(fault: Fault, nodes: list[Node], revision: Revision, dependents: Dependents) -> Finding:
    """One finding for all the nodes that have a fault, placed at the node that is nearest to its cause."""
    structural_field = _FIELDS.get(fault.rule)

    def distance(node: Node) -> tuple[bool, ...]:
        is_plain_mapping = isinstance(node, Mapping) and not node.expression
        is_at_same_level = bool(getattr(node, "column", "")) == (structural_field == "column")
        return not is_plain_mapping, not is_at_same_level, not isinstance(node, Mapping)

    nearest = min(nodes, key=distance)
    if isinstance(nearest, Evidence) and not structural_field and fault.rule != "query_fails":
        field = "expect"
    else:
        field = sql_field(nearest) or structural_field or "id"

    graph, affected = dependents.graph, list(nodes)
    for node in nodes:
        if isinstance(node, Evidence) and not structural_field:
            affected += [citing for citing in graph.ontology.referrers.get(node.id, ()) if graph.node(citing.id)]
    direct = (node for node in affected if not isinstance(node, Evidence | Relation))
    terms = {term.id: term for node in direct for term in dependents.subjects(node)}
    metrics = sorted({id for term in terms.values() for id in dependents.metrics_of(term)})
    # Metrics are named first, and then the nodes that no probe will mend.
    affected.sort(key=lambda node: (revision.lock.creator(node.key) == "probe", isinstance(node, Evidence)))
    return fault.at(revision, nearest, field, [*metrics, *(node.id for node in affected)])


def _private_values(nodes: Sequence[Node], source: Source, revision: Revision, privacy: Privacy) -> Iterator[Finding]:
    """Find the values that evo put in an alias, a statement or SQL before evo.yaml made their column private."""
    if not source.config.private:
        return
    written = (node for node in nodes if revision.lock.creator(node.key) != "person")
    prose = {node.id: node for node in written if not isinstance(node, Evidence) or node.kind == "example"}
    for id, column in privacy.leaks(Edit(None, node) for node in prose.values()).items():
        if column.table.source == source.name and configured_as_personal(source.config, column):
            cause = f"`{id}` holds a value of `{column}`, which evo.yaml marks private."
            yield Fault("error", "private_values", cause, UNPUBLISH).at(revision, prose[id])
