"""SQL over kept results. They become a source with a small ontology of its own, so the usual checks run on it."""

from collections.abc import Iterator, Mapping

from sqlglot import exp

from evo.checks.result import run_checked
from evo.errors import QueryError
from evo.graph.served import Served
from evo.ontology.codec import decode
from evo.ontology.names import Table
from evo.ontology.nodes import FAMILIES, Join, Node, Relation
from evo.ontology.short.expand import expand
from evo.reply import Reply
from evo.results.database import RESULTS, sources_of
from evo.results.store import has_result_name, is_result_name, no_such_result
from evo.results.table import ResultTable, inherited_warnings
from evo.sql.catalog import Catalog
from evo.sql.parse import parse_query
from evo.sql.reader import analyze_uncached

_CHECKS = ("fan_out", "day_boundary", "text_as_number", "unknown_value")


def is_for_results(served: Served, source: str | None, sql: str) -> bool:
    """Whether the source is the kept results. With none named: whether the SQL reads a name that only they have."""
    if RESULTS in served.sources or source not in (None, RESULTS):
        return False
    if source:
        return True
    try:
        names = set(filter(is_result_name, _tables_read(sql))) if has_result_name(sql) else set()
    except QueryError:
        return False
    if not names:
        return False
    stored = (info.table.name.lower() for name in served.sources for info in served.sources[name].tables())
    return names.isdisjoint(stored)


def run_on_results(served: Served, sql: str) -> Reply:
    names = _tables_read(sql)
    tables = served.results.named_in(" ".join(names))
    if unknown := sorted(names - tables.keys()):
        if is_result_name(unknown[0]):
            raise no_such_result(unknown[0])
        fix = "Query it in its own source first, and then use the name of that result, such as r1."
        raise QueryError(f"`{unknown[0]}` is no result.", fix)
    catalog = Catalog("duckdb", {Table(RESULTS, name): table.columns for name, table in tables.items()}, {})
    nodes = [*_described(tables), *_joins(sql, catalog)]
    with sources_of(tables, served.config.limits.seconds) as sources:
        return run_checked(served.over(sources, nodes), RESULTS, sql, _CHECKS, warned=inherited_warnings(tables))


def _tables_read(sql: str) -> set[str]:
    """The names, in lower case, that it reads and does not define."""
    tree = parse_query(sql, "duckdb")
    defined = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    return {table.name.lower() for table in tree.find_all(exp.Table) if table.name} - defined


def _described(tables: Mapping[str, ResultTable]) -> Iterator[Node]:
    for name, table in tables.items():
        file = {"source": RESULTS, "table": name, "columns": dict(zip(table.columns, table.types))}
        yield from (decode(FAMILIES[item.family], item.fields) for item in expand(file))


def _joins(sql: str, catalog: Catalog) -> Iterator[Relation]:
    """Each join that the query makes, as one that may repeat rows at either end. The data is asked whether it does."""
    ends: dict[tuple[Table, Table, int], list[tuple[str, str]]] = {}
    for number, select in enumerate(analyze_uncached(sql, catalog).selects):
        for one, other in (pair for join in select.joins for pair in join.pairs):
            if one.stored and other.stored:
                start, end = sorted((one.stored, other.stored))
                ends.setdefault((start.table, end.table, number), []).append((start.name, end.name))
    for (start_table, end_table, number), pairs in ends.items():
        own, others = zip(*pairs)
        join = Join(from_columns=own, to_columns=others, cardinality="many_to_many")
        id = f"{start_table.name}:join.{end_table.name}" + (f".{number}" if number else "")
        yield Relation(id=id, type="association", from_=start_table.id, to=end_table.id, join=join)
