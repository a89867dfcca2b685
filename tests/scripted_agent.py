"""A user's own agent, as a program with the real MCP client: scripted_agent.py MCP_CONFIG PLAN.

PLAN is a JSON file: {"calls": [[tool, arguments], ...], "exit": 0}. What each run saw is added to
PLAN's neighbour, seen.jsonl.
"""

import json
import os
import sys
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters


async def main(config, plan, log):
    seen = {"prompt": sys.stdin.read(), "folder": os.listdir(), "arguments": sys.argv[3:], "replies": []}
    async with Client(StdioServerParameters(**config["mcpServers"]["evo"])) as client:
        seen |= {"instructions": client.instructions, "tools": [t.name for t in (await client.list_tools()).tools]}
        for tool, arguments in plan["calls"]:
            result = await client.call_tool(tool, arguments)
            assert result.structured_content != {}, "some clients would show this in the text's place"
            seen["replies"].append(result.content[0].text)
        with log.open("a") as file:
            file.write(json.dumps(seen) + "\n")


if __name__ == "__main__":
    config, plan = (json.loads(Path(name).read_text()) for name in sys.argv[1:3])
    anyio.run(main, config, plan, Path(sys.argv[2]).with_name("seen.jsonl"))
    sys.exit(plan.get("exit", 0))
