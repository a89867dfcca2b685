"""A query under check, and the few questions that the checks may put to its source."""

import time
from functools import cache, cached_property
from typing import NamedTuple

from evo.errors import QueryError, UnreachableError
from evo.graph.families import by_family
from evo.graph.graph import Graph
from evo.graph.served import Served
from evo.graph.sharded import is_wildcard
from evo.ontology.names import Column, Table
from evo.ontology.nodes import Constraint, ConstraintKind
from evo.sources.protocol import Rows
from evo.sql.analysis import Analysis, Select
from evo.sql.reader import analyze_uncached
from evo.sql.restate import restated
from evo.sql.write import quote, quote_table

ASKING_SECONDS = 3.0
QUESTION_SECONDS = 2.0  # So that one slow question leaves time for the other checks.


class SqlWarning(NamedTuple):
    message: str
    node: str


def draft_note(rule: Constraint) -> str:
    """What a warning says last, if its rule is only a draft."""
    return " This rule is a draft, which nobody has confirmed." if rule.status == "draft" else ""


def _by_family(served: Served) -> Graph:
    return by_family(served.graph)


class CheckedQuery:
    def __init__(
        self, served: Served, source: str, sql: str, gave_rows: bool = False, heeds_drafts: bool = False
    ) -> None:
        self.served, self.source, self.sql, self.gave_rows = served, source, sql, gave_rows
        self.graph = served.cached(_by_family)
        self.catalog = self.graph.catalog(source)
        self.dialect = self.catalog.dialect
        self._statuses = ("active", "draft") if heeds_drafts else ("active",)
        self._seconds_left = ASKING_SECONDS
        self.ask = cache(self._ask)

    @cached_property
    def analysis(self) -> Analysis:
        """Over the names that the ontology knows, with the main shard in place of any other."""
        return analyze_uncached(self.sql, self.catalog)

    @cached_property
    def live(self) -> Analysis:
        """Over the names that the source has, which may be more."""
        return analyze_uncached(self.sql, self.served.sources[self.source].catalog)

    def stored(self, table: Table) -> list[Table]:
        """What the query reads as this table of its analysis: the table itself, or some of its shards."""
        inputs = (input for read, input, _ in self.analysis.reads if read == table)
        return list(dict.fromkeys(input.shard or table for input in inputs)) or [table]

    def as_read(self, column: Column) -> Column:
        """A column of its analysis, as a warning names it."""
        return self.stored(column.table)[0].column(column.name)

    def rows_of(self, column: Column) -> str:
        """What follows FROM in a question about a column's values. Its alias is `t`."""
        tables = [quote_table(table, self.dialect) for table in self.stored(column.table)]
        if len(tables) == 1:
            return f"{tables[0]} t"
        selects = (f"SELECT t.{quote(column.name, self.dialect)} FROM {table} t" for table in tables)
        return f"({' UNION ALL '.join(selects)}) t"

    def rules_and_drafts(self, kind: ConstraintKind, term: str) -> list[Constraint]:
        """The constraints of a kind on a term, the active ones first. Drafts come only if the query heeds them."""
        owners = [term, *(mapping.id for mapping in self.graph.mappings_of(term))]
        drafts = (rule for id in owners for rule in self.graph.drafts_on.get(id, ()))
        rules = (*self.graph.constraints_of(term), *drafts)
        return [rule for rule in rules if rule.kind == kind and rule.status in self._statuses]

    def finds_rows(self, select: Select) -> bool | None:
        """Whether a SELECT that was made from parts of the query has any row. None if that cannot be told."""
        sql = restated(select, self.dialect)
        answer = self.ask(f"{sql} LIMIT 1") if sql else None
        return None if answer is None else bool(answer.rows)

    def _ask(self, sql: str, max_rows: int = 1) -> Rows | None:
        """None if the source gives no answer in the time that is left for this query's checks."""
        if any(input.shard and is_wildcard(input.shard) for _, input, _ in self.analysis.reads):
            return None  # A question would lack the query's `_TABLE_SUFFIX`, and so be billed for every shard.
        started = time.monotonic()
        try:
            # A round compares replies, so there they must not depend on the clock.
            if self.served.memo:
                return self.served.query(self.source, sql, max_rows)
            if self._seconds_left > 0:
                return self.served.sources[self.source].query(sql, max_rows, min(self._seconds_left, QUESTION_SECONDS))
        except (QueryError, UnreachableError):
            pass
        finally:
            self._seconds_left -= time.monotonic() - started
        return None
