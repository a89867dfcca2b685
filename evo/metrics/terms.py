"""Finding the term that a name stands for, and its SQL."""

from evo.errors import MAX_CHOICES, EvoError, suggest
from evo.graph.graph import Graph
from evo.graph.hints import nearest_terms
from evo.graph.layers import preferred
from evo.metrics.own_sql import own_aggregates, parse_expression
from evo.metrics.routes import tables_behind
from evo.ontology.names import Table
from evo.ontology.nodes import Constraint, Mapping, Term
from evo.sql.write import quote


def terms_named(graph: Graph, name: str, near: Table | None = None) -> list[str]:
    """The terms that a name may mean.

    Those on `near` beat the rest, a curated table's beat those of its earlier forms, and a table's those of its view.
    """
    called = [name] if name in graph.terms else graph.terms_called(name)
    if called and not any(_has_sql(graph, id) for id in called):  # A concept's id may be a metric's name.
        called = list(dict.fromkeys([*called, *_defined_as(graph, name)]))
    return called if len(called) == 1 else _without_prose(graph, _nearest(graph, called, near))


def _has_sql(graph: Graph, term: str) -> bool:
    return term in graph.formulas or bool(table_mappings(graph, term))


def _is_defined(graph: Graph, term: str) -> bool:
    """Whether somebody has said how to compute a term, which is more than a table or a column that is called so."""
    is_written = graph.terms[term].kind == "metric" or any(m.expression for m in table_mappings(graph, term))
    return term in graph.formulas or (is_written and _has_sql(graph, term))


def _defined_as(graph: Graph, name: str) -> list[str]:
    named = (t.id for t in graph.terms.values() if name.casefold() in map(str.casefold, (t.name, *t.aliases)))
    return [id for id in named if _is_defined(graph, id)]


def _without_prose(graph: Graph, called: list[str]) -> list[str]:
    """Drops the terms that have no SQL, unless they may mean something else than those that have.

    A concept may differ from a column of its name, and a passage on revenue from the sum of a column `revenue`.
    """
    computable = [id for id in called if _has_sql(graph, id)]
    if any(_is_defined(graph, id) for id in computable):
        return computable
    are_passages = all(graph.mappings_of(id) for id in called)
    if computable and are_passages and all(graph.terms[id].kind != "measure" for id in computable):
        return computable
    return called


def _nearest(graph: Graph, called: list[str], near: Table | None) -> list[str]:
    tables = {id: graph.tables_of([id]) for id in called}
    if any(near in own for own in tables.values()):
        # A formula or a concept has no table, and is not to lose for that.
        return [id for id in called if near in tables[id] or not tables[id]]
    called = preferred(graph, called, near)
    everywhere = set(graph.tables_of(called))
    return [id for id in called if all(everywhere.isdisjoint(tables_behind(graph, table)) for table in tables[id])]


def find_term(graph: Graph, name: str, near: Table | None = None) -> Term:
    return only_term(graph, name, terms_named(graph, name, near))


def only_term(graph: Graph, name: str, called: list[str]) -> Term:
    """The one of the terms that a name may mean. Raises if there is none, or if there are several."""
    if not called and (word := _word_without_a_term(graph, name)):
        cause = f"`{name}` spans tables that have no plain join, so it cannot be computed here."
        raise EvoError(cause, f"Write the SQL yourself, with {word.written_as}")
    computable = [id for id in called if _has_sql(graph, id)]
    if not computable:
        _refuse_held_back(graph, name)
    if len(computable) == 1 < len(called):
        prose = next(id for id in called if id not in computable)
        cause = f"Several terms are called `{name}`: `{prose}` has no SQL, and may differ from `{computable[0]}`."
        raise EvoError(cause, f"Resolve it to read what it means. If they are the same, ask for {computable[0]}.")
    if not called and len(graph.terms) > MAX_CHOICES and (hints := nearest_terms(graph, name[:100])):
        raise EvoError(f"There is no term `{name[:100]}`.", f"Did you mean {' or '.join(hints)}?")
    if len(called) != 1:
        cause = f"Several terms are called `{name}`." if called else f"There is no term `{name[:100]}`."
        raise EvoError(cause, suggest(name[:100], called or graph.terms))
    return graph.terms[called[0]]


def table_mappings(graph: Graph, term: str, source: str | None = None) -> list[Mapping]:
    return [mapping for mapping in graph.mappings_of(term) if mapping.table and source in (None, mapping.source)]


def sql_of(graph: Graph, mapping: Mapping) -> str:
    """A mapping's column or expression as SQL. Empty for a mapping to a whole table."""
    if mapping.column:
        return quote(graph.usage(mapping).columns[0].name, graph.dialect(mapping.source))
    return mapping.expression


def is_metric(graph: Graph, term: str) -> bool:
    trees = (
        parse_expression(mapping.expression, graph.dialect(mapping.source), term)
        for mapping in table_mappings(graph, term)
        if mapping.expression
    )
    return term in graph.formulas or graph.terms[term].kind == "metric" or any(map(own_aggregates, trees))


def mapped_parts(graph: Graph, term: str) -> list[str]:
    """The terms that a formula comes down to."""
    terms = [term]
    for id in terms:
        if id not in graph.terms:
            _refuse_held_back(graph, id)
            raise EvoError(f"`{term}` is made from `{id}`, which is not served.", "Make that term active.")
        terms += [part for part in dict.fromkeys(graph.formulas.get(id, ())) if part not in terms]
    return [id for id in terms if id not in graph.formulas]


def shared_sources(graph: Graph, terms: list[str]) -> set[str]:
    """The sources that hold every one of these terms. Raises if there is none."""
    sources_of = {
        part: {mapping.source for mapping in table_mappings(graph, part)}
        for term in terms
        for part in mapped_parts(graph, term)
    }
    if unmapped := [id for id, sources in sources_of.items() if not sources]:
        raise EvoError(f"`{unmapped[0]}` has no SQL.", "Give it a mapping, or resolve it to read what it means.")
    if not (shared := set.intersection(*sources_of.values())):
        listed = "; ".join(f"`{id}` is in {', '.join(sorted(sources))}" for id, sources in sources_of.items())
        raise EvoError(f"No one source holds all of these: {listed}.", "Ask each source apart.")
    return shared


def _refuse_held_back(graph: Graph, name: str) -> None:
    for id, rule in graph.held_back.items():
        term = graph.ontology.all(Term)[id]
        if name.casefold() in map(str.casefold, (id, term.name, *term.aliases)):
            state = "a draft" if rule.status == "draft" else "on hidden data"
            cause = f"`{id}` is not served, because its required filter `{rule.id}` is {state}."
            raise EvoError(cause, "A person must make that filter active, or reject it.")


def _word_without_a_term(graph: Graph, name: str) -> Constraint | None:
    words = (rule for rule in graph.constraints.values() if rule.mined and rule.mined.kind == "word")
    return next((rule for rule in words if f'"{name}"'.casefold() in rule.statement.casefold()), None)
