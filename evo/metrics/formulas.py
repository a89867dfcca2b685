"""A metric as a tree: formulas above, and at each leaf one aggregate over the days that it reads."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from sqlglot import exp

from evo.errors import EvoError
from evo.graph.graph import Graph
from evo.metrics.aggregates import Aggregate, aggregate_of
from evo.metrics.own_sql import own_aggregates, parse_expression
from evo.metrics.shifts import FUNCTIONS, Shift, parse_shift
from evo.metrics.terms import find_term, terms_named
from evo.ontology.nodes import FORMULA_PART, Term
from evo.sql.build import call, is_not_null, number, verbatim
from evo.sql.write import written

MAX_LEAVES = 200
# Some of these names are keywords to sqlglot, so they are parsed under others.
_SHIFT_CALL = re.compile(rf"\b({'|'.join(FUNCTIONS)})\s*\(", re.IGNORECASE)
_WINDOWS = tuple(f"{function}(" for function in FUNCTIONS if Shift(function).is_window)
_SHIFT, _PART = "evo_shift_", "evo_part_"
_NAMED = re.compile(r"(.+?)\s+as\s+(\w+)", re.IGNORECASE | re.DOTALL)
_WORD = re.compile(r"""'(?:[^']|'')*'|\{[^{}]+\}|\d[\w.]*|([^\W\d][\w.]*)(?![\w.]|\s*\()""")
_SQL_WORDS = {"case", "when", "then", "else", "end", "and", "or", "not", "is", "null", "in", "between", "as"}


@dataclass(frozen=True)
class Leaf:
    aggregate: Aggregate
    shifts: tuple[Shift, ...] = ()  # The outermost first.
    filled: bool = False  # It has a row for each period.


@dataclass(frozen=True)
class Formula:
    """A term, or a formula that was asked for. In `tree`, the column `evo_part_N` stands for a part."""

    term: Term | None
    tree: exp.Expr
    parts: tuple["Formula | Leaf", ...]

    def leaves(self) -> Iterator[Leaf]:
        for part in self.parts:
            yield from [part] if isinstance(part, Leaf) else part.leaves()

    def part_at(self, column: exp.Column) -> "Formula | Leaf":
        return self.parts[int(column.name.removeprefix(_PART))]


def asked_formula(graph: Graph, asked: str) -> tuple[str, str]:
    """The heading of an entry in a request's `metrics`, and what it asks for as a formula over ids."""
    if terms_named(graph, asked) or not re.search(r"[(){}*/+]|\s-\s|\sas\s", asked, re.IGNORECASE):
        id = find_term(graph, asked).id
        return id, f"{{{id}}}"
    named = _NAMED.fullmatch(asked.strip())
    heading, formula = (named[2], named[1]) if named else (asked.strip(), asked)

    def with_id(word: re.Match[str]) -> str:
        if word[0].startswith("{"):
            return f"{{{find_term(graph, word[0][1:-1].strip()).id}}}"
        is_a_type = formula[: word.start()].lower().rstrip().endswith((" as", "::"))
        if not word[1] or word[1].lower() in _SQL_WORDS or is_a_type:
            return word[0]
        return f"{{{find_term(graph, word[1]).id}}}"

    formula = _WORD.sub(with_id, formula)
    if not FORMULA_PART.search(formula):
        raise EvoError(f"`{asked[:100]}` names no metric.", "Write a formula over metrics, such as sales / units.")
    return heading, formula


