"""Reading and writing the work tree, so that a crash leaves the old files or the new ones and never a mix."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from evo.errors import EvoError
from evo.workspace.owned import OWNED, is_owned
from evo.workspace.revision import FileChanges
from evo.workspace.yaml_text import check_size

# New files wait here. Once its plan exists the write has happened, and whoever comes next finishes moving them.
_PENDING = ".evo-pending"
_IGNORE_ALL = b"*\n"
Stamp = list[tuple[str, int, int, int]]


def scan(root: Path) -> Stamp:
    """The path, modification time, size and inode of each of the workspace's files. No link is followed."""
    finish_write(root)
    base = f"{root}/"
    for path in ("trajectories", *OWNED):
        if os.path.islink(base + path):
            raise _linked(root / path)
    stamps: Stamp = []
    waiting = list(OWNED)
    while waiting:
        path = waiting.pop()
        with suppress(FileNotFoundError):
            try:
                entries = list(os.scandir(base + path))
            except NotADirectoryError:
                if is_owned(path):
                    stamps.append(_stamp(path, os.stat(base + path)))
                continue
            for entry in entries:
                child = f"{path}/{entry.name}"
                if entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                    waiting.append(child)
                elif entry.is_file(follow_symlinks=False) and is_owned(child):
                    stamps.append(_stamp(child, entry.stat()))
    return stamps


def _stamp(path: str, status: os.stat_result) -> tuple[str, int, int, int]:
    return path, status.st_mtime_ns, status.st_size, status.st_ino


def read_files(root: Path) -> dict[str, bytes]:
    """The files as they were at one moment, even while another run writes them."""
    while True:
        stamp = scan(root)
        for path, _, size, _ in stamp:
            check_size(size, path)
        with suppress(FileNotFoundError):
            files = {path: (root / path).read_bytes() for path, *_ in stamp}
            if scan(root) == stamp:
                return files


def write_files(root: Path, changes: FileChanges) -> None:
    """Write and delete these files, all or none. The caller must hold the workspace's write lock."""
    if not changes:
        return
    finish_write(root)
    pending = inside(root, _PENDING)
    shutil.rmtree(pending, ignore_errors=True)
    # For each path, the name of its new file in the pending folder, or False to delete it.
    plan = {path: False if raw is None else uuid4().hex for path, raw in changes.items()}
    try:
        keep_from_git(pending)
        for path, raw in changes.items():
            inside(root, path).parent.mkdir(parents=True, exist_ok=True)
            if raw is not None:
                (pending / str(plan[path])).write_bytes(raw)
        with replacing(_plan(pending)) as draft:
            draft.write_text(json.dumps(plan))
    except (OSError, EvoError):
        shutil.rmtree(pending, ignore_errors=True)
        raise
    finish_write(root)
    shutil.rmtree(pending, ignore_errors=True)


def finish_write(root: Path) -> None:
    """Move into place the files of a write that is under way, or was interrupted.

    Readers call this too, with no lock, so it touches only the files that the write's plan names.
    """
    pending = root / _PENDING
    try:
        file = _plan(pending)
        plan = json.loads(file.read_text())
    except (FileNotFoundError, NotADirectoryError):
        return
    for path, waiting in plan.items():
        if not is_owned(path) or not str(waiting).isalnum():
            raise EvoError("evo did not write this plan.", "Delete the folder.", file=pending)
        with suppress(FileNotFoundError):
            if waiting:
                (pending / waiting).replace(inside(root, path))
            else:
                inside(root, path).unlink()
    file.unlink(missing_ok=True)


def _plan(pending: Path) -> Path:
    """The path of the file that lists a pending write's changes.

    Its name is the time at which the write began. git keeps no times, so a clone cannot bring a plan of its own.
    """
    return pending / f"{(pending / '.gitignore').lstat().st_mtime_ns}.json"


def inside(root: Path, path: str) -> Path:
    """`root / path`, checked to lead through no symbolic link. A clone could bring one, to send a write elsewhere."""
    target = root / path
    if os.path.realpath(target) != str(root.resolve() / path):
        raise _linked(target)
    return target


def _linked(path: Path) -> EvoError:
    return EvoError("It is reached through a symbolic link.", "Replace the link with the real thing.", file=path)


def keep_from_git(folder: Path) -> None:
    """Make the folder, with a rule that ignores all of it. A crash or a full disk may have left that rule empty."""
    rule = folder / ".gitignore"
    if rule.is_symlink() or not rule.is_file() or rule.read_bytes() != _IGNORE_ALL:
        with replacing(rule) as draft:
            draft.write_bytes(_IGNORE_ALL)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
