"""Which date `metric_time` is, for one aggregate."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from evo.errors import EvoError
from evo.metrics.aggregates import Aggregate, balance_rule
from evo.metrics.compilation import Compilation
from evo.metrics.dimensions import Dimension, find_dimension, of_column, without_grain
from evo.metrics.request import METRIC_TIME
from evo.metrics.shard_unions import SHARD_DATE
from evo.metrics.stored_dates import holds_dates, holds_months
from evo.ontology.names import Table
from evo.sql.capabilities import capabilities_of
from evo.sql.datatypes import type_kind
from evo.sql.write import quote
from evo.wording import listed


def is_metric_time(compilation: Compilation, name: str, table: Table) -> bool:
    """A column that is really called so keeps its name."""
    has_such_a_column = compilation.graph.catalog(table.source).column(table, METRIC_TIME)
    return without_grain(name)[0].lower() == METRIC_TIME and not has_such_a_column


def time_of(compilation: Compilation, aggregate: Aggregate) -> Dimension:
    graph, table = compilation.graph, aggregate.table
    if asked := asked_times(compilation, table):
        return _checked(compilation, aggregate, next(iter(asked.values())))
    if name := _stated_time(compilation, aggregate):
        is_a_column = graph.catalog(table.source).column(table, name)
        stated = of_column(graph, table, name) if is_a_column else find_dimension(compilation, name, table)
        return _checked(compilation, aggregate, stated)
    dates = _dates_of(compilation, table)
    named = list(_named(compilation, table))
    chosen = dates if len(dates) == 1 else [date for date in dates if any(map(date.is_same, named))]
    if len(chosen) == 1:
        return chosen[0]
    names = listed((date.columns[0].name for date in dates), 8)
    cause = f"`{aggregate.term}` has no time, and {table} has {f'several dates: {names}' if dates else 'no date'}."
    raise EvoError(cause, "Name the date with `time` in the request, or record it as `time` on the metric.")


def is_timeless(compilation: Compilation, aggregate: Aggregate) -> bool:
    table = aggregate.table
    is_named = asked_times(compilation, table) or _stated_time(compilation, aggregate)
    return not is_named and not _dates_of(compilation, table)


def asked_times(compilation: Compilation, table: Table) -> dict[str, Dimension]:
    """Those of the request's `time` that are on this table or, failing that, on one that its rows lead to."""
    found = {name: find_dimension(compilation, name, table) for name in compilation.request.time}
    own = {name: date for name, date in found.items() if date.table == table}
    fitting = own or {name: date for name, date in found.items() if compilation.router.safe_paths(table, date.table)}
    if len({date.term for date in fitting.values()}) > 1:
        raise EvoError(f"Several dates in `time` fit {table}: {', '.join(fitting)}.", "Give one for each table.")
    return fitting


def _stated_time(compilation: Compilation, aggregate: Aggregate) -> str:
    balance = balance_rule(aggregate)
    entity = compilation.graph.table_terms.get(aggregate.table)
    return aggregate.time or (balance.columns[0] if balance else "") or (entity.time if entity else "")


def _checked(compilation: Compilation, aggregate: Aggregate, time: Dimension) -> Dimension:
    if not holds_dates(compilation, time):
        raise EvoError(f"The time of `{aggregate.term}` is `{time.term}`, which holds no dates.", "Name a date.")
    return replace(time, grain=None)


def _dates_of(compilation: Compilation, table: Table) -> list[Dimension]:
    """Text is only read for dates where no column has a type for them, or the engine has none."""
    graph = compilation.graph
    columns = [of_column(graph, table, name) for name in graph.catalog(table.source).columns.get(table, ())]
    columns = [column for column in columns if column.term in graph.terms]
    typed = [column for column in columns if type_kind(column.type, compilation.dialect) in ("date", "timestamp")]
    if typed and capabilities_of(compilation.dialect).has_date_types:
        return typed
    dates = [column for column in columns if holds_dates(compilation, column)]
    if len(dates) > 1:  # A month beside a day is most often that day's.
        dates = [date for date in dates if not holds_months(compilation, date)] or dates
    return [shard_date(compilation, table)] if not dates and table in compilation.families else dates


def shard_date(compilation: Compilation, table: Table) -> Dimension:
    """The date in the name of each row's shard."""
    sql, grain = quote(SHARD_DATE, compilation.dialect), compilation.families[table].grain
    return Dimension(table.id, table, sql, "DATE", (table.column(SHARD_DATE),), grain)


def _named(compilation: Compilation, table: Table) -> Iterator[Dimension]:
    request = compilation.request
    for name in (*request.by, *(where.term for where in request.where)):
        with suppress(EvoError):  # `metric_time` is no term, and any other fault is reported where the name is used.
            yield find_dimension(compilation, name, table)
