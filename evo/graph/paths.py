"""Joins between tables, and the one search for the join paths that lead from a table to another."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from evo.graph.hops import MAX_HOPS, distances
from evo.ontology.names import Column, Table
from evo.ontology.nodes import Constraint, Relation
from evo.sql.write import qualified, quote_table

MAX_PATHS = 6  # Paths that are offered as alternatives.
MAX_TRIED = 200


class Edge(NamedTuple):
    """A join between two tables, from the many side to the one side."""

    relation: Relation
    from_table: Table
    from_columns: tuple[str, ...]
    to_table: Table
    to_columns: tuple[str, ...]
    cardinality: str
    conditions: tuple[tuple[Constraint, Table], ...] = ()  # What it needs beside its keys, each with its table.
    further: tuple[str, ...] = ()  # Those conditions as SQL that names its tables.
    repeated_as: tuple[Relation, ...] = ()  # Other relations that join the same columns.
    broken: Constraint | None = None  # The finding that it had stopped matching at the last probe.

    @property
    def relations(self) -> tuple[Relation, ...]:
        return self.relation, *self.repeated_as

    @property
    def ids(self) -> list[str]:
        return [relation.id for relation in self.relations]

    @property
    def joined_columns(self) -> frozenset[frozenset[Column]]:
        """What two spellings of one join share, whichever end and whichever column they start from."""
        return frozenset(map(frozenset, self.pairs))

    @property
    def pairs(self) -> list[tuple[Column, Column]]:
        return [
            (self.from_table.column(a), self.to_table.column(b)) for a, b in zip(self.from_columns, self.to_columns)
        ]

    def other(self, table: Table) -> Table:
        return self.to_table if table == self.from_table else self.from_table

    def columns_of(self, table: Table) -> tuple[str, ...]:
        """The columns that this table joins on."""
        return self.to_columns if table == self.to_table else self.from_columns

    def repeats(self, table: Table) -> bool:
        """Whether a row of this table may meet several of the other."""
        return self.cardinality == "many_to_many" or (self.cardinality == "many_to_one" and table != self.from_table)

    def condition(self, dialect: str) -> str:
        keys = (f"{qualified(one, dialect)} = {qualified(other, dialect)}" for one, other in self.pairs)
        return " AND ".join([*keys, *self.further])

    def remark(self, kind: str = "") -> str:
        """What stands in brackets after its condition: `kind`, or else its cardinality, and whether it is broken."""
        kind = kind or self.cardinality.replace("_", " ")
        return f"{kind}; at the last probe, many rows found no partner" if self.broken else kind

    def as_json(self) -> dict[str, Any]:
        described = {
            "id": self.relation.id,
            **self.from_table.as_json("from_"),
            "from_columns": list(self.from_columns),
            **self.to_table.as_json("to_"),
            "to_columns": list(self.to_columns),
            "cardinality": self.cardinality,
        }
        optional = {"conditions": list(self.further), "other_ids": self.ids[1:], "broken": bool(self.broken)}
        return described | {name: value for name, value in optional.items() if value}


def distinct_joins(edges: Iterable[Edge], key_of: Callable[[Table], Collection[Column]]) -> list[Edge]:
    """One edge for all that join the same columns. Their conditions are the same, since those go by the columns.

    Where they differ in cardinality, the one that lets most rows repeat stands, and then the one that ends in a key.
    """
    alike: dict[object, list[Edge]] = {}
    for edge in edges:
        alike.setdefault(edge.joined_columns, []).append(edge)

    def caution(edge: Edge) -> tuple[int, bool]:
        key = key_of(edge.to_table)
        return edge.cardinality.count("many"), bool(key) and all(column.name in edge.to_columns for column in key)

    def merged(group: list[Edge]) -> Edge:
        kept = max(group, key=caution)
        others = {edge.relation.id: edge.relation for edge in group if edge.relation.id != kept.relation.id}
        broken = next(filter(None, (edge.broken for edge in group)), None)
        return kept._replace(repeated_as=tuple(others.values()), broken=broken)

    return [group[0] if len(group) == 1 else merged(group) for group in alike.values()]


JoinPath = list[Edge]
EdgesAt = Mapping[Table, Sequence[Edge]]


def join_paths(
    edges_at: EdgesAt,
    starts: Collection[Table],
    goal: Table,
    *,
    may_follow: Callable[[Table, Edge], bool] = lambda table, edge: True,
    only_shortest: bool = False,
) -> list[JoinPath]:
    """The paths from any of `starts` to `goal` that meet no table twice, shortest first.

    `may_follow` says whether a path may leave a table by an edge.
    """

    def tables_before(table: Table) -> Iterator[Table]:
        return (edge.other(table) for edge in edges_at.get(table, ()) if may_follow(edge.other(table), edge))

    to_goal = distances(tables_before, goal, MAX_HOPS, until=starts if only_shortest else ())
    within_reach = [start for start in starts if start in to_goal]
    longest = min((to_goal[start] for start in within_reach), default=0) if only_shortest else MAX_HOPS

    def extended(tables: list[Table], path: JoinPath) -> Iterator[JoinPath]:
        last = tables[-1]
        if last == goal:
            yield path
            return
        for edge in edges_at.get(last, ()):
            other = edge.other(last)
            can_arrive = other in to_goal and len(path) + 1 + to_goal[other] <= longest
            if can_arrive and other not in tables and may_follow(last, edge):
                yield from extended([*tables, other], [*path, edge])

    paths = (path for start in within_reach for path in extended([start], []))
    return sorted(islice(paths, MAX_PATHS if only_shortest else MAX_TRIED), key=len)


def connect(edges_at: EdgesAt, tables: Iterable[Table], keys: Collection[Column] = ()) -> list[list[JoinPath]]:
    """For each table that can be joined to those before it, the shortest paths that do so.

    The first path of each is the one to take: it joins on the most of `keys`.
    """
    reached: dict[Table, None] = {}
    choices = []
    for table in tables:
        starts = [other for other in reached if other.source == table.source]
        if starts and table not in reached and (paths := join_paths(edges_at, starts, table, only_shortest=True)):
            paths.sort(key=lambda path: -sum(own in keys for edge in path for own, _ in edge.pairs))
            choices.append(paths)
            reached |= dict.fromkeys(end for edge in paths[0] for end in (edge.from_table, edge.to_table))
        reached[table] = None
    return choices


def walk(start: Table, edges: Sequence[Edge]) -> list[tuple[Table, Edge]]:
    """The edges that hang together with `start`, in an order that can be joined, each with the table that it leaves."""
    tables, steps = [start], []
    for table in tables:
        for edge in edges:
            if table in (edge.from_table, edge.to_table) and edge.other(table) not in tables:
                tables.append(edge.other(table))
                steps.append((table, edge))
    return steps


def from_clause(start: Table, edges: Sequence[Edge], dialect: str) -> str:
    clauses = [f"FROM {quote_table(start, dialect)}"]
    for table, edge in walk(start, edges):
        clauses.append(f"JOIN {quote_table(edge.other(table), dialect)} ON {edge.condition(dialect)}")
    return " ".join(clauses)
