"""Editing a YAML file so that all but the edited lines stay byte for byte: comments, order, quoting, line ends."""

import io
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import yaml

from evo.errors import EvoError
from evo.ontology.codec import encode
from evo.workspace.yaml_text import Fields, Items, dump_fields, dump_item, load, text_of

# For each top-level list, the new fields of items by their id. None removes an item; an unknown id is appended.
Changes = dict[str, dict[str, dict[str, Any] | None]]
_LINE_BREAK = re.compile(r"(?<=[\n\x85\u2028\u2029])")


def edit_lists(raw: bytes, changes: Changes, file: str) -> bytes:
    """A YAML file with items of its top-level lists added, replaced or removed by their ids."""

    def edit(text: str) -> str:
        data = load(text, file) or {}
        if getattr(data, "flow", False) or any(name in data and not _is_block(data[name]) for name in changes):
            text = _as_blocks(text, changes)
            data = load(text, file) or {}
        edited = _splice(text, data, changes)
        _confirm(data, edited, changes, file)
        return edited

    return keeping_line_ends(raw, file, edit)


def rekeyed(text: str, keys: Mapping[tuple[str, ...], str]) -> str:
    """The text with new keys, or for the items of a list new ids. `keys` goes by a section and an old key in that.

    A key that another entry has, and keeps, is not given again.
    """
    lines, edits = lines_of(text), []
    document = yaml.compose(text, yaml.SafeLoader) if keys else None
    for name, section in document.value if document else ():
        if isinstance(section, yaml.SequenceNode):
            items = (item for item in section.value if isinstance(item, yaml.MappingNode))
            own = [value for item in items for key, value in item.value if key.value == "id"]
        else:
            own = [key for key, _ in section.value] if isinstance(section, yaml.MappingNode) else []
        kept = {key.value for key in own if keys.get((name.value, key.value), key.value) == key.value}
        for key in own:
            new = keys.get((name.value, key.value), key.value)
            if new not in kept and key.start_mark.line == key.end_mark.line:
                edits.append((key.start_mark.line, key.start_mark.column, key.end_mark.column, new))
    for line, start, end, new in sorted(edits, reverse=True):
        lines[line] = lines[line][:start] + dump_fields({"k": [new]})[0][len("k: [") : -1] + lines[line][end:]
    return "".join(lines)


def edit_document(raw: bytes, file: str, change: Callable[[Any], None]) -> bytes:
    """Change a small file in place, through ruamel's round trip."""
    return keeping_line_ends(raw, file, lambda text: _round_trip(text, change))


def keeping_line_ends(raw: bytes, file: str, edit: Callable[[str], str]) -> bytes:
    text = text_of(raw, file).replace("\r\n", "\n")
    edited = edit(text if text.endswith("\n") or not text else text + "\n")
    encoding = "utf-8-sig" if raw.startswith(b"\xef\xbb\xbf") else "utf-8"
    return (edited.replace("\n", "\r\n") if b"\r\n" in raw else edited).encode(encoding)


def lines_of(text: str) -> list[str]:
    """The lines as YAML counts them, each with its end."""
    return _LINE_BREAK.split(text)[:-1]


def _is_block(value: Any) -> bool:
    return isinstance(value, Items) and not value.flow


def _as_blocks(text: str, changes: Changes) -> str:
    """The text with its top level, and the lists to be changed, turned from flow style into block style."""

    def unfold(document: Any) -> None:
        document.fa.set_block_style()
        for name in changes.keys() & document.keys():
            if document[name]:
                document[name].fa.set_block_style()
            else:
                document[name] = None

    return _round_trip(text, unfold)


