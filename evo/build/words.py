"""The words in a table's or a column's name."""

import re
import unicodedata
from functools import lru_cache

_BOUNDARY = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{2})(?=\d)")
_PLURALS = (("people", "person"), ("children", "child"), ("ies", "y"), ("sses", "ss"), ("uses", "us"), ("xes", "x"))
_PLURALS += (("ches", "ch"), ("shes", "sh"), ("ss", "ss"), ("us", "us"), ("is", "is"), ("s", ""))  # type: ignore[assignment]

# Words that mark a column as naming a row, in the languages that schemas are most often written in.
KEY_WORDS = frozenset(
    ["id", "key", "code", "no", "nr", "num", "number", "nbr", "cd", "pk", "fk", "sk", "ref", "uuid", "guid", "sku", "cod", "codigo", "clave", "nummer", "numero", "kod", "bianhao"]
)


def split(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", _BOUNDARY.sub(" ", name))


def singular(word: str) -> str:
    ending, base = next((pair for pair in _PLURALS if word.endswith(pair[0])), ("", ""))
    return word.removesuffix(ending) + base if len(word) > 3 or word == "ids" else word


@lru_cache(maxsize=1 << 16)
def words(name: str) -> tuple[str, ...]:
    """In lower case and the singular, without accents."""
    bare = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    return tuple(singular(word.lower()) for word in split(bare))


def humanize(name: str) -> str:
    """`unit_price`, `UnitPrice` and `UNIT_PRICE` are all "Unit price". An acronym among other words is kept."""
    if re.search(r"[^\w.-]", name.strip()):
        text = " ".join(name.replace("_", " ").split())
    else:
        parts = [word if word.isupper() and not name.isupper() else word.lower() for word in split(name)]
        text = " ".join("ID" if word == "id" else word for word in parts)
    return text[:1].upper() + text[1:] or name


def names_a_key(name: str) -> bool:
    parts = [word for word in words(name) if not word.isdigit()]
    if not parts or "of" in parts:  # number_of_seats
        return False
    leads = parts[0] in KEY_WORDS - {"num", "no", "number", "nbr", "key"}
    return parts[-1] in KEY_WORDS or leads or parts[-1].endswith(("编号", "代码", "番号"))
