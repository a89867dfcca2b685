from evo.cli import options, output
from evo.cli.options import Backbone, Json
from evo.cli.rounds import round_json


def command(backbone: Backbone = "offline", as_json: Json = False) -> None:
    """List a backbone's rounds, oldest first."""
    from evo.review.standing import standings

    workspace = options.workspace()
    rounds = standings(workspace, workspace.at(), backbone)
    if as_json:
        output.emit({"rounds": [round_json(each.record) | {"standing": each.words} for each in rounds]})
    elif not rounds:
        output.say(f"No rounds yet for {backbone}. Next: evo evolve")
    else:
        rows = []
        for each in rounds:
            record = each.record
            verdict = f"{record.verdict} ({each.words})" if each.words else record.verdict
            gain, proven = f"{record.delta:+.3f}", "yes" if record.proven else "no"
            rows.append((record.round, record.layer, verdict, gain, proven, record.commit[:8], record.hypothesis))
        output.table(("Round", "Layer", "Verdict", "Gain", "Proven", "Commit", "Hypothesis"), rows)
