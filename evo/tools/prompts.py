"""The skills as MCP prompts, which a client offers to its user as commands."""

import mcp_types as types
from mcp.shared.exceptions import MCPError

from evo.errors import suggest
from evo.graph.served import Served
from evo.ontology.nodes import Skill
from evo.search.skills import in_full

_QUESTION = types.PromptArgument(name="question", description="What to find out.", required=False)


def listed(served: Served) -> list[types.Prompt]:
    skills = served.tool_layer.active(Skill).values()
    return [types.Prompt(name=skill.id, description=skill.description, arguments=[_QUESTION]) for skill in skills]


def filled(served: Served, name: str, arguments: dict[str, str]) -> types.GetPromptResult:
    skills = served.tool_layer.active(Skill)
    if name not in skills:
        raise MCPError(types.INVALID_PARAMS, f"There is no skill `{name[:100]}`. {suggest(name[:100], skills)}")
    text = f"Follow these steps, with this server's tools.\n\n{in_full(skills[name])}"
    if question := arguments.get("question", "").strip():
        text += f"\n\nThe question: {question}"
    message = types.PromptMessage(role="user", content=types.TextContent(type="text", text=text))
    return types.GetPromptResult(description=skills[name].description, messages=[message])
