import json
import threading

import pytest
from reviewing import MONEY, edit, shop
from support import commit, database, evo, probed, run, write

from evo.review import drift
from evo.review.trials import NodeTester

REBUILD = "CREATE TABLE n (id INTEGER, email TEXT, tier TEXT); INSERT INTO n SELECT * FROM customers;"
REBUILD += "DROP TABLE customers; ALTER TABLE n RENAME TO customers;"


@pytest.fixture
def folder(tmp_path):
    return shop(tmp_path)


def serious(folder, *flags, script="", code=1):
    database(folder.parent / "db.sqlite", script)
    findings = evo(folder, "check", *flags, code=code)["findings"]
    return [f for f in findings if f["severity"] != "info" and f["file"] != "workloads/questions.yaml"]


def add(folder, layer="content", **families):
    write(folder, f"ontology/{layer}/added.yaml", json.dumps(families, indent=1))


def mark(folder, setting):
    edit(folder, "evo.yaml", "db.sqlite\n", f"db.sqlite\n    {setting}\n")


def test_more_rows_are_no_drift_and_unverified_is_no_error(folder):
    assert serious(folder, script="INSERT INTO orders VALUES (99, 1, 5, 'paid')", code=0) == []
    assert {f["node"] for f in evo(folder, "check")["findings"] if f["rule"] == "unverified"} == {
        "revenue.sql",
        "no_void",
    }


@pytest.mark.parametrize(
    ("script", "rule", "said", "at_line", "affected"),
    [
        (
            "ALTER TABLE orders RENAME amount TO cents",
            "missing_column",
            "renamed to `cents`",
            "amount:",
            "doubled",
        ),
        ("ALTER TABLE orders DROP status", "missing_column", "`orders.status`", "status:", "no_void"),
        ("DROP TABLE orders", "missing_table", "`orders`", "table: db.orders", "revenue"),
        (
            "ALTER TABLE orders RENAME TO sales",
            "missing_table",
            "renamed to `sales`",
            "table: db.orders",
            "revenue.sql",
        ),
        ("UPDATE orders SET status = 'paid'", "code_gone", "'void'", "status:", "revenue"),
        ("UPDATE orders SET status = 'off' WHERE id % 3 = 0", "code_gone", "now holds 'off'", "status:", "revenue"),
        (
            "UPDATE orders SET customer_id = -id",
            "join_broken",
            "orders.customer_id = customers.id",
            "customer_id:",
            None,
        ),
        (REBUILD + "INSERT INTO customers SELECT * FROM customers", "not_unique", "`customers.id`", "key:", None),
        ("DELETE FROM customers", "empty_table", "`customers` has no rows", "tier:", None),
    ],
)
def test_one_cause_is_one_finding_at_its_line(folder, script, rule, said, at_line, affected):
    (finding,) = serious(folder, script=script)
    assert (finding["severity"], finding["rule"]) == ("error", rule) and said in finding["message"]
    assert at_line in (folder / finding["file"]).read_text().splitlines()[finding["line"] - 1]
    assert affected in finding["affects"] if affected else finding["affects"]


def test_what_a_probe_cannot_mend_is_still_told_after_it(folder):
    script = "ALTER TABLE orders RENAME amount TO amount_cents; UPDATE orders SET status = 'off' WHERE status = 'void'"
    database(folder.parent / "db.sqlite", script)
    evo(folder, "probe")
    metric, required = serious(folder)
    assert metric["node"] == "revenue.sql" and "nearest name is `amount_cents`" in metric["message"]
    assert (required["node"], required["rule"], required["affects"]) == ("no_void", "unknown_value", ["revenue"])
    risks = {change["id"]: change["risk"] for change in evo(folder, "diff", "HEAD")["changes"]}
    assert risks["db.orders.status:codes"].startswith("A code has gone")


def test_a_new_code_is_a_warning(folder):
    (finding,) = serious(folder, script="INSERT INTO orders VALUES (99, 1, 5, 'held')", code=0)
    assert finding["severity"] == "warning" and "'held'" in finding["message"]


def test_a_source_out_of_reach_never_passes(folder):
    (folder.parent / "db.sqlite").unlink()
    (finding,) = [f for f in evo(folder, "check", code=1)["findings"] if f["severity"] == "error"]
    assert (finding["rule"], finding["file"], finding["line"]) == ("unreachable", "evo.yaml", 2)
    evo(folder, "check", "--no-data")


