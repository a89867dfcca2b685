"""The classes and properties that an OWL file declares."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from evo.interop.imports.owl import local_name

if TYPE_CHECKING:
    import rdflib

Kind = Literal["Class", "ObjectProperty", "DatatypeProperty"]
PROPERTIES: tuple[Kind, ...] = ("ObjectProperty", "DatatypeProperty")
KINDS: tuple[Kind, ...] = ("Class", *PROPERTIES)


@dataclass(frozen=True, order=True)
class Entity:
    name: str  # Its label, or else the end of its IRI.
    kind: Kind
    iri: str
    short: str  # The end of its IRI.


def entities(graph: "rdflib.Graph") -> list[Entity]:
    from rdflib import OWL, RDF, URIRef

    declared = []
    for kind in KINDS:
        for node in graph.subjects(RDF.type, OWL[kind]):
            if isinstance(node, URIRef) and not is_built_in(node):
                declared.append(Entity(_name(graph, node), kind, str(node), local_name(node)))
    return sorted(declared)


def _name(graph: "rdflib.Graph", node: Any) -> str:
    """The English label, else one with no language, else the end of the IRI."""
    from rdflib import RDFS

    english, plain = [], []
    for label in graph.objects(node, RDFS.label):
        language = getattr(label, "language", None)
        if not language:
            plain.append(str(label).strip())
        elif language.startswith("en"):
            english.append(str(label).strip())
    return min(english or plain, default="") or local_name(node)


def named(among: list[Entity], name: str, kinds: tuple[Kind, ...]) -> Entity | None:
    """The entity that one of the benchmark's files means. They use labels in some places, and IRIs' ends in others."""
    candidates = [entity for entity in among if entity.kind in kinds]
    by_label = [entity for entity in candidates if entity.name == name]
    by_iri = [entity for entity in candidates if entity.short == name]
    return next(iter(by_label + by_iri), None)


def is_built_in(node: Any) -> bool:
    from rdflib import OWL, RDF, RDFS, XSD

    return any(str(node).startswith(str(namespace)) and node in namespace for namespace in (OWL, RDF, RDFS, XSD))
