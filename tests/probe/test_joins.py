"""Keys, joins and copies that nobody declared."""

import duckdb
import pytest
from probing import SHOP, after, edit, joins, ontology, statements, table
from support import database, evo, git, initialized, probed, run, write

from evo.evidence.joins import measure_join
from evo.ontology.names import Table
from evo.ontology.nodes import Relation
from evo.probe.probing import probe
from evo.sources.source import Source
from evo.workspace.workspace import Workspace


def counted(name, key="id", rows=30):
    return table(name, f"{key} INTEGER, label TEXT", [(n, f"{name} {n}") for n in range(1, rows + 1)])


def pointing(column, values, kind="INTEGER"):
    return table("facts", f"id INTEGER, {column} {kind}", list(enumerate(list(values) * 3, start=1)))


@pytest.mark.parametrize(
    ("target", "column", "joined"),
    [
        (counted("dim_customers"), "customer_id", "dim_customers.id"),
        (counted("countries"), "birth_country_id", "countries.id"),
        (counted("account"), "acct_no", "account.id"),
        (counted("customer"), "custkey", "customer.id"),
        (counted("superhero"), "HeroID", "superhero.id"),
        (counted("tbl_x7", "member_no"), "member_no", "tbl_x7.member_no"),
        (counted("employees"), "sales_rep_id", "employees.id"),
        (counted("客户", "客户编号"), "客户编号", "客户.客户编号"),
        (counted("customers"), "quantity", None),
        (counted("customers"), "customers", None),
        (counted("customers"), "num_customer", None),
        (counted("customers"), "warehouse_id", None),
    ],
)
def test_small_numbers_join_only_by_name(tmp_path, target, column, joined):
    folder = probed(tmp_path, target + pointing(column, range(1, 21)))
    assert joins(folder) == ({f"facts.{column}>{joined}"} if joined else set())


@pytest.mark.parametrize("first", [1, 501])
def test_a_gap_in_ids_does_not_make_small_numbers_join_them(tmp_path, first):
    ids = [*range(first, first + 120), *range(9001, 9007)]
    rows = [(n, first + n % 12, first + n % 4, ids[n % 126]) for n in range(1, 253)]
    script = table("orders", "id INTEGER PRIMARY KEY", [(id,) for id in ids])
    folder = probed(tmp_path, script + table("facts", "id INTEGER, tech INTEGER, qty INTEGER, sale INTEGER", rows))
    assert joins(folder) == {"facts.sale>orders.id"}
    assert first > 1 or not joins(folder, "draft")


def test_two_counters_join_only_if_one_is_named_for_the_others_table(tmp_path):
    script = counted("wards", "row_id") + counted("visits", "row_id", 50) + counted("tests", "row_id", 70)
    script += counted("click_events", "event_id") + counted("mail_events", "event_id", 40)
    script += counted("lots", "tag_no") + counted("bins", "tag_no", 40)
    script += counted("customers", "customer_id") + counted("profiles", "customer_id", 25)
    folder = probed(tmp_path, script)
    assert joins(folder) == {"profiles.customer_id>customers.customer_id"}
    assert not any("row_id" in join for join in joins(folder, "draft"))


def test_a_polymorphic_key_is_joined_to_each_table_with_its_type(tmp_path):
    notes = [(n, ["Shop::Order", "customers", "Gone"][n % 3], n % 20 + 1, "AB"[n % 2], n % 7 + 1) for n in range(1, 61)]
    columns = "id INTEGER, parent_type TEXT, parent_id INTEGER, owner_type TEXT, owner_id INTEGER"
    folder = probed(tmp_path, SHOP + counted("users") + table("notes", columns, notes))
    expected = {"orders.customer_id>customers.id", "notes.parent_id>orders.id", "notes.parent_id>customers.id"}
    assert joins(folder) == expected
    assert ontology(folder).get("db.notes.parent_id:when.orders.id").filter == "parent_type = 'Shop::Order'"
    counts = evo(folder, "metric", "db.notes", "--by", "orders.status")["rows"]
    assert sum(number for status, number in counts if status) == 20
    warnings = evo(folder, "sql", "SELECT COUNT(*) FROM notes n JOIN orders o ON o.id = n.parent_id")["warnings"]
    assert [warning["rule"] for warning in warnings] == ["join_condition"]
    assert not any(evo(folder, "probe")["nodes"].values())
    after(folder, "UPDATE notes SET parent_type = 'User' WHERE parent_type = 'Gone'")
    assert joins(folder) == {*expected, "notes.parent_id>users.id"}
    assert evo(folder, "check")["findings"] == []


