"""CQ2Onto. Whatever runs HermiT needs Java, and so is among the `services` tests."""

import json
import shutil
import socket
import sys

import pytest
import rdflib
from scripted_model import Call, ScriptedModel, in_turn
from support import evo, public_data, run, write

from evo.bench.cq2onto.alignment import by_spelling
from evo.bench.cq2onto.axioms import from_owl
from evo.bench.cq2onto.coverage import coverage, read_needs
from evo.bench.cq2onto.predictions import from_builder
from evo.bench.cq2onto.vocabulary import entities
from evo.interop.imports.owl import load

PREFIXES = """@prefix : <http://example.org/zoo#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
# Only a reasoner finds that a lion is a carnivore.
GOLD = """
:Animal a owl:Class . :eats a owl:ObjectProperty ; rdfs:domain :Animal . :weight a owl:DatatypeProperty .
:hunts a owl:ObjectProperty ; rdfs:subPropertyOf :eats .
:Carnivore a owl:Class ; owl:equivalentClass [ a owl:Class ; owl:intersectionOf (
    :Animal [ a owl:Restriction ; owl:onProperty :eats ; owl:someValuesFrom :Animal ] ) ] .
:Lion a owl:Class ; rdfs:subClassOf :Animal,
    [ a owl:Restriction ; owl:onProperty :hunts ; owl:someValuesFrom :Animal ] .
