"""`metric` and `evo metric` on the store."""

import pytest
from store import store, toolbox
from support import evo, run, write


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return store(tmp_path_factory.mktemp("metric"))


@pytest.mark.parametrize(
    ("arguments", "rows"),
    [
        ("sales|units|cash|--by|area", [["EU", 200, 15, 200], ["US", 400, 6, 400], [None, 7, 9, None]]),
        ("sales|orders.amount|orders", [[607, 657, 5]]),
        ("price|--by|area|--order|price desc|--limit|1", [["US", 400 / 6]]),
        ("units|--by|buyers.segment", [["retail", 15], ["trade", 6], [None, 9]]),
        ("sales|--by|cities.name|--via|ship_to", [["Lima", 400], ["Oslo", 207]]),
        ("sales|--by|cities.name|--via|db.orders.bill_to:join.cities.id", [["Lima", 500], ["Oslo", 107]]),
        ("sales|--by|placed|--grain|quarter", [["2024-01-01", 200], ["2024-04-01", 400], [None, 7]]),
        ("sales|--by|area|--by|placed|--grain|month|--where|area = EU", [["EU", "2024-01-01", 200]]),
        ("sales|--where|large|--where|area != null", [[400]]),
        ("sales|--where|area in (US, null)", [[407]]),
        ("units|--by|area|--where|sales > 100", [["EU", 15], ["US", 6]]),
        ("sales|--where|product = pen", [[200]]),
        ("sales|--where|product = pen|--where|quantity >= 3", [[100]]),
        ("purchases|--by|product", [["ink", 2], ["pad", 2], ["pen", 2], [None, 1]]),
        ("buyers|--where|product = ink", [[2]]),
        ("items|payments|--where|buyers = O'Hara Ltd", [[5, 3]]),
        ("orders|--by|buyers|--where|buyers = 2", [[2, "Acme", "trade", 2]]),
        ("orders|--where|area = x' OR 1 = 1 --", [[0]]),
    ],
)
def test_rows(folder, arguments, rows):
    computed = evo(folder, "metric", *arguments.split("|"))
    warned = ["unknown_value"] if rows == [[0]] else ["whole_rows"] if arguments.startswith("sales|--where|pro") else []
    assert computed["rows"] == rows and {warning["rule"] for warning in computed["warnings"]} == set(warned)


@pytest.mark.parametrize(
    ("arguments", "reasons"),
    [
        ("sales|--by|product", ["counted once for each"]),
        ("buyers|--by|cities.name", ["computed on orders"]),
        ("sales|--by|cities.name", ["Several join paths", "orders.ship_to = cities.id", "orders.bill_to = cities.id"]),
        ("area", ["does not aggregate"]),
        ("sales|--by|units", ["is aggregated"]),
        ("salez", ["no term", "sales"]),
        ("sales|--by|name", ["Several terms", "db.buyers.name"]),
        ("sales|--by|area__month", ["holds dates"]),
        ("sales|--order|area", ["no column"]),
        ("sales|--where|area", ["has no value"]),
        ("sales|--where|area > null", ["one value"]),
        ("sales|--limit|0", ["limit"]),
    ],
)
def test_a_refusal_gives_the_reason(folder, arguments, reasons):
    done = run(folder, "metric", *arguments.split("|"))
    assert done.code == 2 and all(reason in done.err for reason in reasons), done.err


def test_the_reply_is_what_its_sql_returns(folder):
    computed = evo(folder, "metric", "turnover", "--by", "area", "--where", "area in EU,eu")
    assert computed["columns"] == ["area", "sales"] and computed["warnings"][0]["rule"] == "unknown_value"
    assert [rule["node"] for rule in computed.pop("rules")] == ["not_void"]
    assert computed.pop("summary") == "Filters: area = EU, eu; not_void."
    assert evo(folder, "sql", computed["sql"]) | {"sql": computed["sql"]} == computed


def test_a_formula_passes_its_filter_to_its_parts_and_never_divides_by_zero(folder):
    more = """
    terms:
      - {id: eu_price, kind: metric, name: P, formula: "2 * {price}"}
      - {id: odd, kind: metric, name: O, formula: "{sales} / ({units} - {units})"}
      - {id: half, kind: metric, name: H, formula: "{sales} / 2 / 2"}
    constraints:
      - {id: eu, kind: required_filter, applies_to: [eu_price], statement: EU., table: orders, source: db,
         filter: region = 'EU'}
    """
    reply = toolbox(folder, content=more).use("metric", {"metrics": ["eu_price", "odd", "half", "units"]})
    assert reply.data["rows"] == [[2 * (200 / 15), None, 151.75, 30]]


def test_a_filter_on_a_formula_needs_only_its_table(folder):
    more = """
    constraints: [{id: eu, kind: required_filter, applies_to: [price], statement: EU., table: orders, filter: id = 1}]
    """
    assert toolbox(folder, content=more).use("metric", {"metrics": ["price"]}).data["rows"] == [[100 / 6]]


def test_an_expression_may_read_a_parent_table_but_not_a_child(folder):
    more = """
    terms: [{id: up, kind: metric, name: U}, {id: down, kind: metric, name: D}]
    mappings:
      - {id: up.sql, term: up, source: db, table: items, expression: SUM(quantity * orders.amount)}
      - {id: down.sql, term: down, source: db, table: orders, expression: SUM(items.quantity * amount)}
    """
    tools = toolbox(folder, content=more)
    assert tools.use("metric", {"metrics": ["up"]}).data["rows"] == [[3963]]
    assert "just one of its rows" in tools.call("metric", {"metrics": ["down"]}).text


