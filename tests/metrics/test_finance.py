"""The numbers that a finance team asks for, each with its right value, on every engine."""

import pytest
from engines import WAREHOUSES
from warehouses import DATABASES, Warehouse, calendar, joins, metrics, numbers

INT, TEXT, DATE, TIME = "INTEGER", "VARCHAR(30)", "DATE", "TIMESTAMP"
TABLES = {
    "accounts": ({"id": INT, "region": TEXT, "is_test": INT}, [(1, "EU", 0), (2, "US", 0), (3, "EU", 1), (4, None, 0)]),
    "versions": (
        {"account_id": INT, "segment": TEXT, "valid_from": TIME, "valid_to": TIME},
        [
            (1, "small", "2025-01-01 00:00:00", "2025-06-01 00:00:00"),
            (1, "large", "2025-06-01 00:00:00", None),
            (2, "small", "2024-03-01 09:30:00", None),
        ],
    ),
    "invoices": (
        {"id": INT, "account_id": INT, "plan_id": INT, "billed": DATE, "due": DATE, "currency": TEXT, "amount": INT},
        [
            (1, 1, 1, "2025-05-31", "2025-06-30", "EUR", 100),
            (2, 1, 1, "2025-06-01", "2025-07-01", "EUR", 200),
            (3, 2, 2, "2025-06-15", "2025-07-15", "USD", 400),
            (4, 3, 1, "2025-06-20", "2025-07-20", "USD", 800),
            (5, 4, None, "2025-08-02", "2025-09-02", "GBP", 1600),
            (6, None, 2, "2026-02-01", "2026-03-01", "USD", 3200),
        ],
    ),
    "items": ({"invoice_id": INT, "product": TEXT, "cents": INT}, [(1, "pen", 30), (1, "ink", 70), (2, "ink", 200)]),
    "plans_v": ({"id": INT, "account_id": INT}, [(1, 1), (2, 1)]),
    "plans": ({"id": INT, "account_id": INT, "tier": TEXT}, [(1, 2, "gold"), (2, 1, "plain")]),
    "rates": (
        {"currency": TEXT, "starts": DATE, "ends": DATE, "rate": INT},
        [
            ("EUR", "2025-05-01", "2025-05-31", 2),
            ("EUR", "2025-06-01", "2025-06-30", 3),
            ("USD", "2025-01-01", "2026-12-31", 1),
        ],
    ),
    "notes": ({"parent_id": INT, "kind": TEXT, "size": INT}, [(1, "account", 5), (1, "invoice", 7), (2, "account", 9)]),
    "mrr": (
        {"closed": DATE, "fiscal_month": INT, "account_id": INT, "usd": INT},
        [
            *[("2026-07-01", 6, 1, 10), ("2026-07-01", 6, 2, 20), ("2026-07-01", 6, 4, 5)],
            *[("2026-08-01", 7, 1, 11), ("2026-08-01", 7, 2, 20), ("2026-08-01", 7, 3, 999)],
            *[("2026-09-01", 8, 1, 13), ("2026-09-01", 8, 4, 7), ("2026-10-01", 9, 1, 14)],
        ],
    ),
    "cash": (
        {"taken": DATE, "bank": TEXT, "usd": INT},
        [("2026-10-29", "a", 5), ("2026-10-29", "b", 6), ("2026-10-30", "a", 7), ("2026-11-02", "a", 9)],
    ),
    "loads": ({"taken": DATE, "bank": TEXT}, [("2026-01-31", "a"), ("2026-02-28", "a"), ("2026-02-28", "a")]),
    "events": (
        {"seen": TIME, "stamped": "TIMESTAMPTZ", "midnight": TIME, "user_id": INT},
        [
            ("2026-08-01 03:59:59", "2026-08-01 03:59:59", "2026-08-01 00:00:00", 1),
            ("2026-08-01 04:00:00", "2026-08-01 04:00:00", "2026-08-01 00:00:00", 2),
            ("2026-09-01 01:00:00", "2026-09-01 01:00:00", "2026-09-01 00:00:00", 3),
            ("2026-09-01 03:00:00", "2026-09-01 03:00:00", "2026-09-01 00:00:00", 4),
        ],
    ),
    "typed": (
        {"qty": TEXT, "price": TEXT, "gift": TEXT, "us": TEXT, "either": TEXT, "iso": TEXT, "mixed": TEXT, "zip": TEXT},
        [
            ("9", "5.00", "true", "01/05/2024", "01/05/2024", "2024-01-31T23:30:00-05:00", "1,000", "007"),
            ("20", "5.50", "False", "12/27/2023", "02/06/2024", "2024-02-10 10:00:00Z", "5", "7"),
            ("100", "12.00", "TRUE", "2/23/2024", "03/07/2024", "2024-03-01T00:30:00+0100", "7", "070"),
            ("n/a", "", "false", "", "04/08/2024", "2024-02-11", "9", "70"),
        ],
    ),
}
BASE = (
    joins("invoices.account_id=accounts.id", "items.invoice_id=invoices.id", "versions.account_id=accounts.id"),
    joins("invoices.plan_id=plans.id", "plans.account_id=accounts.id", "mrr.account_id=accounts.id"),
    metrics("invoices", revenue="SUM(amount)"),
    metrics("items", by_line="SUM(cents)"),
    metrics("mrr", monthly="SUM(usd)", paying="COUNT(DISTINCT account_id)"),
    metrics("cash", held="SUM(usd)"),
    metrics("events", users="COUNT(DISTINCT user_id)"),
    "terms: [{id: arr, kind: metric, name: ARR, formula: '{monthly} * 12'}]",
    calendar(today="2026-10-15"),
)


