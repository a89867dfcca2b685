"""Undoing an accepted round, as a round of its own."""

from typing import NamedTuple

from evo.errors import EvoError
from evo.evolve.branch import Branch
from evo.ontology.patch import ConflictError, Edit, Patch
from evo.workspace.ledger import Record


class Reverted(NamedTuple):
    record: Record
    dependents: list[int]  # Later rounds that built on it, and were gated with it in place.
    kept: list[str]  # Nodes that stay, since a person has changed them or refers to them.


def revert(branch: Branch, number: int) -> Reverted:
    undone = {record.reverts for record in branch.records}
    standing = {r.round: r for r in branch.records if r.verdict == "accept" and not r.reverts and r.round not in undone}
    if number not in standing:
        choices = f"These are: {', '.join(map(str, standing))}." if standing else "There is none."
        raise EvoError(f"Round {number} of {branch.backbone} is not an accepted round that still stands.", choices)
    target, parent = standing[number], branch.revision
    touched = {edit.node.key for edit in target.edits}
    later = {n: _needs(record.edits) & touched for n, record in standing.items() if n > number}
    wanted = [edit for edit in target.edits.inverse() if edit.node.key in parent.ontology.nodes or edit.action == "add"]
    patch = parent.lock.permit(parent.ontology, Patch(tuple(e for e in wanted if _applies(e, branch))), "round")
    kept = {edit.node.key for edit in wanted} - {edit.node.key for edit in patch}
    if blocking := [str(n) for n, keys in reversed(later.items()) if keys & kept]:
        raise EvoError(f"Later rounds depend on round {number}.", f"Revert these first: {', '.join(blocking)}.")
    if not patch:
        raise EvoError(f"Nothing of round {number} is left to undo.", "A person has changed or removed all of it.")
    record = Record(
        round=branch.next_round,
        backbone=branch.backbone,
        proposer="user",
        layer=target.layer,
        signature="revert",
        symptom=f"The user asked to undo round {number}.",
        hypothesis=f"Undo round {number}.",
        verdict="accept",
        reason="It was not gated.",
        reverts=number,
        fingerprint=patch.fingerprint,
        patch=tuple(patch.as_json()),
    )
    record = branch.add(record, parent.patched(patch, "round"))
    branch.publish()
    return Reverted(record, [n for n, keys in later.items() if keys], sorted(id for _, id in kept))


def _applies(edit: Edit, branch: Branch) -> bool:
    try:
        edit.onto(branch.revision.ontology.nodes.get(edit.node.key))
    except ConflictError:
        return False
    return True


def _needs(patch: Patch) -> set[tuple[str, str]]:
    referred = {("content", target) for edit in patch for _, target, _ in edit.node.references()}
    return {*referred, *(edit.node.key for edit in patch)}
