import pytest
from support import git, initialized

from evo.errors import EvoError
from evo.reply import Reply
from evo.workspace import call_log, trajectories
from evo.workspace.workspace import Workspace


@pytest.fixture
def home(tmp_path):
    return Workspace(initialized(tmp_path, "CREATE TABLE t (a)"))


def test_a_half_written_line_costs_only_itself(home):
    trajectories.append(home, "runs", "../a/b", [{"n": 1}, {"text": "two\nlines\u2028\ud800"}])
    (path,) = trajectories.files(home, "runs")
    path.write_bytes(path.read_bytes() + b'7\n\xff\n{"n": 3, "te')
    trajectories.append(home, "runs", "../a/b", [{"n": 4}])
    assert list(trajectories.read(home, "runs")) == [{"n": 1}, {"text": "two\nlines\u2028\ud800"}, {"n": 4}]
    assert list(trajectories.read(home, "live")) == []


def test_git_ignores_them_even_without_the_workspaces_ignore_file(home):
    (home.root / "trajectories/.gitignore").unlink()
    trajectories.append(home, "live", "a", [{"n": 1}])
    assert "trajectories/live" not in git(home.root, "status", "--porcelain", "--untracked-files=all")


def test_a_newer_format_is_refused(home):
    trajectories.append(home, "runs", "a", [{"version": 3}])
    with pytest.raises(EvoError, match="Upgrade evo"):
        list(trajectories.read(home, "runs"))


def test_no_write_follows_a_link(home, tmp_path):
    (trajectories.location(home, "live") / "a.jsonl").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(EvoError, match="symbolic link"):
        trajectories.append(home, "live", "a", [{"n": 1}])
    assert not (tmp_path / "elsewhere").exists()


def test_the_call_log_drops_its_oldest_calls_and_never_feedback(home, monkeypatch):
    monkeypatch.setattr(call_log, "FILE_BYTES", 2000)
    monkeypatch.setattr(call_log, "KEPT_BYTES", 10_000)
    trajectories.append(home, "live", "feedback", [{"n": 1}])
    log = call_log.CallLog(home)
    for n in range(100):
        log.record("run_sql", {"n": n}, Reply("x" * 5000))
    kept = [record["arguments"]["n"] for record in trajectories.read(home, "live", "calls")]
    assert 5 < len(kept) < 20 and kept == list(range(100 - len(kept), 100))
    assert list(trajectories.read(home, "live", "feedback")) == [{"n": 1}]


def test_a_log_that_cannot_be_written_fails_no_call(home):
    (home.root / "trajectories/live").write_text("In the way.")
    call_log.CallLog(home).record("browse", {}, Reply("x"))
    assert list(trajectories.read(home, "live")) == []
