"""`text_as_number`: a column that keeps numbers as text is ranked as text, or is added though some are no numbers."""

from collections.abc import Iterator

from sqlglot import exp

from evo.checks.query import CheckedQuery, SqlWarning
from evo.ontology.names import Column, Role, part_id
from evo.sql.analysis import Select
from evo.sql.build import verbatim
from evo.sql.datatypes import type_kind
from evo.sql.references import stored_of, value_nodes
from evo.sql.shapes import MAX_SHAPES, NUMBER_SHAPE, shape_of
from evo.sql.write import qualified, ref
from evo.wording import listed


def text_as_number(query: CheckedQuery) -> Iterator[SqlWarning]:
    for select in query.analysis.selects:
        for column, call in _added(select):
            numbers, others = _shapes(query, column)
            # A sum loses nothing by a word that is read as 0, but an average does.
            misread = [shape for shape in others if "9" in shape or isinstance(call, exp.Avg)]
            if misread and (numbers or any("9" in shape for shape in others)):
                forms = listed((repr(shape[:30]) for shape in misread), 3)
                message = (
                    f"{column} keeps numbers as text, and some values are no plain numbers: {forms}, with 9 for a "
                    f"digit. {call.key.upper()} may misread them. Clean them first, with REPLACE or NULLIF."
                )
                yield SqlWarning(message, query.graph.column_terms[column].id)
        for column in _ranked(select):
            numbers, others = _shapes(query, column)
            are_codes = any(character.isalpha() for shape in others if "9" in shape for character in shape)
            # Numbers of one width sort as text does.
            if len({shape.partition(".")[0] for shape in numbers}) > 1 and not are_codes:
                message = f"{column} keeps numbers as text, which sorts '9' after '10'."
                fix = f"Write CAST({qualified(query.as_read(column), query.dialect)} AS DECIMAL(38, 10))."
                yield SqlWarning(f"{message} {fix}", query.graph.column_terms[column].id)


def _added(select: Select) -> Iterator[tuple[Column, exp.Expr]]:
    """The columns that reach a SUM or an AVG by nothing but arithmetic and casts."""
    plain = (exp.Paren, exp.Cast, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Neg, exp.Case, exp.If, exp.Coalesce)
    for call in (call for call in select.aggregates if isinstance(call, exp.Sum | exp.Avg)):
        for node in value_nodes(call):
            above = node.parent
            while isinstance(above, plain):
                above = above.parent
            if above is call and (column := stored_of(node)):
                yield column, call


def _ranked(select: Select) -> Iterator[Column]:
    """The columns whose order decides the result: in MIN, MAX, a comparison with a number, or a top few."""
    ranked = [call.this for call in select.aggregates if isinstance(call, exp.Min | exp.Max)]
    for node in select.nodes:
        if isinstance(node, exp.GT | exp.GTE | exp.LT | exp.LTE | exp.Between):
            bound = node.args["low"] if isinstance(node, exp.Between) else node.expression
            ranked += [node.this] if bound.is_number else []
    if select.limit is not None and select.order:
        first = select.order[0].tree
        ranked.append(first.this if isinstance(first, exp.Ordered) else first)
    return filter(None, map(stored_of, ranked))


def _shapes(query: CheckedQuery, column: Column) -> tuple[list[str], list[str]]:
    """Those of numbers, and the others. Both are empty for a column that is not known to hold text."""
    graph, dialect = query.graph, query.dialect
    if column not in graph.column_terms:
        return [], []
    is_observed = part_id(graph.column_terms[column].id, Role.NUMBERS_AS_TEXT) in graph.constraints
    if not is_observed and type_kind(graph.type_of(column), dialect) != "text":
        return [], []
    name = ref(column.name, dialect)
    shape = shape_of(verbatim(name)).sql(dialect)
    sql = f"SELECT DISTINCT {shape} FROM {query.rows_of(column)} WHERE {name} IS NOT NULL"
    answer = query.ask(f"{sql} LIMIT {MAX_SHAPES}", MAX_SHAPES)
    shapes = sorted(str(shape) for (shape,) in answer.rows) if answer and len(answer.rows) < MAX_SHAPES else []
    numbers = [shape for shape in shapes if NUMBER_SHAPE.fullmatch(shape)]
    return numbers, [shape for shape in shapes if shape not in numbers]
