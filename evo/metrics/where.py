"""A request's conditions as SQL. A value is compared as what its dimension really holds."""

import datetime
import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from sqlglot import exp

from evo.errors import EvoError
from evo.metrics.clock import COMPARISONS, Clock
from evo.metrics.compilation import Compilation
from evo.metrics.dimensions import Dimension, of_column
from evo.metrics.periods import EXAMPLES, Period, parse_period, passing, whole_periods
from evo.metrics.request import Where
from evo.metrics.rows import Bind
from evo.metrics.stored import kind_of, numbers_in_text, sample_of, truths_in_text
from evo.metrics.stored_dates import holds_dates, stored_dates
from evo.sql.build import all_of, any_of, is_not_null, is_null, verbatim
from evo.sql.capabilities import capabilities_of
from evo.sql.datatypes import TypeKind, type_kind
from evo.sql.literals import is_number, typed_literal
from evo.sql.write import literal
from evo.wording import listed

_EQUALITIES = ("=", "!=")
_YEAR_AND_MONTH = re.compile(r"\d{4}-\d\d?\b")


class Restriction:
    """One condition of a request, on the dimension that its name means for one metric."""

    def __init__(self, compilation: Compilation, where: Where, dimension: Dimension, metricflow: bool = False) -> None:
        self.where, self.dimension = where, dimension
        self._compilation, self._metricflow = compilation, metricflow
        self._values = [value for value in where.values if value is not None]
        _refuse_list(where)

    def with_where(self, where: Where) -> "Restriction":
        return Restriction(self._compilation, where, self.dimension, self._metricflow)

    @property
    def keeps_null(self) -> bool:
        return self.where.op == "=" and None in self.where.values

    @property
    def is_on_time(self) -> bool:
        return bool(self._times)

    @cached_property
    def clock(self) -> Clock:
        return Clock(self._compilation, self.dimension, self._metricflow)

    @cached_property
    def days(self) -> list[Period] | None:
        """The days that pass, if the condition names whole periods of a date."""
        periods = [time for time in self._times if isinstance(time, Period)]
        if not periods or len(periods) < len(self._times):
            return None
        days, grain = passing(self.where.op, periods), self.dimension.grain or self.dimension.own_grain
        return whole_periods(days, grain, self.clock.calendar) if grain else days

    def sql(self, bind: Bind) -> exp.Expr:
        compilation, where = self._compilation, self.where
        if not self.dimension.sql:
            return self._lookup(bind)
        value = bind(self.dimension.sql)
        if where.value is ...:
            return self._standing_alone(value)
        if not self._values:
            return _with_null(self._without_blanks(value), where, None)
        if self._times:
            return _with_null(self._without_blanks(value), where, self._on_times(value))
        kind = kind_of(compilation, self.dimension)
        if where.op == "like":
            return compared(value, where, "text", compilation.dialect)
        if test := self._on_truths(value, kind):
            return _with_null(value, where, test)
        is_equality = where.op in _EQUALITIES
        if kind in ("text", "integer", "number") and all(map(is_number, self._values)):
            if read := numbers_in_text(compilation, self.dimension, is_equality):
                return compared(read(value), where, "number", compilation.dialect)
        elif kind in ("integer", "number") and not is_equality:
            raise EvoError(f"`{where.term}` cannot be {str(where.value)[:80]!r}.", "Give a number, such as 1000.")
        elif kind in ("date", "timestamp") or (kind == "text" and not is_equality):
            self._refuse_unread_dates()
        return compared(value, where, kind, compilation.dialect)

    def __str__(self) -> str:
        where = self.where
        if self.days is not None:
            days = listed(map(str, self.days), 5) or "on no day"
            return f"{self.clock.name} {days}{' or NULL' if self.keeps_null else ''}"
        if where.value is ...:
            return where.term
        values = ("NULL" if value is None else str(value)[:60] for value in where.values)
        return f"{where.term} {where.op} {listed(values, 5)}"

    @cached_property
    def _times(self) -> list[Period | datetime.datetime]:
        """What each value names, if the dimension holds dates."""
        compilation, where = self._compilation, self.where
        if where.value is ... or where.op == "like" or not self._values:
            return []
        if not holds_dates(compilation, self.dimension):
            return []
        times = [parse_period(value, compilation.calendar) for value in self._values]
        if None not in times:
            return [time for time in times if time]
        has_types = capabilities_of(compilation.dialect).has_date_types
        is_text = not has_types or kind_of(compilation, self.dimension) == "text"
        if is_text and where.op in _EQUALITIES and not any(times) and not any(map(_has_letters, self._values)):
            return []  # It is spelt as the column spells it.
        unread = str(self._values[times.index(None)])[:80]
        raise EvoError(f"`{where.term}` cannot be {unread!r}.", f"Give a date or a period, such as {EXAMPLES}.")

    def _refuse_unread_dates(self) -> None:
        """A date sorts among other text, or among numbers, in a way that means nothing."""
        if any(_YEAR_AND_MONTH.match(str(value)) for value in self._values):
            sample = sample_of(self._compilation, self.dimension)
            if sample and not any(_YEAR_AND_MONTH.match(str(value)) for value in sample):
                cause = f"`{self.where.term}` holds no dates in a form that can be read."
                raise EvoError(cause, "Map a term whose expression converts it to a date.")

    def _without_blanks(self, value: exp.Expr) -> exp.Expr:
        """Among dates that are kept as text, a blank is NULL, as it is in a group."""
        if None in self.where.values and holds_dates(self._compilation, self.dimension):
            with suppress(EvoError):
                return stored_dates(self._compilation, self.dimension).read(value)
        return value

    def _on_times(self, value: exp.Expr) -> exp.Expr:
        if self.days is not None:
            return self.clock.within(value, self.days)
        op = self.where.op
        tests = [
            self.clock.within(value, passing(op, [time]))
            if isinstance(time, Period)
            else self.clock.compared(value, op, time)
            for time in self._times
        ]
        return all_of(tests) if op == "!=" else any_of(tests)

    def _on_truths(self, value: exp.Expr, kind: TypeKind) -> exp.Expr | None:
        """The test for true or false, where those are kept as words."""
        dialect, asked = self._compilation.dialect, {str(each).lower() for each in self._values}
        if kind == "boolean" and not capabilities_of(dialect).enforces_types:
            asked = {{"1": "true", "0": "false"}.get(each, each) for each in asked}
        elif kind != "text":
            return None
        if self.where.op not in _EQUALITIES or not asked <= {"true", "false"}:
            return None
        if not (truths := truths_in_text(self._compilation, self.dimension)):
            return None
        wanted = [truth for truth in truths if (str(truth).lower() in asked) == (self.where.op == "=")]
        spellings = [verbatim(literal(spelling, dialect)) for truth in wanted for spelling in truths[truth]]
        return exp.In(this=value.copy(), expressions=spellings) if spellings else exp.false()

    def _standing_alone(self, value: exp.Expr) -> exp.Expr:
        term = self._compilation.graph.terms.get(self.dimension.term)
        if term and term.kind == "filter":
            return value
        if kind_of(self._compilation, self.dimension) != "boolean":
            raise EvoError(f"The condition on `{self.where.term}` has no value.", "Only a filter term stands alone.")
        return self.with_where(replace(self.where, op="=", value=True))._on_truths(value, "boolean") or value

    def _lookup(self, bind: Bind) -> exp.Expr:
        """The test of an entity, which is met by its key or by its name."""
        graph, where, table = self._compilation.graph, self.where, self.dimension.table
        dialect, key = self._compilation.dialect, graph.key_of(table)
        names = [column.name for column in key if len(key) == 1] + self._name_columns()
        tests = []
        for name in dict.fromkeys(names if where.op in ("=", "like") else []):
            column = of_column(graph, table, name)
            kind, fitting = type_kind(column.type, dialect), where.values
            if kind in ("integer", "number"):
                fitting = [value for value in fitting if value is ... or (is_number(value) and where.op == "=")]
            if fitting:
                narrowed = Where(where.term, where.op, ... if where.value is ... else fitting)
                tests.append(compared(bind(column.sql), narrowed, kind, dialect))
        if not tests:
            cause = f"`{where.term}` has no key or name that can be tested with `{where.op}` for that value."
            raise EvoError(cause, "Put the condition on one of its columns.")
        return any_of(tests)

    def _name_columns(self) -> list[str]:
        """Columns called `name`, `title` or `label`. Failing those, the ones that end so, such as `last_name`."""
        graph, dialect = self._compilation.graph, self._compilation.dialect
        own = (graph.usage(mapping).columns[0] for mapping in graph.mappings_at[self.dimension.table] if mapping.column)
        texts = [column.name for column in own if type_kind(graph.type_of(column), dialect) in ("text", "unknown")]
        named = [name for name in texts if name.lower().endswith(("name", "nm", "title", "label"))]
        return [name for name in named if name.lower() in ("name", "title", "label")] or named


