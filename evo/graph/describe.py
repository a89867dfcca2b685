"""Nodes in words. Each line knows what it delivers, so that a reply's data can list just what its text holds."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from evo.graph.counting import limits_on_adding, rule_facts, term_facts
from evo.graph.equivalents import spanning_in_words
from evo.graph.graph import Graph, RelatedTerm
from evo.graph.layers import spare_tables
from evo.graph.paths import Edge
from evo.graph.requirements import filters_from_columns
from evo.ontology.names import Column, Role, Table, part_id
from evo.ontology.nodes import Constraint, ConstraintKind, Evidence, Mapping, Node, Relation, Term
from evo.ontology.shards import in_words
from evo.sql.usage import Usage
from evo.sql.write import literal, qualified, quote, quote_table

MAX_PROSE = 600
MAX_COLUMNS = 80
MAX_NEIGHBOURS = 12


class KindWords(NamedTuple):
    label: str  # What `resolve` and `run_sql` call such a constraint.
    section: str  # Its key in the rule book's HEADINGS, unless it was mined. `note` is only for briefs.


CONSTRAINT_KINDS: dict[ConstraintKind, KindWords] = {
    "required_filter": KindWords("Required filter", "habit"),
    "join_condition": KindWords("Join condition", "join"),
    "right_table": KindWords("Right table", "table"),
    "not_additive": KindWords("Not additive", "caveat"),
    "history": KindWords("History", "join"),
    "unit": KindWords("Unit", "unit"),
    "grain": KindWords("Grain", ""),
    "values": KindWords("Values", "caveat"),
    "convention": KindWords("Convention", "style"),
    "caveat": KindWords("Caveat", "caveat"),
    "observation": KindWords("Observation, not a rule", "note"),
}
_LINKS = {
    "association": "Related to",
    "hierarchy": "A kind of",
    "composition": "Part of",
    "equivalence": "Same as",
    "derivation": "Computed from",
}


@dataclass(frozen=True)
class Line:
    text: str
    nodes: tuple[Node, ...] = ()
    used: Usage = field(default_factory=Usage)
    edges: tuple[Edge, ...] = ()
    aside: bool = False  # It only says what else there is, so its columns rank after those that were asked for.
    is_caution: bool = False  # It warns of something that no node holds, so a reply's data repeats it.
    tells_of_a_cut: bool = False  # It says that a list was too long to give whole.


def clip(text: str, limit: int = MAX_PROSE) -> str:
    """Prose on one line. SQL is never clipped, since half of it would mislead."""
    flat = " ".join(text.split())
    return flat if len(flat) <= limit else f"{flat[:limit]}…"


def reason(rule: Constraint, lead: str = "") -> str:
    """Why a rule holds, for a warning: its own words, and how much of the team's SQL follows it."""
    if not rule.mined or not rule.mined.of:
        return f"{lead} {clip(rule.statement)}".strip()
    return f"{clip(rule.statement)} {rule.mined.follow} of {rule.mined.of} of the team's queries do."


def rule_words(graph: Graph, rule: Constraint) -> str:
    """A rule's statement, and what its fields add to that."""
    span = [f"At the last probe they ran from {graph.date_spans[rule.id]}."] if rule.id in graph.date_spans else []
    return " ".join([clip(rule.statement), *span, *rule_facts(graph, rule)])


def rule_text(graph: Graph, rule: Constraint) -> str:
    table = graph.filter_table(rule) if rule.filter else None
    over = f" on {quote_table(table, graph.dialect(table.source))}" if table else ""
    when = f" (for {', '.join(rule.when)} queries)" if rule.when else ""
    sql = f" SQL{over}: {rule.filter}" if rule.filter else ""
    written = f" Written as: {rule.written_as}" if rule.written_as else ""
    return f"{CONSTRAINT_KINDS[rule.kind].label}{when}: {rule_words(graph, rule)}{sql}{written}"


def computed_codes(graph: Graph, mapping: Mapping) -> tuple[Any, ...]:
    """The values that a probe saw an expression give, such as that of a JSON key."""
    evidence = graph.evidence.get(part_id(mapping.term, Role.CODES)) if mapping.expression else None
    return graph.expected(evidence).listed if evidence else ()


def _label(link: RelatedTerm) -> str:
    """A probe links a copy, a shard or an early layer by its name and its columns. Its rows may be quite others."""
    relation = link.relation
    if relation.id in (part_id(relation.from_, Role.COPY), part_id(relation.from_, Role.LAYER)):
        return "Resembles"
    return _LINKS.get(link.type) or link.type.replace("_", " ").capitalize()


def _far_end(link: RelatedTerm) -> str:
    return f"{link.term} ({clip(link.relation.statement)})" if link.relation.statement else link.term


