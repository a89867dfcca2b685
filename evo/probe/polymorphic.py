"""Polymorphic keys: a column of ids, beside one that says for each row which table the id is of."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from evo.errors import QueryError
from evo.evidence.joins import CandidateJoin, with_match_rate
from evo.privacy.codes import look_like_codes
from evo.probe.counters import counts_own_rows
from evo.probe.keys import is_row_number, names_own_rows
from evo.probe.targets import EXACT, SAME, Target, Targets, could_join, is_counter_for, is_dense
from evo.sources.profile import MAX_CODES, ColumnProfile, TableProfile, profiled_rows
from evo.sources.source import Source
from evo.sql.write import ref
from evo.text.english import vocabulary
from evo.text.identifiers import KEY_WORDS, may_name_a_key, names_a_key, stem, subject, words

MAX_TARGETS = 4  # That are measured for one type.
_TYPE_WORDS = vocabulary("type typ kind class model table tbl entity")
_KEY_MARKS = KEY_WORDS - {"ref"}
_ANY_ROW = vocabulary("record row object obj entity resource target ref reference related linked")
_ROLES = vocabulary("subject parent owner")  # A row of any table can play these, if its type is named after them.


@dataclass
class PolymorphicKey:
    column: str
    joins: list[CandidateJoin] = field(default_factory=list)  # One for each table that some type stands for.


def polymorphic_keys(source: Source, table: TableProfile, targets: Targets) -> Iterator[PolymorphicKey]:
    """The table's polymorphic keys. One whose types name no table, and whose ids fit any, has no joins."""
    declared = {name for key in table.info.foreign_keys for name in key.columns}
    for column, types in _pairs(table):
        if column.name in declared or not _may_vary(table, column, types, targets):
            continue
        try:
            joins = _joins(source, table, column, types, targets)
            if joins or (_says_anything(column) and _shares_ids(source, table, column, types)):
                yield PolymorphicKey(column.name, joins)
        except QueryError:
            continue


def _pairs(table: TableProfile) -> Iterator[tuple[ColumnProfile, ColumnProfile]]:
    """Each column of ids with the one that may hold its type: `parent_type`, or `table_name` for `record_id`."""
    typing = {}
    for column in table.columns.values():
        said = [word for word in words(column.name) if word not in _KEY_MARKS and word != "name"]
        if said and said[-1] in _TYPE_WORDS and 0 < column.distinct == len(column.common) <= MAX_CODES:
            typing[tuple(said[:-1])] = column
    if not typing:
        return
    for column in table.columns.values():
        is_own_id = (names_own_rows(column) and table.unique(column.name)) or _is_the_row_number(table, column)
        if column.filled and could_join(column) and may_name_a_key(column.name) and not is_own_id:
            about = _about(column)
            types = typing.get(about) if about else None
            if not types and about and _ANY_ROW.issuperset(about):
                types = next((other for said, other in typing.items() if {"content", *_ANY_ROW}.issuperset(said)), None)
            if types and types is not column and not types.personal:
                yield column, types


def _is_the_row_number(table: TableProfile, column: ColumnProfile) -> bool:
    """A `row_id` that leads its table numbers the rows even if some were loaded twice."""
    leads = column.name == table.info.columns[0].name and is_row_number(column)
    return counts_own_rows(table, column) or (leads and is_dense(column) and column.distinct > 0.8 * column.filled)


def _about(column: ColumnProfile) -> tuple[str, ...]:
    """The words of an id's name that its type's name would start with."""
    if not names_a_key(column.name):
        return stem(column.name)
    return tuple(word for word in words(column.name) if word not in _KEY_MARKS)


def _says_anything(column: ColumnProfile) -> bool:
    """Whether its name would do for a row of any table, as `owner_id` and `commentable_id` would."""
    return all(word in _ANY_ROW or word in _ROLES or word.endswith("able") for word in _about(column))


def _may_vary(table: TableProfile, column: ColumnProfile, types: ColumnProfile, targets: Targets) -> bool:
    """`product_id` points at `products` whatever `product_type` says, unless 'Product' is just one of the types."""
    named = {target for target, score in targets.by_name(table, column).items() if score >= SAME and target.is_key}
    named = {target for target in named if stem(column.name) == subject(target.table.table.name)}
    return not named or any(named.intersection(_named_by(table, code, targets)) for code in types.common)


def _named_by(table: TableProfile, code: Any, targets: Targets) -> list[Target]:
    """The keys of the tables that a type names, as 'orders', 'Spree::Order' and 'App\\Models\\Order' do."""
    names = (str(code), re.split(r"::|[\\./]", str(code))[-1])
    return next(filter(None, (targets.of_table(table, name) for name in names)), [])


def _joins(
    source: Source, table: TableProfile, column: ColumnProfile, types: ColumnProfile, targets: Targets
) -> list[CandidateJoin]:
    def measured(target: Target, codes: list[Any]) -> CandidateJoin:
        join = CandidateJoin(table.table, (column.name,), target.table.table, (target.column.name,))
        join = replace(join, name_score=EXACT, sampled=table.sampled, percent=table.percent)
        return with_match_rate(source, replace(join, type_column=types.name, types=tuple(codes)))

    def best(code: Any, options: list[Target], least: float) -> Target | None:
        comparable = [target for target in options if target.column.numeric == column.numeric or column.kind == "text"]
        for target in comparable[:MAX_TARGETS]:
            try:
                if measured(target, [code]).rate >= least:
                    return target
            except QueryError:
                continue
        return None

    # Small numbers are in every counter, so only other ids can show their table by themselves.
    keys = (target for target in targets.by_value(table, column) if target.is_key)
    holders = [target for target in keys if not is_counter_for(target.column, column)]
    named = {code: best(code, _named_by(table, code, targets), 0.5) for code in sorted(types.common, key=str)}
    codes_of = defaultdict(list)
    for code, target in named.items():
        # A join's condition quotes its types, and one that names no table could be anything.
        if found := target or (best(code, holders, 0.9) if look_like_codes(types.column, [code]) else None):
            codes_of[found].append(code)
    if not any(named.values()) and len(codes_of) < 2:
        return []
    return [measured(target, codes) for target, codes in codes_of.items()]


def _shares_ids(source: Source, table: TableProfile, column: ColumnProfile, types: ColumnProfile) -> bool:
    """Whether one id comes with several types, so that the type is no property of the row that it points at."""
    id, kind = ref(column.name, source.dialect), ref(types.name, source.dialect)
    rows = profiled_rows(source, table, [column.name, types.name])
    is_its_type = words(types.name)[: len(_about(column))] == _about(column)
    query = f"SELECT 1 FROM {rows} t WHERE {id} IS NOT NULL GROUP BY {id} HAVING COUNT(DISTINCT {kind}) > 1 LIMIT 1"
    return is_its_type and bool(source.query(query).rows)
