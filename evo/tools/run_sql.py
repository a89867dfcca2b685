"""`run_sql`: one read-only query, checked against the ontology."""

from evo.graph.served import Served
from evo.reply import Reply
from evo.tools.tool import Tool, parameters


def run_sql(served: Served, sql: str, source: str | None = None) -> Reply:
    from evo.checks.result import run_checked

    return run_checked(served, served.source_name(source, sql), sql)


TOOL = Tool("run_sql", parameters(["sql"], sql={"type": "string"}, source={"type": "string"}), run_sql)
