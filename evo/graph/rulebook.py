"""The team's rules, a line each. A brief, `evo show rules`, a pull request and an export all print these lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from evo.graph.counting import how_it_adds, limits_on_adding, path_in_words, tables_leading_to, term_facts
from evo.graph.describe import CONSTRAINT_KINDS, clip, computed_codes, rule_words
from evo.graph.equivalents import spanning_in_words
from evo.graph.graph import Graph
from evo.graph.requirements import columns_of, required_filters
from evo.ontology.authorship import Lock
from evo.ontology.names import Column, Role, Table, owner_id, part_id
from evo.ontology.nodes import Constraint, Evidence, Mapping, Term
from evo.ontology.ontology import Ontology
from evo.ontology.support import without_outdated_support
from evo.sources.files.passages import passage_query
from evo.sources.registry import Sources
from evo.sql.write import literal, quote_table
from evo.wording import either, listed
from evo.workspace.revision import Revision

# The sections of the book, in order.
HEADINGS = {
    "table": "Which table",
    "habit": "Filters",
    "join": "Joins",
    "word": "Words",
    "unit": "Units",
    "calendar": "Calendar",
    "style": "Style",
    "caveat": "Caveats",
    "correction": "Corrections",
}
MAX_CODES = 12
LEGEND = "[n/m]: of the m queries of the team that a rule bears on, n follow it."


class RulePart(NamedTuple):
    """A piece of a rule's SQL, and the table that it is over."""

    sql: str
    table: Table | None


@dataclass(frozen=True)
class HouseRule:
    node: Term | Constraint
    kind: str  # A key of HEADINGS, or `note` for what a probe or anybody else has merely observed.
    source: str
    words: str
    sql: str = ""
    more: str = ""  # What follows the SQL, such as the filters of a metric.
    parts: tuple[RulePart, ...] = ()
    tables: tuple[Table, ...] = ()  # It holds wherever these are read,
    columns: tuple[Column, ...] = ()  # or these are used,
    terms: tuple[str, ...] = ()  # or these are meant.
    passage: str = ""  # What a document says of it.
    conflicts: tuple[str, ...] = ()  # Documents and draft corrections that contradict it.

    @property
    def support(self) -> str:
        mined = self.node.mined
        if mined is None:
            return ""
        return f"[{mined.follow}/{mined.of}]" if mined.of else "[edited]"

    @property
    def doubt(self) -> str:
        """Why it is not served, if it is a draft."""
        if self.node.status != "draft":
            return ""
        origin = self.node.mined or self.node.live
        if not origin and isinstance(self.node, Constraint) and self.node.kind == "not_additive":
            return f"Nobody has approved it, so `metric` {'refuses' if self.node.take else 'warns of'} such a sum."
        return (origin and origin.doubt) or "Nobody has approved it."

    @property
    def lead(self) -> str:
        return f"{self.words.removesuffix('.')}:" if self.sql else self.words

    @property
    def line(self) -> str:
        return " ".join(filter(None, (self.lead, self.sql + self.more, self.support)))

    def as_json(self) -> dict[str, Any]:
        """The rule as a reply holds it. A term's text ends in its id, which `metric` and `resolve` take."""
        text = f"{self.line} ({self.node.kind} {self.node.id})" if isinstance(self.node, Term) else self.line
        place = {"source": self.source}
        parts = [(part.table.as_json() if part.table else place) | {"sql": part.sql} for part in self.parts]
        return {"id": self.node.id, "kind": self.kind, "source": self.source, "text": text, "parts": parts}


