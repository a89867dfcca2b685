"""A source: any engine behind the read-only guard, a time limit, a row cap and a pool that empties when idle."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from evo.errors import QueryError, UnreachableError
from evo.ontology.names import Table
from evo.sources.cancel import cancelled
from evo.sources.catalog import Catalog
from evo.sources.protocol import Connection, Engine, Location, Rows, TableInfo
from evo.sources.sql import parse_query

IDLE_SECONDS = 1.5


def matches(patterns: tuple[str, ...], table: Table, column: str | None = None) -> bool:
    """Whether a pattern from evo.yaml names this table, or this column of it."""
    parts = (*table.parts, column) if column is not None else table.parts
    names = [".".join(parts[start:]).lower() for start in range(len(table.parts))]
    return any(name == pattern.lower() or fnmatchcase(name, pattern.lower()) for pattern in patterns for name in names)


class Source:
    def __init__(self, location: Location, engine: Engine, seconds: float) -> None:
        self.location, self.name, self.config = location, location.name, location.config
        self.dialect, self.seconds = engine.dialect, seconds
        self._engine = engine
        self._idle: list[Connection] = []
        self._last_used = 0.0
        self._reaping = False
        self._lock = threading.Lock()

    def tables(self) -> list[TableInfo]:
        """The tables that evo.yaml selects, as they are now."""
        with self._connection() as connection:
            found = connection.tables()
        include, exclude = self.config.include or ("*",), self.config.exclude
        chosen = (info for info in found if matches(include, info.table) and not matches(exclude, info.table))
        return sorted(chosen, key=lambda info: info.table)

    @cached_property
    def catalog(self) -> Catalog:
        """The names in the source, as they were when first asked for."""
        return Catalog(self.dialect, {info.table: [c.name for c in info.columns] for info in self.tables()})

    def query(self, sql: str, max_rows: int = 100_000, seconds: float | None = None) -> Rows:
        parse_query(sql, self.dialect)
        with self._connection() as connection, _time_limit(connection, seconds or self.seconds):
            result = connection.run(sql, max_rows + 1)
        return Rows(result.columns, result.rows[:max_rows], truncated=len(result.rows) > max_rows)

    def value(self, sql: str) -> Any:
        """The first value of the first row, or None."""
        rows = self.query(sql, 1).rows
        return rows[0][0] if rows else None

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        with self._lock:
            pooled = self._idle.pop() if self._idle else None
        connection, usable = pooled or self._engine.connect(), True
        try:
            yield connection
        except UnreachableError:
            usable = False
            raise
        finally:
            self._release(connection) if usable else connection.close()

    def _release(self, connection: Connection) -> None:
        with self._lock:
            self._idle.append(connection)
            self._last_used = time.monotonic()
            if not self._reaping:
                self._reaping = True
                threading.Thread(target=self._reap, daemon=True).start()

    def _reap(self) -> None:
        """An open connection holds a file's lock, which would keep the user's own jobs from writing."""
        while (wait := self._last_used + IDLE_SECONDS - time.monotonic()) > 0:
            time.sleep(wait)
        with self._lock:
            self._reaping = False
        self.close()


@contextmanager
def _time_limit(connection: Connection, seconds: float) -> Iterator[None]:
    done, stopped, cancel = threading.Event(), threading.Event(), cancelled.get()
    deadline = time.monotonic() + seconds

    def watch() -> None:
        while not done.wait(0.02):
            if time.monotonic() > deadline or (cancel and cancel.is_set()):
                stopped.set()
                connection.interrupt()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except QueryError:
        if stopped.is_set():
            raise QueryError(f"The query was stopped at the limit of {seconds:g} s.", "Filter or aggregate.") from None
        raise
    finally:
        done.set()
        watcher.join()
