"""Testing on the data that joins repeat no row. A key may have started to repeat, or a condition may be missing."""

from sqlglot import exp

from evo.errors import EvoError, QueryError
from evo.graph.served import Served
from evo.metrics.compilation import Compilation
from evo.metrics.rows import Joined, RowSet
from evo.ontology.names import Table
from evo.sql.build import call, count_rows, is_not_null, is_null, number, select, table_as
from evo.sql.capabilities import capabilities_of
from evo.wording import count


def refuse_repeats(compilation: Compilation, rows: RowSet) -> None:
    dialect, earlier = compilation.dialect, list[exp.Expr]()
    source = rows.source()
    for joined in rows.joined.values():
        try:
            if not rows.may_repeat and not _has_unique_key(compilation, joined):
                own = compilation.ask(select([count_rows()], source, joins=earlier, tests=rows.own_tests))
                joins = [*earlier, joined.sql(dialect, *joined.tests)]
                if compilation.ask(select([count_rows()], source, joins=joins, tests=rows.own_tests)) != own:
                    raise _repeated(rows, joined)
        except QueryError:
            message = f"It could not be tested that each row meets at most one row of {joined.table}."
            compilation.account.warn("fan_out", joined.edge.relation.id, message)
        earlier.append(joined.sql(dialect, *joined.tests))


def warn_of_unmatched(compilation: Compilation, rows: RowSet) -> None:
    """An aggregate that reads a joined table, such as one of rates, skips the rows that found nothing there."""
    for joined in rows.joined.values():
        if not joined.is_aggregated:
            continue
        try:
            ((unmatched,),) = compilation.ask(rows.select([count_rows()]).where(is_null(joined.keys[0])))
        except QueryError:
            continue
        if unmatched:
            found = f"{count(int(unmatched), 'row')} of {rows.table} found no row of {joined.table}"
            message = f"{found}, which `{rows.owner}` reads. Its values there are NULL, and a sum leaves them out."
            compilation.account.warn("unmatched_rows", joined.edge.relation.id, message)


def _has_unique_key(compilation: Compilation, joined: Joined) -> bool:
    columns = joined.edge.columns_of(joined.table)
    if capabilities_of(compilation.dialect).enforces_keys:
        primary_key = compilation.served.cached(_primary_keys, compilation.source).get(joined.table)
        if primary_key and set(primary_key) <= set(columns):
            return True
    source = table_as(joined.table, joined.alias, compilation.dialect)
    keys = select(joined.keys, source, tests=[*map(is_not_null, joined.keys), *joined.tests], groups=len(joined.keys))
    return not compilation.ask(keys.having(call("COUNT", joined.keys[0]) > number(1)))


def _primary_keys(served: Served, source: str) -> dict[Table, tuple[str, ...]]:
    return {info.table: info.primary_key for info in served.sources[source].tables()}


def _repeated(rows: RowSet, joined: Joined) -> EvoError:
    cause = (
        f"`{rows.owner}` would count some rows twice: over the join `{joined.edge.relation.id}`, "
        f"a row of {rows.table} meets several rows of {joined.table}."
    )
    fix = (
        f"Remove the duplicates from {joined.table}. If it holds versions or rates, "
        "add a `history` or a `join_condition` that picks one row."
    )
    return EvoError(cause, fix)
