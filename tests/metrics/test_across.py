"""Metrics that span sources: sales in SQLite, a plan in a spreadsheet, and costs in DuckDB."""

import json
import random
import shutil
from contextlib import closing

import duckdb
import pytest
from probing import table
from support import database, evo, run, write

from evo.graph.served import Served
from evo.tools.toolbox import Toolbox
from evo.workspace.workspace import Workspace

BUYERS = [
    (1, "EMEA", "big", 0),
    (2, "AMER", "big", 0),
    (3, "APAC", "small", 0),
    (4, None, "small", 0),
    (5, "EMEA", "big", 1),
]
ORDERS = [
    *[(1, 1, "2026-01-01", 10), (2, 2, "2026-01-20", 20), (3, 1, "2026-02-10", 40), (4, 3, "2026-02-11", 80)],
    *[(5, 4, "2026-03-05", 160), (6, 1, "2026-03-31", 320), (7, 5, "2026-03-07", 9000)],
]
SHOP = table("buyers", "id INTEGER PRIMARY KEY, region TEXT, size TEXT, is_test INTEGER", BUYERS)
SHOP += table(
    "orders", "id INTEGER PRIMARY KEY, buyer_id INTEGER REFERENCES buyers, placed DATE, amount INTEGER", ORDERS
)
GOALS = {"EMEA": 100, "AMER": 50, "LATAM": 25}
PLAN = "Month,Area,Target\n" + "".join(
    f"{month} 2026,{area},{goal}\n" for month in ("Jan", "Feb", "Mar", "Apr") for area, goal in GOALS.items()
)
BOOKS = """
CREATE TABLE costs (booked DATE, zone VARCHAR, buyer VARCHAR, cost DECIMAL(30, 20));
INSERT INTO costs VALUES
  ('2026-01-01', 'EMEA', '1', 0.1), ('2026-03-31', 'amer ', '2', 0.2), ('2026-02-02', NULL, '3', 5000);
CREATE TABLE quotas (ends DATE, quota INTEGER); INSERT INTO quotas VALUES ('2026-03-31', 700), ('2026-06-30', 900);
CREATE TABLE ads (week DATE, clicks INTEGER);
INSERT INTO ads VALUES ('2026-01-05', 1), ('2026-01-12', 2), ('2026-01-26', 4), ('2026-02-02', 8);
CREATE TABLE notes (month VARCHAR, season VARCHAR, here VARCHAR, there VARCHAR);
INSERT INTO notes (month, season) VALUES
  ('2026-01', '2011-12'), ('2026/02', '2015-16'), ('february 2026', '2011-12'), ('Sept-2026', NULL), ('Marginal', NULL);
"""
TEAM = """\
terms:
  - {id: sales, kind: metric, name: Sales}
  - {id: deals, kind: metric, name: Deals}
  - {id: goal, kind: metric, name: Goal}
  - {id: spend, kind: metric, name: Spend}
  - {id: quota, kind: metric, name: Quota}
  - {id: attainment, kind: metric, name: Attainment, formula: "{sales} / {goal}"}
  - {id: hundreds, kind: metric, name: Hundreds, formula: "COALESCE(CAST({sales} / 100 AS INTEGER), -1)"}
  - {id: dated, kind: metric, name: Dated, formula: "{sales} / {goal}", time: placed}
  - {id: large, kind: metric, name: Large, formula: "{sales} / {goal}"}
mappings:
  - {id: sales.sql, term: sales, source: shop, table: orders, expression: SUM(amount)}
  - {id: deals.sql, term: deals, source: shop, table: orders, expression: COUNT(*)}
  - {id: goal.sql, term: goal, source: plan, table: plan, expression: SUM(Target)}
  - {id: spend.sql, term: spend, source: books, table: costs, expression: SUM(cost)}
  - {id: quota.sql, term: quota, source: books, table: quotas, expression: SUM(quota)}
constraints:
  - {id: no_tests, kind: required_filter, applies_to: [shop.buyers], filter: is_test = 0, everywhere: true,
     statement: No tests.}
  - {id: only_large, kind: required_filter, applies_to: [large], filter: amount > 50, statement: Over 50.}
  - {id: fiscal, kind: convention, source: shop, statement: From February.,
     calendar: {fiscal_year_starts: "02-01", fiscal_year_named: end}}
relations:
  - {id: same_area, type: equivalence, from: shop.buyers.region, to: plan.plan.Area}
  - {id: same_zone, type: equivalence, from: books.main.costs.zone, to: plan.plan.Area}
  - {id: same_here, type: equivalence, from: books.main.notes.here, to: plan.plan.Area}
  - {id: same_there, type: equivalence, from: books.main.notes.there, to: plan.plan.Area}
  - {id: same_buyer, type: equivalence, from: books.main.costs.buyer, to: shop.orders.buyer_id}
"""
QUARTER = "metric_time = 2026-Q1"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("across")
    with closing(duckdb.connect(root / "books.duckdb")) as db:
        db.execute(BOOKS)
    (folder := root / "work").mkdir()
    evo(folder, "init", database(root / "shop.sqlite", SHOP), write(root, "plan.csv", PLAN), root / "books.duckdb")
    evo(folder, "probe")
    write(folder, "ontology/content/team.yaml", TEAM)
    return folder