def rule(id, kind, applies_to, **fields):
    return {"constraints": [{"id": id, "kind": kind, "applies_to": [applies_to], "statement": "So."} | fields]}


def revenue(**fields):
    return {"terms": [{"id": "revenue", "kind": "metric", "name": "Revenue"} | fields]}


NO_TESTS = rule("no_tests", "required_filter", "accounts", filter="is_test = 0")
BALANCE = rule("balance", "not_additive", "mrr.usd", columns=["closed"], take="last")
HISTORY = rule("history", "history", "versions", columns=["account_id"], valid=["valid_from", "valid_to"])
FISCAL = calendar(today="2026-10-15", fiscal_year_starts="02-01", fiscal_year_named="end")


@pytest.fixture(scope="module", params=[*DATABASES, *WAREHOUSES])
def ask(request, tmp_path_factory):
    warehouse = Warehouse(request.param, "finance", TABLES, tmp_path_factory.mktemp("finance"), request)

    def ask(*asked, where=(), **arguments):
        """Names and formulas are metrics, and the rest is more content. A condition is `TERM OP VALUE`, or a tuple."""
        conditions = [dict(zip(("term", "op", "value"), w.split(" ", 2) if isinstance(w, str) else w)) for w in where]
        tools = warehouse.tools(*BASE, *(each for each in asked if isinstance(each, dict)))
        names = [each for each in asked if isinstance(each, str)]
        return tools.call("metric", {"metrics": names, "where": conditions} | arguments)

    return ask


def warned(reply):
    return [warning["rule"] for warning in reply.data["warnings"]]


def refusal(reply):
    assert reply.is_error, reply.text
    return reply.text


def test_a_balance_is_that_of_the_periods_last_date(ask):
    quarter = ask("arr", BALANCE, where=["metric_time = 2026-07..2026-09"])
    assert numbers(quarter) == [[240]] and "which is 2026-09-01" in quarter.data["summary"]
    by_region = ask("monthly", BALANCE, by=["accounts.region"], where=["closed = 2026-Q3"])
    assert numbers(by_region) == [["EU", 13], [None, 7]]  # The account in the US left in August.
    assert numbers(ask("monthly", BALANCE, NO_TESTS, by=["fiscal_month"], where=["fiscal_month < 8"]))[0] == [6, 35]
    assert numbers(ask("monthly", BALANCE, lift=["balance"], where=["closed = 2026-Q3"])) == [[1085]]


