"""`--candidates`, on the wire."""

import json
import signal
import subprocess
import sys
import threading
import time

import pytest
import scripted_agent
from scripted_model import Call, Failure, ScriptedModel
from support import EVO, evo, probed, run, write

pytestmark = pytest.mark.slow

PETS = "CREATE TABLE pets (kind TEXT, age INT);" + "INSERT INTO pets VALUES ('cat', 1), ('cat', 2), ('dog', 3);" * 10
ALL, CATS, DOGS = (f"SELECT COUNT(*) FROM pets{where}" for where in ("", " WHERE kind = 'cat'", " WHERE kind = 'dog'"))
WARNED = "SELECT COUNT(*) FROM pets WHERE kind = 'Cat'"
BROKEN, EMPTY = "SELECT knd FROM pets", "SELECT kind FROM pets WHERE age > age"
QUESTIONS = [{"question": f"How many pets, take {n}?", "sql": f"{ALL} WHERE age > -{n}"} for n in range(1, 7)]


@pytest.fixture
def folder(tmp_path):
    return probed(tmp_path, PETS, QUESTIONS)


def route(request):
    return 1 if "Work in parts" in request.prompt else 2 if "Check your work" in request.prompt else 0


def is_repair(request):
    return "You have answered once" in request.prompt


def answering(*by_route, repair=None, choice=None):
    """A script that answers with each route's SQL, and gives the same again in a repair unless `repair` is set."""

    def script(request):
        if "choose" in request.tools:
            return Call("choose", {"attempt": choice})
        sql = repair if repair is not None and is_repair(request) else by_route[route(request)]
        return "No idea." if sql is None else Call("answer", {"text": "See the rows.", "sql": sql})

    return script


def ask(folder, model, *flags, candidates=3, code=0):
    return evo(folder, "ask", "How many?", *model.flags, "--candidates", candidates, *flags, code=code)


def test_the_majority_wins_and_the_other_result_is_shown(folder):
    with ScriptedModel(answering(DOGS, CATS, "SELECT 20.0 AS cats")) as model:
        said = ask(folder, model)
        shown = run(folder, "ask", "How many?", *model.flags, "--candidates", 3).out
    assert sorted(map(route, model.requests)) == [0, 1, 2]
    assert (said["sql"], said["rows"], said["turns"], said["tokens"]) == (CATS, [[20]], 3, 330)
    vote = said["candidates"]
    assert (vote["count"], vote["votes"], vote["chosen_by"]) == (3, 2, "agreement")
    assert [(other["votes"], other["sql"], other["rows"]) for other in vote["others"]] == [(1, DOGS, [[10]])]
    assert "disagree: 2 of 3" in shown and DOGS in shown.partition("1 of 3 gave instead")[2]


def test_they_run_at_once_and_a_route_that_comes_again_is_a_new_sample(folder):
    together = threading.Barrier(4, timeout=20)

    def script(request):
        together.wait()
        return Call("answer", {"text": "Thirty.", "sql": ALL})

    with ScriptedModel(script) as model:
        vote = ask(folder, model, candidates=4)["candidates"]
    assert sorted(map(route, model.requests)) == [0, 0, 1, 2]
    assert (vote["votes"], vote["others"]) == (4, [])


def test_one_candidate_is_a_plain_answer_and_the_first_of_several(folder):
    with ScriptedModel(answering(WARNED, ALL, ALL)) as model:
        plain = evo(folder, "ask", "How many?", *model.flags)
        assert ask(folder, model, "--max-calls", 0, candidates=1) == plain and plain["candidates"] is None
        assert [request.prompt.splitlines()[-1] for request in model.requests] == ["Question: How many?"]
        ask(folder, model)
    assert [route(request) for request in model.requests if not is_repair(request)].count(0) == 1


