"""The fields in which two versions of a node differ in meaning, and how a diff prints them."""

import difflib
import json
import re
from typing import Any

Fields = dict[str, tuple[Any, Any]]  # Before and after. None stands for absent.
_UNORDERED = {"aliases", "evidence", "applies_to", "members", "when", "of", "from_kinds", "to_kinds", "names", "per"}
_SQL = {"expression", "filter", "query", "sql", "formula", "written_as"}
_SQL_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^]]*]|--.*|\w+|\S""")
PLACE = {"source", "catalog", "schema", "table", "column", "expression"}


def differing(old: dict[str, Any], new: dict[str, Any]) -> Fields:
    fields = {}
    for name in new | old:
        before, after = old.get(name), new.get(name)
        if before != after and _comparable(name, before) != _comparable(name, after):
            fields[name] = before, after
    return fields


def _comparable(name: str, value: Any) -> Any:
    """A field's value without what carries no meaning: the spacing of SQL and prose, and the order of a set."""
    if isinstance(value, str) and name in _SQL:
        return _SQL_TOKEN.findall(value)
    if isinstance(value, str) and name not in PLACE:
        return value.split()
    if isinstance(value, list) and name in _UNORDERED:
        return sorted(map(str, value))
    return value


def field_lines(fields: Fields) -> list[str]:
    """A line that starts with - or + for each value. Of a set, or of a skill's steps, only what came and went."""
    lines = []
    for name, (old, new) in fields.items():
        if name in _UNORDERED and isinstance(old, list) and isinstance(new, list):
            old, new = [item for item in old if item not in new], [item for item in new if item not in old]
        if name == "steps" and old and new:
            changed = list(difflib.unified_diff(old.split("\n"), new.split("\n"), n=0))[2:]
            lines += [f"{line[0]} {name}: {line[1:]}" for line in changed if not line.startswith("@@")]
            continue
        for sign, value in (("-", old), ("+", new)):
            if value is not None and value != []:
                first, *rest = shown(value).strip().split("\n")
                lines += [f"{sign} {name}: {first}", *(f"{sign}   {line}" for line in rest)]
    return lines


def shown(value: Any) -> str:
    """A value as the diff prints it: like inline YAML, with no quotes around text."""
    if isinstance(value, list):
        return f"[{', '.join(map(shown, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {shown(item)}' for key, item in value.items())}}}"
    return value if isinstance(value, str) else json.dumps(value)
