"""A small shop with a metric and a required filter, for the tests of diffs, checks and pull requests."""

import json
import shutil

from support import commit, evo, probed, write

SHOP = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, email TEXT, tier TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers, amount INTEGER, status TEXT);
CREATE TEMP TABLE n AS WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60) SELECT i FROM n;
INSERT INTO customers SELECT i, 'buyer' || i || '@example.invalid', IIF(i % 2, 'Platinum', 'Copper') FROM n LIMIT 20;
INSERT INTO orders SELECT i, i % 20 + 1, 1000, IIF(i % 3, 'paid', 'void') FROM n;
"""
QUESTIONS = [
    {"id": "seen-1", "split": "build", "question": "What did we take?", "sql": "SELECT SUM(amount) FROM orders"},
    {"id": "seen-2", "split": "build", "question": "Which tiers are there?", "sql": "SELECT tier FROM customers"},
    {"id": "gated-1", "split": "gate", "question": "How big is a basket?", "sql": "SELECT AVG(amount) FROM orders"},
    {"id": "tested-1", "split": "test", "question": "Biggest takings ever?", "sql": "SELECT MAX(amount) FROM orders"},
]
MONEY = "ontology/content/money.yaml"
REVENUE = """\
terms:
  - id: revenue
    kind: metric
    name: Revenue
    aliases: [sales, turnover]
  - id: doubled
    kind: metric
    name: Doubled
    formula: '{revenue} * 2'
mappings:
  - id: revenue.sql
    term: revenue
    source: db
    table: orders
    expression: SUM(amount) / 100.0
constraints:
  - id: no_void
    kind: required_filter
    applies_to: [revenue]
    statement: Void orders are no revenue.
    filter: status <> 'void'
"""
_built = {}


def shop(tmp_path):
    """A committed workspace in `tmp_path/work`, over `tmp_path/db.sqlite`. It is probed once, and then copied."""
    if not _built:
        first = _built["root"] = tmp_path.with_name(f"{tmp_path.name}-shop")
        first.mkdir()
        folder = probed(first, SHOP, QUESTIONS)
        write(folder, "evo.yaml", "sources:\n  db:\n    path: ../db.sqlite\n")
        evo(folder, "init", "--trust")
        write(folder, MONEY, REVENUE)
        commit(folder)
    shutil.copytree(_built["root"], tmp_path, dirs_exist_ok=True)
    return tmp_path / "work"


def shop_with_a_round(tmp_path):
    """The shop, with enough questions for a round, which is accepted and not merged."""
    folder = shop(tmp_path)
    sql = "SELECT id FROM orders WHERE amount > {}"
    more = [{"question": f"Which orders are over {n}?", "sql": sql.format(n)} for n in range(10, 18)]
    evo(folder, "init", "--workload", write(tmp_path, "more.json", json.dumps(more)))
    commit(folder)
    evo(folder, "evolve", "--rounds", "1")
    return folder


def edit(folder, path, old, new):
    text = (folder / path).read_text()
    assert old in text
    write(folder, path, text.replace(old, new))
