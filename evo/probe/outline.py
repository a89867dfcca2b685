"""Tables as a prompt shows them: what the probe found, in a line for each column."""

from collections.abc import Sequence

from evo.graph.graph import Graph
from evo.graph.served import Served
from evo.ontology.names import Column, Table
from evo.ontology.nodes import Mapping, Term
from evo.probe.json_keys import json_keys

MAX_COLUMNS, MAX_CODES = 150, 20


def outline(
    served: Served, tables: Sequence[Table], *, probed_only: bool = False, samples: dict[Column, str] | None = None
) -> str:
    """The text that describes these tables to a model. `samples` says what columns with no code list hold.

    With `probed_only`, what rounds have added is left out, so that the same data gives the same text.
    """
    graph, lock, keys = served.graph, served.revision.lock, json_keys(served, tables)

    def is_shown(id: str) -> bool:
        return not probed_only or lock.creator(("content", id)) != "round"

    def facts_about(term: Term) -> list[str]:
        writers = lock.writers(term) if probed_only else {}
        facts = []
        if term.definition and writers.get("definition") != "round":
            facts.append(term.definition)
        if term.aliases and writers.get("aliases") != "round":
            facts.append(f"aliases: {', '.join(term.aliases)}")
        for link in graph.links_of(term.id):
            if link.relation.from_ == term.id and link.relation.statement and is_shown(link.relation.id):
                facts.append(link.relation.statement)
        for constraint in graph.constraints_of(term.id):
            if is_shown(constraint.id):
                facts.append(f"{constraint.kind} `{constraint.id}`: {constraint.statement}")
        return facts

    lines = []
    for table in tables:
        entity = graph.table_terms.get(table)
        if not entity:
            continue
        lines.append("; ".join([f"Table {table} of source {table.source} (id `{entity.id}`)", *facts_about(entity)]))
        names = graph.catalog(table.source).columns.get(table, ())
        for name in names[:MAX_COLUMNS]:
            column = table.column(name)
            if term := graph.column_terms.get(column):
                mapping = graph.mappings_of(term.id)[0]
                if column in keys:
                    values = ["personal", keys[column]] if mapping.personal else [keys[column]]
                else:
                    values = _facts_about_values(graph, mapping, (samples or {}).get(column, ""))
                lines.append("; ".join([f"  {name} {mapping.type} (id `{term.id}`)", *values, *facts_about(term)]))
        if len(names) > MAX_COLUMNS:
            lines.append(f"  Left out: {len(names) - MAX_COLUMNS} more columns.")
        for edge in graph.edges_at.get(table, ()):
            if edge.from_table == table and is_shown(edge.relation.id):
                lines.append(f"  joins {edge.condition(graph.dialect(table.source))}")
    return "\n".join(lines)


def _facts_about_values(graph: Graph, mapping: Mapping, sample: str) -> list[str]:
    expectations = [graph.expected(graph.evidence[id]) for id in mapping.evidence if id in graph.evidence]
    codes = [code for expect in expectations for code in (*expect.codes, *expect.contains)][:MAX_CODES]
    facts = []
    if codes:
        facts.append(f"values {', '.join(map(repr, codes))}")
    if mapping.personal:
        facts.append("personal")
    if sample and not codes:
        facts.append(sample)
    return facts
