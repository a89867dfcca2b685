"""Sources that are a URL."""

from importlib import import_module

from evo.errors import UnreachableError
from evo.sources.protocol import Connection, Engine, Location
from evo.sources.servers.urls import describe, dialect_of, resolve, variables

__all__ = ["describe", "dialect", "engine", "variables"]


class _Server:
    def __init__(self, location: Location) -> None:
        self.location, self.dialect = location, dialect(location)

    def connect(self) -> Connection:
        address = resolve(self.location.config.url)
        try:
            # A dialect's name is also that of its module here, and of the extra that brings its driver.
            driver = import_module(f"{__name__}.{address.dialect}")
        except ImportError as error:
            cause = f"The source `{self.location.name}` needs a driver: {error}."
            raise UnreachableError(cause, f"Run `pip install 'evo-ontology[{address.dialect}]'`.") from None
        connection: Connection = driver.Link(self.location.name, address)
        return connection


def dialect(location: Location) -> str:
    return dialect_of(location.config.url)


def engine(location: Location) -> Engine:
    return _Server(location)
