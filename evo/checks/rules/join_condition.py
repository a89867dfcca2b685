"""`join_condition`: two tables are joined on their keys, but without a further condition that the join needs."""

from collections.abc import Iterator

from sqlglot import exp

from evo.checks.query import CheckedQuery, SqlWarning
from evo.checks.repeats import has_several_rows, is_chosen_by, links_to
from evo.graph.describe import reason
from evo.sql.analysis import Condition, Select
from evo.sql.reader import analyze_filter
from evo.sql.references import Input
from evo.sql.stance import Stance, stance
from evo.sql.write import written


def join_condition(query: CheckedQuery) -> Iterator[SqlWarning]:
    for table, input, select in query.analysis.reads:
        for columns, other in query.analysis.links(input):
            for rule, _ in query.graph.conditions_of_join(table, columns, other):
                parts = analyze_filter(rule.filter, table, query.catalog)
                if lacking := [part for part in parts if not _is_met(query, select, input, part)]:
                    sql = " AND ".join(written(part.tree, query.dialect) for part in lacking)
                    ends = f"{input.stored} and {query.stored(other)[0]}"
                    yield SqlWarning(f"{reason(rule)} Add this to the join of {ends}: {sql}", rule.id)


def _is_met(query: CheckedQuery, select: Select, input: Input, part: Condition) -> bool:
    if len(part.inputs) > 1:
        return _narrows_otherwise(query, select, input, part)
    # Asking for other rows is no excuse here: with another type, the key points into another table.
    return stance(query.analysis, select, input, part, query.graph.codes_of) in (
        Stance.HAS,
        Stance.IMPLIES,
        Stance.MINDS,
    )


def _narrows_otherwise(query: CheckedQuery, select: Select, input: Input, part: Condition) -> bool:
    """There are many ways to cut a month from a date, so any join on the condition's own column will do.

    So will a filter that leaves one row for each key, as a flag such as `is_current` does in place of a range.
    """
    own = {column for column in part.columns if column.table == input.table}
    if is_chosen_by(query, select, input, own):
        return True
    rules = (rule for rule in query.graph.constraints.values() if rule.filter)
    demanded = {column for rule in rules for column in query.graph.usage(rule).columns} - own
    tests = [test for test in select.conditions if test.depends_on == {input} and demanded.isdisjoint(test.columns)]
    if isinstance(part.tree, exp.EQ):
        tests = [test for test in tests if not own.isdisjoint(test.columns)]
    keys = [ref for refs in links_to(select, input).values() for ref, _ in refs]
    return bool(tests) and not (keys and has_several_rows(query, select, input, keys))
