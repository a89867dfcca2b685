"""The columns that a join could point at, indexed by name and by value, so that no pair of columns is ever listed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from evo.errors import QueryError
from evo.ontology.names import Column
from evo.privacy.signs import PEOPLE
from evo.probe.keys import MAX_KEY_LENGTH, is_row_number, names_own_rows
from evo.sources.profile import STAND_INS, ColumnProfile, TableProfile
from evo.sources.source import Source
from evo.sql.write import quote_table, ref
from evo.text.english import SYNONYMS, vocabulary
from evo.text.identifiers import may_name_a_key, stem, subject, words
from evo.text.words import is_subsequence

# Name scores: how clearly a column's name points at a target.
DECLARED = 2.0  # A foreign key, which beats any name.
EXACT = 1.0  # It names the table: `customer_id`, for `customers`.
SAME = 0.9  # It is the name of the table's key.
ROLE = 0.8  # It ends in the name of the table or its key: `birth_country_id`.
PARTIAL = 0.7  # It is the end of the table's name, or short for it: `acct_no`.
HINT = 0.6  # It only suggests the table: `manager_id`, for `employees`.
SYNONYM = 0.5  # It is another word for the table: `client_id`, for `customers`.

MAX_SHARERS = 24  # A name or a value that more targets share tells nothing.
MAX_NEAR = 200  # Targets with the same opening that an abbreviation is compared with.
MAX_CLIPPED = 5  # Letters of an abbreviation that is the start of its word.
INDEXED_VALUES = 1000  # Of each target, the lowest. A column that points at it has its own lowest among them.

_VOWELS = frozenset("aeiou")
_SELF_REFERENCES = vocabulary("parent predecessor successor previous prev next")
_BOSSES = vocabulary("manager mgr supervisor boss report superior")
# A score, the words that may end a column's name, and the tables that those suggest.
_ROLES = (
    (
        HINT,
        vocabulary("rep manager mgr supervisor agent salesperson clerk approver assignee"),
        ("employee", "emp", "staff"),
    ),
    (HINT, vocabulary("by author creator owner assignee sender recipient follower reviewer"), ("user",)),
    (SYNONYM, vocabulary("user"), ("customer", "client", "buyer")),
    (SYNONYM, vocabulary("customer client buyer"), ("user",)),
    *((SYNONYM, frozenset(group), group) for group in SYNONYMS),
)
_SUGGESTIVE = _SELF_REFERENCES.union(_BOSSES, *(roles for _, roles, _ in _ROLES))


@dataclass(frozen=True, eq=False)
class Target:
    """A column that identifies its table's rows, so that another column could point at it."""

    table: TableProfile
    column: ColumnProfile

    @property
    def is_key(self) -> bool:
        """Whether it is the table's key or, if there is none, the first column. So is an id after a row number."""
        names = [column.name for column in self.table.info.columns[:2]]
        if (self.table.key or (names[0],)) == (self.column.name,):
            return True
        first = self.table.columns.get(names[0])
        follows_a_row_number = first is not None and self.column.name == names[-1] and _numbers_rows(first)
        return follows_a_row_number and self.table.key in ((), (names[0],)) and may_name_a_key(self.column.name)

    @property
    def numbers_rows(self) -> bool:
        return _numbers_rows(self.column)

    @property
    def identifies(self) -> bool:
        return self.is_key or may_name_a_key(self.column.name)


