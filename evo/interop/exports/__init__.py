"""One module for each format that `evo export` writes."""

from typing import NamedTuple


class Export(NamedTuple):
    text: str
    notes: tuple[str, ...] = ()  # What the format could not hold.
