"""What can be asked of `metric`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evo.metrics.formulas import Leaf

GRAINS = ("day", "week", "month", "quarter", "year", "fiscal_quarter", "fiscal_year")
OPERATORS = ("=", "!=", "<", "<=", ">", ">=", "like")
METRIC_TIME = "metric_time"


@dataclass(frozen=True)
class Where:
    """A condition on a term. With no value, the term itself must hold. A list stands for any of its values."""

    term: str
    op: str = "="
    value: Any = ...

    @property
    def values(self) -> list[Any]:
        return self.value if isinstance(self.value, list) else [self.value]


@dataclass(frozen=True)
class MetricRequest:
    metrics: Sequence[str]  # Names of terms, or formulas of them.
    by: Sequence[str] = ()
    where: Sequence[Where] = ()
    grain: str | None = None
    order: Sequence[str] = ()
    limit: int | None = None
    via: Sequence[str] = ()
    lift: Sequence[str] = ()  # The ids of rules that are not to be applied.
    time: Sequence[str] = ()  # Dates to take for `metric_time`, each for the metrics on its table.
    fill: bool = False  # Periods with no rows are added.
    # By heading, aggregates to select in place of the metrics that they were made from, as an average's sum and count.
    instead: Mapping[str, "Leaf"] = field(default_factory=dict)


def finest(grains: Iterable[str]) -> str:
    return min(grains, key=_rank)


def coarsest(grains: Iterable[str]) -> str:
    return max(grains, key=_rank)


def _rank(grain: str) -> int:
    return GRAINS.index(grain.removeprefix("fiscal_"))
