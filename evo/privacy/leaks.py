"""The privacy rule: a value read from a personal column reaches git only if the workload already holds it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any

from evo.errors import QueryError, UnreachableError
from evo.ontology.codec import encode
from evo.ontology.names import Column, Role, part_id, root_id
from evo.ontology.nodes import Evidence, Expect, Mapping, Skill, Term, is_local_list
from evo.ontology.patch import Edit
from evo.ontology.shipped_skills import SHIPPED_SKILLS
from evo.privacy.codes import look_like_codes, subject_of
from evo.privacy.personal import configured_as_personal, is_personal, is_personal_text
from evo.sources.profile import MAX_TEXT, peek
from evo.sources.registry import Sources
from evo.sources.source import Source
from evo.sql.reader import usage
from evo.sql.write import as_text, literal, quote_table, ref
from evo.workspace.revision import Revision
from evo.workspace.workload import Question, squeeze

MAX_PHRASE_WORDS = 8
_SMALL_COLUMN = 20_000  # Up to this many values are compared here. A longer column is searched by its engine.
_PHRASES_PER_QUERY = 900
_QUOTED = re.compile(r"'((?:[^']|'')+)'|\"([^\"]+)\"")
_SQL_FIELDS = ("query", "sql", "expression", "filter")
_NAME_FIELDS = ("source", "catalog", "schema", "table", "column", "type", "kind", "status", "join", "columns", "when")


class Privacy:
    """The personal columns of one revision, and the edits that would publish their values."""

    def __init__(self, revision: Revision, sources: Sources) -> None:
        self._revision, self._ontology, self._sources = revision, revision.ontology, sources
        self._personal: dict[str, frozenset[Column]] = {}

    def personal(self, name: str) -> frozenset[Column]:
        """The personal columns of a source. One that no probe has seen is judged by its name."""
        if name not in self._personal:
            source = self._sources[name]
            columns = (table.column(c) for table, names in source.catalog.columns.items() for c in names)
            # A handbook is free text and yet no secret, so each passage is judged by what it says.
            known = self._marks | dict.fromkeys(self._passages(name), False)
            self._personal[name] = frozenset(
                column for column in columns if is_personal(source.config, column, known=known.get(column))
            )
        return self._personal[name]

    def withheld(self, name: str) -> frozenset[Column]:
        """The personal columns of a source, and those whose lists stay out of git."""
        return self.personal(name) | self._locally_listed

    def may_quote(self, column: Column, value: str) -> bool:
        """Whether a value of a column that is not personal may be written down."""
        is_doubted = column in self._locally_listed or subject_of(column) == "people"
        if not is_doubted or configured_as_personal(self._sources[column.table.source].config, column) is False:
            return True
        return look_like_codes(column, [value])

    def local_leaks(self, edits: Iterable[Edit], lists: dict[str, Expect]) -> dict[str, str]:
        """For each node that quotes a value of one of these lists, which stay out of git, the id of its column.

        The phrases in a `status` or a `category` may be quoted one by one, or no filter could test them.
        """
        holders: dict[str, str] = {}
        for id, expect in lists.items():
            term = id.rpartition(":")[0]
            column = self._columns.get(term)
            if not column or subject_of(column) != "labels":
                values = (value for value in expect.listed if not column or not look_like_codes(column, [value]))
                holders |= {value.casefold(): term for value in values}
        return {
            edit.node.id: holders[phrase.casefold()]
            for edit in edits
            if edit.after and holders
            for phrase in self._new_phrases(edit)
            if phrase.casefold() in holders and not self._is_public(phrase)
        }

    def leaks(self, edits: Iterable[Edit]) -> dict[str, Column]:
        """For each node that would publish a personal value, the column that holds it."""
        leaks: dict[str, Column] = {}
        # By source and then by phrase, the ids of the nodes that hold the phrase.
        holders: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for edit in edits:
            node = edit.after
            if node is None:
                continue
            if isinstance(node, Evidence) and (column := self._personal_column_listed_by(node)):
                leaks[node.id] = column
                continue
            own_source = getattr(node, "source", "")
            source_names = [own_source] if own_source else list(self._sources)
            for phrase in self._new_phrases(edit):
                for name in source_names:
                    holders[name][phrase].add(node.id)
        for name, ids_by_phrase in holders.items():
            for column, phrase in stored_phrases(self._sources[name], self._searched(name), ids_by_phrase):
                if self._is_secret(column, phrase) and not self._is_public(phrase):
                    leaks |= dict.fromkeys(ids_by_phrase[phrase], column)
        return leaks

    def _passages(self, name: str) -> set[Column]:
        return {info.table.column("text") for info in self._sources[name].last_listed() if info.documents}

    def _searched(self, name: str) -> frozenset[Column]:
        return self.personal(name) | self._passages(name)

    def _is_secret(self, column: Column, text: str) -> bool:
        return column in self.personal(column.table.source) or is_personal_text(text)

    def _personal_column_listed_by(self, evidence: Evidence) -> Column | None:
        """A personal column that the evidence's query reads, if the evidence lists values from its result."""
        values = (*evidence.expect.contains, *evidence.expect.codes, evidence.expect.quote)
        if all(value == "" or self._in_workload(str(value)) for value in values):
            return None
        read = usage(evidence.query, self._sources[evidence.source].catalog).columns
        searched, text = self._searched(evidence.source), " ".join(map(str, values))
        return next((column for column in read if column in searched and self._is_secret(column, text)), None)

    def _new_phrases(self, edit: Edit) -> Iterator[str]:
        references = {name for name, _, _ in edit.node.references()}
        for name, (old, new) in edit.fields.items():
            if name in _NAME_FIELDS or name in references or name == "observed":
                continue
            for text in set(_texts(new)) - set(_texts(old)):
                if squeeze(text) in self._workload:
                    continue
                if name in _SQL_FIELDS:
                    yield from _literals(text)
                elif isinstance(edit.node, Skill):
                    yield from _skill_phrases(text) - _shipped_phrases()
                else:
                    yield from phrases_of(re.sub(r"[_.:]", " ", text) if name == "id" else text)

    def _is_public(self, phrase: str) -> bool:
        return phrase.casefold() in self._published or self._in_workload(phrase)

    def _in_workload(self, text: str) -> bool:
        text, whole = squeeze(text), self._workload_text
        edge = r"[A-Za-z0-9]"
        return text in whole and bool(re.search(rf"(?<!{edge}){re.escape(text)}(?!{edge})", whole))

    @cached_property
    def _marks(self) -> dict[Column, bool]:
        """Whether the ontology marks each column personal, for the columns that were probed or marked by hand."""
        marks: dict[Column, bool] = {}
        for mapping in self._ontology.all(Mapping).values():
            column = mapping.place.column(mapping.column)
            if mapping.personal or mapping.id == part_id(column.id, Role.COLUMN):
                marks[column] = marks.get(column, False) or mapping.personal
        return marks

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {column.id: column for column in self._marks}

    @cached_property
    def _locally_listed(self) -> set[Column]:
        """The columns whose lists, or those of whose JSON keys, stay out of git."""
        owners = (root_id(node.id) for node in self._ontology.all(Evidence).values() if is_local_list(node))
        return {self._columns[id] for id in owners if id in self._columns}

    @cached_property
    def _workload(self) -> set[str]:
        questions = self._revision.questions
        return {squeeze(text) for q in questions for text in (q.question, q.sql, q.hint, q.answer, *q.checklist)}

    @cached_property
    def _workload_text(self) -> str:
        return "\n".join(self._workload).replace("''", "'")

    @cached_property
    def _published(self) -> set[str]:
        """The codes and schema words that git holds already. "Price" is a column, even if a customer has that name."""
        codes = (e.expect.codes + e.expect.contains for e in self._ontology.all(Evidence).values())
        terms = self._ontology.all(Term)
        names = [terms[column.id].name for column in self._marks if column.id in terms]
        names += [column.table.name for column in self._marks]
        schema_words = (word for name in names for word in (name, *name.split()))
        return {str(value).casefold() for values in (*codes, schema_words) for value in values}


