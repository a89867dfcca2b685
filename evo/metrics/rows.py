"""The FROM and WHERE of one aggregation. It grows as tables are needed, and holds each of its own rows once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from sqlglot import exp

from evo.errors import EvoError
from evo.graph.paths import Edge, JoinPath
from evo.graph.requirements import table_filters
from evo.metrics.applied import Required
from evo.metrics.compilation import Compilation
from evo.metrics.dimensions import Dimension
from evo.metrics.own_sql import with_aliases
from evo.metrics.routes import history_of, many_sides, meets_one, partitions_of, steps, tables_on
from evo.metrics.shard_unions import SHARD_DATE, ShardUnion, in_batches
from evo.ontology.names import Table
from evo.ontology.nodes import Constraint
from evo.sql.build import all_of, any_of, is_null, query_as, select, table_as, verbatim
from evo.sql.write import quote
from evo.wording import listed

Bind = Callable[[str], exp.Expr]  # From SQL over one table to the same SQL with its columns qualified.
RowTest = Callable[[Bind], exp.Expr]
# From some rows, a history and a way to read its table, to the test that picks the version of their time.
AsOf = Callable[["RowSet", Constraint, Table, Bind], exp.Expr]
_JoinIds = tuple[str, ...]


@dataclass
class Joined:
    """A table that is joined so that each row is to meet at most one of its rows."""

    edge: Edge
    table: Table
    alias: str
    keys: list[exp.Expr]  # Its own columns in the join.
    on: list[exp.Expr]
    tests: list[exp.Expr] = field(default_factory=list)  # What the WHERE clause asks of this table's rows alone.
    is_aggregated: bool = False  # An aggregate reads it.

    def sql(self, dialect: str, *further: exp.Expr) -> exp.Expr:
        return exp.Join(this=table_as(self.table, self.alias, dialect), on=all_of([*self.on, *further]), side="LEFT")


class _SemiJoin(NamedTuple):
    """Keeps the rows that meet at least one of `rows`, which lie on the many side of a join."""

    near_alias: str
    edge: Edge
    rows: "RowSet"


class RowSet:
    """The rows of `table` that the metric `owner` is computed on. With `may_repeat`, a join may repeat them.

    Of a sharded table it reads the `shards` given, or else those that its periods need.
    """

    def __init__(
        self,
        compilation: Compilation,
        table: Table,
        owner: str,
        *,
        via: Sequence[str] = (),
        as_of: AsOf | None = None,
        may_repeat: bool = False,
        shards: ShardUnion | None = None,
    ) -> None:
        self.table, self.owner, self.may_repeat = table, owner, may_repeat
        self._compilation, self._graph, self._dialect = compilation, compilation.graph, compilation.dialect
        self._via, self._as_of = via, as_of
        self._aliases: dict[_JoinIds, str] = {}
        self.alias = self._alias((), table.name)
        self.joined: dict[_JoinIds, Joined] = {}
        self._semi_joins: dict[_JoinIds, _SemiJoin] = {}
        self._further_joins: list[exp.Expr] = []
        self._tests: dict[str, exp.Expr] = {}  # By their text, since to sqlglot text that differs in case is equal.
        self._read: set[_JoinIds] = set()  # The tables that SQL has been bound to, since this was last emptied.
        self.own_tests: list[exp.Expr] = []  # Those that read no other table.
        self.obeyed: list[Required] = []
        self._shards = shards
        self._periods: list[tuple[RowTest, Dimension]] = []  # The tests of its dates.

    def path_to(self, dimension: Dimension) -> JoinPath:
        router = self._compilation.router
        if dimension.path is not None:
            return router.take(list(dimension.path))
        self._require_a_path(self.table, dimension.table, dimension.term)
        path = router.for_term(self.table, dimension.table, dimension.via, self._via, self._purpose(dimension.term))
        self._warn_of_drafts(path, dimension.table)
        return path

    def _warn_of_drafts(self, path: JoinPath, goal: Table) -> None:
        """A draft may be the right join if it is a shorter way, or joins the same columns to something else."""
        if not path:
            return
        router, first = self._compilation.router, path[0]
        for draft, length in router.drafts_towards(self.table, goal):
            is_a_rival = (draft.from_columns, draft.to_table) == (first.columns_of(self.table), first.other(self.table))
            if is_a_rival or length < len(path):
                self._compilation.account.warn("draft_join", draft.relation.id, router.about_draft(draft))

    def value(self, dimension: Dimension) -> exp.Expr:
        """A dimension as a value of each of these rows."""
        router, safe = self._compilation.router, self._compilation.router.safe_paths(self.table, dimension.table)
        if not safe and not self.may_repeat and dimension.path is None:
            self._require_a_path(self.table, dimension.table, dimension.term)
            asked = router.paths_via(self.table, dimension.table, self._compilation.request.via)
            self._refuse_split(dimension, (asked or router.shortest_paths(self.table, dimension.table))[0])
        path = self.path_to(dimension)
        if not self.may_repeat and not router.is_safe(self.table, path):
            self._refuse_split(dimension, path)
        return self._bind(path, dimension.term, (), dimension.sql)

    def aggregated(self, sql: str, term: str) -> exp.Expr:
        self._read.clear()
        bound = self._bind([], term, self._via, sql)
        for key in self._read - {()}:
            self.joined[key].is_aggregated = True
        return bound

    def require(self, test: RowTest, dimension: Dimension) -> None:
        """Keeps the rows that pass a test of a dimension. Where they meet several of its rows, one must pass."""
        self._require(test, self.path_to(dimension), dimension.term, ())

    def require_period(self, test: RowTest, date: Dimension) -> None:
        """As `require`, for a test of a date. It also narrows the shards that are read."""
        self.require(test, date)
        if date.table == self.table and not date.path:
            self._periods.append((test, date))

    def take_periods_of(self, other: "RowSet") -> None:
        for test, date in other._periods:
            self.require_period(test, date)

    def shards(self) -> ShardUnion | None:
        """The shards that have rows in the periods. The data is asked, since a row may be in a later day's shard."""
        family = self._compilation.families.get(self.table)
        if self._shards or not family:
            return self._shards
        if not self._periods:
            return ShardUnion(family, tuple(family.shards))
        needed: set[str] = set()
        for batch in in_batches(family):
            rows = RowSet(self._compilation.aside(), self.table, self.owner, via=self._via, shards=batch)
            rows.take_periods_of(self)
            starts = rows.select([self._compilation.column(self.alias, SHARD_DATE)], distinct=True)
            needed.update(str(start)[:10] for (start,) in self._compilation.ask(starts, len(batch.shards)))
        chosen = [shard for shard in family.shards if str(shard.start) in needed]
        return ShardUnion(family, tuple(chosen or family.shards[-1:]))  # With no rows, one still gives the columns.

    def source(self) -> exp.Expr:
        if union := self.shards():
            return self._compilation.named(verbatim(self._compilation.union(union)), self.alias)
        return table_as(self.table, self.alias, self._dialect)

    def obey(self, required: Iterable[Required]) -> None:
        """Applies these required filters, unless they are lifted."""
        for rule, table in self._kept(required):
            path = self._rule_path(self.table, table, rule.id, rule.via)
            self._require(partial(_bound, rule.filter), path, rule.id, rule.via)

    def obey_far_filters(self) -> None:
        """Joins each table whose filter holds everywhere, if a row leads to one of its rows. Joining applies it."""
        for rule in self._graph.constraints.values():
            table = self._graph.filter_table(rule) if rule.everywhere else None
            if not table or not self._compilation.router.safe_paths(self.table, table):
                continue
            if table == self.table:
                self.obey([(rule, table)])
            elif self._compilation.applied.holds(rule):
                path = self._rule_path(self.table, table, rule.id, rule.via)
                self._join(path)
                self._obey_joined(path, [(rule, table)])

    def add_join(self, source: exp.Expr, on: Sequence[exp.Expr]) -> None:
        self._further_joins.append(exp.Join(this=source, on=all_of(on)))

    def add_test(self, test: exp.Expr) -> None:
        self._tests.setdefault(test.sql(self._dialect), test)

    def select(self, outputs: Sequence[exp.Expr], groups: int = 0, distinct: bool = False) -> exp.Select:
        joins = [joined.sql(self._dialect) for joined in self.joined.values()]
        joins += [self._semi_join_sql(self._aliases[key], join) for key, join in self._semi_joins.items()]
        source, joins = self.source(), joins + self._further_joins
        return select(outputs, source, joins=joins, tests=list(self._tests.values()), groups=groups, distinct=distinct)

    def _kept(self, required: Iterable[Required]) -> list[Required]:
        kept = self._compilation.applied.kept(required)
        self.obeyed += kept
        return kept

    def _require(
        self, test: RowTest, path: JoinPath, term: str, via: Sequence[str], unless: exp.Expr | None = None
    ) -> None:
        """A row for which `unless` holds is kept, whatever the test says."""
        for index, (table, edge) in enumerate(steps(self.table, path)):
            key = _ids(path[: index + 1])
            if not meets_one(self._graph, table, edge, self.table) and key not in self._aliases:
                key = (*key, "any")
                if key not in self._semi_joins:
                    near, related = self._join(path[:index]), self._rows_beyond(edge, edge.other(table), term)
                    self._semi_joins[key] = _SemiJoin(near, edge, related)
                    self._alias(key, f"with_{related.table.name}")
                    self._say_join(table, edge, "any row of ")
                self._semi_joins[key].rows._require(test, path[index + 1 :], term, via)
                return
        self._join(path)
        self._read.clear()
        bound = test(partial(self._bind, path, term, via))
        if self._read == {_ids(path)}:
            (self.joined[_ids(path)].tests if path else self.own_tests).append(bound)
        self.add_test(any_of([bound, unless]) if unless else bound)

    def _rows_beyond(self, edge: Edge, table: Table, term: str) -> "RowSet":
        """The rows of a table on the many side of a join, with its own filters and its own part of the join."""
        rows = RowSet(self._compilation, table, term)
        rows.obeyed = self.obeyed
        for rule, _ in self._kept(edge.conditions):
            if len(self._graph.usage(rule).tables) > 1:
                join = f"The join of {edge.from_table} and {edge.to_table} needs {rule.filter}"
                raise EvoError(f"{join}, so `{term}` cannot filter through it.", "Write the SQL yourself.")
        own_conditions = [(rule, over) for rule, over in edge.conditions if over == table]
        rows.obey([*table_filters(self._graph, table), *own_conditions])
        rows.obey_far_filters()
        return rows

    def _semi_join_sql(self, alias: str, join: _SemiJoin) -> exp.Expr:
        near_alias, edge, rows = join
        near, pairs = edge.other(rows.table), _column_pairs(edge, rows.table)
        column = self._compilation.column
        keys = rows.select([column(rows.alias, own) for _, own in pairs], distinct=True)
        on: list[exp.Expr] = [column(near_alias, theirs).eq(column(alias, own)) for theirs, own in pairs]
        on += self._conditions([(rule, over) for rule, over in edge.conditions if over == near], {near: near_alias})
        return exp.Join(this=query_as(keys, alias, self._dialect), on=all_of(on))

    def _conditions(self, conditions: Iterable[Required], aliases: dict[Table, str]) -> list[exp.Expr]:
        """What follows a join's keys in ON."""

        def alias_of(rule: Constraint, over: Table, column: exp.Column) -> str:
            named = (table for table in aliases if table.name.lower() == column.table.lower())
            table = next(named, None) if column.table else over
            if table is None:
                cause = f"The join condition `{rule.id}` reads {column.table}, which is at neither end of its join."
                raise EvoError(cause, "Write it over the two tables alone.")
            return self._quote(aliases[table])

        return [
            with_aliases(rule.filter, self._dialect, rule.id, partial(alias_of, rule, over))
            for rule, over in self._kept(conditions)
        ]

    def _bind(self, path: JoinPath, term: str, via: Sequence[str], sql: str) -> exp.Expr:
        """SQL over the table at the end of a path, with each column qualified by its table's alias.

        A column may name another table, which is then joined, if each row meets at most one of its rows.
        """
        table = tables_on(self.table, path)[-1]
        catalog, router = self._graph.catalog(table.source), self._compilation.router

        def alias_of(column: exp.Column) -> str | None:
            named = catalog.table(column.table, column.db, column.catalog) if column.table else table
            if column.table.lower() == table.name.lower() and not column.db:
                named = table
            if not named:
                return None
            if router.safe_paths(table, named):
                whole = [*path, *self._rule_path(table, named, term, via)]
            elif named == self.table:
                whole = []
            else:
                cause = f"`{term}` reads {named}, but no join leads from a row of {table} to just one of its rows."
                raise EvoError(cause, "Map the term on the table at the many side of the join.")
            read = self._read | {_ids(whole)}
            alias = self._join(whole)
            self._read = read  # Joining binds SQL of its own.
            return self._quote(alias)

        return with_aliases(sql, self._dialect, term, alias_of)

    def _join(self, path: JoinPath) -> str:
        """Joins the tables along a path, and returns the last one's alias. Rows that meet nothing stay, with NULLs."""
        column = self._compilation.column
        for index, (near, edge) in enumerate(steps(self.table, path)):
            key, table = _ids(path[: index + 1]), edge.other(near)
            if key in self._aliases:
                continue
            near_alias, alias, pairs = self._aliases[key[:-1]], self._alias(key, table.name), _column_pairs(edge, table)
            on: list[exp.Expr] = [column(near_alias, theirs).eq(column(alias, own)) for theirs, own in pairs]
            on += self._conditions(edge.conditions, {near: near_alias, table: alias})
            partitions = partitions_of(self._graph, self.table, edge, table)
            on += self._conditions(partitions, {self.table: self.alias, table: alias})
            on += self._version(edge, table, alias)
            self.joined[key] = Joined(edge, table, alias, [column(alias, own) for _, own in pairs], on)
            self._say_join(near, edge)
            self._obey_joined(path[: index + 1], table_filters(self._graph, table))
        return self._aliases[_ids(path)]

    def _version(self, edge: Edge, table: Table, alias: str) -> list[exp.Expr]:
        """The test that picks one row of a history, unless the join has its own."""
        history = history_of(self._graph, edge, table)
        if not history:
            return []
        tested = (column for rule, _ in edge.conditions for column in self._graph.usage(rule).columns)
        if any(column.table == table and column.name.lower() in map(str.lower, history.valid) for column in tested):
            return []
        if not self._compilation.applied.applies(history):
            return []
        if not self._as_of:
            cause = f"{table} holds versions, and `{self.owner}` has no time at which to pick one."
            raise EvoError(cause, "Write the SQL yourself.")
        bind = partial(with_aliases, dialect=self._dialect, owner=history.id, alias_of=lambda _: self._quote(alias))
        return [self._as_of(self, history, table, bind)]

    def _obey_joined(self, path: JoinPath, required: Iterable[Required]) -> None:
        """Applies a joined table's filters. A row that met none of its rows is kept."""
        joined = self.joined[_ids(path)]
        for rule, tested in self._kept(required):
            whole = [*path, *self._rule_path(joined.table, tested, rule.id, rule.via)]
            is_to_one = self._compilation.router.is_safe(joined.table, whole[len(path) :])
            is_absent = is_null(joined.keys[0]) if is_to_one else None
            self._require(partial(_bound, rule.filter), whole, rule.id, rule.via, unless=is_absent)

    def _rule_path(self, start: Table, goal: Table, rule: str, via: Sequence[str]) -> JoinPath:
        self._require_a_path(start, goal, rule)
        return self._compilation.router.for_rule(start, goal, via, self._via, self._purpose(rule))

    def _require_a_path(self, start: Table, goal: Table, term: str) -> None:
        if not self._compilation.router.reaches(start, goal):
            cause = f"No known join leads from {start}, where `{self.owner}` is, to {goal}, where `{term}` is."
            drafts = self._compilation.router.about_drafts(start, goal)
            raise EvoError(cause, f"Add the join to the ontology, or write the SQL yourself.{drafts}")

    def _refuse_split(self, dimension: Dimension, path: JoinPath) -> None:
        many = many_sides(self._graph, self.table, path)
        terms = (self._graph.terms[mapping.term] for mapping in self._graph.mappings_at.get(many[-1], ()))
        there = [term.id for term in terms if term.kind in ("metric", "measure")]
        cause = (
            f"`{self.owner}` cannot be split by `{dimension.term}`: a row of {self.table} meets several rows of "
            f"{many[-1]}, and would be counted once for each."
        )
        if path in self._compilation.router.paths_via(self.table, dimension.table, self._compilation.request.via):
            way = ", ".join(table.name for table in tables_on(self.table, path))
            cause = f"The path that `via` asks for ({way}) repeats rows. {cause}"
        fix = (
            f"Use a metric that is computed on {many[-1]}{f', such as {listed(there, 4)}' if there else ''}. "
            f"A condition on `{dimension.term}` is no way round it: that takes whole rows of {self.table}."
        )
        raise EvoError(cause, fix + self._compilation.router.about_drafts(self.table, dimension.table))

    def _purpose(self, term: str) -> str:
        return f"from `{self.owner}` to `{term}`"

    def _say_join(self, near: Table, edge: Edge, which: str = "") -> None:
        columns = " and ".join(theirs for theirs, _ in _column_pairs(edge, edge.other(near)))
        self._compilation.account.say("Joins", f"{near.name}.{columns} to {which}{edge.other(near).name}")
        if edge.broken:
            self._compilation.account.warn("broken_join", edge.broken.id, edge.broken.statement)

    def _quote(self, name: str) -> str:
        return quote(name, self._dialect)

    def _alias(self, key: _JoinIds, name: str) -> str:
        """Gives the table that these joins lead to an alias that no other has."""
        taken = {alias.lower() for alias in (*self._aliases.values(), *self._compilation.shadowing)}
        options = (name, *(f"{name[:20]}_{number}" for number in range(2, len(taken) + 3)))
        return self._aliases.setdefault(key, next(option for option in options if option.lower() not in taken))


def unqualified(sql: str) -> exp.Expr:
    """The `Bind` for SQL that is only analysed."""
    return verbatim(f"({sql}\n)")


def _ids(path: JoinPath) -> _JoinIds:
    return tuple(edge.relation.id for edge in path)


def _column_pairs(edge: Edge, far: Table) -> list[tuple[str, str]]:
    """A join's columns, with those of `far` second."""
    pairs = list(zip(edge.from_columns, edge.to_columns))
    return pairs if far == edge.to_table else [(end, start) for start, end in pairs]


def _bound(sql: str, bind: Bind) -> exp.Expr:
    return bind(sql)
