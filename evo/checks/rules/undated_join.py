"""`undated_join`: a table of versions or of rates is joined without the dates that pick one row."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from evo.checks.query import CheckedQuery, SqlWarning, draft_note
from evo.checks.repeats import has_several_rows, is_chosen_by, key_refs, links_to, repeats, stored_ref
from evo.checks.times import holds_times
from evo.ontology.names import Column, Table
from evo.sql.analysis import Condition, Select
from evo.sql.references import Input, Ref, column_node, ref_of, value_refs
from evo.sql.write import quote
from evo.text.identifiers import words

_VALIDITY = {"valid", "effective", "eff"}
_STARTS, _ENDS = {"from", "start", "since", "begin"}, {"to", "end", "until", "thru", "through"}
_RATES = {"rate", "fx", "exchange", "price"}


class Dated(NamedTuple):
    """What tells apart the rows that a table has for one value of the columns that it is joined on."""

    dates: tuple[Column, ...]  # One for a rate. For a version, the start and the end of its validity.
    node: str
    is_stated: bool = False  # A rule says so.
    note: str = ""


def undated_join(query: CheckedQuery) -> Iterator[SqlWarning]:
    for table, input, select in query.analysis.reads:
        links = links_to(select, input)
        if table not in query.graph.table_terms or not links or _has_join_condition(query, table, links):
            continue
        keys = list(dict.fromkeys(own for pairs in links.values() for own, _ in pairs))
        for other, pairs in links.items():
            dated = _dated(query, table, input, {own.stored for own, _ in pairs if own.stored})
            if not dated or not _is_looked_up(query, select, input, [theirs for _, theirs in pairs], dated):
                continue
            if cause := _fault(query, select, input, other, keys, dated):
                yield SqlWarning(f"{cause} {_fix(query, dated)}{dated.note}", dated.node)
                break


def _has_join_condition(query: CheckedQuery, table: Table, links: dict[Input, list[tuple[Ref, Ref]]]) -> bool:
    """Whether a rule already says how the dates of the two tables must match. `join_condition` warns of that."""
    for other, pairs in links.items():
        names = [own.name for own, _ in pairs]
        rules = query.graph.conditions_of_join(table, names, other.table) if other.table else []
        if any(len(query.graph.usage(rule).tables) > 1 for rule, _ in rules):
            return True
    return False


def _dated(query: CheckedQuery, table: Table, input: Input, joined: set[Column]) -> Dated | None:
    """By a `history` rule, else by the table's key, else by the names of its columns."""
    term, key = query.graph.table_terms[table].id, set(query.graph.key_of(table))
    if key and key <= joined:
        return None
    for rule in query.rules_and_drafts("history", term):
        owner, dates = ([query.catalog.column(table, name) for name in names] for names in (rule.columns, rule.valid))
        if all(dates) and joined.issuperset(owner):
            return Dated(tuple(filter(None, dates)), rule.id, True, draft_note(rule))
    columns = [table.column(name) for name in query.catalog.columns.get(table, ())]
    validity = [column for column in columns if not _VALIDITY.isdisjoint(words(column.name))]
    starts, ends = ([c for c in validity if not side.isdisjoint(words(c.name))] for side in (_STARTS, _ENDS))
    if len(starts) == len(ends) == 1:
        return Dated((*starts, *ends), term) if _is_owner(query, table, joined) else None
    if len(rest := key - joined) == 1 and key > joined:
        return Dated(tuple(rest), term) if holds_times(query.graph, *rest) else None
    periods = [column for column in columns if holds_times(query.graph, column)] if _holds_rates(table) else []
    if len(periods) == 1 and periods[0] not in joined:
        identity = [stored_ref(input, column) for column in sorted({*joined, *periods})]
        return Dated(tuple(periods), term) if repeats(query, Select((input,), (), ()), identity) is False else None
    return None


def _holds_rates(table: Table) -> bool:
    return not _RATES.isdisjoint(words(table.name))


def _is_owner(query: CheckedQuery, table: Table, joined: set[Column]) -> bool:
    """Whether these columns name the thing that has versions. A version may also point at others, such as a region."""
    about = set(words(table.name))
    return joined < set(query.graph.key_of(table)) or any(about & set(words(column.name)) for column in joined)


