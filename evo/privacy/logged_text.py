"""Which values in a logged query may be written down. A log is nobody's curated text, so the rule is strict."""

import re
from collections.abc import Collection

from sqlglot import exp

from evo.ontology.calendar_fields import time_zones
from evo.ontology.names import Column
from evo.privacy.codes import is_one_word
from evo.privacy.leaks import Privacy, stored_phrases
from evo.sources.source import Source
from evo.sql.analysis import Analysis
from evo.sql.constants import constants
from evo.sql.parse import parse_query
from evo.sql.references import refs_in

_DATE = re.compile(r"%?\d{4}-\d\d(-\d\d)?([ T][\d:.]+)?%?")
_UNIT = re.compile(r"(?i)[-+\d ]*(now|(start of )?(second|minute|hour|day|week|month|quarter|year)s?)")


def unfit_literal(sql: str, columns: Collection[Column], source: Source, privacy: Privacy) -> str:
    """Why the SQL of a rule over these columns must stay out of git, or nothing. The reason quotes no value."""
    tree = parse_query(f"SELECT {sql}\n", source.dialect)
    texts = (node.name for node in constants(tree) if node.is_string)
    if not all(is_one_word(text.strip("%")) or _is_about_time(text) for text in texts):
        return "It holds text that does not look like a code."
    return "It holds a value that may be personal." if _may_be_personal(tree, columns, source, privacy) else ""


def query_may_be_personal(tree: exp.Query, analysis: Analysis, source: Source, privacy: Privacy) -> bool:
    """Whether any literal of a whole query may be personal, judged by the columns that it is compared with."""
    # Every literal of the text counts, also one in a part of the query that nothing reads.
    compared_with: dict[str, set[Column]] = {node.name: set() for node in tree.find_all(exp.Literal)}
    for select in analysis.selects:
        for node in select.nodes:
            if not isinstance(node, exp.Literal):
                continue
            columns = compared_with.setdefault(node.name, set())
            if comparison := node.find_ancestor(exp.Predicate):
                columns.update(column for ref in refs_in(comparison) for column in ref.origins)
    return any(
        _may_be_personal(exp.Literal.string(text), columns, source, privacy)
        for text, columns in compared_with.items()
        if text
    )


def _may_be_personal(tree: exp.Expr, columns: Collection[Column], source: Source, privacy: Privacy) -> bool:
    """True unless each value is a plain number, a date, or one that a column of `columns` stores and may show."""
    values = {node.name for node in tree.find_all(exp.Literal)}
    if values and privacy.personal(source.name).intersection(columns):
        return True
    doubtful = {value for value in values if _could_identify(value)}
    stored = stored_phrases(source, columns, doubtful)
    return bool(doubtful - {value for column, value in stored if privacy.may_quote(column, value)})


def _is_about_time(value: str) -> bool:
    return bool(_DATE.fullmatch(value) or _UNIT.fullmatch(value) or value in time_zones())


def _could_identify(value: str) -> bool:
    if _is_about_time(value):
        return False
    digits = "".join(filter(str.isdigit, value)).strip("0")
    return not value.isascii() or len(digits) >= 5 or bool(re.search(r"[A-Za-z]{3}|@", value))
