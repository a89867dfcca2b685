"""CQ4OE's CQ2Term: the classes and properties that a set of competency questions calls for."""

import csv
import re
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from itertools import pairwise, product
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from rapidfuzz.distance import JaroWinkler, Levenshtein

from evo.agents.backbone import Adviser
from evo.agents.prompts import render
from evo.bench.benchmark import find, read_json
from evo.probe.gaps import candidate_words
from evo.tools.tool import parameters

THRESHOLD = 0.6
ROLES = (("class", "classes"), ("property", "properties"))
_LEADS_A_VERB = re.compile(r"i|we|you|it|they|that|to|can|be|is|are|was|been|has|have")
Cosines = dict[tuple[str, str], float]
Terms = set[tuple[str, str]]  # Each with its role.


class Row(NamedTuple):
    id: str
    question: str
    terms: Terms


Predictor = Callable[[str, list[Row]], list[Row]]  # From a domain's name and its questions, whose terms are empty.


def score(folder: Path, predict: Predictor, limit: int | None = None) -> dict[str, Any]:
    domains = {}
    for path in find(folder, "**/00_gold_standard/*/cq_to_terms_*.json"):
        name, gold = path.parent.name, _rows(read_json(path, list))[:limit]
        predicted = predict(name, [row._replace(terms=set()) for row in gold])
        if limit:
            asked = {row.id for row in gold}
            predicted = [row for row in predicted if row.id in asked]
        domains[name] = _score_domain(gold, predicted, _cosines(folder, name))
    means = {key: fmean(domain[key] for domain in domains.values()) for key in ("f1", "any", "mean", "full")}
    return {"score": means["f1"], "kind": "F1", **means, "domains": domains}


def from_files(folder: Path) -> Predictor:
    find(folder, "**/*.json")  # Raises if the folder holds no predictions.

    def predict(domain: str, questions: list[Row]) -> list[Row]:
        paths = sorted(folder.glob(f"**/{domain}_*.json"))
        return _rows(read_json(paths[0], list)) if paths else []

    return predict


def from_rules(domain: str, questions: list[Row]) -> list[Row]:
    return [row._replace(terms=terms_by_rules(row.question)) for row in questions]


def terms_by_rules(question: str) -> Terms:
    """Predict terms with no model, from the probe's candidate words. One that stands as a verb is a property."""
    before = {word: earlier for earlier, word in pairwise(re.findall(r"\w+", question.lower()))}
    verbs = {word for word, earlier in before.items() if _LEADS_A_VERB.fullmatch(earlier) or word.endswith("ed")}
    return {("property" if word in verbs else "class", word) for word in candidate_words(question).values()}


def from_model(adviser: Adviser) -> Predictor:
    words = {"type": "array", "items": {"type": "string"}}
    row = parameters(["id", "classes", "properties"], id={"type": "string"}, classes=words, properties=words)
    schema = parameters(["questions"], questions={"type": "array", "items": row})

    def predict(domain: str, questions: list[Row]) -> list[Row]:
        prompt = render("bench_terms", questions=questions)
        return adviser.request(prompt, "terms", schema, lambda reply: _rows(reply["questions"])) or []

    return predict


def similarity(gold: str, predicted: str, cosine: float | None) -> float:
    """CQ2Term's similarity of two terms: the mean of the best three of its string measures and the cosine."""
    one, other = (re.sub(r"[^a-z0-9]", "", term) for term in (gold, predicted))
    if one == other:
        return 1
    scores = [
        SequenceMatcher(None, one, other).ratio(),
        Levenshtein.normalized_similarity(one, other),
        JaroWinkler.similarity(one, other),
    ]
    if cosine is not None:
        scores.append(cosine)
    return fmean(sorted(scores)[-3:])


def _rows(entries: Iterable[dict[str, Any]]) -> list[Row]:
    rows = []
    for entry in entries:
        terms = set()
        for role, plural in ROLES:
            for term in [*(entry.get(role) or ()), *(entry.get(plural) or ())]:
                if name := str(term).strip().lower():
                    terms.add((role, name))
        rows.append(Row(str(entry.get("id")), entry.get("question", ""), terms))
    return rows


def _cosines(folder: Path, domain: str) -> Cosines:
    """The cosines that the benchmark publishes for pairs of terms. They stand in for its embedding model."""
    cosines = {}
    for path in sorted(folder.glob(f"**/{domain}/*/cqterm_*_trace.csv")):
        with path.open(encoding="utf-8-sig", newline="") as file:
            for row in csv.DictReader(file):
                if cosine := re.search(r"semantic=(-?[0-9.]+)", row["scores_by_method"]):
                    cosines[row["gold_term"], row["pred_term"]] = float(cosine[1])
    return cosines


def _score_domain(gold: list[Row], predicted: list[Row], cosines: Cosines) -> dict[str, Any]:
    wanted, given = (sorted({term for row in rows for term in row.terms}) for rows in (gold, predicted))
    pairs = []
    for (role, gold_name), (given_role, name) in product(wanted, given):
        if role == given_role:
            alike = similarity(gold_name, name, cosines.get((gold_name, name)))
            pairs.append((alike, (role, gold_name), (role, name)))
    match: dict[tuple[str, str], tuple[str, str]] = {}
    for alike, gold_term, term in sorted(pairs, key=lambda pair: -pair[0]):
        if alike >= THRESHOLD and gold_term not in match and term not in match.values():
            match[gold_term] = term
    listed = {row.id: row.terms for row in predicted}
    shares = [fmean([match.get(term) in listed.get(row.id, ()) for term in row.terms] or [0]) for row in gold]
    return {
        "f1": 2 * len(match) / (len(wanted) + len(given) or 1),
        "any": fmean(share > 0 for share in shares),
        "mean": fmean(shares),
        "full": fmean(share == 1 for share in shares),
        "coverage": [{"id": row.id, "share": share} for row, share in zip(gold, shares)],
    }
