"""`unknown_value`: a column is compared with a literal that it does not hold. The source is asked, never a sample."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from rapidfuzz import fuzz, process
from sqlglot import exp

from evo.checks.query import CheckedQuery, SqlWarning
from evo.graph.describe import clip
from evo.graph.served import Served
from evo.ontology.names import Column
from evo.sql.analysis import Select, equalities
from evo.sql.capabilities import capabilities_of
from evo.sql.datatypes import type_kind
from evo.sql.references import stored_of
from evo.sql.write import literal, qualified, quote

MAX_LITERALS = 30
MAX_CANDIDATES = 20_000
SHORT_LIST = 25  # A code list of up to so many values is given whole.
_FOLDS: dict[type, str] = {exp.Lower: "LOWER({})", exp.Upper: "UPPER({})", exp.Trim: "TRIM({})"}


class Equality(NamedTuple):
    column: Column
    form: str  # What is done to the column before it is compared.
    value: Any


def unknown_value(query: CheckedQuery) -> Iterator[SqlWarning]:
    if capabilities_of(query.dialect).unknown_quoted_name_is_text:
        yield from _taken_for_text(query)
    for tests in list(dict.fromkeys(_doubtful_tests(query)))[:MAX_LITERALS]:
        if not all(_no_row_passes(query, test) for test in tests):
            continue
        for test in tests:
            if _may_be_misspelt(query, test):
                column, form, value = test
                tested = form.format(query.as_read(column))
                message = f"No row has {tested} = {clip(literal(value, query.dialect), 120)}. "
                yield SqlWarning(message + _advice(query, column, value), query.graph.column_terms[column].id)


def _taken_for_text(query: CheckedQuery) -> Iterator[SqlWarning]:
    """Warns of a double-quoted name that the engine read as text, and that is close to a column's name.

    One that is compared with a real column is usually meant as text, and gets no warning.
    """
    live = query.served.sources[query.source].catalog
    for unknown in query.live.unknown_columns:
        if not unknown.quoted or unknown.owners or unknown.beside_a_column:
            continue
        names = {table.column(name): name for table in unknown.tables or () for name in live.columns[table]}
        close = process.extractOne(unknown.name, names, scorer=fuzz.ratio, processor=str.casefold, score_cutoff=70)
        column = query.graph.sharded.main_of(close[2].table).column(close[2].name) if close else None
        if close and column and (term := query.graph.column_terms.get(column)):
            cause = f'No column is called "{clip(unknown.name, 120)}", so it was read as text.'
            yield SqlWarning(f"{cause} The nearest is {qualified(close[2], query.dialect)}.", term.id)


def _doubtful_tests(query: CheckedQuery) -> Iterator[tuple[Equality, ...]]:
    """The comparisons that may hold a misspelt value, in groups of which one match is enough.

    An OR may look for one value in several columns, such as a key and a name.
    """
    for select in query.analysis.selects:
        proven = _proven(query, select)
        searches: dict[tuple[int, str], list[Equality]] = defaultdict(list)
        for test, one, other in _comparisons(select):
            value = _literal_value(other)
            column, form = _compared(one, value)
            if not column or value in (None, "") or id(test) in proven:
                continue
            while isinstance(test.parent, exp.Or | exp.Paren):
                test = test.parent
            searches[id(test), str(value)].append(Equality(column, form, value))
        for tests in searches.values():
            if any(_may_be_misspelt(query, equality) for equality in tests):
                yield tuple(tests)


def _comparisons(select: Select) -> Iterator[tuple[exp.Expr, exp.Expr, exp.Expr]]:
    """The equalities, with one for each value of `= ANY (ARRAY[…])`."""
    for test, one, other in equalities(select):
        array = other.find(exp.Array) if isinstance(other, exp.Any | exp.All) else None
        yield from ((test, one, option) for option in (array.expressions if array else [other]))


def _compared(node: exp.Expr, value: Any) -> tuple[Column | None, str]:
    """The column on one side of a comparison with this value, and what is done to it first."""
    form = "{}"
    while True:
        if type(node) in _FOLDS and not node.args.get("expression") and not node.args.get("position"):
            form = form.format(_FOLDS[type(node)])
        elif not isinstance(node, exp.Coalesce) or not all(_is_other_value(each, value) for each in node.expressions):
            return stored_of(node), form
        node = node.this


def _is_other_value(node: exp.Expr, value: Any) -> bool:
    return isinstance(node, exp.Literal) and node.name.casefold() != str(value).casefold()


def _literal_value(node: exp.Expr) -> int | str | None:
    if isinstance(node, exp.Cast) and node.to.this in exp.DataType.TEXT_TYPES:
        node = node.this
    if node.is_int:
        return int(node.to_py())
    return node.name if node.is_string else None


def _may_be_misspelt(query: CheckedQuery, test: Equality) -> bool:
    graph, (column, _, value) = query.graph, test
    if column not in graph.column_terms:
        return False
    codes = graph.codes_of(column)
    if value in codes:
        return False
    # A date or a number that no row has is an answer, and seldom a misspelling.
    is_text = type_kind(graph.type_of(column), query.dialect) == "text"
    spelt = isinstance(value, str) and (is_text or any(map(str.isalpha, value)))
    return bool(spelt or codes) and (column, str(value)) not in query.served.cached(_required_values)


def _no_row_passes(query: CheckedQuery, test: Equality) -> bool:
    name, rows = _column_and_table(query, test.column)
    where = f"{test.form.format(name)} = {literal(test.value, query.dialect)}"
    answer = query.ask(f"SELECT 1 FROM {rows} WHERE {where} LIMIT 1")
    return answer is not None and not answer.rows


def _column_and_table(query: CheckedQuery, column: Column) -> tuple[str, str]:
    return f"t.{quote(column.name, query.dialect)}", query.rows_of(column)


def _proven(query: CheckedQuery, select: Select) -> set[int]:
    """The ids of the equalities that the query's own rows bear out, so that the source need not be asked."""
    one_row_anyway = select.aggregates and not select.groups
    is_whole_result = [other for other in query.analysis.selects if other.role == "result"] == [select]
    joins_outer = any(test.restricts is not None for test in select.conditions)
    if not query.gave_rows or not is_whole_result or one_row_anyway or joins_outer:
        return set()
    return {id(test.tree) for test in select.conditions if isinstance(test.tree, exp.EQ) and not test.in_on}


