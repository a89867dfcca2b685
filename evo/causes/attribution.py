"""From the segments that stand out to causes, whose amounts add up to the change with that of the rest."""

import math
from collections.abc import Iterable

import numpy as np

from evo.causes.cause_sql import cause_sql
from evo.causes.comparison import Comparison
from evo.causes.contrasts import (
    DENOMINATOR,
    NUMERATOR,
    Sums,
    in_amount,
    mean_ratio,
    mix_and_rate,
)
from evo.causes.cube import Cube, grouped
from evo.causes.explanation import Cause, Explanation, Move, Mover, Verdict
from evo.causes.segments import LEAST_SHARE, Conditions, Search
from evo.causes.sentences import from_to, in_words, signed
from evo.causes.shape import NoSplitError, Shape
from evo.metrics.request import Where

MAX_OTHER_NAMES = 2
MAX_MOVERS = 3
MANY_VALUES = 10
LEAST_IDS = 3


def attribute(
    comparison: Comparison, shape: Shape, cube: Cube, search: Search, dominant: Mover | None, found: Explanation
) -> tuple[Verdict, str]:
    change = search.change
    segments = [each.conditions for each in search.causes()]
    if not segments:
        return "even", _without_causes(shape, cube, search, dominant, found)
    cells = [search.cells(conditions) for conditions in segments]
    rest = ~np.any(cells, axis=0)
    level = mean_ratio(cube.sums[rest].sum(axis=0))
    for conditions, own in zip(segments, cells):
        where, move = _named(cube, conditions), _move(shape, cube, own, level)
        same_rows = [_named(cube, other) for other in search.other_names(conditions)[:MAX_OTHER_NAMES]]
        found.causes.append(Cause(where, move, same_rows, _proven_sql(comparison, shape, where, move, found)))
    found.causes.sort(key=lambda cause: (cause.move.amount * change < 0, -round(abs(cause.move.amount), 9)))
    found.rest = _move(shape, cube, rest, level)
    if np.sum(cells, axis=0).max() > 1:
        found.overlap = sum(cause.move.amount for cause in found.causes) + found.rest.amount - change
    if shape.denominator:
        _split_ratio(cube, np.unique(cells, axis=1, return_inverse=True)[1].ravel(), change, found)
    return "causes", ""


def dominant_value(cubes: Iterable[Cube], change: float, found: Explanation) -> Mover | None:
    """One large customer can make most of a change. A few rows prove nothing, but the reader should know of them."""
    places = [(cube, at) for cube in cubes for at in range(len(cube.dimensions))]
    for cube, at in sorted(places, key=lambda place: not place[0].dimensions[place[1]].is_key):
        dimension, count = cube.dimensions[at], len(cube.values[at])
        is_shared = found.not_tried.get(dimension.term) != "no value in both periods"
        if count < LEAST_IDS or not (dimension.is_key or (is_shared and count >= MANY_VALUES)):
            continue
        groups = grouped(cube.sums, cube.codes[:, at])
        moved = in_amount(groups, groups.sum(axis=0) - groups, groups.sum(axis=0))
        top = int(np.argmax(abs(moved.amount)))
        amount, others = float(moved.amount[top]), np.delete(moved.amount, top)
        apart = min(abs(amount), abs(moved.excess[top]))
        is_alone = apart >= 2 * abs(others).max() and apart**2 > np.sum(others**2)
        if is_alone and amount * change > 0 and abs(amount) >= abs(change) / 2:
            before, after = map(float, groups[top, :, NUMERATOR])
            return Mover(_named(cube, ((at, top),)), Move(before, after, amount))
    return None


def note_dominant_value(dominant: Mover, found: Explanation) -> None:
    if all(dominant.where not in (cause.where, *cause.same_rows) for cause in found.causes):
        note = f"{in_words(dominant.where)} alone moved by {signed(dominant.move.amount)}, far more than any other"
        found.notes.append(f"{note} value of that dimension. That may be chance, but look at its rows.")


