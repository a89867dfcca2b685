"""From a benchmark's name and folder to its results."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from evo.agents.backbone import OFFLINE, Adviser, require_model_for_candidates
from evo.agents.meter import Meter
from evo.agents.models import Models
from evo.bench import cq4oe
from evo.bench.benchmark import Benchmark
from evo.bench.cq2onto import score as cq2onto
from evo.bench.cq2onto.predictions import from_builder, from_files
from evo.bench.ddr import ddr
from evo.bench.experiment import BenchPlan, Experiment, Results
from evo.bench.insightbench import insightbench
from evo.bench.results import as_json, as_markdown
from evo.bench.text_to_sql import bird, own_workspace, spider
from evo.errors import EvoError
from evo.evaluate.evaluator import Progress
from evo.evaluate.summary import summarize
from evo.workspace.config import Config
from evo.workspace.workspace import Workspace


@dataclass(frozen=True)
class Bench:
    name: str
    folder: Path
    output: Path  # Takes the results, the folds' workspaces and the replay cache.
    plan: BenchPlan
    judge: str | None
    api_base: str | None
    meter: Meter
    task: str | None = None  # Of cq4oe: "term", which is the default, or "onto".

    def run(self, predictions: Path | None, report: Callable[[str], None], progress: Progress) -> dict[str, Any]:
        self._check_candidates(predictions)
        if self.plan.python and (predictions or self.name == "cq4oe" or set(self.plan.backbones) == {OFFLINE}):
            raise EvoError("No model answers a question in this run, so none can use Python.", "Leave out --python.")
        self._check_task()
        if self.task == "onto":
            predict = (
                from_files(predictions) if predictions else from_builder(self.folder, self.output, self._adviser())
            )
            data = cq2onto.score(self.folder, predict, report)
        elif self.name == "cq4oe":
            data = cq4oe.score(self.folder, self._predictor(predictions), self.plan.limit)
        else:
            experiment = Experiment(
                self._benchmark(), self.plan, self.output, self.api_base, self.meter, report, progress
            )
            data = self._scored(experiment, predictions) if predictions else self._experiment(experiment)
        data = {"benchmark": self.name, "plan": asdict(self.plan)} | data
        if not predictions:
            self._save("results.json", json.dumps(data, indent=1) + "\n")
            self._save("results.md", as_markdown(data))
        return data

    def _check_candidates(self, predictions: Path | None) -> None:
        """Refuse --candidates where it cannot apply, before probing and evolving have spent anything."""
        if self.plan.candidates > 1 and (predictions or self.name == "cq4oe"):
            what = "--predictions" if predictions else "cq4oe"
            raise EvoError(
                f"With {what} no question is answered, so there are no candidates.", "Leave out --candidates."
            )
        for backbone in self.plan.backbones:
            require_model_for_candidates(backbone, self.plan.candidates)

    def _check_task(self) -> None:
        if self.task and self.name != "cq4oe":
            raise EvoError(f"Only cq4oe has tasks, and {self.name} has none.", "Leave out --task.")
        if self.task == "onto" and self.plan.limit:
            raise EvoError("A gold ontology is for all of its domain's questions.", "Leave out --limit.")

    def _benchmark(self) -> Benchmark:
        readers: dict[str, Callable[[Path], Benchmark]] = {
            "bird": bird,
            "spider": spider,
            "ddr": ddr,
            "workspace": own_workspace,
            "insightbench": lambda folder: insightbench(folder, self.output / "data"),
        }
        try:
            benchmark = readers[self.name](self.folder)
        except (KeyError, TypeError) as error:
            raise EvoError(
                f"It is not in the layout of {self.name}: {error}.", "See docs/bench.md.", file=self.folder
            ) from None
        gate = replace(benchmark.config.gate, judge=self.judge or benchmark.config.gate.judge)
        return replace(benchmark, config=replace(benchmark.config, gate=gate))

    def _experiment(self, experiment: Experiment) -> dict[str, Any]:
        results = experiment.run()
        self._save_predictions(experiment.benchmark, results)
        return as_json(results)

    def _save_predictions(self, benchmark: Benchmark, results: dict[str, Results]) -> None:
        """Write the predictions of each model and arm, unless the benchmark has no format for them."""
        if benchmark.write_predictions is None:
            return
        order = {question.id: number for number, question in enumerate(benchmark.questions)}
        for number, backbone in enumerate(results, start=1):
            if backbone == OFFLINE:
                continue
            for arm, outcomes in results[backbone].arms.items():
                text = benchmark.write_predictions(sorted(outcomes, key=lambda outcome: order[outcome.question.id]))
                suffix = "json" if text.startswith("{") else "sql"
                self._save(f"predictions-{number}-{arm}.{suffix}", text)

    def _scored(self, experiment: Experiment, predictions: Path) -> dict[str, Any]:
        kind, outcomes, extras = experiment.score_predictions(predictions)
        summary = summarize(outcomes)
        return {
            "kind": kind,
            "score": summary.score,
            "interval": summary.interval,
            "questions": summary.questions,
        } | extras

    def _predictor(self, predictions: Path | None) -> cq4oe.Predictor:
        if predictions:
            return cq4oe.from_files(predictions)
        adviser = self._adviser()
        return cq4oe.from_model(adviser) if adviser else cq4oe.from_rules

    def _adviser(self) -> Adviser | None:
        model = self.plan.model or self.plan.backbones[0]
        if model == OFFLINE:
            return None
        self.output.mkdir(parents=True, exist_ok=True)
        return Models(Workspace(self.output), Config(), self.api_base, self.meter).adviser(model)

    def _save(self, name: str, text: str) -> None:
        self.output.mkdir(parents=True, exist_ok=True)
        (self.output / name).write_text(text, encoding="utf-8")
