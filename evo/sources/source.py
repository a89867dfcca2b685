"""A source: any engine behind the read-only guard, a time limit, a row cap and a pool that empties when idle."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar, cast

from evo.errors import EvoError, QueryError, UnreachableError
from evo.ontology.names import Table
from evo.sources.environments import Environment
from evo.sources.hidden import Visible, view_definitions
from evo.sources.notices import Notice
from evo.sources.patterns import matches
from evo.sources.protocol import (
    Connection,
    Engine,
    KeepsHistory,
    Location,
    MeteredConnection,
    QueryTimeoutError,
    ReadsFiles,
    Rows,
    TableInfo,
    UnreadFileError,
)
from evo.sources.spending import GB, Allowance, Spending
from evo.sources.time_limit import time_limit
from evo.sql.catalog import Catalog
from evo.sql.parse import require_query
from evo.sql.reader import analyze_uncached

VISIBLE_SECONDS = 10  # How long queries rely on one reading of what `hidden` leaves.
T = TypeVar("T")


class Source:
    def __init__(self, location: Location, engine: Engine, seconds: float, spending: Spending | None = None) -> None:
        self.location, self.name, self.config = location, location.name, location.config
        self.dialect, self.seconds = engine.dialect, seconds
        self._engine, self.spending = engine, spending or Spending()
        if self.config.max_gb and not engine.estimates:
            cause = f"The source `{self.name}` has `max_gb`, and its engine cannot tell how much a query would scan."
            raise UnreachableError(cause, "Take `max_gb` out of evo.yaml. `limits.seconds` holds on every engine.")
        max_gb = self.config.max_gb or engine.default_max_gb
        self.max_bytes = None if max_gb is None else round(max_gb * GB)
        self._environment = Environment(location)
        self._visible: tuple[float, Visible] | None = None
        self._listed: list[TableInfo] = []
        self._idle: list[Connection] = []
        self._last_used = 0.0
        self._reaping = False
        self._lock = threading.Lock()

    def tables(self) -> list[TableInfo]:
        """The tables that evo.yaml selects, as they are now."""
        if self.config.hidden:
            stored = self._use(lambda connection: self._visible_part(connection).tables)
        else:
            stored = self._use(lambda connection: connection.tables())
        renamed = self._environment.tables(stored)
        include, exclude = self.config.include or ("*",), self.config.exclude
        chosen = (info for info in renamed if matches(include, info.table) and not matches(exclude, info.table))
        self._listed = sorted(chosen, key=lambda info: info.table)
        return list(self._listed)

    def last_listed(self) -> list[TableInfo]:
        """The tables as they were when last listed, or as they are now if they never were."""
        return self._listed or self.tables()

    @cached_property
    def catalog(self) -> Catalog:
        """The names in the source, as they were when first asked for, or when its tables were listed before that."""
        infos = self.last_listed()
        types = {info.table.column(column.name): column.type for info in infos for column in info.columns}
        return Catalog(self.dialect, {info.table: [column.name for column in info.columns] for info in infos}, types)

    def query(self, sql: str, max_rows: int = 100_000, seconds: float | None = None, *, is_own: bool = False) -> Rows:
        """Runs one SELECT. Raises `QueryError` if it is refused or fails, and `QueryTimeoutError` if it is stopped.

        `is_own` says that evo wrote all of it, from quoted names alone. That spares a parse, which on a small table
        takes longer than the query.
        """
        if not is_own:
            require_query(sql, self.dialect)
        sql = self._environment.query(sql, self.dialect)

        def run(connection: Connection) -> Rows:
            allowed = self._visible_part(connection, VISIBLE_SECONDS).query(sql) if self.config.hidden else sql
            return self._run(connection, allowed, max_rows + 1, seconds or self.seconds)

        try:
            result = self._use(run)
        except QueryError as error:
            raise self._about_unread(sql, error) from None
        return Rows(result.columns, result.rows[:max_rows], truncated=result.truncated or len(result.rows) > max_rows)

    def notices(self) -> list[Notice]:
        """What was left out of the source's files, is in doubt in them, or could not be read."""
        if not self._engine.reads_any_file:
            return []
        return self._use(lambda connection: connection.notices() if isinstance(connection, ReadsFiles) else [])

    def unread(self, name: str) -> Notice | None:
        """Why a table or a document is missing, if that is because its file cannot be read."""
        return next((each for each in self.notices() if each.kind == "unreadable" and each.is_about(name)), None)

    def _about_unread(self, sql: str, error: QueryError) -> QueryError:
        """The error, or the real cause if it is for want of a table whose file cannot be read."""
        if isinstance(error, QueryTimeoutError) or all(notice.kind != "unreadable" for notice in self.notices()):
            return error
        for name in analyze_uncached(sql, self.catalog).unknown_tables:
            if notice := self.unread(name):
                return UnreadFileError(notice.message(quoted=False))
        return error

    def _run(self, connection: Connection, sql: str, max_rows: int, seconds: float) -> Rows:
        """Runs a query within the time limit, and within the cap on bytes if there is one."""
        allowance = self.allowance
        if allowance is None:
            with time_limit(connection, seconds):
                return connection.run(sql, max_rows)
        metered = cast(MeteredConnection, connection)

        def run(max_bytes: int) -> Rows:
            with time_limit(connection, seconds):
                return metered.run(sql, max_rows, max_bytes)

        with time_limit(connection, seconds):
            estimate = metered.estimate(sql)
        return allowance.spend(estimate, run)

    @property
    def allowance(self) -> Allowance | None:
        """What the next query may scan, or None if the source has no cap."""
        return None if self.max_bytes is None else self.spending.allowance(self.name, self.max_bytes)

    def history(self, days: int) -> Counter[str]:
        """The queries that others have run on the source in these last days, with how often."""

        def read(connection: Connection) -> Counter[str]:
            if not isinstance(connection, KeepsHistory):
                cause = f"The engine of `{self.name}` has no history of queries that evo can read."
                raise EvoError(cause, "Export its log, and run `evo import sql PATH`.")
            return connection.history(days)

        return self._use(read)

    def value(self, sql: str) -> Any:
        """The first value of the first row, or None."""
        rows = self.query(sql, 1).rows
        return rows[0][0] if rows else None

    def view_definitions(self, tables: list[TableInfo]) -> dict[Table, str]:
        """The SQL of each view among these tables. It is empty where the login may not see it."""
        return self._use(lambda connection: view_definitions(connection, self._engine, tables))

    def unmatched(self) -> list[str]:
        """The patterns under `hidden` that name nothing in the source."""
        if not self.config.hidden:
            return []
        return self._use(lambda connection: self._visible_part(connection, VISIBLE_SECONDS).unmatched())

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def _visible_part(self, connection: Connection, max_age: float = 0) -> Visible:
        """What `hidden` leaves of the source, read again if the last reading is `max_age` seconds old."""
        if not self._visible or time.monotonic() - self._visible[0] >= max_age:
            visible = Visible(connection, self._engine)
            self._visible = time.monotonic(), visible
        return self._visible[1]

    def _use(self, work: Callable[[Connection], T]) -> T:
        """Does the work on a pooled connection, or on a new one if there is none or the server has dropped it."""
        with self._lock:
            pooled = self._idle.pop() if self._idle else None
        if pooled:
            with suppress(UnreachableError):
                return self._work_on(pooled, work)
        return self._work_on(self._engine.connect(), work)

    def _work_on(self, connection: Connection, work: Callable[[Connection], T]) -> T:
        usable = True
        try:
            return work(connection)
        except UnreachableError:
            usable = False
            raise
        finally:
            if usable:
                self._release(connection)
            else:
                connection.close()

    def _release(self, connection: Connection) -> None:
        with self._lock:
            self._idle.append(connection)
            self._last_used = time.monotonic()
            if not self._reaping:
                self._reaping = True
                threading.Thread(target=self._reap, daemon=False).start()

    def _reap(self) -> None:
        """Closes the pool once it is idle. An open connection locks a file against the user's own writing jobs."""
        # It closes at once when the program ends. A daemon thread that is inside DuckDB then would abort the process.
        idle = self._engine.idle_seconds
        while (wait := self._last_used + idle - time.monotonic()) > 0 and threading.main_thread().is_alive():
            threading.main_thread().join(wait)
        with self._lock:
            self._reaping = False
        self.close()
