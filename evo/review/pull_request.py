"""The title and body of a pull request. A question that says `serve: false` is only counted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evo.evaluate.summary import Summary
from evo.graph.rulebook import LEGEND
from evo.ontology.names import owner_id
from evo.ontology.nodes import Evidence, is_example
from evo.privacy.masking import masked
from evo.review.changes import Diff
from evo.review.diff import UNSERVED
from evo.review.github_markdown import (
    LIMIT,
    code,
    diff_markdown,
    findings_markdown,
    fit,
    folded,
    rules_markdown,
    size,
    text,
)
from evo.review.proposal import Proposal, Scores
from evo.wording import count, listed
from evo.workspace.ledger import Record

_OPEN_CHANGES = 4  # A round's diff is folded away if it has more.
_MEANINGS = {
    "grounding": "Grounding is the share of questions for which the tools deliver every column, join, stored value, "
    "condition and constant that the accepted SQL uses, with all that was learned from them hidden. "
    "No model answers, so it is not accuracy.",
    "accuracy": "Accuracy is the share of questions that the backbone answers rightly, from one run of each.",
}


def title(proposal: Proposal) -> str:
    """The pull request's title. It is made only of counts and scores, so it needs no escaping."""
    scores, rounds = proposal.scores, len(proposal.accepted)
    what = count(rounds, "accepted round") if rounds else count(len(proposal.diff.every_change), "change")
    if not isinstance(scores, Scores):
        return f"Ontology: {what}"
    return f"Ontology: {what}, {scores.kind} on test {scores.before.score:.1%} → {scores.after.score:.1%}"


