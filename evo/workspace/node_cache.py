"""The nodes of files that have been read before, kept in .evo/. They load several times as fast as their YAML does."""

import marshal
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from evo.ontology import nodes
from evo.ontology.codec import unchecked
from evo.ontology.nodes import Node

CACHE_FORMAT = 2
KEPT_REVISIONS = 3  # Roughly: it is emptied when it has this many entries for each file.
_RECORDS = {name: cls for name, cls in vars(nodes).items() if isinstance(cls, type) and is_dataclass(cls)}
# The name of a record's class, its plain fields, and those that are records themselves.
_Packed = tuple[str, dict[str, Any], dict[str, "_Packed"] | None]


class NodeCache:
    """An entry is found by a hash of all that reading a file depends on, so none is ever out of date.

    Its nodes were checked when the file was read, and are not checked again.
    """

    def __init__(self, path: Path) -> None:
        self._path = path

    def load(self, digests: Collection[str]) -> dict[str, list[Node]]:
        """The nodes of those files that it has."""
        found = {}
        try:
            with closing(self._connect()) as db:
                for digest in digests:
                    for (raw,) in db.execute("SELECT nodes FROM files WHERE digest = ?", [digest]):
                        found[digest] = list(map(_unpacked, marshal.loads(raw)))
        except (sqlite3.Error, OSError, EOFError, ValueError, TypeError, KeyError):
            with suppress(OSError):
                self._path.unlink()
        return found

    def keep(self, files: Mapping[str, Iterable[Node]]) -> None:
        """Store those that it lacks of one revision's files."""
        with suppress(sqlite3.Error, OSError), closing(self._connect()) as db, db:
            stored = {digest for (digest,) in db.execute("SELECT digest FROM files")}
            if len(stored) > KEPT_REVISIONS * len(files):
                db.executemany("DELETE FROM files WHERE digest = ?", zip(stored - files.keys()))
            for digest in files.keys() - stored:
                with suppress(ValueError):  # A file with a list of records, such as a query's parameters, is not kept.
                    raw = marshal.dumps(list(map(_packed, files[digest])))
                    db.execute("INSERT OR IGNORE INTO files VALUES (?, ?)", [digest, raw])

    def is_valid(self, mark: str) -> bool:
        with suppress(sqlite3.Error, OSError), closing(self._connect()) as db:
            return bool(db.execute("SELECT 1 FROM valid WHERE mark = ?", [mark]).fetchone())
        return False

    def note_valid(self, mark: str) -> None:
        with suppress(sqlite3.Error, OSError), closing(self._connect()) as db, db:
            db.execute("INSERT OR IGNORE INTO valid VALUES (?)", [mark])

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path)
        db.execute("CREATE TABLE IF NOT EXISTS files (digest TEXT PRIMARY KEY, nodes BLOB)")
        db.execute("CREATE TABLE IF NOT EXISTS valid (mark TEXT PRIMARY KEY)")
        return db


def _packed(record: Any) -> _Packed:
    inner = {name: _packed(value) for name, value in vars(record).items() if type(value).__name__ in _RECORDS}
    plain = {name: value for name, value in vars(record).items() if name not in inner}
    return type(record).__name__, plain, inner or None


def _unpacked(packed: _Packed) -> Any:
    cls, values, inner = packed
    if inner:
        values |= {name: _unpacked(record) for name, record in inner.items()}
    return unchecked(_RECORDS[cls], values)
