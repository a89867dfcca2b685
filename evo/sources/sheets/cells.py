"""What a sheet's cells look like, and which columns hold figures."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

Row = tuple[int, list[str]]  # The line that it starts on, and its cells.
Kind = Literal["blank", "text", "number", "year", "date"]

# In a column of numbers or dates these mean "no value". In a column of text they stay: NA is also Namibia.
MISSING = (
    *("na", "n/a", "n.a.", "#n/a", "null", "none", "nan", "\\n", "-", "--", "–", "—", "#div/0!", "#value!", "#ref!"),
    *(".", "..", "...", "…", ":", "[x]", "[c]", "[z]"),  # As statistics offices mark what is unknown or withheld.
)
_LONGEST_FIGURE = 45
_YEAR = re.compile(r"(18|19|20)\d\d")
_CURRENCY = "(USD|EUR|GBP|CHF)?"
_NUMBER = re.compile(rf"{_CURRENCY}[-+−($€£¥₹ ]*[.,]?\d[\d.,'’\s]*([eE][-+]\d+)?[-)%$€£ ]*{_CURRENCY}")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DATE = re.compile(
    rf"\d\d?\.\d\d?\.\d\d+|(\d+(st|nd|rd|th)?\W*)?{_MONTH}\W*\d[\W\d]*([ap]m)?|\d{{4}}\W*({_MONTH}|[qmhw]\d\d?)"
    r"|([qh]\d|fy)\W*\d[\d/-]+",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"[\W_]*\d[\W\dTZ]*([AP]M|UTC)?")


def kind_of(cell: str) -> Kind:
    """`date` stands for any figure that is no number: also a time, a period or a range."""
    cell = cell.strip()
    if len(cell) > _LONGEST_FIGURE:
        return "text"
    if not cell or cell.lower() in MISSING:
        return "blank"
    if _YEAR.fullmatch(cell):
        return "year"
    if _DATE.fullmatch(cell):
        return "date"
    if _NUMBER.fullmatch(cell):
        return "number"
    return "date" if _FIGURE.fullmatch(cell) else "text"


class Fit(NamedTuple):
    """What a row has in the columns of figures."""

    figures: int  # Cells of the column's own kind.
    labels: int  # Cells that cannot be.
    years: int  # Years among other numbers, which may be either.


@dataclass(frozen=True)
class Figures:
    """The columns that hold numbers or dates, by position."""

    kinds: dict[int, Kind]

    @classmethod
    def of(cls, rows: list[list[str]]) -> "Figures":
        """Judged from the first row of the pattern that holds most figures, since titles may be above it."""
        last = next((index for index in reversed(range(len(rows))) if figure_positions(rows[index][1:])), len(rows))
        end = next((index for index in range(last + 1, len(rows)) if filled(rows[index]) == 1), len(rows))  # Of notes.
        wide = [cells for cells in rows[:end] if filled(cells) > 1] or rows
        kinds = [list(map(kind_of, cells)) for cells in wide]
        patterns = [tuple(at for at, kind in enumerate(row) if kind not in ("blank", "text")) for row in kinds]
        seen = Counter(filter(None, patterns))
        if not seen:
            return cls({})
        body = kinds[patterns.index(max(seen, key=lambda pattern: seen[pattern] * len(pattern))) :]
        columns: dict[int, Kind] = {}
        for position in range(max(map(len, body))):
            counts = Counter(row[position] for row in body if position < len(row) and row[position] != "blank")
            if counts["text"] * 2 < counts.total():
                figures: tuple[Kind, ...] = ("number", "date", "year")
                columns[position] = max(figures, key=lambda kind: counts[kind])
        return cls(columns)

    def fit(self, cells: list[str]) -> Fit:
        figures = labels = years = 0
        for position, own in self.kinds.items():
            kind = kind_of(cells[position]) if position < len(cells) else "blank"
            if kind == "text" or (kind, own) == ("date", "number"):
                labels += 1
            elif (kind, own) == ("year", "number"):
                years += 1
            elif kind != "blank":
                figures += 1
        return Fit(figures, labels, years)

    def is_data(self, cells: list[str]) -> bool:
        fit = self.fit(cells)
        return fit.figures > 0 and fit.labels == 0


def figure_positions(cells: list[str]) -> tuple[int, ...]:
    """The positions of numbers, dates and times. Years may name columns, and do not count."""
    return tuple(position for position, cell in enumerate(cells) if kind_of(cell) in ("number", "date"))


def has_cell(cells: list[str], text: str) -> bool:
    return any(cell.strip().lower() == text for cell in cells)


def is_empty(row: Row) -> bool:
    return not "".join(row[1]).strip()


def squeezed(cells: list[str]) -> tuple[str, ...]:
    """The cells that hold anything, trimmed."""
    return tuple(filter(None, map(str.strip, cells)))


def filled(cells: list[str]) -> int:
    return len(squeezed(cells))