"""
QUESTIONS = ["Which animals are hunted by a mountain lion?", "What does a carnivore weigh?"]


def axiom(id, type, subject, value, *questions):
    return {"id": id, "axiom_type": type, "lhs_struct": subject, "rhs_struct": value, "cq_numbers": questions}


@pytest.fixture
def zoo(tmp_path):
    animal, lion = ({"expr_type": "Class", "name": name} for name in ("Animal", "Lion"))
    hunting = {"expr_type": "ObjectSomeValuesFrom", "property": "hunts", "filler": animal}
    axioms = [
        axiom("AX1", "SubClassOf", lion, animal, "CQ1"),
        axiom("AX2", "SubClassOf", lion, hunting, "CQ1"),
        axiom("AX3", "Domain", {"expr_type": "ObjectProperty", "name": "eats"}, animal, "CQ2"),
    ]
    write(tmp_path, "00_gold_standard/zoo/axioms/zoo_axiom_gold.json", json.dumps({"gold_axioms": axioms}))
    write(tmp_path, "00_gold_standard/zoo/ontology/sub_zoo.owl", PREFIXES + GOLD)
    write(tmp_path, "competency_question/zoo_cq2onto_cqs.json", json.dumps([{"value": text} for text in QUESTIONS]))
    return tmp_path


def onto(folder, *flags, code=0):
    return evo(folder, "bench", "cq4oe", folder, "--task", "onto", *flags, code=code)


def scored(folder, turtle, run="given"):
    path = write(folder, f"{run}/zoo_ontology.ttl", PREFIXES + turtle)
    return onto(folder, "--predictions", path.parent)["domains"]["zoo"]


def counts(scores):
    return scores["tp"], scores["fp"], scores["fn"]


def test_the_rules_build_classes_a_hierarchy_and_a_named_property(zoo):
    graph = load(from_builder(zoo, zoo / "out", None)("zoo", pytest.fail))
    iris = {entity.name: rdflib.URIRef(entity.iri) for entity in entities(graph)}
    assert (iris["mountain lion"], rdflib.RDFS.subClassOf, iris["lion"]) in graph
    assert (iris["hunted"], rdflib.RDFS.domain, iris["animal"]) in graph


def test_terms_are_aligned_one_to_one_and_within_their_kind():
    gold = rdflib.Graph().parse(data=PREFIXES + GOLD)
    given = """:a a owl:Class ; rdfs:label "Tier"@de, "animal"@en . :Animals a owl:Class . :Lions a owl:Class .
        :Zebu a owl:Class . :weight a owl:ObjectProperty ."""
    alignment = by_spelling(entities(gold), entities(rdflib.Graph().parse(data=PREFIXES + given)))
    assert {entity.short: to.name for entity, to in alignment.items()} == {"a": "Animal", "Lions": "Lion"}


@pytest.mark.parametrize("domain", ["awo", "odrl", "swo", "vgo", "water", "wine"])
def test_a_gold_ontology_states_all_of_its_own_axioms(domain):
    folder = public_data(f"cq4oe/CQ2Onto/00_gold_standard/{domain}")
    graph = load(folder / f"ontology/sub_{domain}.owl")
    gold = entities(graph)
    needs = read_needs(folder / f"axioms/{domain}_axiom_gold.json", gold)
    rows = coverage(needs, from_owl(graph, dict(zip(gold, gold))), set())
    of_undeclared_terms = {"odrl": {"AX25"}, "water": {"AX36", "AX37"}}
    assert rows and {id for row in rows for id in row["missing"]} == of_undeclared_terms.get(domain, set())


def test_what_is_missing_or_cannot_apply_is_named(zoo, monkeypatch):
    assert "Leave out --limit" in onto(zoo, "--limit", 1, code=2)["error"]
    assert "Only cq4oe" in evo(zoo, "bench", "bird", "--task", "onto", code=2)["error"]
    assert "published layout" in onto(zoo / "competency_question", code=2)["error"]
    assert "no OWL file" in onto(zoo, "--predictions", "competency_question", code=2)["error"]
    monkeypatch.setenv("PATH", str(zoo))
    assert "Install Java" in onto(zoo, code=2)["error"]
    monkeypatch.setitem(sys.modules, "owlready2", None)
    assert "evo-ontology[reasoner]" in onto(zoo, code=2)["error"]


@pytest.mark.services
def test_a_model_builds_from_the_questions_alone_and_mends_what_is_refused(zoo):
    classes = [{"name": "animal"}, {"name": "carnivore", "kind_of": ["Animals"]}]
    reply = {
        "classes": [*classes, {"name": "lion", "kind_of": ["carnivore"]}],
        "relations": [{"name": "eats", "domain": "animal", "range": "animal"}],
        "attributes": [{"name": "weight", "domain": "animal"}],
    }
    faulty = {"classes": [*classes, {"name": "lion", "kind_of": ["cat"]}]}
    with ScriptedModel(in_turn(Call("ontology", faulty), Call("ontology", reply))) as model:
        result = onto(zoo, *model.flags)
    first, second = model.requests
    assert QUESTIONS[0] in first.prompt and "eats" not in first.text and "class.cat" in second.results[0]
    scores = result["domains"]["zoo"]
    assert [counts(scores[key]) for key in ("classes", "properties", "hierarchy")] == [(3, 0, 0), (2, 0, 1), (3, 0, 1)]
    # That a lion is an animal is not stated, and counts through the closure.
    assert scores["coverage"] == [
        {"id": "CQ1", "share": 0.5, "missing": ["AX2"]},
        {"id": "CQ2", "share": 1, "missing": []},
    ]
    assert result["score"] == pytest.approx(6 / 7)
    assert "Not scored" in (zoo / ".evo/bench/cq4oe-onto/results.md").read_text()
    shown = run(zoo, "bench", "cq4oe", "--task", "onto", "--predictions", ".evo/bench/cq4oe-onto").out
    assert all(text in shown for text in ("0.8571", "CQ1 50%", "by spelling alone", "Not scored"))


@pytest.mark.services
def test_a_model_with_no_usable_reply_scores_nothing(zoo):
    with ScriptedModel(in_turn("No.")) as model:
        result = onto(zoo, *model.flags)
    assert (result["classes"], result["score"]) == (0, 0) and "no usable reply" in result["notes"][0]


@pytest.mark.services
def test_an_ontology_can_make_evo_fetch_and_run_nothing(zoo, monkeypatch):
    write(zoo, "named_by_ontology.py", "")
    monkeypatch.syspath_prepend(zoo)
    module = "<http://www.lesfleursdunormal.fr/static/_downloads/owlready_ontology.owl#python_module>"
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/other.owl"
        scores = scored(zoo, f'{GOLD} :zoo a owl:Ontology ; owl:imports <{address}> ; {module} "named_by_ontology" .')
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "named_by_ontology" not in sys.modules
    assert (counts(scores["hierarchy"]), scores["full"]) == ((4, 0, 0), 1) and address in scores["notes"][0]


@pytest.mark.services
@pytest.mark.parametrize(
    ("turtle", "note", "classes", "hierarchy"),
    [
        ("not Turtle", "not valid turtle", 0, (0, 0, 4)),
        (GOLD + ":Lion owl:disjointWith :Animal . :leo a :Lion .", "inconsistent", 1, (0, 0, 4)),
        (GOLD + ":Lion owl:disjointWith :Animal .", "can have no member", 1, (3, 0, 1)),
    ],
)
def test_a_faulty_ontology_stays_in_the_count(zoo, turtle, note, classes, hierarchy):
    scores = scored(zoo, turtle)
    assert (scores["classes"]["f1"], counts(scores["hierarchy"])) == (classes, hierarchy) and note in scores["notes"][0]


@pytest.mark.services
def test_a_published_alignment_serves_only_its_own_run(zoo):
    turtle = ":Beast a owl:Class . :Simba a owl:Class ; rdfs:subClassOf :Beast ."
    results, header = "03_evaluation_results/normal/one/zoo", "Gold_term,Pre_term\n"
    write(zoo, f"{results}/01_class/class_best_matching.csv", f"{header}Animal,Beast\nLion,Simba\n")
    write(zoo, f"{results}/02_property/property_best_matching.csv", header)
    assert counts(scored(zoo, turtle, "01_predictions/normal/one/ontology")["hierarchy"]) == (1, 0, 3)
    assert counts(scored(zoo, turtle, "01_predictions/normal/two/ontology")["hierarchy"]) == (0, 1, 4)
    assert "several ontologies" in onto(zoo, "--predictions", "01_predictions", code=2)["error"]
    shutil.rmtree(zoo / "01_predictions/normal/two")
    write(zoo, "01_predictions/normal/one/ontology/zoo_ontology.ttl", PREFIXES + GOLD)
    assert "class_best_matching.csv:2" in onto(zoo, "--predictions", "01_predictions", code=2)["error"]


@pytest.mark.services
def test_the_published_run_gets_its_published_scores(tmp_path):
    folder, name = public_data("cq4oe/CQ2Onto"), "normal/deepseek-v4-flash"
    result = evo(
        tmp_path, "bench", "cq4oe", folder, "--task", "onto", "--predictions", folder / "01_predictions" / name
    )
    assert len(result["domains"]) == 6
    for domain, scores in result["domains"].items():
        path = folder / "03_evaluation_results" / name / domain / "05_hierarchy/hierarchy_result.json"
        published = {section["id"]: section for section in json.loads(path.read_text())["results"]}
        if domain == "awo":  # Its published gold closure has a pair that holds only of the inverse property.
            published["property_metrics"]["fn"] -= 1
        assert counts(scores["class_hierarchy"]) == counts(published["class_metrics"])
        assert counts(scores["property_hierarchy"]) == counts(published["property_metrics"])
    assert [note for note in result["notes"] if "The published" in note and "alignment" not in note] == [
        "awo: The published hierarchy F1 is 0.6667.",
        "awo: The published closure of the gold has is-proper-part-of under has-part, "
        "which HermiT does not entail here.",
    ]
