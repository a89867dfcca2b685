"""Columns that only number their table's rows. Any two of them match, whatever the tables hold.

So do the two ids that a table may have of its own, such as `customer_key` and `customer_id`.
"""

from evo.probe.keys import is_row_number, names_own_rows
from evo.probe.targets import EXACT, Target, abbreviates, could_share_values, density_over, is_dense
from evo.sources.profile import ColumnProfile, TableProfile
from evo.text.identifiers import joined_singular, may_name_a_key, stem, subject, words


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
    """Whether the target is a row number or an id, in a table with another id that the column is likelier to mean."""
    if _means_the_other_id(table, column, target):
        return True
    if not target.numbers_rows or _names_the_row_number(column, target):
        return False
    others = [other for other in target.table.columns.values() if other is not target.column]
    if target.table is table:
        return _is_own_id(column, target)
    return any(_are_namesakes(other, column) or _is_own_id(other, target) for other in others)


def is_named_as_own_id(column: ColumnProfile, target: Target) -> bool:
    """Whether the target is an id of its table's own, and the column has its very name."""
    return _are_namesakes(column, target.column) and _is_own_id(target.column, target)


def _means_the_other_id(table: TableProfile, column: ColumnProfile, target: Target) -> bool:
    """Whether a column of numbers is, or is named as, another id of the target's table that could hold its values."""
    if not column.numeric or _are_namesakes(column, target.column):
        return False
    if not stem(target.column.name):  # By custom, `store_id` means a plain `id`, and within `stores` a parent's.
        return target.table is table and table.unique(column.name) and _is_own_id(column, target)
    others = (other for other in target.table.columns.values() if _are_namesakes(other, column))
    return any(_is_own_id(other, target) and could_share_values(column, other) for other in others)


def _are_namesakes(column: ColumnProfile, other: ColumnProfile) -> bool:
    return joined_singular(column.name) == joined_singular(other.name)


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
