"""Which words of a question the ontology knows, and which it has yet to learn."""

from typing import NamedTuple

from evo.tools.browse import stored_values
from evo.tools.ranking.index import index_of
from evo.tools.ranking.mentions import mentions
from evo.tools.ranking.text import Word, stems, words
from evo.tools.served import Served

_OPERATION_TEXT = """
    above according alphabetical along amount appear ascending associated average based below belong biggest bottom
    break breakdown calculate called common compare compute contain corresponding count descending describe detail
    difference different display distinct down earliest equal fewer fewest first five four frequent greater greatest
    group higher highest identify include indicate information kind larger largest last latest least less like lower
    lowest made make maximum mean median mention minimum named never number often once one ones overall percent
    percentage proportion rank ratio respective see smaller smallest sort state sum ten three together top total twice
    two unique up use used want within without write
    january february march april may june july august september october november december
"""
# Words for what to do with the data, which no ontology needs a term for.
OPERATIONS = frozenset(stems(_OPERATION_TEXT))


class Reading(NamedTuple):
    word: Word
    is_known: bool  # A name, an alias or a definition holds it.
    is_value: bool

    @property
    def names_something(self) -> bool:
        word = self.word
        return word.folded.isalpha() and len(word.folded) > 1 and not word.is_filler and word.stem not in OPERATIONS

    @property
    def is_new(self) -> bool:
        return self.names_something and not self.is_known and not self.is_value


def read(served: Served, question: str) -> list[Reading]:
    index, said = index_of(served), words(question)
    found = mentions(index, stored_values(served), question, said)
    valued = {at for mention in found if mention.strength >= 0.4 for at in range(mention.start, mention.end)}
    return [
        Reading(word, max(index.vocabulary.guesses(word).values(), default=0) > 0.55, at in valued)
        for at, word in enumerate(said)
    ]
