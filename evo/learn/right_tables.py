"""Which of several like tables the team reads."""

import re
from collections import defaultdict
from collections.abc import Iterator

from evo.graph.layer_names import Layer, named_layer
from evo.learn.corpus import Corpus
from evo.learn.queries import Support, TeamQuery
from evo.learn.rule import MinedRule, rule_id, supported
from evo.ontology.names import Role, Table, part_id
from evo.ontology.nodes import Constraint
from evo.probe.copies import marks_a_copy
from evo.text.identifiers import subject, words
from evo.text.words import stems

ALIKE = 0.6  # The share of their columns that two tables must have in common.
COPIED = 0.3  # The share of rows that shows a copy, where the names do not.
_PERIOD = re.compile(r"(19|20)\d\d\d*|[qh]\d")


def right_tables(corpus: Corpus) -> Iterator[MinedRule]:
    holding = defaultdict(list)
    for table, names in corpus.catalog.columns.items():
        for name in names:
            holding[name.lower()].append(table)
    for table, following in corpus.queries_by_table.items():
        near = {other for name in corpus.catalog.columns[table] for other in holding[name.lower()]} - {table}
        copies = [other for other in sorted(near) if corpus.term_of(other) and _is_copy(corpus, table, other)]
        if not copies:
            continue
        against = {
            query
            for copy in copies
            for query in corpus.queries_by_table.get(copy, ())
            if not _asks_for(query, copy, table)
        }
        support = Support([q for q in following if q not in against], [q for q in corpus.queries if q in against])
        if support.is_likely:
            term = corpus.term_of(table)
            node = Constraint(
                id=rule_id(term, "right_table", support),
                kind="right_table",
                applies_to=(term,),
                statement=f"Use {table}, not {' or '.join(map(str, copies))}.",
                instead_of=tuple(map(corpus.term_of, copies)),
            )
            doubt = support.doubt()
            if following[0].is_logged and _is_an_early_layer(corpus, table, copies):
                doubt = f"{table} looks like an early layer, and a log also holds the jobs that read those."
            yield MinedRule(supported(node, "table", support, doubt), support, keys=frozenset([f"table {table}"]))


def _is_an_early_layer(corpus: Corpus, table: Table, copies: list[Table]) -> bool:
    """Whether the table has a curated form, or its name puts it before one of its copies."""
    layer = named_layer(table)
    is_named_so = layer < Layer.PLAIN and any(named_layer(copy) > layer for copy in copies)
    return is_named_so or part_id(corpus.term_of(table), Role.LAYER) in corpus.graph.relations


def _is_copy(corpus: Corpus, table: Table, other: Table) -> bool:
    """Whether `other` copies the table, by its columns and by its name or its rows. A shard of a year is no copy."""
    own, theirs = ({name.lower() for name in corpus.catalog.columns[each]} for each in (table, other))
    if len(own & theirs) < max(3, ALIKE * len(own | theirs)):
        return False
    differing = set(subject(table.name)) ^ set(subject(other.name))
    if any(_PERIOD.fullmatch(word) for word in differing):
        return False
    if all(map(marks_a_copy, differing)) and (differing or table.name != other.name):
        return True
    shared = [name for name in corpus.catalog.columns[table] if name.lower() in theirs]
    related = not set(words(table.name)).isdisjoint(words(other.name)) or len(shared) >= 6
    return related and corpus.measures.share_copied(other, table, shared[:3]) >= COPIED


def _asks_for(query: TeamQuery, copy: Table, table: Table) -> bool:
    """Whether the question names what tells the copy apart, as "archived orders" does."""
    return not (set(stems(str(copy))) - set(stems(str(table)))).isdisjoint(stems(query.question))