@pytest.fixture
def edited(built, tmp_path):
    def edit(path, old, new):
        folder = shutil.copytree(built.parent, tmp_path / "copy", dirs_exist_ok=True) / "work"
        write(folder, path, (folder / path).read_text(encoding="utf-8").replace(old, new))
        return folder

    return edit


def toolbox_of(folder):
    return Toolbox(Served.at(Workspace(folder)))


@pytest.fixture(scope="module")
def ask(built):
    toolbox = toolbox_of(built)

    def metric(*metrics, by=(), where=(), **more):
        tests = [
            dict(zip(("term", "op", "value"), each.split(" ", 2) if isinstance(each, str) else each)) for each in where
        ]
        reply = toolbox.call("metric", {"metrics": list(metrics), "by": list(by), "where": tests, **more})
        return reply.data | {"text": reply.text}

    return metric


def warned(reply, rule):
    return " ".join(each["message"] for each in reply["warnings"] if each["rule"] == rule)


def test_a_formula_keeps_the_values_that_one_side_lacks(ask):
    reply = ask("sales", "deals", "goal", "attainment", by=["region"], where=[QUARTER])
    assert reply["columns"] == ["shop.buyers.region", "sales", "deals", "goal", "attainment"]
    assert reply["rows"] == [
        ["AMER", 20, 1, 150, 20 / 150],
        ["APAC", 80, 1, None, None],
        ["EMEA", 370, 3, 300, 370 / 300],
        ["LATAM", None, 0, 75, None],
        [None, 160, 1, None, None],
    ]
    assert "shop has no rows for 'LATAM'" in warned(reply, "unmatched_keys")
    assert "plan has no rows for 'APAC', NULL" in warned(reply, "unmatched_keys")
    assert not warned(reply, "uneven_periods")
    assert [rule["node"] for rule in reply["rules"]] == ["no_tests"] and "same_area" in reply["summary"]


def test_the_reply_has_each_query_and_they_run(built):
    toolbox = toolbox_of(built)
    reply = toolbox.use("metric", {"metrics": ["attainment"], "by": ["plan.plan.Area"]})
    data = reply.data
    assert [side["source"] for side in data["sides"]] == ["shop", "plan"]
    for side in data["sides"]:
        assert side["sql"] in reply.text
        assert toolbox.use("run_sql", {"sql": side["sql"], "source": side["source"]}).data["rows"]
    assert data["join_sql"] in reply.text
    for sql in (data["join_sql"], f"SELECT * FROM {data['result']}"):
        assert toolbox.use("run_sql", {"sql": sql, "source": "results"}).data["rows"] == data["rows"]


