"""Building the index from the served graph."""

from collections.abc import Iterable
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from evo.errors import EvoError
from evo.graph.describe import computed_codes
from evo.graph.graph import Graph
from evo.graph.layers import curated_forms, telling_words
from evo.graph.paths import Edge
from evo.graph.remembered import remembered
from evo.graph.requirements import columns_of
from evo.graph.served import Served
from evo.ontology.names import Column, Role, Table, part_id
from evo.ontology.nodes import Term
from evo.search.cards import cards
from evo.search.index import NONE, Index
from evo.search.links import used_links
from evo.search.postings import Lists, Postings, among, idf
from evo.search.shards import shard_cards
from evo.search.shown_columns import shown_columns
from evo.search.stored_names import Label, stored_names
from evo.search.versions import version_cards
from evo.sources.profile import STAND_INS
from evo.sql.write import quote, quote_table
from evo.text.english import FILLER
from evo.text.words import stems

SUMMARY_LENGTH = 120
MAX_PASSAGES = 200_000


def build(served: Served) -> tuple[Index, bool]:
    """The index, and whether every document could be read."""
    graph = served.graph
    terms, examples = list(graph.terms.values()), list(graph.examples.values())
    term_at, source_at = _positions(graph.terms), _positions(served.config.sources)
    dialects = {name: graph.dialect(name) for name in source_at}
    keys = {column for edge in graph.edges for pair in edge.pairs for column in pair}
    bare = graph.bare_columns()
    reach = {id: _reach(graph, id) for id in graph.terms if id not in bare}
    table_at, column_at, quoted = _layout(
        keys.union(bare.values(), *(each.columns for each in reach.values())),
        {table for each in reach.values() for table in each.tables},
        dialects,
    )
    columns = list(column_at)
    column_table = [table_at[column.table] for column in columns]
    table_source = [source_at[table.source] for table in table_at]

    needs, tables_of, term_source = [], [], []
    for id in term_at:
        if id in reach:
            own, needed = reach[id]
            needs.append([column_at[column] for column in needed])
            tables_of.append(sorted({table_at[table] for table in (*own, *(column.table for column in needed))}))
            term_source.append(source_at[own[0].source] if own else NONE)
        else:
            at = column_at[bare[id]]
            needs.append([at])
            tables_of.append([column_table[at]])
            term_source.append(table_source[column_table[at]])

    prose = [*(term.definition for term in terms), *(example.question for example in examples)]
    names = stored_names(list(source_at), list(table_at), columns, {key.table for key in keys}, prose)
    term_table, term_column = [NONE] * len(terms), [NONE] * len(terms)
    stored_as: dict[int, tuple[Label, ...]] = {}
    renamed = []  # The terms of tables and columns whose own names may have other words.
    for table, term in graph.table_terms.items():
        term_table[term_at[term.id]] = table_at[table]
        stored_as[term_at[term.id]] = names.table_labels[table_at[reach[term.id].tables[0]]]
        renamed.append(term_at[term.id])
    for column, id in graph.columns.terms.items():
        at = term_at[id]
        if columns[needs[at][0]] == column:
            term_column[at], stored_as[at] = needs[at][0], names.column_labels[needs[at][0]]
            if not _has_its_words(terms[at].name, column.name):
                renamed.append(at)
    own_names = dict(zip(renamed, _stems_of_each([terms[at].name for at in renamed])))
    # A term that was renamed is still found by its column's name.
    named = stored_as | {at: (own, *stored_as[at]) for at, own in own_names.items()}
    labels, label_term, label_is_alias = _labels(graph, terms, named)
    definitions = [stems(term.definition) for term in terms]
    passages, whole = _passages(served, terms)
    questions = [stems(example.question) for example in examples]
    table_names = [stems(str(table)) for table in table_at]

    texts = chain(labels, definitions, passages, questions, names.source_words, table_names)
    vocabulary = _positions(sorted(set(chain.from_iterable(texts))))
    label_postings = Postings.of(labels, vocabulary)
    rarity = _rarity(label_postings, label_term, among(np.arange(len(terms)), list(stored_as), len(terms)))
    label_rarity = np.repeat(rarity[:-1], np.diff(label_postings.texts.starts))

    shown = shown_columns(graph, column_at, quoted, dialects)
    identifying = [column_at[column] for column in (*keys, *_grains(graph)) if column in column_at]
    is_key = among(np.arange(len(columns)), identifying, len(columns))
    ends = [(table_at[edge.from_table], table_at[edge.to_table]) for edge in graph.edges]
    used = [graph.usage(example) for example in examples]
    links = sorted(used_links(used, column_at) | names.links)
    printed = cards(graph, served.revision.lock, source_at, table_at, column_at, term_at)

    index = Index(
        words=list(vocabulary),
        rarity=rarity,
        sources=list(source_at),
        dialects=list(dialects.values()),
        source_words=Postings.of(names.source_words, vocabulary),
        tables=[list(table) for table in table_at],
        table_labels=[quote_table(table, dialects[table.source]) for table in table_at],
        table_source=_numbers(table_source),
        copies=[
            (
                table_at[copy],
                table_at[main],
                [vocabulary[word] for word in telling_words(graph, copy, main) if word in vocabulary],
            )
            for copy, main in _copies(graph)
        ],
        shards=shard_cards(graph),
        versions=version_cards(graph),
        column_names=shown.names,
        quoted_columns=shown.quoted,
        column_cards=shown.cards,
        column_codes=shown.codes,
        column_table=_numbers(column_table),
        column_order=_stored_order(
            columns, {table: graph.catalog(table.source).columns.get(table, ()) for table in table_at}
        ),
        is_number=np.isin(shown.kinds, ("integer", "number")) & ~is_key,
        is_time=np.isin(shown.kinds, ("date", "timestamp")) | _numbers(names.says_time, bool),
        is_key=is_key,
        is_title=_numbers(names.is_title, bool),
        joins=[edge.as_json() for edge in graph.edges],
        join_lines=[_join_line(edge, dialects[edge.from_table.source]) for edge in graph.edges],
        join_rules=[[rule.id for rule, _ in edge.conditions] for edge in graph.edges],
        join_tables=np.array(ends, np.int64).reshape(-1, 2),
        join_columns=Lists.of([column_at[c] for pair in edge.pairs for c in pair] for edge in graph.edges),
        link_columns=_numbers(column_at[column] for pair in links for column in pair).reshape(-1, 2),
        term_ids=list(term_at),
        term_kinds=[term.kind for term in terms],
        term_names=[term.name for term in terms],
        term_summaries=[term.definition and _summary(term.definition) for term in terms],
        term_meanings=_numbers(printed.term_meanings),
        term_table=_numbers(term_table),
        term_column=_numbers(term_column),
        term_source=_numbers(term_source),
        term_tables=Lists.of(tables_of),
        term_needs=Lists.of(needs),
        topics={t.id: [term_at[id] for id in (t.id, *t.members) if id in term_at] for t in terms if t.kind == "topic"},
        labels=label_postings,
        label_term=label_term,
        label_is_alias=label_is_alias,
        label_mass=np.bincount(label_postings.texts.items, label_rarity, len(labels)),
        definitions=Postings.of(definitions, vocabulary),
        passages=Postings.of(passages, vocabulary),
        rules=printed.rules,
        examples=printed.examples,
        example_is_odd=_numbers(("lacks" in card for card in printed.examples), bool),
        example_elements=printed.example_elements,
        element_tables=printed.element_tables,
        example_words=Postings.of(questions, vocabulary),
        example_source=_numbers(source_at[example.source] for example in examples),
        example_tables=Lists.of([table_at[t] for t in usage.tables if t in table_at] for usage in used),
        example_columns=Lists.of([column_at[c] for c in usage.columns if c in column_at] for usage in used),
    )
    return index, whole


