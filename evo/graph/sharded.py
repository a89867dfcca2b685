"""The tables that one term stands for, because they are shards."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from urllib.parse import unquote

from evo.ontology.names import Role, Table, make_id, part_id
from evo.ontology.nodes import Mapping, Shards
from evo.ontology.shards import Pattern, dated, names_of

_NAME_IN_ID = re.compile(r"[^.:]+")


class Sharded:
    def __init__(self, mappings: Iterable[Mapping]) -> None:
        mappings = list(mappings)
        self.families: dict[Table, Shards] = {m.place: m.shards for m in mappings if m.shards}  # By the main shard.
        self.mains = {
            main._replace(name=name): main for main, shards in self.families.items() for name in names_of(shards)
        }
        mapped = {mapping.place for mapping in mappings} if self.families else set()
        # The shards that have no term of their own, each with the one whose term stands for it.
        self.folded = {shard: main for shard, main in self.mains.items() if shard not in mapped}
        whole = (m for m in mappings if m.id.endswith(Role.TABLE) and m.id == part_id(m.term, Role.TABLE))
        self._probed = {mapping.place for mapping in whole} if self.families else set()
        self._by_pattern: dict[str, list[Table]] = defaultdict(list)
        for main, shards in self.families.items():
            self._by_pattern[shards.pattern.lower()].append(main)
        # For each schema that has shards, how the ids of its tables start.
        self._schemas = {main.id.removesuffix(make_id(main.name)): main for main in self.families}
        self.main_of = cache(self._main_of)

    def _main_of(self, table: Table) -> Table:
        """The table whose term stands for this one. One that a probe has left out of a family stands for itself."""
        if table in self.mains or table in self._probed or not self.families:
            return self.mains.get(table, table)
        return self.family_of(table) or table

    def family_of(self, named: Table) -> Table | None:
        """The main shard of the one family that a name fits, with or without its schema.

        The shard may have been dropped, or be newer than the last probe. The name may be a wildcard: `events_2024*`.
        """
        if is_wildcard(named):
            start = named.name.lower().removesuffix("*")
            mains = [main for main, shards in self.families.items() if _is_start_of(start, shards)]
        else:
            found = dated(named.name)
            mains = self._by_pattern.get(str(found[0]).lower(), []) if found else []
        fitting = [main for main in mains if _is_beside(named, main)]
        if len(fitting) != 1:
            return None
        table = fitting[0]._replace(name=named.name)
        return fitting[0] if table in self.mains or table not in self._probed else None

    def main_id(self, id: str) -> str:
        """The id that a node of a shard has, or would have, in the main shard. Any other id stays as it is."""
        for start, neighbour in self._schemas.items():
            if id.startswith(start) and (name := _NAME_IN_ID.match(id, len(start))):
                table = neighbour._replace(name=unquote(name[0].replace("-", " ")))
                if (main := self.main_of(table)) != table:
                    return main.id + id[name.end() :]
        return id

    def current(self, name: str) -> str:
        """An id, a table's name or `table.column`, with a folded shard or a pattern replaced by the main shard."""
        stand_ins = list(self.folded.items())
        stand_ins += [(main._replace(name=shards.pattern), main) for main, shards in self.families.items()]
        for shard, main in stand_ins:
            if renamed := _renamed(name, shard, main):
                return renamed
        return name

    def folded_in(self, name: str) -> Table | None:
        """The folded shard that an id, a table's name or `table.column` starts with."""
        return next((shard for shard, main in self.folded.items() if _renamed(name, shard, main)), None)

    def with_a_date(self, name: str) -> list[str]:
        """For `events` or `events.kind`, that name in the main shard of each family that is called so."""
        names = []
        for main, shards in self.families.items():
            bare = main._replace(name=Pattern.parse(shards.pattern).bare_name)
            for old in dict.fromkeys((bare.id, str(bare), bare.name)):
                if bare.name and (rest := _after(old, name)) is not None:
                    names.append(f"{main}{rest}")
        return names


def _renamed(name: str, shard: Table, main: Table) -> str | None:
    for old, new in ((shard.id, main.id), (str(shard), str(main)), (shard.name, main.name)):
        if (rest := _after(old, name)) is not None:
            return new + rest
    return None


def _after(table: str, name: str) -> str | None:
    """The rest of a name that starts with this table."""
    start, rest = name[: len(table)], name[len(table) :]
    return rest if start.casefold() == table.casefold() and rest[:1] in ("", ".", ":") else None


def is_wildcard(table: Table) -> bool:
    """Whether a name means every table that starts so, as `events_*` does on BigQuery."""
    return table.name.endswith("*")


def _is_start_of(start: str, shards: Shards) -> bool:
    """Whether it is what comes before the date in the shards' names, with or without the start of a date."""
    before = Pattern.parse(shards.pattern).before.lower().rstrip("_-")
    return re.fullmatch(rf"{re.escape(before)}[\d_q-]*", start) is not None


def _is_beside(named: Table, main: Table) -> bool:
    """Whether a name may be of this table's schema. What either leaves out agrees with anything."""
    pairs = ((named.schema, main.schema), (named.catalog, main.catalog))
    return named.source == main.source and all(not a or not b or a.lower() == b.lower() for a, b in pairs)
