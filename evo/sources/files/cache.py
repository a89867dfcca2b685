"""Cleaned tables, kept as Parquet until their file, the settings or the code that reads them change."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from evo.errors import EvoError
from evo.ontology.codec import decode, encode
from evo.sources.notices import Notice
from evo.sources.protocol import Location

Stamp = list[list[int]]
_INDEX = "tables.json"


@dataclass(frozen=True)
class Part:
    """What became of a sheet, a list in a JSON file, or a whole file, whose name is then empty."""

    name: str
    state: Literal["table", "left_out", "unsettled", "broken"] = "table"
    notices: tuple[Notice, ...] = ()


def stamp(files: Iterable[Path]) -> Stamp:
    """Each file's size, time and inode, which is enough to tell that one has changed or gone."""
    stamps = []
    for file in files:
        try:
            status = file.stat()
            stamps.append([status.st_size, status.st_mtime_ns, status.st_ino])
        except OSError:
            stamps.append([])
    return stamps


def cached(location: Location, file: Path, convert: Callable[[Path], list[Part]]) -> list[tuple[Part, Path]]:
    """The parts of `file`, each with the `table_file` that `convert` writes if it is a table."""
    config = location.config
    settings = [config.encoding, config.date_order, config.decimal, encode(config.files)]
    home = location.cache.absolute() / _digest(str(file))
    folder = home / _digest([_rules(), stamp([file]), settings])
    if (parts := _intact(folder)) is None:
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home, prefix=".") as scratch:
            draft = Path(scratch, "tables")
            draft.mkdir()
            parts = convert(draft)
            (draft / _INDEX).write_text(json.dumps([encode(parts), _stamps(draft, parts)]))
            if _intact(folder) is None:  # Another run may have finished first, and be reading its result.
                for old in home.glob("[!.]*"):
                    shutil.rmtree(old, ignore_errors=True)
                with suppress(OSError):
                    draft.rename(folder)
    return [(part, table_file(folder, position)) for position, part in enumerate(parts)]


def table_file(folder: Path, position: int) -> Path:
    return folder / f"{position}.parquet"


@cache
def _rules() -> str:
    """A digest of the code that reads files, so that no copy outlives the rules that made it."""
    sources = Path(__file__).parent.parent
    files = [sources / "tabular.py", *sources.glob("sheets/*.py"), *sources.glob("files/*.py")]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()


def _stamps(folder: Path, parts: list[Part]) -> Stamp:
    return stamp(table_file(folder, position) for position in range(len(parts)))


def _intact(folder: Path) -> list[Part] | None:
    """The parts in a cache folder, or None if it is missing or any of its files has changed."""
    with suppress(OSError, ValueError, TypeError, EvoError):
        listed, stamps = json.loads((folder / _INDEX).read_text())
        parts = [decode(Part, part) for part in listed]
        if _stamps(folder, parts) == stamps:
            return parts
    return None


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]
