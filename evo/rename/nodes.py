"""A node as it reads after a renaming: its id, its references, the names that it holds, and its SQL."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from evo.errors import QueryError
from evo.ontology.authorship import Lock
from evo.ontology.codec import encode
from evo.ontology.names import Table, root_id
from evo.ontology.nodes import FORMULA_PART, Constraint, Evidence, Mapping, Node, Relation, SavedQuery, Skill, Term
from evo.ontology.ontology import Ontology
from evo.ontology.patch import with_fields
from evo.ontology.skill_rules import NAMED
from evo.rename.renaming import Renaming
from evo.rename.sql import renamed_expression, renamed_query

Fields = dict[str, Any]
_QUOTED_OR_WORD = re.compile(r""""[^"]*"|(?<!\w)'[^']*'|\w+""")


def fields_with_ids(node: Node, new_id: Callable[[str], str]) -> Fields:
    """A node's fields but for its id, with `new_id` applied to each reference."""
    data = {name: value for name, value in encode(node).items() if name != "id"}
    for name in {name.rstrip("_") for name in node.refers} & data.keys():
        data[name] = new_id(data[name]) if isinstance(data[name], str) else [new_id(id) for id in data[name]]
    if isinstance(node, Term) and node.formula:
        data["formula"] = FORMULA_PART.sub(lambda part: f"{{{new_id(part[1])}}}", node.formula)
    if isinstance(node, Term) and node.time:
        data["time"] = new_id(node.time)
    if isinstance(node, Constraint) and node.calendar and node.calendar.time_spine:
        data["calendar"] = data["calendar"] | {"time_spine": new_id(node.calendar.time_spine)}
    return data


class NodeRenamer:
    def __init__(self, renaming: Renaming, ontology: Ontology, lock: Lock, new_id: Callable[[str], str]) -> None:
        self._renaming, self._ontology, self._lock, self._new_id = renaming, ontology, lock, new_id
        self._by_id = {table.id: table for table in (*renaming.after.columns, *renaming.before.columns)}
        self.failures: list[tuple[Node, str, str]] = []  # Each field of SQL that was left as it was, with the reason.

    def renamed(self, node: Node) -> Node:
        data = encode(node)
        changes = {name: value for name, value in self._changes(node).items() if value != data.get(name)}
        if node.before_round:
            known = len(self.failures)
            earlier = self._changes(with_fields(node, node.before_round))
            changes["before_round"] = {name: earlier.get(name, value) for name, value in node.before_round.items()}
            del self.failures[known:]
        return with_fields(node, changes) if changes else node

    def table_of(self, node: Node) -> Table | None:
        """The table, by its old name, whose columns a node's bare names are. None if it is in another source."""
        if isinstance(node, Mapping):
            return self._find(node.place)
        if not isinstance(node, Constraint):
            return self._table_behind([node.id])
        behind = self._table_behind(list(node.applies_to))
        if node.table:
            source = node.source or (behind.source if behind else "")
            return self._find(Table(source, node.table, node.schema, node.catalog))
        return behind

    def _changes(self, node: Node) -> Fields:
        changes = fields_with_ids(node, self._new_id)
        if node.layer == "content":
            changes["id"] = self._new_id(node.id)
        if node.live and node.live.contradicts:
            changes["live"] = encode(replace(node.live, contradicts=tuple(map(self._new_id, node.live.contradicts))))
        return changes | {name: value for name, value in self._names(node) if value}

    def _names(self, node: Node) -> Iterator[tuple[str, Any]]:
        """The fields that hold the names of tables and columns."""
        column_name = self._renaming.column_name
        match node:
            case Evidence() if node.source == self._renaming.source:
                yield "query", self._sql(node, "query")
            case SavedQuery() if node.source == self._renaming.source:
                yield "sql", self._sql(node, "sql")
            case Skill():
                yield "steps", NAMED.sub(lambda named: f"`{self._new_id(named[1])}`", node.steps)
            case Term() if node.time and not self._ontology.get(node.time):
                yield "time", column_name(self.table_of(node), node.time)
            case Relation() if node.join:
                join = encode(node.join)
                for name, term in (("from_columns", node.from_), ("to_columns", node.to)):
                    join[name] = [column_name(self._table_behind([term]), column) for column in join[name]]
                yield "join", join
            case Mapping() if table := self.table_of(node):
                yield from self._place(node, table)
                yield "column", column_name(table, node.column)
                yield "expression", self._sql(node, "expression", table)
            case Constraint() if table := self.table_of(node):
                yield from self._place(node, table)
                for name in ("columns", "per", "valid"):
                    yield name, [column_name(table, column) for column in getattr(node, name)]
                yield "filter", self._sql(node, "filter", table)
                yield "written_as", self._sql(node, "written_as", table)
                if node.mined and self._lock.writers(node)["statement"] != "person":
                    yield "statement", self._reworded(node.statement, table)

    def _place(self, node: Mapping | Constraint, table: Table) -> Iterator[tuple[str, str]]:
        if node.table and (new := self._renaming.tables.get(table)):
            yield "table", new.name
            yield "schema", node.schema if new.schema == table.schema else new.schema
            yield "catalog", node.catalog if new.catalog == table.catalog else new.catalog

    def _sql(self, node: Node, name: str, table: Table | None = None) -> str:
        sql = getattr(node, name)
        if not sql:
            return ""
        try:
            return renamed_expression(sql, table, self._renaming) if table else renamed_query(sql, self._renaming)
        except QueryError as error:
            self.failures.append((node, name, error.cause))
            return sql

    def _reworded(self, statement: str, table: Table) -> str:
        """A statement that the miner wrote about a table. What it quotes is a value or a question, and stays."""
        names = {column.name: new for column, new in self._renaming.columns.items() if column.table == table}
        names = {old.name: new.name for old, new in self._renaming.tables.items()} | names
        return _QUOTED_OR_WORD.sub(lambda word: names.get(word[0], word[0]), statement)

    def _find(self, place: Table) -> Table | None:
        is_here = place.source == self._renaming.source
        return self._renaming.find(place.name, place.schema, place.catalog) if is_here else None

    def _table_behind(self, ids: list[str]) -> Table | None:
        """The table of the first of these terms and mappings that has one, whatever their status."""
        for id in ids:  # The list grows as formulas are opened.
            node = self._ontology.get(id)
            for mapping in (node, *self._ontology.referrers.get(id, ())):
                if isinstance(mapping, Mapping) and mapping.table and id in (mapping.id, mapping.term):
                    return self._find(mapping.place)
            # A probe that found the name gone has taken the term's mapping.
            if table := self._by_id.get(root_id(id)) or self._by_id.get(root_id(id).rpartition(".")[0]):
                return self._find(table)
            if isinstance(node, Term):
                ids += [part for part in FORMULA_PART.findall(node.formula) if part not in ids]
        return None
