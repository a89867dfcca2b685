"""The sources of a workspace: how a new one is entered in evo.yaml, and how each is opened."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from evo.errors import EvoError, suggest
from evo.ontology.names import make_id
from evo.sources import files
from evo.sources.engines import engine_for, engine_for_url
from evo.sources.protocol import Location, SourceConfig
from evo.sources.servers import urls
from evo.sources.spending import Spending

if TYPE_CHECKING:
    from evo.sources.source import Source


def describe(argument: str, root: Path) -> tuple[str, SourceConfig, list[str]]:
    """A SOURCE argument of `evo init` as a name, its entry for evo.yaml, and notes for the user."""
    name, where = "", argument
    if "=" in argument and not os.path.exists(argument):
        before, _, after = argument.partition("=")
        if "://" not in before:  # Otherwise the `=` belongs to the URL's options.
            name, where = before, after
    if "://" in where or where.startswith("${"):
        name, url, notes = describe_url(where, name)
        return name, SourceConfig(url=url), notes
    path = Path(where).expanduser().absolute()
    if not path.exists():
        if re.search(r":.*@|(password|pwd)\s*=", argument, re.IGNORECASE):  # It may hold a password: do not echo it.
            raise EvoError("A source is neither a file nor a URL.", "Write ENGINE://USER:${PASSWORD}@HOST/DATABASE.")
        raise EvoError("No such file or folder.", "Check the path.", file=where)
    stored = path.relative_to(root) if path.is_relative_to(root) else path
    notes = _left_out_of(path, where, root) if path.is_dir() else []
    return name or Path(os.path.normpath(path)).stem, SourceConfig(path=stored.as_posix()), notes


def describe_url(url: str, name: str) -> tuple[str, str, list[str]]:
    """A typed URL as the source's name, the URL to store (with no secret), and notes for the user."""
    engine = engine_for_url(url)
    database = urls.resolve(url).path.partition("/")[0]
    name = name or database or engine.dialect
    return name, *urls.without_secrets(url, name)


def _left_out_of(folder: Path, as_typed: str, root: Path) -> list[str]:
    """Notes on the files in a folder that will not be part of its source."""
    notes = []
    if databases := [str(Path(as_typed, file.name)) for file in files.databases_in(folder)]:
        notes.append(f"A folder leaves out its databases. To add them: evo init {shlex.join(databases)}")
    if unread := [file for file in files.unread_in(folder, root) if file.name != "evo.yaml"]:
        listed = ", ".join(map(str, unread[:3]))
        if len(unread) > 3:
            listed += f" and {len(unread) - 3:,} more"
        notes.append(f"Left out of {as_typed}, since evo reads no file of that kind: {listed}")
    return notes


class Sources(Mapping[str, "Source"]):
    """Each source is opened when it is first used. `authorize` raises for one that the user has not chosen."""

    def __init__(
        self,
        configs: dict[str, SourceConfig],
        root: Path,
        cache_folder: Path,
        seconds: float,
        authorize: Callable[[SourceConfig], object],
        spending: Spending | None = None,
    ) -> None:
        self.locations = {name: Location(name, c, root, cache_folder / make_id(name)) for name, c in configs.items()}
        self._seconds, self._authorize, self._spending = seconds, authorize, spending
        self._open, self._engine = cache(self._connect), cache(lambda name: engine_for(self.locations[name]))

    def _connect(self, name: str) -> "Source":
        from evo.sources.source import Source

        if name not in self.locations:
            raise EvoError(f"There is no source `{name}`.", suggest(name, self.locations))
        location = self.locations[name]
        self._authorize(location.config)
        engine = engine_for(location)
        return Source(location, engine(location), self._seconds, self._spending)

    def dialect(self, name: str) -> str:
        """A source's dialect, found without opening the source or importing its driver."""
        return self._engine(name).dialect

    def usual(self) -> str:
        """The default source: the only one, or the only one that holds more than documents. Otherwise empty."""
        names = list(self)
        if len(names) > 1:
            names = [name for name in names if not files.has_only_documents(self.locations[name])]
        return names[0] if len(names) == 1 else ""

    def __getitem__(self, name: str) -> "Source":
        return self._open(name)

    def __contains__(self, name: object) -> bool:
        return name in self.locations

    def __iter__(self) -> Iterator[str]:
        return iter(self.locations)

    def __len__(self) -> int:
        return len(self.locations)