def test_a_metric_that_waits_for_its_filter_says_so(folder):
    more = """
    constraints: [{id: f, kind: required_filter, applies_to: [units], statement: S., filter: id > 1, status: draft}]
    """
    for name in ("units", "price"):
        reply = toolbox(folder, content=more).call("metric", {"metrics": [name]})
        assert "required filter `f` is a draft" in reply.text


ON_A_COLUMN = """
terms:
  - {id: net, kind: metric, name: Net}
  - {id: priced, kind: metric, name: Priced}
  - {id: big, kind: metric, name: Big}
  - {id: weighted, kind: metric, name: Weighted}
  - {id: worth, kind: measure, name: Worth}
mappings:
  - {id: net.sql, term: net, source: db, table: orders, expression: SUM(amount - id)}
  - {id: priced.sql, term: priced, source: db, table: orders, expression: COUNT(amount)}
  - {id: big.sql, term: big, source: db, table: orders, expression: SUM(CASE WHEN amount > 60 THEN 1 END)}
  - {id: weighted.sql, term: weighted, source: db, table: items, expression: SUM(quantity * orders.amount)}
  - {id: worth.sql, term: worth, source: db, table: orders, column: amount}
constraints:
  - {id: eu, kind: required_filter, applies_to: [db.orders.amount], statement: Euros only., filter: region = 'EU'}
  - {id: tip, kind: convention, applies_to: [db.orders], statement: Skip the first., filter: id > 1}
"""


def test_a_filter_on_a_column_holds_for_all_that_aggregates_it(folder):
    tools = toolbox(folder, content=ON_A_COLUMN)
    names = ["net", "priced", "weighted", "worth", "sales", "big", "orders"]
    assert tools.use("metric", {"metrics": names}).data["rows"] == [[197, 2, 1500, 200, 200, 3, 5]]
    assert tools.use("metric", {"metrics": ["net"], "lift": ["eu"]}).data["rows"] == [[642]]
    for aggregate, warnings in {"SUM(amount - id)": 1, "COUNT(amount)": 1, "MAX(amount)": 1, "COUNT(*)": 0}.items():
        reply = tools.use("run_sql", {"sql": f"SELECT {aggregate} FROM orders"})
        assert [warning["node"] for warning in reply.data["warnings"]].count("eu") == warnings, aggregate
    assert "Euros only." in tools.use("resolve", {"ids": ["net"]}).text


def test_the_rule_book_says_how_far_a_filter_holds(tmp_path):
    folder = store(tmp_path)
    write(folder, "ontology/content/more.yaml", ON_A_COLUMN)
    lines = {rule["id"]: rule["text"] for rule in evo(folder, "show", "rules")["rules"]}
    assert lines["eu"].endswith("Wherever amount is aggregated, filter orders: region = 'EU'")
    assert lines["tip"].endswith("Not applied by `metric`, on orders: id > 1")
    assert "only where region = 'EU'" in lines["net"] and "region" not in lines["big"]


def test_a_term_with_no_sql_gives_way_unless_it_may_mean_something_else(folder):
    more = """
    terms:
      - {id: on_turnover, kind: concept, name: Turnover}
      - {id: on_product, kind: concept, name: Product}
      - {id: on_paid, kind: concept, name: Paid}
      - {id: a_segment, kind: concept, name: Segment}
      - {id: takings, kind: concept, name: Takings}
      - {id: all_cash, kind: metric, name: Takings, formula: "{cash}"}
    mappings:
      - {id: on_turnover.text, term: on_turnover, source: db, document: handbook.md}
      - {id: on_product.text, term: on_product, source: db, document: handbook.md}
      - {id: on_paid.text, term: on_paid, source: db, document: handbook.md}
    """
    tools = toolbox(folder, content=more)
    assert tools.use("metric", {"metrics": ["turnover", "takings"]}).data["rows"] == [[607, 600]]
    assert tools.use("metric", {"metrics": ["units"], "by": ["product"]}).data["rows"][0] == ["ink", 9]
    assert "may differ from `db.payments.paid`" in tools.call("metric", {"metrics": ["paid"]}).text
    assert "may differ from `db.buyers.segment`" in tools.call("metric", {"metrics": ["sales"], "by": ["segment"]}).text


def test_two_relations_on_the_same_columns_are_one_join(tmp_path):
    folder = store(tmp_path)
    twins = """
    relations:
      - {id: buys, type: association, from: db.buyers, to: db.orders,
         join: {from_columns: [id], to_columns: [buyer_id], cardinality: one_to_one}}
      - {id: ships, type: association, from: db.orders, to: db.cities,
         join: {from_columns: [ship_to], to_columns: [id], cardinality: many_to_one}}
      - {id: has, type: association, from: db.items, to: db.orders,
         join: {from_columns: [order_id], to_columns: [id], cardinality: many_to_many}}
    """
    write(folder, "ontology/content/twins.yaml", twins)
    assert evo(folder, "metric", "sales", "--by", "segment")["rows"] == [["retail", 200], ["trade", 400], [None, 7]]
    for via in ("ships", "db.orders.ship_to:join.cities.id"):
        rows = evo(folder, "metric", "sales", "--by", "cities.name", "--via", via)["rows"]
        assert rows == [["Lima", 400], ["Oslo", 207]]
    joins = evo(folder, "show", "joins")["joins"]
    merged = {id: join["cardinality"] for join in joins for id in (join["id"], *join.get("other_ids", ()))}
    assert len(joins) == 5 and (merged["buys"], merged["has"]) == ("many_to_one", "many_to_many")
