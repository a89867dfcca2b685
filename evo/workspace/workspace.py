"""A workspace: its revisions, its sources, its caches, and what its user has chosen to trust."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from evo.errors import EvoError, UnreachableError
from evo.sources.registry import Sources
from evo.workspace.config import CONFIG, Config
from evo.workspace.disk import inside, read_files, write_files
from evo.workspace.git import Repository
from evo.workspace.revision import Parsed, Revision


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._parsed: Parsed = {}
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
            return Revision(read_files(self.root), parsed=self._parsed)
        commit = self.git.resolve(rev)
        return Revision(self.git.files(commit), commit, self._parsed)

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
            self._sources[key] = Sources(config.sources, self.root, cache, config.limits.seconds, self.require_trust)
        return self._sources[key]

    def cache(self, *names: str) -> Path:
        """A path under .evo/, which git ignores and anybody may delete. Its folder may not exist yet."""
        ignore = inside(self.root, ".evo/.gitignore")
        if not ignore.exists() and os.access(self.root, os.W_OK):
            ignore.parent.mkdir(exist_ok=True)
            ignore.write_text("*\n")
        return inside(self.root, "/".join((".evo", *names)))

    @contextmanager
    def exclusive(self, job: str = "write") -> Iterator[None]:
        """Keep a second run from the same job. The lock goes with the process, however that ends."""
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
        """Remember that the user chose this URL or command. It is kept in .git/, which a clone does not bring."""
        marker = self._trust_marker(choice)
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()

    def trusts(self, choice: str) -> bool:
        return os.environ.get("EVO_TRUST") == "1" or self._trust_marker(choice).exists()

    def require_trust(self, choice: str) -> None:
        """evo.yaml may be a stranger's, and a URL or a command in it could carry this machine's secrets away."""
        if not self.trusts(choice):
            fix = "If you trust this file, run `evo init --trust` once in this clone. In CI, set EVO_TRUST=1."
            raise UnreachableError("It names a server or a command that you have not chosen.", fix, file=CONFIG)

    def _trust_marker(self, choice: str) -> Path:
        return self.git.private / "evo" / "trusted" / hashlib.sha256(choice.encode()).hexdigest()
