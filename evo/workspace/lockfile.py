"""The lock file of each layer: for each node that evo wrote, its fields' writers and hashes.

A line holds the nodes of one YAML file. So a merge that keeps the lines of both sides has two for that file, and they
show what only one side wrote. Format 1 has a line for each node.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, repeat
from typing import NamedTuple

from evo.errors import EvoError
from evo.ontology.authorship import RANK, Stamps, reconciled
from evo.ontology.nodes import LAYERS, Layer
from evo.ontology.ontology import Key, Ontology
from evo.workspace.yaml_text import NEWEST_FORMAT, check_version, require_no_conflict, text_of

_HEADER = (
    f"# version {NEWEST_FORMAT}\n# What evo wrote. A field that differs from this, or a node that is gone, is yours.\n"
)


class _Line(NamedTuple):
    file: str  # Empty in format 1.
    entries: dict[str, str]  # By id: "probe id:1a2b3c4d kind:5e6f7a8b round aliases:9c0d1e2f".
    text: str = ""  # As it was read, in format 2.


def lock_path(layer: Layer) -> str:
    return f"ontology/{layer}/generated.lock"


class LockFiles(Mapping[Key, Stamps]):
    """The stamps in a revision's lock files. An entry stays text until it is asked for, since few ever are."""

    def __init__(self, files: Mapping[str, bytes], ontology: Callable[[], Ontology]) -> None:
        self._entries: dict[Layer, dict[str, str]] = {}
        self._lines: dict[Layer, list[_Line]] = {}
        for layer in LAYERS:
            lines = self._lines[layer] = list(_read_lines(files.get(lock_path(layer), b""), lock_path(layer)))
            entries = self._entries[layer] = {}
            for line in lines:
                entries |= line.entries
            is_merged = len(entries) < sum(len(line.entries) for line in lines)
            if is_merged:
                self._entries[layer] = _of_both_sides(lines, layer, ontology())

    def __getitem__(self, key: Key) -> Stamps:
        return _stamps(self._entries[key[0]][key[1]], key[0])

    def __contains__(self, key: object) -> bool:
        return isinstance(key, tuple) and key[1] in self._entries[key[0]]

    def __iter__(self) -> Iterator[Key]:
        return chain.from_iterable(zip(repeat(layer), entries) for layer, entries in self._entries.items())

    def __len__(self) -> int:
        return sum(map(len, self._entries.values()))

    def rewritten(self, layer: Layer, changes: Mapping[Key, Stamps], homes: Mapping[Key, str]) -> bytes:
        """A layer's lock file with these nodes' stamps replaced. `homes` gives the file of each node that exists."""
        entries = self._entries[layer] | {id: _entry(stamps) for (own, id), stamps in changes.items() if own == layer}
        by_file: dict[str, dict[str, str]] = defaultdict(dict)
        for id, entry in entries.items():
            if entry:
                by_file[homes.get((layer, id), "")][id] = entry
        if deleted := by_file.pop("", None):
            last_homes = {id: line.file for line in self._lines[layer] for id in deleted.keys() & line.entries.keys()}
            for id, entry in deleted.items():
                by_file[last_homes.get(id, "")][id] = entry
        kept = {line.file: line.text for line in self._lines[layer] if line.entries == by_file.get(line.file)}
        lines = (kept.get(file) or _line(file, by_file[file]) for file in sorted(by_file))
        # With a blank line between them, git merges changes to two files' lines without a conflict.
        return (_HEADER + "".join(f"\n{line}\n" for line in lines)).encode()


def _line(file: str, entries: dict[str, str]) -> str:
    return json.dumps({file: entries}, ensure_ascii=False, sort_keys=True)


def _read_lines(raw: bytes, path: str) -> Iterator[_Line]:
    text = text_of(raw, path)
    for number, line in enumerate(text.split("\n"), start=1):
        if line.startswith("# version "):
            version = line.split()[-1]
            check_version(int(version) if version.isdigit() else version, path)
        elif line.strip() and not line.startswith("#"):
            try:
                yield _parse(line)
            except (ValueError, TypeError, AttributeError):
                require_no_conflict(text, path)
                raise _damaged(path, number) from None


@lru_cache(maxsize=2**14)  # Related revisions have nearly all their lines in common.
def _parse(line: str) -> _Line:
    data = json.loads(line)
    if isinstance(data, list):
        id, by_writer = data
        return _Line("", {id: " ".join(f"{writer} {fields}" for writer, fields in by_writer.items())})
    ((file, entries),) = data.items()
    if set(map(type, entries.values())) - {str}:
        raise TypeError(file)
    return _Line(file, entries, line.strip())


def _of_both_sides(lines: list[_Line], layer: Layer, ontology: Ontology) -> dict[str, str]:
    """One entry for each node, from lines among which a merge has left several for one file or one node."""
    by_file: dict[str, list[_Line]] = defaultdict(list)
    sides: dict[str, list[str]] = defaultdict(list)
    for line in lines:
        by_file[line.file].append(line)
        for id, entry in line.entries.items():
            sides[id].append(entry)
    by_file.pop("", None)
    for twins in by_file.values():
        for id in {id for line in twins for id in line.entries}:
            sides[id] += ["" for line in twins if id not in line.entries]
    entries = {}
    for id, found in sides.items():
        entry = found[0]
        if len(set(found)) > 1:
            entry = _entry(reconciled([_stamps(side, layer) for side in found], ontology.nodes.get((layer, id))))
        if entry:
            entries[id] = entry
    return entries


def _stamps(entry: str, layer: Layer) -> Stamps:
    stamps, writer = {}, ""
    for word in entry.split():
        name, _, digest = word.rpartition(":")
        if not name:
            writer = word
        elif writer in RANK:
            stamps[name] = writer, digest
        else:
            raise _damaged(lock_path(layer))
    return stamps


def _entry(stamps: Stamps) -> str:
    by_writer: dict[str, list[str]] = {}
    for name, (writer, digest) in sorted(stamps.items()):
        by_writer.setdefault(writer, [writer]).append(f"{name}:{digest}")
    return " ".join(word for words in by_writer.values() for word in words)


def _damaged(path: str, line: int | None = None) -> EvoError:
    return EvoError("This is not what evo wrote.", "Restore the file with `git restore`.", file=path, line=line)
