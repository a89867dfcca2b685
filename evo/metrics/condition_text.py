"""A condition as it is typed, such as `area = EU`."""

import json
import re
from contextlib import suppress
from typing import Any

_CONDITION = re.compile(r"(.+?)(\s*(?:!=|<>|<=|>=|==?|<|>)|\s+(?:not in|in|like)\s)(.*)", re.IGNORECASE | re.DOTALL)
_SPELLINGS = {"==": "=", "in": "=", "<>": "!=", "not in": "!="}


def parse_condition(text: str) -> dict[str, Any]:
    """The fields of a `Where`."""
    match = _CONDITION.fullmatch(text)
    if not match:
        return {"term": text.strip()}
    op, rest = match[2].strip().lower(), match[3].strip()
    value = _values(rest) if op in ("in", "not in") else _value(rest)
    return {"term": match[1].strip(), "op": _SPELLINGS.get(op, op), "value": value}


def _values(text: str) -> list[Any]:
    inner = text[1:-1] if text[:1] + text[-1:] == "()" else text
    return [_value(item.strip()) for item in re.findall(r"""(?:^|,)\s*('(?:[^']|'')*'|"[^"]*"|[^,]*)""", inner)]


def _value(text: str) -> Any:
    """The value in a `--where`: text, unless it is an unquoted null, true, false or number that loses no digit."""
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1].replace(text[0] * 2, text[0])
    if re.fullmatch(r"null|true|false|-?\d+(\.\d+)?", text):
        with suppress(ValueError):
            value = json.loads(text)
            if json.dumps(value) == text:
                return value
    return text
