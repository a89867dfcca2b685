"""What a brief adds to its likeliest columns, since a question needs some that none of its words name."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from evo.search.choose import Choice
from evo.search.index import NONE, Index
from evo.search.narrow import MAX_TABLES, Probabilities, likeliest
from evo.search.postings import among

# These probabilities are shares of the likeliest table's.
LIKELY_TABLE, LEAST_TABLE = 0.25, 0.003
LEAST_COLUMN, LEAST_JOIN = 0.002, 0.05
MAX_JOINS = 16
SMALL_TABLE, IN_SMALL_TABLE = 150, 0.05  # A table whose names are this short, and the least for its columns.
TABLE_LINE, SOURCE_LINE = 18, 45  # The characters that each takes beside the names in it.
PERHAPS = "- Perhaps also: "  # Heads the tables that are only named.


class Offer(NamedTuple):
    """A table's name, one of its columns, or a join."""

    probability: float
    table: int
    column: int = NONE
    join: int = NONE


@dataclass
class Listing:
    """The tables, columns and joins of a brief: those that ranking chose, and then others as room is found."""

    index: Index
    probabilities: Probabilities
    choice: Choice
    more_columns: dict[int, list[int]] = field(default_factory=dict)  # By table.
    more_joins: list[int] = field(default_factory=list)

    @property
    def tables(self) -> list[int]:
        """The likeliest first."""
        named = {*self.choice.tables, *self.more_columns}
        return sorted(named, key=lambda table: (-round(self.probabilities.tables.item(table), 9), table))

    @property
    def columns(self) -> list[int]:
        return [*self.choice.columns, *(column for more in self.more_columns.values() for column in more)]

    @property
    def joins(self) -> list[int]:
        return [*self.choice.joins, *self.more_joins]

    def missing(self) -> float:
        """How many columns the question is expected to need beside those that are listed."""
        by_column = self.probabilities.columns
        return float(by_column.sum() - by_column[self.columns].sum())

    def add(self, offered: list[Offer], room: int) -> None:
        """Take what is offered, in order, until that many characters are spent."""
        index, columns, joins = self.index, set(self.columns), set(self.joins)
        tables = {*self.choice.tables, *self.more_columns}
        sources = set(index.table_source[list(tables)].tolist())
        with_columns = set(index.column_table[list(columns)].tolist())
        room -= len(PERHAPS) * len(sources) + len("Joins: ")
        for _, table, column, join in offered:
            if join in joins or column in columns:
                continue
            if join != NONE and not columns.issuperset(index.join_columns.at(join)):
                continue
            if table not in tables:
                room -= len(index.table_labels[table]) + 2
                if (source := index.table_source.item(table)) not in sources:
                    room -= len(index.sources[source] + index.dialects[source] + PERHAPS) + SOURCE_LINE
                    sources.add(source)
            if column != NONE:
                room -= len(index.column_labels[column]) + (2 if table in with_columns else TABLE_LINE)
            if join != NONE:
                room -= len(index.join_lines[join]) + 3
            if room < 0:
                return
            tables.add(table)
            more = self.more_columns.setdefault(table, [])
            if column != NONE:
                more.append(column)
                columns.add(column)
                with_columns.add(table)
            if join != NONE:
                self.more_joins.append(join)
                joins.add(join)


def offers(index: Index, probabilities: Probabilities) -> list[Offer]:
    """What may be worth its room, in order of its probability for each character that it takes."""
    tables = likeliest(probabilities.tables, MAX_TABLES, LEAST_TABLE)
    if not tables:
        return []
    best = probabilities.tables[tables[0]]
    shares, by_join = probabilities.tables / best, probabilities.joins / best
    listed = among(index.join_tables, tables, len(shares)).all(1)
    joins = likeliest(by_join * listed * (by_join >= LEAST_JOIN), MAX_JOINS)
    columns, needed = _needed_columns(index, tables, shares, probabilities.columns / best, joins, by_join)

    found = [Offer(shares.item(table), table) for table in tables]
    found += map(Offer, needed.tolist(), index.column_table[columns].tolist(), columns.tolist())
    found += [Offer(by_join.item(join), index.join_tables.item(join, 0), join=join) for join in joins]
    lengths = [
        *(len(index.table_labels[table]) for table in tables),
        *index.label_lengths[columns].tolist(),
        *(len(index.join_lines[join]) for join in joins),
    ]
    worth = np.array([offer.probability for offer in found]) / (np.array(lengths) + 2)
    return [found[at] for at in np.argsort(-worth.round(9), kind="stable").tolist()]


def _needed_columns(
    index: Index, tables: list[int], shares: Array, by_column: Array, joins: list[int], by_join: Array
) -> tuple[Array, Array]:
    """The columns of these tables that are worth offering, and how likely each is. `by_column` is overwritten."""
    join, key = index.join_columns.gather(np.array(joins, np.int64))
    np.maximum.at(by_column, key, by_join[joins][join])
    columns = among(index.column_table, tables, len(shares)).nonzero()[0]
    table = index.column_table[columns]
    is_small = np.bincount(table, index.label_lengths[columns] + 2, len(shares)) <= SMALL_TABLE
    # A likely table is offered whole, and a small one early.
    least = np.where(is_small, IN_SMALL_TABLE * shares, LEAST_COLUMN) * (shares >= LIKELY_TABLE)
    needed = np.maximum(by_column[columns], least[table])
    return columns[needed >= LEAST_COLUMN], needed[needed >= LEAST_COLUMN]