def _positions(items: Iterable[Any]) -> dict[Any, int]:
    return {item: position for position, item in enumerate(items)}


def _numbers(values: Iterable[Any], kind: type = np.int64) -> Array:
    return np.fromiter(values, kind)


class _Reach(NamedTuple):
    tables: list[Table]  # Those that a term is mapped to.
    columns: list[Column]  # Those that using it takes, and the keys of the joins that connect all their tables.


def _reach(graph: Graph, term: str) -> _Reach:
    tables, columns = [graph.table_of(m) for m in graph.mappings_of(term) if m.table], columns_of(graph, term)
    reached = dict.fromkeys([*tables, *(column.table for column in columns)])
    joins = graph.join_path(reached) if len(reached) > 1 else []
    keys = (column for edge in joins for pair in edge.pairs for column in pair)
    return _Reach(tables, list(dict.fromkeys([*columns, *keys])))


@remembered
def _layout(
    columns: set[Column], tables: set[Table], dialects: dict[str, str]
) -> tuple[dict[Table, int], dict[Column, int], list[str]]:
    """The position of each table and column, and each column's name as SQL spells it."""
    by_table: dict[Table, list[Column]] = {table: [] for table in tables}
    for column in columns:
        by_table.setdefault(column.table, []).append(column)
    table_at = _positions(sorted(by_table))
    column_at = _positions(column for table in table_at for column in sorted(by_table[table], key=attrgetter("name")))
    return table_at, column_at, [quote(column.name, dialects[column.table.source]) for column in column_at]


