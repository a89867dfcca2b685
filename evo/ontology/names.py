"""Tables and columns, and the ids made from their names. A name is data: it is never split, or used as a path."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple


class Table(NamedTuple):
    source: str
    name: str
    schema: str = ""
    catalog: str = ""

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(part for part in (self.catalog, self.schema, self.name) if part)

    @property
    def id(self) -> str:
        """The id of the entity that a probe writes for this table."""
        return _table_id(self)

    def column(self, name: str) -> "Column":
        return Column(self, name)

    def as_json(self, prefix: str = "") -> dict[str, str]:
        place = {"catalog": self.catalog, "schema": self.schema, "table": self.name}
        return {"source": self.source} | {prefix + key: value for key, value in place.items() if value}

    def __str__(self) -> str:
        return ".".join(self.parts)


class Column(NamedTuple):
    table: Table
    name: str

    @property
    def id(self) -> str:
        """The id of the term that a probe writes for this column."""
        return f"{self.table.id}.{_escaped(self.name)}"

    def as_json(self) -> dict[str, str]:
        return self.table.as_json() | {"column": self.name}

    def __str__(self) -> str:
        return f"{self.table}.{self.name}"


def make_id(*names: str) -> str:
    """An id from the names of a source, a table or a column. Different names give different ids, with no colon."""
    return ".".join(map(_escaped, names))


def _escaped(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else re.sub(r"\W", _escape, name)


@lru_cache(maxsize=2**14)
def _table_id(table: Table) -> str:
    return make_id(table.source, *table.parts)


class Role(StrEnum):
    """What a node is to the node that it belongs to. Its id is `OWNER:ROLE`, by which evo finds it again.

    Stored workspaces hold these words, so none may change. A role that nothing looks up need not be listed.
    """

    TABLE = "table"  # The mapping of a table's term,
    COLUMN = "column"  # of a column's,
    PASSAGE = "passage"  # of a passage's,
    SQL = "sql"  # and of a metric's or a filter's.
    COLUMNS = "columns"  # The evidence that a table has its columns,
    UNIQUE = "unique"  # that its key is unique,
    CODES = "codes"  # that a column holds certain codes,
    RUNS = "runs"  # and that some SQL runs.
    GRAIN = "grain"  # The constraint that names a table's key.
    HISTORY = "history"  # The constraint that a table holds versions.
    RANGE = "range"  # The constraint that says when a column's dates start.
    EMPTY = "empty"  # The observation that a table has no rows, or a column no values.
    BROKEN = "broken"  # The observation that a join's evidence has stopped holding. It belongs to that evidence.
    COPY = "copy"  # The relation from a copy or a shard to its main table.
    LAYER = "layer"  # The relation from a raw, staged or retired table to its curated form.
    SAME = "same"  # Starts the role of a suggested equivalence. The column of the other source follows, after a dot.
    KEY = "key"  # The term of a key in a JSON column. Its path follows, after a dot.
    PARTITIONS = "partitions"  # Starts the role of a condition that keeps the ends of a path in one partition of dbt's.
    NUMBERS_AS_TEXT = "numbers_as_text"  # The observation that a column of text holds numbers.


_JSON_KEY = f"{Role.KEY}."


def part_id(owner: str, role: Role | str) -> str:
    """The id of a node that belongs to another."""
    return owner + ":" + role


def owner_id(id: str) -> str:
    """The id of the node that this one directly belongs to, or nothing."""
    return id.rpartition(":")[0]


def root_id(id: str) -> str:
    """The id of the table, column or other term at the top of this node's owners."""
    return id.partition(":")[0]


def is_json_key(id: str) -> bool:
    """Whether this is the id of the term that a probe writes for a key in a JSON column."""
    return id.rpartition(":")[2].startswith(_JSON_KEY)


def _escape(match: re.Match[str]) -> str:
    return "-" if match[0] == " " else "".join(f"%{byte:02X}" for byte in match[0].encode(errors="replace"))


def slug(name: str) -> str:
    """A short word for a file name or a readable id. Two names may share one."""
    return re.sub(r"\W+", "_", name.lower()).strip("_")[:60] or "unnamed"
