"""An explanation as a reply."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from evo.causes.explanation import Cause, Explanation, Move
from evo.causes.sentences import from_to, in_words, signed
from evo.reply import Reply
from evo.wording import count, listed

MAX_NAMED = 8  # Of the dimensions that were not tried for one reason.
DIGITS = 12  # Beyond these, a sum depends on the order in which the engine added it.


def report(found: Explanation) -> Reply:
    warnings = [each for index, each in enumerate(found.warnings) if each not in found.warnings[:index]]
    lines = [_headline(found), *_findings(found), *found.notes]
    lines += [f"Warning, {each['rule']} ({each['node']}): {each['message']}" for each in warnings]
    lines += [*_what_was_tried(found), found.summary, *(rule["message"] for rule in found.rules)]
    if found.causes:
        others = " The others differ only in their conditions." if len(found.causes) > 1 else ""
        lines += [f"SQL of the first cause, in {found.source}.{others}", found.causes[0].sql]
    data: dict[str, Any] = asdict(found) | {
        "periods": [{"first": str(period.first), "last": str(period.last)} for period in found.periods],
        "causes": [_cause_data(found, cause) for cause in found.causes],
        "movers": [{"where": mover.where, **_move_data(found, mover.move)} for mover in found.movers],
        "rest": _move_data(found, found.rest) if found.rest else None,
        "parts": {term: _tidy(found, amount) for term, amount in found.parts.items()},
        "not_tried": {reason: terms[:MAX_NAMED] for reason, terms in _by_reason(found).items()},
        "warnings": warnings,
    }
    data |= {name: _tidy(found, data[name]) for name in ("before", "after", "change", "overlap", "mix", "rate")}
    return Reply("\n".join(lines), data)


def _headline(found: Explanation) -> str:
    before, after = (f"{period.first}..{period.last}" for period in found.periods)
    change = "" if found.change is None else f", a change of {signed(found.change)}"
    return f"{found.metric}, {before} against {after}: {from_to(found.before, found.after)}{change}."


def _findings(found: Explanation) -> Iterator[str]:
    if found.reason:
        yield f"No cause is named. {found.reason}"
    if found.movers:
        yield "The largest movers, which may be chance and may share rows:"
        yield from (f"- {in_words(mover.where)}: {_moved(found, mover.move)}" for mover in found.movers)
    for rank, cause in enumerate(found.causes, 1):
        yield f"{rank}. {in_words(cause.where)}: {_moved(found, cause.move)}"
        if cause.same_rows:
            yield f"   The same rows are: {'; '.join(map(in_words, cause.same_rows))}."
    if found.rest:
        yield f"All the rest: {_moved(found, found.rest)}"
    if _tidy(found, found.overlap):
        yield f"The causes share rows, so their amounts count {signed(found.overlap)} more than once."
    if found.mix is not None and found.rate is not None:
        among = f" by {found.mix_by}, the dimension whose mix matters most" if found.mix_by else ""
        yield f"In all{among}: mix {signed(found.mix)} (weights shifted), rate {signed(found.rate)} (ratios moved)."
    if found.parts:
        yield f"By its parts: {', '.join(f'{term} adds {signed(amount)}' for term, amount in found.parts.items())}."


def _moved(found: Explanation, move: Move) -> str:
    share = _share(found, move)
    part = "" if not share else ", against the change" if share < 0 else f", {share:.0%} of the change"
    words = f"{signed(move.amount)}{part}. It went {from_to(move.before, move.after)}"
    if move.mix is None or move.rate is None:
        return f"{words}."
    weights = f"its weight from {move.weight_before:.1%} to {move.weight_after:.1%}"
    return f"{words}, and {weights}: mix {signed(move.mix)}, rate {signed(move.rate)}."


def _share(found: Explanation, move: Move) -> float | None:
    change = found.change or 0
    if found.rest:
        change = sum(cause.move.amount for cause in found.causes) + found.rest.amount - found.overlap
    return round(move.amount / change, 4) if _tidy(found, change) else None


def _what_was_tried(found: Explanation) -> Iterator[str]:
    if found.tried:
        pairs = ", alone and in pairs" if len(found.tried) > 1 else ""
        yield f"Tried{pairs}, in {count(found.queries, 'query', 'queries')}: {_by_table(found.tried)}."
    if found.not_tried:
        reasons = (f"{listed(terms, MAX_NAMED)} ({reason})" for reason, terms in _by_reason(found).items())
        yield f"Not tried: {'; '.join(reasons)}. `by` tries one, or says why it cannot."


def _by_table(terms: list[str]) -> str:
    names: dict[str, list[str]] = {}
    for term in terms:
        table, _, name = term.rpartition(".")
        names.setdefault(table, []).append(name)
    return "; ".join(f"{', '.join(own)} of {table}" if table else ", ".join(own) for table, own in names.items())


def _by_reason(found: Explanation) -> dict[str, list[str]]:
    terms: dict[str, list[str]] = {}
    for term, reason in found.not_tried.items():
        terms.setdefault(reason, []).append(term)
    return terms


def _cause_data(found: Explanation, cause: Cause) -> dict[str, Any]:
    return {"where": cause.where, **_move_data(found, cause.move), "same_rows": cause.same_rows, "sql": cause.sql}


def _move_data(found: Explanation, move: Move) -> dict[str, Any]:
    data = {name: _tidy(found, getattr(move, name)) for name in ("before", "after", "amount")}
    if move.weight_before is not None and move.weight_after is not None:
        data |= {"mix": _tidy(found, move.mix), "rate": _tidy(found, move.rate)}
        data |= {"weight_before": round(move.weight_before, 6), "weight_after": round(move.weight_after, 6)}
    return data | {"share": _share(found, move)}


def _tidy(found: Explanation, value: float | None) -> float | None:
    if value is None:
        return None
    scale = max(abs(found.before or 0), abs(found.after or 0), abs(value)) or 1
    value = round(float(value), max(2, DIGITS - math.ceil(math.log10(scale))))
    return int(value) if value.is_integer() and abs(value) <= 2**53 else value
