"""The form of a plain query: its text without the names of its tables and columns.

An ontology's queries are many and have few forms, and whether a query only reads does not depend on those names.
"""

import re
from functools import cache

from evo.sql.write import quote

_WORD = r"[A-Za-z_]\w*"
_AFTER_A_DOT = rf"(?<=\D\.){_WORD}(?=[ ,)]|\Z)"
_BEFORE_AN_ALIAS = rf"(?<= FROM | JOIN ){_WORD}(?= [a-z]\b)"


def form_of(sql: str, dialect: str) -> str | None:
    """The query with `x` for each word that can only be a name. None unless the query is plain.

    A plain query has only words, simple quoted names and a few signs. With no string, comment, escape or semicolon,
    it can be split into words in only one way.
    """
    mark, plain, names = _patterns(dialect)
    if not plain.fullmatch(sql):
        return None

    def blank(match: re.Match[str]) -> str:
        name = match[0]
        if name.startswith(mark):
            return f"{mark}x{mark}"
        return "x" if quote(name, dialect) == name else name  # A keyword stays.

    return names.sub(blank, sql)


@cache
def _patterns(dialect: str) -> tuple[str, re.Pattern[str], re.Pattern[str]]:
    """The dialect's quotation mark for names, the pattern of a plain query, and that of the names in one."""
    mark = quote(" ", dialect)[0]
    quoted = rf"{re.escape(mark)}[\w ]+{re.escape(mark)}"
    plain = re.compile(rf"(?:[\w ,.()*=<>]|{quoted})*", re.ASCII)
    return mark, plain, re.compile(f"{quoted}|{_AFTER_A_DOT}|{_BEFORE_AN_ALIAS}", re.ASCII)