def phrases_of(text: str) -> set[str]:
    """Whatever part of a text could be a stored value: each run of a few words, and what stands in quotes."""
    phrases = {text.strip(), *_literals(text)}
    tokens = text.split()
    for start in range(len(tokens)):
        for end in range(start + 1, min(start + MAX_PHRASE_WORDS, len(tokens)) + 1):
            run = " ".join(tokens[start:end])
            bare = re.sub(r"['’]s$", "", run.strip("\"'`‘’“”()[]{}.,;:!?"))
            # A lone word in lower case is ordinary prose, even if somebody is called Will or Long.
            if not (bare.isalpha() and bare.islower()):
                phrases |= {bare, run.rstrip(".,;:!?"), run}
    for run in re.findall(r"[\u3040-\u30ff\u4e00-\u9fff]+", text):  # These scripts put no spaces between words.
        phrases |= {run[start : start + size] for size in (2, 3, 4) for start in range(len(run))}
    return {phrase for phrase in phrases if _could_identify(phrase)}


def _skill_phrases(text: str) -> set[str]:
    """Markdown's marks, and the separators in a name or in triggers, may touch a value with no space between."""
    unmarked = re.sub(r"[*|/,=`]", " ", text)
    return phrases_of(text) | phrases_of(unmarked) | phrases_of(re.sub(r"[_-]", " ", unmarked))


