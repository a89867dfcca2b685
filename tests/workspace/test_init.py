import json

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
