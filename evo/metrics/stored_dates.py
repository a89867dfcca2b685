"""How to read a dimension as dates, whether it has a type for them or keeps them as text."""

import datetime
import re
from functools import partial
from typing import NamedTuple

from sqlglot import exp

from evo.errors import EvoError
from evo.metrics.compilation import Compilation
from evo.metrics.dimensions import Dimension
from evo.metrics.stored import Read, ask_about, kind_of, sample_of, shapes_of, without_placeholders
from evo.metrics.stored_months import MONTH_SHAPE, first_day, is_a_month
from evo.sql.build import call, concatenated, number, text
from evo.sql.capabilities import capabilities_of
from evo.sql.datatypes import has_zone

_TIME = (
    r"(?:[ T](?P<hour>99?):(?P<minute>99)(?::(?P<second>99)(?:\.9+)?)?"
    r" ?(?P<zone>Z|UTC|(?P<sign>[-+])(?P<zone_hour>99)(?::?(?P<zone_minute>99))?)?)?"
)
_YEAR_FIRST = re.compile(rf"(?P<year>9999)[-/](?P<month>99?)[-/](?P<day>99?){_TIME}")
_YEAR_LAST = re.compile(rf"(?P<one>99?)[-/.](?P<other>99?)[-/.](?P<year>9999){_TIME}")
_PLAIN_ISO = re.compile(r"9999-99-99([ T]99:99(:99(\.9+)?)?)?")
_LOOKS_LIKE_A_DATE = re.compile(r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?([-/.])\d\d?\2\d{4}|\d\d?/\d\d?/\d\d)([ T]\d.*)?")


class StoredDates(NamedTuple):
    read: Read  # To a date, or to the timestamp that was written.
    has_time: bool
    read_in_utc: Read | None = None  # For values that say which instant they are.
    is_text: bool = False


def holds_dates(compilation: Compilation, dimension: Dimension) -> bool:
    if not dimension.sql:
        return False
    kind = kind_of(compilation, dimension)
    is_declared = kind in ("date", "timestamp")
    if is_declared and capabilities_of(compilation.dialect).enforces_types:
        return True
    if not is_declared and kind != "text":
        return False
    sample = sample_of(compilation, dimension)
    dates = [value for value in sample if _LOOKS_LIKE_A_DATE.fullmatch(str(value))]
    with_digits = [value for value in sample if re.search(r"\d", str(value))]
    return 2 * len(dates) > len(with_digits) or holds_months(compilation, dimension) if with_digits else is_declared


def holds_months(compilation: Compilation, dimension: Dimension) -> bool:
    """Whether it is text that names a month wherever it has a digit. A season such as `2015-16` does not."""
    with_digits = [value for value in sample_of(compilation, dimension) if re.search(r"\d", str(value))]
    return bool(with_digits) and all(map(is_a_month, with_digits))


def stored_dates(compilation: Compilation, dimension: Dimension) -> StoredDates:
    """For a dimension that `holds_dates`."""
    kind = kind_of(compilation, dimension)
    if kind == "text" or not capabilities_of(compilation.dialect).has_date_types:
        return _from_text(compilation, dimension)
    if dimension.type:
        zoned = has_zone(dimension.type, compilation.dialect)
    else:
        zoned = any(isinstance(each, datetime.datetime) and each.tzinfo for each in sample_of(compilation, dimension))
    return StoredDates(_as_it_is, kind == "timestamp", compilation.dates.in_utc if zoned else None)


def _from_text(compilation: Compilation, dimension: Dimension) -> StoredDates:
    shapes = shapes_of(compilation, dimension)
    if holds_months(compilation, dimension):
        months = {shape: form for shape in shapes if (form := MONTH_SHAPE.fullmatch(shape))}
        known = without_placeholders(compilation, dimension, [each for each in shapes if each not in months], "months")
        read = partial(first_day, compilation.dates, list(months.values()))
        return StoredDates(lambda value: read(known(value)), has_time=False, is_text=True)
    forms = {shape: form for shape in shapes if (form := _YEAR_FIRST.fullmatch(shape) or _YEAR_LAST.fullmatch(shape))}
    cleaned = without_placeholders(compilation, dimension, [shape for shape in shapes if shape not in forms], "dates")
    has_time = any(form["hour"] for form in forms.values())
    if all(map(_PLAIN_ISO.fullmatch, forms)) and not capabilities_of(compilation.dialect).has_date_types:
        return StoredDates(cleaned, has_time, is_text=True)
    day_first = _is_day_first(compilation, dimension, [form for form in forms.values() if form.re is _YEAR_LAST])
    reader = _TextReader(compilation, list(forms.values()), day_first, has_time)
    has_offsets = any(form["zone"] for form in forms.values())
    return StoredDates(reader.read, has_time, partial(reader.read, in_utc=True) if has_offsets else None, is_text=True)


