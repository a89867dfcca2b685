"""`unknown_join`: two tables are joined otherwise than the ontology knows."""

from collections.abc import Iterator

from evo.ontology.names import Column
from evo.ontology.nodes import Relation
from evo.tools.checks import reading
from evo.tools.checks.query import Finding, Query
from evo.tools.graph import Graph


def unknown_join(query: Query) -> Iterator[Finding]:
    graph = query.graph
    parents = query.served.once("parents of keys", lambda: _parents(graph))
    for scope in query.scopes:
        linked = {alias: {alias} for alias in reading.sources(scope)}
        doubtful = []
        for one, other in reading.equalities(scope, query.catalog):
            if one.stored and other.stored and not _ancestors(one.stored, parents) & _ancestors(other.stored, parents):
                doubtful.append((one.alias, other.alias, one.stored, other.stored))
            else:
                together = linked[one.alias] | linked[other.alias]
                linked |= dict.fromkeys(together, together)
        # Between tables that known joins connect, a further equality is a filter.
        for near, far, own, theirs in doubtful:
            known = [edge for edge in graph.edges_at.get(own.table, ()) if edge.other(own.table) == theirs.table]
            if known and own.table != theirs.table and far not in linked[near]:
                options = ", or ".join(edge.condition(query.dialect) for edge in known[:3])
                message = f"{own} = {theirs} is not a known join. These tables join on {options}."
                yield Finding(message, known[0].relation.id)


def _parents(graph: Graph) -> dict[Column, list[Column]]:
    """Drafts count here: a join that may yet be confirmed is no reason to warn."""
    drafts = (relation for relation in graph.ontology.all(Relation).values() if relation.status == "draft")
    parents: dict[Column, list[Column]] = {}
    for edge in (*graph.edges, *filter(None, map(graph.edge, drafts))):
        for many, one in edge.pairs:
            parents.setdefault(many, []).append(one)
    return parents


def _ancestors(column: Column, parents: dict[Column, list[Column]]) -> set[Column]:
    line = [column]
    for each in line:
        line += [parent for parent in parents.get(each, ()) if parent not in line]
    return set(line)
