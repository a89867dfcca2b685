"""The filters that only one of a metric and an accepted query has."""

import re
from collections.abc import Iterator, Sequence

from sqlglot import exp

from evo.checks.repeats import paths_to_one_row
from evo.graph.graph import Graph
from evo.graph.requirements import required_filters, table_filters
from evo.ontology.nodes import Constraint, Mapping
from evo.review.metric_answers import Answer, parts_of, select_of
from evo.sql.analysis import Analysis, Condition, Select
from evo.sql.constants import constants
from evo.sql.fragments import fragments
from evo.sql.implication import overlap
from evo.sql.reader import analyze_filter
from evo.sql.stance import Stance, stance
from evo.sql.write import written
from evo.text.words import stems

HABIT = 3  # So many questions that share a filter and no word show that no word asks for it.
_WIDENS = re.compile(r"(?i)\b(incl(\.|ud\w+)|regardless|even|gross|raw|unfiltered|whether|whatever)")

Required = tuple[Constraint, Condition]


def filter_differences(graph: Graph, answer: Answer, alike: Sequence[Answer]) -> Iterator[str]:
    """A sentence for each kind of difference. `alike` are all the answers about the same metric."""
    dialect = graph.dialect(answer.source)
    lacking: dict[str, dict[str, None]] = {}
    extra: dict[str, None] = {}
    for rule, part in lacking_filters(graph, answer):
        if not _is_waived(answer, part):
            lacking.setdefault(rule.id, {})[written(part.tree, dialect)] = None
    for _, select in answer.computing:
        for test in further_filters(graph, answer, select):
            if not answer.supplies(test) and _is_unasked(answer, test, alike):
                extra[written(test.tree, dialect)] = None
    if extra:
        yield f"Only that SQL has {' AND '.join(sorted(extra))}, which no question asks for."
    if lacking:
        rules = (f"{' AND '.join(tests)} (`{id}`)" for id, tests in lacking.items())
        yield f"Only the metric has {', and '.join(rules)}."


def lacking_filters(graph: Graph, answer: Answer) -> list[Required]:
    """The metric's tests that the accepted SQL does not have."""
    return [
        (rule, part)
        for mapping, select in answer.computing
        for rule, part in _required_by(graph, answer, mapping)
        if _lacks(graph, answer.analysis, select, part)
    ]


def _required_by(graph: Graph, answer: Answer, mapping: Mapping) -> list[Required]:
    """Each test that the metric's rules put on the rows of one of its mappings."""
    table = graph.table_of(mapping)
    owners = (id for id in parts_of(graph, answer.metric.id) if mapping.term in parts_of(graph, id))
    rules = [rule for id in owners for rule in required_filters(graph, id, table)]
    tables = dict.fromkeys([table, *(over for _, over in rules)])
    rules += [rule for read in tables for rule in table_filters(graph, read)]
    for rule in graph.constraints.values():
        if rule.everywhere and (over := graph.filter_table(rule)) and paths_to_one_row(graph, table, over):
            rules.append((rule, over))
    catalog = graph.catalog(table.source)
    parts = ((rule, part) for rule, over in rules for part in analyze_filter(rule.filter, over, catalog))
    return list({part.key: (rule, part) for rule, part in parts}.values())


def further_filters(graph: Graph, answer: Answer, select: Select) -> list[Condition]:
    """The tests of one table in a SELECT that leave out rows which the metric keeps."""
    mappings = [mapping for mapping, _ in answer.computing]
    own = [part for mapping in mappings for _, part in _required_by(graph, answer, mapping)]
    own += [part for mapping in mappings for part in _inner_filters(graph, mapping)]
    for table in (input.table for input in select.inputs if input.table):
        # The metric takes these on too, once it reads the table.
        rules = [*table_filters(graph, table), *((r, over) for r, over, _ in graph.join_conditions if over == table)]
        own += [part for rule, over in rules for part in analyze_filter(rule.filter, over, graph.catalog(table.source))]
    tests = (test for test in select.conditions if len(test.inputs) == 1 and test.restricts is None and test.columns)
    return [test for test in tests if not _follows_from(graph, own, test)]


def _inner_filters(graph: Graph, mapping: Mapping) -> list[Condition]:
    """Those in the mapping's own SQL, in a CASE or a FILTER."""
    select = select_of(graph, mapping)
    found = fragments(Analysis((select,))).values() if select else ()
    return [Condition(fragment.tree) for fragment in found if fragment.kind == "filter"]


def _follows_from(graph: Graph, given: list[Condition], test: Condition) -> bool:
    """A test of the same columns that cannot be compared with the given ones is taken to follow."""
    related = [part for part in given if not set(part.columns).isdisjoint(test.columns)]
    if not related or any(part.key == test.key for part in related):
        return bool(related)
    rows = overlap([part.tree for part in related], test.tree, graph.codes_of)
    return rows is None or not rows.some_fail or (rows.some_pass and rows.only_nulls_fail)


def _lacks(graph: Graph, analysis: Analysis, select: Select, part: Condition) -> bool:
    tables = {column.table for column in part.columns}
    uses = [(input, owner) for table, input, owner in analysis.reads if table in tables]
    uses = [(input, owner) for input, owner in uses if owner is select] or uses
    stances = (stance(analysis, owner, input, part, graph.codes_of) for input, owner in uses)
    return all(each in (Stance.LACKS, Stance.DIFFERS) for each in stances)


def _is_waived(answer: Answer, part: Condition) -> bool:
    """Whether the question may ask for the rows that a filter leaves out."""
    names = [*(column.name for column in part.columns), *(node.name for node in constants(part.tree))]
    return bool(_WIDENS.search(answer.question)) or any(answer.unexplained.intersection(stems(name)) for name in names)


def _is_unasked(answer: Answer, test: Condition, alike: Sequence[Answer]) -> bool:
    """Whether no word can be what asks for a filter, as "German" may for a country's code."""
    if not answer.unexplained:
        return not _only_drops_nulls(answer, test)
    sharing = [other for other in alike if any(test.key == each.key for each in _conditions(other))]
    is_habit = len(sharing) >= HABIT and 2 * len(sharing) > len(alike)
    return is_habit and not frozenset.intersection(*(other.unexplained for other in sharing))


def _only_drops_nulls(answer: Answer, test: Condition) -> bool:
    """`x IS NOT NULL` changes nothing where x is what is added up, and only drops a group where it is grouped by."""
    shown = {column for select in answer.analysis.selects for output in select.outputs for column in output.columns}
    return isinstance(test.tree, exp.Not) and isinstance(test.tree.this, exp.Is) and shown.issuperset(test.columns)


def _conditions(answer: Answer) -> Iterator[Condition]:
    return (test for _, select in answer.computing for test in select.conditions)
