"""OWL, RDFS and SKOS: classes and properties as concepts, put onto tables and columns where their names meet."""

import logging
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from evo.errors import EvoError
from evo.interop.collector import Collector
from evo.interop.exports.owl import BASE, require_rdflib
from evo.interop.lookup import Refusal
from evo.interop.reading import parse_json, read_bytes, read_file
from evo.ontology.names import Column, Table
from evo.ontology.nodes import Term
from evo.text.identifiers import humanize, joined_singular

if TYPE_CHECKING:
    import rdflib

_FORMATS = {".ttl": "turtle", ".nt": "nt", ".jsonld": "json-ld", ".json": "json-ld"}
_FORMATS |= dict.fromkeys((".owl", ".rdf", ".rdfs", ".xml"), "xml")


def read(path: Path, collector: Collector) -> None:
    require_rdflib()
    _OwlImporter(load(path), collector).carry()
    if not collector.items:
        raise EvoError("It declares no class, property or concept.", "Give an OWL, RDFS or SKOS file.", file=path)


def load(path: Path) -> "rdflib.Graph":
    """The triples of this one file. Nothing that it names is fetched."""
    import rdflib

    if path.suffix.lower() not in _FORMATS:
        raise EvoError("Its format is unknown.", f"Give a file that ends in {', '.join(_FORMATS)}.", file=path)
    raw, format = read_bytes(path), _FORMATS[path.suffix.lower()]
    if path.suffix.lower() == ".owl" and not re.match(rb"\W*?<(\?xml|!|rdf:)", raw):
        format = "turtle"
    if format == "json-ld":
        _refuse_remote(parse_json(read_file(path), path), path)
    logging.getLogger("rdflib").setLevel(logging.CRITICAL)  # It logs a traceback for each odd literal.
    try:
        return rdflib.Graph().parse(data=raw, format=format, publicID="https://example.invalid/")
    except Exception as error:  # Each of rdflib's parsers has errors of its own, with no common root.
        cause = f"It is not valid {format}: {' '.join(str(error).split())[:200]}"
        raise EvoError(cause, "Correct it, or save it as Turtle.", file=path) from None


def _refuse_remote(data: Any, path: Path) -> None:
    """Raise if JSON-LD gives a context by its address, since rdflib would fetch it."""
    waiting = [(data, False)]
    while waiting:
        value, is_context = waiting.pop()
        if is_context and isinstance(value, str):
            raise EvoError("Its `@context` lies elsewhere, and evo fetches nothing.", "Write it in place.", file=path)
        if isinstance(value, list):
            waiting += [(item, is_context) for item in value]
        elif isinstance(value, dict):
            waiting += [(item, key in ("@context", "@import")) for key, item in value.items()]


