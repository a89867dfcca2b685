"""Parsing a query, and the guard that lets through only one that reads."""

import logging
import re
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from evo.errors import QueryError
from evo.sql.forms import form_of

MAX_SQL_LENGTH = 200_000
MAX_REMEMBERED_LENGTH = 500
MAX_FORM_LENGTH = 20_000
_WRITES = (exp.DML, exp.DDL, exp.Command, exp.Into, exp.Lock, exp.Drop, exp.Alter, exp.Set, exp.Pragma, exp.Copy)

# sqlglot logs what it cannot parse or translate, and callers already get that as an error.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)


def parse_statements(sql: str, dialect: str) -> list[exp.Expr | None]:
    """As `sqlglot.parse`. On some malformed text its parser stumbles, and that becomes a `ParseError` too."""
    try:
        return sqlglot.parse(sql, read=dialect)
    except (AttributeError, LookupError, TypeError, ValueError, AssertionError):
        raise ParseError("it is malformed") from None


def parse_statement(sql: str, dialect: str) -> exp.Expr:
    """The first statement, of any kind. Raises sqlglot's errors."""
    if tree := parse_statements(sql, dialect)[0]:
        return tree
    raise ParseError("it is empty")


@lru_cache(maxsize=16)  # For the steps of one call. A tree that outlives a few collections of garbage stays for long.
def parse_query(sql: str, dialect: str) -> exp.Query:
    """The one statement in `sql`, if all that it does is read. The tree is shared: copy it before changing it."""
    return parse_uncached(sql, dialect)


def require_query(sql: str, dialect: str) -> None:
    """Raises as `parse_query` does. An ontology's own queries are short and many, and each is met more than once."""
    if len(sql) > MAX_REMEMBERED_LENGTH:
        _require_query(sql, dialect)
    else:
        _require_short_query(sql, dialect)


def as_subquery(sql: str, dialect: str) -> str:
    """A query that only reads, without the comment or semicolon that would keep it from standing in brackets."""
    return sql if _has_reading_form(sql, dialect) else parse_query(sql, dialect).sql(dialect)


def _require_query(sql: str, dialect: str) -> None:
    if not _has_reading_form(sql, dialect):
        parse_query(sql, dialect)


_require_short_query = lru_cache(maxsize=100_000)(_require_query)


def _has_reading_form(sql: str, dialect: str) -> bool:
    form = form_of(sql, dialect) if len(sql) <= MAX_FORM_LENGTH else None
    return form is not None and _only_reads(form, dialect)


@lru_cache(maxsize=1024)
def _only_reads(form: str, dialect: str) -> bool:
    try:
        parse_uncached(form, dialect)
    except QueryError:
        return False
    return True


def parse_uncached(sql: str, dialect: str) -> exp.Query:
    """As `parse_query`, but the tree is the caller's to change."""
    if len(sql) > MAX_SQL_LENGTH:
        raise QueryError(f"The SQL is over {MAX_SQL_LENGTH:,} characters.", "Send a shorter query.")
    if re.search("[\0\ud800-\udfff]", sql):
        raise QueryError("The SQL holds a character that is not text.", "Remove it.")
    try:
        parsed = parse_statements(sql, dialect)
    except (SqlglotError, RecursionError) as error:
        raise QueryError(f"Cannot read this as {dialect} SQL: {_reason(error)}.", "Correct the syntax.") from None
    statements = [tree for tree in parsed if tree and not isinstance(tree, exp.Semicolon)]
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
