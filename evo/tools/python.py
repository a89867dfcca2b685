"""`python`: an agent's own code on its results, in a sandbox."""

from dataclasses import replace

from evo.graph.served import Served
from evo.reply import Reply
from evo.tools.tool import Tool, parameters

_DESCRIPTION = (
    'Run Python in a sandbox with pandas, scipy, statsmodels and matplotlib. results["r1"] is a whole result as a '
    "DataFrame, and keep(frame) makes a new one. Returns what is printed, and charts. No variable outlasts a call."
)


def python(served: Served, code: str) -> Reply:
    from evo.checks.result import warning_line
    from evo.results.table import inherited_warnings
    from evo.sandbox.job import run_code
    from evo.wording import count

    limits, inputs = served.config.limits, served.results.named_in(code)
    outcome = run_code(code, inputs, limits.seconds, limits.result_rows)
    if outcome.error:
        said = f"{outcome.printed}\n{outcome.error}".strip()
        return Reply(said, {"error": said}, is_error=True)
    warnings, lines, kept = inherited_warnings(inputs), [outcome.printed], []
    for table in outcome.tables:
        name = served.results.keep(replace(table, warnings=warnings))
        kept.append({"result": name, "row_count": table.row_count, "columns": table.columns})
        lines.append(f"{count(table.row_count, 'row')} of {', '.join(table.columns)[:300]}, kept as {name}.")
    if outcome.charts:
        lines.append(f"{count(len(outcome.charts), 'chart')} drawn.")
    text = "\n".join(filter(None, [*lines, *map(warning_line, warnings)])) or "It printed nothing."
    data = {"output": outcome.printed, "results": kept, "charts": len(outcome.charts), "warnings": warnings}
    return Reply(text, data, images=tuple(outcome.charts))


def python_tool() -> Tool:
    """Raises, with what to install, where there is no sandbox."""
    from evo.sandbox.job import require_sandbox

    require_sandbox()
    return Tool("python", parameters(["code"], code={"type": "string"}), python, _DESCRIPTION)
