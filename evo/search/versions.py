"""For each table in a brief, the like tables that it stands in front of. One of them may hold the rows in question."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from evo.graph.served import Served
from evo.ontology.names import Role, Table, part_id
from evo.reply import Reply
from evo.search.index import index_of
from evo.workspace.date_spans import DateSpans, read_date_spans

if TYPE_CHECKING:
    from evo.graph.graph import Graph

MAX_TABLES = 2
MAX_NAMED = 3


def version_cards(graph: "Graph") -> list[dict[str, Any]]:
    """What the index keeps: the tables of each group, and the first date column of the main one."""
    from evo.graph.layers import live_versions

    cards = []
    for main, others in live_versions(graph).items():
        names = graph.catalog(main.source).columns.get(main, ())
        dates = (name for name in names if part_id(main.column(name).id, Role.RANGE) in graph.constraints)
        cards.append({"table": list(main), "others": list(map(list, sorted(others))), "date": next(dates, "")})
    return cards


def with_versions(served: Served, reply: Reply) -> Reply:
    cards = {Table(*card["table"]): card for card in index_of(served).versions}
    mains = [table for table in reply.listed.tables if table in cards][:MAX_TABLES]
    if not mains:
        return reply
    spans, lines, data = read_date_spans(served.workspace), [], []
    for main in mains:
        others, date = [Table(*other) for other in cards[main]["others"]], cards[main]["date"]
        named = ", ".join(_with_dates(other, date, spans) for other in others[-MAX_NAMED:])
        more = f" and {len(others) - MAX_NAMED} more" if len(others) > MAX_NAMED else ""
        lines.append(f"{_with_dates(main, date, spans)} has versions or parts, whose rows may differ: {named}{more}.")
        data.append(main.as_json() | {"others": [other.name for other in others]})
    return replace(reply, text="\n".join([reply.text, *lines]), data=reply.data | {"versions": data})


def _with_dates(table: Table, column: str, spans: DateSpans) -> str:
    span = column and spans.get(part_id(table.column(column).id, Role.RANGE))
    return f"{table} ({column} {span})" if span else str(table)
