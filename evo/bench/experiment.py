"""The experiment: each fold in turn builds and evolves, and the other is scored once on the frozen result."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from pathlib import Path
from typing import Any

from evo.agents.backbone import OFFLINE
from evo.agents.meter import Meter
from evo.agents.models import Models
from evo.agents.trajectory import Trajectory
from evo.bench import arms
from evo.bench.ablations import OpenGate, evolvers
from evo.bench.benchmark import Benchmark
from evo.bench.halves import Fold, probed, two_folds
from evo.errors import EvoError, QueryError
from evo.evaluate.accuracy import Accuracy
from evo.evaluate.evaluator import Evaluator, Progress
from evo.evaluate.scorer import Mark, Outcome, Scorer
from evo.evolve.gate import Gate
from evo.evolve.loop import Evolution
from evo.ontology.nodes import Layer, Term
from evo.ontology.patch import Patch
from evo.sources.memo import QueryMemo
from evo.tools.python import python_tool
from evo.workspace.git import Repository
from evo.workspace.ledger import Record
from evo.workspace.revision import Revision
from evo.workspace.workload import Question
from evo.workspace.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class BenchPlan:
    backbones: Sequence[str] = (OFFLINE,)
    model: str | None = None  # Builds and proposes. With none, the rules build and each backbone proposes for itself.
    arms: Sequence[str] = arms.ARMS
    rounds: int = 10
    without: Sequence[str] = ()
    layer: Layer | None = None
    mask: str | None = None
    oracle: bool = False
    seed: int = 0
    limit: int | None = None
    candidates: int = 1  # For each scored answer, in every arm. Evolving takes one, as `evo evolve` does.
    python: bool = False  # Every arm has the tool `python`.

    def label(self, backbone: str) -> str:
        """The name of the branch that a backbone evolves on. Each variant has its own, so that each can resume."""
        parts = [backbone, f"{self.rounds} rounds", *sorted(self.without)]
        if self.layer:
            parts.append(self.layer)
        if self.oracle:
            parts.append("oracle")
        if self.python:
            parts.append("python")
        return " ".join(parts)


@dataclass
class Results:
    """One backbone's results over both folds."""

    kind: str = ""
    arms: dict[str, list[Outcome]] = field(default_factory=lambda: defaultdict(list))
    extras: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(float)))
    rounds: list[list[Record]] = field(default_factory=list)  # By fold.
    borrowed: dict[str, list[Outcome]] = field(default_factory=lambda: defaultdict(list))  # By whose ontology.
    terms: set[tuple[int, str]] = field(default_factory=set)  # Those that its rounds added or changed, by fold.


@dataclass
class ForgivingScorer:
    """Gives 0 to a question whose own accepted SQL cannot be used."""

    inner: Scorer

    def __post_init__(self) -> None:
        self.kind, self.fault = self.inner.kind, self.inner.fault
        self.tests_meaning = self.inner.tests_meaning

    def mark(self, question: Question, trajectory: Trajectory) -> Mark:
        try:
            fault = self.fault(question) if self.kind == "grounding" else ""
            return Mark(0, fault) if fault else self.inner.mark(question, trajectory)
        except QueryError as error:
            return Mark(0, f"Its accepted SQL fails: {error.cause}")


