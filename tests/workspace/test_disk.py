import errno
import json
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from support import initialized, run, write

from evo.errors import EvoError
from evo.workspace.disk import read_files, write_files
from evo.workspace.workspace import Workspace

OLD = {"evo.yaml": b"old", "ontology/content/a.yaml": b"old", "ontology/content/gone.yaml": b"old"}
CHANGES = {"evo.yaml": b"new", "ontology/content/x/b.yaml": b"new", "ontology/content/gone.yaml": None}
NEW = {path: raw for path, raw in (OLD | CHANGES).items() if raw}


class Killed(BaseException):
    pass


@pytest.mark.parametrize("fault", [Killed(), OSError(errno.ENOSPC, "No space left on device")], ids=["kill", "disk"])
def test_a_write_that_stops_at_any_step_leaves_the_old_files_or_the_new(tmp_path, monkeypatch, fault):
    endings = []
    for last_step in range(18):
        (root := tmp_path / str(last_step)).mkdir()
        write_files(root, OLD)
        steps = count()

        def failing(real, steps=steps, last_step=last_step):
            def step(*args, **options):
                if next(steps) >= last_step:
                    raise fault
                return real(*args, **options)

            return step

        with monkeypatch.context() as patched, suppress(Killed, OSError):
            for name in ("write_bytes", "write_text", "replace", "unlink"):
                patched.setattr(Path, name, failing(getattr(Path, name)))
            write_files(root, CHANGES)
        endings.append(read_files(root))
        write_files(root, CHANGES)
        assert read_files(root) == NEW
    assert all(ending in (OLD, NEW) for ending in endings)
    assert (endings[0], endings[-1]) == (OLD, NEW)


def test_a_cloned_plan_or_link_cannot_lead_a_write_elsewhere(tmp_path):
    root, outside = tmp_path / "work", tmp_path / "outside"
    outside.mkdir()
    for path, text in {".gitignore": "*\n", "plan.json": json.dumps({"evo.yaml": "theirs"}), "theirs": "x"}.items():
        write(root, f".evo-pending/{path}", text)
    assert read_files(root) == {}
    (root / "ontology").symlink_to(outside)
    with pytest.raises(EvoError, match="symbolic link"):
        write_files(root, CHANGES)
    assert not list(outside.iterdir())


def test_a_second_run_is_refused_and_an_edit_made_meanwhile_is_kept(tmp_path):
    workspace = Workspace(initialized(tmp_path, "CREATE TABLE t (a INTEGER)"))
    with workspace.exclusive():
        done = run(workspace.root, "probe")
    assert (done.code, "Another evo run" in done.err) == (2, True)
    old = workspace.at()
    write(workspace.root, "evo.yaml", "mine")
    with pytest.raises(EvoError, match="edited meanwhile"):
        workspace.write(old, old.with_files({"evo.yaml": b"theirs"}))
    assert (workspace.root / "evo.yaml").read_text() == "mine"
