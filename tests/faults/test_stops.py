"""A command that is stopped at each of its steps in turn, by a kill or a full disk, and caches that are damaged."""

import errno
import os
import shutil
import sys
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest
from evolving import Planned
from support import database, evo, git, initialized, run, write

from evo.workspace.disk import read_files
from evo.workspace.workspace import Workspace

pytestmark = pytest.mark.slow

PETS = "CREATE TABLE pets (id INTEGER, kind TEXT); INSERT INTO pets VALUES (1, 'cat'), (2, 'dog'), (3, 'cat');"
GIT_WRITES = {"hash-object", "update-index", "commit-tree", "update-ref", "commit"}
_watchers = []
sys.addaudithook(lambda event, arguments: _watchers and _watchers[0](event, arguments))


class Killed(BaseException):
    pass


def writes(event, arguments, folder):
    if event == "subprocess.Popen":
        return not GIT_WRITES.isdisjoint(arguments[1])
    changes = event in ("os.rename", "os.remove") or (event == "open" and arguments[2] & os.O_WRONLY)
    return changes and str(arguments[0]).startswith(str(folder))


@contextmanager
def stopped(folder, last_step, kill):
    """From this step on nothing is written, and after a kill nothing is cleaned up. An opened file is left empty."""
    steps, reached = count(), []

    def watch(event, arguments):
        if writes(event, arguments, folder) and next(steps) >= last_step and (kill or event != "os.remove"):
            if event == "open" and not reached:
                _watchers.clear()
                Path(arguments[0]).touch()
                _watchers.append(watch)
            reached.append(event)
            raise Killed if kill else OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    _watchers.append(watch)
    try:
        with suppress(Killed):
            yield reached
    finally:
        _watchers.clear()


def stop_at_each_step(start, command, state):
    """Kills and full disks take turns. Returns how many stops left the old state, and how many the new."""
    calm = shutil.copytree(start, start.with_name("calm"))
    evo(calm, *command)
    states, endings = [state(start), state(calm)], [0, 0]
    for step in range(200):
        folder, kill = shutil.copytree(start, start.with_name(f"stopped-{step}")), step % 2 == 0
        with stopped(folder, step, kill) as reached:
            done = run(folder, *command)
            assert done.code == 0 or (done.code == 2 and "No space left" in done.err)
        if not reached:
            break
        ending = states.index(state(folder))
        endings[ending] += 1
        if not (ending and command[0] == "evolve"):
            evo(folder, *command)
        assert state(folder) == states[1]
        assert git(folder, "status", "--porcelain", "-uall") == git(calm, "status", "--porcelain", "-uall")
    return endings


def test_a_probe(tmp_path):
    assert all(stop_at_each_step(initialized(tmp_path, PETS), ["probe", "--commit"], read_files))


def test_an_import(tmp_path):
    evo(start := initialized(tmp_path, PETS), "probe")
    glossary = write(tmp_path, "glossary.csv", "term,definition\nStray,A pet with no home.\n")
    assert all(stop_at_each_step(start, ["import", "glossary", glossary], read_files))


def test_a_round(folder):
    def state(folder):
        revision = Workspace(folder).at(git(folder, "branch", "--list", "evo/offline") or "HEAD")
        return revision.fingerprint, sorted(revision.files)

    left_old, _ = stop_at_each_step(folder, ["evolve", "--rounds", 1], state)
    assert left_old


def test_a_second_evolve_is_refused_and_a_probe_is_not(folder):
    with Workspace(folder).exclusive("evo/offline"):
        for command in (["evolve"], ["revert", 1]):
            done = run(folder, *command)
            assert (done.code, "Another evo run" in done.err) == (2, True)
        evo(folder, "probe")


def test_a_branch_that_moves_during_a_round_is_not_overwritten(folder, monkeypatch):
    def patch(self, case, attribution, planned=Planned.patch):
        git(folder, "branch", "evo/offline")
        return planned(self, case, attribution)

    monkeypatch.setattr(Planned, "patch", patch)
    assert "could not be moved" in run(folder, "evolve").err
    assert git(folder, "rev-parse", "evo/offline") == git(folder, "rev-parse", "HEAD")


def _middle(raw):
    return raw[: len(raw) // 3] + b"\xa5" * (len(raw) // 3) + raw[2 * (len(raw) // 3) :]


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "overwritten": lambda path: path.write_bytes(_middle(path.read_bytes())),
    "deleted": lambda path: shutil.rmtree(path.parent),
}


def test_a_damaged_or_deleted_cache_is_rebuilt_and_stays_out_of_git(tmp_path):
    folder = write(tmp_path, "work/towns.csv", "town,size\nZürich,4\nBasel,2\n").parent
    database(folder / "pets.sqlite", PETS)
    evo(folder, "init")
    evo(folder, "probe", "--commit")

    def replies():
        asked = [("browse", "cat in zurich"), ("sql", "SELECT * FROM towns", "--source", "towns")]
        return [evo(folder, *command) for command in asked], git(folder, "status", "--porcelain", "-uall")

    expected = replies()
    assert "Zürich" in str(expected)
    for name, damage in DAMAGE.items():
        files = [path for path in (folder / ".evo").rglob("*") if path.is_file()]
        assert {path.suffix for path in files} >= {".npz", ".sqlite", ".parquet"}
        for path in files:
            with suppress(FileNotFoundError):
                damage(path)
        assert replies() == expected, name
