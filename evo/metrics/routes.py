"""Choosing the joins from a metric's table to another. Two paths mean two answers, so one must be chosen."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, partial
from itertools import pairwise

from evo.errors import EvoError
from evo.graph.graph import Graph
from evo.graph.paths import MAX_PATHS, Edge, JoinPath, join_paths
from evo.ontology.names import Role, Table, part_id
from evo.ontology.nodes import Constraint


class UnusedViaError(EvoError):
    def __init__(self, name: str) -> None:
        super().__init__(f"No join path of this request passes `{name}`.", "Correct it, or remove it from `via`.")
        self.name = name


def histories(graph: Graph, table: Table) -> list[Constraint]:
    rules = graph.constraints_of(graph.table_terms[table].id) if table in graph.table_terms else ()
    return [rule for rule in rules if rule.kind == "history"]


def history_of(graph: Graph, edge: Edge, table: Table) -> Constraint | None:
    """The rule by which a table holds versions of the thing that this join leads to."""
    joined = {name.lower() for name in edge.columns_of(table)}
    return next((rule for rule in histories(graph, table) if joined.issuperset(map(str.lower, rule.columns))), None)


def partitions_of(graph: Graph, start: Table, edge: Edge, far: Table) -> list[tuple[Constraint, Table]]:
    """The conditions by which a later join of a path stays in the partition of the path's start, as in MetricFlow."""
    if start in (edge.from_table, edge.to_table):
        return []
    rules = graph.conditions_of_join(far, edge.columns_of(far), start)
    return [(rule, over) for rule, over in rules if f":{Role.PARTITIONS}." in rule.id]


def meets_one(graph: Graph, table: Table, edge: Edge, start: Table | None = None) -> bool:
    """Whether a row of this table meets at most one row over a join, once the join has all its conditions.

    `start` is where the path began, if that is known.
    """
    far = edge.other(table)
    if start and partitions_of(graph, start, edge, far):
        return True
    return not graph.join_repeats(edge, table) or history_of(graph, edge, far) is not None


def many_sides(graph: Graph, start: Table, path: Sequence[Edge]) -> list[Table]:
    """The tables on a path at which rows multiply."""
    return [edge.other(table) for table, edge in steps(start, path) if not meets_one(graph, table, edge, start)]


def steps(start: Table, path: Sequence[Edge]) -> list[tuple[Table, Edge]]:
    """Each join of a path, with the table that it leaves."""
    return list(zip(tables_on(start, path), path))


def tables_on(start: Table, path: Sequence[Edge]) -> list[Table]:
    tables = [start]
    for edge in path:
        tables.append(edge.other(tables[-1]))
    return tables


def tables_behind(graph: Graph, view: Table) -> list[Table]:
    """If this is a view, the tables of its schema that it widens or narrows, going by their columns.

    A team's models may all be views, so a view does not lose to just any table.
    """

    def is_view(table: Table) -> bool:
        return any(mapping.view for mapping in graph.mappings_at.get(table, ()))

    if not is_view(view):
        return []
    columns = graph.catalog(view.source).columns
    own = set(columns.get(view, ()))
    beside = (table for table in columns if table.parts[:-1] == view.parts[:-1] and columns[table])
    return [
        table
        for table in beside
        if (own.issubset(columns[table]) or own.issuperset(columns[table])) and not is_view(table)
    ]


def is_stand_in(graph: Graph, table: Table) -> bool:
    """Whether a table is a view or a copy of another."""
    is_a_copy = table in graph.wrong_tables or part_id(table.id, "copy") in graph.relations
    return is_a_copy or bool(tables_behind(graph, table))


