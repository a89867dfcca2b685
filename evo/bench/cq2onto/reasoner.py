"""The hierarchy that an ontology entails, by HermiT."""

import shutil
from importlib.util import find_spec
from io import BytesIO
from typing import TYPE_CHECKING, Any, NamedTuple

from evo.bench.cq2onto.vocabulary import Entity, entities, is_built_in
from evo.errors import EvoError

if TYPE_CHECKING:
    import rdflib

Pair = tuple[Entity, Entity]  # The first is a kind of the second.
_BASE = "http://evo.invalid/reasoner#"


class ReasonerError(EvoError):
    """HermiT refused one ontology."""


class Closure(NamedTuple):
    pairs: set[Pair]
    unsatisfiable: list[Entity]  # Classes that can have no member. Only their stated parents are among the pairs.


def require_reasoner() -> None:
    if not find_spec("owlready2") or not find_spec("rdflib"):
        raise EvoError("--task onto needs owlready2 and rdflib.", "Run: pip install 'evo-ontology[reasoner]'")
    if not shutil.which("java"):
        fix = "Install Java, such as Debian's default-jre-headless."
        raise EvoError("--task onto runs the reasoner HermiT, and there is no `java` on the PATH.", fix)


def closure(graph: "rdflib.Graph") -> Closure:
    """Each class and object property, paired with all that are above it. Equivalents are above each other.

    The benchmark leaves out datatype properties.
    """
    from rdflib import OWL, RDFS, Graph, URIRef

    aliases: dict[str, URIRef] = {}
    entailed = _reason(_without_instructions(graph, aliases))
    by_alias = {aliases[entity.iri]: entity for entity in entities(graph) if entity.kind != "DatatypeProperty"}
    parents = Graph()
    for predicate in (RDFS.subClassOf, RDFS.subPropertyOf, OWL.equivalentClass, OWL.equivalentProperty):
        for child, parent in entailed.subject_objects(predicate):
            if child in by_alias and parent in by_alias:
                parents.add((child, RDFS.subClassOf, parent))
                if predicate in (OWL.equivalentClass, OWL.equivalentProperty):
                    parents.add((parent, RDFS.subClassOf, child))
    pairs = set()
    for alias, entity in by_alias.items():
        above = set(parents.transitive_objects(alias, RDFS.subClassOf)) - {alias}
        pairs |= {(entity, parent) for other, parent in by_alias.items() if other in above}
    empty = [entity for alias, entity in by_alias.items() if (alias, OWL.equivalentClass, OWL.Nothing) in entailed]
    return Closure(pairs, empty)


def _without_instructions(graph: "rdflib.Graph", aliases: dict[str, Any]) -> "rdflib.Graph":
    """The graph with no imports, and an alias for each IRI that is not OWL's own. `aliases` is filled in.

    owlready2 and HermiT would download an import, and owlready2 would run a Python module that an annotation names.
    """
    from rdflib import OWL, BNode, Graph, Literal, URIRef

    def alias(node: Any) -> Any:
        if isinstance(node, Literal):
            return Literal(str(node), datatype=alias(node.datatype)) if node.datatype else node
        if isinstance(node, BNode):
            return aliases.setdefault(f"_:{node}", BNode())
        return node if is_built_in(node) else aliases.setdefault(str(node), URIRef(f"{_BASE}n{len(aliases)}"))

    plain = Graph()
    for subject, predicate, value in graph:
        if predicate != OWL.imports:
            plain.add((alias(subject), alias(predicate), alias(value)))
    return plain


def _reason(graph: "rdflib.Graph") -> "rdflib.Graph":
    """The graph with the parents and equivalents that HermiT infers."""
    import owlready2
    import rdflib

    world, inferred = owlready2.World(), BytesIO()
    try:
        world.get_ontology(_BASE).load(
            fileobj=BytesIO(graph.serialize(format="nt", encoding="utf-8")), format="ntriples"
        )
        inferences = world.get_ontology("http://evo.invalid/inferences#")
        with inferences:
            owlready2.sync_reasoner_hermit(world, debug=0, ignore_unsupported_datatypes=True)
        inferences.save(inferred, format="ntriples")
    except owlready2.OwlReadyInconsistentOntologyError:
        raise ReasonerError("HermiT finds it inconsistent.") from None
    except owlready2.OwlReadyError as error:
        raise ReasonerError(f"HermiT failed on it: {' '.join(str(error).split())[:300]}") from None
    finally:
        world.close()
    return graph + rdflib.Graph().parse(data=inferred.getvalue(), format="nt")
