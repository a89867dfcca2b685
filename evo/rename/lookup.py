"""What each name in a query refers to.

`evo.sql.reader` rewrites a query into its canonical form. This keeps the tree as it was written, so that each name
still has its place in the text.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from sqlglot import exp

from evo.ontology.names import Column, Table

Stored = Callable[[exp.Table], tuple[Table, tuple[str, ...]] | None]  # A stored table, and its columns.


class Output(NamedTuple):
    name: str
    stored: Column | None = None  # The column whose own name this is, through any subqueries.


class Input(NamedTuple):
    """Something in a FROM clause."""

    node: exp.Expr
    name: exp.Identifier | None  # What the query calls it.
    table: Table | None  # Set if it goes by the name of a stored table.
    outputs: list[Output]


class Target(NamedTuple):
    """What a reference may mean. `place` is the same in two queries that differ only in their names."""

    place: tuple[int, int, int]  # How many queries out, which input (-1 for the query's own outputs), which column.
    output: Output
    input: Input | None = None


class Reference(NamedTuple):
    node: exp.Column
    qualifier: list[exp.Expr]  # The parts that name an input.
    input: Input | None  # The one that they name.
    name: exp.Expr | None  # The part that names a column. Further parts are fields of that.
    targets: list[Target]  # Several if it is ambiguous, or if engines differ on it.


class Lookup:
    def __init__(self, stored: Stored) -> None:
        self._stored = stored
        self._inputs: dict[int, list[Input]] = {}
        self._outputs: dict[int, list[Output]] = {}

    def table(self, node: exp.Table) -> Table | None:
        found = None if _cte_of(node) else self._stored(node)
        return found[0] if found else None

    def inputs(self, query: exp.Expr) -> list[Input]:
        if id(query) not in self._inputs:
            inputs = self._inputs[id(query)] = []  # A lateral subquery sees those before it.
            for node in _from_items(query):
                inputs.append(self._input(node))
        return self._inputs[id(query)]

    def outputs(self, query: exp.Expr) -> list[Output]:
        if isinstance(query, exp.Subquery | exp.SetOperation | exp.Lateral):
            return self.outputs(query.this)
        if id(query) not in self._outputs:
            self._outputs[id(query)] = []  # For a recursive CTE.
            selected = query.expressions if isinstance(query, exp.Select) else []
            self._outputs[id(query)] = [output for node in selected for output in self._selected(node, query)]
        return self._outputs[id(query)]

    def reference(self, node: exp.Column) -> Reference:
        parts: list[exp.Expr] = list(node.parts)
        queries = list(_enclosing(node))
        for length in range(len(parts) - 1, 0, -1):
            for depth, (query, _) in enumerate(queries):
                named = [(at, each) for at, each in enumerate(self.inputs(query)) if _is_named(each, parts[:length])]
                if named:
                    targets = [t for at, each in named for t in _targets(parts[length].name, depth, at, each)]
                    return Reference(node, parts[:length], named[0][1], parts[length], targets)
        for depth, (query, clause) in enumerate(queries):
            if targets := self._unqualified(node, parts[0].name, depth, query, clause):
                return Reference(node, [], None, parts[0], targets)
        # PostgreSQL and DuckDB take an input's name for its whole row.
        whole = (each for query, _ in queries for each in self.inputs(query) if _is_named(each, parts))
        input = next(whole, None)
        return Reference(node, parts, input, None, []) if input else Reference(node, [], None, parts[0], [])

    def _unqualified(self, node: exp.Column, name: str, depth: int, query: exp.Expr, clause: str) -> list[Target]:
        read = [target for at, each in enumerate(self.inputs(query)) for target in _targets(name, depth, at, each)]
        if clause in ("expressions", "from_", "joins", "laterals"):
            earlier = (selected for selected in query.expressions if isinstance(selected, exp.Alias))
            aliases = [Target((depth, -1, each.index or 0), Output(each.alias)) for each in earlier]
            return read or [target for target in aliases if target.output.name.lower() == name.lower()]
        own = [
            Target((depth, -1, at), output)
            for at, output in enumerate(self.outputs(query))
            if output.name.lower() == name.lower()
        ]
        if clause == "order" and isinstance(node.parent, exp.Ordered) and node.parent.parent is query.args["order"]:
            return own or read
        is_aggregated = isinstance(node.find_ancestor(exp.AggFunc, exp.Select), exp.AggFunc)
        if not read or clause == "where" or is_aggregated:
            return read or own
        return read + [target for target in own if not target.output.stored and _is_computed(query, name)]

    def _selected(self, node: exp.Expr, query: exp.Expr) -> list[Output]:
        if isinstance(node, exp.Star):
            return [output for each in self.inputs(query) for output in each.outputs]
        column = node if isinstance(node, exp.Subquery) else node.unnest()
        if not isinstance(column, exp.Column):
            return [Output(node.alias)]
        found = self.reference(column)
        if column.is_star:
            return found.input.outputs if found.input else []
        is_whole_column = found.targets and found.name is column.this
        return [Output(column.name, found.targets[0].output.stored if is_whole_column else None)]

    def _input(self, node: exp.Expr) -> Input:
        alias = node.args.get("alias")
        name, table = alias.this if isinstance(alias, exp.TableAlias) else None, None
        if not isinstance(node, exp.Table):
            outputs = self.outputs(node)
        elif cte := _cte_of(node):
            name, outputs = name or node.this, _with_names(self.outputs(cte.this), cte.alias_column_names)
        elif found := self._stored(node):
            table = None if name else found[0]
            name, outputs = name or node.this, [Output(column, found[0].column(column)) for column in found[1]]
        else:
            name, outputs = name or node.this, []
        name = name if isinstance(name, exp.Identifier) else None
        return Input(node, name, table, _with_names(outputs, node.alias_column_names))


def _targets(name: str, depth: int, position: int, input: Input) -> list[Target]:
    found = [Target((depth, position, at), output, input) for at, output in enumerate(input.outputs)]
    alike = [target for target in found if target.output.name.lower() == name.lower()]
    return [target for target in alike if target.output.name == name] or alike


def _is_named(input: Input, qualifier: list[exp.Expr]) -> bool:
    if not input.name or input.name.name.lower() != qualifier[-1].name.lower():
        return False
    if len(qualifier) == 1:
        return True
    return input.table is not None and input.table.schema.lower() in ("", qualifier[-2].name.lower())


def _is_computed(query: exp.Expr, name: str) -> bool:
    """Whether the query gives this alias to anything but a column of that very name."""
    aliased = (each.this for each in query.expressions if each.alias.lower() == name.lower())
    return any(not isinstance(value, exp.Column) or value.name.lower() != name.lower() for value in aliased)


def _with_names(outputs: list[Output], names: list[str]) -> list[Output]:
    return [*map(Output, names), *outputs[len(names) :]]


def _from_items(holder: exp.Expr) -> Iterator[exp.Expr]:
    """The tables and subqueries of a SELECT in their order, with joins in brackets opened."""
    first = holder.args.get("from_")
    for clause in ([first] if first else []) + (holder.args.get("joins") or []):
        yield from _opened(clause.this)
    yield from holder.args.get("laterals") or []


def _opened(node: exp.Expr) -> Iterator[exp.Expr]:
    if isinstance(node, exp.Subquery) and not node.alias and isinstance(node.this, exp.Table | exp.Subquery):
        yield from _opened(node.this)
    else:
        yield node
    for join in node.args.get("joins") or []:
        yield from _opened(join.this)


def _enclosing(node: exp.Expr) -> Iterator[tuple[exp.Expr, str]]:
    """The queries whose names a node can see, innermost first, each with the clause that the node is in."""
    is_shut_out = False  # A CTE or a subquery in FROM cannot see the other inputs of its query.
    while parent := node.parent:
        if isinstance(node, exp.CTE) or (isinstance(node, exp.Subquery) and _is_derived_table(node)):
            is_shut_out = True
        if isinstance(parent, exp.Select):
            if not is_shut_out:
                yield parent, node.arg_key or ""
            is_shut_out = False
        elif isinstance(parent, exp.SetOperation | exp.Subquery) and node.arg_key == "order":
            yield parent, "order"
        node = parent


def _is_derived_table(node: exp.Subquery) -> bool:
    is_input = isinstance(node.parent, exp.From | exp.Join) and node.arg_key == "this"
    return is_input and isinstance(node.unnest(), exp.Select | exp.SetOperation)


def _cte_of(table: exp.Table) -> exp.CTE | None:
    """The CTE that a table's name stands for. Inside a CTE, its own name does so only if it is recursive."""
    node: exp.Expr = table
    while not table.db and (parent := node.parent):
        visible: list[exp.CTE] = []
        if isinstance(parent, exp.With) and isinstance(node, exp.CTE):
            visible = parent.expressions if parent.recursive else parent.expressions[: node.index]
        elif not isinstance(node, exp.With) and parent.args.get("with_"):
            visible = parent.args["with_"].expressions
        for cte in visible:
            if cte.alias.lower() == table.name.lower():
                return cte
        node = parent
    return None
