"""`not_additive`: a balance is added up over time, or amounts are across currencies or the like."""

import math
from collections.abc import Iterator

from sqlglot import exp

from evo.checks.query import CheckedQuery, SqlWarning, draft_note
from evo.checks.repeats import grouped_rows, held_to_one_value, several
from evo.checks.sums import Added, added_by, around, is_windowed
from evo.checks.times import holds_times
from evo.graph.counting import sums_in
from evo.graph.describe import clip
from evo.ontology.names import Column
from evo.ontology.nodes import Constraint
from evo.sql.analysis import Select
from evo.sql.canonical import number_of
from evo.sql.references import ref_of, refs_in, stored_of, value_nodes
from evo.sql.write import quote, quote_table
from evo.text.identifiers import words

_CURRENCY = {"currency", "ccy", "cur", "curr", "crncy"}
_RATE = {"rate", "fx", "exchange", "conversion"}


def not_additive(query: CheckedQuery) -> Iterator[SqlWarning]:
    for select in query.analysis.selects:
        for call in select.aggregates:
            if not isinstance(call, exp.Sum | exp.Avg) or is_windowed(call):
                continue
            values = list(added_by(call, select))
            for added in values:
                for across, rule in _forbidden(query, added.column, {each.column for each in values}).items():
                    if not _is_meant(query, call, added, across, rule) and _crosses(query, call, added, across, rule):
                        cause = f"It adds {query.as_read(added.column)} across {across.name}. {clip(rule.statement)}"
                        yield SqlWarning(f"{cause} {_fix(query, across, rule)}{draft_note(rule)}", rule.id)


def _forbidden(query: CheckedQuery, column: Column, together: set[Column]) -> dict[Column, Constraint]:
    """What a column must not be added across, by a rule on it or on a metric that sums it. An active rule wins."""
    graph, table = query.graph, column.table
    rules = []
    for mapping in graph.mappings_at.get(table, ()):
        if column not in graph.usage(mapping).columns:
            continue
        wholes = [id for id, parts in graph.formulas.items() if set(parts) == {mapping.term}]
        own = [rule for term in (mapping.term, *wholes) for rule in query.rules_and_drafts("not_additive", term)]
        if own and any(column in summed and summed <= together for summed in sums_in(graph, mapping)):
            rules += own
    found: dict[Column, Constraint] = {}
    for rule in sorted(rules, key=lambda rule: (rule.status == "draft", not rule.take)):
        for across in filter(None, (query.catalog.column(table, name) for name in rule.columns)):
            found.setdefault(across, rule)
    return found


def _is_currency(column: Column, rule: Constraint) -> bool:
    return not rule.take and not _CURRENCY.isdisjoint(words(column.name))


def _is_meant(query: CheckedQuery, call: exp.Expr, added: Added, across: Column, rule: Constraint) -> bool:
    """Whether the arithmetic shows that the query has thought of it: it converts, averages or takes a difference."""
    operations = [each for node, _ in added.steps for each in around(node)]
    if not rule.take and not holds_times(query.graph, across) and _converts(added, across, operations):
        return True
    if _is_currency(across, rule):
        return False
    results = [call, *_uses(query, call)]
    divisions = [each for node in results for each in around(node) if isinstance(each, exp.Div)]
    divisions += [each for each in operations if isinstance(each, exp.Div)]
    is_averaged = isinstance(call, exp.Avg) or any(_evens_out(query, division.expression) for division in divisions)
    return is_averaged or _takes_a_difference(call, added)


def _converts(added: Added, across: Column, operations: list[exp.Expr]) -> bool:
    """Whether the amount is scaled by a rate, or by a CASE on its currency."""
    on_the_way = {ref_of(node) for node, _ in added.steps}
    tests = (test for _, select in added.steps for test in select.conditions if across in test.columns)
    joined = {input for test in tests for input in test.inputs}
    for operation in operations:
        refs = [ref for ref in refs_in(operation) if ref not in on_the_way]
        if isinstance(operation, exp.Mul | exp.Div | exp.Case | exp.If) and any(across in ref.origins for ref in refs):
            return True
        if isinstance(operation, exp.Anonymous) and refs:  # The team's own function.
            return True
        for ref in refs if isinstance(operation, exp.Mul | exp.Div) else ():
            table = ref.input.table if ref.input else None
            is_looked_up = table is None or (ref.input is not added.input and ref.input in joined)
            if is_looked_up or not _RATE.isdisjoint(words(f"{ref.name} {table.name if table else ''}")):
                return True
    return False


def _uses(query: CheckedQuery, call: exp.Expr) -> Iterator[exp.Expr]:
    """The nodes by which outer SELECTs read the output that an aggregate is part of."""
    output = call.root()
    for select in query.analysis.selects:
        for node in select.nodes:
            if isinstance(node, exp.Column) and (ref := ref_of(node)):
                subquery = ref.input.select if ref.input and not ref.name else None
                if ref.stands_for is output or (subquery and any(each.tree is output for each in subquery.outputs)):
                    yield node


def _evens_out(query: CheckedQuery, divisor: exp.Expr) -> bool:
    """Whether a divisor may grow with the number of dates. A power of ten is a unit, and a count of things does not."""
    if (number := number_of(divisor)) is not None:
        return number > 0 and not math.log10(number).is_integer()
    distinct = divisor.find(exp.Distinct)
    counted = stored_of(distinct.expressions[0]) if distinct and distinct.expressions else None
    return not counted or holds_times(query.graph, counted)


