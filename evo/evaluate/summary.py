"""Many outcomes as a few figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean

from evo.evaluate.scorer import Outcome

Z = 1.96


@dataclass(frozen=True)
class Summary:
    score: float
    interval: tuple[float, float]  # 95%.
    questions: int
    turns: float  # The mean for a question, as is `tokens`.
    tokens: float
    cost: float | None  # In dollars, of all answers whether or not they were replayed. None if a price is unknown.


def summarize(outcomes: Sequence[Outcome]) -> Summary:
    runs, score = [outcome.trajectory for outcome in outcomes], mean_score(outcomes)
    cost = None if any(run.usd is None for run in runs) else sum(run.usd or 0 for run in runs)
    turns, tokens = fmean([run.turns for run in runs] or [0]), fmean([run.tokens for run in runs] or [0])
    return Summary(score, wilson(score, len(runs)), len(runs), turns, tokens, cost)


def mean_score(outcomes: Sequence[Outcome]) -> float:
    return fmean([outcome.mark.score for outcome in outcomes] or [0])


def wilson(share: float, count: int) -> tuple[float, float]:
    """Wilson's score interval, which stays honest at 0 and 1 and on few questions."""
    if not count:
        return 0, 1
    centre, spread = share + Z**2 / (2 * count), Z * sqrt(share * (1 - share) / count + Z**2 / (4 * count**2))
    return max(0, (centre - spread) / (1 + Z**2 / count)), min(1, (centre + spread) / (1 + Z**2 / count))
