"""`run_sql`: one read-only query, checked against the ontology."""

from evo.graph.served import Served
from evo.reply import Reply
from evo.tools.tool import Tool, parameters


def run_sql(served: Served, sql: str, source: str | None = None) -> Reply:
    from evo.checks.of_results import is_for_results, run_on_results
    from evo.checks.result import run_checked

    if is_for_results(served, source, sql):
        return run_on_results(served, sql)
    return run_checked(served, served.source_name(source, sql), sql)


_SOURCE = {"type": "string", "description": "Or `results`, to query earlier results (r1) in DuckDB."}
TOOL = Tool("run_sql", parameters(["sql"], sql={"type": "string"}, source=_SOURCE), run_sql)
