"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from evo.workspace.workspace import Workspace

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
ResultFile = Annotated[
    Path | None, typer.Option("--output", metavar="FILE", help="Write the whole result as .csv, .parquet or .xlsx.")
]
Rev = Annotated[str | None, typer.Option("--rev", metavar="REV", help="A git revision. By default, the work tree.")]
Backbone = Annotated[str, typer.Option(metavar="NAME", help="What answers: offline, a litellm model, or agent:NAME.")]
Topic = Annotated[str | None, typer.Option(metavar="ID", help="Confine browsing to this topic.")]
ApiBase = Annotated[str | None, typer.Option(metavar="URL", help="Send model calls to this endpoint.")]
MaxCost = Annotated[float | None, typer.Option(min=0, metavar="USD", help="Stop once this much is spent.")]
MaxCalls = Annotated[int | None, typer.Option(min=0, metavar="N", help="Stop after this many model calls or runs.")]
Candidates = Annotated[int, typer.Option(min=1, metavar="N", help="Answer N times, and choose by agreement.")]


def workspace() -> "Workspace":
    from evo.workspace.workspace import Workspace

    return Workspace.find()