@pytest.mark.parametrize(
    ("how", "value"),
    [({"take": "last"}, 7), ({"take": "first"}, 11), ({"take": "average"}, 9), ({"take": "last", "per": ["bank"]}, 13)],
)
def test_cash_for_a_month(ask, how, value):
    balance = rule("balance", "not_additive", "held", columns=["taken"], **how)
    assert numbers(ask("held", balance, where=["metric_time = October 2026"])) == [[value]]


def test_a_suggested_balance_refuses_and_a_doubtful_one_warns(ask):
    draft = rule("balance", "not_additive", "mrr.usd", columns=["closed"], status="draft")
    sure = {"constraints": [draft["constraints"][0] | {"take": "last"}]}
    assert "draft rule `balance`" in refusal(ask("arr", sure, where=["closed = 2026-Q3"]))
    assert numbers(ask("arr", sure, where=["closed = 2026-09"])) == [[240]]
    assert numbers(ask("paying", sure)) == [[4]]
    assert warned(ask("arr", draft)) == ["not_additive"] and not warned(ask("arr", draft, by=["metric_time__month"]))


def test_a_filter_that_a_joined_table_joins_for_leaves_the_trial_of_joins_valid(ask):
    far = rule("real", "required_filter", "invoices", source="db", table="accounts", filter="is_test = 0")
    reply = ask("by_line", far, by=["invoices.currency"])
    assert numbers(reply) == [["EUR", 300]] and not warned(reply)


def test_a_count_over_several_snapshots_is_said_and_warns_beside_a_balance(ask):
    said = "mrr holds snapshots, and paying takes the rows of every closed in a period"
    apart = ask("monthly", "paying", BALANCE, where=["closed = 2026-Q3"])
    assert numbers(apart) == [[20, 4]] and said in apart.data["summary"] and not warned(apart)
    assert warned(ask("monthly / paying", BALANCE, by=["metric_time__quarter"])) == ["mixed_dates"]
    by_month = ask("monthly / paying", BALANCE, by=["metric_time__month"])
    assert said not in by_month.data["summary"] and not warned(by_month)


def test_a_grain_alone_groups_by_the_metrics_time(ask):
    assert numbers(ask("users", grain="year", time=["seen"])) == [["2026-01-01", 4]]
    assert "several dates" in refusal(ask("revenue", grain="month"))
    assert "Nothing can be cut" in refusal(ask("revenue", revenue(time="billed"), grain="month", where=["due = 2025"]))


def test_a_refusal_starts_with_a_via_that_no_path_passes(ask):
    text = refusal(ask("revenue", by=["items.product"], via=["mrr"]))
    assert text.index("passes `mrr`") < text.index("cannot be split")
    text = refusal(ask("revenue", by=["items.product"], via=["items"]))
    assert "passes" not in text and "`via` asks for (invoices, items) repeats rows" in text


def test_currencies_are_not_added(ask):
    apart = rule("apart", "not_additive", "invoices.amount", columns=["currency"])
    assert "across invoices.currency" in refusal(ask("revenue", apart))
    assert numbers(ask("revenue", apart, where=["accounts.id = 1"])) == [[300]]


def test_growth_and_churn(ask):
    growth = "monthly / PRIOR(monthly, '1 month') - 1 AS growth"
    reply = ask(growth, "paying - PRIOR(paying, 'month')", BALANCE, where=["metric_time = this month"])
    assert numbers(reply) == [[-0.3, -1]] and reply.data["columns"][0] == "growth"
    assert "the last period is incomplete: it runs to 2026-10-31, and today is 2026-10-15" in reply.data["summary"]
    assert "needs a period" in refusal(ask(growth, BALANCE))
    assert "follows from its date" in refusal(ask(growth, by=["metric_time"], where=["fiscal_month = 8"]))
    assert "arguments that it does not take" in refusal(ask("PRIOR(monthly, 'a while')"))


def test_a_daily_average(ask):
    reply = ask("ROLLING(held, '1 day', 'average')", "ROLLING(held, '2 days', 'last')", by=["metric_time__month"])
    assert numbers(reply) == [["2026-10-01", 9, 7], ["2026-11-01", 9, 9]]
    assert numbers(ask("ROLLING(held, '1 day', 'average')", where=["metric_time = 2026-10"])) == [[9]]