@pytest.mark.parametrize(
    ("sql", "told"),
    [(BROKEN, "Its SQL fails"), (WARNED, "'cat'"), (EMPTY, "no rows"), ("SELECT MAX(NULL) FROM pets", "only NULLs")],
)
def test_a_fault_earns_one_repair_that_is_told_of_it(folder, sql, told):
    with ScriptedModel(answering(sql, CATS, repair=CATS)) as model:
        said = ask(folder, model, candidates=2)
    (repair,) = filter(is_repair, model.requests)
    assert sql in repair.prompt and told in repair.prompt.partition("Running it showed")[2]
    assert (said["candidates"]["votes"], said["tokens"]) == (2, 330)


@pytest.mark.parametrize("repair", [WARNED, BROKEN, ""])
def test_fewer_warnings_decide_and_a_repair_never_loses_a_result(folder, repair):
    with ScriptedModel(answering(WARNED, CATS, repair=repair)) as model:
        said = ask(folder, model, candidates=2)
    (other,) = said["candidates"]["others"]
    assert (said["sql"], said["candidates"]["chosen_by"], len(model.requests)) == (CATS, "warnings", 3)
    assert other["sql"] == WARNED and other["warnings"]


def test_an_answer_with_no_sql_does_not_win_for_having_no_warning(folder):
    with ScriptedModel(answering("", CATS)) as model:
        assert ask(folder, model, candidates=2)["sql"] == CATS


@pytest.mark.parametrize(("choice", "sql", "chosen_by", "calls"), [(2, DOGS, "model", 3), (7, CATS, "order", 5)])
def test_the_model_is_asked_on_a_tie_and_that_is_paid_for(folder, choice, sql, chosen_by, calls):
    with ScriptedModel(answering(CATS, DOGS, choice=choice), model="gpt-4o-mini") as model:
        single = evo(folder, "ask", "How many?", *model.flags)["cost"]
        said = ask(folder, model, candidates=2)
    assert (said["sql"], said["candidates"]["chosen_by"], len(model.requests)) == (sql, chosen_by, calls)
    assert said["tokens"] == 110 * calls and said["cost"] == pytest.approx(single * calls) and single > 0
    assert all(part in model.requests[-1].prompt for part in (CATS, DOGS, "[[20]]", "[[10]]"))


COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) SELECT i FROM n"


@pytest.mark.parametrize(
    ("one", "other", "votes"),
    [
        ("SELECT kind, age FROM pets", "SELECT age, kind FROM pets ORDER BY 1 DESC", 2),
        ("SELECT age FROM pets ORDER BY 1", "SELECT age FROM pets ORDER BY 1 DESC", 1),
        (COUNTING.format(2000), COUNTING.format(2001), 1),
        (COUNTING.format(2000), COUNTING.format("1999 + 1"), 2),
    ],
)
def test_whole_results_are_compared_and_order_counts_if_both_sort(folder, one, other, votes):
    with ScriptedModel(answering(one, other, choice=1)) as model:
        assert ask(folder, model, candidates=2)["candidates"]["votes"] == votes


def test_failures_have_no_vote_and_are_reported(folder):
    with ScriptedModel(answering(None, BROKEN, CATS)) as model:
        said = ask(folder, model)
        nothing = ask(folder, model, candidates=2, code=1)
    assert (said["sql"], said["failure"], said["candidates"]["votes"]) == (CATS, "", 1)
    no_call, broken = said["candidates"]["failures"]
    assert "no tool call" in no_call and "knd" in broken
    assert "no tool call" in nothing["failure"] and nothing["candidates"]["votes"] == 0


def test_an_outage_of_one_candidate_pauses_the_answer(folder):
    def script(request):
        return Failure(503, headers={"Retry-After": 999}) if route(request) == 2 else answering(ALL, ALL)(request)

    with ScriptedModel(script) as model:
        assert "not answering" in ask(folder, model, code=1)["error"]


def test_a_cap_covers_repairs_and_ties_and_no_call_is_paid_twice(folder):
    with ScriptedModel(answering(BROKEN, DOGS, repair=CATS, choice=2)) as model:
        for paid in (1, 2, 3):
            assert "--max-calls" in ask(folder, model, "--max-calls", 1, candidates=2, code=1)["error"]
            assert len(model.requests) == paid
        said = ask(folder, model, "--max-calls", 1, candidates=2)
        assert ask(folder, model, "--max-calls", 0, candidates=2) == said
    assert (said["sql"], said["tokens"], len(model.requests)) == (DOGS, 440, 4)


