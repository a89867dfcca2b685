from pathlib import Path
from typing import Annotated

import typer

from evo.cli import options, output
from evo.cli.options import Json, Rev


def command(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="By default, .evo/report.html.")] = None,
    rev: Rev = None,
    no_data: Annotated[bool, typer.Option("--no-data", help="Open no source: no coverage, and no drift.")] = False,
    as_json: Json = False,
) -> None:
    """Write one HTML page: rules, terms, joins, verified queries, rounds, coverage and findings."""
    from evo.review.report.data import report_data
    from evo.review.report.html import page
    from evo.workspace.disk import replacing

    workspace = options.workspace()
    revision = workspace.at(rev)
    if file:
        workspace.require_no_input(file, revision.config)
    html = page(report_data(workspace, revision, read_data=not no_data))
    target = (file or workspace.cache("report.html")).absolute()
    with replacing(target) as scratch:
        scratch.write_text(html, encoding="utf-8")
    if as_json:
        output.emit({"file": str(target)})
    else:
        output.say(f"Wrote {target}")
