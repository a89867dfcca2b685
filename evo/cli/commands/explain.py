from typing import Annotated

import typer

from evo.cli.options import Json, Rev
from evo.cli.tool_call import call_tool


def command(
    metric: Annotated[str, typer.Argument(metavar="METRIC", help="A metric, a measure, an entity or a formula.")],
    before: Annotated[str, typer.Argument(metavar="BEFORE", help="A period, such as 2026-02 or 'Q1 FY26'.")],
    after: Annotated[str, typer.Argument(metavar="AFTER", help="The period to compare with it.")],
    by: Annotated[list[str] | None, typer.Option(metavar="TERM", help="Try only this. May be repeated.")] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="TEST", help="Such as 'area = EU', 'area in EU,US' or a filter's id.")
    ] = None,
    via: Annotated[list[str] | None, typer.Option(metavar="ID", help="The join to take where two paths fit.")] = None,
    lift: Annotated[list[str] | None, typer.Option(metavar="ID", help="A rule not to apply. May be repeated.")] = None,
    time: Annotated[list[str] | None, typer.Option(metavar="TERM", help="The date to take as metric_time.")] = None,
    rev: Rev = None,
    as_json: Json = False,
) -> None:
    """Find the segments that made a metric change between two periods."""
    arguments = {"metric": metric, "before": before, "after": after, "by": by, "where": where}
    call_tool("explain", arguments | {"via": via, "lift": lift, "time": time}, as_json, rev)
