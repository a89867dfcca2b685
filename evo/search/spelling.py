"""The words of an ontology that a question's word may stand for: typos, abbreviations and run-together names."""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cache, cached_property, lru_cache

from numpy import ndarray as Array

from evo.text.english import QUALITIES, SYNONYMS
from evo.text.words import Word, is_subsequence, is_unspaced, stems

MAX_GUESSES = 20
# The weight of each kind of guess. An exact match weighs 1.
TYPO, IMPLIED, INSIDE, SYNONYM, SHORTENED = 0.8, 0.7, 0.6, 0.55, 0.5
_YEAR = re.compile(r"(19|20)\d\d")
_VOWEL = re.compile("[aeiou]")


class Vocabulary:
    """The stems in the search index, each known by its position.

    `named` marks the words that occur in names, and `explained` those in definitions and documents. Only the first
    kind are guessed at. The others must match exactly.
    """

    def __init__(self, words: list[str], named: Array, explained: Array) -> None:
        self.positions = {word: position for position, word in enumerate(words)}
        self._named = {words[position]: position for position in named.nonzero()[0].tolist()}
        self._explained = explained
        self.guesses = lru_cache(maxsize=4096)(self._guesses)

    def exact(self, stem: str) -> int | None:
        """The position of this stem, if it occurs in a name, a definition or a document."""
        position = self.positions.get(stem)
        return position if position is not None and (stem in self._named or self._explained[position]) else None

    def name(self, stem: str) -> int | None:
        """The position of this stem, if it is part of a name."""
        return self._named.get(stem)

    def _guesses(self, word: Word) -> dict[int, float]:
        """The position of each stem that the word may stand for, with the weight of that guess."""
        candidates = self._candidates(word)
        guesses = {self._named[stem]: weight for stem, weight in candidates.items() if stem in self._named}
        position = self.exact(word.stem)
        if position is not None:
            guesses[position] = 1.0
        return guesses

    def _candidates(self, word: Word) -> dict[str, float]:
        """Stems that the word may stand for, with their weights. Not all of them are in the vocabulary."""
        text = word.folded
        if is_unspaced(text):
            parts = list(text)
            if len(text) == 1:
                parts += self._compounds(text)
            return dict.fromkeys(parts, INSIDE)
        if _YEAR.fullmatch(text):
            return dict.fromkeys(("year", "date"), SHORTENED)
        if not text.isalpha():
            return {}
        weights = dict.fromkeys(self._shortenings(text), SHORTENED)
        if len(text) > 3:
            weights |= dict.fromkeys(self._compounds(word.stem), INSIDE)
        weights |= related_stems().get(word.stem, {})
        if self.exact(word.stem) is None:
            weights |= dict.fromkeys(self._lengthenings(text), SHORTENED)
            weights |= dict.fromkeys(self._typos(word), TYPO)
        return weights

    def _shortenings(self, text: str) -> list[str]:
        """The abbreviations that a name may use for this word: `cust` for customer, and `qty` for quantity."""
        prefixes = [text[:end] for end in range(3, len(text))]
        contractions = [
            short
            for short in self._vowelless.get(text[0], ())
            if len(short) < len(text) - 1 and is_subsequence(short, text)
        ]
        return prefixes + contractions

    def _lengthenings(self, text: str) -> list[str]:
        """The stems that this word may abbreviate: revenue for "rev", and amount for "amt"."""
        consonants = text.rstrip("y")
        if not 2 < len(text) < 5 or len(consonants) < 2:
            return []
        is_prefix = _VOWEL.search(text, 1)
        pattern = re.escape(text) if is_prefix else ".*?".join(map(re.escape, consonants))
        return re.findall(rf"\n({pattern}.*)", self._one_a_line)[:MAX_GUESSES]

    def _compounds(self, part: str) -> list[str]:
        """The stems that start or end with this one: `countrylanguage`, for country and for language."""
        forwards, backwards = self._sorted
        starting = _starting(forwards, part.rstrip("i") if len(part) > 4 else part)
        return [*starting, *(word[::-1] for word in _starting(backwards, part[::-1]))][:MAX_GUESSES]

    def _typos(self, word: Word) -> list[str]:
        """The stems that start with the word's first letter and are one edit away from it."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        if len(word.folded) < 5:
            return []
        # A typo may keep the stemmer from cutting the ending off.
        tries = dict.fromkeys((word.stem, word.folded[:-1], word.folded[:-2]))
        choices = self._by_initial.get(word.folded[0], ())
        return [
            match
            for text in tries
            if len(text) >= 5
            for match, _, _ in process.extract(text, choices, scorer=OSA.distance, score_cutoff=1, limit=3)
        ]

    @cached_property
    def _one_a_line(self) -> str:
        return "\n".join(("", *self._named, ""))

    @cached_property
    def _sorted(self) -> tuple[list[str], list[str]]:
        return sorted(self._named), sorted(word[::-1] for word in self._named)

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        by_initial = defaultdict(list)
        for word in self._named:
            by_initial[word[0]].append(word)
        return by_initial

    @cached_property
    def _vowelless(self) -> dict[str, list[str]]:
        short = re.compile(r"[a-z][^aeiou\d]{2,4}|[a-z]{2}[^aeiou\d]{2,3}")
        return {first: list(filter(short.fullmatch, words)) for first, words in self._by_initial.items()}


@cache
def related_stems() -> dict[str, dict[str, float]]:
    """For each stem, its synonyms and the qualities that it asks about, with their weights."""
    related: dict[str, dict[str, float]] = defaultdict(dict)
    for group in SYNONYMS:
        synonyms = stems(" ".join(group))
        for stem in synonyms:
            related[stem] |= dict.fromkeys(synonyms, SYNONYM)
    for qualities, asking in QUALITIES.items():
        for stem in stems(asking):
            related[stem] |= dict.fromkeys(stems(qualities), IMPLIED)
    return dict(related)


def _starting(words: list[str], prefix: str) -> list[str]:
    """The first few of these sorted words that have the prefix."""
    first = bisect_left(words, prefix)
    return words[first : min(bisect_left(words, prefix + "\U0010ffff"), first + MAX_GUESSES)]
