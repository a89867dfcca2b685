"""Sources that are a file or a folder."""

from pathlib import Path

from evo.sources.protocol import Engine, Location


def discover(folder: Path) -> list[Path]:
    """The data files that `evo init` takes when it is given none."""
    return sorted(path for path in folder.iterdir() if path.suffix in (".sqlite", ".sqlite3", ".db"))


def dialect(location: Location) -> str:
    return "sqlite"


def engine(location: Location) -> Engine:
    from evo.sources.files.sqlite import SQLite

    return SQLite(location)
