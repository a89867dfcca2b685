"""What the `build` questions ask about that neither the ontology nor the data has a word for."""

from collections import Counter

from evo.graph.served import Served
from evo.search.known_words import read
from evo.text.words import words

SHOWN = 12


def candidate_words(question: str) -> dict[str, str]:
    """The words that may name a thing, by their stems."""
    return {word.stem: word.folded for word in words(question) if word.names_something}


def ungrounded(served: Served) -> list[str]:
    """The words that recur in `build` questions and match no term or stored value, the most frequent first."""
    asked: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for question in served.revision.split("build"):
        new = {reading.word.stem: reading.word.folded for reading in read(served, question.question) if reading.is_new}
        asked.update(new.keys())
        spellings.update(new)
    return [spellings[stem] for stem, count in asked.most_common(SHOWN) if count > 1]
