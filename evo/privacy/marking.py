"""Which of the columns that a probe has just profiled are marked personal."""

from collections.abc import Sequence
from typing import Any

from evo.ontology.names import Column, Role, part_id
from evo.ontology.nodes import Mapping
from evo.ontology.shards import dated
from evo.privacy.leaks import phrases_of
from evo.privacy.personal import is_personal
from evo.sources.profile import STAND_INS, ColumnProfile
from evo.sources.protocol import SourceConfig
from evo.workspace.revision import Revision


def mark_personal(
    config: SourceConfig,
    revision: Revision,
    columns: Sequence[ColumnProfile],
    parts: dict[Column, list[Any]],
    earlier: Sequence[ColumnProfile] = (),
) -> None:
    """Set `personal` on each profile. A column that mostly repeats a personal one's values is personal too.

    `parts` holds what to judge some columns by, in place of their cells: the text of JSON reads as free text.
    `earlier` holds the personal columns of tables that were not read again.
    """
    personal_values = {value for profile in earlier for value in _distinctive_values(profile)}
    in_shards = _marked_in_shards(revision)
    for profile in columns:
        seen = parts.get(profile.column) or profile.seen
        known = _earlier_mark(revision, profile.column)
        if known is None and in_shards and _in_any_shard(profile.column) in in_shards:
            known = True
        profile.personal = is_personal(config, profile.column, seen, known)
        if profile.personal and not profile.numeric:
            personal_values |= _distinctive_values(profile)
    for profile in columns:
        if profile.personal or _earlier_mark(revision, profile.column) is not None:
            continue
        values = _distinctive_values(profile)
        if len(values & personal_values) > len(values) / 2:
            profile.personal = is_personal(config, profile.column, known=True)


def is_newly_personal(revision: Revision, profile: ColumnProfile) -> bool:
    """Whether a column is marked for the first time, and has values by which it could make others personal."""
    mapping_id = part_id(profile.column.id, Role.COLUMN)
    if not profile.personal or profile.numeric or mark_of(revision, mapping_id) or revision.was_deleted(mapping_id):
        return False
    return bool(_distinctive_values(profile))


def comment_quotes_a_value(column: ColumnProfile) -> bool:
    """Whether a personal column's comment holds one of its values, as when a catalog tool pastes in samples."""
    if not column.personal:
        return False
    phrases = {phrase.casefold() for phrase in phrases_of(column.info.comment)}
    return any(str(value).casefold() in phrases for value in column.seen)


def _distinctive_values(profile: ColumnProfile) -> set[str]:
    texts = (value for value in profile.seen if isinstance(value, str))
    return {text for text in texts if len(text) > 3 and text.lower() not in STAND_INS}


def _marked_in_shards(revision: Revision) -> set[Column]:
    """The columns that are marked in some table with a date in its name, even one that has been dropped."""
    marked = (m for m in revision.ontology.all(Mapping).values() if m.personal and m.column and dated(m.table))
    return {_in_any_shard(mapping.place.column(mapping.column)) for mapping in marked}


def _in_any_shard(column: Column) -> Column:
    """The column, with the pattern of its table's name in place of that name."""
    found = dated(column.table.name)
    return column.table._replace(name=str(found[0])).column(column.name) if found else column


def _earlier_mark(revision: Revision, column: Column) -> bool | None:
    return mark_of(revision, part_id(column.id, Role.COLUMN))


def mark_of(revision: Revision, mapping_id: str) -> bool | None:
    """True if the ontology marks a mapping personal, False if a person removed that mark, and otherwise None.

    So a column that once looked personal stays so, whatever today's sample shows.
    """
    mapping = revision.ontology.get(mapping_id)
    if not isinstance(mapping, Mapping):
        return None
    if mapping.personal:
        return True
    was_marked = "personal" in revision.lock.stamps.get(mapping.key, {})
    return False if was_marked else None
