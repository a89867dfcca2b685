"""What a probe writes, and how little a second one changes."""

import pytest
from probing import SHOP, after, configure, edit, joins, ontology, statements, table
from support import commit, database, evo, git, initialized, probed, run, write

from evo.errors import QueryError
from evo.evidence.expectations import verify
from evo.ontology.nodes import Evidence, Mapping, Term
from evo.probe.probing import probe
from evo.sources.source import Source
from evo.workspace.config import with_sources
from evo.workspace.workspace import Workspace


def failing_evidence(workspace, revision):
    sources = workspace.sources(revision.config)
    results = {id: verify(e, sources[e.source]) for id, e in revision.ontology.all(Evidence).items()}
    assert results
    return {id: result.problem for id, result in results.items() if not result.holds or result.new_codes}


def test_a_table_becomes_terms_a_key_and_code_lists(tmp_path):
    found = ontology(probed(tmp_path, SHOP))
    kinds = {id: term.kind for id, term in found.all(Term).items() if id.startswith("db.orders")}
    assert kinds == {"db.orders": "entity", "db.orders.total_cents": "measure"} | {
        f"db.orders.{name}": "dimension" for name in ("id", "customer_id", "status", "placed")
    }
    assert found.get("db.orders.customer_id").name == "Customer ID"
    assert found.get("db.orders:grain").columns == ("id",)
    codes = found.get("db.orders.status:codes")
    assert (codes.expect.codes, codes.observed["paid"]) == (("cancelled", "open", "paid"), 100)
    assert codes.id in found.get("db.orders.status:column").evidence
    assert all(mapping.evidence for mapping in found.all(Mapping).values())


def test_every_engine_gives_evidence_that_holds(shop, tmp_path):
    workspace = Workspace(tmp_path)
    write(tmp_path, "evo.yaml", with_sources(None, {"shop": shop.config}).decode())
    git(tmp_path, "init", "-q")
    workspace.trust(shop.config.url or shop.config.path)
    first = probe(workspace, workspace.at())
    assert first.warnings == []
    assert failing_evidence(workspace, first.revision) == {}
    ids = {node.id.partition("orders")[2] for node in first.revision.ontology}
    assert {":grain", ".status:codes"} <= ids
    assert any(id.startswith(".person_id:join") and id.endswith("people.id") for id in ids)
    views = {mapping.table for mapping in first.revision.ontology.all(Mapping).values() if mapping.view}
    assert ("paid" in views, "orders" in views) == (shop.engine != "csv", False)
    assert len(probe(workspace, first.revision).patch) == 0


def test_more_rows_and_edits_by_hand_change_nothing(tmp_path):
    folder = probed(tmp_path, SHOP)
    edit(folder, "db/orders.yaml", "  status: {", "  # Agreed with sales.\n  status: {name: Order state, ")
    edit(folder, "db/orders.yaml", "to: customers.id", "to: customers.id, status: rejected")
    evo(folder, "probe")
    commit(folder)
    after(folder, "INSERT INTO orders SELECT id + 300, customer_id, status, 1, '2024-05-05' FROM orders")
    assert git(folder, "status", "--porcelain") == ""
    assert ontology(folder).get("db.orders.status").name == "Order state"
    assert joins(folder) == set()


def test_a_deleted_table_file_stays_deleted(tmp_path):
    folder = probed(tmp_path, SHOP)
    (folder / "ontology/content/db/orders.yaml").unlink()
    after(folder, "ALTER TABLE orders ADD COLUMN channel TEXT")
    assert not (folder / "ontology/content/db/orders.yaml").exists()


def test_drift_is_mended_in_a_small_diff_and_a_persons_node_is_reported(tmp_path):
    folder = probed(tmp_path, SHOP)
    rule = "constraints:\n  - {id: gold, kind: caveat, applies_to: [db.customers.tier], statement: Set monthly.}\n"
    write(folder, "ontology/content/rules.yaml", rule)
    commit(folder)
    result = after(folder, "ALTER TABLE customers RENAME COLUMN tier TO plan")
    assert git(folder, "diff", "--name-only").split() == [
        "ontology/content/db/customers.yaml",
        "ontology/content/generated.lock",
    ]
    assert result["nodes"] == {"added": 3, "changed": 1, "removed": 2}
    assert "`evo probe --renamed customers.tier=plan`" in result["warnings"][0]
    assert result["warnings"][1:] == [
        "ontology/content/rules.yaml:2: `gold` is about customers.tier, which is gone. Move it or delete it."
    ]
    after(folder, "UPDATE orders SET status = 'void' WHERE status = 'cancelled'")
    assert ontology(folder).get("db.orders.status:codes").observed == {"open": 100, "paid": 100, "void": 100}


