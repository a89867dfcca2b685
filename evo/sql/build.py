"""Building a query as a syntax tree, in which SQL that must not be rewritten stays text."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import pairwise

from sqlglot import exp
from sqlglot.tokens import TokenType

from evo.ontology.names import Table
from evo.sql.tokens import Replacement, edited, tokenize
from evo.sql.write import quote, quote_table

_STARTS_A_QUERY = (TokenType.SELECT, TokenType.WITH)
_STARTS_A_CLAUSE = (
    *(TokenType.FROM, TokenType.LEFT, TokenType.CROSS, TokenType.JOIN, TokenType.WHERE, TokenType.GROUP_BY),
    *(TokenType.HAVING, TokenType.ORDER_BY, TokenType.LIMIT),
)


def verbatim(sql: str) -> exp.Expr:
    """SQL that reaches the engine as it is. The caller brackets it, if it may bind more loosely than its context."""
    return exp.Var(this=sql)


def from_template(template: str, dialect: str, *parts: exp.Expr) -> exp.Expr:
    """An engine's own SQL for something, with these parts in place of `{0}`, `{1}` and so on."""
    return verbatim(template.format(*(part.sql(dialect) for part in parts)))


def number(value: float) -> exp.Expr:
    return verbatim(f"({value})" if value < 0 else str(value))  # After a minus, `--` would start a comment.


def text(value: str) -> exp.Expr:
    return exp.Literal.string(value)


def column_of(alias: str, name: str, dialect: str) -> exp.Expr:
    return verbatim(f"{quote(alias, dialect)}.{quote(name, dialect)}")


def named(value: exp.Expr, name: str, dialect: str) -> exp.Expr:
    return exp.Alias(this=value, alias=verbatim(quote(name, dialect)))


def table_as(table: Table, alias: str, dialect: str) -> exp.Expr:
    name = quote_table(table, dialect)
    return verbatim(name) if name == quote(alias, dialect) else named(verbatim(name), alias, dialect)


def query_as(query: exp.Expr, alias: str, dialect: str) -> exp.Expr:
    return named(exp.Paren(this=query), alias, dialect)


def all_of(tests: Iterable[exp.Expr]) -> exp.Expr:
    return exp.and_(*tests)


def any_of(tests: Iterable[exp.Expr]) -> exp.Expr:
    return exp.or_(*tests)


def is_null(value: exp.Expr) -> exp.Expr:
    return exp.Is(this=value.copy(), expression=exp.Null())


def is_not_null(value: exp.Expr) -> exp.Expr:
    return exp.Is(this=value.copy(), expression=verbatim("NOT NULL"))


def call(function: str, *arguments: exp.Expr) -> exp.Expr:
    """A function that every engine has under this name."""
    return exp.Anonymous(this=function, expressions=[argument.copy() for argument in arguments])


def concatenated(pieces: Iterable[exp.Expr]) -> exp.Expr:
    return reduce(lambda one, other: exp.DPipe(this=one, expression=other), pieces)


def count_rows() -> exp.Expr:
    return verbatim("COUNT(*)")


def select(
    outputs: Sequence[exp.Expr],
    source: exp.Expr | None = None,
    *,
    joins: Sequence[exp.Expr] = (),
    tests: Sequence[exp.Expr] = (),
    groups: int = 0,
    distinct: bool = False,
) -> exp.Select:
    """A query that is grouped by its first `groups` outputs."""
    query = exp.Select(expressions=[output.copy() for output in outputs], joins=[join.copy() for join in joins])
    if source:
        query.set("from_", exp.From(this=source.copy()))
    if tests:
        query.set("where", exp.Where(this=all_of(tests)))
    if groups:
        query.set("group", exp.Group(expressions=[number(position + 1) for position in range(groups)]))
    if distinct:
        query.set("distinct", exp.Distinct())
    return query


def union_all(queries: Iterable[exp.Expr]) -> exp.Expr:
    return reduce(lambda one, other: exp.Union(this=one, expression=other, distinct=False), queries)


def laid_out(query: exp.Expr, dialect: str) -> str:
    """A query's text, with a line for each clause. sqlglot's own layout would indent the lines of a quoted string."""
    sql = query.sql(dialect)
    breaks = []
    holds_a_query = [True]  # For each open bracket. FROM and WHERE also stand among the arguments of functions.
    for before, token in pairwise(tokenize(sql, dialect)):
        if before.token_type == TokenType.L_PAREN:
            holds_a_query.append(token.token_type in _STARTS_A_QUERY)
        elif before.token_type == TokenType.R_PAREN:
            holds_a_query.pop()
        starts_a_clause = token.token_type in _STARTS_A_CLAUSE and before.token_type not in _STARTS_A_CLAUSE
        ends_the_ctes = token.token_type == TokenType.SELECT and before.token_type == TokenType.R_PAREN
        starts_a_cte = token.token_type == TokenType.SELECT and before.token_type == TokenType.L_PAREN
        if holds_a_query[-1] and (starts_a_clause or ends_the_ctes or starts_a_cte):
            breaks.append(Replacement(before.end + 1, token.start, "\n" + "  " * (sum(holds_a_query) - 1)))
    return edited(sql, (edit for edit in breaks if not sql[edit.start : edit.end].strip()))