def body(proposal: Proposal) -> str:
    if proposal.is_empty:
        return "No change to the ontology."
    findings = findings_markdown(proposal.findings, LIMIT // 10)
    head = [*_rules(proposal), *_scores(proposal), *_cautions(proposal), f"**Check against today's data:** {findings}"]
    if not proposal.accepted:
        return "\n\n".join([*head, diff_markdown(proposal.diff, LIMIT - size("\n\n".join(head)))])
    rest = _outside_rounds(proposal)
    if len(proposal.accepted) > 1 or rest:
        head.append(f"**In all.** {proposal.diff.summary}")
    if rest:
        head += ["## Risky changes, and edits outside the rounds", diff_markdown(rest, LIMIT // 4)]
    tail = [*_turned_down(proposal), _cost([*(record for record, _ in proposal.accepted), *proposal.turned_down])]
    room, total = LIMIT - size("\n\n".join(head + tail)), len(proposal.accepted)
    share = max(300, min(LIMIT // 5, room // total - 2000))
    rounds = (_round(record, diff, proposal, share) for record, diff in proposal.accepted)
    return "\n\n".join([*head, fit(rounds, total, room, "`evo log` lists every round."), *tail])


def _outside_rounds(proposal: Proposal) -> Diff:
    """The part of the diff to show before the rounds: what no round made, and what is too risky to leave to one."""
    in_rounds = {change.node.key for _, diff in proposal.accepted for change in diff.changes}
    mined_rules = {rule.node.id for rule in (*proposal.rules, *proposal.rules_gone) if rule.node.mined}
    urgent = set()
    for change in proposal.diff.changes:
        is_in_rule_book = change.node.id in mined_rules or owner_id(change.node.id) in mined_rules
        # A round may remove examples by the hundred, and those would bury the reason for it.
        is_routine = change.noun == "example" and change.risk != UNSERVED
        if change.risk and not is_in_rule_book and not is_routine:
            urgent.add(change.node.key)
    left_to_rounds = in_rounds - urgent
    changes = tuple(change for change in proposal.diff.changes if change.node.key not in left_to_rounds)
    return replace(proposal.diff, changes=changes)


def _rules(proposal: Proposal) -> Iterator[str]:
    """The sections on corrections and house rules. They open the body, since a reviewer who merges approves them."""
    heirs = {change.node.id: change.replaced_by for change in proposal.diff.changes if change.replaced_by}
    gone = [rule for rule in proposal.rules_gone if rule.node.id not in heirs]
    replaced = [
        replace(rule, passage="", conflicts=(f"Replaced by {listed((f'`{id}`' for id in heirs[rule.node.id]), 4)}.",))
        for rule in proposal.rules_gone
        if rule.node.id in heirs
    ]
    if corrections := list(_corrections(proposal)):
        yield "## Corrections"
        yield fit(iter(corrections), len(corrections), LIMIT // 10, "`evo diff` lists them all.", "\n")
    if proposal.rules:
        yield f"## House rules, new or changed\n\nMerging approves these. {text(LEGEND)}"
        yield rules_markdown(proposal.rules, LIMIT // 4)
    if gone:
        yield "## House rules that go"
        yield rules_markdown(gone, LIMIT // 10)
    if replaced:
        yield "## House rules that others replace\n\nWhat these say still holds."
        yield rules_markdown(replaced, LIMIT // 10)
    if corrections or proposal.rules or proposal.rules_gone:
        yield "## Score"


def _corrections(proposal: Proposal) -> Iterator[str]:
    """A line for each new correction in SQL. One in words is a house rule."""
    for change in proposal.diff.changes:
        node = change.node
        if change.action == "added" and is_example(node) and node.live and change.risk != UNSERVED:
            state = "A verified query from now on" if node.status == "active" else "A draft, not served"
            yield f"- “{text(masked(node.question)[:160])}” {state}: {code(node.id)}. {text(node.live.doubt)}".strip()


def _scores(proposal: Proposal) -> Iterator[str]:
    scores = proposal.scores
    if not isinstance(scores, Scores):
        yield f"**No score on `test`.** {scores}"
        return

    def cell(summary: Summary) -> str:
        return f"**{summary.score:.1%}** ({summary.interval[0]:.0%} to {summary.interval[1]:.0%})"

    yield (
        f"| On {count(scores.after.questions, '`test` question')} | Before | After | Fixed | Broken |\n"
        "|---|---|---|---|---|\n"
        f"| {scores.kind.capitalize()} (95% interval) | {cell(scores.before)} | {cell(scores.after)} "
        f"| {scores.fixed} | {scores.broken} |"
    )
    yield f"The backbone is {code(proposal.backbone)}. {_MEANINGS.get(scores.kind, '')}".strip()


def _cautions(proposal: Proposal) -> Iterator[str]:
    scores = proposal.scores
    if isinstance(scores, Scores) and scores.left_out:
        yield f"> **Left out:** {count(scores.left_out, '`test` question')} that cannot be scored. `evo eval` says why."
    if unproven := [str(record.round) for record, _ in proposal.accepted if not record.proven and not record.reverts]:
        noun = "round" if len(unproven) == 1 else "rounds"
        yield (
            f"> **Not proven:** {noun} {listed(unproven, 12)}. There are too few `gate` "
            "questions, so the gate also ran on the `build` ones, each without what was learned from it."
        )
    if proposal.behind and proposal.accepted:
        yield "> **Out of date:** the workspace has changed on the base since. `evo evolve` gates these rounds again."


def _round(record: Record, diff: Diff, proposal: Proposal, room: int) -> str:
    facts = {
        "Signature": f"{code(record.signature)}. {_prose(record.symptom, proposal)}",
        "Hypothesis": _prose(record.hypothesis, proposal),
        "Gate": _gate(record, proposal),
        "Fixed": _questions(record.fixed, proposal),
        "Broken": _questions(record.broken, proposal),
        "Evidence": _evidence(diff, proposal),
    }
    rows = "\n".join(f"- **{name}:** {words}" for name, words in facts.items() if words)
    changes = diff_markdown(diff, room, level=4)
    if len(diff.changes) > _OPEN_CHANGES:
        changes = folded(count(len(diff.changes), "change"), changes)
    return f"## Round {record.round} ({record.layer}): {record.edits.summary}\n\n{rows}\n\n{changes}"


def _gate(record: Record, proposal: Proposal) -> str:
    """What the gate measured and decided in a round, and how far that can be trusted."""
    verdict = _prose(record.reason, proposal)
    if record.kind:
        verdict = f"{text(record.kind.capitalize())} {record.before:.1%} → {record.after:.1%}. {verdict}"
    if not record.reverts:
        verdict += " Proven on unseen questions." if record.proven else " **Not proven.**"
    if not record.meaning_tested:
        verdict += " **The meaning of its SQL was not tested.**"
    return verdict


def _questions(ids: Sequence[str], proposal: Proposal) -> str:
    """How many questions these are, and the wording of up to two that may be served."""
    if not ids:
        return "none"
    unserved = {question.id for question in proposal.questions if not question.serve}
    wording = {question.id: question.question for question in proposal.questions if question.id not in unserved}
    quoted = [f"“{text(masked(wording[id])[:160])}”" for id in ids if id in wording]
    total = count(len(ids), "question")
    return f"{total}, such as {' and '.join(quoted[:2])}" if quoted else total


def _evidence(diff: Diff, proposal: Proposal) -> str:
    nodes = [change.node for change in diff.changes if change.action != "removed" and change.risk != UNSERVED]
    cited = [id for node in nodes for id in getattr(node, "evidence", ())]
    own = [node.id for node in nodes if isinstance(node, Evidence)]
    ids = dict.fromkeys(id for id in (*own, *cited) if id in proposal.checked_evidence)
    if not ids:
        return "the gate alone. No query backs it."
    errors = [finding for finding in proposal.findings if finding.severity == "error"]
    failing = ids.keys() & {id for finding in errors for id in (finding.node, *finding.affects)}
    state = f"**{len(failing)} failing today**" if failing else "run again today, and none fails"
    if any(finding.rule in ("unreachable", "load") for finding in errors):
        state = "**not checked today**"
    return f"{count(len(ids), 'query', 'queries')}, {state}: {listed(map(code, ids), 3)}."


def _turned_down(proposal: Proposal) -> Iterator[str]:
    if rounds := proposal.turned_down:
        rows = (
            f"- **Round {record.round}** ({record.layer}, {record.verdict}): "
            + _prose(f"{record.hypothesis} {record.reason}", proposal)
            for record in rounds
        )
        listing = fit(rows, len(rounds), LIMIT // 8, "`evo log` lists every round.", "\n")
        yield folded(f"{count(len(rounds), 'round')} tried and not kept", listing)


def _cost(rounds: Sequence[Record]) -> str:
    paid = [record.cost for record in rounds if record.cost.calls]
    if not paid:
        return f"**Cost:** {count(len(rounds), 'round')}, and no model call."
    calls, tokens = sum(cost.calls for cost in paid), sum(cost.tokens for cost in paid)
    dollars = [cost.usd for cost in paid if cost.usd is not None]
    price = f"\\${sum(dollars):.2f}" if len(dollars) == len(paid) else "price unknown"
    return f"**Cost:** {count(len(rounds), 'round')}, {count(calls, 'model call')}, {tokens:,} tokens, {price}."


def _prose(words: str, proposal: Proposal) -> str:
    """A round's words as Markdown, without any question that has since been marked `serve: false`."""
    words = " ".join(words.split())
    for question in proposal.questions:
        if question.serve:
            continue
        secrets = [" ".join(question.question.split())]
        if not question.id.isdigit():
            secrets.append(question.id)
        for secret in secrets:
            if secret and secret.lower() in words.lower():
                words = re.sub(rf"(?i)(?<!\w){re.escape(secret)}(?!\w)", "(a question that is not served)", words)
    return text(words)
