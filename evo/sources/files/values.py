"""Whether values that can be read as numbers or dates are meant as such, and as which."""

import datetime
from typing import Any

import duckdb

from evo.sources.files import column_names
from evo.sources.files.long_numbers import exact_type, loses_digits
from evo.sources.files.parsings import Parsing
from evo.sources.files.session import text
from evo.sources.notices import Notice
from evo.sources.sheets.cells import MISSING
from evo.sources.sheets.options import SheetOptions, in_yaml

PRESENT = f"lower(§) NOT IN ({', '.join(map(text, MISSING))})"
_SERIALS = (25569, 54789)  # 1970 to 2050.
_ENOUGH_DATES = 20  # So many different codes would not all happen to be dates.
_YEARS_AHEAD, _YEARS_BACK = 15, 50  # Within these, a year of two digits needs no sign of its century.
_LONG_SAMPLE = 10_000


class Values:
    """Those of the column `id` in the table `cells`. `stated` is its type in evo.yaml."""

    def __init__(
        self, db: duckdb.DuckDBPyConnection, id: str, name: str, options: SheetOptions, stated: str | None
    ) -> None:
        self._db, self._id, self._name, self._options, self._stated = db, id, name, options, stated
        self._values = f"FROM cells WHERE {PRESENT.replace('§', id)}"
        self.notices: list[Notice] = []

    def may_be_codes(self, parsing: Parsing) -> bool:
        """Whether the column stays text, though this parsing fits it."""
        if self._stated:
            return False
        if parsing.kind == "date":
            return bool(parsing.setting) and self._dates_may_be_codes()
        if column_names.names_identifier(self._name):
            # A data frame with gaps writes its whole numbers as 7.0.
            return not self._all(r"0|-?[1-9]\d*") and not self._all(r"-?\d+\.0")
        return bool(parsing.setting) and not column_names.names_amount(self._name) and self._numbers_may_be_codes()

    def numbers(self, parsing: Parsing) -> str:
        """The SQL that reads the column, in the narrowest type that loses no digit. Empty if there is none."""
        sql = parsing.of(self._id)
        if serials := self._from_serials(sql):
            return serials
        if not parsing.setting:
            return sql
        if not self._line_with(rf".*([{parsing.choice}%]|\d[eE]|(?i:inf)).*"):
            return f"CAST({sql} AS BIGINT)"
        if parsing.choice == "." and self._has_long_numbers():
            type = exact_type(self._db, f"SELECT {self._id} {self._values}")
            if type != "VARCHAR":
                return f"CAST({self._id} AS {type})"
            if not self._stated and self._all(r"-?[\d.]+"):
                return ""
        return sql

    def dates(self, parsing: Parsing) -> str:
        """The SQL that reads the column, as days if no value has a time. Empty if their century is in doubt."""
        sql = parsing.of(self._id)
        if not parsing.setting:
            return sql
        is_short = rf"NOT regexp_matches({self._id}, '(^|[^.:\d]|\d\.\d\d?\.)\d{{4}}')"
        if years := self._list(f"SELECT DISTINCT year({sql}) % 100 {self._values} AND {is_short}"):
            if not (last := self._last_year(years)):
                return ""
            shift = f"{last} - ({last} - year({sql}) % 100) % 100 - year({sql})"
            sql = f"({sql} + to_years(CAST(CASE WHEN {is_short} THEN {shift} ELSE 0 END AS INTEGER)))"
        return sql if self._line_with(".*:.*") else f"CAST({sql} AS DATE)"

    def _list(self, query: str) -> list[Any]:
        return [value for (value,) in self._db.execute(query).fetchall()]

    def _line_with(self, pattern: str, matching: bool = True) -> int | None:
        """The first line whose value matches, or does not."""
        condition = f"regexp_full_match({self._id}, {text(pattern)}) = {matching}"
        return next(iter(self._list(f"SELECT line {self._values} AND {condition} LIMIT 1")), None)

    def _all(self, pattern: str) -> bool:
        return not self._line_with(pattern, matching=False)

    def _doubt(self, what: str, setting: str, when: str) -> None:
        self.notices.append(Notice("doubt", what, self._options.advice(setting, when), self._line_with(".*")))

    def _kept_as_text(self, why: str, type: str) -> bool:
        setting = f"types: {{{in_yaml(self._name)}: {type}}}"
        self._doubt(f"The column `{self._name}` is text, since {why}.", setting, f"If it holds {type}s")
        return True

    def _numbers_may_be_codes(self) -> bool:
        if self._all(r"\d+(e\d+)?") and self._line_with(".*e.*"):
            return self._kept_as_text("values such as 1e5 may be codes", "number")
        # Only a zero that ends a fraction is lost, and no version is negative or ends in .00.
        if not self._line_with(r"\d+\.\d*[1-9]0+") or not self._all(r"\d+(\.\d+)?") or self._line_with(r"\d+\.00"):
            return False
        id = self._id
        # 1.10 beside 1.1 would become one value. Beside 1.9, it would come before it.
        pairs = f"SELECT 1 {self._values} GROUP BY CAST({id} AS DOUBLE) HAVING count(DISTINCT {id}) > 1"
        follows = (
            f"SELECT 1 {self._values} AND {id} LIKE '%.10' AND replace({id}, '.10', '.9') IN (SELECT {id} FROM cells)"
        )
        if self._list(f"{pairs} AND min({id}) LIKE '%.%' LIMIT 1") or self._list(f"{follows} LIMIT 1"):
            return self._kept_as_text("it has values such as 1.1 and 1.10, which may be versions or codes", "number")
        return False

    def _dates_may_be_codes(self) -> bool:
        """Such as the sort code 20-11-15 and the version 2024.1.2."""
        if not self._all(r"[\d. -]+") or column_names.names_date(self._name):
            return False
        if column_names.names_identifier(self._name):
            return True
        [distinct] = self._list(f"SELECT count(DISTINCT {self._id}) {self._values}")
        if distinct >= _ENOUGH_DATES or self._line_with(r".*(1[89]|20)\d\d.*"):
            return False
        return self._kept_as_text("values such as 20-11-15 may be codes", "date")

    def _last_year(self, years: list[int]) -> int | None:
        """The latest year that two digits stand for in this column. None if nothing shows it."""
        now, name = datetime.date.today().year, self._name
        if self._options.settings.last_year:
            return self._options.settings.last_year
        if column_names.names_birth(name):
            what = f"The years in `{name}` have two digits, and were read as {now - 99} to {now}."
            self._doubt(what, "last_year: YEAR", "To name the latest that they may be")
            return now
        if all(not _YEARS_AHEAD < (year - now) % 100 < 100 - _YEARS_BACK for year in years):
            return now + _YEARS_AHEAD
        if column_names.names_future(name):
            what = f"The years in `{name}` have two digits, and were read as {now - 49} to {now + 50}."
            self._doubt(what, "last_year: YEAR", "To name the latest that they may be")
            return now + 50
        what = f"The column `{name}` is text, since its years have two digits and their century is in doubt."
        self._doubt(what, f"last_year: {now}", "To name the latest year that they may be")
        return None

    def _has_long_numbers(self) -> bool:
        changed = f"length({self._id}) > 16 AND {self._id} <> CAST(TRY_CAST({self._id} AS DOUBLE) AS VARCHAR)"
        longest = (
            f"SELECT {self._id} {self._values} AND {changed} ORDER BY length({self._id}) DESC LIMIT {_LONG_SAMPLE}"
        )
        return any(map(loses_digits, self._list(longest)))

    def _from_serials(self, days: str) -> str:
        """The SQL that reads Excel's count of days as a date. Empty unless the name and every value suggest one."""
        if self._stated == "number" or not (self._stated == "date" or column_names.names_day_count(self._name)):
            return ""
        facts = f"SELECT min({days}), max({days}), bool_and({days} % 1 = 0) {self._values}"
        [(first, last, whole)] = self._db.execute(facts).fetchall()
        if not _SERIALS[0] <= first <= last <= _SERIALS[1]:
            return ""
        moment = f"TIMESTAMP '1899-12-30' + to_seconds(round({days} * 86400))"
        return f"CAST({moment} AS DATE)" if whole else moment
