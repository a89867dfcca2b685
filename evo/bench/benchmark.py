"""What the protocol needs of a benchmark."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evo.agents.models import Models
from evo.agents.trajectory import Trajectory
from evo.errors import EvoError
from evo.evaluate.evaluator import Evaluator
from evo.evaluate.scorer import Outcome, Scorer
from evo.sources.tabular import read_text
from evo.workspace.config import Config, choices
from evo.workspace.workload import Question, squeeze


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    config: Config  # With absolute paths.
    questions: list[Question]
    # Questions of one group stay in one fold, since one of them gives away the others.
    group: Callable[[Question], str] = lambda question: squeeze(question.sql or question.question)
    scorer: Callable[[Models, str], Scorer] | None = None  # In place of the backbone's usual one. It needs a model.
    extras: Callable[[Evaluator, Sequence[Outcome]], dict[str, float]] = lambda evaluator, outcomes: {}
    read_predictions: Callable[[Path], dict[str, Trajectory]]  # By question id.
    write_predictions: Callable[[Sequence[Outcome]], str] | None = None
    advice: str = ""  # Follows the manifest, in the arms that have one.
    published: bool = True  # A published benchmark keeps a question that cannot be scored, as a 0.
    untrusted: Sequence[str] = ()  # What the user's own evo.yaml names, and they have not chosen.

    @property
    def trusted(self) -> list[str]:
        return [choice for choice in choices(self.config).values() if choice not in self.untrusted]


def find(folder: Path, *patterns: str) -> list[Path]:
    """The files that match the first of these patterns to match any. Raises if none does."""
    for pattern in patterns:
        if paths := sorted(folder.glob(pattern)):
            return [path.resolve() for path in paths]
    raise EvoError(f"It holds no {patterns[0]}.", "Name the benchmark's folder, in its published layout.", file=folder)


def read_json(path: Path, shape: type) -> Any:
    try:
        data = json.loads(read_text(path.read_bytes(), path))
    except ValueError as error:
        raise EvoError(f"Broken JSON: {error}.", "Mend it.", file=path) from None
    if not isinstance(data, shape):
        raise EvoError(f"Expected a JSON {'object' if shape is dict else 'list'}.", "See docs/bench.md.", file=path)
    return data