def test_a_total_says_which_values_it_has_from_one_side_only(ask):
    reply = ask("attainment", where=[QUARTER, "region != AMER"])
    assert reply["rows"] == [[450 / 375]]
    assert "plan has no rows for 'APAC'" in warned(reply, "unmatched_keys")
    assert not ask("attainment", where=[QUARTER, "Area = EMEA"])["warnings"]


def test_keys_in_another_case_stay_apart_and_a_chain_is_followed(ask):
    reply = ask("sales", "spend", by=["shop.buyers.region"])
    assert [(key, sales, spend and float(spend)) for key, sales, spend in reply["rows"]] == [
        *[("AMER", 20, None), ("APAC", 80, None), ("EMEA", 370, 0.1), ("amer ", None, 0.2), (None, 160, 5000)]
    ]
    assert "'amer ' for 'AMER', in another case or padding" in warned(reply, "unmatched_keys")
    assert warned(reply, "null_keys") and "same_area, same_zone" in reply["summary"]


def test_three_sources_and_exact_decimals(ask):
    where = [QUARTER, "zone = EMEA"]
    ((margin, product),) = ask("sales - spend - goal AS margin", "sales * spend * spend AS product", where=where)[
        "rows"
    ]
    assert margin.rstrip("0") == "69.9" and product == pytest.approx(3.7)


def test_a_formula_within_one_source_keeps_its_engine(ask):
    """SQLite's cast cuts 3.7 to 3, and DuckDB's would round it."""
    rows = ask("hundreds", "goal", by=["region"])["rows"]
    assert ["EMEA", 3, 400] in rows and ["LATAM", -1, 100] in rows


def test_one_source_takes_the_name_of_the_other(ask):
    assert ask("goal", by=["shop.buyers.region"])["rows"] == [["AMER", 200], ["EMEA", 400], ["LATAM", 100]]


def test_months_kept_as_text_line_up_with_days(ask):
    reply = ask("sales", "goal", by=["metric_time"], where=["region = EMEA"])
    assert reply["rows"] == [
        ["2026-01-01", 10, 100],
        ["2026-02-01", 40, 100],
        ["2026-03-01", 320, 100],
        ["2026-04-01", None, 100],
    ]
    assert not warned(reply, "uneven_periods")
    assert ask("goal", where=["Month = 2026-02..2026-03"])["rows"] == [[350]]


def test_one_side_lends_its_fiscal_calendar(ask):
    assert ask("sales", "goal", by=["metric_time"], grain="fiscal_year")["rows"] == [
        ["FY2026", 30, 175],
        ["FY2027", 600, 525],
    ]


@pytest.mark.parametrize(
    "more",
    [{}, {"by": ["region"]}, {"where": ["metric_time = 2026"]}, {"by": ["metric_time"], "grain": "year"}],
)
def test_a_plan_that_runs_past_the_actuals_is_warned_of(ask, more):
    assert "Both cover metric_time = 2026-01-01..2026-03-31." in warned(ask("attainment", **more), "uneven_periods")


def test_offsets_windows_order_and_limit_see_the_joined_rows(ask):
    over_time = "PRIOR(attainment, '1 month') AS before", "RUNNING(attainment) AS so_far"
    reply = ask(*over_time, by=["metric_time"], where=["region = EMEA"])
    assert [row[1:] for row in reply["rows"]] == [[None, 0.1], [0.1, 0.25], [0.4, 370 / 300], [3.2, 370 / 400]]
    assert warned(reply, "uneven_periods")
    top = ask("attainment", by=["Area"], where=[QUARTER], order=["attainment desc"], limit=1)
    assert top["rows"] == [["EMEA", 370 / 300]] and "LATAM" in warned(top, "unmatched_keys")
    assert ask("sales", by=["region"], where=[("goal", ">", 150)], order=["Area desc"])["rows"] == [
        ["EMEA", 370],
        ["AMER", 20],
    ]


