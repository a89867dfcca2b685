"""The scores of each domain's ontology, and their means."""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from evo.bench.benchmark import find
from evo.bench.cq2onto import published
from evo.bench.cq2onto.alignment import Alignment, by_spelling
from evo.bench.cq2onto.axioms import from_owl
from evo.bench.cq2onto.coverage import coverage, read_needs
from evo.bench.cq2onto.predictions import Predictor
from evo.bench.cq2onto.reasoner import Pair, ReasonerError, closure, require_reasoner
from evo.bench.cq2onto.vocabulary import KINDS, PROPERTIES, Kind, entities
from evo.errors import EvoError
from evo.interop.imports.owl import load
from evo.wording import count, listed

if TYPE_CHECKING:
    import rdflib

Tell = Callable[[str], None]
NOT_SCORED = (
    "Not scored: the benchmark's F1 of property characteristics, of domain and range triples and of axioms, and its "
    "figures for each measure of similarity. Those axioms count only towards coverage."
)
OWN_ALIGNMENT = (
    "evo aligns terms by spelling alone. The benchmark also uses an embedding, and so finds other pairs: scores under "
    "evo's alignment are not comparable with published ones."
)


def score(folder: Path, predict: Predictor, report: Tell) -> dict[str, Any]:
    paths = find(folder, "**/00_gold_standard/*/axioms/*_axiom_gold.json")
    require_reasoner()
    domains = {}
    for path in paths:
        name = path.parents[1].name
        report(f"Scoring {name}")
        domains[name] = _score_domain(name, path, predict)
    rows = domains.values()
    means = {key: fmean(row[key]["f1"] for row in rows) for key in ("classes", "properties", "hierarchy")}
    means |= {key: fmean(row[key] for row in rows) for key in ("any", "mean", "full")}
    notes = [f"{name}: {note}" for name, row in domains.items() for note in row["notes"]]
    if any(row["alignment"] == "evo" for row in rows):
        notes.append(OWN_ALIGNMENT)
    heading = {"task": "onto", "score": means["hierarchy"], "kind": "Hierarchy F1"}
    return heading | means | {"domains": domains, "notes": [*notes, NOT_SCORED]}


def _score_domain(name: str, axioms_file: Path, predict: Predictor) -> dict[str, Any]:
    notes: list[str] = []
    gold_file = find(axioms_file.parents[1], "ontology/*.owl")[0]
    gold_graph = load(gold_file)
    gold = entities(gold_graph)
    needs = read_needs(axioms_file, gold)
    if lacking := sorted({id for needed in needs.values() for id, axiom in needed if axiom.subject not in gold}):
        notes.append(f"Nothing can cover {listed(lacking, 5)}, whose subject the gold ontology lacks.")
    try:
        wanted = _hierarchy(gold_graph, lambda note: notes.append(f"In the gold: {note}"))
    except ReasonerError as error:
        raise EvoError(
            error.cause, "Check that `java` runs, and that this file is as published.", file=gold_file
        ) from None

    path = predict(name, notes.append)
    graph = _read(path, notes.append)
    predicted = entities(graph)
    alignment = by_spelling(gold, predicted)
    results = published.results_of(path, name) if path and predicted else None
    if results:
        own, alignment = alignment, published.read_alignment(results, gold, predicted)
        notes.append(_difference(own, alignment))
    try:
        given = _hierarchy(graph, notes.append) if predicted else set()
    except ReasonerError as error:
        notes.append(f"Its hierarchy scores 0, since {error.cause}")
        given = set()

    translated = {
        (alignment[child], alignment[parent]) for child, parent in given if {child, parent} <= alignment.keys()
    }
    questions = coverage(needs, from_owl(graph, alignment), translated)
    shares = [question["share"] for question in questions]

    def terms(kinds: tuple[Kind, ...]) -> dict[str, float]:
        return _f1(*(sum(entity.kind in kinds for entity in side) for side in (alignment, predicted, gold)))

    def pairs(kinds: tuple[Kind, ...]) -> dict[str, float]:
        return _f1(*(sum(child.kind in kinds for child, _ in side) for side in (translated & wanted, given, wanted)))

    scores = {
        "alignment": "published" if results else "evo",
        "aligned": [{"gold": to.name, "predicted": entity.name} for entity, to in sorted(alignment.items())],
        "classes": terms(("Class",)),
        "properties": terms(PROPERTIES),
        "hierarchy": pairs(KINDS),
        "class_hierarchy": pairs(("Class",)),
        "property_hierarchy": pairs(PROPERTIES),
        "any": fmean(share > 0 for share in shares),
        "mean": fmean(shares),
        "full": fmean(share == 1 for share in shares),
        "coverage": questions,
    }
    if results:
        notes += published.disagreements(results, scores, wanted, given)
    return scores | {"notes": notes}


def _read(path: Path | None, tell: Tell) -> "rdflib.Graph":
    """A prediction's graph. One that is missing or broken is empty, so that it scores 0 and stays in the count."""
    from rdflib import Graph

    if path is None:
        tell("It scores 0, since there is no ontology for it.")
        return Graph()
    try:
        graph = load(path)
    except EvoError as error:
        tell(f"It scores 0. {error}")
        return Graph()
    if not entities(graph):
        tell(f"It scores 0, since {path.name} declares no OWL class or property.")
    return graph


def _hierarchy(graph: "rdflib.Graph", tell: Tell) -> set[Pair]:
    from rdflib import OWL

    if imports := sorted(map(str, graph.objects(None, OWL.imports))):
        tell(f"evo fetches nothing, so these imports are left out: {listed(imports, 5)}.")
    pairs, unsatisfiable = closure(graph)
    if unsatisfiable:
        names = listed((entity.name for entity in unsatisfiable), 5)
        tell(f"These classes can have no member, and count only with their stated parents: {names}.")
    return pairs


def _difference(own: Alignment, theirs: Alignment) -> str:
    shared = len(own.items() & theirs.items())
    others = count(len(own) - shared, "other")
    return f"The published alignment has {count(len(theirs), 'pair')}. evo's own would find {shared}, and {others}."


def _f1(right: int, given: int, wanted: int) -> dict[str, float]:
    return {
        "tp": right,
        "fp": given - right,
        "fn": wanted - right,
        "precision": right / (given or 1),
        "recall": right / (wanted or 1),
        "f1": 2 * right / (given + wanted or 1),
    }
