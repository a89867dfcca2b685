"""Changes that leave every answer as it was: a rename in the source, and a rule that another replaces."""

import pytest
from reviewing import MONEY, REVENUE, edit, shop, shop_with_a_round
from support import commit, database, evo, git, probed, run, write

from evo import Tools

MINE = "ontology/content/mine.yaml"
GOING = """\
constraints:
  - {id: old, kind: required_filter, applies_to: [db.customers, db.orders], source: db, table: customers,
     statement: No copper., filter: tier <> 'Copper'}
"""


@pytest.fixture
def folder(tmp_path):
    return shop(tmp_path)


def risks(folder):
    return {change["id"] for change in evo(folder, "diff", "HEAD")["changes"] if change["risk"]}


def pull_request(folder):
    base = git(folder, "rev-parse", "HEAD")
    git(folder, "checkout", "-qb", "proposed")
    commit(folder)
    return run(folder, "pr", "--base", base).out


@pytest.mark.parametrize(
    ("change", "rename", "heading"),
    [
        ("RENAME amount TO total", "orders.amount=total", "Renamed measure db.orders.amount to db.orders.total, and"),
        ("RENAME status TO state", "orders.status=state", "Renamed dimension db.orders.status to db.orders.state, and"),
        ("RENAME TO sales", "orders=sales", "Renamed entity db.orders to db.sales, and"),
    ],
)
def test_a_rename_in_the_source_is_one_change_and_no_risk(folder, change, rename, heading):
    database(folder.parent / "db.sqlite", f"ALTER TABLE orders {change}")
    evo(folder, "probe", "--renamed", rename)
    out = run(folder, "diff", "HEAD").out
    assert heading in out and not risks(folder)
    assert "Removed" not in out and "Added" not in out and "revenue.sql" not in out
    edit(folder, MONEY, "100.0", "10.0")
    assert risks(folder) == {"revenue.sql"}
    edit(folder, MONEY, "10.0", "100.0")
    assert "House rules" not in pull_request(folder)


def test_a_column_that_another_takes_the_place_of_is_still_a_risk(folder):
    database(folder.parent / "db.sqlite", "ALTER TABLE orders DROP amount; ALTER TABLE orders ADD total INTEGER")
    evo(folder, "probe")
    edit(folder, MONEY, "amount", "total")
    assert {"db.orders.amount", "revenue.sql"} <= risks(folder)


def test_a_rename_that_a_metric_has_not_followed_is_a_risk(folder):
    database(folder.parent / "db.sqlite", "ALTER TABLE orders RENAME amount TO total")
    evo(folder, "probe")
    assert "db.orders.amount" in risks(folder)


@pytest.mark.parametrize(
    ("rule", "is_covered"),
    [
        ("everywhere: true, filter: id > 0 AND tier != 'Copper'", True),
        ("filter: tier <> 'Copper'", False),  # It does not reach the orders.
        ("everywhere: true, filter: tier <> 'Copper' OR id = 1", False),
        ("everywhere: true, status: draft, filter: tier <> 'Copper'", False),
    ],
)
def test_a_filter_that_goes_is_no_risk_only_where_another_covers_it(folder, rule, is_covered):
    own = f"{{id: real, kind: required_filter, applies_to: [db.customers], statement: Real ones., {rule}}}"
    write(folder, MINE, f"{GOING}  - {own}\n")
    commit(folder)
    write(folder, MINE, f"constraints:\n  - {own}\n")
    assert risks(folder) == (set() if is_covered else {"old"})
    assert ("Removed required filter old, replaced by real" in run(folder, "diff", "HEAD").out) == is_covered
    body = pull_request(folder)
    assert ("Replaced by `real`" in body, "House rules that go" in body) == (is_covered, not is_covered)


@pytest.mark.parametrize(("old", "new"), [("", ""), ("100.0", "10.0"), ("'void'", "'paid'"), ("sales, ", "")])
def test_a_metric_that_goes_is_no_risk_only_where_another_gives_its_numbers(folder, old, new):
    twin = REVENUE.replace("revenue", "takings").replace("doubled", "twice").replace("no_void", "billed")
    write(folder, MINE, twin.replace(old, new))
    commit(folder)
    (folder / MONEY).unlink()
    assert risks(folder) - {"doubled"} == ({"revenue", "revenue.sql", "no_void"} if old else set())


def test_a_correction_opens_its_pull_request(tmp_path):
    folder = shop_with_a_round(tmp_path)
    correction = {"question": "How many paid?", "correction": "SELECT COUNT(*) FROM orders WHERE status = 'paid'"}
    Tools(folder, user="one").call("feedback", correction | {"correct": False})
    evo(folder, "evolve", "--live")
    opening = run(folder, "pr").out.partition("## Score")[0]
    assert "## Corrections\n\n- “How many paid?” A verified query from now on" in opening


def test_a_join_that_the_team_uses_leaves_a_column_its_codes(tmp_path):
    rows = ", ".join(f"('{code}', {n})" for code in ("EUR", "USD") for n in range(30))
    tables = (f"CREATE TABLE {t} (currency TEXT, n REAL); INSERT INTO {t} VALUES {rows};" for t in ("rates", "fees"))
    folder = probed(tmp_path, "".join(tables))
    join = """relations:
  - {id: used, type: association, from: db.rates, to: db.fees, mined: {kind: join, follow: 1, of: 1},
     join: {from_columns: [currency], to_columns: [currency], cardinality: many_to_many}}
"""
    write(folder, MINE, join)
    commit(folder)
    assert "EUR" in (folder / "ontology/content/db/rates.yaml").read_text()
    evo(folder, "probe", "--full")
    assert git(folder, "status", "--porcelain") == ""
