"""The periods of a result, and the days that each of them reads under an offset or a window."""

import datetime
import operator
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from typing import NamedTuple

from sqlglot import exp

from evo.errors import EvoError
from evo.metrics.clock import Clock
from evo.metrics.dimensions import find_dimension
from evo.metrics.like_metricflow import at_grain, filters_on_time, refuse_unlike
from evo.metrics.own_sql import with_value
from evo.metrics.part_request import PartRequest
from evo.metrics.periods import Period, common, whole_periods
from evo.metrics.request import finest
from evo.metrics.rows import RowSet
from evo.metrics.shifts import DaysRead, days_read
from evo.metrics.where import Restriction
from evo.sql.build import all_of, any_of, call, number, select, union_all, verbatim
from evo.sql.dates import DATES, MONTHS_IN

MAX_DAYS = 40_000


class PeriodColumns(NamedTuple):
    """What a row gets from the period that it is read for."""

    groups: dict[int, exp.Expr]  # By the dimension's place in the request.
    key: exp.Expr | None = None  # Tells the periods apart, if there are several.


class Timeline:
    """The time of one part of a request. `others` holds all the parts that have one, which share their periods."""

    def __init__(self, part: PartRequest, others: Sequence[PartRequest]) -> None:
        self._part, self._others, self._compilation = part, others, part.compilation
        self._clock = part.clock(part.time)
        self.grains = {at: group.grain or "day" for at, group in enumerate(part.groups) if group.is_same(part.time)}
        self.restrictions = [each for each in part.restrictions if each.dimension.is_same(part.time)]
        self._grain = finest(self.grains.values()) if self.grains else ""
        moved = "day" if any(shift.daily for shift in part.shifts) else self._grain
        self._shifts = [at_grain(shift, moved) for shift in part.shifts]
        self.metricflow = part.aggregate.metricflow and all(shift.metricflow for shift in self._shifts)
        self.daily = next((shift.daily for shift in self._shifts if shift.daily and self._grain != "day"), None)
        if self.metricflow and not self.grains:
            self.daily = None
        self._is_by_day = self._grain == "day" or bool(self.daily) or any(each.moves_days for each in self._shifts)
        # MetricFlow steps through a time that is coarser than a day by its own grain.
        self._step = (part.time.own_grain if self.metricflow and self._is_by_day else None) or "day"

    def shift(self, rows: RowSet) -> PeriodColumns:
        """Keeps the rows that some period reads. Where there are several periods, a row comes once for each."""
        part, compilation, clock = self._part, self._compilation, self._clock
        if self.metricflow:
            refuse_unlike(part, rows, self._shifts, self._grain, self._allowed)
        self._refuse_unclear()
        read = self._days_read
        rows.require_period(lambda bind: clock.within(bind(part.time.sql), [read] if self._shown else []), part.time)
        if not self.grains and not self.daily:
            return PeriodColumns({})
        day = rows.value(part.time)
        day = clock.day(day) if self._step == "day" else clock.label(day, self._step)
        if not read.has_start:  # Every period reads all the days up to this one, so they need not be told apart.
            day = compilation.dates.later(day, compilation.dates.literal(self._days_listed.first))
        reads = self._reads()
        rows.add_join(verbatim(reads), [compilation.column(reads, "day").eq(day)])
        groups = {at: compilation.column(reads, f"d{at + 1}") for at in self.grains}
        return PeriodColumns(groups, compilation.column(reads, "period"))

    def periods(self) -> str:
        """The CTE with a row for each period: its dimensions, `first_day` and `last_day`."""
        compilation, calendar, dates = self._compilation, self._clock.calendar, self._compilation.dates
        days = self._days()
        day = compilation.column(days, "day")
        shown = [day.between(dates.literal(first), dates.literal(last)) for first, last in self._shown]
        tests = [any_of(shown) if shown else exp.false()]
        labels = {at: day if grain == "day" else calendar.label(dates, day, grain) for at, grain in self.grains.items()}
        for grain in self.grains.values():
            self._clock.refuse_finer(grain)
        if self.metricflow and self.grains:
            tests += self._on_the_spine(day)
        outputs = [compilation.named(label, f"d{at + 1}") for at, label in labels.items()]
        ends = (day, day) if self._is_by_day else (call("MIN", day), call("MAX", day))
        outputs += [compilation.named(end, name) for end, name in zip(ends, ("first_day", "last_day"))]
        groups = 0 if self._is_by_day else len(labels)
        return compilation.cte("periods", select(outputs, verbatim(days), tests=tests, groups=groups))

    def _on_the_spine(self, day: exp.Expr) -> Iterator[exp.Expr]:
        """The tests by which MetricFlow leaves out days of its time spine."""
        part, calendar, dates = self._part, self._clock.calendar, self._compilation.dates
        if self._step != "day":
            yield day.eq(calendar.start_of(dates, day, self._step))
        if any(shift.function == "AT_START" and shift.moves_days for shift in self._shifts):
            yield day.eq(calendar.start_of(dates, day, self._grain))
        # What an offset moves has periods only on the spine, unless it is read straight from the rows.
        of_periods = [shift for shift in self._shifts[:-1] if not shift.is_window]
        of_periods += [shift for shift in self._shifts[-1:] if shift.is_nested and part.leaves[0].filled]
        if of_periods and (spine := self._spine()):
            start = calendar.start_of(DATES, spine.first, "day" if self._is_by_day else self._grain)
            yield days_read(dates, calendar, of_periods, day, day, False).last >= dates.literal(start)
        for rule, _ in filters_on_time(part):
            if self._compilation.graph.usage(rule).columns == part.time.columns:
                if part.time.term != self._compilation.graph.column_terms[part.time.columns[0]].id:
                    cause = f"`{rule.id}` tests a time that is an expression, so its periods cannot be filled."
                    raise EvoError(cause, "Ask for a metric without that filter, with a condition on metric_time.")
                yield with_value(rule.filter, dates.dialect, rule.id, day)

    def _reads(self) -> str:
        """The CTE with a row for each period and each day that it reads."""
        compilation, periods = self._compilation, self.periods()
        first = compilation.column(periods, "first_day")
        last = first if self._is_by_day else compilation.column(periods, "last_day")
        read = days_read(compilation.dates, self._clock.calendar, self._shifts, first, last, self._is_in_months)
        outputs = [compilation.column(periods, f"d{at + 1}") for at in self.grains]
        outputs.append(compilation.named(first, "period"))
        if read.first is read.last:
            return compilation.cte("reads", select([*outputs, compilation.named(read.last, "day")], verbatim(periods)))
        days = self._days()
        day = compilation.column(days, "day")
        bounds = [day <= read.last] if read.first is None else [day >= read.first, day <= read.last]
        join = exp.Join(this=verbatim(days), on=all_of(bounds))
        return compilation.cte("reads", select([*outputs, day], verbatim(periods), joins=[join]))

    def _days(self) -> str:
        """The CTE that lists days. It counts with a table of digits, which every engine can."""
        compilation, (first, last) = self._compilation, self._days_listed
        most = (last - first).days
        if most >= MAX_DAYS:
            cause = f"The periods of `{self._part.aggregate.term}` run from {first} to {last}, over {MAX_DAYS:,} days."
            raise EvoError(cause, "Narrow them with a condition on metric_time.")
        digits = compilation.cte("digits", union_all(select([compilation.named(number(n), "n")]) for n in range(10)))
        places = [f"p{place}" for place in range(len(str(most)))]
        tables = [compilation.named(verbatim(digits), place) for place in places]
        values: list[exp.Expr] = [compilation.column(name, "n") * 10**power for power, name in enumerate(places)]
        nth = exp.paren(reduce(operator.add, values))
        day = compilation.named(compilation.dates.add_days(compilation.dates.literal(first), nth), "day")
        joins = [exp.Join(this=table, kind="CROSS") for table in tables[1:]]
        return compilation.cte("days", select([day], tables[0], joins=joins, tests=[nth <= number(most)]))

    @cached_property
    def _allowed(self) -> list[Period]:
        """The days that the request's conditions allow."""
        allowed = [Period()]
        for restriction in self.restrictions:
            allowed = common(allowed, _days_of(restriction))
        return allowed

    @cached_property
    def _shown(self) -> list[Period]:
        """The days that the result's periods are made of."""
        allowed, today = self._allowed, self._clock.calendar.today
        if not allowed:
            return []
        if self.metricflow and not self.grains:
            return allowed
        if self.metricflow and (spine := self._spine()):
            allowed = common(allowed, [spine])
            return allowed if self._is_by_day or not self._shifts else self._widened(allowed)
        if not self.grains and not self.daily:
            return allowed if allowed[-1].has_end else common(allowed, [Period(last=today)])
        extents = [extent for part in self._others if (extent := part.clock(part.time).extent)]
        if not extents:
            return []
        first, last = min(extent.first for extent in extents), max(extent.last for extent in extents)
        if allowed[-1].has_end:
            last = max(last, today)
        period_of, grain = self._clock.calendar.period_of, self._grain or "day"
        start = allowed[0].first if allowed[0].has_start else period_of(first, grain)[0]
        return common(allowed, [Period(start, period_of(last, grain)[1])])

    def _widened(self, periods: list[Period]) -> list[Period]:
        """MetricFlow moves all of a period if any of its days is allowed."""
        calendar = self._clock.calendar
        from_starts = (Period(calendar.start_of(DATES, first, self._grain), last) for first, last in periods)
        return whole_periods(from_starts, self._grain, calendar)

    @cached_property
    def _days_read(self) -> Period:
        if not self._shown:
            return Period()
        if self.metricflow and not self.grains:
            return Period(self._shown[0].first, self._shown[-1].last)
        earliest, latest = self._read_for(self._shown[0].first), self._read_for(self._shown[-1].last)
        return Period(earliest.first or datetime.date.min, self._clock.calendar.period_of(latest.last, self._step)[1])

    @cached_property
    def _days_listed(self) -> Period:
        if not self._shown:
            return Period(self._clock.calendar.today, self._clock.calendar.today)
        read = self._read_for(self._shown[0].first)
        return Period(min(self._shown[0].first, read.first or read.last), self._shown[-1].last)

    @property
    def _is_in_months(self) -> bool:
        if self._is_by_day:
            return False
        if self.grains:
            return self._grain.removeprefix("fiscal_") in MONTHS_IN
        first, last = self._shown[0]
        return first != last and (first.day == 1 or not self._shown[0].has_start)

    def _read_for(self, day: datetime.date) -> DaysRead[datetime.date]:
        """What is read for the period that holds a day."""
        first = last = day
        if not self._is_by_day:
            whole = Period(*self._clock.calendar.period_of(day, self._grain)) if self.grains else Period()
            first, last = common(self._shown, [whole])[0]
        return days_read(DATES, self._clock.calendar, self._shifts, first, last, self._is_in_months)

    def _spine(self) -> Period | None:
        name = self._clock.calendar.stated.time_spine
        if not name:
            return None
        return Clock(self._compilation, find_dimension(self._compilation, name, self._part.table), True).extent

    def _refuse_unclear(self) -> None:
        part, shifts = self._part, self._shifts
        about = f"`{part.aggregate.term}` is taken {shifts[0]}"
        for dimension in part.dimensions:
            if not dimension.is_same(part.time) and part.follows(dimension, part.time):
                cause = f"{about}, and `{dimension.term}` follows from its date without moving with it."
                raise EvoError(cause, "Use metric_time in its place, with a grain or a period.")
        is_open = self._allowed and not self._allowed[0].has_start
        if is_open and not self.grains and not any(shift.is_window for shift in shifts):
            raise EvoError(f"{about}, so it needs a period.", "Group by metric_time, or name one, such as 2026-03.")
        if not self._is_by_day:
            grain, start_of = self._grain, self._clock.calendar.start_of
            for before, after in zip(self._shown, self._shown[1:]):
                if not grain or start_of(DATES, before.last, grain) == start_of(DATES, after.first, grain):
                    cause = f"{about}, and the conditions on its time leave a gap within a period."
                    raise EvoError(cause, "Group by metric_time at a finer grain, or ask for one range.")

    def describe(self) -> None:
        account = self._compilation.account
        read = f" ({self._days_read})" if self._shown and not self.grains else ""
        for leaf in self._part.leaves:
            account.say("Time", f"{leaf.aggregate.term} {', then '.join(map(str, self._shifts))}{read}")
        extent = self._clock.extent
        if self._shown and extent and self._days_read.has_start and self._days_read.first < extent.first:
            account.say("Caveats", f"{self._clock.name} starts on {extent.first}, and earlier days were called for")


def _days_of(restriction: Restriction) -> list[Period]:
    where = restriction.where
    if where.op == "!=" and where.values == [None]:
        return [Period()]
    if restriction.days is None or restriction.keeps_null:
        cause = f"The condition on `{where.term}` names no whole days, which an offset, a window and `fill` need."
        raise EvoError(cause, "Give a day or a period.")
    return restriction.days
