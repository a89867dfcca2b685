"""Fetching a query's rows in batches, so that neither their size nor their time has to be known beforehand."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any

from evo.sources.protocol import Rows

MAX_BYTES = 100_000_000
FIRST_BATCH, LARGEST_BATCH = 2, 8192
_BYTES_A_CELL = 16
_SIZED = (str, bytes, bytearray, memoryview)

# Set to a list, it gets the result as it grows, and so has the first rows of a query that is stopped.
growing: ContextVar[list[Rows] | None] = ContextVar("growing", default=None)


def fetched(columns: Iterable[str], fetch: Callable[[int], Sequence[Any]], max_rows: int) -> Rows:
    """Up to `max_rows` from a cursor's `fetchmany`. Past `MAX_BYTES`, the result is `truncated`."""
    result = Rows(tuple(columns), [])
    if (watched := growing.get()) is not None:
        watched[:] = [result]
    size, wanted = 0, FIRST_BATCH
    while wanted := min(wanted, max_rows - len(result.rows)):
        batch = fetch(wanted)
        result.rows.extend(map(tuple, batch))
        size += sum(_size(cell) for row in batch for cell in row)
        if size > MAX_BYTES:
            return Rows(result.columns, result.rows, truncated=True)
        if len(batch) < wanted:
            break
        rows_that_fit = (MAX_BYTES - size) * len(result.rows) // max(size, 1)
        wanted = min(8 * wanted, LARGEST_BATCH, rows_that_fit + 1)
    return result


def _size(cell: Any) -> int:
    if isinstance(cell, _SIZED):
        return _BYTES_A_CELL + len(cell)
    return _BYTES_A_CELL + (len(str(cell)) if isinstance(cell, list | dict) else 0)
