"""From a question to a brief of the tables, joins, values, rules and verified queries that it needs."""

from dataclasses import replace

from evo.errors import EvoError
from evo.graph.served import Served
from evo.ontology.nodes import Evidence
from evo.ontology.weights import WEIGHTS
from evo.reply import Reply
from evo.search.brief import LONGEST, brief
from evo.search.choose import Scope, choose, scope_of, without_copies
from evo.search.examples import Cover, needed_elements
from evo.search.index import index_of
from evo.search.matches import Matches, asked_in, match, places_of
from evo.search.narrow import MAX_TABLES, Probabilities, likeliest, narrow
from evo.search.precedent import Precedent
from evo.search.rules_in_play import rules_in_play
from evo.search.shards import with_shards
from evo.search.skills import calling_words, pointers, skills_for, with_pointers
from evo.search.stored_values import Values
from evo.search.vectors import TermVectors
from evo.search.versions import with_versions
from evo.text.words import words

MAX_HITS = 40
KIN_LINE = 300  # Characters for what is said of one table's shards or versions.


def prepare(served: Served) -> None:
    """Load what browsing needs. Raises if the ontology is broken, or lacks the topic that is to be served."""
    _weights(served)
    _scope(served)
    stored_values(served)
    if served.config.embeddings:
        served.cached(TermVectors)


def warm(served: Served) -> list[str]:
    """Fill the caches under .evo/, so that a server need not. Returns a warning for what could not be made."""
    index_of(served)
    if served.config.embeddings:
        try:
            served.cached(TermVectors)
        except EvoError as error:
            return [f"No sentence vectors were made, and `browse` needs them. {error}"]
    return []


def stored_values(served: Served) -> Values:
    return served.cached(_open_values)


def _open_values(served: Served) -> Values:
    return Values(served.workspace, served.config)


def similar_examples(served: Served, question: str, count: int) -> list[Evidence]:
    """The verified queries whose questions share most words with this one, nearest first."""
    index = index_of(served)
    places = places_of(index, asked_in(words(question)))
    nearest = Precedent(index, places, _scope(served).tables).ranked[:count]
    return [served.graph.examples[index.examples[example]["id"]] for example in nearest]


def browse(
    served: Served, query: str, kind: str | None = None, n: int = 8, topic: str | None = None, spare: int = 0
) -> Reply:
    """`spare` is the number of characters that the caller may add to the brief."""
    index, scope = index_of(served), _scope(served, topic)
    skills = [] if kind else skills_for(served, query)
    spare += len(pointers(skills))
    matches, precedent, probabilities = weigh(served, query, topic)
    choice = choose(index, matches, probabilities, scope, kind, min(int(n), MAX_HITS))
    needed = needed_elements(index, precedent, probabilities)
    rules = rules_in_play(index, query, choice, probabilities, needed)

    def written(kin: int) -> tuple[Reply, int]:
        """The reply with room for `kin` characters about shards and versions, and how many those take."""
        cover = Cover(index, precedent, probabilities, needed)
        plain = brief(index, matches, probabilities, choice, rules, cover, spare + kin, calling_words(skills))
        whole = with_shards(served, query, with_versions(served, plain))
        return whole, len(whole.text) - len(plain.text)

    likely = index.standing_for_others.intersection(likeliest(probabilities.tables, MAX_TABLES))
    reply, taken = written(KIN_LINE * len(likely))
    if taken and len(reply.text) + spare > LONGEST:
        reply, _ = written(taken)
    return with_pointers(reply, skills)


def weigh(served: Served, query: str, topic: str | None = None) -> tuple[Matches, Precedent, Probabilities]:
    index, weights, scope = index_of(served), _weights(served), _scope(served, topic)
    matches = match(index, stored_values(served), query, weights)
    if served.config.embeddings:
        matches = replace(matches, similar=(served.cached(TermVectors).similar(matches.asked),))
    precedent = Precedent(index, matches.exact, scope.tables)
    return matches, precedent, narrow(index, matches, precedent, weights, without_copies(index, matches, scope.tables))


def _weights(served: Served) -> dict[str, float]:
    return {name.removeprefix("browse."): served.setting(name) for name in WEIGHTS}


def _scope(served: Served, topic: str | None = None) -> Scope:
    return served.cached(_scope_of_topics, *(name for name in (served.topic, topic) if name))


def _scope_of_topics(served: Served, *topics: str) -> Scope:
    return scope_of(index_of(served), list(topics))
