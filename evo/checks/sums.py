"""The stored columns that an aggregate adds up, also where a subquery hands them on or has added them in part."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from evo.checks.repeats import stored_ref
from evo.ontology.names import Column, Table
from evo.sql.analysis import Select
from evo.sql.references import Input, Ref, column_node, ref_of, value_nodes, value_refs


class Added(NamedTuple):
    """One way by which a stored column reaches an aggregate."""

    column: Column
    # The column's node in each SELECT on the way, from the aggregate's own to the one that reads the table.
    steps: tuple[tuple[exp.Column, Select], ...]

    @property
    def input(self) -> Input:
        return _input_of(self.steps[-1][0])

    def beside(self, column: Column) -> exp.Expr | None:
        """Another column of the same row, as the aggregate's SELECT could name it.

        Past a subquery that groups by an expression of that column, it is that expression. It is None past one that
        groups without it.
        """
        tree: exp.Expr = column_node(stored_ref(self.input, column))
        for node, _ in reversed(self.steps[:-1]):
            input, inner = _input_of(node), ref_of(tree)
            if input.select and merges_rows(input.select):
                group = next((group.tree for group in input.select.groups if inner in group.refs), None)
                if group is None:
                    return None
                tree = group
            tree = column_node(Ref(input, f":{column.name}", column.name, stands_for=tree))
        return tree


def added_by(call: exp.Expr, select: Select) -> Iterator[Added]:
    for node in value_nodes(call):
        ref = ref_of(node)
        if not ref or ref.input not in select.inputs or not _is_only_added(node, call):
            continue
        if ref.stored and ref.input.table:
            yield Added(ref.stored, ((node, select),))
        elif ref.input.select and ref.stands_for:
            for inner in added_by(ref.stands_for, ref.input.select):
                yield Added(inner.column, ((node, select), *inner.steps))


def totalled_tables(select: Select) -> Iterator[Table]:
    """The tables whose values reach a SUM, an AVG or a COUNT. A `COUNT(*)` is taken for one of the first table."""
    for call in select.aggregates:
        if isinstance(call, exp.Sum | exp.Avg | exp.Count) and not isinstance(call.this, exp.Distinct):
            inputs = [ref.input for ref in value_refs(call)] or select.inputs[:1]
            yield from (input.table for input in inputs if input and input.table)


def merges_rows(select: Select) -> bool:
    return bool(select.groups) or any(not is_windowed(call) for call in select.aggregates)


def is_windowed(call: exp.Expr) -> bool:
    whole = call.parent if isinstance(call.parent, exp.Filter | exp.IgnoreNulls) else call
    return isinstance(whole.parent, exp.Window) and whole.arg_key == "this"


def around(node: exp.Expr, top: exp.Expr | None = None) -> Iterator[exp.Expr]:
    """The nodes that a node is part of, from the inside out, as far as `top`."""
    while node is not top and node.parent:
        node = node.parent
        yield node


def _is_only_added(node: exp.Expr, top: exp.Expr) -> bool:
    """Whether no window and no other aggregate than SUM stands between a column and the top of its tree."""
    others = (each for each in around(node, top) if isinstance(each, exp.AggFunc | exp.Window))
    return all(isinstance(each, exp.Sum) or (each is top and isinstance(each, exp.Avg)) for each in others)


def _input_of(node: exp.Expr) -> Input:
    ref = ref_of(node)
    assert ref and ref.input
    return ref.input
