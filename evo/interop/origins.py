"""Which import wrote what, so that each can follow its origin and leave the others' work alone.

A node is seen as a set of facts: one for each field, and one for each alias, name or piece of evidence that it lists.
"""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from evo.errors import EvoError
from evo.ontology.codec import decode, encode
from evo.ontology.nodes import Node
from evo.ontology.ontology import Key, Ontology
from evo.workspace.yaml_text import FORMAT, check_version, text_of

PATH = "ontology/content/imported.lock"
_HEADER = f"# version {FORMAT}\n# What each import wrote, and what stood there before.\n"
_SKETCHED = "# Only ever read in part: "
_SHARED = ("aliases", "evidence", "names")  # Lists to which several origins add.

Facts = dict[str, Any]
Written = dict[str, list[Any]]  # For each fact its hash and then, if it replaced one, the earlier value.


def facts_of(node: Node | None) -> Facts:
    """A node's fields, with each alias, name and cited evidence as a fact of its own. Observed results are left out."""
    if node is None:
        return {}
    data = encode(node) | {"status": node.status}
    data.pop("observed", None)
    for name in _SHARED:
        for item in data.pop(name, ()):
            data[f"{name} {_hash(item)}"] = item
    return data


def node_of(family: type[Node], facts: Facts) -> Node:
    data: Facts = {}
    for name, value in facts.items():
        field = name.partition(" ")[0]
        if field in _SHARED:
            data.setdefault(field, []).append(value)
        else:
            data[name] = value
    return decode(family, data)


def new_facts(old: Node | None, new: Node) -> Facts:
    """The facts of `new` that `old` lacks."""
    known = facts_of(old)
    return {name: value for name, value in facts_of(new).items() if known.get(name) != value}


@dataclass(frozen=True)
class Origins:
    """The contents of imported.lock: for each origin, the facts that it wrote on each node."""

    written: dict[str, dict[Key, Written]]
    # The origins that were never read in full, so that a partial reading sees all that was written for them.
    sketched: frozenset[str] = frozenset()

    @classmethod
    def read(cls, files: dict[str, bytes]) -> "Origins":
        written: dict[str, dict[Key, Written]] = {}
        sketched = set()
        for number, line in enumerate(text_of(files.get(PATH, b""), PATH).split("\n"), start=1):
            if line.startswith("# version "):
                version = line.split()[-1]
                check_version(int(version) if version.isdigit() else version, PATH)
            elif line.startswith(_SKETCHED):
                sketched.add(line.removeprefix(_SKETCHED).strip())
            elif line.strip() and not line.startswith("#"):
                try:
                    origin, layer, id, facts = json.loads(line)
                    written.setdefault(origin, {})[layer, id] = {
                        name: [entry[0], *entry[1:]] for name, entry in facts.items()
                    }
                except (ValueError, TypeError, AttributeError, LookupError):
                    fix = "After a merge conflict, keep the lines of both sides and delete the markers."
                    raise EvoError("This line is not one that evo wrote.", fix, file=PATH, line=number) from None
        return cls(written, frozenset(sketched))

    def file(self) -> bytes | None:
        entries = sorted((origin, *key, facts) for origin, keys in self.written.items() for key, facts in keys.items())
        lines = [json.dumps(entry, ensure_ascii=False, sort_keys=True) + "\n" for entry in entries]
        marks = [f"{_SKETCHED}{' '.join(name.split())}\n" for name in sorted(self.sketched)]
        return (_HEADER + "".join(marks + lines)).encode() if lines else None

    def of(self, origin: str) -> dict[Key, Written]:
        return self.written.get(origin, {})

    def is_sketched(self, origin: str) -> bool:
        return origin in self.sketched or not self.of(origin)

    def without(self, origin: str, ontology: Ontology) -> Ontology:
        """The ontology as it would be if this origin had never been imported."""
        nodes = dict(ontology.nodes)
        for key in self.of(origin).keys() & nodes.keys():
            if "id" in self.of(origin)[key]:
                del nodes[key]
            else:
                nodes[key] = node_of(type(nodes[key]), self.undone(origin, nodes[key], {}))
        return Ontology(nodes)

    def undone(self, origin: str, node: Node, kept: Facts) -> Facts:
        """The node's facts, without those that the origin wrote and no longer states."""
        facts = facts_of(node)
        for name, (digest, *earlier) in self.of(origin).get(node.key, {}).items():
            if name not in kept and name in facts and _hash(facts[name]) == digest:
                facts[name] = earlier[0] if earlier else None
        return {name: value for name, value in facts.items() if value is not None}

    def others(self, origin: str, node: Node) -> dict[str, str]:
        """The facts of this node that another origin wrote, each with that origin."""
        facts = facts_of(node)
        return {
            name: other
            for other, keys in self.written.items()
            for name, (digest, *_) in keys.get(node.key, {}).items()
            if other != origin and digest == _hash(facts.get(name))
        }

    def carried(self, renamed: dict[Key, tuple[Node, Node]]) -> "Origins":
        """The record after these nodes have been renamed. What an origin wrote stays its own."""
        written: dict[str, dict[Key, Written]] = {}
        for origin, keys in self.written.items():
            written[origin] = {key: facts for key, facts in keys.items() if key not in renamed}
            for key in keys.keys() & renamed.keys():
                written[origin][renamed[key][1].key] = _carried(keys[key], *renamed[key])
        return Origins(written, self.sketched)

    def after(
        self, origin: str, base: Ontology, stated: dict[Key, Facts], result: Ontology, in_full: bool
    ) -> "Origins":
        """The record after an import of this origin has produced `result`.

        It lists the facts that the origin states now, and its earlier ones that could not be withdrawn.
        """
        own: dict[Key, Written] = {}
        for key in stated.keys() | self.of(origin).keys():
            entries = list(self.of(origin).get(key, {}).items())
            earlier = facts_of(base.nodes.get(key))
            for name, value in stated.get(key, {}).items():
                replaced = [earlier[name]] if name in earlier else []
                entries.append((name, [_hash(value), *replaced]))
            facts = facts_of(result.nodes.get(key))
            in_place = {name: entry for name, entry in entries if entry[0] == _hash(facts.get(name))}
            if in_place:
                own[key] = in_place
        stays_sketched = self.is_sketched(origin) and not in_full
        sketched = self.sketched | {origin} if stays_sketched else self.sketched - {origin}
        return Origins(self.written | {origin: own}, sketched)


def _carried(written: Written, old: Node, new: Node) -> Written:
    before, after = facts_of(old), facts_of(new)
    cited = zip(getattr(old, "evidence", ()), getattr(new, "evidence", ()), strict=True)
    names = {f"evidence {_hash(id)}": f"evidence {_hash(new_id)}" for id, new_id in cited}
    carried = {}
    for name, (digest, *earlier) in written.items():
        new_name, is_in_place = names.get(name, name), digest == _hash(before.get(name))
        carried[new_name] = [_hash(after.get(new_name)) if is_in_place else digest, *earlier]
    return carried


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]
