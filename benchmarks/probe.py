"""The cost of `evo probe`: on one tall Parquet file beside DuckDB's SUMMARIZE, and as the columns grow tenfold."""

import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import product
from pathlib import Path
from typing import IO, NamedTuple

EVO = str(Path(sys.executable).with_name("evo"))
ROWS = 10_000_000
TALL = f"""
    SELECT i AS order_id, hash(i, 1) % 500000 AS customer_id, hash(i, 2) % 20000 AS product_id,
        ['paid', 'open', 'refunded', 'cancelled'][1 + (hash(i, 3) % 4)::INT] AS status,
        'city ' || hash(i, 4) % 3000 AS city, md5(i::TEXT) AS receipt,
        (hash(i, 5) % 100000)::INT AS amount_cents, hash(i, 6) % 1000 / 10 AS weight_kg,
        DATE '2020-01-01' + (i // 7000)::INT AS order_date, hash(i, 7) % 9 = 0 AS is_gift
    FROM range({ROWS}) r(i)
"""


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


def cost(folder: Path, *command: str, output: IO[bytes] | None = None) -> Cost:
    """Run a command, and return its wall time, its CPU time and its peak memory."""
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=output or subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[:2]} failed")
    peak = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - started, used.ru_utime + used.ru_stime, peak)


def in_duckdb(folder: Path, sql: str) -> Cost:
    return cost(folder, sys.executable, "-c", "import duckdb, sys; duckdb.execute(sys.argv[1]).fetchall()", sql)


def probe(source: Path, tables: int) -> Cost:
    """The cost of a first probe. Exits unless it found every table and key, and a second probe changes nothing."""
    folder = source.with_suffix("")
    folder.mkdir()
    cost(folder, EVO, "init", str(source))
    measured = cost(folder, EVO, "probe")
    again = json.loads(subprocess.check_output([EVO, "probe", "--json"], cwd=folder))
    if again["found"]["tables"] != tables or again["found"]["keys"] != tables or any(again["nodes"].values()):
        sys.exit(f"The probe of {source.name} was incomplete: {again}")
    return measured


def write_wide_database(path: Path, tables: int) -> Path:
    """Tables of 20 columns and 500 rows, each pointing at an earlier one, with no declared keys."""
    rng = random.Random(1)
    made_up_words = ["".join(letters) + "n" for letters in product("bdfgklm", "aeiou", "prtvz", "aeiou")]
    names = rng.sample(made_up_words, tables)
    makers = (lambda: rng.choice(names[:5]), lambda: round(rng.random() * 99, 2), lambda: rng.randrange(1, 501))
    with closing(sqlite3.connect(path)) as db:
        for number, table in enumerate(names):
            columns = ["id INTEGER", f"{rng.choice(names[:number] or ['batch'])}_id INTEGER"]
            columns += [f"{rng.choice(names)}_{i} {('TEXT', 'REAL', 'INTEGER')[i % 3]}" for i in range(18)]
            rows = [(row, makers[2](), *(makers[i % 3]() for i in range(18))) for row in range(1, 501)]
            db.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
            db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * 20)})", rows)
        db.commit()
    return path


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        in_duckdb(folder, f"COPY ({TALL}) TO 'orders.parquet'")
        summarize, tall = in_duckdb(folder, "SUMMARIZE FROM 'orders.parquet'"), probe(folder / "orders.parquet", 1)
        print(
            f"{ROWS:,} rows of Parquet: probe {tall.seconds:.1f} s ({tall.cpu:.1f} s of CPU), {tall.megabytes:,.0f} MB"
        )
        ratio = tall.seconds / summarize.seconds
        print(f"  SUMMARIZE {summarize.seconds:.1f} s ({summarize.cpu:.1f} s of CPU): ratio {ratio:.2f}")
        small = probe(write_wide_database(folder / "wide50.sqlite", 50), 50)
        large = probe(write_wide_database(folder / "wide500.sqlite", 500), 500)
        print(f"1,000 columns: {small.cpu:.1f} s of CPU; 10,000: {large.cpu:.1f} s, {large.megabytes:,.0f} MB")
    targets = {
        "at most twice SUMMARIZE": tall.seconds <= 2 * summarize.seconds,
        "under 2 GB": tall.megabytes < 2000,
        "ten times the columns in at most 15 times the CPU": large.cpu <= 15 * small.cpu,
    }
    for target, met in targets.items():
        if not met:
            print(f"Missed: {target}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
