"""Building and evolving through litellm, against a scripted model. It proves the wiring, never accuracy."""

import json
import re
import shutil
import signal
import sys
import threading
import time

import evolving
import pytest
import scripted_agent
from scripted_model import Call, Failure, ScriptedModel, in_turn
from support import commit, evo, git, probed, run, write

from evo.agents import client
from evo.ontology.patch import Patch
from evo.ontology.rewording import only_rewords_mined_rules
from evo.reply import Reply
from evo.workspace.call_log import CallLog
from evo.workspace.workspace import Workspace

pytestmark = pytest.mark.slow

ROWS = ",".join(f"({n}, {n * 7}, '{'PPX'[n % 3]}', '{'WA'[n % 2]}')" for n in range(1, 41))
SHOP = f"CREATE TABLE orders (id INTEGER PRIMARY KEY, amt INTEGER, st TEXT, ch TEXT); INSERT INTO orders VALUES {ROWS}"
METRICS = {"revenue": "SUM(amt)", "web": "SUM(CASE WHEN ch = 'W' THEN amt END)", "peak": "MAX(amt) - MIN(amt)"}
QUESTIONS = [
    {
        "id": f"{metric}-{n}",
        "question": f"What is the {metric} after order {n}?",
        "sql": f"SELECT {sql} FROM orders WHERE id > {n}" + ("" if metric == "peak" else " AND st <> 'X'"),
        "split": split,
        "serve": False,  # So that every round is the model's.
    }
    for metric, sql in METRICS.items()
    for n, split in enumerate(["build", "build", "gate", "gate", "test"], start=11)
]
CONCEPTS = {
    "terms": [{"id": id, "kind": "metric", "name": id.title()} for id in METRICS],
    "mappings": [
        {"id": f"{id}.sql", "term": id, "source": "db", "table": "orders", "expression": sql}
        for id, sql in METRICS.items()
    ],
    "relations": [{"id": "web.is", "type": "hierarchy", "from": "web", "to": "revenue", "evidence": ["web.sql:runs"]}],
}
RULE = {"id": "stands", "kind": "required_filter", "applies_to": ["revenue"], "statement": "Not if cancelled."}
RUNS = ["revenue.sql:runs"]
CARE = "Check each figure twice."
# By the name of its signature: a round's layer, the metric that shows it, and its patch.
PLAN = {
    "cancelled": ("content", "revenue", {"constraints": [RULE | {"filter": "st <> 'X'", "evidence": RUNS}]}),
    "harm": ("content", "web", {"constraints": [{"id": "stands", "filter": "st <> 'P'"}]}),
    "inherit": ("schema", "web", {"relation_types": [{"id": "hierarchy", "inherit_constraints": True}]}),
    "careless": ("tools", "peak", {"descriptions": [{"id": "manifest", "text": f"Call resolve first. {CARE}"}]}),
}


def answering(request):
    """It follows whatever filter it is given, and gets the peak right only when told to take care."""
    metric, n = re.search(r"the (\w+) after order (\d+)", request.prompt).groups()
    if not request.results:
        return Call("resolve", {"ids": [metric]})
    filters = re.findall(r"Required filter: .* SQL on orders: (.*)", request.results[0])
    selected = METRICS[metric] if metric != "peak" or CARE in request.system else "0"
    return Call(
        "answer", {"text": "See.", "sql": " AND ".join([f"SELECT {selected} FROM orders WHERE id > {n}", *filters])}
    )


def script(request):
    if "answer" in request.tools:
        return answering(request)
    if "propose" in request.tools:
        return Call("propose", CONCEPTS)
    name = next(name for name in PLAN if f", {name}: " not in request.prompt)
    layer, metric, patch = PLAN[name]
    replies = {
        "diagnose": {"signatures": [{"name": name, "symptom": "It is off.", "questions": [f"{metric}-11"]}]},
        "attribute": {"layer": layer, "hypothesis": "This mends it."},
        "patch": patch,
    }
    (tool,) = request.tools
    return Call(tool, replies[tool])


def advice(model, tool=None):
    return [r for r in model.requests if (tool in r.tools if tool else "answer" not in r.tools)]


def build(folder, model):
    evo(folder, "probe", "--commit", "--model", model.name, "--api-base", model.api_base)


