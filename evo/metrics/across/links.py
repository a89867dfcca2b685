"""What a name in `by` or `where` is called on each side. Only an equivalence makes two terms one, never a like name."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from evo.errors import EvoError, suggest
from evo.graph.equivalents import equivalences_across, equivalents, has_values, sources_of
from evo.graph.graph import Graph
from evo.metrics.dimensions import find_dimension, without_grain
from evo.metrics.metric_time import is_metric_time
from evo.metrics.part_request import PartRequest
from evo.metrics.terms import find_term, is_metric, terms_named
from evo.ontology.names import Table
from evo.ontology.nodes import Relation


class Link(NamedTuple):
    """One dimension of a request, as each of its parts knows it."""

    heading: str
    names: tuple[str, ...]  # For each part, without the grain.
    terms: tuple[str, ...] = ()  # What those mean.
    grain: str | None = None
    equivalences: tuple[str, ...] = ()  # The ids of those that it rests on.
    asked_as: str = ""

    def name_for(self, position: int) -> str:
        return f"{self.names[position]}__{self.grain}" if self.grain else self.names[position]


def link(parts: Sequence[PartRequest], name: str) -> Link:
    graph = parts[0].compilation.graph
    bare, grain = (name, None) if name in graph.terms else without_grain(name)
    if all(is_metric_time(part.compilation, name, part.table) for part in parts):
        return Link(name, (bare,) * len(parts), grain=grain, asked_as=name)
    found: dict[tuple[str, ...], Link] = {}
    refusals: list[EvoError] = []
    for term in _meanings(parts, bare):
        try:
            linked = link_of_term(parts, term, bare)
            found.setdefault(linked.terms, linked)
        except EvoError as error:
            refusals.append(error)
    if len(found) > 1:
        raise EvoError(f"Several terms are called `{name}`.", suggest(name, (each.heading for each in found.values())))
    if not found:
        raise refusals[0]
    (linked,) = found.values()
    return linked._replace(heading=name if grain else linked.heading, grain=grain, asked_as=name)


def link_of_term(parts: Sequence[PartRequest], term: str, spelt: str = "") -> Link:
    """`spelt` is kept for the parts to which it means this term, since it may spell out their joins."""
    graph = parts[0].compilation.graph
    if is_metric(graph, term):
        raise EvoError(f"`{term}` is aggregated, so nothing can be grouped by it.", "Group by a dimension.")
    if not has_values(graph, term):
        raise EvoError(f"Sources cannot be joined on `{term}`, which is no column.", "Name a dimension.")
    chains = equivalents(graph, term)
    terms = [_own_term(part, term, list(chains)) for part in parts]
    names = (spelt if spelt and _term_called(part, spelt) == own else own for part, own in zip(parts, terms))
    equivalences = dict.fromkeys(id for own in terms for id in chains[own])
    return Link(term, tuple(names), tuple(terms), equivalences=tuple(equivalences))


def _meanings(parts: Sequence[PartRequest], name: str) -> list[str]:
    """The terms that a name may mean to any part. Those that an equivalence or its draft names come first."""
    graph = parts[0].compilation.graph
    terms = [id for part in parts for id in _called(part, name)] or [find_term(graph, name).id]
    relations = (*equivalences_across(graph), *equivalences_across(graph, "draft"))
    linked = {end for relation in relations for end in (relation.from_, relation.to)}
    return sorted(dict.fromkeys(terms), key=lambda id: id not in linked)


def _called(part: PartRequest, name: str) -> list[str]:
    own = _term_called(part, name)
    return [own] if own else terms_named(part.compilation.graph, name, part.table)


def _term_called(part: PartRequest, name: str) -> str:
    with suppress(EvoError):
        return find_dimension(part.compilation.aside(), name, part.table).term
    return ""


def _own_term(part: PartRequest, term: str, same: list[str]) -> str:
    """Within the term's own source it is that term, as in any other request."""
    graph, source = part.compilation.graph, part.table.source
    if source in sources_of(graph, term):
        if not _nearest(part, [term]):
            raise _unreached(part, term, [term])
        return term
    here = [id for id in same if source in sources_of(graph, id)]
    if not here:
        raise _unlinked(part, term, same)
    nearest = _nearest(part, here)
    if not nearest:
        raise _unreached(part, term, here)
    if len(nearest) > 1:
        cause = f"For `{part.aggregate.term}`, `{term}` is the same as several terms: {', '.join(nearest)}."
        raise EvoError(cause, "Name the one that you mean.")
    return nearest[0]


def _nearest(part: PartRequest, terms: list[str]) -> list[str]:
    """Those on the part's table, or else those of which each of its rows has one value, or else those in reach."""
    graph, router, start = part.compilation.graph, part.compilation.router, part.table

    def tables(term: str) -> list[Table]:
        return [table for table in graph.tables_of([term]) if table.source == start.source]

    return (
        [id for id in terms if start in tables(id)]
        or [id for id in terms if any(router.safe_paths(start, table) for table in tables(id))]
        or [id for id in terms if any(router.reaches(start, table) for table in tables(id))]
    )


def _unreached(part: PartRequest, term: str, here: list[str]) -> EvoError:
    goal = part.compilation.graph.tables_of(here)[0]
    cause = f"No known join leads from {part.table}, where `{part.aggregate.term}` is, to {goal}, where `{term}` is"
    cause += "." if here[0] == term else f" `{here[0]}`."
    drafts = part.compilation.router.about_drafts(part.table, goal)
    return EvoError(cause, f"Add the join to the ontology, or ask each source apart.{drafts}")


def _unlinked(part: PartRequest, term: str, same: list[str]) -> EvoError:
    graph, source = part.compilation.graph, part.table.source
    cause = f"`{part.aggregate.term}` is in {source}, and no equivalence says what `{term}` is there."
    return EvoError(cause, _how_to_link(part, term, _drafts(graph, same, source)))


def _drafts(graph: Graph, same: list[str], source: str) -> list[Relation]:
    return [
        draft
        for draft in equivalences_across(graph, "draft")
        if any(near in same and source in sources_of(graph, far) for near, far in _both_ways(draft))
    ]


def _both_ways(relation: Relation) -> tuple[tuple[str, str], ...]:
    return (relation.from_, relation.to), (relation.to, relation.from_)


def _how_to_link(part: PartRequest, term: str, drafts: list[Relation]) -> str:
    locations = part.compilation.served.revision.locations
    lines = []
    for draft in drafts[:3]:
        place = f" in {locations[draft.key].file}:{locations[draft.key].line}" if draft.key in locations else ""
        lines.append(f"The draft `{draft.id}`{place} says that {draft.from_} is {draft.to}. If so, make it active.")
    line = f'- {{id: NAME, type: equivalence, from: "{term}", to: "{part.table.id}.COLUMN"}}'
    return (
        "\n".join(lines) or f"Ask each source apart or, if that one has the same dimension, add to `relations`: {line}"
    )
