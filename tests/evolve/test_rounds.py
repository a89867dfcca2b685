import json

import pytest
from evolving import SCRIPT, workload
from support import commit, evo, git, initialized, probed, run, write

TABLE = "ontology/content/db/f.yaml"
ALL = ["accept", "accept", "accept", "reject"]


def verdicts(folder):
    return [entry["verdict"] for entry in evo(folder, "log")["rounds"]]


def on_branch(folder, path=TABLE):
    return git(folder, "show", f"evo/offline:{path}")


def edit(folder, old, new, path=TABLE):
    assert old in (folder / path).read_text()
    write(folder, path, (folder / path).read_text().replace(old, new))
    return commit(folder)


def test_each_round_is_one_layer_merged_or_reverted_and_the_user_is_left_alone(folder):
    start = git(folder, "rev-parse", "HEAD")
    write(folder, "staged.txt", "mine")
    git(folder, "add", "staged.txt")
    status = git(folder, "status", "--porcelain", "--branch")
    assert evo(folder, "log") == {"rounds": []}
    done = run(folder, "evolve")
    assert [line.split()[0] for line in done.err.splitlines()[1:5]] == ["diagnose", "attribute", "patch", "gate"]
    assert "git merge evo/offline" in done.out
    assert (git(folder, "rev-parse", "HEAD"), git(folder, "status", "--porcelain", "--branch")) == (start, status)

    rounds = evo(folder, "log")["rounds"]
    merges = git(folder, "rev-list", "--first-parent", "--reverse", "HEAD..evo/offline").split()
    assert [entry["verdict"] for entry in rounds] == ALL
    for entry, merge in zip(rounds, merges, strict=True):
        touched = git(folder, "diff", "--name-only", f"{entry['commit']}^", entry["commit"]).split()
        assert {path.split("/")[1] for path in touched} == {entry["layer"]}
        assert bool(git(folder, "diff", f"{merge}^", merge, "--", "ontology")) == (entry["verdict"] == "accept")
        assert not git(folder, "rev-list", entry["commit"], "--not", merge)
    assert evo(folder, "evolve")["rounds"] == []
    assert evo(folder, "show")["backbones"][0]["unmerged"] == [1, 2, 3]
    assert [entry["signature"] for entry in evo(folder, "show", "signatures")["signatures"]][-1] == "harm"
    assert [evo(folder, "eval", *rev)["score"] for rev in ((), ("--rev", "evo/offline"))] == [0, 1]


@pytest.mark.parametrize(("gate", "proven", "questions"), [(2, False, 15), (10, True, 30)])
def test_few_gate_questions_are_joined_by_build_and_prove_nothing(tmp_path, planned, gate, proven, questions):
    folder = probed(tmp_path, SCRIPT, workload(gate))
    assert ("Not proven" in run(folder, "evolve", "--rounds", 1).out) != proven
    assert [(r["proven"], r["questions"]) for r in evo(folder, "log")["rounds"]] == [(proven, questions)]


def test_under_ten_questions_are_refused(tmp_path):
    done = run(probed(tmp_path, SCRIPT, workload()[:9]), "evolve")
    assert (done.code, "evo init --workload" in done.err) == (2, True)


def test_only_a_repository_with_no_commit_gets_its_first_from_evolve(tmp_path, planned):
    folder = initialized(tmp_path, SCRIPT, workload())
    evo(folder, "probe")
    write(folder, "staged.txt", "mine")
    git(folder, "add", "staged.txt")
    assert "first" in run(folder, "evolve", "--rounds", 1).err
    assert git(folder, "status", "--porcelain") == "A  staged.txt"

    git(folder, "checkout", "-q", "--orphan", "other")
    git(folder, "commit", "-qm", "Start", "staged.txt")
    done = run(folder, "evolve")
    assert (done.code, "evo probe --commit" in done.err) == (2, True)


def test_other_work_on_the_users_branch_does_not_rebase_it(folder):
    evo(folder, "evolve", "--rounds", 1)
    tip = git(folder, "rev-parse", "evo/offline")
    write(folder, "README.md", "Ours")
    commit(folder)
    evo(folder, "evolve", "--rounds", 1)
    assert git(folder, "rev-parse", "evo/offline^") == tip


