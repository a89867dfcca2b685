"""Several aggregations as one, by UNION ALL and a second GROUP BY.

Unlike a full outer join, that works on every engine, and matches NULL with NULL.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from sqlglot import exp

from evo.metrics.aggregates import balance_rule
from evo.metrics.aggregation import Aggregation
from evo.metrics.compilation import Compilation
from evo.metrics.formulas import Leaf
from evo.metrics.like_metricflow import refuse_retested
from evo.metrics.part_request import PartRequest
from evo.metrics.windows import Timeline
from evo.sql.build import call, number, query_as, select, union_all, verbatim
from evo.sql.capabilities import capabilities_of


class Part(NamedTuple):
    request: PartRequest
    aggregation: Aggregation
    filling: Timeline | None  # If its periods with no rows are added.


class Stack:
    def __init__(self, compilation: Compilation, parts: Sequence[Part]) -> None:
        self._compilation, self._parts = compilation, parts
        self._groups = [f"d{position + 1}" for position in range(len(compilation.request.by))]
        leaves = (leaf for part in parts for leaf in part.request.leaves)
        self._names = {leaf: f"m{index + 1}" for index, leaf in enumerate(leaves)}
        self._is_plain = len(parts) == 1 and not parts[0].filling
        # Only a formula of dbt's needs to know which parts have a row in a group.
        self._is_marked = len(parts) > 1 and any(leaf.aggregate.metricflow for leaf in self._names)

    def whole(self) -> Aggregation:
        if self._is_plain:
            return self._parts[0].aggregation
        compilation = self._compilation
        tables = [compilation.cte("part", self._query(part)) for part in self._parts]
        branches = [branch for index, table in enumerate(tables) for branch in self._branches(index, table)]
        if capabilities_of(compilation.dialect).types_unions_pairwise and len(branches) > 2:
            branches.insert(0, self._typed_and_empty(tables))
        groups = [compilation.column("p", name) for name in self._groups]
        source = query_as(union_all(branches), "p", compilation.dialect)
        values = {leaf: self._value(leaf) for leaf in self._names}
        return Aggregation(groups, values, partial(select, source=source, groups=len(groups)))

    def has_rows(self, leaves: list[Leaf]) -> exp.Expr | None:
        """What is NULL in a group where none of these has a row. None if there is no such group."""
        own = [index for index, part in enumerate(self._parts) if any(leaf in leaves for leaf in part.request.leaves)]
        if not self._is_marked or len(own) == len(self._parts):
            return None
        marks = [call("MAX", self._compilation.column("p", f"r{index + 1}")) for index in own]
        return call("COALESCE", *marks) if len(marks) > 1 else marks[0]

    def _query(self, part: Part) -> exp.Select:
        named, aggregation = self._compilation.named, part.aggregation
        groups = (named(group, name) for group, name in zip(aggregation.groups, self._groups))
        values = (named(value, self._names[leaf]) for leaf, value in aggregation.values.items())
        return aggregation.select([*groups, *values])

    def _branches(self, index: int, table: str) -> Iterator[exp.Select]:
        column, part = self._compilation.column, self._parts[index]
        groups = [column(table, name) for name in self._groups]
        values = {leaf: column(table, self._names[leaf]) for leaf in part.request.leaves}
        yield select(self._outputs(groups, values, [index]), verbatim(table))
        if part.filling:
            yield from self._empty_periods(index, table, part.filling)

    def _empty_periods(self, index: int, table: str, timeline: Timeline) -> Iterator[exp.Select]:
        """A row with no values for each period, in each group of the other dimensions."""
        compilation, request, periods = self._compilation, self._parts[index].request, timeline.periods()
        of_time = {at: compilation.column(periods, self._groups[at]) for at in timeline.grains}
        others = {at: compilation.column(table, name) for at, name in enumerate(self._groups) if at not in of_time}
        joins, tests = [], []
        if others and timeline.metricflow and not compilation.request.fill:
            # MetricFlow adds one row for a period that has none, and then tests it with the conditions on its groups.
            refuse_retested(request, [request.groups[at] for at in others])
            tested = (each for each in request.restrictions if not each.keeps_null)
            if any(each.dimension.is_same(request.groups[at]) for each in tested for at in others):
                return
            same = [compilation.column(table, self._groups[at]).eq(period) for at, period in of_time.items()]
            tests = [exp.Not(this=exp.Exists(this=select([number(1)], verbatim(table), tests=same)))]
            others = {at: exp.Null() for at in others}
        elif others:
            seen = select(list(others.values()), verbatim(table), distinct=True)
            joins = [exp.Join(this=query_as(seen, table, compilation.dialect), kind="CROSS")]
        groups = [(of_time | others)[at] for at in range(len(self._groups))]
        yield select(self._outputs(groups, {}, [index]), verbatim(periods), joins=joins, tests=tests)

    def _typed_and_empty(self, tables: list[str]) -> exp.Select:
        """A first branch with no rows, which gives every column its type."""
        column = self._compilation.column
        groups = [column("t0", name) for name in self._groups]
        values = {
            leaf: column(f"t{index}", self._names[leaf])
            for index, part in enumerate(self._parts)
            for leaf in part.request.leaves
        }
        first, *rest = (self._compilation.named(verbatim(table), f"t{index}") for index, table in enumerate(tables))
        joins = [exp.Join(this=table, kind="CROSS") for table in rest]
        return select(self._outputs(groups, values, range(len(tables))), first, joins=joins, tests=[exp.false()])

    def _outputs(self, groups: list[exp.Expr], values: dict[Leaf, exp.Expr], marked: Sequence[int]) -> list[exp.Expr]:
        named = self._compilation.named
        outputs = [named(group, name) for group, name in zip(groups, self._groups)]
        outputs += [named(values.get(leaf, exp.Null()), name) for leaf, name in self._names.items()]
        if self._is_marked:
            outputs += [named(number(1) if n in marked else exp.Null(), f"r{n + 1}") for n in range(len(self._parts))]
        return outputs

    def _value(self, leaf: Leaf) -> exp.Expr:
        value = call("MAX", self._compilation.column("p", self._names[leaf]))
        return call("COALESCE", value, number(0)) if is_zero_if_empty(leaf, self._compilation.request.fill) else value


def is_zero_if_empty(leaf: Leaf, fill: bool) -> bool:
    """Whether an aggregate is 0 in a group where it has no rows. A balance with no date there is not known to be."""
    aggregate = leaf.aggregate
    is_a_filled_sum = fill and (aggregate.adds_up or aggregate.counts)
    return ((aggregate.counts and not aggregate.metricflow) or is_a_filled_sum) and not balance_rule(aggregate)
