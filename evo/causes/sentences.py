"""Figures and segments in words."""

import json
import math
from typing import Any

MAX_VALUE = 80  # Characters.


def figure(value: float | None) -> str:
    """With at least four digits, and with cents up to a million."""
    if value is None:
        return "NULL"
    size = abs(value)
    decimals = 0 if size >= 1e6 or size < 1e-12 else max(2, 3 - math.floor(math.log10(size)))
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").removesuffix(".") if "." in text else text.replace("-0", "0")


def signed(value: float) -> str:
    return f"+{figure(value)}" if value > 0 and figure(value) != "0" else figure(value)


def growth(before: float | None, after: float | None) -> str:
    """In brackets, and only where a percentage means something."""
    return f" ({after / before - 1:+.1%})" if before and after is not None and before > 0 and after >= 0 else ""


def from_to(before: float | None, after: float | None) -> str:
    return f"from {figure(before)} to {figure(after)}{growth(before, after)}"


def in_words(where: dict[str, Any]) -> str:
    return " and ".join(
        f"{term} is NULL" if value is None else f"{term} = {_quoted(value)}" for term, value in where.items()
    )


def _quoted(value: Any) -> str:
    if isinstance(value, str) and len(value) > MAX_VALUE:
        value = f"{value[:MAX_VALUE]}…"
    return json.dumps(value, ensure_ascii=False)