def _required_values(served: Served) -> set[tuple[Column, str]]:
    """The values that the ontology's filters name. Those are right even while no row has them."""
    graph = served.graph
    rules = (rule for rule in graph.constraints.values() if rule.filter)
    return {pair for rule in rules for pair in graph.usage(rule).values}


def _advice(query: CheckedQuery, column: Column, value: Any) -> str:
    """The column's stored values that are nearest to this one, and all of them if they are few."""
    name, rows = _column_and_table(query, column)
    listing = f"SELECT DISTINCT {name} FROM {rows} WHERE {name} IS NOT NULL"
    answers = [query.ask(f"{listing} LIMIT {MAX_CANDIDATES + 1}", MAX_CANDIDATES)]
    if answers[0] and answers[0].truncated:
        start = f"LOWER(SUBSTR({name}, 1, 2)) = {literal(str(value)[:2].lower(), query.dialect)}"
        answers.append(query.ask(f"{listing} AND {start} LIMIT {MAX_CANDIDATES}", MAX_CANDIDATES))
    cells = (row[0] for answer in answers if answer for row in answer.rows)
    stored = {str(cell): cell for cell in cells if isinstance(cell, str | int)}
    close = process.extract(
        str(value)[:200], sorted(stored), scorer=fuzz.WRatio, processor=str.casefold, limit=3, score_cutoff=60
    )
    most = max(query.served.setting("resolve.values"), SHORT_LIST if query.graph.codes_of(column) else 0)
    whole = sorted(stored) if len(answers) == 1 and len(stored) <= most else []
    nearest = [text for text, _, _ in close]
    lists = {"Nearest stored values": nearest if len(nearest) != len(whole) else [], "It holds": whole}
    sentences = [
        f"{lead}: {', '.join(clip(literal(stored[text], query.dialect), 120) for text in texts)}."
        for lead, texts in lists.items()
        if texts
    ]
    return " ".join(sentences) or "Find the value with browse."
