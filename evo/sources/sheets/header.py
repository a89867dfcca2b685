"""Where a sheet's header is, and where its data starts.

The columns of figures decide: the header is the last row of labels above them. Where they cannot, the widths of the
rows do, and then the words that descriptions and headers tend to use.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from evo.sources.sheets.cells import Figures, figure_positions, filled, kind_of, squeezed

Grid = list[list[str]]

_MAX_DESCRIPTION = 60  # Rows that are as wide as the table.
_MAX_HEADER_ROWS = 3
_SENTENCE_WORDS = 5
_UNIT = re.compile(r"\(\D+\)|\[\D+\]|[%$€£¥]|°[CF]|USD|EUR|GBP|CHF|kg|km|pcs|units")
# How the name of a fact about the table reads, as in `Source,Census`.
_FACT = re.compile(
    r"^#\s|:$|\b(titles?|sources?|units?|notes?|remarks?|comments?|series|data ?set|table|report|survey|frequency|base"
    r"|scale|release|published|updated?|exported|generated|created|printed|prepared|downloaded|contact|licen[cs]e"
    r"|publisher|author|topic|subject|currency|account|balance|statement|quelle|einheit|stand|konto)\b",
    re.IGNORECASE,
)
_TIME = re.compile(
    r"(\w+[ _])?(date|day|week|month|quarter|year|period|time|timestamp|datum|jahr|monat|année|año|fecha)s?\b",
    re.IGNORECASE,
)
_MEASURE = re.compile(r"(amount|value|count|number|price|sales|revenue|total|quantity|rate|share)s?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Indexes among the rows that hold anything."""

    header: tuple[int, ...]  # Empty if there is none.
    start: int  # Of the data.
    rival: int | None = None  # Another row that may be the header.
    may_be_data: bool = False  # Said of the header.


def find_layout(grid: Grid, after_gap: list[bool]) -> Layout:
    """`after_gap` says of each row whether an empty one is just above it."""
    top = _first_spanning(grid, after_gap)
    figures = Figures.of(grid[top:])
    data = [index for index in range(top, len(grid)) if figures.is_data(grid[index])]
    layout = _Search(grid, after_gap, top, figures, data).layout() if data else _over_text(grid, after_gap, top)
    if layout.header and _is_units(grid[layout.start :]):
        return Layout(layout.header, layout.start + 1, layout.rival)
    return layout


def joined_names(rows: Grid) -> list[str]:
    """The names that a header's rows give together. A label also stands over the blanks to its right, as if merged."""
    width = max(map(len, rows))
    *upper, names = [[cell.strip() for cell in cells] + [""] * (width - len(cells)) for cells in rows]
    for cells in reversed(upper):
        label = ""
        for position, cell in enumerate(cells):
            label = cell or (label if names[position] else "")
            is_alone = not names[position] or position == 0
            names[position] = label if label == names[position] else f"{label} {names[position]}".strip()
            if is_alone:
                label = ""
    return names


