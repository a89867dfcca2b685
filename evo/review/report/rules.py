"""The rule book, each constraint as `resolve` words it, and the verified queries."""

from collections.abc import Sequence

from evo.graph.describe import CONSTRAINT_KINDS, rule_words
from evo.graph.graph import Graph
from evo.graph.rulebook import HouseRule, sections
from evo.ontology.nodes import BINDING, Constraint
from evo.review.report.shown import Json, table_ids, without_empty
from evo.review.report.words import searchable
from evo.sql.write import quote_table
from evo.workspace.revision import Revision
from evo.workspace.workload import question_id


def book(graph: Graph, revision: Revision, rules: Sequence[HouseRule]) -> list[Json]:
    """The sections of `evo show rules`."""
    examples = {(example.source, question_id(example)): id for id, example in graph.examples.items()}

    def entry(rule: HouseRule) -> Json:
        place, mined = revision.locations[rule.node.key], rule.node.mined
        tables = [*(part.table for part in rule.parts if part.table), *rule.tables, *(c.table for c in rule.columns)]
        columns = [graph.column_terms[column].id for column in rule.columns if column in graph.column_terms]
        shown_by = ((rule.source, id) for id in (mined.shown_by if mined else ()))
        return without_empty(
            id=rule.node.id,
            lead=rule.lead,
            sql=rule.sql,
            more=rule.more,
            support=rule.support,
            doubt=rule.doubt,
            passage=rule.passage,
            conflicts=rule.conflicts,
            place=f"{place.file}:{place.line}",
            tables=table_ids(graph, tables),
            terms=[id for id in (*rule.terms, *columns) if id in graph.terms],
            queries=[examples[key] for key in shown_by if key in examples],
            words=searchable(rule.line, rule.passage),
        )

    return [{"heading": heading, "rules": list(map(entry, own))} for heading, own in sections(rules)]


def constraints(graph: Graph) -> dict[str, Json]:
    return {id: _constraint(graph, rule) for id, rule in graph.constraints.items() if rule.kind != "observation"}


def _constraint(graph: Graph, rule: Constraint) -> Json:
    table = graph.filter_table(rule) if rule.filter else None
    terms = (graph.mappings[id].term if id in graph.mappings else id for id in rule.applies_to)
    return without_empty(
        label=CONSTRAINT_KINDS[rule.kind].label,
        about=[id for id in terms if any(mapping.column for mapping in graph.mappings_of(id))],
        when=", ".join(rule.when),
        binding=CONSTRAINT_KINDS[rule.kind].section in BINDING,
        text=rule_words(graph, rule),
        sql=rule.filter or rule.written_as,
        over=table and quote_table(table, graph.dialect(table.source)),
    )


def verified_queries(graph: Graph) -> list[Json]:
    """A query that breaks a binding rule says what it lacks, as it does in a brief."""
    lacking: dict[str, list[str]] = {}
    for rule in graph.constraints.values():
        if rule.mined and rule.mined.kind in BINDING:
            for id in rule.mined.against:
                lacking.setdefault(id, []).append(rule.id)
    return [
        without_empty(
            id=id,
            question=example.question,
            sql=example.query.strip(),
            source=example.source,
            tables=table_ids(graph, graph.usage(example).tables),
            lacks=lacking.get(question_id(example)),
            labels=[searchable(example.question)],
            words=searchable(example.query),
        )
        for id, example in graph.examples.items()
    ]
