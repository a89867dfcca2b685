"""The values of the code lists that stay out of git. The ontology holds only the query of each."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from evo.ontology.nodes import Evidence
from evo.workspace.disk import replacing
from evo.workspace.workspace import Workspace

StoredLists = Mapping[str, list[str]]  # By `list_key`. An empty one could not be read, or is no longer short.


def list_key(evidence: Evidence) -> str:
    """Revisions share a list for as long as they have the same query for it."""
    return f"{evidence.source}: {evidence.query}"


def read_local_lists(workspace: Workspace) -> StoredLists:
    with suppress(OSError, ValueError):
        stored = json.loads(_path(workspace).read_bytes())
        if isinstance(stored, dict):
            return {key: list(map(str, values)) for key, values in stored.items() if isinstance(values, list)}
    return {}


def write_local_lists(workspace: Workspace, lists: StoredLists) -> None:
    if lists != read_local_lists(workspace):
        with suppress(OSError), replacing(_path(workspace)) as draft:
            draft.write_text(json.dumps(lists, sort_keys=True), encoding="ascii")


def local_lists_stamp(workspace: Workspace) -> int:
    """A number that changes when the lists do."""
    try:
        return _path(workspace).stat().st_mtime_ns
    except OSError:
        return 0


def _path(workspace: Workspace) -> Path:
    return workspace.cache("lists.json")
