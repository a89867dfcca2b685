import json
import os
import shutil
import subprocess
from unittest import mock

import pytest
import yaml
from reviewing import MONEY, edit, shop
from support import EVO, commit, evo, git, run, write

from evo.review import workflows

SERVER = "sources:\n  db:\n    url: postgresql://reader:${SHOP_PASSWORD}@127.0.0.1/shop\n"


@pytest.fixture(params=["plain", "server"])
def top(tmp_path, request):
    """A repository with its workflows: one of local files, or one with a server and many questions, in a subfolder."""
    if request.param == "plain":
        evo(shop(tmp_path), "setup", "github")
        return tmp_path / "work"
    git(tmp_path, "init", "-q")
    write(tmp_path, "data [eu]/it's/evo.yaml", SERVER)
    write(tmp_path, "data [eu]/it's/workloads/q.json", json.dumps([f"Question {n}?" for n in range(12)]))
    evo(tmp_path / "data [eu]/it's", "setup", "github")
    return tmp_path


def steps(top, name=""):
    files = [yaml.safe_load(path.read_text()) for path in top.glob(f".github/workflows/evo-{name}*.yml")]
    assert files and all(file["permissions"] == {} for file in files)
    return [step for file in files for job in file["jobs"].values() for step in job["steps"] if "run" in step]


def shell(step, folder, **env):
    path = f"{os.path.dirname(EVO)}{os.pathsep}{os.environ['PATH']}"
    given = os.environ | {"PATH": path} | env
    return subprocess.run(["bash", "-ec", step["run"]], cwd=folder, env=given, capture_output=True, text=True)


def test_actionlint_finds_nothing(top):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on the PATH")
    done = subprocess.run(["actionlint"], cwd=top, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_no_text_is_pasted_into_a_shell_and_secrets_are_guarded(top):
    assert not any("${{" in step["run"] or "[eu]" in step["run"] for step in steps(top))
    for step in steps(top, "review"):
        if {"SHOP_PASSWORD", "EVO_TRUST", "GH_TOKEN"} & step.get("env", {}).keys():
            assert "steps.scope.outputs.data == 'true'" in step["if"]
    assert any("SHOP_PASSWORD" in step.get("env", ()) for step in steps(top)) == (top.name != "work")


def test_a_fork_or_an_edit_of_the_config_gets_no_data(tmp_path):
    folder = shop(tmp_path)
    evo(folder, "setup", "github")
    install, scope, files_alone, *_ = steps(folder, "review")

    def decided(insider):
        out = write(tmp_path, "output", "")
        assert shell(scope, folder, INSIDER=insider, GITHUB_OUTPUT=str(out)).returncode == 0
        return out.read_text().strip()

    edit(folder, MONEY, "/ 100.0", "/ 10.0")
    commit(folder)
    assert (decided("true"), decided("false")) == ("data=true", "data=false")
    write(folder, "evo.yaml", SERVER)
    commit(folder)
    assert decided("true") == "data=false"
    assert shell(files_alone, folder, GITHUB_STEP_SUMMARY=str(tmp_path / "summary")).returncode == 0
    assert "+ sources.db.url" in (tmp_path / "summary").read_text()
    unset = shell(install, folder, EVO_PACKAGE="")
    assert unset.returncode == 1 and "EVO_PACKAGE" in unset.stdout


def test_an_edited_workflow_is_kept(tmp_path):
    folder, path = shop(tmp_path), ".github/workflows/evo-review.yml"
    evo(folder, "setup", "github")
    write(folder, "evo.yaml", SERVER)
    assert evo(folder, "setup", "github")["variables"] == ["SHOP_PASSWORD"]
    edit(folder, path, "postgres]", "postgres,owl]")
    assert run(folder, "setup", "github").code == 2 and "owl" in (folder / path).read_text()


@pytest.mark.parametrize(
    ("url", "origin"),
    [
        ("https://example.invalid/a/evo.git", "git+https://example.invalid/a/evo.git@abc123"),
        ("https://me:secret@example.invalid/evo.git", ""),
        ("file:///home/me/evo", ""),
    ],
)
def test_the_install_line_comes_from_this_installation(url, origin):
    recorded = json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc123"}})
    with mock.patch.object(workflows, "distribution", return_value=mock.Mock(read_text=lambda name: recorded)):
        assert workflows.installed_from() == origin
