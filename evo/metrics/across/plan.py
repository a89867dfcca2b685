"""From a request that no one source can answer to a query for each source."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from evo.errors import EvoError
from evo.graph.equivalents import sources_of
from evo.graph.graph import Graph
from evo.graph.served import Served
from evo.metrics.account import Account
from evo.metrics.across.cadence import cadence_of
from evo.metrics.across.formulas import Piece, SpanningReader, leaves_of, pieces_of, refuse_foreign_filters, source_of
from evo.metrics.across.links import Link, link
from evo.metrics.across.periods import check_same_span, check_whole_periods, dates_of, share_calendar
from evo.metrics.compilation import Compilation
from evo.metrics.compiler import Compiled, Wanted, aggregated, along_via, reading_alike, refuse_mismatches, wanted_by
from evo.metrics.dimensions import find_dimension, without_grain
from evo.metrics.formulas import Formula, Leaf, formula_sql
from evo.metrics.part_request import PartRequest
from evo.metrics.request import MetricRequest, coarsest
from evo.metrics.shards import families_read
from evo.metrics.snapshots import warn_of_mixed_dates
from evo.metrics.stack import Part, Stack
from evo.metrics.stored_dates import holds_dates
from evo.metrics.terms import mapped_parts, shared_sources
from evo.ontology.nodes import FORMULA_PART
from evo.sql.build import laid_out


@dataclass(frozen=True)
class Side:
    """One source's query. Its columns are d1, d2 and so on for the groups, and then one for each piece."""

    compiled: Compiled
    pieces: dict[str, Piece]  # By the name of its column.
    parts: list[PartRequest]


@dataclass(frozen=True)
class Plan:
    wanted: Wanted
    formulas: dict[str, Formula]
    groups: list[Link]
    sides: list[Side]
    account: Account  # What is to be said of the whole.

    @property
    def parts(self) -> list[PartRequest]:
        return [part for side in self.sides for part in side.parts]

    @property
    def stand_ins(self) -> list[str]:
        """Names for the sides' tables, where they are not run."""
        return [f"side{position + 1}" for position in range(len(self.sides))]

    @property
    def columns(self) -> list[str]:
        return [*(group.heading for group in self.groups), *self.wanted.asked]


def spans_sources(served: Served, request: MetricRequest) -> bool:
    """Whether no one source holds the metrics, or a dimension is named as only other sources know it."""
    if len(served.config.sources) < 2:
        return False
    graph = served.graph
    wanted = wanted_by(graph, request)
    ids = [id for formula in wanted.computed for id in FORMULA_PART.findall(formula)]
    homes = set.intersection(*(shared_sources(graph, [part]) for id in ids for part in mapped_parts(graph, id)))
    named = (sources for sources in _sources_named(graph, wanted.request) if sources)
    return not homes or any(homes.isdisjoint(sources) for sources in named)


def plan_across(served: Served, request: MetricRequest) -> Plan:
    return along_via(served, request, _plan)


def _sources_named(graph: Graph, request: MetricRequest) -> Iterator[set[str]]:
    """For each name in `by` and `where`, the sources that have a term or a mapping of that name."""
    for name in (*request.by, *(where.term for where in request.where)):
        bare = name if name in graph.terms else without_grain(name)[0]
        terms = [bare] if bare in graph.terms else graph.terms_called(bare)
        sources = {source for id in terms for source in sources_of(graph, id)}
        yield sources and sources | {mapping.source for mapping in graph.mappings.values() if bare in mapping.names}


def _plan(served: Served, request: MetricRequest, insisted: Collection[str]) -> tuple[Plan, list[str]]:
    """The plan, and the names in `via` that no side's paths pass."""
    wanted, account = wanted_by(served.graph, request), Account()
    formulas = _read(served.graph, wanted)
    leaves = list(dict.fromkeys(leaf for formula in formulas.values() for leaf in formula.leaves()))
    refuse_foreign_filters(leaves, list(request.lift))
    compilations: dict[str, Compilation] = {}
    unnamed: list[PartRequest] = []
    for source in dict.fromkeys(map(source_of, leaves)):
        own = [leaf for leaf in leaves if source_of(leaf) == source]
        compilation = compilations[source] = Compilation(served, source, wanted.request, insisted)
        compilation.families = families_read(compilation, (leaf.aggregate for leaf in own))
        unnamed += [PartRequest(compilation, alike) for alike in reading_alike(own)]
    disputed = share_calendar(list(compilations.values()))
    groups, requests = _in_own_names(unnamed, wanted, account)
    if disputed and any(dates_of(part) or part.shifts for part in requests):
        cause = f"The calendars of {' and '.join(compilations)} disagree on `{disputed[0]}`, so their periods differ."
        raise EvoError(cause, "Make them agree, or ask each source apart.")
    refuse_mismatches(wanted.request, requests)
    for where, _ in wanted.totals:
        account.say("Filters", f"{where.term} {where.op} {where.value}")
    if len(compilations) > 1:
        check_whole_periods(requests, account)
    parts = aggregated(requests)
    for compilation in compilations.values():
        warn_of_mixed_dates(compilation, formulas)
    if len(compilations) > 1:
        check_same_span(requests, account)
    pieces: list[Piece] = []
    for piece in (piece for formula in formulas.values() for piece in pieces_of(formula)):
        if piece not in pieces:
            pieces.append(piece)
    columns = {f"m{position + 1}": piece for position, piece in enumerate(pieces)}
    sides = [_side([part for part in parts if part.request.table.source == source], columns) for source in compilations]
    ignored = [name for name in request.via if all(name in each.router.ignored for each in compilations.values())]
    return Plan(wanted, formulas, groups, sides, account), ignored


