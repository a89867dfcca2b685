"""Tables whose names differ only in a date: the pattern of those names, and the spans of the dates."""

import datetime
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evo.ontology.nodes import Shards

_STAMP = re.compile(r"(?<!\d)(?:19|20)\d\d(?:([-_]?)(\d\d)(?:\1(\d\d))?|([-_]?[qQ])[1-4])?(?!\d)")
_PATTERN = re.compile(r"(.*)\{(YYYY(?:[-_]?MM(?:[-_]?DD)?|[-_]?[qQ]N)?)\}(.*)", re.DOTALL)
_MONTHS = {"N": 3, "M": 1, "Y": 12}  # In a period, by the last letter of its form.
_LAST_YEAR = 2099


class Pattern(NamedTuple):
    """`events_{YYYYMMDD}`, in its three parts. A form may also be `YYYY`, `YYYY_MM` or, for quarters, `YYYY_qN`."""

    before: str
    form: str
    after: str

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        """Raises `ValueError` if it is none."""
        if not (match := _PATTERN.fullmatch(text)):
            raise ValueError(text)
        return cls(*match.groups())

    def __str__(self) -> str:
        return f"{self.before}{{{self.form}}}{self.after}"

    @property
    def bare_name(self) -> str:
        """What the shards are called without their dates."""
        return f"{self.before.rstrip('_- ')}_{self.after.lstrip('_- ')}".strip("_- ")

    def name(self, day: datetime.date) -> str:
        """The name of the shard for the period that holds this day."""
        return self.before + self.stamp(day) + self.after

    def stamp(self, day: datetime.date) -> str:
        parts = {"YYYY": f"{day.year}", "MM": f"{day.month:02}", "DD": f"{day.day:02}", "N": f"{(day.month + 2) // 3}"}
        return re.sub("|".join(parts), lambda match: parts[match[0]], self.form)

    def start(self, stamp: str) -> datetime.date:
        """The first day of a stamp's period. Raises `ValueError` if there is no such period."""
        digits = re.sub(r"\D", "", stamp)
        month = 3 * int(digits[4:]) - 2 if self.form.endswith("N") else int(digits[4:6] or 1)
        day = datetime.date(int(digits[:4]), month, int(digits[6:] or 1))
        if self.stamp(day) != stamp or day.year > _LAST_YEAR:
            raise ValueError(stamp)
        return day

    def following(self, start: datetime.date) -> datetime.date:
        """The first day of the next period."""
        if self.form.endswith("D"):
            return start + datetime.timedelta(days=1)
        year, month = divmod(12 * start.year + start.month - 1 + _MONTHS[self.form[-1]], 12)
        return datetime.date(year, month + 1, 1)


def dated(name: str) -> tuple[Pattern, datetime.date] | None:
    """The pattern of a name that holds a date, and the first day of its period."""
    matches = list(_STAMP.finditer(name))
    if not matches:
        return None
    match = matches[-1]
    gap, month, day, quarter = match.groups()
    form = "YYYY" + (f"{gap}MM" if month else "") + (f"{gap}DD" if day else "") + (f"{quarter}N" if quarter else "")
    pattern = Pattern(name[: match.start()], form, name[match.end() :])
    try:
        return pattern, pattern.start(match[0])
    except ValueError:
        return None


def shards_of(pattern: Pattern, starts: Iterable[datetime.date]) -> Shards:
    runs: list[list[datetime.date]] = []
    for start in sorted(starts):
        if runs and pattern.following(runs[-1][-1]) == start:
            runs[-1][1:] = [start]
        else:
            runs.append([start])
    return Shards(pattern=str(pattern), spans=tuple("..".join(map(pattern.stamp, run)) for run in runs))


def starts_of(shards: Shards) -> Iterator[datetime.date]:
    """The first day of each shard. Raises `ValueError` if the pattern or a span cannot be read."""
    pattern = Pattern.parse(shards.pattern)
    for span in shards.spans:
        first, _, last = span.partition("..")
        start, end = pattern.start(first), pattern.start(last or first)
        while start <= end:
            yield start
            start = pattern.following(start)


def names_of(shards: Shards) -> list[str]:
    return list(map(Pattern.parse(shards.pattern).name, starts_of(shards)))


def in_words(shards: Shards, most: int = 4) -> str:
    """The pattern and the range, as in "60 shards, events_{YYYYMMDD}, for 20240301..20240429"."""
    spans = ", ".join(shards.spans)
    if len(shards.spans) > most:
        spans = f"{shards.spans[0].partition('..')[0]}..{shards.spans[-1].rpartition('..')[2]}, with gaps"
    uneven = ", whose columns differ" if shards.uneven else ""
    return f"{len(names_of(shards)):,} shards, {shards.pattern}, for {spans}{uneven}"