def test_a_type_beside_a_plain_key_makes_no_condition(tmp_path):
    rows = [(n, n % 20 + 1, ["book", "toy"][n % 2]) for n in range(1, 61)]
    sales = table("sales", "id INTEGER, product_id INTEGER, product_type TEXT", rows)
    assert joins(probed(tmp_path, counted("products") + counted("books") + sales)) == {"sales.product_id>products.id"}


def test_a_bare_type_is_not_that_of_any_id_beside_it(tmp_path):
    stock = table("stock", "sku TEXT, label TEXT", [(f"K-{n}", "x") for n in range(7)])
    rows = [(n, f"K-{n % 7}", n % 20 + 1, ["sale", "return"][n % 2], n % 9 + 1, "sales") for n in range(1, 61)]
    moves = table("moves", "id INTEGER, sku TEXT, owner_id INTEGER, type TEXT, ref_id INTEGER, ref_table TEXT", rows)
    folder = probed(tmp_path, stock + counted("users") + counted("sales") + moves)
    assert joins(folder) == {"moves.owner_id>users.id", "moves.ref_id>sales.id"}
    assert "moves.sku>stock.sku" in joins(folder, "draft")


def test_a_name_alone_is_not_enough(tmp_path):
    folder = probed(tmp_path, counted("customers") + pointing("customer_id", range(30, 90)))
    assert joins(folder) == joins(folder, "draft") == set()


def test_distinctive_values_join_without_a_name_however_long_the_target(tmp_path):
    articles = table("artikel", "nr TEXT, titel TEXT", [(f"A-{n * 7919 % 3001:05}", "x") for n in range(3000)])
    folder = probed(tmp_path, articles + pointing("was", [f"A-{n:05}" for n in range(500, 2900, 99)], "TEXT"))
    assert joins(folder) == {"facts.was>artikel.nr"}


def test_a_doubtful_join_is_a_draft_until_a_person_approves_it(tmp_path):
    folder = probed(tmp_path, counted("customers") + pointing("customer_id", range(21, 51)))
    assert (joins(folder), joins(folder, "draft")) == (set(), {"facts.customer_id>customers.id"})
    edit(folder, "db/facts.yaml", ", status: draft", "")
    evo(folder, "probe")
    assert joins(folder) == {"facts.customer_id>customers.id"}
    assert ontology(folder).get("db.facts.customer_id:matches.customers.id").status == "active"


