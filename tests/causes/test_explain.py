"""`explain` on a shop in which each month after February differs from it in one planted way."""

import calendar
import json
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from support import evo, probed, write

from evo import Tools

REGION, SEGMENT, CHANNEL = "db.buyers.region", "db.buyers.segment", "db.orders.channel"
ONTOLOGY = """
terms:
  - {id: sales, kind: metric, name: Sales}
  - {id: basket, kind: metric, name: Basket}
  - {id: largest, kind: metric, name: Largest}
  - {id: active, kind: metric, name: Active}
  - {id: whole_basket, kind: metric, name: Whole basket}
  - {id: fees, kind: metric, name: Fees}
  - {id: net, kind: metric, name: Net, formula: "{sales} - COALESCE({fees}, 0)"}
  - {id: owed, kind: metric, name: Owed}
mappings:
  - {id: sales.sql, term: sales, source: db, table: orders, expression: SUM(amount)}
  - {id: basket.sql, term: basket, source: db, table: orders, expression: AVG(amount)}
  - {id: largest.sql, term: largest, source: db, table: orders, expression: MAX(amount)}
  - {id: active.sql, term: active, source: db, table: orders, expression: COUNT(DISTINCT buyer_id)}
  - {id: whole_basket.sql, term: whole_basket, source: db, table: orders, expression: SUM(amount) / COUNT(*)}
  - {id: fees.sql, term: fees, source: db, table: orders, expression: SUM(amount) FILTER (WHERE channel = 'web') * 0.1}
  - {id: owed.sql, term: owed, source: db, table: accounts, expression: SUM(due)}
constraints:
  - {id: stands, kind: required_filter, applies_to: [sales, basket, fees], filter: status <> 'void',
     statement: Paid.}
  - {id: last, kind: not_additive, applies_to: [owed], columns: [taken_on], take: last, statement: A balance.}
  - {id: stopped, kind: convention, statement: The data has stopped., calendar: {today: "2026-01-15"}}
"""


def _orders(rng, buyers):
    for month in range(1, 12):
        days = {10: 28, 11: 20}.get(month, calendar.monthrange(2025, month)[1])
        for _ in range(50 * days):
            id, _, region, country, segment = rng.choice(buyers)
            channel = rng.choice(["web", "web", "phone", None])
            amount = rng.randint(80, 120) * (2 if segment == "ENT" else 1)
            if month == 6 and channel is None:
                amount //= 2
            if month == 7:
                amount = amount * {"AMER": 9, "APAC": 1}.get(region, 5) // 5
            is_void = (month, region, segment) == (3, "EMEA", "ENT") or (month, country) == (8, "JP")
            if (month, segment) != (5, "ENT") or rng.random() < 0.3:
                day = f"2025-{month:02}-{rng.randint(1, days):02}"
                yield id, day, channel, "void" if is_void else "paid", amount, month
    yield 7, "2025-09-09", "web", "paid", 90_000, 9


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    rng = random.Random(3)
    places = [("EMEA", "DE"), ("EMEA", "FR"), ("AMER", "US"), ("AMER", "CA"), ("APAC", "JP"), ("APAC", "JP")]
    buyers = [
        (id, f"b{id % 9}@example.com", *places[id % 6], rng.choice(["ENT", "MID", "SMB"])) for id in range(1, 151)
    ]
    ends = [f"2025-{month:02}-{calendar.monthrange(2025, month)[1]}" for month in range(1, 7)]
    accounts = [
        (id, day, id * (3 if (day, country) == (ends[-1], "FR") else 1))
        for id, _, _, country, _ in buyers
        for day in ends
    ]

    def values(rows):
        return ",".join(map(str, rows)).replace("None", "NULL")

    script = f"""
    CREATE TABLE buyers (id INTEGER PRIMARY KEY, email TEXT, region TEXT, country TEXT, segment TEXT);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, buyer_id INTEGER REFERENCES buyers, placed DATE, channel TEXT,
      status TEXT, amount INTEGER, month INTEGER);
    CREATE TABLE accounts (buyer_id INTEGER REFERENCES buyers, taken_on DATE, due INTEGER);
    INSERT INTO buyers VALUES {values(buyers)};
    INSERT INTO accounts VALUES {values(accounts)};
    INSERT INTO orders (buyer_id, placed, channel, status, amount, month) VALUES {values(_orders(rng, buyers))};"""
    folder = probed(tmp_path_factory.mktemp("explain"), script)
    write(folder, "ontology/content/mine.yaml", ONTOLOGY)
    return folder


@pytest.fixture(scope="module")
def explain(folder):
    tools = Tools(folder)

    def call(metric, after, before="2025-02", **more):
        reply = tools.call("explain", {"metric": metric, "before": before, "after": after, **more})
        found = reply.data
        if causes := found.get("causes"):
            amounts = sum(cause["amount"] for cause in causes) + found["rest"]["amount"] - found["overlap"]
            assert amounts == pytest.approx(found["change"])
            for cause in causes:
                assert stored(folder, cause["sql"])[:2] == pytest.approx((cause["before"], cause["after"]))
        return found | {"text": reply.text, "where": [cause["where"] for cause in causes or ()]}

    return call


