"""The loop: diagnose, attribute, patch, gate."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import NamedTuple

from evo.agents.backbone import OFFLINE
from evo.errors import EvoError, PausedError, UnreachableError
from evo.evaluate.evaluator import Evaluator
from evo.evaluate.summary import Summary, summarize
from evo.evidence.admit import OUTRANKED, Admitted, admit
from evo.evolve.attribute import Attribution
from evo.evolve.branch import Branch
from evo.evolve.case import Case
from evo.evolve.diagnose import Signature, live_digest
from evo.evolve.evolver import Evolver
from evo.evolve.gate import Gate
from evo.evolve.live_round import LIVE, LiveRound
from evo.evolve.memory import Memory
from evo.evolve.rebase import open_branch
from evo.learn.fit import fit, withdraws
from evo.learn.provenance import resting_on
from evo.ontology.nodes import Layer
from evo.ontology.patch import ConflictError, Patch
from evo.ontology.rewording import only_rewords_mined_rules
from evo.workspace import trajectories
from evo.workspace.ledger import Record, records
from evo.workspace.revision import Revision

RECURRENCE = 2  # How many failures make a signature, where there are enough questions for proof.
# A fit is the round that brings the ontology in line with the accepted SQL. It has no evolver, and sees every question.
FIT = Attribution(
    Signature("accepted_sql", "The team has accepted SQL that is not yet served or mined.", ()),
    "content",
    "Serve the accepted queries, and the house rules that they show.",
)


class Event(NamedTuple):
    """Progress to report. `step` is diagnose, attribute, patch, gate or note. With no text, the step has just begun."""

    round: int
    step: str
    text: str = ""


class Candidate(NamedTuple):
    """A patch that is ready for the gate, with who proposed it and why."""

    evolver: str
    attribution: Attribution
    admitted: Admitted  # The patch, applied to the revision that has every question.
    fingerprint: str  # Of the patch as it was proposed.


class Evolution:
    """One backbone's rounds on top of `head`, the user's commit. The caller keeps other runs out."""

    def __init__(
        self,
        head: Revision,
        evaluator: Evaluator,
        evolvers: Sequence[Evolver],
        report: Callable[[Event], None] = lambda event: None,
        gate: Gate | None = None,
        fits: bool = True,
        live: bool = False,
    ) -> None:
        self.head, self.evaluator, self.gate = head, evaluator, gate or Gate(evaluator, head)
        self._evolvers, self._report, self._meter = evolvers, report, evaluator.models.meter
        self._fits = fits
        self._live = LiveRound(self.gate, self._tell) if live else None
        self._reported_refusals: set[str] = set()
        is_offline = evaluator.backbone.name == OFFLINE
        self._offline = evaluator if is_offline else Evaluator.of(evaluator.models, OFFLINE, evaluator.memo)
        self.build, left_out = evaluator.usable(head.split("build"))
        self.left_out = left_out | self.gate.left_out

    def open(self, label: str | None = None) -> Branch:
        """Open the backbone's branch, and rebase it on the user's if need be. `label` opens another branch instead."""
        workspace, backbone = self.evaluator.models.workspace, label or self.evaluator.backbone.name
        branch = open_branch(workspace, backbone, str(self.head.commit), self._regate, self._tell)
        if branch.tip == self.head.commit:
            branch.revision = self.head  # It has the same files, and has read them already.
        return branch

    def rounds(self, branch: Branch, count: int) -> Iterator[Record]:
        """Run up to `count` rounds, and yield each record once it is committed. Ends early if no patch is new."""
        memory = self._memory(branch)
        case = None
        for _ in range(count):
            spent, number = self._meter.since(), branch.next_round
            candidate = None if case else self._fit(branch, memory)
            candidate = candidate or self._corrections(branch, memory)
            if candidate is None:
                case = case or self._case(branch, memory)
                candidate = next(self._candidates(case, branch), None)
            if candidate is None:
                break
            attribution = candidate.attribution
            self._report(Event(number, "diagnose", attribution.signature.symptom))
            self._report(Event(number, "attribute", f"{attribution.layer}: {attribution.hypothesis}"))
            self._report(Event(number, "patch", candidate.admitted.patch.summary))
            self._report(Event(number, "gate"))
            record = self._gated(branch, _record(branch, candidate), candidate.admitted)
            record = branch.add(replace(record, cost=self._meter.since(spent)), candidate.admitted.revision)
            branch.publish()
            self._save_runs(record, candidate.attribution)
            yield record
            memory.add(record)
            if record.verdict == "accept":
                case = None
            if self.evaluator.backbone.is_metered:  # Such a round is slow, and the data may have moved since it began.
                self.evaluator.memo.forget()
        branch.publish()

    def on_test(self, branch: Branch) -> tuple[Summary, Summary]:
        """The scores of the user's ontology and of the branch's on the `test` split."""
        test = self.evaluator.usable(self.head.split("test"))[0]
        return summarize(self.evaluator.run(self.head, test)), summarize(self.evaluator.run(branch.revision, test))

    def _candidates(self, case: Case, branch: Branch) -> Iterator[Candidate]:
        """The evolvers' candidates, made one at a time. The evolver that has waited longest for a round goes first."""
        number, last_turn = branch.next_round, {record.proposer: record.round for record in branch.records}
        for evolver in sorted(self._evolvers, key=lambda evolver: last_turn.get(evolver.name, 0)):
            self._report(Event(number, "diagnose"))
            for signature in evolver.diagnose(case):
                self._report(Event(number, "attribute"))
                for attribution in evolver.attribute(case, signature):
                    self._report(Event(number, "patch"))
                    patch = evolver.patch(case, attribution)
                    vetted = _worth_gating(case, patch, attribution.layer)
                    if vetted is None:
                        continue
                    questions = [outcome.question.id for outcome in signature.outcomes]
                    admitted = self._admit_to_branch(branch, resting_on(vetted.patch, questions))
                    if admitted:
                        yield Candidate(evolver.name, attribution, admitted, vetted.patch.fingerprint)

    def _fit(self, branch: Branch, memory: Memory) -> Candidate | None:
        """The candidate that serves and mines the accepted SQL. None if it changes nothing, or was tried before."""
        if not self._fits:
            return None
        admitted = fit(branch.revision, self.evaluator.views.learner, lambda edit: not memory.was_undone(edit))
        for id, reason in admitted.refused:
            if reason != OUTRANKED and id not in self._reported_refusals:
                self._reported_refusals.add(id)
                self._tell(f"`{id}` is left out. {reason}")
        if not admitted.patch or memory.has_tried(admitted.patch):
            return None
        return Candidate(OFFLINE, FIT, admitted, admitted.patch.fingerprint)

    def _corrections(self, branch: Branch, memory: Memory) -> Candidate | None:
        """With `live`, the candidate that serves this clone's corrections. The next fit mines their SQL."""
        admitted = self._live.patch(branch, memory) if self._live else None
        return Candidate("live", LIVE, admitted, admitted.patch.fingerprint) if admitted else None

    def _admit_to_branch(self, branch: Branch, patch: Patch) -> Admitted | None:
        """Apply an evolver's patch, made without the held-out questions, to the branch. None if nothing applies."""
        revision = branch.revision
        try:
            rebased = patch.onto(revision.ontology)
        except ConflictError:
            return None
        admitted = admit(revision, rebased, "round", self.evaluator.served(revision).sources)
        return admitted if admitted.patch else None

    def _gated(self, branch: Branch, record: Record, candidate: Admitted) -> Record:
        """Run the gate on a candidate, and return the record with the verdict and scores filled in."""
        is_fit = record.signature == FIT.signature.name
        only_rewords = only_rewords_mined_rules(branch.revision.ontology, candidate.patch)
        needs_no_gain = is_fit or only_rewords or record.signature == LIVE.signature.name
        decision = self.gate.judge(branch.revision, candidate.revision, needs_no_gain=needs_no_gain)
        if is_fit and decision.verdict != "accept" and withdraws(candidate.patch):
            reason = f"{decision.reason} It stays all the same, since it withdraws SQL that the team has taken back."
            decision = replace(decision, verdict="accept", reason=reason)
        return replace(
            record,
            verdict=decision.verdict,
            reason=decision.reason,
            proven=self.gate.can_prove,
            meaning_tested=is_fit or self.gate.tests_meaning(candidate.patch),
            kind=self.evaluator.scorer.kind,
            before=round(decision.before, 4),
            after=round(decision.after, 4),
            delta=round(decision.delta, 4),
            questions=decision.questions,
            fixed=decision.fixed,
            broken=decision.broken,
            workload=self.gate.workload_digest,
            patch=tuple(candidate.patch.as_json()),
        )

    def _regate(self, branch: Branch, record: Record) -> None:
        """During a rebase, gate an accepted round again, and add it to the branch with its new verdict."""
        candidate = None
        if record.reverts:  # The user asked for it, so it is not gated.
            patch = branch.revision.lock.permit(branch.revision.ontology, record.edits, "round")
            candidate = branch.revision.patched(patch, "round") if patch else None
        elif admitted := self._readmit(branch, record):
            self._report(Event(record.round, "gate"))
            record, candidate = self._gated(branch, record, admitted), admitted.revision
        if candidate is None:
            record = replace(record, verdict="dropped", reason="Its patch no longer applies.", fixed=(), broken=())
        self._tell(f"Round {record.round} again: {record.verdict}. {record.reason}")
        branch.add(record, candidate)

    def _readmit(self, branch: Branch, record: Record) -> Admitted | None:
        """An accepted round's patch, admitted to the rebased branch. A fit is made anew from today's workload."""
        memory = self._memory(branch)
        if record.signature == FIT.signature.name:
            candidate = self._fit(branch, memory)
            return candidate.admitted if candidate else None
        if record.signature == LIVE.signature.name:
            return self._admit_to_branch(branch, record.edits)
        vetted = _worth_gating(self._case(branch, memory), record.edits, record.layer)
        return self._admit_to_branch(branch, vetted.patch) if vetted else None

    def _memory(self, branch: Branch) -> Memory:
        others = [record for record in records(self.head) if record.backbone != branch.backbone]
        return Memory(branch.backbone, self.gate.workload_digest, [*others, *branch.records])

    def _case(self, branch: Branch, memory: Memory) -> Case:
        revision = self.evaluator.views.for_evolver(branch.revision)
        recurrence = RECURRENCE if self.gate.can_prove else 1
        live = partial(live_digest, self.evaluator.models.workspace, self.head)
        return Case(revision, self.build, self.evaluator, self._offline, memory, recurrence, self._tell, live)

    def _save_runs(self, record: Record, attribution: Attribution) -> None:
        """Write the runs that a round was diagnosed from to trajectories/runs/, to show why it was proposed."""
        runs = []
        for outcome in attribution.signature.outcomes:
            marked = {"question": outcome.question.id, "score": outcome.mark.score, "reason": outcome.mark.reason}
            runs.append(asdict(replace(outcome.trajectory, results=None)) | marked)
        if runs:
            trajectories.append(self.evaluator.models.workspace, "runs", f"{record.backbone} {record.round:04}", runs)

    def _tell(self, text: str) -> None:
        self._report(Event(0, "note", text))


def _worth_gating(case: Case, patch: Patch, layer: Layer) -> Admitted | None:
    try:
        return case.vet(patch, layer) if patch else None
    except (UnreachableError, PausedError):
        raise
    except EvoError:
        return None


def _record(branch: Branch, candidate: Candidate) -> Record:
    """The next round's record, before the gate has given its verdict."""
    attribution = candidate.attribution
    return Record(
        round=branch.next_round,
        backbone=branch.backbone,
        proposer=candidate.evolver,
        layer=attribution.layer,
        signature=attribution.signature.name,
        symptom=attribution.signature.symptom,
        hypothesis=attribution.hypothesis,
        verdict="inconclusive",
        reason="",
        fingerprint=candidate.fingerprint,
    )
