"""The DuckDB query that joins the sides, and computes what spans them.

As within one source, it is a UNION ALL and a GROUP BY, which keeps every group and matches NULL with NULL.
"""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from evo.metrics.across.formulas import JOIN_DIALECT, Piece, is_computed_whole, source_of
from evo.metrics.across.keys import kind_of_value
from evo.metrics.across.plan import Plan, Side
from evo.metrics.formulas import Formula, Leaf, formula_sql, with_parts
from evo.metrics.order import asked_directions
from evo.metrics.stack import is_zero_if_empty
from evo.metrics.where import compared
from evo.sources.protocol import Rows
from evo.sql.build import all_of, call, is_not_null, laid_out, named, number, query_as, select, verbatim
from evo.sql.literals import is_number
from evo.sql.write import quote

_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Neg, exp.Paren, exp.Literal, exp.Column, exp.Identifier)


def join_sql(plan: Plan, tables: Sequence[str], results: Sequence[Rows] = ()) -> str:
    """`tables` names the table of each side. `results` holds their rows, which show how keys are to be sorted."""
    request, asked, totals, _ = plan.wanted
    branches = [_branch(plan, side, table).sql(JOIN_DIALECT) for side, table in zip(plan.sides, tables)]
    source = query_as(verbatim(" UNION ALL BY NAME ".join(branches)), "sides", JOIN_DIALECT)
    groups = [verbatim(f"sides.d{position + 1}") for position in range(len(plan.groups))]
    values = [*groups, *(_value(plan, plan.formulas[formula]) for formula in asked.values())]
    outputs = [named(value, heading, JOIN_DIALECT) for value, heading in zip(values, plan.columns)]
    query = select(outputs, source, groups=len(groups))
    if totals:
        tests = (compared(_value(plan, plan.formulas[total]), where, "number", JOIN_DIALECT) for where, total in totals)
        query = query.having(all_of(tests))
    if keys := _order(plan, results):
        query.set("order", exp.Order(expressions=keys))
    return laid_out(query.limit(int(request.limit)) if request.limit else query, JOIN_DIALECT)


def all_sql(plan: Plan, tables: Sequence[str], join: str) -> str:
    """Each query for a person to read, under a comment that says where it runs."""
    sides = (
        f"-- In {side.compiled.source}, as {name}:\n{side.compiled.sql};" for side, name in zip(plan.sides, tables)
    )
    return "\n".join([*sides, f"-- Joined in DuckDB:\n{join};"])


def _branch(plan: Plan, side: Side, table: str) -> exp.Select:
    outputs = []
    for position, group in enumerate(side.parts[0].groups):
        name = f"d{position + 1}"
        is_a_date = group.grain and not group.grain.startswith("fiscal_")
        outputs.append(f"CAST({name} AS DATE) AS {name}" if is_a_date else name)
    outputs += side.pieces
    if any(isinstance(piece, Formula) and _if_empty(plan, piece) for piece in side.pieces.values()):
        outputs.append(f"1 AS {_mark(plan, side)}")
    return select([verbatim(output) for output in outputs], verbatim(quote(table, JOIN_DIALECT)))


def _mark(plan: Plan, side: Side) -> str:
    """The column that is NULL in a group where this side has no row."""
    return f"s{plan.sides.index(side) + 1}"


def _value(plan: Plan, piece: Piece) -> exp.Expr:
    if isinstance(piece, Formula) and not is_computed_whole(piece):
        parts = [_value(plan, part) for part in piece.parts]
        return with_parts(replace(piece, tree=_with_floating_products(piece.tree)), JOIN_DIALECT, parts)
    side = next(side for side in plan.sides if side.compiled.source == source_of(piece))
    value = call("MAX", verbatim(next(f"sides.{name}" for name, own in side.pieces.items() if own == piece)))
    if (otherwise := _if_empty(plan, piece)) is None:
        return value
    if isinstance(piece, Leaf):
        return call("COALESCE", value, otherwise)
    return exp.Case().when(is_not_null(verbatim(f"MAX(sides.{_mark(plan, side)})")), value).else_(otherwise)


def _with_floating_products(tree: exp.Expr) -> exp.Expr:
    """The product of two engines' decimals may have more digits than DuckDB's can hold."""
    root = exp.paren(tree)
    for product in reversed(list(root.find_all(exp.Mul))):
        if product.this.find(exp.Column) and product.expression.find(exp.Column):
            product.set("this", exp.cast(product.this, "DOUBLE"))
    return root.this


def _if_empty(plan: Plan, piece: Piece) -> exp.Expr | None:
    """A piece's value in a group that only other sides have, unless that is plainly NULL."""
    if not plan.groups or _is_null_if_empty(plan, piece):
        return None
    if isinstance(piece, Leaf):
        return number(0)
    values = {leaf: _if_empty(plan, leaf) or exp.Null() for leaf in piece.leaves()}
    return formula_sql(piece, JOIN_DIALECT, values, lambda leaves: exp.Null())


def _is_null_if_empty(plan: Plan, piece: Piece) -> bool:
    if isinstance(piece, Leaf):
        return not is_zero_if_empty(piece, plan.wanted.request.fill)
    if piece.term and piece.term.fill_nulls is not None:
        return False
    is_arithmetic = all(isinstance(node, _ARITHMETIC) for node in piece.tree.walk())
    return all(_is_null_if_empty(plan, part) for part in piece.parts) and is_arithmetic


def _order(plan: Plan, results: Sequence[Rows]) -> list[exp.Expr]:
    """Groups break ties, so that a limit is stable. Numbers that are kept as text are sorted as numbers."""
    request, graph = plan.wanted.request, plan.parts[0].compilation.graph
    other_names = {name: group.heading for group in plan.groups for name in (group.asked_as, *group.terms)}
    directions = asked_directions(graph, request.order, plan.columns, other_names)
    directions |= {position: "" for position in range(len(plan.groups)) if position not in directions}
    keys = []
    for position, direction in directions.items():
        values = {row[position] for result in results for row in result.rows} if position < len(plan.groups) else set()
        values.discard(None)
        if values and all(kind_of_value(value) == "text" and is_number(value) for value in values):
            keys.append(verbatim(f"TRY_CAST(sides.d{position + 1} AS DOUBLE){direction} NULLS LAST"))
        keys.append(verbatim(f"{position + 1}{direction} NULLS LAST"))
    return keys