def stored(folder, sql):
    with closing(sqlite3.connect(folder.parent / "db.sqlite")) as db:
        return db.execute(sql).fetchone()


def test_a_pair_that_vanished_is_the_cause(folder, explain):
    found = explain("sales", "2025-03")
    paid = "SELECT SUM(amount * (2 * month - 5)) FROM orders JOIN buyers b ON b.id = buyer_id"
    paid += " WHERE month IN (2, 3) AND status = 'paid'"
    (cause,) = found["causes"]
    assert cause["where"] == {REGION: "EMEA", SEGMENT: "ENT"} and found["change"] == stored(folder, paid)[0]
    assert cause["amount"] == stored(folder, f"{paid} AND region = 'EMEA' AND segment = 'ENT'")[0]
    assert cause["amount"] == stored(folder, cause["sql"])[2] and cause["after"] == 0
    assert found["not_tried"] == {
        "part of a date": ["db.orders.month"],
        "personal": ["db.buyers.email"],
        "over 100 values": ["db.orders.buyer_id"],
    }
    assert "28 and 31 days" in found["text"] and "example.com" not in json.dumps(found) and len(found["text"]) < 2500


def test_a_longer_month_is_spread_evenly(explain):
    found = explain("sales", "2025-04")
    assert found["change"] > 0 and (found["verdict"], found["causes"]) == ("even", [])


def test_quiet_days_at_the_end_of_a_month_are_only_noted(explain):
    found = explain("sales", "2025-10")
    assert found["verdict"] == "even" and "no rows from 2025-10-29 up to 2025-10-31" in found["notes"][0]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """No month has rows after its 28th. February has one large order, and May's are all doubled."""
    days = [(month, day) for month in range(1, 6) for day in range(1, 29)]
    rows = [(f"2025-{m:02}-{d:02}", area, 200 if m == 5 else 100) for m, d in days for area in ("EU", "US", "ASIA")]
    rows += [("2025-02-10", "EU", 50_000), ("2025-06-01", "EU", 1)]
    few = [("2025-01-01", "a", 90), ("2025-01-11", "b", 200), ("2025-01-21", "a", 150), ("2025-01-31", "b", 160)]
    few += [(f"2025-02-{day:02}", "ab"[day % 2], 74) for day in (1, 6, 12, 17, 28)] + [("2025-02-22", "a", 1230)]
    script = f"""
    CREATE TABLE orders (id INTEGER PRIMARY KEY, placed DATE, area TEXT, amount REAL);
    CREATE TABLE refunds (id INTEGER PRIMARY KEY, paid DATE, kind TEXT, amount REAL);
    INSERT INTO orders (placed, area, amount) VALUES {str(rows)[1:-1]};
    INSERT INTO refunds (paid, kind, amount) VALUES {str(few)[1:-1]};"""
    tools = Tools(probed(tmp_path_factory.mktemp("small"), script))

    def call(table, before, after, **more):
        return tools.call("explain", {"metric": f"db.{table}.amount", "before": before, "after": after, **more}).data

    return call


@pytest.mark.parametrize(("by", "top"), [([], {"db.refunds.kind": "a"}), (["id"], {"db.refunds.id": 10})])
def test_too_few_rows_give_movers_and_no_claim_of_evenness(small, by, top):
    found = small("refunds", "2025-01", "2025-02", by=by)
    assert (found["verdict"], found["causes"]) == ("even", []) and "uneven, but the rows are too few" in found["reason"]
    assert found["movers"][0]["where"] == top and found["movers"][0]["share"] == (1.23 if by else 1.212)
    assert "db.refunds.id = 10 alone moved by +1,230" in found["notes"][-1]


def test_a_change_in_proportion_is_called_so(small):
    found = small("orders", "2025-04", "2025-05")
    assert "in proportion everywhere" in found["reason"] and not found["movers"]


def test_one_row_is_noted_beside_a_cause_and_usual_gaps_are_not(small):
    found = small("orders", "2025-02", "2025-03")
    assert found["causes"] and "db.orders.id = 421 alone moved by -50,000" in found["notes"][-1]
    assert "no rows" not in str(found["notes"])
    assert "2025-02-28 (before); orders.placed from 2025-03-01 up to 2025-03-31 (after)" in found["summary"]


def test_too_many_combinations_drop_the_least_uneven_dimensions(explain, monkeypatch):
    monkeypatch.setattr("evo.causes.cube.MAX_CELLS", 12)
    found = explain("sales", "2025-08")
    assert list(found["where"][0].values()) in (["APAC"], ["JP"])
    assert found["not_tried"]["less uneven than those that were split together"]