class Router:
    """Chooses the paths of one request. A name in `via` is the id of a join, of its key column or of a table.

    `asked` settles ties. `insisted` holds those of its names that no path would otherwise pass.
    """

    def __init__(self, graph: Graph, asked: Collection[str], insisted: Collection[str] = ()) -> None:
        self._graph, self._asked, self._insisted = graph, asked, insisted
        self._passed: set[str] = set()
        self.safe_paths = cache(self._safe_paths)
        self.shortest_paths = cache(self._shortest_paths)

    @property
    def ignored(self) -> list[str]:
        return [name for name in self._asked if name not in self._passed]

    def is_safe(self, start: Table, path: JoinPath) -> bool:
        return not many_sides(self._graph, start, path)

    def reaches(self, start: Table, goal: Table) -> bool:
        return bool(self.shortest_paths(start, goal))

    def paths_via(self, start: Table, goal: Table, via: Collection[str]) -> list[JoinPath]:
        """The paths that pass any of these names, the shortest first."""
        paths = self._all_paths(start, goal) if via else []
        return sorted((path for path in paths if self._names(path).intersection(via)), key=len)

    def drafts_towards(self, start: Table, goal: Table) -> list[tuple[Edge, int]]:
        """The table's own draft joins that would lead to the goal, each with the length of that path."""
        found = []
        for edge in self._graph.draft_edges.get(start, ()):
            onward = [[]] if edge.to_table == goal else self.safe_paths(edge.to_table, goal)
            onward = [path for path in onward if start not in tables_on(edge.to_table, path)]
            if onward:
                found.append((edge, 1 + min(map(len, onward))))
        return found

    def about_drafts(self, start: Table, goal: Table) -> str:
        """For an error: a line for each draft that may be the join that was meant."""
        return "".join(f"\n{self.about_draft(edge)}" for edge, _ in self.drafts_towards(start, goal)[:MAX_PATHS])

    def about_draft(self, edge: Edge) -> str:
        condition = edge.condition(self._graph.dialect(edge.from_table.source))
        return f"The join {condition} is a draft, and was not used. Make `{edge.relation.id}` active, or reject it."

    def take(self, path: JoinPath) -> JoinPath:
        self._passed |= self._names(path)
        return path

    def for_term(self, start: Table, goal: Table, own: Sequence[str], usual: Sequence[str], purpose: str) -> JoinPath:
        """The path to a dimension. `own` is its recorded default, and `usual` that of the metric and its table."""
        if self._insisted:
            paths = self._all_paths(start, goal)
            if any(self._names(path).intersection(self._insisted) for path in paths):
                return self._only(
                    start, self._plainest(start, self._passing(paths, self._asked)), [own, usual], purpose
                )
        paths = self.safe_paths(start, goal) or self._all_paths(start, goal)
        plainest = self._plainest(start, paths)
        is_settled_by_request = len(self._passing(plainest, self._asked)) < len(plainest)
        if not is_settled_by_request:
            # The metric's default may be meant for another dimension, so it takes a detour only by its last join.
            ending_as_usual = [path for path in paths if self._join_names(path[-1:]).intersection(usual)]
            plainest = self._plainest(start, self._passing(paths, own) if own else ending_as_usual or paths)
        return self._only(start, plainest, [self._asked, usual], purpose)

    def for_rule(self, start: Table, goal: Table, own: Sequence[str], usual: Sequence[str], purpose: str) -> JoinPath:
        """The path to the table of a filter. What a metric means must not change with the request's dimensions."""
        paths = self.safe_paths(start, goal) or self._all_paths(start, goal)
        spelt_out = [path for path in paths if all(set(edge.ids).intersection(own) for edge in path)]
        plainest = self._plainest(start, spelt_out or self._passing(paths, own))
        return self._only(start, plainest, [usual, self._asked], purpose)

    def _safe_paths(self, start: Table, goal: Table) -> list[JoinPath]:
        """The paths by which a row meets at most one row of the goal."""
        may_follow = partial(meets_one, self._graph, start=start)
        return join_paths(self._graph.edges_at, [start], goal, may_follow=may_follow)

    def _shortest_paths(self, start: Table, goal: Table) -> list[JoinPath]:
        return join_paths(self._graph.edges_at, [start], goal, only_shortest=True)

    def _all_paths(self, start: Table, goal: Table) -> list[JoinPath]:
        """A search stops after so many paths, so the safe and the shortest are sought apart."""
        others = join_paths(self._graph.edges_at, [start], goal)
        paths = (*self.safe_paths(start, goal), *self.shortest_paths(start, goal), *others)
        return list({tuple(edge.relation.id for edge in path): path for path in paths}.values())

    def _plainest(self, start: Table, paths: list[JoinPath]) -> list[JoinPath]:
        """Of these paths, those that no other beats."""

        def repeats(path: JoinPath) -> bool:
            return not self.is_safe(start, path)

        def has_a_stand_in(path: JoinPath) -> bool:
            return any(is_stand_in(self._graph, table) for table in tables_on(start, path)[1:-1])

        def shared_parents(path: JoinPath) -> int:
            """Going up to a table and down to another relates rows that only have that parent in common."""
            ups = [meets_one(self._graph, table, edge) for table, edge in steps(start, path)]
            return sum(up and not next_up for up, next_up in pairwise(ups))

        def goes_against_a_key(path: JoinPath) -> bool:
            return any(table != edge.from_table for table, edge in steps(start, path))

        for flaw in (repeats, has_a_stand_in, shared_parents):
            paths = _least(paths, flaw)
        paths = [path for path in paths if not any(_is_in_another_layer(start, path, other) for other in paths)]
        ways = [set(tables_on(start, path)) for path in paths]
        paths = [path for path, way in zip(paths, ways) if not any(other < way for other in ways)]
        return paths if any(map(repeats, paths)) else _least(paths, goes_against_a_key)

    def _passing(self, paths: list[JoinPath], via: Collection[str]) -> list[JoinPath]:
        return _least(paths, lambda path: -len(self._names(path).intersection(via)))

    def _only(
        self, start: Table, paths: list[JoinPath], preferences: Iterable[Collection[str]], purpose: str
    ) -> JoinPath:
        for via in preferences:
            paths = self._passing(paths, via)
        if len(paths) == 1:
            return self.take(paths[0])
        dialect = self._graph.dialect(paths[0][0].from_table.source)
        lines = []
        for path in paths[:MAX_PATHS]:
            own = [edge.relation.id for edge in path if not all(edge in other for other in paths)]
            lines.append(f"\n  via {', '.join(own)}: {', then '.join(edge.condition(dialect) for edge in path)}")
        fix = f"Choose one with `via`, or record it as `via` on the metric:{''.join(lines)}"
        raise EvoError(
            f"Several join paths fit {purpose}.", fix + self.about_drafts(start, tables_on(start, paths[0])[-1])
        )

    def _names(self, path: JoinPath) -> set[str]:
        relations = (relation for edge in path for relation in edge.relations)
        return self._join_names(path) | {name for relation in relations for name in (relation.from_, relation.to)}

    def _join_names(self, path: JoinPath) -> set[str]:
        keys = (self._graph.column_terms.get(key) for edge in path for key, _ in edge.pairs)
        return {id for edge in path for id in edge.ids} | {term.id for term in keys if term}


def _least(paths: list[JoinPath], score: Callable[[JoinPath], int]) -> list[JoinPath]:
    least = min(map(score, paths), default=0)
    return [path for path in paths if score(path) == least]


def _is_in_another_layer(start: Table, path: JoinPath, other: JoinPath) -> bool:
    """Whether a path joins on the same columns as another, but by tables outside the schema of its start."""

    def keys(edges: JoinPath) -> list[tuple[tuple[str, ...], ...]]:
        return [(edge.from_columns, edge.to_columns) for edge in edges]

    def stays(edges: JoinPath) -> bool:
        return all(table.parts[:-1] == start.parts[:-1] for table in tables_on(start, edges))

    return keys(path) == keys(other) and stays(other) and not stays(path)
