"""The columns that a join could point at, indexed by name and by value, so that no pair of columns is ever listed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from evo.build.keys import MAX_KEY_LENGTH
from evo.build.profile import STAND_INS, ColumnProfile, TableProfile, ref
from evo.build.words import may_name_a_key, stem, subject, vocabulary, words
from evo.errors import QueryError
from evo.ontology.names import Column
from evo.sources.source import Source
from evo.sources.sql import quote_table

# How well a column's name points at a target.
EXACT, SAME, ROLE, PARTIAL, HINT = 1.0, 0.9, 0.8, 0.7, 0.6
CROWD = 24  # A name or a value that more targets share tells nothing.
LOWEST = 1000  # The values of each target that are indexed. A column that points at it starts among them.

_UPWARD = vocabulary("parent manager mgr supervisor boss report superior predecessor successor previous prev next")
_STAFF = vocabulary("employee emp staff")
_STAFF_ROLES = vocabulary("rep manager mgr supervisor agent salesperson salesman clerk approver assignee owner")
_USER_ROLES = vocabulary("by author creator owner assignee sender recipient follower reviewer")


@dataclass(frozen=True, eq=False)
class Target:
    table: TableProfile
    column: ColumnProfile

    @property
    def is_key(self) -> bool:
        """The table's key, or for want of one its first column."""
        key = self.table.key or (self.table.info.columns[0].name,)
        return key == (self.column.name,)

    @property
    def identifies(self) -> bool:
        return self.is_key or may_name_a_key(self.column.name)


class Targets:
    def __init__(self, source: Source, profiles: Iterable[TableProfile]) -> None:
        self._index: dict[tuple[str, Any], list[Target]] = defaultdict(list)
        self._own: dict[Column, Target] = {}
        for profile in profiles:
            for column in profile.columns.values():
                if could_join(column) and (profile.unique(column.name) or profile.key == (column.name,)):
                    target = self._own[column.column] = Target(profile, column)
                    for entry in {*_name_entries(target), *_value_entries(source, target)}:
                        self._index[entry].append(target)

    def by_name(self, table: TableProfile, column: ColumnProfile) -> dict[Target, float]:
        found: dict[Target, float] = {}
        for score, targets in self._named(table, column):
            for target in targets:
                found[target] = max(score, found.get(target, 0))
        own = found.pop(self._own.get(column.column), 0)  # type: ignore[arg-type]
        # `customers.customer_id` is what others point at, and does not point at `customer_notes.customer_id`.
        floor = own if table.key == (column.name,) and own != SAME else 0
        return {
            target: score
            for target, score in found.items()
            if score >= floor and (score > SAME or not floor or score > floor)
        }

    def by_value(self, column: ColumnProfile) -> list[Target]:
        values = {_spelling(value) for value in (column.low, *column.seen) if value is not None}
        entries = [("value", value) for value in sorted(values)] + [("end", _spelling(column.high))]
        found = (target for entry in entries for target in self._find(*entry, table=None))
        return [target for target in dict.fromkeys(found) if target.column is not column]

    def _named(self, table: TableProfile, column: ColumnProfile) -> Iterator[tuple[float, list[Target]]]:
        name = _without_prefix(table, column.name)
        about, whole = stem(name), words(name)
        if not about:
            return

        def find(kind: str, key: object) -> list[Target]:
            return self._find(kind, key, table)

        def of_table(kind: str, key: str) -> list[Target]:
            return [t for t in find(kind, key) if t.identifies or stem(t.column.name) in (about, ("name",))]

        yield EXACT, of_table("table", "".join(about)) + of_table("table", "".join(whole))
        yield SAME, [t for t in find("column", "".join(whole)) if t.is_key and may_name_a_key(name)]
        yield (
            PARTIAL,
            [t for t in find("column", "".join(whole)) if t.is_key or about[-1] in subject(t.table.table.name)],
        )
        for cut in range(1, len(about)):
            yield ROLE, of_table("table", "".join(about[cut:]))
            if may_name_a_key(name):
                yield ROLE, find("key", "".join(about[cut:]))
                yield HINT, [t for t in find("table", "".join(about[:cut])) if t.is_key]
        yield ROLE, find("key", "".join(about))
        yield PARTIAL, find("tail", "".join(about))
        for word in dict.fromkeys(("".join(about), about[-1])):
            fitting = (
                [t for t in self._index.get(("initial", word[:1]), ())[:2000] if _abbreviates(word, t)]
                if may_name_a_key(name) or len(about) == 1
                else []
            )
            yield PARTIAL if word == "".join(about) else HINT, fitting if len(fitting) <= CROWD else []
        if len(about) > 1 and may_name_a_key(name):
            yield HINT, find("tail", about[-1])
        if (
            _UPWARD.intersection(about)
            and len(table.key) == 1
            and (own := self._own.get(table.table.column(table.key[0])))
        ):
            names_person = not {"parent", "previous", "prev", "next"}.intersection(about)
            if not names_person or _STAFF.union({"user", "person"}).intersection(subject(table.table.name)):
                yield PARTIAL, [own]
        staff = (
            [t for word in sorted(_STAFF) for t in find("table", word) if t.is_key] if about[-1] in _STAFF_ROLES else []
        )
        users = [t for t in find("table", "user") if t.is_key] if about[-1] in _USER_ROLES else []
        yield HINT + 0.05, staff + users

    def _find(self, kind: str, key: object, table: TableProfile | None) -> list[Target]:
        found = self._index.get((kind, key), [])
        if len(found) > CROWD and table:  # One schema for each tenant repeats every name.
            found = [target for target in found if target.table.table.schema == table.table.schema]
        return found if len(found) <= CROWD else []


