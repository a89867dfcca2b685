"""Ossie 0.1.1 as JSON, which is what dbt reads: one model for each source, and every node in an extension."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from evo.errors import EvoError
from evo.graph.counting import counting_notes, filters_from_afar, limits_on_adding, with_facts
from evo.graph.equivalents import spanned_sources
from evo.graph.graph import Graph
from evo.graph.requirements import filters_from_columns
from evo.interop.exports import Export, only_in_words
from evo.interop.expressions import only_where
from evo.interop.lookup import Refusal
from evo.interop.reading import Record
from evo.metrics.shifts import FUNCTIONS
from evo.ontology.codec import encode
from evo.ontology.names import Table, slug
from evo.ontology.nodes import FORMULA_PART, Constraint, Mapping, Term
from evo.ontology.ontology import Ontology
from evo.sources.registry import Sources
from evo.sql.datatypes import type_kind
from evo.sql.write import quote, quote_table
from evo.workspace.yaml_text import FORMAT

VERSION = "0.1.1"
_OVER_TIME = re.compile(rf"\b({'|'.join(FUNCTIONS)})\s*\(", re.IGNORECASE)


def write(ontology: Ontology, sources: Sources) -> Export:
    graph = Graph(ontology, sources)
    exporter = Exporter(graph)
    models = exporter.models
    if not models:
        raise EvoError("An Ossie model needs a table, and the ontology has none.", "Run `evo probe` first.")
    # Drafts and rejections travel too, but nothing that evo.yaml hides.
    everything = Graph(Ontology.of(replace(node, status="active") for node in ontology), sources)
    families: Record = {"version": FORMAT}
    for key, node in sorted(ontology.nodes.items()):
        if node.layer != "content" or everything.node(key[1]):
            families.setdefault(node.family, []).append(encode(node))
    extension = {"vendor_name": "COMMON", "data": json.dumps({"evo": families}, ensure_ascii=False)}
    models = [models[0] | {"custom_extensions": [extension]}, *models[1:]]
    notes = [f"Only evo will see the metric `{id}`: {reason}" for id, reason in exporter.left_out.items()]
    notes += only_in_words(graph, "Ossie")
    return Export(json.dumps({"version": VERSION, "semantic_model": models}, indent=2) + "\n", tuple(notes))


class Exporter:
    """States an ontology in Ossie's standard fields. A metric that they cannot state exactly is left out."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.left_out: dict[str, str] = {}  # The reason, by a metric's id. It is filled with `metrics`.
        self._names: dict[Table, str] = {}
        self._from_afar = filters_from_afar(graph)
        taken: set[str] = set()
        for table in sorted(graph.table_terms):
            self._names[table] = _unique(table.name, taken)

    @cached_property
    def models(self) -> list[Record]:
        return [self._model(source) for source in sorted({table.source for table in self._names})]

    @cached_property
    def metrics(self) -> dict[str, tuple[str, Record]]:
        """By exported name, each metric's id and entry."""
        metrics, taken = {}, set[str]()
        for term in self._graph.terms.values():
            if term.kind != "metric":
                continue
            try:
                expression = _expression(self._metric(term).sql())
            except (Refusal, SqlglotError) as error:
                reason = str(error) if isinstance(error, Refusal) else ""
                self.left_out[term.id] = reason or "it is not one expression over the model's datasets."
                continue
            name = _unique(term.id, taken)
            metrics[name] = term.id, {"name": name, "expression": expression} | self._about(term, name)
        return metrics

    def _model(self, source: str) -> Record:
        graph, taken = self._graph, set[str]()
        relationships = [
            {
                "name": _unique(f"{self._names[edge.from_table]}_to_{self._names[edge.to_table]}", taken),
                "from": self._names[edge.from_table],
                "to": self._names[edge.to_table],
                "from_columns": list(edge.from_columns),
                "to_columns": list(edge.to_columns),
            }
            | _context(instructions=edge.relation.statement)
            for edge in graph.edges
            if edge.from_table.source == source
            and edge.cardinality != "many_to_many"
            and {edge.from_table, edge.to_table} <= self._names.keys()
        ]
        rules = [rule for rule in graph.constraints.values() if not rule.applies_to and rule.source in ("", source)]
        own = [entry for id, entry in self.metrics.values() if self._mappings_under(id)[0].source == source]
        return _without_empty(
            name=source,
            **_context(instructions=self._instructions(rules)),
            datasets=[self._dataset(table) for table in self._names if table.source == source],
            relationships=relationships,
            metrics=own,
        )

    def _dataset(self, table: Table) -> Record:
        graph, term = self._graph, self._graph.table_terms[table]
        keys = [list(rule.columns) for rule in graph.constraints_of(term.id) if rule.kind == "grain" and rule.columns]
        columns = [table.column(name) for name in graph.catalog(table.source).columns[table]]
        fields = [
            self._field(graph.column_terms[column], column.name, quote(column.name, "duckdb"))
            for column in columns
            if column in graph.column_terms
        ]
        taken = {column.name.lower() for column in columns}
        for mapping in self._computed.get(table, ()):
            try:
                expression = self._parsed(mapping.expression, table).sql()
            except SqlglotError:
                continue
            fields.append(self._field(graph.terms[mapping.term], _unique(mapping.term, taken), expression))
        return _without_empty(
            name=self._names[table],
            source=quote_table(table, "duckdb"),
            primary_key=keys and keys[0],
            unique_keys=keys[1:],
            **self._about(term, self._names[table]),
            fields=fields,
        )

    @cached_property
    def _computed(self) -> dict[Table, list[Mapping]]:
        """For each table, the mappings that compute a value for each of its rows."""
        by_table: dict[Table, list[Mapping]] = {}
        for mapping in self._graph.mappings.values():
            if mapping.expression and self._graph.terms[mapping.term].kind != "metric":
                by_table.setdefault(self._graph.table_of(mapping), []).append(mapping)
        return by_table

    def _field(self, term: Term, name: str, expression: str) -> Record:
        kinds = {type_kind(m.type, self._graph.dialect(m.source)) for m in self._graph.mappings_of(term.id)}
        dimension = {} if term.kind == "measure" else {"dimension": {"is_time": bool(kinds & {"date", "timestamp"})}}
        return {"name": name, "expression": _expression(expression)} | dimension | self._about(term, name)

    def _metric(self, term: Term) -> exp.Expr:
        """A metric's SQL with its required filters inside, since another tool would not apply them."""
        graph, governed = self._graph, [term.id]
        if any(rule.take for rule in limits_on_adding(graph, term.id, drafts=True)):
            raise Refusal("it is a balance, or is made of one, and Ossie would add it up over time.")
        if _OVER_TIME.search(term.formula):
            raise Refusal("Ossie has no offsets or windows over time.")
        if spanned := spanned_sources(graph, term.id):
            raise Refusal(f"it spans {' and '.join(spanned)}, and an Ossie model has one source.")
        if term.formula:
            tree = self._formula(term.formula)
            tables = {graph.table_of(mapping) for mapping in self._mappings_under(term.id)}
        else:
            mapping = self._exportable_mapping(term)
            table = graph.table_of(mapping)
            tree, tables = self._qualified(mapping.expression, table), {table}
            governed.append(graph.table_terms[table].id)
            if table in self._from_afar:
                raise Refusal("a filter on another table holds for it.")
        rules = {rule.id: rule for id in governed for rule in graph.constraints_of(id)}
        rules |= {rule.id: rule for m in graph.mappings_of(term.id) for rule, _ in filters_from_columns(graph, m)}
        for rule in rules.values():
            if rule.kind != "required_filter":
                continue
            filtered = graph.filter_table(rule)
            if not filtered or tables != {filtered}:
                raise Refusal
            tree = only_where(tree, self._qualified(rule.filter, filtered))
        if term.fill_nulls is None:
            return tree
        return exp.Coalesce(this=tree, expressions=[exp.Literal.number(f"{term.fill_nulls:.15g}")])

    def _exportable_mapping(self, term: Term) -> Mapping:
        for mapping in self._graph.mappings_of(term.id):
            if mapping.expression and self._graph.table_of(mapping) in self._names:
                return mapping
        raise Refusal

    def _formula(self, formula: str) -> exp.Expr:
        """A formula with the SQL of each metric in the place of its id."""
        terms, parts = self._graph.terms, FORMULA_PART.findall(formula)
        if not terms.keys() >= set(parts):
            raise Refusal
        tree = sqlglot.parse_one(FORMULA_PART.sub(lambda part: f"part_{parts.index(part[1])}", formula))
        for division in reversed(list(tree.find_all(exp.Div))):  # A formula never divides as integers, nor by zero.
            division.set("this", exp.Mul(this=exp.Literal.number("1.0"), expression=division.this))
            division.set("expression", exp.Nullif(this=division.expression, expression=exp.Literal.number(0)))
        inputs = {f"part_{position}": exp.paren(self._metric(terms[id])) for position, id in enumerate(parts)}
        return tree.transform(lambda node: inputs[node.name].copy() if isinstance(node, exp.Column) else node)

    def _mappings_under(self, id: str) -> list[Mapping]:
        """A metric's mappings or, if it is a formula, those of the metrics that it is made from."""
        parts = FORMULA_PART.findall(self._graph.terms[id].formula)
        return [mapping for part in parts for mapping in self._mappings_under(part)] or self._graph.mappings_of(id)

    def _parsed(self, expression: str, table: Table) -> exp.Expr:
        return sqlglot.parse_one(expression, read=self._graph.dialect(table.source))

    def _qualified(self, expression: str, table: Table) -> exp.Expr:
        """An expression over one table, with the dataset's name before each column."""
        tree, name = self._parsed(expression, table), self._names[table]
        if tree.find(exp.Query):
            raise Refusal
        dataset = exp.to_identifier(name, quoted=quote(name, "duckdb") != name)
        for column in tree.find_all(exp.Column):
            column.set("table", dataset.copy())
        if tree.find(exp.Column):
            return tree
        # A bare COUNT(*) would not say whose rows it counts.
        keys = self._graph.key_of(table)
        if not keys:
            raise Refusal
        key = exp.column(keys[0].name, dataset)
        if tree.sql() in ("COUNT(*)", "SUM(1)"):
            return exp.Count(this=key)
        return only_where(tree, key.is_(exp.null()).not_())

    def _about(self, term: Term, name: str) -> Record:
        rules = [rule for rule in self._graph.constraints_of(term.id) if rule.kind != "grain" or not rule.columns]
        synonyms = [alias for alias in (term.name, *term.aliases) if slug(alias) != slug(name)]
        return _without_empty(description=term.definition) | _context(
            instructions=self._instructions(rules, counting_notes(self._graph, term)), synonyms=synonyms
        )

    def _instructions(self, rules: Iterable[Constraint], notes: Iterable[str] = ()) -> str:
        said = (with_facts(self._graph, rule) + (f" Filter: {rule.filter}" if rule.filter else "") for rule in rules)
        return "\n\n".join([*said, *notes])


def _expression(sql: str) -> Record:
    return {"dialects": [{"dialect": "ANSI_SQL", "expression": sql}]}


def _context(**fields: Any) -> Record:
    return _without_empty(ai_context=_without_empty(**fields))


def _without_empty(**fields: Any) -> Record:
    return {key: value for key, value in fields.items() if value}


def _unique(name: str, taken: set[str]) -> str:
    """The name as an identifier that is not yet in `taken`, in any case. It is added there."""
    base = name if name.isidentifier() else slug(name)
    identifier, number = base, 1
    while identifier.lower() in taken:
        number += 1
        identifier = f"{base}_{number}"
    taken.add(identifier.lower())
    return identifier
