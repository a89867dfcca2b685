from evo.cli import output
from evo.cli.options import Backbone, Json, workspace
from evo.cli.rounds import round_json


def command(backbone: Backbone = "offline", as_json: Json = False) -> None:
    """List a backbone's rounds, oldest first."""
    from evo.workspace.ledger import history

    rounds = history(workspace(), backbone)
    if as_json:
        output.emit({"rounds": [round_json(record) for record in rounds]})
    elif not rounds:
        output.say(f"No rounds yet for {backbone}. Next: evo evolve")
    else:
        output.table(
            ("Round", "Layer", "Verdict", "Gain", "Proven", "Commit", "Hypothesis"),
            (
                (
                    r.round,
                    r.layer,
                    r.verdict,
                    f"{r.delta:+.3f}",
                    "yes" if r.proven else "no",
                    r.commit[:8],
                    r.hypothesis,
                )
                for r in rounds
            ),
        )
