"""Concepts from the words of `build` questions, never from their SQL or their answers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evo.evidence.trial import expression_trial
from evo.ontology.names import Role, Table, make_id, part_id
from evo.ontology.nodes import Evidence, Mapping, Node, Term, TermKind
from evo.ontology.ontology import Ontology
from evo.sources.profile import STAND_INS
from evo.sources.source import Source
from evo.sql.write import literal, quote
from evo.text.identifiers import humanize, subject, words

Words = tuple[str, ...]
RECURS = 2  # A metric is written once this many questions ask for it.
MAX_WORDS = 5
_AGGREGATES = {"total": "SUM", "average": "AVG"}
_COUNTS = (("how", "many"), ("number", "of"))


@dataclass(frozen=True)
class Concept:
    id: str
    kind: TermKind
    name: str
    table: Table
    expression: str
    evidence: str = ""  # The code list that backs a filter.


# A phrase that would name a concept, the concept, and the words that tell it from others of the same phrase.
Candidate = tuple[Words, Concept, set[str]]


def concept_nodes(source: Source, ontology: Ontology, questions: Sequence[str]) -> Iterator[tuple[Concept, list[Node]]]:
    """Each filter or metric that the questions ask for, with its nodes. `ontology` holds the tables just probed."""
    named: dict[Words, list[tuple[Concept, set[str]]]] = defaultdict(list)
    for phrase, concept, context in _candidates(source, ontology, {word for text in questions for word in words(text)}):
        named[phrase].append((concept, context))
    # In "the budget of an event", budget is the table, even if some events are of the type Budget.
    for term in ontology.all(Term).values():
        if term.kind == "entity":
            named.pop(words(term.name), None)
    asked: Counter[Concept] = Counter()
    for question in questions:
        asked.update(_concepts_in(words(question), named))
    for concept, count in asked.items():
        if (concept.kind == "filter" or count >= RECURS) and (nodes := _nodes(source, concept)):
            yield concept, nodes


def _concepts_in(question: Words, named: dict[Words, list[tuple[Concept, set[str]]]]) -> Iterator[Concept]:
    """The concept of each phrase in a question that can mean only one."""
    phrases = (question[start : start + size] for start in range(len(question)) for size in range(1, MAX_WORDS + 1))
    for phrase in dict.fromkeys(phrases):
        options = named.get(phrase, [])
        other_words = set(question) - set(phrase)
        fitting = [concept for concept, context in options if context & other_words]
        if len(fitting) == 1:
            yield fitting[0]
        elif len(options) == 1 and options[0][0].kind == "metric":
            yield options[0][0]


def _candidates(source: Source, ontology: Ontology, said: set[str]) -> Iterator[Candidate]:
    """The concepts whose phrases hold only words that some question has `said`."""
    terms = ontology.all(Term)
    for mapping in ontology.all(Mapping).values():
        if mapping.source != source.name or mapping.expression or mapping.term not in terms:
            continue
        term = terms[mapping.term]
        if term.kind == "entity" and said.issuperset(subject(mapping.table)):
            yield from _row_counts(term, mapping.place)
        is_said = term.kind == "measure" and said.issuperset(words(term.name))
        if is_said and not ontology.get(part_id(term.id, Role.NUMBERS_AS_TEXT)):
            yield from _aggregates(term, mapping, source.dialect)
        codes = ontology.get(part_id(term.id, Role.CODES))
        if isinstance(codes, Evidence):
            yield from _code_filters(term, mapping, codes, said, source.dialect)


def _row_counts(entity: Term, table: Table) -> Iterator[Candidate]:
    about = subject(table.name)
    concept = Concept(f"{entity.id}:count", "metric", f"{humanize(' '.join(about))} count", table, "COUNT(*)")
    for opening in _COUNTS:
        yield (*opening, *about), concept, set()


def _aggregates(measure: Term, mapping: Mapping, dialect: str) -> Iterator[Candidate]:
    about, name = subject(mapping.table), measure.name.lower()
    if set(about).isdisjoint(words(measure.name)):
        name = f"{' '.join(about)} {name}"
    for word, function in _AGGREGATES.items():
        if word not in words(measure.name):
            expression = f"{function}({quote(mapping.column, dialect)})"
            concept = Concept(f"{measure.id}:{word}", "metric", humanize(f"{word} {name}"), mapping.place, expression)
            yield (word, *words(measure.name)), concept, set(about)


def _code_filters(term: Term, mapping: Mapping, codes: Evidence, said: set[str], dialect: str) -> Iterator[Candidate]:
    values = (*codes.expect.codes, *codes.expect.contains)
    if len(values) < 2:
        return
    about = subject(mapping.table)
    for value in values:
        is_said = isinstance(value, str) and said.issuperset(words(value))
        if is_said and len(value) > 2 and value.lower() not in STAND_INS and not value[0].isdigit():
            name = f"{humanize(' '.join(about))} with {term.name.lower()} {value.strip()}"
            expression = f"{quote(mapping.column, dialect)} = {literal(value, dialect)}"
            concept = Concept(f"{term.id}:is.{make_id(value)}", "filter", name, mapping.place, expression, codes.id)
            yield words(value), concept, {*about, *words(term.name)}


def _nodes(source: Source, concept: Concept) -> list[Node]:
    """The concept's term, its mapping and any new evidence. Empty if its SQL does not run."""
    table, new_evidence = concept.table, []
    if not concept.evidence:
        trial = expression_trial(concept.expression, table, source.catalog)
        if not trial.run(source).holds:
            return []
        new_evidence.append(trial.as_evidence(concept.id))
    mapping = Mapping(
        id=part_id(concept.id, Role.SQL),
        term=concept.id,
        source=source.name,
        catalog=table.catalog,
        schema=table.schema,
        table=table.name,
        expression=concept.expression,
        evidence=(concept.evidence or new_evidence[0].id,),
    )
    return [Term(id=concept.id, kind=concept.kind, name=concept.name), mapping, *new_evidence]