def rule_book(revision: Revision, sources: Sources) -> list[HouseRule]:
    """The rules that are stated or suggested, drafts included. What a probe has merely observed is left out."""
    ontology = without_outdated_support(revision.ontology, revision.lock)
    objections = _objections(ontology)
    served = [
        replace(rule, conflicts=(*rule.conflicts, *objections.get(rule.node.id, ())))
        for rule in house_rules(Graph(ontology, sources), revision.lock)
    ]
    rules = [*served, *_drafts(ontology, revision.lock, sources, served)]
    stated = [rule for rule in rules if rule.kind in HEADINGS and not _is_observed(rule.node, revision.lock)]
    order = list(HEADINGS)
    return sorted(stated, key=lambda rule: (rule.source, order.index(rule.kind), rule.words.casefold(), rule.sql))


def _is_observed(node: Term | Constraint, lock: Lock) -> bool:
    """Whether a probe wrote it, and it is none of the few rules that a probe writes."""
    return lock.creator(node.key) == "probe" and node.kind not in ("history", "not_additive")


def _objections(ontology: Ontology) -> dict[str, list[str]]:
    """By a rule's id, a remark for each draft from `feedback` that contradicts it."""
    remarks: dict[str, list[str]] = {}
    for node in ontology:
        if not node.live or node.status != "draft":
            continue
        if isinstance(node, Evidence):
            said = f'for "{clip(node.question, 200)}", {" ".join(node.query.split())}'
        elif isinstance(node, Constraint):
            said = f"{clip(node.statement)} {node.filter}".strip()
        else:
            mapping = ontology.get(part_id(node.id, Role.SQL))
            said = mapping.expression if isinstance(mapping, Mapping) else ""
        for id in node.live.contradicts:
            remark = f"A draft {node.live.kind} may disagree ({node.id}): {said}"
            # A metric's own filter is told on the metric's line.
            for owner in (id, owner_id(id)):
                remarks.setdefault(owner, []).append(remark)
    return remarks


def _drafts(ontology: Ontology, lock: Lock, sources: Sources, served: Sequence[HouseRule]) -> Iterator[HouseRule]:
    """Each draft as the rule that it would be if it were approved, unless a served rule says the same."""
    drafts = {node.key: node for node in ontology if node.status == "draft"}
    if not drafts:
        return
    approved = Ontology(ontology.nodes | {key: replace(node, status="active") for key, node in drafts.items()})
    served_sql = {(rule.kind, rule.parts) for rule in served if rule.parts}
    for rule in house_rules(Graph(approved, sources), lock):
        draft = drafts.get(rule.node.key)
        if isinstance(draft, Term | Constraint) and (rule.kind, rule.parts) not in served_sql:
            yield replace(rule, node=draft)


def sections(rules: Sequence[HouseRule]) -> Iterator[tuple[str, list[HouseRule]]]:
    """The rules of a book under their headings. The drafts of each source come last."""
    several = len({rule.source for rule in rules}) > 1
    grouped: dict[tuple[str, bool, str], list[HouseRule]] = {}
    for rule in rules:
        heading = "Drafts, not served" if rule.doubt else HEADINGS[rule.kind]
        grouped.setdefault((rule.source, bool(rule.doubt), heading), []).append(rule)
    for (source, _, heading), own in sorted(grouped.items(), key=lambda pair: pair[0][:2]):
        yield f"{heading} in {source}" if several and source else heading, own


def house_rules(graph: Graph, lock: Lock) -> Iterator[HouseRule]:
    """Each term that has SQL of its own, with its filters, and each other constraint."""
    writer = _Writer(graph)
    stated = {id for id in writer.defined if not _is_a_code(graph, lock, graph.terms[id])}
    yield from (writer.of_term(term) for id, term in graph.terms.items() if id in stated)
    for constraint in graph.constraints.values():
        told = [term in stated for term in writer.terms_of(constraint)]
        is_told_with_them = any(told) and (
            constraint.kind == "not_additive" or (constraint.kind == "required_filter" and all(told))
        )
        if CONSTRAINT_KINDS[constraint.kind].section and not is_told_with_them and not writer.is_a_finding(constraint):
            rule = writer.of_constraint(constraint)
            yield replace(rule, kind="note") if _is_observed(constraint, lock) else rule
    # A brief has no other place for what is said of a table or a column.
    yield from (writer.of_counting(t) for id, t in graph.terms.items() if id not in stated and term_facts(graph, t))


