"""Tables and columns that one revision has under new names, so that all that followed reads as one change."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from evo.errors import EvoError
from evo.graph.graph import Graph
from evo.ontology.names import Column, Role, Table, part_id
from evo.ontology.nodes import Constraint, Mapping, Node
from evo.rename.carry import Carried
from evo.rename.renaming import Renaming
from evo.sources.registry import Sources
from evo.workspace.config import CONFIG
from evo.workspace.revision import Revision

Layout = list[tuple[str, str]]  # The name and the type of each column of a table, in the source's order.


@dataclass(frozen=True)
class StoredRenames:
    revision: Revision  # The old one, as it reads under the new names.
    names: dict[str, str] = field(default_factory=dict)  # The new name of each table and column, by its term's new id.
    followed: list[tuple[Node, Node]] = field(default_factory=list)  # Each node that differs by that, before and after.


def stored_renames(old: Revision, new: Revision, sources: Sources) -> StoredRenames:
    """Carry `old` through the renames that `new` shows, as `evo probe --renamed` does."""
    if CONFIG not in old.files or CONFIG not in new.files:
        return StoredRenames(old)
    gone = (node for node in old.ontology.all(Mapping).values() if node.key not in new.ontology.nodes)
    carried = Carried(old)
    names: dict[str, str] = {}
    for source in sorted({mapping.source for mapping in gone} & set(new.config.sources)):
        renaming = _renaming(source, Graph(old.ontology, sources), Graph(new.ontology, sources))
        if not renaming.names():
            continue
        try:
            carried.carry_nodes(renaming)
        except EvoError:  # Then it reads as a removal and an addition.
            return StoredRenames(old)
        names |= {table.id: table.name for table in renaming.tables.values()}
        names |= {renaming.column(column).id: name for column, name in renaming.columns.items()}
    return StoredRenames(carried.revision, names, carried.followed)


def _renaming(source: str, old: Graph, new: Graph) -> Renaming:
    """A new name counts where it stands in the place of one that is gone, in a table whose types are the same."""
    before, after = _layouts(old, source), _layouts(new, source)
    gone = [table for table in before if table not in after and not old.sharded.family_of(table)]
    appeared = [table for table in after if table not in before]
    alike = [(was, now) for was in gone for now in appeared if _is_same_table(before[was], after[now])]
    tables = {was: now for was, now in alike if sum(was == one or now == other for one, other in alike) == 1}
    columns: dict[Column, str] = {}
    for table, layout in before.items():
        now = tables.get(table, table)
        for name, new_name in _renamed_columns(layout, after.get(now, [])):
            if not _is_still_named(name, now, new):
                columns[table.column(name)] = new_name
    return Renaming(source, new.catalog(source), tables, columns)


def _layouts(graph: Graph, source: str) -> dict[Table, Layout]:
    """Of the tables that a probe has read. Its evidence lists their columns in order."""
    return {
        table: [(column.name, graph.type_of(column)) for column in graph.usage(listing).columns]
        for table in graph.table_terms
        if table.source == source and (listing := graph.evidence.get(part_id(table.id, Role.COLUMNS)))
    }


def _is_same_table(before: Layout, after: Layout) -> bool:
    has_same_types = [type for _, type in before] == [type for _, type in after]
    return has_same_types and 2 * len(set(before) & set(after)) >= len(before) > 0


def _renamed_columns(before: Layout, after: Layout) -> Iterator[tuple[str, str]]:
    old_names, new_names = dict(before), dict(after)
    for (name, type), (new_name, new_type) in zip(before, after):
        if name not in new_names and new_name not in old_names and type == new_type:
            yield name, new_name


def _is_still_named(name: str, table: Table, graph: Graph) -> bool:
    """Whether a metric or a filter of the table has kept the old name, and so is broken."""
    rules = (rule for rule in graph.ontology.all(Constraint).values() if graph.filter_table(rule) == table)
    sql = [*(mapping.expression for mapping in graph.mappings_at.get(table, ())), *(rule.filter for rule in rules)]
    return bool(re.search(rf"(?<![\w']){re.escape(name)}(?![\w'])", "\n".join(sql), re.IGNORECASE))
