"""Axioms in one form, from the benchmark's JSON and from OWL, so that equal ones compare equal."""

import re
from collections.abc import Iterator
from itertools import permutations
from typing import TYPE_CHECKING, Any, NamedTuple

from evo.bench.cq2onto.alignment import Alignment
from evo.bench.cq2onto.vocabulary import PROPERTIES, Entity, Kind, is_built_in, named
from evo.errors import EvoError
from evo.interop.imports.owl import local_name

if TYPE_CHECKING:
    import rdflib

# A gold `Entity`, a word such as "Top", or a tuple of an operator and its arguments.
Expression = Any
_CHARACTERISTICS = (
    "Functional",
    "InverseFunctional",
    "Transitive",
    "Symmetric",
    "Asymmetric",
    "Reflexive",
    "Irreflexive",
)
# OWL's predicate for each operator of a restriction. With a class, a cardinality has a predicate of its own.
_RESTRICTIONS = {"someValuesFrom": "SomeValuesFrom", "allValuesFrom": "AllValuesFrom"}
_CARDINALITIES = {
    "minCardinality": "MinCardinality",
    "minQualifiedCardinality": "MinCardinality",
    "maxCardinality": "MaxCardinality",
    "maxQualifiedCardinality": "MaxCardinality",
    "cardinality": "ExactCardinality",
    "qualifiedCardinality": "ExactCardinality",
}


class Axiom(NamedTuple):
    type: str
    subject: Entity
    value: Expression


def from_json(entry: dict[str, Any], gold: list[Entity]) -> Axiom:
    def entity(name: str, kinds: tuple[Kind, ...]) -> Entity:
        """A few published axioms name a term that the gold ontology lacks. Nothing can be aligned with it."""
        return named(gold, name, kinds) or Entity(name, kinds[0], iri="", short=name)

    def expression(struct: dict[str, Any]) -> Expression:
        operator = re.sub("^(Object|Data)(?!Property|type)", "", struct["expr_type"])
        match operator:
            case "Class":
                return entity(struct["name"], ("Class",))
            case "ObjectProperty" | "DatatypeProperty" | "InverseObjectProperty":
                return entity(struct["name"], PROPERTIES)
            case "Top" | "Declaration":
                return operator
            case "PropertyCharacteristic":
                return struct["name"]
            case "Datatype":
                return _datatype(struct["name"])
            case "IntersectionOf" | "UnionOf":
                return operator, frozenset(map(expression, struct["operands"]))
            case "HasValue":
                return operator, entity(struct["property"], PROPERTIES), struct["value"]
            case "SomeValuesFrom" | "AllValuesFrom":
                return operator, entity(struct["property"], PROPERTIES), expression(struct["filler"])
            case "MinCardinality" | "MaxCardinality" | "ExactCardinality":
                on = entity(struct["property"], PROPERTIES)
                return operator, on, str(struct["cardinality"]), expression(struct["filler"])
        raise EvoError(f"{entry['id']} has a `{struct['expr_type']}`, which evo cannot compare.")

    return Axiom(entry["axiom_type"], expression(entry["lhs_struct"]), expression(entry["rhs_struct"]))


def from_owl(graph: "rdflib.Graph", alignment: Alignment) -> set[Axiom]:
    """What a prediction states of its aligned terms, in the gold's terms."""
    return set(_OwlReader(graph, alignment).axioms())


def _datatype(name: str) -> Expression:
    """The gold spells these as `xsd:string`, but also as `datetime'>`, and does not tell integer types apart."""
    word = re.sub(r"\W", "", name.removeprefix("xsd:").lower())
    return "Datatype", "integer" if word.endswith(("integer", "int", "long", "short", "byte")) else word


class _OwlReader:
    def __init__(self, graph: "rdflib.Graph", alignment: Alignment) -> None:
        from rdflib import URIRef

        self._graph = graph
        self._gold: dict[Any, Entity] = {URIRef(given.iri): wanted for given, wanted in alignment.items()}

    def axioms(self) -> Iterator[Axiom]:
        from rdflib import OWL, RDF, RDFS

        graph = self._graph
        paths: dict[str, Any] = {
            "SubClassOf": RDFS.subClassOf,
            "SubPropertyOf": RDFS.subPropertyOf,
            "Domain": RDFS.domain,
            "Range": RDFS.range,
            "EquivalentClasses": OWL.equivalentClass | ~OWL.equivalentClass,
            "DisjointClasses": OWL.disjointWith | ~OWL.disjointWith,
            "InverseOf": OWL.inverseOf | ~OWL.inverseOf,
        }
        for node, entity in self._gold.items():
            yield Axiom("Declaration", entity, "Declaration")
            for type, path in paths.items():
                for value in graph.objects(node, path):
                    yield Axiom(type, entity, self._expression(value))
            for name in _CHARACTERISTICS:
                if (node, RDF.type, OWL[f"{name}Property"]) in graph:
                    yield Axiom("Characteristics", entity, name)
        for group in graph.subjects(RDF.type, OWL.AllDisjointClasses):
            members = [self._gold[node] for node in self._listed(group, OWL.members) if node in self._gold]
            for one, other in permutations(members, 2):
                yield Axiom("DisjointClasses", one, other)

    def _expression(self, node: Any, within: tuple[Any, ...] = ()) -> Expression:
        """None for a term that is not aligned, and for a form that no gold axiom has. It then matches nothing."""
        from rdflib import OWL, RDF, RDFS, BNode

        if node in (OWL.Thing, RDFS.Literal):
            return "Top"
        if is_built_in(node):
            return _datatype(local_name(node))
        if not isinstance(node, BNode):  # The gold axioms have "Top" for a name that is never declared.
            return self._gold.get(node) if (node, RDF.type, None) in self._graph else "Top"
        if node in within:
            return None
        graph, within = self._graph, (*within, node)
        for operator, predicate in (("IntersectionOf", OWL.intersectionOf), ("UnionOf", OWL.unionOf)):
            if operands := self._listed(node, predicate):
                return operator, frozenset(self._expression(operand, within) for operand in operands)
        on = self._gold.get(graph.value(node, OWL.onProperty))
        if (value := graph.value(node, OWL.hasValue)) is not None:
            return "HasValue", on, local_name(value)
        for name, operator in _RESTRICTIONS.items():
            if filler := graph.value(node, OWL[name]):
                return operator, on, self._expression(filler, within)
        for name, operator in _CARDINALITIES.items():
            if (number := graph.value(node, OWL[name])) is not None:
                filler = graph.value(node, OWL.onClass) or graph.value(node, OWL.onDataRange) or OWL.Thing
                return operator, on, str(number), self._expression(filler, within)
        return None

    def _listed(self, node: Any, predicate: Any) -> list[Any]:
        try:
            return [item for head in self._graph.objects(node, predicate) for item in self._graph.items(head)]
        except ValueError:  # The list runs in a circle.
            return []
