"""Which of several sources a query is for, going by the names in it."""

from collections.abc import Mapping

from sqlglot import exp

from evo.errors import EvoError, QueryError, nearest
from evo.sql.catalog import Catalog
from evo.sql.parse import parse_query
from evo.sql.reader import analyze_uncached
from evo.wording import either, listed


def source_of(sql: str, catalogs: Mapping[str, Catalog], fix: str) -> str:
    """The source that has the query's tables or, where several do, its columns too. Raises with `fix` if none is best.

    A misspelt name does not hide a source that has the others, since its engine tells best what is wrong.
    """
    found: dict[str, set[str]] = {}
    errors, named = [], list[str]()
    for name, catalog in catalogs.items():
        try:
            tables = named_tables(sql, catalog.dialect)
        except QueryError as error:
            errors.append(error)
        else:
            named += [".".join(part.name for part in table.parts) for table in tables]
            found[name] = {table.name.lower() for table in tables if catalog.table(table.name, table.db, table.catalog)}
    if not found:
        raise errors[0]
    known = set().union(*found.values())
    if not known and named:
        present = {str(table) for catalog in catalogs.values() for table in catalog.columns}
        close = nearest(named[0][:100], present, 1)
        raise EvoError(f"No source has a table `{named[0][:100]}`.", f"Did you mean `{close[0]}`?" if close else fix)
    if not known:
        raise EvoError("There are several sources, and the SQL reads no table of any.", fix)
    fitting = [name for name, tables in found.items() if tables == known]
    if not fitting:
        places = (f"`{min(tables)}` is in `{name}`" for name, tables in found.items() if tables)
        raise EvoError(f"A query reads one source, but {listed(places, 4)}.", "Query each, and join the results.")
    if len(fitting) > 1:
        lacking = {name: len(analyze_uncached(sql, catalogs[name]).unknown_columns) for name in fitting}
        fitting = [name for name in fitting if lacking[name] == min(lacking.values())]
    if len(fitting) > 1:
        raise EvoError(f"The SQL could be for {either([f'`{name}`' for name in fitting])}.", fix)
    return fitting[0]


def named_tables(sql: str, dialect: str) -> list[exp.Table]:
    """The tables that a query names, without its own CTEs and table functions."""
    tree = parse_query(sql, dialect)
    own = {"", *(cte.alias.lower() for cte in tree.find_all(exp.CTE))}
    return [table for table in tree.find_all(exp.Table) if table.db or table.name.lower() not in own]
