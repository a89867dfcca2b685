"""A workspace: its revisions, its sources, its caches, and what its user has chosen to trust."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path

from evo.errors import EvoError, UnreachableError
from evo.results.store import Results
from evo.sources.files.layout import entries
from evo.sources.protocol import SourceConfig
from evo.sources.registry import Sources
from evo.sources.spending import Spending
from evo.workspace.config import CONFIG, Config, choices, read_config
from evo.workspace.disk import inside, keep_from_git, read_files, write_files
from evo.workspace.git import Repository
from evo.workspace.node_cache import CACHE_FORMAT, NodeCache
from evo.workspace.owned import is_owned
from evo.workspace.revision import Parsed, Revision


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        if re.search("[\ud800-\udfff]", str(self.root)):  # DuckDB cannot take such a path.
            raise EvoError("This path is not UTF-8.", "Rename the folder.", file=self.root)
        self._parsed: Parsed = {}
        self.spending = Spending()
        self.results = Results(lambda: self.own_cache("results1.sqlite"))
        self._sources: dict[str, Sources] = {}

    @classmethod
    def find(cls, start: Path | str = ".") -> "Workspace":
        """The workspace that holds this folder."""
        folder = Path(start).resolve()
        for root in (folder, *folder.parents):
            if (root / CONFIG).is_file():
                return cls(root)
        raise EvoError(f"There is no {CONFIG} here or above.", "Run `evo init`, or pass `-C DIR`.", file=folder)

    @cached_property
    def git(self) -> Repository:
        return Repository(self.root)

    def at(self, rev: str | None = None) -> Revision:
        """A commit's files, or the work tree's."""
        if rev is None:
            return Revision(read_files(self.root), parsed=self._parsed, cache=self._node_cache)
        commit = self.git.resolve(rev)
        return Revision(self.git.files(commit), commit, self._parsed, self._node_cache)

    def write(self, old: Revision, new: Revision) -> None:
        """Bring the work tree from `old` to `new`, in one step. Hold `exclusive()` from before reading `old`."""
        changes, now = old.changes_to(new), self.at()
        for path in changes:
            if now.files.get(path) != old.files.get(path):
                raise EvoError("It was edited meanwhile, so nothing was written.", "Run again.", file=path)
        write_files(self.root, changes)

    def sources(self, config: Config) -> Sources:
        key = repr((config.sources, config.limits))
        if key not in self._sources:
            cache = self.cache("sources")
            self._sources[key] = Sources(
                config.sources, self.root, cache, config.limits.seconds, self._authorize, self.spending
            )
        return self._sources[key]

    def cache(self, *names: str) -> Path:
        """A path under .evo/, which git ignores and anybody may delete. Its folder may not exist yet."""
        folder = self._swept_cache
        # What cannot be cached, in a read-only workspace or on a full disk, is worked out anew.
        with suppress(OSError):
            keep_from_git(folder)
        return folder.joinpath(*names)

    def own_cache(self, name: str) -> Path:
        """A path under .evo/ for what is believed unchecked, so that it must be this clone's and this release's own.

        Its name holds the time at which the folder was made. git keeps no times, so no clone brings such a file.
        """
        made = 0
        with suppress(OSError):
            made = self.cache(".gitignore").stat().st_mtime_ns
        return self.cache(f"{made}-{_release()}-{name}")

    def _node_cache(self) -> NodeCache:
        return NodeCache(self.own_cache(f"nodes{CACHE_FORMAT}.sqlite"))

    @cached_property
    def _swept_cache(self) -> Path:
        """The .evo/ folder, with every symbolic link in it deleted.

        evo makes no links there. One that a clone brought would lead a write, or a clean-up, elsewhere.
        """
        folder = inside(self.root, ".evo")
        waiting = [folder]
        while waiting:
            entries = []
            with suppress(OSError):
                entries = list(os.scandir(waiting.pop()))
            for entry in entries:
                if entry.is_symlink():
                    os.unlink(entry)
                elif entry.is_dir():
                    waiting.append(Path(entry))
        return folder

    @contextmanager
    def exclusive(self, job: str = "write") -> Iterator[None]:
        """Hold the lock for a job, or raise if another run has it. It is released however the process ends."""
        from filelock import FileLock, Timeout

        name = hashlib.sha256(f"{self.git.prefix}\0{job}".encode()).hexdigest()[:16]
        lock = FileLock(self.git.private / "evo" / f"{name}.lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise EvoError("Another evo run is at work on this workspace.", "Wait for it to end.") from None
        try:
            yield
        finally:
            lock.release()

    def trust(self, choice: str) -> None:
        """Record that the user trusts a URL, path, command or model. The record is in .git/, so no clone brings one."""
        marker = self._trust_marker(choice)
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()

    def trusts(self, choice: str) -> bool:
        return os.environ.get("EVO_TRUST") == "1" or self._trust_marker(choice).exists()

    def require_trust(self, choice: str) -> None:
        """Raise unless the user trusts this value from evo.yaml. A stranger's could send their secrets away."""
        if not self.trusts(choice):
            fix = "If you trust this file, run `evo init --trust` once in this clone. In CI, set EVO_TRUST=1."
            kinds = "a server, an outside path, a command or a model"
            raise UnreachableError(f"{self._key_of(choice)} names {kinds} that you have not chosen.", fix, file=CONFIG)

    def _key_of(self, choice: str) -> str:
        """The key of evo.yaml that holds a value, as a sentence starts with it. The value itself may be a secret."""
        with suppress(OSError, EvoError):
            for key, value in choices(read_config((self.root / CONFIG).read_bytes())).items():
                if value == choice:
                    return f"`{key}`"
        return "It"

    def path(self, named: str) -> Path:
        """Resolve a path from evo.yaml. One that leads out of the repository needs the user's trust."""
        path = self.root / Path(named).expanduser()
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self.root) and not self.trusts(named) and not real.is_relative_to(self.git.top):
            self.require_trust(named)
        return path

    def require_no_input(self, file: Path, config: Config) -> None:
        """Raise if writing this file would replace one of the workspace's own, or data that a source reads."""
        real = Path(os.path.realpath(file))
        if not real.is_file():
            return
        fix = "Write to another file."
        if real.is_relative_to(self.root) and is_owned(real.relative_to(self.root).as_posix()):
            raise EvoError("It is a file of the workspace.", fix, file=file)
        for name, location in self.sources(config).locations.items():
            if location.config.path and real.is_relative_to(os.path.realpath(location.path)):
                read = (os.path.realpath(own) for entry in entries(location) for own in entry.files)
                if not location.path.is_dir() or str(real) in read:
                    raise EvoError(f"The source `{name}` reads it, and sources are never written.", fix, file=file)

    def _authorize(self, source: SourceConfig) -> None:
        if source.url:
            self.require_trust(source.url)
        else:
            self.path(source.path)  # Raises for an outside path that is not trusted.

    def _trust_marker(self, choice: str) -> Path:
        return self.git.private / "evo" / "trusted" / hashlib.sha256(choice.encode()).hexdigest()


@cache
def _release() -> str:
    from importlib.metadata import version

    return version("evo-ontology")
