"""Which columns and texts look personal. The detector leans to yes, since a false alarm costs only a code list."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from evo.ontology.names import Column, Table
from evo.privacy.codes import look_like_codes
from evo.privacy.signs import PEOPLE, PROSE
from evo.sources.patterns import matches
from evo.sources.protocol import SourceConfig
from evo.text.english import vocabulary
from evo.text.identifiers import names_a_key, words

_NAME = vocabulary("name nm nam nom nombre nome naam mingcheng")
_NAME_PARTS = vocabulary("first last middle given family full maiden sur nick fore legal display screen f l")
_PERSONAL_NAME = re.compile(
    r"\b(e ?mail|mail|(tele|cell|mobile)?phone|tel|telefono?|fax|mobile|msisdn|addr|address|adresse|direccion|street"
    r"|strasse|ssn|social security|passport|iban|tax id|national id|(card|licen[cs]e|account) (number|no|num)|password"
    r"|passwd|pwd|secret|token|api key|ip|dob|birth ?(date|day)?|login$|(first|last|sur|full|nick|user|f|l)name|vorname"
    r"|nachname|prenom|apellido|xingming|(created|updated|modified|approved|closed|opened) by|assigned to)\b"
    r"|姓名|氏名|名前|电话|電話|手机|邮箱|地址|住所|身份证|生日"
)
# `email_verified` and `phone_type` describe a personal value, and do not hold one.
_ATTRIBUTES = vocabulary("type kind status flag verified count country state city domain provider opt is has")
_LOCATIONS = vocabulary("zip zipcode postal postcode postalcode lat latitude lon lng longitude")
_PERSONAL_VALUE = re.compile(
    r"[^\s@]+@[^\s@]+\.[^\W\d]{2,}"  # e-mail
    r"|(?<![\w.-])(\+\d[\d ().-]{7,}\d|\(?\d{3}\)?[ .-]{1,2}\d{3}[ .-]\d{4}|\d{3}-\d\d-\d{4})(?![\w-])"  # phone, SSN
    r"|^0\d{1,4}[ /-]\d{3,4}[ -]?\d{3,5}$|^(\d{4}[ -]){3}\d{4}$|^[A-Z]{2}\d\d[A-Z\d]{4}\d{7,}$"  # phone, card, IBAN
    r"|^[A-Z]{2}\d\d( [A-Z\d]{4}){2,7}( [A-Z\d]{1,3})?$"  # IBAN, as it is printed
    r"|^\d{1,3}(\.\d{1,3}){3}$"
    r"|^\d+\w? [\w .]+ (?i:st|street|ave|avenue|rd|road|lane|ln|drive|dr|blvd|way)\b"
)
_GIVEN_NAMES = vocabulary(
    """aaron adam ahmed alan alex alexander ali alice amanda amy ana andrea andrew angela ann anna anne anthony
    barbara ben benjamin beth betty bob brian carlos carol catherine charles charlie chris christopher claire
    daniel dave david deborah diana donald donna edward elena elizabeth emily emma eric eva fatima frank fred
    gary george hannah hans helen henry ivan jack jacob james jane jason jean jeff jennifer jessica joe john
    jose joseph joshua juan julia julie karen kate kenneth kevin kim laura linda lisa lucas lucy luis luke
    margaret maria marie mark martin mary matthew melissa michael michelle mike mohammed muhammad nancy nicole
    olga oliver olivia omar patricia patrick paul pedro peter pierre priya rachel rahul rebecca richard robert
    ruth ryan sam samuel sandra sara sarah scott sharon sofia sophie stephen steve steven susan thomas tim
    timothy tom wei william yuki smith johnson williams jones garcia miller davis rodriguez martinez wilson
    anderson taylor lee wang chen"""
)
# A place or an institution is often named after a person: St Anne, John Radcliffe Hospital.
_SAINTS = vocabulary("st ste saint sainte")
_INSTITUTIONS = vocabulary("hospital clinic infirmary school college university academy airport museum library")
# The parts of a text that are worth testing as values.
_SUSPECT_PARTS = (
    r"\S+@\S+",  # e-mail
    r"[+(]?\d[\d ()./-]{6,}\d",  # phone, card
    r"\b[A-Z]{2}\d\d[A-Z\d]{11,}",  # IBAN
    r"\b\d+\w?(?: [A-Z]\w+){2,4}",  # street address
    r"(?=\b([A-Z][a-z]+ [A-Z][a-z]+))",  # full name
)


def configured_as_personal(config: SourceConfig, column: Column) -> bool | None:
    """True if evo.yaml makes the column private or hidden, else False if it makes it public, else None."""
    if matches((*config.private, *config.hidden), *column) or matches(config.hidden, column.table):
        return True
    return False if matches(config.public, *column) else None


def first_private_column(config: SourceConfig, columns: Iterable[Column]) -> Column | None:
    """The first of these columns that evo.yaml makes private or hidden."""
    return next((column for column in columns if configured_as_personal(config, column)), None)


def may_quote_passages(config: SourceConfig, passages: Table) -> bool:
    """Whether the text of a source's documents may be quoted in the ontology."""
    return not configured_as_personal(config, passages.column("text"))


