"""What changed in meaning between two revisions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from evo.graph.graph import Graph
from evo.ontology.codec import encode
from evo.ontology.nodes import FAMILIES, LAYERS, Evidence, Node, is_local_list
from evo.ontology.ontology import Ontology
from evo.ontology.shipped_skills import SHIPPED_SKILLS
from evo.privacy.personal import first_private_column
from evo.review.changes import Change, Diff
from evo.review.fields import Fields, differing
from evo.review.folding import with_parts_folded, with_renames
from evo.review.impact import Dependents
from evo.review.renames import fields_after, find_renames
from evo.review.replacements import Replacements
from evo.review.risks import risk_of
from evo.review.stored_renames import stored_renames
from evo.sources.registry import Sources
from evo.workspace.config import CONFIG
from evo.workspace.revision import Revision
from evo.workspace.workload import Question, squeeze
from evo.workspace.workspace import Workspace

UNSERVED = "Its question says `serve: false`."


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
        risk = UNSERVED if is_unserved else "" if heirs else risk_of(earlier, current, fields, view)
        impact = view.impact(node)
        if earlier and risk:
            impact |= was.impact(earlier)
        leaves_git = isinstance(earlier, Evidence) and earlier.expect.listed and is_local_list(current)
        if leaves_git or any(_lists_private(version, side, sources) for side, version in sides):
            fields |= {name: _withheld(*fields[name]) for name in fields.keys() & {"expect", "observed"}}
        previous = earlier.id if earlier and action == "renamed" else ""
        changes.append(Change(action, node, fields, view.concept(node), risk, impact, previous, replaced_by=heirs))
    changes = with_renames(with_parts_folded(changes, before), renames, now)
    if CONFIG not in old.files:
        return Diff(_ordered(changes), {}, _workload_changes([], questions))
    config = differing(dict(_flat(encode(old.config))), dict(_flat(encode(new.config))))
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
            yield "removed", earlier, None, differing(fields_after(earlier, {}), {})
            continue
        kept.add(later.key)
        same = earlier == later and not renames
        fields = {} if same else differing(fields_after(earlier, renames), fields_after(later, {}))
        if fields or key in renames:
            yield "renamed" if key in renames else "changed", earlier, later, fields
    for node in new:
        if node.key not in kept:
            yield "added", None, node, differing({}, fields_after(node, {}))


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
