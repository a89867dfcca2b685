"""`wrong_table`: the query reads a copy of the table that the team uses."""

from collections.abc import Iterator

from evo.checks.query import CheckedQuery, SqlWarning
from evo.graph.describe import reason
from evo.sql.write import quote_table


def wrong_table(query: CheckedQuery) -> Iterator[SqlWarning]:
    for main, input, _ in query.analysis.reads:
        table = input.shard or main  # A rule may prefer one shard to another.
        if found := query.served.graph.wrong_tables.get(table) or query.graph.wrong_tables.get(main):
            rule, right = found
            fix = (
                f"Read {quote_table(right, query.dialect)} in place of {table}, unless the question asks for that copy."
            )
            yield SqlWarning(f"{reason(rule)} {fix}", rule.id)
