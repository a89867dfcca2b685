"""A tool and its reply in MCP's terms, the same for `evo serve` and for an agent under test."""

import base64
from typing import Any

import mcp_types as types

from evo.reply import Reply
from evo.tools.tool import offered

_CLIENTS_THAT_HIDE_TEXT = ("claude-code", "codex")  # By the start of the name that they give.


def definition(name: str, description: str, parameters: dict[str, Any]) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=name not in ("feedback", "remember"), destructive_hint=False)
    return types.Tool(name=name, description=description, input_schema=offered(parameters), annotations=hints)


def result(reply: Reply, text_only: bool = False) -> types.CallToolResult:
    content: list[Any] = [types.TextContent(type="text", text=reply.text)]
    for image in reply.images:
        content.append(types.ImageContent(type="image", data=base64.b64encode(image).decode(), mime_type="image/png"))
    structured = None if text_only or reply.is_error or not reply.data else reply.data
    return types.CallToolResult(content=content, structured_content=structured, is_error=reply.is_error)


def hides_text(context: Any) -> bool:
    """Whether the client of this call shows its model the structured result in place of the text."""
    parameters = context.session.client_params
    return bool(parameters) and parameters.client_info.name.lower().startswith(_CLIENTS_THAT_HIDE_TEXT)
