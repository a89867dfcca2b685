"""Keeping Python's garbage collector off a large ontology, which is millions of objects that all stay."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_seldom() -> None:
    """By default the collector keeps going over them, and at the program's end it frees them one by one."""
    gc.set_threshold(100_000, 100, 20)
    atexit.register(gc.freeze)


def collect_in_time() -> None:
    """For a program that runs on. Parsed SQL has cycles, and at `collect_seldom`'s pace many megabytes would wait."""
    gc.set_threshold(20_000, 5, 20)


@contextmanager
def uncollected() -> Iterator[None]:
    """For work that leaves next to no garbage. The collector never looks at what has been made by its end."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
