"""Reading the nodes of one file, and finding the lines at which they stand."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from evo.errors import EvoError, suggest
from evo.ontology.codec import ShapeError, decode, encode
from evo.ontology.names import Role
from evo.ontology.nodes import FAMILIES, LAYERS, YAML_FAMILIES, Node
from evo.ontology.ontology import Key
from evo.ontology.short.expand import Item, expand, listed
from evo.workspace.owned import is_skill
from evo.workspace.skill_files import read_skill
from evo.workspace.yaml_text import load_versioned, placed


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
    if is_skill(path):
        skill, lines = read_skill(raw, path)
        yield skill, NodeLocation(path, lines["id"], lines)
        return
    layer = path.split("/")[1]
    if layer not in LAYERS:
        raise EvoError("It is in no layer.", "Move it into ontology/content/, schema/ or tools/.", file=path)
    data = load_versioned(raw, path)
    try:
        items = expand(data) if layer == "content" else list(_listed(data, layer))
    except ShapeError as error:
        raise placed(error, data, path) from None
    for family, fields, steps in items:
        holder: Any = data[str(steps[0])] if steps else data
        entry, line = (holder[steps[1]], holder.lines[steps[1]]) if steps else (data, holder.lines["table"])
        lines = getattr(entry, "lines", {})
        if not steps and "key" in lines and fields["id"].endswith((f":{Role.GRAIN}", f":{Role.UNIQUE}")):
            line = lines["key"]
        own = {key: fields.pop(key) for name, key in declared if name == family and _has(fields, key)}
        try:
            node = decode(FAMILIES[family], fields)
        except ShapeError as error:
            raise placed(error, entry, path, line) from None
        if own:
            node = replace(node, extra=node.extra | encode(dict(sorted(own.items()))))
        yield node, NodeLocation(path, line, lines)


def _listed(data: dict[str, Any], layer: str) -> Iterator[Item]:
    families = [name for name, cls in YAML_FAMILIES.items() if cls.layer == layer]
    for name in data:
        if name not in families:
            raise ShapeError(f"the {layer} layer has no list `{name}`.", suggest(name, families), name)
        yield from listed(data, name)


def _has(item: object, key: str) -> bool:
    return isinstance(item, dict) and key in item
