"""Attribute, the second step of a round: name the one layer whose change would mend a signature."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evo.checks.rules import switches
from evo.evaluate.scorer import Outcome
from evo.evolve.case import Case
from evo.evolve.diagnose import Signature
from evo.evolve.mined_rules import mined_rules, mined_text, passages_cited, tables_of_rule
from evo.ontology.defaults import SETTINGS
from evo.ontology.names import Table
from evo.ontology.nodes import (
    Constraint,
    Description,
    Field,
    Layer,
    Mapping,
    Node,
    RelationType,
    SavedQuery,
    Skill,
    Term,
)
from evo.probe.excerpts import excerpts
from evo.probe.model_patch import as_yaml
from evo.probe.outline import outline
from evo.probe.ungated import GATED_KINDS
from evo.sql.reader import usage
from evo.workspace.workload import Question

MAX_TABLES, MAX_NODES, MAX_RIGHT = 12, 60, 8


@dataclass(frozen=True)
class Attribution:
    signature: Signature
    layer: Layer
    hypothesis: str  # The change, and the effect expected of it.
    plan: Any = None  # The evolver's own note to its `patch` step.


def nodes_in_play(case: Case, signature: Signature) -> dict[str, Any]:
    """The prompt values that describe each layer, limited to the tables that a signature's questions read."""
    graph, ontology = case.served.graph, case.revision.ontology
    tables = _tables_in_play(case, signature.outcomes)
    mappings = [mapping for table in tables for mapping in graph.mappings_at.get(table, ())]
    held_back = [mapping for mapping in ontology.active(Mapping).values() if mapping.term in graph.held_back]
    shown = [mapping for mapping in held_back if graph.held_back[mapping.term].status == "draft"]
    mappings += [mapping for mapping in shown if graph.table_of(mapping) in tables]
    terms = {mapping.term for mapping in mappings}
    formulas = [graph.terms[id] for id, parts in graph.formulas.items() if not terms.isdisjoint(parts)]
    terms |= {term.id for term in formulas}

    rules = _rules_on(case, terms | {mapping.id for mapping in mappings}, {table.source for table in tables})
    relations = [
        relation
        for relation in graph.relations.values()
        if not relation.join and (relation.from_ in terms or relation.to in terms)
    ]
    concepts: dict[str, Node] = {term.id: term for term in formulas}
    for mapping in mappings:
        term = ontology.all(Term)[mapping.term]
        if mapping.expression and not term.mined:
            concepts[mapping.term] = term
            concepts[mapping.id] = mapping
    return rules_and_documents(case, signature.outcomes) | {
        "tables": outline(case.served, tables),
        "rules": _listed(rules, relations),
        "concepts": _listed(list(concepts.values())),
        "schema": as_yaml([*ontology.all(RelationType).values(), *ontology.all(Field).values()]),
        "tools": as_yaml([*ontology.all(Description).values(), *ontology.all(SavedQuery).values()]),
        "skills": as_yaml(list(ontology.all(Skill).values())),
        "settings": [(name, ontology.setting(name), meaning) for name, meaning in _meanings_of_settings().items()],
        "right": _answered_right(case, tables)[:MAX_RIGHT],
    }


def rules_and_documents(case: Case, outcomes: Sequence[Outcome]) -> dict[str, str]:
    """The prompt values that give the mined rules and the passages that bear on these runs."""
    tables = _tables_in_play(case, outcomes)
    rules = mined_rules(case.served, tables)
    questions = [outcome.question.question for outcome in outcomes]
    return {
        "mined": mined_text(case.served, rules, tables),
        "passages": excerpts(case.served, tables, questions, passages_cited(case.served, rules)),
    }


def _tables_in_play(case: Case, outcomes: Sequence[Outcome]) -> list[Table]:
    """The tables that these runs read. With none, any tables, and first those that have mined rules."""
    tables = [table for outcome in outcomes for table in _tables(case, outcome)]
    if not tables:
        known = case.served.graph.table_terms
        ruled = [table for rule in mined_rules(case.served, known) for table in sorted(tables_of_rule(rule))]
        tables = [*ruled, *known]
    return list(dict.fromkeys(tables))[:MAX_TABLES]


def _listed(*groups: Sequence[Node]) -> str:
    """The first nodes of each group as YAML, and how many were cut."""
    text = as_yaml([node for group in groups for node in group[:MAX_NODES]])
    left_out = sum(len(group[MAX_NODES:]) for group in groups)
    return f"{text}\nLeft out: {left_out} more." if left_out else text


def _rules_on(case: Case, targets: set[str], sources: set[str]) -> list[Constraint]:
    """The active and draft rules on these terms and mappings, and the constraints on these whole sources."""
    rules = []
    for rule in case.revision.ontology.all(Constraint).values():
        if rule.applies_to:
            is_relevant = rule.kind in GATED_KINDS and not targets.isdisjoint(rule.applies_to)
        else:
            is_relevant = rule.source in sources
        if is_relevant and rule.status != "rejected":
            rules.append(rule)
    return rules


def _answered_right(case: Case, tables: list[Table]) -> list[Question]:
    """Questions on these tables that the backbone gets right, and that a new rule must not break.

    There is one for each set of tables, so that a few questions show as many exceptions as they can.
    """
    by_tables = {}
    for outcome in case.outcomes:
        if outcome.mark.score == 1 and outcome.question.sql:
            by_tables[frozenset(_tables(case, outcome))] = outcome.question
    return [question for read, question in by_tables.items() if not read.isdisjoint(tables)]


def _tables(case: Case, outcome: Outcome) -> list[Table]:
    """The tables that a question's accepted SQL reads, and then those that the backbone's SQL reads."""
    source = outcome.question.source or outcome.trajectory.source
    queries = (sql for sql in (outcome.question.sql, outcome.trajectory.sql) if sql and source)
    return [table for sql in queries for table in usage(sql, case.served.graph.catalog(source)).tables]


def _meanings_of_settings() -> dict[str, str]:
    return {name: meaning for name, (_, meaning) in SETTINGS.items()} | switches()
