"""Copies of the served skills, in the folder where a client looks for its own."""

import hashlib
import os
import re
from pathlib import Path
from typing import Literal, NamedTuple

from evo.graph.served import Served
from evo.interop import clients
from evo.ontology.nodes import Skill
from evo.workspace.disk import inside
from evo.workspace.owned import SKILL_FILE
from evo.workspace.skill_files import skill_text

_SEAL = "\n<!-- Written by `evo setup` for {server}, which replaces it only while it is unedited: {digest} -->\n"
_SEALED = re.compile(r"(.*)\n<!-- Written by `evo setup` [^\n]*\n", re.DOTALL)


class SkillCopy(NamedTuple):
    path: str  # From the project's top folder.
    action: Literal["write", "remove", "keep"]  # What is kept is a person's own, or another workspace's.
    text: str = ""


def plan(served: Served, client: clients.McpClient) -> list[SkillCopy]:
    """What would make the client's folder hold the skills that are served, and none that evo no longer serves."""
    server, folder = clients.server_name(served.workspace), inside(served.workspace.git.top, client.skills)
    skills = served.tool_layer.active(Skill)
    present = set(os.listdir(folder)) if folder.is_dir() else set()
    copies = []
    for name in sorted(present | skills.keys()):
        path = f"{client.skills}/{name}/{SKILL_FILE}"
        is_ours = _is_unedited(folder / name, server)
        if name in skills and (is_ours or name not in present):
            copies.append(SkillCopy(path, "write", _sealed(_copy_of(skills[name], server), server)))
        elif name in skills:
            copies.append(SkillCopy(path, "keep"))
        elif is_ours:
            copies.append(SkillCopy(path, "remove"))
    return copies


def install(top: Path, copies: list[SkillCopy]) -> None:
    for copy in copies:
        if copy.action == "write":
            clients.write(top, copy.path, copy.text)
        elif copy.action == "remove":
            file = inside(top, copy.path)
            file.unlink()
            file.parent.rmdir()


def _copy_of(skill: Skill, server: str) -> str:
    """Without its metadata, since some clients act on that."""
    steps = f"The tools named here are those of the MCP server `{server}`.\n\n{skill.steps.strip()}"
    kept = {name: getattr(skill, name) for name in ("id", "description", "license", "compatibility")}
    return skill_text(Skill(**kept, steps=steps))


def _sealed(text: str, server: str) -> str:
    return text + _SEAL.format(server=server, digest=hashlib.sha256(text.encode()).hexdigest()[:12])


def _is_unedited(folder: Path, server: str) -> bool:
    """Whether a folder holds just the file that evo wrote for this server."""
    file = folder / SKILL_FILE
    if folder.is_symlink() or file.is_symlink() or not file.is_file() or os.listdir(folder) != [SKILL_FILE]:
        return False
    text = file.read_text(encoding="utf-8", errors="replace")
    sealed = _SEALED.fullmatch(text)
    return sealed is not None and text == _sealed(sealed[1], server)
