"""The nodes of files that have been read before, kept in .evo/. They load several times as fast as their YAML does."""

import json
import sqlite3
from collections.abc import Collection, Mapping
from contextlib import closing, suppress
from pathlib import Path

from evo.errors import EvoError
from evo.ontology.codec import decode, encode
from evo.ontology.nodes import FAMILIES, Node

CACHE_FORMAT = 1
KEPT_REVISIONS = 3  # Roughly: it is emptied when it has this many entries for each file.


class NodeCache:
    """An entry is found by a hash of all that reading a file depends on, so none is ever out of date."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def load(self, digests: Collection[str]) -> dict[str, list[Node]]:
        """The nodes of those files that it has."""
        found = {}
        try:
            with closing(self._connect()) as db:
                for digest in digests:
                    for (text,) in db.execute("SELECT nodes FROM files WHERE digest = ?", [digest]):
                        found[digest] = [decode(FAMILIES[family], fields) for family, fields in json.loads(text)]
        except (sqlite3.Error, OSError, EvoError, ValueError, TypeError, KeyError):
            with suppress(OSError):
                self._path.unlink()
        return found

    def keep(self, files: Mapping[str, list[Node]]) -> None:
        """Store those that it lacks of one revision's files."""
        with suppress(sqlite3.Error, OSError), closing(self._connect()) as db, db:
            stored = {digest for (digest,) in db.execute("SELECT digest FROM files")}
            if len(stored) > KEPT_REVISIONS * len(files):
                db.executemany("DELETE FROM files WHERE digest = ?", zip(stored - files.keys()))
            for digest in files.keys() - stored:
                # A declared field that has a built-in one's name would be read back as that.
                if not any(node.extra for node in files[digest]):
                    text = json.dumps([(node.family, encode(node)) for node in files[digest]])
                    db.execute("INSERT OR IGNORE INTO files VALUES (?, ?)", [digest, text])

    def is_valid(self, mark: str) -> bool:
        with suppress(sqlite3.Error, OSError), closing(self._connect()) as db:
            return bool(db.execute("SELECT 1 FROM valid WHERE mark = ?", [mark]).fetchone())
        return False

    def note_valid(self, mark: str) -> None:
        with suppress(sqlite3.Error, OSError), closing(self._connect()) as db, db:
            db.execute("INSERT OR IGNORE INTO valid VALUES (?)", [mark])

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path)
        db.execute("CREATE TABLE IF NOT EXISTS files (digest TEXT PRIMARY KEY, nodes TEXT)")
        db.execute("CREATE TABLE IF NOT EXISTS valid (mark TEXT PRIMARY KEY)")
        return db