@remembered
def _stored_order(columns: list[Column], names: dict[Table, tuple[str, ...]]) -> Array:
    """Each column's place among its table's `names`. One that is not among them comes last."""
    places = {table: _positions(own) for table, own in names.items()}
    return _numbers(places[column.table].get(column.name, len(columns)) for column in columns)


def _has_its_words(name: str, stored: str) -> bool:
    """Whether a term is named as a probe names a column in snake case, which spares splitting and stemming it."""
    return stored.isascii() and stored.islower() and name == stored.replace("_", " ").capitalize()


def _labels(graph: Graph, terms: list[Term], named: dict[int, tuple[Label, ...]]) -> tuple[list[Label], Array, Array]:
    """Each name, its term, and whether it is an alias. `named` has those of the terms of tables and columns.

    An expression is also found by its names within its table, and by its codes, which no index of stored values has.
    """
    aliases = {term.id: list(term.aliases) for term in terms if term.aliases}
    for mapping in (mapping for mapping in graph.mappings.values() if mapping.expression):
        codes = (code for code in computed_codes(graph, mapping) if isinstance(code, str) and len(code) > 1)
        telling = (code for code in codes if code.lower() not in (*STAND_INS, *FILLER))
        aliases.setdefault(mapping.term, []).extend((*mapping.names, *telling))
    labels, label_term, is_alias = [], [], []
    for at, term in enumerate(terms):
        names = named.get(at) or (stems(term.name),)
        for label in dict.fromkeys((*map(stems, aliases[term.id]), *names) if term.id in aliases else names):
            if label:
                labels.append(label)
                label_term.append(at)
                is_alias.append(label not in names)
    return labels, _numbers(label_term), _numbers(is_alias, bool)


@remembered
def _stems_of_each(texts: list[str]) -> list[Label]:
    return list(map(stems.__wrapped__, texts))


def _rarity(labels: Postings, label_term: Array, is_stored: Array) -> Array:
    """Each word's rarity among the terms that stand for a table or a column, and last that of an unknown word."""
    word_count = len(labels.texts.starts) - 1
    word, label = labels.texts.gather(np.arange(word_count))
    term = label_term[label]
    # A word's labels are in the order of their terms.
    is_first = (np.diff(word, prepend=NONE) != 0) | (np.diff(term, prepend=NONE) != 0)
    holding = np.bincount(word[is_first & is_stored[term]], minlength=word_count + 1)
    return np.maximum(idf(holding, int(is_stored.sum())), 0.1)


def _join_line(edge: Edge, dialect: str) -> str:
    return f"{edge.condition(dialect)} ({edge.remark('all of this is needed' if edge.conditions else '')})"


def _summary(definition: str) -> str:
    line = " ".join(definition.split())
    return line if len(line) <= SUMMARY_LENGTH else f"{line[: SUMMARY_LENGTH - 1]}…"


def _grains(graph: Graph) -> Iterable[Column]:
    for constraint in graph.constraints.values():
        if constraint.kind == "grain" and (table := graph.filter_table(constraint)):
            yield from map(table.column, constraint.columns)


def _copies(graph: Graph) -> list[tuple[Table, Table]]:
    """Each stale copy or shard, with its main table."""
    tables = {term.id: table for table, term in graph.table_terms.items()}
    same = [r for r in graph.relations.values() if r.type == "equivalence" and r.from_ in tables and r.to in tables]
    linked = ((tables[r.from_], tables[r.to]) for r in same if r.id != part_id(r.from_, Role.LAYER))
    pairs = dict.fromkeys([*linked, *curated_forms(graph).items()])
    guessed = [(copy, main) for copy, main in pairs if copy.source == main.source and (main, copy) not in pairs]
    # What the team reads outranks what a probe took for the main table.
    stated = [(copy, right) for copy, (_, right) in graph.wrong_tables.items()]
    settled = {table for pair in stated for table in pair}
    return [*stated, *(pair for pair in guessed if settled.isdisjoint(pair))]


def _passages(served: Served, terms: list[Term]) -> tuple[list[tuple[str, ...]], bool]:
    places = {m.term: (m.source, m.document, m.passage) for m in served.graph.mappings.values() if m.document}
    texts: dict[tuple[str, str, str], str] = {}
    whole = True
    for source in sorted({place[0] for place in places.values()}):
        try:
            rows = served.sources[source].query("SELECT document, passage, text FROM passages", MAX_PASSAGES).rows
        except EvoError:
            rows, whole = [], False
        texts |= {(source, document, passage): text or "" for document, passage, text in rows}
    return [stems.__wrapped__(texts.get(places[term.id], "")) if term.id in places else () for term in terms], whole
