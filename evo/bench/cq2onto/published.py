"""What the benchmark has published for one prediction: its alignment, and scores to compare with."""

import csv
from collections.abc import Iterator
from math import isclose
from pathlib import Path
from typing import Any

from evo.bench.benchmark import read_json
from evo.bench.cq2onto.alignment import Alignment
from evo.bench.cq2onto.reasoner import Pair
from evo.bench.cq2onto.vocabulary import PROPERTIES, Entity, Kind, named
from evo.errors import EvoError
from evo.interop.reading import read_file
from evo.wording import listed

_TABLES: dict[str, tuple[Kind, ...]] = {
    "01_class/class_best_matching.csv": ("Class",),
    "02_property/property_best_matching.csv": PROPERTIES,
}
_ROUNDING = 0.0001


def results_of(prediction: Path, domain: str) -> Path | None:
    """The folder of results for this very file, if it lies in the benchmark's layout and has one."""
    for folder in prediction.parents:
        if folder.name == "01_predictions":
            results = folder.parent / "03_evaluation_results" / prediction.parent.relative_to(folder).parent / domain
            return results if all((results / table).is_file() for table in _TABLES) else None
    return None


def read_alignment(results: Path, gold: list[Entity], predicted: list[Entity]) -> Alignment:
    alignment: Alignment = {}
    for table, kinds in _TABLES.items():
        path = results / table
        for line, row in enumerate(csv.DictReader(read_file(path).splitlines()), start=2):
            wanted = named(gold, row.get("Gold_term") or "", kinds)
            given = named(predicted, row.get("Pre_term") or "", (wanted.kind,)) if wanted else None
            if not wanted or not given or given in alignment or wanted in alignment.values():
                cause = "Its `Gold_term` and `Pre_term` are not a new pair of these two ontologies."
                fix = "If the prediction has changed, move it out of 01_predictions, and evo will align it."
                raise EvoError(cause, fix, file=path, line=line)
            alignment[given] = wanted
    return alignment


def disagreements(results: Path, scores: dict[str, Any], gold: set[Pair], predicted: set[Pair]) -> list[str]:
    """A sentence for each way in which evo's scores and closures differ from the published ones, if there are any."""
    path = results / "05_hierarchy" / "hierarchy_result.json"
    if not path.is_file():
        return []
    data = read_json(path, dict)
    try:
        sections = {section["id"]: section for section in data["results"]}
        return list(_compare(sections, scores, gold, predicted))
    except (KeyError, TypeError) as error:
        raise EvoError(f"It is not in the layout of CQ2Onto: {error}.", "See docs/bench.md.", file=path) from None


def _compare(sections: dict[str, Any], scores: dict[str, Any], gold: set[Pair], predicted: set[Pair]) -> Iterator[str]:
    f1 = sections["combined_metrics"]["f1"]
    if not isclose(f1, scores["hierarchy"]["f1"], abs_tol=_ROUNDING):
        yield f"The published hierarchy F1 is {f1:.4f}."
    for side, closure, section in (("gold", gold, "gold_closure"), ("prediction", predicted, "pred_closure")):
        pairs = sections[section]["class_pairs"] + sections[section]["property_pairs"]
        theirs = {f"{pair['sub']} under {pair['sup']}" for pair in pairs}
        ours = {f"{child.short} under {parent.short}" for child, parent in closure}
        if extra := sorted(theirs - ours):
            yield f"The published closure of the {side} has {listed(extra, 5)}, which HermiT does not entail here."
        if lacking := sorted(ours - theirs):
            yield f"The published closure of the {side} lacks {listed(lacking, 5)}."
    rates = {row["id"]: row["rate"] for row in sections["cq_coverage_closure"]["per_cq"]}
    differing = [
        f"{rates[row['id']]:.0%} for {row['id']}"
        for row in scores["coverage"]
        if not isclose(rates[row["id"]], row["share"], abs_tol=_ROUNDING)
    ]
    if differing:
        yield f"The published coverage is {listed(differing, 5)}."
