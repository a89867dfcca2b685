"""The errors that a user can cause and fix, and suggestions for a misspelt name."""

from collections.abc import Iterable

MAX_CHOICES = 12  # So many names are listed whole.


class EvoError(Exception):
    """Bad input. The message gives the place, the cause and the next step."""

    exit_code = 2

    def __init__(self, cause: str, fix: str = "", *, file: object = None, line: int | None = None) -> None:
        self.cause, self.fix, self.line = cause, fix, line
        self.file = str(file) if file else None
        place = ""
        if file:
            place = f"{file}:{line}: " if line else f"{file}: "
        super().__init__(f"{place}{cause} {fix}".strip())


class QueryError(EvoError):
    """A source refused a query, or could not finish it."""

    exit_code = 1


class UnreachableError(EvoError):
    """A source cannot be opened, so nothing is known about its data."""


class PausedError(EvoError):
    """A model cannot be asked for now, because of an outage or a spent budget. It never counts as a wrong answer."""

    exit_code = 1


def nearest(name: str, known: Iterable[str], count: int = 3) -> list[str]:
    """The known names that are spelled most like this one, best first."""
    from rapidfuzz import fuzz, process

    matches = process.extract(
        name, sorted(known), scorer=fuzz.WRatio, processor=str.lower, limit=count, score_cutoff=60
    )
    return [match for match, _, _ in matches]


def suggest(name: str, known: Iterable[str]) -> str:
    """The fix for an unknown name: all the choices if they are few, else the nearest."""
    choices = sorted(known)
    if 0 < len(choices) <= MAX_CHOICES:
        return f"Use one of: {', '.join(choices)}."
    close = nearest(name, choices)
    return f"Did you mean {' or '.join(close)}?" if close else "Check the spelling."
