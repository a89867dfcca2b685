from typing import Annotated, Literal

import typer

from evo.cli import options, output
from evo.cli.options import ApiBase, Backbone, Candidates, Json, MaxCalls, MaxCost, Rev
from evo.cli.rounds import LiveView, note_left_out

FAILURES_SHOWN = 10


def command(
    backbone: Backbone = "offline",
    rev: Rev = None,
    split: Annotated[Literal["test", "gate", "build", "all"], typer.Option(help="The questions to score.")] = "test",
    candidates: Candidates = 1,
    api_base: ApiBase = None,
    max_cost: MaxCost = None,
    max_calls: MaxCalls = None,
    as_json: Json = False,
) -> None:
    """Score a revision on one split of the workload."""
    from evo.agents.meter import Meter
    from evo.agents.models import Models
    from evo.errors import EvoError
    from evo.evaluate.evaluator import Evaluator, cross_validated
    from evo.evaluate.summary import summarize
    from evo.evolve.estimate import of_eval

    workspace, meter = options.workspace(), Meter(max_cost, max_calls)
    revision = workspace.at(rev)
    evaluator = Evaluator.of(Models(workspace, revision.config, api_base, meter), backbone, candidates=candidates)
    questions, left_out = evaluator.usable(revision.questions if split == "all" else revision.split(split))
    note_left_out(left_out)
    if not questions:
        fix = "Choose another with --split, or add some with `evo init --workload FILE`."
        if left_out:
            fix = f"`evo check` finds SQL that fails. {fix}"
        raise EvoError(f"The split `{split}` has no question that can be scored.", fix)
    if evaluator.backbone.is_metered:
        output.note(str(of_eval(evaluator, len(questions))))
    with output.progress() as show:
        evaluator.progress = LiveView(show, meter).answered
        outcomes = evaluator.run(revision, questions)
        without_twins = summarize(evaluator.without_twins(revision, outcomes))
        whole = cross_validated(evaluator, revision) if split == "test" else None
    summary, kind = summarize(outcomes), evaluator.scorer.kind
    failures = [
        {
            "id": outcome.question.id,
            "question": outcome.question.question,
            "score": outcome.mark.score,
            "reason": outcome.mark.reason,
        }
        for outcome in outcomes
        if outcome.mark.score < 1
    ]
    if as_json:
        more = {"score_without_twins": without_twins.score, "cross_validated": whole and vars(whole)}
        output.emit(vars(summary) | more | {"kind": kind, "split": split, "failures": failures, "left_out": left_out})
        return
    for failure in failures[:FAILURES_SHOWN]:
        output.say(f"{failure['id']}  {failure['question']}")
        output.say(f"  {failure['reason']}", "dim")
    if len(failures) > FAILURES_SHOWN:
        output.say(f"And {len(failures) - FAILURES_SHOWN} more failures, which --json lists.")
    if evaluator.backbone.is_metered:
        cost = "price unknown" if summary.cost is None else f"${summary.cost:.2f} in all"
        output.say(f"{summary.turns:.1f} turns and {summary.tokens:,.0f} tokens a question; {cost}.")
    if summary.disagreements is not None:
        asked = output.count(summary.questions, "question")
        output.say(f"The {candidates} candidates disagreed on {summary.disagreements:,} of {asked}.")
    if summary.delivered is not None:
        output.say(f"On average a question gets {summary.delivered:.0%} of what it needs.")
    if without_twins.score != summary.score:
        label = "Without twins, which differ from a question's SQL only in their literals"
        output.say(f"{label}: {without_twins.score:.3f}.")
    if whole:
        share = "all" if whole.questions == len(revision.questions) else f"{whole.questions} of"
        label = f"Cross-validated on {share} {len(revision.questions)} questions"
        output.say(f"{label}: {whole.score:.3f} ({whole.shown_interval}).")
    score = f"{kind.capitalize()} {summary.score:.3f} ({summary.shown_interval})"
    scored, asked = summary.questions, output.count(summary.questions + len(left_out), "question")
    if len(left_out) > scored:
        output.say(f"No score for {split}: only {scored:,} of its {asked} could be scored.", "bold")
        output.say(f"{score} on those alone. `evo check` finds SQL that fails, and --json gives each reason.")
    elif left_out:
        output.say(f"{score} on {scored:,} of the {asked} of {split}. The rest could not be scored.", "bold")
    else:
        output.say(f"{score} on {scored} questions of {split}.", "bold")
