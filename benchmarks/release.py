"""The cost of each command at 100,000 columns, beside that of the first release on the same data.

    python benchmarks/release.py [columns]

Exits 1 if a target is missed. The targets are for 100,000 columns: with few, starting Python is much of the cost.
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from _serving import serving
from probe import EVO, Cost, cost
from scale import inputs

RELEASE = "216083b"
QUESTIONS, SERVING_MB = 200, 1000
CHANGES = {
    "a row added": """
        CREATE TEMP TABLE new AS SELECT * FROM {table} WHERE id = 50;
        UPDATE new SET id = 51;
        INSERT INTO {table} SELECT * FROM new""",
    "a column added": "ALTER TABLE {table} ADD COLUMN state TEXT DEFAULT 'open'",
}


def unpacked_release(folder: Path) -> tuple[str, ...]:
    """The command that runs the release's code, with the libraries of this environment."""
    archive = subprocess.run(["git", "archive", RELEASE, "evo"], cwd=Path(__file__).parents[1], capture_output=True)
    if archive.returncode:
        sys.exit(f"This clone lacks the commit {RELEASE}. Run `git fetch --unshallow`.")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return "env", f"PYTHONPATH={folder}", EVO


def shown(name: str, measured: Cost) -> Cost:
    print(f"  {name:<24} {measured.cpu:6.1f} s of CPU {measured.megabytes:6,.0f} MB", flush=True)
    return measured


def main_job(folder: Path, evo: tuple[str, ...], columns: int) -> dict[str, Cost]:
    cost(folder, *evo, "init", *inputs(folder, columns, QUESTIONS))
    commands = {"probe": ("--commit",), "check": (), "evolve": ("--rounds", "2")}
    return {name: shown(name, cost(folder, *evo, name, *flags)) for name, flags in commands.items()}


def probes_after(folder: Path, change: str) -> Cost:
    """The median of three, each after another table has changed. So short a run varies more than a first probe."""
    return sorted((probe_after(folder, change, share) for share in (0.25, 0.5, 0.75)), key=lambda each: each.cpu)[1]


def probe_after(folder: Path, change: str, share: float) -> Cost:
    """The cost of a probe after one table has changed. Exits if that probe did not notice."""
    with closing(sqlite3.connect(folder / "db.sqlite")) as db:
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master ORDER BY rowid")]
        db.executescript(change.format(table=tables[int(len(tables) * share)]))
    with tempfile.TemporaryFile() as output:
        measured = cost(folder, EVO, "probe", "--commit", "--json", output=output)
        output.seek(0)
        reply = json.load(output)
    if reply["probed"] != len(tables) or reply["unchanged"] == len(tables):
        sys.exit(f"The probe missed the change: {reply}")
    return measured


def main(columns: int) -> int:
    with tempfile.TemporaryDirectory() as code, tempfile.TemporaryDirectory() as folder:
        print(f"{columns:,} columns, with {RELEASE}", flush=True)
        old = main_job(Path(folder), unpacked_release(Path(code)), columns)
    with tempfile.TemporaryDirectory() as folder:
        print(f"{columns:,} columns, with this code", flush=True)
        new = main_job(Path(folder), (EVO,), columns)
        again = {name: shown(f"probe, {name}", probes_after(Path(folder), sql)) for name, sql in CHANGES.items()}
        served = serving(Path(folder), EVO)
    print(
        f"  serve: it starts in {served.start:.2f} s, and an empty one in {served.empty_start:.2f} s. The first browse "
        f"takes {served.first_browse:.2f} s, and the first resolve {served.first_resolve:.2f} s. "
        f"{served.megabytes:,.0f} MB"
    )
    targets = [
        ("probe, of the release's CPU", new["probe"].cpu / old["probe"].cpu, 1 / 3),
        ("check, of the release's CPU", new["check"].cpu / old["check"].cpu, 1 / 3),
        *((f"probe with {name}, of a first", each.cpu / new["probe"].cpu, 1 / 5) for name, each in again.items()),
        ("first browse, of an empty server's start", served.first_browse / served.empty_start, 1),
        (f"serving, of {SERVING_MB:,} MB", served.megabytes / SERVING_MB, 1),
        ("evolve, of the release's CPU", new["evolve"].cpu / old["evolve"].cpu, 1),
        ("evolve, of the release's memory", new["evolve"].megabytes / old["evolve"].megabytes, 1),
    ]
    for name, ratio, allowed in targets:
        print(f"{'Met' if ratio <= allowed else 'Missed':<7} {name:<42} {ratio:.2f}, at most {allowed:.2f}")
    return any(ratio > allowed for _, ratio, allowed in targets)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100_000))
