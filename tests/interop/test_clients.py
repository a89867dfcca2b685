"""`evo setup CLIENT`."""

import json
import os
import re
import stat
import tomllib

import anyio
import pytest
from servers import PASSWORD
from support import EVO, evo, git, initialized, run, write

from evo.interop.clients import CLIENTS


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = initialized(tmp_path, "CREATE TABLE t (id INTEGER)")
    with (folder / "evo.yaml").open("a") as file:
        file.write("  wh:\n    url: postgresql://me:${WH_PASSWORD}@127.0.0.1/wh\n")
    monkeypatch.setenv("WH_PASSWORD", "hunter2")
    return folder


def entry(client, text, name="evo"):
    return (tomllib.loads if client == "codex" else json.loads)(text)[CLIENTS[client].section][name]


@pytest.mark.parametrize(
    ("client", "forwarding"),
    [
        ("claude", {"type": "stdio", "env": {"WH_PASSWORD": "${WH_PASSWORD}"}}),
        ("cursor", {"type": "stdio", "env": {"WH_PASSWORD": "${env:WH_PASSWORD}"}}),
        ("vscode", {"type": "stdio", "env": {"WH_PASSWORD": "${env:WH_PASSWORD}"}}),
        ("codex", {"env_vars": ["WH_PASSWORD"]}),
    ],
)
def test_it_prints_by_default_and_forwards_by_name(folder, client, forwarding):
    done = run(folder, "setup", client)
    assert entry(client, done.out) == {
        "command": EVO,
        "args": ["-C", str(folder), "serve", "--text-only"],
        **forwarding,
    }
    assert "hunter2" not in done.out + done.err
    assert not (folder / CLIENTS[client].file).exists()


def test_a_merge_keeps_other_entries_and_a_persons_additions(folder):
    mine = {"command": "old", "args": ["serve", "--rev", "main"], "env": {"A": "é"}}
    path = write(folder, ".mcp.json", json.dumps({"mcpServers": {"other": {"k": "token"}, "evo": mine}}, indent="\t"))
    path.chmod(0o600)
    assert "token" not in str(evo(folder, "setup", "claude", "--write"))
    text = path.read_text()
    assert entry("claude", text, "other") == {"k": "token"} and '\n\t"mcpServers"' in text
    assert entry("claude", text)["args"] == ["-C", str(folder), "serve", "--rev", "main", "--text-only"]
    assert entry("claude", text)["env"] == {"A": "é", "WH_PASSWORD": "${WH_PASSWORD}"}
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    evo(folder, "setup", "claude", "--write")
    assert path.read_text() == text


@pytest.mark.parametrize(
    "before",
    [
        '# Mine\nmodel = "m"  # why\n\n[mcp_servers.other]\ncommand = "x"\n\n[tui]\na = 1\n',
        '[mcp_servers.a]\ncommand = "x"\n[tui]\n# kept\n[mcp_servers.other]\ncommand = "x"\n',
        'mcp_servers = { other = { command = "x" } }\n',
        'mcp_servers.other.command = "x"\nmodel = "m"\n',
    ],
)
def test_a_merge_into_toml_keeps_comments(folder, before):
    path = write(folder, ".codex/config.toml", before)
    evo(folder, "setup", "codex", "--write")
    text = path.read_text()
    assert re.findall("#.*", text) == re.findall("#.*", before)
    after = tomllib.loads(text)
    assert after["mcp_servers"].pop("evo")["env_vars"] == ["WH_PASSWORD"] and after == tomllib.loads(before)
    evo(folder, "setup", "codex", "--write")
    assert path.read_text() == text


@pytest.mark.parametrize(
    "before", ['{\n  // mine\n  "servers": {}\n}', "[]", '{"servers": 3}', '{"servers": {"evo": {"args": 3}}}']
)
def test_a_file_that_a_merge_would_harm_is_refused(folder, before):
    path = write(folder, ".vscode/mcp.json", before)
    done = run(folder, "setup", "vscode", "--write")
    assert done.code == 2 and ".vscode/mcp.json" in done.err and "--write" in done.err
    assert path.read_text() == before


def test_a_workspace_inside_a_repository_is_written_at_its_top(tmp_path):
    git(tmp_path, "init", "-q")
    evo(initialized(tmp_path, "CREATE TABLE t (id INTEGER)"), "setup", "cursor", "--write")
    assert entry("cursor", (tmp_path / ".cursor/mcp.json").read_text(), "evo-work")["args"][1] == str(tmp_path / "work")


@pytest.mark.services
@pytest.mark.parametrize("client", CLIENTS)
def test_the_printed_entry_launches_a_server_that_reads_postgres(client, shops, tmp_path, monkeypatch):
    from mcp import Client, StdioServerParameters
    from mcp.client import stdio

    monkeypatch.setenv("SHOP_SECRET", PASSWORD)
    (tmp_path / "my work").mkdir()
    evo(tmp_path / "my work", "init", shops("postgres").server.url("shop", password="${SHOP_SECRET}"))
    found = entry(client, run(tmp_path / "my work", "setup", client).out)
    environment = {name: os.environ[name] for name in found.get("env_vars", ())}
    for name, value in found.get("env", {}).items():
        environment[name] = os.environ[re.fullmatch(r"\$\{(?:env:)?(\w+)\}", value)[1]]
    monkeypatch.setattr(stdio, "get_default_environment", dict)
    launch = StdioServerParameters(command=found["command"], args=found["args"], env=environment, cwd="/")

    async def ask():
        async with Client(launch) as session:
            return await session.call_tool("run_sql", {"sql": "SELECT COUNT(*) FROM orders"})

    reply = anyio.run(ask)
    assert (reply.content[0].text, reply.structured_content) == ('["count"]\n[200]\n1 row, kept as r1.', None)


def test_a_moved_installation_is_mended_in_place(folder):
    path = write(folder, ".codex/config.toml", '[mcp_servers.evo]\ncommand = "old"\ntool_timeout_sec = 90  # slow\n')
    evo(folder, "setup", "codex", "--write")
    assert entry("codex", path.read_text())["command"] == EVO and "tool_timeout_sec = 90  # slow" in path.read_text()


@pytest.mark.parametrize(("client", "top"), [("claude", "."), ("codex", "."), ("cursor", "${workspaceFolder}")])
def test_a_portable_entry_holds_no_path_of_this_machine(folder, client, top):
    text = run(folder, "setup", client, "--portable").out
    assert (entry(client, text)["command"], entry(client, text)["args"][:3]) == ("evo", ["-C", top, "serve"])
    assert str(folder.parent) not in text
