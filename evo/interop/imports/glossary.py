"""Glossaries and data dictionaries: sheets, lists of records, and notes with one entry a line."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sqlglot import exp

from evo.errors import EvoError, QueryError
from evo.interop import expressions as sql
from evo.interop.collector import Collector
from evo.interop.lookup import Refusal
from evo.interop.reading import Record, files_in, read_bytes, read_data, read_file, record, records, text, texts, within
from evo.ontology.names import Table
from evo.sources.tabular import left_out_of_records, read_records
from evo.text.identifiers import joined_singular
from evo.text.words import joined

_SHEETS = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_DATA = (".json", ".yaml", ".yml")
_NOTES = (".md", ".txt")
_HEADERS = {
    "term": ("term", "businessterm", "name", "metric", "concept", "title"),
    "definition": ("definition", "description", "columndescription", "meaning", "comment"),
    "aliases": ("aliases", "alias", "synonyms", "synonym", "abbreviation", "acronym", "alsoknownas"),
    "table": ("table", "tablename"),
    "schema": ("schema", "tableschema"),
    "column": ("originalcolumnname", "column", "columnname", "field"),
    "sql": ("sql", "expression", "formula", "calculation"),
    "values": ("valuedescription",),
}
_BULLET = re.compile(r"^([-*+•]|\d+[.)])\s+")
_DEFINED = re.compile(r"(?P<name>\w[^=:.;,`<>!\n]{0,79}?) *(?: = |: | [-–—] )\s*(?P<definition>.+)", re.DOTALL)
_NAME = re.compile(r"(?P<name>[^()]+?) *\((?P<alias>[^()]+)\) *(?P<rest>.*)")
_FROM = re.compile(r"(?P<sql>.+) from (?:the )?(?P<table>\S+?)(?: table)?\.?", re.IGNORECASE)
_GENERAL = re.compile(r"(?i)\b(everywhere|throughout|general(ly)?|global(ly)?|ground rules|for example|such as|e\.g)\b")
_EVERY = re.compile(r"(?i)\b(?:all|any|each|every) (?:of )?(?:the |our )?(\W?\w+)")
_REFERS_BACK = re.compile(r"(?i)(it|its|they|their|these|those|so)\b")
MAX_NAME_WORDS = 8


class GlossaryEntry(NamedTuple):
    """One row or line of a glossary. An entry that has only a definition is a convention."""

    term: str = ""
    definition: str = ""
    aliases: tuple[str, ...] = ()
    table: str = ""
    schema: str = ""
    column: str = ""
    sql: str = ""
    heading: str = ""  # That under which a convention stands.


def read(path: Path, collector: Collector) -> None:
    entries: list[GlossaryEntry] = []
    for file in files_in(path, (*_SHEETS, *_DATA, *_NOTES)):
        with within(file):
            entries += _entries(file)
            if file.suffix.lower() in _SHEETS:
                collector.notes += left_out_of_records(read_bytes(file), file, "")
    if not entries:
        fix = "Head a sheet's columns `term` and `definition`, or `table`, `column` and `description`."
        raise EvoError("It holds no glossary entries.", fix, file=path)
    for entry in entries:
        with collector.item(_label(entry)):
            _carry(entry, collector)


def _label(entry: GlossaryEntry) -> str:
    if entry.term:
        return f"term {entry.term}"
    if entry.table or entry.column:
        return "description of " + ".".join(filter(None, (entry.table, entry.column)))
    return f"note {entry.definition:.50}"


def _carry(entry: GlossaryEntry, collector: Collector) -> None:
    if entry.sql or entry.table or entry.term:
        collector.describe(_term_for(entry, collector), entry.definition, (entry.term, *entry.aliases))
    else:
        collector.rule("convention", entry.definition, _tables_held_to(collector, entry))


def _term_for(entry: GlossaryEntry, collector: Collector) -> str:
    """The id of the term that an entry describes. The term is added if the ontology lacks it."""
    lookup, table = collector.lookup, None
    if entry.table:
        table = lookup.table(entry.table, entry.schema) if entry.schema else lookup.dotted(entry.table)
    if entry.sql:
        return _mapped(collector, entry.term, entry.sql, table)
    if table:
        return lookup.column(table, entry.column).id if entry.column else table.id
    if metric := _metric_in_words(collector, entry):
        return metric
    known = collector.named(entry.term)
    return known.id if known else collector.term("concept", entry.term)


def _mapped(collector: Collector, name: str, expression: str, table: Table | None) -> str:
    """The id of the term for this SQL: a column's own term, or else a new metric, filter or dimension."""
    if table:
        tree = sql.over(collector, table, expression)
    else:
        tree = sql.parse(expression, collector.dialect)
        tables = [table for catalog in collector.lookup.catalogs.values() for table in catalog.columns]
        qualifiers = {node.table for node in tree.find_all(exp.Column) if node.table}
        named = {table for qualifier in qualifiers for table in collector.lookup.tables(qualifier)}
        tree = sql.bind(tree, lambda node: sql.qualified(collector, node, named or tables))
    if tree.find(exp.AggFunc):
        return sql.add_metric(collector, name, tree, table)
    if column := sql.as_column(tree):
        return column.id
    id = collector.term("filter" if isinstance(tree, exp.Predicate | exp.Connector | exp.Not) else "dimension", name)
    sql.map_term(collector, id, tree, table)
    return id


