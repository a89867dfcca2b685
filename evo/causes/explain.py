"""The steps from a question to its explanation: the totals, whether they can be compared, and then the splits."""

import math
from decimal import Decimal

from evo.causes.attribution import attribute, dominant_value, note_dominant_value
from evo.causes.comparison import Comparison, Question
from evo.causes.completeness import Coverage, coverage, days_in
from evo.causes.contrasts import DENOMINATOR, NUMERATOR, contrasts_of
from evo.causes.cube import MAX_VALUES, ONE_VALUE, CubeReader
from evo.causes.explanation import Explanation, Verdict
from evo.causes.segments import Search
from evo.causes.sentences import figure, growth, signed
from evo.causes.shape import NoSplitError, Shape, shape_of
from evo.errors import EvoError
from evo.graph.served import Served
from evo.metrics.account import side_by_side
from evo.metrics.aggregates import balance_rule
from evo.metrics.compiler import Compiled
from evo.metrics.periods import Period
from evo.metrics.routes import UnusedViaError


def explain(served: Served, question: Question) -> Explanation:
    with served.workspace.spending.as_one():
        comparison = Comparison(served, question)
        found = _totals(comparison)
        try:
            found.verdict, found.reason = _examine(comparison, found)
        except NoSplitError as reason:
            found.verdict, found.reason = "not_split", f"The change cannot be split: {reason}."
    if found.tried and (unused := [name for name in question.via if name not in comparison.used_via]):
        raise UnusedViaError(unused[0])
    found.queries = comparison.queries
    return found


def _totals(comparison: Comparison) -> Explanation:
    earlier, later = (comparison.compile(period) for period in comparison.periods)
    before, after = _value(comparison, earlier), _value(comparison, later)
    change = None if before is None or after is None else after - before
    warnings = [*earlier.warnings, *later.warnings]
    return Explanation(
        comparison.name,
        comparison.source,
        comparison.periods,
        before,
        after,
        change,
        side_by_side(earlier.account, later.account).summary(),
        later.rules,
        warnings,
    )


def _value(comparison: Comparison, compiled: Compiled) -> float | None:
    rows = comparison.rows(compiled.sql).rows
    value = rows[0][0] if rows else None
    if value is not None and not (isinstance(value, int | float | Decimal) and math.isfinite(value)):
        raise EvoError(f"`{comparison.name}` gives {str(value)[:40]!r}, which is no number.", "Ask for one that is.")
    return None if value is None else float(value)


def _examine(comparison: Comparison, found: Explanation) -> tuple[Verdict, str]:
    covered = coverage(comparison)
    if covered.empty:
        return _empty(covered.empty[0])
    found.notes += covered.notes
    if comparison.periods[0] > comparison.periods[1]:
        found.notes.append("The first period is the later one, so the change runs back in time.")
    if covered.faults:
        faults = "; ".join(dict.fromkeys(covered.faults))
        return "incomplete", f"A period is incomplete: {faults}. Compare the same days of each, as FIRST..LAST."
    if found.change is None:
        return _empty(comparison.periods[found.before is not None])
    shape = shape_of(comparison.formula, comparison.dialect)
    reader = CubeReader(comparison, shape)
    for period, sums in zip(comparison.periods, reader.whole):
        if not sums.any():
            return _empty(period)
    change = _change_of_sums(shape, reader, found)
    _note_lengths(comparison, shape, covered, found)
    _add_parts(shape, reader, found)
    cube = reader.cube()
    found.not_tried = {term: reason for term, reason in reader.skipped.items() if reason != ONE_VALUE}
    if not cube:
        raise NoSplitError("no dimension is left to split it by")
    found.tried = [dimension.term for dimension in cube.dimensions]
    found.warnings += cube.warnings
    ids = [each.sums for each in reader.singles.values() if len(each.sums) > MAX_VALUES]
    dominant = None
    if not shape.denominator:
        cubes = [cube, *reader.singles.values(), reader.by_row(cube, change)]
        dominant = dominant_value(filter(None, cubes), change, found)
    verdict = attribute(comparison, shape, cube, Search(cube, contrasts_of(shape), change, ids), dominant, found)
    if dominant:
        note_dominant_value(dominant, found)
    return verdict


def _empty(period: Period) -> tuple[Verdict, str]:
    return "empty", f"A period is empty: the metric has nothing {period}, so no segment differs from another."


def _change_of_sums(shape: Shape, reader: CubeReader, found: Explanation) -> float:
    """The sums must give the metric's own values. They do not where an engine divides integers, for one."""
    values = reader.whole[:, NUMERATOR]
    if shape.denominator:
        if (reader.whole[:, DENOMINATOR] <= 0).any():
            raise NoSplitError("its denominator is not positive in both periods")
        values = values / reader.whole[:, DENOMINATOR]
    before, after = map(float, values)
    pairs = (before, found.before or 0), (after, found.after or 0)
    if not all(math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12) for one, other in pairs):
        is_near = math.isclose(after - before, found.change or 0, rel_tol=0.01, abs_tol=1e-4)  # MySQL keeps 4 decimals.
        if not shape.is_rounded and not is_near:
            sums = f"its sums give {figure(before)} and {figure(after)}"
            raise NoSplitError(f"{sums}, and not the metric's own values. Does its SQL divide integers?")
        found.notes.append(
            f"The metric is rounded. The amounts are parts of the exact change, {signed(after - before)}."
        )
    return after - before


def _note_lengths(comparison: Comparison, shape: Shape, covered: Coverage, found: Explanation) -> None:
    days = [days_in(period) for period in comparison.periods]
    is_a_level = all(balance_rule(leaf.aggregate) or leaf.shifts for leaf in comparison.leaves)
    is_month_to_month = not covered.is_daily and abs(days[0] - days[1]) <= 3
    if days[0] == days[1] or shape.denominator or is_a_level or is_month_to_month:
        return
    note = f"The periods have {days[0]:,} and {days[1]:,} days."
    if covered.is_daily and all(each.of_a_row for each in shape.sums):
        before, after = (found.before or 0) / days[0], (found.after or 0) / days[1]
        note += f" A day, it went from {figure(before)} to {figure(after)}{growth(before, after)}."
    found.notes.append(note)


def _add_parts(shape: Shape, reader: CubeReader, found: Explanation) -> None:
    parts: dict[str, float] = {}
    for each, before, after in zip(shape.sums, *reader.totals):
        term = each.leaf.aggregate.term
        parts[term] = parts.get(term, 0.0) + shape.numerator.get(each, 0.0) * float(after - before)
    if len(parts) > 1 and not shape.denominator:
        found.parts = parts
