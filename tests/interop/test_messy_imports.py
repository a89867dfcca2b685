import json
from random import Random

import pytest
from support import evo, probed, write

from evo.bench.text_to_sql import _on_one_line
from evo.errors import EvoError
from evo.interop.query_log import read_log
from evo.ontology.names import Table
from evo.ontology.nodes import Constraint
from evo.sql.catalog import Catalog
from evo.workspace.workload import read_questions
from evo.workspace.workspace import Workspace

CATALOGS = {"db": Catalog("mysql", {Table("db", "orders"): ["id", "note"]}, {})}
SHOP = "CREATE TABLE orders (id INTEGER, n INTEGER); CREATE TABLE accounts (id INTEGER, n INTEGER);"


def logged(tmp_path, text, name="log.sql"):
    return list(read_log(write(tmp_path, name, text), CATALOGS))


@pytest.mark.parametrize(
    "first",
    [
        "# Tim's report; run daily\nSELECT id FROM orders;",
        "SELECT id FROM orders; # it's slow",
        "SELECT id # it's the key\nFROM orders WHERE note = 'a';",
        "SELECT id FROM orders WHERE note = 'it\\'s';",
        "SELECT id AS `it's` FROM orders;",
        "SELECT id FROM orders WHERE note = 'a;b' /* it's;\n fine */;",
    ],
)
def test_an_apostrophe_loses_no_query_of_a_log(tmp_path, first):
    queries = logged(tmp_path, f"{first}\nSELECT note FROM orders WHERE note = 'x';\nSELECT COUNT(*) FROM orders;\n")
    assert [query.refusal for query in queries] == ["", "", ""]


def test_an_unclosed_quote_loses_only_its_own_query(tmp_path):
    queries = logged(tmp_path, "SELECT 'a FROM orders;\nSELECT id FROM orders WHERE note = 'x';\n")
    assert [(query.place, bool(query.refusal)) for query in queries] == [("log.sql:1", True), ("log.sql:2", False)]


def test_a_prediction_on_one_line_keeps_all_but_its_comments():
    assert _on_one_line("SELECT a -- why\nFROM t\tWHERE b = 'x  --y';") == "SELECT a FROM t WHERE b = 'x  --y'"


def test_a_note_is_tied_to_a_table_only_if_it_is_about_that_alone(tmp_path):
    folder = probed(tmp_path, SHOP)
    notes = {
        "Every number excludes test accounts": (),
        "Amounts are net of tax. Orders hold the gross too": (),
        "Days are cut in UTC, for example in orders": (),
        "Count all orders once. They may repeat": ("db.orders",),
        "Orders and accounts share no ids": ("db.orders", "db.accounts"),
    }
    text = "\n".join(notes) + "\n## Rules for all tables\nLeave out closed accounts\n"
    evo(folder, "import", "glossary", write(tmp_path, "handbook.md", text))
    rules = Workspace(folder).at().ontology.all(Constraint).values()
    found = {rule.statement: rule.applies_to for rule in rules if rule.kind == "convention"}
    assert found == notes | {"Leave out closed accounts": ()}


@pytest.mark.parametrize("as_list", [True, False])
def test_an_ossie_model_under_ontology_mappings_is_read_and_the_rest_reported(tmp_path, as_list):
    folder = probed(tmp_path, SHOP)
    model = {"name": "m", "datasets": [{"name": "orders", "source": "orders", "description": "One row a sale."}]}
    data = {"ontology": [{"concept": "Sale"}], "ontology_mappings": [{"semantic_model": [model] if as_list else model}]}
    assert "are not read" in json.dumps(evo(folder, "import", "ossie", write(tmp_path, "m.yaml", json.dumps(data))))
    assert Workspace(folder).at().ontology.get("db.orders").definition == "One row a sale."


PIECES = [
    *"'\"`;,\n\r\t\\#[]{}:-*&\0\ufeff😀",
    "--",
    "/*",
    "null",
    "1e999",
    "[[1]]",
    '{"a":{}}',
    "true",
    "\\ud800",
    "9" * 5000,
]
RECORD = {"id": "a", "question": "How many?", "sql": "SELECT COUNT(*) FROM orders", "split": "test", "calls": 2}
SAMPLES = {
    ".json": json.dumps([RECORD, RECORD | {"id": "b", "checklist": ["x"], "serve": False}]),
    ".jsonl": f"{json.dumps(RECORD)}\n" * 2,
    ".csv": 'id,question,sql,count\na,How many?,"SELECT id, note FROM orders",3\nb,Which?,SELECT 1,1\n',
    ".yaml": "questions:\n  - id: a\n    question: How many?\n    sql: SELECT 1\n    checklist: [x]\n    serve: true\n",
    ".txt": "How many?\nSELECT id FROM orders WHERE note = 'x'; -- a\nLOG:  statement: SELECT 1 FROM orders\n",
    ".sql": "# a\nSELECT id FROM orders WHERE note = 'x';\nWITH a AS (SELECT 1) SELECT * FROM a, orders;",
}


@pytest.mark.parametrize("suffix", SAMPLES)
def test_any_workload_or_log_gives_a_result_or_our_error(tmp_path, suffix):
    rng, path, read = Random(suffix), tmp_path / f"input{suffix}", 0
    for _ in range(150):
        text = SAMPLES[suffix]
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(text))
            text = text[:start] + rng.choice(PIECES) + text[start + rng.choice([0, 1, 3, 8]) :]
        path.write_bytes(text.encode(rng.choice(["utf-8", "utf-8", "utf-16"])))
        for reader in (lambda: read_questions(path.read_bytes(), path, ["db"]), lambda: read_log(path, CATALOGS)):
            try:
                read += len(list(reader()))
            except EvoError as error:
                assert error.file
    assert read


@pytest.mark.parametrize(
    ("kind", "table"),
    [("glossary", "term,definition\nSale,An order.\n"), ("sql", "query,calls\nSELECT n FROM orders,2\n")],
)
def test_a_line_that_is_left_out_of_a_sheet_is_reported(tmp_path, kind, table):
    reply = evo(probed(tmp_path, SHOP), "import", kind, write(tmp_path, "sheet.csv", f"Exported in May\n\n{table}"))
    assert "sheet.csv:1" in json.dumps(reply)
