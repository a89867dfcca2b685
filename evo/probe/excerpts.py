"""The passages of documents that bear on some tables and questions, as a prompt shows them."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from evo.errors import EvoError
from evo.graph.served import Served
from evo.ontology.names import Table
from evo.ontology.nodes import Mapping
from evo.privacy.leaks import Privacy, phrases_of, stored_phrases
from evo.privacy.personal import is_personal_text, may_quote_passages
from evo.probe.documents import MAX_PASSAGES, sentences_of
from evo.text.words import words

MAX_EXCERPTS, MAX_EXCERPT_LENGTH = 8, 1500
QUESTION_WEIGHT = 0.5  # Of a word that only a question says, against one that names a table or a column.
WITHHELD = "[withheld: it may be personal] "


@dataclass(frozen=True)
class _Text:
    mapping: Mapping
    text: str
    stems: frozenset[str]


def excerpts(served: Served, tables: Iterable[Table], questions: Iterable[str], first: Collection[str] = ()) -> str:
    """The passages that share the most rare words with these tables and questions, and a line on what was cut.

    The passages whose terms' ids are in `first` come before the others.
    """
    texts, notes = served.cached(_read_passages)
    graph, weights = served.graph, dict.fromkeys(_stems(" . ".join(questions)), QUESTION_WEIGHT)
    for table in tables:
        columns = (column.name for column in graph.column_terms if column.table == table)
        weights |= dict.fromkeys(_stems(" . ".join([table.name, *columns])), 1.0)
    frequency = Counter(stem for text in texts for stem in text.stems & weights.keys())

    def rank(text: _Text) -> tuple[bool, float]:
        shared = sorted(text.stems & weights.keys())
        score = sum(weights[stem] * math.log(1 + len(texts) / frequency[stem]) for stem in shared)
        return text.mapping.term in first, score

    bearing = sorted((text for text in texts if any(rank(text))), key=rank, reverse=True)
    blocks = _blocks(served, bearing[:MAX_EXCERPTS])
    if len(bearing) > MAX_EXCERPTS:
        blocks.append(f"Left out: {len(bearing) - MAX_EXCERPTS} more that share fewer words with these tables.")
    return "\n\n".join([*blocks, *notes])


def _stems(text: str) -> frozenset[str]:
    return frozenset(word.stem for word in words(text) if word.names_something)


def _read_passages(served: Served) -> tuple[list[_Text], list[str]]:
    """Every served passage that may be quoted, and a note for each source whose documents cannot be shown."""
    mappings = {(m.source, m.document, m.passage): m for m in served.graph.mappings.values() if m.document}
    texts, notes = [], []
    for name in sorted({source for source, _, _ in mappings}):
        try:
            source = served.sources[name]
            if not may_quote_passages(source.config, Table(name, "passages")):
                notes.append(f"Left out: the documents of `{name}`, which are private.")
                continue
            rows = source.query("SELECT document, passage, text FROM passages ORDER BY 1, 2", MAX_PASSAGES).rows
        except EvoError:
            notes.append(f"Left out: the documents of `{name}`, which cannot be read now.")
            continue
        for document, passage, text in rows:
            if text and (mapping := mappings.get((name, document, passage))):
                texts.append(_Text(mapping, text, _stems(f"{passage} . {text}")))
    return texts, notes


def _blocks(served: Served, texts: list[_Text]) -> list[str]:
    """Each passage under its heading, quoted, without the sentences that may be personal."""
    openings = [_opening_lines(text.text) for text in texts]
    stored = _personal_values(served, [sentence for lines, _ in openings for line in lines for sentence in line])

    def screened(sentence: str) -> str:
        return WITHHELD if is_personal_text(sentence) or stored & phrases_of(sentence) else sentence

    blocks = []
    for text, (lines, is_cut) in zip(texts, openings):
        mapping = text.mapping
        cited = f", evidence `{mapping.evidence[0]}`" if mapping.evidence else ""
        block = [f"### {mapping.document}: {mapping.passage} (id `{mapping.term}`{cited})"]
        block += [f"> {''.join(map(screened, line))}".rstrip() for line in lines]
        if is_cut:
            block.append(f"The rest is left out, past {MAX_EXCERPT_LENGTH} characters.")
        blocks.append("\n".join(block))
    return blocks


def _opening_lines(text: str) -> tuple[list[list[str]], bool]:
    """The whole sentences that fit, by paragraph, list item or table row, and whether any were cut."""
    lines: list[list[str]] = []
    room = MAX_EXCERPT_LENGTH
    for paragraph in re.split(r"\n\n|\n(?=\s*[-*|] )", text):
        lines.append([])
        for sentence in sentences_of(" ".join(paragraph.split())):
            room -= len(sentence)
            if room < 0:
                return lines, True
            lines[-1].append(sentence)
    return lines, False


def _personal_values(served: Served, sentences: list[str]) -> set[str]:
    """The phrases of these sentences that a personal column of any source stores."""
    phrases = {phrase for sentence in sentences for phrase in phrases_of(sentence)}
    if not phrases:
        return set()
    privacy, found = Privacy(served.revision, served.sources), set()
    for name in served.sources:
        found |= {phrase for _, phrase in stored_phrases(served.sources[name], privacy.personal(name), phrases)}
    return found
