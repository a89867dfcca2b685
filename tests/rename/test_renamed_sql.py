import re
import sqlite3
from contextlib import closing

import pytest

from evo.errors import QueryError
from evo.ontology.names import Table
from evo.rename.renaming import Renaming
from evo.rename.sql import renamed_expression, renamed_query
from evo.sql.catalog import Catalog

ORDERS, REFUNDS, SALES = Table("db", "orders"), Table("db", "refunds"), Table("db", "sales")
BEFORE = """
CREATE TABLE orders (id, amount, status); INSERT INTO orders VALUES (1, 30, 'amount'), (2, 10, 'b'), (3, 20, 'b');
CREATE TABLE refunds (id, amount, total); INSERT INTO refunds VALUES (1, 10, 7), (2, 5, 8);
"""
ALTER = "ALTER TABLE orders RENAME amount TO total; ALTER TABLE orders RENAME TO sales;"
AFTER = {SALES: ("id", "total", "status"), REFUNDS: ("id", "amount", "total")}
RENAMING = Renaming("db", Catalog("sqlite", AFTER), {ORDERS: SALES}, {ORDERS.column("amount"): "total"})


def rows(script, sql):
    with closing(sqlite3.connect(":memory:")) as db:
        return db.executescript(script).execute(sql).fetchall()


@pytest.mark.parametrize(
    "marked",
    [
        "select  Sum(<AMOUNT|total>) amount -- amount\nfrom <Orders|sales> where status <> 'amount'",
        'SELECT <orders|sales>.<"amount"|total>, r.amount FROM <orders|sales> JOIN refunds r USING (id)',
        "SELECT <orders|sales>.* FROM <orders|sales>",
        "SELECT orders.amount FROM refunds orders",
        "SELECT orders.<amount|total> FROM main.<orders|sales> AS orders",
        "SELECT main.<orders|sales>.<amount|total> FROM main.<orders|sales>",
        "SELECT -<amount|total> AS amount FROM <orders|sales> WHERE <amount|total> > 10 ORDER BY amount",
        "SELECT SUM(<amount|total>) AS amount FROM <orders|sales> GROUP BY status ORDER BY MAX(<amount|total>)",
        "SELECT <amount|total> AS amount FROM <orders|sales> GROUP BY <amount|total>",
        "WITH a AS (SELECT * FROM <orders|sales>), b AS (SELECT <amount|total> FROM a) SELECT b.<amount|total> FROM b",
        "WITH orders AS (SELECT amount FROM refunds) SELECT amount FROM orders",
        "WITH a (amount) AS (SELECT <amount|total> FROM <orders|sales>) SELECT amount FROM a",
        "SELECT amount FROM (SELECT <amount|total> + 1 AS amount FROM <orders|sales>)",
        "SELECT <amount|total> FROM <orders|sales> UNION SELECT amount FROM refunds ORDER BY <amount|total>",
        "SELECT amount FROM (SELECT amount FROM refunds UNION SELECT <amount|total> FROM <orders|sales>)",
        "SELECT (SELECT MAX(amount) FROM refunds WHERE amount < o.<amount|total>) FROM <orders|sales> o",
        "SELECT SUM(<amount|total>) OVER (ORDER BY <amount|total>) FROM <orders|sales>",
        "SELECT o.<amount|total> FROM (<orders|sales> o JOIN refunds r ON r.id = o.id)",
        # The new name would be taken for a namesake.
        "SELECT <total|r.total> FROM <orders|sales> o JOIN refunds r ON r.id = o.id",
        "SELECT (SELECT <total|refunds.total> FROM <orders|sales> LIMIT 1) FROM refunds",
        "SELECT id AS total FROM <orders|sales> ORDER BY <amount|sales.total>",
        "SELECT <amount|o.total> FROM <orders|sales> o LEFT JOIN refunds r <USING (amount)|ON o.total = r.amount>",
        "SELECT a.id FROM <orders|sales> a JOIN <orders|sales> b USING (<amount|total>)",
    ],
)
def test_only_the_names_change_and_the_rows_stay(marked):
    old, new = (re.sub(r"<([^<>|]+)\|([^<>]+)>", side, marked) for side in (r"\1", r"\2"))
    assert renamed_query(old, RENAMING) == new
    assert rows(BEFORE, old) == rows(BEFORE + ALTER, new)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT status FROM orders NATURAL JOIN refunds",
        "SELECT * FROM orders JOIN refunds USING (amount)",
        "WITH sales AS (SELECT 1 AS id) SELECT id FROM orders",
        "SELECT orders.id FROM orders, refunds sales",
        "SELECT amount / 10 AS amount FROM orders GROUP BY amount",
        "SELECT amount FROM (SELECT o.amount, r.total FROM orders o, refunds r)",
        "SELECT amount FROM orders WHERE (",
    ],
)
def test_what_might_mean_something_else_is_refused(sql):
    with pytest.raises(QueryError):
        renamed_query(sql, RENAMING)


def test_an_expression_is_read_over_its_table():
    assert renamed_expression("orders.amount - refunds.amount", ORDERS, RENAMING) == "sales.total - refunds.amount"
    assert renamed_expression("SUM(amount) -- Net.", REFUNDS, RENAMING) == "SUM(amount) -- Net."


@pytest.mark.parametrize(
    ("dialect", "old", "new"),
    [
        ("postgres", "SELECT amount FROM b.orders", "SELECT amount FROM b.orders"),
        ("postgres", "SELECT to_json(orders), amount FROM a.orders", 'SELECT to_json(sales), "Net" FROM a.sales'),
        ("bigquery", "SELECT o.amount.x FROM `p.a.orders` o", "SELECT o.Net.x FROM p.a.sales o"),
        ("bigquery", "SELECT * EXCEPT (amount) FROM `a.orders`", "SELECT * EXCEPT (Net) FROM a.sales"),
        ("duckdb", "SELECT 1 FROM a.orders WHERE amount > :least", "SELECT 1 FROM a.sales WHERE Net > :least"),
        ("duckdb", "SELECT x FROM a.orders, UNNEST(amount) u(x)", "SELECT x FROM a.sales, UNNEST(Net) u(x)"),
    ],
)
def test_schemas_and_dialects(dialect, old, new):
    orders, sales = Table("db", "orders", "a"), Table("db", "sales", "a")
    after = Catalog(dialect, {sales: ["Net"], Table("db", "orders", "b"): ["amount"]})
    assert renamed_query(old, Renaming("db", after, {orders: sales}, {orders.column("amount"): "Net"})) == new
