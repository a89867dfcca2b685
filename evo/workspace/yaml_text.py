"""YAML to plain data that remembers its lines, and back.

Only JSON's scalars are read, since YAML 1.1 would turn `NO` into false and `12:30` into 750.
"""

import re
from collections.abc import Iterable
from typing import Any, TypeVar

import yaml

from evo.errors import EvoError
from evo.ontology.codec import ShapeError, decode

T = TypeVar("T")
MAX_BYTES = 100_000_000  # GitHub takes no larger file. The lock file of 100,000 columns is about a third of it.
MAX_DEPTH = 40
MAX_ALIASED_VALUES = 1_000_000
FORMAT = 1  # Of the files that no later format has changed.
NEWEST_FORMAT = 2

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {"true": True, "True": True, "false": False, "False": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]{1,2}[0-9]?)?")
_DOUBTFUL = re.compile(r"[-+.]?[0-9][\w.:+-]*|y|n|yes|no|on|off|true|false|null", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_.]*")
_CONFLICT = re.compile(r"^(<{7}|>{7})( .*)?\r?$", re.MULTILINE)
Position = tuple[int, int]  # Line and column, from 0.


class Fields(dict[str, Any]):
    """A YAML mapping, with where it starts and ends, whether it is in flow style, and the line of each key."""

    __slots__ = ("end", "flow", "lines", "start")
    start: Position
    end: Position
    flow: bool
    lines: dict[Any, int]


class Items(list[Any]):
    """A YAML list, with where it starts and ends, whether it is in flow style, and the line of each item."""

    __slots__ = ("end", "flow", "lines", "start")
    start: Position
    end: Position
    flow: bool
    lines: dict[Any, int]


def check_size(size: int, file: object) -> None:
    if size > MAX_BYTES:
        raise EvoError(f"It is over {MAX_BYTES // 10**6} MB.", "Split it into several files.", file=file)


def text_of(raw: bytes, file: object) -> str:
    check_size(len(raw), file)
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise EvoError("This is not UTF-8.", "Save the file in that encoding.", file=file, line=line) from None


def has_conflict(text: str) -> bool:
    return bool(_CONFLICT.search(text))


def require_no_conflict(text: str, file: object) -> None:
    if marker := _CONFLICT.search(text):
        fix = "Keep the lines that you want, and delete the markers."
        if str(file).startswith("ontology/"):
            fix = "Run `evo probe --merge`, which merges the two sides' changes."
        line = text.count("\n", 0, marker.start()) + 1
        raise EvoError("It has the markers of a merge conflict.", fix, file=file, line=line)


def load(text: str, file: object) -> Any:
    if "<<<<<<<" in text or ">>>>>>>" in text:
        require_no_conflict(text, file)
    try:
        return _Builder(file).build(yaml.parse(text, Loader=_LOADER))
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        fix = "Check the indentation (spaces, no tabs), and quote text that holds `: `, `#` or brackets."
        cause = f"Broken YAML: {problem or str(error).splitlines()[0]}."
        raise EvoError(cause, fix, file=file, line=mark and mark.line + 1) from None


def comments_in(text: str) -> dict[int, str]:
    """Each comment of valid YAML, by the number of its line from 0."""
    if "#" not in text:
        return {}
    lines = re.split(r"[\n\x85\u2028\u2029]", text)
    free_from = [0] * len(lines)  # For each line, the column from which no value stands in it.
    for token in yaml.scan(text, Loader=_LOADER):
        if isinstance(token, yaml.ScalarToken):
            start, end = token.start_mark, token.end_mark
            for number in range(start.line, end.line):
                is_heading = number == start.line and token.style in ("|", ">")
                free_from[number] = start.column if is_heading else len(lines[number])
            free_from[end.line] = max(free_from[end.line], end.column)
    starts = ((number, line.find("#", free_from[number])) for number, line in enumerate(lines))
    return {number: lines[number][start:].rstrip() for number, start in starts if start >= 0}


def load_versioned(raw: bytes, file: object) -> Fields | dict[str, Any]:
    """A stored file's top-level fields, once its format is known to be one that this release reads."""
    data = load(text_of(raw, file), file) or {}
    if not isinstance(data, dict):
        raise EvoError("Expected `name:` keys at the top level.", "See docs/formats.md.", file=file, line=1)
    check_version(data.pop("version", FORMAT), file)
    return data


def check_version(version: Any, file: object) -> None:
    if version not in range(1, NEWEST_FORMAT + 1):
        cause = f"It is in format {version}, and this release of evo reads formats up to {NEWEST_FORMAT}."
        raise EvoError(cause, "Upgrade evo to open a workspace from a newer release.", file=file)


def read_as(cls: type[T], data: Any, file: object, line: int | None = None) -> T:
    """Decode data as a dataclass. An error names the file, and the line of the faulty field."""
    try:
        return decode(cls, data)
    except ShapeError as error:
        raise placed(error, data, file, line) from None


def placed(error: ShapeError, data: Any, file: object, line: int | None = None) -> EvoError:
    """The error with its file, and the line to which its path leads in `data`."""
    cause = error.located[0].upper() + error.located[1:]
    return EvoError(cause, error.fix, file=file, line=line_at(data, error.path, line))


