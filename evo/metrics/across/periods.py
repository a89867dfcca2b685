"""Whether the sides of a request count the same days: by one calendar, in whole periods, and over the same span."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from evo.errors import EvoError, QueryError
from evo.metrics.account import Account
from evo.metrics.across.cadence import Cadence, cadence_of
from evo.metrics.aggregates import balance_rule
from evo.metrics.compilation import Compilation
from evo.metrics.dimensions import Dimension
from evo.metrics.metric_time import is_timeless
from evo.metrics.part_request import PartRequest
from evo.metrics.periods import Period, common
from evo.metrics.request import finest
from evo.metrics.shifts import days_read
from evo.metrics.team_calendar import TeamCalendar, moved_by
from evo.sql.dates import DATES

_OF_PERIODS = ("fiscal_year_starts", "fiscal_year_named", "week_starts", "today")
_YEAR_OF_DAYS = range(0, 371, 7)


def share_calendar(compilations: Sequence[Compilation]) -> list[str]:
    """Gives each source what any of their calendars says of periods. Returns the fields on which they disagree."""
    calendars = [compilation.calendar for compilation in compilations]
    said = {name: {getattr(each.stated, name) for each in calendars} - {None, ""} for name in _OF_PERIODS}
    shared = {name: next(iter(values)) for name, values in said.items() if len(values) == 1}
    if not said["today"]:
        shared["today"] = str(next((each for each in calendars if each.stated.time_zone), calendars[0]).today)
    for compilation in compilations:
        compilation.calendar = TeamCalendar(replace(compilation.calendar.stated, **shared))
    return [name for name, values in said.items() if len(values) > 1]


def dates_of(part: PartRequest) -> list[Dimension]:
    """The dates that a part is grouped by or limited on. Every part has them in the same order."""
    limited = [restriction.dimension for restriction in part.restrictions if restriction.is_on_time]
    return [*(group for group in part.groups if group.grain), *limited]


def check_whole_periods(parts: Sequence[PartRequest], account: Account) -> None:
    """A row that stands for a month cannot be shared out over weeks or days, so its month must be taken whole."""
    for part in parts:
        for date, what, periods in _periods_asked(part, parts):
            cadence = cadence_of(part, date)
            cut = cadence.grain != "day" and (periods is None or any(map(cadence.cuts, periods)))
            if not cut:
                continue
            name, grain = part.clock(date).name, cadence.grain
            example = cadence.period_of(next((each.first for each in periods or () if each.has_start), cadence.anchor))
            cause = f"{name} in {part.table.source} has one date a {grain}, and {what} takes part of a {grain}."
            fix = f"Ask for whole {grain}s, such as {example.first}..{example.last}."
            if not date.own_grain:
                fix += f" If each date stands only for its day, give `{date.term}` `grain: day`."
            if grain != "week":  # A week straddles two months, and teams live with that.
                raise EvoError(cause, fix)
            account.warn("partial_period", date.term, f"{cause} Each week is counted whole, on its date. {fix}")


def _periods_asked(
    part: PartRequest, parts: Sequence[PartRequest]
) -> Iterator[tuple[Dimension, str, list[Period] | None]]:
    """Each date of a part, with what cuts it into periods and some of those. An instant gives none."""
    for group in (group for group in part.groups if group.grain):
        calendar, start = part.clock(group).calendar, datetime.date(2024, 1, 3)
        periods = [Period(*calendar.period_of(DATES.add_days(start, n), group.grain or "")) for n in _YEAR_OF_DAYS]
        yield group, f"grouping by {(group.grain or '').replace('_', ' ')}", periods
    for position, own in enumerate(part.restrictions):
        # A date with a declared grain widens a condition for itself, so the other sides' reading counts too.
        readings = [other.restrictions[position].days for other in parts] if own.is_on_time else []
        for days in readings:
            yield own.dimension, f"the condition on `{own.where.term}`", days
    for shift in part.shifts:
        unit = shift.unit.removeprefix("fiscal_")
        if unit and shift.function != "AT_START":
            first = cadence_of(part, part.time).anchor
            moved = moved_by(DATES, first, shift.length or 1, unit)
            yield part.time, f"{shift.function} by {unit}s", [Period(first=moved)]


class _Span(NamedTuple):
    """The days that a part's table has dates for."""

    part: PartRequest
    date: Dimension
    days: Period
    cadence: Cadence

    def __str__(self) -> str:
        return f"{self.part.clock(self.date).name} in {self.part.table.source} runs {self.days}"


