"""Joins that nobody declared: a name or a shared value nominates a target, and a query decides."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from evo.errors import QueryError
from evo.evidence.joins import CandidateJoin, with_match_rate
from evo.ontology.names import Table
from evo.probe.certainty import NEARLY_ALL, chosen, is_certain
from evo.probe.counters import is_named_as_own_id, is_passed_over
from evo.probe.histories import versioned_subject
from evo.probe.keys import is_row_number, names_own_rows
from evo.probe.polymorphic import PolymorphicKey, polymorphic_keys
from evo.probe.targets import EXACT, SAME, Target, Targets, could_join, could_share_values, is_counter_for
from evo.sources.profile import ColumnProfile, TableProfile
from evo.sources.source import Source
from evo.text.identifiers import names_a_key, stem, subject, words
from evo.text.words import split

MAX_MEASURED = 4  # Targets that are measured for one column.


class Kinship(NamedTuple):
    """How tables stand to one another, other than by joins."""

    mains: Mapping[Table, Table]  # The main table of each copy or shard, which alone is joined to.
    versioned: Mapping[Table, tuple[str, ...]]  # The key that each history has versions of.
    curated: Mapping[Table, Table]  # The curated form of each table of an early layer.


class Discovery:
    def __init__(self, source: Source, profiles: Mapping[Table, TableProfile], kinship: Kinship) -> None:
        mains, versioned, self._curated = kinship
        self._source, self._profiles, self._mains, self._versioned = source, profiles, mains, versioned
        self._forms: dict[Table, list[Table]] = defaultdict(list)  # Of each curated table, the earlier ones.
        for earlier, curated in self._curated.items():
            self._forms[curated].append(earlier)
        originals = [profile for profile in profiles.values() if profile.table not in mains]
        self._owners = {table: _owners(table, key, originals, versioned) for table, key in versioned.items()}
        # A history stands in for the things that it has versions of, unless they have a table.
        stand_ins = {table.column(key[0]): not self._owners[table] for table, key in versioned.items() if len(key) == 1}
        self._targets = Targets(source, originals, stand_ins)
        # The tables whose key has several columns, by the words of the first.
        self._composite: dict[tuple[str, ...], list[TableProfile]] = defaultdict(list)
        for profile in originals:
            if len(profile.key) > 1:
                self._composite[words(profile.key[0])].append(profile)

    def polymorphic_keys(self, table: TableProfile) -> list[PolymorphicKey]:
        return list(polymorphic_keys(self._source, table, self._targets))

    def joins_from(
        self, table: TableProfile, known: Collection[CandidateJoin], polymorphic: Collection[str]
    ) -> list[CandidateJoin]:
        """The new joins that start from a table, measured.

        The columns of its `known` joins are not tried again, and nor are the `polymorphic` ones.
        """
        joined = {name for join in known for name in join.columns} | {*polymorphic}
        joins = self._to_owner(table, joined)
        joined.update(name for join in joins for name in join.columns)
        composite = self._by_composite_key(table)
        if composite and not joined.issuperset(composite.columns):
            joins.append(composite)
        for column in table.columns.values():
            if column.name not in joined and column.filled and could_join(column):
                joins += self._by_column(table, column)
        # Beside a join to a table's key, one to its name is the same join, copied in for convenience.
        reached = {join.target for join in joins if join.certain and join.to_key} | {join.target for join in known}
        return [join for join in joins if join.to_key or join.target not in reached]

    def fits_a_nearer_form(self, join: CandidateJoin) -> bool:
        """Whether its column would be joined today to the target's main table, or to its form in another layer."""
        table, last = self._profiles[join.table], self._last_form(join.target)
        nearer = [
            form
            for form in (last, *self._forms.get(last, ()))
            if join.target in self._mains or self._nearness(join.table, form) > self._nearness(join.table, join.target)
        ]
        column = table.columns[join.columns[0]]
        if not nearer or not column.filled:
            return False
        return any(found.certain and found.target in nearer for found in self._by_column(table, column))

    def _last_form(self, table: Table) -> Table:
        """The table that is read in place of this one, if it is a copy or of an early layer."""
        main = self._mains.get(table, table)
        return self._curated.get(main, main)

    def _nearness(self, table: Table, other: Table) -> tuple[bool, bool]:
        """A sort key that is highest for a table of the same layer."""
        return (other in self._curated) == (table in self._curated), other.schema == table.schema

    def _shared_by_forms(self, scores: dict[Target, float]) -> dict[Target, float]:
        """A name that points at a table's key points as clearly at that of its other forms, however they are called."""
        best: dict[Table, float] = defaultdict(float)
        forms = {target: self._last_form(target.table.table) for target in scores if target.is_key}
        for target, form in forms.items():
            best[form] = max(best[form], scores[target])
        return scores | {target: best[form] for target, form in forms.items()}

    def _to_owner(self, table: TableProfile, joined: set[str]) -> list[CandidateJoin]:
        """The join from a history to the table that it has versions of, if half of its rows match."""
        key = self._versioned.get(table.table, ())
        if joined.issuperset(key):
            return []
        for owner in self._owners[table.table][:MAX_MEASURED]:
            join = self._measured(table, CandidateJoin(table.table, key, owner.table, owner.key, name_score=EXACT))
            if join.rate >= 0.5:
                return [join]
        return []

    def _by_composite_key(self, table: TableProfile) -> CandidateJoin | None:
        """The join to a key of several columns that this table has namesakes of, if nearly all its rows match one."""
        names = {words(name): name for name in table.columns}
        others = [other for name in names for other in self._composite.get(name, ()) if self._is_another(table, other)]
        fitting = [other for other in others if all(words(name) in names for name in other.key)]
        for other in sorted(fitting, key=lambda other: (-len(other.key), -other.rows))[:MAX_MEASURED]:
            columns = tuple(names[words(name)] for name in other.key)
            join = self._measured(table, CandidateJoin(table.table, columns, other.table, other.key, name_score=SAME))
            if join.rate >= NEARLY_ALL:
                # Two tables that pair the same things, such as stock and sales by shop and day, only happen to match.
                shares_a_word = bool(set(subject(other.table.name)) & {*subject(table.table.name), *words(columns[-1])})
                is_parent = join.rate == 1 and set(columns) < set(table.key)
                return replace(join, certain=shares_a_word or is_parent)
        return None

    def _by_column(self, table: TableProfile, column: ColumnProfile) -> list[CandidateJoin]:
        named = self._shared_by_forms(self._targets.by_name(table, column))
        scores = dict.fromkeys(self._targets.by_value(table, column), 0.0) | named
        targets = [target for target, score in scores.items() if self._is_plausible(table, column, target, score)]

        def rank(target: Target) -> tuple[float, bool, bool, bool]:
            is_an_id = target.is_key or is_named_as_own_id(column, target)
            return scores[target], is_an_id, *self._nearness(table.table, target.table.table)

        targets.sort(key=lambda target: (rank(target), target.is_key, target.table.rows), reverse=True)
        joins: list[CandidateJoin] = []
        certain_rank = None
        for target in targets[:MAX_MEASURED]:
            if certain_rank is not None and rank(target) < certain_rank:
                break
            join = CandidateJoin(table.table, (column.name,), target.table.table, (target.column.name,))
            join = self._measured(table, replace(join, name_score=scores[target], to_key=target.is_key))
            join = replace(join, certain=is_certain(table, column, target, join))
            joins.append(join)
            if join.certain:
                certain_rank = rank(target)
        row_numbers = {(target.table.table, (target.column.name,)) for target in targets if target.numbers_rows}
        fitting = [join for join in joins if join.certain]
        for join in fitting:
            rivals = [other for other in fitting if other.target == join.target]
            # The values fit both a table's row number and its id, and the name does not say which is meant.
            if len(rivals) > 1 and ((join.target, join.target_columns) in row_numbers or self._are_tied(rivals)):
                return [replace(rival, certain=False) for rival in rivals]
        return chosen(column, joins, self._end_of)

    def _end_of(self, join: CandidateJoin) -> ColumnProfile:
        return self._profiles[join.target].columns[join.target_columns[0]]

    def _are_tied(self, rivals: list[CandidateJoin]) -> bool:
        """Whether joins to different numbers of one table match equally well."""
        first, *others = map(self._end_of, rivals)
        differ = first.numeric and any(other.head != first.head for other in others)
        return differ and len({join.rate for join in rivals}) == 1

    def _is_plausible(self, table: TableProfile, column: ColumnProfile, target: Target, score: float) -> bool:
        """Whether the profiles alone leave a join to this target worth a query."""
        other = target.column
        if target.table is table:
            if not target.is_key or table.key == (column.name,) or (not score and is_counter_for(other, column)):
                return False
        elif not self._is_another(table, target.table):
            return False
        if not could_share_values(column, other) or is_passed_over(table, column, target):
            return False
        if score < EXACT and (is_row_number(column) or (is_row_number(other) and not score)):
            return False
        if not column.numeric:
            return score > 0 or column.distinct > 1
        if not target.identifies or _counts_things(column):
            return False
        if score:
            return True
        if table.key == (column.name,) or names_own_rows(column):
            return _is_same_table_split(table, column, target)
        if is_counter_for(other, column):
            return names_a_key(column.name) and column.distinct >= max(10, other.distinct / 2)
        return column.distinct >= 3 and column.kind != "number"

    def _is_another(self, table: TableProfile, other: TableProfile) -> bool:
        """Whether `other` is neither this table, nor the one that it is a copy of, nor that in another layer."""
        return self._last_form(table.table) != self._last_form(other.table)

    def _measured(self, table: TableProfile, join: CandidateJoin) -> CandidateJoin:
        join = replace(join, sampled=table.sampled, percent=table.percent)
        try:
            return with_match_rate(self._source, join)
        except QueryError:
            return join  # The engine cannot compare the two, so the rate stays 0.


