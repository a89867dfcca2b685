"""Which values look like codes, and so may be committed. No list of names is complete, so it is a code that must show.

Shape decides most. `Gold` and `Okafor` have the same, so there the column's name and the other values decide.
"""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Literal

from evo.ontology.names import Column
from evo.privacy import signs
from evo.sources.profile import STAND_INS
from evo.text.identifiers import KEY_WORDS, words

Subject = Literal["labels", "people", "unknown"]
MAX_WORD = 40
MAX_DIGITS = 6  # A longer number may be that of a phone, a card or an account.
_ONE_WORD = re.compile(r"[\w+#&<>=.:/\\-]*")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d)?([ T][\d:.+]+Z?)?|\d\d?[/.]\d\d?[/.]\d{4}|(19|20)\d\d ?[-/] ?(19|20)\d\d")
_LETTERS = re.compile(r"[^\W\d_]+")
_SUFFIXES = KEY_WORDS | {"code", "cd", "name", "nm"}


def look_like_codes(column: Column, values: Iterable[object]) -> bool:
    """Whether these values of a column are codes or labels, and none a name, a note or somebody's number."""
    texts = [text for value in values if (text := str(value).strip()).lower() not in STAND_INS]
    if any(map(_is_sensitive, texts)):
        return False
    subject = subject_of(column)
    worded = [text for text in texts if _LETTERS.search(text) and not _is_numbered(text)]
    if subject == "people":
        return all(_is_everyday(text) and signs.ALSO_NAMES.isdisjoint(words(text)) for text in worded)
    if not all(_is_everyday(text) or is_one_word(_without_numbers(text)) for text in worded):
        return False
    if subject == "labels":
        return True
    doubtful = [text for text in worded if not _is_spelt_as_a_code(text)]
    return 2 * sum(not signs.LABEL_WORDS.isdisjoint(words(text)) for text in doubtful) >= len(doubtful)


def may_be_names(keys: Collection[str]) -> bool:
    """Whether the keys of an object may be people's names: all are spelt so, and none has a word that fields have."""
    known = signs.LABEL_NAMES | signs.LABEL_WORDS | signs.FIELDS | signs.ROLES | _SUFFIXES
    return len(keys) > 1 and all(key[0].isupper() and known.isdisjoint(words(key)) for key in keys)


def is_one_word(text: str) -> bool:
    """Whether a text has the shape of a code, as `K4`, `void` and `CLOSED_WON` have."""
    return len(text) <= MAX_WORD and bool(_ONE_WORD.fullmatch(text))


def subject_of(column: Column) -> Subject:
    """What a column's name says that it holds. `people` covers what is written about them, and their health."""
    subject = _subject_of_name(column.name)
    is_about_health = subject == "unknown" and not signs.HEALTH.isdisjoint(words(column.table.name))
    return "people" if is_about_health else subject


@lru_cache(maxsize=4096)
def _subject_of_name(name: str) -> Subject:
    said = [word for word in words(name) if not word.isdigit()]
    # `approver_name` holds what `approver` does.
    about = [word for word in said if word not in _SUFFIXES] or said or [""]
    last = about[-1]
    if not signs.HEALTH.isdisjoint(set(about) - signs.PEOPLE):
        return "people"
    if last == "account" and not signs.OWN_ACCOUNTS.isdisjoint(about):
        return "labels"
    if last in signs.LABEL_NAMES or about[0] in ("is", "has"):
        return "labels"
    if last in signs.ROLES or last in signs.PROSE or signs.ROLE_ENDING.fullmatch(last):
        return "people"
    return "labels" if said[-1:] in (["code"], ["cd"]) else "unknown"


def _is_sensitive(text: str) -> bool:
    is_long_number = sum(map(str.isdigit, text)) > MAX_DIGITS and not _DATE.fullmatch(text)
    return is_long_number or any(map(signs.HEALTH_WORD.fullmatch, _LETTERS.findall(text.lower())))


def _is_numbered(text: str) -> bool:
    """`U102` and `5 kg` have too few letters to spell anything."""
    return any(map(str.isdigit, text)) and text.isascii() and sum(map(str.isalpha, text)) <= 2


def _is_everyday(text: str) -> bool:
    """Whether all its words are ones that labels are made of, as in `In progress`."""
    return all(word in signs.LABEL_WORDS or word.isdigit() for word in words(text))


def _without_numbers(text: str) -> str:
    """`Tier 1` and `Plan B` are one word each."""
    return re.sub(r"^[\d.+-]+ | (\d+|[A-Z])$", "", text)


def _is_spelt_as_a_code(text: str) -> bool:
    """A name has a capital and goes on, and a user name has a dot or an initial. `void`, `EUR` and `SKU-4` do not."""
    parts = _LETTERS.findall(text)
    if all(part.isupper() and len(part) <= 3 for part in parts):
        return True
    return text.islower() and (len(parts) == 1 or not signs.LABEL_WORDS.isdisjoint(words(text)[1:]))
