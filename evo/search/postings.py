"""Lists of lists as flat arrays, and the postings of a collection of texts."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

K1, B = 1.2, 0.75


class Lists(NamedTuple):
    """Lists of integers, end to end. List `n` is `items[starts[n] : starts[n + 1]]`."""

    starts: Array
    items: Array

    @classmethod
    def of(cls, lists: Iterable[Sequence[int]]) -> "Lists":
        lists = list(lists)
        return cls(np.cumsum([0, *map(len, lists)]), np.fromiter(chain.from_iterable(lists), np.int64))

    def at(self, row: int) -> list[int]:
        return self.items[self.starts.item(row) : self.starts.item(row + 1)].tolist()

    def spread(self, rows: Array) -> tuple[Array, Array]:
        """For every item of these rows: which of them it came from, and its place in `items`."""
        starts = self.starts[rows]
        sizes = self.starts[rows + 1] - starts
        origin = np.arange(len(rows)).repeat(sizes)
        return origin, np.arange(len(origin)) + (starts - sizes.cumsum() + sizes)[origin]

    def gather(self, rows: Array) -> tuple[Array, Array]:
        """For every item of these rows: which of them it came from, and the item."""
        origin, places = self.spread(rows)
        return origin, self.items[places]


class Postings(NamedTuple):
    """For each word the texts that hold it. A query then costs its words' postings, and not a pass over all texts."""

    texts: Lists
    counts: Array  # Beside `texts.items`: how often the word is in that text.
    lengths: Array

    @classmethod
    def of(cls, corpus: Sequence[Sequence[str]], vocabulary: dict[str, int]) -> "Postings":
        from rank_bm25 import BM25Okapi

        lengths = np.fromiter(map(len, corpus), np.int64)
        worded = lengths.nonzero()[0]
        # rank-bm25 divides by the number of words.
        frequencies = BM25Okapi([text for text in corpus if text]).doc_freqs if len(worded) else []
        words = np.fromiter(map(vocabulary.__getitem__, chain.from_iterable(frequencies)), np.int64)
        counts = np.fromiter(chain.from_iterable(map(dict.values, frequencies)), np.int64)
        texts = worded.repeat(np.fromiter(map(len, frequencies), np.int64))
        by_word = np.argsort(words, kind="stable")
        starts = np.searchsorted(words[by_word], np.arange(len(vocabulary) + 1))
        return cls(Lists(starts, texts[by_word]), counts[by_word], lengths)

    def find(self, words: Array, usual_length: float) -> tuple[Array, Array, Array]:
        """For each posting: which of the words, the text, and BM25's weight, which is 1 for once in a usual text."""
        if not len(self.counts):
            return self.counts, self.counts, np.zeros(0)
        origin, places = self.texts.spread(words)
        texts, counts = self.texts.items[places], self.counts[places]
        return origin, texts, counts * (K1 + 1) / (counts + K1 * (1 - B + B * self.lengths[texts] / usual_length))


def idf(holding: Array, total: int | Array) -> Array:
    """Inverse document frequency. Unlike Okapi's, it stays positive for a word that is in half of the texts."""
    return np.log1p((total - holding + 0.5) / (holding + 0.5))


def among(things: Array, chosen: Sequence[int], total: int) -> Array:
    """`np.isin` for positions under `total`, without its cost of choosing a method."""
    mask = np.zeros(total, bool)
    mask[list(chosen)] = True
    return mask[things]


def strongest(rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> Array:
    """A matrix with the largest of the values given for each cell."""
    cells = np.zeros(shape[0] * shape[1])
    np.maximum.at(cells, rows * shape[1] + columns, values)
    return cells.reshape(shape)


def tally(rows: Array, columns: Array, shape: tuple[int, int]) -> Array:
    """A matrix with the number of times that each cell is given."""
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)
