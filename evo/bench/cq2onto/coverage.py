"""For each question, the share of the gold axioms that it needs which a prediction has."""

from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from evo.bench.benchmark import read_json
from evo.bench.cq2onto.axioms import Axiom, from_json
from evo.bench.cq2onto.reasoner import Pair
from evo.bench.cq2onto.vocabulary import Entity
from evo.errors import EvoError

Needs = dict[str, list["Needed"]]  # By the id of a question.


class Needed(NamedTuple):
    id: str
    axiom: Axiom


def read_needs(path: Path, gold: list[Entity]) -> Needs:
    data, needs = read_json(path, dict), defaultdict(list)
    try:
        for entry in data["gold_axioms"]:
            for question in entry["cq_numbers"]:
                needs[question].append(Needed(entry["id"], from_json(entry, gold)))
    except (KeyError, TypeError) as error:
        raise EvoError(f"It is not in the layout of CQ2Onto: {error}.", "See docs/bench.md.", file=path) from None
    except EvoError as error:
        raise EvoError(error.cause, "Use the benchmark's published files.", file=path) from None
    if not needs:
        raise EvoError("It ties no axiom to a question.", "Use the benchmark's published files.", file=path)
    return dict(sorted(needs.items()))


def coverage(needs: Needs, stated: set[Axiom], hierarchy: set[Pair]) -> list[dict[str, Any]]:
    """An axiom counts if it is stated, or if the closed hierarchy has all that it says of named classes."""

    def is_covered(axiom: Axiom) -> bool:
        pairs = _pairs(axiom)
        return axiom in stated or (bool(pairs) and pairs <= hierarchy)

    rows = []
    for question, needed in needs.items():
        missing = [id for id, axiom in needed if not is_covered(axiom)]
        rows.append({"id": question, "share": (len(needed) - len(missing)) / len(needed), "missing": missing})
    return rows


def _pairs(axiom: Axiom) -> set[Pair]:
    subject = axiom.subject
    match axiom.type, axiom.value:
        case "SubClassOf" | "SubPropertyOf", Entity() as parent:
            return {(subject, parent)}
        case "EquivalentClasses", Entity() as other:
            return {(subject, other), (other, subject)}
        case "EquivalentClasses", ("IntersectionOf", operands):
            return {(subject, operand) for operand in operands if isinstance(operand, Entity)}
        case "EquivalentClasses", ("UnionOf", operands):
            return {(operand, subject) for operand in operands if isinstance(operand, Entity)}
    return set()
