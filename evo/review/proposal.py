"""What a pull request must show: the rounds, the diff, the check and the score on `test`."""

from dataclasses import dataclass

from evo.agents.meter import Meter
from evo.agents.models import Models
from evo.errors import EvoError, UnreachableError
from evo.evaluate.evaluator import Evaluator, Progress
from evo.evaluate.folds import Folds
from evo.evaluate.summary import Summary, summarize
from evo.graph.graph import Graph
from evo.graph.rulebook import HouseRule, rule_book
from evo.review.changes import Diff
from evo.review.check import check, in_force
from evo.review.diff import compare, sources_of
from evo.review.findings import Finding
from evo.review.stored_renames import stored_renames
from evo.sources.registry import Sources
from evo.workspace.config import CONFIG
from evo.workspace.ledger import Record, records
from evo.workspace.revision import Revision
from evo.workspace.workload import Question
from evo.workspace.workspace import Workspace


@dataclass(frozen=True)
class Scores:
    kind: str
    before: Summary
    after: Summary
    fixed: int
    broken: int
    left_out: int  # Questions that cannot be scored, such as those whose accepted SQL no longer runs.


@dataclass(frozen=True)
class Proposal:
    backbone: str
    diff: Diff
    accepted: list[tuple[Record, Diff]]
    turned_down: list[Record]
    findings: list[Finding]
    checked_evidence: set[str]  # The ids of the evidence that the check runs.
    scores: Scores | str  # Or why there are none.
    questions: list[Question]  # Of every revision in play, since a question may have moved between splits.
    rules: list[HouseRule]  # Those that the branch adds or changes,
    rules_gone: list[HouseRule]  # and those that it takes away.
    behind: bool  # The workspace has changed on the base since the branch left it.

    @property
    def is_empty(self) -> bool:
        return not self.diff and not self.accepted


def propose(
    workspace: Workspace, base: str, head: str, backbone: str, api_base: str | None, meter: Meter, progress: Progress
) -> Proposal:
    """The proposal to merge the commit `head` into `base`. As on GitHub, it is compared with their merge base."""
    git = workspace.git
    fork = git.ask("merge-base", base, head)
    if fork is None:
        git.require_history("the commit that the branch starts from is not in it")
        raise EvoError("The two branches share no commit.", "Name the branch that this one started from with --base.")
    target, old, new = workspace.at(base), workspace.at(fork), workspace.at(head)
    sources, merged = sources_of(workspace, old, new), {record.path for record in records(target)}
    rounds = [record for record in records(new) if record.path not in merged]
    questions = [question for side in (target, old, new) if CONFIG in side.files for question in side.questions]
    # After a squash the branch still differs from its fork, though the base has taken all of its rounds.
    squashed = not rounds and records(new) != records(old)
    diff = Diff() if squashed else compare(old, new, sources, questions)
    accepted = [(record, _round_diff(workspace, record, questions)) for record in rounds if record.verdict == "accept"]
    turned_down = [record for record in rounds if record.verdict != "accept"]
    findings = check(workspace, new) if diff or accepted else []
    graph = Graph(new.ontology, sources)
    checked = {id for id, evidence in graph.evidence.items() if in_force(evidence, graph)}
    scores: Scores | str = "No node changed."
    if CONFIG not in old.files:
        scores = "The base has no workspace to compare with."
    elif diff.changes:
        scores = _score(Models(workspace, old.config, api_base, meter), backbone, old, new, progress)
    behind = target.files != old.files
    rules, gone = _changed_rules(stored_renames(old, new, sources).revision, new, sources) if diff else ([], [])
    return Proposal(backbone, diff, accepted, turned_down, findings, checked, scores, questions, rules, gone, behind)


def _round_diff(workspace: Workspace, record: Record, questions: list[Question]) -> Diff:
    """What one round changed. Empty if its commit is not in this clone."""
    parent = workspace.git.find(f"{record.commit}^") if record.commit else None
    if not parent:
        return Diff()
    before, after = workspace.at(parent), workspace.at(record.commit)
    return compare(before, after, sources_of(workspace, before, after), questions)


def _changed_rules(old: Revision, new: Revision, sources: Sources) -> tuple[list[HouseRule], list[HouseRule]]:
    """The house rules that `new` adds or changes, and the served ones that it takes away."""
    before = rule_book(old, sources) if CONFIG in old.files else []
    after = rule_book(new, sources) if CONFIG in new.files else []
    unchanged = {(rule.node.id, rule.line, rule.doubt, rule.conflicts) for rule in before}
    changed = [rule for rule in after if (rule.node.id, rule.line, rule.doubt, rule.conflicts) not in unchanged]
    remaining = {rule.node.id for rule in after}
    gone = [rule for rule in before if not rule.doubt and rule.node.id not in remaining]
    return changed, gone


def _score(models: Models, backbone: str, old: Revision, new: Revision, progress: Progress) -> Scores | str:
    """The scores of both sides on `test`, or the reason why there are none.

    The questions and settings are the base's, so that no branch chooses its own test.
    """
    if old.config.sources.keys() != new.config.sources.keys():
        return "The sources differ between the two sides."
    try:
        evaluator = Evaluator.of(models, backbone)
        evaluator.progress = progress
        questions, faults = evaluator.usable(old.split("test"))
        if not questions:
            return "The workload has no `test` question that can be scored."
        before, after = (evaluator.run(side, questions, folds=Folds(old.questions)) for side in (old, new))
    except UnreachableError:
        return "A source cannot be reached."
    moves = [later.mark.score - earlier.mark.score for earlier, later in zip(before, after)]
    fixed, broken = sum(move > 0 for move in moves), sum(move < 0 for move in moves)
    return Scores(evaluator.scorer.kind, summarize(before), summarize(after), fixed, broken, len(faults))
