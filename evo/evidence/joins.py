"""Measuring one join, and the nodes that record it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from evo.errors import QueryError
from evo.evidence import make
from evo.ontology.names import Column, Table, make_id
from evo.ontology.nodes import Cardinality, Constraint, Evidence, Join, Node, Relation
from evo.ontology.ontology import Ontology
from evo.ontology.short.derived import least_match
from evo.sources.sampling import rows_of
from evo.sources.source import Source
from evo.sql.write import literal, quote, quote_table, ref


@dataclass(frozen=True, order=True)
class CandidateJoin:
    """A join that is being discovered or measured, from the table that points to the table that is pointed at.

    Two are equal if they have the same columns, whatever has been found out about them.
    """

    table: Table
    columns: tuple[str, ...]
    target: Table
    target_columns: tuple[str, ...]
    rate: float = field(default=0, compare=False)  # The share of rows with a value that find a partner.
    sampled: bool = field(default=False, compare=False)  # The rate is that of a sample.
    percent: float = field(default=0, compare=False)  # The sample's, as `rows_of` takes it.
    certain: bool = field(default=True, compare=False)  # If not, it is written as a draft.
    name_score: float = field(default=0, compare=False)  # How clearly the column's name points at the target.
    to_key: bool = field(default=True, compare=False)  # It ends at the target's key, and not at another unique column.
    # Of a polymorphic key: the column that says which table a row points at, and its values for this target.
    type_column: str = field(default="", compare=False)
    types: tuple[Any, ...] = field(default=(), compare=False)

    def id(self, role: str) -> str:
        """The id of one of the join's nodes: `join` is the role of its relation, and `matches` of its evidence."""
        owner = self.table.column(self.columns[0]).id
        return f"{owner}:{role}.{make_id(*self.target.parts, *self.target_columns)}"

    @property
    def column_pairs(self) -> frozenset[frozenset[Column]]:
        """The columns that it equates, which are the same whichever way round and in whatever order it is written."""
        pairs = zip(self.columns, self.target_columns)
        return frozenset(frozenset({self.table.column(own), self.target.column(other)}) for own, other in pairs)

    def reverse(self) -> "CandidateJoin":
        return CandidateJoin(self.target, self.target_columns, self.table, self.columns)

    def __str__(self) -> str:
        return f"{self.table}.{'+'.join(self.columns)} -> {self.target}.{'+'.join(self.target_columns)}"


def measure_join(
    source: Source, from_table: Table, from_columns: Sequence[str], to_table: Table, to_columns: Sequence[str]
) -> list[Node]:
    """The relation and the evidence of a join whose direction is not known, turned to run from many to one.

    Empty if the join does not run or matches no row.
    """
    join = CandidateJoin(from_table, tuple(from_columns), to_table, tuple(to_columns))
    cardinality: Cardinality
    try:
        start_repeats = has_repeats(source, join.table, join.columns)
        end_repeats = has_repeats(source, join.target, join.target_columns)
        if start_repeats != end_repeats:
            cardinality = "many_to_one"
            directions = [join if start_repeats else join.reverse()]
        else:
            cardinality = "many_to_many" if start_repeats else "one_to_one"
            directions = sorted([join, join.reverse()])
        # Where the keys do not tell the direction, the side that the other contains points at it.
        best = max((with_match_rate(source, option) for option in directions), key=lambda option: option.rate)
    except QueryError:
        return []
    if not best.rate:
        return []
    return [join_relation(best, cardinality), join_evidence(source, best)]


def key_query(table: Table, columns: Sequence[str], dialect: str) -> str:
    """The query of the evidence that these columns are a table's key."""
    return f"SELECT {', '.join(ref(name, dialect) for name in columns)} FROM {quote_table(table, dialect)} t"


