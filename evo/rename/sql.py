"""Renaming tables and columns in SQL. Only their tokens change, and every name must then refer to what it did."""

import re
from collections.abc import Iterator
from functools import cached_property

from sqlglot import exp

from evo.errors import QueryError
from evo.ontology.names import Table
from evo.rename.lookup import Input, Lookup, Output, Reference
from evo.rename.renaming import Renaming
from evo.sql.catalog import Catalog
from evo.sql.parse import parse_uncached
from evo.sql.reader import expression_from
from evo.sql.tokens import Replacement, edited, span, tokenize
from evo.sql.write import quote

_SELECT, _FROM = "SELECT ", "\nFROM "


def renamed_query(sql: str, renaming: Renaming) -> str:
    """The query with the new names. Raises `QueryError` if it might then mean something else."""
    if not _may_be_affected(sql, renaming):
        return sql
    try:
        old = _Query(sql, renaming)
        if joins := list(old.joins_spelt_out()):
            old = _Query(edited(sql, joins), renaming)
        new = _Query(edited(old.sql, old.edits(set())), renaming, is_new=True)
        if captured := old.captured_in(new):
            new = _Query(edited(old.sql, old.edits(captured)), renaming, is_new=True)
        old.require_same_as(new)
    except RecursionError:
        raise QueryError("It is nested too deeply.") from None
    return new.sql


def renamed_expression(sql: str, table: Table, renaming: Renaming) -> str:
    """As `renamed_query`, for an expression or a condition over a table."""
    if not _may_be_affected(sql, renaming):
        return sql
    query = renamed_query(f"{_SELECT}{sql}{_FROM}{expression_from(sql, table, renaming.before)}", renaming)
    return query.removeprefix(_SELECT).rpartition(_FROM)[0]


def _may_be_affected(sql: str, renaming: Renaming) -> bool:
    """A new name counts too, since it may now be taken for a namesake."""
    words = set(re.findall(r"\w+", sql.lower()))
    names = (name.lower() for pair in renaming.names() for name in pair)
    return "natural" in words or any(words.issuperset(re.findall(r"\w+", name)) for name in names)


