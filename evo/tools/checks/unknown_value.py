"""`unknown_value`: a column is compared with a literal that it does not hold. The source is asked, never a sample."""

from collections.abc import Iterator
from typing import Any

from rapidfuzz import fuzz, process
from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from evo.ontology.names import Column
from evo.sources.catalog import value_kind
from evo.sources.sql import literal, quote, quote_table
from evo.sources.usage import column_of, comparisons, text_of
from evo.tools.checks import reading
from evo.tools.checks.query import Finding, Query
from evo.tools.describe import clip

MAX_LITERALS = 30
MAX_CANDIDATES = 20_000
_FOLDS: dict[type, str] = {exp.Lower: "LOWER({})", exp.Upper: "UPPER({})", exp.Trim: "TRIM({})"}


def unknown_value(query: Query) -> Iterator[Finding]:
    dialect = query.dialect
    for column, form, value in list(dict.fromkeys(_doubtful(query)))[:MAX_LITERALS]:
        name, rows = f"t.{quote(column.name, dialect)}", f"{quote_table(column.table, dialect)} t"
        answer = query.ask(f"SELECT 1 FROM {rows} WHERE {form.format(name)} = {literal(value, dialect)} LIMIT 1")
        if answer and not answer.rows:
            message = f"No row has {form.format(column)} = {clip(literal(value, dialect), 120)}. "
            yield Finding(message + _advice(query, name, rows, value), query.graph.column_terms[column].id)


def _doubtful(query: Query) -> Iterator[tuple[Column, str, Any]]:
    """Each column, what is done to it before it is compared, and the literal."""
    graph = query.graph
    for scope in query.scopes:
        proven = _proven(query, scope)
        for test, one, other in comparisons(scope):
            form = "{}"
            while type(one) in _FOLDS and not one.args.get("expression") and not one.args.get("position"):
                form, one = form.format(_FOLDS[type(one)]), one.this
            text = text_of(other, scope, query.catalog)
            value = int(other.to_py()) if other.is_int else text
            column = None if value in (None, "") or id(test) in proven else column_of(one, scope, query.catalog)
            if not column or column not in graph.column_terms or (codes := graph.codes_of(column)).count(value):
                continue
            # A date or a number that no row has is an answer, and seldom a misspelling.
            spelt = text and (value_kind(graph.type_of(column)) == "text" or any(map(str.isalpha, text)))
            if (spelt or codes) and (column, str(value)) not in _required_values(query):
                yield column, form, value


def _proven(query: Query, scope: Scope) -> set[int]:
    """The equalities that the query's own rows bear out, which spares asking."""
    select = scope.expression
    one_row_anyway = scope.find(exp.AggFunc) and not (select.args.get("group") and select.args["group"].expressions)
    if not query.gave_rows or not scope.is_root or one_row_anyway:
        return set()
    return {id(test) for test in reading.conjuncts(select.args.get("where")) if isinstance(test, exp.EQ)}


def _required_values(query: Query) -> set[tuple[Column, str]]:
    """A filter that the ontology asks for is right even while it excludes nothing."""
    graph = query.graph
    rules = (rule for rule in graph.constraints.values() if rule.filter)
    return query.served.once("required values", lambda: {pair for r in rules for pair in graph.usage(r).values})


def _advice(query: Query, name: str, rows: str, value: Any) -> str:
    listing = f"SELECT DISTINCT {name} FROM {rows} WHERE {name} IS NOT NULL"
    answers = [query.ask(f"{listing} LIMIT {MAX_CANDIDATES + 1}", MAX_CANDIDATES)]
    if answers[0] and answers[0].truncated:
        start = f"LOWER(SUBSTR({name}, 1, 2)) = {literal(str(value)[:2].lower(), query.dialect)}"
        answers.append(query.ask(f"{listing} AND {start} LIMIT {MAX_CANDIDATES}", MAX_CANDIDATES))
    found = (row[0] for answer in answers if answer for row in answer.rows)
    stored = {str(each): each for each in found if isinstance(each, str | int)}
    close = process.extract(
        str(value)[:200], sorted(stored), scorer=fuzz.WRatio, processor=str.casefold, limit=3, score_cutoff=60
    )
    few = len(answers) == 1 and len(stored) <= query.served.setting("resolve.values")
    shown = [text for text, _, _ in close] or (sorted(stored) if few else [])
    listed = ", ".join(clip(literal(stored[text], query.dialect), 120) for text in shown)
    return f"{'Nearest stored values' if close else 'It holds'}: {listed}." if shown else "Find the value with browse."
