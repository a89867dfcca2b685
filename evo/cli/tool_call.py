"""Calling an agent's tool for a person."""

from typing import Any

from evo.cli import output
from evo.cli.options import workspace


def call_tool(name: str, arguments: dict[str, Any], as_json: bool, rev: str | None, topic: str | None = None) -> None:
    from evo.tools.served import Served
    from evo.tools.toolbox import Toolbox

    reply = Toolbox(Served.at(workspace(), rev, topic)).use(name, arguments)
    output.emit(reply.data) if as_json else output.say(reply.text)
