"""Whether a query's conditions imply a filter, decided by looking for a row that passes them and fails it."""

import math
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from sqlglot import exp

from evo.ontology.names import Column
from evo.sources.sql import literal

Test = tuple[exp.Expr, Callable[[exp.Expr], Column | None]]  # A condition, and which stored column a node in it is.
MAX_TRIALS = 20_000
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In, exp.Between, exp.Is, exp.Like, exp.ILike)
_LOGIC = (exp.And, exp.Or, exp.Not, exp.Paren, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Coalesce, exp.Lower, exp.Upper)
_VALUES = (exp.Column, exp.Identifier, exp.Literal, exp.Null, exp.Boolean, exp.Neg, exp.Cast, exp.DataType)


class _UnclearError(Exception):
    pass


def implies(given: Sequence[Test], required: Test, codes_of: Callable[[Column], Sequence[Any]]) -> bool | None:
    """None where it cannot be told. Comparisons with literals only change at those, so few rows need trying."""
    columns = list(dict.fromkeys(c for node in required[0].find_all(exp.Column) if (c := required[1](node))))
    try:
        goal = _over(columns, *required)
        premises = [_relaxed(columns, *test) for test in given]
    except _UnclearError:
        return None
    trees = [goal, *premises]
    near = _near([node.to_py() for tree in trees for node in tree.find_all(exp.Literal)])
    domains = [[None, *(codes_of(column) or near)] for column in columns]
    if not columns or math.prod(map(len, domains)) > MAX_TRIALS:
        return None
    rows = (", ".join(f"({literal(value, 'sqlite')})" for value in domain) for domain in domains)
    tables = ", ".join(f"(VALUES {values}) AS c{index}" for index, values in enumerate(rows))
    passes = "".join(f"({premise.sql('sqlite')}) AND " for premise in premises)
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            return not db.execute(f"SELECT 1 FROM {tables} WHERE {passes}({goal.sql('sqlite')}) IS NOT TRUE").fetchone()
    except (sqlite3.Error, ValueError):
        return None


def _relaxed(columns: list[Column], test: exp.Expr, column_of: Callable[[exp.Expr], Column | None]) -> exp.Expr:
    """The condition, with every test of other columns taken to pass."""
    if isinstance(test, exp.Paren):
        return _relaxed(columns, test.this, column_of)
    if not any(column_of(node) in columns for node in test.find_all(exp.Column)):
        return exp.true()
    if isinstance(test, exp.And | exp.Or):
        combine = exp.and_ if isinstance(test, exp.And) else exp.or_
        return combine(*(_relaxed(columns, part, column_of) for part in test.flatten()))
    return _over(columns, test, column_of)


def _over(columns: list[Column], test: exp.Expr, column_of: Callable[[exp.Expr], Column | None]) -> exp.Expr:
    def rewrite(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, (*_COMPARISONS, *_LOGIC, *_VALUES)):
            raise _UnclearError
        if isinstance(node, exp.Cast):  # A typed literal, such as a date, sorts as its text does.
            return _over(columns, node.this, column_of)
        if not isinstance(node, exp.Column):
            return node
        if (column := column_of(node)) is None or column not in columns:
            raise _UnclearError
        return exp.column("column1", f"c{columns.index(column)}")

    return test.transform(rewrite)


def _near(literals: list[Any]) -> list[Any]:
    """Each literal, and a value on either side of it."""
    texts = {value for value in literals if isinstance(value, str)}
    numbers = {sign * float(value) for value in literals if not isinstance(value, str) for sign in (1, -1)}
    step = 1 if all(number.is_integer() for number in numbers) else 1e-6
    around = {number + offset for number in numbers for offset in (-step, 0, step)}
    return [*texts, *(f"{text}~" for text in texts), *([""] if texts else []), *around] or [0, 1]
