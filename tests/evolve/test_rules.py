"""The offline evolver, through the command line: what each layer can win, and what it may not do."""

import json
from dataclasses import replace
from itertools import product

import pytest
from evolving import SCRIPT, workload
from support import commit, evo, git, probed, run, write

from evo.evolve.proposers import aliases, offline, signatures
from evo.ontology.codec import encode
from evo.ontology.patch import Patch
from evo.workspace.workspace import Workspace

# Words that nothing but a test's own nodes and questions explains.
WORDS = ["".join(parts) for parts in product(("bor", "kel", "mun", "taz"), ("vik", "dop", "lum", "gax"))]
SPLITS = ("build", "build", "gate", "test")


def wide(columns, cell=lambda row, column: row * (column + 2) % 97):
    rows = ",".join(str(tuple(cell(row, column) for column in range(len(columns)))) for row in range(60))
    return f"CREATE TABLE f ({','.join(columns)}); INSERT INTO f VALUES {rows};"


def asked(pairs, serve=False):
    return [
        {"question": text, "sql": sql, "split": SPLITS[n % 4], "serve": serve} for n, (text, sql) in enumerate(pairs)
    ]


def evolved(folder, **lists):
    """The accepted rounds' layers, and the grounding of the test questions before and after."""
    if lists:
        write(folder, "ontology/content/mine.yaml", json.dumps(lists))
        commit(folder)
    evo(folder, "evolve")
    layers = [entry["layer"] for entry in evo(folder, "log")["rounds"] if entry["verdict"] == "accept"]
    return layers, *(evo(folder, "eval", "--rev", rev)["score"] for rev in ("HEAD", "evo/offline"))


def learned(folder, family):
    """The nodes of a family that the branch has added or changed."""
    workspace = Workspace(folder)
    patch = Patch.between(workspace.at("HEAD").ontology, workspace.at("evo/offline").ontology)
    return [encode(edit.after) for edit in patch if edit.after and edit.after.family == family]


@pytest.fixture
def only(monkeypatch):
    return lambda patches: monkeypatch.setattr(
        offline, "REMEDIES", [r for r in offline.REMEDIES if r.patches is patches]
    )


def test_examples_win_a_small_workload_unproven_and_then_it_stops(tmp_path):
    folder = probed(tmp_path, SCRIPT, workload(serve=True))
    assert evolved(folder) == (["content"], 0, 1)
    examples = {node["question"] for node in learned(folder, "evidence") if node.get("kind") == "example"}
    assert examples == {question["question"] for question in workload()}
    assert not any(entry["proven"] for entry in evo(folder, "log")["rounds"])
    tip = git(folder, "rev-parse", "evo/offline")
    evo(folder, "evolve")
    assert git(folder, "rev-parse", "evo/offline") == tip


def test_thirty_gate_questions_prove_a_round(tmp_path):
    folder = probed(tmp_path, SCRIPT, workload(gate=10, serve=True))
    evo(folder, "evolve")
    assert [(entry["verdict"], entry["proven"]) for entry in evo(folder, "log")["rounds"]] == [("accept", True)]


def test_rounds_run_one_at_a_time_end_where_one_run_ends(tmp_path, monkeypatch):
    """The rule has two patches for one parent. Each mends `build` questions, and no gate question."""

    def two_aliases(case, signature):
        ontology = case.revision.ontology
        for column, word in (("db.f.c3", "turnover"), ("db.f.c11", "freight")):
            yield Patch.put(ontology, [replace(ontology.get(column), aliases=(word,))])

    monkeypatch.setattr(
        offline, "REMEDIES", [offline.Remedy(signatures.missing_columns, "content", "It helps.", two_aliases)]
    )
    questions = [q for q in workload(gate=30) if q["split"] == "build" or "rebate" in q["question"]]
    ends = []
    for name, runs in (("whole", [3]), ("resumed", [1, 1, 1])):
        (tmp_path / name).mkdir()
        folder = probed(tmp_path / name, SCRIPT, questions)
        for count in runs:
            evo(folder, "evolve", "--rounds", count)
        ends.append([entry["verdict"] for entry in evo(folder, "log")["rounds"]])
    assert ends == [["inconclusive"] * 2] * 2


def test_under_ten_questions_it_refuses(tmp_path):
    done = run(probed(tmp_path, SCRIPT, workload()[:9]), "evolve")
    assert done.code == 2 and "at least 10" in done.err


def test_aliases_win(tmp_path, only):
    only(aliases.add_aliases)
    folder = probed(tmp_path, SCRIPT, workload())
    layers, before, after = evolved(folder)
    assert layers == ["content"] and before < after == 1
    found = {node["id"]: node["aliases"] for node in learned(folder, "terms") if "aliases" in node}
    assert found == {"db.f.c3": ["turnover"], "db.f.c11": ["freight"], "db.f.c19": ["rebate"]}


