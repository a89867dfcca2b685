"""`run_sql`: one read-only query."""

import json

from evo.tools.served import Served
from evo.tools.tool import Reply, Tool, parameters


def run_sql(served: Served, sql: str, source: str | None = None) -> Reply:
    from evo.sources.cells import plain

    result = served.query(served.source_name(source), sql)
    rows = [[plain(value) for value in row] for row in result.rows]
    lines = [json.dumps(row, ensure_ascii=False) for row in (result.columns, *rows)]
    data = {"columns": list(result.columns), "rows": rows, "truncated": result.truncated, "warnings": []}
    return Reply("\n".join(lines + ["More rows were cut."] * result.truncated), data)


TOOL = Tool("run_sql", parameters(["sql"], sql={"type": "string"}, source={"type": "string"}), run_sql)
