"""Telling the notes in a sheet from rows of data that are mostly empty."""

import re
from typing import Literal

from evo.sources.sheets.cells import Figures, Row, filled, is_empty, kind_of, squeezed
from evo.sources.sheets.totals import TOTAL_WORDS

Verdict = Literal["data", "note", "maybe"]

_SENTENCE_WORDS = 6
_RULE = re.compile(r"[`=_*~-]{3,}|\x1a")
_NOTE = re.compile(
    r"(data )?(sources?|(foot)?notes?|remarks?|legend|key|quellen?|fuente|fonte|anmerkungen|hinweis)( \d+)?\s*(:|$)"
    r"|(exported|generated|printed|downloaded|extracted|created|prepared|published|updated) (from|by|on|at|\d)"
    r"|last updated|end of (report|file|data|statement)|page \d+|copyright\b|special value|[^:]*:$"
    r"|\(?\d[\d,]* (rows?|records?)\b|[*†‡©¹²³]|# |(\(\w\)|\[(note )?\w\]|\w\)|\d\d?\.) +\w",
    re.IGNORECASE,
)


def opens_notes(cells: list[str]) -> bool:
    """Whether a row starts as notes and source lines do."""
    return filled(cells) > 0 and bool(_NOTE.match(squeezed(cells)[0]))


class Body:
    """What the rows of a table are like, going by its first ones. `is_text` says that its figures tell nothing."""

    def __init__(self, rows: list[Row], width: int, is_text: bool) -> None:
        used = [cells for _, cells in rows if filled(cells)]
        self._width, self._figures = width, Figures.of([] if is_text else used)
        full = [cells for cells in used if self._is_full(cells)] or used[:1]
        self._left = min((_first_position(cells) for cells in full), default=0)
        self._shortest = min(map(len, full), default=0)
        self._longest = max(map(len, full), default=0)
        firsts = [cells[self._left].strip() for cells in full if len(cells) > self._left]
        self._words = max((len(cell.split()) for cell in firsts), default=0)
        # Where the first column holds phrases, as a workload's does, only a gap tells a note from one of them.
        self._has_phrases = all(cell.count(" ") > 1 for cell in firsts)
        self._has_note_words = sum(bool(_NOTE.match(cell)) for cell in firsts) > 1

    def is_heading(self, cells: list[str]) -> bool:
        """Whether a row amid the data is words alone, in a column of dates or numbers."""
        if self._width == 1 or filled(cells) != 1 or _first_position(cells) != self._left:
            return False
        text = squeezed(cells)[0]
        is_code = self._figures.kinds.get(self._left) == "number" and not re.search(r"[^\W\d]{3}\W* ", text)
        return self._left in self._figures.kinds and kind_of(text) == "text" and not (is_code or text[0].isdigit())

    def ending(self, rows: list[Row]) -> tuple[int, Verdict]:
        """The index at which notes start among a sheet's last rows, and how sure that is."""
        for index in range(self._last_of_data(rows) + 1, len(rows)):
            if is_empty(rows[index]):
                continue
            verdict = self._judge(rows[index][1], apart=index > 0 and is_empty(rows[index - 1]))
            if verdict != "data":
                return index, verdict
        return len(rows), "data"

    def _last_of_data(self, rows: list[Row]) -> int:
        """The index of the last row that no note can come before."""
        return next((index for index in reversed(range(len(rows))) if self._is_full(rows[index][1])), -1)

    def _is_full(self, cells: list[str]) -> bool:
        """Whether a row is data beyond doubt."""
        if filled(cells) < min(2, self._width) or filled(cells[self._width :]):
            return False
        fit = self._figures.fit(cells)
        if fit.labels or _RULE.fullmatch(cells[0]):
            return False
        if fit.figures:
            return len(cells) >= self._width or not opens_notes(cells)
        is_sparse = bool(self._figures.kinds) and not fit.years and filled(cells) * 2 <= self._width
        return len(cells) >= self._width and not is_sparse and not _is_source_line(cells)

    def _judge(self, cells: list[str], apart: bool) -> Verdict:
        text, count = squeezed(cells)[0], filled(cells)
        if count == 1 and _RULE.fullmatch(text):
            return "note"
        if text.endswith(("?", "？")) or (self._width == 1 and not self._figures.kinds):
            return "data"
        has_figures = self._figures.fit(cells).figures > 0
        if opens_notes(cells) and (apart or not (has_figures or self._has_note_words or self._has_phrases)):
            return "note"
        if self.is_heading(cells):
            return "note"
        if not re.search(r"[^\W\d]", "".join(cells)):
            return "data"
        words = len(" ".join(cells).split()) if count == 1 or len(cells) != self._width else len(text.split())
        is_sentence = words >= max(_SENTENCE_WORDS, 2 * self._words) and not self._has_phrases and not has_figures
        is_short, is_long = len(cells) < self._shortest, len(cells) > self._longest
        if is_sentence and (apart or not is_long):
            return "note" if apart or is_short or text.endswith(".") else "maybe"
        if apart and (count == 1 or is_short or is_long):
            return "note" if words > self._words + 1 else "maybe"
        if apart and self._figures.fit(cells).labels and (count < self._width or len(self._figures.kinds) > 1):
            return "note" if re.search(TOTAL_WORDS, text) else "maybe"
        return "maybe" if is_short and not self._has_phrases and words > self._words + count else "data"


def _is_source_line(cells: list[str]) -> bool:
    """As `Source: Census, 2021` is, or `Note` beside a sentence."""
    is_sentence = len(" ".join(cells).split()) >= _SENTENCE_WORDS and filled(cells) == 2
    return bool(re.match(r"(?i)(source|note)s?:", cells[0])) or (is_sentence and cells[0] in ("Source", "Note"))


def _first_position(cells: list[str]) -> int:
    return next(position for position, cell in enumerate(cells) if cell.strip())
