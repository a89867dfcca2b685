"""Merging two sides' changes to the same nodes, field by field."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from evo.ontology.authorship import RANK, Lock
from evo.ontology.codec import decode, encode
from evo.ontology.nodes import Node
from evo.ontology.ontology import Key


class Side(NamedTuple):
    nodes: Mapping[Key, Node]
    lock: Lock


class Clash(NamedTuple):
    """People on the two sides changed the same thing in different ways."""

    key: Key
    field: str  # Empty if one side deleted the node.


def merged(base: Mapping[Key, Node], ours: Side, theirs: Side) -> tuple[dict[Key, Node], list[Clash]]:
    """The nodes with the changes of both sides. Where they differ, the writer of higher rank wins, and then ours."""
    nodes: dict[Key, Node] = {}
    clashes: list[Clash] = []
    for key in {**ours.nodes, **theirs.nodes}:
        old, our, their = base.get(key), ours.nodes.get(key), theirs.nodes.get(key)
        if their in (our, old):
            node = our
        elif our == old:
            node = their
        elif our and their:
            node = _with_both_changes(old, our, their, ours.lock.writers(our), theirs.lock.writers(their), clashes)
        else:
            node = _changed_or_deleted(key, old, *((ours, theirs) if our else (theirs, ours)), clashes)
        if node:
            nodes[key] = node
    return _with_what_they_need(nodes, {**theirs.nodes, **ours.nodes}), clashes


def _with_both_changes(
    old: Node | None,
    our: Node,
    their: Node,
    our_writers: dict[str, str],
    their_writers: dict[str, str],
    clashes: list[Clash],
) -> Node:
    if type(our) is not type(their):
        clashes.append(Clash(our.key, "id"))
        return our
    before, ours, theirs = encode(old) or {}, encode(our), encode(their)
    fields: dict[str, Any] = {}
    for name in ours | theirs:
        was, our_value, their_value = before.get(name), ours.get(name), theirs.get(name)
        our_writer, their_writer = our_writers.get(name, "nobody"), their_writers.get(name, "nobody")
        if their_value in (our_value, was):
            fields[name] = our_value
        elif our_value == was:
            fields[name] = their_value
        elif name == "aliases":
            fields[name] = _merged_list(was or [], our_value or [], their_value or [])
        elif our_writer == their_writer == "person":
            clashes.append(Clash(our.key, name))
            fields[name] = our_value
        else:
            fields[name] = their_value if RANK[their_writer] > RANK[our_writer] else our_value
    return decode(type(our), {name: value for name, value in fields.items() if value is not None})


def _merged_list(was: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    return [item for item in dict.fromkeys([*ours, *theirs]) if item not in was or (item in ours and item in theirs)]


def _changed_or_deleted(
    key: Key, old: Node | None, changing: Side, deleting: Side, clashes: list[Clash]
) -> Node | None:
    node, before = changing.nodes[key], encode(old)
    now = encode(node)
    writers = {writer for name, writer in changing.lock.writers(node).items() if now.get(name) != before.get(name)}
    # evo takes a node out of the lock when it removes it, and removes none that a person made.
    if key not in deleting.lock.stamps and changing.lock.creator(key) != "person":
        return None if writers <= {"probe"} else node
    if "person" in writers:
        clashes.append(Clash(key, ""))
    return None


def _with_what_they_need(nodes: dict[Key, Node], on_either_side: Mapping[Key, Node]) -> dict[Key, Node]:
    """The nodes, with those that one side removed and that the other's changes refer to."""
    waiting = list(nodes.values())
    while waiting:
        for _, target, _ in waiting.pop().references():
            key: Key = ("content", target)
            if key not in nodes and key in on_either_side:
                nodes[key] = on_either_side[key]
                waiting.append(nodes[key])
    return nodes
