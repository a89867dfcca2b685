"""Sources that are a file or a folder."""

from evo.errors import UnreachableError
from evo.sources.files.layout import databases_in, discover, entries, is_sqlite, unread_in
from evo.sources.protocol import Engine, Location

__all__ = ["databases_in", "dialect", "discover", "engine", "has_documents", "unread_in"]


def dialect(location: Location) -> str:
    return "sqlite" if is_sqlite(location.path) else "duckdb"


def has_documents(location: Location) -> bool:
    """Known from the files' names, without reading any."""
    try:
        return not location.config.url and any(entry.kind == "document" for entry in entries(location))
    except UnreachableError:
        return False


def engine(location: Location) -> Engine:
    if is_sqlite(location.path):
        from evo.sources.files.sqlite import SQLite

        return SQLite(location)
    from evo.sources.files.duck import DuckDB

    return DuckDB(location)
