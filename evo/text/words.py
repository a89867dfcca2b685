"""Text as words that can be compared: split, folded and stemmed alike for names, values and questions."""

import re
import threading
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import Stemmer

from evo.text.english import FILLER, MONTHS, OPERATIONS, SMALL_TALK

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\u0e00-\u0e7f"  # Japanese, Chinese and Thai.
# Where camel case or a digit starts a new word: `unit|Price`, `HTTP|Server`, `address|2`.
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{2})(?=\d)")
_RUN = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])+")
_ASCII_RUN = re.compile("[A-Za-z0-9]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_SHORTENED = re.compile("[b-df-hj-np-tv-z]{2,}y")  # Stemmed, `qty` would gain a vowel.
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_stemmers = threading.local()  # A stemmer keeps state between calls.


class Word(NamedTuple):
    written: str
    folded: str
    stem: str

    @property
    def is_filler(self) -> bool:
        return self.folded in FILLER

    @property
    def names_something(self) -> bool:
        """Whether the word could name something in the data: it is no number, stop word or word for a calculation."""
        return self.folded.isalpha() and len(self.folded) > 1 and not self.is_filler and self.stem not in _operations()

    @property
    def may_be_jargon(self) -> bool:
        """Whether the word could be a team's own: it names something, and is not an everyday word.

        A noun such as "takings" counts, though it has the stem of "take".
        """
        is_a_noun = self.folded.endswith("ings") and self.stem != self.folded.removesuffix("s")
        return self.names_something and (is_a_noun or self.stem not in _small_talk())


def split(text: str) -> list[str]:
    """The words of a name or a sentence, as written. Punctuation, camel case and a change of script all end a word."""
    if text.isascii():
        return _RUN.findall(_HUMP.sub(" ", text))
    text = unicodedata.normalize("NFC", text)
    # The pattern knows only ASCII letters, so it searches a copy of the same length that has no accents.
    unaccented = "".join(unicodedata.normalize("NFD", char)[0] for char in text)
    cuts = [0, *(hump.start() for hump in _HUMP.finditer(unaccented)), len(text)]
    return _RUN.findall(" ".join(text[start:end] for start, end in pairwise(cuts)))


def normalized(text: str) -> str:
    """The text with ligatures, full-width letters and the like replaced by their ordinary forms."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text)


def fold(text: str) -> str:
    """The text in lower case and without accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold().translate(_STROKES)
    return unicodedata.normalize("NFC", bare)


def is_unspaced(text: str) -> bool:
    """Whether the text starts in a script that puts no spaces between words."""
    return not text.isascii() and bool(_IS_UNSPACED.match(text))


@lru_cache(maxsize=1 << 12)
def joined(text: str) -> str:
    """The folded text without spaces or punctuation, so that "Spider-Man" and "spiderman" are equal."""
    return "".join(_RUN.findall(fold(text)))


def stem_of(folded: str) -> str:
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english", 0)
    if _SHORTENED.fullmatch(folded):
        return folded
    return "id" if folded == "ids" else _stemmers.english.stemWord(folded)


@cache
def _operations() -> frozenset[str]:
    return frozenset(map(stem_of, OPERATIONS | MONTHS))


@cache
def _small_talk() -> frozenset[str]:
    return frozenset(map(stem_of, SMALL_TALK))


def abbreviates(short: str, word: str) -> bool:
    """Whether a part of a name stands for a word: `cust` for customer, and `shp` for shipment. Both are folded."""
    if len(short) < 2 or short[0] != word[0]:
        return False
    if stem_of(short) == stem_of(word) or (len(short) > 2 and word.startswith(short)):
        return True
    return not re.search("[aeiou]", short[1:]) and is_subsequence(short, word)


def is_subsequence(short: str, word: str) -> bool:
    """Whether the word holds all the letters of `short`, in their order."""
    remaining = iter(word)  # Each `in` consumes it up to the letter found.
    return all(letter in remaining for letter in short)


def words(text: str) -> list[Word]:
    """The words of a text, in order. In a script without spaces, each pair of neighbouring characters is a word."""
    if text.isascii():
        return [word for run in _ASCII_RUN.findall(text) for word in _words_between_humps(run)]
    return [word for run in split(normalized(text)) for word in _words_of(run)]


@lru_cache(maxsize=1 << 16)
def stems(text: str) -> tuple[str, ...]:
    """The stems of a text's words, less the stop words. A name such as `show`, which has no others, keeps them."""
    return stems_of(words(text))


def stems_of(said: list[Word]) -> tuple[str, ...]:
    """As `stems`, for a text that is already in words."""
    return tuple([word.stem for word in said if word.folded not in FILLER] or [word.stem for word in said])


@lru_cache(maxsize=1 << 16)
def _words_between_humps(run: str) -> tuple[Word, ...]:
    return tuple(word for part in split(run) for word in _words_of(part))


@lru_cache(maxsize=1 << 16)
def _words_of(run: str) -> tuple[Word, ...]:
    if is_unspaced(run):
        pairs = [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
        return tuple(Word(pair, pair, pair) for pair in pairs)
    folded = fold(run)
    return (Word(run, folded, stem_of(folded)),) if folded else ()