def test_a_tables_filter_holds_where_it_is_read_or_everywhere(ask):
    assert numbers(ask("revenue", NO_TESTS, by=["accounts.region"])) == [["EU", 300], ["US", 400], [None, 4800]]
    assert numbers(ask("revenue", NO_TESTS)) == [[6300]]
    everywhere = {"constraints": [NO_TESTS["constraints"][0] | {"everywhere": True}]}
    reply = ask("revenue", "held", everywhere)
    assert numbers(reply) == [[5500, 27]] and "no_tests" in reply.data["summary"]
    assert numbers(ask("plans", everywhere, where=[("amount", "=", 800)], via=["invoices.plan_id"])) == [[0]]
    assert numbers(ask("revenue", everywhere, lift=["no_tests"])) == [[6300]]


def test_a_direct_key_beats_a_detour_unless_via_says_otherwise(ask):
    own = rule("own", "required_filter", "revenue", table="accounts", filter="is_test = 0")
    assert numbers(ask("revenue", own)) == [[2300]]
    detour = [["EU", 3600], ["US", 1100], [None, 1600]]
    assert numbers(ask("revenue", by=["accounts.region"], via=["plans"])) == detour
    assert numbers(ask("revenue", by=["plan_id__account_id__region"])) == detour
    assert numbers(ask("revenue", revenue(via=["plans.account_id=accounts.id"]), by=["accounts.region"])) == detour
    filtered_directly = ask("revenue", own, by=["accounts.region"], via=["plans"])
    assert numbers(filtered_directly) == [["EU", 400], ["US", 300], [None, 1600]]
    assert "passes `cash`" in refusal(ask("revenue", by=["accounts.region"], via=["cash"]))


def test_a_table_beats_its_view(ask):
    both = joins("items.invoice_id=plans_v.id", "plans_v.account_id=accounts.id")
    assert "Several join paths fit" in refusal(ask("by_line", both, by=["accounts.region"]))
    view = {"mappings": [{"id": "plans_v:m", "term": "plans_v", "source": "db", "table": "plans_v", "view": True}]}
    assert "items.invoice_id to invoices" in ask("by_line", both, view, by=["accounts.region"]).data["summary"]


def test_a_history_is_read_as_of_the_metrics_time(ask):
    reply = ask("revenue", HISTORY, by=["segment"], where=["billed = 2025"])
    assert numbers(reply) == [["large", 200], ["small", 500], [None, 2400]]
    assert "versions as it was at each row's invoices.billed" in reply.data["summary"]
    assert numbers(ask("revenue", HISTORY, by=["segment"], time=["due"]))[0] == ["large", 300]
    assert "several dates: billed, due" in refusal(ask("revenue", HISTORY, by=["segment"]))
    assert "counted once for each" in refusal(ask("revenue", by=["segment"]))


def test_a_metric_on_a_history_warns_when_it_takes_several_versions(ask):
    assert warned(ask("versions", HISTORY)) == ["versions"]
    assert not warned(ask("versions", HISTORY, where=[("valid_to", "=", None)]))
    assert numbers(ask("versions", calendar(time_zone="Asia/Tokyo"), where=["valid_from < 9999-12-31 23:59"])) == [[3]]


def test_a_table_with_no_date_reads_a_history_as_of_a_day(ask):
    assert numbers(ask("accounts", HISTORY, by=["segment"])) == [["large", 1], ["small", 1], [None, 2]]
    assert numbers(ask("accounts", HISTORY, by=["segment"], where=["metric_time = 2025-05"]))[0] == ["small", 2]
    assert "has no date" in refusal(ask("accounts", where=["metric_time = 2025-05"]))
    running = ask("RUNNING(revenue)", HISTORY, by=["segment"], time=["billed"])
    assert warned(running) == ["versions"]