def _metric_in_words(collector: Collector, entry: GlossaryEntry) -> str:
    """Add a metric for a definition such as "SUM(amount) from orders where paid". Returns its id, or "" if it is none.

    All of the definition must be SQL, since words that are left over could be a condition.
    """
    definition = re.sub(r"(?i) where ", " WHERE ", entry.definition.replace("`", ""))
    expression, _, condition = definition.partition(" WHERE ")
    with_table = _FROM.fullmatch(expression)
    with suppress(Refusal, QueryError), collector.attempt():
        tree = sql.parse(with_table["sql"] if with_table else expression)
        if tree.find(exp.AggFunc):
            if condition:
                tree = sql.only_where(tree, sql.parse(condition))
            table = collector.lookup.dotted(with_table["table"]) if with_table else None
            return _mapped(collector, entry.term, tree.sql(collector.dialect), table)
    return ""


def _tables_held_to(collector: Collector, note: GlossaryEntry) -> list[str]:
    """The ids of the tables that a note is about, or none if it may hold for every table.

    A rule that is tied to a table by a passing word is missing from every other table's queries.
    """
    sentences = [each for each in re.split(r"(?<=[.;!?])\s+", note.definition) if not _REFERS_BACK.match(each)]
    for part in (note.heading, *sentences):
        if _GENERAL.search(part) or any(not _tables_named(collector, word) for word in _EVERY.findall(part)):
            return []
    if not all(_tables_named(collector, sentence) for sentence in sentences):
        return _tables_named(collector, note.heading) and _tables_named(collector, f"{note.heading} {note.definition}")
    return _tables_named(collector, note.definition)


def _tables_named(collector: Collector, note: str) -> list[str]:
    """The ids of the tables that single words of the note name without ambiguity."""
    ids = []
    for word in re.findall(r"\w+", note):
        tables = collector.lookup.tables(word)
        if len(tables) == 1 and tables[0].id not in ids:
            ids.append(tables[0].id)
    return ids


def _entries(file: Path) -> Iterator[GlossaryEntry]:
    suffix = file.suffix.lower()
    if suffix in _NOTES:
        return _notes(read_file(file))
    if suffix in _DATA:
        return _data_entries(read_data(file), file.stem)
    return _rows([row for _, row in read_records(read_bytes(file), file)], file.stem)


def _data_entries(data: object, default_table: str) -> Iterator[GlossaryEntry]:
    """The entries in JSON or YAML: a list of rows, a mapping from terms to definitions, or named sections."""
    if isinstance(data, list):
        yield from _rows(records({"entries": data}, "entries"), default_table)
    if not isinstance(data, dict):
        return
    if not data.keys() & {"table_metadata", "glossary", "terms"}:
        for term in data:
            yield GlossaryEntry(term, text(data, term))
        return
    tables = record(data, "table_metadata")
    for table in tables:
        yield from _rows(records(tables, table), table)
    for key in ("glossary", "terms"):
        if isinstance(data.get(key), str):
            yield from _notes(data[key])
        else:
            yield from _rows(records(data, key), default_table)


def _rows(rows: list[Record], default_table: str) -> Iterator[GlossaryEntry]:
    """The entries in a sheet's rows. A row that names a column and no table is about `default_table`."""
    for raw in rows:
        row = {joined(header): value for header, value in raw.items()}
        fields = {name: text(row, *headers) for name, headers in _HEADERS.items() if name != "aliases"}
        aliases = _aliases(row, fields["column"])
        definition = "\n".join(filter(None, (fields.pop("definition"), fields.pop("values"))))
        if fields["column"] and not fields["table"]:
            fields["table"] = default_table
        has_subject = fields["term"] or fields["table"]
        has_content = definition or aliases or fields["sql"] or (fields["term"] and fields["table"])
        if has_subject and has_content:
            yield GlossaryEntry(definition=definition, aliases=aliases, **fields)


def _aliases(row: Record, column: str) -> tuple[str, ...]:
    """A row's aliases. Where it has both a stored and a readable name for its column, the second is one too."""
    aliases = []
    for header in _HEADERS["aliases"]:
        for cell in texts(row, header):
            aliases += [alias.strip() for alias in re.split(r"[;,|\n]", cell) if alias.strip()]
    readable = text(row, "columnname")
    if readable and joined_singular(readable) != joined_singular(column):
        aliases.append(readable)
    return tuple(aliases)


def _notes(content: str) -> Iterator[GlossaryEntry]:
    """The entries in text that has one a line. An indented line continues the one above it."""
    notes: list[str] = []
    headings: list[str] = []  # Of each note.
    heading = ""
    for line in content.replace("\u00a0", " ").splitlines():
        bare = _BULLET.sub("", line.strip())
        if bare and line[0].isspace() and notes:
            notes[-1] += f"\n{line.strip()}"
        elif bare.startswith("#"):
            heading = bare
        elif bare:
            notes.append(bare.replace("**", ""))
            headings.append(heading)
    for note, heading in zip(notes, headings):
        entry = _DEFINED.fullmatch(note)
        with_alias = entry and _NAME.fullmatch(entry["name"])
        if not entry or len(re.sub(r"\(.*\)", "", entry["name"]).split()) > MAX_NAME_WORDS:
            yield GlossaryEntry(definition=note, heading=heading)
        elif with_alias:
            yield GlossaryEntry(
                f"{with_alias['name']} {with_alias['rest']}".strip(), entry["definition"], (with_alias["alias"],)
            )
        else:
            yield GlossaryEntry(entry["name"], entry["definition"])