def test_a_dropped_table_takes_its_file_and_its_joins(tmp_path):
    folder = probed(tmp_path, SHOP)
    after(folder, "DROP TABLE customers", "--only", "customers")
    assert not (folder / "ontology/content/db/customers.yaml").exists()
    assert joins(folder) == set()
    assert ontology(folder).get("db.orders:grain")


def test_a_key_that_repeats_is_dropped_and_said_to_be(tmp_path):
    folder = probed(tmp_path, SHOP)
    result = after(folder, "INSERT INTO orders SELECT * FROM orders")
    assert result["warnings"] == ["id is no longer unique in orders, so it has no key now."]
    assert "orders:grain" not in statements(folder)


def test_only_reads_some_tables_and_still_joins_them_to_the_rest(tmp_path):
    folder = initialized(tmp_path, SHOP)
    assert evo(folder, "probe", "--only", "db.cust*")["found"]["tables"] == 1
    result = after(folder, "ALTER TABLE customers ADD COLUMN city TEXT", "--only", "orders")
    assert (result["probed"], result["found"]["tables"]) == (1, 2)
    assert joins(folder) == {"orders.customer_id>customers.id"}
    assert not ontology(folder).get("db.customers.city")
    refused = run(folder, "probe", "--only", "order")
    assert (refused.code, "orders" in refused.err) == (2, True)


def test_a_dry_run_reads_no_rows_and_writes_nothing(tmp_path, monkeypatch):
    folder = initialized(tmp_path, SHOP)
    asked, query = [], Source.query
    monkeypatch.setattr(Source, "query", lambda self, sql, *a, **k: asked.append(sql) or query(self, sql, *a, **k))
    planned = evo(folder, "probe", "--dry-run")
    assert (planned["tables"], planned["columns"], asked) == (2, 9, [])
    assert not ontology(folder).all(Term)
    workspace = Workspace(folder)
    probe(workspace, workspace.at())
    assert planned["queries"] / 2 <= len(asked) <= planned["queries"] * 2


def test_evidence_from_a_sample_says_so_and_a_key_is_checked_on_every_row(tmp_path):
    folder = initialized(tmp_path, SHOP + "INSERT INTO orders VALUES (1, 1, 'late', 1, '2023-02-02')")
    configure(folder, sample_rows=50)
    evo(folder, "probe")
    found = ontology(folder)
    codes = found.get("db.orders.status:codes")
    assert (codes.sampled, codes.expect.contains, codes.expect.codes) == (True, ("cancelled", "open", "paid"), ())
    assert found.get("db.orders.customer_id:matches.customers.id").sampled
    assert not found.get("db.orders:grain")
    assert not found.get("db.customers.tier:codes").sampled


def test_a_run_that_is_out_of_time_is_carried_on_by_the_next(tmp_path):
    folder = initialized(tmp_path, SHOP)
    configure(folder, probe_seconds="0.000000001")
    first, second = evo(folder, "probe"), evo(folder, "probe")
    assert (first["found"]["tables"], second["found"]["tables"], second["found"]["joins"]) == (1, 2, 1)
    assert "1 of 2 tables" in first["warnings"][0]


def test_a_failing_column_costs_only_itself_and_keeps_what_was_known(tmp_path, monkeypatch):
    folder, query = probed(tmp_path, SHOP), Source.query

    def slow_on_status(self, sql, *args, **options):
        if "COUNT(t.status)" in sql:
            raise QueryError("The query was stopped.")
        return query(self, sql, *args, **options)

    monkeypatch.setattr(Source, "query", slow_on_status)
    result = after(folder, "UPDATE orders SET total_cents = NULL")
    assert result["warnings"] == ["The column orders.status of `db` could not be probed: The query was stopped."]
    assert ontology(folder).get("db.orders.status:codes")
    assert "orders.total_cents:empty" in statements(folder)


def test_an_unreachable_source_keeps_its_nodes(tmp_path):
    folder = probed(tmp_path, SHOP)
    evo(folder, "init", database(tmp_path / "other.sqlite", table("t", "x TEXT", [("a",)])))
    (tmp_path / "db.sqlite").unlink()
    result = evo(folder, "probe", code=1)
    assert (result["found"]["tables"], result["nodes"]["removed"]) == (3, 0)
    assert "`db` cannot be reached" in result["warnings"][0]