class _Search:
    """`top` is the first row that spans the table, and `data` holds those that have figures where the table does."""

    def __init__(self, grid: Grid, after_gap: list[bool], top: int, figures: Figures, data: list[int]) -> None:
        self.grid, self.after_gap, self.top, self.figures, self.data = grid, after_gap, top, figures, data
        self.used = {position for index in data for position, cell in enumerate(grid[index]) if cell.strip()}
        self.left = min(self.used)
        self.is_series = figures.kinds.get(self.left) in ("date", "year")

    def layout(self) -> Layout:
        grid, top, first = self.grid, self.top, self._first_data()
        last = next((index for index in reversed(range(first)) if self._has_labels(index)), None)
        header = () if last is None else self._with_upper_rows(last)
        if not header or not self._covers(joined_names([grid[index] for index in header])):
            return self._without_labels(first)
        if header[0] <= top:
            return Layout(header, header[-1] + 1, may_be_data=self._is_years_among_their_like(header))
        if self._ends_description(header, first):
            return Layout((), first, rival=top)
        if self._is_below_description(header):
            is_plain = self.after_gap[header[0]] or self._has_header_words(header[-1])
            return Layout(header, header[-1] + 1, rival=None if is_plain else top)
        return Layout(self._with_upper_rows(top), top + 1, rival=None if self._recurs(header[-1]) else header[-1])

    def _first_data(self) -> int:
        """The first row of data, past any facts about the table whose values are figures too."""
        first = self.data[0]
        for index in reversed(range(first + 1, min(self.data[-1], self.top + _MAX_DESCRIPTION))):
            above = self.grid[self.top : index]
            if self._has_labels(index) and self._covers(self.grid[index]) and self.grid[index] not in above:
                is_small_block = first == self.top and self.after_gap[index] and len(self.used) == 2
                is_named = self._has_header_words(index) and not self._has_header_words(self.top)
                is_marked = is_small_block or (is_named and not self._recurs(index))
                if _are_facts(above) or (is_marked and len(above) <= sum(later > index for later in self.data)):
                    return next(later for later in self.data if later > index)
        return first

    def _has_labels(self, index: int) -> bool:
        """Whether a row has only labels over the figures, and is more than a title or units."""
        cells, fit = self.grid[index], self.figures.fit(self.grid[index])
        is_title = len(self.used) > 1 and not filled(cells[self.left + 1 :])
        are_units = index > self.top and _is_units(self.grid[index : index + 2])
        return not fit.figures and fit.labels + fit.years > 0 and not is_title and not are_units

    def _covers(self, names: list[str]) -> bool:
        named = {position for position, name in enumerate(names) if name.strip()}
        return len(named & self.used) * 2 > len(self.used) or self.figures.kinds.keys() <= named

    def _with_upper_rows(self, last: int) -> tuple[int, ...]:
        """A header's last row, and those above it that it needs to name each column."""
        header = [last]
        while header[0] and len(header) < _MAX_HEADER_ROWS and not self.after_gap[header[0]]:
            upper, rows = self.grid[header[0] - 1], [self.grid[index] for index in header]
            names = joined_names(rows)
            if not filled(upper[self.left + 1 :]) or _are_facts([upper], least=1) or self._recurs(last):
                break
            if not self._unclear(upper) and self._first_cell(header[0]):
                # The upper row would do alone. Under a column of dates, the lower one may hold formats and units.
                is_needed = (
                    self.is_series and self._has_header_words(header[0] - 1) and not self._has_header_words(last)
                )
            else:
                are_groups = not self._first_cell(header[0] - 1) and filled(upper) > 1
                reaches = filled(upper[max(self.used) // 2 :]) > 0
                is_needed = reaches and (
                    are_groups or self._unclear(joined_names([upper, *rows])) < self._unclear(names)
                )
            if not is_needed:
                break
            header.insert(0, header[0] - 1)
        return tuple(header)

    def _unclear(self, names: list[str]) -> int:
        """How many of the table's columns these names leave blank, or name twice."""
        return len(self.used) - len(set(squeezed([names[at] for at in self.used if at < len(names)])))

    def _first_cell(self, index: int) -> str:
        return "".join(self.grid[index][self.left : self.left + 1]).strip()

    def _has_header_words(self, index: int) -> bool:
        names_time = _TIME.fullmatch(self._first_cell(index)) and not _FACT.search(self._first_cell(index))
        return bool(names_time) or any(map(_MEASURE.fullmatch, squeezed(self.grid[index])[1:]))

    def _recurs(self, index: int) -> bool:
        """Whether a row shares a label with another row of the same column, as no header does."""
        own = {(at, cell) for at, cell in enumerate(self.grid[index]) if kind_of(cell) == "text"}
        others = (cells for cells in self.grid[index + 1 : self.data[-1] + 1] if cells != self.grid[index])
        return any(own.intersection(enumerate(cells)) for cells in others)

    def _ends_description(self, header: tuple[int, ...], first: int) -> bool:
        """Whether these labels are only the last of a block of names and values, above data with no header."""
        last, name = header[-1], self._first_cell(header[-1])
        if self.after_gap[header[0]] and not _are_facts([self.grid[last]], least=1):
            return False
        if not self.is_series:
            block = self.grid[self.top : last + 1]
            are_all_facts = _are_facts(block, least=max(3, len(block))) and not self._has_header_words(last)
            return name.endswith(":") or are_all_facts or (self.after_gap[last + 1] and _are_facts(block))
        is_apart = first > last + 1 or self.after_gap[first]
        return not (self._has_header_words(last) and not _FACT.search(name)) and (is_apart or bool(_FACT.search(name)))

    def _is_below_description(self, header: tuple[int, ...]) -> bool:
        """Whether the rows above these labels describe the table. Else the labels are data, under the first row."""
        above, cells = self.grid[self.top : header[0]], self.grid[header[-1]]
        if self._recurs(header[-1]) or len(above) > _MAX_DESCRIPTION:
            return False
        if self.after_gap[header[0]] or self._has_header_words(header[-1]) or _are_facts(above):
            return True
        if self._has_header_words(self.top) and not _are_facts(above[:1], least=1):
            return False
        labels = {cells[at] for at in self.figures.kinds if at < len(cells) and kind_of(cells[at]) in ("text", "date")}
        is_sentence = any(len(cell.split()) >= _SENTENCE_WORDS for cell in above[0])
        is_no_header = is_sentence or self._unclear(above[0]) > 1 or (len(above) == 1 and _are_facts(above, least=1))
        is_block = 1 < len(above) <= len(self.data) / 2
        return len(labels) > 1 or _counts_up(cells) or len(header) > 1 or is_no_header or is_block

    def _without_labels(self, first: int) -> Layout:
        """No row has only labels over the figures. Either some of the names are numbers, or there is no header."""
        grid, top = self.grid, self.top
        fit = self.figures.fit(grid[top])
        if top < first and not _are_facts(grid[top:first]) and self._covers(grid[top]):
            is_doubtful = fit.figures > fit.labels or bool(not fit.labels and self._first_cell(top))
            return Layout(self._with_upper_rows(top), top + 1, may_be_data=is_doubtful)
        if len(grid) == top + 1 or (_counts_up(grid[top]) and not _counts_up(grid[top + 1])):
            return Layout(self._with_upper_rows(top), top + 1, may_be_data=True)
        return Layout((), first, rival=top)

    def _is_years_among_their_like(self, header: tuple[int, ...]) -> bool:
        """Whether a header's only labels over figures are years, and the numbers below are of that size too."""
        cells = self.grid[header[-1]]
        if len(header) > 1 or self.figures.fit(cells).labels or _counts_up(cells):
            return False
        return any(re.fullmatch(r"\d{4}", cell) for index in self.data for cell in self.grid[index])


def _first_spanning(rows: Grid, after_gap: list[bool]) -> int:
    """The first row that spans the table, unless a later one is wider and looks more like a header."""
    if filled(rows[0]) == 1 and sum(filled(cells) > 1 for cells in rows) < 2:
        return next(
            (index for index in range(1, min(len(rows) - 1, 4)) if after_gap[index] and " " in rows[0][0].strip()), 0
        )
    usual = Counter(filled(cells) for cells in rows if filled(cells) > 1).most_common(1)
    width = usual[0][0] if usual else 1
    first = next(index for index, cells in enumerate(rows) if filled(cells) * 2 > width)
    for later in range(first + 1, min(len(rows) - 1, first + _MAX_DESCRIPTION)):
        if filled(rows[later]) <= max(map(filled, rows[first:later])) or figure_positions(rows[later]):
            continue
        spans_next = len(rows[later]) <= len(rows[later + 1])  # Else it is a row with a stray delimiter.
        longer = len(rows[later]) > max(map(len, rows[first:later]))
        if spans_next and (figure_positions(rows[later + 1]) or after_gap[later] or longer):
            return later
    return first


def _over_text(grid: Grid, after_gap: list[bool], top: int) -> Layout:
    """With no figures to go by, the header is the first row, or the one after a block of facts."""
    for index in range(top + 1, min(len(grid) - 1, top + _MAX_DESCRIPTION)):
        above = grid[top:index]
        ends_names = all(squeezed(cells)[0].endswith(":") for cells in above) and not _are_facts([grid[index]], least=1)
        if filled(grid[index]) >= filled(grid[top]) and (ends_names or (after_gap[index] and _are_facts(above))):
            return Layout((index,), index + 1)
    if any(re.search(r"\w@[\w-]+\.\w", cell) for cell in grid[top]):  # An e-mail address names no column.
        return Layout((), top)
    own = {(at, cell) for at, cell in enumerate(grid[top]) if cell.strip()}
    recurs = any(own.intersection(enumerate(cells)) for cells in grid[top + 1 :] if cells != grid[top])
    return Layout((top,), top + 1, may_be_data=recurs)


def _are_facts(rows: Grid, least: int = 2) -> bool:
    """Whether half of these rows, and at least so many, start with the name of a fact about the table."""
    facts = sum(bool(_FACT.search(cells[0].strip())) for cells in rows)
    return facts >= least and facts * 2 >= len(rows)


def _counts_up(cells: list[str]) -> bool:
    """Whether a row's numbers go in even steps, as years, months and ages do when they name columns."""
    figures = [cell for cell in squeezed(cells) if kind_of(cell) in ("number", "year")]
    if not all(cell.isdecimal() for cell in figures):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(figures)}
    if all(kind_of(cell) == "year" for cell in figures):
        return len(steps) == 1 and steps <= {1, -1, 5, 10}
    return len(figures) > 3 and steps == {1}


def _is_units(rows: Grid) -> bool:
    """Whether the first row holds only units, such as (kg) or %, each over a column of numbers."""
    pairs = [(cell.strip(), below) for cell, below in zip(*rows[:2]) if cell.strip()] if len(rows) > 1 else []
    units = [_UNIT.fullmatch(cell) and kind_of(below) in ("number", "year") for cell, below in pairs if cell != "-"]
    return bool(units) and all(units)
