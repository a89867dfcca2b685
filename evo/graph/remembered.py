"""Sharing work between revisions that follow one another, and between the views of one."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def remembered(function: Callable[P, T]) -> Callable[P, T]:
    """Give the last result again if the arguments are equal. Nobody may change either afterwards.

    Unlike `lru_cache`, it hashes nothing. Related revisions share their nodes, so long lists of them compare at once.
    """
    last: tuple[Any, T] | None = None

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        nonlocal last
        known = last  # Another thread may replace it.
        if known is None or known[0] != (args, kwargs):
            last = known = (args, kwargs), function(*args, **kwargs)
        return known[1]

    return call
