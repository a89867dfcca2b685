"""The guard reads each form of a plain query once, and lets nothing through for looking like one that it has read."""

import pytest

from evo.errors import QueryError
from evo.sql.forms import form_of
from evo.sql.parse import as_subquery, require_query


def test_queries_that_differ_only_in_names_have_one_form():
    queries = (
        "SELECT t.status, COUNT(*) FROM shop.orders t GROUP BY 1",
        "SELECT t.tier, COUNT(*) FROM shop.users t GROUP BY 1",
    )
    assert {form_of(sql, "postgres") for sql in queries} == {"SELECT t.x, COUNT(*) FROM shop.x t GROUP BY 1"}
    assert form_of('SELECT t."Unit Price" FROM items t', "sqlite") == 'SELECT t."x" FROM x t'


@pytest.mark.parametrize(
    "sql", ["SELECT 'a'", "SELECT 1;", "SELECT 1 -- a", "SELECT 1 /* a */", "SELECT $a$", 'SELECT "a', "SELECT `a`"]
)
def test_a_query_that_is_not_plain_has_no_form(sql):
    assert form_of(sql, "postgres") is None


@pytest.mark.parametrize("dialect", ["sqlite", "postgres", "mysql"])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT t.id FROM orders t; DROP TABLE orders",
        "SELECT t.id INTO spare FROM orders t",
        'SELECT t."id"INTO"spare" FROM orders t',
        'SELECT 1 AS " FROM "INTO spare" t"',
        "SELECT t.id FROM orders t FOR UPDATE",
        "SELECT t.id FROM orders t LOCK IN SHARE MODE",
        "WITH gone AS (DELETE FROM orders t RETURNING t.id) SELECT t.id FROM gone t",
        "DELETE FROM orders t",
        "SELECT t.id FROM orders t) q",
    ],
)
def test_a_known_form_lets_no_other_query_through(sql, dialect):
    require_query("SELECT t.id FROM orders t", dialect)
    for guard in (require_query, as_subquery):
        with pytest.raises(QueryError):
            guard(sql, dialect)


def test_a_subquery_has_no_semicolon():
    assert as_subquery("SELECT t.id FROM orders t;", "sqlite") == "SELECT t.id FROM orders AS t"
