from typing import Annotated

import typer

from evo.cli.options import Json, ResultFile, Rev
from evo.cli.tool_call import call_tool
from evo.metrics.condition_text import parse_condition


def command(
    metrics: Annotated[list[str], typer.Argument(metavar="METRIC", help="Metrics, measures, entities or formulas.")],
    by: Annotated[list[str] | None, typer.Option(metavar="TERM", help="Group by this. May be repeated.")] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="TEST", help="Such as 'area = EU', 'area in EU,US' or a filter's id.")
    ] = None,
    grain: Annotated[
        str | None,
        typer.Option(metavar="UNIT", help="day, week, month, quarter, year, fiscal_quarter or fiscal_year."),
    ] = None,
    order: Annotated[list[str] | None, typer.Option(metavar="TERM", help="Sort by this, or by 'TERM desc'.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="The most rows to return.")] = None,
    via: Annotated[list[str] | None, typer.Option(metavar="ID", help="The join to take where two paths fit.")] = None,
    lift: Annotated[list[str] | None, typer.Option(metavar="ID", help="A rule not to apply. May be repeated.")] = None,
    time: Annotated[list[str] | None, typer.Option(metavar="TERM", help="The date to take as metric_time.")] = None,
    fill: Annotated[bool, typer.Option("--fill", help="Add the periods that have no rows.")] = False,
    chart: Annotated[bool, typer.Option("--chart", help="Draw each value as a bar.")] = False,
    file: ResultFile = None,
    rev: Rev = None,
    as_json: Json = False,
) -> None:
    """Compute metrics by dimensions, and show the SQL."""
    conditions = [parse_condition(text) for text in where or ()]
    arguments = {"metrics": metrics, "by": by, "where": conditions, "grain": grain, "order": order, "via": via}
    more = {"limit": limit, "lift": lift, "time": time, "fill": fill}
    call_tool("metric", arguments | more, as_json, rev, file=file, charted=len(metrics) if chart else 0)
