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
from evo.workspace.owned import OWNED, is_owned
from evo.workspace.revision import FileChanges

Sides = list[bytes | None]  # A file in a merge: the common ancestor's, ours and theirs. None if that side lacks it.
_STALE_LOCK_SECONDS = 2
# The user's settings must not change what `log --format` prints.
_GIT = ("git", "-c", "log.showSignature=false", "-c", "i18n.logOutputEncoding=UTF-8")


class GitError(EvoError):
    """git refused, in its own words."""


def _gitpython() -> Any:
    try:
        import git
    except ImportError:
        raise EvoError("git was not found.", "Install it, and put it on the PATH.") from None
    return git


def _execute(
    git: Any, arguments: Sequence[str], stdin: bytes = b"", env: dict[str, str] | None = None, **options: Any
) -> bytes:
    """Run git, and return what it prints without the last line break. Raises `GitError` if it fails."""
    options |= {"with_extended_output": True, "with_exceptions": False, "stdout_as_string": False}
    with tempfile.TemporaryFile() as given:
        given.write(stdin)
        given.seek(0)
        environment = {"GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0"} | (env or {})
        status, output, errors = git.execute([*_GIT, *arguments], given, env=environment, **options)
    if status:
        raise GitError(f"git {arguments[0]} failed: {(errors or os.fsdecode(output[-500:])).strip()}")
    return output


