import json
import re

import benching
import pytest
from benching import QUESTIONS, playing
from scripted_model import Call, ScriptedModel, in_turn
from support import evo, public_data, write

pytestmark = pytest.mark.slow


def bench(folder, name, *flags, code=0):
    return evo(folder, "bench", name, folder, *flags, code=code)


def test_bird_compares_sets_of_rows_and_keeps_missing_answers_in_the_count(tmp_path):
    benching.text_to_sql(tmp_path)
    right = [question["sql"] for question in QUESTIONS]
    given = [right[0], f"{right[1]} UNION ALL {right[1]}", right[2].replace(" FROM", ", 1 FROM"), "not SQL"]
    listed = {n: f"{sql}\t----- bird -----\tdb" for n, sql in enumerate(given)}
    result = bench(tmp_path, "bird", "--predictions", write(tmp_path, "given.json", json.dumps(listed)))
    assert (result["score"], result["questions"]) == (pytest.approx(2 / 12), 12)
    assert result["ves"] > 0 and 1 / 12 <= result["r_ves"] <= 2 * 1.25**0.5 / 12


def test_spider_writes_predictions_that_it_reads_back(tmp_path):
    benching.text_to_sql(tmp_path, "database", "query")
    with ScriptedModel(playing()) as model:
        result = bench(tmp_path, "spider", *model.flags, "--arm", "none", "--arm", "memory")
    for arm, score in (("none", 0), ("memory", 1)):
        written = tmp_path / f".evo/bench/spider/predictions-1-{arm}.sql"
        assert bench(tmp_path, "spider", "--predictions", written)["score"] == result["arms"][arm]["score"] == score


def reporting(usual, advised):
    def answer(request):
        text = advised if "turnover is c3" in request.system else usual
        return in_turn(Call("list_tables", {}), Call("answer", {"text": text, "sql": ""}))(request)

    return answer


def test_insightbench_scores_by_rouge_or_by_a_judge(tmp_path):
    benching.insightbench(tmp_path)
    report = "- hardware takes longest\n\nSummary: hardware is fine"
    with ScriptedModel(playing(reporting(report, report), rate=lambda request: {"ratings": [7]})) as model:
        by_rouge = bench(tmp_path, "insightbench", *model.flags, "--rounds", 1)["arms"]
        judged = bench(tmp_path, "insightbench", *model.flags, "--judge", model.name, "--arm", "none")["arms"]["none"]
    assert len(by_rouge) == 6
    assert all((row["insight"], row["summary"]) == (0.5, pytest.approx(2 / 3)) for row in by_rouge.values())
    assert (judged["insight"], judged["summary"]) == pytest.approx((0.7, 0.7))
    folds = [json.loads(path.read_text()) for path in tmp_path.glob(".evo/bench/*/fold-*/workloads/fold.json")]
    assert {len({question["source"] for question in fold}) for fold in folds} == {1}


@pytest.mark.parametrize("flags", [(), pytest.param(("--python",), marks=pytest.mark.services)])
def test_insightbench_gives_skills_results_and_python(tmp_path, flags):
    def analysing(request):
        source = re.search(r"data_\w+", request.text)[0]
        calls = [
            Call("browse", {"query": "Why did hours rise?"}),
            Call("resolve", {"ids": ["cause-of-change"]}),
            Call("run_sql", {"sql": "SELECT * FROM records", "source": source}),
            Call("run_sql", {"sql": "SELECT MAX_BY(category, hours) AS slowest FROM r1", "source": "results"}),
        ]
        if "python" in request.tools:
            calls.append(Call("python", {"code": "print(results['r2'].slowest[0])"}))
        if len(request.results) < len(calls):
            return calls[len(request.results)]
        return Call("answer", {"text": f"{re.search('hardware|network', request.results[-1])[0]} takes longest"})

    benching.insightbench(tmp_path)
    with ScriptedModel(playing(analysing)) as model:
        arms = bench(tmp_path, "insightbench", *model.flags, *flags, "--arm", "initial", "--limit", 3)["arms"]
    last = model.requests[-1]
    assert arms["initial"]["insight"] == 0.5 and "If it names a skill" in last.system
    assert "explain" in last.tools and ("python" in last.tools) == bool(flags)
    assert last.results[0].startswith("Skill cause-of-change") and "Call `explain`" in last.results[1]
    assert "--python" in bench(tmp_path, "insightbench", "--python", code=2)["error"]


def test_ddr_evolves_from_a_judged_score_and_hides_its_checklist(tmp_path):
    def mark(request):
        findings = request.prompt.split("Findings:")[1]
        return {"verdicts": ["CORRECT_INFO" if word in findings else "INCORRECT_INFO" for word in ("Sales", "Debt")]}

    benching.ddr(tmp_path)
    script = playing(reporting("Sales rose.", "Sales rose. Debt sank."), mark=mark, insight=lambda r: {"text": "Hm."})
    with ScriptedModel(script) as model:
        arms = bench(tmp_path, "ddr", *model.flags, "--rounds", 1, "--arm", "initial", "--arm", "evolved")["arms"]
    assert [(row["trajectory_wise"], row["message_wise"]) for row in arms.values()] == [(0.5, 0), (1, 0)]
    assert not any("Debt fell" in request.text for request in model.requests if "answer" in request.tools)
    assert "--backbone" in bench(tmp_path, "ddr", code=2)["error"]


def test_cq2term_by_rules_and_by_a_model(tmp_path):
    benching.cq4oe(tmp_path)
    by_rules = bench(tmp_path, "cq4oe")
    assert (by_rules["f1"], by_rules["mean"], by_rules["full"]) == (pytest.approx(6 / 7), 0.75, 0.5)
    terms = {"questions": [{"id": "1", "classes": ["grape"], "properties": []}]}
    with ScriptedModel(playing(terms=lambda request: terms)) as model:
        by_model = bench(tmp_path, "cq4oe", *model.flags)
    assert (by_model["f1"], by_model["any"]) == (0.4, 0)
    assert "zebra" not in model.requests[0].text.lower()


def test_cq2term_gives_the_published_figures(tmp_path):
    folder = public_data("cq4oe")
    result = evo(tmp_path, "bench", "cq4oe", folder, "--predictions", folder / "CQ2Term/01_predictions/deepseek-v4-pro")
    figures = [result[key] for key in ("f1", "any", "mean", "full")]
    assert figures == pytest.approx([0.6646, 0.8928, 0.5645, 0.2564], abs=0.0001)


@pytest.mark.parametrize("name", ["bird", "spider", "insightbench", "ddr", "cq4oe"])
def test_a_folder_in_another_layout_is_named(tmp_path, name):
    assert "published layout" in bench(tmp_path, name, code=2)["error"]
