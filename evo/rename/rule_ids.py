"""The ids of mined rules end in a digest of their SQL. They must follow it, or a rule that was refused would return."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from evo.errors import QueryError
from evo.learn.rule import rule_suffix
from evo.ontology.names import Column, root_id
from evo.rename.renaming import Renaming
from evo.rename.sql import renamed_expression
from evo.sql.analysis import Analysis
from evo.sql.fragments import Fragment, fragments
from evo.sql.reader import analyze, analyze_filter
from evo.sql.write import written


class RuleIds:
    def __init__(self, renaming: Renaming, ids: Iterable[str], queries: Iterable[str]) -> None:
        """`queries` hold the SQL that the rules with these ids may have been mined from."""
        self._renaming = renaming
        self._wanted = {_suffix_of(role) for id in ids for role in id.split(":")[1:]}
        self._suffixes: dict[str, str] = {}
        for sql in queries:
            self._suffixes.update(self._of_query(analyze(sql, renaming.before)))

    def id(self, old: str) -> str:
        root, *roles = self._renaming.id(old).split(":")
        return ":".join([root, *(self._role(root_id(old), role) for role in roles)])

    def _role(self, owner: str, role: str) -> str:
        kind, suffix = role.partition(".")[0], _suffix_of(role)
        if kind.removeprefix("logged_") == "count":
            for column, name in self._renaming.columns.items():
                if owner in (column.table.id, column.id) and suffix == rule_suffix(column.name):
                    return kind + rule_suffix(name)
        return kind + self._suffixes.get(suffix, suffix)

    def _of_query(self, analysis: Analysis) -> Iterator[tuple[str, str]]:
        for test in fragments(analysis).values():
            old = rule_suffix(test.columns[0].name, test.key)
            if test.kind == "filter" and old in self._wanted and old not in self._suffixes:
                with suppress(QueryError):
                    yield from ((old, new) for new in self._of_test(test))
        for join in analysis.joins:
            columns = {column for condition in join.conditions for column in condition.columns}
            renamed = set(map(self._renaming.column, columns))
            for table in {column.table for column in columns}:
                yield _of_join(table.name, columns), _of_join(self._renaming.table(table).name, renamed)

    def _of_test(self, test: Fragment) -> Iterator[str]:
        renaming, table = self._renaming, test.columns[0].table
        sql = renamed_expression(written(test.tree.copy(), renaming.after.dialect), table, renaming)
        for new in analyze_filter(sql, renaming.table(table), renaming.after)[:1]:
            if new.columns:
                yield rule_suffix(new.columns[0].name, new.key)


def _suffix_of(role: str) -> str:
    return "".join(role.partition(".")[1:])


def _of_join(partner: str, columns: set[Column]) -> str:
    return rule_suffix(partner, " ".join(sorted(map(str, columns))))
