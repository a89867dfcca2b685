"""The workspace's git repository. Commits are made beside the user's work tree, index and HEAD, never through them."""

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

from evo.errors import EvoError
from evo.workspace.revision import FileChanges

OWNED = ("evo.yaml", "ontology", "workloads", "trajectories/rounds", "trajectories/.gitignore")
_STALE_LOCK_SECONDS = 2


class GitError(EvoError):
    """git refused, in its own words."""


def _gitpython() -> Any:
    try:
        import git
    except ImportError:
        raise EvoError("git was not found.", "Install it, and put it on the PATH.") from None
    return git


class Repository:
    def __init__(self, root: Path, *, create: bool = False) -> None:
        git = _gitpython()
        try:
            self._repo = git.Repo(root, search_parent_directories=True, expand_vars=False)
        except git.InvalidGitRepositoryError:
            if not create:
                raise EvoError("This workspace is in no git repository.", "Run `evo init`.", file=root) from None
            self._repo = git.Repo.init(root, expand_vars=False)
        self.root, self.top = root, Path(self._repo.working_tree_dir)
        self.private = Path(self._repo.common_dir).resolve()  # Shared by linked worktrees, and never cloned.
        inside = root.resolve().relative_to(self.top.resolve()).as_posix()
        self.prefix = "" if inside == "." else f"{inside}/"
        self._blobs: dict[str, bytes] = {}

    @staticmethod
    def start(root: Path) -> None:
        """Make a repository here, even inside another."""
        _gitpython().Repo.init(root, expand_vars=False)

    def run(self, *arguments: str, stdin: bytes = b"", env: dict[str, str] | None = None, **options: Any) -> str:
        """Run git at the top of the repository. Paths in its arguments are literal."""
        with tempfile.TemporaryFile() as given:
            given.write(stdin)
            given.seek(0)
            environment = {"GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0"} | (env or {})
            status, output, errors = self._repo.git.execute(
                ["git", *arguments], given, with_extended_output=True, with_exceptions=False, env=environment, **options
            )
        if status:
            raise GitError(f"git {arguments[0]} failed: {(errors or output).strip()}")
        return output

    def ask(self, *arguments: str) -> str | None:
        """As `run`, for a question that git answers with no by failing."""
        try:
            return self.run(*arguments)
        except GitError:
            return None

    def find(self, rev: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{rev}^{{commit}}")

    def resolve(self, rev: str) -> str:
        """The commit that a revision names. A branch that is only on a remote counts."""
        if commit := self.find(rev) or self.remote_tip(rev):
            return commit
        self.require_history(f"`{rev}` is not in it")
        raise EvoError(f"There is no revision `{rev}`.", "Name a commit, branch or tag; `git branch -a` lists some.")

    def remote_tip(self, branch: str) -> str | None:
        remotes = sorted(self.run("remote").split(), key=lambda name: name != "origin")
        return next(filter(None, (self.find(f"refs/remotes/{remote}/{branch}") for remote in remotes)), None)

    def require_history(self, missing: str) -> None:
        if self.run("rev-parse", "--is-shallow-repository") == "true":
            fix = "Run `git fetch --unshallow`, or check out with `fetch-depth: 0`."
            raise EvoError(f"This is a shallow clone, and {missing}.", fix)

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def ever_touched(self, path: str, commits: str) -> bool:
        return bool(self.run("rev-list", "-1", "--full-history", commits, "--", self.prefix + path))

    def paths(self, names: Sequence[str] = OWNED) -> list[str]:
        return [self.prefix + name for name in names]

    def files(self, commit: str) -> dict[str, bytes]:
        """The workspace's files in a commit, by path from its root."""
        files = {}
        for entry in self.run("ls-tree", "-r", "-z", commit, "--", *self.paths()).split("\0")[:-1]:
            details, path = entry.split("\t", 1)
            mode, _, blob = details.split()
            if mode.startswith("100"):
                if blob not in self._blobs:
                    self._blobs[blob] = self._repo.git.get_object_data(blob)[3]
                files[path.removeprefix(self.prefix)] = self._blobs[blob]
        return files

    def uncommitted(self) -> list[str]:
        """The workspace's files that differ from HEAD."""
        listed = self.run("status", "--porcelain", "-z", "--no-renames", "-uall", "--", *self.paths())
        return [entry[3:].removeprefix(self.prefix) for entry in listed.split("\0")[:-1]]

    def commit(self, parents: Sequence[str], changes: FileChanges, message: str) -> str:
        """A commit of the first parent's files with these changes. No branch moves."""
        removed = f"0 {'0' * len(parents[0])}"
        blobs = {path: removed if raw is None else f"100644 {self._store(raw)}" for path, raw in changes.items()}
        entries = [f"{blob}\t{self.prefix}{path}\0" for path, blob in blobs.items()]
        with self.index(parents[0]) as env:
            self.run("update-index", "-z", "--index-info", stdin="".join(entries).encode(), env=env)
            return self.commit_tree(self.run("write-tree", env=env), parents, message)

    def commit_tree(self, tree: str, parents: Sequence[str], message: str, env: dict[str, str] | None = None) -> str:
        options = [part for parent in parents for part in ("-p", parent)] + ["-S"] * self._signs
        return self.run("commit-tree", *options, tree, stdin=message.encode(), env=self._identity | (env or {}))

    @contextmanager
    def index(self, commit: str) -> Iterator[dict[str, str]]:
        """The environment for a scratch index that holds this commit."""
        with tempfile.TemporaryDirectory(prefix="evo-") as folder:
            env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            self.run("read-tree", commit, env=env)
            yield env

    def move(self, branch: str, new: str, old: str | None) -> None:
        """Compare and swap. It runs in a session of its own, so that a kill cannot leave the ref locked."""
        ref = f"refs/heads/{branch}"
        lock = self.private / f"{ref}.lock"
        if lock.exists():  # git holds this for milliseconds. One that stays was left by a crash.
            time.sleep(_STALE_LOCK_SECONDS)
            lock.unlink(missing_ok=True)
        self.run("update-ref", "-m", "evo", ref, new, old or "", env=self._identity, start_new_session=True)

    def checked_out(self, branch: str) -> bool:
        return f"branch refs/heads/{branch}" in self.run("worktree", "list", "--porcelain").splitlines()

    def commit_workspace(self, message: str) -> str | None:
        """Commit the workspace's files on the user's branch, with their hooks. Whatever else is staged stays so."""
        changed = self.paths(self.uncommitted())
        if not changed:
            return None
        if any(self.find(head) for head in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")):
            raise EvoError("A merge is under way, so nothing was committed.", "Finish or abort it, and run again.")
        present = "\0".join(path for path in changed if os.path.lexists(self.top / path)).encode()
        options: dict[str, Any] = {"env": self._identity, "start_new_session": not self._signs}
        self.run("update-index", "--add", "-z", "--stdin", stdin=present, **options)
        listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
        self.run("commit", "--quiet", "--only", "-m", message, *listed, stdin="\0".join(changed).encode(), **options)
        return self.resolve("HEAD")

    def _store(self, raw: bytes) -> str:
        from gitdb import IStream

        blob = self._repo.odb.store(IStream("blob", len(raw), BytesIO(raw))).hexsha.decode()
        self._blobs[blob] = raw
        return blob

    @cached_property
    def _signs(self) -> bool:
        return self.ask("config", "--type=bool", "commit.gpgsign") == "true"

    @cached_property
    def _identity(self) -> dict[str, str]:
        """A stand-in for a machine with no git identity."""
        unknown = [role for role in ("AUTHOR", "COMMITTER") if not self.ask("var", f"GIT_{role}_IDENT")]
        parts = {"NAME": "evo", "EMAIL": "evo@localhost"}
        return {f"GIT_{role}_{part}": value for role in unknown for part, value in parts.items()}
