"""Whether a query's joins repeat rows. Its shape says where they may, and the source says whether they do."""

from collections.abc import Collection, Iterable, Sequence

from sqlglot import exp

from evo.checks.query import CheckedQuery
from evo.graph.graph import Graph
from evo.graph.paths import Edge, JoinPath, join_paths
from evo.ontology.names import Column, Table
from evo.sql.analysis import Condition, Expression, Select
from evo.sql.conditions import membership
from evo.sql.references import Input, Ref, column_node, ref_of


def paths_to_one_row(graph: Graph, table: Table, goal: Table) -> list[JoinPath]:
    """The shortest paths by which each row of a table leads to at most one row of another."""

    def keeps_rows(at: Table, edge: Edge) -> bool:
        return not edge.repeats(at)

    return join_paths(graph.edges_at, [table], goal, may_follow=keeps_rows, only_shortest=True)


def stored_ref(input: Input, column: Column) -> Ref:
    """A column of a table's input, whether or not the query names it."""
    return Ref(input, column.name, f"{input.key}{column.name.lower()}", (column,))


def key_refs(query: CheckedQuery, input: Input) -> list[Ref]:
    """The columns that tell an input's rows apart, or none if they are not known."""
    return [stored_ref(input, column) for column in query.graph.key_of(input.table)] if input.table else []


def links_to(select: Select, input: Input) -> dict[Input, list[tuple[Ref, Ref]]]:
    """For each input of the SELECT that this one is joined to, the columns that must be equal, its own first."""
    links: dict[Input, list[tuple[Ref, Ref]]] = {}
    for join in select.joins:
        for one, other in join.pairs:
            for own, theirs in ((one, other), (other, one)):
                if own.input is input and theirs.input in select.inputs and not theirs.input.only_filters:
                    links.setdefault(theirs.input, []).append((own, theirs))
    return links


def held_to_one_value(select: Select) -> set[Ref]:
    """The columns that have one value in each group, by its GROUP BY or by a test against a constant."""
    listings = (membership(test.tree) for test in select.conditions)
    tested = (each.subject for each in listings if each and not each.negated and len(each.values) == 1)
    return {ref for tree in (*tested, *(group.tree for group in select.groups)) if (ref := ref_of(tree))}


def is_chosen_by(query: CheckedQuery, select: Select, input: Input, columns: Collection[Column]) -> bool:
    """Whether the query joins an input on one of these columns, or shows, groups or sorts its rows by it."""
    across = [test for test in select.conditions if len(test.depends_on) > 1]
    uses = (*across, *select.outputs, *select.groups, *select.having, *select.order)
    if any(ref.input is input and ref.stored in columns for use in uses for ref in use.refs):
        return True
    others = (other for other in query.analysis.selects if other is not select)
    refs = (ref for other in others for expression in other.expressions for ref in expression.refs)
    handed_on = (ref for ref in refs if ref.input is input or (ref.input and not ref.input.table))
    return select.has_star or select.is_partly_read or any(ref.stored in columns for ref in handed_on)


def grouped_rows(select: Select, keys: Iterable[exp.Expr], having: exp.Expr, tests: Iterable[exp.Expr] = ()) -> Select:
    """The rows of a SELECT that pass these further tests, in groups by `keys`, where a group passes `having`."""
    return Select(
        select.inputs,
        (*select.conditions, *map(Condition, tests)),
        outputs=(),
        groups=tuple(map(Expression, keys)),
        having=(Condition(having),),
        is_partly_read=select.is_partly_read,
    )


def several(value: exp.Expr | None = None) -> exp.Expr:
    """The test that a group has several rows, or several values of an expression."""
    counted = exp.Distinct(expressions=[value.copy()]) if value else exp.Star()
    return exp.GT(this=exp.Count(this=counted), expression=exp.Literal.number(1))


def has_several_rows(query: CheckedQuery, select: Select, input: Input, keys: Sequence[Ref]) -> bool | None:
    """Whether an input, after the filters on it alone, has several rows for one value of these columns."""
    key = key_refs(query, input)
    if key and set(key) <= {*keys, *held_to_one_value(select).difference(_grouped(select))}:
        return False
    own = tuple(Condition(test.tree) for test in select.conditions if test.depends_on == {input})
    if input.stacked and not own:
        return any(_repeats_in_branch(query, branch, keys) for branch in input.stacked) or None
    return repeats(query, Select((input,), own, ()), keys)


def _repeats_in_branch(query: CheckedQuery, branch: Select, keys: Sequence[Ref]) -> bool:
    """Whether one SELECT of a UNION ALL, such as that of one shard, plainly gives a value of these columns twice."""
    merges = branch.groups or branch.aggregates or branch.distinct or branch.having or branch.limit
    if merges or branch.is_partly_read or len(branch.inputs) != 1:
        return False
    (input,) = branch.inputs
    refs = [stored_ref(input, key.stored) for key in keys if key.stored and key.stored.table == input.table]
    return len(refs) == len(keys) > 0 and bool(repeats(query, Select((input,), branch.conditions, ()), refs))


def repeats(query: CheckedQuery, select: Select, keys: Sequence[Ref]) -> bool | None:
    """Whether one value of these columns comes twice among the rows of a group. None if the source does not say."""
    columns = [column_node(ref) for ref in keys]
    groups = [*columns, *(group.tree for group in select.groups)]
    is_filled = columns[0].is_(exp.null()).not_()
    return query.finds_rows(grouped_rows(select, groups, several(), [is_filled]))


def _grouped(select: Select) -> list[Ref | None]:
    return [ref_of(group.tree) for group in select.groups]
