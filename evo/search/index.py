"""All that ranking needs of a revision, as arrays and plain lists, and its cache under .evo/index/."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NotRequired, TypedDict, get_type_hints
from weakref import WeakKeyDictionary
from zipfile import BadZipFile

import numpy as np
from numpy import ndarray as Array

from evo.graph.served import Served
from evo.ontology.names import Column, Table
from evo.search.postings import Lists, Postings
from evo.search.spelling import Vocabulary
from evo.workspace.date_spans import read_date_spans
from evo.workspace.disk import replacing
from evo.workspace.local_lists import read_local_lists
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace

FORMAT = 12
KEPT, KEPT_VIEWS = 8, 16
NONE = -1


class RuleCard(TypedDict):
    """A house rule, ready to print. Sources, tables, columns and terms are given by their positions."""

    json: dict[str, Any]  # As a reply's data holds it. Its `text` is the line to print.
    parts: list[tuple[str, list[str] | None]]  # Each piece of its SQL, with the fields of the `Table` that it is over.
    kind: str
    source: int | None
    tables: list[int]
    columns: list[int]
    terms: list[int]
    when: list[str]
    passage: str
    conflicts: list[str]
    covers: list[int]  # The elements of verified queries that its SQL shows too.
    element: NotRequired[int]  # For a mined rule, the element of the verified queries that follow it.


class ExampleCard(TypedDict):
    """A verified query, as a reply's data holds it."""

    id: str
    source: str
    question: str
    sql: str
    lacks: NotRequired[list[str]]  # The SQL of the house rules that it breaks.


@dataclass(frozen=True, eq=False)
class Index:
    """Sources, tables, columns, joins, terms, labels and examples are known by their positions."""

    words: list[str]
    # Each word's inverse document frequency, and last that of an unknown word. Only the names of tables and columns
    # are counted, so that adding a term changes no other term's rank.
    rarity: Array

    sources: list[str]
    dialects: list[str]
    source_words: Postings

    tables: list[list[str]]  # The fields of a `Table`.
    table_labels: list[str]  # As SQL spells them.
    table_source: Array  # The tables of a source stand together.
    # A stale copy or shard, its main table, and the words that tell them apart.
    copies: list[tuple[int, int, list[int]]]
    shards: list[dict[str, Any]]  # For `with_shards`.
    versions: list[dict[str, Any]]  # For `with_versions`.

    column_names: list[str]
    quoted_columns: dict[str, str]  # By position, those that SQL must quote.
    column_cards: list[str]
    column_codes: dict[str, list[str]]  # By position, those that a card shows.
    column_table: Array  # In ascending order.
    column_order: Array  # Its place among its table's columns, as they are stored.
    is_number: Array
    is_time: Array
    is_key: Array
    is_title: Array  # It says in words which thing a row is.

    joins: list[dict[str, Any]]
    join_lines: list[str]
    join_rules: list[list[str]]  # The ids of the conditions that a join's line holds.
    join_tables: Array  # The many side, and the one side.
    join_columns: Lists  # Pair after pair.
    link_columns: Array  # Pairs that probably join, as `links.py` finds them.

    term_ids: list[str]
    term_kinds: list[str]
    term_names: list[str]
    term_summaries: list[str]
    term_meanings: Array  # Equal for terms with the same SQL, and 0 for one with none.
    term_table: Array  # The table that a term stands for, or NONE.
    term_column: Array  # The column that a term stands for, or NONE.
    term_source: Array
    term_tables: Lists  # The tables that using a term takes,
    term_needs: Lists  # and the columns, with the keys that join them.
    topics: dict[str, list[int]]  # The topic's own term, then its members.

    labels: Postings  # Each name and each alias is a text of its own.
    label_term: Array
    label_is_alias: Array
    label_mass: Array  # The rarity of its words, summed.
    definitions: Postings  # By term.
    passages: Postings  # By term.

    rules: list[RuleCard]
    examples: list[ExampleCard]
    example_is_odd: Array  # It breaks a rule that the others follow.
    example_elements: Lists
    element_tables: Lists
    example_words: Postings
    example_source: Array
    example_tables: Lists
    example_columns: Lists

    def table(self, position: int) -> Table:
        return self._tables[position]

    def column(self, position: int) -> Column:
        return Column(self._tables[self.column_table.item(position)], self.column_names[position])

    def columns(self, positions: list[int]) -> tuple[Column, ...]:
        tables = map(self._tables.__getitem__, self.column_table[positions].tolist())
        return tuple(map(Column, tables, map(self.column_names.__getitem__, positions)))

    def codes_of(self, column: int) -> list[str]:
        return self.column_codes.get(str(column), [])

    def columns_of(self, table: int) -> range:
        return range(*self._column_spans[self._tables[table]])

    def position(self, column: Column) -> int | None:
        try:
            return self.column_names.index(column.name, *self._column_spans[column.table])
        except (KeyError, ValueError):
            return None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        named = np.diff(self.labels.texts.starts) + np.diff(self.source_words.texts.starts) > 0
        explained = np.diff(self.definitions.texts.starts) + np.diff(self.passages.texts.starts) > 0
        return Vocabulary(self.words, named, explained)

    @cached_property
    def kinds(self) -> Array:
        return np.array(self.term_kinds, str)

    @cached_property
    def is_defined(self) -> Array:
        """By term: it stands for no single table or column."""
        return (self.term_column == NONE) & (self.term_table == NONE)

    @cached_property
    def widths(self) -> Array:
        return np.bincount(self.column_table, minlength=len(self.tables))

    @cached_property
    def source_starts(self) -> Array:
        """The position of the first table of each source that has any."""
        return np.diff(self.table_source, prepend=NONE).nonzero()[0]

    @cached_property
    def links(self) -> Array:
        """By table: how many joins it has, on a log scale."""
        return np.log1p(np.bincount(self.join_tables.ravel(), minlength=len(self.tables)))

    @cached_property
    def column_labels(self) -> list[str]:
        """The columns' names as SQL spells them."""
        labels = list(self.column_names)
        for position, quoted in self.quoted_columns.items():
            labels[int(position)] = quoted
        return labels

    @cached_property
    def label_lengths(self) -> Array:
        return np.fromiter(map(len, self.column_labels), np.int64)

    @cached_property
    def linked_tables(self) -> Array:
        """The pairs of tables that a join or a link connects."""
        return np.unique(np.concatenate((self.join_tables, self.column_table[self.link_columns])), axis=0)

    @cached_property
    def standing_for_others(self) -> set[int]:
        """The tables that stand for shards, or for other versions of themselves."""
        mains = {Table(*card["table"]) for card in (*self.shards, *self.versions)}
        return {position for position, table in enumerate(self._tables) if table in mains}

    @cached_property
    def neighbours(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.tables]
        for many, one in self.linked_tables.tolist():
            found[many].append(one)
            found[one].append(many)
        return found

    @cached_property
    def rules_by_table(self) -> dict[int, list[int]]:
        """For each table, the rules that are about it or one of its columns."""
        return _inverted([*rule["tables"], *self.column_table[rule["columns"]].tolist()] for rule in self.rules)

    @cached_property
    def rules_by_term(self) -> dict[int, list[int]]:
        return _inverted(rule["terms"] for rule in self.rules)

    @cached_property
    def rules_by_source(self) -> dict[int, list[int]]:
        """For each source, the rules that any question of it may need: those of no table, and mined words."""

        def sources(rule: RuleCard) -> list[int]:
            is_wide = not rule["tables"] and not rule["columns"] and (not rule["terms"] or "element" in rule)
            if rule["source"] is None:  # A calendar may hold for every source.
                return list(range(len(self.sources))) if is_wide and not rule["terms"] else []
            return [rule["source"]] if is_wide else []

        return _inverted(map(sources, self.rules))

    @cached_property
    def _tables(self) -> list[Table]:
        return [Table(*parts) for parts in self.tables]

    @cached_property
    def _column_spans(self) -> dict[Table, tuple[int, int]]:
        return dict(zip(self._tables, pairwise([0, *self.widths.cumsum().tolist()])))


