"""Stopping a query whose time is up, or whose call is cancelled. One thread watches all the queries that run."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from evo.errors import QueryError, UnreachableError
from evo.sources.cancel import cancelled
from evo.sources.protocol import Connection, QueryTimeoutError

_LOOK_SECONDS = 0.02
_REPEAT_SECONDS = 0.2
_IDLE_SECONDS = 1  # With no query for this long, the watcher's thread ends.


class _Query:
    def __init__(self, connection: Connection, seconds: float) -> None:
        self._connection, self._deadline, self._cancel = connection, time.monotonic() + seconds, cancelled.get()
        self._stopping: tuple[threading.Thread, threading.Event] | None = None

    @property
    def was_stopped(self) -> bool:
        return self._stopping is not None

    def stop_if_due(self) -> None:
        """Interrupting may wait for a server, so it has a thread of its own and holds up no other query's limit."""
        is_due = time.monotonic() > self._deadline or (self._cancel and self._cancel.is_set())
        if is_due and not self._stopping:
            ended = threading.Event()
            thread = threading.Thread(target=self._interrupt_until, args=(ended,), daemon=True)
            self._stopping = thread, ended  # First, or the query might fail before it is known to be stopped.
            thread.start()

    def _interrupt_until(self, ended: threading.Event) -> None:
        self._connection.interrupt()
        while not ended.wait(_REPEAT_SECONDS):
            self._connection.interrupt()

    def end(self) -> None:
        """Waits for an interruption that is under way, which would otherwise hit the connection's next query."""
        if self._stopping:
            thread, ended = self._stopping
            ended.set()
            thread.join()


class _Watcher:
    def __init__(self) -> None:
        self._queries: set[_Query] = set()
        self._last_busy = 0.0
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    def add(self, query: _Query) -> None:
        with self._lock:
            self._last_busy = time.monotonic()
            if not self._thread or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._watch, daemon=True)
                self._thread.start()
            self._queries.add(query)

    def remove(self, query: _Query) -> None:
        with self._lock:
            self._queries.remove(query)

    def _watch(self) -> None:
        while True:
            time.sleep(_LOOK_SECONDS)
            with self._lock:
                if not self._queries and time.monotonic() > self._last_busy + _IDLE_SECONDS:
                    self._thread = None
                    return
                for query in self._queries:
                    query.stop_if_due()


_WATCHER = _Watcher()


@contextmanager
def time_limit(connection: Connection, seconds: float) -> Iterator[None]:
    """Interrupts the connection's query when the time is up or the call is cancelled, and then raises."""
    query = _Query(connection, seconds)
    _WATCHER.add(query)
    try:
        yield
    except (QueryError, UnreachableError):
        if not query.was_stopped:
            raise
    except KeyboardInterrupt:
        connection.interrupt()  # A server would go on with the query after this process has gone.
        raise
    finally:
        _WATCHER.remove(query)
        query.end()
    if query.was_stopped:  # Even with no error: a server may end a stopped query as if its rows were all there.
        raise QueryTimeoutError(f"The query was stopped at the limit of {seconds:g} s.", "Filter or aggregate.")