def test_prefixed_columns_a_hierarchy_and_a_composite_key(tmp_path):
    script = table("staff", "id INTEGER, manager_id INTEGER", [(n, n // 4 or None) for n in range(1, 30)])
    script += table("part", "p_partkey INTEGER, p_size INTEGER", [(n, n % 9) for n in range(1, 30)])
    lines = [(order, line, (order + line) % 29 + 1) for order in range(10) for line in (1, 2, 3)]
    script += table("order_line", "order_no INTEGER, line INTEGER, part_id INTEGER", lines)
    script += table("line_note", "order_no INTEGER, line INTEGER, n INTEGER", [row for row in lines for _ in "ab"])
    script += table("stock", "s_partkey INTEGER, s_qty INTEGER", [(n % 29 + 1, n % 5) for n in range(90)])
    folder = probed(tmp_path, script)
    assert statements(folder)["order_line:grain"] == "One row per order_no and line."
    assert joins(folder) == {
        "staff.manager_id>staff.id",
        "order_line.part_id>part.p_partkey",
        "stock.s_partkey>part.p_partkey",
        "line_note.order_no+line>order_line.order_no+line",
    }


def test_a_column_that_is_unique_by_chance_is_no_key(tmp_path):
    script = counted("customers") + table(
        "visits", "customer_id INTEGER, spent REAL", [(n, n / 3) for n in range(1, 9)]
    )
    folder = probed(tmp_path, script)
    assert "visits:grain" not in statements(folder)
    assert ontology(folder).get("db.visits.customer_id:join.customers.id").join.cardinality == "many_to_one"


def test_a_copied_column_is_no_second_join_on_any_probe(tmp_path):
    script = table("customers", "id INTEGER, tax_code TEXT", [(n, f"TX{n}Z") for n in range(1, 30)])
    script += table("bills", "customer_id INTEGER, tax_code TEXT", [(n % 9 + 1, f"TX{n % 9 + 1}Z") for n in range(40)])
    folder = probed(tmp_path, script)
    evo(folder, "probe")
    assert joins(folder) == {"bills.customer_id>customers.id"}


def test_declared_keys_with_orphans_with_no_match_and_with_no_rows(tmp_path):
    columns = (
        "a INTEGER REFERENCES AIRPORTS (ID), b TEXT REFERENCES airports (label), c INTEGER REFERENCES airports (id)"
    )
    flights = table("flights", columns, [(n * 10, f" airports {n}", None) for n in range(1, 11)])
    folder = probed(tmp_path, counted("airports") + flights)
    assert joins(folder) == {"flights.a>airports.id", "flights.c>airports.id"}
    evidence = ontology(folder).get("db.flights.a:matches.airports.id")
    assert (evidence.observed, evidence.expect.min_match) == (0.3, 0.25)
    assert "matches no row. Its values are padded" in statements(folder)["flights.b:unmatched.airports.label"]
    after(folder, "UPDATE flights SET c = 1")
    assert ontology(folder).get("db.flights.c:matches.airports.id").expect.min_match == 0.95


def test_a_join_keeps_its_evidence_when_it_stops_matching(tmp_path):
    folder = probed(tmp_path, SHOP)
    assert after(folder, "UPDATE orders SET customer_id = 99 WHERE id < 6")["warnings"] == []
    (warning,) = after(folder, "UPDATE orders SET customer_id = 99 WHERE id <= 120")["warnings"]
    assert "orders.customer_id -> customers.id no longer holds. 60% match, and 95% should" in warning
    assert ontology(folder).get("db.orders.customer_id:matches.customers.id").expect.min_match == 0.95
    after(folder, "UPDATE orders SET customer_id = id % 24 + 1")
    assert git(folder, "status", "--porcelain") == ""


def test_agents_are_told_of_a_join_that_has_stopped_matching(tmp_path):
    folder = probed(tmp_path, SHOP)
    joined = "SELECT tier, COUNT(*) FROM customers c JOIN orders o ON c.id = o.customer_id GROUP BY 1"

    def warned(*command):
        return [warning["rule"] for warning in evo(folder, *command)["warnings"]]

    assert warned("sql", joined) == [] and "broken" not in evo(folder, "browse", "orders by tier")["joins"][0]
    after(folder, "UPDATE orders SET customer_id = customer_id + 9000")
    assert warned("sql", joined) == warned("metric", "orders", "--by", "tier") == ["broken_join"]
    assert warned("sql", "SELECT COUNT(*) FROM orders") == warned("metric", "orders", "--by", "status") == []
    assert evo(folder, "browse", "orders by tier")["joins"][0]["broken"]
    assert "found no partner" in run(folder, "browse", "orders by tier").out
    assert "found no partner" in run(folder, "resolve", "db.orders").out


def test_a_lower_match_rate_that_is_meant_can_be_accepted(tmp_path):
    folder = probed(tmp_path, SHOP)
    after(folder, "UPDATE orders SET customer_id = 99 WHERE id <= 120")
    assert "lower its `matched`" in run(folder, "check").out
    edit(folder, "db/orders.yaml", "matched: 1.0", "matched: 0.6")
    assert evo(folder, "probe")["warnings"] == [] and run(folder, "check").code == 0
    assert evo(folder, "metric", "orders", "--by", "tier")["warnings"] == []


def test_a_join_with_nothing_to_match_is_not_called_broken(tmp_path):
    folder = probed(tmp_path, SHOP)
    (warning,) = after(folder, "UPDATE orders SET customer_id = NULL")["warnings"]
    assert "No row has a value to match" in warning
    (warning,) = after(folder, "DELETE FROM orders")["warnings"]
    assert "has no rows now" in warning and not [node for node in ontology(folder) if node.id.endswith(":broken")]


def test_a_row_number_is_no_target_beside_a_namesake_in_another_spelling(tmp_path):
    visits = table("DEPOTHIST", "SEQ INTEGER, DEPOTID INTEGER", [(n, n % 15 + 1) for n in range(1, 41)])
    folder = probed(tmp_path, visits + table("sites", "depot_id INTEGER", [(n,) for n in range(1, 16)]))
    assert not [node.id for node in ontology(folder) if node.id.endswith("DEPOTHIST.SEQ") and ":join." in node.id]


def test_copies_and_shards_point_at_their_main_table_and_are_not_joined_to(tmp_path):
    script = SHOP + "CREATE TABLE customers_bak AS SELECT id, name, tier FROM customers;"
    for name in ("sales_2023", "sales_2024", "stock_eu", "stock_us"):
        script += table(name, "a TEXT, b TEXT, c TEXT, d TEXT", [(name, name, name, name)])
    folder = probed(tmp_path, script + counted("dim_colour") + counted("dim_size"))
    copies = {r.from_[3:]: r.to[3:] for r in ontology(folder).all(Relation).values() if r.type == "equivalence"}
    assert copies == {"customers_bak": "customers", "sales_2023": "sales_2024", "stock_eu": "stock_us"}
    assert joins(folder) == {"orders.customer_id>customers.id"}


def test_joins_are_tried_in_proportion_to_the_columns(tmp_path, monkeypatch):
    tried, query = [], Source.query
    monkeypatch.setattr(
        Source, "query", lambda self, sql, *a, **k: tried.append("JOIN" in sql) or query(self, sql, *a, **k)
    )
    rows = [(n, n % 20 + 1, n % 20 + 1, f"K{n}") for n in range(1, 21)]
    script = "".join(
        table(f"t{a}{b}", f"id INT, x_id INT, n{a}{b} INT, code TEXT", rows) for a in "abcdef" for b in "ghjklm"
    )
    workspace = Workspace(initialized(tmp_path, script))
    probe(workspace, workspace.at())
    assert len(tried) > 36 > sum(tried)


def test_one_given_join_is_measured_and_turned_to_run_from_many_to_one(tmp_path):
    workspace = Workspace(initialized(tmp_path, SHOP))
    source, one, many = workspace.sources(workspace.at().config)["db"], Table("db", "customers"), Table("db", "orders")
    relation, evidence = measure_join(source, one, ["id"], many, ["customer_id"])
    assert (relation.from_, relation.join.cardinality, evidence.observed) == ("db.orders", "many_to_one", 1)
    assert measure_join(source, many, ["id"], one, ["id"])[0].from_ == "db.customers"
    assert (
        measure_join(source, many, ["status"], one, ["tier"]) == measure_join(source, many, ["no"], one, ["id"]) == []
    )
    database(tmp_path / "db.sqlite", "UPDATE orders SET status = 'gold'")
    assert measure_join(source, many, ["status"], one, ["tier"])[0].join.cardinality == "many_to_many"


def cardinality(folder):
    return ontology(folder).get("db.orders.customer_id:join.customers.id").join.cardinality


@pytest.mark.parametrize("flags", [(), ("--only", "customers")])
def test_a_join_is_many_to_one_only_while_its_key_is_unique(tmp_path, flags):
    folder = probed(tmp_path, SHOP.replace(" PRIMARY KEY", ""))
    result = after(folder, "INSERT INTO customers SELECT * FROM customers WHERE id = 1", *flags)
    assert result["warnings"][-1].endswith("since id repeats in customers. It is now many_to_many.")
    assert cardinality(folder) == "many_to_many"
    assert after(folder, "DELETE FROM customers WHERE rowid = 25", *flags)["warnings"] == []
    assert cardinality(folder) == "many_to_one"


def test_a_persons_many_to_one_join_stays_and_fails_the_check_when_its_key_repeats(tmp_path):
    folder = probed(tmp_path, SHOP + table("labels", "n INTEGER, word TEXT", [(1, "a"), (1, "b")]))
    join = "join: {from_columns: [id], to_columns: [n], cardinality: many_to_one}"
    mine = f"relations:\n  - {{id: mine, type: association, from: db.orders, to: db.labels, {join}}}\n"
    write(folder, "ontology/content/mine.yaml", mine)
    assert evo(folder, "probe")["warnings"][0].endswith("Mend the data, or make `mine` many_to_many.")
    errors = [found for found in evo(folder, "check", code=1)["findings"] if found["severity"] == "error"]
    assert [(found["rule"], found["node"]) for found in errors] == [("not_unique", "mine")]

    rule = "{id: first, kind: join_condition, applies_to: [db.labels], joined_to: [db.orders], filter: word = 'a'"
    write(folder, "ontology/content/mine.yaml", f"{mine}constraints:\n  - {rule}, statement: One label.}}\n")
    assert evo(folder, "probe")["warnings"] == []
    evo(folder, "check")


DONORS = table("blooddonor", "row_id INT, donorid INT, city TEXT", [(n, 41 - n, "AB"[n > 30]) for n in range(1, 41)])
UNITS = table("units", "row_id INT, donorid INT, ml INT", [(n, n % 20 + 1, 400) for n in range(1, 101)])
BY_ROW_NUMBER = """relations:
  - {id: guess, type: association, from: db.units, to: db.blooddonor,
     join: {from_columns: [donorid], to_columns: [row_id], cardinality: many_to_one}}
"""


def test_a_row_number_is_no_target_beside_the_tables_own_id(tmp_path):
    folder = probed(tmp_path, DONORS + UNITS)
    assert (joins(folder), joins(folder, "draft")) == ({"units.donorid>blooddonor.donorid"}, set())
    assert evo(folder, "metric", "ml", "--by", "city")["rows"] == [["A", 20_000], ["B", 20_000]]


def test_a_join_to_a_row_number_goes_once_the_table_has_an_id(tmp_path):
    folder = probed(tmp_path, counted("donors", "row_id") + pointing("donor_id", range(1, 21)))
    assert joins(folder) == {"facts.donor_id>donors.row_id"}
    after(folder, "ALTER TABLE donors ADD donor_id INTEGER; UPDATE donors SET donor_id = 31 - row_id;")
    assert joins(folder) == {"facts.donor_id>donors.donor_id"}


def test_where_a_row_number_and_an_id_both_fit_neither_is_active(tmp_path):
    patients = table("patients", "row_id INT, subject_id INT", [(n, 31 - n) for n in range(1, 31)])
    folder = probed(tmp_path, patients + pointing("patient_id", range(1, 21)))
    assert (joins(folder), len(joins(folder, "draft"))) == (set(), 2)


def test_a_row_number_is_no_polymorphic_key(tmp_path):
    rows = [(n, ["patients", "claims"][n % 2], n * n % 29 + 1) for n in range(1, 31)]
    audit = table("audit", "row_id INT, table_name TEXT, record_id INT", rows)
    folder = probed(tmp_path, counted("patients") + counted("claims") + audit)
    assert joins(folder) == {"audit.record_id>patients.id", "audit.record_id>claims.id"}


def test_a_metric_tells_of_a_draft_that_may_be_the_right_join(tmp_path):
    folder = probed(tmp_path, DONORS + UNITS)
    write(folder, "ontology/content/mine.yaml", BY_ROW_NUMBER.replace("id: guess,", "id: guess, status: draft,"))
    (warning,) = evo(folder, "metric", "ml", "--by", "city")["warnings"]
    assert (warning["rule"], warning["node"]) == ("draft_join", "guess")


def test_a_metric_with_no_path_names_the_draft(tmp_path):
    folder = probed(tmp_path, counted("doctors") + pointing("surgeon_id", range(1, 31)))
    assert "facts.surgeon_id = doctors.id is a draft" in run(folder, "metric", "facts", "--by", "label").err


def test_signs_are_codes_and_dates_are_not(tmp_path):
    rows = [("+-"[n % 2], ["-", "2024-01-01"][n % 2]) for n in range(20)]
    found = ontology(probed(tmp_path, table("blood", "rh TEXT, drawn TEXT", rows)))
    assert (found.get("db.blood.rh:codes").expect.codes, found.get("db.blood.drawn:codes")) == (("+", "-"), None)


def with_two_ids(name, first, second, second_of=lambda n: n * 7 % 25 + 1):
    return table(name, f"{first} INTEGER, {second} INTEGER", [(n, second_of(n)) for n in range(1, 26)])


def referring(name, column):
    return table(name, f"id INTEGER, {column} INTEGER", [(n, n % 25 + 1) for n in range(1, 81)])


def test_of_a_tables_two_ids_a_join_ends_in_the_one_that_it_is_named_as(tmp_path):
    script = with_two_ids("dim_customers", "customer_sk", "customer_id")
    script += referring("calls", "customer_sk") + referring("visits", "customer_id")
    script += with_two_ids("dim_plans", "plan_key", "plan_id", lambda n: n // 3 + 1) + referring("quotes", "plan_id")
    script += with_two_ids("dim_ships", "ship_key", "ship_id", lambda n: n + 9000) + referring("voyages", "ship_id")
    script += with_two_ids("stores", "id", "store_id") + referring("audits", "store_id")
    script += with_two_ids("depots", "id", "depot_id", lambda n: n) + referring("loads", "depot_id")
    folder = probed(tmp_path, script)
    assert joins(folder) == {
        "calls.customer_sk>dim_customers.customer_sk",
        "visits.customer_id>dim_customers.customer_id",
        "voyages.ship_id>dim_ships.ship_key",
        "loads.depot_id>depots.id",
    }
    assert {"audits.store_id>stores.id", "audits.store_id>stores.store_id"} <= joins(folder, "draft")
    changes = "".join(f"DELETE FROM {name} WHERE id = 80;" for name in ("calls", "quotes", "voyages", "audits"))
    assert not any(after(folder, changes)["nodes"].values())


def test_a_sort_belongs_to_the_table_that_it_is_named_for_and_a_foreign_id_to_none(tmp_path):
    script = "".join(with_two_ids(name, "id", "n") for name in ("order_statuses", "ticket_statuses", "product_types"))
    script += referring("orders", "status_id") + referring("tickets", "status_id") + referring("users", "type_id")
    script += referring("product_variants", "type_id") + referring("imports", "legacy_order_id")
    folder = probed(tmp_path, script)
    assert joins(folder) == {
        "orders.status_id>order_statuses.id",
        "tickets.status_id>ticket_statuses.id",
        "product_variants.type_id>product_types.id",
    }
    assert {"users.type_id>product_types.id", "imports.legacy_order_id>orders.id"} <= joins(folder, "draft")


def test_a_name_that_fits_tables_of_two_other_schemas_makes_drafts(tmp_path):
    with duckdb.connect(tmp_path / "dw.duckdb") as db:
        for schema, rows in (("app", 30), ("crm", 50)):
            db.execute(f"CREATE SCHEMA {schema}; CREATE TABLE {schema}.users AS FROM range(1, {rows}) r(id)")
        db.execute(referring("app.sessions", "user_id") + referring("invoices", "user_id"))
    (folder := tmp_path / "work").mkdir()
    evo(folder, "init", f"db={tmp_path / 'dw.duckdb'}")
    evo(folder, "probe")
    assert joins(folder) == {"app.sessions.user_id>app.users.id"}
    assert joins(folder, "draft") == {"main.invoices.user_id>app.users.id", "main.invoices.user_id>crm.users.id"}
