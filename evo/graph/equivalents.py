"""The dimensions that an `equivalence` makes one, and the metrics that need them because they span sources."""

from evo.graph.graph import Graph
from evo.ontology.nodes import Relation


def sources_of(graph: Graph, term: str) -> set[str]:
    """The sources that hold all of a term. None does for a formula that spans several."""
    return set.intersection(*_sources_of_parts(graph, term))


def spanned_sources(graph: Graph, term: str) -> list[str]:
    """The sources of a formula's parts, if no one source holds them all."""
    homes = _sources_of_parts(graph, term)
    return sorted(set.union(*homes)) if all(homes) and not set.intersection(*homes) else []


def _sources_of_parts(graph: Graph, term: str) -> list[set[str]]:
    ids = [term]
    for id in ids:  # The list grows as formulas are opened.
        ids += [part for part in dict.fromkeys(graph.formulas.get(id, ())) if part not in ids]
    mapped = (graph.mappings_of(id) for id in ids if id not in graph.formulas)
    return [{mapping.source for mapping in mappings if mapping.table} for mappings in mapped]


def has_values(graph: Graph, term: str) -> bool:
    """Whether a term is a column or an expression, and not a whole table."""
    return any(mapping.column or mapping.expression for mapping in graph.mappings_of(term))


def equivalents(graph: Graph, term: str) -> dict[str, tuple[str, ...]]:
    """The term and each that a chain of equivalences makes the same, with the ids of the shortest such chain."""
    chains: dict[str, tuple[str, ...]] = {term: ()}
    reached = [term]
    for id in reached:  # The list grows as chains are followed.
        for link in graph.links_of(id):
            if link.relation.type == "equivalence" and link.term not in chains and has_values(graph, link.term):
                chains[link.term] = (*chains[id], link.relation.id)
                reached.append(link.term)
    return chains


def equivalences_across(graph: Graph, status: str = "active") -> list[Relation]:
    """Those between served dimensions of different sources."""
    return [
        relation
        for relation in graph.ontology.all(Relation).values()
        if relation.type == "equivalence" and relation.status == status
        if has_values(graph, relation.from_) and has_values(graph, relation.to)
        if sources_of(graph, relation.from_) != sources_of(graph, relation.to)
    ]


def spanning_in_words(graph: Graph, term: str) -> str:
    """What an agent must know of a metric that spans sources. Nothing for any other term."""
    if term not in graph.formulas or not (sources := spanned_sources(graph, term)):
        return ""
    return f"It spans {' and '.join(sources)}, so no one query computes it, but `metric` does."
