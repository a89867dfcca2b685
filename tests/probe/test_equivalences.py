"""The probe's drafts of an equivalence between columns of two sources."""

import shutil

import pytest
from probing import NAMES, ontology, table
from support import commit, database, evo, git, run, write

from evo.ontology.nodes import Relation

DRAFT = "plan.plan.Area:same.shop.buyers.region"
COMMON = {
    "rank": [1, 2, 3, 4],
    "digits": ["1", "2", "3", "4"],
    "flag": ["yes", "no", "yes", "no"],
    "day": ["2026-01-01", "2026-02-01", "2026-03-01", "2026-04-01"],
    "month": ["Jan 2026", "Feb 2026", "Mar 2026", "Apr 2026"],
    "quarter": ["FY26-Q1", "FY26-Q2", "FY26-Q3", "FY26-Q4"],
    "status": ["open", "closed", "in progress", "pending"],
    "grade": ["A", "B", "C", "D"],
    "contact_name": NAMES,
}
AREAS = ["EMEA", "AMER", "APAC", "Nordics"]
ROWS = list(zip(*COMMON.values()))


def plan(areas):
    return "".join(
        ",".join(map(str, row)) + "\n" for row in [("Area", *COMMON), *((a, *r) for a, r in zip(areas, ROWS))]
    )


def drafts(folder):
    return [
        id
        for id, each in ontology(folder).all(Relation).items()
        if each.type == "equivalence" and each.status == "draft"
    ]


@pytest.fixture
def folder(tmp_path):
    """The sheet comes second, so the shop's table has been probed already."""
    columns = ", ".join(f"{name} {'INTEGER' if name == 'rank' else 'TEXT'}" for name in ("region", *COMMON))
    shop = table("buyers", columns, [(AREAS[n % 3], *ROWS[n % 4]) for n in range(24)]) + table("other", "n INT", [(1,)])
    (folder := tmp_path / "work").mkdir()
    evo(folder, "init", database(tmp_path / "shop.sqlite", shop))
    evo(folder, "probe", "--commit")
    evo(folder, "init", write(tmp_path, "plan.csv", plan(AREAS)))
    assert evo(folder, "probe", "--commit")["suggested"] == [DRAFT]
    return folder


def test_only_telling_values_make_a_draft_and_it_is_stable(folder):
    assert drafts(folder) == [DRAFT]
    assert DRAFT in [each["id"] for each in evo(folder, "show", "findings")["findings"]]
    written = "".join(path.read_text(encoding="utf-8") for path in (folder / "ontology").rglob("*.yaml"))
    assert "3 of the 4 values" in written and "Nordics" not in written and NAMES[0] not in written
    assert evo(folder, "probe")["unchanged"] == 3
    evo(folder, "probe", "--full")
    shutil.rmtree(folder / ".evo")
    evo(folder, "probe", "--only", "plan")
    assert not git(folder, "status", "--porcelain")
    assert DRAFT in run(folder, "metric", "buyers", "plan.plan", "--by", "region").err


def test_a_draft_follows_the_values(folder):
    write(folder.parent, "plan.csv", plan(["Ash", "Birch", "Cedar", "Elm"]))
    evo(folder, "probe")
    assert not [node.id for node in ontology(folder) if ":same." in node.id]
    write(folder.parent, "plan.csv", plan([area.lower() for area in AREAS]))
    assert evo(folder, "probe")["unchanged"] == 2
    assert "3 differed in case" in ontology(folder).get(DRAFT).statement


@pytest.mark.parametrize("status", ["active", "rejected"])
def test_a_decision_stays(folder, status):
    path = "ontology/content/plan/plan.yaml"
    write(folder, path, (folder / path).read_text(encoding="utf-8").replace("status: draft", f"status: {status}"))
    commit(folder)
    assert not evo(folder, "probe", "--full")["warnings"]
    assert not git(folder, "status", "--porcelain")
    assert run(folder, "metric", "buyers", "plan.plan", "--by", "region").code == (0 if status == "active" else 2)
    evo(folder, "check")