@pytest.mark.parametrize(
    ("metrics", "more", "said"),
    [
        (["attainment"], {"by": ["size"]}, 'type: equivalence, from: "shop.buyers.size", to: "plan.plan.COLUMN"'),
        (["attainment"], {"where": ["size = big"]}, "no equivalence says what `shop.buyers.size` is there"),
        (["sales", "quota"], {"by": ["region"]}, "No known join leads from main.quotas"),
        (["sales", "spend"], {"by": ["shop.orders.buyer_id"]}, "numbers in shop, such as 1, and text in books"),
        (["attainment"], {"by": ["metric_time"], "grain": "week"}, "one date a month, and grouping by week"),
        (["attainment"], {"where": ["metric_time = 2026-03-01..2026-03-15"]}, "such as 2026-03-01..2026-03-31"),
        (["attainment"], {"where": ["metric_time < 2026-03-15 12:00"]}, "takes part of a month"),
        (["ROLLING(attainment, '7 days')"], {"by": ["metric_time"]}, "ROLLING by days takes part of a month"),
        (["sales / quota"], {"by": ["metric_time"], "grain": "month"}, "one date a quarter"),
        (["goal", "notes"], {"by": ["Area"]}, "is the same as several terms"),
        (["large"], {}, "`only_large` holds for `goal` in plan, but tests shop"),
        (["attainment"], {"time": ["booked"]}, "No metric of this request can be counted on `booked`"),
        (["attainment"], {"via": ["books.main.costs"]}, "No join path of this request passes"),
        (["notes"], {"by": ["season__year"]}, "Nothing can be cut"),
    ],
)
def test_what_would_be_wrong_is_refused(ask, metrics, more, said):
    reply = ask(*metrics, **more)
    assert "rows" not in reply and said in reply["text"]


def test_a_grain_alone_groups_each_side_by_its_time(ask):
    assert ask("attainment", grain="month")["rows"] == ask("attainment", grain="month", by=["metric_time"])["rows"]


def test_a_quarter_dated_on_its_last_day_is_that_quarter(ask):
    assert ask("sales / quota", by=["metric_time"])["rows"] == [["2026-01-01", 0.9], ["2026-04-01", None]]


def test_weeks_against_months_are_warned_of(ask):
    reply = ask("sales", "clicks", by=["metric_time"], grain="month")
    assert reply["rows"][:2] == [["2026-01-01", 30, 7], ["2026-02-01", 120, 8]]
    assert "one date a week" in warned(reply, "partial_period")
    assert not warned(ask("sales", "clicks", by=["metric_time"]), "partial_period")


def test_a_formula_names_the_time_of_one_side(ask):
    assert ask("dated", where=["metric_time = 2026-02"])["rows"] == [[120 / 175]]


def test_months_are_read_in_each_of_their_forms(ask):
    reply = ask("notes", by=["books.main.notes.month"], grain="month")
    assert reply["rows"] == [["2026-01-01", 1], ["2026-02-01", 2], ["2026-09-01", 1], [None, 1]]
    assert "'Marginal'" in warned(reply, "stored_as_text")


def test_calendars_that_disagree_are_refused(edited):
    other = '{id: other, kind: convention, source: plan, statement: April., calendar: {fiscal_year_starts: "04-01"}}'
    folder = edited("ontology/content/team.yaml", "constraints:", f"constraints:\n  - {other}")
    assert "disagree on" in run(folder, "metric", "attainment", "--where", "metric_time = 2026-02").err


def test_a_side_past_the_limit_is_refused(edited):
    folder = edited("evo.yaml", "sources:", "limits: {rows: 2, result_rows: 3}\nsources:")
    done = run(folder, "metric", "attainment", "--by", "region", "--limit", "1")
    assert done.code == 2 and "over 3 rows" in done.err and "Trino" in done.err


