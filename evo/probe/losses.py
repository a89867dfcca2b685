"""A source that has lost most of what was known of it. That is a failed copy or a wrong login, more often than not."""

from collections.abc import Sequence

from evo.errors import EvoError
from evo.ontology.names import Role, part_id
from evo.ontology.nodes import Mapping, Node
from evo.ontology.ontology import Ontology
from evo.ontology.patch import Patch
from evo.probe.survey import Survey
from evo.wording import listed

_OWN_MAPPINGS = (f":{Role.COLUMN}", f":{Role.PASSAGE}")


def refuse_large_removal(before: Ontology, survey: Survey, stale: Sequence[Node]) -> None:
    """Raises if over half of the source's columns and passages are gone. Shards that fold into one term are not."""
    gone = [
        node
        for node in stale
        if isinstance(node, Mapping) and _counts(node, survey) and (node.document or node.term in survey.vanished)
    ]
    if not gone:
        return
    known = sum(_counts(mapping, survey) for mapping in before.all(Mapping).values())
    new_terms = (node for _, nodes in survey.files for node in nodes if not before.get(node.id))
    successors = [node for node in new_terms if isinstance(node, Mapping) and (node.shards or node.document)]
    # A family's term moves to its newest shard, and a document's passages are named by their headings.
    gone = [mapping for mapping in gone if not any(_succeeds(new, mapping, before) for new in successors)]
    if len(gone) > known / 2:
        places = sorted({mapping.document or str(mapping.place) for mapping in gone})
        cause = (
            f"`{survey.source}` has lost {len(gone):,} of its {known:,} columns and passages, in {listed(places, 3)}. "
            "Nothing was written."
        )
        fix = "Check that it is the right source, and whole. After a rename, use --renamed. Else pass --allow-removal."
        raise EvoError(cause, fix)


def emptied(before: Ontology, patch: Patch, survey: Survey) -> list[str]:
    """A warning if tables that had rows have none now, since what was learned from those rows goes."""
    added = {edit.node.id for edit in patch if edit.action == "add"}
    tables = [str(t) for t in survey.probed if part_id(t.id, Role.EMPTY) in added and before.get(t.id)]
    if not tables:
        return []
    return [
        f"`{survey.source}` has no rows now in {listed(sorted(tables), 5)}, so the probe took out what it had learned "
        "from them, such as codes and dates. If a load failed, mend it and probe again."
    ]


def _counts(mapping: Mapping, survey: Survey) -> bool:
    return mapping.source == survey.source and mapping.id.endswith(_OWN_MAPPINGS)


def _succeeds(new: Mapping, old: Mapping, before: Ontology) -> bool:
    if old.document:
        return new.document == old.document
    table = before.get(part_id(old.place.id, Role.TABLE))
    earlier = table.shards if isinstance(table, Mapping) else None
    return bool(new.shards and earlier and new.shards.pattern == earlier.pattern)
