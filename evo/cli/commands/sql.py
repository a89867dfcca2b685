from typing import Annotated

import typer

from evo.cli.options import Json, ResultFile, Rev
from evo.cli.tool_call import call_tool


def command(
    sql: Annotated[str, typer.Argument(metavar="SQL", help="One SELECT, in the source's dialect.")],
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Or `results`. By default, the one with its tables.")
    ] = None,
    file: ResultFile = None,
    rev: Rev = None,
    as_json: Json = False,
) -> None:
    """Run a read-only query, with the ontology's warnings."""
    call_tool("run_sql", {"sql": sql, "source": source}, as_json, rev, file=file)
