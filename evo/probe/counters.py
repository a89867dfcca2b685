"""Columns that only number their table's rows. Any two of them match, whatever the tables hold."""

from evo.probe.keys import is_row_number, names_own_rows
from evo.probe.targets import EXACT, Target, abbreviates, density_over, is_dense
from evo.sources.profile import ColumnProfile, TableProfile
from evo.text.identifiers import may_name_a_key, stem, subject, words


def are_unrelated_counters(table: TableProfile, column: ColumnProfile, target: Target, name_score: float) -> bool:
    """Whether both ends of a join count their own rows, and neither is named for the other's table."""
    other = target.column
    counts_rows = table.unique(column.name) and (is_dense(column) or (column.numeric and table.key == (column.name,)))
    if not counts_rows or (other.measured and density_over(other, column) < 1 / 2):
        return False
    if name_score == EXACT:
        return False
    if not name_score:
        return True
    if names_own_rows(column):  # As `event_id` does in both `click_events` and `mail_events`.
        return subject(table.table.name) != stem(other.name)
    is_a_namesake = stem(column.name) == stem(other.name)
    return is_a_namesake and not any(_names(word, target) for word in stem(column.name))


def is_passed_over(table: TableProfile, column: ColumnProfile, target: Target) -> bool:
    """Whether the target is a row number, in a table with an id that the column is likelier to mean."""
    if not target.numbers_rows or _names_the_row_number(column, target):
        return False
    others = [other for other in target.table.columns.values() if other is not target.column]
    if target.table is table:
        return _is_own_id(column, target)
    name = "".join(words(column.name))
    return any("".join(words(other.name)) == name or _is_own_id(other, target) for other in others)


def is_a_guess(column: ColumnProfile, target: Target, name_score: float) -> bool:
    """Whether the target is a row number, and the column is named neither for it nor plainly for its table."""
    return target.numbers_rows and name_score < EXACT and not _names_the_row_number(column, target)


def counts_own_rows(table: TableProfile, column: ColumnProfile) -> bool:
    """Whether a column is named as a row number and is one. A `record_id` that is a pointer repeats or skips."""
    return is_row_number(column) and table.unique(column.name) and (table.key == (column.name,) or is_dense(column))


def _names_the_row_number(column: ColumnProfile, target: Target) -> bool:
    """As `parent_row_id` does."""
    own, theirs = words(column.name), words(target.column.name)
    return len(own) > len(theirs) and own[-len(theirs) :] == theirs


def _is_own_id(column: ColumnProfile, target: Target) -> bool:
    """Whether a column of the target's table is named as that table's id, as `donorid` is in `blooddonor`."""
    about = stem(column.name)
    is_named_for_it = bool(about) and "".join(subject(target.table.table.name)).endswith("".join(about))
    return may_name_a_key(column.name) and (is_named_for_it or (column.numeric and names_own_rows(column)))


def _names(word: str, target: Target) -> bool:
    about = subject(target.table.table.name)
    return word in about or "".join(about).endswith(word) or abbreviates(word, target)
