"""The tables and columns of one source, and which of them a spelling means.

`table` and `column` resolve a name as SQL does, ignoring only case. `similar_tables` and `similar_columns` are for
names from people and other tools, and also ignore spaces, punctuation and accents.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from evo.ontology.names import Column, Table
from evo.sql.datatypes import type_kind
from evo.text.words import joined

Spelling = Callable[[str], str]  # Reduces a name to a key. Names with equal keys are taken for the same.


def loose_spelling(name: str) -> str:
    """A key that is equal for `FireClaim`, `fire_claim` and `Fire claim`."""
    return joined(name) or name


class Catalog:
    """The names and types of a source's columns. Catalogs that hold the same are equal, so they can share a cache."""

    def __init__(
        self, dialect: str, columns: Mapping[Table, Iterable[str]], types: Mapping[Column, str] | None = None
    ) -> None:
        self.dialect = dialect
        self._types = types or {}
        self.columns = {table: tuple(names) for table, names in columns.items()}
        self._named: dict[str, list[Table]] = defaultdict(list)
        for table in self.columns:
            self._named[table.name.lower()].append(table)
        self._tables_by_spelling: dict[Spelling, dict[str, list[Table]]] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Catalog) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    @cached_property
    def _digest(self) -> bytes:
        whole = [column for column in self._types if self.holds_whole_numbers(column)]
        return hashlib.sha256(ascii((self.dialect, self.columns, whole)).encode()).digest()

    def holds_whole_numbers(self, column: Column) -> bool:
        return type_kind(self._types.get(column, ""), self.dialect) == "integer"

    def has(self, name: str) -> bool:
        """Whether any schema has a table of this name."""
        return name.lower() in self._named

    def table(self, name: str, schema: str = "", catalog: str = "") -> Table | None:
        """The table that SQL means by this name, or None if there is none or it is ambiguous.

        Where several fit, the exact spelling wins, and then the engine's default schema.
        """
        fitting = [
            table
            for table in self._named.get(name.lower(), ())
            if _agree(schema, table.schema) and _agree(catalog, table.catalog)
        ]
        fitting = [table for table in fitting if table.name == name] or fitting
        preferred_schemas = (schema,) if schema else ("public", "main")
        fitting = [table for table in fitting if table.schema in preferred_schemas] or fitting
        return fitting[0] if len(fitting) == 1 else None

    def stored(self, table: Table, name: str) -> Table:
        """The table to read, where `name` was resolved to `table`. They differ where one table stands for several."""
        return table

    def column(self, table: Table, name: str) -> Column | None:
        """The column that SQL means by this name. The exact spelling wins over one in another case."""
        names = self.columns.get(table, ())
        if name in names:
            return Column(table, name)
        for known in names:
            if known.lower() == name.lower():
                return Column(table, known)
        return None

    def similar_tables(self, name: str, spelling: Spelling = loose_spelling) -> list[Table]:
        """Every table, in any schema, whose name has the same key as this one."""
        if spelling not in self._tables_by_spelling:
            index = defaultdict(list)
            for table in self.columns:
                index[spelling(table.name)].append(table)
            self._tables_by_spelling[spelling] = index
        return list(self._tables_by_spelling[spelling].get(spelling(name), ()))

    def similar_columns(self, table: Table, name: str) -> list[Column]:
        """The column that SQL means by this name, or else every column that is spelled loosely the same."""
        if exact := self.column(table, name):
            return [exact]
        return self.columns_by_key(table, loose_spelling).get(loose_spelling(name), [])

    def columns_by_key(self, table: Table, spelling: Spelling) -> dict[str, list[Column]]:
        index: dict[str, list[Column]] = {}
        for name in self.columns[table]:
            index.setdefault(spelling(name), []).append(table.column(name))
        return index


def closest_tables(tables: list[Table], name: str, schema: str = "") -> list[Table]:
    """Of tables with similar names, those that fit best: by schema, then by name in any case, then by exact name.

    A schema that none of them is in rules none out, since schemas differ between environments.
    """
    if schema:
        tables = [table for table in tables if table.schema.lower() == schema.lower()] or tables
    tables = [table for table in tables if table.name.lower() == name.lower()] or tables
    return [table for table in tables if table.name == name] or tables


def _agree(written: str, stored: str) -> bool:
    """Whether two schema or catalog names can be the same one. An empty name agrees with any."""
    return not written or not stored or written.lower() == stored.lower()
