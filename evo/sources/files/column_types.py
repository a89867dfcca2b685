"""The type of each column of a sheet: the one way of reading it that fits every value, and is sensible."""

import re
from dataclasses import dataclass, replace
from typing import Any

import duckdb

from evo.sources.files import column_names
from evo.sources.files.parsings import CURRENCY, Parsing, parsings
from evo.sources.files.session import identifier
from evo.sources.files.values import PRESENT, Values
from evo.sources.notices import Notice
from evo.sources.protocol import UnsettledError
from evo.sources.sheets.cells import kind_of
from evo.sources.sheets.options import SheetOptions
from evo.sources.sheets.sheet import Sheet
from evo.wording import count, listed

_SAMPLE_ROWS = 200
_CHOICES = {"dmy": "day first", "mdy": "month first", "ymd": "year first", ".": "a point", ",": "a comma"}


@dataclass(frozen=True)
class Column:
    """A column of the table `cells`."""

    id: str  # c0, c1 and so on.
    name: str
    fitting: list[Parsing]  # The plainest parsing that fits all its values, and any rivals that do. None fits text.
    sample: list[str]

    @property
    def present(self) -> str:
        return PRESENT.replace("§", self.id)

    @property
    def is_mostly_figures(self) -> bool:
        return sum(kind_of(value) != "text" for value in self.sample) * 2 >= max(len(self.sample), 1)


