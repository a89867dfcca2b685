"""What a release promises. Never edit a stored workspace, or take a line out of names.txt, to make these pass."""

import json

import pytest
import reference
import yaml
from promised import FOLDER, promised, stored_workspace, today
from support import evo, git, run

import evo as package
from evo.ontology.codec import encode
from evo.workspace.workspace import Workspace
from evo.workspace.yaml_text import NEWEST_FORMAT


@pytest.fixture(params=range(1, NEWEST_FORMAT + 1))
def stored(request, tmp_path):
    return stored_workspace(tmp_path / "work", request.param)


def long_nodes(stored):
    """What a fixture's files say. For the short spelling, that is kept beside it."""
    files = [yaml.safe_load(path.read_bytes()) for path in stored.glob("ontology/**/*.yaml")]
    if version := max(file.get("version", 0) for file in files):
        return map(json.loads, (FOLDER / f"format-{version}.nodes.jsonl").read_text().splitlines())
    return [(family, node) for file in files for family, nodes in file.items() for node in nodes]


def test_every_promised_name_is_there_and_every_name_is_promised(tmp_path):
    names = today(tmp_path)
    assert not promised() - names, "a release has these, so they have to stay"
    assert not names - promised(), "these are new: run `python tests/promised.py` to promise them"


def test_a_stored_workspace_opens_whole(stored):
    revision = Workspace(stored).at()
    loaded = {(node.family, node.id): encode(node) for node in revision.ontology.nodes.values()}
    written = {(family, node["id"]): node for family, node in long_nodes(stored)}
    assert len({family for family, _ in written}) == 10
    assert {key: loaded[key] for key in written} == written
    assert encode(revision.config) | {"version": 1} == yaml.safe_load((stored / "evo.yaml").read_bytes())
    assert encode(revision.questions) == yaml.safe_load((stored / "workloads/questions.yaml").read_bytes())["questions"]
    assert [(r["round"], r["verdict"], r["after"]) for r in evo(stored, "log")["rounds"]] == [(1, "accept", 1)]


def test_a_stored_workspace_goes_on_working(stored):
    assert {finding["severity"] for finding in evo(stored, "check")["findings"]} == {"info"}
    assert evo(stored, "metric", "sales")["rows"] == [[9680]]
    assert evo(stored, "eval")["score"] == 1
    evo(stored, "probe")
    buyers = (stored / "ontology/content/shop/buyers.yaml").read_text()
    assert "  # Edited after the probe.\n  area: {type: VARCHAR, name: Sales area," in buyers
    assert not git(stored, "diff", "--", "ontology/content/sales.yaml", "ontology/content/shop/examples.yaml")


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("evo.yaml", "version: 1", "version: 99\nlater: true"),
        ("ontology/content/sales.yaml", "terms:", "version: 99\nlater: []\nterms:"),
        ("ontology/content/generated.lock", "# version 1", "# version 99"),
        ("workloads/questions.yaml", "questions:", "version: 99\nquestions:"),
        ("trajectories/rounds/offline/0001.json", '"version": 1', '"version": 99, "later": 1'),
    ],
)
def test_a_newer_format_says_to_upgrade(tmp_path, path, old, new):
    file = stored_workspace(tmp_path / "work", 1) / path
    file.write_text(file.read_text().replace(old, new))
    done = run(tmp_path / "work", "probe" if path.endswith(".lock") else "show")
    assert done.code == 2 and path in done.err and "upgrade" in done.err.lower()


def test_python_gets_the_replies_of_the_command_line(stored):
    tools = package.Tools(stored / "ontology")
    assert "shop (duckdb)" in tools.manifest
    assert {"browse", "orders_since"} < {tool["name"] for tool in json.loads(json.dumps(tools.definitions))}
    assert tools.call("browse", {"query": "takings"}).data == evo(stored, "browse", "takings")
    failed = tools.call("run_sql", {"sql": "DROP TABLE orders"})
    assert failed.is_error and failed.text
    with pytest.raises(package.EvoError, match="evo init"):
        package.Tools(stored.parent)


def test_the_command_reference_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run `python tests/reference.py`"
