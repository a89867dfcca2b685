"""Raw, staged and retired tables give way to their curated forms."""

import duckdb
from probing import after, edit, joins, ontology, table
from support import evo, probed, write

WAREHOUSE = """
    CREATE SCHEMA raw; CREATE SCHEMA staging; CREATE SCHEMA marts; CREATE SCHEMA erp; CREATE SCHEMA sales;
    CREATE TABLE raw.crm_accounts AS
        SELECT n AS id, ['north', 'south'][n % 2 + 1] AS region, n % 3 AS tier, 'x' AS fax FROM range(1, 31) r(n);
    CREATE VIEW staging.stg_accounts AS SELECT id AS account_id, region, tier FROM raw.crm_accounts;
    CREATE TABLE marts.dim_accounts AS FROM staging.stg_accounts;
    CREATE TABLE marts.fct_bills AS SELECT n AS bill_id, n % 30 + 1 AS account_id, 2.5 AS paid FROM range(60) r(n);
    CREATE TABLE sales.bills AS FROM marts.fct_bills;
    COMMENT ON TABLE sales.bills IS 'Deprecated.';
    CREATE TABLE erp.mara AS SELECT 'M' || n AS matnr, n * 1.5 AS brgew FROM range(9) r(n);
    CREATE VIEW sales.materials AS SELECT matnr AS material, brgew AS weight FROM erp.mara;
    CREATE VIEW sales.northern AS FROM marts.dim_accounts WHERE region = 'north';
    CREATE TABLE silver_prices AS SELECT 1 AS ounces, 2 AS price, 3 AS fee;
    CREATE TABLE gold_prices AS FROM silver_prices;
"""


def test_layers_are_told_by_lineage_comments_names_and_use(tmp_path):
    with duckdb.connect(tmp_path / "dw.duckdb") as db:
        db.execute(WAREHOUSE)
    folder = tmp_path / "work"
    folder.mkdir()
    evo(folder, "init", f"db={tmp_path / 'dw.duckdb'}")
    evo(folder, "probe")
    assert {node.from_[3:]: node.to[3:] for node in ontology(folder) if node.id.endswith(":layer")} == {
        "raw.crm_accounts": "marts.dim_accounts",
        "staging.stg_accounts": "marts.dim_accounts",
        "sales.bills": "marts.fct_bills",
        "erp.mara": "sales.materials",
    }
    from_marts = {join for join in joins(folder) if join.startswith(("marts.", "staging."))}
    assert from_marts == {"marts.fct_bills.account_id>marts.dim_accounts.account_id"}

    def browsed(question):
        return {table["table"] for table in evo(folder, "browse", question)["tables"]}

    assert {"dim_accounts", "crm_accounts", "stg_accounts"} & browsed("accounts by region") == {"dim_accounts"}
    assert "crm_accounts" in browsed("the fax of accounts")
    assert evo(folder, "metric", "paid")["rows"] == [["150.0"]]
    assert "marts.fct_bills" in evo(folder, "metric", "paid")["sql"]

    mapping = "{id: heads.sql, term: heads, source: db, schema: staging, table: stg_accounts, expression: COUNT(*)}"
    write(
        folder,
        "ontology/content/mine.yaml",
        f"terms: [{{id: heads, kind: metric, name: Heads}}]\nmappings: [{mapping}]",
    )
    assert "stg_accounts" in browsed("accounts by region")


CLAIMS = """
    CREATE TABLE fct_claims (claim_id INTEGER, payer INTEGER, state TEXT, billed REAL);
    INSERT INTO fct_claims VALUES (1, 1, 'open', 10), (2, 1, 'paid', 20), (3, 2, 'paid', 30);
    CREATE TABLE stg_claims AS SELECT * FROM fct_claims UNION ALL SELECT * FROM fct_claims WHERE claim_id = 3;
    CREATE TABLE insurers (code INTEGER PRIMARY KEY, city TEXT);
    INSERT INTO insurers VALUES (1, 'Oslo'), (2, 'Rome');
"""
STAGED = [
    "SELECT state, SUM(billed) FROM stg_claims GROUP BY 1",
    "SELECT payer, MAX(billed) FROM stg_claims GROUP BY 1",
    "SELECT state, COUNT(*) FROM stg_claims GROUP BY 1",
    "SELECT city, SUM(billed) FROM stg_claims JOIN insurers ON code = payer GROUP BY 1",
    "SELECT city, MIN(billed) FROM stg_claims JOIN insurers ON code = payer GROUP BY 1",
]


def warned(folder, *command):
    return [warning["rule"] for warning in evo(folder, *command)["warnings"]]