@pytest.fixture
def shop(tmp_path):
    folder = probed(tmp_path, SHOP, QUESTIONS)
    write(folder, "evo.yaml", (folder / "evo.yaml").read_text() + "gate: {samples: 2}\n")
    commit(folder)
    return folder


@pytest.fixture
def no_rules(monkeypatch):
    monkeypatch.setattr("evo.evolve.proposers.offline.REMEDIES", ())


def test_each_layer_is_accepted_harm_is_reverted_and_held_out_questions_stay_unseen(shop):
    with ScriptedModel(script) as model:
        build(shop, model)
        done = evo(shop, "evolve", "--rounds", 20, *model.flags)
        branch = done["branch"]
        scores = [evo(shop, "eval", "--rev", rev, *model.flags)["score"] for rev in ("HEAD", branch)]
    own = [entry for entry in done["rounds"] if entry["proposer"] == model.name]
    assert [(entry["signature"], entry["layer"], entry["verdict"]) for entry in own] == [
        ("cancelled", "content", "accept"),
        ("harm", "content", "reject"),
        ("inherit", "schema", "accept"),
        ("careless", "tools", "accept"),
    ]
    assert scores == [0, 1]
    assert "st <> 'P'" in git(shop, "show", own[1]["commit"])
    assert "st <> 'P'" not in git(shop, "diff", "HEAD", branch, "--", "ontology")
    assert "reject (-0.167), content, harm: " in advice(model)[-1].prompt

    built, evolved = advice(model, "propose")[0].text, "\n".join(request.text for request in advice(model))
    for question in QUESTIONS:
        seen = question["split"] == "build"
        assert (question["question"] in built) == seen and question["sql"] not in built
        assert [question[key] in evolved for key in ("id", "question", "sql")] == [seen] * 3


def test_a_cap_an_outage_and_ctrl_c_lose_no_paid_call(shop, tmp_path, no_rules, monkeypatch):
    def outage(request):
        return Failure(503) if "patch" in request.tools else paid(request)

    def ctrl_c(request):
        if CARE not in request.system and "Required filter" in request.text and once.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.2)
        return paid(request)

    def paid(request):
        replies.append(request)
        return script(request)

    monkeypatch.setattr(client, "BACK_OFF", ())
    monkeypatch.setenv("EVO_TRUST", "1")
    replies, once = [], threading.Lock()
    with ScriptedModel(script, "anthropic") as model:
        build(shop, model)
        command = "evolve", "--rounds", 1, *model.flags
        whole = evo(shutil.copytree(shop, tmp_path / "twin"), *command)
        model.script = paid
        assert "--max-calls 5" in evo(shop, *command, "--max-calls", 5, code=1)["error"] and len(replies) <= 5
        model.script = outage
        assert "no paid call is lost" in evo(shop, *command, code=1)["error"]
        model.script = ctrl_c
        assert run(shop, *command).code == 130 and not evo(shop, "log", "--backbone", model.name)["rounds"]
        resumed = evo(shop, *command)
    assert len(replies) == whole["cost"]["calls"]
    assert [(entry["verdict"], entry["reason"]) for entry in resumed["rounds"]] == [
        ("accept", whole["rounds"][0]["reason"])
    ]


def test_a_dry_run_gives_an_estimate_and_spends_nothing(shop):
    with ScriptedModel(script, model="gpt-4o") as model:
        few, many = (evo(shop, "evolve", "--dry-run", "--rounds", n, *model.flags)["estimate"] for n in (1, 5))
        for command in (["eval"], ["gate", "HEAD", "HEAD"]):
            assert "calls, $" in run(shop, *command, *model.flags, "--max-calls", 0).err
    assert 0 < few["usd"][0] < few["usd"][1] < many["usd"][1] and not model.requests
    assert not git(shop, "branch", "--list", "evo/*")


