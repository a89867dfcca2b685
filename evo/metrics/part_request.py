"""A request as it holds for the aggregates that read the same rows: its names resolved from their table."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from sqlglot import exp

from evo.errors import EvoError, QueryError
from evo.graph.requirements import required_filters
from evo.metrics.aggregates import Aggregate
from evo.metrics.applied import Required
from evo.metrics.clock import Clock
from evo.metrics.compilation import Compilation
from evo.metrics.dimensions import Dimension, find_dimension, of_column, without_grain
from evo.metrics.formulas import Leaf
from evo.metrics.metric_time import is_metric_time, is_timeless, time_of
from evo.metrics.periods import Period, parse_period
from evo.metrics.request import Where
from evo.metrics.rows import Bind, RowSet
from evo.metrics.stored_dates import holds_dates
from evo.metrics.where import Restriction
from evo.ontology.names import Table
from evo.ontology.nodes import Constraint
from evo.sql.build import all_of, any_of, call, is_null, number
from evo.text.english import vocabulary
from evo.text.identifiers import words

CALENDAR_WORDS = vocabulary("year yr quarter qtr month week period fiscal fy")


class UndatedGrainError(EvoError):
    """A request has a grain and groups by no date, and only `metric_time` can be meant."""

    def __init__(self, grain: str) -> None:
        super().__init__(f"Nothing can be cut to a {grain}.", "Group by metric_time, or by a term that holds dates.")


class PartRequest:
    def __init__(self, compilation: Compilation, leaves: Sequence[Leaf]) -> None:
        self.compilation, self.leaves = compilation, leaves
        aggregates = [leaf.aggregate for leaf in leaves]
        # The one that a refusal is about.
        self.aggregate: Aggregate = next((each for each in aggregates if not each.ignores_repeats), aggregates[0])
        self.table, self.shifts = self.aggregate.table, leaves[0].shifts
        self.has_read_a_history = False  # As of a day, for want of a date of its own.
        self._clocks: dict[tuple[Table, str], Clock] = {}

    @cached_property
    def time(self) -> Dimension:
        time = time_of(self.compilation, self.aggregate)
        self.compilation.account.say("Time", f"metric_time is {self.clock(time).name}")
        return time

    @cached_property
    def groups(self) -> list[Dimension]:
        """Each with the grain that it is cut to, if any."""
        compilation, grain = self.compilation, self.compilation.request.grain
        groups = [self.dimension(name) for name in compilation.request.by]
        dated = [group for group in groups if (grain or group.grain) and holds_dates(compilation, group)]
        uncut = next((group.grain for group in groups if group.grain and group not in dated), None)
        if grain and not dated and not uncut and self._has_one_time():
            raise UndatedGrainError(grain)
        if uncut or (grain and not dated):
            fix = "Group by metric_time, or by a term that holds dates."
            raise EvoError(f"Nothing can be cut to a {uncut or grain}.", fix)
        return [replace(group, grain=group.grain or (grain if group in dated else group.own_grain)) for group in groups]

    @cached_property
    def restrictions(self) -> list[Restriction]:
        compilation, metricflow = self.compilation, self.aggregate.metricflow
        conditions = (where for where in compilation.request.where if where not in self.as_of_conditions)
        return [Restriction(compilation, where, self.dimension(where.term), metricflow) for where in conditions]

    @cached_property
    def as_of_conditions(self) -> list[Where]:
        """For a table with no date, a condition on `metric_time` can only say when a history is to be read."""
        compilation = self.compilation
        named = [where for where in compilation.request.where if is_metric_time(compilation, where.term, self.table)]
        return named if named and is_timeless(compilation, self.aggregate) else []

    @property
    def dimensions(self) -> list[Dimension]:
        return [*self.groups, *(restriction.dimension for restriction in self.restrictions)]

    @property
    def required(self) -> list[Required]:
        """The filters of the metrics, and those of the terms that the request uses."""
        of_terms = (required_filters(self.compilation.graph, each.term, each.table) for each in self.dimensions)
        return [*self.aggregate.filters, *(required for some in of_terms for required in some)]

    def clock(self, dimension: Dimension) -> Clock:
        key = dimension.table, dimension.sql
        if key not in self._clocks:
            self._clocks[key] = Clock(self.compilation, dimension, self.aggregate.metricflow)
        return self._clocks[key]

    def no_rows_yet(self, compilation: Compilation | None = None) -> RowSet:
        """All of the table, to which the caller adds tests."""
        first = self.aggregate
        return RowSet(
            compilation or self.compilation,
            first.table,
            first.term,
            via=first.via,
            as_of=self._as_of,
            may_repeat=first.ignores_repeats,
        )

    def narrow(self, rows: RowSet, restrictions: Iterable[Restriction], required: Iterable[Required]) -> None:
        for restriction in restrictions:
            require = rows.require_period if restriction.is_on_time else rows.require
            require(restriction.sql, restriction.dimension)
        rows.obey(required)
        rows.obey_far_filters()

    def group_sql(self, rows: RowSet, group: Dimension) -> exp.Expr:
        value = rows.value(group)
        return self.clock(group).label(value, group.grain) if group.grain else value

    def follows(self, dimension: Dimension, date: Dimension) -> bool:
        """Whether a dimension is only another way to say this date, as its month or a calendar table's column is."""
        if dimension.is_same(date) or (dimension.table == date.table and dimension.columns == date.columns):
            return True
        rows, router = self.no_rows_yet(self.compilation.aside()), self.compilation.router
        path = rows.path_to(dimension)
        if not dimension.sql or not router.is_safe(self.table, path):
            return False
        if any(pair[0] in date.columns for edge in path for pair in edge.pairs if len(edge.pairs) == 1):
            return True
        names = {word for column in dimension.columns for word in words(column.name)}
        if self.aggregate.metricflow or not (names & CALENDAR_WORDS or holds_dates(self.compilation, dimension)):
            return False
        values = call("COUNT", exp.Distinct(expressions=[rows.value(dimension)]))
        day = self.clock(date).day(rows.value(date)) if holds_dates(self.compilation, date) else rows.value(date)
        try:
            return not self.compilation.ask(rows.select([day], groups=1).having(values > number(1)))
        except QueryError as error:
            cause = f"It could not be tested whether `{dimension.term}` follows from `{date.term}`. {error.cause}"
            raise QueryError(cause, "Use metric_time in its place.") from None

    def dimension(self, name: str) -> Dimension:
        if is_metric_time(self.compilation, name, self.table):
            return replace(self.time, grain=without_grain(name)[1])
        return find_dimension(self.compilation, name, self.table)

    def _has_one_time(self) -> bool:
        """Whether the conditions name no other date than the metric's own."""
        time = self.time
        return all(each.dimension.is_same(time) for each in self.restrictions if each.is_on_time)

    def _as_of(self, rows: RowSet, history: Constraint, table: Table, bind: Bind) -> exp.Expr:
        moment = self._moment_of_versions(rows, table)
        columns = (of_column(self.compilation.graph, table, name) for name in history.valid)
        clocks = (Clock(self.compilation.aside(), column, self.aggregate.metricflow) for column in columns)
        start, end = (clock.exact(bind(clock.dimension.sql)) for clock in clocks)
        return all_of([start <= moment, any_of([moment < end, is_null(end)])])

    def _moment_of_versions(self, rows: RowSet, table: Table) -> exp.Expr:
        compilation, say = self.compilation, self.compilation.account.say
        if is_timeless(compilation, self.aggregate):
            day = self._as_of_day()
            say("Time", f"{table.name} as it was at the end of {day}")
            self.has_read_a_history = True
            return compilation.dates.literal(datetime.datetime.combine(day, datetime.time(23, 59, 59)))
        try:
            time = self.time
        except EvoError as error:
            raise EvoError(f"{table} holds versions, and a time must pick one. {error.cause}", error.fix) from None
        if time.table == table != self.table:
            raise EvoError(f"The time of `{rows.owner}` is in {table}, which holds versions.", "Use a date of its own.")
        say("Time", f"{table.name} as it was at each row's {self.clock(time).name}")
        return self.clock(time).exact(rows.value(time))

    def _as_of_day(self) -> datetime.date:
        calendar = self.compilation.calendar
        if not self.as_of_conditions:
            return calendar.today
        where, *others = self.as_of_conditions
        period = parse_period(where.value, calendar) if where.op in ("=", "<=") and not others else None
        if not isinstance(period, Period):
            cause = f"{self.table} has no date, so metric_time can only say when its history is read."
            raise EvoError(cause, "Give one period, as in metric_time = 2026-03.")
        return period.last
