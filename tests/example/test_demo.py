from pathlib import Path

from support import evo, git, run, write

from evo.example.workspace import WORKLOAD, workload


def test_the_demo_gains_on_unseen_questions_and_commits_no_data(tmp_path):
    result = evo(tmp_path, "demo", "shop")
    folder = tmp_path / "shop"
    assert result["rounds"][0]["verdict"] == "accept" and result["rounds"][0]["proven"]
    assert result["test"]["after"] > result["test"]["before"] + 0.3
    assert not git(folder, "status", "--porcelain") and not git(folder, "ls-files", "data")
    assert "@example.com" not in git(folder, "log", "--all", "--patch")
    scored = evo(folder, "eval", "--split", "all")
    assert scored["questions"] >= 200 and not scored["left_out"]
    assert {finding["severity"] for finding in evo(folder, "check")["findings"]} <= {"info"}


def test_the_demo_overwrites_nothing(tmp_path):
    mine = write(tmp_path, "shop/notes.txt", "Mine.")
    assert run(tmp_path, "demo", "shop").code == 2
    assert list(mine.parent.iterdir()) == [mine]


def test_the_workload_at_the_root_is_the_generators():
    assert (Path(__file__).parents[2] / WORKLOAD).read_bytes() == workload()
