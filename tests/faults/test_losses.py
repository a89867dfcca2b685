import pytest
from support import database, evo, git, probed, run, write

SHOP = "".join(f"CREATE TABLE {name} (id INTEGER, n INTEGER); INSERT INTO {name} VALUES (1, 5);" for name in "abc")


@pytest.mark.parametrize("script", [None, "DROP TABLE a; DROP TABLE b", "DROP TABLE a; ALTER TABLE b RENAME TO z"])
def test_a_probe_that_would_remove_most_of_a_source_asks_first(tmp_path, script):
    folder = probed(tmp_path, SHOP)
    if script:
        database(tmp_path / "db.sqlite", script)
    else:
        (tmp_path / "db.sqlite").write_bytes(b"")
    done = run(folder, "probe")
    assert done.code == 2 and "--allow-removal" in done.err and not git(folder, "status", "--porcelain")
    assert evo(folder, "probe", "--allow-removal")["nodes"]["removed"]


def test_a_smaller_loss_needs_no_flag(tmp_path):
    folder = probed(tmp_path, SHOP)
    database(tmp_path / "db.sqlite", "DROP TABLE a")
    assert evo(folder, "probe")["found"]["tables"] == 2


def test_a_probe_that_reads_few_tables_fails_and_keeps_their_nodes(tmp_path):
    views = "".join(f"CREATE VIEW v{n} AS SELECT json(n || '') AS x FROM a;" for n in range(4))
    folder = probed(tmp_path, SHOP + views)
    database(tmp_path / "db.sqlite", "UPDATE a SET n = '{'")
    found = evo(folder, "probe", code=1)
    assert found["found"]["tables"] == 7 and "Most tables of `db` could not be read." in found["warnings"]


def test_a_table_that_loses_its_rows_is_named_once_and_keeps_the_units_in_its_names(tmp_path):
    folder = probed(tmp_path, f"{SHOP} CREATE TABLE never (id INTEGER); ALTER TABLE a ADD price_cents INT DEFAULT 5")
    database(tmp_path / "db.sqlite", "DELETE FROM a; CREATE TABLE new (id INTEGER)")
    (warning,) = evo(folder, "probe")["warnings"]
    assert "has no rows now in a, so" in warning
    assert "In cents" in run(folder, "resolve", "db.a.price_cents").out
    assert evo(folder, "probe")["warnings"] == []


def test_sql_of_a_persons_that_reads_a_lost_column_is_named_with_the_rename(tmp_path):
    folder = probed(tmp_path, SHOP)
    rules = "rules: [{id: some, always: n > 0, statement: So.}]"
    write(folder, "ontology/content/mine.yaml", f"version: 2\ntable: db.a\nmetrics: {{total: SUM(n)}}\n{rules}\n")
    database(tmp_path / "db.sqlite", "ALTER TABLE a RENAME n TO amount")
    offer, *named = evo(folder, "probe")["warnings"]
    assert "--renamed a.n=amount" in offer and [text.split("`")[1] for text in named] == ["total:sql", "some"]


def test_a_reference_to_a_deleted_file_says_how_to_bring_it_back(tmp_path):
    folder = probed(tmp_path, SHOP + "CREATE TABLE d (a_id INTEGER REFERENCES a (id)); INSERT INTO d VALUES (1)")
    (folder / "ontology/content/db/a.yaml").unlink()
    done = run(folder, "probe")
    assert done.code == 2 and "d.yaml" in done.err and "git restore" in done.err
