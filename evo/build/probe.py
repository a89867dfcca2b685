"""`evo probe`: from the sources' tables to one patch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from evo.build.admit import admit
from evo.build.joins import measure_join
from evo.build.keys import find_key
from evo.build.personal import decided, looks_personal
from evo.build.profile import profile_table
from evo.build.tables import table_nodes
from evo.ontology.patch import Patch
from evo.sources.source import matches
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace


@dataclass(frozen=True)
class Probed:
    revision: Revision
    patch: Patch
    ungrounded: list[str] = field(default_factory=list)


def probe(
    workspace: Workspace,
    revision: Revision,
    *,
    only: Sequence[str] = (),
    report: Callable[[str], None] = lambda _: None,
) -> Probed:
    sources, patches = workspace.sources(revision.config), []
    for source in sources.values():
        infos = source.tables()
        for info in (info for info in infos if not only or matches(tuple(only), info.table)):
            report(f"{source.name}: {info.table}")
            profile = profile_table(source, info)
            for column in profile.columns.values():
                choice = decided(source.config, column.column)
                column.personal = looks_personal(column.column, column.seen) if choice is None else choice
            profile.key = find_key(source, profile)
            joined = {name for key in info.foreign_keys for name in key.columns}
            nodes = list(table_nodes(profile, source.dialect, joined, revision.ontology))
            for key in info.foreign_keys:
                if target := source.catalog.table(key.target.name, key.target.schema, key.target.catalog):
                    nodes += (
                        measure_join(source, info.table, key.columns, target, key.target_columns)
                        if key.target_columns
                        else []
                    )
            patches.append(Patch.put(revision.ontology, nodes, (source.name, *info.table.parts)))
    patch = Patch.join(patches)
    admitted = admit(revision, patch, "probe", sources, measured={edit.node.id for edit in patch})
    return Probed(admitted.revision, admitted.patch)
