"""What an engine must provide. `Source` adds the guard, the limits and the pooling that all of them share."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from evo.errors import UnreachableError
from evo.ontology.names import Table


class UnsettledError(UnreachableError):
    """A file can be read in more than one way, until a setting in evo.yaml says which."""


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
    schemas: dict[str, dict[str, str]] = field(default_factory=dict)  # By environment: the name there of each schema.
    dbt: str = ""  # The dbt project or manifest that owns the descriptions.
    sample_rows: int = 1_000_000  # A larger table is profiled from a sample of this size.
    probe_seconds: float = 3600  # A probe of this source starts no new table after this long.
    encoding: str = ""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None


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


@dataclass(frozen=True)
class Rows:
    """A result, with values as the driver gave them."""

    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    truncated: bool = False


class Connection(Protocol):
    """Used by one thread at a time. Raises `QueryError` for a failed query, `UnreachableError` for a lost link."""

    def tables(self) -> list[TableInfo]: ...

    def run(self, sql: str, max_rows: int) -> Rows:
        """Fetch up to `max_rows`. The engine itself must refuse to write, or to touch a file outside the source."""

    def interrupt(self) -> None:
        """Stop the running query. Called from another thread, perhaps more than once."""

    def close(self) -> None: ...


class Engine(Protocol):
    dialect: str  # As sqlglot names it.

    def connect(self) -> Connection: ...
