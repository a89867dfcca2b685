"""Other tools' SQL expressions as mappings: bound to real columns, in the source's dialect, and run once."""

from collections.abc import Callable, Collection
from dataclasses import replace

from sqlglot import exp
from sqlglot.errors import SqlglotError

from evo.evidence.trial import expression_trial, filter_trial
from evo.interop.collector import Collector
from evo.interop.lookup import Refusal
from evo.ontology.names import Column, Role, Table, part_id
from evo.ontology.nodes import Evidence, Mapping, Term
from evo.sql.parse import MAX_SQL_LENGTH, parse_statements
from evo.sql.write import quote

_STORED = "stored"  # The key under which a bound column node carries its `Column`.


def parse(sql: str, dialect: str = "") -> exp.Expr:
    if "{{" in sql or "{%" in sql:
        raise Refusal("It holds Jinja, which evo does not evaluate.")
    try:
        trees = parse_statements(sql, dialect) if len(sql) <= MAX_SQL_LENGTH else []
    except (SqlglotError, RecursionError):
        trees = []
    if len(trees) != 1 or not isinstance(trees[0], exp.Condition | exp.Window | exp.Filter | exp.WithinGroup):
        raise Refusal("It is not one SQL expression.")
    if trees[0].find(exp.Query):
        raise Refusal("It holds a subquery.")
    return trees[0]


def stored(column: Column) -> exp.Expr:
    """A column node that remembers which stored column it stands for."""
    node = exp.column(column.name, quoted=True)
    node.meta[_STORED] = column
    return node


def bind(tree: exp.Expr, find: Callable[[exp.Column], exp.Expr]) -> exp.Expr:
    """A copy in which `find` has replaced each name, with a `stored` column or an expression of them."""

    def swap(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Column) or _STORED in node.meta:
            return node
        meaning = find(node)
        if node.parent and isinstance(meaning, exp.Binary | exp.Predicate):
            return exp.paren(meaning)
        return meaning.copy()

    return tree.transform(swap)


def over(collector: Collector, table: Table, sql: str, dialect: str | None = None) -> exp.Expr:
    """Parse SQL, and bind its names to the columns of one table. It may also be just a column's name, however odd."""
    if column := collector.lookup.catalogs[table.source].column(table, sql):
        return stored(column)
    tree = parse(sql, collector.sources.dialect(table.source) if dialect is None else dialect)
    return bind(tree, lambda node: stored(collector.lookup.column(table, node.name)))


def columns_in(tree: exp.Expr) -> list[Column]:
    return list(dict.fromkeys(node.meta[_STORED] for node in tree.find_all(exp.Column)))


def as_column(tree: exp.Expr) -> Column | None:
    return columns_in(tree)[0] if isinstance(tree, exp.Column) else None


def table_of(tree: exp.Expr, default: Table | None = None) -> Table:
    tables = sorted({column.table for column in columns_in(tree)})
    if not tables and default:
        return default
    if not tables:
        raise Refusal("It names no column, so its table is unknown.")
    if len(tables) > 1:
        raise Refusal(f"One expression mixes columns of {' and '.join(map(str, tables))}.")
    return tables[0]


def written(tree: exp.Expr, dialect: str, alias: str = "") -> str:
    """The expression as SQL text. With an `alias`, each column is qualified by it."""

    def identifier(text: str) -> exp.Identifier:
        return exp.to_identifier(text, quoted=quote(text, dialect) != text)

    def name(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Column):
            return node
        return exp.column(identifier(node.name), identifier(alias) if alias else None)

    try:
        return tree.transform(name).sql(dialect, comments=False)
    except (SqlglotError, RecursionError):
        raise Refusal(f"It cannot be written in {dialect} SQL.") from None


def qualified(collector: Collector, node: exp.Column, tables: Collection[Table]) -> exp.Expr:
    """The column that a name means: in the table that it is qualified with, or in the only one of these that has it."""
    if node.table:
        return stored(collector.lookup.column(collector.lookup.table(node.table, node.db), node.name))
    candidates = [column for table in tables for column in collector.lookup.columns(table, node.name)]
    if len(candidates) != 1:
        raise Refusal(f"{'Several tables have a' if candidates else 'No table has a'} column `{node.name}`.")
    return stored(candidates[0])


