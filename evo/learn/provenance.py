"""Which questions a node rests on, and the ontology as it would be had some never been asked."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from evo.learn.queries import ENOUGH
from evo.ontology.names import owner_id
from evo.ontology.nodes import PROVENANCE, Evidence, Node
from evo.ontology.ontology import Key, Ontology
from evo.ontology.patch import Edit, Patch, with_fields


def resting_on(patch: Patch, questions: Sequence[str]) -> Patch:
    """An evolver's patch, with each node naming the questions that it was written from and what it replaced."""
    return Patch(tuple(_resting_on(edit, questions) for edit in patch))


def _resting_on(edit: Edit, questions: Sequence[str]) -> Edit:
    before, after = edit.before, edit.after
    if after is None or isinstance(after, Evidence):  # It is served only through a node that cites it.
        return edit
    named = after.rests_on if "rests_on" in edit.fields else (*after.rests_on, *questions)
    if not named:
        return edit
    was_made_by_a_round = before is None or (before.rests_on and not before.before_round)
    replaced = {name: old for name, (old, _) in edit.fields.items() if name not in PROVENANCE}
    earlier = {} if was_made_by_a_round else replaced | after.before_round
    return replace(edit, after=replace(after, rests_on=tuple(sorted(set(named))), before_round=earlier))


def without(ontology: Ontology, keys: Iterable[Key]) -> Ontology:
    nodes = dict(ontology.nodes)
    for key in keys:
        del nodes[key]
    return Ontology(nodes)


def mined_keys(ontology: Ontology) -> set[Key]:
    """The nodes that were mined from accepted SQL, with those that belong to them."""
    return _with_parts(ontology, {node.id for node in ontology if node.mined and not node.mined.logged})


def unlearned(ontology: Ontology, questions: Collection[str], digests: Collection[str]) -> Ontology:
    """Without what a round or a person wrote from these questions, or a log shows only through SQL of these digests."""
    thin = _with_parts(ontology, {node.id for node in ontology if node.mined and _needs_logged(node, digests)})
    thin_ids = {id for _, id in thin}
    nodes = dict(ontology.nodes)
    for node in (node for node in ontology if node.rests_on or node.id in thin_ids):
        rests_on_them = any(id in questions for id in node.rests_on)
        if rests_on_them and node.before_round:
            nodes[node.key] = with_fields(node, node.before_round | {"rests_on": None, "before_round": None})
        elif rests_on_them or node.key in thin:
            del nodes[node.key]
    return Ontology(nodes)


def without_dangling_references(ontology: Ontology, origin: Ontology) -> Ontology:
    """Without each node that refers to one that is gone. It was made from `origin`, in which none does."""
    nodes = dict(ontology.nodes)
    changed = [node for key, node in nodes.items() if origin.nodes.get(key) is not node]
    gone = [id for _, id in origin.nodes.keys() - nodes.keys()]
    while True:
        referrers = (node for id in gone for node in origin.referrers.get(id, ()))
        suspects = [nodes[key] for key in {node.key for node in (*changed, *referrers)} if key in nodes]
        dangling = [node for node in suspects if any(("content", id) not in nodes for _, id, _ in node.references())]
        if not dangling:
            return Ontology(nodes, origin)
        for node in dangling:
            del nodes[node.key]
        gone = [node.id for node in dangling]


def logged_id(place: str, digest: str) -> str:
    """A log is not kept, so a rule names each query by its place there and by the digest of its SQL."""
    return f"{place} #{digest}"


def _needs_logged(node: Node, digests: Collection[str]) -> bool:
    if not node.mined or not node.mined.logged:
        return False
    others = [id for id in node.mined.shown_by if id.rpartition(" #")[2] not in digests]
    return len(others) < min(len(node.mined.shown_by), ENOUGH)


def _with_parts(ontology: Ontology, ids: set[str]) -> set[Key]:
    if not ids:
        return set()
    return {node.key for node in ontology if node.id in ids or owner_id(node.id) in ids}
