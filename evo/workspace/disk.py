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
    """Each of the workspace's files, with enough to tell that it has changed. No link is followed."""
    finish_write(root)
    found: Stamp = []
    base, waiting = f"{root}/", list(OWNED)
    for path in ("trajectories", *OWNED):
        if os.path.islink(base + path):
            raise _linked(root / path)
    while waiting:
        path = waiting.pop()
        with suppress(FileNotFoundError):
            try:
                entries = [(f"{path}/{e.name}", e) for e in os.scandir(base + path) if not e.name.startswith(".")]
            except NotADirectoryError:
                found += [_stamp(path, os.stat(base + path))] if is_owned(path) else []
                continue
            waiting += [name for name, entry in entries if entry.is_dir(follow_symlinks=False)]
            found += [
                _stamp(name, e.stat()) for name, e in entries if e.is_file(follow_symlinks=False) and is_owned(name)
            ]
    return found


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
    """The caller holds the workspace's write lock."""
    if not changes:
        return
    finish_write(root)
    pending = inside(root, _PENDING)
    shutil.rmtree(pending, ignore_errors=True)
    plan = {path: raw is not None and uuid4().hex for path, raw in changes.items()}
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
    """Readers do this too, with no lock, so it touches only what this one plan names."""
    try:
        file = _plan(pending := root / _PENDING)
        plan = json.loads(file.read_text())
    except (FileNotFoundError, NotADirectoryError):
        return
    for path, waiting in plan.items():
        if not is_owned(path) or not str(waiting).isalnum():
            raise EvoError("evo did not write this plan.", "Delete the folder.", file=pending)
        with suppress(FileNotFoundError):
            (pending / waiting).replace(inside(root, path)) if waiting else inside(root, path).unlink()
    file.unlink(missing_ok=True)


def _plan(pending: Path) -> Path:
    """Named for the moment at which its write began. git keeps no times, so a clone cannot bring a plan of its own."""
    return pending / f"{(pending / '.gitignore').lstat().st_mtime_ns}.json"


def inside(root: Path, path: str) -> Path:
    """A path to write to. A link that a repository brought along must not lead the write elsewhere."""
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
