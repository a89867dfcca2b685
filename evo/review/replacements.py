"""Rules and terms that go with no loss, because others that are served say the same."""

from collections.abc import Iterable
from functools import cached_property

from evo.graph.counting import filters_from_afar
from evo.graph.graph import Graph
from evo.graph.requirements import required_filters, table_filters
from evo.ontology.names import Table
from evo.ontology.nodes import Constraint, Mapping, Node, Term
from evo.sql.reader import analyze_expression, analyze_filter

# One condition of a filter: its table, its canonical SQL, and the joins by which it is reached.
Test = tuple[Table, str, tuple[str, ...]]
COUNTING = {"time", "grain", "via", "fill_nulls", "fill_periods", "metricflow"}  # Fields of a term.


class Replacements:
    def __init__(self, old: Graph, new: Graph) -> None:
        self._old, self._new = _Filters(old), _Filters(new)

    def of(self, node: Node) -> tuple[str, ...]:
        """The ids of the served nodes that do all that this old one did. Empty if they do less."""
        if isinstance(node, Constraint) and node.kind == "required_filter":
            return self._of_filter(node)
        if isinstance(node, Mapping) and node.expression and node.term not in self._new.graph.terms:
            return self._of_term(node.term)
        return self._of_term(node.id) if isinstance(node, Term) else ()

    def _of_filter(self, rule: Constraint) -> tuple[str, ...]:
        table = self._old.graph.filter_table(rule)
        if not table or not (tests := self._old.tests([(rule, table)])):
            return ()
        # For each place where it held, the conditions that hold there now.
        places = [self._now_for(target) for target in rule.applies_to] or [self._new.of_table(table)]
        if rule.everywhere:
            places.append({test: other for test, other in self._new.of_table(table).items() if other.everywhere})
        if not all(tests.keys() <= place.keys() for place in places):
            return ()
        return tuple(sorted({place[test].id for place in places for test in tests}))

    def _now_for(self, target: str) -> dict[Test, Constraint]:
        heirs = (target,) if target in self._new.graph.terms else self._of_term(target)
        return self._new.of_term(heirs[0]) if heirs else {}

    def _of_term(self, id: str) -> tuple[str, ...]:
        """The term that answers to the same names and gives the same numbers."""
        old, new = self._old, self._new
        term = old.graph.terms.get(id)
        if not term or not (sql := old.sql_of(id)):
            return ()
        for other in new.graph.terms.values():
            if other.kind != term.kind or not _names(term) <= _names(other) or new.sql_of(other.id) != sql:
                continue
            # A date where there was none changes no number that could be had before.
            fields = (name for name in COUNTING if name != "time" or term.time)
            counts_alike = all(getattr(term, name) == getattr(other, name) for name in fields)
            if counts_alike and old.of_term(id).keys() == new.of_term(other.id).keys():
                return (other.id,)
        return ()


class _Filters:
    """The conditions that one side requires, each with its rule."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def tests(self, filters: Iterable[tuple[Constraint, Table]]) -> dict[Test, Constraint]:
        return {
            (table, test.key, rule.via): rule
            for rule, table in filters
            if not rule.when
            for test in analyze_filter(rule.filter, table, self.graph.catalog(table.source))
        }

    def of_table(self, table: Table) -> dict[Test, Constraint]:
        reaching = (rule for rule in self._from_afar.get(table, ()) if rule.kind == "required_filter")
        far = [(rule, home) for rule in reaching if (home := self.graph.filter_table(rule))]
        return self.tests([*table_filters(self.graph, table), *far])

    def of_term(self, id: str) -> dict[Test, Constraint]:
        """Its own and its table's. Empty unless it is on one table."""
        tables = {self.graph.table_of(mapping) for mapping in self.graph.mappings_of(id) if mapping.table}
        if len(tables) != 1:
            return {}
        table = tables.pop()
        return self.of_table(table) | self.tests(required_filters(self.graph, id, table))

    def sql_of(self, id: str) -> set[tuple[Table, str]]:
        """Each expression of a term in canonical form, with its table."""
        graph = self.graph
        own = ((m.expression, graph.table_of(m)) for m in graph.mappings_of(id) if m.expression)
        return {(table, analyze_expression(sql, table, graph.catalog(table.source)).key or sql) for sql, table in own}

    @cached_property
    def _from_afar(self) -> dict[Table, list[Constraint]]:
        return filters_from_afar(self.graph)


def _names(term: Term) -> set[str]:
    return {name.casefold() for name in (term.name, *term.aliases)}