def test_faulty_replies_are_repaired_and_never_reach_the_gate(shop, no_rules):
    def faulty(request):
        if "patch" not in request.tools:
            return script(request)
        false = {"id": "zeds", "source": "db", "query": "SELECT st FROM orders", "expect": {"contains": ["Z"]}}
        return in_turn(
            Call("patch", {"constraints": [RULE | {"filter": "nope = 1"}], "examples": ["revenue-13"]}),
            Call("patch", {"constraints": [RULE | {"filter": "st <> 'Z'", "evidence": ["zeds"]}], "evidence": [false]}),
            Call("patch", {"descriptions": [{"id": "manifest", "text": CARE}]}),
        )(request)

    with ScriptedModel(faulty) as model:
        build(shop, model)
        done = run(shop, "evolve", *model.flags)
    held_out, false = advice(model, "patch")[-1].results
    assert "no question with accepted SQL" in held_out and "revenue-14" not in held_out and "No row holds 'Z'" in false
    assert (done.code, "0 of 0 rounds" in done.out, "no wholly usable reply" in done.err) == (0, True, True)
    assert len(advice(model, "patch")) == 3 and "order 13" not in "".join(request.text for request in model.requests)


def test_live_use_feeds_each_step_but_for_held_out_questions(shop, no_rules):
    def live(request):
        replies = {
            "diagnose": {"signatures": [{"name": "basket", "symptom": "A word is unknown.", "questions": []}]},
            "attribute": {"layer": "content", "hypothesis": "An alias finds it."},
            "patch": {"terms": [{"id": "db.orders", "aliases": ["basket"]}]},
        }
        return next(Call(tool, replies[tool]) for tool in request.tools)

    log, nothing = CallLog(Workspace(shop)), Reply("Nothing matches.", {"hits": []})
    for query in ("baskets", "baskets", "Please: what is the WEB after order 13", "What is the peak after order 15?"):
        log.record("browse", {"query": query}, nothing)
    log.record("browse", {"query": "churn"}, Reply("Hits.", {"hits": [{}]}))
    for _ in range(8):
        log.record("run_sql", {"sql": "SELECT left"}, Reply("No such column: left.", is_error=True))
    with ScriptedModel(live) as model:
        done = evo(shop, "evolve", "--rounds", 1, "--model", model.name, "--api-base", model.api_base)
    assert [entry["signature"] for entry in done["rounds"]] == ["basket"] and len(model.requests) == 3
    for request in model.requests:
        for line in ("nothing for: baskets (2 times)", "9 calls were spent on: churn", "column: left. (8 times)"):
            assert line in request.prompt
        assert "order 13" not in request.prompt and "order 15" not in request.prompt


def test_the_users_own_agent_proposes_a_round(tmp_path, no_rules, monkeypatch):
    monkeypatch.setenv("EVO_TRUST", "1")
    questions = [question | {"id": f"q{n}"} for n, question in enumerate(evolving.workload())]
    folder = probed(tmp_path, evolving.SCRIPT, questions)
    calls = [
        ["diagnose", {"signatures": [{"name": "turnover", "symptom": "It is not found.", "questions": ["q0", "q1"]}]}],
        ["attribute", {"layer": "content", "hypothesis": "An alias finds it."}],
        ["patch", {"terms": [{"id": "db.f.c3", "aliases": ["turnover"]}]}],
    ]
    plan = write(tmp_path, "plan.json", json.dumps({"calls": calls}))
    agents = {"mine": {"command": [sys.executable, scripted_agent.__file__, "{mcp_config}", str(plan)]}}
    write(folder, "evo.yaml", f"{(folder / 'evo.yaml').read_text()}agents: {json.dumps(agents)}\n")
    commit(folder)
    command = "evolve", "--rounds", 1, "--model", "agent:mine", "--max-calls"
    assert "--max-calls 2" in evo(folder, *command, 2, code=1)["error"]
    (entry,) = evo(folder, *command, 1)["rounds"]
    assert (entry["proposer"], entry["verdict"]) == ("agent:mine", "accept")
    seen = [json.loads(line) for line in (tmp_path / "seen.jsonl").read_text().splitlines()]
    assert [each["tools"] for each in seen] == [["diagnose"], ["attribute"], ["patch"]]
    assert questions[0]["sql"] in seen[2]["prompt"]


def one_patch(patch, layer="content"):
    """A script that proposes this patch for a signature with no questions."""
    replies = {
        "diagnose": {"signatures": [{"name": "words", "symptom": "It is unclear.", "questions": []}]},
        "attribute": {"layer": layer, "hypothesis": "Explain it."},
        "patch": patch,
    }
    return lambda request: next(Call(tool, replies[tool]) for tool in request.tools)


