"""InsightBench: the agent explores a table towards a goal, and reports findings and a summary."""

import hashlib
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from evo.agents.backbone import Adviser
from evo.agents.models import Models
from evo.agents.prompts import render
from evo.agents.trajectory import Trajectory
from evo.bench.benchmark import Benchmark, find, read_json
from evo.evaluate.evaluator import Evaluator
from evo.evaluate.scorer import Mark, Outcome
from evo.sources.protocol import SourceConfig
from evo.tools.tool import parameters
from evo.workspace.config import Config
from evo.workspace.workload import Question

MAX_INSIGHTS = 10  # An extra prediction costs nothing, so every arm has the same cap.


def insightbench(folder: Path, scratch: Path) -> Benchmark:
    """Read the benchmark, and copy its CSV files into `scratch`. Tasks with the same CSV share a source and a fold."""
    sources, questions = {}, []
    for path in find(folder, "data/notebooks/flag-*.json"):
        flag = read_json(path, dict)
        named = [flag["dataset_csv_path"], flag.get("user_dataset_csv_path")]
        main, *users = (find(folder, name)[0] for name in named if name)
        name = f"data_{hashlib.sha256(main.read_bytes()).hexdigest()[:8]}"
        (scratch / name).mkdir(parents=True, exist_ok=True)
        for table, file in zip(("records.csv", "users.csv"), (main, *users)):
            if not (scratch / name / table).exists():
                shutil.copyfile(file, scratch / name / "copying")
                (scratch / name / "copying").replace(scratch / name / table)
        sources[name] = SourceConfig(path=str(scratch / name))
        task = render("bench_insights", goal=flag["metadata"]["goal"], flag=path.stem, most=MAX_INSIGHTS)
        gold = tuple(insight.strip() for insight in flag["insights"] if insight and insight.strip())
        questions.append(
            Question(id=path.stem, question=task, source=name, checklist=gold, answer=flag["summary"].strip())
        )
    return Benchmark(
        config=Config(sources=sources),
        questions=questions,
        group=lambda question: question.source,
        scorer=_scorer,
        extras=_both_scores,
        advice=render("bench_skills"),  # A goal is too broad to call for a skill by itself.
        read_predictions=_read_predictions,
    )


@dataclass
class InsightScorer:
    judge: Adviser | None  # With none, a match is ROUGE-1.
    kind: str = "insight score"
    tests_meaning: bool = True

    def fault(self, question: Question) -> str:
        return "" if question.checklist else "It has no gold insight."

    def mark(self, question: Question, trajectory: Trajectory) -> Mark:
        insights = parse_report(trajectory.text)[0]
        best = {gold: self.best_match(gold, insights) for gold in question.checklist}
        missed = [gold for gold, match in best.items() if match < 0.5]
        reason = trajectory.failure or (f"Missed: {'; '.join(missed)}" if missed else "")
        return Mark(fmean([best[gold] for gold in question.checklist] or [0]), reason)

    def best_match(self, gold: str, predicted: Sequence[str]) -> float:
        if self.judge is None or not predicted:
            return max((rouge_1(gold, text) for text in predicted), default=0)
        rating = {"type": "integer", "minimum": 1, "maximum": 10}
        ratings = {"type": "array", "items": rating, "minItems": len(predicted), "maxItems": len(predicted)}
        prompt = render("bench_rate", gold=gold, predicted=predicted)
        best = self.judge.request(
            prompt, "rate", parameters(["ratings"], ratings=ratings), lambda reply: max(reply["ratings"])
        )
        return (best or 0) / 10


def parse_report(text: str) -> tuple[list[str], str]:
    """The findings of a report, one a line, and the text after its `Summary:`."""
    findings, *summary = re.split(r"(?im)^\W*summary\W*:\**", text, maxsplit=1)
    lines = [re.sub(r"^\s*(?:[-*•]|\d+[.)])\s+", "", line).strip() for line in findings.splitlines()]
    return [line for line in lines if line][:MAX_INSIGHTS], "".join(summary).strip()


def rouge_1(one: str, other: str) -> float:
    first, second = (Counter(re.findall(r"[a-z0-9]+", text.lower())) for text in (one, other))
    return 2 * (first & second).total() / ((first.total() + second.total()) or 1)


def _scorer(models: Models, backbone: str) -> InsightScorer:
    judge = models.config.gate.judge
    return InsightScorer(models.adviser(judge) if judge else None)


def _both_scores(evaluator: Evaluator, outcomes: Sequence[Outcome]) -> dict[str, float]:
    scorer = _scorer(evaluator.models, evaluator.backbone.name)
    summaries = [(outcome.question.answer, parse_report(outcome.trajectory.text)[1]) for outcome in outcomes]
    return {
        "insight": fmean(outcome.mark.score for outcome in outcomes),
        "summary": fmean(scorer.best_match(gold, [given] if given else []) for gold, given in summaries),
    }


def _read_predictions(path: Path) -> dict[str, Trajectory]:
    def report(given: dict[str, str]) -> Trajectory:
        lines = [f"- {' '.join(insight.split())}" for insight in given.get("insights", ())]
        return Trajectory(text="\n".join([*lines, f"Summary: {given.get('summary', '')}"]))

    return {id: report(given) for id, given in read_json(path, dict).items()}
