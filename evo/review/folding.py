"""Folding the changes that only follow from another into that one."""

from dataclasses import replace

from evo.ontology.ontology import Ontology
from evo.review.changes import Change
from evo.review.fields import differing
from evo.review.impact import Dependents
from evo.review.parts import parts_of
from evo.review.renames import fields_after
from evo.review.stored_renames import StoredRenames


def with_parts_folded(changes: list[Change], before: Ontology) -> list[Change]:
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


def with_renames(changes: list[Change], renames: StoredRenames, view: Dependents) -> list[Change]:
    """The changes, and one for each renamed table or column. Its parts are the nodes that only followed it."""
    by_key = {change.node.key: change for change in changes}
    listed = {part.node.key for change in changes for part in change.parts} | by_key.keys()
    new_ids = {earlier.key: later.id for earlier, later in renames.followed}
    followers: dict[str, list[Change]] = {id: [] for id in renames.names}
    for earlier, later in renames.followed:
        was = earlier.id if earlier.id != later.id else ""
        fields = differing(fields_after(earlier, new_ids), fields_after(later, {}))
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
