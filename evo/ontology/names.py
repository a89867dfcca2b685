"""Tables and columns, and the ids made from their names. A name is data: it is never split, or used as a path."""

import re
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
        """The id of the entity that the builder writes for this table."""
        return make_id(self.source, *self.parts)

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
        """The id of the term that the builder writes for this column."""
        return f"{self.table.id}.{make_id(self.name)}"

    def as_json(self) -> dict[str, str]:
        return self.table.as_json() | {"column": self.name}

    def __str__(self) -> str:
        return f"{self.table}.{self.name}"


def make_id(*names: str) -> str:
    """Different names give different ids, and none holds a colon, so `id:role` names a node that belongs to `id`."""
    return ".".join(re.sub(r"\W", _escape, name) for name in names)


def _escape(match: re.Match[str]) -> str:
    return "-" if match[0] == " " else "".join(f"%{byte:02X}" for byte in match[0].encode(errors="replace"))


def slug(name: str) -> str:
    """A short word for a file name or a readable id. Two names may share one."""
    return re.sub(r"\W+", "_", name.lower()).strip("_")[:60] or "unnamed"
