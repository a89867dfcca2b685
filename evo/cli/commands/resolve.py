from typing import Annotated

import typer

from evo.cli.options import Json, Rev
from evo.cli.tool_call import call_tool


def command(
    ids: Annotated[list[str], typer.Argument(metavar="ID", help="Ids from browse.")],
    context: Annotated[str | None, typer.Option(metavar="QUESTION", help="Picks conventions and examples.")] = None,
    rev: Rev = None,
    as_json: Json = False,
) -> None:
    """Show terms with their SQL, rules and join path."""
    call_tool("resolve", {"ids": ids, "context": context}, as_json, rev)
