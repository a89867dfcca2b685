"""Text and tables from files as people save them."""

import csv
import io
from pathlib import Path

from evo.errors import EvoError


def read_text(raw: bytes, file: object) -> str:
    import charset_normalizer

    best = charset_normalizer.from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if best is None:
        raise EvoError("Its encoding is unknown.", "Save it as UTF-8.", file=file)
    return str(best)


def read_records(raw: bytes, file: Path) -> list[tuple[int, dict[str, str]]]:
    """A small sheet, such as a workload or a glossary: each row's line, and its text by lower-case header."""
    reader = csv.DictReader(io.StringIO(read_text(raw, file), newline=""))
    return [
        (reader.line_num, {key.strip().lower(): value or "" for key, value in row.items() if key}) for row in reader
    ]