@cache
def _shipped_phrases() -> set[str]:
    """These were read from no source, so a round that amends a shipped skill may keep them."""
    texts = _texts(encode(list(SHIPPED_SKILLS.values())))
    return {phrase for text in texts for phrase in _skill_phrases(text)}


def stored_phrases(
    source: Source, columns: Collection[Column], phrases: Collection[str]
) -> Iterator[tuple[Column, str]]:
    """Each phrase that is a whole value of one of these columns, whatever its case, with that column."""
    if not phrases:
        return
    spellings = defaultdict(list)
    for phrase in phrases:
        spellings[phrase.casefold()].append(phrase)
    for column in sorted(columns):
        for value in _values_to_compare(source, column, phrases) & spellings.keys():
            for phrase in spellings[value]:
                yield column, phrase


def _values_to_compare(source: Source, column: Column, phrases: Collection[str]) -> set[str]:
    """A column's values in folded case: all of a small column's, and of a long one at least those among `phrases`."""
    dialect = source.dialect
    value = f"TRIM(SUBSTR({as_text(ref(column.name, dialect), dialect)}, 1, {MAX_TEXT}))"
    select = f"SELECT DISTINCT {value} FROM {quote_table(column.table, dialect)} t"
    result = source.query(f"{select} LIMIT {_SMALL_COLUMN + 1}", _SMALL_COLUMN)
    rows = result.rows
    if result.truncated:
        literals = sorted({literal(text, dialect) for phrase in phrases for text in (phrase, phrase.lower())})
        for start in range(0, len(literals), _PHRASES_PER_QUERY):
            batch = ", ".join(literals[start : start + _PHRASES_PER_QUERY])
            rows += source.query(f"{select} WHERE LOWER({value}) IN ({batch})").rows
    return {str(row[0]).casefold() for row in rows if row[0] is not None}


def personal_questions(questions: Sequence[Question], sources: Sources) -> dict[str, Column]:
    """By id, the questions that hold a personal value, each with a column that stores it. It needs no probe."""
    columns: dict[str, Column] = {}
    for name in sources:
        ids_by_phrase: dict[str, set[str]] = defaultdict(set)
        for question in questions:
            if question.source in ("", name):
                prose = (question.question, question.hint, question.answer, *question.checklist)
                for phrase in _literals(question.sql).union(*map(phrases_of, prose)):
                    ids_by_phrase[phrase].add(question.id)
        if not ids_by_phrase:
            continue
        try:
            source = sources[name]
            for column, phrase in stored_phrases(source, _detect_personal_columns(source), ids_by_phrase):
                for id in ids_by_phrase[phrase]:
                    columns.setdefault(id, column)
        except (QueryError, UnreachableError):
            continue  # The list is advice, and `init` has already said which sources it cannot read.
    return {question.id: columns[question.id] for question in questions if question.id in columns}


def _detect_personal_columns(source: Source) -> list[Column]:
    personal = []
    for info in source.tables():
        if info.documents:
            continue
        for profile in peek(source, info).columns.values():
            if profile.head and is_personal(source.config, profile.column, profile.seen):
                personal.append(profile.column)
    return personal


def _literals(sql: str) -> set[str]:
    quoted = ((single.replace("''", "'") or double).strip("% ") for single, double in _QUOTED.findall(sql))
    return {text for text in (*quoted, *re.findall(r"\d{5,}", sql)) if _could_identify(text)}


def _could_identify(phrase: str) -> bool:
    if phrase.isdigit():
        shortest = 5
    elif phrase.isascii():
        shortest = 3
    else:
        shortest = 2
    return shortest <= len(phrase) <= MAX_TEXT


def _texts(data: Any) -> Iterator[str]:
    """Every string in a field's value, however deeply it is nested."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict):
        yield from _texts(list(data.values()))
    elif isinstance(data, list):
        for item in data:
            yield from _texts(item)
