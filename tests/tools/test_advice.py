import pytest
from support import database, evo, probed, run

from evo import Tools
from evo.workspace.feedback_log import corrections
from evo.workspace.workspace import Workspace

ORDERS = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, placed DATE, region TEXT, amount REAL);
INSERT INTO orders VALUES (1, '2025-01-01', 'EU', 5), (2, '2025-01-02', 'US', 7);
CREATE TABLE orders_old AS SELECT *, 1 AS batch FROM orders WHERE id = 1;
CREATE TABLE staff (id INTEGER PRIMARY KEY, wage REAL);
"""


@pytest.mark.parametrize(
    ("change", "sql", "hint"),
    [
        ("ALTER TABLE orders RENAME amount TO net", "SELECT SUM(amount) FROM orders", "renamed to `net`"),
        ("ALTER TABLE orders DROP amount", "SELECT SUM(o.amount) FROM orders o", "`orders.amount` is no longer in"),
        ("ALTER TABLE orders RENAME TO sales", "SELECT SUM(amount) FROM orders", "renamed to `sales`"),
        ("", "SELECT batch FROM orders", "For `batch`, try: orders."),
        ("", "SELECT id FROM orders_ol", "try: orders."),
        ("", "SELECT amount FROM staff", "That column is orders.amount."),
    ],
)
def test_a_hint_tells_of_a_rename_and_never_points_at_a_copy(tmp_path, change, sql, hint):
    folder = probed(tmp_path, ORDERS)
    database(tmp_path / "db.sqlite", change)
    error = run(folder, "sql", sql).err
    assert hint in error and "orders_old" not in error


def test_feedback_finds_the_source_of_a_correction_and_of_a_proposal(tmp_path):
    folder = probed(tmp_path, ORDERS)
    evo(folder, "init", database(tmp_path / "zoo.sqlite", "CREATE TABLE pets (id INTEGER PRIMARY KEY, legs INT)"))
    evo(folder, "probe")
    tools = Tools(folder, user="one")
    given = [
        {"correction": "```sql\nSELECT COUNT(*) FROM pets\n```"},
        {"correction": "SELECT SUM(legs) FROM pets", "sql": "SELECT COUNT(*) FROM staff"},
        {"correction": "Leave out the EU.", "sql": "SELECT COUNT(*) FROM orders"},
        {"propose": {"kind": "metric", "name": "Legs", "table": "pets", "sql": "SUM(legs)"}},
    ]
    for number, arguments in enumerate(given):
        tools.call("feedback", {"question": f"Question {number}?", "correct": False} | arguments)
    assert [correction.source for correction in corrections(Workspace(folder))] == ["zoo", "zoo", "db", "zoo"]
