import re
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from evo.cli import output
from evo.cli.options import Json, workspace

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
    """Test every claim and mapping against today's data. Exit 1 on an error."""
    from evo.review.check import check
    from evo.review.findings import tally

    here = workspace()
    findings = check(here, here.at(), since=here.at(since) if since else None, data=not no_data)
    if as_json:
        output.emit({"findings": [finding.as_json() for finding in findings]})
    else:
        notes = [finding for finding in findings if finding.severity == "info"]
        shown = findings[: len(findings) - len(notes) + _MOST_NOTES]
        if format == "github":
            output.say_lines((_annotation(finding, here.git.prefix), "") for finding in shown)
        else:
            output.say_lines((f"{f.place}: {f.severity} [{f.rule}] {f.message}", _STYLES[f.severity]) for f in shown)
        rest = " --json lists every note." * (len(shown) < len(findings))
        output.say(f"{tally(findings)}{rest}{' No data was read.' * no_data}", "bold")
    if any(finding.severity == "error" for finding in findings):
        raise typer.Exit(1)


def _annotation(finding: "Finding", prefix: str) -> str:
    """A workflow command. Its escapes keep a name or a value from starting a command of its own."""

    def escaped(value: object, reserved: str) -> str:
        return re.sub(f"[%\r\n{reserved}]", lambda match: f"%{ord(match[0]):02X}", str(value))

    given = {"file": finding.file and prefix + finding.file, "line": finding.line, "title": f"evo {finding.rule}"}
    properties = ",".join(f"{name}={escaped(value, ':,')}" for name, value in given.items() if value)
    return f"::{finding.severity.replace('info', 'notice')} {properties}::{escaped(finding.message, '')}"
