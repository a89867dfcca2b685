"""A metric as sums that add up over rows: one weighted total of them, or one such total over another."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import NamedTuple

from sqlglot import exp

from evo.metrics.formulas import Formula, Leaf
from evo.metrics.own_sql import parse_expression
from evo.sql.write import written

MAX_SUMS = 8


class NoSplitError(Exception):
    """The change cannot be split soundly. The message says why."""


class Sum(NamedTuple):
    """A sum or a count, over the rows of one of the metric's aggregates."""

    leaf: Leaf
    of_a_row: str  # What each row adds, as SQL. Empty for a count of distinct values.


Total = dict[Sum | None, float]  # The weight of each sum. That of None is a constant.
_ONE: Total = {None: 1.0}


class _Fraction(NamedTuple):
    numerator: Total
    denominator: Total = _ONE


@dataclass(frozen=True)
class Shape:
    numerator: dict[Sum, float]
    denominator: dict[Sum, float]  # Empty unless it is a ratio.
    is_rounded: bool  # The metric rounds what these give.

    @property
    def sums(self) -> list[Sum]:
        return list(self.numerator | self.denominator)

    def products(self, dialect: str) -> Iterator[tuple[Sum, Sum, Leaf]]:
        """For two sums over the same rows, the sum of their product in each row. A variance is made of these."""
        for one, other in combinations_with_replacement(self.sums, 2):
            if one == other and not one.of_a_row:
                yield one, other, one.leaf
            elif one.of_a_row and other.of_a_row and with_sql(one.leaf, "") == with_sql(other.leaf, ""):
                first = written(exp.cast(exp.var(one.of_a_row), "DOUBLE"), dialect)
                yield one, other, with_sql(one.leaf, f"SUM({first} * ({other.of_a_row}))")


def with_sql(leaf: Leaf, sql: str) -> Leaf:
    """Another aggregate over the same rows, under the same rules."""
    return replace(leaf, aggregate=replace(leaf.aggregate, sql=sql))


def shape_of(formula: Formula, dialect: str) -> Shape:
    reader = _Reader(dialect)
    numerator, denominator = reader.read(formula)
    if denominator == _ONE:
        denominator = {}
    if numerator.get(None) or denominator.get(None):
        raise NoSplitError("it holds a constant that belongs to no segment")
    above = {each: weight for each, weight in numerator.items() if each}
    below = {each: weight for each, weight in denominator.items() if each}
    if len(above | below) > MAX_SUMS:
        raise NoSplitError(f"it is made of over {MAX_SUMS} sums")
    return Shape(above, below, reader.is_rounded)


class _Reader:
    def __init__(self, dialect: str) -> None:
        self._dialect, self.is_rounded = dialect, False

    def read(self, part: Formula | Leaf) -> _Fraction:
        if isinstance(part, Formula):
            return self._value(part.tree, part)
        return self._value(parse_expression(part.aggregate.sql, self._dialect, part.aggregate.term), part)

    def _value(self, node: exp.Expr, owner: Formula | Leaf) -> _Fraction:
        match node:
            case exp.Literal(is_string=False):
                return _Fraction({None: float(node.name)})
            case exp.Column() if isinstance(owner, Formula):
                return self.read(owner.part_at(node))
            case exp.Paren() | exp.Cast():
                return self._value(node.this, owner)
            case exp.Coalesce() if all(map(_is_zero, node.expressions)):
                return self._value(node.this, owner)
            case exp.Nullif() if _is_zero(node.expression):
                return self._value(node.this, owner)
            case exp.Round():
                self.is_rounded = True
                return self._value(node.this, owner)
            case exp.Neg():
                return _negated(self._value(node.this, owner))
            case exp.Add() | exp.Sub() | exp.Mul() | exp.Div() | exp.SafeDivide():
                return _combined(node, self._value(node.this, owner), self._value(node.expression, owner))
            case exp.AggFunc() | exp.Filter() if isinstance(owner, Leaf):
                return self._aggregate(node, owner)
        raise self._unsplit(node, owner)

    def _aggregate(self, node: exp.Expr, leaf: Leaf) -> _Fraction:
        call, test = (node.this, node.expression.this) if isinstance(node, exp.Filter) else (node, None)
        is_distinct = isinstance(call.this, exp.Distinct)
        if isinstance(call, exp.Count) and is_distinct:
            return _Fraction({Sum(with_sql(leaf, written(node, self._dialect)), ""): 1.0})
        if is_distinct or not isinstance(call, exp.Sum | exp.Avg | exp.Count | exp.CountIf):
            raise self._unsplit(node, leaf)

        def total(of_a_row: str) -> Total:
            if test:
                of_a_row = f"CASE WHEN {written(test, self._dialect)} THEN {of_a_row} END"
            return {Sum(with_sql(leaf, "COUNT(*)" if of_a_row == "1" else f"SUM({of_a_row})"), of_a_row): 1.0}

        if call.this is None or isinstance(call.this, exp.Star):
            return _Fraction(total("1"))
        value = written(call.this, self._dialect)
        if isinstance(call, exp.CountIf):
            return _Fraction(total(f"CASE WHEN {value} THEN 1 END"))
        counted = total(f"CASE WHEN ({value}) IS NOT NULL THEN 1 END")
        if isinstance(call, exp.Count):
            return _Fraction(counted)
        return _Fraction(total(value), counted if isinstance(call, exp.Avg) else _ONE)

    def _unsplit(self, node: exp.Expr, owner: Formula | Leaf) -> NoSplitError:
        what = written(node, self._dialect)[:100] if isinstance(owner, Leaf) else f"its formula's {node.key.upper()}"
        return NoSplitError(f"{what} does not add up over segments")


def _combined(operator: exp.Expr, left: _Fraction, right: _Fraction) -> _Fraction:
    if isinstance(operator, exp.Sub):
        right = _negated(right)
    elif isinstance(operator, exp.Div | exp.SafeDivide):
        right = _Fraction(right.denominator, right.numerator)
    if not isinstance(operator, exp.Add | exp.Sub):
        numerator, denominator = _times(left.numerator, right.numerator), _times(left.denominator, right.denominator)
    elif left.denominator == right.denominator:
        numerator, denominator = _plus(left.numerator, right.numerator), left.denominator
    else:
        numerator = _plus(_times(left.numerator, right.denominator), _times(right.numerator, left.denominator))
        denominator = _times(left.denominator, right.denominator)
    if not any(denominator.values()):
        raise NoSplitError("it divides by zero")
    if denominator.keys() == {None}:
        return _Fraction(_times(numerator, {None: 1 / denominator[None]}))
    return _Fraction(numerator, denominator)


def _negated(value: _Fraction) -> _Fraction:
    return _Fraction(_times(value.numerator, {None: -1.0}), value.denominator)


def _plus(one: Total, other: Total) -> Total:
    return {each: one.get(each, 0.0) + other.get(each, 0.0) for each in one | other}


def _times(one: Total, other: Total) -> Total:
    constant, total = (one, other) if one.keys() == {None} else (other, one)
    if constant.keys() != {None}:
        raise NoSplitError("it multiplies aggregates, or combines ratios of different things")
    return {each: weight * constant[None] for each, weight in total.items()}


def _is_zero(node: exp.Expr) -> bool:
    return isinstance(node, exp.Literal) and not node.is_string and float(node.name) == 0
