"""Terms, joins and evidence, in the words of `resolve`."""

from collections.abc import Iterable

from evo.graph.conventions import conventions
from evo.graph.describe import Describer, Line
from evo.graph.graph import Graph
from evo.graph.paths import Edge
from evo.ontology.codec import encode
from evo.ontology.names import Table
from evo.ontology.nodes import Constraint, Node, Term
from evo.review.fields import shown
from evo.review.report.shown import Json, table_ids, without_empty
from evo.review.report.words import searchable
from evo.search.resolution import surrounding_rules
from evo.sql.usage import Usage, merged
from evo.sql.write import quote_table
from evo.workspace.revision import Revision

MAX_CODES = 50
_TO_AGENTS = " Call read for its text."
_OF_INPUTS = ("unit", "caveat", "not_additive")  # The rules of a column that are told with what is computed from it.


def described(graph: Graph, revision: Revision, labels: dict[str, list[str]], metrics: dict[str, Json]) -> list[Json]:
    describe = Describer(graph, question="", max_codes=MAX_CODES, with_evidence=False)
    tables = {term.id: table for table, term in graph.table_terms.items()}
    columns = {term.id: column for column, term in graph.column_terms.items()}
    rules_around: dict[Table, list[str]] = {}

    def around(table: Table) -> list[str]:
        if table not in rules_around:
            blocks = surrounding_rules(describe, Usage(tables=(table,)), set())
            rules_around[table] = _rule_ids([line for block in blocks for line in block])
        return rules_around[table]

    entries = []
    for term in graph.terms.values():
        lines = describe.node(term)[1:]
        used = merged(line.used for line in lines if not line.aside)
        homes = graph.tables_of([term.id])
        metric, place = metrics.get(term.id, {}), revision.locations[term.key]
        rules = [*metric.get("rules", ()), *_rule_ids(lines), *(id for table in homes for id in around(table))]
        if term.id not in columns and term.id not in tables:
            read = (graph.column_terms[column].id for column in used.columns if column in graph.column_terms)
            rules += [rule.id for id in read for rule in graph.constraints_of(id) if rule.kind in _OF_INPUTS]
        rules += [rule.id for rule in conventions(graph, used, [term.id])]
        facts = [line for line in lines if _is_a_fact(line)]
        values = " ".join(value for line in lines for _, value in line.used.values)
        entry = without_empty(
            id=term.id,
            name=term.name,
            kind=term.kind,
            aliases=term.aliases,
            definition=term.definition,
            place=f"{place.file}:{place.line}",
            formula=term.formula,
            facts=[line.text for line in facts if line.used.tables or line.used.columns],
            notes=[
                line.text.removesuffix(_TO_AGENTS) for line in facts if not line.used.tables and not line.used.columns
            ],
            metric=metric,
            rules=_each_once(graph, [id for id in rules if _is_a_rule(graph, id)]),
            parts=[id for id in (*graph.formulas.get(term.id, ()), *term.members) if id in graph.terms],
            related=list(dict.fromkeys(link.term for link in graph.links_of(term.id) if not link.relation.join)),
            tables=metric.get("tables") or table_ids(graph, homes),
            evidence=_cited(graph, term),
            labels=labels.get(term.id),
            words=searchable(term.definition, values),
        )
        if table := tables.get(term.id):
            entry["table"] = quote_table(table, graph.dialect(table.source))
            entry["order"] = graph.catalog(table.source).columns.get(table, ())
        elif column := columns.get(term.id):
            entry |= {"column": column.name, "type": graph.type_of(column)}
        entries.append(entry)
    return _in_stored_order(entries)


def _in_stored_order(entries: list[Json]) -> list[Json]:
    """The entries with each table's columns in the order of the database."""
    places = {(entry["id"], name): at for entry in entries for at, name in enumerate(entry.pop("order", ()))}
    return sorted(entries, key=lambda entry: places.get((entry.get("tables", [""])[0], entry.get("column")), -1))


def _rule_ids(lines: list[Line]) -> list[str]:
    return [node.id for line in lines for node in line.nodes if isinstance(node, Constraint)]


def _is_a_rule(graph: Graph, id: str) -> bool:
    """An observation is shown as a finding."""
    return id in graph.constraints and graph.constraints[id].kind != "observation"


def _each_once(graph: Graph, ids: list[str]) -> list[str]:
    """A metric and its table may require the same filter. The first to do so is shown."""
    first: dict[object, str] = {}
    for rule in (graph.constraints[id] for id in ids):
        is_a_filter = rule.kind == "required_filter"
        first.setdefault((rule.filter, graph.filter_table(rule), rule.via) if is_a_filter else rule.id, rule.id)
    return list(first.values())


def _is_a_fact(line: Line) -> bool:
    """The page lists rules, joins, columns and parts itself, with links and no limit."""
    return (
        not line.edges and not _rule_ids([line]) and not line.text.startswith(("Columns: ", "Formula: ", "Members: "))
    )


def _cited(graph: Graph, term: Term) -> list[str]:
    return _shown_evidence(graph, (term, *graph.mappings_of(term.id), *graph.constraints_of(term.id)))


def _shown_evidence(graph: Graph, nodes: Iterable[Node]) -> list[str]:
    ids = dict.fromkeys(id for node in nodes for id in getattr(node, "evidence", ()))
    return [id for id in ids if id in graph.evidence and id not in graph.examples]


def joins(graph: Graph) -> list[Json]:
    return [
        {
            "sql": edge.condition(graph.dialect(edge.from_table.source)),
            "note": " ".join(dict.fromkeys(relation.statement for relation in edge.relations if relation.statement)),
            "ends": [_end(graph, edge, is_from=True), _end(graph, edge, is_from=False)],
            "evidence": _shown_evidence(graph, edge.relations),
        }
        for edge in graph.edges
    ]


def _end(graph: Graph, edge: Edge, is_from: bool) -> Json:
    """A join as it is seen from one of its tables."""
    table, names = (edge.from_table, edge.from_columns) if is_from else (edge.to_table, edge.to_columns)
    cardinality = edge.cardinality.split("_")
    columns = (graph.column_terms.get(table.column(name)) for name in names)
    return without_empty(
        name=quote_table(table, graph.dialect(table.source)),
        table=next(iter(table_ids(graph, [table])), None),
        columns=[term.id for term in columns if term],
        cardinality=" ".join(cardinality if is_from else reversed(cardinality)),
        repeats=graph.join_repeats(edge, table),
    )


def evidence(graph: Graph) -> dict[str, Json]:
    return {
        id: without_empty(
            query=node.query,
            expect=shown(encode(node.expect)),
            observed=None if node.observed is None else shown(node.observed),
        )
        for id, node in graph.evidence.items()
        if id not in graph.examples
    }