def test_a_ratio_is_split_into_mix_and_rate(explain):
    mixed, cheaper = explain("basket", "2025-05"), explain("sales / orders", "2025-06")
    assert mixed["where"] == [{SEGMENT: "ENT"}] and mixed["causes"][0]["mix"] == pytest.approx(
        mixed["change"], rel=0.05
    )
    assert cheaper["where"] == [{CHANNEL: None}] and cheaper["rate"] == pytest.approx(cheaper["change"], rel=0.1)
    for found in (mixed, cheaper, explain("basket", "2025-04")):
        assert found["mix"] + found["rate"] == pytest.approx(found["change"])


def test_a_ratio_is_not_split_by_its_own_outcome(explain):
    found = explain("sales / orders", "2025-03")
    assert found["not_tried"]["the ratio is made from it"] == ["db.orders.status"]
    assert found["where"] == [{REGION: "EMEA", SEGMENT: "ENT"}]


def test_moves_that_offset_each_other_are_both_named(explain):
    found = explain("sales", "2025-07", before="2025-01")
    signs = {
        cause["where"].get(REGION) or cause["where"]["db.buyers.country"]: cause["amount"] > 0
        for cause in found["causes"]
    }
    assert (
        signs in ({"AMER": True, "APAC": False}, {"AMER": True, "JP": False}) and "against the change" in found["text"]
    )


def test_rows_with_two_names_are_one_cause(explain):
    (cause,) = explain("sales", "2025-08")["causes"]
    assert sorted(value for where in (cause["where"], *cause["same_rows"]) for value in where.values()) == [
        "APAC",
        "JP",
    ]


def test_one_large_order_is_pointed_at_and_is_no_cause(explain):
    found = explain("sales", "2025-09")
    assert not found["causes"] and "db.orders.buyer_id = 7 alone moved by +" in found["text"]


def test_a_difference_gives_its_parts(explain):
    found = explain("net", "2025-03")
    assert found["where"] == [{REGION: "EMEA", SEGMENT: "ENT"}] and list(found["parts"]) == ["sales", "fees"]
    assert sum(found["parts"].values()) == pytest.approx(found["change"])


def test_a_balance_is_taken_at_the_end_of_each_period(explain):
    found = explain("owed", "2025-Q2", before="2025-Q1")
    assert found["where"] == [{"db.buyers.country": "FR"}] and found["change"] == 2 * sum(range(1, 151, 6))
    assert not found["notes"]


def test_a_distinct_count_is_split_only_where_its_groups_add_up(explain):
    found = explain("active", "2025-03", where=["status = paid"])
    assert found["where"] == [{REGION: "EMEA", SEGMENT: "ENT"}]
    assert found["not_tried"]["its groups do not add up to the total"] == [CHANNEL]


@pytest.mark.parametrize(
    ("metric", "after", "verdict", "said"),
    [
        ("sales", "2025-11", "incomplete", "orders.placed ends on 2025-11-20"),
        ("sales", "2024-12-15..2025-01-15", "incomplete", "orders.placed starts on 2025-01-01"),
        ("sales", "2025-11..2026-01", "incomplete", "has not ended"),
        ("orders", "2023", "empty", "nothing from 2023-01-01"),
        ("largest", "2025-03", "not_split", "MAX(amount) does not add up"),
        ("sales * basket", "2025-03", "not_split", "multiplies"),
        ("whole_basket", "2025-04", "not_split", "divide integers"),
    ],
)
def test_no_cause_is_named_where_none_would_be_sound(explain, metric, after, verdict, said):
    found = explain(metric, after)
    assert (found["verdict"], found["causes"]) == (verdict, []) and said in found["reason"]


def test_the_command_takes_conditions_dimensions_and_lifted_rules(folder):
    def why(*args):
        return evo(folder, "explain", "sales", "2025-02", "2025-03", *args)

    assert [each["where"] for each in why("--where", "region = EMEA", "--by", "segment")["causes"]] == [
        {SEGMENT: "ENT"}
    ]
    assert why("--lift", "stands", "--by", "region")["verdict"] == "even"
    assert why("--where", "region = EMEA", "--where", "segment = ENT")["verdict"] == "empty"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"after": "soon"}, "no period"),
        ({"after": "2025-Q1"}, "overlap"),
        ({"where": ["sales > 5"]}, "tests a metric"),
        ({"by": ["placed"]}, "is a date"),
        ({"by": ["accounts.due"]}, "cannot be split"),
        ({"by": ["channel"], "via": ["db.accounts"]}, "No join path"),
    ],
)
def test_a_bad_request_is_refused(explain, arguments, said):
    assert said in explain("sales", **{"after": "2025-03"} | arguments)["error"]


def test_the_definition_is_small(folder):
    (tool,) = (each for each in Tools(folder).definitions if each["name"] == "explain")
    assert len(json.dumps(tool)) < 650


def test_a_workspace_from_before_the_tool_may_have_a_saved_query_called_explain(folder):
    older = shutil.copytree(folder, folder.with_name("older"))
    (older / "ontology/tools/descriptions.yaml").unlink()
    query = {"id": "explain", "source": "db", "sql": "SELECT 1", "description": "One."}
    write(older, "ontology/tools/mine.yaml", json.dumps({"queries": [query]}))
    assert Tools(older).call("explain", {}).data["rows"] == [[1]]
