"""The `evo` command. Command modules import their work inside each function, so that `--help` stays quick."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer
from typer.core import TyperGroup, TyperOption

from evo.cli import output
from evo.cli.collector import collect_seldom
from evo.errors import EvoError

# Each name is a module in `commands`, with a function `command`.
GROUPS = {
    "The main job": ("init", "probe", "evolve"),
    "Try it, and connect an agent": ("demo", "serve", "setup", "ask"),
    "The agent's tools": ("browse", "resolve", "sql", "metric", "explain"),
    "Review": ("show", "log", "diff", "check", "pr", "revert", "report"),
    "Measure": ("eval", "gate", "bench"),
    "Other formats": ("import", "export"),
}


def build_app() -> TyperGroup:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_start)
    for group, names in GROUPS.items():
        for name in names:
            app.command(name, rich_help_panel=group)(import_module(f"evo.cli.commands.{name}").command)
    program = typer.main.get_group(app)
    for command in (program, *program.commands.values()):
        for switch in (*command.params, command.get_help_option(typer.Context(command, **program.context_settings))):
            if isinstance(switch, TyperOption) and switch.is_flag:
                switch.metavar = ""  # Or the help shows `<bool>`, as if it took a value.
    return program


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        output.say(f"evo {version('evo-ontology')}")
        raise typer.Exit


def _start(
    folder: Annotated[Path | None, typer.Option("-C", metavar="DIR", help="Run as if started in this folder.")] = None,
    debug: Annotated[bool, typer.Option("--debug", help="Add the traceback to an error.")] = False,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """An ontology for data agents that builds itself, lives in git, and improves one gated commit at a time."""
    if folder:
        os.chdir(folder)


def main() -> None:
    """Run the command line. Errors become exit codes here, and nowhere else."""
    collect_seldom()
    try:
        build_app()(prog_name="evo")
    except (EvoError, OSError, UnicodeEncodeError) as failure:
        if "--debug" in sys.argv:
            raise
        error = failure if isinstance(failure, EvoError) else _explain(failure)
        output.note(f"error: {error}", "red")
        if "--json" in sys.argv:
            output.emit({"error": str(error), "file": error.file, "line": error.line})
        sys.exit(error.exit_code)


def _explain(failure: OSError | UnicodeEncodeError) -> EvoError:
    if isinstance(failure, UnicodeEncodeError):
        near = failure.object[max(failure.start - 40, 0) : failure.end + 20]
        return EvoError(f"`{near}` is not valid {failure.encoding}.", "Rename the file, or correct the text.")
    fix = "Check the path, its permissions and the free space, and run again."
    return EvoError(f"{failure.strerror or failure}.", fix, file=failure.filename)
