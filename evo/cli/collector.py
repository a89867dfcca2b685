"""Keeping Python's garbage collector off a large ontology, which is millions of objects that all stay."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_seldom() -> None:
    """By default the collector keeps going over them, and at the program's end it frees them one by one."""
    gc.set_threshold(100_000, 100, 20)
    atexit.register(gc.freeze)


@contextmanager
def uncollected() -> Iterator[None]:
    """For work that leaves next to no garbage. The collector never looks at what has been made by its end."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
