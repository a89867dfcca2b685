"""The metric's sums in both periods, for each combination of the dimensions' values. All splits are made from these."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from evo.causes.candidates import Candidate, Skipped, candidates, own_key
from evo.causes.comparison import Comparison
from evo.causes.contrasts import DENOMINATOR, NUMERATOR, NUMERATOR_SQUARES, Sums, sums_of, unevenness
from evo.causes.shape import Shape
from evo.errors import EvoError, QueryError, UnreachableError
from evo.sources.cells import plain
from evo.sources.protocol import QueryTimeoutError

MAX_VALUES = 100  # Of a dimension that was not asked for.
MAX_CELLS = 20_000  # In one period.
ONE_VALUE = "one value"


class Cube(NamedTuple):
    dimensions: list[Candidate]
    values: list[list[Any]]  # Those of each dimension.
    codes: np.ndarray  # By cell and dimension, the position of its value.
    sums: Sums  # By cell.
    warnings: list[dict[str, str]]


class _UnfitError(Exception):
    """Some dimensions give no split. The message says why."""


class CubeReader:
    def __init__(self, comparison: Comparison, shape: Shape) -> None:
        self._comparison, self._shape = comparison, shape
        self._products = list(shape.products(comparison.dialect))
        leaves = [*(each.leaf for each in shape.sums), *(leaf for _, _, leaf in self._products)]
        self._outputs = {f"s{position + 1}": leaf for position, leaf in enumerate(leaves)}
        totals = [comparison.rows(comparison.compile(each, self._outputs).sql).rows for each in comparison.periods]
        self.totals = np.array([_numbers(rows[0]) if rows else np.zeros(len(leaves)) for rows in totals])
        self.whole = sums_of(shape, self._products, self.totals[None])[0]
        self.skipped: Skipped = {}
        self.singles: dict[Candidate, Cube] = {}  # The dimensions that were read alone.

    def cube(self) -> Cube | None:
        """One query a period reads all the dimensions, if that works. Only otherwise is each one read alone."""
        chosen = candidates(self._comparison, bool(self._shape.denominator), self.skipped)
        chosen = [each for each in chosen if self._is_fit(each, is_read=not each.is_coded)]
        if cube := self._together(chosen):
            return self._without_idle(cube)
        chosen = [each for each in chosen if self._is_fit(each, is_read=True)]
        ranked = sorted(chosen, key=lambda each: -unevenness(self._shape, self.singles[each].sums))
        kept = ranked
        while kept and not (cube := self._together([each for each in chosen if each in kept])):
            kept = kept[: len(kept) * 2 // 3]
        self.skipped |= {each.term: "less uneven than those that were split together" for each in ranked[len(kept) :]}
        return cube

    def by_row(self, cube: Cube, change: float) -> Cube | None:
        """Each row apart. They are only read if the sums of squares show that one may have made half of the change."""
        squares = cube.sums[..., NUMERATOR_SQUARES]
        if self._comparison.question.by or squares.max() <= squares.sum() / 2 or squares.max() < change**2 / 4:
            return None
        key = own_key(self._comparison)
        return self._together([key]) if key else None

    def _is_fit(self, dimension: Candidate, is_read: bool) -> bool:
        comparison = self._comparison
        try:
            if comparison.is_out_of_time and dimension not in self.singles:
                raise _UnfitError("out of time")
            if not is_read:
                comparison.compile(comparison.periods[0], self._outputs, [dimension.term])
                return True
            if dimension not in self.singles:
                self.singles[dimension] = self._read([dimension])
            if reason := self._why_idle(self.singles[dimension], 0):
                raise _UnfitError(reason)
            return True
        except _UnfitError as reason:
            self.skipped[dimension.term] = str(reason)
        except QueryTimeoutError:
            self.skipped[dimension.term] = "over the limit on time or bytes"
        except EvoError as error:
            if comparison.question.by or isinstance(error, UnreachableError):
                raise
            self.skipped[dimension.term] = (
                "its query failed" if isinstance(error, QueryError) else "refused by `metric`"
            )
        return False

    def _together(self, dimensions: list[Candidate]) -> Cube | None:
        if len(dimensions) == 1 and dimensions[0] in self.singles:
            return self.singles[dimensions[0]]
        try:
            return self._read(dimensions) if dimensions and not self._comparison.is_out_of_time else None
        except UnreachableError:
            raise
        except (_UnfitError, EvoError):
            return None

    def _why_idle(self, cube: Cube, position: int) -> str:
        count = len(cube.values[position])
        if count < 2:
            return ONE_VALUE
        if self._comparison.question.by:
            return ""
        if count > MAX_VALUES:
            return f"over {MAX_VALUES} values"
        before, after = (set(cube.codes[cube.sums[:, period].any(axis=1), position]) for period in (0, 1))
        return "" if before & after else "no value in both periods"

    def _without_idle(self, cube: Cube) -> Cube | None:
        reasons = [self._why_idle(cube, position) for position in range(len(cube.dimensions))]
        self.skipped |= {dimension.term: reason for dimension, reason in zip(cube.dimensions, reasons) if reason}
        kept = [position for position, reason in enumerate(reasons) if not reason]
        if not kept:
            return None
        codes, cells = np.unique(cube.codes[:, kept], axis=0, return_inverse=True)
        dimensions, values = [cube.dimensions[at] for at in kept], [cube.values[at] for at in kept]
        return Cube(dimensions, values, codes, grouped(cube.sums, cells.ravel()), cube.warnings)

    def _read(self, dimensions: list[Candidate]) -> Cube:
        comparison, width = self._comparison, len(dimensions)
        cells: dict[tuple[Any, ...], np.ndarray] = {}
        warnings = []
        for index, period in enumerate(comparison.periods):
            compiled = comparison.compile(period, self._outputs, [each.term for each in dimensions])
            found = comparison.rows(compiled.sql, MAX_CELLS)
            if found.truncated:
                raise _UnfitError(f"over {MAX_CELLS if comparison.question.by else MAX_VALUES:,} values")
            warnings += compiled.warnings
            for row in found.rows:
                cell = cells.setdefault(tuple(map(_label, row[:width])), np.zeros_like(self.totals))
                cell[index] += _numbers(row[width:])
        keys = sorted(cells, key=repr)
        numbers = np.array([cells[key] for key in keys]).reshape(len(keys), *self.totals.shape)
        sums = sums_of(self._shape, self._products, numbers)
        self._refuse_unless_whole(sums)
        values = [list(dict.fromkeys(key[at] for key in keys)) for at in range(width)]
        positions = [{value: position for position, value in enumerate(own)} for own in values]
        codes = np.array([[positions[at][value] for at, value in enumerate(key)] for key in keys], dtype=np.int64)
        return Cube(dimensions, values, codes, sums, warnings)

    def _refuse_unless_whole(self, sums: Sums) -> None:
        """One customer may be counted in two groups, or a dimension may bring a filter of its own."""
        parts = sums[..., [NUMERATOR, DENOMINATOR]]
        missing = parts.sum(axis=0) - self.whole[:, [NUMERATOR, DENOMINATOR]]
        if (np.abs(missing) > 1e-6 * np.abs(parts).sum(axis=0)).any():
            raise _UnfitError("its groups do not add up to the total")


def grouped(sums: Sums, groups: np.ndarray) -> Sums:
    """The sums of each group, given the group of each cell."""
    columns = sums.reshape(len(sums), -1).T
    return np.stack([np.bincount(groups, column) for column in columns], axis=1).reshape(-1, *sums.shape[1:])


def _numbers(row: Sequence[Any]) -> np.ndarray:
    return np.array([float(value or 0) for value in row])


def _label(value: Any) -> Any:
    label = plain(value)
    return str(label) if isinstance(label, list | dict) else label
