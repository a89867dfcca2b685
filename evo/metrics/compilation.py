"""What the steps of compiling one request share."""

import re
from collections.abc import Collection, Sequence
from copy import copy
from typing import Any

from sqlglot import exp

from evo.graph.served import Served
from evo.metrics.account import Account
from evo.metrics.applied import Applied
from evo.metrics.request import MetricRequest
from evo.metrics.routes import Router
from evo.metrics.shard_unions import Family, ShardUnion
from evo.metrics.team_calendar import TeamCalendar
from evo.ontology.names import Table
from evo.sql.build import column_of, named, verbatim
from evo.sql.dates import SqlDates


class Compilation:
    def __init__(self, served: Served, source: str, request: MetricRequest, insisted: Collection[str] = ()) -> None:
        self.served, self.source, self.request = served, source, request
        self.graph = served.graph
        self.dialect = self.graph.dialect(source)
        self.dates = SqlDates(self.dialect)
        self.calendar = TeamCalendar.of(self.graph, source)
        self.router = Router(self.graph, request.via, insisted)
        self.applied = Applied(self.graph, request.lift)
        self.account = Account()
        self.families: dict[Table, Family] = {}  # The sharded tables whose shards are read as one, by the main shard.
        self.over_snapshots: dict[str, str] = {}  # The terms that take several snapshots of a table, each with how.
        # The headings, if the query sorts or tests its groups. There, on some engines, they hide a table of their name.
        self.shadowing: Sequence[str] = ()
        self._ctes: dict[str, exp.Expr] = {}
        self._unions: dict[str, ShardUnion] = {}
        self._answers: dict[str, list[tuple[Any, ...]]] = {}

    def aside(self) -> "Compilation":
        """For a question to the source, of which the reply is to say nothing."""
        other = copy(self)
        other.applied, other.account = Applied(self.graph, self.request.lift), Account()
        return other

    def with_request(self, request: MetricRequest) -> "Compilation":
        """For a part of the same query, to which the request's dimensions have other names."""
        other = copy(self)
        other.request = request
        return other

    def ask(self, query: exp.Select, most: int = 1) -> list[tuple[Any, ...]]:
        """The first rows of a question about the data. Raises `QueryError` if the source gives none."""
        sql = self.with_ctes(query.limit(most)).sql(self.dialect)
        if sql not in self._answers:
            self._answers[sql] = self.served.query(self.source, sql, most).rows
        return self._answers[sql]

    def cte(self, name: str, query: exp.Expr) -> str:
        """Adds a query to the WITH clause unless it is there, and returns its name."""
        for known, other in self._ctes.items():
            if other.sql(self.dialect) == query.sql(self.dialect):
                return known
        alike = sum(known.rstrip("0123456789") == f"evo_{name}" for known in self._ctes)
        full = f"evo_{name}{alike + 1 if alike else ''}"
        self._ctes[full] = query
        return full

    def union(self, union: ShardUnion) -> str:
        """The name of the CTE that holds these shards. It gets its columns from the query that reads it."""
        known = (name for name, other in self._unions.items() if other == union)
        name = next(known, f"evo_shards{len(self._unions) + 1}")
        self._unions[name] = union
        return name

    def with_ctes(self, query: exp.Select) -> exp.Select:
        """The query, with the CTEs that it reads."""
        text = query.sql(self.dialect)
        needed: list[exp.Expr] = []
        for name, cte in reversed(self._ctes.items()):
            if name in text:
                text += cte.sql(self.dialect)
                needed.insert(0, exp.CTE(this=cte.copy(), alias=exp.TableAlias(this=verbatim(name))))
        for name, union in self._unions.items():
            if re.search(rf"\b{name}\b", text):
                needed.insert(0, exp.CTE(this=union.query(text), alias=exp.TableAlias(this=verbatim(name))))
        whole = query.copy()
        if needed:
            whole.set("with_", exp.With(expressions=needed))
        return whole

    def column(self, alias: str, name: str) -> exp.Expr:
        return column_of(alias, name, self.dialect)

    def named(self, value: exp.Expr, name: str) -> exp.Expr:
        return named(value.copy(), name, self.dialect)
