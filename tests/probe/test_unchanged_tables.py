"""A probe reads only the tables that need it, and writes what a probe of all of them would."""

import shutil

import pytest
from probing import NAMES, SHOP, after, configure, edit, joins, on_engine, ontology, table
from support import database, evo, git, initialized, run, write

CODES = [f"zx{n * 37 % 101}q" for n in range(1, 21)]
OTHERS = table("depots", "code TEXT PRIMARY KEY, size INTEGER", [(code, 7) for code in CODES]) + table(
    "parcels",
    "id INTEGER, carrier_id INTEGER, state TEXT",
    [(n, n % 9 + 1, ["sent", "paid"][n % 2]) for n in range(40)],
)
ASKED = [{"question": "How many are paid, of all parcels and orders?"}, {"question": "How many orders are open?"}]


@pytest.fixture
def folder(tmp_path):
    folder = initialized(tmp_path, SHOP + OTHERS, ASKED)
    assert evo(folder, "probe", "--commit")["unchanged"] == 0
    return folder


def assert_as_a_full_probe(folder):
    assert not any(evo(folder, "probe", "--full")["nodes"].values())


@pytest.mark.parametrize(
    ("change", "unchanged"),
    [
        ("", 4),
        ("UPDATE orders SET status = 'held' WHERE id < 50", 3),
        ("ALTER TABLE depots ADD COLUMN weight_kg REAL DEFAULT 1.5", 3),
        ("ALTER TABLE customers RENAME COLUMN id TO number", 2),
        ("DROP TABLE customers", 2),
        ("CREATE TABLE orders_old AS SELECT * FROM orders", 3),
        ("CREATE TABLE fct_parcels AS SELECT * FROM parcels; ALTER TABLE parcels RENAME TO stg_parcels", 3),
    ],
)
def test_only_what_has_changed_is_read(folder, change, unchanged):
    assert after(folder, change)["unchanged"] == unchanged
    assert_as_a_full_probe(folder)


def test_joins_are_found_to_and_from_tables_that_have_not_changed(folder):
    carriers = table("carriers", "id INTEGER, hub TEXT", [(n, CODES[n]) for n in range(1, 10)])
    assert after(folder, carriers)["unchanged"] == 3
    assert {"carriers.hub>depots.code", "parcels.carrier_id>carriers.id"} < joins(folder)
    assert_as_a_full_probe(folder)


def test_a_copy_of_an_unread_personal_column_is_personal(folder):
    after(folder, "ALTER TABLE parcels ADD COLUMN x TEXT; UPDATE parcels SET x = 'Quillon Vexley'")
    assert ontology(folder).get("db.parcels.x:column").personal


def test_an_unread_copy_of_a_newly_personal_column_is_personal(folder):
    surnames = [(name.split()[1].upper(),) for name in NAMES]
    after(folder, table("rota", "slot TEXT", surnames * 5))
    assert not ontology(folder).get("db.rota.slot:column").personal
    after(folder, table("guests", "last_name TEXT", surnames))
    assert ontology(folder).get("db.rota.slot:column").personal
    assert after(folder, "DELETE FROM guests WHERE rowid = 1")["unchanged"] >= 3


def test_spans_of_dates_that_were_lost_are_read_again(folder):
    (folder / ".evo/dates.json").unlink()
    assert evo(folder, "probe")["unchanged"] == 3
    assert "2023-01-01 to 2023-01-28" in run(folder, "resolve", "db.orders.placed").out


def test_a_warning_comes_again(folder):
    for _ in range(2):
        assert "no longer holds" in after(folder, "DELETE FROM customers WHERE id > 3")["warnings"][0]


def test_tables_are_read_again_when_the_ontology_or_the_settings_change(folder):
    first = git(folder, "rev-parse", "HEAD")
    after(folder, "ALTER TABLE depots ADD COLUMN weight_kg REAL", "--commit")
    git(folder, "reset", "-q", "--hard", first)
    assert evo(folder, "probe")["unchanged"] == 3 and ontology(folder).get("db.depots.weight_kg")
    edit(folder, "db/depots.yaml", "\n", "\n# Ours.\n")
    assert evo(folder, "probe")["unchanged"] == 3
    configure(folder, private="[parcels.state]")
    assert evo(folder, "probe")["unchanged"] == 0 and not ontology(folder).get("db.parcels.state:codes")


def test_a_sampled_table_is_always_read(folder):
    configure(folder, sample_rows=100)
    evo(folder, "probe")
    assert evo(folder, "probe")["unchanged"] == 3


def test_a_damaged_record_costs_only_time(folder):
    (record,) = folder.glob(".evo/*probe*")
    record.write_text('{"tables": 3')
    assert evo(folder, "probe")["unchanged"] == 0


def test_a_changed_value_is_seen_on_every_engine(shop, tmp_path, monkeypatch):
    rows = [(n, ["open", "paid"][n % 2]) for n in range(20)]
    tables = dict.fromkeys(["bills", "tickets"], ("id INTEGER, state VARCHAR(9)", rows))
    folder = on_engine(shop, tmp_path, monkeypatch, "changing", tables)
    evo(folder, "probe")
    if shop.engine in ("trino", "spark"):
        assert evo(folder, "probe")["unchanged"] == 0
        return
    assert evo(folder, "probe")["unchanged"] == 2
    change = "UPDATE bills SET state = 'void' WHERE id < 8"
    if shop.server:
        shop.server.run("changing", change)
    elif shop.engine == "csv":
        write(tmp_path, "changing/bills.csv", (tmp_path / "changing/bills.csv").read_text().replace("open", "void"))
    elif shop.engine == "duckdb":
        import duckdb

        with duckdb.connect(str(shutil.copy(tmp_path / "changing.duckdb", tmp_path / "next.duckdb"))) as db:
            db.execute(change)
        (tmp_path / "next.duckdb").replace(tmp_path / "changing.duckdb")
    else:
        database(tmp_path / "changing.sqlite", change)
    assert evo(folder, "probe")["unchanged"] == 1
    assert any("void" in str(node) for node in ontology(folder))