class Targets:
    def __init__(self, source: Source, profiles: Iterable[TableProfile], settled: Mapping[Column, bool]) -> None:
        """`settled` says of some columns whether they are targets, whatever their profiles show."""
        self._index: dict[tuple[str, str], list[Target]] = defaultdict(list)
        self._by_column: dict[Column, Target] = {}
        for profile in profiles:
            for column in profile.columns.values():
                if settled.get(column.column, _identifies_rows(profile, column)) and could_join(column):
                    self._add(source, Target(profile, column))

    def _add(self, source: Source, target: Target) -> None:
        self._by_column[target.column.column] = target
        schema = target.table.table.schema
        for kind, key in {*_name_entries(target), *_value_entries(source, target)}:
            self._index[kind, key].append(target)
            if schema and kind != "value":
                self._index[f"{kind} {schema}", key].append(target)
        names = _abbreviable_names(target) if target.is_key else ()
        for start in {start for name in names for start in _abbreviation_starts(name)}:
            if len(self._index["opening", start]) < MAX_NEAR:
                self._index["opening", start].append(target)
                if any(map(_may_be_short, names)):
                    self._index["short opening", start].append(target)

    def by_name(self, table: TableProfile, column: ColumnProfile) -> dict[Target, float]:
        """The targets that a column's name points at, each with its name score."""
        scores: dict[Target, float] = {}
        for score, targets in (*self._named_in(table, column), *self._implied_by(table, column)):
            for target in targets:
                scores[target] = max(score, scores.get(target, 0))
        itself = self._by_column.get(column.column)
        if itself and scores.pop(itself, 0) == EXACT:
            # `customers.customer_id` is what others point at, and does not point at `customer_notes.customer_id`.
            return {target: score for target, score in scores.items() if score == EXACT}
        return scores

    def by_value(self, table: TableProfile, column: ColumnProfile) -> list[Target]:
        """The targets that hold one of a column's sampled values, and the counters that end where it does."""
        values = {_spelling(value) for value in (column.low, *column.seen) if value is not None}
        entries = sorted(("value", value) for value in values if ("value", value) in self._index)
        entries.append(("end", _spelling(column.high)))
        targets = (target for entry in entries for target in self._find(table, *entry))
        return [target for target in dict.fromkeys(targets) if target.column is not column]

    def of_table(self, table: TableProfile, name: str) -> list[Target]:
        """The keys of the tables that are called so, or whose names end so. Those of this table's schema come first."""
        whole = "".join(words(name))
        found = [target for target in self._find(table, "table", whole) if target.is_key]
        found = found or [t for t in self._find(table, "tail", whole) if words(t.table.table.name)[-1:] == (whole,)]
        return sorted(found, key=lambda target: (target.table.table.schema != table.table.schema, target.numbers_rows))

    def _named_in(self, table: TableProfile, column: ColumnProfile) -> Iterator[tuple[float, list[Target]]]:
        """Targets whose table or key is named in the column's name."""
        name, find = _without_prefix(table, column.name), partial(self._find, table)
        about, named_as_key = stem(name), may_name_a_key(name)
        if not about:
            return

        def of_table(key: tuple[str, ...]) -> list[Target]:
            return [t for t in find("table", "".join(key)) if t.identifies or stem(t.column.name) in (about, ("name",))]

        namesakes = find("column", "".join(words(name)))
        yield EXACT, of_table(about) + of_table(words(name))
        if named_as_key:  # In `orders`, `status_id` is short for `order_status_id`.
            yield SAME, [target for target in of_table((*subject(table.table.name), *about)) if target.is_key]
        yield SAME, [target for target in namesakes if target.is_key and named_as_key]
        yield ROLE, find("key", "".join(about))
        yield PARTIAL, [t for t in namesakes if t.is_key or about[-1] in subject(t.table.table.name)]
        yield PARTIAL, find("tail", "".join(about))
        if named_as_key or len(about) == 1:
            yield PARTIAL, self._by_abbreviation("".join(about))
        for cut in range(1, len(about)):
            yield ROLE, of_table(about[cut:])
            if named_as_key:
                yield ROLE, find("key", "".join(about[cut:]))
                yield HINT, [target for target in find("table", "".join(about[:cut])) if target.is_key]
        if named_as_key and len(about) > 1:
            yield HINT, find("tail", about[-1]) + self._by_abbreviation(about[-1])

    def _implied_by(self, table: TableProfile, column: ColumnProfile) -> Iterator[tuple[float, list[Target]]]:
        """Targets that the name only suggests: a manager is an employee, and a client may be a customer."""
        about = stem(column.name)

        def keys_of(tables: Iterable[str]) -> list[Target]:
            return [target for name in sorted(tables) for target in self._find(table, "table", name) if target.is_key]

        if _SUGGESTIVE.isdisjoint(about):
            return
        self_references = _SELF_REFERENCES
        if PEOPLE.intersection(subject(table.table.name)):
            self_references |= _BOSSES
        if table.key and self_references.intersection(about):
            own_key = self._by_column.get(table.table.column(table.key[0]))
            if own_key:
                yield PARTIAL, [own_key]
        for score, roles, tables in _ROLES:
            if about and about[-1] in roles:
                yield score, keys_of(tables)

    def _by_abbreviation(self, word: str) -> list[Target]:
        """Targets of which the word is an abbreviation, or the other way round."""
        kind = "opening" if _may_be_short(word) else "short opening"  # One of the two must be the abbreviation.
        near = (target for start in _abbreviation_starts(word) for target in self._index.get((kind, start), ()))
        fitting = [target for target in dict.fromkeys(near) if abbreviates(word, target)]
        return fitting if len(fitting) <= MAX_SHARERS else []

    def _find(self, table: TableProfile, kind: str, key: str) -> list[Target]:
        targets = self._index.get((kind, key), [])
        if len(targets) > MAX_SHARERS:  # One schema for each tenant repeats every name.
            targets = self._index.get((f"{kind} {table.table.schema}", key), [])
        return targets if len(targets) <= MAX_SHARERS else []


