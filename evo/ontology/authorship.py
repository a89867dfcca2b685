"""Who wrote each field, and so who may change it. From the highest rank down: a person, an import, a round, a probe."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

from evo.ontology.codec import encode
from evo.ontology.names import Role
from evo.ontology.nodes import Node
from evo.ontology.ontology import Key, Ontology
from evo.ontology.patch import Edit, Patch, with_fields
from evo.ontology.short.derived import is_listing

Writer = Literal["probe", "round", "import"]
RANK = {"nobody": 0, "probe": 1, "round": 2, "import": 3, "person": 4}
Stamps = dict[str, tuple[str, str]]  # For each field, its writer and the hash of what was written.


@dataclass(frozen=True)
class Lock:
    """The writer and hash of each field that evo wrote. A field that differs from its hash was written by a person."""

    stamps: Mapping[Key, Stamps] = field(default_factory=dict)

    def writers(self, node: Node) -> dict[str, str]:
        """The writer of each field that the node has, or had until a person cleared it."""
        stamps, data = self.stamps.get(node.key, {}), encode(node)
        writers = {}
        for name in data | stamps:
            writer, written_hash = stamps.get(name, ("person", ""))
            is_unchanged = written_hash and written_hash == _hash(data.get(name))
            # The query that lists a table's columns follows their lines, which a person may move or delete.
            is_derived = name == "query" and node.id.endswith(f":{Role.COLUMNS}") and is_listing(data.get(name, ""))
            writers[name] = writer if is_unchanged or is_derived else "person"
        return writers

    def is_only_by(self, node: Node, writer: Writer) -> bool:
        return set(self.writers(node).values()) == {writer}

    def creator(self, key: Key) -> str:
        return self.stamps.get(key, {}).get("id", ("person",))[0]

    def permit(self, ontology: Ontology, patch: Patch, writer: Writer) -> Patch:
        """The part of a patch that this writer may make, and that leaves no reference dangling."""
        permitted = (self._permit(ontology.nodes.get(edit.node.key), edit, writer) for edit in patch)
        return without_dangling(ontology, (edit for edit in permitted if edit and edit.before != edit.after))

    def stamped(self, patch: Patch, writer: Writer) -> dict[Key, Stamps]:
        """The new stamps of each edited node, with this writer for every field that the patch writes."""
        stamped: dict[Key, Stamps] = {}
        for edit in patch:
            key = edit.node.key
            stamps = stamped[key] = {}
            if edit.after:
                fields = edit.fields
                if key in self.stamps:
                    stamps |= {name: stamp for name, stamp in self.stamps[key].items() if name not in fields}
                stamps |= {name: (writer, _hash(new)) for name, (_, new) in fields.items() if new is not None}
        return stamped

    def disowned(self, node: Node) -> Stamps:
        """The stamps under which what a person wrote in a node counts as the work of the writer that made it."""
        data, stamps, creator = encode(node), self.stamps[node.key], self.creator(node.key)
        writers = {name: writer for name, writer in self.writers(node).items() if name in data}
        return {name: (creator, _hash(data[name])) if by == "person" else stamps[name] for name, by in writers.items()}

    def carried(self, old: Node, new: Node) -> Stamps:
        """The stamps under which each field of `new` has the writer that it has in `old`."""
        writers, data, stamps = self.writers(old), encode(new), {}
        for name, (writer, written_hash) in self.stamps.get(old.key, {}).items():
            now = _hash(data.get(name))
            if writers[name] != "person":
                stamps[name] = writer, now
            else:
                stamps[name] = writer, "" if now == written_hash else written_hash
        return stamps

    def _permit(self, current: Node | None, edit: Edit, writer: Writer) -> Edit | None:
        if current is None:
            deleted_by_a_person = edit.node.key in self.stamps
            return None if deleted_by_a_person or edit.before else edit
        writers = self.writers(current)
        if current.status == "rejected" or type(current) is not type(edit.node):
            return None
        if edit.after is None:
            may_remove = "person" not in writers.values() and RANK[writers["id"]] <= RANK[writer]
            return replace(edit, before=current) if may_remove else None
        if writer == "probe" and writers["id"] != "probe":
            return None
        allowed = {
            name: new for name, (_, new) in edit.fields.items() if RANK[writers.get(name, "nobody")] <= RANK[writer]
        }
        return replace(edit, before=current, after=with_fields(current, allowed))


def reconciled(sides: list[Stamps], node: Node | None) -> Stamps:
    """A node's stamps from those that the sides of a merge have. What only one side wrote, nobody has deleted."""
    data, stamps = encode(node) or {}, {}
    for name in {name for side in sides for name in side}:
        found = [side[name] for side in sides if name in side]
        fitting = [stamp for stamp in found if stamp[1] == _hash(data.get(name))]
        if fitting or name in data or len(found) == len(sides):
            stamps[name] = max(fitting or found, key=lambda stamp: RANK[stamp[0]])
    return stamps


def without_dangling(ontology: Ontology, proposed: Iterable[Edit]) -> Patch:
    """Leave out each edit that needs an absent node, and each removal of a node that is still needed."""
    edits = {edit.node.key: edit for edit in proposed}
    while True:
        result = Patch(tuple(edits.values())).apply(ontology)
        removed = [id for layer, id in edits if layer == "content" and result.get(id) is None]
        suspects = {*edits, *(node.key for id in removed for node in ontology.referrers.get(id, ()))}
        faulty = set()
        for node in filter(None, map(result.nodes.get, suspects)):
            for _, target, _ in node.references():
                if result.get(target) is None:
                    faulty.add(("content", target) if ("content", target) in edits else node.key)
        if not faulty & edits.keys():
            return Patch(tuple(edits.values()))
        edits = {key: edit for key, edit in edits.items() if key not in faulty}


def _hash(value: Any) -> str:
    return _hash_of_text(value) if type(value) is str else _hash_of_json(value)


def _hash_of_json(value: Any) -> str:
    return hashlib.sha256(_as_json(value).encode()).hexdigest()[:8]


_as_json = json.JSONEncoder(sort_keys=True).encode
_hash_of_text = lru_cache(maxsize=256)(_hash_of_json)  # The nodes of a table repeat its name, kinds and types.
