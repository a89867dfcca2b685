import contextlib
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest
from flat_files import names, opened, saved
from support import database

from evo.errors import QueryError, UnreachableError
from evo.ontology.names import Table
from evo.sources import files
from evo.sources.engines import engine_for, sqlite
from evo.sources.protocol import ForeignKey

TWO_ROWS = "CREATE TABLE t (id INTEGER); INSERT INTO t VALUES (1), (2);"


def duck(path, script):
    duckdb.connect(path).execute(script).close()
    return path


def parquet(path, query):
    path.parent.mkdir(parents=True, exist_ok=True)
    duckdb.connect().sql(query).write_parquet(str(path))
    return path


MAKERS = {
    "sqlite": lambda folder: database(folder / "t.sqlite", TWO_ROWS),
    "duckdb": lambda folder: duck(folder / "t.duckdb", TWO_ROWS),
    "csv": lambda folder: saved(folder, "t.csv", "id\n1\n2\n"),
    "parquet": lambda folder: parquet(folder / "t.parquet", "SELECT unnest([1, 2]) AS id"),
}


@pytest.fixture(params=MAKERS)
def path(request, tmp_path):
    folder = tmp_path / "it's [a] 数据"
    folder.mkdir()
    return MAKERS[request.param](folder)


def test_the_engine_itself_refuses_writes_and_other_files(path):
    other, before = saved(path.parent, "other.csv", "word\nsecret\n"), path.read_bytes()
    own, outside, new = (str(p).replace("'", "''") for p in (path, other, path.parent / "new"))
    location = opened(path).location
    connection = engine_for(location)(location).connect()
    for sql in (
        "DELETE FROM t",
        "SELECT 1; DROP TABLE t",
        "UPDATE sqlite_master SET name = 'x'",
        "CREATE TEMP TABLE x AS SELECT 1",
        "WITH x AS (DELETE FROM t RETURNING *) SELECT * FROM x",
        f"WITH x AS (COPY (SELECT 9) TO '{own}' (USE_TMP_FILE false)) SELECT * FROM x",
        f"ATTACH '{new}' AS n",
        f"VACUUM INTO '{new}'",
        f"SELECT * FROM '{outside}'",
        f"SELECT (SELECT word FROM read_csv('{outside}'))",
        "SELECT * FROM query('SELECT 1')",
        "SELECT * FROM t, LATERAL (SELECT * FROM system.main.Enable_Logging())",
        "SET enable_external_access = true",
    ):
        with pytest.raises(QueryError):
            connection.run(sql, 10)
    assert connection.run("SELECT COUNT(*) FROM t, json_each('[1, 2]')", 10).rows == [(4,)]
    connection.close()
    assert path.read_bytes() == before
    assert {file.name for file in path.parent.iterdir()} - {".cache"} == {path.name, "other.csv"}


def test_an_endless_query_is_stopped_and_the_next_one_runs(path):
    source = opened(path)
    with pytest.raises(QueryError, match="stopped"):
        source.query("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT MAX(i) FROM n", 1, 0.1)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(source.value, ["SELECT SUM(id) FROM t"] * 16)) == {3}


@pytest.mark.parametrize("kind", ["sqlite", "duckdb"])
def test_a_replaced_database_is_seen_and_a_closed_one_is_free(tmp_path, kind):
    make = {"sqlite": database, "duckdb": duck}[kind]
    path = make(tmp_path / "one.db", TWO_ROWS)
    source = opened(path)
    assert (source.dialect, source.value("SELECT COUNT(*) FROM t")) == (kind, 2)
    make(tmp_path / "two.db", TWO_ROWS + "INSERT INTO t VALUES (3)").replace(path)
    assert source.value("SELECT COUNT(*) FROM t") == 3
    source.close()
    make(path, "DELETE FROM t")
    assert source.value("SELECT COUNT(*) FROM t") == 0


def test_duckdb_reports_schemas_comments_and_keys(tmp_path):
    script = """CREATE SCHEMA shop; CREATE TABLE shop.t (id INT PRIMARY KEY); CREATE TABLE t (x INT);
    CREATE TABLE shop.u (t INT REFERENCES shop.t (id)); CREATE VIEW v AS SELECT 1 AS one;
    COMMENT ON TABLE t IS 'Things'; COMMENT ON COLUMN t.x IS 'Size'"""
    duck(tmp_path / "made.duckdb", script).rename(tmp_path / "shop.duckdb")
    source = opened(tmp_path / "shop.duckdb")
    infos = {str(info.table): info for info in source.tables()}
    assert list(infos) == ["main.t", "shop.t", "shop.u", "main.v"]
    assert (infos["main.t"].comment, infos["main.t"].columns[0].comment, infos["main.v"].view) == (
        "Things",
        "Size",
        True,
    )
    assert infos["shop.t"].primary_key == ("id",)
    assert infos["shop.u"].foreign_keys == (ForeignKey(("t",), Table("s", "t", "shop"), ("id",)),)
    assert source.query("SELECT id FROM shop.t").rows == []


