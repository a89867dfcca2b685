"""What becomes of mined rules when a person edits them, or the workload changes."""

import json

import pytest
from ferry import OTHERS, SCRIPT, trips, workload
from support import commit, evo, git, probed, write

RULES, QUESTIONS = "ontology/content/db/rules.yaml", "workloads/questions.yaml"
PACKED = trips("src <> 9 AND pax >= 30", "packed")


@pytest.fixture
def folder(tmp_path):
    folder = probed(tmp_path, SCRIPT, workload([*PACKED, *trips("src <> 9"), *OTHERS]))
    evolve(folder)
    return folder


def evolve(folder):
    rounds = evo(folder, "evolve", "--rounds", 1)["rounds"]
    git(folder, "merge", "-q", "evo/offline")
    return rounds


def edit(folder, path, old, new):
    text = (folder / path).read_text()
    assert old in text
    write(folder, path, text.replace(old, new))
    commit(folder)


def book(folder):
    rules = evo(folder, "show", "rules")["rules"]
    return [rule["text"] for rule in rules if rule["kind"] not in ("table", "caveat")]


def test_a_rule_whose_sql_a_person_changed_claims_no_support(folder):
    assert book(folder) == ["Always filter trip: src <> 9 [12/12]", '"packed" on trip: pax >= 30 [6/6]']
    edit(folder, RULES, "pax >= 30", "pax >= 35")
    edit(folder, RULES, "src <> 9", "src < 2")
    evolve(folder)
    assert book(folder) == ["Always filter trip: src < 2 [edited]", '"packed" on trip: pax >= 35 [edited]']
    (warning,) = evo(folder, "sql", "SELECT COUNT(*) FROM trip")["warnings"]
    assert "src < 2" in warning["message"] and "12" not in warning["message"]


def test_sql_that_the_team_takes_back_goes_whatever_the_score(folder):
    for number in range(len(PACKED)):
        edit(folder, QUESTIONS, f"  - id: q{number}\n", f"  - id: q{number}\n    serve: false\n")
    (fit,) = evolve(folder)
    assert fit["verdict"] == "accept" and fit["after"] < fit["before"] and "withdraws" in fit["reason"]
    assert book(folder) == ["Always filter trip: src <> 9 [6/6]"]


def test_documents_beside_one_database_need_no_source_to_be_named(folder):
    handbook = write(folder.parent, "handbook.md", "# Trips\n\nA trip is one crossing.\n")
    more = write(folder.parent, "more.json", json.dumps([{"question": "One?", "sql": "SELECT 1 FROM boat"}]))
    evo(folder, "init", handbook, "--workload", more)
    assert evo(folder, "sql", "SELECT COUNT(*) FROM boat")["rows"] == [[20]]