def only_where(tree: exp.Expr, condition: exp.Expr) -> exp.Expr:
    """A copy of the expression in which each aggregate takes only the rows that meet the condition."""
    tree = tree.copy()
    for aggregate in list(tree.find_all(exp.AggFunc)):
        inner = aggregate.this
        if not inner:
            continue
        values = list(inner.expressions) if isinstance(inner, exp.Distinct) else [inner]
        for value in values:
            kept = exp.Literal.number(1) if isinstance(value, exp.Star) else value.copy()
            value.replace(exp.Case().when(condition.copy(), kept))
    return tree


def condition_trial(collector: Collector, id: str, condition: str, table: Table) -> Evidence:
    """Run a condition, and return the evidence that it ran. Raises `Refusal` if it does not."""
    evidence = filter_trial(condition, table, collector.sources[table.source].catalog).as_evidence(id)
    collector.confirm(evidence)
    return evidence


def map_term(collector: Collector, id: str, tree: exp.Expr, default: Table | None = None) -> None:
    table = table_of(tree, default)
    dialect = collector.sources.dialect(table.source)
    map_sql(collector, id, table, written(tree, dialect), written(tree, dialect, table.name))


def map_sql(collector: Collector, id: str, table: Table, sql: str, with_table: str) -> None:
    """Map a term to SQL, once that has run. Raises `Refusal` if it does not.

    What runs is `with_table`, whose columns name their table: SQLite reads a bare quoted name that is gone as a string.
    """
    term = collector.get(id)
    assert term
    evidence = expression_trial(with_table, table, collector.sources[table.source].catalog).as_evidence(id)
    collector.confirm(evidence)
    evidence = replace(evidence, status=term.status)
    mapping = Mapping(
        id=part_id(id, Role.SQL),
        term=id,
        source=table.source,
        catalog=table.catalog,
        schema=table.schema,
        table=table.name,
        expression=sql,
        evidence=(evidence.id,),
        status=term.status,
    )
    collector.put(mapping, evidence)


def same_term(collector: Collector, name: str, tree: exp.Expr) -> str:
    """The id of the term that has this name and this SQL already, if one does."""
    if not (term := collector.named(name)) or not columns_in(tree):
        return ""
    tables = {column.table for column in columns_in(tree)}
    for mapping in collector.graph.mappings_of(term.id):
        sql = written(tree, collector.sources.dialect(mapping.source))
        if {collector.graph.table_of(mapping)} == tables and sql.lower() == mapping.expression.lower():
            collector.confirm_backing(mapping)
            return term.id
    return ""


def add_metric(collector: Collector, name: str, tree: exp.Expr, default: Table | None = None, id: str = "") -> str:
    if not tree.find(exp.AggFunc):
        raise Refusal("It aggregates nothing.")
    if existing := same_term(collector, name, tree):
        return existing
    return define_metric(collector, collector.term("metric", name, id=id), tree, default)


def define_metric(collector: Collector, id: str, tree: exp.Expr, default: Table | None = None) -> str:
    """Give a metric term its SQL, and return its id.

    An expression over several tables becomes a formula of one metric for each aggregate, so that no join repeats rows.
    """
    term, tables = collector.get(id), {column.table for column in columns_in(tree)}
    assert isinstance(term, Term)
    if len(tables) < 2:
        map_term(collector, id, tree, default)
        return id
    if tree.find(exp.Window, exp.Filter, exp.WithinGroup):
        raise Refusal("It has a window or a FILTER clause across tables.")

    def part(node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Column):
            raise Refusal(f"`{node.name}` stands outside of any aggregate.")
        if not isinstance(node, exp.AggFunc):
            return node
        piece = collector.term("metric", f"{written(node, '')} of {table_of(node).name}", id=f"{id}_part")
        map_term(collector, piece, node)
        return exp.var(f"{{{piece}}}")

    collector.put(replace(term, formula=tree.transform(part).sql(collector.sources.dialect(min(tables).source))))
    return id
