"""The keys inside JSON columns: reading them, telling fields from data, and showing them in a prompt."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from evo.errors import QueryError
from evo.graph.served import Served
from evo.ontology.names import Column, Table
from evo.privacy.codes import may_be_names
from evo.privacy.leaks import Privacy, stored_phrases
from evo.privacy.personal import are_names, configured_as_personal, is_personal_text, looks_personal
from evo.sources.profile import ColumnProfile, peek
from evo.sources.source import Source
from evo.sql.capabilities import capabilities_of
from evo.sql.json_paths import is_json_type
from evo.sql.write import as_text, quote_table, ref

MAX_ROWS, MAX_CELL, MAX_DEPTH, MAX_KEYS = 1000, 20_000, 4, 30
MAX_VALUES, MAX_VALUE_LENGTH = 6, 40  # Of a key, in a prompt.
MAX_FIELDS = 50  # An object with more distinct keys is a map, whose keys are data.
_FIELD_NAME = re.compile(r"[^\W\d][\w -]{0,39}")
_CODE = re.compile(r"[A-Z]{2,3}|.*\d\d.*|[A-Z]+[-_]?\d+|[a-z]{2}[-_][A-Z]{2}")  # US, sku_104, A1, en-GB.
_TYPES = {str: "text", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
KeyPath = tuple[str, ...]  # An empty step stands for the items of an array.


@dataclass(frozen=True)
class JsonKeys:
    """What the first rows of a JSON column hold."""

    column: Column
    documents: int
    values: dict[KeyPath, list[Any]]  # Under every path that was seen.
    fields: list[KeyPath]  # The paths that recur and are not themselves data, the commonest first.

    def looks_personal(self, path: KeyPath) -> bool:
        """Whether the values under a path look personal, or a key on it does."""
        names, values = [self.column.name, *filter(None, path)], list(dict.fromkeys(map(str, self.values[path])))
        spellings = (*names[1:], "_".join(names[-2:]))
        return any(looks_personal(self.column.table.column(name), values) for name in spellings)


def read_keys(source: Source, column: ColumnProfile) -> JsonKeys | None:
    """The keys of a column, or None if it holds no JSON. One that evo.yaml makes private is not read."""
    texts = [] if column.kind in ("integer", "number") else column.head
    starts_as_json = any(str(value).lstrip().startswith(("{", "[")) for value in texts)
    may_be_json = starts_as_json or is_json_type(column.info.type)
    if not may_be_json or configured_as_personal(source.config, column.column):
        return None
    documents = _documents(source, column)
    values: dict[KeyPath, list[Any]] = defaultdict(list)
    rows: Counter[KeyPath] = Counter()
    for document in documents:
        leaves = list(_walk(document))
        rows.update({path for path, _ in leaves})
        for path, value in leaves:
            values[path].append(value)
    recurring = [path for path in _of_fields(values, len(documents)) if rows[path] >= min(2, len(documents))]
    fields = sorted(recurring, key=lambda path: (-rows[path], path))
    return JsonKeys(column.column, len(documents), dict(values), fields) if documents else None


def json_keys(served: Served, tables: Iterable[Table]) -> dict[Column, str]:
    """For each JSON column of these tables, its keys and their types, as a prompt shows them."""
    privacy, wanted, described = Privacy(served.revision, served.sources), set(tables), {}
    for name in sorted({table.source for table in wanted}):
        source = served.sources[name]
        for info in source.tables():
            if info.table not in wanted or info.documents:
                continue
            for profile in peek(source, info).columns.values():
                if keys := read_keys(source, profile):
                    described[profile.column] = _describe(keys, source, privacy)
    return described


def _documents(source: Source, column: ColumnProfile) -> list[Any]:
    """The objects and arrays in a column's first rows."""
    name, table = ref(column.name, source.dialect), quote_table(column.column.table, source.dialect)
    printed = capabilities_of(source.dialect).json.printed
    text = printed.format(name) if printed and is_json_type(column.info.type) else as_text(name, source.dialect)
    limit = min(MAX_ROWS, source.config.sample_rows)
    query = f"SELECT SUBSTR({text}, 1, {MAX_CELL}) FROM {table} t WHERE {name} IS NOT NULL LIMIT {limit}"
    try:
        rows = source.query(query).rows
    except QueryError:
        return []
    documents = []
    for (cell,) in rows:
        try:
            document = json.loads(cell)
        except (ValueError, TypeError, RecursionError):
            continue
        if isinstance(document, dict | list):
            documents.append(document)
    return documents


