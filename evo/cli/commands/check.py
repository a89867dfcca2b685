import re
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from evo.cli import options, output
from evo.cli.options import Json

if TYPE_CHECKING:
    from evo.review.findings import Finding

_STYLES = {"error": "red", "warning": "yellow", "info": "dim"}
_MOST_NOTES = 10


def command(
    since: Annotated[str | None, typer.Option(metavar="BASE", help="Check only what differs from BASE.")] = None,
    no_data: Annotated[bool, typer.Option("--no-data", help="Check the files alone, and open no source.")] = False,
    format: Annotated[Literal["text", "github"], typer.Option(help="github writes annotations.")] = "text",
    as_json: Json = False,
) -> None:
    """Test all evidence, mappings and accepted SQL against today's data. Exit 1 on an error."""
    from evo.review.check import check
    from evo.review.findings import tally

    workspace = options.workspace()
    findings = check(workspace, workspace.at(), since=workspace.at(since) if since else None, data=not no_data)
    if as_json:
        output.emit({"findings": [finding.as_json() for finding in findings]})
    else:
        notes = [finding for finding in findings if finding.severity == "info"]
        shown = findings[: len(findings) - len(notes) + _MOST_NOTES]
        if format == "github":
            output.say_lines((_annotation(finding, workspace.git.prefix), "") for finding in shown)
        else:
            output.say_lines((_line(finding), _STYLES[finding.severity]) for finding in shown)
        summary = tally(findings)
        if len(shown) < len(findings):
            summary += " --json lists every note."
        if no_data:
            summary += " No data was read."
        output.say(summary, "bold")
    if any(finding.severity == "error" for finding in findings):
        raise typer.Exit(1)


def _line(finding: "Finding") -> str:
    return f"{finding.place}: {finding.severity} [{finding.rule}] {finding.message}"


def _annotation(finding: "Finding", prefix: str) -> str:
    """A finding as a GitHub workflow command, escaped so that no name or value can start a command of its own."""

    def escaped(value: object, reserved: str) -> str:
        return re.sub(f"[%\r\n{reserved}]", lambda match: f"%{ord(match[0]):02X}", str(value))

    given = {"file": finding.file and prefix + finding.file, "line": finding.line, "title": f"evo {finding.rule}"}
    properties = ",".join(f"{name}={escaped(value, ':,')}" for name, value in given.items() if value)
    return f"::{finding.severity.replace('info', 'notice')} {properties}::{escaped(finding.message, '')}"