def _without_causes(shape: Shape, cube: Cube, search: Search, dominant: Mover | None, found: Explanation) -> str:
    if shape.denominator:
        mixes = [abs(_mix(cube, cube.codes[:, at])) for at in range(len(cube.dimensions))]
        at = int(np.argmax(np.round(mixes, 12)))
        found.mix_by = cube.dimensions[at].term
        _split_ratio(cube, cube.codes[:, at], search.change, found)
    least = f"{LEAST_SHARE:.0%} of the change"
    if not dominant and search.is_in_proportion(np.ones(len(cube.sums), dtype=bool)):
        return f"The change is in proportion everywhere: no segment that was tried differs from the rest by {least}."
    reason = (
        "The change is uneven, but the rows are too few or too varied to tell why: "
        f"no segment differs from the rest both beyond chance and by {least}."
    )
    if exception := search.exception():
        cells = search.cells(exception.conditions)
        move, which = _move(shape, cube, cells, np.zeros(())), in_words(_named(cube, exception.conditions))
        went = f"{which}, which went {from_to(move.before, move.after)}."
        if not dominant and search.is_in_proportion(~cells):
            return f"The change is spread over all but {went}"
        reason = f"The change passed over {went} Elsewhere it is uneven, but the rows are too few to tell why."
    found.movers = _largest_movers(shape, cube)
    return reason


def _largest_movers(shape: Shape, cube: Cube) -> list[Mover]:
    """The single values with the largest amounts. Of several names for the same rows, it takes the first."""
    whole = cube.sums.sum(axis=0)
    level = mean_ratio(whole)
    ranked: list[tuple[float, int, int]] = []
    for at in range(len(cube.dimensions)):
        groups = grouped(cube.sums, cube.codes[:, at])
        amounts = groups[:, 1, NUMERATOR] - groups[:, 0, NUMERATOR]
        if shape.denominator:
            amounts = np.add(*mix_and_rate(groups, level, whole))
        ranked += [(-abs(amount), at, value) for value, amount in enumerate(np.round(amounts, 9)) if amount]
    movers: dict[bytes, Mover] = {}
    for _, at, value in sorted(ranked):
        cells = cube.codes[:, at] == value
        movers.setdefault(cells.tobytes(), Mover(_named(cube, ((at, value),)), _move(shape, cube, cells, level)))
        if len(movers) == MAX_MOVERS:
            break
    return list(movers.values())


def _split_ratio(cube: Cube, groups: np.ndarray, change: float, found: Explanation) -> None:
    found.mix = _mix(cube, groups)
    found.rate = change - found.mix


def _mix(cube: Cube, groups: np.ndarray) -> float:
    whole = cube.sums.sum(axis=0)
    return float(mix_and_rate(grouped(cube.sums, groups), mean_ratio(whole), whole)[0].sum())


def _move(shape: Shape, cube: Cube, cells: np.ndarray, level: np.ndarray) -> Move:
    sums: Sums = cube.sums[cells].sum(axis=0)
    if not shape.denominator:
        earlier, later = map(float, sums[:, NUMERATOR])
        return Move(earlier, later, later - earlier)
    whole = cube.sums.sum(axis=0)
    before, after = (float(each[NUMERATOR] / each[DENOMINATOR]) if each[DENOMINATOR] else None for each in sums)
    mix, rate = map(float, mix_and_rate(sums, level, whole))
    return Move(before, after, mix + rate, mix, rate, *map(float, sums[:, DENOMINATOR] / whole[:, DENOMINATOR]))


def _named(cube: Cube, conditions: Conditions) -> dict[str, object]:
    return {cube.dimensions[at].term: cube.values[at][value] for at, value in conditions}


def _proven_sql(comparison: Comparison, shape: Shape, where: dict[str, object], move: Move, found: Explanation) -> str:
    """The query is run, since a condition on a value need not select just its group, and the data may have changed."""
    sql = cause_sql(comparison, shape, [Where(term, "=", value) for term, value in where.items()])
    (row,) = comparison.rows(sql).rows
    scale = max(abs(found.before or 0), abs(found.after or 0))
    for given, expected in zip(row, (move.before, move.after)):
        if not math.isclose(float(given or 0), expected or 0, rel_tol=1e-6, abs_tol=1e-6 * scale):
            found.causes.clear()
            raise NoSplitError(f"a condition on {in_words(where)} gives other values than its group did")
    return sql
