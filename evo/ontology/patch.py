"""The one way to change an ontology: what the builder emits, the evolver proposes and an importer returns."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from evo.errors import EvoError
from evo.ontology.codec import decode, encode
from evo.ontology.nodes import FAMILIES, Layer, Node, is_example
from evo.ontology.ontology import Ontology
from evo.wording import count

_HISTORY = ("rests_on", "before_round")
# The singular and plural for each family whose name is not its singular and an "s".
_NOUNS = {
    "evidence": ("piece of evidence", "pieces of evidence"),
    "queries": ("saved query", "saved queries"),
    "relation_types": ("relation type", "relation types"),
}


class ConflictError(EvoError):
    """A patch was made for nodes that have since changed."""


@dataclass(frozen=True)
class Edit:
    """One node added (no `before`), removed (no `after`) or changed."""

    before: Node | None
    after: Node | None
    home: tuple[str, ...] = field(default=(), compare=False)  # Names the folders and file for a new node.

    @property
    def node(self) -> Node:
        node = self.after or self.before
        assert node
        return node

    @property
    def action(self) -> str:
        if self.before is None:
            return "add"
        return "remove" if self.after is None else "change"

    @cached_property
    def fields(self) -> dict[str, tuple[Any, Any]]:
        """Each field that differs, before and after, as plain data. None stands for absent."""
        old, new = encode(self.before) or {}, encode(self.after) or {}
        return {name: (old.get(name), new.get(name)) for name in new | old if old.get(name) != new.get(name)}

    def onto(self, current: Node | None) -> Node | None:
        """The node after this edit. Fields that the edit does not touch stay as `current` has them."""
        if current in (self.before, self.after):
            return self.after
        if current and self.before and self.after and type(current) is type(self.before):
            data, fields = encode(current), self.fields
            if all(data.get(name) in sides for name, sides in fields.items()):
                return with_fields(current, {name: new for name, (_, new) in fields.items()})
        raise ConflictError(f"`{self.node.id}` has changed since this patch was made.")


@dataclass(frozen=True)
class Patch:
    edits: tuple[Edit, ...] = ()

    @classmethod
    def between(cls, old: Ontology, new: Ontology) -> "Patch":
        pairs = ((old.nodes.get(key), new.nodes.get(key)) for key in sorted(old.nodes | new.nodes))
        return cls(tuple(Edit(before, after) for before, after in pairs if before is not after and before != after))

    @classmethod
    def put(cls, ontology: Ontology, nodes: Iterable[Node], home: tuple[str, ...] = ()) -> "Patch":
        """Add these nodes, or replace those of the same id."""
        edits = (Edit(ontology.nodes.get(key), node, home) for key, node in Ontology.of(nodes).nodes.items())
        return cls(tuple(edit for edit in edits if edit.before != edit.after))

    @classmethod
    def remove(cls, nodes: Iterable[Node]) -> "Patch":
        return cls(tuple(Edit(node, None) for node in nodes))

    @classmethod
    def join(cls, patches: Iterable["Patch"]) -> "Patch":
        """Patches made for the same ontology, as one. The last edit of a node wins."""
        return cls(tuple({edit.node.key: edit for patch in patches for edit in patch}.values()))

    def __iter__(self) -> Iterator[Edit]:
        return iter(self.edits)

    def __len__(self) -> int:
        return len(self.edits)

    @property
    def layers(self) -> set[Layer]:
        return {edit.node.layer for edit in self}

    @property
    def summary(self) -> str:
        """The edits counted in words, as in "add 12 examples, change 1 term"."""
        counts = Counter((edit.action, _nouns(edit.node)) for edit in self)
        parts = [f"{action} {count(number, *nouns)}" for (action, nouns), number in counts.items()]
        return ", ".join(parts) or "no change"

    @property
    def fingerprint(self) -> str:
        """A hash that is equal for patches that would write the same values."""
        writes = sorted(
            (edit.node.key, sorted((name, new) for name, (_, new) in edit.fields.items() if name not in _HISTORY))
            for edit in self
        )
        return hashlib.sha256(json.dumps(writes, sort_keys=True).encode()).hexdigest()[:16]

    def apply(self, ontology: Ontology) -> Ontology:
        nodes = dict(ontology.nodes)
        for edit in self:
            if node := edit.onto(nodes.get(edit.node.key)):
                nodes[node.key] = node
            else:
                nodes.pop(edit.node.key, None)
        return Ontology(nodes)

    def onto(self, ontology: Ontology) -> "Patch":
        """The same changes as edits of this ontology, less those that it has already. May raise `ConflictError`."""
        edits = []
        for edit in self:
            current = ontology.nodes.get(edit.node.key)
            after = edit.onto(current)
            if after != current:
                edits.append(Edit(current, after, edit.home))
        return Patch(tuple(edits))

    def inverse(self) -> "Patch":
        return Patch(tuple(Edit(edit.after, edit.before, edit.home) for edit in self))

    def as_json(self) -> list[dict[str, Any]]:
        entries = []
        for edit in self:
            entry: dict[str, Any] = {}
            if edit.before:
                entry["before"] = {edit.before.family: encode(edit.before)}
            if edit.after:
                entry["after"] = {edit.after.family: encode(edit.after)}
            if edit.home:
                entry["home"] = list(edit.home)
            entries.append(entry)
        return entries

    @classmethod
    def from_json(cls, entries: Iterable[dict[str, Any]]) -> "Patch":
        def node_of(by_family: dict[str, Any] | None) -> Node | None:
            if not by_family:
                return None
            family, fields = next(iter(by_family.items()))
            return decode(FAMILIES[family], fields)

        edits = [
            Edit(node_of(entry.get("before")), node_of(entry.get("after")), tuple(entry.get("home", ())))
            for entry in entries
        ]
        return cls(tuple(edits))


def with_fields(node: Node, values: dict[str, Any]) -> Node:
    """The node with these fields set from plain data. None clears a field."""
    data = {name: value for name, value in (encode(node) | values).items() if value is not None}
    declared = {name: data.pop(name) for name in node.extra if name in data}  # It may have a built-in field's name.
    changed = decode(type(node), data)
    return replace(changed, extra=declared | changed.extra)


def _nouns(node: Node) -> tuple[str, str]:
    """What a summary calls one such node, and several."""
    if is_example(node):
        return "example", "examples"
    return _NOUNS.get(node.family, (node.family.removesuffix("s"), node.family))
