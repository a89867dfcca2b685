"""A source's tables and columns today, against those that the ontology names."""

from collections.abc import Iterator
from functools import cached_property

from evo.errors import nearest
from evo.graph.graph import Graph
from evo.graph.look_alikes import Guesses, guessed_renames, rename_command
from evo.ontology.names import Column, Table
from evo.ontology.nodes import Mapping
from evo.review.findings import Fault
from evo.sources.protocol import TableInfo
from evo.sources.registry import Sources
from evo.sql.catalog import Catalog
from evo.sql.usage import Usage

PROBE_AGAIN = "Run `evo probe` to propose the mend, then update the SQL that it did not write."
IF_RENAMED = "After a rename, run `evo probe --renamed TABLE.COLUMN=NEW`, or `TABLE=NEW`."


class Structure:
    """Compares `live`, the names that a source has today, with `known`, those that the ontology has for it."""

    def __init__(self, name: str, tables: list[TableInfo], graph: Graph, sources: Sources) -> None:
        self._sources = sources
        self.known = graph.catalog(name)
        self.types = {info.table.column(c.name): c.type for info in tables for c in info.columns}
        self.live = Catalog(self.known.dialect, {info.table: [c.name for c in info.columns] for info in tables})
        self.passages = next((info.table for info in tables if info.documents), None)
        self._graph = graph
        self._faults: dict[Table | Column, Fault] = {}

    def table(self, table: Table) -> Table | None:
        return table if table in self.live.columns else self.live.table(table.name, table.schema, table.catalog)

    def column(self, column: Column) -> Column | None:
        table = self.table(column.table)
        return self.live.column(table, column.name) if table else None

    def missing(self, used: Usage) -> list[Fault]:
        """A fault for each used table or column that is gone. The columns of a table that is gone get none."""
        gone: list[Table | Column] = [table for table in used.tables if not self.table(table)]
        gone += [column for column in used.columns if column.table not in gone and not self.column(column)]
        for stored in gone:
            if stored not in self._faults:
                self._faults[stored] = (
                    self._lost_table(stored) if isinstance(stored, Table) else self._lost_column(stored)
                )
        return [self._faults[stored] for stored in gone]

    def lacks_any(self) -> bool:
        """Whether any table or column that the ontology knows is gone."""
        known = self.known.columns.items()
        return not all(self.table(table) and all(self.column(table.column(n)) for n in names) for table, names in known)

    def retyped(self, mapping: Mapping) -> Fault | None:
        """A warning if the mapping's column now has another type than the mapping records."""
        if not mapping.type:
            return None
        column = self.column(self._graph.table_of(mapping).column(mapping.column))
        if not column:
            return None
        now = self.types[column]
        if now.lower() == mapping.type.lower():
            return None
        cause = f"The column `{column}` was of type {mapping.type}, and is now {now or 'of none'}."
        return Fault("warning", "type_changed", cause, "If that is meant, run `evo probe`.")

    def unseen(self) -> Iterator[Table | Column]:
        """What the source has, and the ontology lacks."""
        for table, names in self.live.columns.items():
            if table == self.passages:  # Mappings name its documents, and never the table.
                continue
            if not (known := self._known(table)):
                yield table
            else:
                yield from (table.column(name) for name in names if not self.known.column(known, name))

    def _known(self, table: Table) -> Table | None:
        return table if table in self.known.columns else self.known.table(table.name, table.schema, table.catalog)

    def _lost_table(self, table: Table) -> Fault:
        if notice := self._sources[table.source].unread(table.name):
            return Fault("error", "unreadable_file", notice.message(quoted=False), "")
        cause = f"The table `{table}` is not in `{table.source}`."
        return self._lost("missing_table", cause, table, [str(other) for other in self.live.columns])

    def _lost_column(self, column: Column) -> Fault:
        names = self.live.columns.get(self.table(column.table) or column.table, ())
        cause = f"The column `{column}` is not in `{column.table.source}`."
        return self._lost("missing_column", cause, column, list(names))

    def _lost(self, rule: str, cause: str, lost: Table | Column, present: list[str]) -> Fault:
        """The fault of a lost name, with what it may have become."""
        if lost in self._guesses:
            command = rename_command(self._guesses, with_source=len(self._sources) > 1)
            fix = f"If so, run `{command}`. If not, run `evo probe`, then update the SQL that it did not write."
            return Fault("error", rule, f"{cause} It may have been renamed to `{self._guesses[lost]}`.", fix)
        if close := nearest(str(lost) if isinstance(lost, Table) else lost.name, present, 1):
            cause += f" The nearest name is `{close[0]}`."
        return Fault("error", rule, cause, f"{PROBE_AGAIN} {IF_RENAMED}")

    @cached_property
    def _guesses(self) -> Guesses:
        return guessed_renames(self._graph, self._sources)
