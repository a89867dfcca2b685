"""What evo.yaml marks as `hidden`: working out what is left of a source, and holding each query to that."""

from collections import defaultdict
from dataclasses import replace

from sqlglot import exp
from sqlglot.errors import SqlglotError

from evo.errors import QueryError
from evo.ontology.names import Table
from evo.sources.confine import confine, references
from evo.sources.patterns import matches
from evo.sources.protocol import Connection, Engine, TableInfo
from evo.sources.visible_keys import without_lost_keys
from evo.sql.catalog import Catalog
from evo.sql.parse import parse_statement
from evo.sql.tokens import names, tokenize
from evo.sql.write import literal, quote

_ALL_ROWS = 10_000_000


class Visible:
    """The visible part of a source, as it was when this was made."""

    def __init__(self, connection: Connection, engine: Engine) -> None:
        stored = connection.tables()
        self._dialect, self._config = engine.dialect, engine.location.config
        self._screen = engine.screen
        self._views = view_definitions(connection, engine, stored)
        self._functions = _user_functions(connection, engine)
        self._all = Catalog(self._dialect, {info.table: [column.name for column in info.columns] for info in stored})
        self._namesakes: dict[str, list[Table]] = defaultdict(list)
        for table in self._all.columns:
            self._namesakes[table.name.lower()].append(table)
        self._columns_by_table: dict[Table, set[str]] = {}
        kept = []
        for info in stored:
            shown = self._visible_columns(info.table)
            if shown:
                kept.append(replace(info, columns=tuple(column for column in info.columns if column.name in shown)))
        self.tables = without_lost_keys(kept)
        self._visible = {info.table: tuple(column.name for column in info.columns) for info in self.tables}

    def query(self, sql: str) -> str:
        """The query, rewritten so that it can read nothing else."""
        return confine(sql, self._all, self._visible, self._functions)

    def unmatched(self) -> list[str]:
        """The patterns that hide nothing: a misspelling, or a column that was renamed and can now be read."""
        return [pattern for pattern in self._config.hidden if not self._hides_anything(pattern)]

    def _hides_anything(self, pattern: str) -> bool:
        return any(
            self._is_hidden(table, column, only=(pattern,))
            for table, columns in self._all.columns.items()
            for column in (None, *columns)
        )

    def _visible_columns(self, table: Table) -> set[str]:
        if table not in self._columns_by_table:
            self._columns_by_table[table] = set()  # What a view finds if it comes back to itself.
            if not self._is_hidden(table) and (table not in self._views or self._is_clean(table)):
                columns = self._all.columns[table]
                self._columns_by_table[table] = {name for name in columns if not self._is_hidden(table, name)}
        return self._columns_by_table[table]

    def _is_hidden(self, table: Table, column: str | None = None, only: tuple[str, ...] = ()) -> bool:
        """Whether a pattern names this table or column, by its schema's name here or by that in the ontology."""
        environments = self._config.schemas.values()
        schemas = [ours for renamed in environments for ours, there in renamed.items() if there == table.schema]
        patterns = only or self._config.hidden
        return any(matches(patterns, table._replace(schema=schema), column) for schema in (table.schema, *schemas))

    def _is_clean(self, view: Table) -> bool:
        """Whether a view's query plainly reads nothing hidden. One that cannot be understood does not."""
        sql = self._views[view]
        try:
            tree = parse_statement(sql, self._dialect)
            tree = tree.expression if isinstance(tree, exp.Create) else tree
            if not isinstance(tree, exp.Query):
                return False
            self._screen(tree.sql(self._dialect))
            read = [node for node, cte in references(sql, tree, self._dialect, self._functions) if not cte]
        except (SqlglotError, QueryError, RecursionError):
            return False
        hidden: set[str] = set()
        for node in read:
            # Which schema a bare name meant when the view was made is not known, so each table of that name counts.
            namesakes = [table for table in self._namesakes.get(node.name.lower(), ()) if table != view]
            meant = [table for table in namesakes if node.db.lower() in ("", (table.schema or node.db).lower())]
            if not meant or not all(map(self._visible_columns, meant)):
                return False
            for table in meant:
                hidden |= {name.lower() for name in set(self._all.columns[table]) - self._visible_columns(table)}
        return not hidden or not (hidden & names(tokenize(sql, self._dialect)) or _reads_unnamed(tree, read))


def view_definitions(connection: Connection, engine: Engine, tables: list[TableInfo]) -> dict[Table, str]:
    """The SQL of each view among the tables. It is empty where the login may not see it."""
    if not engine.views_query:
        return {info.table: info.definition for info in tables if info.view}
    views = [info.table for info in tables if info.view]
    definitions: dict[tuple[str, str, str], str | None] = {}
    for catalog in {view.catalog for view in views}:
        sql = engine.views_query.format(
            catalog=quote(catalog, engine.dialect), catalog_text=literal(catalog, engine.dialect)
        )
        for schema, name, definition in connection.run(sql, _ALL_ROWS).rows:
            definitions[catalog, schema, name] = definition
    return {view: definitions.get((view.catalog, view.schema or "main", view.name)) or "" for view in views}


def _user_functions(connection: Connection, engine: Engine) -> frozenset[str]:
    """The lower-case names of the functions that are defined in the database."""
    if not engine.functions_query:
        return frozenset()
    return frozenset(name.lower() for (name,) in connection.run(engine.functions_query, _ALL_ROWS).rows)


def _reads_unnamed(tree: exp.Expr, tables: list[exp.Table]) -> bool:
    """Whether a query can reach a column without naming it."""
    rows = {table.alias_or_name.lower() for table in tables} | {"rowid", "oid", "_rowid_"}
    return bool(
        tree.find(exp.Columns, exp.PositionalColumn, exp.Pivot)
        or any(not isinstance(star.parent, exp.Count) for star in tree.find_all(exp.Star))
        or any(column.name.lower() in rows for column in tree.find_all(exp.Column))
        or any(join.method == "NATURAL" for join in tree.find_all(exp.Join))
        or any(table.alias_column_names for table in tables)
    )
