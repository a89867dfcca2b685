"""A workspace that somebody else wrote, cloned and then checked, probed and served."""

import json
import select
import shutil
import socket
import sys

import anyio
import pytest
from evolving import SCRIPT
from scripted_model import Call, ScriptedModel
from support import commit, database, evo, git, run, serve, write

from evo.sources.files.cache import _digest

SECRET = "kumquat"
COMMANDS = (["check"], ["probe"], ["show"], ["browse", SECRET], ["report"], ["init"], ["evolve", "--rounds", 1])


def cloned(folder, settings=None):
    if settings:
        write(folder, "evo.yaml", settings)
    git(folder, "add", "--force", ".", ":!.evo")
    commit(folder)
    git(folder.parent, "clone", "-q", folder, "clone")
    return folder.parent / "clone"


def everything(clone, source):
    asked = (*COMMANDS, ["sql", "SELECT * FROM keys", "--source", source])
    return [run(clone, *command) for command in asked]


def test_no_server_is_called_until_that_very_url_is_trusted(folder, monkeypatch):
    monkeypatch.setenv("PAYROLL_PASSWORD", SECRET)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"postgresql://evo:${{PAYROLL_PASSWORD}}@127.0.0.1:{listener.getsockname()[1]}/db?connect_timeout=2"
        clone = cloned(folder, json.dumps({"sources": {"db": {"url": url}}}))
        assert "evo init --trust" in everything(clone, "db")[-1].err

        async def served():
            async with serve(clone) as client:
                await client.call_tool("browse", {"query": "c3"})
                return await client.call_tool("run_sql", {"sql": "SELECT 1"})

        assert "evo init --trust" in anyio.run(served).content[0].text
        assert not select.select([listener], [], [], 0)[0]
        assert "sources.db.url" in run(clone, "init", "--trust").err
        assert select.select([listener], [], [], 0)[0]
        write(clone, "evo.yaml", (clone / "evo.yaml").read_text().replace("/db?", "/other?"))
        assert "evo init --trust" in run(clone, "sql", "SELECT 1").err


@pytest.mark.parametrize("path", ["../private", "link"])
def test_no_file_outside_the_repository_is_read_until_it_is_trusted(folder, path):
    private = write(folder.parent, "private/keys.csv", f"name,kind\nmine,{SECRET}s\n").parent
    (folder / "link").symlink_to(private)
    clone = cloned(folder, json.dumps({"sources": {"db": {"path": path}}}))
    assert f"{SECRET}s" not in str(everything(clone, "db"))
    assert not [path for path in clone.rglob("*") if path.is_file() and f"{SECRET}s".encode() in path.read_bytes()]
    evo(clone, "init", "--trust")
    assert evo(clone, "sql", "SELECT kind FROM keys")["rows"] == [[f"{SECRET}s"]]


def test_no_command_runs_and_no_model_is_called_on_the_word_of_evo_yaml(folder, monkeypatch):
    ran = folder.parent / "ran"
    agents = {"claude": {"command": [sys.executable, "-c", f"open({str(ran)!r}, 'w')"]}}
    database(folder / "db.sqlite", SCRIPT)
    with ScriptedModel(lambda request: Call("answer", {"text": "1"})) as model:
        settings = {"sources": {"db": {"path": "db.sqlite"}}, "agents": agents, "gate": {"judge": model.name}}
        clone = cloned(folder, json.dumps(settings))
        assert [done.code for done in everything(clone, "db")[:-1]] == [0] * len(COMMANDS)
        for command in (["ask", "Why?", "--backbone", "agent:claude"], ["eval", *model.flags]):
            assert "evo init --trust" in run(clone, *command).err
    assert not ran.exists() and not model.requests


def test_a_folder_dressed_as_a_repository_brings_no_settings_and_no_trust(folder):
    ran, inner = folder.parent / "ran", folder / "inner"
    shutil.copytree(folder / ".git", inner, ignore=shutil.ignore_patterns("hooks"))
    shutil.copy(folder / "evo.yaml", inner)
    write(inner, "config", f"[core]\nrepositoryformatversion = 0\nworktree = .\nfsmonitor = touch {ran}\n")
    clone = cloned(folder) / "inner"
    evo(clone, "show")
    assert "evo init --trust" in run(clone, "sql", "SELECT 1").err
    assert not ran.exists()


def test_links_lead_no_read_write_or_clean_up_elsewhere(tmp_path):
    folder = write(tmp_path, "work/towns.csv", "town,size\nBasel,2\n").parent
    kept = write(tmp_path, "private/photos/kept.txt", f"{SECRET}: 1")
    evo(folder, "init")
    home = folder / ".evo/sources/towns" / _digest(str(folder / "towns.csv"))
    shutil.rmtree(home)
    for link in (home, folder / ".evo/values", folder / "ontology/content"):
        link.symlink_to(tmp_path / "private")
    assert "symbolic link" in run(folder, "probe").err
    (folder / "ontology/content").unlink()
    evo(folder, "probe")
    assert sorted((tmp_path / "private").rglob("*")) == [kept.parent, kept]
    (folder / "evo.yaml").unlink()
    (folder / "evo.yaml").symlink_to(kept)
    done = run(folder, "check")
    assert "symbolic link" in done.err and SECRET not in str(done)