class _OwlImporter:
    def __init__(self, graph: "rdflib.Graph", collector: Collector) -> None:
        self._graph, self._collector = graph, collector
        self._ids: dict[Any, str] = {}
        self._tables: dict[Any, Table] = {}

    def carry(self) -> None:
        self._carry_classes()
        self._carry_properties()
        self._carry_relations()
        self._refuse_the_rest()

    def _carry_classes(self) -> None:
        from rdflib import OWL, RDFS, SKOS, URIRef

        classes = self._typed(OWL.Class, RDFS.Class, SKOS.Concept)
        for pair in self._graph.subject_objects(RDFS.subClassOf):
            classes |= {end for end in pair if isinstance(end, URIRef)}
        for node in sorted(classes - {OWL.Thing}):
            with self._collector.item(f"class {local_name(node)}"):
                self._class(node)

    def _carry_properties(self) -> None:
        """Import attributes, which hold a value, and then links, which point at a class."""
        from rdflib import OWL, RDF, RDFS

        classes = self._typed(OWL.Class, RDFS.Class)
        links = self._typed(OWL.ObjectProperty)
        for node in self._typed(RDF.Property):
            if classes.intersection(self._graph.objects(node, RDFS.range)):
                links.add(node)
        attributes = self._typed(OWL.DatatypeProperty, RDF.Property) - links
        for node in sorted(attributes):
            with self._collector.item(f"property {local_name(node)}"):
                self._attribute(node, self._ends(node, RDFS.domain))
        for node in sorted(links):
            with self._collector.item(f"property {local_name(node)}"):
                self._link(node, self._ends(node, RDFS.domain), self._ends(node, RDFS.range))

    def _carry_relations(self) -> None:
        from rdflib import OWL, RDFS, SKOS

        roots = {OWL.Thing, OWL.topObjectProperty}
        for predicate, type in (
            (RDFS.subClassOf, "hierarchy"),
            (RDFS.subPropertyOf, "hierarchy"),
            (SKOS.broader, "hierarchy"),
            (~SKOS.narrower, "hierarchy"),
            (OWL.equivalentClass, "equivalence"),
            (OWL.equivalentProperty, "equivalence"),
            (SKOS.exactMatch, "equivalence"),
            (SKOS.related, "association"),
        ):
            pairs = [pair for pair in self._graph.subject_objects(predicate) if roots.isdisjoint(pair)]
            for start, end in sorted(pairs, key=lambda pair: [local_name(node) for node in pair]):
                with self._collector.item(f"{type} of {local_name(start)} to {local_name(end)}"):
                    if start not in self._ids or end not in self._ids:
                        raise Refusal("Only links between this file's named classes and attributes are carried.")
                    self._collector.relate(type, self._ids[start], self._ids[end])

    def _refuse_the_rest(self) -> None:
        from rdflib import OWL

        graph, collector = self._graph, self._collector
        for other in sorted(graph.objects(None, OWL.imports), key=str):
            collector.refuse(f"import of {other}", "evo fetches nothing. Import that file too.")
        for what, left_out in (
            ("individuals", self._typed(OWL.NamedIndividual) - self._ids.keys()),
            ("disjointness axioms", set(graph.subject_objects(OWL.disjointWith))),
            ("inverse properties", set(graph.subject_objects(OWL.inverseOf))),
        ):
            if left_out:
                collector.refuse(f"{what} ({len(left_out):,})", "The ontology has no place for them.")

    def _class(self, node: Any) -> None:
        id = self._exported(node) or self._table_term(node) or self._concept(node)
        self._describe(node, id)
        graph = self._collector.graph
        if mappings := [mapping for mapping in graph.mappings_of(id) if mapping.table]:
            self._tables[node] = graph.table_of(mappings[0])

    def _table_term(self, node: Any) -> str:
        """The id of the one table that has this class's name or label. Empty if there is none."""
        for name in (local_name(node), *self._names(node)):
            tables = self._collector.lookup.tables(name, spelling=joined_singular)
            if len(tables) == 1:
                return tables[0].id
        return ""

    def _attribute(self, node: Any, domains: list[Any]) -> None:
        collector, columns = self._collector, {domain: self._column(node, domain) for domain in domains}
        if id := self._exported(node):
            self._describe(node, id)
            return
        for column in filter(None, columns.values()):
            self._describe(node, column.id)
        if not columns or not all(columns.values()):
            id = self._concept(node)
            self._describe(node, id)
            for domain in columns:
                if not columns[domain]:
                    collector.relate("composition", id, self._ids[domain])

    def _concept(self, node: Any) -> str:
        return self._collector.term("concept", self._names(node)[0], id=humanize(local_name(node)))

    def _column(self, node: Any, domain: Any) -> Column | None:
        """The column of the domain's table that has this property's name, with or without the table's name before it.

        So `policyStartDate` of a Policy may be the column `start_date`, and `number` may be `policy_number`.
        """
        table = self._tables.get(domain)
        if not table:
            return None
        prefix = joined_singular(table.name)
        keys = [joined_singular(name) for name in (local_name(node), *self._names(node))]
        columns = self._collector.lookup.catalogs[table.source].columns_by_key(table, joined_singular)
        for key in (*keys, *(key.removeprefix(prefix) for key in keys), *(prefix + key for key in keys)):
            if len(columns.get(key, ())) == 1:
                return columns[key][0]
        return None

    def _link(self, node: Any, domains: list[Any], ranges: list[Any]) -> None:
        collector, name = self._collector, self._names(node)[0]
        if unquote(str(node).removeprefix(BASE)) in collector.graph.relations:
            return
        if not domains or not ranges:
            self._describe(node, self._concept(node))
        for start, end in product(domains, ranges):
            ends = {self._tables.get(start), self._tables.get(end)}
            joins = [edge.relation for edge in collector.graph.edges if {edge.from_table, edge.to_table} == ends]
            backing = joins if len(joins) == 1 else []  # Of several joins, none is known to be the one meant.
            collector.confirm_backing(*backing)
            target = self._names(end)[0]
            verb = name if joined_singular(name).endswith(joined_singular(target)) else f"{name} {target}"
            statement = f"{self._names(start)[0]} {verb}. {self._definition(node)}".strip()
            evidence = tuple(id for join in backing for id in join.evidence)
            collector.relate("association", self._ids[start], self._ids[end], statement, evidence)

    def _describe(self, node: Any, id: str) -> None:
        self._collector.confirm_backing(*self._collector.graph.mappings_of(id))
        self._collector.describe(id, self._definition(node), self._names(node))
        self._ids[node] = id

    def _exported(self, node: Any) -> str:
        """The id of the term that `evo export owl` wrote this node from. Empty if it came from elsewhere."""
        id = unquote(str(node).removeprefix(BASE))
        return id if str(node).startswith(BASE) and isinstance(self._collector.base.get(id), Term) else ""

    def _typed(self, *types: Any) -> set[Any]:
        from rdflib import RDF, URIRef

        return {node for type in types for node in self._graph.subjects(RDF.type, type) if isinstance(node, URIRef)}

    def _ends(self, node: Any, predicate: Any) -> list[Any]:
        """The imported classes in a property's domain or range, with each union taken apart."""
        from rdflib import OWL

        graph = self._graph
        stated = list(graph.objects(node, predicate))
        unions = (union for end in stated for union in graph.objects(end, OWL.unionOf))
        members = [member for union in unions for member in graph.items(union)]
        return sorted({*stated, *members} & self._ids.keys())

    def _names(self, node: Any) -> list[str]:
        from rdflib import RDFS, SKOS

        labels = [*self._texts(node, SKOS.prefLabel, RDFS.label)] or [humanize(local_name(node))]
        return [*labels, *self._texts(node, SKOS.altLabel)]

    def _definition(self, node: Any) -> str:
        from rdflib import DC, DCTERMS, RDFS, SKOS

        return next(self._texts(node, SKOS.definition, RDFS.comment, DCTERMS.description, DC.description), "")

    def _texts(self, node: Any, *predicates: Any) -> Iterator[str]:
        """The node's texts under each predicate in turn. Those in English, or in no language, come first."""

        def order(value: Any) -> tuple[bool, str]:
            language = getattr(value, "language", "") or "en"
            return not language.startswith("en"), str(value).strip()

        for predicate in predicates:
            for value in sorted(self._graph.objects(node, predicate), key=order):
                if text := str(value).strip():
                    yield text


def local_name(node: Any) -> str:
    from rdflib import URIRef

    return unquote(re.split(r"[#/:]", str(node).rstrip("#/"))[-1]) if isinstance(node, URIRef) else "a restriction"
