"""What changed in meaning between two revisions."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from evo.graph.graph import Graph
from evo.ontology.codec import encode
from evo.ontology.nodes import (
    FAMILIES,
    LAYERS,
    PROVENANCE,
    Constraint,
    Evidence,
    Mapping,
    Node,
    Relation,
    SavedQuery,
    Term,
    is_local_list,
)
from evo.ontology.ontology import Ontology
from evo.ontology.shipped_skills import SHIPPED_SKILLS
from evo.privacy.personal import first_private_column
from evo.review.impact import Dependents, Impact
from evo.review.parts import parts_of
from evo.review.renames import fields_after, find_renames
from evo.review.replacements import COUNTING, Replacements
from evo.review.stored_renames import StoredRenames, stored_renames
from evo.sources.registry import Sources
from evo.workspace.config import CONFIG
from evo.workspace.revision import Revision
from evo.workspace.workload import Question, squeeze
from evo.workspace.workspace import Workspace

Fields = dict[str, tuple[Any, Any]]  # Before and after. None stands for absent.
_UNORDERED = {"aliases", "evidence", "applies_to", "members", "when", "of", "from_kinds", "to_kinds", "names", "per"}
_SQL = {"expression", "filter", "query", "sql", "formula", "written_as"}
_SQL_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^]]*]|--.*|\w+|\S""")
_PLACE = {"source", "catalog", "schema", "table", "column", "expression"}
_WORDS_ONLY = {"statement", "evidence", *PROVENANCE}  # Of a constraint.
_NOUNS = {"evidence": "evidence", "queries": "saved query", "relation_types": "relation type"}
UNSERVED = "Its question says `serve: false`."


@dataclass(frozen=True)
class Change:
    action: str  # added, removed, renamed or changed.
    node: Node  # As it is now, unless it was removed.
    fields: Fields
    concept: str
    risk: str = ""
    impact: Impact = field(default_factory=Impact)
    was: str = ""  # The id before a rename.
    parts: tuple["Change", ...] = ()  # What follows from this one, such as the removal of a table's columns.
    replaced_by: tuple[str, ...] = ()  # The ids of the nodes that say what this one said, if it goes.

    @property
    def noun(self) -> str:
        kind = getattr(self.node, "kind", "probe")
        if isinstance(self.node, Relation) and self.node.join:
            return "join"
        family = _NOUNS.get(self.node.family, self.node.family.removesuffix("s"))
        return family if kind == "probe" else kind.replace("_", " ")

    @property
    def lines(self) -> list[str]:
        fields = {name: sides for name, sides in self.fields.items() if name != "kind" or all(sides)}
        if "mined" in fields:
            fields["mined"] = _support(fields["mined"][0]), _support(fields["mined"][1])
        return field_lines({name: sides for name, sides in fields.items() if name != "before_round"})

    def as_json(self) -> dict[str, Any]:
        return {
            "action": self.action,
            "id": self.node.id,
            "was": self.was or None,
            "layer": self.node.layer,
            "family": self.node.family,
            "concept": self.concept,
            "risk": self.risk or None,
            "replaced_by": list(self.replaced_by),
            "fields": _fields_json(self.fields),
            "affects": self.impact.as_json(),
        }


@dataclass(frozen=True)
class Diff:
    changes: tuple[Change, ...] = ()  # The risky ones first, and then by layer and concept.
    config: Fields = field(default_factory=dict)  # The settings of evo.yaml.
    workload: dict[str, int] = field(default_factory=dict)  # How many questions were added, removed and changed.
    values: dict[str, tuple[Any, Any]] = field(default_factory=dict)  # Of metrics, where they were asked for.

    def __bool__(self) -> bool:
        return bool(self.changes or self.config or self.workload)

    @property
    def every_change(self) -> list[Change]:
        return [part for change in self.changes for part in (change, *change.parts)]

    @property
    def summary(self) -> str:
        sentences = []
        if self.changes:
            counts = Counter(change.action for change in self.every_change)
            actions = [action for action in ("added", "changed", "renamed", "removed") if counts[action]]
            nodes = ", ".join(f"{counts[action]:,} {action}" for action in actions)
            risky = sum(bool(change.risk) for change in self.changes)
            sentences.append(f"Nodes: {nodes}; {risky:,} risky." if risky else f"Nodes: {nodes}.")
        if self.workload:
            questions = ", ".join(f"{count:,} {action}" for action, count in self.workload.items())
            sentences.append(f"Questions: {questions}.")
        if self.config:
            sentences.append(f"{CONFIG} changed.")
        return " ".join(sentences) or "No change in meaning."

    def groups(self, limit: int | None = None) -> Iterator[tuple[str, str, list[Change]]]:
        """Each section (`risky`, or a layer) and concept, with its changes."""

        def heading(change: Change) -> tuple[str, str]:
            return "risky" if change.risk else change.node.layer, change.concept

        for (section, concept), changes in groupby(self.changes[:limit], heading):
            yield section, concept, list(changes)

    def as_json(self) -> dict[str, Any]:
        return {
            "changes": [change.as_json() for change in self.every_change],
            "config": _fields_json(self.config),
            "workload": self.workload,
            "values": _fields_json(self.values),
        }