def line_at(data: Any, path: Iterable[str | int], line: int | None = None) -> int | None:
    for step in path:
        line = getattr(data, "lines", {}).get(step, line)
        data = (
            data.get(step)
            if isinstance(data, dict)
            else data[step]
            if isinstance(data, list) and isinstance(step, int)
            else None
        )
    return line


class _Builder:
    """Builds `Fields` and `Items` from the parser's events. It does not recurse, so no file can overflow the stack."""

    def __init__(self, file: object) -> None:
        self.file = file
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.values = self.aliased = 0

    def build(self, events: Iterable[Any]) -> Any:
        documents = Items()
        documents.lines = {}
        stack: list[tuple[Any, Any, str | None, int]] = []
        holder: Any = documents
        key: str | None = None
        end = (0, 0)
        for event in events:
            kind, line = type(event), event.start_mark.line + 1
            if kind is yaml.ScalarEvent:
                value, end = event.value, (event.end_mark.line, event.end_mark.column)
                if not event.style and not (key is None and type(holder) is Fields):
                    value = _scalar(value)
                if event.anchor:
                    self.anchors[event.anchor] = value, 1
            elif kind is yaml.AliasEvent:
                value, end = self._aliased(event.anchor, line), (event.end_mark.line, event.end_mark.column)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                if len(stack) >= MAX_DEPTH:
                    raise self._error(f"It nests over {MAX_DEPTH} levels deep.", "Flatten it.", line)
                stack.append((holder, key, event.anchor, self.values))
                holder, key = Fields() if kind is yaml.MappingStartEvent else Items(), None
                holder.start, holder.flow, holder.lines = (line - 1, event.start_mark.column), event.flow_style, {}
                continue
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                # A block ends with its last value: the event itself lies past any comments that follow.
                value = holder
                value.end = end = (event.end_mark.line, event.end_mark.column) if value.flow else end
                line = value.start[0] + 1
                if type(value) is Fields and isinstance(value.get("<<"), dict | list):
                    self._merge(value)
                holder, key, anchor, before = stack.pop()
                if anchor:
                    self.anchors[anchor] = value, self.values - before
            else:
                continue
            self.values += 1
            if type(holder) is Items:
                holder.lines[len(holder)] = line
                holder.append(value)
            elif key is not None:
                holder[key], key = value, None
            elif not isinstance(value, str):
                raise self._error("A key must be text.", "Put text that starts with a bracket in quotes.", line)
            elif value in holder:
                fix = f"Merge it with the one on line {holder.lines[value]}."
                raise self._error(f"The key `{value}` comes twice.", fix, line)
            else:
                key, holder.lines[value] = value, line
        if len(documents) > 1:
            raise self._error("A second YAML document starts here.", "Keep one to a file.", documents.lines[1])
        return documents[0] if documents else None

    def _aliased(self, anchor: str, line: int) -> Any:
        if anchor not in self.anchors:
            raise self._error(f"The alias `*{anchor}` has no anchor before it.", "If it is text, quote it.", line)
        value, size = self.anchors[anchor]
        self.values, self.aliased = self.values + size, self.aliased + size
        if self.aliased > MAX_ALIASED_VALUES:
            raise self._error(f"Its aliases stand for over {MAX_ALIASED_VALUES:,} values.", "Use fewer.", line)
        return value

    def _merge(self, fields: Fields) -> None:
        merged = fields.pop("<<")
        others = merged if isinstance(merged, list) else [merged]
        for other in others:
            if not isinstance(other, dict):
                raise self._error("`<<` takes an alias of fields.", "Point it at one.", fields.lines["<<"])
            fields.update({name: value for name, value in other.items() if name not in fields})

    def _error(self, cause: str, fix: str, line: int) -> EvoError:
        return EvoError(cause, fix, file=self.file, line=line)


def _scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[2] or number[3] else int(text)
    return text


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        # Line breaks are escaped, so that a value takes one line and can be indented as text.
        style = None
        if not text.isprintable():
            style = '"'
        elif _DOUBTFUL.fullmatch(text):
            style = "'"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_items(self, items: list[Any]) -> Any:
        on_one_line = not any(isinstance(item, dict) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=on_one_line)

    def represent_fields(self, fields: dict[str, Any]) -> Any:
        return self.represent_mapping("tag:yaml.org,2002:map", fields, flow_style=True)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_items)
_Dumper.add_representer(dict, _Dumper.represent_fields)


class _Block(dict[str, Any]):
    """Fields that take a line each."""


_Dumper.add_representer(_Block, lambda dumper, data: dumper.represent_mapping("tag:yaml.org,2002:map", data, False))


def is_plain_word(text: str) -> bool:
    """Whether any YAML reader takes this for the same text, with no quotes, wherever it stands."""
    return bool(_WORD.fullmatch(text)) and not _DOUBTFUL.fullmatch(text)


def dump_fields(fields: dict[str, Any]) -> list[str]:
    """A line for each field, written so that any YAML reader gets the same values."""
    text = yaml.dump(_Block(fields), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
    return text.split("\n")[:-1]


def dump_item(fields: dict[str, Any], indent: int = 2) -> list[str]:
    return [" " * indent + ("  " if number else "- ") + line for number, line in enumerate(dump_fields(fields))]