def _is_day_first(compilation: Compilation, dimension: Dimension, forms: list[re.Match[str]]) -> bool:
    """Whether the day comes before the month, in dates that end on their year. One that is over 12 settles it."""
    if not forms:
        return False

    def is_ever_over_12(group: str) -> bool:
        def over_12(value: exp.Expr) -> exp.Expr:
            wide = (form for form in forms if len(form[group]) == 2)
            tests = [exp.and_(_has_shape(value, form), _piece(value, form, group) > text("12")) for form in wide]
            return exp.or_(*tests) if tests else exp.false()

        return bool(ask_about(compilation, dimension, lambda rows, value: rows.select([value]).where(over_12(value))))

    day_first, month_first = is_ever_over_12("one"), is_ever_over_12("other")
    stated = compilation.served.config.sources[compilation.source].date_order
    if not day_first and not month_first:
        day_first, month_first = stated == "dmy", stated == "mdy"
    if day_first == month_first:
        cause = f"`{dimension.term}` keeps dates as text, and its day and month cannot be told apart."
        raise EvoError(cause, "Set `date_order` for the source in evo.yaml, or map a term that converts the text.")
    order = "day before month" if day_first else "month before day"
    compilation.account.say("Caveats", f"{dimension.term} is text, and was read as dates with the {order}")
    return day_first


class _TextReader(NamedTuple):
    """Cuts each form of a date into its pieces, by their places, and puts them together in the standard's order."""

    compilation: Compilation
    forms: list[re.Match[str]]
    day_first: bool
    has_time: bool

    def read(self, value: exp.Expr, in_utc: bool = False) -> exp.Expr:
        # To LIKE, a digit may be any character. So a form with more signs is tried before one with digits there.
        forms = sorted(self.forms, key=lambda form: form.string.count("9") - len(form.string))
        cases = [exp.If(this=_has_shape(value, form), true=self._one_form(value, form, in_utc)) for form in forms]
        return exp.Case(ifs=cases) if cases else self.compilation.dates.from_text(exp.Null(), "DATE")

    def _one_form(self, value: exp.Expr, form: re.Match[str], in_utc: bool) -> exp.Expr:
        dates, piece = self.compilation.dates, partial(_piece, value, form)
        month, day = "month", "day"
        if form.re is _YEAR_LAST:
            month, day = ("other", "one") if self.day_first else ("one", "other")
        pieces = [piece("year"), text("-"), piece(month), text("-"), piece(day)]
        if form.string.startswith("9999-99-99"):
            pieces = [call("SUBSTR", value, number(1), number(10))]
        if self.has_time:
            pieces += [text(" "), piece("hour"), text(":"), piece("minute"), text(":"), piece("second")]
        moment = dates.from_text(concatenated(pieces), "TIMESTAMP" if self.has_time else "DATE")
        if not in_utc or not form["sign"]:
            return moment
        hours, minutes = (exp.cast(piece(name), "INT") for name in ("zone_hour", "zone_minute"))
        ahead = exp.paren(hours * number(60) + minutes)
        return dates.add_minutes(moment, exp.paren(exp.Neg(this=ahead)) if form["sign"] == "+" else ahead)


def _as_it_is(value: exp.Expr) -> exp.Expr:
    return value.copy()


def _has_shape(value: exp.Expr, form: re.Match[str]) -> exp.Expr:
    return exp.Like(this=value.copy(), expression=text(form.string.replace("9", "_")))


def _piece(value: exp.Expr, form: re.Match[str], group: str) -> exp.Expr:
    """A number within the text, with two digits at least. One that this form lacks is 00."""
    start, end = form.span(group)
    if start < 0:
        return text("00")
    digits = call("SUBSTR", value, number(start + 1), number(end - start))
    return digits if end - start > 1 else concatenated([text("0"), digits])
