"""An ontology from questions alone. With no data there is no evidence, so only the schema layer can refuse a node."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from evo.agents.backbone import Adviser
from evo.agents.prompts import render
from evo.bench.cq4oe import terms_by_rules
from evo.evidence.admit import Admitted, admit
from evo.ontology.names import make_id
from evo.ontology.nodes import Field, Node, Relation, Term
from evo.ontology.patch import Patch
from evo.probe.model_patch import repair
from evo.sources.registry import Sources
from evo.text.identifiers import singular, words
from evo.text.words import fold, split
from evo.tools.tool import parameters
from evo.workspace.config import CONFIG
from evo.workspace.revision import Revision
from evo.workspace.yaml_text import FORMAT

_NAME = Field(id="name", of=("relations",), description="What the relation is called.")


def build_by_rules(questions: list[str], sources: Sources) -> Admitted:
    return _admitted([node for question in questions for node in _nodes_of_question(question)], sources)


def build_by_model(questions: list[str], sources: Sources, adviser: Adviser) -> Admitted:
    """The fullest of a model's replies. What is refused goes back to it for repair."""
    attempts: list[Admitted] = []

    def accept(reply: dict[str, Any]) -> None:
        attempts.append(_admitted(list(_nodes_of_reply(reply)), sources))
        if attempts[-1].refused:
            raise repair(attempts[-1].refused)

    def note_failure(why: str) -> None:
        if not attempts:
            attempts.append(
                replace(_admitted([], sources), refused=[("all", f"The model gave no usable reply. {why}")])
            )

    adviser.request(render("bench_ontology", questions=questions), "ontology", _reply_schema(), accept, note_failure)
    return max(reversed(attempts), key=lambda attempt: len(attempt.patch))


def _admitted(nodes: list[Node], sources: Sources) -> Admitted:
    empty = Revision({CONFIG: f"version: {FORMAT}\nsources: {{}}\n".encode()})
    return admit(empty, Patch.put(empty.ontology, [_NAME, *nodes]), "probe", sources)


def _nodes_of_question(question: str) -> Iterator[Node]:
    """Nouns are classes, two in a row are a kind of the second, and a verb links the nouns on either side of it."""
    roles = {word: role for role, word in terms_by_rules(question)}
    spoken = [fold(word) for word in split(question)]
    nouns = {place: singular(word) for place, word in enumerate(spoken) if roles.get(word) == "class"}
    yield from map(_concept, nouns.values())
    for first, second in pairwise(nouns):
        if second == first + 1:
            compound = f"{nouns[first]} {nouns[second]}"
            yield _concept(compound)
            yield _hierarchy(compound, nouns[second])
        for verb in spoken[first + 1 : second]:
            if roles.get(verb) == "property":
                yield _association(verb, nouns[first], nouns[second])


def _reply_schema() -> dict[str, Any]:
    name = {"type": "string", "minLength": 1}
    entries = {
        "classes": parameters(
            ["name"], name=name, definition={"type": "string"}, kind_of={"type": "array", "items": name}
        ),
        "relations": parameters(["name", "domain", "range"], name=name, domain=name, range=name),
        "attributes": parameters(["name", "domain"], name=name, domain=name),
    }
    return parameters(["classes"], **{key: {"type": "array", "items": entry} for key, entry in entries.items()})


def _nodes_of_reply(reply: dict[str, Any]) -> Iterator[Node]:
    for entry in reply["classes"]:
        yield _concept(entry["name"], entry.get("definition", ""))
        for parent in entry.get("kind_of", ()):
            yield _hierarchy(entry["name"], parent)
    for entry in reply.get("relations", ()):
        yield _association(entry["name"], entry["domain"], entry["range"])
    for entry in reply.get("attributes", ()):
        id = _id("attribute", entry["name"])
        yield Term(id=id, kind="dimension", name=entry["name"])
        yield Relation(id=f"{id}:composition", type="composition", from_=id, to=_id("class", entry["domain"]))


def _concept(name: str, definition: str = "") -> Term:
    return Term(id=_id("class", name), kind="concept", name=name, definition=definition)


def _hierarchy(child: str, parent: str) -> Relation:
    start, end = _id("class", child), _id("class", parent)
    return Relation(id=f"{start}:hierarchy.{end}", type="hierarchy", from_=start, to=end)


def _association(name: str, domain: str, range: str) -> Relation:
    start, end = _id("class", domain), _id("class", range)
    return Relation(id=_id("relation", name), type="association", from_=start, to=end, extra={"name": name})


def _id(role: str, name: str) -> str:
    """`RedWine` and "red wines" get the same id."""
    return make_id(role, "_".join(words(name)) or name)
