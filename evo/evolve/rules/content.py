"""Examples, joins and aliases, from the accepted SQL of `build` questions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from evo.build.joins import measure_join
from evo.evolve.evolver import Case, Signature
from evo.evolve.rules.definitions import habits, suggested_filters
from evo.evolve.rules.workload import Studied, names_for, studied
from evo.ontology.names import Column, Table, make_id
from evo.ontology.nodes import Evidence, Term
from evo.ontology.patch import Patch
from evo.workspace.workload import squeeze

MAX_ALIASED = 30
Pairs = tuple[tuple[Column, Column], ...]


def add_examples(case: Case, signature: Signature) -> Iterator[Patch]:
    """All at once: examples of one source alone would draw other sources' questions to it.

    A draft is never served and so can win no round of its own. It comes with the queries that suggest it.
    """
    yield Patch.put(case.revision.ontology, [*new_examples(case), *suggested_filters(case)])


def add_joins(case: Case, signature: Signature) -> Iterator[Patch]:
    patches = []
    for pairs in sorted({pairs for each in studied(case) for pairs in unknown_joins(case, each)}):
        (one, other), (own, others) = (column.table for column in pairs[0]), zip(*pairs)
        source = case.served.sources[one.source]
        nodes = measure_join(source, one, [column.name for column in own], other, [column.name for column in others])
        patches.append(Patch.put(case.revision.ontology, nodes))
    yield Patch.join(patches)


def add_aliases(case: Case, signature: Signature) -> Iterator[Patch]:
    """Only for what a failed question lacks, and never for a key, which is used for the sake of its table."""
    graph = case.served.graph
    # Questions use these without saying so.
    unsaid = {column for each in studied(case) for pair in each.used.joins for column in pair}
    unsaid |= {column for part in habits(case) for column in part.columns}
    uses: dict[Column | Table, set[int]] = defaultdict(set)
    for position, each in enumerate(studied(case)):
        things: list[Column | Table] = [column for column in each.used.columns if column not in unsaid]
        things += each.used.tables
        for thing in things:
            uses[thing].add(position)
    rarest_first = sorted(uses, key=lambda thing: (len(uses[thing]), isinstance(thing, Table), thing.id))
    missing = [outcome.mark.missing for outcome in signature.outcomes]
    lacked = {thing for m in missing for thing in (*m.tables, *m.columns, *(column.table for column in m.columns))}
    terms: list[Term] = []
    for thing, phrases in names_for(case, {thing: uses[thing] for thing in rarest_first}).items():
        term = graph.table_terms.get(thing) if isinstance(thing, Table) else graph.column_terms.get(thing)
        terms += [replace(term, aliases=(*term.aliases, *phrases))] if term and thing in lacked else []
    yield Patch.put(case.revision.ontology, terms[:MAX_ALIASED])


def new_examples(case: Case) -> list[Evidence]:
    """Those that a person has deleted, or has rejected, are not new."""
    revision = case.revision
    known = {(e.source, squeeze(e.question)) for e in revision.ontology.all(Evidence).values() if e.kind == "example"}
    examples = (
        Evidence(
            id=f"{make_id(q.source)}:example.{q.id}", kind="example", source=q.source, question=q.question, query=q.sql
        )
        for q in (outcome.question for outcome in case.grounded)
        if q.identity not in known
    )
    return [e for e in examples if not revision.ontology.get(e.id) and e.key not in revision.lock.stamps]


def unknown_joins(case: Case, each: Studied) -> list[Pairs]:
    """Conditions between the same two tables are one join on several columns, unless they share a column."""
    graph = case.served.graph
    known = case.served.once("joined", lambda: {frozenset(pair) for edge in graph.edges for pair in edge.pairs})
    between = defaultdict(list)
    for one, other in sorted(each.used.joins):
        between[one.table, other.table].append((one, other))
    joins: list[Pairs] = []
    for (first, second), pairs in between.items():
        distinct = first != second and len({column for pair in pairs for column in pair}) == 2 * len(pairs)
        joins += [tuple(pairs)] if distinct else [(pair,) for pair in pairs]
    return [pairs for pairs in joins if any(frozenset(pair) not in known for pair in pairs)]
