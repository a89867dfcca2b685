"""From a `Select` back to SQL, so that a check can ask the source about the rows that a query reads.

An outer join that cannot be written as a plain LEFT JOIN becomes an inner one. So the SQL may miss rows of the query,
and it is never run for an answer.
"""

from sqlglot import exp

from evo.sql.analysis import Expression, Select
from evo.sql.references import Input, Ref, ref_of
from evo.sql.write import quote, quote_table, written

MAX_SELECTS = 50  # A CTE is written out at each use, and stacked ones can double at each level.


class _UnwritableError(Exception):
    pass


def restated(select: Select, dialect: str) -> str | None:
    """None if it reads what an analysis does not hold in full, such as a union, a table function or an outer query."""
    if select.outer_inputs:
        return None
    try:
        return _Writer(dialect).select(select, {})
    except _UnwritableError:
        return None


class _Writer:
    def __init__(self, dialect: str) -> None:
        self._dialect = dialect
        self._aliases: dict[Input, str] = {}
        self._needed: dict[Input, dict[Ref, str]] = {}  # The columns that each subquery in FROM must give, by name.
        self._selects = 0

    def select(self, select: Select, needed: dict[Ref, str]) -> str:
        self._selects += 1
        if select.is_partly_read or (select.distinct and select.has_star) or self._selects > MAX_SELECTS:
            raise _UnwritableError
        # Its own outputs stay beside those that are needed, since they may be what merges its rows.
        outputs = [self._sql(output.tree) for output in select.outputs]
        outputs = [f"{sql} AS o{index}" for index, sql in enumerate(outputs)]
        outputs += [f"{self._sql(ref.stands_for)} AS {name}" for ref, name in list(needed.items())]
        outer_joined = {frozenset([input]): input for input in select.inputs[1:]}
        tests: dict[Input | None, list[str]] = {}  # Those of each LEFT JOIN, and under None those of WHERE.
        for test in select.conditions:
            tests.setdefault(outer_joined.get(test.restricts or frozenset()), []).append(self._test(test))
        clauses = {
            "WHERE": " AND ".join(tests.get(None, ())),
            "GROUP BY": ", ".join(dict.fromkeys(self._sql(group.tree) for group in select.groups if group.refs)),
            "HAVING": " AND ".join(self._test(test) for test in select.having if not test.tree.find(exp.Window)),
            "QUALIFY": " AND ".join(self._test(test) for test in select.having if test.tree.find(exp.Window)),
            "ORDER BY": ", ".join(self._sql(key.tree) for key in select.order) if select.limit else "",
        }
        parts = [
            f"SELECT {'DISTINCT ' if select.distinct else ''}{', '.join(outputs) or '1 AS o0'}",
            self._from(select.inputs, tests),
            *(f"{keyword} {sql}" for keyword, sql in clauses.items() if sql),
            select.limit.sql(self._dialect).strip() if select.limit else "",
        ]
        return " ".join(filter(None, parts))

    def _from(self, inputs: tuple[Input, ...], tests: dict[Input | None, list[str]]) -> str:
        """It is written last, when all that is needed of each subquery is known."""
        parts = []
        for input in inputs:
            if input.only_filters or not (input.table or input.select):
                raise _UnwritableError
            if input.stored:
                rows = f"{quote_table(input.stored, self._dialect)} {self._alias(input)}"
            elif input.select:
                rows = f"({self.select(input.select, self._needed.get(input, {}))}) {self._alias(input)}"
            if input is inputs[0]:
                parts.append(f"FROM {rows}")
            elif input in tests:
                parts.append(f"LEFT JOIN {rows} ON {' AND '.join(tests[input])}")
            else:
                parts.append(f"JOIN {rows} ON 1 = 1")
        return " ".join(parts)

    def _alias(self, input: Input) -> str:
        return self._aliases.setdefault(input, f"t{len(self._aliases)}")

    def _test(self, test: Expression) -> str:
        return f"({self._sql(test.tree)})"

    def _sql(self, tree: exp.Expr | None) -> str:
        if tree is None:
            raise _UnwritableError
        root = exp.Paren(this=tree.copy())
        for node in list(root.find_all(exp.Column)):
            if ref := ref_of(node):
                sql = self._column(ref)
                needs_brackets = not ref.name and not isinstance(node.parent, exp.Exists)
                node.replace(exp.var(f"({sql})" if needs_brackets else sql))
        return written(root.this, self._dialect)

    def _column(self, ref: Ref) -> str:
        input = ref.input
        if input and input.table:
            return f"{self._alias(input)}.{quote(ref.name, self._dialect)}"
        if not input or not input.select:
            raise _UnwritableError
        if not ref.name:  # A subquery that stands in an expression.
            return self.select(input.select, {})
        needed = self._needed.setdefault(input, {})
        return f"{self._alias(input)}.{needed.setdefault(ref, f'c{len(needed)}')}"
