"""Result tables as a DuckDB source, which has the guard and the limits of any other."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from evo.errors import QueryError
from evo.results.table import NO_TYPE, ResultTable
from evo.sources.files.session import identifier, reason, session, text
from evo.sources.protocol import Location, Rows, SourceConfig
from evo.sources.registry import Sources

if TYPE_CHECKING:
    import duckdb

RESULTS = "results"  # The name of that source.


@contextmanager
def database_of(tables: Mapping[str, ResultTable]) -> Iterator[Path]:
    """A DuckDB file with these tables, in a folder of its own that is then deleted."""
    with tempfile.TemporaryDirectory(prefix="evo-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, f"{RESULTS}.duckdb")
        with closing(session(Location(RESULTS, SourceConfig(), path.parent, path.parent))) as db:
            db.execute(f"ATTACH {text(path)} AS kept (STORAGE_VERSION 'latest'); USE kept")
            for name, table in tables.items():
                _create(db, name, table)
        yield path


@contextmanager
def sources_of(tables: Mapping[str, ResultTable], seconds: float) -> Iterator[Sources]:
    """Sources whose only one, `RESULTS`, has these tables."""
    with database_of(tables) as path:
        sources = Sources({RESULTS: SourceConfig(path=path.name)}, path.parent, path.parent, seconds, lambda _: None)
        with closing(sources[RESULTS]):
            yield sources


def query_tables(tables: Mapping[str, ResultTable], sql: str, max_rows: int, seconds: float) -> Rows:
    with sources_of(tables, seconds) as sources:
        return sources[RESULTS].query(sql, max_rows)


def _create(db: "duckdb.DuckDBPyConnection", name: str, table: ResultTable) -> None:
    """Each column is passed as one JSON list, since DuckDB takes Python's values one at a time, and slowly."""
    import duckdb

    cells = ", ".join(f"unnest(from_json(?, '[\"VARCHAR\"]')) AS c{position}" for position in range(len(table.columns)))
    typed = ", ".join(
        f"{_cast(f'c{position}', type)} AS {identifier(column)}"
        for position, (column, type) in enumerate(zip(table.columns, table.types))
    )
    lists = [json.dumps(column, ensure_ascii=False).encode(errors="replace").decode() for column in table.cells]
    try:
        db.execute(f"CREATE TABLE {identifier(name)} AS SELECT {typed} FROM (SELECT {cells})", lists)
    except duckdb.Error as error:
        raise QueryError(f"DuckDB cannot hold {name}: {reason(error)}", "Cast that column to text.") from None


def _cast(column: str, type: str) -> str:
    if type == NO_TYPE:
        return "NULL"
    return f"from_base64({column})" if type == "BLOB" else f"CAST({column} AS {type})"
