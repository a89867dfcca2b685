"""The stored values that a question mentions."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from evo.search.index import Index
from evo.search.stored_values import StoredValue, Values
from evo.text.identifiers import singular
from evo.text.words import Word, is_unspaced, joined, stem_of, stems

MAX_SPAN = 8
MANY_VALUES = 300  # A column with more holds many an ordinary word by chance.
_QUOTED = re.compile(r"""(?<!\w)['"‘“「]([^'"‘’“”「」]+)['"’”」](?!\w)""")


class Mention(NamedTuple):
    start: int  # Of the question's words.
    end: int
    column: int
    value: str
    strength: float


def mentions(index: Index, values: Values, query: str, said: list[Word]) -> list[Mention]:
    quoted = set(map(joined, _QUOTED.findall(query)))
    spans, meant = defaultdict(list), [not word.is_filler for word in said]
    for start, end, text in _spans(said):
        stressed = text in quoted or (start > 0 and said[start].written[0].isupper()) or is_unspaced(text)
        if any(meant[start:end]) or (stressed and said[start].written.isupper()):
            is_name = end - start == 1 and index.vocabulary.name(said[start].stem) is not None
            spans[stem_of(text)].append((start, end, text, stressed or end - start > 1, is_name))
    found = [
        Mention(start, end, column, entry.value, _strength(entry, text, stressed, is_name))
        for entry in values.find(spans)
        if (column := index.position(entry.column)) is not None
        for start, end, text, stressed, is_name in spans[entry.key]
        if not _only_names_its_column(entry, text)
    ]
    sure = {(m.start, m.end) for m in found if m.strength > 0.7}
    found += _misspelt(index, values, said, {at for start, end in sure for at in range(start, end)})
    said_at = {(m.start, m.end) for m in found}
    inside = {(start, end) for start, end in said_at for a, b in sure - {(start, end)} if a <= start and end <= b}
    return [m._replace(strength=m.strength * 0.2) if (m.start, m.end) in inside else m for m in found]


def _spans(said: list[Word]) -> Iterator[tuple[int, int, str]]:
    """Each run of words, with its start, its end and its letters run together."""
    for start, first in enumerate(said):
        if is_unspaced(first.folded):
            yield from ((start, start + 1, character) for character in first.folded)
        text, last = "", ""
        for end, word in enumerate(said[start : start + MAX_SPAN], start + 1):
            overlaps = is_unspaced(last) and len(word.folded) == 2 and last[-1] == word.folded[0]
            text, last = text + (word.folded[1:] if overlaps else word.folded), word.folded
            if len(text) > 1 or text.isalpha():
                yield start, end, text


def _only_names_its_column(entry: StoredValue, text: str) -> bool:
    """Whether a word is not the whole value, and names its column or table, as "ward" does for 'Ward A'."""
    is_whole = singular(text) == singular(joined(entry.value))
    return not is_whole and entry.key in (*stems(entry.column.name), *stems(entry.column.table.name))


def _strength(entry: StoredValue, text: str, stressed: bool, is_name: bool) -> float:
    """How surely some words mean this value. Words that are quoted, capitalised or several in a row are `stressed`."""
    strength = 1.0
    if entry.share < 1:
        strength = 0.3 + 0.5 * entry.share
    elif joined(entry.value) not in (text, text.removesuffix("s"), text.removesuffix("es")):
        strength = 0.5  # Only the stems agree.
    if not stressed:
        strength *= 0.3 if entry.among > MANY_VALUES else 0.9
        if is_name or entry.share < 1:
            strength *= 0.5
    return strength


def _misspelt(index: Index, values: Values, said: list[Word], explained: set[int]) -> Iterator[Mention]:
    """The values that an unknown word is a typo or an adjective of, as "Zurch" and "European" are."""
    for at, word in enumerate(said):
        text = word.folded
        if at in explained or word.is_filler or len(text) < 5 or index.vocabulary.exact(word.stem) is not None:
            continue
        if text.isalpha() and (word.written[0].isupper() or len(said) < 4):
            from rapidfuzz.distance import OSA

            for entry in values.starting_with(text[:3]):
                stored = joined(entry.value)
                derived = len(stored) > 3 and text.startswith(stored[:-1]) and len(text) - len(stored) <= 3
                column = index.position(entry.column)
                if column is not None and (derived or OSA.distance(text, stored) == 1):
                    yield Mention(at, at + 1, column, entry.value, 0.7)
