"""Sources that are a URL."""

from evo.errors import EvoError
from evo.sources.protocol import Engine, Location


def describe(url: str, name: str) -> tuple[str, str, list[str]]:
    """A typed URL as the source's default name, the URL to store (with no secret), and notes for the user."""
    raise EvoError("No database server is supported.", "Name a file.")


def dialect(location: Location) -> str:
    raise EvoError("No database server is supported.", "Name a file.")


def engine(location: Location) -> Engine:
    raise EvoError("No database server is supported.", "Name a file.")