def test_a_changed_workspace_rebases_it_and_the_users_edit_wins(folder):
    evo(folder, "evolve")
    head = edit(folder, "  c11: {", "  c11: {aliases: [postage], ")
    assert "Round 2 again: dropped" in run(folder, "evolve").err
    assert verdicts(folder) == ["accept", "dropped", "accept", "reject"]
    assert git(folder, "rev-parse", "evo/offline~4") == head
    assert [word in on_branch(folder) for word in ("turnover", "postage", "freight")] == [True, True, False]


@pytest.mark.parametrize("how", ["--ff", "--no-ff", "--squash"])
def test_after_a_merge_a_reviewers_deletion_stays(folder, how):
    evo(folder, "evolve", "--rounds", 2)
    git(folder, "merge", "-q", how, "--no-edit", "evo/offline")
    head = edit(folder, ", aliases: [turnover]", "")
    evo(folder, "evolve")
    assert verdicts(folder) == ALL
    assert git(folder, "rev-parse", "evo/offline~2") == head
    assert "turnover" not in on_branch(folder)


@pytest.mark.parametrize(("how", "undo"), [("--no-ff", ("-m", "1")), ("--squash", ())])
def test_a_merge_that_the_user_reverted_is_not_proposed_again(folder, how, undo):
    evo(folder, "evolve", "--rounds", 1)
    git(folder, "merge", "-q", "--no-commit", how, "evo/offline")
    commit(folder)
    git(folder, "revert", "--no-edit", *undo, "HEAD")
    evo(folder, "evolve")
    assert verdicts(folder) == ["undone", "accept", "accept", "reject"]
    assert "turnover" not in on_branch(folder)


def test_a_persons_commit_on_the_branch_is_never_dropped(folder):
    evo(folder, "evolve", "--rounds", 1)
    git(folder, "checkout", "-q", "evo/offline")
    assert "checked out" in run(folder, "evolve").err
    write(folder, "ontology/content/ours.yaml", "terms:\n  - {id: ours, kind: concept, name: Ours}\n")
    commit(folder, "Add our term")
    git(folder, "checkout", "-q", "-")
    write(folder, "ontology/content/more.yaml", "terms:\n  - {id: more, kind: concept, name: More}\n")
    commit(folder)
    evo(folder, "evolve", "--rounds", 1)
    assert git(folder, "log", "-1", "--format=%an: %s", "evo/offline^") == "test: Add our term"
    assert "Ours" in on_branch(folder, "ontology/content/ours.yaml")

    tip = git(folder, "rev-parse", "evo/offline")
    write(folder, "ontology/content/ours.yaml", "terms:\n  - {id: ours, kind: concept, name: Theirs}\n")
    commit(folder)
    done = run(folder, "evolve")
    assert (done.code, "conflicts" in done.err, git(folder, "rev-parse", "evo/offline")) == (2, True, tip)


def test_revert_is_a_round_of_its_own_and_outlasts_a_fresh_cut(folder):
    evo(folder, "evolve")
    assert evo(folder, "revert", 2)["reverts"] == 2
    assert "freight" not in on_branch(folder)
    assert run(folder, "revert", 4).code == 2
    more = {"question": "And freight?", "sql": "SELECT c11 FROM f", "serve": False}
    write(folder, "workloads/more.json", json.dumps([more]))
    commit(folder)
    assert evo(folder, "evolve")["rounds"] == []
    assert verdicts(folder) == [*ALL, "accept"]
    assert [word in on_branch(folder) for word in ("turnover", "freight")] == [True, False]


def test_gate_judges_any_two_revisions_with_the_bases_workload(folder):
    base = git(folder, "rev-parse", "HEAD")
    better = edit(folder, "  c3: {", "  c3: {aliases: [turnover], ")
    git(folder, "rm", "-rq", "workloads")
    write(
        folder,
        "ontology/content/m.yaml",
        "mappings: [{id: m, term: db.f.c5, source: db, table: f, expression: c5 / 10}]",
    )
    commit(folder)
    won = evo(folder, "gate", base, "HEAD")
    assert (won["verdict"], len(won["fixed"]), won["broken"], won["meaning_tested"]) == ("accept", 5, [], False)
    assert evo(folder, "gate", better, "HEAD", code=1)["verdict"] == "inconclusive"
    assert evo(folder, "gate", better, "HEAD", "--no-regression")["verdict"] == "inconclusive"
    assert evo(folder, "gate", better, base, "--no-regression", code=1)["verdict"] == "reject"
    assert not git(folder, "branch", "--list", "evo/*")