def compare(old: Revision, new: Revision, sources: Sources, later: Sequence[Question] = ()) -> Diff:
    """The diff from `old` to `new`. It reads no data, and `old` may be from before there was a workspace.

    `sources` holds those of both sides. `later` is the workload of other revisions: a question that says
    `serve: false` there is kept out of this diff too.
    """
    renames = stored_renames(old, new, sources)
    before, questions = ontology_of(renames.revision), new.questions
    was, now = Dependents(Graph(before, sources), questions), Dependents(Graph(new.ontology, sources), questions)
    old_questions = old.questions if CONFIG in old.files else []
    asked = [*questions, *later, *old_questions]
    unserved = {squeeze(question.question) for question in asked if not question.serve}
    replacements = Replacements(was.graph, now.graph)
    changes = []
    for action, earlier, current, fields in node_changes(before, new.ontology):
        sides = [(side, node) for side, node in ((now, current), (was, earlier)) if node]
        view, node = sides[0]
        is_unserved = any(
            isinstance(version, Evidence) and squeeze(version.question) in unserved for _, version in sides
        )
        goes = earlier and earlier.status == "active" and not (current and current.status == "active")
        heirs = replacements.of(earlier) if earlier and goes else ()
        risk = UNSERVED if is_unserved else "" if heirs else _risk(earlier, current, fields, view)
        impact = view.impact(node)
        if earlier and risk:
            impact |= was.impact(earlier)
        leaves_git = isinstance(earlier, Evidence) and earlier.expect.listed and is_local_list(current)
        if leaves_git or any(_lists_private(version, side, sources) for side, version in sides):
            fields |= {name: _withheld(*fields[name]) for name in fields.keys() & {"expect", "observed"}}
        previous = earlier.id if earlier and action == "renamed" else ""
        changes.append(Change(action, node, fields, view.concept(node), risk, impact, previous, replaced_by=heirs))
    changes = _with_renames(_with_parts_folded(changes, before), renames, now)
    if CONFIG not in old.files:
        return Diff(_ordered(changes), {}, _workload_changes([], questions))
    config = _differing(dict(_flat(encode(old.config))), dict(_flat(encode(new.config))))
    return Diff(_ordered(changes), config, _workload_changes(old.questions, questions))


def sources_of(workspace: Workspace, old: Revision, new: Revision) -> Sources:
    earlier = old.config.sources if CONFIG in old.files else {}
    return workspace.sources(replace(new.config, sources=earlier | new.config.sources))


def ontology_of(revision: Revision) -> Ontology:
    return revision.ontology if CONFIG in revision.files else Ontology()


def node_changes(old: Ontology, new: Ontology) -> Iterator[tuple[str, Node | None, Node | None, Fields]]:
    """Each node that differs: the action, the node before and after, and the fields that differ.

    A reference that only follows a rename is no change. A skill that replaces a shipped one is a change to that.
    """
    old, new = (Ontology({**SHIPPED_SKILLS, **side.nodes}) for side in (old, new))
    renames, kept = find_renames(old, new), set()
    for key, earlier in old.nodes.items():
        later = new.nodes.get((key[0], renames.get(key, key[1])))
        if later is None or type(later) is not type(earlier):
            yield "removed", earlier, None, _differing(fields_after(earlier, {}), {})
            continue
        kept.add(later.key)
        same = earlier == later and not renames
        fields = {} if same else _differing(fields_after(earlier, renames), fields_after(later, {}))
        if fields or key in renames:
            yield "renamed" if key in renames else "changed", earlier, later, fields
    for node in new:
        if node.key not in kept:
            yield "added", None, node, _differing({}, fields_after(node, {}))


