"""How a segment moved against the rest: by how much, and by how many standard errors if rows were independent.

Each function takes the sums of many segments at once, with those of the rows outside each.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from evo.causes.shape import Shape, Sum
from evo.metrics.formulas import Leaf

# The last two axes are the period, and these. A size is a sum with no part of it taken as negative.
Sums = np.ndarray
NUMERATOR, DENOMINATOR, NUMERATOR_SQUARES, PRODUCTS, DENOMINATOR_SQUARES, NUMERATOR_SIZE, DENOMINATOR_SIZE = range(7)
LEVELS_APART = 3  # Standard errors between the ratio of a segment and the rest's, for its weight to matter.


class Contrast(NamedTuple):
    z: np.ndarray  # It errs on the low side. NaN where there is nothing to compare.
    score: np.ndarray  # As `z`, but with a mean square of 1 among independent rows, however few.
    amount: np.ndarray  # Its part of the metric's change.
    excess: np.ndarray  # What is left of that, once it is allowed to have moved as the rest did.
    lead: np.ndarray  # Positive if it moved further than the rest. Of two halves, that tells which one is the cause.
    is_plausible: np.ndarray  # It moved in the way in which it differs from the rest.
    weight: np.ndarray  # In proportion to the variance that it brings to a larger segment.


Contrasting = Callable[[Sums, Sums, Sums], Contrast]  # The third holds the sums of all rows.


def sums_of(shape: Shape, products: Sequence[tuple[Sum, Sum, Leaf]], numbers: np.ndarray) -> Sums:
    """From the value of each of the shape's sums, and then of each product."""
    count = len(shape.sums)
    above, below = (
        np.array([side.get(each, 0.0) for each in shape.sums]) for side in (shape.numerator, shape.denominator)
    )
    matrix = np.zeros((*numbers.shape[:-1], count, count))
    for position, (one, other, _) in enumerate(products, count):
        row, column = shape.sums.index(one), shape.sums.index(other)
        matrix[..., row, column] = matrix[..., column, row] = numbers[..., position]
    own = numbers[..., :count]
    squares = (matrix @ above @ above, matrix @ above @ below, matrix @ below @ below)
    sizes = np.maximum(abs(own), np.sqrt(abs(np.diagonal(matrix, axis1=-2, axis2=-1))))  # Gains and losses may cancel.
    return np.stack([own @ above, own @ below, *squares, sizes @ abs(above), sizes @ abs(below)], axis=-1)


def contrasts_of(shape: Shape) -> list[Contrasting]:
    return [in_mix, in_rate] if shape.denominator else [in_amount]


def unevenness(shape: Shape, groups: Sums) -> float:
    """How far the most distinct of some groups is from the others."""
    whole = groups.sum(axis=0)
    return max(np.abs(np.nan_to_num(each(groups, whole - groups, whole).z)).max() for each in contrasts_of(shape))


def in_amount(inside: Sums, outside: Sums, whole: Sums) -> Contrast:
    return _in_volume(inside, outside, NUMERATOR, NUMERATOR_SQUARES, NUMERATOR_SIZE)


def in_mix(inside: Sums, outside: Sums, whole: Sums) -> Contrast:
    volume = _in_volume(inside, outside, DENOMINATOR, DENOMINATOR_SQUARES, DENOMINATOR_SIZE)
    amount, _ = mix_and_rate(inside, mean_ratio(outside), whole)
    own, others = inside.sum(axis=-2), outside.sum(axis=-2)
    common = _ratio(own + others)
    variance = sum(_over(_scatter(side, common), side[..., DENOMINATOR] ** 2) for side in (own, others))
    is_apart = np.abs(_over(_ratio(own) - _ratio(others), np.sqrt(variance))) >= LEVELS_APART
    return volume._replace(amount=amount, excess=amount, is_plausible=volume.is_plausible & is_apart)


def in_rate(inside: Sums, outside: Sums, whole: Sums) -> Contrast:
    own, others = _ratio(inside), _ratio(outside)
    moved, others_moved = _change(own), _change(others)
    # The rest may have moved by so many points, or by so many per cent. A segment must differ from both.
    by_points = moved - others_moved
    by_growth = own[..., 1] - own[..., 0] * _over(others[..., 1], others[..., 0])
    by_growth = np.where(np.isnan(by_growth), by_points, by_growth)
    apart = np.sign(by_points) * np.minimum(abs(by_points), abs(by_growth)) * (by_points * by_growth > 0)
    pool = inside + outside
    spread = _over(_scatter(pool, _ratio(pool)).sum(axis=-1), pool[..., DENOMINATOR].sum(axis=-1))
    variance = _variance_of_change(inside, spread) + _variance_of_change(outside, spread)
    share = _over(inside[..., DENOMINATOR], whole[..., DENOMINATOR]).mean(axis=-1)
    lead = abs(moved) - abs(others_moved)
    is_plausible = (moved * apart > 0) & ((lead > 0) | (share < 0.5))
    weight = _over(1.0, _rarity(inside))
    z = _over(apart, np.sqrt(variance))
    score = _over(by_points, np.sqrt(abs(spread * (_rarity(inside) + _rarity(outside)))))
    return Contrast(z, score, share * moved, share * apart, lead, is_plausible, weight)


