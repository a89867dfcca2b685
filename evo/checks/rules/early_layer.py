"""`early_layer`: rows of a raw or staging table are added up or counted, though the table has a curated form."""

from collections.abc import Iterator

from evo.checks.query import CheckedQuery, SqlWarning
from evo.checks.sums import totalled_tables
from evo.graph.layers import passed_over
from evo.graph.served import Served
from evo.ontology.names import Role, Table, part_id
from evo.sql.write import quote_table
from evo.text.deprecation import is_deprecated


def early_layer(query: CheckedQuery) -> Iterator[SqlWarning]:
    graph = query.graph
    for table in (table for select in query.analysis.selects for table in totalled_tables(select)):
        term = graph.table_terms.get(table)
        if not term or (link := part_id(term.id, Role.LAYER)) not in graph.relations:
            continue
        curated = query.served.cached(_passed_over).get(table)
        has_its_own_warning = table in graph.wrong_tables or is_deprecated(term.definition)
        # With both, the query compares them.
        if curated and curated not in query.analysis.tables and not has_its_own_warning:
            cause = f"{table} looks like an earlier form of {curated}, so it may hold duplicates or uncleaned rows."
            fix = f"Read {quote_table(curated, query.dialect)} in its place, unless the question asks for this one."
            yield SqlWarning(f"{cause} {fix}", link)


def _passed_over(served: Served) -> dict[Table, Table]:
    return passed_over(served.graph)
