"""The rules that an ontology has from other hands, so that the miner does not say them again."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from evo.graph.graph import Graph
from evo.graph.requirements import table_filters
from evo.learn.rule import MinedRule, counterpart_id, finding
from evo.ontology.authorship import Lock
from evo.ontology.nodes import Constraint, Mapping, Term
from evo.sql.analysis import Condition
from evo.sql.canonical import without_constants
from evo.sql.conditions import conjuncts
from evo.sql.reader import analyze_expression, analyze_filter
from evo.text.words import stems


class Known:
    def __init__(self, graph: Graph, lock: Lock) -> None:
        self._graph, self._lock = graph, lock

    def lacking(self, rules: Iterable[MinedRule]) -> Iterator[MinedRule]:
        """The rules that are new, and a finding for each word that is defined otherwise than the queries have it."""
        rules = list(rules)
        known = {rule.node.id for rule in rules if self.has(rule)}
        gone = {rule.node.id for rule in rules if rule.node.id in known and not self._graph.node(rule.node.id)}
        for rule in rules:
            if rule.node.id in known:
                yield from self._disagreements(rule)
            elif not any(target in gone for _, target, _ in rule.node.references()):
                yield rule

    def has(self, rule: MinedRule) -> bool:
        node = rule.node
        if isinstance(node, Term):
            return stems(node.name) in self._names or rule.keys in self._definitions
        if isinstance(node, Constraint) and node.filter:
            return rule.keys <= self._filters
        # A log and accepted SQL may show the same rule, each under an id of its own.
        other_id = counterpart_id(node.id)
        other = self._graph.constraints.get(other_id)
        return other is not None and isinstance(node, Constraint) and _gist(other) == _gist(node)

    def _disagreements(self, rule: MinedRule) -> Iterator[MinedRule]:
        """Only another constant in the same SQL counts: two ways to write one thing cannot be told from two things."""
        node, shape = rule.node, frozenset(map(without_constants, rule.keys))
        if not isinstance(node, Term) or not rule.is_active:
            return
        mined = next(part for part in rule.parts if isinstance(part, Mapping))
        for term in (term for term in self._defined if stems(node.name) in map(stems, (term.name, *term.aliases))):
            for mapping, forms in self._forms_of(term):
                if rule.keys not in forms and any(shape == frozenset(map(without_constants, keys)) for keys in forms):
                    statement = (
                        f'For "{node.name}", {rule.support.follow} accepted queries use `{mined.expression}`, '
                        f"but `{term.id}` is defined as `{mapping.expression}`."
                    )
                    yield finding(f"{node.id}:differs", statement, (term.id,), mapping.source, rule.support)

    @cached_property
    def _filters(self) -> set[str]:
        graph, keys = self._graph, set()
        required = [pair for table in graph.table_terms for pair in table_filters(graph, table)]
        required += [(rule, table) for rule, table, _ in graph.join_conditions]
        for rule, table in required:
            keys |= {test.key for test in analyze_filter(rule.filter, table, graph.catalog(table.source))}
        return keys

    @cached_property
    def _defined(self) -> list[Term]:
        """A probe's own terms are left out: it names them after the schema, and not in the team's words."""
        graph = self._graph
        terms = (t for t in graph.terms.values() if t.formula or any(m.expression for m in graph.mappings_of(t.id)))
        return [term for term in terms if self._lock.creator(term.key) != "probe"]

    @cached_property
    def _names(self) -> set[tuple[str, ...]]:
        return {stems(name) for term in self._defined for name in (term.name, *term.aliases)}

    @cached_property
    def _definitions(self) -> set[frozenset[str]]:
        return {keys for term in self._defined for _, forms in self._forms_of(term) for keys in forms}

    def _forms_of(self, term: Term) -> Iterator[tuple[Mapping, list[frozenset[str]]]]:
        """Each expression of a term in canonical form: whole, and as the tests that it is made of."""
        graph = self._graph
        for mapping in (mapping for mapping in graph.mappings_of(term.id) if mapping.expression):
            analysis = analyze_expression(mapping.expression, graph.table_of(mapping), graph.catalog(mapping.source))
            for output in (output for select in analysis.selects[:1] for output in select.outputs):
                tests = frozenset(Condition(test).key for test in conjuncts(output.tree.copy()))
                yield mapping, [frozenset([output.key]), tests]


def _gist(rule: Constraint) -> tuple[str, str]:
    """Without what only questions can add, such as the one that shows it."""
    sql = rule.written_as if rule.mined and rule.mined.kind == "unit" else ""
    return re.split(r", (?:and is|as in|for) |\.(?: |$)", rule.statement)[0], sql
