"""Whether the data covers both periods. A period that is not all there looks like a fall in every segment."""

import datetime
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from evo.causes.comparison import Comparison
from evo.errors import EvoError
from evo.metrics.aggregates import balance_rule
from evo.metrics.clock import Clock
from evo.metrics.formulas import Leaf
from evo.metrics.part_request import PartRequest
from evo.metrics.periods import Period
from evo.metrics.request import METRIC_TIME
from evo.sql.dates import DATES
from evo.wording import listed

NEARBY = 62  # Days on each side of some that have no rows.


class Coverage(NamedTuple):
    faults: list[str]  # Each is a way in which a period is incomplete.
    empty: list[Period]  # Those in which no table has a row.
    notes: list[str]
    is_daily: bool  # No table holds a row a month, or the like.


def days_in(period: Period) -> int:
    return (period.last - period.first).days + 1


def coverage(comparison: Comparison) -> Coverage:
    today = comparison.compilation.calendar.today
    faults = [f"the period {period} has not ended" for period in comparison.periods if period.last >= today]
    empty = list(comparison.periods)
    notes: list[str] = []
    dated: dict[str, tuple[Leaf, Clock]] = {}
    for leaf in comparison.leaves:
        part = PartRequest(comparison.compilation, [leaf])
        dated.setdefault(f"{part.table} {part.time.term}", (leaf, part.clock(part.time)))
    for leaf, clock in dated.values():
        covered = [_covered(comparison, leaf, clock, period) for period in comparison.periods]
        empty = [period for period, spans in zip(comparison.periods, covered) if period in empty and not spans]
        usual = _usual_gap(comparison, covered)
        for period, spans in zip(comparison.periods, covered):
            faults += _missing_ends(leaf, clock, period, spans, usual)
        holes = [hole for each in zip(comparison.periods, covered) for hole in _holes(*each, usual)]
        if not faults and (holes := _unusual(comparison, leaf, clock, holes, covered[0] + covered[1])):
            notes.append(f"{clock.name} has no rows {listed(map(str, holes), 3)}. Check whether that is usual.")
    return Coverage(faults, empty, notes, all(clock.grain == "day" for _, clock in dated.values()))


def _covered(comparison: Comparison, leaf: Leaf, clock: Clock, period: Period) -> list[Period]:
    """The days, or the months, in which the table has any row. The metric's own filters have no say in that."""
    balance = balance_rule(leaf.aggregate)
    rows = replace(leaf.aggregate, sql="COUNT(*)", filters=(), not_additive=(balance,) if balance else ())
    compiled = comparison.compile(period, {"counted": Leaf(rows)}, [f"{METRIC_TIME}__{clock.grain}"], where=())
    starts = sorted(str(start)[:10] for start, _ in comparison.rows(compiled.sql, days_in(period)).rows)
    return [Period(*clock.calendar.period_of(datetime.date.fromisoformat(start), clock.grain)) for start in starts]


def _usual_gap(comparison: Comparison, covered: list[list[Period]]) -> int:
    """How many days in a row may have no rows in the ordinary way, as a weekend or the days between snapshots do."""
    earlier, later = sorted(comparison.periods)
    runs = [sorted(covered[0] + covered[1])] if _gap(earlier, later) == 0 else covered
    gaps = sorted(_gap(one, other) for run in runs for one, other in pairwise(run))
    return gaps[len(gaps) * 9 // 10] if gaps else 0


def _missing_ends(leaf: Leaf, clock: Clock, period: Period, spans: list[Period], usual: int) -> Iterator[str]:
    if not clock.extent:
        return
    first = clock.calendar.period_of(clock.extent.first, clock.grain)[0]
    last = clock.calendar.period_of(clock.extent.last, clock.grain)[1]
    balance = balance_rule(leaf.aggregate)
    slack = usual + usual // 5  # Months differ in length.
    # Where the table goes on, a few days may just be quiet, as a month's last are if bills go out by the 28th.
    quiet = max(_longest_by_chance(usual), min(6, days_in(period) // 4))
    if not balance or balance.take != "first":
        if last < period.first or (period.last - last).days > slack:
            yield f"{clock.name} ends on {last}, and the period runs to {period.last}"
        elif spans and (period.last - spans[-1].last).days > quiet:
            yield f"{clock.name} has no rows {Period(DATES.add_days(spans[-1].last, 1), period.last)}"
    if not balance or balance.take != "last":
        if first > period.last or (first - period.first).days > slack:
            yield f"{clock.name} starts on {first}, and the period on {period.first}"
        elif spans and (spans[0].first - period.first).days > quiet:
            yield f"{clock.name} has no rows {Period(period.first, DATES.add_days(spans[0].first, -1))}"


def _holes(period: Period, spans: list[Period], usual: int) -> Iterator[Period]:
    """Where every day has rows as a rule, each day that has none."""
    ends = [Period(last=DATES.add_days(period.first, -1)), *spans, Period(first=DATES.add_days(period.last, 1))]
    for one, other in pairwise(ends):
        if _gap(one, other) > (_longest_by_chance(usual) if usual else 0):
            yield Period(DATES.add_days(one.last, 1), DATES.add_days(other.first, -1))


def _unusual(comparison: Comparison, leaf: Leaf, clock: Clock, holes: list[Period], seen: list[Period]) -> list[Period]:
    """The holes on whose days of the month the table has rows: in the two periods, or else in the months nearby."""
    busy = _days_of_the_month(seen)
    if doubtful := [hole for hole in holes if busy.isdisjoint(_days_of_the_month([hole]))]:
        first = clock.calendar.period_of(DATES.add_days(doubtful[0].first, -NEARBY), "month")[0]
        last = clock.calendar.period_of(DATES.add_days(doubtful[0].last, NEARBY), "month")[1]
        try:
            busy |= _days_of_the_month(_covered(comparison, leaf, clock, Period(first, last)))
        except EvoError:
            return holes
    return [hole for hole in holes if not busy.isdisjoint(_days_of_the_month([hole]))]


def _days_of_the_month(spans: list[Period]) -> set[int]:
    return {DATES.add_days(span.first, days).day for span in spans for days in range(days_in(span))}


def _longest_by_chance(usual: int) -> int:
    return 3 * usual + 2


def _gap(earlier: Period, later: Period) -> int:
    return (later.first - earlier.last).days - 1
