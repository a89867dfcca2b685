"""A revision without what was learned from some questions. `eval`, the gate and an evolver all get theirs from here."""

import hashlib
import json
from collections.abc import Collection, Sequence
from functools import lru_cache

from evo.graph.local_lists import LocalLists
from evo.graph.served import Served, View
from evo.learn.fit import Learner, with_later_edits
from evo.learn.provenance import mined_keys, unlearned, without, without_dangling_references
from evo.ontology.authorship import Lock
from evo.ontology.codec import encode
from evo.ontology.nodes import Evidence, Node, is_example
from evo.ontology.ontology import Ontology
from evo.ontology.patch import Patch, with_fields
from evo.sources.memo import QueryMemo
from evo.sql.analysis import Analysis
from evo.sql.reader import analyze
from evo.workspace.config import Config
from evo.workspace.ledger import ROUNDS
from evo.workspace.revision import Revision
from evo.workspace.workload import Question
from evo.workspace.workspace import Workspace

KEPT = 16  # A parent's folds and a candidate's, with room to spare.


class Views:
    def __init__(self, workspace: Workspace, config: Config, memo: QueryMemo) -> None:
        self._workspace, self._config, self._memo = workspace, config, memo
        self.learner = Learner(memo.sources, LocalLists(workspace, memo.sources))
        self._served = lru_cache(maxsize=KEPT)(self._serve)

    def served(self, revision: Revision, hidden: frozenset[Question], *, to_diagnose: bool = False) -> Served:
        """The revision without what was learned from the `hidden` questions.

        `to_diagnose` keeps what earlier rounds wrote for them, or an evolver would see them fail for ever.
        """
        rests_on_any = to_diagnose and hidden and any(node.rests_on for node in revision.ontology)
        return self._served(revision, hidden, bool(rests_on_any))

    def twins(self, revision: Revision, questions: Sequence[Question]) -> frozenset[Question]:
        """The served queries that are the same as one of these but for their literals."""
        shapes = self._whole(revision).cached(_examples_by_shape)
        twins = set()
        for question in questions:
            if not question.sql:
                continue
            analysis = self._analysis(revision, question.source, question.sql)
            for example in shapes.get((question.source, analysis.shape), ()):
                if self._analysis(revision, question.source, example.sql).key != analysis.key:
                    twins.add(example)
        return frozenset(twins)

    def for_evolver(self, revision: Revision) -> Revision:
        """A revision whose files hold nothing of the `gate` and `test` questions, nor what was learned from them."""
        hidden = frozenset(revision.split("gate", "test"))
        ontology = self._without(revision, hidden)
        pruned = revision.patched(Patch.between(revision.ontology, ontology), "round")
        files = {path: raw for path, raw in pruned.files.items() if not path.startswith(("workloads/", ROUNDS))}
        files["workloads/build.json"] = json.dumps(encode(revision.split("build"))).encode()
        parsed = {path: entry for path, entry in revision.parsed.items() if files.get(path) == entry.raw}
        return Revision(files, parsed=parsed)

    def _whole(self, revision: Revision) -> Served:
        return self.served(revision, frozenset())

    def _serve(self, revision: Revision, hidden: frozenset[Question], keep_written: bool) -> Served:
        if not hidden:
            return Served(self._workspace, revision, self._config, memo=self._memo)
        ontology = self._without(revision, hidden, keep_written)
        if ontology.nodes == revision.ontology.nodes:
            return self._whole(revision)
        asked = sorted((question.id, question.source, question.question, question.sql) for question in hidden)
        key = hashlib.sha256(ascii((asked, keep_written)).encode()).hexdigest()
        return Served(self._workspace, revision, self._config, memo=self._memo, view=View(ontology, key))

    def _without(self, revision: Revision, hidden: Collection[Question], keep_written: bool = False) -> Ontology:
        """Mined nodes are mined again without these questions, and other nodes that rest on them are hidden."""
        ontology = revision.ontology
        if not any(node.rests_on or node.mined or is_example(node) for node in ontology):
            return ontology
        digests = {
            self._analysis(revision, question.source, question.sql).digest for question in hidden if question.sql
        }
        identities = {question.identity for question in hidden}

        def is_hidden(question: Question) -> bool:
            same_sql = question.sql and self._analysis(revision, question.source, question.sql).digest in digests
            return bool(same_sql) or question.identity in identities

        ids = {question.id for question in (*hidden, *filter(is_hidden, revision.questions))}
        asked = (node for node in ontology.all(Evidence).values() if node.question)
        kept = without(ontology, [node.key for node in asked if is_hidden(_question_of(node))])
        view = unlearned(kept, () if keep_written else ids, digests)
        mined_before = mined_keys(view)
        if not mined_before:
            return without_dangling_references(view, ontology)
        mined_again = {}
        for _, rule in self.learner.rules(view, revision.lock):
            for mined in rule.nodes:
                edited = _as_people_left_it(with_later_edits(view, mined), ontology, revision.lock)
                if edited:
                    mined_again[edited.key] = edited
        return without_dangling_references(Ontology(without(view, mined_before).nodes | mined_again), ontology)

    def _analysis(self, revision: Revision, source: str, sql: str) -> Analysis:
        return analyze(sql, self._whole(revision).graph.catalog(source))


def _examples_by_shape(served: Served) -> dict[tuple[str, str], list[Question]]:
    examples: dict[tuple[str, str], list[Question]] = {}
    for example in served.graph.examples.values():
        shape = analyze(example.query, served.graph.catalog(example.source)).shape
        examples.setdefault((example.source, shape), []).append(_question_of(example))
    return examples


def _question_of(example: Evidence) -> Question:
    return Question(id=example.id, question=example.question, source=example.source, sql=example.query)


def _as_people_left_it(node: Node, ontology: Ontology, lock: Lock) -> Node | None:
    """A mined node with each field that a person or an import has changed. None if a person has deleted it."""
    now = ontology.nodes.get(node.key)
    if now is None or type(now) is not type(node):
        return None if node.key in lock.stamps else node
    theirs = [name for name, writer in lock.writers(now).items() if writer in ("person", "import")]
    held = encode(now)
    return with_fields(node, {name: held.get(name) for name in theirs}) if theirs else node