def has_repeats(source: Source, table: Table, columns: Sequence[str]) -> bool:
    """Whether two rows have the same values in these columns. Rows with a NULL in one of them are left out."""
    names = [ref(name, source.dialect) for name in columns]
    rows = f"{quote_table(table, source.dialect)} t WHERE {' AND '.join(f'{name} IS NOT NULL' for name in names)}"
    return bool(source.query(f"SELECT 1 FROM {rows} GROUP BY {', '.join(names)} HAVING COUNT(*) > 1 LIMIT 1").rows)


def is_narrowed(ontology: Ontology, relation: Relation) -> bool:
    """Whether a rule keeps only some of the rows that a join leads to, so that its key may well repeat."""
    for rule in ontology.referrers.get(relation.to, ()):
        if not isinstance(rule, Constraint) or rule.status != "active":
            continue
        if rule.kind == "join_condition" and relation.from_ in (*rule.applies_to, *rule.joined_to):
            return True
        if rule.kind in ("history", "required_filter"):
            return True
    return False


def with_match_rate(source: Source, join: CandidateJoin) -> CandidateJoin:
    """The join with its `rate` measured. Raises `QueryError` if the engine cannot compare its columns."""
    ((rate,),) = source.query(match_query(source, join), is_own=not join.type_column).rows
    return replace(join, rate=float(rate or 0))


def match_query(source: Source, join: CandidateJoin) -> str:
    """The query that gives a join's match rate."""
    own = [ref(name, source.dialect, "f") for name in join.columns]
    other = [ref(name, source.dialect) for name in join.target_columns]
    read, tests = [*join.columns], [f"{name} IS NOT NULL" for name in own]
    if join.type_column:
        read.append(join.type_column)
        tests.append(f"f.{_type_test(join, source.dialect)}")
    rows = rows_of(source, join.table, join.sampled, read, join.percent)
    targets = f"SELECT DISTINCT {', '.join(other)} FROM {quote_table(join.target, source.dialect)} t"
    # 1e0 is a float everywhere, while Trino would round an average of 1.0 to one decimal.
    return (
        f"SELECT AVG(CASE WHEN {other[0]} IS NULL THEN 0 ELSE 1e0 END) FROM {rows} f"
        f" LEFT JOIN ({targets}) t ON {' AND '.join(f'{a} = {b}' for a, b in zip(own, other))}"
        f" WHERE {' AND '.join(tests)}"
    )


def _type_test(join: CandidateJoin, dialect: str) -> str:
    name, listed = quote(join.type_column, dialect), ", ".join(literal(code, dialect) for code in join.types)
    return f"{name} = {listed}" if len(join.types) == 1 else f"{name} IN ({listed})"


def type_condition(join: CandidateJoin, dialect: str) -> Constraint:
    """The rule that keeps the join of a polymorphic key to the rows that point at its target."""
    return Constraint(
        id=join.id("when"),
        kind="join_condition",
        applies_to=(join.table.id,),
        joined_to=(join.target.id,),
        columns=join.columns,
        filter=_type_test(join, dialect),
        statement=f"{join.type_column} says which table {join.columns[0]} points at.",
        evidence=(join.id("matches"),),
    )


def join_relation(join: CandidateJoin, cardinality: Cardinality) -> Relation:
    return Relation(
        id=join.id("join"),
        type="association",
        from_=join.table.id,
        to=join.target.id,
        join=Join(from_columns=join.columns, to_columns=join.target_columns, cardinality=cardinality),
        evidence=(join.id("matches"),),
        status="active" if join.certain else "draft",
    )


def join_evidence(source: Source, join: CandidateJoin) -> Evidence:
    """Evidence that a measured join goes on matching about as well as it does today."""
    evidence = make.match_rate(
        join.id("matches"),
        join.table.source,
        match_query(source, join),
        least=least_match(round(join.rate, 4)),
        observed=round(join.rate, 4),
        sampled=join.sampled,
    )
    return evidence if join.certain else replace(evidence, status="draft")