def check_same_span(parts: Sequence[PartRequest], account: Account) -> None:
    """Warns where one number takes in days for which only one side has data."""
    spans = [span for part in parts if (span := _span(part, account))]
    for short, long in permutations(spans, 2):
        is_a_pair = short.part.table.source != long.part.table.source and short.part.shifts == long.part.shifts
        if is_a_pair and _falls_short(short, long):
            one, other = sorted((short, long), key=lambda span: spans.index(span))
            message = f"The sides do not cover the same days: {one}, and {other}. {_how_to_even(one, other)}"
            account.warn("uneven_periods", one.date.term, message)


def _span(part: PartRequest, account: Account) -> _Span | None:
    aside = part if dates_of(part) or part.shifts else PartRequest(part.compilation.aside(), part.leaves)
    try:
        if not dates_of(part) and is_timeless(aside.compilation, part.aggregate):
            account.say("Caveats", f"{part.aggregate.term} has no date, so it may cover another period than the rest")
            return None
        date = next(iter(dates_of(part)), None) or aside.time
        extent, cadence = aside.clock(date).extent, cadence_of(aside, date)
    except EvoError as error:
        reason = "" if isinstance(error, QueryError) else f" {error}"
        message = f"The sides may not cover the same days, since those of `{part.aggregate.term}` are not known."
        account.warn("uneven_periods", part.aggregate.term, message + reason)
        return None
    if not extent:
        return None
    days = Period(cadence.period_of(extent.first).first, cadence.period_of(extent.last).last)
    return _Span(aside, date, days, cadence)


def _falls_short(short: _Span, long: _Span) -> bool:
    """Whether a row reads days that only `long` has. A period that `short` lacks whole is empty, and needs no word."""
    part = short.part
    calendar = part.clock(short.date).calendar
    grains = [group.grain for group in part.groups if group.grain and group.is_same(short.date)]
    missing = [Period(first=DATES.add_days(short.days.last, 1))] if short.days.has_end else []
    if short.days.has_start and not (balance_rule(part.aggregate) and balance_rule(long.part.aggregate)):
        missing.append(Period(last=DATES.add_days(short.days.first, -1)))
    read = [Period()]
    for restriction in part.restrictions:
        if restriction.days is not None and restriction.dimension.is_same(short.date):
            read = common(read, restriction.days)
    if part.shifts:
        read = [_shifted(part, calendar, period) for period in read]
    if grains and all(shift.function == "PRIOR" and _holds_whole(shift.unit, finest(grains)) for shift in part.shifts):
        read = common(read, [Period(*calendar.period_of(day, finest(grains))) for day in short.days])
    return bool(common(common(missing, [long.days]), read))


def _holds_whole(unit: str, grain: str) -> bool:
    """Whether a period of this grain, moved by this unit, is another such period."""
    return grain in (unit, "day") or (grain != "week" and finest([grain, unit]) == grain)


def _shifted(part: PartRequest, calendar: TeamCalendar, period: Period) -> Period:
    def read_for(day: datetime.date) -> tuple[datetime.date | None, datetime.date]:
        return days_read(DATES, calendar, part.shifts, day, day, True)

    first = read_for(period.first)[0] if period.has_start else None
    return Period(first or datetime.date.min, read_for(period.last)[1] if period.has_end else period.last)


def _how_to_even(one: _Span, other: _Span) -> str:
    shared = common([one.days], [other.days])
    for cadence in (one.cadence, other.cadence):
        shared = [whole for days in shared if (whole := _whole_within(days, cadence))]
    if not shared:
        return "They have no whole period in common."
    return f"Both cover metric_time = {shared[0].first}..{shared[0].last}."


def _whole_within(days: Period, cadence: Cadence) -> Period | None:
    start, end = cadence.period_of(days.first), cadence.period_of(days.last)
    first = days.first if start.first == days.first else DATES.add_days(start.last, 1)
    last = days.last if end.last == days.last else DATES.add_days(end.first, -1)
    return Period(first, last) if first <= last else None