def mix_and_rate(segment: Sums, level: np.ndarray, whole: Sums) -> tuple[np.ndarray, np.ndarray]:
    """What a segment adds to a ratio's change by taking weight from rows at this level, and by its own ratio."""
    gained = _change(segment[..., DENOMINATOR] / whole[:, DENOMINATOR])
    contributed = _change(segment[..., NUMERATOR] / whole[:, DENOMINATOR])
    own = mean_ratio(segment)
    return gained * (own - level), contributed - gained * own


def mean_ratio(sums: Sums) -> np.ndarray:
    """The mean of the two periods' ratios. So a segment that appears or vanishes changes the mix, and no rate."""
    ratios = _ratio(sums)
    return np.nan_to_num(_over(np.nansum(ratios, axis=-1), np.isfinite(ratios).sum(axis=-1)))


def _in_volume(inside: Sums, outside: Sums, value: int, squares: int, size: int) -> Contrast:
    """If all move alike, a row is as likely to be in the later period whatever its segment."""
    sizes = inside[..., size] + outside[..., size]
    later = _over(sizes[..., 1], sizes.sum(axis=-1))
    share = _over(inside[..., size].sum(axis=-1), sizes.sum(axis=-1))

    def residual(side: Sums) -> np.ndarray:
        return (1 - later) * side[..., 1, value] - later * side[..., 0, value]

    def expected_variance(side: Sums) -> np.ndarray:
        return later * (1 - later) * side[..., squares].sum(axis=-1)

    def variance(side: Sums) -> np.ndarray:
        seen = later**2 * side[..., 0, squares] + (1 - later) ** 2 * side[..., 1, squares]
        return np.maximum(expected_variance(side), seen)

    apart = (1 - share) * residual(inside) - share * residual(outside)
    apart = np.where((share > 1e-12) & (share < 1 - 1e-12), apart, np.nan)
    z, score = (
        _over(apart, np.sqrt(abs((1 - share) ** 2 * of(inside) + share**2 * of(outside))))
        for of in (variance, expected_variance)
    )
    moved, others_moved = _change(inside[..., value]), _change(outside[..., value])
    excess = moved - inside[..., 0, size] * np.nan_to_num(_over(others_moved, outside[..., 0, size]))
    lead = _over(abs(moved), inside[..., size].sum(axis=-1)) - _over(abs(others_moved), outside[..., size].sum(axis=-1))
    is_plausible = (moved * apart > 0) & ((lead > 0) | (share < 0.5))
    return Contrast(z, score, moved, excess, lead, is_plausible, variance(inside))


def _variance_of_change(sums: Sums, spread: np.ndarray) -> np.ndarray:
    """A few rows may agree by chance, so it is never less than the spread of all rows gives."""
    own = _over(_scatter(sums, _ratio(sums.sum(axis=-2))[..., None]), sums[..., DENOMINATOR] ** 2).sum(axis=-1)
    return np.maximum(own, spread * _rarity(sums))


def _rarity(sums: Sums) -> np.ndarray:
    """The variance of a change in the ratio, for a spread of 1."""
    return _over(1.0, sums[..., DENOMINATOR]).sum(axis=-1)


def _scatter(sums: Sums, ratio: np.ndarray) -> np.ndarray:
    """The sum of squares by which the rows' numerators differ from this ratio of their denominators."""
    squares = sums[..., NUMERATOR_SQUARES] - 2 * ratio * sums[..., PRODUCTS] + ratio**2 * sums[..., DENOMINATOR_SQUARES]
    return np.maximum(squares, 1e-12 * abs(sums[..., NUMERATOR_SQUARES]))  # Below that, it is rounding.


def _ratio(sums: Sums) -> np.ndarray:
    return _over(sums[..., NUMERATOR], sums[..., DENOMINATOR])


def _change(values: np.ndarray) -> np.ndarray:
    return values[..., 1] - values[..., 0]


def _over(above: np.ndarray | float, below: np.ndarray) -> np.ndarray:
    return above / np.where(below == 0, np.nan, below)
