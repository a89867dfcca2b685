"""What a brief prints, made when the index is, so that serving one reads neither the ontology nor any SQL."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from evo.graph.graph import Graph
from evo.graph.rulebook import HouseRule, house_rules
from evo.ontology.authorship import Lock
from evo.ontology.names import Column, Table
from evo.ontology.nodes import BINDING, Constraint, Evidence
from evo.search.index import ExampleCard, RuleCard
from evo.search.postings import Lists
from evo.sql.knowledge import knowledge
from evo.sql.reader import analyze, analyze_expression
from evo.sql.write import literal
from evo.workspace.workload import question_id

MAX_CODES, MAX_CODES_LENGTH = 12, 110


class Cards(NamedTuple):
    rules: list[RuleCard]
    examples: list[ExampleCard]
    # An element is something that a verified query shows: a table, a join, a condition, a constant, or a rule.
    example_elements: Lists
    element_tables: Lists
    term_meanings: list[int]


def cards(
    graph: Graph,
    lock: Lock,
    source_at: Mapping[str, int],
    table_at: Mapping[Table, int],
    column_at: Mapping[Column, int],
    term_at: Mapping[str, int],
) -> Cards:
    examples = list(graph.examples.values())
    elements: dict[tuple[str, str], int] = {}
    element_tables: list[list[int]] = []

    def element(source: str, key: str, tables: Iterable[Table]) -> int:
        if (source, key) not in elements:
            elements[source, key] = len(elements)
            element_tables.append(sorted(table_at[table] for table in set(tables) if table in table_at))
        return elements[source, key]

    shown: list[list[int]] = []
    for example in examples:
        analysis, source = analyze(example.query, graph.catalog(example.source)), example.source
        known = knowledge(analysis, example.question).values()
        # A constant such as that of a rounding may come again with any table.
        own = [element(source, each.key, each.tables if each.kind != "constant" else ()) for each in known]
        own += [element(source, f"table {table}", [table]) for table in analysis.tables]
        own += [element(source, f"join {a} {b}", [a.table, b.table]) for a, b in analysis.usage.joins]
        shown.append(own)

    rules = list(house_rules(graph, lock))
    position = {(example.source, question_id(example)): at for at, example in enumerate(examples)}
    notes: list[list[str]] = [[] for _ in examples]
    rule_cards = []
    for rule in rules:
        card = _rule_card(rule, source_at, table_at, column_at, term_at)
        keys = (key for part in rule.parts for key in _shows(graph, rule.source, part.sql, part.table))
        card["covers"] = sorted({elements[rule.source, key] for key in keys if (rule.source, key) in elements})
        if mined := rule.node.mined:
            about = [*rule.tables[:1], *(part.table for part in rule.parts if part.table)]
            card["element"] = element(rule.source, f"rule {rule.node.id}", about)
            for at in (position[rule.source, id] for id in mined.shown_by if (rule.source, id) in position):
                shown[at].append(card["element"])
            for at in (position[rule.source, id] for id in mined.against if (rule.source, id) in position):
                if rule.kind in BINDING:
                    notes[at].append(rule.sql)
        rule_cards.append(card)

    return Cards(
        rule_cards,
        [_example_card(example, lacking) for example, lacking in zip(examples, notes)],
        Lists.of(sorted(set(own)) for own in shown),
        Lists.of(element_tables),
        _meanings(graph, rules, term_at),
    )


def shown_codes(codes: Sequence[Any]) -> list[Any]:
    """A column's codes, if they are few and short enough to stand beside its name."""
    length = sum(len(str(code)) + len("'', ") for code in codes)
    return list(codes) if len(codes) <= MAX_CODES and length <= MAX_CODES_LENGTH else []


def column_card(label: str, type: str, codes: Sequence[Any], dialect: str) -> str:
    """A column as a brief shows it in full."""
    card = f"{label} {type[:30]}" if type else label
    return f"{card} ({', '.join([literal(code, dialect) for code in codes])})" if codes else card


def _shows(graph: Graph, source: str, sql: str, table: Table | None) -> list[str]:
    """The keys of the conditions, constants and idioms in a rule's SQL."""
    return list(knowledge(analyze_expression(sql, table, graph.catalog(source)))) if source else []


def _keys(graph: Graph, rule: HouseRule) -> list[str]:
    parts = rule.parts if rule.source else ()  # A rule has no source once its table is dropped.
    return [f"{rule.source} {analyze_expression(p.sql, p.table, graph.catalog(rule.source)).key}" for p in parts]


def _meanings(graph: Graph, rules: list[HouseRule], terms: Iterable[str]) -> list[int]:
    """For each term, a number for its SQL or its column. It is 0 for a term with neither, such as a passage."""
    meanings: dict[str, Column | str] = dict(graph.columns.by_term)
    meanings |= {rule.node.id: ascii(sorted(_keys(graph, rule)) or rule.sql) for rule in rules}
    meanings |= {term: column for column, term in graph.columns.terms.items()}
    numbers: dict[Column | str | None, int] = {None: 0}
    return [numbers.setdefault(meanings.get(term), len(numbers)) for term in terms]


def _rule_card(
    rule: HouseRule,
    source_at: Mapping[str, int],
    table_at: Mapping[Table, int],
    column_at: Mapping[Column, int],
    term_at: Mapping[str, int],
) -> RuleCard:
    return {
        "json": rule.as_json(),
        "parts": [(part.sql, list(part.table) if part.table else None) for part in rule.parts],
        "covers": [],
        "kind": rule.kind,
        "source": source_at.get(rule.source),
        "tables": [table_at[table] for table in rule.tables if table in table_at],
        "columns": [column_at[column] for column in rule.columns if column in column_at],
        "terms": [term_at[term] for term in rule.terms if term in term_at],
        "when": list(rule.node.when) if isinstance(rule.node, Constraint) else [],
        "passage": rule.passage,
        "conflicts": list(rule.conflicts),
    }


def _example_card(example: Evidence, lacking: list[str]) -> ExampleCard:
    question = " ".join(example.question.split())
    card: ExampleCard = {"id": example.id, "source": example.source, "question": question, "sql": example.query.strip()}
    if lacking:
        card["lacks"] = lacking
    return card
