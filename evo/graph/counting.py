"""In words, the fields that say how things are counted: a metric's time, a balance, a history and the calendar.

A statement need not repeat them, so whatever shows a rule or a term shows these beside it.
"""

from collections.abc import Iterable, Iterator

from sqlglot import exp

from evo.graph.graph import Graph
from evo.ontology.names import Column, Table
from evo.ontology.nodes import Calendar, Constraint, Mapping, Relation, Term
from evo.sql.reader import analyze_expression
from evo.sql.references import value_refs
from evo.sql.write import qualified
from evo.text.english import MONTH_NAMES


def rule_facts(graph: Graph, rule: Constraint) -> list[str]:
    """A sentence for each of a constraint's fields that changes numbers, other than its filter."""
    facts = []
    if rule.kind == "not_additive" and (rule.take or any(name not in rule.statement for name in rule.columns)):
        facts.append(f"It is {how_it_adds(rule)}.")
    if condition := _history_condition(graph, rule):
        facts.append(f"Join the version that held at the time T: {condition}.")
    if rule.everywhere:
        facts.append("It also holds for every table whose rows each lead to one of this table's.")
    if rule.via:
        facts.append(f"Reach its table by {path_in_words(graph, rule.via)}.")
    is_as_mined = rule.mined and rule.mined.of  # The statement was then written from the calendar.
    if rule.calendar and not is_as_mined and (said := "; ".join(_calendar(rule.calendar))):
        facts.append(f"Calendar: {said}.")
    return facts


def with_facts(graph: Graph, rule: Constraint) -> str:
    return " ".join([rule.statement, *rule_facts(graph, rule)])


def term_facts(graph: Graph, term: Term) -> list[str]:
    """A phrase for each of a term's fields that changes numbers, other than its formula."""
    facts = []
    if term.time:
        facts.append(f"dated by {_date(graph, term.time)}")
    if term.grain:
        facts.append(f"usually by {term.grain}" if term.kind == "metric" else f"each value stands for a {term.grain}")
    if term.via:
        facts.append(f"joined by {path_in_words(graph, term.via)}")
    if term.fill_nulls is not None:
        facts.append(f"{term.fill_nulls:g} in place of NULL")
    if term.fill_periods:
        facts.append("with a row for every period")
    return facts


def counting_notes(graph: Graph, term: Term) -> list[str]:
    """The sentences that an export must add to a term's SQL and its own rules, lest it be read as a plain sum."""
    own = {rule.id for rule in graph.constraints_of(term.id)}
    notes = [f"Counting: {'; '.join(facts)}."] if (facts := term_facts(graph, term)) else []
    for rule in limits_on_adding(graph, term.id, drafts=True):
        if rule.id not in own:
            notes.append(f"{'A draft rule says that it' if rule.status == 'draft' else 'It'} is {how_it_adds(rule)}.")
    return notes


def how_it_adds(rule: Constraint) -> str:
    """What a `not_additive` rule allows."""
    phrase = f"never added across {' or '.join(rule.columns)}"
    if rule.take == "average":
        return f"{phrase}: take the average of the totals for each {rule.columns[0]} in a period"
    if rule.take:
        each = f" of each {' and '.join(rule.per)}" if rule.per else ""
        return f"{phrase}: take the {rule.take} {rule.columns[0]}{each} in a period"
    return phrase


def limits_on_adding(graph: Graph, term: str, drafts: bool = False) -> list[Constraint]:
    """The `not_additive` rules on a term, and on the columns that its own SQL sums.

    With `drafts`, also the draft balances, under which `metric` refuses to add.
    """
    expressions = (mapping for mapping in graph.mappings_of(term) if mapping.expression)
    inherited = (rule for mapping in expressions for rule in limits_from_columns(graph, mapping))
    rules = (*own_limits(graph, term), *inherited)
    return list({rule.id: rule for rule in rules if rule.status == "active" or (drafts and rule.take)}.values())


def own_limits(graph: Graph, term: str) -> list[Constraint]:
    """The `not_additive` rules on a term, and the drafts of such."""
    rules = (*graph.constraints_of(term), *graph.drafts_on.get(term, ()))
    return [rule for rule in rules if rule.kind == "not_additive"]


