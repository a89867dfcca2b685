"""What must not be added across a column: a balance takes one date's value, and anything else is refused."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from sqlglot import exp

from evo.errors import EvoError, QueryError
from evo.graph.describe import clip
from evo.graph.requirements import table_filters
from evo.metrics.aggregates import Aggregate, balance_rule
from evo.metrics.applied import how_to_lift
from evo.metrics.dimensions import Dimension, of_column
from evo.metrics.part_request import PartRequest
from evo.metrics.rows import RowSet
from evo.metrics.stored_dates import holds_dates
from evo.metrics.where import Restriction
from evo.metrics.windows import PeriodColumns
from evo.ontology.nodes import Constraint
from evo.sql.build import any_of, call, count_rows, is_null, number, query_as, select, verbatim
from evo.sql.datatypes import type_kind
from evo.wording import listed


class Balance:
    """Picks the dates of each period. `shift` gives rows their periods, and `restrictions` are those that it leaves."""

    def __init__(
        self,
        part: PartRequest,
        rule: Constraint,
        restrictions: Sequence[Restriction],
        shift: Callable[[RowSet], PeriodColumns],
    ) -> None:
        self._part, self._rule, self._restrictions, self._shift = part, rule, restrictions, shift
        self._compilation = part.compilation
        self._date = of_column(part.compilation.graph, part.table, rule.columns[0])
        self._per = [of_column(part.compilation.graph, part.table, name) for name in rule.per]
        self._clock = part.clock(self._date) if holds_dates(part.compilation, self._date) else None

    def pick(self, rows: RowSet, period: exp.Expr | None) -> exp.Expr | None:
        """Keeps the rows of the dates that count. For an average, it returns how many dates their period has."""
        compilation, rule = self._compilation, self._rule
        self._refuse_unclear()
        dates, keys = self._dates()
        name = compilation.cte("dates", dates)
        on: list[exp.Expr] = [compilation.column(name, "taken").eq(self._date_sql(rows))]
        if period:
            on.append(compilation.column(name, "period").eq(period))
        for position, column in enumerate(self._per):
            own, theirs = rows.value(column), compilation.column(name, f"per{position + 1}")
            both_null = [] if self._part.aggregate.metricflow else [exp.and_(is_null(own), is_null(theirs))]
            on.append(any_of([theirs.eq(own), *both_null]))
        rows.add_join(verbatim(name), on)
        self._warn_of_double_load(rows, period)
        self._describe(name, is_one_date=not keys and rule.take != "average")
        return compilation.column(name, "dates") if rule.take == "average" else None

    def _dates(self) -> tuple[exp.Select, list[str]]:
        """The query of the dates that count, and the names of the columns by which each has its own."""
        part, compilation, date = self._part, self._compilation, self._date
        rows = part.no_rows_yet()
        if part.aggregate.metricflow:
            part.narrow(rows, self._restrictions, part.required)
        else:
            # Were the other conditions to count, an account that has left would keep its last balance.
            graph = compilation.graph
            on_the_date = [each for each in part.required if graph.usage(each[0]).columns == date.columns]
            on_time = [each for each in self._restrictions if part.follows(each.dimension, date)]
            part.narrow(rows, on_time, [*table_filters(graph, part.table), *on_the_date])
        periods = self._shift(rows)
        keys = {f"per{position + 1}": rows.value(column) for position, column in enumerate(self._per)}
        if periods.key:
            keys["period"] = periods.key
        else:
            of_time = (group for group in part.groups if part.follows(group, date))
            keys |= {f"d{position + 1}": part.group_sql(rows, group) for position, group in enumerate(of_time)}
        outputs = [compilation.named(value, name) for name, value in keys.items()]
        if self._rule.take != "average":
            taken = call("MAX" if self._rule.take == "last" else "MIN", self._date_sql(rows))
            return rows.select([*outputs, compilation.named(taken, "taken")], groups=len(keys)), list(keys)
        distinct = rows.select([*outputs, compilation.named(self._date_sql(rows), "taken")], distinct=True)
        columns = [compilation.column("d", name) for name in keys]
        dates = compilation.named(exp.Window(this=count_rows(), partition_by=columns, over="OVER"), "dates")
        source = query_as(distinct, "d", compilation.dialect)
        return select([*columns, compilation.column("d", "taken"), dates], source), list(keys)

    def _warn_of_double_load(self, rows: RowSet, period: exp.Expr | None) -> None:
        """Rows of one date that share their key or, with no such key, all but their id."""
        compilation, table = self._compilation, self._part.table
        graph, key = compilation.graph, compilation.graph.key_of(table)
        if self._part.aggregate.metricflow or rows.may_repeat:
            return
        if self._date.columns[0] not in key:
            named = map(table.column, graph.catalog(table.source).columns[table])
            others = (column for column in named if column in graph.column_terms and column not in key)
            key = tuple(each for each in others if type_kind(graph.type_of(each), compilation.dialect) != "opaque")
        values = [*filter(None, [period]), *(rows.value(of_column(graph, table, column.name)) for column in key)]
        with suppress(QueryError):
            if compilation.ask(rows.select(values, len(values)).having(count_rows() > number(1))):
                names = listed((column.name for column in key), 6)
                message = f"Some rows of {table} come twice, with the same {names}, and both were added."
                compilation.account.warn("repeated_rows", self._rule.id, f"{message} Was a snapshot loaded twice?")

    def _date_sql(self, rows: RowSet) -> exp.Expr:
        value = rows.value(self._date)
        return self._clock.exact(value) if self._clock else value

    def _refuse_unclear(self) -> None:
        part, rule, clock = self._part, self._rule, self._clock
        for aggregate in (leaf.aggregate for leaf in part.leaves):
            if rule.take == "average" and not aggregate.adds_up:
                cause = f"`{rule.id}` averages `{aggregate.term}` over time, but it is no plain sum or count."
                raise EvoError(cause, f"In its place, define ROLLING({{{aggregate.term}}}, '1 day', 'average').")
        if self._per or not clock or self._date.own_grain or not clock.has_times:
            return
        rows = part.no_rows_yet(self._compilation.aside())
        value = rows.value(self._date)
        instants = call("COUNT", exp.Distinct(expressions=[value]))
        if self._compilation.ask(rows.select([clock.day(value)], groups=1).having(instants > number(1))):
            cause = f"{clock.name} has several times on one day, so it is not clear which rows make one balance."
            fix = f"Give `{rule.id}` an account's columns as `per`."
            raise EvoError(cause, f"{fix} Or, if each account has one row a day, give the date's term `grain: day`.")

    def _describe(self, dates: str, is_one_date: bool) -> None:
        compilation, rule = self._compilation, self._rule
        words = f"the average over each period's dates in {self._date.columns[0].name}"
        if rule.take != "average":
            whose = f" for each {' and '.join(rule.per)}" if rule.per else ""
            words = f"taken on the {rule.take} {self._date.columns[0].name} of each period{whose}"
        if is_one_date:
            ((taken,),) = compilation.ask(select([compilation.column(dates, "taken")], verbatim(dates)))
            words += f", which is {str(taken).removesuffix(' 00:00:00')}" if taken else ""
        for leaf in self._part.leaves:
            compilation.account.say("Time", f"{leaf.aggregate.term} is a balance, {words}")


def check_additive(part: PartRequest, rows: RowSet, groups: Sequence[exp.Expr]) -> None:
    """Refuses a request that adds across what a rule forbids. If the rule is a doubtful draft, it only warns."""
    compilation = part.compilation
    for aggregate in (leaf.aggregate for leaf in part.leaves):
        for rule in aggregate.not_additive:
            if rule is balance_rule(aggregate):
                continue
            columns = (of_column(compilation.graph, part.table, name) for name in rule.columns)
            across = next((column for column in columns if is_mixed(part, rows, groups, column)), None)
            if across and compilation.applied.holds(rule):
                _object(part, aggregate, rule, f"{part.table}.{across.columns[0].name}")


def is_mixed(part: PartRequest, rows: RowSet, groups: Sequence[exp.Expr], column: Dimension) -> bool:
    """Whether some group holds several of a column's values."""
    if any(group.is_same(column) and not group.grain for group in part.groups):
        return False
    values = call("COUNT", exp.Distinct(expressions=[rows.value(column)]))
    try:
        return bool(part.compilation.ask(rows.select([*groups, values], len(groups)).having(values > number(1))))
    except QueryError:
        return True


def _object(part: PartRequest, aggregate: Aggregate, rule: Constraint, column: str) -> None:
    keep_apart = f"Group by {column}, or hold it to one value."
    if rule.status == "active":
        cause = f"`{aggregate.term}` must not be added across {column}. {clip(rule.statement)}"
        raise EvoError(cause, f"{keep_apart} For a balance, give the rule `take: last`. {how_to_lift(rule)}")
    cause = f"This adds `{aggregate.term}` across {column}, against the draft rule `{rule.id}`. {clip(rule.statement)}"
    location = part.compilation.served.revision.locations.get(rule.key)
    settle = f"Set the rule's status{f' in {location.file}' if location else ''} to `active` or `rejected`."
    if rule.take:
        fix = f"{settle} Once it is active, a period has its {rule.take} value."
        raise EvoError(cause, f"{keep_apart} {fix} {how_to_lift(rule)}")
    part.compilation.account.warn("not_additive", rule.id, f"{cause} {keep_apart} {settle}")
