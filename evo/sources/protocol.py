"""What an engine must provide. `Source` adds the guard, the limits and the pooling that all of them share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol, runtime_checkable

from evo.errors import QueryError, UnreachableError
from evo.ontology.names import Table
from evo.sources.notices import Notice
from evo.sql.capabilities import Capabilities

TAG = "evo"  # Marks our queries in an engine's history and on its bill.
MAX_HISTORY = 50_000  # The most entries that are read of a history.


class QueryTimeoutError(QueryError):
    """A query was stopped before its end: at the time limit, or because its caller had gone."""


class CapError(QueryTimeoutError):
    """A query was not run, since it would scan more than the source's cap leaves. Its SQL may well be right."""

    def __init__(self, cause: str, fix: str = "Read less, or raise `max_gb` in evo.yaml.") -> None:
        super().__init__(cause, fix)


class UnreadFileError(QueryError):
    """A query needs a table whose file cannot be read. Its SQL may well be right."""


class UnsettledError(UnreachableError):
    """A file can be read in more than one way, until a setting in evo.yaml says which."""


@dataclass(frozen=True, kw_only=True)
class FileSettings:
    """One entry under a source's `files`: how to read a file or a sheet. Lines count from 1."""

    header: int | tuple[int, ...] | None = None  # Its line or lines. 0 says that there is none.
    first_line: int | None = None
    last_line: int | None = None
    skip_lines: tuple[int, ...] = ()
    totals: Literal["keep", "drop"] | None = None
    types: dict[str, Literal["text", "number", "date"]] = field(default_factory=dict)  # By column.
    last_year: int | None = None  # The latest that a year of two digits may be.
    encoding: str = ""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None

    @property
    def header_lines(self) -> tuple[int, ...]:
        return self.header if isinstance(self.header, tuple) else (self.header,) if self.header else ()


@dataclass(frozen=True, kw_only=True)
class SourceConfig:
    """One entry under `sources` in evo.yaml. Patterns are shell-style, over `table` or `schema.table`."""

    path: str = ""
    url: str = ""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    private: tuple[str, ...] = ()  # `table.column` patterns whose values stay out of git.
    public: tuple[str, ...] = ()  # `table.column` patterns that only look personal.
    hidden: tuple[str, ...] = ()  # Tables and `table.column` patterns that no tool may read.
    unsharded: tuple[str, ...] = ()  # Tables whose names only look like those of dated shards.
    schemas: dict[str, dict[str, str]] = field(default_factory=dict)  # By environment: the name there of each schema.
    dbt: str = ""  # The dbt project or manifest that owns the descriptions.
    sample_rows: int = 1_000_000  # A larger table is profiled from a sample of this size.
    probe_seconds: float = 3600  # A probe of this source starts no new table after this long.
    max_gb: float | None = None  # The most that a probe, a check or any other query may scan.
    encoding: str = ""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None
    files: dict[str, FileSettings] = field(default_factory=dict)  # By a pattern over `FILE` or `FILE#SHEET`.


@dataclass(frozen=True)
class Location:
    """What an engine is opened with."""

    name: str
    config: SourceConfig
    root: Path  # Relative paths start here.
    cache: Path  # A folder for this source alone. It may not exist, and may vanish.

    @property
    def path(self) -> Path:
        return self.root / Path(self.config.path).expanduser()


@dataclass(frozen=True)
class ColumnInfo:
    name: str
    type: str
    comment: str = ""


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    target: Table
    target_columns: tuple[str, ...]


@dataclass(frozen=True)
class TableInfo:
    table: Table
    columns: tuple[ColumnInfo, ...]
    comment: str = ""
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    view: bool = False
    documents: bool = False  # Its rows are passages: `document`, `passage` and `text`.
    definition: str = ""  # A view's SQL, from an engine that has no `views_query`.
    # The catalog's statistics, where it has any. They may be out of date.
    rows: int | None = None
    size: int | None = None  # In bytes.
    changed: str = ""  # When its rows last changed, if the catalog knows that for certain.


@dataclass(frozen=True)
class Rows:
    """A result, with values as the driver gave them."""

    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    truncated: bool = False
    billed: int | None = field(default=None, compare=False)  # In bytes, if the engine says.


class Connection(Protocol):
    """Used by one thread at a time. Raises `QueryError` if a query fails, and `UnreachableError` if it is cut off."""

    def tables(self) -> list[TableInfo]: ...

    def run(self, sql: str, max_rows: int) -> Rows:
        """Fetch up to `max_rows`. The engine itself must refuse to write, or to touch a file outside the source."""

    def interrupt(self) -> None:
        """Stop the running query. Called from another thread, perhaps more than once."""

    def close(self) -> None: ...


class MeteredConnection(Connection, Protocol):
    """That of an engine which `estimates`."""

    def estimate(self, sql: str) -> int | None:
        """The bytes that a query would scan, found without running it. None if the engine cannot tell."""

    def run(self, sql: str, max_rows: int, max_bytes: int | None = None) -> Rows:
        """An engine that can stop a query at `max_bytes` by itself does, and `CapError` is raised."""


@runtime_checkable
class KeepsHistory(Protocol):
    """A connection to an engine that remembers its queries."""

    def history(self, days: int) -> Counter[str]:
        """The queries that succeeded in these last days, with how often each did. Those that evo ran are left out."""


@runtime_checkable
class ReadsFiles(Protocol):
    """A connection whose tables are made from files."""

    def notices(self) -> list[Notice]: ...


class Engine(ABC):
    """A kind of database. The class says what is true of every such database, and an instance opens one source."""

    dialect: ClassVar[str]  # As sqlglot names it. No two engines have the same.
    capabilities: ClassVar[Capabilities] = Capabilities()
    schemes: ClassVar[tuple[str, ...]] = ()  # Of the URLs that it opens, in lower case.
    extra: ClassVar[str] = ""  # The extra in pyproject.toml that installs its driver.
    reads_any_file: ClassVar[bool] = False  # It takes each file and folder that no other engine `reads`.
    estimates: ClassVar[bool] = False  # Its connection is a `MeteredConnection`, so `max_gb` can hold.
    default_max_gb: ClassVar[float | None] = None
    # How long an unused connection stays open. It locks a file against the user's own jobs, but a login may be slow.
    idle_seconds: ClassVar[float] = 1.5

    # A source with `hidden` needs these two, since a view or a function may read what is hidden.
    # The schema, name and SQL of each view. It is run for each catalog, whose name replaces `{catalog}` as an
    # identifier and `{catalog_text}` as a literal. Empty if the listing gives each view's `definition`.
    views_query: ClassVar[str]
    # The names of the functions that the database's users have defined. Empty if none can read a table.
    functions_query: ClassVar[str]

    def __init__(self, location: Location) -> None:
        self.location = location

    @classmethod
    def reads(cls, path: Path) -> bool:
        """Whether it is the engine for this file or folder."""
        return False

    @classmethod
    def screen(cls, sql: str) -> None:
        """Raises `QueryError` if a query's words show that it may do more than read the source's tables.

        An engine with a read-only session needs none.
        """
        return

    @abstractmethod
    def connect(self) -> Connection: ...

    @contextmanager
    def needing_driver(self) -> Iterator[None]:
        """Turns a failed import into an error that names the command to install the driver."""
        try:
            yield
        except ImportError as error:
            cause = f"The source `{self.location.name}` needs a driver: {error}."
            raise UnreachableError(cause, f"Run `pip install 'evo-ontology[{self.extra}]'`.") from None