def test_after_ctrl_c_no_repair_starts_and_no_paid_call_is_lost(folder):
    together = threading.Barrier(2, action=lambda: process.send_signal(signal.SIGINT), timeout=30)

    def script(request):
        if not is_repair(request):
            together.wait()
            time.sleep(0.5)
        return answering(BROKEN, BROKEN, repair=ALL)(request)

    with ScriptedModel(script) as model:
        command = [EVO, "ask", "How many?", *model.flags, "--candidates", "2"]
        process = subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True)
        assert "Traceback" not in process.communicate()[1] and process.returncode and len(model.requests) == 2
        assert ask(folder, model, "--max-calls", 2, candidates=2)["sql"] == ALL


def test_eval_counts_disagreements_and_estimates_every_call(folder):
    def script(request):
        return answering(DOGS if "take 1" in request.prompt else ALL, ALL, ALL)(request)

    with ScriptedModel(script) as model:
        flags = ("eval", "--split", "all", *model.flags)
        shown = run(folder, *flags, "--candidates", 3)
        several, single = evo(folder, *flags, "--candidates", 3), evo(folder, *flags)
    assert (several["score"], several["disagreements"], several["tokens"]) == (1, 1, 330)
    assert (single["score"], single["disagreements"]) == (pytest.approx(5 / 6), None)
    assert "disagreed on 1 of 6 questions" in shown.out and "45 to 252 calls" in shown.err


def test_offline_and_a_count_under_one_are_refused(folder):
    assert "--candidates needs a model" in evo(folder, "eval", "--candidates", 2, code=2)["error"]
    assert "no model" in evo(folder, "ask", "Pets?", "--backbone", "offline", "--candidates", 2, code=2)["error"]
    assert run(folder, "eval", "--candidates", 0).code == 2


def test_an_own_agent_is_run_for_each_candidate_and_each_repair(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("EVO_TRUST", "1")
    plan = write(tmp_path, "plan.json", json.dumps({"calls": [["answer", {"text": "None.", "sql": EMPTY}]]}))
    agents = {"mine": {"command": [sys.executable, scripted_agent.__file__, "{mcp_config}", str(plan)]}}
    write(folder, "evo.yaml", f"{(folder / 'evo.yaml').read_text()}agents: {json.dumps(agents)}\n")
    flags = ("ask", "Which pets?", "--backbone", "agent:mine", "--candidates", 2)
    said = evo(folder, *flags)
    assert (said["candidates"]["votes"], said["turns"], said["cost"]) == (2, 4, None)
    prompts = {json.loads(line)["prompt"] for line in (tmp_path / "seen.jsonl").read_text().splitlines()}
    assert len(prompts) == 4 and sum("It returns no rows" in prompt for prompt in prompts) == 2
    assert evo(folder, *flags, "--max-calls", 0) == said


BY_AGE = "SELECT DISTINCT age FROM pets"


def test_of_equal_results_one_that_sorts_is_shown(folder):
    with ScriptedModel(answering(BY_AGE, f"{BY_AGE} ORDER BY 1 DESC", f"{BY_AGE} ORDER BY age DESC")) as model:
        assert ask(folder, model)["rows"] == [[3], [2], [1]]


def test_an_unsorted_result_does_not_decide_between_two_orders(folder):
    with ScriptedModel(answering(BY_AGE, f"{BY_AGE} ORDER BY 1", f"{BY_AGE} ORDER BY 1 DESC", choice=3)) as model:
        said = ask(folder, model)
    assert (said["rows"], said["candidates"]["chosen_by"]) == ([[3], [2], [1]], "model")


def test_empty_results_do_not_outvote_a_real_one(folder):
    with ScriptedModel(answering(EMPTY, f"{EMPTY} + 1", CATS)) as model:
        said = ask(folder, model)
    assert said["rows"] == [[20]] and [other["votes"] for other in said["candidates"]["others"]] == [2]