def limits_from_columns(graph: Graph, mapping: Mapping) -> Iterator[Constraint]:
    """The `own_limits` of the columns that a mapping sums."""
    read = graph.usage(mapping).columns
    for column in (column for column in read if column in graph.column_terms):
        for rule in own_limits(graph, graph.column_terms[column].id):
            # SQL that reads the rule's column, or a rate in another table, has seen to it itself.
            converts = not rule.take and any(other.table != column.table for other in read)
            is_seen_to = converts or any(other.name.lower() in map(str.lower, rule.columns) for other in read)
            if not is_seen_to and any(column in summed for summed in sums_in(graph, mapping)):
                yield rule


def sums_in(graph: Graph, mapping: Mapping) -> list[set[Column]]:
    """For each SUM in a mapping, the columns that go into it and are not only tested. A measure is one sum."""
    if mapping.column:
        return [set(graph.usage(mapping).columns)]
    selects = analyze_expression(mapping.expression, graph.table_of(mapping), graph.catalog(mapping.source)).selects[:1]
    sums: list[exp.Expr] = [call for select in selects for call in select.aggregates if isinstance(call, exp.Sum)]
    if graph.terms[mapping.term].kind == "measure":
        sums += [output.tree for select in selects if not select.aggregates for output in select.outputs]
    return [{ref.stored for ref in value_refs(tree) if ref.stored} for tree in sums]


def tables_leading_to(graph: Graph, table: Table) -> list[Table]:
    """The other tables whose rows each lead to one of this table's, and so those that `everywhere` reaches."""
    reached = [table]
    for near in reached:  # The list grows as joins are followed.
        ends = (edge.other(near) for edge in graph.edges_at.get(near, ()) if not edge.repeats(edge.other(near)))
        reached += [far for far in dict.fromkeys(ends) if far not in reached]
    return reached[1:]


def filters_from_afar(graph: Graph) -> dict[Table, list[Constraint]]:
    """For each table, the filters of other tables that hold `everywhere` and reach it."""
    found: dict[Table, list[Constraint]] = {}
    for rule in graph.constraints.values():
        if rule.everywhere and (home := graph.filter_table(rule)):
            for table in tables_leading_to(graph, home):
                found.setdefault(table, []).append(rule)
    return found


def path_in_words(graph: Graph, via: Iterable[str]) -> str:
    """A `via`, with each join as its condition."""

    def step(id: str) -> str:
        node = graph.node(id)
        edge = graph.edge(node) if isinstance(node, Relation) else None
        return edge.condition(graph.dialect(edge.from_table.source)) if edge else id

    return " and ".join(map(step, via))


def _history_condition(graph: Graph, rule: Constraint) -> str:
    """The SQL that keeps the version of a history that held at the time `T`. Empty for any other rule."""
    table = graph.filter_table(rule) if rule.kind == "history" else None
    if not table:
        return ""
    starts, ends = (qualified(table.column(name), graph.dialect(table.source)) for name in rule.valid)
    return f"{starts} <= T AND ({ends} IS NULL OR T < {ends})"


def _date(graph: Graph, time: str) -> str:
    """A `time` as SQL names it. It is a column already, or the id of a term."""
    columns = (column for m in graph.mappings_of(time) if m.column for column in graph.usage(m).columns)
    return next((qualified(column, graph.dialect(column.table.source)) for column in columns), time)


def _calendar(calendar: Calendar) -> Iterator[str]:
    if calendar.fiscal_year_starts:
        month, day = map(int, calendar.fiscal_year_starts.split("-"))
        yield f"the fiscal year starts on {day} {MONTH_NAMES[month - 1].capitalize()}"
    if calendar.fiscal_year_named:
        yield f"a fiscal year is named for the year in which it {calendar.fiscal_year_named}s"
    if calendar.week_starts:
        yield f"weeks start on {calendar.week_starts.capitalize()}"
    if calendar.time_zone:
        yield f"days are cut in {calendar.time_zone}"
    if calendar.stored_in:
        yield f"timestamps with no zone are in {calendar.stored_in}"
    if calendar.today:
        yield f"today is {calendar.today}"
