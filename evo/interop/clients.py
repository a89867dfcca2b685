"""The configuration with which an MCP client launches `evo serve`, and merging it into the client's own file."""

import json
import os
import re
import shutil
import sysconfig
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from evo.errors import EvoError
from evo.ontology.names import slug
from evo.sources import servers
from evo.workspace.disk import inside, replacing
from evo.workspace.workspace import Workspace


@dataclass(frozen=True)
class McpClient:
    file: str  # From the project's top folder.
    section: str
    skills: str  # The folder in which it looks for them.
    reference: str = ""  # How a value names a variable. With none, the names are listed under `env_vars`.
    top: str = "."  # How an argument names the project's top folder.


CLIENTS = {
    "claude": McpClient(".mcp.json", "mcpServers", ".claude/skills", "${%s}"),
    "cursor": McpClient(".cursor/mcp.json", "mcpServers", ".cursor/skills", "${env:%s}", "${workspaceFolder}"),
    "vscode": McpClient(".vscode/mcp.json", "servers", ".github/skills", "${env:%s}", "${workspaceFolder}"),
    "codex": McpClient(".codex/config.toml", "mcp_servers", ".agents/skills"),
}
_BY_HAND = "Run without --write, and paste the entry in."


def forwarded(workspace: Workspace) -> list[str]:
    """The variables that the server needs. A client passes on only those that it is told to."""
    sources = workspace.at().config.sources.values()
    names = [name for source in sources for name in servers.variables(source.url)]
    if os.environ.get("EVO_ENV"):
        names.append("EVO_ENV")
    return list(dict.fromkeys(names))


def server_name(workspace: Workspace) -> str:
    return f"evo-{slug(workspace.git.prefix)}" if workspace.git.prefix else "evo"


def configuration(workspace: Workspace, client: McpClient, existing: bytes = b"", portable: bool = False) -> str:
    """The client's file with evo's entry in it. All else stays, as does what a person added to that entry.

    A `portable` entry has no absolute path. It needs `evo` on the PATH, and a client that starts at the project's top.
    """
    toml = client.file.endswith(".toml")
    try:
        text = existing.decode("utf-8-sig")
        document: Any = tomllib.loads(text) if toml else json.loads(text.strip() or "{}")
    except ValueError as error:
        cause = f"It is not {'valid TOML' if toml else 'plain JSON (a rewrite would lose any comments)'}: {error}."
        raise EvoError(cause, _BY_HAND, file=client.file) from None
    name = server_name(workspace)
    entry, names = _within(document, client, client.section, name), forwarded(workspace)
    wanted: dict[str, Any] = {} if toml else {"type": "stdio"}
    wanted["command"] = "evo" if portable else _executable()
    args, listed = entry.get("args", []), entry.get("env_vars", [])
    if not isinstance(args, list) or not isinstance(listed, list):
        raise EvoError(f"`args` or `env_vars` of `{name}` is not a list.", _BY_HAND, file=client.file)
    serve = args[args.index("serve") :] if "serve" in args else ["serve"]
    if "--text-only" not in serve:
        serve = [*serve, "--text-only"]
    folder = str(workspace.root)
    if portable:
        folder = f"{client.top}/{workspace.git.prefix}".rstrip("/")
    wanted["args"] = ["-C", folder, *serve]
    if names and toml:
        wanted["env_vars"] = [*listed, *(variable for variable in names if variable not in listed)]
    changed = {key: value for key, value in wanted.items() if entry.get(key) != value}
    entry.update(changed)
    if toml:
        return _edit_toml(text, client, name, changed, document)
    for variable in names:
        _within(entry, client, "env").setdefault(variable, client.reference % variable)
    indent = re.search(r"^[ \t]+", text, re.MULTILINE)
    return json.dumps(document, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"


def read(top: Path, path: str) -> bytes:
    return (top / path).read_bytes() if inside(top, path).exists() else b""


def write(top: Path, path: str, text: str) -> None:
    with replacing(inside(top, path)) as draft:
        draft.touch()
        with suppress(FileNotFoundError):  # Other entries may hold secrets, in a file that only its owner reads.
            shutil.copymode(top / path, draft)
        draft.write_bytes(text.encode())


def _edit_toml(text: str, client: McpClient, name: str, changed: dict[str, Any], expected: Any) -> str:
    """The TOML text with the changed keys set in evo's entry.

    TOML has several ways to write a table and no one edit suits all, so the first that parses to `expected` is taken.
    """

    def appended() -> str:
        return f"{text}\n{tomlkit.dumps({client.section: {name: changed}})}".lstrip("\n")

    def in_place() -> str:
        document: Any = tomlkit.parse(text)
        section = document[client.section]
        if name in section:
            section[name].update(changed)
        else:
            section[name] = changed
        return tomlkit.dumps(document)

    for edit in (appended, in_place):
        with suppress(ValueError, TOMLKitError):
            edited = edit()
            if tomllib.loads(edited) == expected:
                return edited
    raise EvoError("The entry cannot be added without changing something else.", _BY_HAND, file=client.file)


def _within(table: Any, client: McpClient, *keys: str) -> Any:
    """The table under these keys, made where it is missing."""
    for key in keys:
        if isinstance(table, dict):
            table.setdefault(key, {})
            table = table[key]
    if not isinstance(table, dict):
        cause = f"`{'.'.join(keys)}` cannot be added: what should hold it is not a set of keys."
        raise EvoError(cause, _BY_HAND, file=client.file)
    return table


def _executable() -> str:
    """The `evo` of this installation, before any other on the PATH."""
    path = shutil.which("evo", path=sysconfig.get_path("scripts")) or shutil.which("evo")
    if not path:
        raise EvoError("The `evo` command cannot be found.", "Put its folder on the PATH.")
    return os.path.abspath(path)
