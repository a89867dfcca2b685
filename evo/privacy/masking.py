"""Contact details and account numbers, taken out of text that evo publishes: questions and their SQL may hold them."""

import re
from typing import Any

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+(?:''?[\w.+-]+)?@[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}")
_URL_START = re.compile(r"://([^/\s]*:)?$")  # What follows is the user and the host of a URL.
_IBAN = re.compile(
    r"(?i)(?<!\w)[A-Z]{2}\d\d(?:[A-Z\d]{11,30}|(?: (?:[A-Z]{4}(?= \d)|(?=[A-Z]*\d)[A-Z\d]{1,4})\b){3,8})(?!\w)"
)
_CARD = re.compile(r"(?<![\w.-])(?:[2-6]\d{12,18}|\d{4}([ -])\d{4,6}\1\d{4,5}(?:\1\d{4})?)(?![\w-])")
_PHONE = re.compile(
    r"(?<![\w.)+-])(?:\+\d(?:[ ().-]{0,2}\d){7,14}"
    r"|\(?\d{3}\)?[ .-]{1,2}\d{3}[ .-]\d{4}"
    r"|0\d{1,4}[ /-]\d{3,4}[ -]?\d{3,5}|0\d([ .])\d\d(?:\1\d\d){3}|0\d{9,11})(?![\w-])"
)
_SSN = re.compile(r"(?<![\w.-])\d{3}-\d\d-\d{4}(?![\w-])")
# Bare digits are an amount or an id, unless a word just before says otherwise.
_CALLED = re.compile(
    r"(?i)((?:phone|mobile|msisdn|fax|ssn|passport|\btel|\b(?:card|account)[ _](?:number|num|no))"
    r"(?:[ _](?:number|no|is|like|in))*\W{1,6})(?!\d{4}-\d\d-\d\d)\d(?:[ -]?\d){6,}"
)
_MAY_HOLD_ANY = re.compile(r"@|\d(?:[ ().-]{0,2}\d){6}")


def masked(text: str) -> str:
    """The text with a placeholder for each e-mail address, phone number, IBAN, and card or social security number."""
    if not _MAY_HOLD_ANY.search(text):
        return text
    text = _EMAIL.sub(_for_email, text)
    text = _IBAN.sub(_for_iban, text)
    text = _CARD.sub(_for_card, text)
    text = _SSN.sub("[number]", text)
    return _CALLED.sub(r"\1[number]", _PHONE.sub("[phone]", text))


def all_masked(data: Any) -> Any:
    """Plain data with every text in it masked."""
    if isinstance(data, str):
        return masked(data)
    if isinstance(data, dict):
        return {all_masked(key): all_masked(value) for key, value in data.items()}
    return list(map(all_masked, data)) if isinstance(data, list | tuple) else data


def _for_email(match: re.Match[str]) -> str:
    before = match.string[max(0, match.start() - 100) : match.start()]
    return match[0] if _URL_START.search(before) else "[e-mail]"


def _for_iban(match: re.Match[str]) -> str:
    is_digest = re.fullmatch(r"[a-f\d]+", match[0])
    return match[0] if is_digest or sum(map(str.isdigit, match[0])) < 10 else "[IBAN]"


def _for_card(match: re.Match[str]) -> str:
    """Digits in groups are taken for a card, and a bare run only if its check digit fits."""
    digits = [int(digit) for digit in reversed(match[0]) if digit.isdigit()]
    checksum = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    are_years = re.fullmatch(r"((19|20)\d\d[ -]?)+", match[0])
    return "[card]" if (match[1] and not are_years) or checksum % 10 == 0 else match[0]
