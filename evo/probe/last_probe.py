"""What the last probe saw, kept in .evo/, so that the next need not read a table that is as it was."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import Any

from evo.ontology.names import Table, root_id
from evo.probe.keys import names_own_rows
from evo.probe.targets import is_target
from evo.sources.cells import plain
from evo.sources.profile import ColumnProfile, TableProfile, empty_profile
from evo.sources.protocol import TableInfo
from evo.text.identifiers import may_name_a_key
from evo.workspace.date_spans import read_date_spans
from evo.workspace.disk import replacing
from evo.workspace.lockfile import lock_path
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace

_FILE = "probe2.json"
_MEASURES = ("kind", "measured", "filled", "distinct", "longest", "padded", "personal", "share")


@dataclass
class SeenTable:
    mark: str  # Of its columns, its rows, and the settings under which they were read.
    rows: int
    key: list[str]
    pointers: list[str]  # The columns that are named as if they held keys.
    # The profiles that bear on other tables: of its ids and other ends of joins, and of columns with personal text.
    columns: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, mark: str, profile: TableProfile, versioned_key: Collection[str]) -> "SeenTable":
        kept = {
            name: _as_plain_data(column)
            for name, column in profile.columns.items()
            if is_target(profile, column)
            or name in versioned_key
            or (names_own_rows(column) if column.numeric else column.personal)
        }
        return cls(mark, profile.rows, list(profile.key), list(filter(may_name_a_key, profile.columns)), kept)

    def profile(self, info: TableInfo, dialect: str) -> TableProfile:
        profile = empty_profile(info, dialect)
        profile.rows, profile.key = self.rows, tuple(self.key)
        for name, fields in self.columns.items():
            column = profile.columns[name]
            profile.columns[name] = ColumnProfile(column.column, column.info, **fields)
        return profile


@dataclass
class LastProbe:
    tables: dict[str, SeenTable] = field(default_factory=dict)  # By id.
    # For each file as that probe left it: its hash, and the ids of the tables and other terms that its nodes are about.
    files: dict[str, tuple[str, list[str]]] = field(default_factory=dict)

    @classmethod
    def read(cls, workspace: Workspace, revision: Revision) -> "LastProbe":
        """Without the tables about which the ontology has changed since: by hand, by a round or by a checkout.

        Nor has it those whose spans of dates have been lost.
        """
        try:
            data = json.loads(workspace.own_cache(_FILE).read_bytes())
            earlier = {path: (digest, ids) for path, (digest, ids) in data["files"].items()}
            tables = {id: SeenTable(**fields) for id, fields in data["tables"].items()}
            undated = _tables(set(data["dated"]).difference(read_date_spans(workspace)))
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return cls()
        for id in undated:
            tables.pop(id, None)
        files = _subjects(revision, earlier)
        for path in files.keys() | earlier.keys():
            old, new = earlier.get(path, ("", [])), files.get(path, ("", []))
            if old[0] != new[0]:
                for id in {*old[1], *new[1]}:
                    tables.pop(id, None)
        return cls(tables, files)

    def at(self, revision: Revision) -> "LastProbe":
        return LastProbe(self.tables, _subjects(revision, self.files))

    def write(self, workspace: Workspace) -> None:
        """Call it once all that is made from the tables' rows has been written."""
        tables = {id: vars(seen) for id, seen in self.tables.items()}
        data = {"tables": tables, "files": self.files, "dated": list(read_date_spans(workspace))}
        with suppress(OSError), replacing(workspace.own_cache(_FILE)) as draft:
            draft.write_text(json.dumps(data), encoding="ascii")

    def unchanged(self, table: Table, mark: str) -> SeenTable | None:
        seen = self.tables.get(table.id)
        return seen if mark and seen and seen.mark == mark else None


def settings_of(revision: Revision, source: str) -> str:
    """A hash of what decides a table's nodes, other than the table and the ontology."""
    questions = [asked.question for asked in revision.split("build") if asked.source in ("", source)]
    return _hash(repr((revision.config.sources[source], os.environ.get("EVO_ENV"), questions)).encode(errors="replace"))


def mark_of(info: TableInfo, rows: str, settings: str) -> str:
    """Empty if the table has no fingerprint of its `rows`."""
    columns = [(column.name, column.type, column.comment) for column in info.columns]
    shape = columns, info.comment, info.primary_key, info.foreign_keys, info.view, info.definition
    return rows and _hash(repr((shape, rows, settings)).encode(errors="replace"))


def _subjects(revision: Revision, known: dict[str, tuple[str, list[str]]]) -> dict[str, tuple[str, list[str]]]:
    """`LastProbe.files` for this revision. The nodes that people have deleted count as the lock file's."""
    digests = {path: _hash(revision.files[path]) for path in set(revision.homes.values())}
    files = {}
    for path, digest in digests.items():
        if known.get(path, ("",))[0] == digest:
            files[path] = known[path]
        else:
            nodes = revision.nodes_in(path)
            targets = (target for node in nodes for _, target, _ in node.references())
            files[path] = digest, _tables([*(node.id for node in nodes), *targets])
    deleted = sorted(id for _, id in filterfalse(revision.homes.__contains__, revision.lock.stamps))
    return files | {lock_path("content"): (_hash(json.dumps(deleted).encode()), _tables(deleted))}


def _tables(ids: Iterable[str]) -> list[str]:
    """Ids among which are those of all the tables that these nodes belong to."""
    owners = set(map(root_id, ids))
    return sorted(owners | {owner.rpartition(".")[0] for owner in owners})


def _as_plain_data(column: ColumnProfile) -> dict[str, Any]:
    values = {"head": column.seen, "lowest": column.lowest}
    listed = {name: None if items is None else [plain(item) for item in items] for name, items in values.items()}
    ends = {"low": plain(column.low), "high": plain(column.high)}
    return {name: getattr(column, name) for name in _MEASURES} | listed | ends


def _hash(raw: bytes) -> str:
    return hashlib.sha256(raw).hexdigest()[:16]