def _is_looked_up(query: CheckedQuery, select: Select, input: Input, theirs: list[Ref], dated: Dated) -> bool:
    """Whether each row of the other table is meant to meet one row. A thing may also be joined to all of its past."""
    calls = [call for call in select.aggregates if isinstance(call, exp.Sum | exp.Avg | exp.Count)]
    calls = [call for call in calls if not isinstance(call.this, exp.Distinct)]
    lists_rows = not (select.aggregates or select.distinct or select.groups or select.role == "value")
    if not (calls or lists_rows) or not (other := theirs[0].input):
        return False
    is_history = len(dated.dates) == 2
    grouped = {ref for group in select.groups for ref in group.refs if ref.input is input}
    if is_history and calls and grouped - {own for own, _ in links_to(select, input)[other]}:
        return True
    if not is_history and not _holds_rates(dated.dates[0].table):
        return bool(has_several_rows(query, select, other, theirs))
    summed = (ref for call in calls if not isinstance(call, exp.Count) for ref in value_refs(call))
    if any(ref.input is not input for ref in summed):
        return True
    key = key_refs(query, other)
    return not set(key) <= set(theirs) if key else bool(has_several_rows(query, select, other, theirs))


def _fault(query: CheckedQuery, select: Select, input: Input, other: Input, keys: list[Ref], dated: Dated) -> str:
    table, dates = input.stored, " and ".join(date.name for date in dated.dates)
    if not is_chosen_by(query, select, input, dated.dates):
        has_several = has_several_rows(query, select, input, keys)
        if has_several or (has_several is None and dated.is_stated):
            names = ", ".join(key.name for key in keys)
            return f"{table} has several rows per {names}, told apart by {dates}, and the join takes them all."
    elif len(dated.dates) == 2 and select.aggregates and _is_matched_loosely(query, select, input, other, dated):
        return f"The join on {dates} lets a row of {other.stored} meet several versions in {table}."
    elif len(dated.dates) == 2 and _drops_current_versions(query, select, input, dated.dates[1]):
        return f"{dated.dates[1]} is NULL while a version holds, so the join leaves out every current one."
    return ""


def _is_matched_loosely(query: CheckedQuery, select: Select, input: Input, other: Input, dated: Dated) -> bool:
    """Whether the dates are in the join and still let two versions through, as one bound or a BETWEEN may."""
    pair = {input, other}
    tests = tuple(test for test in select.conditions if test.depends_on <= pair)
    is_joined_on_dates = any(test.inputs == pair and set(test.columns) & set(dated.dates) for test in tests)
    is_joined_further = any(input in test.depends_on and test not in tests for test in select.conditions)
    is_grouped = any(ref and ref.stored in dated.dates for ref in (ref_of(group.tree) for group in select.groups))
    if not is_joined_on_dates or is_joined_further or is_grouped or not (key := key_refs(query, other)):
        return False
    rows = Select((other, input), tests, (), is_partly_read=select.is_partly_read)
    return bool(repeats(query, rows, key))


def _drops_current_versions(query: CheckedQuery, select: Select, input: Input, until: Column) -> bool:
    """Whether the join needs the end of a version to be after some date, and some versions have no end."""
    end = stored_ref(input, until)
    for test in (test.tree for test in select.conditions if len(test.inputs) > 1):
        is_later = isinstance(test, exp.GT | exp.GTE) and ref_of(test.this) == end
        if is_later or (isinstance(test, exp.LT | exp.LTE) and ref_of(test.expression) == end):
            return bool(query.finds_rows(Select((input,), (Condition(column_node(end).is_(exp.null())),), ())))
    return False


def _fix(query: CheckedQuery, dated: Dated) -> str:
    start, *ends = (quote(date.name, query.dialect) for date in dated.dates)
    if not ends:
        return f"Join on {start} too, or hold it to one value."
    at_the_time = f"D >= {start} AND (D < {ends[0]} OR {ends[0]} IS NULL)"
    return f"Take the version that held at the other table's date D: {at_the_time}. Or keep only the current version."
