"""Handing nodes that a person has edited, rejected or deleted back to the probe."""

from collections.abc import Sequence
from dataclasses import replace

from evo.errors import EvoError, suggest
from evo.ontology.patch import Patch
from evo.wording import listed
from evo.workspace.revision import Revision

_BY_GIT = "`git log -p ontology` shows what to restore."


def handed_back(revision: Revision, ids: Sequence[str]) -> tuple[Revision, list[str]]:
    """The revision in which a probe may write these nodes, and those that belong to them, as if no person had.

    With it comes a note on those among them that no probe wrote, and that stay as a person left them.
    """
    if not ids:
        return revision, []
    ontology, lock = revision.ontology, revision.lock
    known = sorted(id for layer, id in {*lock.stamps, *ontology.nodes} if layer == "content")
    chosen: set[str] = set()
    for id in ids:
        own = [other for other in known if other == id or other.startswith((f"{id}:", f"{id}."))]
        if not own:
            raise EvoError(f"There is no node `{id}`.", suggest(id, known))
        if all(lock.creator(("content", other)) != "probe" for other in own):
            raise EvoError(f"No probe wrote `{id}`, so none can write it afresh.", _BY_GIT)
        chosen.update(own)
    by_probe = {id for id in chosen if lock.creator(("content", id)) == "probe"}
    edited = [node for id in sorted(chosen) if (node := ontology.get(id)) and "person" in lock.writers(node).values()]
    staying = [f"`{node.id}`" for node in edited if node.id not in by_probe]
    edited = [node for node in edited if node.id in by_probe]
    restored = [replace(node, status="active") for node in edited if node.status == "rejected"]
    revision = revision.patched(Patch.put(ontology, restored), "probe")
    stamps = {node.key: revision.lock.disowned(revision.ontology.nodes[node.key]) for node in edited}
    revision = revision.with_stamps(stamps | {("content", id): {} for id in by_probe if revision.was_deleted(id)})
    return revision, [f"Not reset, since no probe wrote it: {listed(staying, 5)}."] if staying else []
