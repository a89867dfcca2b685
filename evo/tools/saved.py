"""Saved queries: each one in the tool layer is a tool of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from evo.errors import QueryError
from evo.graph.served import Served
from evo.ontology.nodes import Parameter, SavedQuery
from evo.reply import Reply
from evo.tools.tool import Tool, parameters

_SCHEMAS: dict[str, dict[str, Any]] = {
    "text": {"type": "string"},
    "integer": {"type": "integer"},
    "number": {"type": "number"},
    "boolean": {"type": "boolean"},
    "date": {"type": "string", "format": "date"},
}


def saved_tools(served: Served) -> list[Tool]:
    return [
        Tool(
            query.id,
            parameters(
                [each.name for each in query.parameters if each.default is None],
                **{each.name: _schema(each) for each in query.parameters},
            ),
            partial(_run, query),
            query.description.strip() or query.id,
        )
        for query in served.tool_layer.active(SavedQuery).values()
    ]


def _schema(parameter: Parameter) -> dict[str, Any]:
    described = {"description": parameter.description} if parameter.description else {}
    return _SCHEMAS[parameter.type] | described | ({} if parameter.default is None else {"default": parameter.default})


def _run(query: SavedQuery, served: Served, /, **arguments: Any) -> Reply:
    from evo.checks.result import VALUES_ONLY, run_checked
    from evo.sql.binding import bound_query, sample_query

    dialect = served.sources.dialect(query.source)
    with _placed(served, query):
        sample_query(query, dialect)
    sql = bound_query(query, dialect, arguments)
    with _placed(served, query):
        reply = run_checked(served, query.source, sql, (*VALUES_ONLY, "total_rows"))
    return Reply(reply.text, reply.data | {"sql": sql})


@contextmanager
def _placed(served: Served, query: SavedQuery) -> Iterator[None]:
    try:
        yield
    except QueryError as error:
        place = served.revision.locations[query.key]
        cause = f"The saved query `{query.id}` failed. {error.cause}"
        raise QueryError(cause, error.fix, file=place.file, line=place.line) from None