def could_join(column: ColumnProfile) -> bool:
    if column.kind == "number":
        return all(value % 1 == 0 for value in column.head if isinstance(value, float) or str(value)[-1].isdigit())
    return column.kind == "integer" or (column.kind == "text" and column.longest <= MAX_KEY_LENGTH)


def _name_entries(target: Target) -> Iterator[tuple[str, str]]:
    about, name = subject(target.table.table.name), _without_prefix(target.table, target.column.name)
    yield "table", "".join(about)
    yield "table", "".join(words(target.table.table.name))
    yield "column", "".join(words(name))
    if target.is_key and about:
        whole = "".join(about)
        yield from (("tail", "".join(about[cut:])) for cut in range(1, len(about)))
        yield from (("tail", whole[cut:]) for cut in range(3, len(whole) - 3))  # The hero in superhero.
        yield from (("initial", word[0]) for word in (about[0], about[-1]))
        if stem(name) and may_name_a_key(name):
            yield "key", "".join(stem(name))


def _value_entries(source: Source, target: Target) -> Iterator[tuple[str, str]]:
    column = target.column
    if not target.identifies or not column.measured:
        return
    if is_counter(column):
        yield "end", _spelling(column.high)
        return
    values = column.head
    if len(values) < column.filled:
        name, rows = ref(column.name, source.dialect), quote_table(target.table.table, source.dialect)
        try:
            lowest = source.query(f"SELECT {name} FROM {rows} t WHERE {name} IS NOT NULL ORDER BY 1 LIMIT {LOWEST}")
            values = [*values, *(row[0] for row in lowest.rows)]
        except QueryError as error:
            target.table.failures.setdefault(column.name, error.cause)
    yield from (("value", text) for text in map(_spelling, values) if text.lower() not in STAND_INS)


def span(column: ColumnProfile) -> tuple[float, float] | None:
    """The range of a column of numbers, as far as it is known."""
    try:
        ends = [float(value) for value in (column.seen if column.kind == "text" else (column.low, column.high))]
        return (min(ends), max(ends)) if column.numeric else None
    except (TypeError, ValueError):
        return None


def is_counter(column: ColumnProfile) -> bool:
    """Whether it counts up from a small number, so that any other small numbers are found in it."""
    ends = span(column)
    return ends is not None and ends[0] < 100 and column.distinct >= (ends[1] - ends[0]) / 2


def _abbreviates(word: str, target: Target) -> bool:
    """`cust` or `cstmr` for customer, or the other way round."""
    about = subject(target.table.table.name)
    for name in ("".join(about), about[-1]):
        short, long = sorted((word, name), key=len)
        letters = iter(long)
        skeleton = not set(short[1:]) & set("aeiou") and short[0] == long[0] and all(char in letters for char in short)
        if 3 <= len(short) < len(long) and (skeleton or (long.startswith(short) and len(short) <= 5)):
            return True
    return False


def _without_prefix(table: TableProfile, name: str) -> str:
    """Some schemas start every column with its table's initials, as in `o_custkey`."""
    tag, _, rest = name.partition("_")
    columns = table.info.columns
    shared = len(columns) > 1 and all(column.name.startswith(f"{tag}_") for column in (columns[0], columns[-1]))
    return rest if shared and len(tag) <= 3 and stem(rest) and words(tag) != subject(table.table.name) else name


def _spelling(value: Any) -> str:
    return str(value).removesuffix(".0")
