"""The joins that the team's queries use and the probe did not find, and what a join needs beside its keys."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from evo.learn.corpus import Corpus
from evo.learn.queries import Support, TeamQuery
from evo.learn.rule import MinedRule, rule_id, supported
from evo.ontology.names import Column, Table
from evo.ontology.nodes import Constraint, Relation
from evo.sql.analysis import Condition, QueryJoin

Pairs = tuple[tuple[Column, Column], ...]


def joins(corpus: Corpus) -> Iterator[MinedRule]:
    yield from new_joins(corpus)
    for pairs, uses in sorted(_uses(corpus).items()):
        yield from _further_conditions(corpus, pairs, uses)


def new_joins(corpus: Corpus) -> Iterator[MinedRule]:
    known = {frozenset(pair) for edge in corpus.graph.edges for pair in edge.pairs}
    for pairs, uses in sorted(_uses(corpus).items()):
        if any(frozenset(pair) not in known for pair in pairs):
            yield from _new_join(corpus, pairs, Support(list(uses)))


def _uses(corpus: Corpus) -> dict[Pairs, dict[TeamQuery, QueryJoin]]:
    """The queries that use each join. All the equalities between two tables of a query are one join."""
    found: dict[Pairs, dict[TeamQuery, QueryJoin]] = defaultdict(dict)
    for query in corpus.queries:
        for join in query.analysis.joins:
            stored = [(one.stored, other.stored) for one, other in join.pairs]
            pairs = [(a, b) for a, b in stored if a and b and a != b and corpus.term_of(a) and corpus.term_of(b)]
            turned = [(b, a) for a, b in pairs]
            if pairs and len({(a.table, b.table) for a, b in pairs}) == 1:
                found[min(tuple(sorted(pairs)), tuple(sorted(turned)))].setdefault(query, join)
    return found


def _new_join(corpus: Corpus, pairs: Pairs, support: Support) -> Iterator[MinedRule]:
    """A relation for a join that the data bears out. One accepted query is enough, but a log must show it twice."""
    is_logged = support.following[0].is_logged
    if is_logged and sum(query.runs for query in support.following) < 2:
        return
    if not (measured := corpus.measures.join(pairs)):
        return
    relation, evidence = measured
    assert isinstance(relation, Relation)
    if (probed := corpus.graph.ontology.get(relation.id)) and probed.status == "rejected":
        return
    # The probe may hold this join as a draft. That node stays the probe's, which would else write it back.
    id = relation.id.replace(":join.", ":logged_join." if is_logged else ":used_join.")
    relation = replace(relation, id=id, evidence=(f"{id}:matches",))
    node = supported(relation, "join", support, support.doubt() if is_logged else "")
    yield MinedRule(node, support, parts=(replace(evidence, id=f"{id}:matches"),))


def _further_conditions(corpus: Corpus, pairs: Pairs, uses: dict[TeamQuery, QueryJoin]) -> Iterator[MinedRule]:
    """Tests of both tables that come with the join, such as the month of a rate or the dates of a version."""
    tests: dict[frozenset[Column], dict[TeamQuery, list[Condition]]] = defaultdict(dict)
    for query, join in uses.items():
        if join.conditions and all(ref.stored for test in join.conditions for ref in test.refs):
            tests[frozenset(column for test in join.conditions for column in test.columns)][query] = [*join.conditions]
    ends = pairs[0][0].table, pairs[0][1].table
    for columns, written in sorted(tests.items(), key=lambda pair: sorted(pair[0])):
        support = Support(list(written), [query for query in uses if query not in written])
        if ends[0] == ends[1] or not support.is_likely or _is_called_for(corpus, support, columns):
            continue
        table, partner = _narrowed_first(corpus, ends)
        first = _usual_spelling(written)
        keys = frozenset(test.key for test in first)
        term = corpus.term_of(table)
        node = Constraint(
            id=rule_id(term, "join_condition", support, partner.name, " ".join(sorted(map(str, columns)))),
            kind="join_condition",
            applies_to=(term,),
            statement=f"Join {table} to {partner} only with this condition.",
            filter=" AND ".join(corpus.spelling([test.tree], None) for test in first),
            columns=tuple(sorted(column.name for pair in pairs for column in pair if column.table == table)),
            joined_to=(corpus.term_of(partner),),
        )
        head = supported(node, "join", support, support.doubt())
        yield MinedRule(
            head, support, keys=keys, trees=tuple(test.tree for test in first), columns=tuple(sorted(columns))
        )


def _is_called_for(corpus: Corpus, support: Support, columns: frozenset[Column]) -> bool:
    """Whether a further test is a filter that a phrase asks for. It can be, where the join is through a key."""
    edges = (edge for column in columns for edge in corpus.graph.edges_at.get(column.table, ()))
    between = [edge for edge in edges if {edge.from_table, edge.to_table} == {column.table for column in columns}]
    return any(edge.cardinality != "many_to_many" for edge in between) and bool(
        corpus.phrases.predicting(support.following, columns)
    )


def _narrowed_first(corpus: Corpus, ends: tuple[Table, Table]) -> tuple[Table, Table]:
    """The join's two tables, with the one that owns the condition first. That is the one that fewer queries read."""
    first, second = sorted(ends, key=lambda table: (len(corpus.queries_by_table.get(table, ())), table))
    return first, second


def _usual_spelling(written: dict[TeamQuery, list[Condition]]) -> list[Condition]:
    by_keys: dict[frozenset[str], list[list[Condition]]] = defaultdict(list)
    for tests in written.values():
        by_keys[frozenset(test.key for test in tests)].append(tests)
    return max(by_keys.values(), key=len)[0]