def test_every_load_fault_is_a_finding(folder):
    write(folder, "ontology/content/a.yaml", "terms: [")
    write(folder, "ontology/content/b.yaml", "terms:\n  - id: b\n")
    write(folder, "workloads/c.json", "{")
    assert [f["file"][-6:] for f in serious(folder)] == ["a.yaml", "b.yaml", "c.json"]
    write(folder, "evo.yaml", "sources: 3")
    assert [f["file"] for f in serious(folder)] == ["evo.yaml"]


def test_expressions_filters_and_saved_queries_are_run(folder):
    edit(folder, MONEY, "SUM(amount)", 'SUM("gross")')
    edit(folder, MONEY, "status <> 'void'", "state <> 'void'")
    parameters = [{"name": "n", "type": "integer"}]
    query = {"description": "x", "source": "db", "parameters": parameters}
    good = query | {"id": "good", "sql": "SELECT id FROM orders LIMIT :n"}
    add(folder, "tools", queries=[good, query | {"id": "bad", "sql": "SELECT id FROM nowhere LIMIT :n"}])
    found = {f["node"]: f["message"] for f in serious(folder)}
    assert found.keys() == {"revenue.sql", "no_void", "bad"}
    assert "gross" in found["revenue.sql"] and "state" in found["no_void"] and "nowhere" in found["bad"]
    assert serious(folder, "--no-data", code=0) == []


def test_broken_sql_needs_no_data(folder):
    edit(folder, MONEY, "SUM(amount)", "SUM(amount")
    assert [(f["rule"], f["line"]) for f in serious(folder, "--no-data")] == [("sql", 15)]
    assert len(serious(folder)) == 1


@pytest.mark.parametrize(("status", "code"), [("draft", 0), ("rejected", 0), ("active", 1)])
def test_only_what_is_served_must_hold(folder, status, code):
    term = {"id": "t", "kind": "concept", "name": "T", "evidence": ["e"], "status": status}
    add(folder, terms=[term], evidence=[{"id": "e", "source": "db", "query": "SELECT * FROM gone"}])
    assert len(serious(folder, code=code)) == code


def test_since_checks_only_what_changed(folder):
    drop = "ALTER TABLE customers DROP tier"
    edit(folder, MONEY, "name: Revenue", "name: Takings")
    assert serious(folder, "--since", "HEAD", script=drop, code=0) == []
    edit(folder, MONEY, "SUM(amount)", "SUM(nothing_here)")
    assert [f["node"] for f in serious(folder, "--since", "HEAD")] == ["revenue.sql"]
    mark(folder, "sample_rows: 10")
    assert len(serious(folder, "--since", "HEAD")) == 2


def test_no_personal_value_is_printed(folder):
    query = "SELECT c.email FROM customers c WHERE c.id < 3"
    claims = {"new": {"codes": ["buyer1@example.invalid"]}, "gone": {"contains": ["lost@example.invalid"]}}
    add(folder, evidence=[{"id": id, "source": "db", "query": query, "expect": e} for id, e in claims.items()])
    found = serious(folder, script="INSERT INTO orders VALUES (99, 1, 5, 'someone@example.invalid')")
    assert len(found) == 3 and "example.invalid" not in json.dumps(found)


def test_values_of_a_column_now_private_are_flagged_until_a_probe(folder):
    mark(folder, "private: [customers.tier]")
    (finding,) = serious(folder, "--no-data")
    assert finding["rule"] == "private_values" and "Platinum" not in finding["message"]
    evo(folder, "probe")
    assert serious(folder, code=0) == []
    diff = run(folder, "diff", "HEAD", "--format", "markdown").out
    assert "evidence `db.customers.tier:codes`" in diff and "Platinum" not in diff


def test_what_is_hidden_is_not_called_missing(folder):
    mark(folder, "hidden: [orders.amount]")
    findings = evo(folder, "check")["findings"]
    hidden, asked = [f for f in findings if f["rule"] == "hidden"]
    assert asked["file"] == "workloads/questions.yaml"
    assert "revenue.sql" in (hidden["node"], *hidden["affects"])
    assert {f["severity"] for f in findings} == {"info"}


