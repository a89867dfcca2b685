"""How soon `evo serve` answers its first browse, and how much memory it takes, through the real MCP client."""

import json
import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import anyio
from mcp import Client, StdioServerParameters


class Serving(NamedTuple):
    """Seconds are those that the client waits."""

    first_browse: float  # From the call to its reply.
    empty_start: float  # To start and initialize a server on a workspace with no nodes.
    megabytes: float  # The server's peak, through browse, resolve, run_sql and metric.
    start: float  # To start and initialize the server on the probed folder.
    first_resolve: float  # It is the first call that reads the ontology.


def serving(folder: Path, evo: str) -> Serving:
    """Serve a probed folder with the program `evo`. It is done in a new process, whose only children are servers."""
    return Serving(*json.loads(subprocess.check_output([sys.executable, __file__, folder, evo])))


async def _measure(folder: Path, evo: str) -> Serving:
    with tempfile.TemporaryDirectory() as empty:
        with closing(sqlite3.connect(Path(empty, "db.sqlite"))) as db:
            db.execute("CREATE TABLE t (id INTEGER)")
        subprocess.run([evo, "-C", empty, "init"], check=True, capture_output=True)
        empty_start = min([await _start(Path(empty), evo) for _ in range(2)])  # The first start fills caches.

    name = max(folder.glob("ontology/content/*/*.yaml")).stem  # A probe names each file for its table.
    started = time.perf_counter()
    async with _client(folder, evo) as client:
        start = time.perf_counter() - started
        first_browse, brief = await _call(client, "browse", query=f"How many {name} are there?")
        source, table = brief["tables"][0]["source"], brief["tables"][0]["table"]
        first_resolve, _ = await _call(client, "resolve", ids=[table], context=name)
        await _call(client, "run_sql", sql=f"SELECT * FROM {table} LIMIT 5", source=source)
        await _call(client, "metric", metrics=[f"{source}.{table}"])
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Serving(first_browse, empty_start, peak, start, first_resolve)


def _client(folder: Path, evo: str) -> Client:
    arguments = ["-C", str(folder), "serve", "--no-log"]
    return Client(StdioServerParameters(command=evo, args=arguments, env=dict(os.environ)))


async def _start(folder: Path, evo: str) -> float:
    started = time.perf_counter()
    async with _client(folder, evo):
        return time.perf_counter() - started


async def _call(client: Client, tool: str, **arguments: str | Sequence[str]) -> tuple[float, Any]:
    """The seconds that a call takes, and its structured result."""
    started = time.perf_counter()
    reply = await client.call_tool(tool, arguments)
    if reply.is_error:
        raise RuntimeError(f"{tool} failed: {reply.content}")
    return time.perf_counter() - started, reply.structured_content


if __name__ == "__main__":
    print(json.dumps(anyio.run(_measure, Path(sys.argv[1]), sys.argv[2])))