def test_a_join_that_only_accepted_sql_knows_wins(tmp_path):
    script = """
        CREATE TABLE halls (id INTEGER PRIMARY KEY, seats INTEGER); INSERT INTO halls VALUES (1, 50), (2, 70), (3, 90);
        CREATE TABLE gigs (fee REAL, x INTEGER); INSERT INTO gigs VALUES (5, 1), (6, 1), (7, 2);
    """
    sql = "SELECT fee FROM gigs JOIN halls ON x = id WHERE seats > {}"
    pairs = ((f"Fees of gigs with over {n} seats?", sql.format(n)) for n in range(12))
    folder = probed(tmp_path, script, asked(pairs, serve=True))
    assert evolved(folder) == (["content"], 0, 1)
    assert [node["join"] for node in learned(folder, "relations")] == [
        {"from_columns": ["x"], "to_columns": ["id"], "cardinality": "many_to_one"}
    ]


def test_a_habitual_filter_is_not_named_after_what_is_asked_beside_it(tmp_path):
    script = f"{SCRIPT}; CREATE TABLE pets (legs INTEGER); INSERT INTO pets VALUES (2), (4);"
    questions = [q | {"sql": f"{q['sql']} AND c1 <> 0"} for q in workload(serve=True)]
    monthly = ((f"Monthly {w}?", f"SELECT c{n + 4} FROM f WHERE c1 <> 0") for n, w in enumerate(WORDS[:6]))
    pets = ((f"Pets with over {n} legs?", f"SELECT 1 FROM pets WHERE legs > {n}") for n in range(60))
    folder = probed(tmp_path, script, [*questions, *asked([*monthly, *pets], serve=True)])
    evo(folder, "evolve")
    assert [node["filter"] for node in learned(folder, "constraints") if "filter" in node] == ["c1 <> 0"]
    assert not [t for t in learned(folder, "terms") if t["kind"] == "filter" or t["id"] == "db.f.c1"]


def test_a_longer_code_list_wins_for_the_tools_layer(tmp_path):
    script = wide(["status TEXT"], lambda row, _: f"k{chr(97 + row % 28 // 2)}{'xy'[row % 2]}").replace(",)", ")")
    codes = [f"k{letter}{end}" for letter in "ghijklmn" for end in "xy"]
    pairs = ((f"Which status is {w}?", f"SELECT 1 FROM f WHERE status = '{code}'") for w, code in zip(WORDS, codes))
    folder = probed(tmp_path, script, asked(pairs))
    assert evolved(folder) == (["tools"], 0, 1)
    assert [(node["id"], node["value"]) for node in learned(folder, "settings")] == [("resolve.values", 28)]


def test_a_ranking_weight_wins_for_the_tools_layer(tmp_path):
    """Comments say what the columns hold, and each question also says half of the names of twelve others."""
    idle = [f"{one}{other}sk" for one, other in product(("fi", "he", "jo", "wu"), ("ra", "ne", "po"))]
    script = wide([*(f"c{n} INTEGER" for n in range(16)), *(f"{word}_{word[::-1]} INTEGER" for word in idle)])
    described = "".join(f"c{n},,The {word}\n" for n, word in enumerate(WORDS))
    write(tmp_path, "database_description/f.csv", f"original_column_name,column_name,column_description\n{described}")
    pairs = ((f"The {word} of {' '.join(idle)}?", f"SELECT c{n} FROM f") for n, word in enumerate(WORDS))
    folder = probed(tmp_path, script, asked(pairs))
    layers, before, after = evolved(folder)
    assert (set(layers), before, after) == ({"tools"}, 0, 1)
    assert len(learned(folder, "settings")) == 1


def test_inherited_filters_win_for_the_schema_layer(tmp_path):
    """Each metric is a kind of another, whose required filter its questions need."""
    script = wide([f"c{n} INTEGER" for n in range(60)])
    pairs = ((f"What is the {w}?", f"SELECT SUM(c{n}) FROM f WHERE c{n + 44} > 0") for n, w in enumerate(WORDS))
    folder = probed(tmp_path, script, asked(pairs))
    lists = {"terms": [], "mappings": [], "relations": [], "constraints": []}
    for n, word in enumerate(WORDS):
        for id, name in ((word, word), (f"p{n}", f"P{n}")):
            lists["terms"].append({"id": id, "kind": "metric", "name": name})
            mapping = {"id": f"{id}.sql", "term": id, "source": "db", "table": "f", "expression": f"SUM(c{n})"}
            lists["mappings"].append(mapping)
        lists["relations"].append({"id": f"{word}.is", "type": "hierarchy", "from": word, "to": f"p{n}"})
        rule = {"id": f"r{n}", "kind": "required_filter", "applies_to": [f"p{n}"], "filter": f"c{n + 44} > 0"}
        lists["constraints"].append(rule | {"statement": "Only these count."})
    assert evolved(folder, **lists) == (["schema"], 0, 1)
    assert [node["id"] for node in learned(folder, "relation_types") if node.get("inherit_constraints")] == [
        "hierarchy"
    ]
