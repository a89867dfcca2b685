"""The table in a sheet: below its description, between its empty rows and above its notes."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, groupby, islice, pairwise, takewhile

from evo.errors import EvoError
from evo.sources.notices import Notice, lines_text
from evo.sources.protocol import UnsettledError
from evo.sources.sheets.cells import Row, figure_positions, filled, has_cell, is_empty, squeezed
from evo.sources.sheets.header import Layout, find_layout, joined_names
from evo.sources.sheets.notes import Body, opens_notes
from evo.sources.sheets.options import SheetOptions

MAX_COLUMNS = 2000
_HEAD_ROWS = 300
_TAIL_ROWS = 200
_BLOCK_ROWS = 12  # Enough rows after a gap to tell whether they are a table.
_LABEL_WORDS = 4


class Sheet:
    """The one table in a sheet's rows: its column names, and its rows of data.

    `names` is empty if the sheet is. `unnamed` holds the positions that the header leaves blank. If the header must
    have a cell that reads `column`, that marks it.
    """

    def __init__(self, rows: Iterator[Row], options: SheetOptions, column: str = "") -> None:
        self._options, self._settings = options, options.settings
        self._doubts: list[Notice] = []
        self._left_out: dict[str, list[int]] = defaultdict(list)  # Lines, by what they were taken for.
        self._quotes: dict[str, str] = {}
        rows = self._chosen(rows)
        head = self._head(rows)
        used = [row for row in head if not is_empty(row)]
        layout = self._layout(head, used, column) if used else Layout((), 0)
        self._start = used[layout.start][0] if layout.start < len(used) else head[-1][0] + 1 if head else 1
        below = [row for row in head if row[0] >= self._start]
        if layout.header:
            header = joined_names([used[index][1] for index in layout.header])
        else:
            header = [""] * max((len(cells) for _, cells in used[layout.start :][:_BLOCK_ROWS]), default=0)
        self.unnamed = {position for position, name in enumerate(header) if not name}
        self.names = _distinct(header)
        self._above = {squeezed(cells) for _, cells in used[: layout.start]}
        self._body, self._rest = Body(below, len(header), is_text=bool(column)), chain(below, rows)
        self._note_layout(layout, head, used)

    def rows(self) -> Iterator[Row]:
        """The rows of data, each as wide as the header."""
        starts = {cells[0] for cells in self._above}
        rows = self._rest if self._settings.last_line else self._one_table(self._rest)
        held: deque[Row] = deque()  # The last rows may turn out to be notes.
        for row in rows:
            cells = row[1]
            first = cells[0].strip() if cells else ""
            if (not first or first in starts) and squeezed(cells) in self._above:
                self._leave_out(row, "a repeat of the header")
                continue
            held.append(row)
            if len(held) > _TAIL_ROWS and (fitted := self._fitted(held.popleft())):
                yield fitted
        tail = list(held)
        end, verdict = (len(tail), "data") if self._settings.last_line else self._body.ending(tail)
        yield from filter(None, map(self._fitted, tail[:end]))
        notes = [row for row in tail[end:] if not is_empty(row)]
        if verdict == "maybe":
            text = f"Left out {lines_text(line for line, _ in notes)} as notes, which may be rows of data."
            fix = self._options.advice(f"last_line: {notes[-1][0]}", "To keep them")
            self._doubts.append(Notice("rows", text, fix, notes[0][0], tuple(squeezed(cells)[0] for _, cells in notes)))
        else:
            for row in notes:
                self._leave_out(row, "notes")

    def notices(self) -> list[Notice]:
        """What was left out, and what is in doubt. It is complete once the rows have been read."""
        notices = []
        for what, lines in self._left_out.items():
            text = f"Left out {lines_text(lines)}, as {what}."
            notices.append(Notice("left_out", text, line=lines[0], quotes=(self._quotes[what],)))
        return [*notices, *self._doubts]

    def _leave_out(self, row: Row, what: str) -> None:
        if not is_empty(row):
            self._left_out[what].append(row[0])
            self._quotes.setdefault(what, squeezed(row[1])[0])

    def _chosen(self, rows: Iterator[Row]) -> Iterator[Row]:
        """The rows, without those that evo.yaml leaves out."""
        skipped, last = set(self._settings.skip_lines), self._settings.last_line
        for row in rows:
            if row[0] in skipped or (last and row[0] > last):
                self._leave_out(row, "evo.yaml says")
            else:
                yield row

    def _head(self, rows: Iterator[Row]) -> list[Row]:
        """The first rows: enough to find the table in, past any line that evo.yaml names."""
        named = max((self._settings.first_line or 0, *self._settings.header_lines))
        head, counted = [], 0
        for row in rows:
            if len(row[1]) > MAX_COLUMNS and filled(row[1][MAX_COLUMNS:]):
                cause = f"It has over {MAX_COLUMNS:,} columns."
                raise EvoError(cause, "Split it into several files.", file=self._options.file)
            head.append((row[0], row[1][:MAX_COLUMNS]))
            counted += row[0] > named and not is_empty(row)
            if counted == _HEAD_ROWS:
                break
        return head

    def _layout(self, head: list[Row], used: list[Row], column: str) -> Layout:
        """The layout that evo.yaml states, or else the one that is found."""
        settings, lines = self._settings, [line for line, _ in used]
        if marked := [index for index, (_, cells) in enumerate(used) if column and has_cell(cells, column)]:
            return Layout((marked[0],), marked[0] + 1)
        if absent := [line for line in settings.header_lines if line not in lines]:
            cause = f"evo.yaml has the header on line {absent[0]}, where no row starts."
            raise UnsettledError(cause, self._options.advice("header: LINE", "To mend that"), file=self._options.file)
        first = sum(line < (settings.first_line or 0) for line in lines)
        if settings.header is not None:
            header = tuple(sorted(map(lines.index, settings.header_lines)))
            return Layout(header, max(first, header[-1] + 1 if header else 0))
        positions = [position for position, row in enumerate(head) if not is_empty(row)]
        after_gap = [before + 1 < position for before, position in pairwise([-1, *positions])]
        found = find_layout([cells for _, cells in used], after_gap)
        if settings.first_line:
            return Layout(tuple(index for index in found.header if index < first), first)
        return found

    def _note_layout(self, layout: Layout, head: list[Row], used: list[Row]) -> None:
        for index, row in enumerate(used[: layout.start]):
            if index not in layout.header:
                self._leave_out(row, "a description of the table")
        if not used or self._settings.header is not None or self._settings.first_line:
            return
        advice, lines = self._options.advice, [used[index][0] for index in layout.header]
        if not lines:
            text = "The table seems to have no header, so its columns are numbered."
            fix = f"{advice('header: LINE', 'If it has one')} If not, set `header: 0, first_line: {self._start}`."
            self._doubts.append(Notice("doubt", text, fix, self._start))
        elif layout.may_be_data:
            text = "This row was taken for the header, and may be data."
            fix = f"{advice(f'header: 0, first_line: {lines[0]}', 'If it is data')} If not, set `header: {lines[0]}`."
            self._doubts.append(Notice("rows", text, fix, lines[0]))
        elif layout.rival is not None:
            rival = used[layout.rival][0]
            text = f"The header is in doubt: {lines_text(lines)} was taken for it, and it may be line {rival}."
            self._doubts.append(Notice("doubt", text, advice("header: LINE", "To settle it"), lines[0]))
        top = lines[0] if lines else self._start
        for _, block in groupby((row for row in head if row[0] < top), key=is_empty):
            if _heads_figures(upper := _untitled(block)):
                if len(upper) > _BLOCK_ROWS:
                    raise self._second_table(top)
                text = f"What was left out at {lines_text(line for line, _ in upper)} may be a table of its own."
                self._doubts.append(Notice("doubt", text, advice(f"header: {top}", "If it is not needed"), upper[0][0]))

    def _one_table(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Hands on the rows, and raises at a second table, which would be taken for more rows or dropped as notes."""
        shapes: set[tuple[int, tuple[int, ...]]] = set()
        for empty, block in groupby(rows, key=is_empty):
            opening = [] if empty else list(islice(block, _BLOCK_ROWS if shapes else _HEAD_ROWS))
            below = _untitled(opening)
            if not shapes:
                shapes = {(len(cells), figure_positions(cells)) for _, cells in opening}
            elif len(below) > 1 and squeezed(below[0][1]) not in self._above:
                known = [(len(cells), figure_positions(cells)) in shapes for _, cells in below]
                is_legend = opens_notes(opening[0][1])
                unlike = len(below) > 2 and _are_labels(below[0][1]) and not any(known) and not is_legend
                if unlike or (_heads_figures(below) and not (known[0] and known[1])):
                    raise self._second_table(below[0][0], opening[0][0])
            yield from chain(opening, block)  # noqa: B031

    def _second_table(self, line: int, title: int | None = None) -> EvoError:
        fix = "Give each table a sheet or a file of its own. If they are one table, delete what parts them. "
        fix += self._options.advice(f"last_line: {(title or line) - 1}", "To read only the first")
        return UnsettledError("A second table starts here, below the first.", fix, file=self._options.file, line=line)

    def _fitted(self, row: Row) -> Row | None:
        """A row of data, padded to the header's width. None if it is empty or a heading. Raises if it is wider."""
        (line, cells), width = row, len(self.names)
        if len(cells) == width > 1 and cells[0].strip() and cells[-1].strip():
            return row
        if filled(cells[width:]):
            fix = "Put quotes around a value that holds the delimiter, or name the extra column."
            cause = f"This row has {len(cells)} cells, and the header has {width}."
            raise EvoError(cause, fix, file=self._options.file, line=line)
        if is_empty(row):
            return None
        if self._body.is_heading(cells) and not self._settings.last_line:
            self._leave_out(row, "a heading amid the rows")
            return None
        return line, cells[:width] + [""] * (width - len(cells))


def _are_labels(cells: list[str]) -> bool:
    return not figure_positions(cells) and all(len(cell.split()) <= _LABEL_WORDS for cell in cells)


def _heads_figures(rows: list[Row]) -> bool:
    """Whether these are labels over a column of figures, and more than a name and its value on two lines."""
    if len(rows) < 2 or not _are_labels(rows[0][1]) or filled(rows[0][1]) * (len(rows) - 1) < 3:
        return False
    return bool(set.intersection(*(set(figure_positions(cells)) for _, cells in rows[1:])))


def _untitled(block: Iterable[Row]) -> list[Row]:
    """The rows that fill several cells, from the first to the last in a run."""
    return list(takewhile(lambda row: filled(row[1]) > 1, dropwhile(lambda row: filled(row[1]) < 2, block)))


def _distinct(header: list[str]) -> list[str]:
    """The header's names, with a name for each blank and a number on each repeat."""
    names: dict[str, str] = {}
    for position, cell in enumerate(header, start=1):
        name = base = " ".join(cell.replace("\0", "").split()) or f"column_{position}"
        copy = 1
        while name.lower() in names:
            copy += 1
            name = f"{base}_{copy}"
        names[name.lower()] = name
    return list(names.values())
