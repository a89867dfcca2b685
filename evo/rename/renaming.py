"""The renames of one source, and the ids that follow from them."""

from dataclasses import dataclass, field
from functools import cached_property

from evo.ontology.names import Column, Role, Table, make_id
from evo.ontology.ontology import Ontology
from evo.sql.catalog import Catalog

# The roles that are followed by a table, and then maybe by columns of it: `orders.customer_id:join.customers.id`.
_POINTING = ("join", "matches", "when", "used_join", "logged_join", Role.PARTITIONS)


@dataclass(frozen=True)
class Renaming:
    source: str
    after: Catalog  # The source as it is now.
    tables: dict[Table, Table] = field(default_factory=dict)
    columns: dict[Column, str] = field(default_factory=dict)  # Each in its table as that was called.

    def table(self, old: Table) -> Table:
        return self.tables.get(old, old)

    def column(self, old: Column) -> Column:
        return self.table(old.table).column(self.columns.get(old, old.name))

    def former(self, new: Table) -> Table:
        return next((old for old, table in self.tables.items() if table == new), new)

    @cached_property
    def before(self) -> Catalog:
        """The source as it was."""
        old_names = {self.column(old): old.name for old in self.columns}
        columns = {
            self.former(table): [old_names.get(table.column(name), name) for name in names]
            for table, names in self.after.columns.items()
        }
        return Catalog(self.after.dialect, columns)

    def find(self, name: str, schema: str = "", catalog: str = "") -> Table | None:
        """The table, by its old name, that this name means. A person may have put in the new one already."""
        if old := self.before.table(name, schema, catalog):
            return old
        new = self.after.table(name, schema, catalog)
        return new and self.former(new)

    def is_probed_in(self, ontology: Ontology) -> bool:
        """Whether an ontology has a new name already, other than one that is itself renamed."""
        return any(ontology.get(new) for new in self._ids.values() if new not in self._ids)

    def column_name(self, table: Table | None, name: str) -> str:
        """The new name of a column, which a person may have spelt in another case."""
        old = self.before.column(table, name) if table else None
        return self.columns.get(old, name) if old else name

    def names(self) -> list[tuple[str, str]]:
        """Each name that has changed, with its new one."""
        tables = [(old.name, new.name) for old, new in self.tables.items()]
        return tables + [(old.name, new) for old, new in self.columns.items()]

    def lines(self) -> list[str]:
        tables = [f"{old} to {new}" for old, new in self.tables.items()]
        return tables + [f"{old} to {new}" for old, new in self.columns.items()]

    def id(self, old: str) -> str:
        """The id that a probe would now give to the node that had this one. Any other id stays."""
        root, *roles = old.split(":")
        if not root.startswith(f"{make_id(self.source)}."):
            return old
        return ":".join([self._stored_id(root), *map(self._role, roles)])

    def _stored_id(self, id: str) -> str:
        table, _, column = id.rpartition(".")
        if id in self._ids or table not in self._ids:
            return self._ids.get(id, id)
        return f"{self._ids[table]}.{column}"

    def _role(self, role: str) -> str:
        kind, _, end = role.partition(".")
        if kind not in _POINTING:
            return f"{kind}.{self._stored_id(end)}" if end else role  # An imported relation ends in its target's id.
        for table in {*self.tables, *(column.table for column in self.columns)}:
            own = make_id(*table.parts)
            if end == own or end.startswith(f"{own}."):
                names = end.removeprefix(own).split(".")[1:]
                columns = (self._stored_id(f"{table.id}.{name}").rpartition(".")[2] for name in names)
                return ".".join([kind, make_id(*self.table(table).parts), *columns])
        return role

    @cached_property
    def _ids(self) -> dict[str, str]:
        return {old.id: new.id for old, new in self.tables.items()} | {c.id: self.column(c).id for c in self.columns}
