"""The ways in which a sheet may spell numbers and dates, each with the SQL that reads it."""

import re
from dataclasses import dataclass
from typing import Literal

from evo.sources.files.session import text

CURRENCY = r"[$€£¥₹]|\b(?:USD|EUR|GBP|CHF)\b"
_GAP = "[ \u00a0\u202f]"
_CLOCK = r"(?:,? +(?:at )?|T)(\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[AaPp][Mm])?)"
_CLOCKS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M%p", "%I:%M:%S%p"]


@dataclass(frozen=True)
class Parsing:
    """Text that matches `pattern` has the value `sql`, in which § stands for the text."""

    kind: Literal["number", "date", "truth"]
    pattern: str
    sql: str
    setting: str = ""  # The setting that chooses between this parsing and its rivals,
    choice: str = ""  # and the value that chooses this one.

    def of(self, column: str) -> str:
        return self.sql.replace("§", column)

    def fails(self, column: str) -> str:
        return f"NOT regexp_full_match({column}, {text(self.pattern)}) OR {self.of(column)} IS NULL"


def parsings(currency: str) -> list[list[Parsing]]:
    """Every parsing, from plain to elaborate, in groups of rivals.

    Digits after a zero or a plus may be a code or a phone number, so no parsing takes them.
    """
    iso, clock = r"\d{4}-\d\d-\d\d", r"[ T]\d\d:\d\d(:\d\d(\.\d+)?)?"
    return [
        [Parsing("number", r"-?(0|[1-9]\d{0,18})|\+[1-9]\d{0,5}", "TRY_CAST(§ AS BIGINT)")],
        [Parsing("truth", "(?i)true|false", "TRY_CAST(§ AS BOOLEAN)")],
        [Parsing("date", iso, "TRY_CAST(§ AS DATE)")],
        [Parsing("date", f"{iso}({clock})?", "TRY_CAST(§ AS TIMESTAMP)")],
        [Parsing("date", rf"{iso}{clock} ?(Z|UTC|[-+]\d\d(:?\d\d)?)", _zoned())],
        [Parsing("number", r"-?(0(\.\d+)?|[1-9]\d{0,14}(\.(\d\d?|\d{4,}))?)", "TRY_CAST(§ AS DOUBLE)", "decimal", ".")],
        [_number(".", ",", currency), _number(",", ".", currency)],
        [Parsing("number", r"-?(0|[1-9]\d{0,37})\.\d+|-?(0|[1-9]\d{0,14})", "TRY_CAST(§ AS DOUBLE)", "decimal", ".")],
        _dates(),
    ]


def _zoned() -> str:
    return r"TRY_CAST(regexp_replace(regexp_replace(§, ' ?(Z|UTC)$', '+00'), ' ([-+])', '\1') AS TIMESTAMPTZ)"


def _number(point: str, thousands: str, currency: str) -> Parsing:
    """The parsing of amounts with these marks, which may have a currency, a percent sign or brackets for a minus."""
    group = f"[{thousands}'’ \u00a0\u202f]"
    whole = rf"0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:{group}\d{{3}}){{1,4}}|[1-9]\d?(?:,\d\d){{1,5}},\d{{3}}"
    digits = rf"(?:(?:{whole})(?:[{point}]\d+)?|[{point}]\d+)(?:(?:[eE][-+]|e)\d{{1,3}})?"  # 12E3 is a code.
    sign = f"(?:{re.escape(currency)})?" if currency else ""
    before, after = (f"{sign}{_GAP}?" if currency else ""), f"(?:{_GAP}?(?:%|{sign}))"
    amount = f"{before}{digits}{after}"
    signed = rf"{before}[-−]?{amount}|\+{before}(?:\d{{1,6}}|(?:{whole})[{point}]\d+){after}"
    bare = f"replace(regexp_replace(replace(§, 'EUR', ''), '[^0-9{point}eE+-]|-$', '', 'g'), ',', '.')"
    value = f"TRY_CAST({bare} || CASE WHEN § LIKE '%\\%' ESCAPE '\\' THEN 'e-2' ELSE '' END AS DOUBLE)"
    elaborate = f"{value} * CASE WHEN regexp_matches(§, '[(−]|-$') THEN -1 ELSE 1 END"
    sql = f"coalesce(TRY_CAST(§ AS DOUBLE), {elaborate})" if point == "." else elaborate
    return Parsing(
        "number", rf"(?i:-?inf(?:inity)?)|{signed}|{before}\({amount}\){after}|{amount}-", sql, "decimal", point
    )


def _dates() -> list[Parsing]:
    """A parsing for each order of day, month and year."""
    day, month, year = r"\d\d?(?:st|nd|rd|th)?", r"(?:\d\d?|[A-Za-z]{3,9})", r"(?:\d{4}|\d\d)"
    gap = r"(?:[-/ ]|[.,] ?)"
    # 1.2.10 is a version, so with dots a short year needs its day and month written in full.
    dotted, undotted = r"\d\d\.\d\d\.\d\d", r"(?:[-/ ]|, ?)"
    shapes = {
        "dmy": rf"{day}{gap}{month}{gap}\d{{4}}|{day}{undotted}{month}{undotted}{year}|{dotted}",
        "mdy": rf"{month}{gap}{day}{gap}\d{{4}}|{month}{undotted}{day}{undotted}{year}",
        "ymd": rf"\d{{4}}(?:{gap}|年){month}(?:{gap}|月){day}日?|\d\d-\d\d-\d\d",
    }
    parsings = []
    for order, shape in shapes.items():
        pattern = f"({shape})(?:{_CLOCK})?"
        fields = [{"d": "%d", "m": m, "y": y} for y in ("%y", "%Y") for m in ("%m", "%b", "%B")]
        formats = [" ".join(field[part] for part in order) for field in fields]
        date, time = (f"regexp_extract(§, {text(f'^{pattern}$')}, {group})" for group in (1, 2))
        words = rf"regexp_replace(regexp_replace({date}, '(\d)(st|nd|rd|th|日)', '\1'), '[-/., 年月]+', ' ', 'g')"
        clock = f"try_strptime(coalesce(nullif(replace({time}, ' ', ''), ''), '0:00'), {_CLOCKS})"
        sql = f"(try_strptime({words}, {formats})::DATE + {clock}::TIME)"
        parsings.append(Parsing("date", pattern, sql, "date_order", order))
    return parsings
