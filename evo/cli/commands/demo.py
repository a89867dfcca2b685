from pathlib import Path
from typing import Annotated

import typer

from evo.cli import output
from evo.cli.options import Json
from evo.cli.rounds import VERDICT_STYLES, evolving, round_json, verdict_line

ROUNDS, CHANGES_SHOWN = 5, 1


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")], as_json: Json = False
) -> None:
    """Make an example company, then probe and evolve it. Needs no API key."""
    import shlex

    from evo.agents.meter import Meter
    from evo.build.probe import probe
    from evo.cli.diff_view import show_diff
    from evo.example.workspace import make_workspace
    from evo.ontology.nodes import Relation, Term
    from evo.review.diff import compare

    home = make_workspace(folder)
    with home.exclusive(), output.progress() as report:
        empty = home.at()
        output.note(f"init    an invented web shop, with {len(empty.questions)} model-written questions")
        probed = probe(home, empty, report=report).revision
        home.write(empty, probed)
        home.git.commit_workspace("Probe the example company")
    joins = sum(bool(relation.join) for relation in probed.ontology.active(Relation).values())
    output.note(f"probe   {len(probed.ontology.active(Term))} terms and {joins} joins, each with evidence that was run")
    with evolving(home, "offline", "offline", None, Meter(), quiet=True) as evolution:
        branch, rounds = evolution.open(), []
        for record in evolution.rounds(branch, ROUNDS):
            line = f"round {record.round}: {record.edits.summary}: {record.verdict} ({record.delta:+.2f})"
            output.note(f"evolve  {line}", VERDICT_STYLES.get(record.verdict, ""))
            rounds.append(record)
    before, after = evolution.on_test(branch)
    if as_json:
        test = {"before": before.score, "after": after.score, "questions": after.questions}
        return output.emit({"folder": str(home.root), "rounds": [round_json(r) for r in rounds], "test": test})
    accepted = (record for record in rounds if record.verdict == "accept")
    if shown := min(accepted, key=lambda record: (record.layer != "content", len(record.patch)), default=None):
        output.say(f"\nRound {shown.round}: {shown.hypothesis}", "bold")
        sides = home.at(f"{shown.commit}^"), home.at(shown.commit)
        show_diff(compare(*sides, home.sources(probed.config)), CHANGES_SHOWN)
        output.say(f"Verdict: {verdict_line(shown)}", "green")
    output.say(f"\nGrounding on {after.questions} test questions: {before.score:.2f} -> {after.score:.2f}", "bold")
    return output.say(f"Next: cd {shlex.quote(str(folder))} && evo show")