def is_personal(config: SourceConfig, column: Column, values: Sequence[Any] = (), known: bool | None = None) -> bool:
    """Whether a column is personal. evo.yaml decides first, then what is `known` from the ontology, then detection."""
    configured = configured_as_personal(config, column)
    if configured is not None:
        return configured
    if known is not None:
        return known
    return looks_personal(column, values)


def looks_personal(column: Column, values: Sequence[Any] = ()) -> bool:
    """Whether a column's name, or a sample of its distinct values, looks personal. With no values, the name decides."""
    texts = [value.strip() for value in values if isinstance(value, str) and value.strip()]
    holds_words = not values or any(not re.fullmatch(r"\S*\d\S*", text) for text in texts)
    return _name_looks_personal(column, holds_words, texts) or _values_look_personal(texts)


def is_personal_text(text: str) -> bool:
    """Whether a text holds something like an e-mail address, a phone number, a street address or a person's name."""
    parts = (part for pattern in _SUSPECT_PARTS for part in re.findall(pattern, text))
    return any(_values_look_personal([part]) for part in parts)


def are_names(texts: Collection[str]) -> bool:
    """Whether several of these texts are people's names. One alone may be a word, as `mark` is."""
    names = sum(map(_is_a_name, texts))
    return names >= max(2, 0.15 * len(texts))


def _is_a_name(text: str) -> bool:
    parts = re.findall(r"[^\W\d_]+", text.lower())
    if not 0 < len(parts) <= 4 or (len(parts) > 1 and (parts[0] in _SAINTS or parts[-1] in _INSTITUTIONS)):
        return False
    return bool({parts[0], parts[-1]} & _GIVEN_NAMES)


def _name_looks_personal(column: Column, holds_words: bool, texts: list[str]) -> bool:
    """Whether the name suggests personal values. A `customer` that holds ids, and not words, only points at them."""
    name, table = words(column.name), set(words(column.table.name))
    if not name or (len(name) > 1 and _ATTRIBUTES & {name[0], name[-1]}):
        return False
    if match := _PERSONAL_NAME.search(" ".join(name)):
        return holds_words or name[-1] not in ("id", "identifier") or match[0].endswith("id")
    if _LOCATIONS & set(name):
        return bool({*table, *name} & (PEOPLE | {"billing", "shipping", "home", "delivery"}))
    if not holds_words or names_a_key(column.name):
        return False
    if _NAME & set(name):
        rest = set(name) - _NAME
        return bool(rest & (PEOPLE | _NAME_PARTS) or (table & PEOPLE and rest <= table))
    # Such a word names things too: a `bank_account` may hold `payroll`, and a `review` may hold `approved`.
    return (name[-1] in PEOPLE or name[-1] in PROSE) and not (texts and look_like_codes(column, texts))


def _values_look_personal(texts: list[str]) -> bool:
    """Whether any text is a contact detail or an account number, or enough of them are names or free text."""
    if not texts:
        return False
    if any(_PERSONAL_VALUE.search(text) for text in texts):
        return True
    names, free_texts = sum(map(_is_a_name, texts)), 0
    for text in texts:
        parts = re.findall(r"[^\W\d_]+", text.lower())
        is_unspaced_sentence = len(text) >= 25 and not text.isascii() and " " not in text
        if len(parts) >= 8 or is_unspaced_sentence:
            free_texts += 1
    return names >= 0.15 * len(texts) or free_texts >= 0.2 * len(texts)
