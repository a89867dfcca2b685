"""Reading the nodes of one YAML file, and finding the lines at which they stand."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from evo.errors import EvoError, suggest
from evo.ontology.codec import encode
from evo.ontology.nodes import FAMILIES, LAYERS, Node
from evo.ontology.ontology import Key
from evo.workspace.yaml_text import load_versioned, read_as


class NodeLocation(NamedTuple):
    file: str
    line: int
    lines: dict[str, int]  # The line of each field.

    def line_of(self, name: str) -> int:
        return self.lines.get(name, self.line)


Declared = frozenset[tuple[str, str]]  # Families, each with the name of a field.


class Locations(Mapping[Key, NodeLocation]):
    """Where each node stands. Few are ever asked for, so a file is read for its lines only then."""

    def __init__(self, files: Mapping[str, bytes], homes: Mapping[Key, str], declared: Declared) -> None:
        self._files, self._homes, self._declared = files, homes, declared
        self._found: dict[Key, NodeLocation] = {}

    def __getitem__(self, key: Key) -> NodeLocation:
        if key not in self._found:
            path = self._homes[key]
            self._found |= {node.key: place for node, place in read_nodes(self._files[path], path, self._declared)}
        return self._found[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._homes)

    def __len__(self) -> int:
        return len(self._homes)


def read_nodes(raw: bytes, path: str, declared: Declared) -> Iterator[tuple[Node, NodeLocation]]:
    layer = path.split("/")[1]
    if layer not in LAYERS:
        raise EvoError("It is in no layer.", "Move it into ontology/content/, schema/ or tools/.", file=path)
    families = [name for name, cls in FAMILIES.items() if cls.layer == layer]
    data = load_versioned(raw, path)
    for name, items in data.items():
        line = getattr(data, "lines", {}).get(name)
        if name not in families:
            raise EvoError(f"The {layer} layer has no list `{name}`.", suggest(name, families), file=path, line=line)
        if not isinstance(items or [], list):
            raise EvoError(f"`{name}` is not a list.", "Start each node with `- id:`.", file=path, line=line)
        for position, item in enumerate(items or ()):
            own = {key: item.pop(key) for family, key in sorted(declared) if family == name and _has(item, key)}
            node = read_as(FAMILIES[name], item, path, items.lines[position])
            if own:
                node = replace(node, extra=node.extra | encode(own))
            yield node, NodeLocation(path, items.lines[position], item.lines)


def _has(item: object, key: str) -> bool:
    return isinstance(item, dict) and key in item