def test_a_folder_names_its_tables_and_skips_what_is_not_data(tmp_path):
    data = tmp_path / "data"
    for name in ("a.csv", "x/b.csv", "y/B.csv", "v1.2 销售.tsv", ".git/c.csv", "~$a.xlsx", "w/workloads/q.csv"):
        saved(data, name, "n\n1\n")
    saved(data, "w/evo.yaml", "")
    saved(data, "empty.csv", "")
    saved(data, "broken.json", "{")
    (data / "link.csv").symlink_to(saved(tmp_path, "outside.csv", "n\n1\n"))
    for year in (2023, 2024):
        parquet(data / f"orders/year={year}/part-0.parquet", "SELECT 5 AS n")
    with pytest.raises(QueryError, match=r"broken\.json.*`exclude`"):
        opened(data).query("FROM broken")
    source = opened(data, exclude=("broken.json",))
    assert names(source) == ["a", "orders", "v1.2 销售", "x_b", "y_B"]
    assert source.query("SELECT year, orders.n + a.n FROM orders, a ORDER BY 1").rows == [(2023, 6), (2024, 6)]


def test_a_changed_file_is_seen_and_a_damaged_cache_is_rebuilt(tmp_path):
    saved(tmp_path, "data/t.csv", "n\n1\n")
    parquet(tmp_path / "data/big.parquet", "SELECT 1 AS n")
    source = opened(tmp_path / "data")
    assert source.value("SELECT n FROM t") == 1
    saved(tmp_path, "data/t.csv", "n\n22\n")
    assert source.value("SELECT n FROM t") == 22
    (copy,) = (tmp_path / ".cache").rglob("*.parquet")
    copy.write_bytes(b"damaged")
    assert source.value("SELECT n FROM t") == 22
    shutil.rmtree(tmp_path / ".cache")
    saved(tmp_path, "data/new.csv", "n\n3\n")
    assert source.value("SELECT t.n + new.n FROM t, new") == 25


def test_discover_takes_data_and_leaves_the_projects_own_files(tmp_path):
    data = {"a.csv": "n\n1\n", "b.json": '[{"n": 1}]', "c.sqlite": "", "survey.csv": "question_id,score\n1,2\n"}
    rest = {
        "README.md": "# Hello",
        "tsconfig.json": '{"strict": true}',
        "gold.csv": "id;Question;sql\n1;Why?;SELECT 1\n",
        "dev.json": '[{"question": "Why?"}]',
        "q.jsonl": '{"db_id": "a", "question": "Why?"}',
    }
    for name, content in (data | rest).items():
        saved(tmp_path, name, content)
    assert [path.name for path in files.discover(tmp_path)] == list(data)
    saved(tmp_path, "evo.yaml", "")
    assert names(opened(tmp_path)) == ["a", "b", "survey"]


def test_sqlite_bears_a_broken_view_and_offers_generated_columns_and_full_text(tmp_path):
    script = """CREATE TABLE gone (x); CREATE VIEW broken AS SELECT x FROM gone; DROP TABLE gone;
    CREATE TABLE t (a INT, b INT AS (a + 1)); CREATE VIRTUAL TABLE f USING fts5(body); INSERT INTO f VALUES ('a b')"""
    source = opened(database(tmp_path / "t.sqlite", script))
    assert {i.table.name: [c.name for c in i.columns] for i in source.tables()} == {"f": ["body"], "t": ["a", "b"]}
    source.close()
    assert source.value("SELECT body FROM f WHERE f MATCH 'b'") == "a b"


def test_a_locked_sqlite_file_is_unreachable_until_it_is_free(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "LOCK_WAIT_SECONDS", 0)
    source = opened(database(tmp_path / "t.sqlite", TWO_ROWS))
    with contextlib.closing(sqlite3.connect(tmp_path / "t.sqlite")) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        for attempt in (source.tables, lambda: source.value("SELECT id FROM t")):
            with pytest.raises(UnreachableError, match="locked"):
                attempt()
    assert names(source) == ["t"]


def test_sqlite_comments_come_from_a_description_folder(tmp_path):
    header = "original_column_name,column_name,column_description,data_format,value_description\n"
    notes = header + 'ID ,,the café\'s number,integer,"never\nreused"\nst,status,,text,X is cancelled\n'
    saved(tmp_path, "database_description/T.csv", notes.encode("cp1252"))
    (info,) = opened(database(tmp_path / "db.sqlite", "CREATE TABLE t (id, st, other)")).tables()
    assert [column.comment for column in info.columns] == [
        "the café's number. never reused",
        "status. X is cancelled",
        "",
    ]
