from typing import Annotated

import typer

from evo.cli.options import Json, Rev, Topic, workspace


def command(
    rev: Rev = None,
    backbone: Annotated[str | None, typer.Option(metavar="NAME", help="Serve this backbone's branch.")] = None,
    topic: Topic = None,
    as_json: Json = False,
) -> None:
    """Offer the tools over MCP on stdio. Edits to the work tree are served without a restart."""
    from evo.errors import EvoError
    from evo.server import Current, serve
    from evo.tools.browse import prepare
    from evo.tools.served import Served
    from evo.tools.toolbox import Toolbox
    from evo.workspace.disk import scan
    from evo.workspace.ledger import branch_of

    if rev and backbone:
        raise EvoError("--rev and --backbone both choose a revision.", "Give one.")
    home, chosen = workspace(), branch_of(backbone) if backbone else rev

    def load() -> Toolbox:
        served = Served.at(home, chosen, topic)
        prepare(served)
        return Toolbox(served)

    serve(Current(load, lambda: chosen or scan(home.root)), lambda name, arguments, reply: None)
