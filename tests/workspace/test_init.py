import json
from dataclasses import replace

import pytest
from support import database, evo, initialized, run, write

from evo.workspace.workspace import Workspace

TABLES = "CREATE TABLE t (a INTEGER); INSERT INTO t VALUES (1); CREATE TABLE tmp_1 (a INTEGER);"


def asked(count, start=0):
    return [{"question": f"Question {n}?", "sql": f"SELECT {n // 2}"} for n in range(start, start + count)]


def questions(folder):
    return Workspace(folder).at().questions


def test_splits_follow_their_shares_and_the_same_sql_shares_one(tmp_path):
    found = questions(initialized(tmp_path, TABLES, asked(2000)))
    shares = {split: sum(q.split == split for q in found) / 2000 for split in ("build", "gate", "test")}
    assert shares == pytest.approx({"build": 0.56, "gate": 0.24, "test": 0.2}, abs=0.04)
    assert all(one.split == other.split for one, other in zip(found[::2], found[1::2]))


def test_running_again_adds_and_moves_nothing(tmp_path):
    folder = initialized(tmp_path, TABLES, asked(20))
    before = questions(folder)
    write(folder, "evo.yaml", "# Ours.\n" + (folder / "evo.yaml").read_text())
    more = write(tmp_path, "questions.json", json.dumps([q | {"db_id": "db"} for q in asked(30)]))
    other = database(tmp_path / "x.sqlite", TABLES)
    told = evo(folder, "init", f"two={other}", "--exclude", "tmp_*", "--workload", more, "--test-share", 1)
    assert told["added"] == 10
    assert told["sources"] == [{"name": "db", "tables": 2}, {"name": "two", "tables": 1}]
    assert questions(folder)[:20] == before
    assert {question.split for question in questions(folder)[20:]} == {"test"}
    assert (folder / "evo.yaml").read_text().startswith("# Ours.\n")


def test_with_no_arguments_it_takes_the_data_in_this_folder(tmp_path):
    database(tmp_path / "shop.sqlite", TABLES)
    assert evo(tmp_path, "init")["sources"] == [{"name": "shop", "tables": 2}]
    assert "path: shop.sqlite" in (tmp_path / "evo.yaml").read_text()


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("q.jsonl", '{"question": "a"}\n{"question": \n', "q.jsonl:2: Broken JSON"),
        ("q.yaml", "questions:\n  - question: a\n  - sql: SELECT 1\n", "q.yaml:3: The field `question` is missing"),
        ("q.yaml", "questions:\n  - {question: a, split: train}\n", "build, gate, test"),
        ("q.json", '[{"question": "a", "db_id": "bd"}]', "unknown source `bd`"),
        ("q.json", "[]", "empty"),
    ],
)
def test_a_bad_workload_is_named_and_nothing_is_written(tmp_path, name, content, said):
    (folder := tmp_path / "work").mkdir()
    done = run(folder, "init", database(tmp_path / "db.sqlite", TABLES), "--workload", write(tmp_path, name, content))
    assert (done.code, said in done.err) == (2, True), done.err
    assert [path.name for path in folder.iterdir() if not path.name.startswith(".")] == []


def test_two_sources_cannot_share_a_name(tmp_path):
    folder = initialized(tmp_path, TABLES)
    done = run(folder, "init", database(folder / "db.sqlite", TABLES))
    assert (done.code, "NAME=SOURCE" in done.err) == (2, True)


def test_it_names_a_file_that_is_not_read_and_sql_that_does_not_fit(tmp_path):
    write(tmp_path, "data/t.csv", "a,b\n1,2\n")
    write(tmp_path, "data/zipped.csv.zip", "")
    queries = ["SELECT a FROM zipped", "SELECT FROM (", "WITH w AS (SELECT a FROM T) SELECT * FROM w, range(2)"]
    listed = [{"id": f"q{n}", "question": f"Question {n}?", "sql": sql} for n, sql in enumerate(queries)]
    notes = evo(tmp_path, "init", "data", "--workload", write(tmp_path, "q.json", json.dumps(listed)))["notes"]
    assert notes == [
        "Left out of data, since evo reads no file of that kind: zipped.csv.zip",
        "The SQL of 2 questions does not fit its source. q0: It reads `zipped`, which is not among the tables.",
    ]


