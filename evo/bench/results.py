"""An experiment's results as JSON, and as the tables that the terminal and the Markdown file share."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import combinations
from math import sqrt
from statistics import fmean, stdev
from typing import Any, NamedTuple

from evo.bench.experiment import Results
from evo.evaluate.scorer import Outcome
from evo.evaluate.summary import Summary, Z, mean_score, summarize
from evo.workspace.ledger import Record

# What an arm's row holds for every benchmark. Any other key is one of the benchmark's own figures.
_COMMON_KEYS = {field.name for field in fields(Summary)} | {"difference", "difference_interval"}


class ResultTable(NamedTuple):
    title: str
    headers: Sequence[str]
    rows: list[Sequence[str]]


def as_json(results: dict[str, Results]) -> dict[str, Any]:
    """The results by backbone, and how ontologies transfer. The first backbone's are repeated at the top level."""
    backbones = {name: _backbone_json(own) for name, own in results.items()}
    data = next(iter(backbones.values())) | {"backbones": backbones}
    if len(results) > 1 and all("evolved" in own.arms for own in results.values()):
        data["transfer"] = {
            owner: {
                user: mean_score(own.arms["evolved"] if user == owner else own.borrowed[owner])
                for user, own in results.items()
            }
            for owner in results
        }
        overlap = []
        for one, other in combinations(results, 2):
            shared, either = results[one].terms & results[other].terms, results[one].terms | results[other].terms
            overlap.append({"backbones": [one, other], "share": len(shared) / len(either) if either else None})
        data["overlap"] = overlap
    return data


def _backbone_json(results: Results) -> dict[str, Any]:
    baseline = next(iter(results.arms), "")
    records = [record for fold in results.rounds for record in fold]
    gains: dict[str, float] = defaultdict(float)
    for record in records:
        if record.verdict == "accept":
            gains[record.layer] += record.delta / len(results.rounds)
    prices = [record.cost.usd for record in records]
    return {
        "kind": results.kind,
        "baseline": baseline,
        "arms": {
            arm: vars(summarize(outcomes))
            | {name: total / len(outcomes) for name, total in results.extras[arm].items()}
            | _paired(outcomes, results.arms[baseline])
            for arm, outcomes in results.arms.items()
        },
        "score_by_round": _by_round(results.rounds),
        "gain_by_layer": dict(gains),
        "evolving": {
            "rounds": len(records),
            "calls": sum(record.cost.calls for record in records),
            "tokens": sum(record.cost.tokens for record in records),
            "usd": None if None in prices else sum(price or 0 for price in prices),
        },
    }


def _paired(outcomes: Sequence[Outcome], baseline: Sequence[Outcome]) -> dict[str, Any]:
    changes = [one.mark.score - other.mark.score for one, other in zip(outcomes, baseline, strict=True)] or [0]
    spread = Z * stdev(changes) / sqrt(len(changes)) if len(changes) > 1 else 0
    return {"difference": fmean(changes), "difference_interval": (fmean(changes) - spread, fmean(changes) + spread)}


def _by_round(folds: list[list[Record]]) -> list[float]:
    """The gate's score before the first round and after each, as a mean over the folds.

    A fold that ran out of rounds keeps its last score.
    """
    curves = []
    for records in folds:
        if records:
            scores = [record.after if record.verdict == "accept" else record.before for record in records]
            curves.append([records[0].before, *scores])
    longest = max(map(len, curves), default=0)
    return [fmean(curve[min(number, len(curve) - 1)] for curve in curves) for number in range(longest)]


def tables(data: dict[str, Any]) -> Iterator[ResultTable]:
    for name, own in data.get("backbones", {}).items():
        yield _arms_table(name, own)
        yield _evolving_table(name, own)
    rows: list[Sequence[str]]
    if transfer := data.get("transfer"):
        rows = [(owner, *(f"{score:.3f}" for score in scores.values())) for owner, scores in transfer.items()]
        yield ResultTable("Transfer", ("Evolved for, served to", *transfer), rows)
        shares = [(" and ".join(pair["backbones"]), pair["share"]) for pair in data["overlap"]]
        rows = [(pair, "no term changed" if share is None else f"{share:.0%}") for pair, share in shares]
        yield ResultTable("Overlap of the terms that rounds added or changed", ("Backbones", "Shared"), rows)
    if data.get("task") == "onto":
        yield from _cq2onto_tables(data)
    elif domains := data.get("domains"):
        keys = ("f1", "any", "mean", "full")
        rows = [(name, *(f"{row[key]:.4f}" for key in keys)) for name, row in (domains | {"all": data}).items()]
        yield ResultTable("CQ2Term", ("Domain", "F1", "Any coverage", "Mean", "Full"), rows)
    elif "score" in data:
        rows = [(key, f"{value:.4f}") for key, value in data.items() if isinstance(value, float)]
        yield ResultTable(f"Predictions: {data['kind']} on {data['questions']:,} questions", ("Figure", "Value"), rows)