def test_a_snapshot_that_was_loaded_twice_gets_a_warning(ask):
    twice = rule("twice", "not_additive", "loads", columns=["taken"], take="last")
    assert warned(ask("loads", twice)) == ["repeated_rows"]
    assert not warned(ask("loads", twice, where=["metric_time = 2026-01"]))


def test_a_join_that_is_wrongly_called_many_to_one_is_refused(ask):
    wrong = joins("invoices.account_id=versions.account_id")
    assert "would count some rows twice" in refusal(ask("revenue", wrong, by=["segment"]))
    assert numbers(ask("revenue", wrong, by=["segment"], where=["invoices.currency = USD"]))[0] == ["small", 400]
    assert numbers(ask("revenue", wrong, by=["segment"], where=[("valid_to", "=", None)]))[0] == ["large", 300]


def test_a_rate_by_currency_and_date(ask):
    join = joins("invoices.currency=rates.currency", cardinality="many_to_many")
    filter = "invoices.billed BETWEEN starts AND rates.ends"
    dated = rule("dated", "join_condition", "rates", joined_to=["invoices"], filter=filter)
    converted = metrics("invoices", usd="SUM(amount * rates.rate)")
    reply = ask("usd", converted, join, dated)
    assert numbers(reply) == [[5200]] and "1 row of invoices found no row of rates" in reply.text
    assert not warned(ask("usd", converted, join, dated, where=["invoices.currency = EUR"]))
    assert "just one of its rows" in refusal(ask("usd", converted, join))


def test_a_polymorphic_key(ask):
    typed = rule("of_accounts", "join_condition", "notes", joined_to=["accounts"], filter="kind = 'account'")
    reply = ask("said", metrics("notes", said="SUM(size)"), joins("notes.parent_id=accounts.id"), typed, by=["region"])
    assert numbers(reply) == [["EU", 5], ["US", 9], [None, 7]]


def test_the_share_of_one_product_is_not_that_of_whole_invoices(ask):
    assert "Use a metric that is computed on items" in refusal(ask("revenue", by=["product"]))
    assert warned(ask("revenue", where=["product = pen"])) == ["whole_rows"]
    assert numbers(reply := ask("by_line", where=["product = pen"])) == [[30]] and not warned(reply)


@pytest.mark.parametrize("column", ["seen", "stamped"])
def test_months_are_cut_in_the_teams_zone(ask, column):
    new_york = calendar(time_zone="America/New_York")
    assert numbers(ask("users", new_york, where=[f"{column} = 2026-08"])) == [[3]]
    assert numbers(ask("users", new_york, by=[f"{column}__month"])) == [["2026-07-01", 1], ["2026-08-01", 3]]
    assert numbers(ask("users", new_york, where=[f"{column} < 2026-08-31 22:00"])) == [[3]]
    assert numbers(ask("users", where=[f"{column} <= 2026-09-01T03:00:00+02:00"])) == [[3]]


def test_what_is_not_shifted(ask):
    new_york = calendar(time_zone="America/New_York")
    assert numbers(ask("users", new_york, where=["midnight = 2026-08"])) == [[2]]
    local = rule("local", "convention", "events.seen", calendar={"stored_in": "America/New_York"})
    assert numbers(ask("users", new_york, local, where=["seen = 2026-08"])) == [[2]]
    assert numbers(ask("users", where=["seen <= 2026-08-01"])) == [[2]]


def test_a_zone_that_is_only_named_in_words_is_refused(ask):
    words = {"id": "ny", "kind": "convention", "source": "db", "statement": "Days are cut in New York time."}
    assert "time_zone: America/New_York" in refusal(ask("users", {"constraints": [words]}, where=["seen = 2026-08"]))
    assert numbers(ask("users", {"constraints": [words]}, where=["seen = 2026-08"], lift=["ny"])) == [[2]]
    assert numbers(ask("held", {"constraints": [words]}, where=["taken = 2026-11"])) == [[9]]


