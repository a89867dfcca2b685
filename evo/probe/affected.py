"""The tables that have not changed, and must be read again all the same, because others have."""

from collections.abc import Collection, Iterator, Mapping

from evo.ontology.names import Role, Table, part_id
from evo.ontology.nodes import Relation
from evo.ontology.ontology import Ontology
from evo.probe.discover import Kinship
from evo.probe.last_probe import LastProbe
from evo.probe.targets import Targets, could_join, is_target
from evo.sources.profile import TableProfile
from evo.sources.source import Source
from evo.text.identifiers import may_name_a_key


def joined_to(unchanged: Collection[Table], before: Ontology) -> set[Table]:
    """Those with a join to a table that has changed or gone. It may have stopped matching."""
    by_id = {table.id: table for table in unchanged}
    joins = (relation for relation in before.all(Relation).values() if relation.join and relation.to not in by_id)
    return {by_id[join.from_] for join in joins if join.from_ in by_id}


def naming(
    source: Source, changed: Collection[TableProfile], unchanged: Collection[TableProfile], last: LastProbe
) -> Iterator[Table]:
    """Those with a column whose name points at a changed table. They may have a new join to it."""
    if not changed:
        return
    targets = Targets(source, changed, {})
    has_new_key = any(
        column.name not in getattr(last.tables.get(profile.table.id), "columns", ())
        for profile in changed
        for column in profile.columns.values()
        if is_target(profile, column) and (column.name in profile.key or may_name_a_key(column.name))
    )
    for profile in unchanged:
        names = profile.columns if has_new_key else last.tables[profile.table.id].pointers
        if any(targets.by_name(profile, column) for name in names if could_join(column := profile.columns[name])):
            yield profile.table


def with_other_kin(kinship: Kinship, tables: Collection[Table], before: Ontology) -> Iterator[Table]:
    """Those that have become, or ceased to be, a copy or an early form of another; and that other."""
    by_id = {table.id: table for table in tables}
    kinds: list[tuple[Role, Mapping[Table, Table]]] = [(Role.COPY, kinship.mains), (Role.LAYER, kinship.curated)]
    for role, others in kinds:
        for table in tables:
            earlier, other = getattr(before.get(part_id(table.id, role)), "to", ""), others.get(table)
            if earlier != (other.id if other else ""):
                yield from filter(None, (table, other, by_id.get(earlier)))
