"""The words in a table's or a column's name."""

import re
from functools import lru_cache

from evo.text.english import vocabulary
from evo.text.words import fold, normalized, split

_REMEMBERED = 1 << 17  # Names. A probe goes over all of a source's several times.
_GLUED_KEY = re.compile(r"(.{3,}?|[^\x00-\x7f]+?)(?:id|key|code|no|nr|num|number|nummer|编号|代码|番号)")
_INITIALS_AND_ID = re.compile("[b-df-hj-np-tv-z]{1,2}id")  # `cid`, `stid`
# The singular of each ending. The first that fits is taken, so "ss", "us" and "is" keep their s.
_SINGULAR_ENDINGS = {
    "people": "person",
    "children": "child",
    "movies": "movie",
    "ies": "y",
    "sses": "ss",
    "tuses": "tus",
    "xes": "x",
    "ches": "ch",
    "shes": "sh",
    "ss": "ss",
    "us": "us",
    "is": "is",
    "s": "",
}

# Words of a table's name that tell its layer or its role, not its subject.
_LAYER_WORDS = vocabulary(
    """dim fact fct stg raw src tbl tb t d f ref lu lkp lookup hdr header master mst list data info detail base v
    vw view table"""
)

# Words that mark a column as naming a row, in the languages that schemas are most often written in.
KEY_WORDS = vocabulary(
    """id identifier key code no nr num number nbr cd pk fk sk ref uid uuid guid sku
    cod codigo clave nummer numero kod"""
)
# At the start of a name these mean something else, as in `num_orders` and `key_account`.
_LEADING_KEY_WORDS = KEY_WORDS - {"num", "no", "number", "nbr", "key"}


@lru_cache(maxsize=_REMEMBERED)
def singular(word: str) -> str:
    if len(word) <= 3 and word != "ids":
        return word
    for ending, replacement in _SINGULAR_ENDINGS.items():
        if word.endswith(ending):
            return word.removesuffix(ending) + replacement
    return word


@lru_cache(maxsize=_REMEMBERED)
def words(name: str) -> tuple[str, ...]:
    """The words of a name, each folded and in the singular."""
    return tuple(singular(fold(word)) for word in split(normalized(name)))


def joined_singular(name: str) -> str:
    """The name as one folded word in the singular, so that `FireClaims` and "fire claim" are equal."""
    return "".join(words(name)) or name


@lru_cache(maxsize=_REMEMBERED)
def subject(table: str) -> tuple[str, ...]:
    """What a table is about: `dim_customers` is about a customer."""
    return tuple(word for word in words(table) if word not in _LAYER_WORDS) or words(table)


@lru_cache(maxsize=_REMEMBERED)
def stem(column: str) -> tuple[str, ...]:
    """The words that say what a key column points at: "customer", for `customer_id` or `link_to_customer`.

    A key word that is run into the last word is cut off too, so `custkey` gives "cust".
    """
    parts = words(column)
    if names_a_key(column):
        marks = KEY_WORDS | {"link", "to"}
        return tuple(word for word in parts if word not in marks and not word.isdigit())
    glued = _GLUED_KEY.fullmatch(parts[-1]) if parts else None
    return (*parts[:-1], singular(glued[1])) if glued else parts


def humanize(name: str) -> str:
    """A name as people write it: `unit_price`, `UnitPrice` and `UNIT_PRICE` all give "Unit price".

    An acronym among other words keeps its capitals.
    """
    if re.search(r"[^\w.-]", name.strip()):
        text = " ".join(name.replace("_", " ").split())
    else:
        parts = [word if word.isupper() and not name.isupper() else word.lower() for word in split(name)]
        text = " ".join("ID" if word == "id" else word for word in parts)
    return text[:1].upper() + text[1:] or name


@lru_cache(maxsize=_REMEMBERED)
def names_a_key(name: str) -> bool:
    """Whether a column's name starts or ends with a word such as `id` or `code`."""
    parts = [word for word in words(name) if not word.isdigit()]
    if not parts or "of" in parts:  # number_of_seats
        return False
    leads = parts[0] in _LEADING_KEY_WORDS or parts[:2] == ["link", "to"]
    return parts[-1] in KEY_WORDS or leads


@lru_cache(maxsize=_REMEMBERED)
def may_name_a_key(name: str) -> bool:
    """Whether a column's name could mark a key, even by a suffix, as in `custkey`. So `valid` passes too."""
    has_glued_suffix = stem(name) != words(name)
    return names_a_key(name) or has_glued_suffix or bool(_INITIALS_AND_ID.fullmatch(name.lower()))


def may_mark_a_key(word: str) -> bool:
    """Whether a name that holds this word could pass `may_name_a_key`. No name passes without such a word."""
    return may_name_a_key(word) or words(word) == ("link",)