def test_a_round_writes_no_metric_whose_filter_was_refused(shop, no_rules):
    patch = CONCEPTS | {"constraints": [RULE | {"filter": "missing <> 'X'", "evidence": RUNS}]}
    with ScriptedModel(one_patch(patch)) as model:
        evo(shop, "evolve", "--rounds", 1, "--model", model.name, "--api-base", model.api_base)
    assert "`revenue`: A filter that it requires was refused" in model.requests[-1].results[0]
    written = git(shop, "log", "-p", "--full-history", "HEAD..evo/offline", "--", "ontology/content")
    assert "id: peak" in written and "id: revenue" not in written


@pytest.mark.parametrize(
    "patch",
    [
        {"constraints": [{"id": "stands", "status": "active"}]},
        {"constraints": [{"id": "stands", "kind": "caveat"}]},
        {"constraints": [{"id": "stock", "status": "active"}]},
        {"remove": ["stock"]},
        {"terms": [{"id": "revenue", "kind": "concept"}]},
        {"terms": [{"id": "peak", "time": "id"}]},
        {"mappings": [{"id": "revenue.sql", "term": "peak"}]},
    ],
)
def test_grounding_lets_no_model_change_a_rule_and_the_model_is_told(shop, no_rules, patch):
    stock = {"id": "stock", "kind": "not_additive", "applies_to": ["web"], "columns": ["id"], "take": "last"}
    rules = [RULE | {"filter": "st <> 'X'", "evidence": RUNS}, stock | {"statement": "A balance.", "evidence": RUNS}]
    with ScriptedModel(in_turn(Call("propose", CONCEPTS | {"constraints": rules}))) as model:
        build(shop, model)
    with ScriptedModel(one_patch(patch)) as model:
        assert not evo(shop, "evolve", "--rounds", 1, "--model", model.name, "--api-base", model.api_base)["rounds"]
    assert "Only a person, or a gate in which a model answers" in model.requests[-1].results[0]
    assert "take: last" in model.requests[-1].prompt


@pytest.mark.parametrize("patch", [{"fields": [{"id": "everywhere", "of": ["constraints"]}]}, {"remove": ["take"]}])
def test_a_model_cannot_switch_rules_by_declaring_a_built_in_field(shop, no_rules, patch):
    write(shop, "ontology/schema/mine.yaml", "fields: [{id: take, of: [constraints]}]")
    commit(shop)
    with ScriptedModel(one_patch(patch, "schema")) as model:
        assert not evo(shop, "evolve", "--rounds", 1, "--model", model.name, "--api-base", model.api_base)["rounds"]
    assert "the name of a built-in field" in model.requests[-1].results[0]


def test_the_evolver_sees_mined_rules_and_passages_and_its_words_outlast_mining(tmp_path, no_rules):
    def question(n, split, word="hefty", test="amt > 140"):
        asked, selected = [("Count", "COUNT(*)"), ("Total", "SUM(amt)"), ("Newest", "MAX(id)"), ("Oldest", "MIN(id)")][
            n
        ]
        sql = f"SELECT {selected} FROM orders WHERE {test} AND st <> 'X'"
        return {"id": f"{word}{n}", "question": f"{asked} of {word} orders?", "sql": sql, "split": split}

    questions = [question(n, "build") for n in range(3)] + [question(n, "gate", "secret", "id < 7") for n in range(4)]
    questions += [question(n, "build", "web", "ch = 'W'") for n in range(4)]
    # Enough others that the word stands out in the `build` questions alone, which are all that an evolver has.
    questions += [question(n, "build", "late", "id > 30") for n in range(4)]
    folder = probed(tmp_path, SHOP, questions)
    write(folder, "handbook/book.md", "# Size\nA hefty order is one whose amt is over 150. We pack it by hand.")
    evo(folder, "init", "handbook")
    evo(folder, "probe", "--commit")
    evo(folder, "evolve", "--rounds", 1)
    mined = Workspace(folder).at("evo/offline").ontology
    habit = next(node.id for node in mined if node.mined and node.mined.kind == "habit")
    patch = {
        "terms": [{"id": "db:filter.hefty", "name": "Large order", "definition": "The handbook's limit is higher."}],
        "constraints": [{"id": habit, "statement": "Leave out cancelled orders."}],
    }
    rival = {
        "terms": [*patch["terms"], {"id": "big", "kind": "filter", "name": "Hefty"}],
        "mappings": [{"id": "big.sql", "term": "big", "source": "db", "table": "orders", "expression": "amt > 150"}],
    }
    with ScriptedModel(one_patch(patch | rival)) as model:
        (entry,) = evo(folder, "evolve", "--rounds", 1, "--model", model.name, "--api-base", model.api_base)["rounds"]
    assert "defines this word already, as `db:filter.hefty`" in model.requests[-1].results[0]
    for request in model.requests:
        assert '`db:filter.hefty` [3/3] "hefty" on orders: amt > 140' in request.prompt
        assert "Finding: " in request.prompt and "We pack it by hand." in request.prompt
        assert "secret" not in request.text and "id < 7" not in request.text
    assert only_rewords_mined_rules(mined, Patch.between(mined, Workspace(folder).at(entry["commit"]).ontology))

    git(folder, "merge", "--ff-only", entry["commit"])
    evo(
        folder,
        "init",
        "--test-share",
        0,
        "--workload",
        write(tmp_path, "more.json", json.dumps([question(3, "build")])),
    )
    commit(folder)
    git(folder, "branch", "-D", "evo/offline")
    evo(folder, "evolve", "--rounds", 1)
    node = Workspace(folder).at("evo/offline").ontology.get
    term = node("db:filter.hefty")
    assert (term.name, term.aliases, term.mined.follow) == ("Large order", ("hefty",), 4)
    assert (
        term.definition == "The handbook's limit is higher." and node(habit).statement == "Leave out cancelled orders."
    )


