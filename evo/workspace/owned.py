"""Which files are the workspace's. Any other is the user's own, and is never read or committed."""

import re

from evo.workspace.workload import SUFFIXES

_ROUND_ATTRIBUTES = "trajectories/.gitattributes"
OWNED = ("evo.yaml", "ontology", "workloads", "trajectories/rounds", "trajectories/.gitignore", _ROUND_ATTRIBUTES)
# GitHub folds the diff of a generated file. A lock file that has the lines of both sides of a merge is valid.
ATTRIBUTES = {
    "ontology/.gitattributes": b"generated.lock linguist-generated merge=union\n",
    _ROUND_ATTRIBUTES: b"rounds/** linguist-generated\n",
}
SKILLS, SKILL_FILE = "ontology/tools/skills", "SKILL.md"

# Editors and file managers leave hidden files and `~` files beside the real ones.
_FOLDERS = r"(/[^./][^/]*)*/(?![.~])[^/]*"
_FILE = re.compile(
    rf"evo\.yaml|trajectories/\.gitignore|ontology/[a-z]+/[a-z]+\.lock|trajectories/rounds{_FOLDERS}\.json"
    rf"|ontology{_FOLDERS}(?i:\.ya?ml)|workloads{_FOLDERS}(?i:{'|'.join(map(re.escape, SUFFIXES))})"
)
_SKILL = re.compile(rf"{SKILLS}/[^./][^/]*/{re.escape(SKILL_FILE)}")


def is_owned(path: str) -> bool:
    """Whether a file belongs to the workspace. `path` starts at the workspace's root."""
    return path in ATTRIBUTES or bool(_FILE.fullmatch(path)) or is_skill(path)


def is_skill(path: str) -> bool:
    return bool(_SKILL.fullmatch(path))
