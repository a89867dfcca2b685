"""Which of a column's measured joins are served, which wait as drafts, and which are dropped."""

from collections.abc import Callable
from dataclasses import replace

from evo.evidence.joins import CandidateJoin
from evo.probe.counters import are_unrelated_counters, is_a_guess
from evo.probe.keys import names_own_rows
from evo.probe.targets import EXACT, HINT, PARTIAL, ROLE, SAME, Target, density_over, is_counter_for, value_range
from evo.sources.profile import ColumnProfile, TableProfile
from evo.text.english import vocabulary
from evo.text.identifiers import may_name_a_key, stem, subject

NEARLY_ALL = 0.9
_SORTS = vocabulary("type status state kind category class group level")  # Many things have a table of their own sorts.
_OF_ANOTHER_SYSTEM = vocabulary("external ext legacy remote")


def is_certain(table: TableProfile, column: ColumnProfile, target: Target, join: CandidateJoin) -> bool:
    """Whether a measured join may be served without a person's approval. The weaker its name, the more must match."""
    score, rate, named_as_key = join.name_score, join.rate, may_name_a_key(column.name)
    if are_unrelated_counters(table, column, target, score) or is_a_guess(column, target, score):
        return False
    if score >= SAME and (named_as_key or not column.numeric) and target.identifies:
        return rate >= 0.5
    if rate < (0.75 if score >= ROLE and named_as_key else NEARLY_ALL):
        return False
    if not column.numeric:
        # Y and N, or A to D, are in many a code table.
        distinctive = column.longest > 2 or column.distinct >= 5
        # And two tables that each number their own rows, as INC001, INC002, need not be about the same things.
        return score > 0 or (distinctive and target.table is not table and not names_own_rows(column))
    if not is_counter_for(target.column, column) and target.column.measured:
        return score > 0 or (column.distinct >= 5 and (named_as_key or _is_sparse(target.column, column)))
    # Small numbers are in every counter, so from here on a match shows little, and the name must decide.
    if score == 0 or _is_of_something_else(table, column, target):
        return False
    if named_as_key:
        too_few_values = 1 if score >= HINT else target.column.distinct / 2
        return score >= PARTIAL or (rate == 1 and column.distinct > too_few_values)
    covers_target = column.distinct >= target.column.distinct / 4
    return score == EXACT or (score >= PARTIAL and rate >= 0.95 and (covers_target or target.table is table))


def _is_of_something_else(table: TableProfile, column: ColumnProfile, target: Target) -> bool:
    """Whether a name fits only in part: `legacy_store_id` and `stores`, or `users.type_id` and `product_types`."""
    about, theirs = stem(column.name), subject(target.table.table.name)
    if _OF_ANOTHER_SYSTEM.intersection(about).difference(theirs):
        return True
    is_a_bare_sort = len(about) == 1 and about[0] in _SORTS and len(theirs) > 1 and theirs[-1] == about[0]
    return is_a_bare_sort and set(theirs[:-1]).isdisjoint(subject(table.table.name))


def _are_different_things(targets: list[ColumnProfile]) -> bool:
    """Whether keys are in different schemas and hold different ids, as those of two systems' `users` do."""
    ids = {(key.distinct, key.low, key.high) for key in targets}
    return len(ids) > 1 and len({key.column.table.schema for key in targets}) > 1


def chosen(
    column: ColumnProfile, joins: list[CandidateJoin], end_of: Callable[[CandidateJoin], ColumnProfile]
) -> list[CandidateJoin]:
    """Which of a column's measured joins to write.

    That is the best certain one; or else several that share out the column's values; or else up to two drafts.
    """

    def merit(join: CandidateJoin) -> tuple[bool, float, float]:
        return join.certain, join.name_score, join.rate

    ranked = sorted(joins, key=merit, reverse=True)
    if ranked and ranked[0].certain:
        best = ranked[0]
        tied = [join for join in ranked if merit(join) == merit(best)]
        is_in_doubt = best.name_score < ROLE or _are_different_things(list(map(end_of, tied)))
        if column.numeric and is_in_doubt and len({join.target for join in tied}) > 1:
            return [replace(join, certain=False) for join in tied]
        return [best]
    partial = [join for join in joins if join.rate > 0 and join.to_key]
    if len(partial) > 1 and not column.numeric and NEARLY_ALL <= sum(join.rate for join in partial) <= 1.001:
        return [replace(join, certain=may_name_a_key(column.name)) for join in partial]
    near_misses = [join for join in ranked if join.rate >= (0.2 if join.name_score >= ROLE else NEARLY_ALL)]
    return near_misses[:2]


def _is_sparse(target: ColumnProfile, column: ColumnProfile) -> bool:
    """Whether a target holds under a quarter of the whole numbers in its range, and in the column's."""
    return value_range(target) is not None and density_over(target, column) < 1 / 4
