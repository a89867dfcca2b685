"""What a name in an analysed query refers to. Each column node of its trees carries a `Ref`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sqlglot import exp

from evo.ontology.names import Column, Table

if TYPE_CHECKING:
    from evo.sql.analysis import Select

_REF = "evo.ref"


@dataclass(frozen=True, eq=False)
class Input:
    """One use of a table, or of a subquery whose rows are not simply those of its own tables.

    A table that a query reads twice is two inputs.
    """

    key: str  # The table's name, or the canonical form of the subquery.
    table: Table | None = None  # None for a subquery, a table function, or a table that the catalog lacks.
    only_filters: bool = False  # A semi join or an anti join, which never repeats a row.
    select: "Select | None" = field(default=None, repr=False)  # That of a subquery, unless it is a union.
    stacked: tuple["Select", ...] = field(default=(), repr=False)  # Those of a subquery that is a UNION ALL.
    shard: Table | None = None  # The table that is read, where `table` only stands for it.

    @property
    def stored(self) -> Table | None:
        return self.shard or self.table


@dataclass(frozen=True)
class Ref:
    """A column of an input."""

    input: Input | None  # None if no input has a column of this name.
    name: str
    key: str = field(compare=False)
    origins: tuple[Column, ...] = ()  # The stored columns whose values it hands on unchanged. A union has several.
    whole_number: bool = field(default=False, compare=False)
    # For a column of a subquery in FROM, what the subquery computes for it. In a union, what its first branch does.
    stands_for: exp.Expr | None = field(default=None, compare=False, repr=False)

    @property
    def stored(self) -> Column | None:
        return self.origins[0] if len(self.origins) == 1 else None

    def __deepcopy__(self, memo: object) -> "Ref":
        """Returns itself: sqlglot copies a node's `Ref` with the node, and the copy must name the same input."""
        return self


def column_node(ref: Ref) -> exp.Column:
    node = exp.Column(this=exp.Identifier(this=ref.name, quoted=True))
    node.meta[_REF] = ref
    return node


def ref_of(node: exp.Expr | None) -> Ref | None:
    """The column that a node is, if it is no more than one."""
    while isinstance(node, exp.Paren):
        node = node.this
    return node.meta_get(_REF) if isinstance(node, exp.Column) else None


def stored_of(node: exp.Expr | None) -> Column | None:
    """The stored column whose values a node hands on unchanged, if there is just one."""
    ref = ref_of(node)
    return ref.stored if ref else None


def refs_in(tree: exp.Expr) -> list[Ref]:
    """The columns that a tree refers to, in the order in which they are written and without repeats."""
    nodes = (node for node in tree.dfs() if isinstance(node, exp.Column))
    return list(dict.fromkeys(ref for node in nodes if (ref := ref_of(node))))


def value_nodes(tree: exp.Expr) -> Iterator[exp.Column]:
    """The columns whose values reach the result. One that is only tested, as in a CASE, does not."""

    def is_test(node: exp.Expr) -> bool:
        decides = isinstance(node.parent, exp.Case | exp.If) and node.arg_key == "this" and node is not tree
        return decides or isinstance(node, exp.Predicate | exp.Where)

    for node in tree.dfs(prune=is_test):
        if isinstance(node, exp.Column) and ref_of(node) and not is_test(node):
            yield node


def value_refs(tree: exp.Expr) -> list[Ref]:
    return list(dict.fromkeys(ref for node in value_nodes(tree) if (ref := ref_of(node))))
