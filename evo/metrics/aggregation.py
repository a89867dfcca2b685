"""One GROUP BY: the aggregates that read the same rows, under the request's conditions and the ontology's rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from sqlglot import exp

from evo.errors import EvoError
from evo.metrics.additivity import Balance, check_additive
from evo.metrics.aggregates import balance_rule
from evo.metrics.applied import each_value
from evo.metrics.caveats import add_caveats
from evo.metrics.formulas import Leaf
from evo.metrics.join_trials import refuse_repeats, warn_of_unmatched
from evo.metrics.like_metricflow import is_of_dbt, refuse_shared_path
from evo.metrics.part_request import PartRequest
from evo.metrics.rows import RowSet, unqualified
from evo.metrics.shards import check_shards
from evo.metrics.snapshots import say_if_over_snapshots
from evo.metrics.windows import PeriodColumns, Timeline
from evo.ontology.nodes import Take
from evo.sql.build import call, query_as, select


@dataclass(frozen=True)
class Aggregation:
    """Dimensions and aggregates as SQL, and the way to select them from their rows."""

    groups: list[exp.Expr]
    values: dict[Leaf, exp.Expr]
    select: Callable[[Sequence[exp.Expr]], exp.Select]  # Its first outputs must be the groups.


def aggregate(part: PartRequest, timeline: Timeline | None) -> Aggregation:
    """`timeline` is needed if the part has an offset or a window."""
    compilation, rows = part.compilation, part.no_rows_yet()
    shifting = timeline if part.shifts else None
    shift = shifting.shift if shifting else _unshifted
    restrictions = [each for each in part.restrictions if not shifting or each not in shifting.restrictions]
    groups = [part.group_sql(rows, group) for group in part.groups]
    values = {leaf: rows.aggregated(leaf.aggregate.sql, leaf.aggregate.term) for leaf in part.leaves}
    part.narrow(rows, restrictions, part.required)
    if part.as_of_conditions and not part.has_read_a_history:
        cause = f"`{part.aggregate.term}` has no time, and {part.table} has no date."
        raise EvoError(cause, "Name the date of a joined table with `time`, or remove the condition on metric_time.")
    _refuse_contradictions(part, rows)
    if part.aggregate.metricflow:
        refuse_shared_path(part, rows)
    periods = shift(rows)
    groups = [periods.groups.get(position, group) for position, group in enumerate(groups)]
    check_shards(part, rows)
    refuse_repeats(compilation, rows)
    rule = balance_rule(part.aggregate)
    if rule and compilation.applied.applies(rule):
        dates = Balance(part, rule, restrictions, shift).pick(rows, periods.key)
        if dates:
            values = {leaf: _divided(value, call("MAX", dates)) for leaf, value in values.items()}
    daily_key = [periods.key] if shifting and shifting.daily and periods.key else []
    check_additive(part, rows, [*groups, *daily_key])
    say_if_over_snapshots(part, rows, [*groups, *daily_key])
    warn_of_unmatched(compilation, rows)
    add_caveats(part, rows, groups)
    for restriction in part.restrictions:
        compilation.account.say("Filters", str(restriction))
    if shifting:
        shifting.describe()
    whole = Aggregation([*groups, *daily_key], values, partial(rows.select, groups=len(groups) + len(daily_key)))
    return _from_daily(part, whole, shifting.daily) if shifting and shifting.daily else whole


def _unshifted(rows: RowSet) -> PeriodColumns:
    return PeriodColumns({})


def _divided(value: exp.Expr, by: exp.Expr) -> exp.Expr:
    return exp.paren(exp.Div(this=exp.cast(value, "DOUBLE"), expression=by, typed=True, safe=True))


def _refuse_contradictions(part: PartRequest, rows: RowSet) -> None:
    dialect, applied = part.compilation.dialect, part.compilation.applied
    obeyed = [required for required in rows.obeyed if not is_of_dbt(part, required)]
    for restriction in part.restrictions:
        if any(table == restriction.dimension.table for _, table in obeyed):
            singles = (restriction.with_where(where) for where in each_value(restriction.where))
            tests = (single.sql(unqualified).sql(dialect) for single in singles)
            applied.refuse_contradiction(restriction.where, restriction.dimension.table, tests, obeyed)


def _from_daily(part: PartRequest, daily: Aggregation, take: Take) -> Aggregation:
    """From an aggregation whose last group is the day, to the first, last or average of its days in each period."""
    compilation = part.compilation
    if len(daily.groups) == len(part.groups):
        raise EvoError(f"`{part.aggregate.term}` has no days to take the {take} of.", "Group by metric_time.")
    names = [f"c{position + 1}" for position in range(len(daily.groups) + len(daily.values))]
    outputs = [compilation.named(value, name) for value, name in zip((*daily.groups, *daily.values.values()), names)]
    source = query_as(daily.select(outputs), "daily", compilation.dialect)
    columns = [compilation.column("daily", name) for name in names]
    *groups, day = columns[: len(daily.groups)]
    values, tests = dict(zip(daily.values, columns[len(daily.groups) :])), []
    if take == "average":
        values = {leaf: call("AVG", exp.cast(value, "DOUBLE")) for leaf, value in values.items()}
    else:
        end = exp.Window(this=call("MIN" if take == "first" else "MAX", day), partition_by=groups, over="OVER")
        source = query_as(select([*columns, compilation.named(end, "taken")], source), "daily", compilation.dialect)
        values = {leaf: call("MAX", value) for leaf, value in values.items()}
        tests = [day.eq(compilation.column("daily", "taken"))]
    return Aggregation(groups, values, partial(select, source=source, tests=tests, groups=len(groups)))