def _is_a_code(graph: Graph, lock: Lock, term: Term) -> bool:
    """Whether a term is a probe's filter for one code, which a brief gives as a stored value and not as a rule."""
    is_untouched = set(lock.writers(term).values()) == {"probe"} and not term.definition
    return term.kind == "filter" and is_untouched and any(graph.usage(m).values for m in graph.mappings_of(term.id))


class _Writer:
    """Puts terms and constraints into the words of the rule book."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.defined = {*graph.formulas, *(m.term for m in graph.mappings.values() if m.expression)}

    def is_a_finding(self, constraint: Constraint) -> bool:
        """Whether it is a contradiction for a person to settle. One about a passage is also told to agents."""
        passages = (m for term in constraint.applies_to for m in self._graph.mappings_of(term) if m.document)
        return constraint.mined is not None and constraint.mined.kind == "finding" and not any(passages)

    def terms_of(self, constraint: Constraint) -> list[str]:
        nodes = (self._graph.node(id) for id in constraint.applies_to)
        return [node.term if isinstance(node, Mapping) else node.id for node in nodes if node]

    def of_term(self, term: Term) -> HouseRule:
        graph = self._graph
        mapping = next((each for each in graph.mappings_of(term.id) if each.expression), None)
        table = graph.table_of(mapping) if mapping else None
        columns = columns_of(graph, term.id)
        spelt_anew = (alias for alias in term.aliases if not mapping or alias not in mapping.names)
        names = ", ".join(f'"{clip(name, 80)}"' for name in (term.name, *islice(spelt_anew, 4)))
        words = f"{names} on {self._name(table)}" if table else names
        sql = mapping.expression if mapping else term.formula
        parts, more = [RulePart(sql, table)] if mapping else [], ""
        home = table or next((column.table for column in columns), None)
        filters = required_filters(graph, term.id, home) if home else []
        for rule, over in {(rule.filter, over): (rule, over) for rule, over in filters}.values():
            parts.append(RulePart(rule.filter, over))
            more += f", and {rule.filter}" if more else f", only where {rule.filter}"
            if over != table:
                more += f" on {self._name(over)}"
            if rule.via:
                more += f" (reached by {path_in_words(graph, rule.via)})"
        for fact in (*map(how_it_adds, limits_on_adding(graph, term.id)), *term_facts(graph, term)):
            more += f", {fact}"
        if mapping and (codes := computed_codes(graph, mapping)):
            values = (literal(code, graph.dialect(mapping.source)) for code in codes)
            more += f", with the values {listed(values, MAX_CODES)}"
        if spanning := spanning_in_words(graph, term.id):
            more += f". {spanning.removesuffix('.')}"
        if term.definition:
            more += f". {clip(term.definition, 200)}"
        source = home.source if home else ""
        return self._documented(HouseRule(term, "word", source, words, sql, more, tuple(parts), terms=(term.id,)))

    def of_counting(self, term: Term) -> HouseRule:
        """The line of a table or a column that has a `time`, a `grain` or a `via`."""
        tables, columns = self._stored([term.id])
        about = ", ".join(map(str, (*tables, *columns))) or term.name
        words = f"{clip(about, 120)}: {', '.join(term_facts(self._graph, term))}."
        kind, source = "join" if term.via else "calendar", self._source_of([term.id])
        meant = () if tables or columns else (term.id,)
        return HouseRule(term, kind, source, words, tables=tuple(tables), columns=tuple(columns), terms=meant)

    def of_constraint(self, rule: Constraint) -> HouseRule:
        graph, terms = self._graph, self.terms_of(rule)
        tables, columns = self._stored(terms)
        table = graph.filter_table(rule)
        if rule.table and not rule.applies_to and table:
            tables.append(table)
        sql, words = rule.filter or rule.written_as, rule_words(graph, rule)
        if not rule.mined:  # A person's words need not say what they are about.
            about = [*map(str, (*tables, *columns)), *(term for term in terms if term in self.defined)]
            words = f"{clip(', '.join(about), 120)}: {words}" if about else words
            if rule.filter and table and rule.joined_to:
                others = " or ".join(map(self._name, graph.tables_of(rule.joined_to)))
                words += f" Join {self._name(table)} to {others} with"
            elif rule.kind == "required_filter" and table:
                shards = graph.sharded.families.get(graph.sharded.main_of(table))
                rows = f"each shard of {shards.pattern}" if shards else self._name(table)
                words += f" {self._reach(terms, tables, columns)} filter {rows}"
            else:
                words += f" For {', '.join(rule.when)} queries." if rule.when else ""
                words += f" Not applied by `metric`, on {self._name(table)}" if rule.filter and table else ""
        parts = (RulePart(sql, table),) if sql else ()
        if rule.kind == "right_table" and table:
            sql = f"FROM {self._name(table)}"
            tables += graph.tables_of(rule.instead_of)
        kind = rule.mined.kind if rule.mined and rule.mined.kind in HEADINGS else CONSTRAINT_KINDS[rule.kind].section
        if rule.calendar:
            kind = "calendar"
        if rule.live and rule.live.kind == "correction":
            kind = "correction"
        if rule.everywhere and table:
            tables += tables_leading_to(graph, table)
        meant = tuple(term for term in terms if not graph.tables_of([term]) or term in self.defined)
        source = table.source if table else rule.source or self._source_of(terms)
        found = HouseRule(rule, kind, source, words, sql, "", parts, tuple(tables), tuple(columns), meant)
        return self._documented(found)

    def _reach(self, terms: list[str], tables: list[Table], columns: list[Column]) -> str:
        """When a required filter on these terms holds, as the start of a sentence."""
        if tables:
            return "Always"
        own = [self._graph.column_terms.get(column) for column in columns]
        if len(own) == len(terms) and all(term and term.id in terms for term in own):
            return f"Wherever {either([column.name for column in columns])} is aggregated,"
        return f"Wherever {either([clip(self._graph.terms[id].name, 80) for id in terms])} is used,"

    def _stored(self, terms: list[str]) -> tuple[list[Table], list[Column]]:
        """The whole tables and the columns that these terms are mapped to."""
        graph = self._graph
        mappings = [mapping for term in terms for mapping in graph.mappings_of(term) if mapping.table]
        tables = [graph.table_of(mapping) for mapping in mappings if not mapping.column and not mapping.expression]
        return tables, [column for mapping in mappings if mapping.column for column in graph.usage(mapping).columns]

    def _source_of(self, terms: list[str]) -> str:
        return next((mapping.source for term in terms for mapping in self._graph.mappings_of(term)), "")

    def _name(self, table: Table) -> str:
        return quote_table(table, self._graph.dialect(table.source))

    def _documented(self, rule: HouseRule) -> HouseRule:
        cited = (self._graph.evidence.get(id) for id in rule.node.evidence)
        quote = next((each for each in cited if each and each.expect.quote), None)
        said = quote.expect.quote.replace("**", "") if quote else ""
        passage = f'{self._documents.get(quote.query, "A document")}: "{clip(said, 300)}"' if quote else ""
        return replace(rule, passage=passage, conflicts=tuple(self._conflicts.get(rule.node.id, ())))

    @cached_property
    def _documents(self) -> dict[str, str]:
        """By the query that reads a passage, the document that holds it."""
        passages = (mapping for mapping in self._graph.mappings.values() if mapping.document)
        return {passage_query("text", each.document, each.passage): each.document for each in passages}

    @cached_property
    def _conflicts(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for constraint in self._graph.constraints.values():
            if constraint.mined and constraint.mined.kind == "finding" and not self.is_a_finding(constraint):
                found.setdefault(owner_id(constraint.id), []).append(constraint.statement)
        return found
