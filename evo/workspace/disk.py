"""Reading and writing the work tree, so that a crash leaves the old files or the new ones and never a mix."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from uuid import uuid4

from evo.errors import EvoError
from evo.workspace.git import OWNED
from evo.workspace.revision import FileChanges

# New files wait here. Once its plan exists the write has happened, and whoever comes next finishes moving them.
_PENDING = ".evo-pending"
_PLAN = "plan.json"
Stamp = list[tuple[str, int, int, int]]


def scan(root: Path) -> Stamp:
    """Each of the workspace's files, with enough to tell that it has changed."""
    finish_write(root)
    found: Stamp = []
    base, waiting = f"{root}/", list(OWNED)
    while waiting:
        path = waiting.pop()
        with suppress(FileNotFoundError):
            try:
                entries = [(f"{path}/{e.name}", e) for e in os.scandir(base + path) if not e.name.startswith(".")]
            except NotADirectoryError:
                found.append(_stamp(path, os.stat(base + path)))
                continue
            waiting += [name for name, entry in entries if entry.is_dir(follow_symlinks=False)]
            found += [_stamp(name, entry.stat()) for name, entry in entries if entry.is_file(follow_symlinks=False)]
    return found


def _stamp(path: str, status: os.stat_result) -> tuple[str, int, int, int]:
    return path, status.st_mtime_ns, status.st_size, status.st_ino


def read_files(root: Path) -> dict[str, bytes]:
    """The files as they were at one moment, even while another run writes them."""
    while True:
        stamp = scan(root)
        with suppress(FileNotFoundError):
            files = {path: (root / path).read_bytes() for path, *_ in stamp}
            if scan(root) == stamp:
                return files


def write_files(root: Path, changes: FileChanges) -> None:
    """The caller holds the workspace's write lock."""
    if not changes:
        return
    finish_write(root)
    pending = inside(root, _PENDING)
    shutil.rmtree(pending, ignore_errors=True)
    plan = {path: raw is not None and uuid4().hex for path, raw in changes.items()}
    try:
        pending.mkdir()
        (pending / ".gitignore").write_text("*\n")
        for path, raw in changes.items():
            inside(root, path).parent.mkdir(parents=True, exist_ok=True)
            if raw is not None:
                (pending / str(plan[path])).write_bytes(raw)
        with replacing(pending / _PLAN) as draft:
            draft.write_text(json.dumps(plan))
    except (OSError, EvoError):
        shutil.rmtree(pending, ignore_errors=True)
        raise
    finish_write(root)


def finish_write(root: Path) -> None:
    try:
        plan = json.loads((root / _PENDING / _PLAN).read_text())
    except FileNotFoundError:
        return
    pending = inside(root, _PENDING)
    for path, waiting in plan.items():
        # A cloned repository could bring a plan of its own.
        owned = any(PurePosixPath(path).is_relative_to(name) for name in OWNED)
        if not owned or ".." in PurePosixPath(path).parts or not str(waiting).isalnum():
            raise EvoError("evo did not write this plan.", "Delete the folder.", file=pending)
        with suppress(FileNotFoundError):
            (pending / waiting).replace(inside(root, path)) if waiting else inside(root, path).unlink()
    (pending / _PLAN).unlink(missing_ok=True)
    shutil.rmtree(pending, ignore_errors=True)


def inside(root: Path, path: str) -> Path:
    """A path to write to. A link that a repository brought along must not lead the write elsewhere."""
    target = root / path
    if target.resolve() != root.resolve() / path:
        raise EvoError("It is reached through a symbolic link.", "Replace the link with the real thing.", file=target)
    return target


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
