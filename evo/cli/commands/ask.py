from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evo.cli import options, output
from evo.cli.options import ApiBase, Candidates, Json, MaxCalls, MaxCost, Rev

if TYPE_CHECKING:
    from evo.agents.trajectory import Trajectory, Vote
    from evo.tools.toolbox import Toolbox

CHOSEN_BY = {
    "agreement": "It has the most votes.",
    "warnings": "The votes were tied, counting all empty results as one, and it has the fewest warnings.",
    "model": "Votes and warnings were tied, and the model chose it.",
    "order": "Votes and warnings were tied and the model gave no usable choice, so it is only the first.",
}


def command(
    question: Annotated[str, typer.Argument(metavar="QUESTION", help="In plain words.")],
    backbone: Annotated[str, typer.Option(metavar="NAME", help="What answers: a litellm model, or agent:NAME.")],
    source: Annotated[str | None, typer.Option(metavar="NAME", help="The source that it is about.")] = None,
    rev: Rev = None,
    candidates: Candidates = 1,
    api_base: ApiBase = None,
    max_cost: MaxCost = None,
    max_calls: MaxCalls = None,
    as_json: Json = False,
) -> None:
    """Answer one question, and show the rows, the SQL and the terms behind the answer."""
    from dataclasses import replace

    from evo.agents.backbone import OFFLINE
    from evo.agents.meter import Meter
    from evo.agents.models import Models
    from evo.errors import EvoError
    from evo.graph.served import Served
    from evo.search.search import prepare
    from evo.sources.memo import QueryMemo
    from evo.tools.toolbox import Toolbox
    from evo.workspace.workload import Question

    if backbone == OFFLINE:
        raise EvoError("`offline` has no model to answer with.", "Name a model or agent:NAME, or try `evo browse`.")
    if not question.strip():
        raise EvoError("The question is empty.", "Put it in quotes.")
    served = Served.at(options.workspace(), rev)
    prepare(served)
    toolbox = Toolbox(replace(served, memo=QueryMemo(served.sources)))  # The rows shown are the rows that it saw.
    asked = Question(question=question, source=served.source_name(source) if source else "")
    models = Models(served.workspace, served.config, api_base, Meter(max_cost, max_calls))
    agent = models.backbone(backbone, candidates)
    with output.progress() as show:
        show(f"Asking {backbone}")
        report = _report(agent.answer(asked, toolbox, sample=0), toolbox)
    if as_json:
        output.emit(report)
    else:
        _show(report)
    if report["failure"]:
        raise typer.Exit(1)


def _report(run: "Trajectory", toolbox: "Toolbox") -> dict[str, Any]:
    from evo.agents.candidates import shown_result
    from evo.errors import EvoError

    result = _no_result()
    failure = run.failure
    if run.sql:
        try:
            result = shown_result(run, toolbox.served)
        except EvoError as error:
            failure = f"Its SQL fails: {error}"
    terms = [id for id in _listed_ids(run) if id in toolbox.served.graph.terms]
    spent = {"turns": run.turns, "tokens": run.tokens, "cost": run.usd}
    return {
        "answer": run.text,
        "sql": run.sql,
        "source": run.source,
        **result,
        "terms": terms,
        **spent,
        "failure": failure,
        "candidates": _vote_report(run.vote) if run.vote else None,
    }


def _no_result() -> dict[str, Any]:
    return {"columns": [], "rows": [], "truncated": False, "warnings": []}


def _vote_report(vote: "Vote") -> dict[str, Any]:
    others = [
        {"votes": other.votes, "answer": other.run.text, "sql": other.run.sql, "source": other.run.source}
        | (other.result or _no_result())
        for other in vote.others
    ]
    return {
        "count": vote.candidates,
        "votes": vote.votes,
        "chosen_by": vote.chosen_by,
        "others": others,
        "failures": list(vote.failures),
    }


def _listed_ids(run: "Trajectory") -> list[str]:
    """The distinct strings in the list arguments of a run's successful calls, such as the `ids` of `resolve`."""
    ids = []
    for step in run.steps:
        if step.reply.is_error:
            continue
        for argument in step.arguments.values():
            if isinstance(argument, list):
                ids += [item for item in argument if isinstance(item, str)]
    return list(dict.fromkeys(ids))


def _show_answer(report: dict[str, Any], style: str) -> None:
    if report["answer"] and not report.get("failure"):
        output.say(f"{report['answer']}\n", style)
    if report["columns"]:
        output.table(report["columns"], report["rows"])
        output.say("More rows were cut.\n" if report["truncated"] else "")
        if all(value is None for row in report["rows"] for value in row):
            output.say("The result holds no value. A condition may match no row.\n", "yellow")
    if report["sql"]:
        output.say(f"{report['sql']}\n", "cyan")
    for warning in report["warnings"]:
        output.say(f"warning: {warning['message']}", "yellow")


def _show_vote(vote: dict[str, Any]) -> None:
    share = f"{vote['votes']} of {vote['count']}"
    if vote["others"]:
        output.say(f"The candidates disagree: {share} gave the result above. {CHOSEN_BY[vote['chosen_by']]}", "yellow")
    elif vote["votes"]:
        output.say(f"{share} candidates gave this result.", "dim")
    for other in vote["others"]:
        output.say(f"\n{other['votes']} of {vote['count']} gave instead:", "yellow")
        _show_answer(other, "")
    for failure, times in Counter(vote["failures"]).items():
        output.say(f"{times} of {vote['count']} had no vote. {failure}", "yellow")


def _show(report: dict[str, Any]) -> None:
    _show_answer(report, "bold")
    if report["candidates"]:
        _show_vote(report["candidates"])
    output.say(f"Terms: {', '.join(report['terms']) or 'none'}", "dim")
    tokens = f", {output.count(report['tokens'], 'token')}" if report["tokens"] else ""
    cost = "" if report["cost"] is None else f", ${report['cost']:.4f}"
    output.say(f"{output.count(report['turns'], 'turn')}{tokens}{cost}", "dim")
    if report["failure"]:
        output.note(report["failure"], "red")
