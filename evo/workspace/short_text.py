"""The text of a content file in format 2: a line for a column or a short rule, and long SQL as a block."""

import re
from functools import lru_cache
from typing import Any

from evo.ontology.short.derived import RULE_LISTS, SECTIONS
from evo.ontology.short.expand import LISTS
from evo.workspace.yaml_text import dump_fields, is_plain_word

WIDTH = 120
BY_ID = (*RULE_LISTS, *LISTS)  # The sections that are lists.
_CLAUSE = re.compile(
    r"(?<=\S)(?<!LEFT)(?<!INNER)(?<!OUTER)(?<!CROSS)(?<!RIGHT)(?<!FULL) "
    r"(?=(?:FROM|WHERE|GROUP BY|HAVING|ORDER BY|UNION|SELECT|(?:LEFT|RIGHT|FULL|INNER|CROSS) (?:OUTER )?JOIN|JOIN) )"
)
_SPACE = re.compile(r"(?<=\S) (?=\S)")


def keyed(document: dict[str, Any]) -> dict[str, Any]:
    """The document with each list of nodes as fields, by their ids."""
    by_id = {name: {str(item.get("id")): item for item in document[name] or ()} for name in BY_ID if name in document}
    return document | by_id


def entry_lines(path: tuple[str, ...], value: Any, indent: int) -> list[str]:
    """The lines of what stands at this path of a `keyed` document."""
    margin, section, name = " " * indent, path[0], path[-1]
    is_item = len(path) == 2 and section in BY_ID
    opening = f"{margin}-" if is_item else f"{margin}{_inline(name)}:"
    if not isinstance(value, dict) or not value:
        return _value_lines(opening, value, margin + "  ")
    if not _is_block(path, value):
        return [f"{opening} {_inline(value)}\n"]
    lines = [line for key, item in value.items() for line in entry_lines((*path, key), item, indent + 2)]
    return [opening + lines[0][len(opening) :], *lines[1:]] if is_item else [f"{opening}\n", *lines]


def _is_block(path: tuple[str, ...], fields: dict[str, Any]) -> bool:
    """Whether these fields take a line each."""
    if len(path) != 2:
        return len(path) == 1 and path[0] in (*SECTIONS, *LISTS)
    if path[0] == "columns":
        return len(str(fields.get("definition", ""))) > WIDTH / 2
    if path[0] in RULE_LISTS:
        return len(_inline(fields)) > WIDTH
    return True


def _value_lines(opening: str, value: Any, margin: str) -> list[str]:
    if not isinstance(value, str) or is_plain_word(value):
        return [f"{opening} {_inline(value)}\n"]
    # Any other text would come back changed from a block.
    fits_a_block = value == value.strip() and value.replace("\n", "").isprintable()
    if fits_a_block and "\n" in value:
        return [f"{opening} |-\n", *(f"{margin}{line}\n" if line else "\n" for line in value.split("\n"))]
    if fits_a_block and len(opening) + len(value) >= WIDTH:
        parts = _CLAUSE.split(value) if value.upper().startswith(("SELECT ", "WITH ")) else [value]
        lines = (line for part in parts for line in _wrapped(part, WIDTH - len(margin)))
        return [f"{opening} >-\n", *(f"{margin}{line}\n" for line in lines)]
    return [f"{opening} {dump_fields({'k': value})[0].removeprefix('k: ')}\n"]


def _wrapped(text: str, width: int) -> list[str]:
    """Lines that YAML folds back into the text: it is cut only at single spaces."""
    first, *words = _SPACE.split(text)
    lines = [first]
    for word in words:
        if len(lines[-1]) + len(word) < width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)}: {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return str(value) if type(value) is int or (type(value) is str and is_plain_word(value)) else _scalar(value)


@lru_cache(maxsize=4096, typed=True)
def _scalar(value: Any) -> str:
    return dump_fields({"k": [value]})[0][len("k: [") : -1]
