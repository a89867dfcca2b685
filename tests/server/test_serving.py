"""`evo serve` as a process, with the real MCP client, or with bare JSON-RPC where the wire itself is the point."""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import anyio
import mcp_types as types
import pytest
from support import EVO, git, probed, serve, write

from evo.workspace import trajectories
from evo.workspace.workspace import Workspace

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT COUNT(*) FROM pets, n"
TERM = "terms:\n  - id: zebra\n    kind: concept\n    name: Zebra\n    definition: Striped.\n"
REWORDED = "descriptions:\n  - id: browse\n    text: Look around.\n"


@pytest.fixture
def folder(tmp_path):
    folder = probed(tmp_path, "CREATE TABLE pets (kind); INSERT INTO pets VALUES ('cat'), ('dog')")
    write(folder, "evo.yaml", (folder / "evo.yaml").read_text() + "limits: {seconds: 600}\n")
    return folder


def logged(folder):
    return list(trajectories.read(Workspace(folder), "live"))


def reword_browse(folder):
    (path,) = (path for path in (folder / "ontology/tools").iterdir() if "id: browse" in path.read_text())
    path.write_text(REWORDED)


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def being_read(folder):
    with closing(sqlite3.connect(folder.parent / "db.sqlite", timeout=0)) as db:
        try:
            db.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            return True
    return False


async def until(client, query, holds):
    """The server looks at the files less often while the machine is busy."""
    with anyio.fail_after(30):
        while not holds(reply := await client.call_tool("browse", {"query": query})):
            await anyio.sleep(0.02)
    return reply


class Wire:
    def __init__(self, process):
        self.process = process

    def send(self, method, id=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})
        self.process.stdin.write(json.dumps(message) + "\n")
        self.process.stdin.flush()

    def receive(self):
        message = json.loads(self.process.stdout.readline())
        types.jsonrpc_message_adapter.validate_python(message)
        return message


@contextmanager
def old_client(folder, *flags):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([EVO, "-C", folder, "serve", *flags], **pipes) as process:
        try:
            wire, about = Wire(process), {"name": "test", "version": "1"}
            wire.send("initialize", 1, protocolVersion="2025-06-18", capabilities={}, clientInfo=about)
            assert wire.receive()["result"]["capabilities"]["tools"]["listChanged"]
            wire.send("notifications/initialized")
            yield wire
        finally:
            process.kill()


def test_fifty_calls_at_once_each_get_their_own_reply_and_log_line(folder):
    replies = {}

    async def call(client, n):
        replies[n] = (await client.call_tool("run_sql", {"sql": f"SELECT {n}"})).structured_content["rows"]

    async def session():
        async with serve(folder) as client:
            async with anyio.create_task_group() as group:
                for n in range(50):
                    group.start_soon(call, client, n)
            await client.call_tool("browse", {"query": "xylophone"})
            await client.call_tool("run_sql", {"sql": "SELECT nope"})
            assert not (await client.call_tool("feedback", {"question": "Pets?", "correct": True})).is_error

    anyio.run(session)
    assert replies == {n: [[n]] for n in range(50)}
    *queries, empty, failed, feedback = logged(folder)
    assert {query["arguments"]["sql"] for query in queries} == {f"SELECT {n}" for n in range(50)}
    assert empty["hits"] == 0 and failed["is_error"] and "nope" in failed["text"]
    assert feedback["arguments"]["question"] == "Pets?" and feedback["session"] == empty["session"]
    assert git(folder, "status", "--porcelain") == "M evo.yaml"


def test_edits_are_served_and_announced_and_a_broken_one_is_borne(folder):
    async def session():
        async with serve(folder, "--no-log") as client:
            write(folder, "ontology/content/zoo.yaml", TERM)
            await until(client, "zebra", lambda reply: reply.structured_content["hits"])
            write(folder, "ontology/content/zoo.yaml", TERM + "  - [")
            assert "zoo.yaml:" in (await until(client, "zebra", lambda reply: reply.is_error)).content[0].text
            assert "browse" in [tool.name for tool in (await client.list_tools()).tools]
            write(folder, "ontology/content/zoo.yaml", TERM.replace("Zebra", "Okapi"))
            await until(client, "okapi", lambda reply: not reply.is_error and reply.structured_content["hits"])
            async with client.listen(tools_list_changed=True) as changes:
                reword_browse(folder)
                with anyio.fail_after(30):
                    await anext(aiter(changes))
            assert "Look around." in [tool.description for tool in (await client.list_tools()).tools]

    anyio.run(session)
    assert logged(folder) == []


def test_an_old_client_hears_of_new_tools_and_stdout_holds_only_protocol(folder):
    write(folder, "evo.yaml", (folder / "evo.yaml").read_text() + "log_calls: false\n")
    with old_client(folder, "--json") as wire:
        wire.send("tools/call", 2, name="run_sql", arguments={"sql": "EXPLAIN nonsense ("})
        assert wire.receive()["result"]["isError"]
        wire.send("tools/list", 3)
        assert wire.receive()["result"]["tools"]
        reword_browse(folder)
        assert wire.receive()["method"] == "notifications/tools/list_changed"
        wire.process.stdin.close()
        assert wire.process.stdout.read() == "" and wire.process.wait(30) == 0
    assert logged(folder) == []


def test_a_cancelled_call_stops_its_query_and_a_vanished_client_ends_the_server(folder):
    with old_client(folder) as wire:
        wire.send("tools/call", 2, name="run_sql", arguments={"sql": ENDLESS})
        eventually(lambda: being_read(folder))
        wire.send("notifications/cancelled", requestId=2)
        eventually(lambda: not being_read(folder))
        wire.send("tools/call", 3, name="run_sql", arguments={"sql": ENDLESS})
        eventually(lambda: being_read(folder))
        wire.process.stdout.close()
        wire.process.stdin.close()
        assert wire.process.wait(30) == 0
    assert logged(folder) == []


def test_browsing_a_probed_workspace_loads_no_parser_of_sql(tmp_path):
    folder = probed(tmp_path, "CREATE TABLE t (a INTEGER); INSERT INTO t VALUES (1)")
    code = "import sys, evo, evo.server; evo.Tools(user='a').call('browse', {'query': 'a'}); print(*sys.modules)"
    assert not {"sqlglot", "duckdb"} & set(
        subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True).split()
    )