class Repository:
    def __init__(self, root: Path, *, create: bool = False) -> None:
        # git would also take a folder that merely looks like a repository. A clone can bring one, settings and all.
        root = root.resolve()
        top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
        if top is None and not create:
            raise EvoError("This workspace is in no git repository.", "Run `evo init`.", file=root)
        if top is None:
            self.start(root)
            top = root
        self.top, self._git = top, _gitpython().Git(top)
        self.prefix = "" if root == top else f"{root.relative_to(top).as_posix()}/"
        # Shared by linked worktrees, and never cloned.
        self.private = (top / self.run("rev-parse", "--git-common-dir")).resolve()
        self._blobs: dict[str, bytes] = {}

    @staticmethod
    def start(root: Path) -> None:
        """Make a repository here, even inside another."""
        root.mkdir(parents=True, exist_ok=True)
        _execute(_gitpython().Git(root), ["init", "--quiet"])

    def run(self, *arguments: str, stdin: bytes = b"", env: dict[str, str] | None = None, **options: Any) -> str:
        """Run git at the top of the repository. Paths in its arguments are literal."""
        return os.fsdecode(_execute(self._git, arguments, stdin, env, **options))

    def ask(self, *arguments: str) -> str | None:
        """Run git as `run` does, but return None if it fails. Many git commands say "no" that way."""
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
        for remote in remotes:
            if commit := self.find(f"refs/remotes/{remote}/{branch}"):
                return commit
        return None

    def require_history(self, missing: str) -> None:
        """Raise in a shallow clone. `missing` says what was not found, for the message."""
        if self.run("rev-parse", "--is-shallow-repository") == "true":
            fix = "Run `git fetch --unshallow`, or check out with `fetch-depth: 0`."
            raise EvoError(f"This is a shallow clone, and {missing}.", fix)

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def ever_touched(self, path: str, commits: str) -> bool:
        return bool(self.run("rev-list", "-1", "--full-history", commits, "--", self.prefix + path))

    def paths(self, names: Sequence[str] = OWNED) -> list[str]:
        return [self.prefix + name for name in names]

    def listing(self, commit: str) -> dict[str, str]:
        """The blob id of each of the workspace's files in a commit, by path from its root."""
        blobs = {}
        for entry in self.run("ls-tree", "-r", "-z", commit, "--", *self.paths()).split("\0")[:-1]:
            details, full_path = entry.split("\t", 1)
            mode, _, blob = details.split()
            path = full_path.removeprefix(self.prefix)
            if mode.startswith("100") and is_owned(path):  # A regular file: not a link or a submodule.
                blobs[path] = blob
        return blobs

    def files(self, commit: str) -> dict[str, bytes]:
        """The workspace's files in a commit, by path. Those that the last call read are shared, and not read again."""
        listed, known = self.listing(commit), self._blobs
        known = known | self._read(set(listed.values()) - known.keys())
        self._blobs = {blob: known[blob] for blob in listed.values()}
        return {path: known[blob] for path, blob in listed.items()}

    def uncommitted(self) -> list[str]:
        """The workspace's files that differ from HEAD. A lock file counts even under a rule like `*.lock`."""
        listed = self.run("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored", "--", *self.paths())
        entries = ((entry[0], entry[3:].removeprefix(self.prefix)) for entry in listed.split("\0")[:-1])
        return [path for state, path in entries if is_owned(path) and (state != "!" or path.endswith(".lock"))]

    def unmerged(self) -> dict[str, Sides]:
        """The workspace's files in which a merge, a rebase or the like has left a conflict."""
        listed = self.run("ls-files", "--unmerged", "-z", "--", *self.paths()).split("\0")[:-1]
        entries = [(*details.split()[1:], path) for details, path in (entry.split("\t", 1) for entry in listed)]
        blobs = self._read({entry[0] for entry in entries})
        files: dict[str, Sides] = {}
        for blob, stage, full_path in entries:
            if is_owned(path := full_path.removeprefix(self.prefix)):
                files.setdefault(path, [None, None, None])[int(stage) - 1] = blobs[blob]
        return files

    def being_merged(self) -> list[str]:
        """Our commit and theirs, while a merge, a rebase or a cherry-pick waits."""
        theirs = self.find("MERGE_HEAD") or self.find("CHERRY_PICK_HEAD") or self.find("REBASE_HEAD")
        return [self.resolve("HEAD"), theirs] if theirs else []

    def stage_workspace(self) -> None:
        """Stage the workspace's files as they are, which marks their conflicts as resolved."""
        changed = os.fsencode("\0".join(self.paths(self.uncommitted())))
        self.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=changed)

    def untracked(self, paths: Sequence[Path]) -> list[str]:
        """The files at or under these paths that are inside the repository, and that git neither tracks nor ignores."""
        real = (Path(os.path.realpath(path)) for path in paths)
        inner = [path.relative_to(self.top).as_posix() for path in real if path.is_relative_to(self.top)]
        listed = self.ask("ls-files", "-z", "--others", "--exclude-standard", "--", *inner) if inner else None
        return (listed or "").split("\0")[:-1]

    def commit(self, parents: Sequence[str], changes: FileChanges, message: str) -> str:
        """A commit of the first parent's files with these changes. No branch moves."""
        stored = self._store({path: raw for path, raw in changes.items() if raw is not None})
        entries = ""
        for path in changes:
            mode_and_id = f"100644 {stored[path]}" if path in stored else f"0 {'0' * len(parents[0])}"  # 0 deletes.
            entries += f"{mode_and_id}\t{self.prefix}{path}\0"
        with self.index(parents[0]) as env:
            self.run("update-index", "-z", "--index-info", stdin=os.fsencode(entries), env=env)
            return self.commit_tree(self.run("write-tree", env=env), parents, message)

    def commit_tree(self, tree: str, parents: Sequence[str], message: str, env: dict[str, str] | None = None) -> str:
        options = [part for parent in parents for part in ("-p", parent)]
        if self._signs_commits:
            options.append("-S")
        return self.run("commit-tree", *options, tree, stdin=os.fsencode(message), env=self._identity | (env or {}))

    @contextmanager
    def index(self, commit: str) -> Iterator[dict[str, str]]:
        """The environment for a scratch index that holds this commit."""
        with tempfile.TemporaryDirectory(prefix="evo-") as folder:
            env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            self.run("read-tree", commit, env=env)
            yield env

    def move(self, branch: str, new: str, old: str | None) -> None:
        """Point a branch at `new`, provided that it is still at `old`.

        git runs in a process session of its own, so that killing evo cannot leave the ref locked.
        """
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
        if self.run("ls-files", "--others", "--ignored", "--exclude-standard", "--", *self.paths(["evo.yaml"])):
            fix = "`git check-ignore -v evo.yaml` shows the rule. Remove it, or run `git init` in this folder."
            raise EvoError("git ignores this workspace, so nothing was committed.", fix)
        changed = self.paths(self.uncommitted())
        if not changed:
            return None
        if any(self.find(head) for head in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")):
            raise EvoError("A merge is under way, so nothing was committed.", "Finish or abort it, and run again.")
        present = os.fsencode("\0".join(path for path in changed if os.path.lexists(self.top / path)))
        # Signing may ask on the terminal. Otherwise a session of its own keeps a kill from leaving the index locked.
        options: dict[str, Any] = {"env": self._identity, "start_new_session": not self._signs_commits}
        self.run("update-index", "--add", "-z", "--stdin", stdin=present, **options)
        only = ("--only", "--pathspec-from-file=-", "--pathspec-file-nul")
        self.run("commit", "--quiet", "-m", message, *only, stdin=os.fsencode("\0".join(changed)), **options)
        return self.resolve("HEAD")

    def _read(self, blobs: set[str]) -> dict[str, bytes]:
        if not blobs:
            return {}
        output = BytesIO(_execute(self._git, ["cat-file", "--batch"], "\n".join(blobs).encode()))
        contents = {}
        for header in output:
            blob, *details = header.decode().split()
            if details == ["missing"]:
                raise GitError(f"The repository has lost the object {blob}.", "Run `git fsck`, or clone it again.")
            contents[blob] = output.read(int(details[1]))
            output.read(1)
        return contents

    def _store(self, files: dict[str, bytes]) -> dict[str, str]:
        """Write these files to git's object store, and return each one's blob id."""
        if not files:
            return {}
        with tempfile.TemporaryDirectory(prefix="evo-") as folder:
            drafts = [Path(folder, str(number)) for number in range(len(files))]
            for draft, raw in zip(drafts, files.values()):
                draft.write_bytes(raw)
            listed = b"".join(bytes(draft) + b"\n" for draft in drafts)
            blobs = self.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=listed)
        return dict(zip(files, blobs.split(), strict=True))

    @cached_property
    def _signs_commits(self) -> bool:
        return self.ask("config", "--type=bool", "commit.gpgsign") == "true"

    @cached_property
    def _identity(self) -> dict[str, str]:
        """The environment that names evo as author and committer, where git has no identity for that role."""
        unknown = [role for role in ("AUTHOR", "COMMITTER") if not self.ask("var", f"GIT_{role}_IDENT")]
        parts = {"NAME": "evo", "EMAIL": "evo@localhost"}
        return {f"GIT_{role}_{part}": value for role in unknown for part, value in parts.items()}
