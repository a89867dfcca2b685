from typing import Annotated, Literal

import typer

from evo.cli import options, output
from evo.cli.options import Json


def command(
    client: Annotated[
        Literal["claude", "cursor", "codex", "vscode", "github"],
        typer.Argument(
            metavar="CLIENT", show_choices=False, help="claude, cursor, codex or vscode; or github, for CI."
        ),
    ],
    write: Annotated[bool, typer.Option("--write", help="Put it in the project's own files.")] = False,
    portable: Annotated[bool, typer.Option("--portable", help="With no absolute path, to commit.")] = False,
    skills: Annotated[bool, typer.Option("--skills", help="Also copy the skills into the client's folder.")] = False,
    as_json: Json = False,
) -> None:
    """Print the configuration that connects an MCP client, or write the GitHub workflows."""
    from evo.errors import EvoError
    from evo.graph.served import Served
    from evo.interop import client_skills, clients

    if client == "github":
        if skills:
            raise EvoError("--skills is for an MCP client.", "Name claude, cursor, codex or vscode.")
        _github(as_json)
        return
    workspace = options.workspace()
    top, variables = workspace.git.top, clients.forwarded(workspace)
    chosen = clients.CLIENTS[client]
    path, text = top / chosen.file, clients.configuration(workspace, chosen, portable=portable)
    copies = client_skills.plan(Served.at(workspace), chosen) if skills else []
    if write:
        merged = clients.configuration(workspace, chosen, clients.read(top, chosen.file), portable)
        clients.write(top, chosen.file, merged)
        client_skills.install(top, copies)
    if as_json:
        files = [{"path": str(path), "text": text}]
        listed = [copy._asdict() | {"path": str(top / copy.path)} for copy in copies]
        output.emit({"files": files, "variables": variables, "written": write, "skills": listed})
        return
    if write:
        output.say(f"Wrote {path}")
    else:
        output.note(f"For {path} (--write puts it there):", "dim")
        output.say(text.rstrip("\n"))
    for copy in copies:
        if copy.action == "keep":
            output.note(f"Left {(top / copy.path).parent} alone, since it is not as evo wrote it.", "yellow")
        elif write:
            output.say(f"{'Wrote' if copy.action == 'write' else 'Removed'} {top / copy.path}")
        else:
            output.note(f"--write would {copy.action} {top / copy.path}", "dim")
    if variables:
        output.note(f"Start the client with these set: {', '.join(variables)}", "yellow")


def _github(as_json: bool) -> None:
    from evo.review.workflows import secrets, still_needed, write_workflows

    workspace = options.workspace()
    written = write_workflows(workspace)
    for step in still_needed(workspace):
        output.note(step, "yellow")
    if as_json:
        listed = [{"path": str(path), "text": text} for path, text in written.items()]
        output.emit({"files": listed, "variables": secrets(workspace), "written": True})
        return
    output.say_lines((f"Wrote {path}", "") for path in written)
