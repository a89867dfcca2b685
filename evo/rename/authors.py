"""Whose each field is after a rename. A rename writes nothing of its own, so every field keeps its writer."""

from typing import NamedTuple

from evo.ontology.authorship import RANK, Lock, Stamps
from evo.ontology.codec import encode
from evo.ontology.nodes import Node
from evo.ontology.patch import with_fields

_ADDED_UP = ("aliases", "evidence", "names")


class Authored(NamedTuple):
    node: Node
    stamps: Stamps

    def rank(self, name: str) -> int:
        return RANK[Lock({self.node.key: self.stamps}).writers(self.node).get(name, "nobody")]


def merged(carried: Authored, twin: Authored) -> tuple[Authored, list[str]]:
    """One node from a carried one and the one that has its new id already, and the fields that were given up.

    Each field is that of the higher writer or, where they are equal, the twin's, which is the later.
    """
    old, new = encode(carried.node), encode(twin.node)
    values, stamps, lost = {}, dict(twin.stamps), []
    for name in old | carried.stamps:
        rank = carried.rank(name)
        if rank <= RANK["probe"] or old.get(name) == new.get(name):
            continue
        if rank > twin.rank(name):
            values[name] = old.get(name)
            stamps.pop(name, None)
            if name in carried.stamps:
                stamps[name] = carried.stamps[name]
        elif name in _ADDED_UP and twin.rank(name) == RANK["person"]:
            values[name] = list(dict.fromkeys([*new.get(name, ()), *old.get(name, ())]))
        elif rank == RANK["person"]:
            lost.append(name)
    return Authored(with_fields(twin.node, values), stamps), lost
