"""Writing SQL text: names, values and expressions."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.dialects.dialect import NormalizationStrategy

from evo.ontology.names import Column, Table
from evo.sql.capabilities import capabilities_of
from evo.sql.references import ref_of


def folded(name: str, dialect: str) -> str:
    """The name that the engine takes an unquoted identifier for: PostgreSQL lowers its case, Snowflake raises it."""
    strategy = _sqlglot_dialect(dialect).normalization_strategy
    if strategy is NormalizationStrategy.LOWERCASE:
        return name.lower()
    return name.upper() if strategy is NormalizationStrategy.UPPERCASE else name


@lru_cache(maxsize=4096)
def quote(name: str, dialect: str) -> str:
    """An identifier, quoted only where it must be, so that generated SQL reads well."""
    plain = name.isascii() and name.isidentifier() and folded(name, dialect) == name
    if plain and name.upper() not in _keywords(dialect):
        return name
    return exp.to_identifier(name, quoted=True).sql(dialect)


@lru_cache(maxsize=4096)
def quote_table(table: Table, dialect: str) -> str:
    return ".".join(quote(part, dialect) for part in table.parts)


def qualified(column: Column, dialect: str) -> str:
    return f"{quote_table(column.table, dialect)}.{quote(column.name, dialect)}"


def written(tree: exp.Expr, dialect: str, over: Table | None = None, aliases: Mapping[Table, str] | None = None) -> str:
    """The SQL of a part of an analysed query, without that query's aliases.

    Each column is written with its table, or with the table's alias in `aliases`. Those of `over` are written bare.
    """
    root = exp.paren(tree)
    for node in reversed(list(root.walk())):
        if (text := _respelt(node, dialect, over, aliases or {})) is not None:
            node.replace(exp.var(text))
    return root.this.sql(dialect, copy=False, comments=False)


def _respelt(node: exp.Expr, dialect: str, over: Table | None, aliases: Mapping[Table, str]) -> str | None:
    """The text to put in place of a node, or None if sqlglot's will do. Its children have been replaced already."""
    if (ref := ref_of(node)) and (column := ref.stored):
        if column.table == over:
            return quote(column.name, dialect)
        return f"{aliases.get(column.table) or quote(column.table.name, dialect)}.{quote(column.name, dialect)}"
    if isinstance(node, exp.Not) and isinstance(test := node.this, exp.In | exp.Is | exp.Like):
        left = test.this.sql(dialect)
        rest = test.sql(dialect).removeprefix(f"{left} ")
        return f"{left} IS NOT {rest.removeprefix('IS ')}" if isinstance(test, exp.Is) else f"{left} NOT {rest}"
    if isinstance(node, exp.Cast) and (type_name := capabilities_of(dialect).casts.get(node.to.this.name)):
        return f"CAST({node.this.sql(dialect)} AS {type_name})"
    return None


def literal(value: Any, dialect: str) -> str:
    return _text_literal(value, dialect) if isinstance(value, str) else exp.convert(value).sql(dialect)


@lru_cache(maxsize=4096)
def _text_literal(text: str, dialect: str) -> str:
    return exp.Literal.string(text).sql(dialect)


def as_text(sql: str, dialect: str) -> str:
    """An expression, cast to the dialect's type for text."""
    before, after = _around_text(dialect)
    return before + sql + after


@cache
def _around_text(dialect: str) -> list[str]:
    return exp.Cast(this=exp.var("@"), to=exp.DataType(this=exp.DType.TEXT)).sql(dialect).split("@")


def truncated(sql: str, grain: str, dialect: str) -> str:
    """The SQL for the first day of the day, week, month, quarter or year that holds a date. Weeks start on Monday."""
    if template := capabilities_of(dialect).date_truncation.get(grain):
        return template.format(sql)
    start = exp.TimestampTrunc(this=exp.cast(exp.var(sql), "TIMESTAMP"), unit=exp.var(grain.upper()))
    return exp.cast(start, "DATE").sql(dialect)


def has_nulls_last(dialect: str) -> bool:
    """Whether a query's ORDER BY takes NULLS LAST."""
    # False means only that windows and aggregates do not.
    return _sqlglot_dialect(dialect).generator_class.NULL_ORDERING_SUPPORTED is not None


@cache
def _sqlglot_dialect(dialect: str) -> sqlglot.Dialect:
    return sqlglot.Dialect.get_or_raise(dialect)


@cache
def _keywords(dialect: str) -> frozenset[str]:
    """Every word that the dialect or one of its neighbours reserves. Quoting too much does no harm."""
    dialects = [_sqlglot_dialect(name) for name in (dialect, "duckdb", "mysql", "redshift", "trino")]
    reserved = {word.upper() for neighbour in dialects for word in neighbour.generator_class.RESERVED_KEYWORDS}
    sqlite_only = {"AUTOINCREMENT", "ISNULL", "NOTNULL", "NOTHING", "TRANSACTION", "INDEXED", "RAISE"}
    phrases = {word for phrase in dialects[0].tokenizer_class.KEYWORDS for word in phrase.split()}
    return frozenset(reserved | sqlite_only | phrases)


def ref(name: str, dialect: str, alias: str = "t") -> str:
    """A column with its table's alias. Without one, SQLite would read a quoted name that is gone as a string."""
    return f"{alias}.{quote(name, dialect)}"
