"""BIRD, Spider, and the user's own workload."""

import json
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import sqrt
from pathlib import Path
from statistics import fmean, median

from evo.agents.trajectory import Trajectory
from evo.bench.benchmark import Benchmark, find, read_json
from evo.errors import QueryError
from evo.evaluate.evaluator import Evaluator
from evo.evaluate.scorer import Outcome
from evo.sources.protocol import SourceConfig
from evo.sources.source import Source
from evo.sources.tabular import read_text
from evo.sql.tokens import unambiguous
from evo.workspace.config import Config, GateSettings, choices
from evo.workspace.workload import Question, read_questions
from evo.workspace.workspace import Workspace

BIRD_MARK = "\t----- bird -----\t"
TIMINGS = 5
REWARDS = ((2, 1.25), (1, 1), (0.5, 0.75), (0.25, 0.5), (0, 0.25))  # The least speed-up that earns each.


def bird(folder: Path) -> Benchmark:
    def read(path: Path) -> dict[str, Trajectory]:
        listed = read_json(path, dict)
        ids = listed if all(key.isdigit() for key in listed) else map(str, range(len(listed)))
        return {id: Trajectory(sql=str(entry).split(BIRD_MARK)[0]) for id, entry in zip(ids, listed.values())}

    def write(outcomes: Sequence[Outcome]) -> str:
        entries = {
            outcome.question.id: outcome.trajectory.sql + BIRD_MARK + outcome.question.source for outcome in outcomes
        }
        return json.dumps(entries, indent=1)

    sources, questions = _published(folder, "dev_databases")
    config = Config(sources=sources, gate=GateSettings(match="strict"))
    return Benchmark(
        config=config, questions=questions, extras=_efficiency, read_predictions=read, write_predictions=write
    )


def spider(folder: Path) -> Benchmark:
    def read(path: Path) -> dict[str, Trajectory]:
        lines = read_text(path.read_bytes(), path).split("\n")
        return {str(number): Trajectory(sql=line.split("\t")[0].strip()) for number, line in enumerate(lines)}

    def write(outcomes: Sequence[Outcome]) -> str:
        return "".join(f"{_on_one_line(outcome.trajectory.sql) or 'SELECT'}\n" for outcome in outcomes)

    sources, questions = _published(folder, "database")
    return Benchmark(
        config=Config(sources=sources), questions=questions, read_predictions=read, write_predictions=write
    )


def _on_one_line(sql: str) -> str:
    """Without its comments, since a `--` would swallow the rest of the line."""
    with suppress(QueryError):
        sql = unambiguous(sql, "sqlite")
    return re.sub(r"[\t\r\n]", " ", sql).strip()


def own_workspace(folder: Path) -> Benchmark:
    """A workspace's sources and questions as a benchmark. Its ontology is left out: it may have learned from them."""
    workspace = Workspace.find(folder)
    revision = workspace.at()
    config = revision.config
    sources = {
        name: replace(source, path=os.path.abspath(workspace.path(source.path))) if source.path else source
        for name, source in config.sources.items()
    }
    if config.gate.judge:
        workspace.require_trust(config.gate.judge)

    def read(path: Path) -> dict[str, Trajectory]:
        return {id: Trajectory(sql=str(given), text=str(given)) for id, given in read_json(path, dict).items()}

    return Benchmark(
        config=replace(config, sources=sources),
        questions=revision.questions,
        read_predictions=read,
        published=False,
        untrusted=[choice for choice in choices(config).values() if not workspace.trusts(choice)],
    )


def _published(folder: Path, databases: str) -> tuple[dict[str, SourceConfig], list[Question]]:
    """The sources and questions of BIRD or Spider. A question's id is its position, as in their predictions."""
    paths = {path.stem: path for path in find(folder, f"{databases}/*/*.sqlite")}
    file = find(folder, "dev.json", "dev.jsonl", "mini_dev_sqlite.json")[0]
    read = read_questions(file.read_bytes(), file, paths)
    questions = [replace(question, id=str(position)) for position, question in enumerate(read)]
    used = sorted({question.source for question in questions})
    return {name: SourceConfig(path=str(paths[name])) for name in used}, questions


def _efficiency(evaluator: Evaluator, outcomes: Sequence[Outcome]) -> dict[str, float]:
    """BIRD's efficiency scores, VES and R-VES. They rest on timings, so they are reported and never gated on."""
    if evaluator.scorer.kind == "grounding":
        return {}
    ratios = []
    for outcome in outcomes:
        if outcome.mark.score < 1:
            continue
        source = evaluator.memo.sources[outcome.question.source]
        ratios.append(_seconds(source, outcome.question.sql) / _seconds(source, outcome.trajectory.sql))
    rewards = [next(reward for least, reward in REWARDS if ratio >= least) for ratio in ratios]
    wrong = [0.0] * (len(outcomes) - len(ratios))
    return {"ves": fmean([*map(sqrt, ratios), *wrong]), "r_ves": fmean([*map(sqrt, rewards), *wrong])}


def _seconds(source: Source, sql: str) -> float:
    def once() -> float:
        started = time.perf_counter()
        try:
            source.query(sql)
        except QueryError:
            return source.seconds
        return time.perf_counter() - started

    return median(once() for _ in range(TIMINGS))
