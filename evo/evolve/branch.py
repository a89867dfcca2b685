"""A backbone's branch. A round is a candidate commit, its revert unless accepted, and a merge with its record."""

import textwrap
from dataclasses import replace

from evo.errors import EvoError
from evo.privacy.masking import masked
from evo.wording import printable
from evo.workspace.git import GitError
from evo.workspace.ledger import Record, branch_of, records
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace

ROUND_TRAILER, BASE_TRAILER = "Evo-Round", "Evo-Base"


class Branch:
    """The branch `evo/BACKBONE`. `add` makes commits and advances `tip`, and only `publish` moves the git ref."""

    def __init__(self, workspace: Workspace, backbone: str, tip: str, base: str) -> None:
        self._workspace, self._git = workspace, workspace.git
        self.backbone, self.name = backbone, branch_of(backbone)
        self.base = base  # The user's commit that the branch starts from.
        self._published = self._git.find(f"refs/heads/{self.name}")
        self._refuse_if_checked_out()
        if self._git.find("refs/heads/evo"):
            raise EvoError(
                f"git cannot keep {self.name} beside a branch named evo.", "Rename it: `git branch -m evo NAME`."
            )
        self.reset(tip)

    def reset(self, tip: str) -> None:
        self.tip = tip
        self.revision = self._workspace.at(tip)  # `add` keeps its ontology up to date, but adds no record file to it.
        self.records = records(self.revision, self.backbone)

    @property
    def next_round(self) -> int:
        return max((record.round for record in self.records), default=0) + 1

    def add(self, record: Record, candidate: Revision | None) -> Record:
        """Commit a round, and return its record with the candidate's commit filled in.

        With no candidate, as for a patch that no longer applies, only the record is committed.
        """
        record = replace(
            record, symptom=masked(record.symptom), hypothesis=masked(record.hypothesis), reason=masked(record.reason)
        )
        changes = self.revision.changes_to(candidate) if candidate else {}
        title = textwrap.shorten(printable(record.hypothesis), 56, placeholder="…")
        body = "\n\n".join(
            textwrap.fill(printable(text), 72) for text in (record.symptom, record.hypothesis, record.reason)
        )
        side = self._git.commit([self.tip], changes, f"{record.layer}: {title}\n\n{body}\n")
        record = replace(record, commit=side)
        if candidate and record.verdict == "accept":
            self.revision = candidate
        elif candidate:
            message = f"Revert round {record.round}\n\nThis reverts commit {side}.\n"
            side = self._git.commit([side], candidate.changes_to(self.revision), message)
            changes = {}
        subject = f"Round {record.round} ({record.layer}, {record.verdict}): {title}"
        trailers = f"{ROUND_TRAILER}: {record.round}\n{BASE_TRAILER}: {self.base}"
        self.tip = self._git.commit(
            [self.tip, side], changes | record.as_files(), f"{subject}\n\n{body}\n\n{trailers}\n"
        )
        self.records.append(record)
        return record

    def publish(self) -> None:
        if self.tip == self._published:
            return
        self._refuse_if_checked_out()
        try:
            self._git.move(self.name, self.tip, self._published)
        except GitError as error:
            raise EvoError(f"{self.name} could not be moved: {error.cause}", "Run again to go on.") from None
        self._published = self.tip

    def _refuse_if_checked_out(self) -> None:
        if self._git.checked_out(self.name):
            cause = f"{self.name} is checked out, and moving it would leave that checkout stale."
            raise EvoError(cause, "Switch back to your own branch, and run again.")