def test_odd_tables_names_and_cells(tmp_path):
    wide = table("wide", ", ".join(f"c{n} INTEGER" for n in range(1000)), [range(1000), range(1, 1001)])
    odd = table(
        '"a.b/c ""d"""',
        '"select" TEXT, "月度 收入" REAL, "x.y", "?" BLOB, "_" INTEGER, "It\'s ID" TEXT',
        [("it's" if n % 2 else "NO", 1.5, n, None, "" if n % 2 else n, f"k{n}") for n in range(12)],
    )
    cells = """CREATE TABLE cells (a, b TEXT, c REAL, d INTEGER);
        INSERT INTO cells VALUES (zeroblob(2000000), hex(zeroblob(999999)), 9e999, 'x'), (1, x'ff00', -9e999, 1)"""
    folder = probed(tmp_path, wide + odd + table("nothing_yet", "id INTEGER PRIMARY KEY", []) + cells)
    workspace = Workspace(folder)
    assert failing_evidence(workspace, workspace.at()) == {}
    result = evo(folder, "probe")
    assert (result["found"]["columns"], result["warnings"], any(result["nodes"].values())) == (1011, [], False)
    assert statements(folder)["nothing_yet:empty"] == "The table has no rows."


def test_nested_types_and_nan_in_duckdb(tmp_path):
    import duckdb

    with duckdb.connect(tmp_path / "db.duckdb") as db:
        db.execute("""CREATE TABLE t AS SELECT i AS id, [i] AS list, {'a': i} AS record, MAP {'k': i} AS pairs,
            'nan'::DOUBLE AS nan, uuid() AS token, to_days(i::INT) AS span, i % 2 = 0 AS even,
            1.5::DECIMAL(9, 2) AS price,
            (['on', 'out of range'][i % 2 + 1])::ENUM('on', 'out of range') AS state, 'x'::BLOB AS bytes,
            TIME '10:00' AS at_time, IF(i = 1, DATE '9999-12-31', DATE '2020-01-01') AS until FROM range(300) r(i)""")
    folder = tmp_path / "work"
    folder.mkdir()
    evo(folder, "init", tmp_path / "db.duckdb")
    result, workspace = evo(folder, "probe"), Workspace(folder)
    assert (result["found"]["columns"], result["found"]["code_lists"], result["warnings"]) == (13, 1, [])
    assert any("'9999-12-31'" in text for text in statements(folder).values())
    assert failing_evidence(workspace, workspace.at()) == {}


def test_descriptions_come_from_a_folder_beside_the_database(tmp_path):
    header = "original_column_name,column_name,column_description,data_format,value_description\n"
    rows = "Status ,status,The status,text,\nplaced,order date,When it was placed.,date,In UTC\n"
    write(tmp_path, "database_description/Orders.csv", header + rows)
    found = ontology(probed(tmp_path, SHOP))
    assert "When it was placed. In UTC" in found.get("db.orders.placed").definition
    assert found.get("db.orders.status").definition == ""


def test_concepts_come_from_the_words_of_build_questions_alone(tmp_path):
    asked = [
        ("How many orders were cancelled, by churn cohort?", "build"),
        ("How many orders has each churn cohort?", "build"),
        ("Which customers are gold?", "test"),
    ]
    sql = "SELECT COUNT(*), {} FROM orders WHERE status = 'paid'"
    questions = [{"question": q, "split": split, "sql": sql.format(n)} for n, (q, split) in enumerate(asked)]
    folder = probed(tmp_path, SHOP, questions)
    expressions = {m.term: m.expression for m in ontology(folder).all(Mapping).values() if m.expression}
    assert expressions == {"db.orders:count": "COUNT(*)", "db.orders.status:is.cancelled": "status = 'cancelled'"}
    assert len(list(folder.glob("ontology/content/concepts/*.yaml"))) == 2
    assert evo(folder, "probe")["ungrounded"] == ["churn", "cohort"]


def test_a_passage_that_is_gone_is_removed(tmp_path):
    write(tmp_path, "notes/terms.md", "# Churn\n\nA year without an order.\n\n# Margin\n\nPrice less cost.\n")
    folder = tmp_path / "work"
    folder.mkdir()
    evo(folder, "init", tmp_path / "notes")
    assert evo(folder, "probe")["found"]["concepts"] == 2
    write(tmp_path, "notes/terms.md", "# Churn\n\nA year without an order.\n")
    assert evo(folder, "probe")["found"]["concepts"] == 1


