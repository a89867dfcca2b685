"""The terms to offer for a name that is none."""

from evo.errors import nearest
from evo.graph.graph import Graph
from evo.graph.layers import preferred
from evo.text.identifiers import subject

MAX_HINTS = 3


def nearest_terms(graph: Graph, name: str) -> list[str]:
    """Tables about the same thing, then ids that are spelled alike. Early layers and old copies come last."""
    current = preferred(graph, list(graph.terms))
    about = {term.id for table, term in graph.table_terms.items() if subject(table.name) == subject(name)}
    hints = [*sorted(about.intersection(current)), *nearest(name, current)]
    if len(set(hints)) < MAX_HINTS:
        hints += nearest(name, graph.terms)
    return list(dict.fromkeys(hints))[:MAX_HINTS]
