import json
import re

import pytest
from benching import QUESTIONS, SCRIPT, playing, text_to_sql
from scripted_model import Call, ScriptedModel
from support import evo, git, probed, run

pytestmark = pytest.mark.slow

ONE_ROUND = ("--arm", "evolved", "--rounds", 1, "--layer", "tools", "--limit", 6)


@pytest.fixture
def bird(tmp_path):
    return text_to_sql(tmp_path / "bird")


def bench(bird, *flags, code=0):
    return evo(bird.parent, "bench", "bird", bird, "--output", "out", *flags, code=code)


def scores(result):
    return {arm: row["score"] for arm, row in result["arms"].items()}


def asked_for(model):
    return {next(iter(request.tools)) for request in model.requests if "answer" not in request.tools}


def test_every_arm_scores_every_question_once_and_a_second_run_is_free(bird):
    with ScriptedModel(playing()) as model:
        result = bench(bird, *model.flags, "--rounds", 1, "--layer", "content")
        calls = len(model.requests)
        again = bench(bird, *model.flags, "--rounds", 1, "--layer", "content")
    assert (
        scores(result)
        == {"none": 0, "static": 1, "memory": 1, "pasted": 1, "initial": 0, "evolved": 1}
        == scores(again)
    )
    assert len(model.requests) == calls
    assert {row["questions"] for row in result["arms"].values()} == {12}
    assert (result["arms"]["evolved"]["difference"], result["arms"]["none"]["turns"]) == (1, 2)
    assert result["score_by_round"][0] == 0 < sum(result["gain_by_layer"].values())
    assert not any("An oracle." in request.text for request in model.requests)
    out = bird.parent / "out"
    assert json.loads((out / "results.json").read_text())["arms"] == again["arms"]
    assert "| memory | 1.000" in (out / "results.md").read_text()
    assert bench(bird, "--predictions", out / "predictions-1-evolved.json")["score"] == 1


def test_no_scored_question_reaches_building_evolving_or_memory(bird):
    always_wrong = playing(lambda request: Call("answer", {"text": "None.", "sql": "SELECT -1"}))
    with ScriptedModel(always_wrong) as model:
        bench(bird, *model.flags, "--model", model.name, "--rounds", 2, "--arm", "memory", "--arm", "evolved")

    def numbers(text):
        return set(re.findall(r"-(7[12]\d\d)\b", text))

    folds = [numbers(git(folder, "log", "--all", "--patch")) for folder in sorted((bird.parent / "out").glob("fold-*"))]
    assert sorted(map(len, folds)) == [6, 6] and not folds[0] & folds[1]
    assert {"propose", "diagnose"} <= asked_for(model)
    starts = [n for n, request in enumerate(model.requests) if "propose" in request.tools]
    for requests in (model.requests[: starts[1]], model.requests[starts[1] :]):
        own = next(fold for fold in folds if fold & numbers(requests[0].text))
        assert all(numbers(r.text) <= own for r in requests if "answer" not in r.tools)
        remembering = [r for r in requests if "Past questions" in r.system]
        assert len(remembering) == 6
        assert all(numbers(r.system) <= own and not numbers(r.prompt) & own for r in remembering)


@pytest.mark.parametrize(
    ("step", "steps"),
    [
        ("diagnosis", {"attribute", "patch"}),
        ("attribution", {"diagnose", "patch"}),
        ("typed-patches", {"diagnose", "rewrite"}),
    ],
)
def test_an_ablated_step_is_never_asked_for(bird, step, steps):
    with ScriptedModel(playing()) as model:
        result = bench(bird, *model.flags, *ONE_ROUND, "--without", step)
    assert asked_for(model) == steps
    assert list(result["gain_by_layer"]) == ["tools"] and result["gain_by_layer"]["tools"] > 0


def test_without_the_gate_a_useless_patch_stays(bird):
    useless = playing(patch=lambda request: {"descriptions": [{"id": "manifest", "text": "Try hard."}]})
    with ScriptedModel(useless) as model:
        flags = (*model.flags, *ONE_ROUND)
        assert bench(bird, *flags)["gain_by_layer"] == {}
        assert bench(bird, *flags, "--without", "gate")["gain_by_layer"] == {"tools": 0}


def test_masking_mappings_leaves_nothing_to_ground(bird):
    assert scores(bench(bird))["evolved"] == 1
    assert scores(bench(bird, "--mask", "mappings")) == {"initial": 0, "evolved": 0}


def test_each_backbone_is_served_the_ontology_of_the_other(bird):
    with ScriptedModel(playing()) as model:
        flags = (*model.flags, "--backbone", "offline", "--arm", "evolved", "--rounds", 1, "--oracle")
        result = bench(bird, *flags)
    assert result["transfer"] == {model.name: {model.name: 1, "offline": 1}, "offline": {model.name: 1, "offline": 1}}
    assert result["overlap"][0]["backbones"] == [model.name, "offline"]
    assert "An oracle." in model.requests[-1].prompt


def test_a_run_that_hit_its_budget_goes_on_without_paying_twice(bird):
    with ScriptedModel(playing()) as model:
        flags = (*model.flags, "--arm", "none", "--limit", 8)
        stopped = run(bird.parent, "bench", "bird", bird, "--output", "out", *flags, "--max-calls", 5)
        assert stopped.code and "--max-calls" in stopped.err and len(model.requests) == 5
        assert bench(bird, *flags)["arms"]["none"]["questions"] == 8
    assert len(model.requests) == 16


def test_a_workspace_is_measured_and_left_alone(tmp_path):
    folder = probed(tmp_path, SCRIPT, QUESTIONS)
    before = git(folder, "for-each-ref")
    shown = run(folder, "bench", "workspace")
    assert "offline: grounding on 12 questions" in shown.out
    assert (git(folder, "for-each-ref"), git(folder, "status", "--porcelain")) == (before, "")


def test_a_step_cannot_be_taken_from_no_model(bird):
    assert "--model" in bench(bird, "--without", "diagnosis", code=2)["error"]


def test_every_arm_gets_the_candidates_and_evolving_does_not(bird):
    usual = playing()

    def script(request):
        return (
            Call("answer", {"text": "None.", "sql": "SELECT -1"})
            if "Work in parts" in request.prompt
            else usual(request)
        )

    with ScriptedModel(script) as model:
        flags = (*model.flags, *ONE_ROUND, "--arm", "none")
        single = bench(bird, *flags)
        paid = len(model.requests)
        several = bench(bird, *flags, "--candidates", 3)
    assert scores(several) == scores(single) and several["evolving"] == single["evolving"]
    assert all("answer" in request.tools for request in model.requests[paid:])
    for arm, row in several["arms"].items():
        assert (row["disagreements"], single["arms"][arm]["disagreements"]) == (6, None)
        assert row["tokens"] > 2 * single["arms"][arm]["tokens"]
    assert "| Disagreements |" in (bird.parent / "out" / "results.md").read_text()


def test_candidates_are_refused_before_any_work_where_they_cannot_apply(bird):
    with ScriptedModel(playing()) as model:
        flags = (*model.flags, "--candidates", 2)
        assert "needs a model" in bench(bird, *flags, "--backbone", "offline", code=2)["error"]
        assert "no candidates" in bench(bird, *flags, "--predictions", bird / "dev.json", code=2)["error"]
        assert "no candidates" in evo(bird.parent, "bench", "cq4oe", bird, *flags, code=2)["error"]
    assert not model.requests and not (bird.parent / "out").exists()