def test_documents(tmp_path):
    text = "# Money\n\n## Revenue\n\nRevenue leaves out void orders.\n\n## Margin\n\nMargin is revenue less cost.\n"
    write(tmp_path, "notes/guide.md", text)
    evo(tmp_path, "init", "notes")
    evo(tmp_path, "probe")
    assert serious(tmp_path / "notes", code=0) == []
    write(tmp_path, "notes/guide.md", text.replace("leaves out", "takes in").replace("## Margin", "## Profit"))
    assert sorted(f["rule"] for f in serious(tmp_path / "notes")) == ["missing_passage", "quote_gone"]


def test_annotations_cannot_start_a_command(folder):
    add(folder, terms=[{"id": "a%\n::error::b", "kind": "concept", "name": "A"}])
    (folder / "ontology/content/added.yaml").rename(folder / "ontology/content/a,b.yaml")
    commit(folder)
    lines = run(folder, "check", "--since", "HEAD~1", "--format", "github").out.splitlines()
    assert lines[0].startswith("::notice file=ontology/content/a%2Cb.yaml,line=4,title=evo unverified::`a%25%0A::")
    assert len(lines) == 2


def test_a_full_text_filter_passes(tmp_path):
    folder = probed(tmp_path, "CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('late again')")
    term = {"id": "late", "kind": "filter", "name": "Late"}
    mapping = {"id": "late.sql", "term": "late", "source": "db", "table": "notes", "column": "body"}
    rule = {"id": "only", "kind": "required_filter", "applies_to": ["late"], "statement": "So.", "table": "notes"}
    nodes = {"terms": [term], "mappings": [mapping], "constraints": [rule | {"filter": "body MATCH 'late'"}]}
    write(folder, "ontology/content/late.yaml", json.dumps(nodes))
    assert [finding for finding in evo(folder, "check")["findings"] if finding["severity"] == "error"] == []


def test_several_renames_get_one_command_which_a_plain_probe_offers_too(tmp_path):
    folder = shop(tmp_path)
    rule = "constraints: [{id: people, kind: caveat, applies_to: [db.customers], statement: Some are firms.}]"
    write(folder, "ontology/content/people.yaml", rule)
    commit(folder)
    database(
        tmp_path / "db.sqlite", "ALTER TABLE orders RENAME amount TO cents; ALTER TABLE customers RENAME TO buyers"
    )
    command = "evo probe --renamed customers=buyers --renamed orders.amount=cents"
    errors = [each["message"] for each in evo(folder, "check", code=1)["findings"] if each["severity"] == "error"]
    assert len(errors) > 1 and all(f"`{command}`" in message for message in errors)
    evo(folder, *command.split()[1:], "--commit")
    evo(folder, "check")

    database(tmp_path / "db.sqlite", "ALTER TABLE buyers RENAME TO clients")
    offer, stranded = evo(folder, "probe")["warnings"]
    assert "`evo probe --renamed buyers=clients`" in offer and "Move it or delete it" in stranded
    evo(folder, "probe", "--renamed", "buyers=clients")
    evo(folder, "check")


def test_a_time_that_names_no_date_is_reported(tmp_path):
    folder = shop(tmp_path)
    edit(folder, MONEY, "    name: Revenue\n", "    name: Revenue\n    time: plced\n")
    finding, *_ = evo(folder, "check", "--no-data", code=1)["findings"]
    assert (finding["rule"], finding["file"], finding["line"]) == ("unknown_time", MONEY, 5)
    edit(folder, MONEY, "plced", "status")
    assert "holds no dates" in evo(folder, "check")["findings"][0]["message"]


def test_slow_tests_go_to_threads_and_find_the_same(tmp_path, monkeypatch):
    script = "CREATE TABLE t (id INTEGER, state TEXT); INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b'), (4, 'b');"
    folder = probed(tmp_path, script)
    database(tmp_path / "db.sqlite", "UPDATE t SET id = 1, state = 'a'")
    threads, test = set(), NodeTester.test
    monkeypatch.setattr(NodeTester, "test", lambda *given: threads.add(threading.get_ident()) or test(*given))
    monkeypatch.setattr(drift, "SLACK", 3600)
    in_turn = evo(folder, "check", code=1)["findings"]
    assert len(in_turn) == 2 and len(threads) == 1
    monkeypatch.setattr(drift, "SLACK", 0)
    assert evo(folder, "check", code=1)["findings"] == in_turn and len(threads) > 1
