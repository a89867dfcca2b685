"""How unlikely a segment's move is, as minus the logarithm of an upper bound on its probability.

Rows are seldom independent. Subscriptions recur, so that segments vary less than their rows suggest, and one customer
may bring a burst of rows, so that they vary more. The cells outside a segment show which it is.
"""

import math
from typing import NamedTuple

import numpy as np

from evo.causes.contrasts import Contrasting, Sums

MANY_CELLS = 30  # From so many, the shape of their moves is known, and not only their spread.
STEADY = 0.5  # Above this dispersion, rows are not taken to be steadier than independent ones.
_LEAST_DISPERSION = 1e-9
_TILTS = np.geomspace(0.01, 1000, 80)


class Odds(NamedTuple):
    surprise: float
    dispersion: float  # The variance of the cells' moves, over what independent rows would give.


class Moves(NamedTuple):
    """How far each of some cells moved against the others."""

    scores: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, contrast: Contrasting, cells: Sums, whole: Sums) -> "Moves":
        moved = contrast(cells, cells.sum(axis=0) - cells, whole)
        known = np.isfinite(moved.score) & (moved.weight > 0)
        return cls(moved.score[known], moved.weight[known])

    @property
    def dispersion(self) -> float:
        """Where rows come in bursts, the large cells vary most, and a segment varies as they do."""
        if not len(self.scores):
            return 0.0
        plain = float(np.mean(self.scores**2))
        return max(plain, float(np.average(self.scores**2, weights=self.weights))) if plain > 1 else plain


def odds(contrast: Contrasting, inside: Sums, outside: Sums, whole: Sums, among_ids: float) -> Odds:
    """`inside` and `outside` are the cells of the segment, and those that it is compared with.

    `among_ids` is the dispersion among customers or the like. It stands in where the cells are few.
    """
    own, others = inside.sum(axis=0), outside.sum(axis=0)
    z = abs(float(np.nan_to_num(contrast(own, others, whole).z)))
    moves, own_moves = Moves.of(contrast, outside, whole), Moves.of(contrast, inside, whole)
    freedom, are_many = len(moves.scores) - 1, len(moves.scores) >= MANY_CELLS
    least = among_ids if among_ids > 1 and not are_many else _LEAST_DISPERSION
    if freedom < 1:
        return Odds(z**2 / 2 / max(least, 1.0), max(least, 1.0))
    dispersion = max(moves.dispersion, least)
    if len(own_moves.scores) > 2:  # Its cells may be livelier than the others, as those of a rare status are.
        dispersion = max(dispersion, min(own_moves.dispersion, 1.0))
    if dispersion > STEADY:
        dispersion = max(dispersion, 1.0)
    surprise = freedom / 2 * math.log1p(z**2 / dispersion / freedom)  # Student's t.
    if are_many and dispersion <= STEADY:
        weights = np.nan_to_num(contrast(inside, own + others - inside, whole).weight)
        surprise = min(surprise, _by_resampling(z, moves.scores, weights))
    if dispersion <= max(least, 1.0) * (1 + math.sqrt(2 / freedom)):  # The cells vary no more than was known.
        surprise = max(surprise, z**2 / 2 / max(dispersion, 1.0))
    return Odds(surprise, dispersion)


def _by_resampling(z: float, moves: np.ndarray, weights: np.ndarray) -> float:
    """Chernoff's bound, were each cell of the segment to move as some other cell did.

    Where most cells stand still and a few vanish, it is no great surprise that one large cell vanishes.
    """
    if not moves.any() or weights.sum() <= 0:
        return math.inf
    counts, edges = np.histogram(abs(moves), bins=200, range=(0, abs(moves).max()))
    sizes, shares = edges[1:][counts > 0], counts[counts > 0] / len(moves)
    tilts = _TILTS / abs(moves).max()
    exponents = np.outer(tilts, sizes)
    log_cosh = np.logaddexp(exponents, -exponents) - math.log(2)
    cumulants = np.logaddexp.reduce(log_cosh + np.log(shares), axis=1)
    scales = np.sqrt(np.maximum(weights, 0) / weights.sum())
    spent = np.interp(np.outer(tilts, scales), [0, *tilts], [0, *cumulants]).sum(axis=1)
    return float((tilts * z - spent).max())