def test_a_total_of_an_early_layer_names_the_curated_table(tmp_path):
    folder = probed(tmp_path, CLAIMS)
    (warning,) = evo(folder, "sql", "SELECT SUM(billed) FROM stg_claims")["warnings"]
    assert (warning["rule"], "Read fct_claims" in warning["message"]) == ("early_layer", True)
    assert warned(folder, "metric", "stg_claims.billed") == ["early_layer"]
    compared = "SELECT (SELECT SUM(billed) FROM stg_claims) - (SELECT SUM(billed) FROM fct_claims)"
    for sql in (compared, "SELECT state FROM stg_claims", "SELECT COUNT(DISTINCT claim_id) FROM stg_claims"):
        assert warned(folder, "sql", sql) == []
    rule = "{id: f, kind: required_filter, applies_to: [db.stg_claims], filter: billed > 0, statement: Billed.}"
    write(folder, "ontology/content/mine.yaml", f"constraints: [{rule}]")
    assert warned(folder, "metric", "stg_claims.billed") == []


def test_a_log_never_puts_an_early_layer_first(tmp_path):
    folder = probed(tmp_path, CLAIMS)
    forms = [
        "CREATE TABLE a AS {}",
        '/* {{"app": "dbt", "node_id": "test.dw.most"}} */ {}',
        "CREATE VIEW b AS {}",
        "INSERT INTO c {}",
        "MERGE INTO d USING ({}) s ON d.city = s.city WHEN MATCHED THEN DELETE",
    ]
    builds = [form.format(sql) for form, sql in zip(forms, STAGED)]
    write(folder, "log.sql", ";\n".join([*builds, "SELECT SUM(billed) FROM fct_claims"]))
    assert evo(folder, "import", "sql", "log.sql")["notes"][0].endswith("only joins: 5.")
    assert {node.mined.kind for node in ontology(folder) if node.mined} == {"join"}
    assert [node.id for node in ontology(folder) if node.id.endswith(":popularity")] == ["db.fct_claims:popularity"]

    write(folder, "log.sql", ";\n".join(STAGED))
    evo(folder, "import", "sql", "log.sql")
    assert ontology(folder).get("db.stg_claims:logged_right_table").status == "draft"
    assert evo(folder, "metric", "billed")["rows"] == [[60.0]]
    assert warned(folder, "sql", STAGED[0]) == ["early_layer"]


SUPPLIERS = table("stg_suppliers", "supplier_id INT, tier TEXT", [(n, "AB"[n % 2]) for n in range(1, 26)])
REPAIRS = table("fct_repairs", "repair_id INT, supplier_id INT", [(n, n % 25 + 1) for n in range(1, 71)])
MART = "CREATE TABLE dim_suppliers AS SELECT * FROM stg_suppliers;"


def test_a_join_moves_to_a_mart_that_is_built_later_unless_a_person_has_edited_it(tmp_path):
    folder = probed(tmp_path, SUPPLIERS + REPAIRS)
    to_staging, to_mart = (f"fct_repairs.supplier_id>{name}_suppliers.supplier_id" for name in ("stg", "dim"))
    assert joins(folder) == {to_staging}
    after(folder, MART)
    assert joins(folder) == {to_mart} and not any(evo(folder, "probe", "--full")["nodes"].values())
    after(folder, "DROP TABLE dim_suppliers")
    edit(folder, "db/fct_repairs.yaml", "matched:", "statement: Ours., matched:")
    after(folder, MART)
    assert joins(folder) == {to_staging}


def test_a_table_is_joined_within_its_layer_however_that_names_its_tables(tmp_path):
    with duckdb.connect(tmp_path / "dw.duckdb") as db:
        db.execute(f"CREATE SCHEMA raw; {SUPPLIERS} {REPAIRS} {MART}")
        db.execute("CREATE TABLE raw.erp_suppliers AS FROM stg_suppliers")
        db.execute("CREATE TABLE raw.erp_repairs AS FROM fct_repairs")
    (folder := tmp_path / "work").mkdir()
    evo(folder, "init", f"db={tmp_path / 'dw.duckdb'}")
    evo(folder, "probe")
    assert joins(folder) == {
        "main.fct_repairs.supplier_id>main.dim_suppliers.supplier_id",
        "raw.erp_repairs.supplier_id>raw.erp_suppliers.supplier_id",
    }


def test_a_table_that_ceases_to_be_a_later_form_is_read_again(tmp_path):
    def build(view):
        with duckdb.connect(tmp_path / "new.duckdb") as db:
            db.execute(f"CREATE SCHEMA sales; {SUPPLIERS} {REPAIRS.replace('fct_', '')}")
            db.execute(f"CREATE VIEW sales.jobs AS SELECT r.* FROM main.repairs r {view}")
        return (tmp_path / "new.duckdb").replace(tmp_path / "dw.duckdb")

    (folder := tmp_path / "work").mkdir()
    evo(folder, "init", f"db={build('')}")
    evo(folder, "probe")
    build("JOIN main.stg_suppliers USING (supplier_id)")
    evo(folder, "probe")
    assert "sales.jobs.repair_id>main.repairs.repair_id" in joins(folder)
