"""One date or timestamp, as the team's calendar reads it."""

import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from sqlglot import exp

from evo.errors import EvoError
from evo.graph.describe import clip
from evo.metrics.applied import how_to_lift
from evo.metrics.compilation import Compilation
from evo.metrics.dimensions import Dimension
from evo.metrics.periods import Period
from evo.metrics.request import finest
from evo.metrics.rows import RowSet
from evo.metrics.stored import answers_about, ask_about
from evo.metrics.stored_dates import stored_dates
from evo.metrics.team_calendar import TeamCalendar, merged
from evo.ontology.calendar_fields import zone_named_in
from evo.ontology.nodes import Constraint
from evo.sql.build import all_of, any_of, call, number
from evo.sql.capabilities import capabilities_of
from evo.sql.dates import DATES

COMPARISONS: dict[str, type[exp.Expr]] = {
    "=": exp.EQ,
    "!=": exp.NEQ,
    "<": exp.LT,
    "<=": exp.LTE,
    ">": exp.GT,
    ">=": exp.GTE,
}
# Where an engine knows no zones, a zone's changes are spelt out for these years at most.
_CHANGES_FROM, _CHANGES_UNTIL = datetime.datetime(1970, 1, 1), datetime.datetime(2070, 1, 1)


class Clock:
    """Each method takes the dimension as it is bound to some rows. With `metricflow`, it is read as MetricFlow does."""

    def __init__(self, compilation: Compilation, dimension: Dimension, metricflow: bool = False) -> None:
        self.dimension, self._compilation, self._dates = dimension, compilation, compilation.dates
        self._stored = stored_dates(compilation, dimension)
        stated = merged(compilation.calendar.stated, self._rules(dimension.table.id))
        stated = merged(stated, self._rules(dimension.term))
        self._metricflow = metricflow
        self.calendar = TeamCalendar(replace(stated, time_zone="", week_starts=None) if metricflow else stated)
        self._stored_in = "UTC" if self._stored.read_in_utc else stated.stored_in or "UTC"
        is_zoned = self._stored.read_in_utc is not None and not self._stored.is_text
        self._needs_zoned = is_zoned and not capabilities_of(compilation.dialect).mixes_zoned_times

    @property
    def name(self) -> str:
        columns = self.dimension.columns
        return f"{columns[0].table.name}.{columns[0].name}" if len(columns) == 1 else self.dimension.term

    @property
    def is_shifted(self) -> bool:
        return self._zone not in ("", self._stored_in)

    def local(self, value: exp.Expr) -> exp.Expr:
        """The date, or the time on the team's clocks."""
        moment = self._moment(value)
        if not self.is_shifted:
            return moment
        if self._dates.knows_zones:
            return self._dates.between_zones(moment, self._stored_in, self._zone)
        *earlier, (_, minutes) = self._offsets()
        cases = [exp.If(this=self._comparable(moment) < self._dates.literal(end), true=number(n)) for end, n in earlier]
        ahead = exp.Case(ifs=cases, default=number(minutes)) if cases else number(minutes)
        return self._dates.add_minutes(moment, ahead)

    def exact(self, value: exp.Expr) -> exp.Expr:
        """The local time, in a form that can be compared with another clock's."""
        grain = self.dimension.own_grain
        if self._needs_zoned and not grain and not self._zone:
            return self._dates.in_utc(value.copy())
        return self._comparable(self.label(value, grain) if grain else self.local(value))

    def day(self, value: exp.Expr) -> exp.Expr:
        local = self.local(value)
        return self._dates.start_of(local, "day") if self._stored.has_time else local

    def label(self, value: exp.Expr, grain: str) -> exp.Expr:
        self.refuse_finer(grain)
        return self.day(value) if grain == "day" else self.calendar.label(self._dates, self.local(value), grain)

    def refuse_finer(self, grain: str) -> None:
        own = self.dimension.own_grain
        if own and finest([own, grain]) != own:
            cause = f"Each value of `{self.dimension.term}` stands for a {own}, so it cannot be cut to a {grain}."
            raise EvoError(cause, f"Ask for a {own}, or for more.")

    def within(self, value: exp.Expr, periods: Sequence[Period]) -> exp.Expr:
        """The test that a value is on one of these days. The bounds are converted, so that an index can be used."""
        if len(periods) > 1 and all(period.first == period.last for period in periods):
            return exp.In(this=self.day(value), expressions=[self._dates.literal(period.first) for period in periods])
        tests = []
        for period in periods:
            bounds = [self._bound(value, ">=", period.first)] if period.has_start else []
            if period.has_end:
                bounds.append(self._bound(value, "<", DATES.add_days(period.last, 1)))
            tests.append(all_of(bounds) if bounds else self._bound(value, ">=", datetime.date.min))
        return any_of(tests) if tests else exp.false()

    def compared(self, value: exp.Expr, op: str, instant: datetime.datetime) -> exp.Expr:
        if instant.year in (datetime.MINYEAR, datetime.MAXYEAR):
            instant = instant.replace(tzinfo=None)  # It stands for "never", and may not exist in another zone.
        elif self._zone and not instant.tzinfo:
            instant = instant.replace(tzinfo=ZoneInfo(self._zone))
        if self._needs_zoned and not instant.tzinfo:
            instant = instant.replace(tzinfo=datetime.UTC)
        if not instant.tzinfo:
            left = self._comparable(self._stored.read(value))
        elif self._stored.read_in_utc and self._dates.knows_zones and not self._stored.is_text:
            left, instant = value.copy(), instant.astimezone(datetime.UTC)
        else:
            left = self._comparable((self._stored.read_in_utc or self._stored.read)(value))
            instant = instant.astimezone(ZoneInfo(self._stored_in)).replace(tzinfo=None)
        return COMPARISONS[op](this=left, expression=self._dates.literal(instant))

    @cached_property
    def extent(self) -> Period | None:
        """The first and the last day in all of the table."""
        if not self._stored_extent:
            return None
        first, last = (self._to_local(moment).date() for moment in self._stored_extent)
        return Period(first, last)

    @cached_property
    def grain(self) -> str:
        """The period that each value stands for: as declared, or a month if every value is the first day of one."""
        if self.dimension.own_grain or not self.extent or self.extent.first == self.extent.last:
            return self.dimension.own_grain or "day"
        if (self.extent.first.day, self.extent.last.day) != (1, 1):
            return "day"

        def other_days(rows: RowSet, value: exp.Expr) -> exp.Select:
            return rows.select([value]).where(self.day(value).neq(self._dates.start_of(self.local(value), "month")))

        return "day" if ask_about(self._compilation, self.dimension, other_days) else "month"

    @cached_property
    def has_times(self) -> bool:
        """Whether any value is other than midnight. Dates are often kept as timestamps, and must not be shifted."""

        def with_a_time(rows: RowSet, value: exp.Expr) -> exp.Select:
            moment = (self._stored.read_in_utc or self._stored.read)(value)
            midnight = self._comparable(self._dates.start_of(moment, "day"))
            return rows.select([value]).where(self._comparable(moment).neq(midnight))

        return self._stored.has_time and bool(ask_about(self._compilation, self.dimension, with_a_time))

    @cached_property
    def _zone(self) -> str:
        """The zone that values are brought to, if any."""
        zone, account = self.calendar.stated.time_zone, self._compilation.account
        if not self._stored.has_time or self._metricflow:
            return ""
        if not zone:
            self._refuse_zone_in_words()
            if self._stored.read_in_utc:
                own = "as it is written, whatever its offset" if self._stored.is_text else "in the source's time zone"
                account.say("Time", f"{self.name} is cut {own}")
            return ""
        if not self.has_times:
            return "UTC" if self._stored.read_in_utc else ""
        read_as = "" if self._stored.read_in_utc or zone == self._stored_in else f"read as {self._stored_in} and "
        account.say("Time", f"{self.name} is {read_as}cut in {zone}")
        return zone

    def _refuse_zone_in_words(self) -> None:
        table, graph = self.dimension.table, self._compilation.graph
        for rule in (*graph.wide_rules(table), *self._conventions(table.id), *self._conventions(self.dimension.term)):
            zone = zone_named_in(rule.statement) if rule.kind == "convention" and not rule.mined else None
            if zone and self.has_times and self._compilation.applied.holds(rule):
                cause = f"`{rule.id}` names a time zone, but only in words, so {self.name} cannot be cut by it."
                fix = f"Give that rule `calendar: {{time_zone: {zone}}}`, with `stored_in` if they are not kept in UTC."
                raise EvoError(f"{cause} {clip(rule.statement)}", f"{fix} It can be cut as stored. {how_to_lift(rule)}")

    def _conventions(self, term: str) -> list[Constraint]:
        return [rule for rule in self._compilation.graph.constraints_of(term) if rule.kind == "convention"]

    def _rules(self, term: str) -> list[Constraint]:
        return [rule for rule in self._conventions(term) if rule.calendar]

    def _moment(self, value: exp.Expr) -> exp.Expr:
        read = self._stored.read_in_utc if self._zone and self._stored.read_in_utc else self._stored.read
        return read(value.copy())

    def _comparable(self, moment: exp.Expr) -> exp.Expr:
        """As text, one instant has several spellings."""
        if capabilities_of(self._dates.dialect).has_date_types:
            return moment.copy()
        return self._dates.add_minutes(moment, number(0))

    def _bound(self, value: exp.Expr, op: str, day: datetime.date) -> exp.Expr:
        if self._needs_zoned or (self._zone and day > datetime.date.min):
            return self.compared(value, op, datetime.datetime.combine(day, datetime.time()))
        return COMPARISONS[op](this=self._moment(value), expression=self._dates.literal(day))

    @cached_property
    def _stored_extent(self) -> tuple[datetime.datetime, datetime.datetime] | None:
        def ends(rows: RowSet, value: exp.Expr) -> exp.Select:
            return rows.select([call("MIN", self._moment(value)), call("MAX", self._moment(value))])

        found = [row for (row,) in answers_about(self._compilation, self.dimension, ends) if row[0] is not None]
        if not found:
            return None
        earliest = min(_as_moment(first, datetime.datetime.min) for first, _ in found)
        return earliest, max(_as_moment(last, datetime.datetime.max) for _, last in found)

    def _to_local(self, moment: datetime.datetime) -> datetime.datetime:
        if not self._zone or moment.year in (datetime.MINYEAR, datetime.MAXYEAR):
            return moment
        return moment.replace(tzinfo=ZoneInfo(self._stored_in)).astimezone(ZoneInfo(self._zone)).replace(tzinfo=None)

    def _offsets(self) -> Iterator[tuple[datetime.datetime, int]]:
        """How many minutes the team's clocks are ahead of the stored time, each with when that ends."""

        def ahead(moment: datetime.datetime) -> int:
            return round((self._to_local(moment) - moment).total_seconds() / 60)

        first, last = self._stored_extent or (_CHANGES_FROM, _CHANGES_FROM)
        moment = min(max(first, _CHANGES_FROM), _CHANGES_UNTIL).replace(minute=0, second=0, microsecond=0)
        minutes = ahead(moment)
        while moment < min(last, _CHANGES_UNTIL):
            is_same_tomorrow = ahead(moment + datetime.timedelta(days=1)) == minutes
            moment += datetime.timedelta(days=1) if is_same_tomorrow else datetime.timedelta(minutes=15)
            if ahead(moment) != minutes:
                yield moment, minutes
                minutes = ahead(moment)
        yield datetime.datetime.max, minutes


def _as_moment(value: Any, otherwise: datetime.datetime) -> datetime.datetime:
    """A date as a driver gives it. `otherwise` stands for one that Python lacks, such as infinity."""
    match = re.match(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d)?", str(value))
    try:
        return datetime.datetime.fromisoformat(match[0] if match else "")
    except ValueError:
        return otherwise