def _inverted(lists: Iterable[list[int]]) -> dict[int, list[int]]:
    """For each item, the positions of the lists that hold it."""
    positions: dict[int, list[int]] = {}
    for position, items in enumerate(lists):
        for item in items:
            positions.setdefault(item, []).append(position)
    return positions


_VIEWS: WeakKeyDictionary[Workspace, dict[str, Index]] = WeakKeyDictionary()


def index_of(served: Served) -> Index:
    return served.cached(_load_or_build)


def _load_or_build(served: Served) -> Index:
    # The tool layer applies when a query is ranked, so revisions that differ only there share an index.
    files = {path: raw for path, raw in served.revision.files.items() if not path.startswith("ontology/tools/")}
    key = repr((FORMAT, Revision(files).fingerprint, served.config.sources, read_date_spans(served.workspace)))
    if served.view:
        return _of_view(served, key + served.view.key)
    with suppress(OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile, NotImplementedError, RuntimeError):
        return _load(_path(served, key))

    from evo.search.indexer import build

    index, whole = build(served)
    with suppress(OSError):  # A read-only workspace is served all the same.
        if whole and (not served.graph.lists or served.graph.lists.is_whole):
            _save(index, _path(served, key))
    return index


def _path(served: Served, key: str) -> Path:
    """An index holds the lists that stay out of git too. Building one may read them, and so change its path."""
    lists = read_local_lists(served.workspace) if served.with_local_lists else None
    digest = hashlib.sha256(repr((key, lists)).encode(errors="replace")).hexdigest()
    return served.workspace.cache("index", f"{digest[:20]}.npz")


def _of_view(served: Served, key: str) -> Index:
    """The index of a view. Views come and go with each round, so the last few are kept in memory and not on disk."""
    from evo.search.indexer import build

    kept = _VIEWS.setdefault(served.workspace, {})
    kept[key] = kept.pop(key) if key in kept else build(served)[0]
    if len(kept) > KEPT_VIEWS:
        del kept[next(iter(kept))]
    return kept[key]


def _save(index: Index, path: Path) -> None:
    plain = {f.name: value for f in fields(index) if isinstance(value := getattr(index, f.name), list | dict)}
    arrays = dict(pair for f in fields(index) if f.name not in plain for pair in _flat(f.name, getattr(index, f.name)))
    with replacing(path) as draft:
        np.savez(draft, allow_pickle=False, plain=np.frombuffer(json.dumps(plain).encode(), np.uint8), **arrays)
    for old in sorted(path.parent.glob("[!.]*"), key=lambda file: -file.stat().st_mtime_ns)[KEPT:]:
        old.unlink()


def _flat(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    if isinstance(value, tuple):
        for part, item in value._asdict().items():  # type: ignore[attr-defined]
            yield from _flat(f"{name}.{part}", item)
    else:
        yield name, value


def _load(path: Path) -> Index:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
        plain = json.loads(stored["plain"].tobytes())

        def read(name: str, kind: Any) -> Any:
            if kind in (Lists, Postings):
                return kind(*(read(f"{name}.{part}", inner) for part, inner in get_type_hints(kind).items()))
            return stored[name] if kind is Array else plain[name]

        return Index(**{field.name: read(field.name, field.type) for field in fields(Index)})