def is_target(profile: TableProfile, column: ColumnProfile) -> bool:
    return _identifies_rows(profile, column) and could_join(column)


def _numbers_rows(column: ColumnProfile) -> bool:
    """In `records`, a `record_id` is the table's own id."""
    return is_row_number(column) and not names_own_rows(column)


def _identifies_rows(profile: TableProfile, column: ColumnProfile) -> bool:
    """Whether a column is unique, or is the table's own id even though some rows were loaded twice."""
    is_own_id = column.distinct >= column.filled / 2 > 0 and may_name_a_key(column.name) and names_own_rows(column)
    return profile.unique(column.name) or profile.key == (column.name,) or is_own_id


def _abbreviation_starts(word: str) -> set[str]:
    """The two letters that an abbreviation of the word may start with: its first, and one of the next three."""
    return {word[0] + char for char in word[1:4]}


def could_join(column: ColumnProfile) -> bool:
    if column.kind == "number":
        return all(value == "" or float(value).is_integer() for value in column.head)
    return column.kind == "integer" or (column.kind == "text" and column.longest <= MAX_KEY_LENGTH)


def could_share_values(column: ColumnProfile, other: ColumnProfile) -> bool:
    """Whether two columns are of like kinds and, if both hold numbers, their ranges overlap."""
    if other.measured and column.numeric != other.numeric and {column.kind, other.kind} != {"text"}:
        return False
    own, theirs = value_range(column), value_range(other)
    if own and theirs and "text" not in (column.kind, other.kind):
        return own[0] <= theirs[1] and theirs[0] <= own[1]
    return True


def _name_entries(target: Target) -> Iterator[tuple[str, str]]:
    """The kinds and keys under which the index finds a target by the names of its table and its column."""
    about, name = subject(target.table.table.name), _without_prefix(target.table, target.column.name)
    yield "table", "".join(about)
    yield "table", "".join(words(target.table.table.name))
    yield "column", "".join(words(name))
    if target.is_key and about:
        whole = "".join(about)
        yield from (("tail", "".join(about[cut:])) for cut in range(1, len(about)))
        yield from (("tail", whole[cut:]) for cut in range(3, len(whole) - 3))  # The hero in superhero.
        if stem(name) and may_name_a_key(name):
            yield "key", "".join(stem(name))


def _value_entries(source: Source, target: Target) -> Iterator[tuple[str, str]]:
    """The kinds and keys under which the index finds a target by its values. A counter has only its highest."""
    column = target.column
    if not target.identifies or not column.measured:
        return
    if is_counter(column):
        yield "end", _spelling(column.high)
        return
    if column.lowest is None and len(column.head) < column.filled:
        name, rows = ref(column.name, source.dialect), quote_table(target.table.table, source.dialect)
        try:
            lowest = source.query(
                f"SELECT {name} FROM {rows} t WHERE {name} IS NOT NULL ORDER BY 1 LIMIT {INDEXED_VALUES}"
            )
            column.lowest = [row[0] for row in lowest.rows]
        except QueryError as error:
            target.table.failures.setdefault(column.name, error.cause)
    values = [*column.head, *(column.lowest or ())]
    yield from (("value", text) for text in map(_spelling, values) if text.lower() not in STAND_INS)