class _Query:
    """A query, read over the names of before the renaming or over the new ones."""

    def __init__(self, sql: str, renaming: Renaming, is_new: bool = False) -> None:
        self.sql, self._renaming, self._dialect = sql, renaming, renaming.after.dialect
        self._catalog: Catalog = renaming.after if is_new else renaming.before
        self._find = renaming.after.table if is_new else renaming.find
        self._tree = parse_uncached(sql, self._dialect)
        self._lookup = Lookup(self._stored)

    def _stored(self, node: exp.Table) -> tuple[Table, tuple[str, ...]] | None:
        if not isinstance(node.this, exp.Identifier):
            return None
        table = self._find(node.name, node.db, node.catalog)
        return (table, self._catalog.columns[table]) if table else None

    @cached_property
    def _references(self) -> list[Reference]:
        return [self._lookup.reference(node) for node in self._tree.find_all(exp.Column, bfs=False)]

    @cached_property
    def _tables(self) -> list[tuple[exp.Table, Table | None]]:
        return [(node, self._lookup.table(node)) for node in self._tree.find_all(exp.Table, bfs=False)]

    def edits(self, captured: set[int]) -> Iterator[Replacement]:
        """The new names. The references at the positions `captured` also get the name of their input."""
        for node, table in self._tables:
            if table in self._renaming.tables:
                yield self._table_edit(list(node.parts), table)
        for position, found in enumerate(self._references):
            if found.input and found.input.table in self._renaming.tables:
                yield self._table_edit(found.qualifier, found.input.table)
            if found.name and found.targets:
                _, output, input = found.targets[0]
                owner = f"{self._name_of(input)}." if input and position in captured else ""
                if self._new_name(output) != output.name:
                    yield Replacement(*span(found.name), owner + quote(self._new_name(output), self._dialect))
                elif owner:
                    yield Replacement(*span(found.name), owner + self._text(found.name))
        for _, name, sides in self._shared_names():
            if (new := self._new_name(sides[0][1])) != sides[0][1].name:
                yield Replacement(*span(name), quote(new, self._dialect))

    def captured_in(self, new: "_Query") -> set[int]:
        """The positions of the references that mean something else there, and that their input's name may mend."""
        return {
            position
            for position, (before, after) in enumerate(zip(self._references, new._references, strict=True))
            if not _is_same(before, after) and not before.qualifier and len(before.targets) == 1
            if (input := before.targets[0].input) and input.name
        }

    def require_same_as(self, new: "_Query") -> None:
        for (node, before), (_, after) in zip(self._tables, new._tables, strict=True):
            if before and self._renaming.table(before) != after:
                raise QueryError(f"The new name of `{node.name}` would mean something else in it.")
        for old, now in zip(self._references, new._references, strict=True):
            if not _is_same(old, now):
                raise QueryError(f"It is not certain what `{old.node.name}` would mean in it.")
        if self._natural_joins() != new._natural_joins():
            raise QueryError("Its NATURAL JOIN would be on other columns.")
        old_names = {column.name.lower() for column in self._renaming.columns}
        for star in self._tree.find_all(exp.Star):
            if any(alias.alias.lower() in old_names for alias in star.find_all(exp.Alias)):
                raise QueryError("Its `*` replaces or renames a column of the old name.")
        is_by_name = any(union.args.get("by_name") for union in self._tree.find_all(exp.SetOperation))
        if new.sql != self.sql and self._renaming.columns and (is_by_name or self._tree.find(exp.Pivot)):
            raise QueryError("It makes use of the names of columns, in a PIVOT or a UNION BY NAME.")

    def joins_spelt_out(self) -> Iterator[Replacement]:
        """`ON` in place of each `USING` whose two sides no longer have one name. These edits have the old names."""
        shared = list(self._shared_names())
        parted = {id(join): join for join, _, sides in shared if len({self._new_name(o).lower() for _, o in sides}) > 1}
        for join in parted.values():
            own = [(name, sides) for other, name, sides in shared if other is join]
            has_star = any(isinstance(node, exp.Star) for node in (join.parent_select or join).expressions)
            is_plain = len(own) == len(join.args["using"]) and join.side in ("", "LEFT") and not has_star
            if not is_plain or not all(input.name for _, sides in own for input, _ in sides):
                raise QueryError("Its join with USING needs one name on both sides.")
            tests = (" = ".join(self._qualified(input, name) for input, _ in (s[0], s[-1])) for name, s in own)
            yield Replacement(*self._using_clause(join), f"ON {' AND '.join(tests)}")
            merged = {name.name.lower(): sides[0][0] for name, sides in own}
            for found in self._references:
                first = found.targets[0].input if len(found.targets) > 1 else None
                if found.name and first and not found.qualifier and first is merged.get(found.name.name.lower()):
                    yield Replacement(*span(found.name), self._qualified(first, found.name))

    def _shared_names(self) -> Iterator[tuple[exp.Join, exp.Expr, list[tuple[Input, Output]]]]:
        """Each name in a USING that inputs on both sides have, with those inputs."""
        for join in self._tree.find_all(exp.Join):
            for name in join.args.get("using") or ():
                sides = [(i, o) for i in self._joined(join) for o in i.outputs if o.name.lower() == name.name.lower()]
                if len(sides) > 1:
                    yield join, name, sides
                elif sides and self._new_name(sides[0][1]) != sides[0][1].name:
                    raise QueryError("Its join with USING needs one name on both sides.")

    def _natural_joins(self) -> list[list[tuple[int, int]]]:
        """For each NATURAL JOIN, the positions of the columns that it equates."""
        found = []
        for join in self._tree.find_all(exp.Join):
            if join.method == "NATURAL":
                *left, right = ([output.name.lower() for output in input.outputs] for input in self._joined(join))
                names = [name for side in left for name in side]
                found.append([(at, right.index(name)) for at, name in enumerate(names) if name in right])
        return found

    def _joined(self, join: exp.Join) -> list[Input]:
        """The inputs of a join's query, up to its own."""
        inputs = self._lookup.inputs(join.parent_select or join)
        own = {id(node) for node in join.this.walk()}
        return inputs[: max((at for at, input in enumerate(inputs) if id(input.node) in own), default=0) + 1]

    def _using_clause(self, join: exp.Join) -> tuple[int, int]:
        start, end = span(*join.args["using"])
        tokens = tokenize(self.sql, self._dialect)
        using = [token for token in tokens if token.end < start][-2]
        return using.start, next(token.end for token in tokens if token.start >= end) + 1

    def _qualified(self, input: Input, name: exp.Expr) -> str:
        return f"{self._text(input.name)}.{self._text(name)}"

    def _name_of(self, input: Input) -> str:
        if input.table in self._renaming.tables:
            return quote(self._renaming.tables[input.table].name, self._dialect)
        return self._text(input.name)

    def _text(self, name: exp.Expr | None) -> str:
        assert name
        return self.sql[slice(*span(name))]

    def _new_name(self, output: Output) -> str:
        return self._renaming.columns.get(output.stored, output.name) if output.stored else output.name

    def _table_edit(self, parts: list[exp.Expr], old: Table) -> Replacement:
        """The edit of a table's name. Its schema is written again only if that has changed, or shares its quotes."""
        new = self._renaming.tables[old]
        has_moved = new._replace(name=old.name) != old
        is_apart = len(parts) == 1 or span(parts[-2])[1] <= span(parts[-1])[0]
        if is_apart and not (has_moved and (len(parts) > 1 or isinstance(parts[0].parent, exp.Table))):
            return Replacement(*span(parts[-1]), quote(new.name, self._dialect))
        names = [*(part.name for part in parts[: -len(new.parts)]), *new.parts]
        return Replacement(*span(*parts), ".".join(quote(name, self._dialect) for name in names))


def _is_same(old: Reference, new: Reference) -> bool:
    """A name that referred to nothing known may refer to anything now."""
    return not old.targets or [target.place for target in old.targets] == [target.place for target in new.targets]
