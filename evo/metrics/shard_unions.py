"""The shards of a table, put together as one table for a query to read."""

import datetime
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp
from sqlglot.tokens import Token, TokenType

from evo.errors import EvoError
from evo.graph.served import Served
from evo.ontology.names import Table
from evo.ontology.shards import Pattern, dated, starts_of
from evo.sql.build import verbatim
from evo.sql.datatypes import has_zone, type_kind
from evo.sql.dates import SqlDates
from evo.sql.tokens import names, tokenize
from evo.sql.write import quote, quote_table, ref
from evo.wording import count, listed

MAX_SHARDS = 400  # In one query. A year of days fits, and SQLite takes 500.
BATCH = 100  # Shards in one question about them all.
SHARD_DATE = "evo_shard_date"  # The column that a union adds: the first day of the period in its shard's name.
_GRAINS = {"D": "day", "M": "month", "N": "quarter", "Y": "year"}  # By the last letter of a pattern's form.


class Shard(NamedTuple):
    start: datetime.date
    table: Table
    types: dict[str, str]  # By column.


class Family:
    """The shards that a term stands for, as the source has them now: one may have come since the last probe."""

    def __init__(self, served: Served, main: Table) -> None:
        recorded, graph = served.graph.sharded.families[main], served.graph
        self.main, self.pattern, self.dialect = main, Pattern.parse(recorded.pattern), graph.dialect(main.source)
        self.grain = _GRAINS[self.pattern.form[-1]]
        # The type of each column that the ontology has.
        self.columns = {name: graph.type_of(main.column(name)) for name in graph.catalog(main.source).columns[main]}
        known = set(starts_of(recorded))
        newest = max(known, default=datetime.date.min)
        self.shards: list[Shard] = []
        for info in served.sources[main.source].tables():
            found = dated(info.table.name)
            if found and found[0] == self.pattern and info.table._replace(name=main.name) == main:
                shard = Shard(found[1], info.table, {column.name: column.type for column in info.columns})
                # An earlier table that the probe left out is of another kind, unless it has all the columns.
                if shard.start in known or shard.start > newest or shard.types.keys() >= self.columns.keys():
                    self.shards.append(shard)
        if not self.shards:
            raise EvoError(f"`{main.source}` has none of the shards {self.pattern}.", "Run `evo probe`.")


class ShardUnion(NamedTuple):
    family: Family
    shards: tuple[Shard, ...]

    def __str__(self) -> str:
        ends = dict.fromkeys(shard.table.name for shard in (self.shards[0], self.shards[-1]))
        return f"{count(len(self.shards), 'shard')} of {len(self.family.shards):,}, {' to '.join(ends)}"

    def query(self, reader: str) -> exp.Expr:
        """The union, with only the columns that the SQL of its `reader` names."""
        dialect = self.family.dialect
        if len(self.shards) > MAX_SHARDS:
            cause = f"This needs {len(self.shards):,} of the shards {self.family.pattern}"
            fix = "Ask for a shorter period with a condition on metric_time, or make a view of them all."
            raise EvoError(f"{cause}, and `metric` puts at most {MAX_SHARDS} together.", fix)
        tokens = tokenize(reader, dialect)
        self._refuse_other_reading(tokens)
        columns, dates = [ref(name, dialect) for name in self._columns(tokens)], SqlDates(dialect)

        def of_shard(shard: Shard) -> str:
            outputs = list(columns)
            if SHARD_DATE in reader or not columns:
                outputs.append(f"{dates.literal(shard.start).sql(dialect)} AS {quote(SHARD_DATE, dialect)}")
            return f"SELECT {', '.join(outputs)} FROM {quote_table(shard.table, dialect)} t"

        return verbatim(" UNION ALL ".join(map(of_shard, self.shards)))

    def _columns(self, tokens: list[Token]) -> Iterator[str]:
        """A name may also be another table's column, so only one that follows this table's alias has to be there."""
        alias, named = self.family.main.name.lower(), names(tokens)
        read = {
            name.text.lower()
            for owner, dot, name in zip(tokens, tokens[1:], tokens[2:])
            if dot.token_type == TokenType.DOT and owner.text.lower() == alias
        }
        stored = set(self.family.columns).union(*(shard.types for shard in self.shards))
        for name in sorted(name for name in stored if name.lower() in named):
            fault = self.fault_of(name)
            if not fault:
                yield name
            elif name.lower() in read:
                raise EvoError(fault, "Ask for a period in which the shards agree, or make a view of them all.")

    def _refuse_other_reading(self, tokens: list[Token]) -> None:
        """A subquery in a filter or an expression names the main shard, and would read only that."""
        main = self.family.main
        for before, word, after in zip(tokens, tokens[1:], tokens[2:]):
            is_alias = before.token_type == TokenType.ALIAS or after.token_type == TokenType.DOT
            if word.text.lower() == main.name.lower() and word.token_type != TokenType.STRING and not is_alias:
                cause = f"Some SQL of this request reads {main} by its name, and so only one of its shards."
                raise EvoError(cause, "Make a view of them all, and map the metric on that.")

    def fault_of(self, column: str) -> str:
        """Why a column cannot be read from all these shards, or "" if it can."""
        family = self.family
        if lacking := [shard.table.name for shard in self.shards if column not in shard.types]:
            return f"This needs `{column}`, which some of the shards {family.pattern} lack: {listed(lacking, 3)}."
        types = {shard.types[column]: shard.table for shard in self.shards}
        if known := family.columns.get(column):  # The rest of the query is written for this type.
            types.setdefault(known, family.main)
        if len({_kind(declared, family.dialect) for declared in types}) > 1:
            each = (f"{declared or 'none'} in {table.name}" for declared, table in types.items())
            return f"This needs `{column}`, whose type differs between shards: {listed(each, 3)}."
        return ""


def in_batches(family: Family, columns: Sequence[str] = ()) -> Iterator[ShardUnion]:
    """All the shards from which these columns can be read, a few at a time."""
    shards = [shard for shard in family.shards if not any(map(ShardUnion(family, (shard,)).fault_of, columns))]
    for start in range(0, len(shards), BATCH):
        yield ShardUnion(family, tuple(shards[start : start + BATCH]))


def _kind(declared: str, dialect: str) -> tuple[str, bool]:
    """It is the same for types that a union mixes without changing what a value means."""
    kind = type_kind(declared, dialect)
    return "number" if kind == "integer" else kind, has_zone(declared, dialect)
