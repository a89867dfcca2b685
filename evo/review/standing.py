"""Where each round stands in a revision. A verdict alone does not say whether a round's changes are in force."""

from typing import NamedTuple

from evo.workspace.ledger import Record, history, records
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace


class Standing(NamedTuple):
    record: Record
    is_merged: bool  # The revision holds its record.
    is_taken_back: bool  # It was merged, and then git removed it again.
    revert: "Standing | None" = None  # The round that undoes it.

    @property
    def stands(self) -> bool:
        """Whether it was accepted, and has not been undone since."""
        return self.record.verdict == "accept" and not self.is_taken_back and not self.revert

    @property
    def words(self) -> str:
        """Empty for a round that was not accepted, since it changes nothing."""
        if self.record.verdict != "accept":
            return ""
        if self.is_taken_back:
            return "taken back"
        if self.revert:
            is_waiting = self.is_merged and not self.revert.is_merged
            return f"reverted by round {self.revert.record.round}{', which is not merged' if is_waiting else ''}"
        return "merged" if self.is_merged else "not merged"


def standings(workspace: Workspace, revision: Revision, backbone: str) -> list[Standing]:
    """Every round of a backbone, oldest first."""
    merged = {record.round for record in records(revision, backbone)}
    head = revision.commit or workspace.git.find("HEAD")
    reverts: dict[int, Standing] = {}
    found = []
    for record in reversed(history(workspace, backbone)):
        is_accepted, is_merged = record.verdict == "accept", record.round in merged
        is_taken_back = is_accepted and not is_merged and bool(head and workspace.git.ever_touched(record.path, head))
        standing = Standing(record, is_merged, is_taken_back, reverts.get(record.round))
        if record.reverts and standing.stands:
            reverts[record.reverts] = standing
        found.append(standing)
    return found[::-1]
