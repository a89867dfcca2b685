"""Reading the tables of one source that need it, within its limits, and seeing how all of them stand to one another."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from evo.errors import QueryError
from evo.ontology.names import Role, Table, part_id
from evo.ontology.nodes import Constraint
from evo.ontology.ontology import Ontology
from evo.probe import affected
from evo.probe.copies import main_tables
from evo.probe.discover import Kinship
from evo.probe.histories import History, find_history
from evo.probe.keys import find_key
from evo.probe.last_probe import LastProbe, SeenTable, mark_of, settings_of
from evo.probe.layers import Succession, successions
from evo.probe.shards import Folding
from evo.sources.fingerprint import fingerprint
from evo.sources.profile import TableProfile, empty_profile, profile_table
from evo.sources.protocol import TableInfo
from evo.sources.source import Source
from evo.workspace.revision import Revision


class Reading:
    def __init__(
        self,
        source: Source,
        revision: Revision,
        infos: Mapping[Table, TableInfo],
        sharded: Mapping[Table, Folding],
        report: Callable[[str], None],
    ) -> None:
        self._source, self._before, self._infos = source, revision.ontology, infos
        self._sharded, self._report = sharded, report
        self._settings = settings_of(revision, source.name)
        self._deadline = time.monotonic() + source.config.probe_seconds
        self._marks: dict[Table, str] = {}
        self.fresh: dict[Table, TableProfile] = {}  # The tables that were read.
        self.unchanged: dict[Table, TableProfile] = {}  # With only what bears on other tables.
        self.documents: list[Table] = []
        self.profiles: dict[Table, TableProfile] = {}  # Of all that can be joined to.
        self.histories: dict[Table, History] = {}
        self.layered: dict[Table, Succession] = {}
        self.kinship = Kinship({}, {}, {})
        self.warnings: list[str] = []
        self.failed: set[Table] = set()

    def read(self, chosen: Collection[Table], last: LastProbe | None) -> None:
        if last:
            self._find_unchanged(chosen, last)
        changed = [table for table in chosen if table not in self.unchanged]
        self._read([*changed, *sorted(affected.joined_to(self.unchanged, self._before))], bool(last))
        self._relate()
        if last and self.unchanged:
            profiles = [self.fresh[table] for table in changed if table in self.fresh]
            more = {*affected.naming(self._source, profiles, self.unchanged.values(), last)}
            more.update(affected.with_other_kin(self.kinship, self.profiles, self._before))
            if more := more & self.unchanged.keys():
                self._read(sorted(more), True)
                self._relate()

    def seen(self) -> dict[Table, SeenTable]:
        """What to keep of the tables that were read in full."""
        whole = {table: profile for table, profile in self.fresh.items() if not profile.failures}
        return {
            table: SeenTable.of(self._marks[table], profile, self.kinship.versioned.get(table, ()))
            for table, profile in whole.items()
            if self._marks.get(table)
        }

    def _find_unchanged(self, chosen: Collection[Table], last: LastProbe) -> None:
        known = [table for table in chosen if table.id in last.tables and self._before.get(table.id)]
        for number, table in enumerate(known):
            if time.monotonic() > self._deadline:
                return
            self._report(f"{self._source.name}: changes in table {number + 1} of {len(known)}, {table}")
            if seen := last.unchanged(table, self._mark(table)):
                self.unchanged[table] = seen.profile(self._infos[table], self._source.dialect)

    def _mark(self, table: Table) -> str:
        """Empty for a shard, whose nodes depend on which other shards there are."""
        if table not in self._marks:
            info = self._infos[table]
            rows = "" if table in self._sharded else fingerprint(self._source, info)
            self._marks[table] = mark_of(info, rows, self._settings)
        return self._marks[table]

    def _read(self, tables: Collection[Table], with_marks: bool) -> None:
        source = self._source
        for table in tables:
            self.unchanged.pop(table, None)
        # New tables come first, so that a run that is out of time is carried on by the next.
        for number, table in enumerate(sorted(tables, key=lambda table: self._before.get(table.id) is not None)):
            # Half of a cap on bytes is kept for the joins and oddities of the tables that were read.
            is_spent = (allowance := source.allowance) is not None and allowance.spent > allowance.cap / 2
            if number and (is_spent or time.monotonic() > self._deadline):
                limit = "max_gb" if is_spent else "probe_seconds"
                left = f"{len(tables) - number} of {len(tables)} tables of `{source.name}` were not read"
                self.warnings.append(f"{left} within `{limit}`. Run again, raise it in evo.yaml, or use --only.")
                break
            self._report(f"{source.name}: table {number + 1} of {len(tables)}, {table}")
            if self._infos[table].documents:
                self.documents.append(table)
                continue
            if with_marks:
                self._mark(table)  # Before its rows are read, so that a change in between shows the next time.
            self._profile(table)

    def _profile(self, table: Table) -> None:
        source = self._source
        try:
            profile = self.fresh[table] = profile_table(source, self._infos[table])
        except QueryError as error:
            self.warnings.append(f"The table {table} of `{source.name}` could not be read: {error.cause}")
            self.failed.add(table)
            return
        if profile.failures.keys() == profile.columns.keys() and not profile.over_cap:
            self.failed.add(table)
        key = earlier_key(self._before, table)
        profile.key = find_key(source, profile, key)
        if key and not profile.key and set(key) <= profile.columns.keys():
            self.warnings.append(f"{' and '.join(key)} is no longer unique in {table}, so it has no key now.")
        if history := find_history(source, profile):
            self.histories[table] = history
        elif _earlier_versioned(self._before, [table]):
            self.warnings.append(f"{table} no longer looks like a history: its versions may overlap. Check its joins.")

    def _relate(self) -> None:
        before, sharded = self._before, self._sharded
        folded = {table for folding in sharded.values() if folding.main in self.fresh for table in folding.folded}
        profiles = self.unchanged | self.fresh
        # A table of an earlier probe that was not read this time can still be joined to.
        for table, info in self._infos.items():
            if table not in profiles and before.get(table.id) and not info.documents and table not in folded:
                profiles[table] = replace(empty_profile(info, self._source.dialect), key=earlier_key(before, table))
        profiles = self.profiles = dict(sorted(profiles.items()))
        versioned = _earlier_versioned(before, profiles.keys() - self.fresh.keys())
        versioned |= {table: history.key for table, history in self.histories.items()}
        # A history has its table's columns and much of its name, but is no old copy of it.
        mains = main_tables([p for p in profiles.values() if p.table not in versioned and p.table not in sharded])
        mains |= {table: folding.main for table, folding in sharded.items() if table != folding.main}
        originals = [p for p in profiles.values() if p.table not in mains and p.table not in versioned]
        self.layered = successions(self._source, originals)
        self.kinship = Kinship(mains, versioned, {table: found.curated for table, found in self.layered.items()})


def earlier_key(before: Ontology, table: Table) -> tuple[str, ...]:
    grain = before.get(part_id(table.id, Role.GRAIN))
    return grain.columns if isinstance(grain, Constraint) and grain.status == "active" else ()


def _earlier_versioned(before: Ontology, tables: Iterable[Table]) -> dict[Table, tuple[str, ...]]:
    """For each of these tables that an earlier probe took for a history, the key that it has versions of."""
    rules = {table: before.get(part_id(table.id, Role.HISTORY)) for table in sorted(tables)}
    return {t: rule.columns for t, rule in rules.items() if isinstance(rule, Constraint) and rule.status == "active"}
