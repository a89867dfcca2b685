"""Dates of which each stands for a longer period, as those of a plan do."""

import datetime
import math
from typing import NamedTuple

from evo.metrics.dimensions import Dimension
from evo.metrics.part_request import PartRequest
from evo.metrics.periods import Period
from evo.metrics.stored import ask_about
from evo.metrics.team_calendar import moved_by
from evo.sql.dates import DATES, MONTHS_IN

_DAYS_READ = 60
_LEAST_WEEKS = 4


class Cadence(NamedTuple):
    grain: str = "day"
    anchor: datetime.date = datetime.date.min  # The first day of any one period.

    def period_of(self, day: datetime.date) -> Period:
        if self.grain == "day":
            return Period(day, day)
        passed = (day - self.anchor).days // 7
        if self.grain in MONTHS_IN:
            passed = (_month_number(day) - _month_number(self.anchor)) // MONTHS_IN[self.grain]
        first = moved_by(DATES, self.anchor, passed, self.grain)
        return Period(first, DATES.add_days(moved_by(DATES, first, 1, self.grain), -1))

    def cuts(self, days: Period) -> bool:
        """Whether these days start or end within one of its periods."""
        starts_within = days.has_start and self.period_of(days.first).first != days.first
        return starts_within or (days.has_end and self.period_of(days.last).last != days.last)


def cadence_of(part: PartRequest, date: Dimension) -> Cadence:
    """As the date's term declares it, or else as its values show it."""
    clock = part.clock(date)
    if not clock.extent or date.own_grain == "day":
        return Cadence()
    if date.own_grain:
        return Cadence(date.own_grain, clock.calendar.period_of(clock.extent.first, date.own_grain)[0])
    first, last = clock.extent
    if not _months_or_weeks([first, last]):
        return Cadence()
    found = ask_about(part.compilation, date, lambda rows, value: rows.select([clock.day(value)], 1), _DAYS_READ)
    days = sorted({first, last, *(datetime.date.fromisoformat(str(day)[:10]) for (day,) in found if day)})
    cadence = _months_or_weeks(days)
    return cadence if cadence and (cadence.grain != "week" or len(days) >= _LEAST_WEEKS) else Cadence()


def _months_or_weeks(days: list[datetime.date]) -> Cadence | None:
    """A month's first day starts a period, and its last day ends one."""
    for starts in (days, [DATES.add_days(day, 1) for day in days]):
        if all(day.day == 1 for day in starts):
            step = math.gcd(*(_month_number(day) - _month_number(starts[0]) for day in starts)) or 1
            return Cadence(
                next(grain for grain in ("year", "quarter", "month") if not step % MONTHS_IN[grain]), starts[0]
            )
    return Cadence("week", days[0]) if len({day.weekday() for day in days}) == 1 else None


def _month_number(day: datetime.date) -> int:
    return 12 * day.year + day.month
