"""A skill as a SKILL.md in the Agent Skills format: YAML front matter, and then the steps in Markdown.

The format has no place for other keys, so evo's own fields stand under `metadata`, as text.
"""

import json
import re
from contextlib import suppress
from typing import Any

from evo.errors import EvoError, suggest
from evo.ontology.codec import encode, keys_of
from evo.ontology.nodes import Node, Skill
from evo.workspace.owned import SKILL_FILE, SKILLS
from evo.workspace.yaml_edit import edit_document, keeping_line_ends
from evo.workspace.yaml_text import Fields, dump_fields, load, read_as, require_no_conflict, text_of

# Each key of the format, with its field.
_STANDARD = {"name": "id", "description": "description", "license": "license", "compatibility": "compatibility"}
_OWN = {f"evo-{key.replace('_', '-')}": key for key in keys_of(Skill)}
_OWN = {key: name for key, name in _OWN.items() if name not in (*_STANDARD.values(), "metadata", "steps")}
_AS_TEXT = ("status", "triggers")  # The others are JSON.
_PARTS = re.compile(r"---[ \t]*\n(?P<front>(?:.*\n)*?)---[ \t]*(?:\n|\Z)\n?(?P<steps>(?s:.*?))\n?")


def skill_path(name: str) -> str:
    return f"{SKILLS}/{name}/{SKILL_FILE}"


def read_skill(raw: bytes, path: str) -> tuple[Skill, dict[str, int]]:
    """The skill, and the line of each of its fields."""
    parts = _parts(text_of(raw, path).replace("\r\n", "\n"), path)
    front = load("\n" + parts["front"], path)  # The first line of the file is counted too.
    if not isinstance(front, Fields):
        raise EvoError("The front matter has no keys.", "Give it a `name` and a `description`.", file=path, line=2)
    for key in front:
        if key not in (*_STANDARD, "metadata"):
            raise EvoError(f"A skill cannot have `{key}`.", _instead_of(key), file=path, line=front.lines[key])
    folder = path.split("/")[-2]
    if str(front.get("name", "")) != folder:
        fix = f"Write `name: {folder}`, or rename the folder."
        raise EvoError("The `name` must be that of the folder.", fix, file=path, line=front.lines.get("name", 1))
    fields = Fields({name: front.get(key) for key, name in _STANDARD.items()}, steps=parts["steps"])
    fields.lines = {_STANDARD.get(key, key): line for key, line in front.lines.items()}
    fields.lines["steps"] = parts.string.count("\n", 0, parts.start("steps")) + 1
    _read_metadata(front, fields, path)
    return read_as(Skill, fields, path), fields.lines


def _parts(text: str, path: str) -> re.Match[str]:
    require_no_conflict(text, path)
    if parts := _PARTS.fullmatch(text):
        return parts
    fix = "Start it with `name` and `description`, between two lines of `---`."
    raise EvoError("It has no front matter.", fix, file=path, line=1)


def _instead_of(key: str) -> str:
    if f"evo-{key}" in _OWN:
        return f"Write it under `metadata`, as `evo-{key}`."
    allowed = ", ".join([*_STANDARD, "metadata"])
    return f"It is prose only, and grants no tools or hooks. Keep to these keys: {allowed}."


def _read_metadata(front: Fields, fields: Fields, path: str) -> None:
    """Add evo's own fields to `fields`, and the rest of the metadata as it is."""
    metadata = front.get("metadata") or {}
    if not isinstance(metadata, dict):
        raise EvoError("`metadata` has no keys.", "Write them as `key: text`.", file=path, line=front.lines["metadata"])
    fields["metadata"] = {}
    for key, value in metadata.items():
        line = getattr(metadata, "lines", {}).get(key, front.lines["metadata"])
        if not isinstance(value, str):
            raise EvoError(f"`{key}` under `metadata` must be text.", "Put it in quotes.", file=path, line=line)
        if not key.startswith("evo-"):
            fields["metadata"][key] = value
        elif key not in _OWN:
            raise EvoError(f"evo has no `{key}`.", suggest(key, _OWN), file=path, line=line)
        else:
            name = _OWN[key]
            try:
                fields[name], fields.lines[name] = value if name in _AS_TEXT else json.loads(value), line
            except (ValueError, RecursionError):
                raise EvoError(f"`{key}` is not JSON.", "Restore it, or delete it.", file=path, line=line) from None


def with_skill(raw: bytes, path: str, skill: Node | None) -> bytes:
    """The file with this skill in it, or nothing for none. Comments and quoting in the front matter stay."""
    if not isinstance(skill, Skill):
        return b""
    if raw:
        with suppress(EvoError):
            edited = keeping_line_ends(raw, path, lambda text: _edited(text, path, skill))
            if read_skill(edited, path)[0] == skill:
                return edited
    return skill_text(skill).encode()


def skill_text(skill: Skill) -> str:
    front = _front_matter(skill)
    metadata = front.pop("metadata", None)
    lines = dump_fields(front)
    if metadata:
        lines += ["metadata:", *(f"  {line}" for line in dump_fields(metadata))]
    return _joined("".join(f"{line}\n" for line in lines), skill.steps)


def _joined(front: str, steps: str) -> str:
    return f"---\n{front}---\n\n{steps}\n" if steps else f"---\n{front}---\n"


def _front_matter(skill: Skill) -> dict[str, Any]:
    data = encode(skill)
    front = {key: data[name] for key, name in _STANDARD.items() if name in data}
    metadata = dict(skill.metadata)
    for key, name in _OWN.items():
        if name in data:
            metadata[key] = data[name] if name in _AS_TEXT else json.dumps(data[name], ensure_ascii=False)
    return front | {"metadata": metadata} if metadata else front


def _edited(text: str, path: str, skill: Skill) -> str:
    front = _parts(text, path)["front"]
    old, new = load(front, path), _front_matter(skill)
    if old != new:
        front = edit_document(front.encode(), path, lambda document: _update(document, old, new)).decode()
    return _joined(front, skill.steps)


def _update(document: Any, old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in old.keys() - new.keys():
        document.pop(key, None)
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update(document[key], old[key], value)
        elif value != old.get(key):
            document[key] = value
