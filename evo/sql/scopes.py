"""What the names in a SELECT can refer to, while `evo.sql.reader` reads it."""

from dataclasses import dataclass, field, replace

from sqlglot import exp

from evo.sql.analysis import Condition, Select
from evo.sql.references import Input


@dataclass
class Derived:
    """What a query gives: its columns by name and by place, and the relations behind its stars."""

    key: str
    outputs: list[tuple[str, exp.Expr]] = field(default_factory=list)
    stars: list["FromItem"] = field(default_factory=list)
    branches: list["Derived"] = field(default_factory=list)  # Of a union.
    rows: Select | None = None  # Set if it only hands on rows, and so is folded into its reader.
    select: Select | None = None  # Set if it is not folded, and is no union.
    stacked: tuple[Select, ...] = ()  # The SELECTs whose rows a UNION ALL gives in full.


@dataclass
class FromItem:
    """Something in a FROM clause."""

    alias: str
    input: Input | None = None  # None where the relation is folded in.
    relation: Derived | None = None
    is_open: bool = False  # Its columns are not known, so it is taken to have any.


@dataclass
class NameScope:
    outer: "NameScope | None"
    ctes: dict[str, tuple[exp.CTE, "NameScope"]]
    sources: list[FromItem] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    is_partly_read: bool = False


def renamed(relation: Derived, names: list[str]) -> Derived:
    """A relation with the column names of `AS t (a, b)`, unless `qualify` has applied them already."""
    if not names or relation.stars:
        return relation
    if relation.branches:
        return replace(relation, branches=[renamed(relation.branches[0], names), *relation.branches[1:]])
    named = [(name.lower(), tree) for name, (_, tree) in zip(names, relation.outputs)]
    return replace(relation, outputs=[*named, *relation.outputs[len(named) :]])