@dataclass(frozen=True)
class FormulaReader:
    """Opens formulas down to their aggregates. It holds what the formulas above have said."""

    graph: Graph
    source: str
    filled: bool = False
    above: tuple[Term, ...] = ()  # The innermost first.
    shifts: tuple[Shift, ...] = ()

    @property
    def dialect(self) -> str:
        return self.graph.dialect(self.source)

    def read(self, formula: str, owner: str) -> Formula:
        ids = FORMULA_PART.findall(formula)
        marked = FORMULA_PART.sub(lambda match: f" {_PART}{ids.index(match[1])} ", formula)
        marked = _SHIFT_CALL.sub(lambda match: f"{_SHIFT}{match[1].upper()}(", marked)
        tree = parse_expression(marked, self.dialect, owner)
        reads_rows = own_aggregates(tree) or any(not each.name.startswith(_PART) for each in tree.find_all(exp.Column))
        if reads_rows or (tree.find(exp.Query) and not self.above):
            raise EvoError(f"The formula of `{owner}` reads rows.", "Write it over other metrics only, each as {id}.")
        whole = self._opened(tree, ids, owner)
        if sum(1 for _ in whole.leaves()) > MAX_LEAVES:
            raise EvoError(f"`{owner}` is made of over {MAX_LEAVES} aggregates.", "Ask for its parts.")
        return whole

    def _opened(self, tree: exp.Expr, ids: list[str], owner: str) -> Formula:
        root = exp.paren(tree)
        parts: list[Formula | Leaf] = []
        for node in list(root.walk(prune=_is_a_shift)):
            if _is_a_shift(node):
                parts.append(self._shifted(node, ids, owner))
            elif isinstance(node, exp.Column):
                parts.append(self._term(self.graph.terms[ids[int(node.name.removeprefix(_PART))]]))
            else:
                continue
            node.replace(exp.column(f"{_PART}{len(parts) - 1}"))
        return Formula(None, root.this, tuple(parts))

    def _term(self, term: Term) -> Formula:
        inner = replace(self, filled=self.filled or term.fill_periods)
        if term.id in self.graph.formulas:
            return replace(replace(inner, above=(term, *self.above)).read(term.formula, term.id), term=term)
        leaf = Leaf(aggregate_of(self.graph, term, self.source, self.above), self.shifts, inner.filled)
        return Formula(term, exp.column(f"{_PART}0"), (leaf,))

    def _shifted(self, node: exp.Expr, ids: list[str], owner: str) -> Formula:
        function = next(name for name in FUNCTIONS if node.name == _SHIFT + name)
        if not node.expressions:
            raise EvoError(f"In `{owner}`, {function} has no metric.", "Give it one as its first argument.")
        inner, *arguments = node.expressions
        shift = parse_shift(function, [each.name if each.is_string else each.sql() for each in arguments], owner)
        if any(outer.is_window for outer in self.shifts) and function != "PRIOR":
            raise EvoError(f"In `{owner}`, {function} stands inside a window.", "Only PRIOR can.")
        if self.above and self.above[0].metricflow:
            is_a_term = isinstance(inner, exp.Column)
            formula = self.graph.terms[ids[int(inner.name[len(_PART) :])]].formula if is_a_term else inner.sql()
            is_nested = bool(formula) and not formula.startswith(_WINDOWS)
            shift = shift._replace(metricflow=True)
            if not shift.is_window:
                shift = shift._replace(moves_days=not formula, is_nested=is_nested)
        return replace(self, shifts=(*self.shifts, shift))._opened(inner, ids, owner)


def formula_sql(
    formula: Formula,
    dialect: str,
    values: dict[Leaf, exp.Expr],
    has_rows: Callable[[list[Leaf]], exp.Expr | None],
) -> exp.Expr:
    """`has_rows` gives what is NULL in a group where none of some leaves has a row, if there can be such a group."""
    parts = [
        values[part] if isinstance(part, Leaf) else formula_sql(part, dialect, values, has_rows)
        for part in formula.parts
    ]
    is_of_dbt = formula.term and formula.term.metricflow and formula.term.formula
    return with_parts(formula, dialect, parts, has_rows(list(formula.leaves())) if is_of_dbt else None)


def with_parts(formula: Formula, dialect: str, parts: list[exp.Expr], marker: exp.Expr | None = None) -> exp.Expr:
    """A formula's SQL, given that of its parts. It is NULL where `marker` is."""
    root = exp.paren(formula.tree)
    # Engines differ on dividing integers, and on dividing by zero.
    for division in reversed(list(root.find_all(exp.Div))):
        division.set("this", exp.cast(division.this, "DOUBLE"))
        division.set("expression", exp.Nullif(this=division.expression, expression=exp.Literal.number(0)))
    for column in list(root.find_all(exp.Column)):
        column.replace(parts[int(column.name.removeprefix(_PART))].copy())
    value = root.this if isinstance(formula.tree, exp.Column) else verbatim(f"({written(root.this, dialect)})")
    if (term := formula.term) is None:
        return value
    if marker:
        value = exp.Case().when(is_not_null(marker), value)
    return value if term.fill_nulls is None else call("COALESCE", value, number(term.fill_nulls))


def _is_a_shift(node: exp.Expr) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.startswith(_SHIFT)