@dataclass
class Experiment:
    benchmark: Benchmark
    plan: BenchPlan
    folder: Path
    api_base: str | None
    meter: Meter
    report: Callable[[str], None]
    progress: Progress

    def __post_init__(self) -> None:
        self._further_tools = [python_tool()] if self.plan.python else []
        self._with_ontology = arms.ontology_tools(self.benchmark.advice)

    def run(self) -> dict[str, Results]:
        plan, builder = self.plan, self.plan.model or OFFLINE
        if self.benchmark.scorer and OFFLINE in plan.backbones:
            raise EvoError("This benchmark has no accepted SQL to ground, so it takes a model.", "Use --backbone.")
        results = {name: Results() for name in plan.backbones}
        for number, fold in enumerate(two_folds(self.benchmark, self.folder, plan.seed, plan.limit, builder), start=1):
            models = self._models(fold.workspace)
            self.report(f"Fold {number}, probe")
            initial = probed(fold, models, builder, self.benchmark.trusted, self.report)
            evolved = {}
            evaluators = {name: self._evaluator(models, name) for name in plan.backbones}
            for name, evaluator in evaluators.items():
                self.report(f"Fold {number}, {name}, evolve")
                evolved[name] = self._evolve(evaluator, initial, results[name])
                changed = Patch.between(initial.ontology, evolved[name].ontology)
                results[name].terms |= {(number, edit.node.id) for edit in changed if isinstance(edit.node, Term)}
                for arm in self._arms(name):
                    self.report(f"Fold {number}, {name}, {arm}")
                    self._score_arm(arm, evaluator, fold, initial if arm == "initial" else evolved[name], results[name])
            if "evolved" not in plan.arms:
                continue
            for owner, user in permutations(plan.backbones, 2):
                self.report(f"Fold {number}, {user} with the ontology of {owner}")
                served = arms.masked(evolved[owner], plan.mask)
                results[user].borrowed[owner] += self._score(evaluators[user], served, fold, self._with_ontology)
        return results

    def score_predictions(self, path: Path) -> tuple[str, list[Outcome], dict[str, float]]:
        """Score another system's answers. Returns the kind of score, the outcomes, and the benchmark's own figures."""
        Repository.start(self.folder / "predictions")
        models = self._models(Workspace(self.folder / "predictions"))
        for choice in self.benchmark.trusted:
            models.workspace.trust(choice)
        memo, judge = QueryMemo(models.workspace.sources(models.config)), self.plan.backbones[0]
        if self.benchmark.scorer:
            scorer = ForgivingScorer(self.benchmark.scorer(models, judge))
        else:
            gate = models.config.gate
            scorer = ForgivingScorer(Accuracy(memo, _LazyJudge(models, gate.judge or judge), gate.match == "strict"))
        evaluator = Evaluator(models, models.backbone(judge), scorer, memo)
        predictions = self.benchmark.read_predictions(path)
        outcomes = []
        for question in self._scored(evaluator, self.benchmark.questions[: self.plan.limit]):
            run = predictions.get(question.id, Trajectory(failure="There is no prediction."))
            outcomes.append(Outcome(question, run, scorer.mark(question, run)))
        return scorer.kind, outcomes, self.benchmark.extras(evaluator, outcomes)

    def _models(self, workspace: Workspace) -> Models:
        return Models(workspace, self.benchmark.config, self.api_base, self.meter, hints=self.plan.oracle)

    def _evaluator(self, models: Models, backbone: str) -> Evaluator:
        usual = Evaluator.of(models, backbone)
        scorer = self.benchmark.scorer(models, backbone) if self.benchmark.scorer else usual.scorer
        equip = arms.with_tools(self._with_ontology, self._further_tools)
        return replace(usual, scorer=ForgivingScorer(scorer), progress=self.progress, equip=equip)

    def _arms(self, backbone: str) -> list[str]:
        possible = arms.OFFLINE_ARMS if backbone == OFFLINE else arms.ARMS
        return [arm for arm in possible if arm in self.plan.arms]

    def _evolve(self, evaluator: Evaluator, initial: Revision, results: Results) -> Revision:
        plan, name = self.plan, evaluator.backbone.name
        if not {"evolved", "static"} & set(plan.arms):
            return initial
        ablated = evolvers(evaluator.models, plan.model or name, plan.without, plan.layer, plan.seed)
        gate = OpenGate(evaluator, initial) if "gate" in plan.without else Gate(evaluator, initial)
        evolution = Evolution(initial, evaluator, ablated, gate=gate, fits=plan.layer in (None, "content"))
        label = plan.label(name)
        with evaluator.models.workspace.exclusive(label):
            branch = evolution.open(label)
            rounds_left = plan.rounds - len(branch.records) if gate.questions else 0
            for record in evolution.rounds(branch, rounds_left):
                self.report(f"{name}, after round {record.round}")
        results.rounds.append(branch.records)
        return branch.revision

    def _score_arm(self, arm: str, evaluator: Evaluator, fold: Fold, revision: Revision, results: Results) -> None:
        revision = arms.masked(revision, self.plan.mask)
        if arm in arms.OFFLINE_ARMS:
            outcomes = self._score(evaluator, revision, fold, self._with_ontology)
        else:
            pasted = {
                "static": arms.whole_ontology(evaluator.served(revision)),
                "memory": arms.nearest_questions(fold.learn),
                "pasted": arms.everything(evaluator.served(revision), fold.learn),
            }
            outcomes = self._score(evaluator, arms.blank(revision), fold, arms.raw_tools(pasted.get(arm, lambda q: "")))
        results.kind = evaluator.scorer.kind
        results.arms[arm] += outcomes
        for name, value in self.benchmark.extras(evaluator, outcomes).items():
            results.extras[arm][name] += value * len(outcomes)

    def _score(self, evaluator: Evaluator, revision: Revision, fold: Fold, equip: arms.Equip) -> list[Outcome]:
        backbone = evaluator.models.backbone(evaluator.backbone.name, self.plan.candidates)
        equip = arms.with_tools(equip, self._further_tools)
        return replace(evaluator, backbone=backbone, equip=equip).run(revision, self._scored(evaluator, fold.held_out))

    def _scored(self, evaluator: Evaluator, questions: list[Question]) -> list[Question]:
        return questions if self.benchmark.published else evaluator.usable(questions)[0]


@dataclass
class _LazyJudge:
    """A judge that has to exist only if a question needs one."""

    models: Models
    name: str

    def request(self, *arguments: Any, **options: Any) -> Any:
        return self.models.adviser(self.name).request(*arguments, **options)
