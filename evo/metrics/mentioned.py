"""The days that a question speaks of."""

import datetime
import re
from contextlib import suppress

from evo.errors import EvoError
from evo.metrics.periods import Period, parse_period
from evo.metrics.team_calendar import TeamCalendar
from evo.text.english import MONTH_NAMES, vocabulary

_LONGEST = 4  # Words in the name of a period.
_MONTH = "(?:" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTH_NAMES) + ")"
_DAY, _YEAR, _UNTIL = r"\d\d?", r"(?:19|20)\d\d", "(?:to|and|through|until|till)"
_PART_OF_A_YEAR = f"(?:{_MONTH}(?: {_DAY})?|{_DAY} {_MONTH}|q[1-4])"
_ORDINALS = ("first", "second", "third", "fourth")
# Each rewrites a way of speaking into periods that are written out in full.
_REWRITES = (
    (r"(?<=\d)(?:st|nd|rd|th)\b|,|\bthe\b|\bof\b|[?!;:()'\"]|\.(?!\w)", " "),
    (r"(?<=[^\W\d])_(?=\d)", " "),
    (r"\s+", " "),
    (r"\bpast\b", "last"),
    (rf"\b({_YEAR}) ?[-–] ?({_YEAR})\b", r"\1 to \2"),
    (rf"\b({_MONTH} {_DAY}) ?[-–] ?({_DAY})\b", r"\1 to \2"),
    (rf"\b({_MONTH}|q[1-4])(?: ({_YEAR}))? ?[-–] ?(?={_MONTH}\b|q[1-4]\b)", r"\1 \2 to "),
    (r"\s+", " "),
    *((rf"\b{word} quarter\b", f"q{number}") for number, word in enumerate(_ORDINALS, start=1)),
    (rf"\bfirst half ({_YEAR})", r"q1 \1 to q2 \1"),
    (rf"\bsecond half ({_YEAR})", r"q3 \1 to q4 \1"),
    (rf"\b({_MONTH}) ({_DAY}) ({_UNTIL}) ({_DAY}) ({_YEAR})", r"\1 \2 \5 \3 \1 \4 \5"),
    (rf"\b(?<![-/])({_DAY}) ({_UNTIL}) ({_DAY} ({_MONTH} {_YEAR}))", r"\1 \4 \2 \3"),
    (
        rf"\b({_PART_OF_A_YEAR}) ({_UNTIL}) ({_PART_OF_A_YEAR} ({_YEAR}))",
        r"\1 \4 \2 \3",
    ),
)
_OPENING = vocabulary("since after until before")
_RELATIVE = vocabulary("previous prior next")  # After another period, these may count from it and not from today.
_EXCLUDING = vocabulary(
    "except excluding exclude excl not but other apart aside besides outside without ignoring omitting"
)
_COMPARING = vocabulary(
    "over above under below than exceeding exceeds least most about around id number no = > < >= <="
)
_UNITS = vocabulary(
    "dollars usd euros eur pounds gbp cents units items rows times points kg km ml mg hours minutes days"
)
# Outside any period that was read, these show that the question has more to say about time.
_OF_TIME = re.compile(
    rf"(?!may$){_MONTH}|q[1-4]|h[12]|(?:fy)?{_YEAR}(?:s|\W.*)?|fy\d*|yoy|ytd|prior|previous|preceding|following|earlier"
    r"|later|onwards?|before|after|since|until|today|now|present"
)


def periods_in(question: str, calendar: TeamCalendar) -> list[Period] | None:
    """None if it speaks of time in a way that cannot be read for sure, as "all years except 2023" does."""
    text = question.lower()
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    words, at = text.split(), 0
    periods: list[Period] = []
    unread: list[int] = []
    lead, ended = "", -2
    while at < len(words):
        period, length = _period_at(words, at, calendar)
        if period and (_is_doubtful(words, at, length) or (periods and words[at] in _RELATIVE)):
            return None
        if period:
            before = words[at - 1] if at else ""
            if unread and unread[-1] == at - 1 and before in _OPENING:
                unread.pop()
            continues = ended == at - 1 and re.fullmatch(_UNTIL, before) and (before != "and" or lead == "between")
            if continues:
                periods[-1] = Period(periods[-1].first, period.last)
            else:
                periods.append(_opened(period, before))
            lead, ended = before, at + length
        elif _OF_TIME.fullmatch(words[at]):
            unread.append(at)
        at += length
    return None if periods and unread else periods


def _is_doubtful(words: list[str], at: int, length: int) -> bool:
    """Whether a period may be one to leave out, or a year may be an amount."""
    before, after = words[max(at - _LONGEST, 0) : at], words[at + length : at + length + 1]
    if not _EXCLUDING.isdisjoint(before) or after in (["excluded"], ["aside"]):
        return True
    is_a_number = length == 1 and words[at].isdigit()
    return is_a_number and not (_COMPARING.isdisjoint(before[-1:]) and _UNITS.isdisjoint(after))


def _period_at(words: list[str], at: int, calendar: TeamCalendar) -> tuple[Period | None, int]:
    """The period with the longest name that starts here, and how many words to go on by."""
    for length in range(min(_LONGEST, len(words) - at), 0, -1):
        with suppress(EvoError, OverflowError):  # The calendar may have no fiscal year.
            period = parse_period(" ".join(words[at : at + length]), calendar)
            if isinstance(period, Period) and 1900 <= period.first.year < 2100:
                return period, length
    return None, 1


def _opened(period: Period, word: str) -> Period:
    """A period with the end left open that a word such as "since" opens."""
    day = datetime.timedelta(days=1)
    if word in ("since", "after"):
        return Period(first=period.first if word == "since" else period.last + day)
    if word in ("until", "till", "before"):
        return Period(last=period.first - day if word == "before" else period.last)
    return period
