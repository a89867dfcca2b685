"""Sources that are a file or a folder."""

from evo.sources.files.layout import discover, is_sqlite
from evo.sources.protocol import Engine, Location

__all__ = ["dialect", "discover", "engine"]


def dialect(location: Location) -> str:
    return "sqlite" if is_sqlite(location.path) else "duckdb"


def engine(location: Location) -> Engine:
    if is_sqlite(location.path):
        from evo.sources.files.sqlite import SQLite

        return SQLite(location)
    from evo.sources.files.duck import DuckDB

    return DuckDB(location)
