import csv
import datetime
import shutil
import time
from decimal import Decimal

import anyio
import duckdb
import openpyxl
import pytest
from scripted_model import Call, ScriptedModel, in_turn
from support import database, evo, git, initialized, probed, run, serve, write

from evo.results import store
from evo.results.database import query_tables
from evo.results.table import table_of
from evo.sources import fetching
from evo.sources.protocol import Rows

SHOP = """CREATE TABLE orders (id INTEGER PRIMARY KEY, area TEXT, amount INTEGER);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300)
INSERT INTO orders SELECT i, CASE i % 2 WHEN 0 THEN 'EU' ELSE 'US' END, i FROM n;"""
QUESTION = {"question": "What is the total?", "sql": "SELECT SUM(amount) FROM orders", "split": "test"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = initialized(tmp_path_factory.mktemp("results"), SHOP, [QUESTION])
    evo(folder, "init", write(folder.parent, "plan.csv", "Area,Target\nEU,10000\nUS,20000\n"))
    evo(folder, "probe", "--commit")
    return folder


@pytest.fixture
def folder(built, tmp_path):
    return shutil.copytree(built, tmp_path / "work")


def test_a_warehouse_and_a_sheet_are_joined_by_reference(folder):
    async def session():
        async with serve(folder) as client:
            return [
                await client.call_tool("run_sql", {"sql": sql, "source": source})
                for source, sql in [
                    ("db", "SELECT area, amount FROM orders"),
                    ("plan", "SELECT * FROM plan"),
                    (
                        "results",
                        "SELECT area, SUM(amount) / MAX(Target) FROM r1 JOIN r2 USING (area) GROUP BY 1 ORDER BY 1",
                    ),
                ]
            ]

    facts, _, joined = anyio.run(session)
    assert [facts.structured_content[key] for key in ("result", "row_count", "truncated")] == ["r1", 300, True]
    assert "first 100 of 300 rows" in facts.content[0].text
    assert joined.structured_content["rows"] == [["EU", 2.265], ["US", 1.125]]
    assert not joined.structured_content["warnings"] and not git(folder, "status", "--porcelain")
    assert evo(folder, "sql", "SELECT COUNT(*) FROM R3")["rows"] == [[2]]


def test_a_join_of_results_that_repeats_rows_is_warned_of_and_so_is_what_comes_of_it(folder):
    evo(folder, "sql", "SELECT area, amount FROM orders")
    evo(folder, "sql", "SELECT * FROM plan")
    wrong = evo(folder, "sql", "SELECT SUM(Target) AS goal FROM r1 JOIN r2 ON r1.area = r2.Area")
    assert [warning["rule"] for warning in wrong["warnings"]] == ["fan_out"]
    (warning,) = evo(folder, "sql", f"SELECT goal / 2 FROM {wrong['result']}")["warnings"]
    assert warning["message"].startswith("In the query behind r3: SUM(")


def test_the_same_result_keeps_its_name_and_a_changed_one_never_does(tmp_path, monkeypatch):
    folder = probed(tmp_path, SHOP)
    total = "SELECT SUM(amount) FROM orders"
    assert [evo(folder, "sql", total)["result"] for _ in range(2)] == ["r1", "r1"]
    database(tmp_path / "db.sqlite", "DELETE FROM orders WHERE id > 1")
    assert evo(folder, "sql", total)["result"] == "r2"
    assert evo(folder, "sql", "SELECT * FROM r1")["rows"] == [[45150]]
    tomorrow = time.time() + 25 * 3600
    monkeypatch.setattr(store.time, "time", lambda: tomorrow)
    assert "no result `r1`" in run(folder, "sql", "SELECT * FROM r1", "--source", "results").err
    assert evo(folder, "sql", total)["result"] == "r3"
    next(folder.glob(".evo/*results*")).write_text("damaged " * 999)
    assert evo(folder, "sql", total)["rows"] == [[1]]


@pytest.mark.parametrize("limit", ["rows", "bytes", "seconds"])
def test_a_result_past_a_limit_is_never_kept_in_part(folder, monkeypatch, limit):
    sql = "SELECT * FROM orders"
    with (folder / "evo.yaml").open("a") as config:
        config.write({"rows": "limits: {result_rows: 299}", "seconds": "limits: {seconds: 0.5}"}.get(limit, ""))
    if limit == "bytes":
        monkeypatch.setattr(fetching, "MAX_BYTES", 8_000)
    if limit == "seconds":
        sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n WHERE i < 200"
    reply = evo(folder, "sql", sql, "--source", "db")
    assert (reply["result"], reply["row_count"], reply["truncated"], len(reply["rows"])) == (None, None, True, 100)
    done = run(folder, "sql", sql, "--source", "db", "--output", "all.csv")
    assert "not kept" in done.err and not (folder / "all.csv").exists()


@pytest.mark.parametrize(
    "sql", ["SELECT * FROM read_text('evo.yaml')", "FROM 'evo.yaml'", "DROP TABLE r1", "SELECT * FROM r1, orders"]
)
def test_sql_on_results_reads_nothing_else(folder, sql):
    evo(folder, "sql", "SELECT * FROM plan")
    done = run(folder, "sql", sql, "--source", "results")
    assert done.code == 1 and "sources:" not in done.out + done.err


def test_a_source_or_a_table_keeps_a_name_that_results_use(tmp_path):
    folder = probed(tmp_path, "CREATE TABLE r1 (n INTEGER); INSERT INTO r1 VALUES (7)", name="results")
    assert evo(folder, "sql", "SELECT 1")["result"] == "r1"
    assert evo(folder, "sql", "SELECT * FROM r1", "--source", "results")["rows"] == [[7]]
    assert evo(folder, "sql", "SELECT * FROM r1")["rows"] == [[7]]


@pytest.mark.parametrize(
    "values",
    [
        [2**53 + 1, -5],
        [2**100, 1],
        [0.1 + 0.2, 3, float("inf")],
        [Decimal("12345678901234567890.123456789"), Decimal("1E+3"), 4],
        ["007", "", "NULL", 'a"b\\\n\0😀'],
        [True, False],
        [datetime.date(1, 1, 1)],
        [datetime.datetime(2026, 3, 1, 1, 2, 3, 456789)],
        [datetime.datetime(2026, 3, 1, tzinfo=datetime.timezone(datetime.timedelta(hours=5.5)))],
        [datetime.timedelta(days=-1, seconds=5, microseconds=7)],
        [datetime.time(23, 59, 1)],
        [b"\0\xff"],
        [],
    ],
    ids=lambda values: type(values[0]).__name__ if values else "none",
)
def test_a_kept_value_comes_back_exactly(values):
    table = table_of(Rows(("a",), [(value,) for value in [*values, None]]))
    assert [value for (value,) in query_tables({"r": table}, "FROM r", 10, 30).rows] == [*values, None]
    assert not table.notes


def test_what_keeping_changes_is_said():
    table = table_of(Rows(("id", "ID", "id_2", ""), [(1, "x", 2**60, None), (2, 5, 0.5, None)]))
    assert table.columns == ["id", "ID_3", "id_2", "column_2"]
    assert len(table.notes) == 4 and "several types" in table.notes[2] and "15 digits" in table.notes[3]


def test_files_hold_every_row_and_text_stays_text(folder):
    sql = """SELECT '=1+1' AS "@a", '007' AS b, -2.50 AS c, 1234567890123456789 AS d, DATE '2026-03-01' AS e, NULL AS f
        FROM range(150)"""
    said = {
        kind: run(folder, "sql", sql, "--source", "plan", "--output", f"out.{kind}").err
        for kind in ("csv", "xlsx", "parquet")
    }
    rows = list(csv.reader((folder / "out.csv").read_text("utf-8-sig").splitlines()))
    assert (rows[0][0], rows[150]) == ("'@a", ["'=1+1", "007", "-2.50", "1234567890123456789", "2026-03-01", ""])
    cells = openpyxl.load_workbook(folder / "out.xlsx").active[151]
    assert [cell.value for cell in cells[:5]] == [
        "=1+1",
        "007",
        -2.5,
        "1234567890123456789",
        datetime.datetime(2026, 3, 1),
    ]
    assert cells[0].data_type == "s" and "151 texts" in said["csv"] and "column d" in said["xlsx"]
    stored = duckdb.sql(f"FROM '{folder / 'out.parquet'}'").fetchall()
    assert stored == [("=1+1", "007", Decimal("-2.5"), 1234567890123456789, datetime.date(2026, 3, 1), None)] * 150


@pytest.mark.parametrize("source", ["plan.csv", "."])
def test_no_output_replaces_what_a_source_reads(tmp_path, source):
    plan = write(tmp_path, "plan.csv", "area,goal\nEU,5\n")
    evo(tmp_path, "init", source)
    for command in (["sql", "SELECT 1", "--output"], ["export", "markdown", "--output"], ["report"]):
        assert "never written" in run(tmp_path, *command, "plan.csv").err
    assert "of the workspace" in run(tmp_path, "report", "evo.yaml").err and plan.read_text().endswith("EU,5\n")


def test_a_result_that_is_gone_or_joined_to_a_table_is_told_of(folder):
    assert "no result `r9`" in run(folder, "sql", "SELECT * FROM r9").err
    name = evo(folder, "sql", "SELECT * FROM plan")["result"]
    assert "`orders` is no result" in run(folder, "sql", f"SELECT * FROM {name}, orders").err


def test_a_chart_has_bars_in_proportion(folder):
    lines = run(folder, "metric", "orders.amount", "--by", "orders.id", "--where", "orders.id in 1,2", "--chart").out
    assert [line.count("█") for line in lines.splitlines()[1:3]] == [18, 36]


def test_an_answer_over_results_is_scored_and_replayed_whatever_else_was_kept(folder):
    first = Call("run_sql", {"sql": "SELECT amount FROM orders"})
    with ScriptedModel(in_turn(first, Call("answer", {"text": "So.", "sql": "SELECT SUM(amount) FROM r1"}))) as model:
        assert evo(folder, "eval", *model.flags)["score"] == 1
        paid = len(model.requests)
        evo(folder, "sql", "SELECT * FROM plan")
        assert evo(folder, "eval", *model.flags)["score"] == 1 and len(model.requests) == paid
        assert evo(folder, "ask", "What is the total?", *model.flags)["rows"] == [[45150]]
