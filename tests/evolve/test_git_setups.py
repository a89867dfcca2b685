"""Git as people have it."""

import json
import shutil
import subprocess

import pytest
from evolving import SCRIPT, workload
from support import commit, database, evo, git, initialized, run, write

pytestmark = pytest.mark.slow


def rounds(folder, count=1):
    return [(entry["round"], entry["verdict"]) for entry in evo(folder, "evolve", "--rounds", count)["rounds"]]


def clone(folder, *options):
    git(folder.parent, "clone", "-q", *options, folder.as_uri(), "clone")
    evo(folder.parent / "clone", "init", "--trust")
    return folder.parent / "clone"


def test_a_detached_head_and_a_linked_worktree(folder):
    git(folder, "worktree", "add", "-q", "--detach", "../linked")
    assert rounds(folder.parent / "linked") == [(1, "accept")]
    assert rounds(folder) == [(2, "accept")]
    git(folder.parent / "linked", "checkout", "-q", "evo/offline")
    assert "checked out" in run(folder, "evolve").err


def test_a_workspace_inside_a_larger_repository(tmp_path, planned):
    top = tmp_path / "mono repo"
    write(top, "ontology/other.txt", "Not the workspace's.")
    git(top, "init", "-q", "-b", "trunk")
    commit(top)
    inner = write(top, "teams/数据 [a]/notes.txt", "mine").parent
    write(top, "staged.txt", "mine")
    git(top, "add", "staged.txt")
    questions = write(tmp_path, "q.json", json.dumps(workload()))
    evo(inner, "init", database(tmp_path / "db.sqlite", SCRIPT), "--workload", questions)
    evo(inner, "probe", "--commit")
    assert rounds(inner / "ontology") == [(1, "accept")]
    changed = git(top, "diff", "--name-only", "-z", "trunk~1", "evo/offline").strip("\0").split("\0")
    assert all(path.startswith("teams/数据 [a]/") and "notes" not in path for path in changed)
    assert git(top, "diff", "--cached", "--name-only") == "staged.txt"


def test_a_branch_that_is_only_on_the_remote_goes_on(folder):
    rounds(folder)
    copy = clone(folder)
    assert len(evo(copy, "log")["rounds"]) == 1
    assert rounds(copy) == [(2, "accept")]


def test_a_shallow_clone_evolves_or_says_what_it_lacks(folder):
    rounds(folder, 2)
    copy = clone(folder, "--depth", "1", "--no-single-branch")
    done = run(copy, "evolve")
    assert (done.code, "shallow" in done.err) == (2, True)
    git(copy, "remote", "remove", "origin")
    assert rounds(copy) == [(1, "accept")]


def test_autocrlf_changes_nothing(folder):
    copy = clone(folder, "-c", "core.autocrlf=true")
    assert b"\r\n" in (copy / "ontology/content/db/f.yaml").read_bytes()
    evo(copy, "probe")
    assert not git(copy, "status", "--porcelain")
    assert rounds(copy) == [(1, "accept")]
    assert git(copy, "diff", "--numstat", "HEAD", "evo/offline", "--", "*.yaml").startswith("1\t1\t")


def test_a_hook_may_refuse_the_users_commit_and_never_sees_a_round(tmp_path, planned):
    folder = initialized(tmp_path, SCRIPT, workload())
    write(folder, ".git/hooks/pre-commit", "#!/bin/sh\necho not today >&2\nexit 1\n").chmod(0o755)
    done = run(folder, "probe", "--commit")
    assert (done.code, "not today" in done.err) == (2, True)
    git(folder, "commit", "-qm", "Start", "--no-verify")
    assert rounds(folder) == [(1, "accept")]


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")
def test_rounds_are_signed_where_the_user_signs(folder):
    key = folder.parent / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    for name, value in {"gpg.format": "ssh", "user.signingkey": str(key), "commit.gpgsign": "true"}.items():
        git(folder, "config", name, value)
    rounds(folder)
    assert all("gpgsig" in git(folder, "cat-file", "commit", rev) for rev in ("evo/offline", "evo/offline^2"))


def test_a_merge_under_way_is_left_as_it_is(folder):
    git(folder, "checkout", "-qb", "side")
    write(folder, "notes.txt", "side")
    commit(folder)
    git(folder, "checkout", "-q", "-")
    git(folder, "merge", "-q", "--no-ff", "--no-commit", "side")
    write(folder, "ontology/content/x.yaml", "terms: []\n")
    status = git(folder, "status", "--porcelain")
    assert rounds(folder) == [(1, "accept")]
    assert "merge is under way" in run(folder, "probe", "--commit").err
    assert git(folder, "status", "--porcelain") == status
    assert (folder / ".git/MERGE_HEAD").exists()


def test_a_lock_that_a_crash_left_on_the_branch_needs_no_hand(folder, monkeypatch):
    monkeypatch.setattr("evo.workspace.git._STALE_LOCK_SECONDS", 0)
    write(folder, ".git/refs/heads/evo/offline.lock", "")
    assert rounds(folder) == [(1, "accept")]