def compared(value: exp.Expr, where: Where, kind: TypeKind, dialect: str) -> exp.Expr:
    """The test of an expression of this kind against a condition's values."""
    if where.value is ...:
        raise EvoError(f"The condition on `{where.term}` has no value.", "Only a filter term stands alone.")
    _refuse_list(where)
    kind = "text" if where.op == "like" else kind
    literals = [verbatim(typed_literal(each, kind, dialect, where.term)) for each in where.values if each is not None]
    test: exp.Expr | None = None
    if len(literals) > 1:
        test = exp.In(this=value.copy(), expressions=literals)
        test = exp.Not(this=exp.Paren(this=test)) if where.op == "!=" else test
    elif literals:
        test = COMPARISONS.get(where.op, exp.Like)(this=value.copy(), expression=literals[0])
    return _with_null(value, where, test)


def _refuse_list(where: Where) -> None:
    if where.op not in _EQUALITIES and (len(where.values) > 1 or where.values[0] is None):
        cause = f"`{where.op}` on `{where.term}` takes one value that is not null."
        raise EvoError(cause, "Use = or != for a list or null.")


def _with_null(value: exp.Expr, where: Where, test: exp.Expr | None) -> exp.Expr:
    """With the test for NULL, if that is among the condition's values."""
    tests = [test] if test else []
    if None not in where.values:
        return tests[0]
    return all_of([is_not_null(value), *tests]) if where.op == "!=" else any_of([is_null(value), *tests])


def _has_letters(value: Any) -> bool:
    return any(map(str.isalpha, str(value)))
