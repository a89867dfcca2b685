"""What is found of a change."""

from dataclasses import dataclass, field
from typing import Any, Literal

from evo.metrics.periods import Period

Verdict = Literal["causes", "even", "incomplete", "empty", "not_split"]
Conditions = dict[str, Any]  # From a term to its value.


@dataclass(frozen=True)
class Move:
    """Some rows' value in each period, and their part of the change. The other fields are a ratio's."""

    before: float | None
    after: float | None
    amount: float
    mix: float | None = None
    rate: float | None = None
    weight_before: float | None = None  # Their share of the denominator.
    weight_after: float | None = None


@dataclass(frozen=True)
class Cause:
    where: Conditions
    move: Move
    same_rows: list[Conditions]
    sql: str


@dataclass(frozen=True)
class Mover:
    """A value that moved much, which may be chance."""

    where: Conditions
    move: Move


@dataclass
class Explanation:
    metric: str
    source: str
    periods: tuple[Period, Period]
    before: float | None
    after: float | None
    change: float | None
    summary: str
    rules: list[dict[str, str]]
    warnings: list[dict[str, str]]
    verdict: Verdict = "even"
    reason: str = ""  # Why no cause is named.
    causes: list[Cause] = field(default_factory=list)
    movers: list[Mover] = field(default_factory=list)  # Where the change is uneven, and no cause is proven.
    rest: Move | None = None  # The rows that are in no cause.
    overlap: float = 0  # What the causes' amounts count more than once.
    mix: float | None = None
    rate: float | None = None
    mix_by: str | None = None  # The dimension whose mix that is, if it is not that of the causes.
    parts: dict[str, float] = field(default_factory=dict)  # Of a sum or a difference of metrics, what each adds.
    notes: list[str] = field(default_factory=list)
    tried: list[str] = field(default_factory=list)
    not_tried: dict[str, str] = field(default_factory=dict)
    queries: int = 0
