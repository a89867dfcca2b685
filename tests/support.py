"""What tests share: the command line, real git, small databases and the MCP client."""

import contextlib
import io
import json
import os
import sqlite3
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

from evo.cli.main import main

EVO = str(Path(sys.executable).with_name("evo"))
PUBLIC_DATA = Path(os.environ.get("PUBLIC_DATA") or Path(__file__).parents[2] / "shared" / "data")


class Done(NamedTuple):
    code: int
    out: str
    err: str


def run(folder, *args):
    """The command line, in this process: starting Python for each call would take most of the suite's time."""
    out, err, code = io.StringIO(), io.StringIO(), 0
    with (
        contextlib.chdir(folder),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        mock.patch.object(sys, "argv", ["evo", *map(str, args)]),
    ):
        try:
            main()
        except SystemExit as stop:
            code = stop.code or 0
    return Done(code, out.getvalue(), err.getvalue())


def evo(folder, *args, code=0):
    done = run(folder, *args, "--json")
    assert done.code == code, done.err + done.out
    return json.loads(done.out)


def git(folder, *args):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", *identity, *args], cwd=folder, text=True).strip()


def commit(folder, message="Edit"):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message)
    return git(folder, "rev-parse", "HEAD")


def database(path, script):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path


def write(folder, path, text):
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).write_text(text, encoding="utf-8")
    return folder / path


def initialized(tmp_path, script, questions=(), name="db"):
    """A workspace in `tmp_path/work` over one SQLite source, `tmp_path/NAME.sqlite`."""
    folder = tmp_path / "work"
    folder.mkdir()
    workload = ["--workload", write(tmp_path, "questions.json", json.dumps(questions))] if questions else []
    evo(folder, "init", database(tmp_path / f"{name}.sqlite", script), *workload)
    return folder


def probed(tmp_path, script, questions=(), name="db"):
    folder = initialized(tmp_path, script, questions, name)
    evo(folder, "probe", "--commit")
    return folder


def serve(folder, *args):
    from mcp import Client, StdioServerParameters

    same_code = {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    return Client(StdioServerParameters(command=EVO, args=["-C", str(folder), "serve", *args], env=same_code))


def public_data(path):
    if not (PUBLIC_DATA / path).exists():
        pytest.skip(f"the public data set {path} is not in PUBLIC_DATA")
    return PUBLIC_DATA / path
