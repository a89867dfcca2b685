"""Reading and writing SQL text: the read-only guard, and quoting."""

import logging
import re
from functools import cache, lru_cache
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from evo.errors import QueryError
from evo.ontology.names import Table

MAX_SQL_LENGTH = 200_000
_WRITES = (exp.DML, exp.DDL, exp.Command, exp.Into, exp.Lock, exp.Drop, exp.Alter, exp.Set, exp.Pragma, exp.Copy)

# sqlglot logs what it cannot parse or translate, and callers already get that as an error.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)


@lru_cache(maxsize=256)
def parse_query(sql: str, dialect: str) -> exp.Query:
    """The one statement in `sql`, if all that it does is read. The tree is shared: copy it before changing it."""
    if len(sql) > MAX_SQL_LENGTH:
        raise QueryError(f"The SQL is over {MAX_SQL_LENGTH:,} characters.", "Send a shorter query.")
    if re.search("[\0\ud800-\udfff]", sql):
        raise QueryError("The SQL holds a character that is not text.", "Remove it.")
    try:
        statements = [s for s in sqlglot.parse(sql, read=dialect) if s and not isinstance(s, exp.Semicolon)]
    except (SqlglotError, RecursionError) as error:
        raise QueryError(f"Cannot read this as {dialect} SQL: {_reason(error)}.", "Correct the syntax.") from None
    if len(statements) != 1:
        raise QueryError(f"Found {len(statements)} statements.", "Send exactly one SELECT.")
    if not isinstance(statements[0], exp.Query) or statements[0].find(*_WRITES):
        raise QueryError("Sources are only ever read.", "Send one SELECT that changes nothing.")
    return statements[0]


def _reason(error: Exception) -> str:
    if isinstance(error, ParseError) and error.errors:
        first = error.errors[0]
        what = re.sub(r" but got <Token.*| for <class.*", "", first["description"])
        return f"{what}, near `{first['highlight']}` on line {first['line']}"
    return "it is nested too deeply" if isinstance(error, RecursionError) else str(error)[:200]


def quote(name: str, dialect: str) -> str:
    """An identifier, quoted only where it must be, so that generated SQL reads well."""
    folds_case = dialect == "postgres"
    plain = re.fullmatch(r"[a-z_][a-z0-9_]*" if folds_case else r"[A-Za-z_][A-Za-z0-9_]*", name)
    if plain and name.upper() not in _keywords(dialect):
        return name
    return exp.to_identifier(name, quoted=True).sql(dialect)


def quote_table(table: Table, dialect: str) -> str:
    return ".".join(quote(part, dialect) for part in table.parts)


def literal(value: Any, dialect: str) -> str:
    return exp.convert(value).sql(dialect)


@cache
def _keywords(dialect: str) -> frozenset[str]:
    """Every word that the dialect or one of its neighbours reserves. Quoting too much does no harm."""
    dialects = [sqlglot.Dialect.get_or_raise(name) for name in (dialect, "duckdb", "mysql", "redshift", "trino")]
    reserved = {word.upper() for each in dialects for word in each.generator_class.RESERVED_KEYWORDS}
    sqlite_only = {"AUTOINCREMENT", "ISNULL", "NOTNULL", "NOTHING", "TRANSACTION", "INDEXED", "RAISE"}
    phrases = {word for phrase in dialects[0].tokenizer_class.KEYWORDS for word in phrase.split()}
    return frozenset(reserved | sqlite_only | phrases)
