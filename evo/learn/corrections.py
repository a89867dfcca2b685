"""A correction as nodes: SQL as a verified query, and words as a rule on the terms that they concern.

One that is at odds with what the team has already becomes a draft, which names what it contradicts.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from evo.checks.query import CheckedQuery
from evo.checks.warnings import warnings
from evo.errors import EvoError
from evo.evidence.proposed import proposed_nodes
from evo.graph.requirements import table_filters
from evo.graph.rulebook import HouseRule, house_rules
from evo.graph.served import Served
from evo.learn.rule import quoted
from evo.ontology.names import Column, Table, make_id, part_id, slug
from evo.ontology.nodes import ENFORCED, Constraint, Evidence, Live, Node, Term
from evo.privacy.feedback_text import personal_in_sql, personal_in_words
from evo.privacy.leaks import Privacy
from evo.search.known_words import read
from evo.search.search import browse
from evo.sql.analysis import Analysis
from evo.sql.knowledge import knowledge
from evo.sql.reader import analyze, analyze_expression
from evo.text.numbers import numbers_in
from evo.text.sql_or_words import is_meant_as_sql
from evo.text.words import stems
from evo.workspace.feedback_log import Correction
from evo.workspace.workload import squeeze

_RULE_CHECKS = ("missing_filter", "join_condition", "wrong_table", "not_additive")
MAX_TERMS = 4


class CorrectionReader:
    """Turns corrections into nodes for one revision. Each is also set against those that were read before it."""

    def __init__(self, served: Served) -> None:
        self._served, self._graph = served, served.graph
        self._answers: dict[tuple[str, str], Node] = {
            (example.source, squeeze(example.question)): example for example in self._graph.examples.values()
        }
        self._conventions = [rule for rule in self._graph.constraints.values() if rule.live]
        self._privacy = Privacy(served.revision, served.sources)

    def nodes(self, correction: Correction) -> list[Node]:
        """The correction's own node, and then any that it needs. Raises if it cannot be used."""
        if correction.source not in self._served.sources:
            raise EvoError(f"It is for `{correction.source}`, which is not a source here.")
        self._refuse_personal(correction)
        if correction.proposed:
            head, *parts = proposed_nodes(correction, self._served)
            contradicted = list(self._against_proposal(head))
        elif is_meant_as_sql(correction.text):
            head, parts = self._example(correction), []
            contradicted = list(self._against_sql(correction))
        else:
            head, *parts = self._rule_in_words(correction)
            assert isinstance(head, Constraint)
            contradicted = list(self._against_words(correction.text, head))
        asked = correction.source, squeeze(correction.question)
        resting = tuple(question.id for question in self._served.revision.questions if question.identity == asked)
        head = replace(head, rests_on=resting)
        if contradicted:
            ids = tuple(dict.fromkeys(contradicted))
            return [as_draft(head, f"It may contradict {', '.join(ids)}.", ids), *parts]
        if isinstance(head, Evidence):
            self._answers[asked] = head
        elif isinstance(head, Constraint) and head.kind == "convention":
            self._conventions.append(head)
        return [head, *parts]

    @cached_property
    def _rules(self) -> list[HouseRule]:
        return [rule for rule in house_rules(self._graph, self._served.revision.lock) if rule.kind != "note"]

    def _refuse_personal(self, correction: Correction) -> None:
        source, proposed = self._served.sources[correction.source], correction.proposed
        prose, queries = [correction.question], []
        if proposed:
            prose.append(proposed.name)
            nodes = proposed_nodes(correction, self._served)
            queries += [node.query for node in nodes if isinstance(node, Evidence)]
        elif is_meant_as_sql(correction.text):
            queries.append(correction.text)
        else:
            prose.append(correction.text)
        reasons = [personal_in_words(" . ".join(prose), source, self._privacy)]
        reasons += [personal_in_sql(query, source, self._privacy) for query in queries]
        if reason := next(filter(None, reasons), ""):
            raise EvoError(reason)

    def _example(self, correction: Correction) -> Evidence:
        self._served.query(correction.source, correction.text, 1)
        return Evidence(
            id=correction.node_id,
            kind="example",
            source=correction.source,
            question=correction.question,
            query=correction.text,
            live=Live(kind="correction"),
        )

    def _against_sql(self, correction: Correction) -> Iterator[str]:
        """The ids of the rules that the SQL breaks, of the words that it reads otherwise, and of another answer."""
        query = CheckedQuery(self._served, correction.source, correction.text)
        yield from (warning["node"] for warning in warnings(query, _RULE_CHECKS))
        known = knowledge(query.analysis).keys()
        for rule in self._words_said(correction.source, correction.question):
            meaning = self._meaning(rule)
            has_its_columns = set(meaning.columns) <= set(query.analysis.columns)
            if not has_its_columns or not knowledge(meaning).keys() <= known:
                yield rule.node.id
        earlier = self._answers.get((correction.source, squeeze(correction.question)))
        if isinstance(earlier, Evidence) and analyze(earlier.query, query.catalog).key != query.analysis.key:
            yield earlier.id

    def _rule_in_words(self, correction: Correction) -> list[Node]:
        """A convention. A word that nothing yet knows gets a term, by which a brief finds the convention."""
        brief = browse(self._served, f"{correction.question} {correction.text}")
        new_terms = [
            Term(id=part_id(make_id(correction.source), f"word.{slug(word)}"), kind="concept", name=word)
            for word in self._explained_words(correction)
        ]
        words = [
            *(term.id for term in new_terms),
            *(rule.node.id for rule in self._words_said(correction.source, correction.text)),
            *(term.id for term in self._concepts_said(correction.question)),
        ]
        # The narrower its terms, the fewer briefs a rule is in: words, else columns, else the likeliest table.
        tables = [table for table in brief.listed.tables if table.source == correction.source]
        columns = (column for column in self._graph.column_terms if column.table in tables)
        named = [self._graph.column_terms[column].id for column in columns if _names(correction.text, column)]
        asked = [rule.node.id for rule in self._words_said(correction.source, correction.question)]
        likeliest = [self._graph.table_terms[table].id for table in tables[:1] if table in self._graph.table_terms]
        concerned = list(dict.fromkeys(words or named or asked or likeliest))
        if not concerned:
            raise EvoError("Nothing in the ontology fits its question, so there is nothing to put it on.")
        rule = Constraint(
            id=correction.node_id,
            kind="convention",
            applies_to=tuple(concerned[:MAX_TERMS]),
            source=correction.source,
            statement=f"{' '.join(correction.text.split())} (A correction of {quoted(correction.question)})",
            live=Live(kind="correction"),
        )
        return [rule, *(term for term in new_terms if term.id in rule.applies_to)]

    def _explained_words(self, correction: Correction) -> list[str]:
        """The words of the question that nothing yet knows, and that the correction says too."""
        explained = set(stems(correction.text))
        unknown = (each.word for each in read(self._served, correction.question) if each.is_new)
        return list(dict.fromkeys(word.folded for word in unknown if word.may_be_jargon and word.stem in explained))

    def _against_words(self, text: str, convention: Constraint) -> Iterator[str]:
        """The ids of the rules that the words may contradict. Prose cannot be judged surely, so this leans to yes.

        Words on a term that has SQL always count, since `metric` would go on computing that SQL beside them.
        """
        gives_a_number = any(number.in_digits for number in numbers_in(text))
        for rule in (rule for rule in self._rules if rule.source == convention.source):
            names_a_column = any(_names(text, column) for column in self._meaning(rule).columns)
            if isinstance(rule.node, Term):
                is_at_odds = rule.node.id in convention.applies_to
            elif rule.kind == "table":
                is_at_odds = any(_names(text, copy) for copy in rule.tables[1:])
            else:
                is_at_odds = names_a_column and (rule.kind in ENFORCED or (rule.kind == "unit" and gives_a_number))
            if is_at_odds:
                yield rule.node.id
        words = {id for id in convention.applies_to if not self._graph.mappings_of(id)}
        yield from (other.id for other in self._conventions if not words.isdisjoint(other.applies_to))

    def _against_proposal(self, node: Node) -> Iterator[str]:
        """The ids of the words that have a proposed metric's name, or of the habits of a proposed rule's columns."""
        if isinstance(node, Term):
            yield from (rule.node.id for rule in self._rules if stems(node.name) in map(stems, _names_of(rule)))
        elif isinstance(node, Constraint) and (table := self._graph.filter_table(node)):
            tested = set(analyze_expression(node.filter, table, self._graph.catalog(table.source)).columns)
            for habit, _ in table_filters(self._graph, table):
                if not tested.isdisjoint(self._graph.usage(habit).columns):
                    yield habit.id

    def _words_said(self, source: str, text: str) -> list[HouseRule]:
        """The rules that define a word which the text says."""
        own = (rule for rule in self._rules if rule.source == source)
        return [rule for rule in own if any(_says(text, name) for name in _names_of(rule))]

    def _concepts_said(self, text: str) -> list[Term]:
        concepts = (term for term in self._graph.terms.values() if term.kind == "concept")
        return [term for term in concepts if not self._graph.mappings_of(term.id) and _says(text, term.name)]

    def _meaning(self, rule: HouseRule) -> Analysis:
        """Of a rule's own SQL, without the filters that a metric carries."""
        if not rule.parts:
            return Analysis()
        return analyze_expression(rule.parts[0].sql, rule.parts[0].table, self._graph.catalog(rule.source))


def as_draft(node: Node, doubt: str, contradicts: Sequence[str] = ()) -> Node:
    assert node.live
    return replace(node, status="draft", live=replace(node.live, doubt=doubt, contradicts=tuple(contradicts)))


def _names_of(rule: HouseRule) -> tuple[str, ...]:
    return (rule.node.name, *rule.node.aliases) if isinstance(rule.node, Term) else ()


def _says(text: str, phrase: str) -> bool:
    said, wanted = stems(text), stems(phrase)
    return bool(wanted) and any(said[start : start + len(wanted)] == wanted for start in range(len(said)))


def _names(text: str, stored: Column | Table) -> bool:
    """Whether a text has the very name of a column or a table."""
    return bool(re.search(rf"(?<!\w){re.escape(stored.name)}(?!\w)", text, re.IGNORECASE))