def test_a_draft_is_named_and_not_used(edited):
    folder = edited("ontology/content/team.yaml", "id: same_area,", "id: same_area, status: draft,")
    done = run(folder, "metric", "attainment", "--by", "shop.buyers.region")
    assert done.code == 2 and "`same_area` in ontology/content/team.yaml:" in " ".join(done.err.split())


def test_other_commands_describe_it(built, edited, tmp_path):
    assert [each["node"] for each in evo(built, "check")["findings"] if each["rule"].startswith("metric")] == ["large"]
    for command in (["resolve", "attainment"], ["browse", "attainment"]):
        assert "It spans plan and shop" in " ".join(run(built, *command).out.split())
    exported = run(built, "export", "ossie")
    metrics = [
        each["name"] for model in json.loads(exported.out)["semantic_model"] for each in model.get("metrics", ())
    ]
    assert "goal" in metrics and "attainment" not in metrics and "spans plan and shop" in " ".join(exported.err.split())
    broken = edited(
        "ontology/content/team.yaml", 'Attainment, formula: "{sales}', 'Attainment, formula: "NO_SUCH({sales})'
    )
    assert [each["node"] for each in evo(broken, "check", code=1)["findings"] if each["rule"] == "metric_fails"] == [
        "attainment"
    ]


def test_two_sources_give_what_one_would(tmp_path):
    """The same tables in one source and in two, under requests drawn at random."""
    rng = random.Random(3)

    def facts(name):
        days = [f"2026-{rng.randint(1, 6):02}-{rng.randint(2, 27):02}" for _ in range(40)]
        rows = [(day, rng.choice(["north", "south", name, None]), rng.choice([None, 0, 3, 8, 21])) for day in days]
        return table(name, "day DATE, area TEXT, n INTEGER", rows)

    made, planned = facts("made"), facts("planned")
    toolboxes = []
    for far, scripts in (("a", {"a": made + planned}), ("b", {"a": made, "b": planned})):
        (folder := tmp_path / far / "work").mkdir(parents=True)
        evo(folder, "init", *(database(folder.parent / f"{name}.sqlite", script) for name, script in scripts.items()))
        evo(folder, "probe")
        terms, mappings = [{"id": "place", "kind": "dimension", "name": "Place"}], []
        for source, name in (("a", "made"), (far, "planned")):
            mappings.append({"id": f"place.{name}", "term": "place", "source": source, "table": name, "column": "area"})
            for function in ("SUM", "COUNT", "AVG"):
                id = f"{function.lower()}_{name}"
                terms.append({"id": id, "kind": "metric", "name": id})
                mappings.append(
                    {"id": f"{id}.sql", "term": id, "source": source, "table": name, "expression": f"{function}(n)"}
                )
        write(folder, "ontology/content/team.yaml", json.dumps({"terms": terms, "mappings": mappings}))
        toolboxes.append(toolbox_of(folder))
    shifts = ["{}", "{}", "PRIOR({}, '1 month')", "RUNNING({})", "ROLLING({}, '2 months')"]
    for _ in range(6):
        one, other = (
            rng.choice(shifts).format(f"{rng.choice(['sum', 'count', 'avg'])}_{name}") for name in ("made", "planned")
        )
        request = {
            "metrics": [f"{one} {rng.choice('+-*/')} {other} AS both", f"COALESCE({other}, 7) + 1 AS own"],
            "by": ["metric_time", *rng.choice([[], ["place"]])],
            "grain": rng.choice(["month", "quarter"]),
            "where": rng.choice([[], [{"term": "metric_time", "op": ">=", "value": "2026-03"}]]),
            "fill": rng.random() < 0.3,
        }
        within, across = (toolbox.use("metric", request).data["rows"] for toolbox in toolboxes)
        assert within and across == [pytest.approx(row) for row in within], request