def field_lines(fields: Fields) -> list[str]:
    """A line that starts with - or + for each value. Of a set, or of a skill's steps, only what came and went."""
    lines = []
    for name, (old, new) in fields.items():
        if name in _UNORDERED and isinstance(old, list) and isinstance(new, list):
            old, new = [item for item in old if item not in new], [item for item in new if item not in old]
        if name == "steps" and old and new:
            changed = list(difflib.unified_diff(old.split("\n"), new.split("\n"), n=0))[2:]
            lines += [f"{line[0]} {name}: {line[1:]}" for line in changed if not line.startswith("@@")]
            continue
        for sign, value in (("-", old), ("+", new)):
            if value is not None and value != []:
                first, *rest = shown(value).strip().split("\n")
                lines += [f"{sign} {name}: {first}", *(f"{sign}   {line}" for line in rest)]
    return lines


def shown(value: Any) -> str:
    """A value as the diff prints it: like inline YAML, with no quotes around text."""
    if isinstance(value, list):
        return f"[{', '.join(map(shown, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {shown(item)}' for key, item in value.items())}}}"
    return value if isinstance(value, str) else json.dumps(value)


def _support(mined: dict[str, Any] | None) -> str | None:
    """A mined rule's support as a sentence, which counts the queries that the files list one by one."""
    if not mined:
        return None
    return f"{mined['follow']} of {mined['of']} queries follow it. {mined.get('doubt', '')}".strip()


def _differing(old: dict[str, Any], new: dict[str, Any]) -> Fields:
    fields = {}
    for name in new | old:
        before, after = old.get(name), new.get(name)
        if before != after and _comparable(name, before) != _comparable(name, after):
            fields[name] = before, after
    return fields


def _comparable(name: str, value: Any) -> Any:
    """A field's value without what carries no meaning: the spacing of SQL and prose, and the order of a set."""
    if isinstance(value, str) and name in _SQL:
        return _SQL_TOKEN.findall(value)
    if isinstance(value, str) and name not in _PLACE:
        return value.split()
    if isinstance(value, list) and name in _UNORDERED:
        return sorted(map(str, value))
    return value


def _risk(old: Node | None, new: Node | None, fields: Fields, view: Dependents) -> str:
    """Why a change could make an answer that was right wrong."""
    was_served, is_served = (bool(node and node.status == "active") for node in (old, new))
    required = any(
        isinstance(node, Constraint) and node.kind in ("required_filter", "join_condition") for node in (old, new)
    )
    if was_served and not is_served:
        return "A required filter no longer applies." if required else "Agents no longer get it."
    if not new or not is_served:
        return ""
    if required and (not was_served or fields.keys() - _WORDS_ONLY):
        return "A required filter changed." if was_served else "A new required filter leaves rows out."
    if (governed := _governed(new) or _governed(old)) and (not was_served or fields.keys() - _WORDS_ONLY):
        return f"It changes {governed}."
    if not was_served:
        return ""
    if isinstance(new, Term) and fields.keys() & COUNTING:
        return f"How this {new.kind} is counted changed."
    if isinstance(new, Term) and "formula" in fields:
        return "The formula of a metric changed."
    if isinstance(new, Mapping) and fields.keys() & (_PLACE | {"term"}):
        return f"The SQL of this {view.subjects(new)[0].kind} changed."
    if isinstance(old, Mapping) and isinstance(new, Mapping) and set(old.names) - set(new.names):
        return "A name that `metric` takes has gone."
    if isinstance(new, Mapping) and "personal" in fields and not new.personal:
        return "Its values may now reach git."
    if isinstance(old, Evidence) and old.expect.listed and is_local_list(new):
        return "Its values leave git, so `evo check` no longer sees one come or go."
    if isinstance(old, Evidence) and isinstance(new, Evidence) and set(old.expect.codes) - set(new.expect.codes):
        return "A code has gone, so SQL that tests for it may be wrong."
    if isinstance(new, Relation) and new.join and fields.keys() & {"from", "to", "join"}:
        return "A join changed."
    if isinstance(new, SavedQuery) and fields.keys() & {"sql", "source"}:
        return "The SQL of a tool changed."
    return ""


