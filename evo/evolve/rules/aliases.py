"""Aliases, from words that the ontology lacks and that keep coming with the same column."""

from collections import Counter, defaultdict
from dataclasses import replace

from evo.evolve.evolver import Case, Signature
from evo.ontology.names import Column
from evo.ontology.patch import Patch
from evo.sources.usage import usage
from evo.tools.ranking.text import stems, words


def unknown_words(case: Case) -> Signature:
    failed = tuple(outcome for outcome in case.grounded if outcome.mark.missing.columns)
    return Signature("unknown_words", "Questions use words that lead to none of the columns that they need.", failed)


def add_aliases(case: Case, signature: Signature) -> Patch:
    graph = case.served.graph
    known = {stem for term in graph.terms.values() for name in (term.name, *term.aliases) for stem in stems(name)}
    asked: Counter[str] = Counter()
    together: dict[str, Counter[Column]] = defaultdict(Counter)
    for question in (outcome.question for outcome in case.grounded):
        used, quoted = usage(question.sql, graph.catalog(question.source)), stems(question.sql)
        for word in sorted({w.folded for w in words(question.question) if w.stem not in known and not w.is_filler}):
            if word.isalpha() and stems(word)[0] not in quoted:
                asked[word] += 1
                together[word].update(used.columns)
    missed = {column for outcome in signature.outcomes for column in outcome.mark.missing.columns}
    terms = {}
    for word, columns in sorted(together.items()):
        always = [column for column, count in columns.items() if count == asked[word] >= 3]
        if len(always) == 1 and always[0] in missed and (term := graph.column_terms.get(always[0])):
            term = terms.get(term.id, term)
            terms[term.id] = replace(term, aliases=(*term.aliases, word))
    return Patch.put(case.revision.ontology, terms.values())
