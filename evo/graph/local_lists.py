"""Serving the code lists that stay out of git. Those that .evo/ lacks, as in a fresh clone, are read again."""

import threading
import time
from collections.abc import Sequence

from evo.errors import EvoError, QueryError
from evo.ontology.nodes import Evidence, Expect
from evo.sources.cells import plain
from evo.sources.profile import MAX_CODE_LENGTH, MAX_CODES
from evo.sources.registry import Sources
from evo.sources.source import Source
from evo.workspace.local_lists import list_key, read_local_lists, write_local_lists
from evo.workspace.workspace import Workspace

ON_DEMAND_SECONDS = 20  # A client is waiting. What is left is read by the next process.
_MAX_ROWS = 1000  # A table that was sampled may hold many rare values that its list lacks.


class LocalLists:
    def __init__(self, workspace: Workspace, sources: Sources) -> None:
        self._workspace, self._sources = workspace, sources
        self._lists: dict[str, list[str]] = {}
        self._asked: set[str] = set()
        self._lock = threading.Lock()

    @property
    def is_whole(self) -> bool:
        """Whether every list that was asked for is known."""
        return self._asked <= self._lists.keys()

    def expected_of(self, lists: Sequence[Evidence]) -> dict[str, Expect]:
        """By id, what each of these would expect if it were committed. No list is sought twice."""
        with self._lock:
            if new := [evidence for evidence in lists if list_key(evidence) not in self._asked]:
                self._asked.update(map(list_key, new))
                self._lists = {**read_local_lists(self._workspace), **self._lists}
                if found := self._from_sources([each for each in new if list_key(each) not in self._lists]):
                    self._lists |= found
                    write_local_lists(self._workspace, {**found, **read_local_lists(self._workspace)})
        values = ((evidence, tuple(self._lists.get(list_key(evidence), ()))) for evidence in lists)
        return {each.id: Expect(contains=own) if each.sampled else Expect(codes=own) for each, own in values if own}

    def _from_sources(self, lists: Sequence[Evidence]) -> dict[str, list[str]]:
        deadline, found, unreachable = time.monotonic() + ON_DEMAND_SECONDS, {}, set()
        with self._workspace.spending.as_one():
            for evidence in lists:
                if evidence.source in unreachable or time.monotonic() > deadline:
                    continue
                try:
                    found[list_key(evidence)] = _values(evidence, self._sources[evidence.source])
                except QueryError:
                    found[list_key(evidence)] = []
                except EvoError:
                    unreachable.add(evidence.source)
        return found


def _values(evidence: Evidence, source: Source) -> list[str]:
    """The values that a probe would list today. The query gives each with its number of rows."""
    result = source.query(evidence.query, _MAX_ROWS, min(source.seconds, ON_DEMAND_SECONDS))
    rows = [(str(plain(row[0])), row[-1]) for row in result.rows if row[0] is not None]
    if evidence.sampled and all(isinstance(count, int) for _, count in rows):
        rows = sorted(rows, key=lambda row: (-row[1], row[0]))[:MAX_CODES]
    values = sorted({value for value, _ in rows})
    is_short = not result.truncated and len(values) <= MAX_CODES and all(len(v) <= MAX_CODE_LENGTH for v in values)
    return values if is_short else []