def test_each_question_and_each_query_goes_to_the_source_that_has_its_tables(tmp_path):
    database(tmp_path / "shop.sqlite", "CREATE TABLE orders (id, amount); CREATE TABLE plans (id, price);")
    write(tmp_path, "plans.csv", "id,target\n1,20\n2,30\n")
    write(tmp_path, "goals.csv", "id,goal\n1,5\n")
    write(tmp_path, "handbook.md", "# Orders\n\nAn order is a sale.\n")
    rows = [
        "Sales?,WITH goals AS (SELECT 1) SELECT SUM(amount) FROM orders",
        "Target?,SELECT SUM(target) FROM plans",
        "Price?,SELECT MAX(price) FROM plans",
        "Plans?,SELECT COUNT(*) FROM plans",
        "Both?,SELECT 1 FROM orders JOIN goals USING (id)",
    ]
    write(tmp_path, "q.csv", "\n".join(["question,sql", *rows]))
    told = evo(tmp_path, "init", "shop.sqlite", "plans.csv", "goals.csv", "handbook.md", "--workload", "q.csv")
    assert [question.source for question in questions(tmp_path)] == ["shop", "plans", "shop"]
    ambiguous, across = told["notes"]
    assert "line 5: The SQL could be for `shop` or `plans`" in ambiguous
    assert "line 6: A query reads one source, but `orders` is in `shop`, `goals` is in `goals`" in across
    for _ in ("before a probe", "after it"):
        assert evo(tmp_path, "sql", "SELECT SUM(target) FROM plans")["rows"] == [[50]]
        assert "`shop` or `plans`" in run(tmp_path, "sql", "SELECT COUNT(*) FROM plans").err
        evo(tmp_path, "probe")


def test_running_again_takes_corrections_and_says_what_it_ignored(tmp_path):
    given = [{"id": f"q{n}", "question": f"Q{n}?", "sql": f"SELECT {n} FROM t", "hint": "Kept."} for n in range(4)]
    folder = initialized(tmp_path, TABLES, given)
    before = questions(folder)
    moved = "gate" if before[3].split == "test" else "test"
    rows = [
        "id,Question,SQL Query,Owner,split",
        ",q0?,SELECT a FROM t,Ann,",
        "q1,Reworded?,SELECT 1 FROM t,,",
        ",Q2?,SELECT gone FROM t,,",
        f",Q3?,SELECT 3 FROM t,,{moved}",
        ",Q0?,SELECT 9 FROM t,,",
    ]
    told = evo(folder, "init", "--workload", write(tmp_path, "again.csv", "\n".join(rows)))
    corrected = [replace(before[0], sql="SELECT a FROM t"), replace(before[1], question="Reworded?")]
    assert questions(folder) == [*corrected, *before[2:]]
    assert (told["added"], told["corrected"]) == (0, 2)
    said = ["`owner`", "line 4: Its SQL does not fit", "line 5: Its `split`", "line 6: It repeats", "q0, q1"]
    assert all(words in note for words, note in zip(said, told["notes"], strict=True))


@pytest.mark.parametrize(
    ("name", "text"),
    [("own.yaml", "# Ours.\n- question: Q?\n  query: SELECT 1\n"), ("own.csv", "question,sql\nQ?,SELECT 1\n")],
)
def test_a_correction_keeps_the_id_and_split_of_a_question_that_states_neither(tmp_path, name, text):
    folder = initialized(tmp_path, TABLES)
    own = write(folder, f"workloads/{name}", text)
    (before,) = questions(folder)
    evo(folder, "init", "--workload", write(tmp_path, "q.csv", "question,sql\nQ?,SELECT a FROM t\n"))
    assert questions(folder) == [replace(before, sql="SELECT a FROM t")]
    assert own.read_text().startswith(text.split("\n")[0])


def test_a_setting_that_needs_trust_is_named(tmp_path):
    folder = initialized(tmp_path, TABLES)
    write(folder, "evo.yaml", f"sources:\n  db:\n    path: {database(tmp_path / 'other.sqlite', TABLES)}\n")
    assert "`sources.db.path` names" in run(folder, "probe").err


def test_a_misspelt_table_is_named_with_the_nearest_of_any_source(tmp_path):
    questions = write(tmp_path, "q.csv", "question,sql\nHow many?,SELECT COUNT(*) FROM order_s\n")
    shop = database(tmp_path / "shop.sqlite", "CREATE TABLE orders (id INTEGER)")
    done = run(tmp_path, "init", shop, write(tmp_path, "t.csv", "a,b\n1,2\n"), "--workload", questions)
    assert "No source has a table `order_s`. Did you mean `orders`?" in " ".join((done.out + done.err).split())