def _walk(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Each scalar with its path. What lies too deep comes whole."""
    if isinstance(value, dict) and len(path) < MAX_DEPTH:
        for key, inner in value.items():
            if key:
                yield from _walk(inner, (*path, key))
    elif isinstance(value, list) and len(path) < MAX_DEPTH:
        for inner in value:
            yield from _walk(inner, (*path, ""))
    elif value is not None:
        yield path, value


def _of_fields(values: dict[KeyPath, list[Any]], documents: int) -> list[KeyPath]:
    """The paths whose every key names a field, and is not itself a value such as an id or an address."""
    objects: dict[KeyPath, dict[str, list[KeyPath]]] = defaultdict(lambda: defaultdict(list))
    for path in values:
        for depth, key in enumerate(path):
            if key:
                objects[path[:depth]][key].append(path)

    def is_a_map(parent: KeyPath) -> bool:
        """Whether an object's keys are data: very many, or like codes or names, or many that are rare and alike."""
        keys = objects[parent]
        codes = [key for key in keys if _CODE.fullmatch(key) or not _FIELD_NAME.fullmatch(key)]
        if len(keys) > MAX_FIELDS or len(codes) > max(1, len(keys) * 2 / 3) or are_names(keys):
            return True
        paths = [path for under in keys.values() for path in under]
        shapes = {
            frozenset((path[len(parent) + 1 :], _TYPES[type(values[path][0])]) for path in under)
            for under in keys.values()
        }
        if len(shapes) == 1 and may_be_names(keys):
            return True
        return len(keys) >= 8 and len(shapes) == 1 and max(len(values[path]) for path in paths) < documents / 3

    maps = set(filter(is_a_map, objects))

    def is_field(parent: KeyPath, key: str) -> bool:
        return parent not in maps and bool(_FIELD_NAME.fullmatch(key)) and not is_personal_text(key)

    return [path for path in values if all(is_field(path[:depth], key) for depth, key in enumerate(path) if key)]


def _describe(keys: JsonKeys, source: Source, privacy: Privacy) -> str:
    personal, paths = privacy.personal(source.name), keys.fields[:MAX_KEYS]
    codes = {path: [] if keys.column in personal else _repeated_texts(keys, path) for path in paths}
    texts = {text for path in paths for text in (*path, *codes[path]) if text}
    withheld = {phrase for _, phrase in stored_phrases(source, personal, texts)}

    entries = []
    for path in paths:
        if withheld.isdisjoint(path):
            entry = f"{_written(path)} {' or '.join(sorted({_TYPES[type(value)] for value in keys.values[path]}))}"
            if codes[path] and withheld.isdisjoint(codes[path]):
                entry += f" (such as {', '.join(map(repr, codes[path]))})"
            entries.append(entry)
    text = f"JSON, with these keys in its first {keys.documents} rows: {', '.join(entries) or 'none to show'}"
    if left_out := len(keys.values) - len(entries):
        text += f" ({left_out} more left out: rare, over the limit, or perhaps personal)"
    return f"{text}; its values are withheld" if keys.column in personal else text


def _repeated_texts(keys: JsonKeys, path: KeyPath) -> list[str]:
    """The commonest texts under a key, if they repeat and do not look personal."""
    counts = Counter(value for value in keys.values[path] if isinstance(value, str))
    if keys.looks_personal(path):
        return []
    return [text for text, times in counts.most_common(MAX_VALUES) if times > 1 and len(text) <= MAX_VALUE_LENGTH]


def _written(path: KeyPath) -> str:
    return "$" + "".join(f".{key}" if key else "[*]" for key in path)
