"""A cache of query results for one round. Data changes, and the parent, candidate and scorer must see the same rows."""

import threading
from collections import defaultdict
from typing import Protocol

from evo.errors import QueryError
from evo.sources.protocol import Rows
from evo.sources.registry import Sources

MAX_ROWS = 100_000


class Memo(Protocol):
    def query(self, source: str, sql: str, max_rows: int) -> Rows: ...


class QueryMemo:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._results: dict[tuple[str, str], Rows | QueryError] = {}
        self._running: dict[tuple[str, str], threading.Lock] = defaultdict(threading.Lock)

    def query(self, source: str, sql: str, max_rows: int = MAX_ROWS) -> Rows:
        with self._running[source, sql]:
            if (source, sql) not in self._results:
                try:
                    self._results[source, sql] = self.sources[source].query(sql, MAX_ROWS)
                except QueryError as error:
                    self._results[source, sql] = error
        result = self._results[source, sql]
        if isinstance(result, QueryError):
            raise result
        return Rows(result.columns, result.rows[:max_rows], result.truncated or len(result.rows) > max_rows)

    def forget(self) -> None:
        self._results.clear()
        self._running.clear()
