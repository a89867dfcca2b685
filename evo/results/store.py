"""Where results are kept, and what they are called: r1, r2 and so on. No name is given twice."""

import hashlib
import json
import re
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from evo.errors import QueryError
from evo.results.table import ResultTable

KEPT_HOURS = 24
KEPT_BYTES = 1_000_000_000
_NAME = re.compile(r"\br([1-9][0-9]{0,15})\b", re.IGNORECASE)
_SCHEMA = """
PRAGMA auto_vacuum = FULL; PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS results (
    number INTEGER PRIMARY KEY AUTOINCREMENT, digest TEXT UNIQUE, made REAL, size INTEGER, content TEXT
)"""
T = TypeVar("T")


class Results:
    """The results in a file, which the processes of a workspace share; or, with none, those of one conversation."""

    def __init__(self, file: Callable[[], Path] | None = None) -> None:
        self._file = file
        self._memory: sqlite3.Connection | None = None
        self._last = 0
        self._lock = threading.Lock()

    def keep(self, table: ResultTable) -> str:
        """The table's name. One that is kept already keeps its name."""
        content = json.dumps(vars(table))
        digest, now = hashlib.sha256(content.encode()).hexdigest(), time.time()

        def insert(db: sqlite3.Connection) -> int:
            self._expire(db, KEPT_BYTES - len(content))  # It also takes the file's lock, before a number is chosen.
            if known := db.execute("SELECT number FROM results WHERE digest = ?", [digest]).fetchone():
                db.execute("UPDATE results SET made = ? WHERE digest = ?", [now, digest])
                return known[0]
            (last,) = db.execute("SELECT COALESCE(MAX(seq), 0) FROM sqlite_sequence").fetchone()
            self._last = max(last, self._last) + 1  # The file may have been deleted during a conversation.
            db.execute("INSERT INTO results VALUES (?, ?, ?, ?, ?)", [self._last, digest, now, len(content), content])
            return self._last

        return f"r{self._with_database(insert)}"

    def named_in(self, code: str) -> dict[str, ResultTable]:
        """The results whose names stand anywhere in some SQL or Python."""
        numbers = sorted(set(map(int, _NAME.findall(code))))

        def read(db: sqlite3.Connection) -> dict[str, ResultTable]:
            self._expire(db, KEPT_BYTES)
            found = (
                db.execute("SELECT number, content FROM results WHERE number = ?", [n]).fetchone() for n in numbers
            )
            return {f"r{number}": ResultTable(**json.loads(content)) for number, content in filter(None, found)}

        return self._with_database(read) if numbers else {}

    def _expire(self, db: sqlite3.Connection, room: int) -> None:
        """Delete the old results, and the oldest of the rest until they fit."""
        db.execute("DELETE FROM results WHERE made < ?", [time.time() - KEPT_HOURS * 3600])
        if db.execute("SELECT TOTAL(size) FROM results").fetchone()[0] > room:
            with_newer = "SELECT number, SUM(size) OVER (ORDER BY made DESC) AS total FROM results"
            db.execute(
                f"DELETE FROM results WHERE number IN (SELECT number FROM ({with_newer}) WHERE total > ?)", [room]
            )

    def _with_database(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """A damaged file is made anew. Where none can be written, this process keeps its results to itself."""
        with self._lock:
            if self._file and not self._memory:
                with suppress(sqlite3.OperationalError, OSError):
                    return _in_file(self._file(), work)
            self._memory = self._memory or _opened(":memory:")
            with self._memory:
                return work(self._memory)


def is_result_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def has_result_name(code: str) -> bool:
    return bool(_NAME.search(code))


def no_such_result(name: str) -> QueryError:
    fix = f"Results are named r1, r2 and so on, and are kept for {KEPT_HOURS} hours. Run its query again."
    return QueryError(f"There is no result `{name}`.", fix)


def _in_file(file: Path, work: Callable[[sqlite3.Connection], T]) -> T:
    try:
        with closing(_opened(file)) as db, db:
            return work(db)
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.OperationalError):
            raise
    file.unlink()
    with closing(_opened(file)) as db, db:
        return work(db)


def _opened(file: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(file, timeout=30, check_same_thread=False)
    db.executescript(_SCHEMA)
    return db
