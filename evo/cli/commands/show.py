from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from evo.cli import options, output
from evo.cli.options import Json, Rev
from evo.cli.rounds import verdict_label

if TYPE_CHECKING:
    from evo.workspace.revision import Revision
    from evo.workspace.workspace import Workspace

What = Literal["status", "rules", "terms", "joins", "findings", "coverage", "signatures", "memory", "skills"]


def command(
    what: Annotated[
        What,
        typer.Argument(
            metavar="WHAT",
            show_choices=False,
            help="Or rules, terms, joins, findings, coverage, signatures, memory, skills.",
        ),
    ] = "status",
    user: Annotated[str | None, typer.Option(metavar="NAME", help="Whose memory. By default, the login name.")] = None,
    forget: Annotated[list[str] | None, typer.Option(metavar="ID", help="Drop this entry of the memory.")] = None,
    rev: Rev = None,
    as_json: Json = False,
) -> None:
    """Show where things stand, and what to do next."""
    workspace = options.workspace()
    if what == "memory":
        _show_memory(workspace, user, forget or [], as_json)
        return
    if user or forget:
        from evo.errors import EvoError

        raise EvoError("--user and --forget are only for the memory.", "Run `evo show memory` with them.")
    revision = workspace.at(rev)
    if what == "status":
        _show_status(workspace, revision, as_json)
    elif what == "rules":
        _show_rules(workspace, revision, as_json)
    elif what == "coverage":
        _show_coverage(workspace, revision, as_json)
    else:
        _show_list(what, workspace, revision, as_json)


def _show_memory(workspace: "Workspace", user: str | None, forget: list[str], as_json: bool) -> None:
    from evo.workspace.person import Person

    person = Person(workspace, user)
    for id in forget:
        node_ids = [each.node_id for each in person.corrections if each.id == id]
        person.forget(id)
        output.note(f"Forgot {id}.")
        for node_id in node_ids:
            output.note(f"If a round has taken it to the team, it stays there until you delete `{node_id}`.", "yellow")
    entries = [{"id": note.id, "kind": "note", "question": "", "text": note.text} for note in person.notes]
    for each in person.corrections:
        kind = "proposal" if each.proposed else "correction"
        entries.append({"id": each.id, "kind": kind, "question": each.question, "text": each.in_words})
    if as_json:
        output.emit({"user": person.user, "memory": entries})
    elif entries:
        output.table(("Id", "Kind", "Question", "Text"), [list(entry.values()) for entry in entries])
    else:
        output.say(f"Nothing is remembered for {person.user}. For another person, add --user NAME.")


def _show_rules(workspace: "Workspace", revision: "Revision", as_json: bool) -> None:
    from evo.cli.rules_view import rules_json, show_rules
    from evo.graph.rulebook import rule_book

    rules = rule_book(revision, workspace.sources(revision.config))
    if as_json:
        output.emit({"rules": rules_json(rules, revision)})
    else:
        show_rules(rules)


def _show_list(what: str, workspace: "Workspace", revision: "Revision", as_json: bool) -> None:
    from evo.review import status

    row: Callable[[dict[str, Any]], tuple[str, ...]]
    if what == "terms":
        entries = status.terms(revision)
        headers, row = ["Id", "Kind", "Name", "Status"], _term_row
    elif what == "joins":
        entries = status.joins(workspace, revision)
        headers, row = ["Source", "From", "To", "Cardinality", "Status"], _join_row
    elif what == "skills":
        entries = status.skills(revision)
        headers, row = ["Name", "Status", "From", "Description"], _skill_row
    elif what == "findings":
        entries = status.findings(revision)
        headers, row = ["About", "Kind", "Finding"], _finding_row
    else:
        entries = status.signatures(workspace)
        headers, row = ["Backbone", "Signature", "Rounds", "Symptom"], _signature_row
    if as_json:
        output.emit({what: entries})
    elif entries:
        output.table(headers, map(row, entries))
    else:
        output.say(f"No {what}.")


def _show_status(workspace: "Workspace", revision: "Revision", as_json: bool) -> None:
    from evo.review.status import status

    now = status(workspace, revision)
    if as_json:
        output.emit(asdict(now))
        return
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in now.terms.items())
    output.say(f"Sources    {', '.join(now.sources)}")
    output.say(f"Terms      {kinds or 'none'}")
    counts = (
        (now.joins, "join"),
        (now.examples, "example"),
        (now.rules, "mined rule"),
        (now.findings, "finding"),
        (now.drafts, "draft"),
    )
    output.say(f"Also       {', '.join(output.count(*pair) for pair in counts)}")
    output.say(f"Questions  {', '.join(f'{count:,} {split}' for split, count in now.questions.items())}")
    for backbone in now.backbones:
        waiting = f"not merged: {', '.join(map(str, backbone.unmerged))}" if backbone.unmerged else "none to merge"
        accepted = f"{backbone.accepted} of {output.count(backbone.rounds, 'round')} accepted"
        output.say(f"Branch     {backbone.branch}: {verdict_label(accepted, backbone.proven)}; {waiting}")
    if now.uncommitted:
        output.say(f"Not committed: {output.count(len(now.uncommitted), 'file')}", "yellow")
    output.say(f"Next: {now.next}", "bold")


def _show_coverage(workspace: "Workspace", revision: "Revision", as_json: bool) -> None:
    from evo.evaluate.coverage import coverage

    covered = coverage(workspace, revision)
    if as_json:
        output.emit(covered.as_json())
        return
    if not covered.questions:
        output.say("There are no questions to cover. Add some with `evo init --workload FILE`.")
        return
    shares = f"any {covered.any:.0%}, mean {covered.mean:.0%}, full {covered.full:.0%}"
    output.say(f"Coverage of {output.count(len(covered.questions), 'question')}: {shares}")
    rows = [(gap.kind, gap.name, len(gap.questions), gap.completes) for gap in covered.gaps]
    if rows:
        output.table(("Gap", "Name", "Build questions", "Only gap of"), rows)


def _term_row(term: dict[str, Any]) -> tuple[str, ...]:
    return term["id"], term["kind"], ", ".join((term["name"], *term["aliases"])), term["status"]


def _skill_row(skill: dict[str, Any]) -> tuple[str, ...]:
    return skill["id"], skill["status"], skill["file"] or "evo", skill["description"]


def _join_row(join: dict[str, Any]) -> tuple[str, ...]:
    def side(end: str) -> str:
        table = ".".join(filter(None, (join.get(f"{end}_{part}") for part in ("catalog", "schema", "table"))))
        return f"{table}({', '.join(join[f'{end}_columns'])})"

    return join["source"], side("from"), side("to"), join["cardinality"], join["status"]


def _finding_row(finding: dict[str, Any]) -> tuple[str, ...]:
    kind = f"draft {finding['kind']}" if finding["status"] == "draft" else finding["kind"]
    return ", ".join(finding["applies_to"]), kind, f"{finding['statement']} {finding['doubt']}".rstrip()


def _signature_row(entry: dict[str, Any]) -> tuple[str, ...]:
    rounds = ", ".join(f"{attempt['round']} {attempt['verdict']}" for attempt in entry["rounds"])
    return entry["backbone"], entry["signature"], rounds, entry["symptom"]
