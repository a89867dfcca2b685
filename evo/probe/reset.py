"""Handing nodes that a person has edited, rejected or deleted back to the probe."""

from collections.abc import Sequence
from dataclasses import replace

from evo.errors import EvoError, suggest
from evo.ontology.patch import Patch
from evo.workspace.revision import Revision


def handed_back(revision: Revision, ids: Sequence[str]) -> Revision:
    """The revision in which evo may write these nodes, and those that belong to them, as if no person had."""
    if not ids:
        return revision
    ontology, lock = revision.ontology, revision.lock
    written = [id for layer, id in lock.stamps if layer == "content"]
    chosen: set[str] = set()
    for id in ids:
        own = [other for other in written if other == id or other.startswith((f"{id}:", f"{id}."))]
        if not own:
            raise EvoError(f"evo did not write `{id}`, so it cannot write it afresh.", suggest(id, written))
        chosen.update(own)
    nodes = [node for id in sorted(chosen) if (node := ontology.get(id))]
    edited = [node for node in nodes if "person" in lock.writers(node).values()]
    restored = [replace(node, status="active") for node in edited if node.status == "rejected"]
    revision = revision.patched(Patch.put(ontology, restored), "probe")
    stamps = {node.key: revision.lock.disowned(revision.ontology.nodes[node.key]) for node in edited}
    return revision.with_stamps(stamps | {("content", id): {} for id in chosen if revision.was_deleted(id)})
