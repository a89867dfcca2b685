"""OWL in Turtle: tables and concepts as classes, columns and joins as properties, metrics as SKOS concepts."""

from importlib.util import find_spec
from typing import Any
from urllib.parse import quote

from evo.errors import EvoError
from evo.graph.counting import counting_notes, with_facts
from evo.graph.graph import Graph
from evo.interop.exports import Export, only_in_words
from evo.ontology.ontology import Ontology
from evo.sources.registry import Sources

BASE = "urn:evo:"
VOCABULARY = "urn:evo-vocabulary:"


def require_rdflib() -> None:
    if not find_spec("rdflib"):
        raise EvoError("OWL needs rdflib.", "Run: pip install 'evo-ontology[owl]'")


def write(ontology: Ontology, sources: Sources) -> Export:
    require_rdflib()
    import rdflib
    from rdflib import DCTERMS, OWL, RDF, RDFS, SKOS, Literal, URIRef

    graph, triples, evo = Graph(ontology, sources), rdflib.Graph(), rdflib.Namespace(VOCABULARY)
    triples.bind("evo", evo)

    def iri(id: str) -> URIRef:
        return URIRef(BASE + quote(id, safe=""))

    def add(subject: URIRef, predicate: URIRef, *values: Any) -> None:
        for value in filter(None, values):
            triples.add((subject, predicate, value if isinstance(value, URIRef) else Literal(value)))
            if predicate != RDF.type and predicate not in OWL and predicate not in RDFS:
                triples.add((predicate, RDF.type, OWL.AnnotationProperty))

    root = URIRef(f"{VOCABULARY}ontology")
    add(root, RDF.type, OWL.Ontology)
    add(root, SKOS.scopeNote, *(with_facts(graph, rule) for rule in graph.constraints.values() if not rule.applies_to))
    owners = {term.id: graph.table_terms.get(column.table) for column, term in graph.column_terms.items()}
    classes = {id for id, term in graph.terms.items() if term.kind in ("entity", "concept") and id not in owners}
    for relation in graph.relations.values():  # An attribute with no column belongs to the class that it is part of.
        is_attribute = graph.terms[relation.from_].kind in ("dimension", "measure")
        if relation.type == "composition" and is_attribute and relation.to in classes:
            owners.setdefault(relation.from_, graph.terms[relation.to])
    for id, term in graph.terms.items():
        node = iri(id)
        if id in classes:
            add(node, RDF.type, OWL.Class)
        elif id in owners:
            add(node, RDF.type, OWL.DatatypeProperty)
        else:
            add(node, RDF.type, SKOS.Concept)
        if owner := owners.get(id):
            add(node, RDFS.domain, iri(owner.id))
        add(node, RDFS.label, term.name)
        add(node, SKOS.altLabel, *term.aliases)
        add(node, SKOS.definition, term.definition)
        add(node, evo.kind, term.kind)
        add(node, evo.formula, term.formula)
        add(node, evo.member, *map(iri, term.members))
        for mapping in graph.mappings_of(id):
            add(node, evo.source, mapping.source)
            add(node, evo.table, str(mapping.place))
            add(node, evo.column, mapping.column)
            add(node, evo.expression, mapping.expression)
        add(node, SKOS.scopeNote, *counting_notes(graph, term))
        for rule in graph.constraints_of(id):
            add(node, SKOS.scopeNote, with_facts(graph, rule))
            if rule.kind == "required_filter":
                add(node, evo.requiredFilter, rule.filter)
    for id, relation in graph.relations.items():
        start, end = iri(relation.from_), iri(relation.to)
        links_classes = {relation.from_, relation.to} <= classes
        if relation.type == "association" and links_classes:
            add(iri(id), RDF.type, OWL.ObjectProperty)
            add(iri(id), RDFS.domain, start)
            add(iri(id), RDFS.range, end)
            add(iri(id), RDFS.label, relation.extra.get("name") or f"has {graph.terms[relation.to].name}")
            add(iri(id), SKOS.definition, relation.statement)
            if edge := graph.edge(relation):
                add(iri(id), evo["join"], edge.condition(graph.dialect(edge.from_table.source)))
                if edge.cardinality != "many_to_many":
                    add(iri(id), RDF.type, OWL.FunctionalProperty)
            continue
        predicates = {
            "hierarchy": RDFS.subClassOf if links_classes else SKOS.broader,
            "equivalence": OWL.equivalentClass if links_classes else SKOS.exactMatch,
            "composition": DCTERMS.isPartOf,
            "association": SKOS.related,
        }
        add(start, predicates.get(relation.type) or evo[quote(relation.type, safe="")], end)
    return Export(triples.serialize(format="turtle"), only_in_words(graph, "OWL"))