def in_one_direction(joins: list[CandidateJoin], profiles: Mapping[Table, TableProfile]) -> list[CandidateJoin]:
    """The joins, with only one of any two that are each other's reverse.

    The one that stays is the more certain, the better named, the better matched, or the one to the larger table.
    """

    def strength(join: CandidateJoin) -> tuple[object, ...]:
        return join.certain, join.name_score, join.rate, profiles[join.target].rows, join

    strongest = {join.column_pairs: join for join in sorted(joins, key=strength)}
    return list(strongest.values())


def _owners(
    history: Table, key: tuple[str, ...], profiles: list[TableProfile], versioned: Collection[Table]
) -> list[TableProfile]:
    """The tables that a history may be of, by their names and keys, the likeliest first."""
    about = versioned_subject(history)

    def bare(names: tuple[str, ...]) -> list[tuple[str, ...]]:
        """Names in which `id` and `account_id` are the same."""
        return [stem(name) or about for name in names]

    def could_own(other: TableProfile) -> bool:
        return subject(other.table.name) == about and bare(other.key) == bare(key) and other.table not in versioned

    owners = filter(could_own, profiles)
    return sorted(owners, key=lambda other: (other.info.view, other.table.schema != history.schema, -other.rows))


def _counts_things(column: ColumnProfile) -> bool:
    """Whether the name says that the column holds how many and not which, as `orders` and `num_orders` do."""
    parts = words(column.name)
    plural = bool(parts) and parts[-1] != split(column.name)[-1].lower() and column.name.isascii()
    return not names_a_key(column.name) and (plural or bool({"num", "number", "count", "total", "n"} & set(parts)))


def _is_same_table_split(table: TableProfile, column: ColumnProfile, target: Target) -> bool:
    """Whether two tables hold different columns of the same rows: their names share a word, and their ids are equal."""
    other = target.column
    if table.key != (column.name,) or not target.is_key:
        return False
    if set(subject(table.table.name)).isdisjoint(subject(target.table.table.name)):
        return False
    same_ids = (column.distinct, column.low, column.high) == (other.distinct, other.low, other.high)
    # Two unrelated tables may well have the same number of rows, if that is small or round.
    return same_ids and column.distinct >= 50 and column.distinct % 10 > 0