class ColumnTypes:
    """The columns of the table `cells`, as it is now. `commas` says that commas part the file's cells."""

    def __init__(self, db: duckdb.DuckDBPyConnection, sheet: Sheet, options: SheetOptions, commas: bool) -> None:
        self._db, self._options, self._commas = db, options, commas
        self._stated = {name.lower(): type for name, type in options.settings.types.items()}
        self.notices: list[Notice] = []
        self.columns = [
            self._fitted(f"c{position}", name)
            for position, name in enumerate(sheet.names)
            if position not in sheet.unnamed or self._first(f"SELECT 1 FROM cells WHERE c{position} IS NOT NULL")
        ]
        sure = (c for c in self.columns if len(c.fitting) == 1 and not column_names.names_identifier(c.name))
        self._proven = {(column.fitting[0].setting, column.fitting[0].choice) for column in sure}

    def selected(self) -> list[str]:
        """For each column, the SQL that selects it under its name and as its type."""
        typed = {column.id: self._typed(column) for column in self.columns}
        self._note_missing([column for column in self.columns if typed[column.id]])
        return [
            (f"CASE WHEN {column.present} THEN {typed[column.id]} END" if typed[column.id] else column.id)
            + f" AS {identifier(column.name)}"
            for column in self.columns
        ]

    def amounts(self) -> dict[str, str]:
        """The SQL of each column of numbers that could be added up, by its id."""
        return {
            column.id: f"CASE WHEN {column.present} THEN CAST({self._settle(column).of(column.id)} AS DOUBLE) END"
            for column in self.columns
            if column.fitting and column.fitting[0].kind == "number" and not column_names.names_identifier(column.name)
            if any(kind_of(value) != "year" for value in column.sample) or not column_names.names_year(column.name)
        }

    def _first(self, query: str) -> tuple[Any, ...] | None:
        return self._db.execute(f"{query} LIMIT 1").fetchone()

    def _fitted(self, id: str, name: str) -> Column:
        values, stated = f"FROM cells WHERE {PRESENT.replace('§', id)}", self._stated.get(name.lower())
        sample = [value for (value,) in self._db.execute(f"SELECT {id} {values} LIMIT {_SAMPLE_ROWS}").fetchall()]
        column = Column(id, name, [], sample)
        if not sample or stated == "text":
            return column

        def fits(parsing: Parsing) -> bool:
            # The sample spares a scan for a parsing that has no hope.
            if not all(len(value) < 200 and re.fullmatch(parsing.pattern, value, re.ASCII) for value in sample):
                return False
            return not self._first(f"SELECT 1 {values} AND ({parsing.fails(id)})")

        for rivals in parsings(_currency(sample)):
            if fitting := list(filter(fits, rivals)):
                return replace(column, fitting=fitting)
        return column

    def _typed(self, column: Column) -> str:
        """The SQL of a column's values. Empty if it is text."""
        stated = self._stated.get(column.name.lower())
        if not column.fitting:
            self._note_misfit(column, stated)
            return ""
        values = Values(self._db, column.id, column.name, self._options, stated)
        if column.fitting[0].kind == "truth":
            return column.fitting[0].of(column.id)
        is_date = column.fitting[0].kind == "date"
        typed = ""
        if not values.may_be_codes(column.fitting[0]):
            typed = values.dates(self._settle(column)) if is_date else values.numbers(self._settle(column))
        self.notices += values.notices
        return typed

    def _settle(self, column: Column) -> Parsing:
        """Chooses among parsings that all fit, and raises if nothing decides.

        It takes the one that evo.yaml names, then the one that other columns have proven, then the customary one.
        """
        rivals = column.fitting
        differ = " OR ".join(f"{rivals[0].of(column.id)} <> {other.of(column.id)}" for other in rivals[1:])
        doubtful = differ and self._first(f"SELECT line, {column.id} FROM cells WHERE {column.present} AND ({differ})")
        if not doubtful:
            return rivals[0]
        (line, value), setting = doubtful, rivals[0].setting
        customary = ""
        if setting == "date_order" and re.match(r"\d+\.", value):
            customary = "dmy"
        elif self._commas:  # As they do where the decimal mark is a point.
            customary = "."
        proven = {choice for key, choice in self._proven if key == setting}
        for choices in ({getattr(self._options.settings, setting)}, proven, {customary}):
            chosen = [parsing for parsing in rivals if parsing.choice in choices]
            if len(chosen) == 1:
                return chosen[0]
        what = "the order of day, month and year" if setting == "date_order" else "which mark is the decimal one"
        spelled = [f"{setting}: {rival.choice if rival.choice.isalpha() else repr(rival.choice)}" for rival in rivals]
        options = " or ".join(f"`{option}` ({_CHOICES[rival.choice]})" for option, rival in zip(spelled, rivals))
        raise UnsettledError(
            f"`{value}` in the column `{column.name}` is ambiguous: no value shows {what}.",
            f"Under the source `{self._options.source}` in evo.yaml, set {options}. "
            f"For this file alone, write {self._options.spelled(spelled[0])}.",
            file=self._options.file,
            line=line,
        )

    def _note_misfit(self, column: Column, stated: str | None) -> None:
        """Notes the first value that keeps a column of numbers or dates text. It may be a row that is no data."""
        if stated == "text" or not (stated or column.is_mostly_figures) or not column.sample:
            return
        short = [value for value in column.sample if len(value) < 200]
        every = [parsing for rivals in parsings(_currency(short)) for parsing in rivals]
        fits = {p: sum(bool(re.fullmatch(p.pattern, value, re.ASCII)) for value in short) for p in every}
        best = max(fits, key=lambda parsing: fits[parsing])
        misfit = self._first(
            f"SELECT line, {column.id} FROM cells WHERE {column.present} AND ({best.fails(column.id)})"
        )
        if not misfit:
            return
        is_code = column_names.names_identifier(column.name) or re.fullmatch(r"[+\d]\d+(-\d+)?", misfit[1])
        if stated or (fits[best] * 2 > len(column.sample) and not is_code):
            what = f"The column `{column.name}` is text, since this line has no {best.kind} there."
            fix = self._options.advice(f"skip_lines: [{misfit[0]}]", "If the line is no data")
            self.notices.append(Notice("doubt", what, fix, misfit[0], (misfit[1],)))

    def _note_missing(self, typed: list[Column]) -> None:
        marks = (f"count(*) FILTER (NOT {column.present}), min(line) FILTER (NOT {column.present})" for column in typed)
        found = self._first(f"SELECT {', '.join(marks)} FROM cells") if typed else None
        if found and (number := sum(found[::2])):
            names = listed((f"`{column.name}`" for column, marked in zip(typed, found[::2]) if marked), 5)
            what = f"Read {count(number, 'mark')} of a missing value as NULL, in {names}."
            self.notices.append(Notice("left_out", what, line=min(filter(None, found[1::2]))))


def _currency(sample: list[str]) -> str:
    return next((sign[0] for value in sample if (sign := re.search(CURRENCY, value))), "")