def value_range(column: ColumnProfile) -> tuple[float, float] | None:
    """The range of a column of numbers, as far as it is known."""
    try:
        ends = [float(value) for value in (column.seen if column.kind == "text" else (column.low, column.high))]
        return (min(ends), max(ends)) if column.numeric else None
    except (TypeError, ValueError):
        return None


def is_counter(column: ColumnProfile) -> bool:
    """Whether it counts up from a small number, so that any other small numbers are targets in it."""
    ends = value_range(column)
    return ends is not None and ends[0] * column.share < 100 and is_dense(column)


def is_dense(column: ColumnProfile) -> bool:
    """Whether it holds half of the whole numbers in its range."""
    ends = value_range(column)
    return ends is not None and column.distinct >= column.share * (ends[1] - ends[0]) / 2


def density_over(target: ColumnProfile, column: ColumnProfile) -> float:
    """The share of whole numbers that a target holds: in all of its range or, if that is more, in the column's.

    A gap among a table's ids makes it no less likely that other small numbers are among the first of them.
    """
    ends = value_range(target)
    if ends is None:
        return 0
    overall = target.distinct / (target.share * max(ends[1] - ends[0], 1))
    lowest = target.head if len(target.head) >= target.filled else target.lowest if target.kind != "text" else None
    held = _whole_numbers(lowest or ())
    if not held:
        return overall
    top, own = max(held), _whole_numbers((column.low, column.high, *column.seen))
    shared = own & held
    if top < ends[1] and any(value > top for value in own):  # Only the target's lowest values are known.
        shared.add(top)
    if len(shared) < 2:
        return overall
    low, high = min(shared), max(shared)
    return max(overall, sum(low <= value <= high for value in held) / (high - low + 1))


def is_counter_for(target: ColumnProfile, column: ColumnProfile) -> bool:
    """Whether a target counts up from a small number, at least as far as the column's values go."""
    ends = value_range(target)
    return ends is not None and ends[0] * target.share < 100 and density_over(target, column) >= 1 / 2


def _whole_numbers(values: Iterable[Any]) -> set[int]:
    return {int(text) for text in map(_spelling, values) if text.removeprefix("-").isdecimal()}


def abbreviates(word: str, target: Target) -> bool:
    """Whether the word is short for the target's table, as `cust` and `cstmr` are for customer, or the reverse."""
    return any(_is_short_for(word, name) or _is_short_for(name, word) for name in _abbreviable_names(target))


def _abbreviable_names(target: Target) -> tuple[str, ...]:
    about = subject(target.table.table.name)
    return ("".join(about), about[-1]) if about else ()


def _is_short_for(short: str, long: str) -> bool:
    if not 3 <= len(short) < len(long) or short[0] != long[0]:
        return False
    if len(short) <= MAX_CLIPPED and long.startswith(short):
        return True
    # A long name holds any three letters.
    return _drops_vowels(short) and len(long) <= 4 * len(short) and is_subsequence(short, long)


def _may_be_short(word: str) -> bool:
    return len(word) <= MAX_CLIPPED or _drops_vowels(word)


def _drops_vowels(word: str) -> bool:
    return _VOWELS.isdisjoint(word[1:])


def _without_prefix(table: TableProfile, name: str) -> str:
    """A column's name without the initials that all of its table's columns start with, as the `o` of `o_custkey`."""
    tag, _, rest = name.partition("_")
    columns = table.info.columns
    shared = len(columns) > 1 and all(column.name.startswith(f"{tag}_") for column in (columns[0], columns[-1]))
    return rest if shared and len(tag) <= 3 and stem(rest) and words(tag) != subject(table.table.name) else name


def _spelling(value: Any) -> str:
    return str(value).removesuffix(".0")