def test_a_model_adds_and_amends_skills_through_the_gate(shop, no_rules):
    added = {"id": "find-peaks", "description": "Measure a spread.", "triggers": "peak", "steps": f"1. {CARE}\n"}
    plan = {
        "added": [added],
        "harmed": [{"id": "find-peaks", "steps": "1. Guess."}],
        "amended": [{"id": "cause-of-change", "triggers": "web"}],
    }

    def following_skills(request):
        if "answer" not in request.tools:
            name = next(name for name in plan if f", {name}: " not in request.prompt)
            replies = {
                "diagnose": {"signatures": [{"name": name, "symptom": "It is off.", "questions": ["peak-11"]}]},
                "attribute": {"layer": "tools", "hypothesis": "This mends it."},
                "patch": {"skills": plan[name]},
            }
            (tool,) = request.tools
            return Call(tool, replies[tool])
        question, metric = re.search(r"What is the (\w+) after order \d+\?", request.prompt).group(0, 1)
        if not request.results:
            return Call("browse", {"query": question})
        if len(request.results) == 1 and (skill := re.match(r"Skill (\S+)", request.results[0])):
            return Call("resolve", {"ids": [skill[1]]})
        is_right = {"peak": CARE, "web": "Call `explain`"}.get(metric, "never") in request.results[-1]
        sql = next(each["sql"] for each in QUESTIONS if each["question"] == question)
        return Call("answer", {"text": "See.", "sql": sql if is_right else "SELECT 0"})

    with ScriptedModel(following_skills) as model:
        done = evo(shop, "evolve", "--rounds", 3, *model.flags)
    assert [entry["verdict"] for entry in done["rounds"]] == ["accept", "reject", "accept"]
    assert "id: cause-of-change" in advice(model, "patch")[0].prompt
    # A question that no skill bears on is replayed for each candidate, and never asked again.
    asked = [r for r in model.requests if "answer" in r.tools and "revenue after order 13" in r.prompt]
    assert len(asked) == 2

    write(shop, "ontology/content/mine.yaml", "terms: [{id: zebra, kind: concept, name: Zebra}]\n")
    commit(shop)
    with ScriptedModel(following_skills) as model:
        evo(shop, "evolve", "--rounds", 0, *model.flags)
    git(shop, "merge", "-q", "--ff-only", done["branch"])
    assert CARE in run(shop, "resolve", "find-peaks").out
    amended = Workspace(shop).at().ontology.nodes["tools", "cause-of-change"]
    assert (amended.triggers, amended.rests_on) == ("web", ("peak-11",)) and "Call `explain`" in amended.steps
    evo(shop, "revert", 1, "--backbone", model.name)
    assert "find-peaks" not in git(shop, "ls-tree", "-r", done["branch"], "ontology")