def _splice(text: str, data: Any, changes: Changes) -> str:
    """Make the changes by replacing whole lines of the text. `data` is that text, loaded."""
    lines = lines_of(text)
    spans: list[tuple[int, int, list[str]]] = []  # The lines from one number up to another, and their replacement.
    new_lists: list[str] = []
    for name, wanted in changes.items():
        items: Any = data.get(name) or []
        present = {str(item.get("id")): item for item in items}
        indent = items.start[1] if items else 2
        added: list[str] = []
        for id, new in wanted.items():
            if id in present:
                first, last = present[id].start[0], _line_after(present[id])
                old_lines = lines[first:last]
                spans.append((first, last, _rewritten(old_lines, present[id], new) if new else _comments(old_lines)))
            elif new:
                added += [f"{line}\n" for line in dump_item(new, indent)]
        if name not in data:
            if added:
                new_lists += [f"{name}:\n", *added]
            continue
        heading = data.lines[name] - 1
        is_emptied = all(id in wanted and wanted[id] is None for id in present)
        if added:
            after = _line_after(items) if items else heading + 1
            spans.append((after, after, added))
        elif is_emptied and lines[heading].strip() == f"{name}:":
            spans.append((heading, heading + 1, []))
    for first, last, replacement in sorted(spans, key=lambda span: span[:2], reverse=True):
        lines[first:last] = replacement
    return "".join(lines + new_lists)


def _line_after(value: Fields | Items) -> int:
    line, column = value.end
    return line + 1 if column else line


def _comments(lines: list[str]) -> list[str]:
    """The comment lines among these. They stay when the item around them is removed."""
    return [line for line in lines if line.lstrip().startswith("#")]


def _rewritten(lines: list[str], old: Fields, new: dict[str, Any]) -> list[str]:
    """The lines of an item with its new fields. If a person has styled or commented it, that is kept."""
    lead = lines[0][: old.start[1]]
    margin = " " * len(lead)
    body = [lines[0][len(lead) :], *(line.removeprefix(margin) for line in lines[1:])]
    if body == [f"{line}\n" for line in dump_fields(encode(old))]:
        text = "".join(f"{line}\n" for line in dump_fields(new))
    else:
        text = _round_trip("".join(body), lambda item: _update(item, old, new))
    first, *rest = lines_of(text)
    return [lead + first, *(margin + line if line.strip() else line for line in rest)]


def _update(item: Any, old: dict[str, Any], new: dict[str, Any]) -> None:
    for name in old.keys() - new.keys():
        del item[name]
    for name, value in new.items():
        if old.get(name) == value:
            continue
        styled = _ruamel().load("\n".join(dump_fields({name: value})))[name]
        if isinstance(old.get(name), list) and isinstance(value, list) and value[: len(old[name])] == old[name]:
            item[name].extend(styled[len(old[name]) :])
        else:
            item[name] = styled


def _round_trip(text: str, change: Callable[[Any], None]) -> str:
    from ruamel.yaml import YAMLError

    editor, output = _ruamel(), io.StringIO()
    try:
        document = editor.load(text)
    except YAMLError:
        return text  # An alias of something outside this text. `_confirm` reports it.
    change(document)
    editor.dump(document, output)
    return output.getvalue()


def _ruamel() -> Any:
    from ruamel.yaml import YAML

    editor = YAML()
    editor.preserve_quotes, editor.width = True, 2**30
    editor.indent(mapping=2, sequence=4, offset=2)
    return editor


def _confirm(before: Any, edited: str, changes: Changes, file: str) -> None:
    """Raise unless the edited text holds exactly the old items with these changes."""

    def by_id(data: Any, name: str) -> dict[str, Any]:
        return {str(item.get("id")): item for item in data.get(name) or ()}

    def wanted(name: str) -> dict[str, Any]:
        return {id: item for id, item in (by_id(before, name) | changes.get(name, {})).items() if item}

    with suppress(EvoError):
        after = load(edited, file) or {}
        if all(by_id(after, name) == wanted(name) for name in (before.keys() | changes.keys()) - {"version"}):
            return
    fix = "Write its items without anchors or aliases, and run again."
    raise EvoError("It cannot be edited without changing something else.", fix, file=file)
