"""One revision, as the tools see it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

from evo.errors import EvoError, suggest
from evo.ontology.model import Ontology
from evo.sources.memo import QueryMemo
from evo.sources.protocol import Rows
from evo.sources.registry import Sources
from evo.workspace.config import CONFIG, Config
from evo.workspace.revision import Revision
from evo.workspace.workload import Question, squeeze
from evo.workspace.workspace import Workspace

if TYPE_CHECKING:
    from evo.tools.graph import Graph

T = TypeVar("T")


@dataclass(frozen=True)
class Served:
    """Everything is loaded on first use, so that a server with a cached index starts without reading the content."""

    workspace: Workspace
    revision: Revision
    config: Config
    topic: str | None = None
    memo: QueryMemo | None = None
    hidden: frozenset[str] = frozenset()  # Ids of examples that must have no effect on any reply.
    _shared: dict[str, Any] = field(default_factory=dict, repr=False)
    _lock: Any = field(default_factory=threading.RLock, repr=False)

    @classmethod
    def at(cls, workspace: Workspace, rev: str | None = None, topic: str | None = None) -> "Served":
        revision = workspace.at(rev)
        return cls(workspace, revision, revision.config, topic)

    def once(self, name: str, make: Callable[[], T]) -> T:
        """A value that is made once for this revision, whichever examples are hidden."""
        if name not in self._shared:
            with self._lock:
                if name not in self._shared:
                    self._shared[name] = make()
        return self._shared[name]

    @property
    def sources(self) -> Sources:
        return self.once("sources", lambda: self.workspace.sources(self.config))

    @property
    def graph(self) -> "Graph":
        from evo.tools.graph import Graph

        return self.once("graph", lambda: Graph(self.revision.ontology, self.sources))

    @property
    def tool_layer(self) -> Ontology:
        files = self.revision.files.items()
        layer = {path: raw for path, raw in files if path == CONFIG or path.startswith("ontology/tools/")}
        return self.once("tool layer", lambda: Revision(layer).ontology)

    def setting(self, name: str) -> float:
        return self.tool_layer.setting(name)

    def source_name(self, given: str | None) -> str:
        if given in self.sources:
            return str(given)
        if given is None and len(self.sources) == 1:
            return next(iter(self.sources))
        cause = f"There is no source `{given}`." if given else "There are several sources, so name one."
        raise EvoError(cause, suggest(given or "", self.sources))

    def query(self, source: str, sql: str, max_rows: int | None = None) -> Rows:
        """An agent's query, within the workspace's limits."""
        rows = max_rows or self.config.limits.rows
        return self.memo.query(source, sql, rows) if self.memo else self.sources[source].query(sql, rows)

    def without_example_of(self, question: Question) -> "Served":
        """A question must not be scored by finding its own answer."""
        by_text = self.once("examples by text", self._examples_by_text)
        own = (id for text in (question.question, question.sql) for id in by_text.get(squeeze(text), ()))
        return replace(self, hidden=frozenset(own))

    def _examples_by_text(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for example in self.graph.examples.values():
            for text in (example.question, example.query):
                found.setdefault(squeeze(text), []).append(example.id)
        return found
