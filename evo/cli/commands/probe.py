from typing import Annotated

import typer

from evo.cli import options, output
from evo.cli.options import Json


def command(
    commit: Annotated[bool, typer.Option("--commit", help="Commit the workspace's files, and nothing else.")] = False,
    as_json: Json = False,
) -> None:
    """Build or refresh the ontology from the data."""
    from evo.build.probe import probe

    workspace = options.workspace()
    with workspace.exclusive():
        old = workspace.at()
        with output.progress() as report:
            probed = probe(workspace, old, report=report)
        workspace.write(old, probed.revision)
        made = workspace.git.commit_workspace("Probe the sources") if commit else None
    if as_json:
        return output.emit({"changes": len(probed.patch), "commit": made})
    return output.say(f"{output.count(len(probed.patch), 'node')} changed.")