def _takes_a_difference(call: exp.Expr, added: Added) -> bool:
    """Whether the sum sets a balance against that of another date, which gives a change."""
    node, _ = added.steps[-1]
    whole = next((each for each in around(node) if isinstance(each, exp.AggFunc)), node.root())
    for tree in (call, whole):
        negated = list(tree.find_all(exp.Sub, exp.Neg))
        reads = [each for each in value_nodes(tree) if added.column in _columns_behind(each)]
        if any(isinstance(each, exp.Neg) for each in negated) or (negated and len(reads) > 1):
            return True
    return False


def _columns_behind(node: exp.Expr) -> set[Column]:
    refs = refs_in(node)
    handed_on = (column for ref in refs if ref.stands_for for column in _columns_behind(ref.stands_for))
    return {*handed_on, *(column for ref in refs for column in ref.origins)}


def _crosses(query: CheckedQuery, call: exp.Expr, added: Added, across: Column, rule: Constraint) -> bool:
    """Whether a group holds several values of the column. The source says, unless the shape rules it out."""
    value, select = added.beside(across), added.steps[0][1]
    selects = [each for _, each in added.steps]
    if value is None or _is_held(added, across):
        return False
    series = [] if _is_currency(across, rule) else _series(query, added, across, rule)
    # Where each account has a last date of its own, several dates in one sum are right.
    picks = any(each.is_partly_read or each.limit or _picks_rows(each) for each in selects[1:]) or _picks_rows(select)
    if series is None and picks:
        return False
    counted: list[exp.Expr] = []  # Rows that a CASE or a FILTER leaves out of the sum do not matter.
    if call.find(exp.Case, exp.If):
        counted.append(exp.paren(call.this).neq(0))
    if isinstance(call.parent, exp.Filter):
        counted.append(call.parent.expression.this)
    groups = [*(group.tree for group in select.groups), *(series or ())]
    found = query.finds_rows(grouped_rows(select, groups, several(value), counted))
    return found if found is not None else not picks and not _may_be_kept_apart(selects, call, across)


def _is_held(added: Added, across: Column) -> bool:
    """Whether the sum's own SELECT groups by the column, or any on the way holds it to one value."""
    if any(ref.input is added.input and ref.stored == across for ref in held_to_one_value(added.steps[0][1])):
        return True
    for _, each in added.steps:
        for test in (test.tree for test in each.conditions if isinstance(test.tree, exp.EQ) and not test.restricts):
            for own, other in ((test.this, test.expression), (test.expression, test.this)):
                is_one_value = all(not ref.name for ref in refs_in(other))
                if (ref := ref_of(own)) and ref.input is added.input and ref.stored == across and is_one_value:
                    return True
    return False


def _series(query: CheckedQuery, added: Added, across: Column, rule: Constraint) -> list[exp.Expr] | None:
    """What tells one balance from another on the same date, or None if that is not known."""
    table, key = across.table, query.graph.key_of(across.table)
    owners = [query.catalog.column(table, name) for name in rule.per]
    if across not in key and not (owners and all(owners)):
        return None
    columns = [column for column in key if column != across] if across in key else filter(None, owners)
    return [tree for column in columns if (tree := added.beside(column)) is not None]


def _picks_rows(select: Select) -> bool:
    """Whether it chooses rows by a subquery or a window, as the latest of each account are chosen."""
    refs = (ref for test in select.conditions for ref in test.refs)
    by_subquery = (ref for ref in refs if ref.input and not ref.input.table and not (ref.name and ref.stored))
    return any(by_subquery) or any(test.tree.find(exp.Window) for test in select.having)


def _may_be_kept_apart(selects: list[Select], call: exp.Expr, across: Column) -> bool:
    """Whether the query does anything with the column that only the data could judge. A range holds several values."""
    ranges = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In)
    tests = [test for each in selects for test in each.conditions if not isinstance(test.tree, ranges)]
    groups = [group for group in selects[0].groups if not _is_a_long_period(group.tree)]
    whole = call.parent if isinstance(call.parent, exp.Filter) else call
    return any(across in _columns_behind(tree) for tree in (whole, *(each.tree for each in (*tests, *groups))))


def _is_a_long_period(tree: exp.Expr) -> bool:
    units = (node.name.lower() for node in tree.find_all(exp.Var, exp.Literal))
    return bool(tree.find(exp.Year, exp.Quarter)) or any(unit in ("quarter", "year") for unit in units)


def _fix(query: CheckedQuery, across: Column, rule: Constraint) -> str:
    name, table = quote(across.name, query.dialect), quote_table(query.as_read(across).table, query.dialect)
    if _is_currency(across, rule):
        return f"Group by {name}, keep to one value of it, or convert each amount first."
    if not rule.take:
        return f"Group by {name} itself, or keep to one value of it, such as the last in the period."
    if rule.take == "average":
        return f"Take the average in its place: divide the sum by COUNT(DISTINCT {name})."
    if rule.per:
        order = f"{name} DESC" if rule.take == "last" else name
        number = f"ROW_NUMBER() OVER (PARTITION BY {', '.join(rule.per)} ORDER BY {order})"
        return f"Add only each period's {rule.take} rows: those where {number} is 1."
    pick = f"SELECT {'MAX' if rule.take == 'last' else 'MIN'}({name}) FROM {table}"
    return f"Take the {rule.take} {name} of each period: {name} IN ({pick} WHERE … GROUP BY the period)."
