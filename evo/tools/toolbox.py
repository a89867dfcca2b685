"""The tools of one revision. The command line, the server and the gate's agent all call them through this."""

import json
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from typing import Any

from evo.checks.rules import refuse_unknown_switches
from evo.errors import EvoError, suggest
from evo.graph.served import Served
from evo.ontology.defaults import DEFINITIONS_LIMIT
from evo.ontology.nodes import Description
from evo.reply import REPLY_LIMIT, Reply
from evo.results.store import Results
from evo.tools import browse, explain, metric, read, resolve, run_sql
from evo.tools.manifest import manifest
from evo.tools.remember import remember_tool
from evo.tools.saved import saved_tools
from evo.tools.tool import Tool
from evo.workspace.person import Person

ARGUMENTS_LIMIT = 250_000  # Characters of JSON.
# A built-in tool's parameters count for a fixed size. So when one grows, a workspace that fitted the limit still does.
_PARAMETERS_COUNTED = {"browse": 394, "resolve": 204, "run_sql": 143, "metric": 1246, "read": 111}
_NOT_COUNTED = (
    "feedback",
    "remember",
    "python",
)  # Only the server adds them, and it must serve whatever passed the gate.


def standard_tools(served: Served) -> list[Tool]:
    """The built-in tools and the saved queries. The content layer is not read, so a patch to it changes no prompt."""
    reading = [read.TOOL] if read.offered(served) else []
    explaining = [explain.TOOL] if "explain" in served.tool_layer.all(Description) else []  # Or a saved query is.
    return [browse.TOOL, resolve.TOOL, run_sql.TOOL, metric.TOOL, *explaining, *reading, *saved_tools(served)]


class Toolbox:
    def __init__(self, served: Served, tools: Iterable[Tool] | None = None, instructions: str | None = None) -> None:
        refuse_unknown_switches(served.tool_layer, served.revision)
        self.served = served
        self.instructions = manifest(served) if instructions is None else instructions
        texts = served.tool_layer.all(Description)
        self.tools = {
            tool.name: tool if tool.description else replace(tool, description=texts[tool.name].text)
            for tool in (standard_tools(served) if tools is None else tools)
            if tool.description or texts[tool.name].status == "active"
        }
        size = sum(map(_counted_size, self.tools.values()))
        if size > DEFINITIONS_LIMIT:
            cause = f"The tool definitions take {size:,} characters, and the limit is {DEFINITIONS_LIMIT:,}."
            raise EvoError(cause, "Shorten a description, or remove a saved query.", file="ontology/tools")

    def extended(self, *tools: Tool) -> "Toolbox":
        return Toolbox(self.served, [*self.tools.values(), *tools], self.instructions)

    def with_results(self, results: Results) -> "Toolbox":
        toolbox = copy(self)
        toolbox.served = replace(self.served, results=results)
        return toolbox

    def for_person(self, person: Person) -> "Toolbox":
        """With a `browse` that brings this person's own corrections and notes, and with `remember`."""
        own = []
        if "browse" in self.tools:
            own.append(browse.browse_tool(person))
        if "remember" not in self.tools:  # A saved query may have that name.
            own.append(remember_tool(person))
        return self.extended(*own)

    def use(self, name: str, arguments: Any) -> Reply:
        """Run a tool. It raises on a failure, for callers that have their own way to report one."""
        if name not in self.tools:
            raise EvoError(f"There is no tool `{name}`.", suggest(name, self.tools))
        if isinstance(arguments, dict):
            arguments = _given(self.tools[name], arguments)
        _check(self.tools[name], arguments)
        return self.tools[name].run(self.served, **arguments)

    def call(self, name: str, arguments: Any) -> Reply:
        """Run a tool. A failure comes back as a reply that says what to try."""
        try:
            return self.use(name, arguments)
        except EvoError as error:
            said = str(error)[:REPLY_LIMIT]
            return Reply(said, {"error": said}, is_error=True)


def _given(tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
    """Without null, and without an empty optional argument. Models send those for one that they mean to leave out."""
    required = tool.parameters.get("required", ())
    return {
        name: value
        for name, value in arguments.items()
        if value is not None and (name in required or not _is_empty(value))
    }


def _is_empty(value: Any) -> bool:
    """Whether it is blank text, an empty list, or an object that holds nothing else."""
    if isinstance(value, dict):
        return all(inner is None or _is_empty(inner) for inner in value.values())
    return value == [] or (isinstance(value, str) and not value.strip())


def _counted_size(tool: Tool) -> int:
    if tool.name in _NOT_COUNTED or tool.run is explain.explain:  # A workspace may have filled the limit without it.
        return 0
    return len(tool.description) + _PARAMETERS_COUNTED.get(tool.name, len(json.dumps(tool.parameters)))


def _check(tool: Tool, arguments: Any) -> None:
    if len(json.dumps(arguments, ensure_ascii=False, default=str)) > ARGUMENTS_LIMIT:
        raise EvoError(f"The arguments are over {ARGUMENTS_LIMIT:,} characters.", "Send less.")
    if error := next(tool.validator.iter_errors(arguments), None):
        place = f"`{error.path[0]}`" if error.path else "The arguments"
        cause = error.message if len(error.message) < 200 else f"{error.message[:60]} … {error.message[-120:]}"
        raise EvoError(f"{place}: {cause}.", f"{tool.name} takes: {', '.join(tool.parameters['properties'])}.")
