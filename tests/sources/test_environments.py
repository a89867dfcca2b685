"""`schemas` and EVO_ENV: one ontology's names over schemas that are named otherwise."""

import pytest

from evo.errors import QueryError, UnreachableError
from evo.sources.protocol import SourceConfig
from evo.sources.registry import Sources

SCRIPT = """
    CREATE SCHEMA {0}; CREATE TABLE {0}.people (id INTEGER PRIMARY KEY, pin TEXT);
    CREATE TABLE {0}.orders (person INTEGER REFERENCES {0}.people (id)); INSERT INTO {0}.people VALUES ({1}, 'x');"""
SCHEMAS = {"dev": {"marts": "Dev Marts"}, "prod": {}}


@pytest.fixture(params=["duckdb", pytest.param("postgres", marks=pytest.mark.services)], scope="module")
def opened(request, tmp_path_factory):
    folder, script = tmp_path_factory.mktemp("schemas"), SCRIPT.format("marts", 1) + SCRIPT.format('"Dev Marts"', 2)
    if request.param == "duckdb":
        import duckdb

        duckdb.connect(folder / "db.duckdb").execute(script).close()
        where = {"path": "db.duckdb"}
    else:
        server = request.getfixturevalue("postgres")
        server.run("", "CREATE DATABASE environments")
        server.run("environments", script)
        where = {"url": server.url("environments")}
    return lambda **more: Sources({"db": SourceConfig(**where, schemas=SCHEMAS, **more)}, folder, folder, 60, str)["db"]


@pytest.mark.parametrize(("environment", "found"), [("", 1), ("prod", 1), ("dev", 2)])
def test_queries_go_to_the_environments_schema(opened, monkeypatch, environment, found):
    monkeypatch.setenv("EVO_ENV", environment)
    rows = opened().query("SELECT marts.people.id, 'marts.people' AS marts FROM MARTS.people").rows
    assert rows == [(found, "marts.people")]


def test_tables_and_keys_come_back_under_the_ontologys_names(opened, monkeypatch):
    monkeypatch.setenv("EVO_ENV", "dev")
    orders, people = opened().tables()
    assert (str(orders.table), str(people.table)) == ("marts.orders", "marts.people")
    assert orders.foreign_keys[0].target == people.table


@pytest.mark.parametrize("environment", ["dev", "prod"])
def test_what_is_hidden_is_hidden_in_every_environment(opened, monkeypatch, environment):
    monkeypatch.setenv("EVO_ENV", environment)
    source = opened(hidden=("marts.people.pin",))
    for schema in ("marts", '"Dev Marts"'):
        assert source.query(f"SELECT * FROM {schema}.people").columns == ("id",)
        with pytest.raises(QueryError):
            source.query(f"SELECT pin FROM {schema}.people")


def test_a_misspelt_environment_is_refused(opened, monkeypatch):
    monkeypatch.setenv("EVO_ENV", "deb")
    with pytest.raises(UnreachableError, match="dev, prod"):
        opened()
