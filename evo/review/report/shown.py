"""What may stand on the page, which is passed around more freely than the workspace."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from evo.graph.graph import Graph
from evo.graph.served import Served
from evo.ontology.names import Table
from evo.ontology.nodes import Evidence, Node
from evo.ontology.ontology import Ontology
from evo.workspace.workload import squeeze

Json = dict[str, Any]


class Screen:
    """Decides on nodes that are not served: drafts, and those that a round rejected or removed."""

    def __init__(self, served: Served, past: Iterable[Node]) -> None:
        self._served, self._past = served, list(past)
        self._unserved = {squeeze(each.question) for each in served.revision.questions if not each.serve}

    def allows(self, node: Node) -> bool:
        """Not if it touches hidden data, or is a question that says `serve: false`."""
        if isinstance(node, Evidence) and squeeze(node.question) in self._unserved:
            return False
        hides = any(source.hidden for source in self._served.config.sources.values())
        return not hides or node.layer != "content" or self._all_active.node(node.id) is not None

    @cached_property
    def _all_active(self) -> Graph:
        sources = self._served.sources
        past = (node for node in self._past if getattr(node, "source", "") in ("", *sources))
        nodes = {node.key: replace(node, status="active") for node in (*past, *self._served.revision.ontology)}
        return Graph(Ontology(nodes), sources)


def table_ids(graph: Graph, tables: Iterable[Table]) -> list[str]:
    """The terms of those tables that have one."""
    return list(dict.fromkeys(graph.table_terms[table].id for table in tables if table in graph.table_terms))


def without_empty(**fields: Any) -> Json:
    """The fields that have a value. Over thousands of columns, the empty ones would be most of the page."""
    return {name: value for name, value in fields.items() if value}
