"""Carrying a revision across renames: its nodes, their authors, their files and the workload."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from evo.errors import EvoError, QueryError
from evo.interop import origins
from evo.ontology.authorship import Stamps, without_dangling
from evo.ontology.nodes import Constraint, Node
from evo.ontology.ontology import Key, Ontology
from evo.ontology.patch import Patch
from evo.rename.authors import Authored, merged
from evo.rename.files import with_nodes
from evo.rename.nodes import NodeRenamer
from evo.rename.renaming import Renaming
from evo.rename.request import renamings
from evo.rename.rule_ids import RuleIds
from evo.rename.sql import renamed_query
from evo.sources.registry import Sources
from evo.sql.reader import expression_from
from evo.wording import listed
from evo.workspace.revision import YAML, Revision
from evo.workspace.short_edit import Renames
from evo.workspace.workload import Question
from evo.workspace.workload_edit import copy_path, entries_of, with_changed

_PROSE = ("definition", "statement", "description", "text", "steps")
_BY_HAND = "Put the new name in by hand."


@dataclass
class Carried:
    revision: Revision
    renames: list[str] = field(default_factory=list)
    nodes: int = 0
    questions: int = 0
    followed: list[tuple[Node, Node]] = field(default_factory=list)  # Each node that changed, before and after.
    # What a person has to look at. Lines are looked up last, since the probe that follows may move them.
    _about_nodes: list[tuple[Key, str, str]] = field(default_factory=list)
    _about_questions: list[tuple[Question, str]] = field(default_factory=list)
    _notes: list[str] = field(default_factory=list)

    def warnings(self, final: Revision) -> Iterator[str]:
        yield from self._notes
        for key, name, text in self._about_nodes:
            if key in final.homes:
                place = final.locations[key]
                yield f"{place.file}:{place.line_of(name)}: {text}"
        entries = entries_of(final) if self._about_questions else {}
        for question, text in self._about_questions:
            entry = entries[question.identity]
            yield f"{entry.file.as_posix()}:{entry.sql_line or entry.place}: {text}"

    def carry(self, renaming: Renaming) -> None:
        old = self.revision
        self.renames += renaming.lines()
        self.carry_nodes(renaming)
        self._carry_questions(renaming)
        self.revision.require_valid()
        if renaming.is_probed_in(old.ontology):
            self._notes.append(
                "A probe has run since the rename. What it took away of the old name, such as an alias that a round "
                "had learned, is not carried. To keep that too, restore ontology/ from before it, and run this again."
            )

    def carry_nodes(self, renaming: Renaming) -> None:
        old, ontology, lock = self.revision, self.revision.ontology, self.revision.lock
        new_id = cache(_rule_ids(old, renaming).id)
        renamer = NodeRenamer(renaming, ontology, lock, new_id)
        renamed = {node.key: new for node in ontology if (new := renamer.renamed(node)) != node}
        deleted = [key for key in lock.stamps if key[0] == "content" and key not in old.homes]
        deleted = [key for key in deleted if new_id(key[1]) != key[1]]
        stamps: dict[Key, Stamps] = {key: {} for key in (*renamed, *deleted)}
        stamps |= {("content", new_id(key[1])): lock.stamps[key] for key in deleted}
        nodes: dict[Key, Node | None] = dict(renamed)
        settled = set()  # The twins that have been merged.
        for key, new in renamed.items():
            if key in settled:
                continue
            own = Authored(new, lock.carried(ontology.nodes[key], new))
            if new.key != key and (twin := _staying_at(new.key, ontology, renamed)):
                own = self._merged(own, Authored(twin, lock.carried(ontology.nodes[twin.key], twin)))
                nodes[key], nodes[twin.key] = None, own.node
                settled.add(twin.key)
            stamps[new.key] = own.stamps
        twins = (_staying_at(("content", new_id(id)), ontology, renamed) for _, id in deleted)
        revived = [twin for twin in twins if twin]
        stamps |= {twin.key: lock.stamps.get(twin.key, {}) for twin in revived if not lock.is_only_by(twin, "probe")}
        ids = {key[1]: new.id for key, new in renamed.items() if new.key != key}
        revision = with_nodes(old, nodes, Renames(ids, renaming.tables)).with_stamps(stamps)
        pairs = {key: (ontology.nodes[key], new) for key, new in renamed.items()}
        if origins.PATH in old.files:
            revision = revision.with_files({origins.PATH: origins.Origins.read(old.files).carried(pairs).file()})
        self.revision = _without(revision, [twin for twin in revived if lock.is_only_by(twin, "probe")])
        self.nodes += len(renamed)
        self.followed += pairs.values()
        for node, name, why in renamer.failures:
            if lock.writers(node).get(name) != "probe":
                text = f"The `{name}` of `{new_id(node.id)}` was not rewritten. {why} {_BY_HAND}"
                self._about_nodes.append((renamed.get(node.key, node).key, name, text))
        self._about_nodes += _mentions(self.revision, renaming)

    def _merged(self, carried: Authored, twin: Authored) -> Authored:
        if type(carried.node) is not type(twin.node):
            place = self.revision.locations[twin.node.key]
            cause = f"The id `{twin.node.id}` is needed for what was renamed."
            raise EvoError(cause, "Give this node another.", file=place.file, line=place.line)
        result, lost = merged(carried, twin)
        for name in lost:
            text = f"`{twin.node.id}` keeps its own `{name}`. The old name had another, which `git diff` shows."
            self._about_nodes.append((twin.node.key, name, text))
        return result

    def _carry_questions(self, renaming: Renaming) -> None:
        changes, patterns = {}, _name_pattern(renaming)
        for question in self.revision.questions:
            if question.source != renaming.source:
                continue
            try:
                if (sql := question.sql and renamed_query(question.sql, renaming)) != question.sql:
                    changes[question] = replace(question, sql=sql)
            except QueryError as error:
                self._about_questions.append((question, f"This SQL was not rewritten. {error.cause} {_BY_HAND}"))
            if found := patterns.search(question.hint):
                self._about_questions.append((question, f"The hint of this question still says `{found[0]}`."))
        entries = entries_of(self.revision) if changes else {}
        for file in sorted({entries[question.identity].file for question in changes}):
            if not file.name.endswith(YAML):
                own = (entries[q.identity].place for q in changes if entries[q.identity].file == file)
                self._notes.append(
                    f"{file.as_posix()} is not YAML, and keeps the old names ({listed(own, 5)}). "
                    f"Those questions are now read from {copy_path(file)}."
                )
        self.revision = with_changed(self.revision, changes)
        self.questions += len(changes)


def carry(revision: Revision, sources: Sources, arguments: Sequence[str]) -> Carried:
    """The revision with these renames carried through it. A probe should follow, to refresh what probes wrote."""
    carried = Carried(revision)
    for renaming in renamings(arguments, revision, sources) if arguments else []:
        carried.carry(renaming)
    return carried


def _rule_ids(revision: Revision, renaming: Renaming) -> RuleIds:
    ontology = revision.ontology
    queries = [question.sql for question in revision.questions if question.source == renaming.source and question.sql]
    tables = NodeRenamer(renaming, ontology, revision.lock, renaming.id)
    for rule in ontology.all(Constraint).values():
        if rule.filter and (table := tables.table_of(rule)):
            tables_read = expression_from(rule.filter, table, renaming.before)
            queries.append(f"SELECT 1 FROM {tables_read} WHERE {rule.filter}\n")
    return RuleIds(renaming, (id for _, id in revision.lock.stamps), queries)


def _staying_at(key: Key, ontology: Ontology, renamed: dict[Key, Node]) -> Node | None:
    """The node that has this key and keeps it, as one does that a probe wrote since the rename."""
    node = renamed.get(key) or ontology.nodes.get(key)
    return node if node and node.key == key else None


def _without(revision: Revision, revived: list[Node]) -> Revision:
    """The revision without what a probe wrote for the new name, where a person had deleted it under the old."""
    if not revived:
        return revision
    ontology = revision.ontology
    gone = [ontology.nodes[node.key] for node in revived]
    for node in gone:  # The list grows by what the probe wrote that needs them.
        needing = ontology.referrers.get(node.id, ())
        gone += [other for other in needing if other not in gone and revision.lock.is_only_by(other, "probe")]
    removed = revision.patched(without_dangling(ontology, Patch.remove(gone)), "probe")
    return removed.with_stamps({node.key: revision.lock.stamps[node.key] for node in revived})


def _mentions(revision: Revision, renaming: Renaming) -> Iterator[tuple[Key, str, str]]:
    """The prose that still has an old name. It is not rewritten, since only its writer knows what is meant."""
    pattern = _name_pattern(renaming)
    for node in revision.ontology:
        for name in _PROSE:
            found = pattern.search(getattr(node, name, ""))
            if found and revision.lock.writers(node)[name] != "probe" and not node.mined:
                yield node.key, name, f"The `{name}` of `{node.id}` still says `{found[0]}`."


def _name_pattern(renaming: Renaming) -> re.Pattern[str]:
    """Finds an old name in prose. One that is a plain word counts only in backticks or beside a dot, as in `t.word`."""
    patterns = []
    for old, _ in renaming.names():
        name = re.escape(old)
        is_word = old.isalpha() and (old.islower() or old.istitle())
        patterns.append(rf"(?<=`){name}(?=`)|(?<=\w\.){name}\b|\b{name}(?=\.\w)" if is_word else rf"\b{name}\b")
    return re.compile("|".join(patterns))
