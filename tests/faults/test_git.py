"""Histories that were rewritten, and settings that change what git does. More setups are in tests/evolve/."""

import shutil
import subprocess

import pytest
from evolving import SCRIPT, workload
from support import commit, evo, git, initialized, probed, run, write

TABLE = "ontology/content/db/f.yaml"


def rounds(folder, count=1):
    return [(entry["round"], entry["verdict"]) for entry in evo(folder, "evolve", "--rounds", count)["rounds"]]


def on_branch(folder):
    return git(folder, "ls-tree", "-r", "--name-only", "evo/offline") + git(folder, "show", f"evo/offline:{TABLE}")


@pytest.mark.parametrize("path", ["notes.txt", "ontology/content/notes.yaml"])
def test_a_commit_that_the_user_dropped_does_not_come_back(folder, path):
    write(folder, path, "# Not to be kept.\n")
    commit(folder)
    rounds(folder)
    git(folder, "reset", "-q", "--hard", "HEAD~1")
    assert rounds(folder) == [(2, "accept")]
    assert [word in on_branch(folder) for word in ("turnover", "freight", "notes")] == [True, True, False]


def test_an_amended_first_commit_keeps_the_rounds(folder):
    rounds(folder)
    git(folder, "commit", "-q", "--amend", "-m", "Start")
    assert rounds(folder) == [(2, "accept")]
    git(folder, "merge", "-q", "--ff-only", "evo/offline")
    assert "turnover" in (folder / TABLE).read_text()


def test_after_a_rebase_merge_which_drops_the_records_a_reviewers_deletion_stays(folder):
    rounds(folder, 2)
    git(folder, "cherry-pick", *git(folder, "rev-list", "--reverse", "--no-merges", "HEAD..evo/offline").split())
    write(folder, TABLE, (folder / TABLE).read_text().replace(", aliases: [turnover]", ""))
    commit(folder)
    assert rounds(folder) == [(3, "accept")]
    assert [word in on_branch(folder) for word in ("turnover", "freight", "rebate")] == [False, True, True]


def test_a_branch_named_evo_is_named_as_the_obstacle(folder):
    git(folder, "checkout", "-qb", "evo")
    done = run(folder, "evolve")
    assert (done.code, "git branch -m evo" in done.err) == (2, True)


def test_only_the_workspaces_own_files_are_committed_whatever_lies_among_them(tmp_path, planned):
    folder = initialized(tmp_path, SCRIPT, workload())
    write(folder, ".git/info/exclude", "*.lock\nprivate.yaml\n")
    strays = ["ontology/.DS_Store", "ontology/content/._f.yaml", "ontology/plan.pdf", "workloads/~$q.xlsx"]
    for path in (*strays, "workloads/keys.env"):
        write(folder, path, "\0[")
    write(folder, "workloads/private.yaml", "questions: []\n")
    evo(folder, "probe", "--commit")
    left = git(folder, "ls-files", "--others").splitlines()
    assert {path for path in left if not path.startswith(".evo/")} == {
        *strays,
        *("workloads/keys.env", "workloads/private.yaml"),
    }
    commit(folder)
    assert rounds(folder) == [(1, "accept")]


def test_a_workspace_that_git_ignores_is_told_so(tmp_path):
    git(tmp_path, "init", "-q")
    write(tmp_path, ".gitignore", "work/\n")
    done = run(initialized(tmp_path, SCRIPT), "probe", "--commit")
    assert (done.code, "git ignores this workspace" in done.err) == (2, True)


def test_sha256_ids_and_a_separate_git_folder(tmp_path, planned):
    git(tmp_path, "init", "-q", "--object-format=sha256", "--separate-git-dir", tmp_path / "store")
    assert rounds(probed(tmp_path, SCRIPT, workload())) == [(1, "accept")]


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")
def test_settings_that_change_gits_output_do_not_change_a_fresh_cut(folder):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder.parent / "key"], check=True)
    settings = {"gpg.format": "ssh", "user.signingkey": str(folder.parent / "key"), "commit.gpgsign": "true"}
    settings |= {"log.showSignature": "true", "color.ui": "always", "status.showUntrackedFiles": "no"}
    settings |= {"diff.noprefix": "true", "core.splitIndex": "true", "i18n.logOutputEncoding": "UTF-16"}
    for name, value in settings.items():
        git(folder, "config", name, value)
    rounds(folder)
    write(folder, "ontology/content/more.yaml", "terms: []\n")
    assert evo(folder, "probe", "--commit")["commit"]
    assert rounds(folder) == [(2, "accept")]
    assert "turnover" in on_branch(folder)


def test_a_lost_object_is_a_message(folder):
    blob = git(folder, "rev-parse", f"HEAD:{TABLE}")
    (folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    done = run(folder, "evolve")
    assert (done.code, "git fsck" in done.err) == (2, True)