def _governed(node: Node | None) -> str:
    """What a balance, a history or a calendar decides of a metric's numbers. Empty for any other node."""
    if not isinstance(node, Constraint):
        return ""
    if node.calendar:
        return "how time is cut into periods"
    return {"not_additive": "what may be added up", "history": "which version a join takes"}.get(node.kind, "")


def _lists_private(node: Node, view: Dependents, sources: Sources) -> bool:
    """Whether this is evidence about a private or hidden column.

    Its values are withheld, or the pull request that takes them out of the files would publish them once more.
    """
    config = sources.locations[node.source].config if isinstance(node, Evidence) else None
    if not config or not (config.private or config.hidden):
        return False
    return first_private_column(config, view.graph.usage(node).columns) is not None


def _withheld(old: Any, new: Any) -> tuple[Any, Any]:
    return old and "(withheld)", new and "(withheld)"


def _with_parts_folded(changes: list[Change], before: Ontology) -> list[Change]:
    """The changes with each removed part moved into its whole, so that a dropped table is one thing to review."""
    removed = {
        change.node.id: change for change in changes if change.action == "removed" and change.node.layer == "content"
    }
    parts = parts_of(removed, before)
    part_ids = {id for ids in parts.values() for id in ids}
    folded = []
    for change in changes:
        id = change.node.id
        if removed.get(id) is not change:
            folded.append(change)
        elif id not in part_ids:
            own = (removed[part] for part in parts.get(id, ()))
            folded.append(replace(change, parts=tuple(replace(p, risk="") if change.replaced_by else p for p in own)))
    return folded


def _with_renames(changes: list[Change], renames: StoredRenames, view: Dependents) -> list[Change]:
    """The changes, and one for each renamed table or column. Its parts are the nodes that only followed it."""
    by_key = {change.node.key: change for change in changes}
    listed = {part.node.key for change in changes for part in change.parts} | by_key.keys()
    new_ids = {earlier.key: later.id for earlier, later in renames.followed}
    followers: dict[str, list[Change]] = {id: [] for id in renames.names}
    for earlier, later in renames.followed:
        was = earlier.id if earlier.id != later.id else ""
        fields = _differing(fields_after(earlier, new_ids), fields_after(later, {}))
        change = Change("renamed" if was else "changed", later, fields, "", was=was)
        if (own := by_key.get(later.key)) and own.action == "changed" and was:
            by_key[later.key] = own = replace(own, action="renamed", was=was)
        if later.key in listed and (not own or own.risk or own.action not in ("changed", "renamed")):
            continue
        if later.id in followers:
            by_key[later.key] = own or replace(change, concept=view.concept(later), impact=view.impact(later))
        elif not own and (was or fields):
            text = f"{later.id} {fields}".lower()
            cause = next((id for id, name in renames.names.items() if name.lower() in text), next(iter(followers)))
            followers[cause].append(replace(change, concept=view.concept(later)))
    for id, parts in followers.items():
        if whole := by_key.get(("content", id)):
            by_key["content", id] = replace(whole, parts=(*whole.parts, *parts))
        else:
            by_key |= {part.node.key: part for part in parts}
    # An id that went to a node of another family has two changes.
    return [*by_key.values(), *(c for c in changes if type(c.node) is not type(by_key[c.node.key].node))]


def _ordered(changes: Sequence[Change]) -> tuple[Change, ...]:
    """The changes in the order to read them: risky ones first, and then by layer and concept.

    Removals and examples come in hundreds, so they go last in their sections, where a cut loses least.
    """
    families = list(FAMILIES)

    def order(change: Change) -> tuple[Any, ...]:
        if not change.risk:
            rank = 2
        elif change.action == "removed" and not change.impact.metrics:
            rank = 1
        else:
            rank = 0
        node = change.node
        group = change.noun == "example", change.concept.lower(), change.concept
        return rank, LAYERS.index(node.layer), *group, families.index(node.family), node.id

    return tuple(sorted(changes, key=order))


def _flat(data: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in data.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _workload_changes(old: Sequence[Question], new: Sequence[Question]) -> dict[str, int]:
    before, after = ({question.id: question for question in side} for side in (old, new))
    changed = sum(question != before.get(id, question) for id, question in after.items())
    counts = {"added": len(after.keys() - before), "changed": changed, "removed": len(before.keys() - after)}
    return {action: count for action, count in counts.items() if count}


def _fields_json(fields: Fields) -> dict[str, Any]:
    return {name: {"before": old, "after": new} for name, (old, new) in fields.items()}
