"""What a dimension really holds. Numbers and truth values may be kept as text, and an expression has no type."""

import datetime
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import reduce
from typing import Any

from sqlglot import exp

from evo.errors import EvoError, QueryError
from evo.metrics.compilation import Compilation
from evo.metrics.dimensions import Dimension
from evo.metrics.rows import RowSet
from evo.metrics.shard_unions import SHARD_DATE, in_batches
from evo.sql.build import call, is_not_null, text, verbatim
from evo.sql.capabilities import capabilities_of
from evo.sql.datatypes import TypeKind, type_kind
from evo.sql.literals import is_number
from evo.sql.shapes import MAX_SHAPES, NUMBER_SHAPE, shape_of
from evo.wording import listed

Read = Callable[[exp.Expr], exp.Expr]  # From a stored value to the same value in its real type.
SAMPLE, MAX_PLACEHOLDERS = 100, 5
_KINDS: tuple[tuple[type | tuple[type, ...], TypeKind], ...] = (
    (str, "text"),
    (bool, "boolean"),
    ((int, float, Decimal), "number"),
    (datetime.datetime, "timestamp"),
    (datetime.date, "date"),
)
_TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(("false", "f", "no", "n", "0"), False)


def ask_about(
    compilation: Compilation, dimension: Dimension, query_of: Callable[[RowSet, exp.Expr], exp.Select], most: int = 1
) -> list[tuple[Any, ...]]:
    """The answer to a question about a dimension's values in all of its table, apart from NULL."""
    found: list[tuple[Any, ...]] = []
    for answer in answers_about(compilation, dimension, query_of, most):
        found += [row for row in answer if row not in found]
        if len(found) >= most:
            break
    return found[:most]


def answers_about(
    compilation: Compilation, dimension: Dimension, query_of: Callable[[RowSet, exp.Expr], exp.Select], most: int = 1
) -> Iterator[list[tuple[Any, ...]]]:
    """As `ask_about`, with an answer for each batch of the table's shards, or one if it has none."""
    family = compilation.families.get(dimension.table)
    stored = [each.name for each in dimension.columns if each.table == dimension.table and each.name != SHARD_DATE]
    for shards in in_batches(family, stored) if family else [None]:
        rows = RowSet(compilation.aside(), dimension.table, dimension.term, shards=shards)
        value = rows.aggregated(dimension.sql, dimension.term)
        rows.add_test(is_not_null(value))
        yield compilation.ask(query_of(rows, value), most)


def sample_of(compilation: Compilation, dimension: Dimension) -> list[Any]:
    def first_values(rows: RowSet, value: exp.Expr) -> exp.Select:
        if type_kind(dimension.type, compilation.dialect) == "text":
            rows.add_test(call("LENGTH", value) > verbatim("0"))
        return rows.select([value])

    try:
        return [value for (value,) in ask_about(compilation, dimension, first_values, SAMPLE)]
    except QueryError:
        return []


def kind_of(compilation: Compilation, dimension: Dimension) -> TypeKind:
    """The declared kind or, for want of one, that of the first values."""
    kind = type_kind(dimension.type, compilation.dialect)
    if kind != "unknown" or (dimension.type and capabilities_of(compilation.dialect).enforces_types):
        return kind
    sample = sample_of(compilation, dimension)
    return next((kind for types, kind in _KINDS if any(isinstance(value, types) for value in sample)), "unknown")


def shapes_of(compilation: Compilation, dimension: Dimension, shorten: bool = False) -> list[str]:
    """All rows are read."""

    def distinct_shapes(rows: RowSet, value: exp.Expr) -> exp.Select:
        return rows.select([shape_of(value, shorten)], distinct=True)

    return sorted(str(shape) for (shape,) in ask_about(compilation, dimension, distinct_shapes, MAX_SHAPES))


def without_placeholders(compilation: Compilation, dimension: Dimension, others: list[str], what: str) -> Read:
    """Turns words such as `n/a` among numbers or dates into NULL. Raises if the other shapes are more than that."""
    if len(others) > MAX_PLACEHOLDERS or any("9" in shape for shape in others):
        forms = listed((repr(shape[:40]) for shape in sorted(others, key=lambda shape: "9" not in shape)), 3)
        cause = f"`{dimension.term}` keeps {what} as text, and some in a form that cannot be read for sure: {forms}."
        raise EvoError(cause, "There, 9 stands for a digit. Map a term whose expression converts the text.")
    if words := [repr(shape) for shape in others if shape.strip()]:
        message = f"`{dimension.term}` keeps {what} as text. {listed(words, MAX_PLACEHOLDERS)} was taken for NULL."
        compilation.account.warn("stored_as_text", dimension.term, message)
    return lambda value: reduce(lambda sql, shape: call("NULLIF", sql, text(shape)), others, value)


def numbers_in_text(compilation: Compilation, dimension: Dimension, for_equality: bool) -> Read | None:
    """How to read a dimension as numbers, if some are kept as text.

    `007` and `1.10` may be codes, so for equality they must all be written with the same number of decimals.
    """
    sample = sample_of(compilation, dimension)
    if kind_of(compilation, dimension) == "text":
        numbers = [str(value).strip() for value in sample if re.fullmatch(r"\W{0,2}\d[\d,. ]*\W?", str(value))]
        decimals = {len(value.partition(".")[2]) if is_number(value) else 0 for value in numbers}
        if not numbers or (for_equality and (len(decimals) > 1 or 0 in decimals)):
            return None
    elif for_equality or capabilities_of(compilation.dialect).enforces_types:
        return None
    others = [shape for shape in shapes_of(compilation, dimension, shorten=True) if not NUMBER_SHAPE.fullmatch(shape)]
    may_be_codes = for_equality and any(map(str.strip, others))
    if may_be_codes or not (others or any(isinstance(value, str) for value in sample)):
        return None
    cleaned = without_placeholders(compilation, dimension, others, "numbers")
    compilation.account.say("Caveats", f"{dimension.term} is text, and was compared as numbers")
    return lambda value: exp.cast(cleaned(value), "DECIMAL(38, 10)")


def truths_in_text(compilation: Compilation, dimension: Dimension) -> dict[bool, list[Any]] | None:
    """The stored values that stand for true and for false, if they are words and the dimension holds no others."""
    found = ask_about(compilation, dimension, lambda rows, value: rows.select([value], distinct=True), len(_TRUTHS) * 3)
    meanings = {value: _TRUTHS.get(str(value).strip().lower()) for (value,) in found if str(value).strip()}
    if None in meanings.values() or not any(isinstance(value, str) for value in meanings):
        return None
    spellings = sorted(meanings, key=str)
    return {truth: [value for value in spellings if meanings[value] is truth] for truth in (True, False)}