def _cq2onto_tables(data: dict[str, Any]) -> Iterator[ResultTable]:
    scores, shares = ("classes", "properties", "hierarchy"), ("any", "mean", "full")
    rows: list[Sequence[str]] = []
    questions: list[Sequence[str]] = []
    for name, domain in data["domains"].items():
        figures = [*(domain[key]["f1"] for key in scores), *(domain[key] for key in shares)]
        rows.append((name, *(f"{figure:.4f}" for figure in figures), domain["alignment"]))
        questions.append((name, ", ".join(f"{row['id']} {row['share']:.0%}" for row in domain["coverage"])))
    rows.append(("all", *(f"{data[key]:.4f}" for key in (*scores, *shares)), ""))
    headers = ("Domain", "Classes F1", "Properties F1", "Hierarchy F1", "Any coverage", "Mean", "Full", "Alignment")
    yield ResultTable("CQ2Onto", headers, rows)
    yield ResultTable("Coverage of each question", ("Domain", "Share of its axioms"), questions)


def _arms_table(backbone: str, results: dict[str, Any]) -> ResultTable:
    arms, baseline = results["arms"], results["baseline"]
    extras = [key for key in next(iter(arms.values()), {}) if key not in _COMMON_KEYS]
    voted = any(row["disagreements"] is not None for row in arms.values())
    rows: list[Sequence[str]] = []
    for arm, row in arms.items():
        score = "{:.3f} ({:.2f} to {:.2f})".format(row["score"], *row["interval"])
        difference = tokens = turns = cost = ""
        if arm != baseline:
            difference = "{:+.3f} ({:+.2f} to {:+.2f})".format(row["difference"], *row["difference_interval"])
        if row["tokens"]:
            tokens, turns, cost = f"{row['tokens']:,.0f}", f"{row['turns']:.1f}", _dollars(row["cost"])
        cells = [arm, score, difference, tokens, *(f"{row[key]:.3f}" for key in extras), turns, cost]
        if voted:
            cells.append(f"{row['disagreements'] or 0:,}")
        rows.append(cells)
    questions = max((row["questions"] for row in arms.values()), default=0)
    headers = ["Arm", "Score (95%)", f"Against {baseline}", "Tokens a question", *extras, "Turns", "Cost"]
    if voted:
        headers.append("Disagreements")
    return ResultTable(f"{backbone}: {results['kind']} on {questions:,} questions", headers, rows)


def _evolving_table(backbone: str, results: dict[str, Any]) -> ResultTable:
    scores = " ".join(f"{score:.2f}" for score in results["score_by_round"])
    gains = ", ".join(f"{layer} {gain:+.3f}" for layer, gain in results["gain_by_layer"].items())
    spent = results["evolving"]
    cost = "{rounds} rounds, {calls:,} calls, {tokens:,} tokens, ".format(**spent) + _dollars(spent["usd"])
    rows: list[Sequence[str]] = [
        ("Gate score by round", scores or "no round ran"),
        ("Gain by layer", gains or "none"),
        ("Cost", cost),
    ]
    return ResultTable(f"{backbone}: evolving", ("Figure", "Over both folds"), rows)


def as_markdown(data: dict[str, Any]) -> str:
    sections = []
    for table in tables(data):
        lines = [f"## {_escaped(table.title)}", "", _markdown_row(table.headers), "|---" * len(table.headers) + "|"]
        lines += [_markdown_row(row) for row in table.rows]
        sections.append("\n".join(lines) + "\n")
    sections += [_escaped(note) + "\n" for note in data.get("notes", ())]
    return "\n".join(sections)


def _markdown_row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_escaped, cells))} |"


def _escaped(text: str) -> str:
    return " ".join(re.sub(r"[\\|<>`*\[\]@]", r"\\\g<0>", text).split())


def _dollars(amount: float | None) -> str:
    return "price unknown" if amount is None else f"${amount:,.2f}"