def _read(graph: Graph, wanted: Wanted) -> dict[str, Formula]:
    ids = (id for formula in wanted.computed for id in FORMULA_PART.findall(formula))
    homes = [sources_of(graph, part) for id in ids for part in mapped_parts(graph, id)]
    needed = tuple(source for sources in homes if len(sources) == 1 for source in sources)
    reader = SpanningReader(graph, "", filled=wanted.request.fill, preferred=needed)
    owners = {formula: heading for heading, formula in wanted.asked.items()}
    return {formula: reader.read(formula, owners.get(formula, formula)) for formula in wanted.computed}


def _in_own_names(parts: list[PartRequest], wanted: Wanted, account: Account) -> tuple[list[Link], list[PartRequest]]:
    """The groups, and each part with the request in the names of its own source."""
    request = wanted.request
    groups = list({each.heading: each for each in (link(parts, name) for name in request.by)}.values())
    conditions = [link(parts, where.term) for where in request.where]
    for each in (each for each in (*groups, *conditions) if each.equivalences):
        same = " is ".join(dict.fromkeys(each.terms if each.grain else (each.heading, *each.terms)))
        account.say("Joins", f"{same}, by {', '.join(each.equivalences)}")

    def named(links: list[Link]) -> list[PartRequest]:
        renamed = []
        for at, part in enumerate(parts):
            by = [each.name_for(at) for each in links]
            where = [replace(test, term=each.name_for(at)) for test, each in zip(request.where, conditions)]
            own = replace(request, by=by, where=where, time=[name for name in request.time if _has(part, name)])
            renamed.append(PartRequest(part.compilation.with_request(own), part.leaves))
        return renamed

    uncut = named(groups)
    groups = [_with_grain(group, [(part, at) for part in uncut], wanted) for at, group in enumerate(groups)]
    renamed = named(groups)
    for at, test in enumerate(request.where):
        if not any(part.as_of_conditions for part in renamed):
            _refuse_dates_on_one_side(test.term, {part: part.restrictions[at].is_on_time for part in renamed})
    return groups, renamed


def _has(part: PartRequest, name: str) -> bool:
    with suppress(EvoError):
        return bool(find_dimension(part.compilation.aside(), name, part.table))
    return False


def _with_grain(group: Link, places: list[tuple[PartRequest, int]], wanted: Wanted) -> Link:
    """Dates are always cut, so that all sides give them in one form. With no grain asked, it is the coarsest side's."""
    dimensions = {part: part.dimension(part.compilation.request.by[at]) for part, at in places}
    dated = {part: holds_dates(part.compilation, dimension) for part, dimension in dimensions.items()}
    _refuse_dates_on_one_side(group.heading, dated)
    if not any(dated.values()) or group.grain or wanted.request.grain:
        return group
    graph = places[0][0].compilation.graph
    usual = [graph.terms[id].grain or "day" for formula in wanted.computed for id in FORMULA_PART.findall(formula)]
    return group._replace(grain=coarsest([*usual, *(cadence_of(*each).grain for each in dimensions.items())]))


def _refuse_dates_on_one_side(name: str, dated: dict[PartRequest, bool]) -> None:
    sources = {is_dated: part.table.source for part, is_dated in dated.items()}
    if len(sources) > 1:
        cause = f"`{name}` holds dates in {sources[True]}, and none that can be read in {sources[False]}."
        raise EvoError(cause, "There, map a term whose expression converts it to a date, and make that the equivalent.")


def _side(parts: list[Part], columns: dict[str, Piece]) -> Side:
    compilation = parts[0].request.compilation
    pieces = {name: piece for name, piece in columns.items() if source_of(piece) == compilation.source}
    stack = Stack(compilation, parts)
    whole = stack.whole()
    outputs = {f"d{position + 1}": group for position, group in enumerate(whole.groups)}
    for name, piece in pieces.items():
        if isinstance(piece, Leaf):
            outputs[name] = whole.values[piece]
        else:
            outputs[name] = formula_sql(piece, compilation.dialect, whole.values, stack.has_rows)
    query = whole.select([compilation.named(output, name) for name, output in outputs.items()])
    sql = laid_out(compilation.with_ctes(query), compilation.dialect)
    terms = [leaf.aggregate.term for piece in pieces.values() for leaf in leaves_of(piece)]
    terms += [dimension.term for part in parts for dimension in part.request.dimensions]
    account, applied = compilation.account, compilation.applied
    for filter in applied.filters:
        account.say("Filters", filter)
    compiled = Compiled(compilation.source, sql, list(outputs), terms, applied.notes(), account)
    return Side(compiled, pieces, [part.request for part in parts])
