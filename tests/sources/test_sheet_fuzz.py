"""Any input gives a result or one of our errors. FUZZ multiplies the number of cases."""

import io
import os
import random
import re
from contextlib import suppress
from pathlib import Path

from flat_files import opened, saved

from evo.errors import EvoError
from evo.sources.sheets.cells import is_empty
from evo.sources.sheets.options import SheetOptions
from evo.sources.sheets.sheet import Sheet
from evo.sources.tabular import delimited_rows, read_records

TIMES = int(os.environ.get("FUZZ", "1"))
KINDS = [
    ["1", "2", "3", "5", "-0", "2024", "2023", "9" * 19],
    ["1.1", "1.10", "1.234", "1,5", "(7)", "12%", "1e5", "1e+999", "-inf", "0." + "3" * 40, "٣", "²", "9" * 400],
    ["2024-02-13", "13/02/65", "29/02/00", "20-11-15", "1.2.2024", "2024 Q1", "Feb 1, 2024", "0000-00-00"],
    ["a", "Total", "EU Total", "Date", "Source:", "Title", "(kg)", "question", "* A note of some length, at the end."],
    ["", "", " ", "..", "NA", '"', '"a\nb"', "\0", "\r", "\x1a", "\ufeff", "§", "'", "1" + " " * 3000 + "x"],
]


def sheet(rng: random.Random) -> str:
    """Columns of one kind each, with some cells and rows that are out of place."""
    columns, noise = rng.choices(KINDS, k=rng.randint(1, 5)), rng.choice([0, 0.1, 0.5])
    columns = [rng.sample(kind, 3) for kind in columns]
    rows = [[f"h{n}" for n in range(len(columns))]] * rng.randint(0, 2)
    for _ in range(rng.randint(0, 12)):
        kinds = rng.choices(KINDS, k=rng.randint(0, 6)) if rng.random() < noise else columns
        rows.insert(rng.randint(len(rows) if kinds is columns else 0, len(rows)), list(map(rng.choice, kinds)))
    return "\n".join(map(rng.choice(",;;\t|").join, rows))


def told(text: str) -> int:
    runs = re.findall(r"(\d+)(?:-(\d+))?", text) if text.startswith("Left out") else []
    return sum(int(last or first) - int(first) + 1 for first, last in runs)


def test_each_line_is_header_or_data_or_is_told_of():
    rng, file, read = random.Random(1), Path("t.csv"), 0
    for _ in range(600 * TIMES):
        content = sheet(rng)
        with suppress(EvoError):
            rows = list(delimited_rows(io.StringIO(content, newline=""), file)[1])
            found = Sheet(iter(rows), SheetOptions(file))
            data = list(found.rows())
            assert all(len(cells) == len(found.names) for _, cells in data), content
            left = sum(not is_empty(row) for row in rows) - len(data) - sum(told(n.text) for n in found.notices())
            assert 0 <= left <= 3, content  # The header's lines.
            read += 1
    assert read > 300


def test_damaged_bytes_give_records_or_an_error():
    rng, outcomes = random.Random(2), set()
    for _ in range(100 * TIMES):
        raw = bytearray(sheet(rng).encode(rng.choice(["utf-8", "utf-16"])))
        raw.insert(rng.randint(0, len(raw)), rng.randrange(256))
        try:
            outcomes.add(type(read_records(bytes(raw), Path(rng.choice(["t.csv", "t.csv", "t.xlsx"])))))
        except EvoError:
            outcomes.add(EvoError)
    assert outcomes == {list, EvoError}


def test_each_file_of_a_folder_is_served_or_named(tmp_path):
    rng, files = random.Random(3), [f"t{n}" for n in range(10 * TIMES)]
    for name in files:
        saved(tmp_path, f"d/{name}.csv", sheet(rng))
    source = opened(tmp_path / "d")
    unread = [notice for notice in source.notices() if notice.kind == "unreadable"]
    assert sorted([*(info.table.name for info in source.tables()), *(notice.table for notice in unread)]) == sorted(
        files
    )
    assert not [notice for notice in unread if "Cannot read it:" in notice.text]  # DuckDB has refused our SQL.
