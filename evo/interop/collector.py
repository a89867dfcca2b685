"""Collects the nodes that an importer makes, and records what became of each thing in the imported file."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from textwrap import shorten

from evo.errors import QueryError
from evo.evidence.expectations import verify
from evo.graph.graph import Graph
from evo.interop.lookup import Lookup, Refusal
from evo.interop.origins import Facts, new_facts
from evo.ontology.authorship import Lock
from evo.ontology.names import slug
from evo.ontology.nodes import Constraint, ConstraintKind, Evidence, Node, Relation, Status, Term, TermKind
from evo.ontology.ontology import Key, Ontology
from evo.privacy.disclosure import publishable_error
from evo.privacy.leaks import Privacy
from evo.sources.registry import Sources
from evo.text.identifiers import joined_singular

MAX_REASON = 240


@dataclass
class Item:
    """One thing in the origin, such as a description, a test or a metric, and what became of it."""

    what: str
    facts: dict[Key, Facts] = field(default_factory=dict)
    confirmed: bool = False  # A query that this import ran supports it.
    draft: bool = False
    refusal: str = ""


class Collector:
    def __init__(self, base: Ontology, sources: Sources, chosen: Collection[str], privacy: Privacy, lock: Lock) -> None:
        """`base` is the ontology without earlier imports of this origin, so each run states all of it afresh."""
        self.base, self.sources, self.privacy, self.lock = base, sources, privacy, lock
        self.graph = Graph(base, sources)
        self.lookup = Lookup({name: self.graph.catalog(name) for name in chosen})
        self.nodes: dict[Key, Node] = {}
        self.items: list[Item] = []
        self.notes: list[str] = []  # What the user is told of the import as a whole.
        self.measured: set[str] = set()  # Evidence that has just held, and quotes no value.
        self.homes: dict[str, tuple[str, ...]] = {}  # By id, the file for a new node that belongs to no table.
        self._item = Item("")
        self._undo: list[tuple[Key, Node | None]] = []
        self._definitions: dict[str, str] = {}  # By term, the definition that this import has given it.
        self._problems: dict[tuple[str, str, str], str] = {}  # For each evidence that was run, why it fails.

    @contextmanager
    def item(self, what: str) -> Iterator[Item]:
        """Import one thing, named by `what`. A refusal inside the block is recorded, and undoes the block's nodes."""
        self._item = Item(what)
        try:
            with self.attempt():
                yield self._item
        except (Refusal, QueryError) as refusal:
            self._item.refusal = shorten(getattr(refusal, "cause", str(refusal)), MAX_REASON, placeholder=" …")
        self.items.append(self._item)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Undo the nodes that were put inside the block if it raises a refusal, and raise that again."""
        item, undo_length = self._item, len(self._undo)
        facts = {key: dict(node_facts) for key, node_facts in item.facts.items()}
        confirmed = item.confirmed
        try:
            yield
        except (Refusal, QueryError):
            item.facts, item.confirmed = facts, confirmed
            while len(self._undo) > undo_length:
                key, previous = self._undo.pop()
                if previous:
                    self.nodes[key] = previous
                else:
                    del self.nodes[key]
            raise

    def refuse(self, what: str, reason: str) -> None:
        self.items.append(Item(what, refusal=reason))

    @property
    def dialect(self) -> str:
        """The dialect in which to read SQL that names no source: that of the import's first source."""
        return self.sources.dialect(next(iter(self.lookup.catalogs)))

    def get(self, id: str) -> Node | None:
        return self.nodes.get(("content", id)) or self.base.get(id)

    def put(self, *nodes: Node) -> None:
        for node in nodes:
            current = self.nodes.get(node.key) or self.base.nodes.get(node.key)
            if current and type(current) is not type(node):
                raise Refusal(f"The id `{node.id}` is in use among the {current.family}.")
            self._item.facts.setdefault(node.key, {}).update(new_facts(current, node))
            self._item.draft |= node.status == "draft"
            self._undo.append((node.key, self.nodes.get(node.key)))
            self.nodes[node.key] = node

    def depend_on(self, id: str) -> None:
        """Make the current item rest on a confirmed term that an earlier item put, so it is refused if that term is."""
        self._item.facts.setdefault(("content", id), {})["id"] = id
        self._item.confirmed = True

    def confirm(self, *evidence: Evidence) -> None:
        """Run this evidence, and refuse the current item if any fails.

        Evidence that the ontology already holds is run too, since the data may have changed.
        """
        for node in evidence:
            key = node.source, node.query, repr(node.expect)
            if key not in self._problems:
                self._problems[key] = self._problem_with(node)
            if self._problems[key]:
                raise Refusal(self._problems[key])
            self.mark_confirmed()

    def _problem_with(self, evidence: Evidence) -> str:
        source = self.sources[evidence.source]
        result = verify(evidence, source)
        if result.error:
            return f"Its query fails: {publishable_error(result.error, evidence.query, source, self.privacy)}"
        return result.problem

    def mark_confirmed(self) -> None:
        self._item.confirmed = True

    def confirm_backing(self, *nodes: Node) -> None:
        """Run the evidence that these nodes cite."""
        cited = (self.get(id) for node in nodes for id in getattr(node, "evidence", ()))
        self.confirm(*(node for node in cited if isinstance(node, Evidence)))

    def free_id(self, wanted: str) -> str:
        """The wanted id, with a number after it if it is taken."""
        id, number = wanted, 1
        while self.get(id):
            number += 1
            id = f"{wanted}_{number}"
        return id

    def term(self, kind: TermKind, name: str, status: Status = "active", id: str = "") -> str:
        """Add a term, and return its id."""
        if not name:
            raise Refusal("It has no name.")
        term = Term(id=self.free_id(slug(id or name)), kind=kind, name=name, status=status)
        self.put(term)
        return term.id

    def named(self, name: str) -> Term | None:
        """The term that has this name, or None if none or several do. Dimensions and measures give way to others."""
        terms = self._by_name.get(joined_singular(name), [])
        terms = [term for term in terms if term.kind not in ("dimension", "measure")] or terms
        return terms[0] if len(terms) == 1 else None

    def describe(self, id: str, definition: str = "", aliases: Iterable[str] = ()) -> None:
        """Give a term a definition and more aliases. Where one origin defines a term twice, both texts are kept."""
        term = self.get(id)
        if not isinstance(term, Term):
            raise Refusal(f"The ontology has no term `{id}`.")
        if definition and self._definitions.get(id) == term.definition:
            definition = term.definition if definition in term.definition else f"{term.definition}\n{definition}"
        if definition:
            self._definitions[id] = definition
        known = {joined_singular(name): name for name in (term.name, *term.aliases)}
        new = {joined_singular(alias): alias for alias in aliases if alias and joined_singular(alias) not in known}
        self.put(replace(term, definition=definition or term.definition, aliases=(*term.aliases, *new.values())))

    def rule(
        self, kind: ConstraintKind, statement: str, targets: Iterable[str], status: Status = "active", role: str = ""
    ) -> None:
        """Add a constraint in words on these terms. With no terms, add one for each source of this import."""
        targets = tuple(targets)
        role = role or f"{kind}.{slug(statement)[:32].rstrip('_')}"
        sources = [""] if targets else list(self.lookup.catalogs)
        for source in sources:
            id = f"{targets[0] if targets else slug(source)}:{role}"
            rule = Constraint(id=id, kind=kind, applies_to=targets, source=source, statement=statement, status=status)
            if self.get(id) != rule:
                self.put(replace(rule, id=self.free_id(id)))

    def relate(self, type: str, from_: str, to: str, statement: str = "", evidence: tuple[str, ...] = ()) -> None:
        if from_ == to and type != "association":
            return
        id = f"{from_}:{type}.{to}"
        relation = Relation(id=id, type=type, from_=from_, to=to, statement=statement, evidence=evidence)
        if self.get(id) != relation:
            self.put(replace(relation, id=self.free_id(id)))

    @cached_property
    def _by_name(self) -> dict[str, list[Term]]:
        index: dict[str, list[Term]] = {}
        for term in self.graph.terms.values():
            tables = [mapping for mapping in self.graph.mappings_of(term.id) if mapping.table]
            if not tables or any(mapping.source in self.lookup.catalogs for mapping in tables):
                index.setdefault(joined_singular(term.name), []).append(term)
        return index
