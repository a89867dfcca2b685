"""`deprecated_table`: the query reads a table that is described as deprecated, or that looks like an old copy."""

import re
from collections.abc import Iterator

from evo.checks.query import CheckedQuery, SqlWarning
from evo.graph.describe import clip
from evo.ontology.names import Table, part_id
from evo.ontology.nodes import Relation
from evo.sql.write import quote_table
from evo.text.deprecation import is_deprecated
from evo.text.identifiers import words

_KEPT_UP = {"snap", "snapshot"}  # Such a table looks like a copy, and is how the past is meant to be read.


def deprecated_table(query: CheckedQuery) -> Iterator[SqlWarning]:
    graph = query.served.graph  # One shard may be deprecated while the others are not.
    settled = {*graph.wrong_tables, *(right for _, right in graph.wrong_tables.values())}
    for family, input, _ in query.analysis.reads:
        table = input.shard or family
        if table in settled or not (term := graph.table_terms.get(table) or graph.table_terms.get(family)):
            continue
        copy = graph.relations.get(part_id(term.id, "copy"))
        main = next(iter(graph.tables_of([copy.to])), None) if copy else None
        if is_deprecated(term.definition):
            cause, node = f'{table} is deprecated: "{clip(term.definition, 200)}"', term.id
            main = _named_in(query, term.definition, table) or main
        elif copy and _is_stale(query, table, copy):
            cause, node = clip(copy.statement), copy.id
        else:
            continue
        if main is None:
            yield SqlWarning(f"{cause} Find the table that is in use with browse.", node)
        elif main not in query.analysis.tables:  # With both, the query compares them or puts them together.
            fix = f"Read {quote_table(main, query.dialect)} in its place, unless the question asks for this one."
            yield SqlWarning(f"{cause} {fix}", node)


def _is_stale(query: CheckedQuery, table: Table, copy: Relation) -> bool:
    """The probe also links shards and versions, and says which are old only in its statement."""
    is_history = not _KEPT_UP.isdisjoint(words(table.name)) or query.rules_and_drafts("history", copy.from_)
    return "old copy" in copy.statement and not is_history


def _named_in(query: CheckedQuery, text: str, table: Table) -> Table | None:
    """The other table that a description points to."""
    for written in re.findall(r"(?i)\b(?:use|see|by|of|to|with)\s+(?:the\s+)?[`'\"]?([\w.]*\w)", text):
        schema, _, name = written.rpartition(".")
        found = query.catalog.table(name, schema or table.schema) or query.catalog.table(name, schema)
        if found and found != table and found in query.graph.table_terms:
            return found
    return None
