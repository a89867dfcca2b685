"""`broken_join`: the query uses a join that had stopped matching at the last probe."""

from collections.abc import Iterator

from evo.checks.query import CheckedQuery, SqlWarning


def broken_join(query: CheckedQuery) -> Iterator[SqlWarning]:
    joined = set(map(frozenset, query.analysis.usage.joins))
    edges = (edge for table in query.analysis.tables for edge in query.graph.edges_at.get(table, ()))
    findings = {edge.broken.id: edge.broken for edge in edges if edge.broken and edge.joined_columns <= joined}
    for finding in findings.values():
        yield SqlWarning(finding.statement, finding.id)
