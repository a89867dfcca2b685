"""The search for segments that moved unlike the rest. Each that is found is set aside before the next is sought."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from evo.causes.chance import Moves, Odds, odds
from evo.causes.contrasts import Contrast, Contrasting, Sums
from evo.causes.cube import Cube, grouped

MAX_CAUSES = 5
LEAST_SHARE = 0.1  # Of the change.
FALSE_ALARMS = 0.05  # A bound, shared among all the segments that are tried. The true rate is lower.
MAX_ON_TRUST = 2  # Two causes can hide each other, so this many may be set aside before they are proven.
SHORTLIST = 5  # Of single values, and as many of pairs.
LEAST_PEERS = 12

Conditions = tuple[tuple[int, int], ...]  # Each is the position of a dimension, and of its value.


class Segment(NamedTuple):
    conditions: Conditions
    contrast: Contrasting
    z: float
    lead: float


class Search:
    def __init__(self, cube: Cube, contrasts: list[Contrasting], change: float, ids: Sequence[Sums] = ()) -> None:
        """Each of `ids` holds the sums for each value of a dimension that has very many."""
        self._cube, self._contrasts, self._whole = cube, contrasts, cube.sums.sum(axis=0)
        self.change, self._least = change, LEAST_SHARE * abs(change)
        self._ids = {each: [Moves.of(each, sums, self._whole) for sums in ids] for each in contrasts}
        positions = range(len(cube.dimensions))
        self._splits: list[tuple[int, ...]] = [*combinations(positions, 1), *combinations(positions, 2)]
        self._groups: dict[tuple[int, ...], np.ndarray] = {}
        # By the number of conditions, how many segments there are. A pair that says no more than one half adds none.
        self._tried = {1: 0, 2: 0}
        for split in self._splits:
            count = self._count(split)
            if len(split) == 1 or count > max(self._count((at,)) for at in split):
                self._tried[len(split)] += count * len(contrasts)

    def causes(self) -> list[Segment]:
        found: list[Segment] = []
        rest, proven = np.ones(len(self._cube.sums), dtype=bool), 0
        while len(found) < MAX_CAUSES and len(found) - proven <= MAX_ON_TRUST and (best := self._best(rest)):
            segment, is_proven = best
            found.append(segment)
            rest &= ~self.cells(segment.conditions)
            proven = len(found) if is_proven else proven
        del found[proven:]
        while found and min(margins := [self._margin(each, found) for each in found]) <= 0:
            del found[int(np.argmin(margins))]
        return found

    def exception(self) -> Segment | None:
        """A segment that is no cause, since it stood still while the others moved."""
        everything = np.ones(len(self._cube.sums), dtype=bool)
        best = self._best(everything, as_a_cause=False)
        return best[0] if best and best[1] else None

    def is_in_proportion(self, pool: np.ndarray) -> bool:
        """Whether these cells moved alike, chance aside. What a dimension's values moved apart is taken together."""
        sums = self._cube.sums[pool]
        for split in self._splits:
            inside = grouped(sums, self._groups_of(split)[pool])
            for contrast in self._contrasts:
                excess = abs(np.nan_to_num(contrast(inside, _without(sums.sum(axis=0), inside), self._whole).excess))
                if max(excess.max(), excess.sum() / 2 if len(split) == 1 else 0) > self._least:
                    return False
        return True

    def cells(self, conditions: Conditions) -> np.ndarray:
        return np.all([self._cube.codes[:, at] == value for at, value in conditions], axis=0)

    def other_names(self, conditions: Conditions) -> list[Conditions]:
        """The other conditions that select the very same rows, as a country and its currency may."""
        cells = self.cells(conditions)
        codes = self._cube.codes[cells]
        shared = [(at, int(codes[0, at])) for at in range(codes.shape[1]) if (codes[:, at] == codes[0, at]).all()]
        alike = (each for each in combinations(shared, len(conditions)) if (self.cells(each) == cells).all())
        return [each for each in alike if each != conditions]

    def _best(self, pool: np.ndarray, as_a_cause: bool = True) -> tuple[Segment, bool] | None:
        """The segment that explains most, and whether it is beyond chance. A pair pays for there being more pairs."""
        shortlist = self._shortlist(pool, as_a_cause)
        if not shortlist:
            return None
        inside = {each: self.cells(each.conditions) & pool for each in shortlist}
        judged = {each: self._odds(each, cells, pool & ~cells) for each, cells in inside.items()}
        proven = [each for each in shortlist if judged[each].surprise > self._threshold(each)]
        dispersion = min(judged[each].dispersion for each in proven or shortlist)
        best = max(proven or shortlist, key=lambda each: each.z**2 / dispersion / 2 - self._threshold(each))
        return best, bool(proven)

    def _shortlist(self, pool: np.ndarray, as_a_cause: bool) -> list[Segment]:
        """The most distinct single values and pairs. Of several names for the same rows, it takes the first."""
        shortlist: dict[tuple[Contrasting, bytes], Segment] = {}
        for size in (1, 2):
            segments = self._segments([split for split in self._splits if len(split) == size], pool, as_a_cause)
            full = len(shortlist) + SHORTLIST
            for segment in sorted(segments, key=lambda each: (-each.z, -each.lead)):
                if len(shortlist) < full:
                    shortlist.setdefault((segment.contrast, (self.cells(segment.conditions) & pool).tobytes()), segment)
        return list(shortlist.values())

    def _segments(self, splits: list[tuple[int, ...]], pool: np.ndarray, as_a_cause: bool) -> Iterator[Segment]:
        """The most distinct segments of these splits, which are all compared with the rest at once."""
        if not splits:
            return
        sums, codes = self._cube.sums[pool], self._cube.codes[pool]
        by_split = [grouped(sums, self._groups_of(split)[pool]) for split in splits]
        starts = np.cumsum([0, *map(len, by_split)])
        inside = np.concatenate(by_split)
        outside = _without(sums.sum(axis=0), inside)
        for contrast in self._contrasts:
            moved = contrast(inside, outside, self._whole)
            z = np.nan_to_num(abs(moved.z)) * self._matters(moved, as_a_cause)
            best = np.argsort(-z, kind="stable")[: 10 * SHORTLIST]
            for index in np.sort(best[z[best] > 0]):
                which = int(np.searchsorted(starts, index, side="right")) - 1
                cell = codes[np.argmax(self._groups_of(splits[which])[pool] == index - starts[which])]
                conditions = tuple((at, int(cell[at])) for at in splits[which])
                yield Segment(conditions, contrast, _rounded(z[index]), _rounded(moved.lead[index]))

    def _matters(self, moved: Contrast, as_a_cause: bool = True) -> np.ndarray:
        differs = abs(moved.excess) > self._least
        if not as_a_cause:
            return differs & (moved.excess * self.change < 0) & (abs(moved.amount) < abs(moved.excess) / 2)
        return differs & moved.is_plausible & (abs(moved.amount) > self._least)

    def _margin(self, segment: Segment, found: list[Segment]) -> float:
        """By how much it passes, on the rows that no other cause has. One within another must differ from that."""
        own, sums = self.cells(segment.conditions), self._cube.sums
        pool = np.ones_like(own)
        for other in (self.cells(each.conditions) for each in found if each != segment):
            pool &= other if other[own].all() else ~other
        outside = pool & ~own
        moves = (
            segment.contrast(sums[cells].sum(axis=0), sums[outside].sum(axis=0), self._whole)
            for cells in (own, own & pool)
        )
        if not all(map(self._matters, moves)):
            return -math.inf
        return self._odds(segment, own & pool, outside).surprise - self._threshold(segment)

    def _odds(self, segment: Segment, inside: np.ndarray, outside: np.ndarray) -> Odds:
        """Kinds of customer are compared with kinds of customer, since all of one customer's rows may move as one."""
        dimensions = self._cube.dimensions
        tables = {dimensions[at].table for at, _ in segment.conditions}
        peers = tuple(at for at, dimension in enumerate(dimensions) if dimension.table in tables)
        groups = self._groups_of(peers if self._count(peers) >= LEAST_PEERS else tuple(range(len(dimensions))))
        own, others = (grouped(self._cube.sums[cells], groups[cells]) for cells in (inside, outside))
        own, others = (sums[sums.any(axis=(1, 2))] for sums in (own, others))
        return odds(segment.contrast, own, others, self._whole, self._among_ids(segment.contrast, groups))

    def _among_ids(self, contrast: Contrasting, groups: np.ndarray) -> float:
        """The dispersion of ids within these groups. What lies between the groups may be the work of causes."""
        if not self._ids[contrast]:
            return 0.0
        between = Moves.of(contrast, grouped(self._cube.sums, groups), self._whole).scores
        within = (
            (ids.dispersion * len(ids.scores) - float(between @ between)) / (len(ids.scores) - len(between))
            for ids in self._ids[contrast]
            if len(ids.scores) > 2 * len(between)
        )
        return max(within, default=0.0)

    def _threshold(self, segment: Segment) -> float:
        """Bonferroni's, with half of the false alarms for single values and half for pairs."""
        return math.log(2 * max(self._tried[len(segment.conditions)], self._tried[1]) / FALSE_ALARMS)

    def _groups_of(self, split: tuple[int, ...]) -> np.ndarray:
        if split not in self._groups:
            *others, last = split
            keys = self._cube.codes[:, last]
            if others:
                keys = self._groups_of(tuple(others)).astype(np.int64) * len(self._cube.values[last]) + keys
            self._groups[split] = np.unique(keys, return_inverse=True)[1].astype(np.int32)
        return self._groups[split]

    def _count(self, split: tuple[int, ...]) -> int:
        return int(self._groups_of(split).max()) + 1


def _without(whole: Sums, parts: Sums) -> Sums:
    left = whole - parts
    return np.where(abs(left) <= 1e-12 * abs(whole), 0.0, left)


def _rounded(value: float) -> float:
    """So that two names for the same rows tie, in whatever order their sums were added."""
    return float(f"{np.nan_to_num(value):.8g}")
