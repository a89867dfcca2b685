"""Which values in a logged query may be written down. A log is nobody's curated text, so the rule is strict."""

import re
from collections.abc import Collection

from sqlglot import exp

from evo.build.privacy import Privacy, held
from evo.build.words import names_a_key
from evo.ontology.names import Column
from evo.sources.source import Source

_DATE = re.compile(r"%?\d{4}-\d\d(-\d\d)?([ T][\d:.]+)?%?")
_UNIT = re.compile(r"(?i)[-+\d ]*(now|(start of )?(second|minute|hour|day|week|month|quarter|year)s?)")


def is_parameter(tree: exp.Expr, columns: Collection[Column]) -> bool:
    """Whether the expression picks out one row or one person, as `customer_id = 17` does."""
    picks = any(
        isinstance(side, exp.Literal) for test in tree.find_all(exp.EQ, exp.In) for side in test.iter_expressions()
    )
    return bool(tree.find(exp.Placeholder, exp.Parameter)) or (picks and all(names_a_key(c.name) for c in columns))


def may_be_personal(tree: exp.Expr, columns: Collection[Column], source: Source, privacy: Privacy) -> bool:
    """True unless each value is a plain number, a date, or one that a public column of `columns` stores."""
    values = {node.name for node in tree.find_all(exp.Literal)}
    if values and privacy.personal(source.name).intersection(columns):
        return True
    doubtful = {value for value in values if _could_identify(value)}
    return bool(doubtful - {value for _, value in held(source, columns, doubtful)})


def _could_identify(value: str) -> bool:
    if _DATE.fullmatch(value) or _UNIT.fullmatch(value):
        return False
    digits = "".join(filter(str.isdigit, value)).strip("0")
    return not value.isascii() or len(digits) >= 5 or bool(re.search(r"[A-Za-z]{3}|@", value))
