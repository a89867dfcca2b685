"""Telling a renamed node from one removed and another added."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from evo.ontology.nodes import Constraint, Evidence, Mapping, Node, Relation, SavedQuery, Skill, Term
from evo.ontology.ontology import Key, Ontology
from evo.rename.nodes import fields_with_ids

Renames = dict[Key, str]  # The new id of each old node.
# From a node, its fields and its ontology, a value that a rename leaves alone. Empty if the node has none.
Fingerprint = Callable[[Node, dict[str, Any], Ontology], Any]


def find_renames(old: Ontology, new: Ontology) -> Renames:
    """Pair removed nodes with added ones: first those that differ only in id, then those that share their core.

    Evidence and terms go first, so that their renames are known when the nodes that refer to them are compared.
    """
    renames: Renames = {}
    for family in (Evidence, Term, Mapping, Constraint, Relation, SavedQuery, Skill):
        for fingerprint in (_content, _core):
            taken = set(renames.values())
            earlier, later = old.all(family), new.all(family)
            removed = [node for id, node in earlier.items() if id not in later and node.key not in new.nodes]
            removed = [node for node in removed if node.key not in renames]
            added = [node for id, node in later.items() if id not in earlier and node.key not in old.nodes]
            added = [node for node in added if node.id not in taken]
            if removed and added:
                before = _by_fingerprint(removed, fingerprint, old, renames)
                after = _by_fingerprint(added, fingerprint, new, {})
                renames |= {node.key: after[mark].id for mark, node in before.items() if mark in after}
    return renames


def fields_after(node: Node, renames: Renames) -> dict[str, Any]:
    """A node's fields but for its id, with each reference as it reads after the renames."""
    return fields_with_ids(node, lambda id: renames.get(("content", id), id))


def _by_fingerprint(
    nodes: Iterable[Node], fingerprint: Fingerprint, ontology: Ontology, renames: Renames
) -> dict[str, Node]:
    """The nodes whose fingerprint no other one shares, by that fingerprint."""
    alike = defaultdict(list)
    for node in nodes:
        if mark := fingerprint(node, fields_after(node, renames), ontology):
            alike[json.dumps(mark, sort_keys=True)].append(node)
    return {mark: group[0] for mark, group in alike.items() if len(group) == 1}


def _content(node: Node, data: dict[str, Any], ontology: Ontology) -> Any:
    return [data, _mapped_to(node, ontology)]


def _core(node: Node, data: dict[str, Any], ontology: Ontology) -> Any:
    """What stays when a node is renamed and edited at once."""
    if isinstance(node, Term):
        return _mapped_to(node, ontology) or [node.kind, node.name]
    kept = {Mapping: ("term",), Constraint: ("kind", "applies_to", "statement"), Relation: ("type", "from", "to")}
    return [data.get(name) for name in kept.get(type(node), ())]


def _mapped_to(node: Node, ontology: Ontology) -> list[Any]:
    """What a term maps to. It tells apart the terms for columns of the same name in two tables."""
    return sorted(
        (other.place, other.column, other.expression, other.document, other.passage)
        for other in ontology.referrers.get(node.id, ())
        if isinstance(other, Mapping) and other.term == node.id
    )
