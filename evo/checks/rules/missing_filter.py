"""`missing_filter`: the query lacks a filter that a table requires, or that a metric does whose column it adds up."""

from collections.abc import Iterator

from sqlglot import exp

from evo.checks.query import CheckedQuery, SqlWarning
from evo.checks.repeats import paths_to_one_row
from evo.graph.describe import reason
from evo.graph.requirements import filters_from_columns, required_filters, table_filters
from evo.graph.served import Served
from evo.ontology.names import Column, Table
from evo.ontology.nodes import Constraint, Mapping
from evo.sql.analysis import Select
from evo.sql.reader import analyze_expression, analyze_filter
from evo.sql.references import Input, value_refs
from evo.sql.stance import Stance, only_looks_up, stance
from evo.wording import listed

MAX_SHARDS = 3  # That a warning names.
Missing = tuple[str, Constraint, Table]  # What requires the filter, the rule, and the table that it tests.


def missing_filter(query: CheckedQuery) -> Iterator[SqlWarning]:
    missing = [*_of_tables(query), *_of_metrics(query)]
    for owner, rule, table in missing:
        read = listed(map(str, query.stored(table)), MAX_SHARDS)
        add = f"Add this filter on {read}" if table in query.analysis.tables else f"Join {table} and add this filter"
        fix = f"{add}, unless the question asks otherwise: {rule.filter}"
        yield SqlWarning(f"{reason(rule, f'`{owner}` requires a filter.')} {fix}", rule.id)
    yield from _of_reached_tables(query, {rule.id for _, rule, _ in missing})


def _of_tables(query: CheckedQuery) -> Iterator[Missing]:
    for table, input, select in query.analysis.reads:
        for rule, tested in table_filters(query.graph, table):
            if _is_left_out(query, select, input, rule, tested):
                yield str(query.stored(table)[0]), rule, tested


def _of_reached_tables(query: CheckedQuery, told: set[str]) -> Iterator[SqlWarning]:
    """Warns once of each filter that holds everywhere, if a table whose rows lead to its own is read without it."""
    for rule, tested in query.served.cached(_everywhere):
        for table, input, select in query.analysis.reads:
            if rule.id in told or table == tested or not _is_left_out(query, select, input, rule, tested):
                continue
            if paths := paths_to_one_row(query.graph, table, tested):
                told.add(rule.id)
                joins = " and ".join(edge.condition(query.dialect) for edge in paths[0])
                lead = f"The filter of {tested} holds for {table} too."
                fix = f"Join {tested} on {joins}, and add this filter unless the question asks otherwise: {rule.filter}"
                yield SqlWarning(f"{reason(rule, lead)} {fix}", rule.id)


def _everywhere(served: Served) -> list[tuple[Constraint, Table]]:
    rules = (rule for rule in served.graph.constraints.values() if rule.everywhere)
    return [(rule, table) for rule in rules if (table := served.graph.filter_table(rule))]


def _is_left_out(query: CheckedQuery, select: Select, input: Input, rule: Constraint, tested: Table) -> bool:
    inputs = [input] if tested == input.table else [each for each in select.inputs if each.table == tested]
    is_met = _is_met(query, select, inputs, rule, tested) and not _spares(query, select, input, rule, tested)
    return not is_met and not only_looks_up(query.analysis, select, input)


def _spares(query: CheckedQuery, select: Select, input: Input, rule: Constraint, tested: Table) -> bool:
    """Whether another table's filter is only in the ON of an outer join, which leaves out no row of this one."""
    columns = set(query.graph.usage(rule).columns)
    tests = [test for test in select.conditions if not columns.isdisjoint(test.columns)]
    only_in_on = bool(tests) and all(test.restricts is not None and input not in test.restricts for test in tests)
    joined = {each for each in select.inputs if each.table == tested}
    must_match = any(test.restricts is None and test.inputs & joined for test in select.conditions)
    return input.table != tested and only_in_on and not must_match


def _of_metrics(query: CheckedQuery) -> Iterator[Missing]:
    for select in query.analysis.selects:
        for call in select.aggregates:
            yield from _of_aggregate(query, select, call)


def _of_aggregate(query: CheckedQuery, select: Select, call: exp.Expr) -> Iterator[Missing]:
    graph, columns = query.graph, _added(call)
    own_terms = [graph.column_terms[column] for column in columns if column in graph.column_terms]
    rivals = []
    for table in dict.fromkeys(column.table for column in sorted(columns)):
        for mapping in graph.mappings_at.get(table, ()):
            if not _computes(query, mapping, call, columns):
                continue
            # A column's filter is told once, of the column.
            of_columns = [] if graph.terms[mapping.term] in own_terms else filters_from_columns(graph, mapping)
            lacking = [
                (mapping.term, rule, tested)
                for rule, tested in required_filters(graph, mapping.term, table)
                if (rule, tested) not in of_columns
                if not _is_met(query, select, [each for each in select.inputs if each.table == tested], rule, tested)
            ]
            if mapping.column and graph.terms[mapping.term].kind != "metric":
                yield from lacking
            else:
                rivals.append(lacking)
    # Gross and net revenue may add up one column, and a query that computes either is right.
    yield from min(rivals, key=len, default=[])


def _added(tree: exp.Expr) -> set[Column]:
    return {ref.stored for ref in value_refs(tree) if ref.stored and ref.input and ref.input.table}


def _computes(query: CheckedQuery, mapping: Mapping, call: exp.Expr, columns: set[Column]) -> bool:
    """Whether the mapping aggregates these columns. Only a column's own term is also meant by a count of it."""
    if mapping.column:
        column, term = query.graph.usage(mapping).columns[0], query.graph.terms[mapping.term]
        is_its_own = query.graph.column_terms.get(column) == term and term.kind != "metric"
        return column in columns and (is_its_own or not isinstance(call, exp.Count))
    if not mapping.expression or query.graph.terms[mapping.term].kind not in ("metric", "measure"):
        return False
    selects = analyze_expression(mapping.expression, query.graph.table_of(mapping), query.catalog).selects
    if not selects:
        return False
    own = selects[0].aggregates or [output.tree for output in selects[0].outputs]
    return any(_added(each) == columns and isinstance(each, exp.Count) == isinstance(call, exp.Count) for each in own)


def _is_met(query: CheckedQuery, select: Select, inputs: list[Input], rule: Constraint, table: Table) -> bool:
    """Whether one of these uses of the table has each part of the filter, or shows that it means to do without."""
    uses = [(input, select) for input in inputs]
    if not uses:  # The filter's table may be tested in a subquery.
        uses = [(input, other) for read, input, other in query.analysis.reads if read == table]
    return all(
        any(
            stance(query.analysis, owner, input, part, query.graph.codes_of) not in (Stance.LACKS, Stance.DIFFERS)
            for input, owner in uses
        )
        for part in analyze_filter(rule.filter, table, query.catalog)
    )