@dataclass(frozen=True)
class Describer:
    """Writes the lines with which `resolve` describes each node."""

    graph: Graph
    question: str
    max_codes: int
    with_evidence: bool

    def node(self, node: Node) -> list[Line]:
        """A heading, then the details."""
        match node:
            case Term():
                return list(self._term(node))
            case Evidence(kind="example"):
                return [self.example(node), *self._extras(node)]
            case Evidence():
                text = f"{node.id} (evidence in {node.source}): {node.query}"
                return [Line(text, (node,), self.graph.usage(node)), *self._codes(node, None), *self._extras(node)]
            case Constraint():
                governed = ", ".join(node.applies_to) or (f"all of {node.source}" if node.source else "every source")
                return [Line(f"{node.id} (applies to {governed})"), *self.rule(node)]
            case Relation():
                edge = self.graph.edge(node)
                heading = Line(f"{node.id} ({node.type} from {node.from_} to {node.to})", (node,))
                said = [Line(clip(node.statement))] if node.statement else []
                return [heading, *said, *(self.join(edge, aside=False) if edge else self._notes(node))]
        return []

    def rule(self, rule: Constraint) -> list[Line]:
        table = self.graph.filter_table(rule)
        key = Usage(columns=tuple(map(table.column, (*rule.columns, *rule.per, *rule.valid))) if table else ())
        used = self.graph.usage(rule) if rule.filter else key
        is_needed = rule.kind in ("required_filter", "not_additive", "history")
        line = Line(rule_text(self.graph, rule), (rule, *self._cited(rule)), used, aside=not is_needed)
        return [line, *self._notes(rule)]

    def join(self, edge: Edge, aside: bool = True) -> list[Line]:
        condition = edge.condition(self.graph.dialect(edge.from_table.source))
        text = f"Join: {condition} ({edge.remark()})"
        nodes = (edge.relation, *self._cited(edge.relation))
        notes = (line for relation in edge.relations for line in self._notes(relation))
        return [Line(text, nodes, self.graph.usage(edge.relation), (edge,), aside), *notes]

    def example(self, example: Evidence) -> Line:
        text = f"Verified query in {example.source} for: {clip(example.question)}\n  {example.query.strip()}"
        return Line(text, (example,), self.graph.usage(example))

    def _term(self, term: Term) -> Iterator[Line]:
        also = f" Also called: {clip(', '.join(term.aliases[:MAX_NEIGHBOURS]))}." if term.aliases else ""
        text = f"{term.id} ({term.kind}): {clip(term.name)}. {clip(term.definition)}".rstrip() + also
        yield Line(text, (term, *self._cited(term)))
        if term.formula:
            yield Line(f"Formula: {term.formula}")
        if spanning := spanning_in_words(self.graph, term.id):
            yield Line(spanning, is_caution=True)
        if facts := term_facts(self.graph, term):
            yield Line(f"Counting: {'; '.join(facts)}")
        if members := [id for id in term.members if id in self.graph.terms]:
            yield Line(f"Members: {clip(', '.join(members), 4 * MAX_PROSE)}")
        for mapping in self.graph.mappings_of(term.id):
            yield from self._mapping(mapping)
        of_columns = (rule for m in self.graph.mappings_of(term.id) for rule, _ in filters_from_columns(self.graph, m))
        rules = (*self.graph.constraints_of(term.id), *of_columns, *limits_on_adding(self.graph, term.id))
        for rule in {rule.id: rule for rule in rules}.values():
            if rule.kind != "convention":
                yield from self.rule(rule)
        yield from self._links(term)
        yield from self._notes(term)

    def _mapping(self, mapping: Mapping) -> Iterator[Line]:
        nodes, used = (mapping, *self._cited(mapping)), self.graph.usage(mapping)
        dialect, table = self.graph.dialect(mapping.source), self.graph.table_of(mapping)
        column = used.columns[0] if mapping.column and used.columns else None
        traits = "".join(f", {trait}" for trait in (mapping.type, mapping.personal and "personal data") if trait)
        if not mapping.table:
            passage = f", passage {mapping.passage}" if mapping.passage else ""
            yield Line(f"Document in {mapping.source}: {mapping.document}{passage}. Call read for its text.", nodes)
        elif column:
            yield Line(f"Column in {mapping.source}: {qualified(column, dialect)}{traits}", nodes, used)
        elif mapping.expression:
            place = f"{quote_table(table, dialect)} in {mapping.source}{traits}"
            yield Line(f"SQL on {place}: {mapping.expression}", nodes, used)
        else:
            yield Line(f"Table in {mapping.source}: {quote_table(table, dialect)}", nodes, used)
            if mapping.shards:
                yield Line(f"It stands for {in_words(mapping.shards)}. Read those of your dates.", is_caution=True)
            yield self._columns(table, dialect)
        if (column or mapping.expression) and (shards := self.graph.sharded.families.get(table)):
            yield Line(f"{table} is one of {in_words(shards)}.", is_caution=True)
        for evidence in self._cited(mapping):
            yield from self._codes(evidence, column, computed=bool(computed_codes(self.graph, mapping)))
        edges = self.graph.edges_at.get(table, []) if not mapping.expression else []
        own = [edge for edge in edges if not column or column in (many for many, _ in edge.pairs)]
        yield from self._joins(table, own)
        yield from self._notes(mapping)

    def _joins(self, table: Table, edges: list[Edge]) -> Iterator[Line]:
        """The table's own keys come first. Of too many, those to copies and early layers are the first to go."""
        edges = sorted(edges, key=lambda edge: edge.from_table != table)
        if len(edges) > MAX_NEIGHBOURS:
            spare = spare_tables(self.graph)
            edges = sorted(edges, key=lambda edge: edge.other(table) in spare)
        shown, rest = edges[:MAX_NEIGHBOURS], edges[MAX_NEIGHBOURS:]
        for edge in shown:
            yield from self.join(edge)
        if rest:
            others = clip(", ".join(dict.fromkeys(str(edge.other(table)) for edge in rest)))
            text = f"Joins left out: {len(rest)}, with {others}. Resolve two tables together for their join."
            yield Line(text, is_caution=True, tells_of_a_cut=True)

    def _columns(self, table: Table, dialect: str) -> Line:
        mapped = sorted((m for m in self.graph.mappings_at[table] if m.column), key=lambda m: bool(m.type))
        typed = {self.graph.usage(mapping).columns[0]: mapping.type for mapping in mapped}
        stored = map(table.column, self.graph.catalog(table.source).columns.get(table, ()))
        types = {column: typed[column] for column in stored if column in typed} | typed
        asked = self.question.lower()
        shown = sorted(types, key=lambda column: column.name.lower() not in asked)[:MAX_COLUMNS]
        listed = ", ".join(f"{quote(c.name, dialect)} {types[c]}".rstrip() for c in types if c in shown)
        more = ", and more that browse finds" if len(types) > len(shown) else ""
        return Line(
            f"Columns: {listed or 'none mapped'}{more}",
            used=Usage(columns=tuple(shown)),
            aside=True,
            tells_of_a_cut=bool(more),
        )

    def _codes(self, evidence: Evidence, column: Column | None, computed: bool = False) -> Iterator[Line]:
        """The line that lists a column's codes. A long list is cut, and keeps those that the question names.

        `computed` codes are those of an expression, which no column holds as they are.
        """
        expect = self.graph.expected(evidence)
        codes = [code for code in expect.listed if code is not None]
        read = self.graph.usage(evidence).columns if codes and self.max_codes else ()
        if not read or (read[0] != column and len(read) > 1):
            return
        dialect, asked = self.graph.dialect(evidence.source), self.question.lower()
        shown = sorted(codes, key=lambda code: len(str(code)) < 2 or str(code).lower() not in asked)[: self.max_codes]
        whole = expect.codes and len(shown) == len(codes)
        owner = "" if computed or read[0] == column else f" of {qualified(read[0], dialect)}"
        listed = ", ".join(literal(code, dialect) for code in codes if code in shown)
        used = Usage(columns=read[:1], values=tuple((read[0], str(code)) for code in shown if not computed))
        yield Line(f"{'All' if whole else 'Some'} values{owner}: {listed}", used=used, aside=True)

    def _links(self, term: Term) -> Iterator[Line]:
        links = sorted(
            (link for link in self.graph.links_of(term.id) if not link.relation.join),
            key=lambda link: (link.type, _label(link)),
        )
        for label, group in groupby(links, key=_label):
            shown = list(group)[:MAX_NEIGHBOURS]
            ends = map(_far_end, shown)
            yield Line(f"{label}: {', '.join(ends)}", tuple(link.relation for link in shown))
            yield from (line for link in shown for line in self._notes(link.relation))

    def _notes(self, node: Term | Mapping | Constraint | Relation) -> Iterator[Line]:
        yield from self._extras(node)
        if not self.with_evidence:
            return
        for evidence in self._cited(node):
            yield Line(f"Evidence: {evidence.query}", used=self.graph.usage(evidence), aside=True)

    def _extras(self, node: Node) -> Iterator[Line]:
        for name, value in self.graph.extra_fields(node).items():
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield Line(f"{name}: {clip(text)}")

    def _cited(self, node: Term | Mapping | Constraint | Relation) -> list[Evidence]:
        """The evidence that a node cites, but for verified queries, which are chosen by the question."""
        cited = (self.graph.evidence.get(id) for id in node.evidence)
        return [evidence for evidence in cited if evidence and evidence.kind != "example"]
