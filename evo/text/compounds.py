"""Cutting names that run their words together, such as `ORDERLINEID`, into words that are known from elsewhere."""

from collections.abc import Iterable
from functools import lru_cache

from evo.text.english import FILLER, OPERATIONS, SMALL_TALK, SYNONYMS
from evo.text.identifiers import KEY_WORDS
from evo.text.words import stem_of, words

SHORTEST, LONGEST = 6, 120  # The lengths of the words that are cut.
LONGEST_PIECE = 20
LEAST_KNOWN = 0.6  # The share of the letters that known words must cover.
_TWO_LETTERS = frozenset(("id", "is", "of", "to", "by", "in", "on"))
_ENGLISH = FILLER | OPERATIONS | SMALL_TALK | KEY_WORDS | {word for group in SYNONYMS for word in group}
_stem_of = lru_cache(maxsize=1 << 16)(stem_of)  # Words have many pieces in common.


class Compounds:
    """It needs no dictionary: the pieces are the words of other names, and of prose such as definitions."""

    def __init__(self, names: Iterable[str], prose: Iterable[str]) -> None:
        self._whole = {word.stem for text in set(prose) for word in words(text)} | set(map(stem_of, _ENGLISH))
        self._known = self._whole | {word.stem for name in set(names) for word in words(name)}
        self._cuts: dict[str, list[str]] = {}

    def spaced(self, name: str) -> str:
        """The name with a space between all of its words."""
        return " ".join(piece for word in words(name) for piece in self.pieces(word.folded))

    def pieces(self, text: str) -> list[str]:
        """The words that are run together in one folded word."""
        if text not in self._cuts:
            may_be_cut = SHORTEST <= len(text) <= LONGEST and text.isascii() and text.isalpha()
            cut = self._cut(text) if may_be_cut and stem_of(text) not in self._whole else [text]
            # A piece that is known from another name may run its own words together.
            self._cuts[text] = [part for piece in cut for part in self.pieces(piece)] if len(cut) > 1 else cut
        return self._cuts[text]

    def _cut(self, text: str) -> list[str]:
        """The cut that leaves the fewest letters unexplained, in the fewest pieces."""
        ends = range(2, len(text) + 1)
        inside = {text[start:end] for end in ends for start in range(max(end - LONGEST_PIECE, 0), end - 1)}
        known = self._known_among(inside - {text}, text)
        if not known:
            return [text]
        # For each beginning of the text: the cost of its best cut, the letters that it explains, and its pieces.
        best: list[tuple[float, int, list[str]]] = [(0, 0, [])]
        for end in range(1, len(text) + 1):
            ways = [(len(text) + 9.0, 0, [text[:end]])]
            for start in range(max(end - LONGEST_PIECE, 0), end - 1):
                cost, explained, pieces = best[start]
                piece = text[start:end]
                if piece in known:
                    ways.append((cost + 1, explained + len(piece), [*pieces, piece]))
                elif len(piece) > 3:
                    ways.append((cost + 1.5 + len(piece) / 2, explained, [*pieces, piece]))
            best.append(min(ways))
        _, explained, pieces = best[-1]
        return pieces if explained >= LEAST_KNOWN * len(text) else [text]

    def _known_among(self, pieces: set[str], text: str) -> set[str]:
        longer = {piece for piece in pieces if len(piece) > 2 and _stem_of(piece) in self._known}
        return {piece for piece in longer if _stem_of(piece) != _stem_of(text)} | (pieces & _TWO_LETTERS)
