"""One revision as the tools see it: its graph, its tool layer and its sources."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from evo.errors import EvoError, suggest
from evo.ontology.nodes import Node
from evo.ontology.ontology import Ontology
from evo.ontology.patch import Patch
from evo.ontology.support import without_outdated_support
from evo.results.store import Results
from evo.sources.fetching import growing
from evo.sources.memo import Memo, QueryMemo
from evo.sources.protocol import QueryTimeoutError, Rows
from evo.sources.registry import Sources
from evo.wording import either
from evo.workspace.config import CONFIG, Config
from evo.workspace.date_spans import read_date_spans
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace

if TYPE_CHECKING:
    from evo.graph.graph import Graph
    from evo.sql.catalog import Catalog

T = TypeVar("T")


class View(NamedTuple):
    """An ontology that is served in place of a revision's own, while some of its questions are scored."""

    ontology: Ontology
    key: str  # Tells it from the other views of that revision.


@dataclass(frozen=True)
class Served:
    """Everything is loaded on first use, so that a server with a cached index starts without reading the content."""

    workspace: Workspace
    revision: Revision
    config: Config
    topic: str | None = None
    memo: Memo | None = None
    view: View | None = None
    results: Results = field(default_factory=Results, repr=False)
    with_local_lists: bool = True  # False for what is published, and where no source may be opened.
    _cache: dict[tuple[Any, ...], Any] = field(default_factory=dict, repr=False)
    _lock: Any = field(default_factory=threading.RLock, repr=False)

    @classmethod
    def at(cls, workspace: Workspace, rev: str | None = None, topic: str | None = None) -> "Served":
        revision = workspace.at(rev)
        return cls(workspace, revision, revision.config, topic, results=workspace.results)

    def cached(self, make: Callable[..., T], *arguments: Hashable) -> T:
        """`make(self, *arguments)`, computed once for this revision. `make` is the key, so it must not be a lambda."""
        key = make, *arguments
        if key not in self._cache:
            with self._lock:
                if key not in self._cache:
                    self._cache[key] = make(self, *arguments)
        return self._cache[key]

    @property
    def sources(self) -> Sources:
        return self.cached(_open_sources)

    @property
    def graph(self) -> "Graph":
        return self.cached(_build_graph)

    @property
    def tool_layer(self) -> Ontology:
        return self.cached(_read_tool_layer)

    def with_tools(self, patch: Patch) -> "Served":
        """With the nodes that a patch puts in the tool layer. All that was computed from the content is kept."""
        changed = Ontology.of([*self.tool_layer, *(edit.after for edit in patch if edit.after)])
        return replace(self, _cache=self._cache | {(_read_tool_layer,): changed})

    def over(self, sources: Sources, content: list[Node]) -> "Served":
        """With other sources and other content, and the same tool layer, limits and results."""
        view = View(Ontology.of([*self.tool_layer, *content]), "")
        return replace(self, view=view, memo=self.memo and QueryMemo(sources), _cache={(_open_sources,): sources})

    def setting(self, name: str) -> float:
        return self.tool_layer.setting(name)

    def source_name(self, given: str | None, sql: str = "") -> str:
        """The source that is named, or else the usual one, or else the one that this SQL is for."""
        if given in self.sources:
            return str(given)
        if given is None and (usual := self.cached(_usual_source)):
            return usual
        if not given and sql:
            from evo.sql.which_source import source_of

            return source_of(sql, self.cached(_catalogs), f"Name its source: {either(self.sources)}.")
        cause = f"There is no source `{given}`." if given else "There are several sources, so name one."
        raise EvoError(cause, suggest(given or "", self.sources))

    def query(self, source: str, sql: str, max_rows: int | None = None) -> Rows:
        """An agent's query, within the workspace's limits."""
        rows = max_rows or self.config.limits.rows
        return self.memo.query(source, sql, rows) if self.memo else self.sources[source].query(sql, rows)

    def whole_result(self, source: str, sql: str) -> Rows:
        """As many rows as may be kept. If time runs out once a reply's rows have come, it is those, `truncated`."""
        limits = self.config.limits
        so_far: list[Rows] = []
        token = growing.set(None if self.memo else so_far)  # A round's replies must not depend on the clock.
        try:
            return self.query(source, sql, max(limits.result_rows, limits.rows))
        except QueryTimeoutError:
            if not so_far or len(so_far[0].rows) <= limits.rows:
                raise
            return replace(so_far[0], truncated=True)
        finally:
            growing.reset(token)


def _open_sources(served: Served) -> Sources:
    return served.workspace.sources(served.config)


def _usual_source(served: Served) -> str:
    return served.sources.usual()


def _catalogs(served: Served) -> "dict[str, Catalog]":
    """The names in each source. Only one that has not been probed is opened for them."""
    known = {name: served.graph.catalog(name) for name in served.sources}
    probed = {mapping.source for mapping in served.graph.mappings.values()}
    return {name: catalog if name in probed else served.sources[name].catalog for name, catalog in known.items()}


def _build_graph(served: Served) -> "Graph":
    from evo.graph.graph import Graph  # It imports sqlglot, which a server that only browses never needs.
    from evo.graph.local_lists import LocalLists

    revision = served.revision
    ontology = served.view.ontology if served.view else without_outdated_support(revision.ontology, revision.lock)
    lists = LocalLists(served.workspace, served.sources) if served.with_local_lists else None
    return Graph(ontology, served.sources, read_date_spans(served.workspace), lists)


def _read_tool_layer(served: Served) -> Ontology:
    """Only the files of that layer are parsed."""
    if served.view:
        return Ontology.of(node for node in served.view.ontology if node.layer == "tools")
    files = served.revision.files.items()
    return Revision({path: raw for path, raw in files if path == CONFIG or path.startswith("ontology/tools/")}).ontology
