"""The values that the sides are joined on. They match only if they are equal, and what does not match is said."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

from evo.errors import EvoError, QueryError
from evo.graph.equivalents import equivalences_across
from evo.metrics.across.links import link_of_term
from evo.metrics.across.plan import Plan
from evo.metrics.dimensions import Dimension
from evo.metrics.part_request import PartRequest
from evo.metrics.stored_dates import holds_dates
from evo.sources.cells import plain
from evo.sources.protocol import Rows
from evo.wording import count, listed

MAX_VALUES_COMPARED = 200  # Of a dimension that the result is not grouped by.
_SHOWN = 5
_KINDS: tuple[tuple[Any, str], ...] = ((bool, "true or false"), (int | float | Decimal, "numbers"), (date, "dates"))
Key = tuple[Any, ...]


def kind_of_value(value: Any) -> str:
    return next((kind for types, kind in _KINDS if isinstance(value, types)), "text")


def check_keys(plan: Plan, results: Sequence[Rows]) -> None:
    """`results` holds each side's rows. Raises if keys differ in type, and warns of those that only some sides have."""
    if len(plan.sides) < 2:
        return
    grains = [group.grain for group in plan.parts[0].groups]
    keys = {
        side.compiled.source: {tuple(map(_comparable, row, grains)) for row in result.rows}
        for side, result in zip(plan.sides, results)
    }
    for at, group in enumerate(plan.groups):
        values = {source: {key[at] for key in own} for source, own in keys.items()}
        _refuse_other_types(group.heading, values)
        if sum(None in own for own in values.values()) > 1:
            message = f"Several sides have rows with no {group.heading}. They share a row, but may not be alike."
            plan.account.warn("null_keys", group.heading, message)
        for words in _lacking(values):
            plan.account.warn("unmatched_keys", group.heading, f"{words} Those rows are kept, with one side empty.")
    if len(plan.groups) > 1:
        _warn_of_combinations(plan, keys)
    _warn_of_totals(plan)


def _comparable(value: Any, grain: str | None) -> Any:
    """As the join compares it. Engines give a period's first day as a date, a timestamp or text."""
    if value is None or (not grain and kind_of_value(value) != "text"):
        return Decimal(str(value)) if isinstance(value, float) else value
    return str(value)[:10] if grain else str(value)


def _refuse_other_types(heading: str, values: Mapping[str, Collection[Any]]) -> None:
    examples: dict[str, str] = {}
    for source, own in values.items():
        for value in sorted((value for value in own if value is not None), key=str):
            examples.setdefault(kind_of_value(value), f"in {source}, such as {_shown(value)}")
    if len(examples) > 1:
        cause = f"`{heading}` holds {', and '.join(f'{kind} {where}' for kind, where in examples.items())}."
        fix = "Values of different types never match. Map a term that casts one side, and make that the equivalent."
        raise EvoError(cause, fix)


def _lacking(values: Mapping[str, set[Any]]) -> Iterator[str]:
    """For each side that lacks values which another has, a sentence that names them."""
    every = set().union(*values.values())
    for source, own in values.items():
        if missing := sorted(every - own, key=lambda value: (value is None, str(value))):
            spellings = {_folded(value): value for value in sorted(own, key=str)}
            alike = [(value, spellings[_folded(value)]) for value in missing if _folded(value) in spellings]
            words = f"{source} has no rows for {listed(map(_shown, missing), _SHOWN)}."
            if alike:
                pairs = listed((f"{_shown(own)} for {_shown(other)}" for other, own in alike), 3)
                words += f" It has {pairs}, in another case or padding, which was not taken for the same."
            yield words


def _warn_of_combinations(plan: Plan, keys: Mapping[str, set[Key]]) -> None:
    """A side may have each value, and still lack a pair of them, such as one region in one month."""
    every = set().union(*keys.values())
    for source, own in keys.items():
        values = [set(column) for column in zip(*own)]
        missing = [key for key in every - own if own and all(value in known for value, known in zip(key, values))]
        if missing:
            shown = listed(sorted(f"({', '.join(map(_shown, key))})" for key in missing), 3)
            message = f"{source} has no rows for {count(len(missing), 'combination')}: {shown}. Those rows are kept."
            plan.account.warn("unmatched_keys", plan.groups[0].heading, message)


def _warn_of_totals(plan: Plan) -> None:
    """A total hides the values that it adds up, so those of each other dimension that the sides share are compared."""
    parts = [part for part in plan.parts if not part.shifts] or plan.parts
    if len({part.table.source for part in parts}) < 2:
        return
    compared = [[part.groups[at].term for part in parts] for at in range(len(plan.groups))]
    for term, dimensions in _shared_dimensions(parts):
        if (terms := [dimension.term for dimension in dimensions]) in compared:
            continue
        compared.append(terms)
        values: dict[str, set[Any]] = defaultdict(set)
        try:
            for part, dimension in zip(parts, dimensions):
                values[part.table.source].update(_values(part, dimension))
        except QueryError:
            plan.account.say("Caveats", f"it could not be tested whether all sides have the same {term}")
        except EvoError:
            continue  # A row has several values of it, so no total is made of its groups.
        else:
            if all(len(own) <= MAX_VALUES_COMPARED for own in values.values()):
                for words in _lacking(values):
                    message = f"{words} The totals of the other side include them. Group by {term} to see how much."
                    plan.account.warn("unmatched_keys", term, message)


def _shared_dimensions(parts: Sequence[PartRequest]) -> Iterator[tuple[str, list[Dimension]]]:
    """Each that an equivalence gives all parts, but for dates."""
    for relation in equivalences_across(parts[0].compilation.graph):
        with suppress(EvoError):
            names = link_of_term(parts, relation.from_).names
            dimensions = [part.dimension(name) for part, name in zip(parts, names)]
            if not any(holds_dates(part.compilation, each) for part, each in zip(parts, dimensions)):
                yield relation.from_, dimensions


def _values(part: PartRequest, dimension: Dimension) -> set[Any]:
    """Those in the rows that pass the request's conditions. Under an offset or a window, the rows of any day count."""
    aside = PartRequest(part.compilation.aside(), part.leaves)
    rows = aside.no_rows_yet()
    aside.narrow(rows, (each for each in aside.restrictions if not (part.shifts and each.is_on_time)), aside.required)
    found = aside.compilation.ask(rows.select([rows.value(dimension)], distinct=True), MAX_VALUES_COMPARED + 1)
    return {_comparable(value, None) for (value,) in found}


def _folded(value: Any) -> Any:
    return " ".join(value.casefold().split()).lstrip("0") if isinstance(value, str) else value


def _shown(value: Any) -> str:
    if value is None:
        return "NULL"
    return repr(value[:60]) if isinstance(value, str) else str(plain(value))