def test_fiscal_periods(ask):
    billed = revenue(time="billed")
    reply = ask("revenue", billed, FISCAL, by=["metric_time"], grain="fiscal_quarter", fill=True)
    assert numbers(reply) == [["FY2026-Q2", 1500], ["FY2026-Q3", 1600], ["FY2026-Q4", 0], ["FY2027-Q1", 3200]]
    assert "invoices.billed ends on 2026-02-01" in reply.data["summary"]
    assert numbers(ask("revenue", billed, FISCAL, where=["metric_time = last fiscal year"])) == [[3100]]
    assert "not the fiscal ones" in ask("revenue", billed, FISCAL, where=["metric_time = last year"]).data["summary"]
    assert "when the fiscal year starts" in refusal(ask("revenue", billed, where=["metric_time = FY26"]))
    assert "several dates" in refusal(ask("revenue", by=["metric_time"]))


def test_metrics_on_different_tables_line_up(ask):
    reply = ask("monthly", "held", by=["metric_time"], grain="month", where=["metric_time >= 2026-09"])
    assert numbers(reply) == [["2026-09-01", 20, None], ["2026-10-01", 14, 18], ["2026-11-01", None, 9]]


def test_not_equal_warns_when_it_drops_nulls(ask):
    reply = ask("revenue", where=["accounts.region != US"])
    assert numbers(reply) == [[1100]] and "also drops 2 rows" in reply.text
    assert not warned(ask("revenue", where=["invoices.currency != USD"]))
    assert not warned(ask("revenue", where=[("accounts.region", "!=", ["US", None])]))


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        (("qty", ">", 10), 2),
        (("price", "=", 5), 1),
        ("price >= 5.5", 2),
        (("gift", "=", True), 2),
        ("gift != true", 2),
        ("us >= 2024-2-1", 1),
        ("us = 2024", 2),
        (("us", "=", None), 1),
        ("us = 01/05/2024", 1),
        ("iso = 2024-02", 2),
        (("zip", "=", 7), 1),
    ],
)
def test_text_is_compared_as_what_it_holds(ask, condition, rows):
    assert numbers(ask("typed", where=[condition])) == [[rows]]


def test_text_is_sorted_as_what_it_holds(ask):
    assert ask("typed", by=["qty"], order=["qty desc"], limit=1).data["rows"] == [["100", 1]]
    assert next(day for day, _ in ask("typed", by=["us"], order=["us"]).data["rows"] if day) == "12/27/2023"
    assert "sorted as text" in ask("typed", by=["mixed"], order=["mixed"]).data["summary"]
    assert warned(ask("most", metrics("typed", most="MAX(qty)"))) == ["text_as_number"]


def test_a_heading_hides_no_table_from_a_test_of_totals(ask):
    reply = ask("by_line as items", "by_line / 10 as invoices", by=["currency"], where=[("by_line", ">", 150)])
    assert [row[1:] for row in numbers(reply)] == [[300, 30]]
    assert "items.cents" not in reply.data["sql"] and "invoices.id" not in reply.data["sql"]  # BigQuery would fail.


def test_text_that_cannot_be_read_for_sure(ask):
    assert warned(ask("typed", where=[("qty", ">", 10)])) == ["stored_as_text"]
    assert numbers(ask("typed", calendar(time_zone="UTC"), where=["iso = 2024-02"])) == [[4]]
    assert "cannot be told apart" in refusal(ask("typed", where=["either > 2024-03-01"]))
    assert "'9,9'" in refusal(ask("typed", where=[("mixed", ">", 6)]))
    assert "Give a number" in refusal(ask("revenue", where=["amount < 1,000"]))
    assert "Give a date or a period" in refusal(ask("revenue", where=["billed > 31/12/2025"]))
    assert "holds no dates" in refusal(ask("typed", where=["zip > 2024-03-01"]))


def test_a_persons_sql_arrives_as_written(ask):
    sql = "sum( CASE WHEN currency in ('EUR', 'a\nb -- c') THEN amount END ) -- in euros"
    reply = ask("mine", metrics("invoices", mine=sql))
    assert numbers(reply) == [[300]]
    written = reply.data["sql"].replace('"', "")  # Snowflake needs a name in lower case quoted.
    assert "sum( CASE WHEN invoices.currency in ('EUR', 'a\nb -- c') THEN invoices.amount END )" in written
