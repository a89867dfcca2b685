"""The memory of `evo serve` over 10,000 calls, no two alike. Exits 1 if it grows by over 10 MB once it is warm."""

import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

EVO = str(Path(sys.executable).with_name("evo"))
CALLS, WARM, ALLOWED_MB = 10_000, 2000, 10


def call(n: int) -> tuple[str, dict[str, object]]:
    return [
        ("browse", {"query": f"amount of orders by status word{n}"}),
        ("resolve", {"ids": ["shop.orders"], "context": f"orders over {n}"}),
        ("run_sql", {"sql": f"SELECT * FROM orders WHERE status <> 's{n}' AND amount > {n % 900}"}),
        ("run_sql", {"sql": f"SELECT missing{n} FROM orders"}),
    ][n % 4]


def megabytes(folder: Path) -> float:
    listed = subprocess.check_output(["ps", "-Aww", "-o", "rss=,args="], text=True).splitlines()
    return next(int(line.split()[0]) for line in listed if line.endswith(f"{folder} serve")) / 1024


async def measure(folder: Path) -> dict[int, float]:
    sizes = {}
    async with Client(StdioServerParameters(command=EVO, args=["-C", str(folder), "serve"])) as client:
        for n in range(CALLS):
            assert (await client.call_tool(*call(n))).is_error == (n % 4 == 3)
            if (n + 1) % WARM == 0:
                sizes[n + 1] = megabytes(folder)
    return sizes


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    with closing(sqlite3.connect(folder / "shop.sqlite")) as db, db:
        db.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT, amount REAL)")
        db.executemany("INSERT INTO orders VALUES (?, ?, ?)", [(n, "PRX"[n % 3], n) for n in range(1000)])
    for step in ("init", "probe"):
        subprocess.run([EVO, "-C", folder, step], check=True, capture_output=True)
    sizes = anyio.run(measure, folder)
print("Server memory: " + ", ".join(f"{size:.1f} MB after {n:,} calls" for n, size in sizes.items()))
sys.exit(sizes[CALLS] - sizes[WARM] > ALLOWED_MB)
