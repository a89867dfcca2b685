"""A driver's values as JSON and YAML can hold them."""

import datetime
import math
from decimal import Decimal
from typing import Any

MAX_CELL = 1000


class MonthsInterval(str):
    """An interval with months in it, as its engine writes it. A driver would make each month 30 days."""


def plain(value: Any) -> Any:
    """A driver's value as one that JSON can hold, cut short if it is huge.

    Decimals and integers past 2^53 become strings, since a JSON client would round them.
    """
    match value:
        case None | bool():
            return value
        case int():
            return value if abs(value) <= 2**53 else str(value)
        case float():
            return value if math.isfinite(value) else str(value)
        case str():
            return str(value) if len(value) <= MAX_CELL else f"{value[:MAX_CELL]}… ({len(value):,} characters)"
        case Decimal():
            return format(value, "f")
        case datetime.datetime():
            return value.isoformat(sep=" ")
        case datetime.timedelta() if value.days < 0:  # Python would write -1:00:00 as "-1 day, 23:00:00".
            return f"-{-value}" if (-value).days == 0 else f"-({-value})"
        case bytes() | bytearray() | memoryview():
            return f"<{len(value):,} bytes>"
        case list() | tuple() if len(str(value)) <= MAX_CELL:
            return [plain(item) for item in value]
        case dict() if len(str(value)) <= MAX_CELL:
            return {str(key): plain(item) for key, item in value.items()}
    return plain(str(value))