@pytest.mark.parametrize(
    ("column", "values", "role", "said"),
    [
        ("x TEXT", [None], "empty", "NULL in every row"),
        ("x TEXT", ["a"], "constant", "one value"),
        ("x TEXT", [" AB", "CD"], "padded", "TRIM"),
        ("x TEXT", ["9", "10", "11.5", "null"], "numbers_as_text", "kept as text"),
        ("x TEXT", ["9", "10", "11.5", "null"], "missing", "'null'"),
        ("x TEXT", ["31/01/2020", "02/03/2021"], "dates_as_text", "day, month, year"),
        ("x TEXT", ["01/31/2020", "02/03/2021"], "dates_as_text", "month, day, year"),
        ("x TEXT", ["01/02/2020", "02/03/2021"], "dates_as_text", "leave open"),
        ("x INTEGER", [-1, 3, 4, 5], "missing", "-1"),
        ("height INTEGER", [0, 170, 180, 190], "missing", "0"),
        ("x DATE", ["2019-04-01", "2022-01-01"], "range", "start in 2019"),
        ("x DATE", ["1900-01-01", "2022-01-01"], "missing", "'1900-01-01'"),
        ("weight_kg REAL", [1.5, 2.5], "unit", "kilograms"),
        ("discount_pct REAL", [0.1, 0.5], "unit", "from 0 to 1"),
        ("created_at INTEGER", [1700000000, 1700000500], "unit", "Unix time, in seconds"),
        ("x TEXT", ["Y", "N", "NA"], "missing", "'NA'"),
        ("x TEXT", ["red", "blue", "-", "na"], "missing", "'-', 'na'"),
        ("x TEXT", ["+", "-", "?"], "missing", "hold '?',"),
        ("x TEXT", ["red", "tan", "blue", "nan"], "missing", "'nan'"),
        ("x REAL", [-1, 0, 0.5, 1], "missing", None),
        ("x TEXT", ["-", "=", "#"], "missing", None),
        ("x TEXT", ["c", "na", "cl"], "missing", None),
        ("x TEXT", ["NA", "EMEA", "LATAM"], "missing", None),
        ("x TEXT", ["none", "mild", "severe"], "missing", None),
        ("floor INTEGER", [-1, 0, 1, 2], "missing", None),
        ("x INTEGER", [-5, -1, 3, 4], "missing", None),
        ("x TEXT", ["01234", "02134", "10115"], "numbers_as_text", None),
        ("order_day INTEGER", [1, 2], "unit", None),
    ],
)
def test_oddities(tmp_path, column, values, role, said):
    folder = initialized(tmp_path, table("t", column, [(value,) for value in values * 10]))
    workspace = Workspace(folder)
    node = probe(workspace, workspace.at()).revision.ontology.get(f"db.t.{column.split()[0]}:{role}")
    assert said in node.statement if said else node is None
    assert not said or node.kind == {"unit": "unit", "range": "values"}.get(role, "observation")


def test_columns_keep_their_order_and_a_last_day_is_served_from_outside_git(tmp_path):
    folder = probed(tmp_path, SHOP + 'ALTER TABLE orders ADD "Due on" DATE')
    columns = 'id INTEGER, customer_id INTEGER, status TEXT, total_cents INTEGER, placed DATE, "Due on" DATE'
    assert f"Columns: {columns}" in run(folder, "resolve", "db.orders").out
    after(folder, "UPDATE orders SET placed = '2024-05-06' WHERE id = 1")
    assert git(folder, "status", "--porcelain") == ""
    for tool, asked in (("resolve", "db.orders.placed"), ("browse", "when were orders placed")):
        assert "ran from 2023-01-01 to 2024-05-06." in run(folder, tool, asked).out


def test_text_with_leading_zeros_is_a_dimension_with_codes(tmp_path):
    rows = [(n, ["01", "02", "010"][n % 3], ["0.5", "0", "12"][n % 3]) for n in range(30)]
    found = ontology(probed(tmp_path, table("orders", "id INTEGER, seg TEXT, fee TEXT", rows)))
    assert (found.get("db.orders.seg").kind, found.get("db.orders.fee").kind) == ("dimension", "measure")
    assert found.get("db.orders.seg:codes").expect.codes == ("01", "010", "02")
