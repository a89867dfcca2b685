"""The terminal: results on stdout, progress on stderr. Text from data or from a model is never markup or an escape."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object) -> str:
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(value))


def _console(stderr: bool) -> Any:
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    _console(stderr).print(printable(text), style=style or None, soft_wrap=True)


def note(text: str, style: str = "") -> None:
    say(text, style, stderr=True)


def emit(data: dict[str, Any]) -> None:
    """The one object that `--json` prints."""
    sys.stdout.write(json.dumps(data, default=str) + "\n")


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.table import Table

    grid = Table(box=None, pad_edge=False)
    for header in headers:
        grid.add_column(printable(header), overflow="fold")
    for row in rows:
        grid.add_row(*("" if cell is None else printable(cell) for cell in row))
    console = _console(stderr=False)
    if not console.is_terminal:
        console.width = 10_000
    with console.capture() as captured:
        console.print(grid)
    sys.stdout.write("".join(line.rstrip() + "\n" for line in captured.get().splitlines()))


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A line that is rewritten as work goes on. Through a pipe it shows nothing."""
    from rich.text import Text

    console = _console(stderr=True)
    if not console.is_terminal:
        yield lambda text: None
        return
    with console.status("") as status:
        yield lambda text: status.update(Text(printable(text), no_wrap=True, overflow="ellipsis"))


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
