"""Writing nodes to a content file in format 2. An unchanged entry keeps its text, and no comment is lost."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from evo.errors import EvoError
from evo.ontology.codec import encode
from evo.ontology.names import Table
from evo.ontology.nodes import Node
from evo.ontology.short.expand import LISTS, expand, table_of
from evo.ontology.short.fold import fold
from evo.workspace.node_files import Declared, read_nodes
from evo.workspace.short_text import BY_ID, entry_lines, keyed
from evo.workspace.yaml_edit import keeping_line_ends, lines_of, rekeyed
from evo.workspace.yaml_text import NEWEST_FORMAT, Fields, Items, comments_in, load

Path = tuple[str, ...]


class Renames(NamedTuple):
    """The new ids of nodes, and the new names of tables."""

    ids: Mapping[str, str] = {}
    tables: Mapping[Table, Table] = {}


NO_RENAMES = Renames()


def rewritten(
    raw: bytes,
    file: str,
    declared: Declared,
    old: list[Node],
    new: list[Node],
    yours: Collection[str],
    renames: Renames = NO_RENAMES,
) -> tuple[bytes, list[Node]]:
    """The file, which holds the nodes `old`, with the nodes `new`; and those in the order of reading.

    Those of `yours` that are in the long form stay so.
    """
    in_order: list[Node] = []

    def edit(text: str) -> str:
        data = load(text, file) or {}
        long = {str(item.get("id")) for name in LISTS for item in data.get(name) or ()}.intersection(yours)
        about = None if "columns" in data else table_of(data)
        have = _document(old, about, long)
        want = _document(new, about and renames.tables.get(about, about), {renames.ids.get(id, id) for id in long})
        wanted = {node.id: node for node in new}
        homes = {str(item.fields["id"]): _keyed_path(data, item.path) for item in expand(data)} if "#" in text else {}
        if renames.ids and want:
            homes = {renames.ids.get(id, id): path for id, path in homes.items()}
            text = rekeyed(text, _new_keys(data, want, renames.ids))
            data = load(text, file) or {}
        for draft in _drafts(text, data, have, want, new):
            with suppress(EvoError):
                found = list(read_nodes("".join(draft.lines).encode(), file, declared))
                if len(found) == len(wanted) and all(wanted.get(node.id) == node for node, _ in found):
                    in_order.extend(node for node, _ in found)
                    return draft.with_moved_comments(homes, {node.id: place.line for node, place in found})
        fix = "Write its entries without anchors or aliases, and run again."
        raise EvoError("It cannot be edited without changing something else.", fix, file=file)

    return keeping_line_ends(raw, file, edit), in_order


def _document(nodes: list[Node], about: Any, long: Collection[str]) -> dict[str, Any]:
    return keyed({"version": NEWEST_FORMAT} | fold(nodes, about, long)) if nodes else {}


def _keyed_path(data: dict[str, Any], path: tuple[Any, ...]) -> Path:
    return (path[0], str(data[path[0]][path[1]].get("id"))) if path and path[0] in BY_ID else path


def _new_keys(data: dict[str, Any], want: dict[str, Any], ids: Mapping[str, str]) -> dict[Path, str]:
    """The new key or id of each entry that stands for a renamed node, so that it keeps its place and its comments."""
    wanted = want | {name: list(want[name].values()) for name in BY_ID if name in want}
    places = {item.fields["id"]: _keyed_path(wanted, item.path) for item in expand(wanted)}
    owners = {_keyed_path(data, item.path): str(item.fields["id"]) for item in reversed(expand(data))}
    moves = {path: places.get(ids[id], ()) for path, id in owners.items() if path and id in ids}
    return {path: new[1] for path, new in moves.items() if new[:1] == path[:1]}


def _drafts(text: str, data: Any, have: dict[str, Any], want: dict[str, Any], nodes: list[Node]) -> Iterator["_Draft"]:
    """Ways to write it, from the one that keeps the most of the text."""
    if data and not data.flow:
        if "version" in data:
            yield _Draft(text).edited(data, have, want)
        yield _Draft(text).edited(data, keyed(data), want)
    yield _Draft(text).afresh(want)
    all_long = {name: {node.id: encode(node) for node in nodes if node.family == name} for name in LISTS}
    yield _Draft(text).afresh({"version": NEWEST_FORMAT} | {name: items for name, items in all_long.items() if items})


class _Draft:
    def __init__(self, text: str) -> None:
        self._old, self._comments = lines_of(text), comments_in(text)
        self.lines: list[str] = []

    def afresh(self, want: dict[str, Any]) -> "_Draft":
        self.lines = [f"{comment}\n" for comment in self._comments.values()]
        self.lines += [line for key, value in want.items() for line in entry_lines((key,), value, 0)]
        return self

    def edited(self, data: Fields, have: dict[str, Any], want: dict[str, Any]) -> "_Draft":
        first = data.start[0]
        self.lines = self._old[:first] + self._merged((), data, first, len(self._old), have, want)
        return self

    def with_moved_comments(self, homes: dict[str, Path], lines: dict[str, int]) -> str:
        """The text, with the comments of each entry that is gone above the line at which its node now stands."""
        now = {path: lines[id] - 1 for id, path in reversed(homes.items()) if id in lines}
        above: dict[int, list[_Orphan]] = {}
        for line in self.lines:
            if isinstance(line, _Orphan) and line.path in now:
                above.setdefault(now[line.path], []).append(line)
        text = []
        for number, line in enumerate(self.lines):
            text += [_margin(line) + comment.lstrip() for comment in above.get(number, ())]
            if not (isinstance(line, _Orphan) and line.path in now):
                text.append(line)
        return "".join(text)

    def _merged(self, path: Path, block: Fields | Items, start: int, end: int, have: Any, want: Any) -> list[str]:
        """The lines from `start` to `end`, which hold `block`, changed as much as `want` differs from `have`."""
        values = list(block.values() if isinstance(block, dict) else block)
        keys = list(block) if isinstance(block, dict) else [str(item.get("id")) for item in block]
        firsts = [line - 1 for line in block.lines.values()]
        tops = [start, *map(self._top, firsts[1:]), max(self._top(end), firsts[-1] + 1)]
        chunks: dict[str, list[str]] = {}
        for key, value, top, first, last in zip(keys, values, tops, firsts, tops[1:]):
            here = (*path, key)
            is_moved = here == ("columns",) and list(have.get(key) or ()) != list(want.get(key) or ())
            if (key in have, have.get(key)) == (key in want, want.get(key)) and not is_moved:
                chunks[key] = self._old[top:last]
            elif key not in want:
                chunks[key] = self._gone(here, value, top, first, last)
            elif isinstance(want[key], dict) and want[key] and _has_entries(here, value):
                inner = self._within(here, value, first, last, have.get(key), want[key])
                chunks[key] = self._old[top:first] + inner
            else:
                chunks[key] = self._old[top:first] + self._replaced(here, want[key], block.start[1], first, last)
        order, position = list(keys), 0
        if path == ("columns",):  # Their order is the table's, and is part of what they say.
            order = [key for key in keys if key not in want] + [key for key in want if key in chunks]
        for key, value in want.items():
            if key in chunks:
                position = order.index(key) + 1
            elif key not in have or have[key] != value:
                chunks[key] = entry_lines((*path, key), value, block.start[1])
                order.insert(position, key)
                position += 1
        return [line for key in order for line in chunks[key]] + self._old[tops[-1] : end]

    def _within(self, path: Path, block: Fields | Items, first: int, last: int, have: Any, want: Any) -> list[str]:
        have = have if isinstance(have, dict) else {}
        if block.start[0] > first:
            return [self._old[first], *self._merged(path, block, first + 1, last, have, want)]
        # It is an item of a list, whose first field follows the dash.
        dash = self._old[first][: block.start[1]]
        self._old[first] = " " * len(dash) + self._old[first][len(dash) :]
        lines = self._merged(path, block, first, last, have, want)
        number = next(number for number, line in enumerate(lines) if line.strip() and line.strip()[0] != "#")
        lines[number] = dash + lines[number][len(dash) :]
        return lines

    def _replaced(self, path: Path, value: Any, indent: int, first: int, last: int) -> list[str]:
        lines = entry_lines(path, value, indent)
        if first in self._comments:
            lines[0] = f"{lines[0].rstrip()}  {self._comments[first]}\n"
        return [f"{' ' * indent}{self._comments[n]}\n" for n in range(first + 1, last) if n in self._comments] + lines

    def _gone(self, path: Path, value: Any, top: int, first: int, last: int) -> list[str]:
        if len(path) == 1 and _has_entries(path, value):
            held = value if isinstance(value, dict) else [str(item.get("id")) for item in value]
            inner = self._merged(path, value, first + 1, last, dict.fromkeys(held), {})
            return self._gone(path, None, top, first, first + 1) + [line for line in inner if line.strip()]
        comments = [_margin(self._old[first]) + self._comments[n] for n in range(top, last) if n in self._comments]
        is_code = len(path) == 4 and path[2] in ("codes", "contains")  # Its comment would seem to be the next one's.
        note = f" (of {path[3]!r}, which is gone)" if is_code else ""
        return [_Orphan.of(path, f"{comment}{note}\n") for comment in comments]

    def _top(self, line: int) -> int:
        """The first of the comments and blank lines that lead up to a line."""
        margin = _margin(self._old[line]) if line < len(self._old) else ""
        while line and (above := self._old[line - 1]).strip() in ("", self._comments.get(line - 1)):
            if above.strip() and len(_margin(above)) > len(margin):  # It closes the entry before.
                break
            line -= 1
        return line


class _Orphan(str):
    """The line of a comment whose entry is gone."""

    path: Path

    @classmethod
    def of(cls, path: Path, line: str) -> "_Orphan":
        orphan = cls(line)
        orphan.path = path
        return orphan


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" "))]


def _has_entries(path: Path, value: Any) -> bool:
    """Whether a value's parts have lines of their own, and can be told apart by name or by id."""
    is_keyed = isinstance(value, Fields) or (isinstance(value, Items) and len(path) == 1 and path[0] in BY_ID)
    return is_keyed and bool(value) and not value.flow
