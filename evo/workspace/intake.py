"""Taking a file of questions into the workload: what is new, what is corrected, and what is left out."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from evo.errors import EvoError, QueryError, UnreachableError
from evo.sources.registry import Sources
from evo.sources.tabular import left_out_of_records
from evo.sql.catalog import Catalog
from evo.sql.reader import analyze
from evo.sql.which_source import named_tables, source_of
from evo.wording import count, listed
from evo.workspace.revision import Revision
from evo.workspace.workload import (
    SHEETS,
    Entry,
    Identity,
    Question,
    read_entries,
    squeeze,
    with_ids_and_splits,
    with_source,
)
from evo.workspace.workload_edit import copy_path, with_added, with_changed
from evo.workspace.yaml_text import check_size

_CORRECTABLE = ("question", "sql", "answer", "checklist", "hint", "serve")


@dataclass
class Intake:
    """Takes files one after another. `revision` has what has been taken so far."""

    revision: Revision
    sources: Sources
    test_share: float
    added: list[Question] = field(default_factory=list)
    corrected: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _unreachable: set[str] = field(default_factory=set)

    def take(self, path: Path) -> None:
        if not path.is_file():
            raise EvoError("No such workload file.", "Check the path.", file=path)
        check_size(path.stat().st_size, path)
        entries = read_entries(path.read_bytes(), path)
        if not entries:
            raise EvoError("The workload is empty.", "Each entry needs a `question`, and at best its `sql`.", file=path)
        if ignored := dict.fromkeys(f"`{key}`" for entry in entries for key in entry.ignored):
            self.notes.append(f"Ignored in {path.name}, since a question has no such field: {listed(ignored, 8)}.")
        if path.suffix.lower() in SHEETS and path.suffix.lower() != ".txt":
            self.notes += left_out_of_records(path.read_bytes(), path, "question")
        known, left_out = _Known(self.revision.questions), defaultdict(list)
        given: dict[Identity, Question] = {}
        new: list[Question] = []
        changes: dict[Question, Question] = {}
        for entry in entries:
            try:
                question = self._with_source(entry, known)
                first = given.setdefault(question.identity, question)
                if first is not question:
                    if squeeze(first.sql) != squeeze(question.sql):
                        raise _LeftOut("It repeats an earlier question, with other SQL.")
                elif old := known.find(entry, question):
                    changes |= self._correction(old, question, entry)
                    if question.split not in (None, old.split):
                        raise _LeftOut("Its `split` alone, since a question never moves. Edit that in workloads/.")
                else:
                    new.append(question)
            except _LeftOut as reason:
                left_out[str(reason)].append(entry.place)
        self.notes += [f"Left out of {path.name}, {listed(places, 5)}: {why}" for why, places in left_out.items()]
        if changes:
            ids = listed((question.id for question in changes), 5)
            self.notes.append(f"Corrected {count(len(changes), 'question')} from {path.name}: {ids}.")
        self.revision = with_changed(self.revision, changes)
        added = with_ids_and_splits(new, self.revision.questions, self.test_share)
        self.revision = with_added(self.revision, copy_path(path), added)
        self.added += added
        self.corrected += changes.values()

    def misfits(self) -> Iterator[str]:
        """For each question that was taken and whose SQL cannot run, its id and the reason."""
        for question in (*self.added, *self.corrected):
            if fault := self._fault(question):
                yield f"{question.id}: {fault}"

    def _with_source(self, entry: Entry, known: "_Known") -> Question:
        question = entry.question
        if question.source or not question.sql or len(self.sources) == 1:
            return with_source(entry, self.sources)
        same = [old for old in known.worded_as(question) if squeeze(old.sql) == squeeze(question.sql)]
        source = same[0].source if same else self.sources.usual()
        if not source:
            catalogs = {name: self.sources[name].catalog for name in self.sources}
            try:
                source = source_of(question.sql, catalogs, "Give it a `source`.")
            except EvoError as error:
                raise _LeftOut(f"{error.cause} {error.fix}") from None
        return replace(question, source=source)

    def _correction(self, old: Question, given: Question, entry: Entry) -> dict[Question, Question]:
        """The change that an entry makes to a known question, if any. What it does not state stays as it is."""
        stated = {name: getattr(given, name) for name in _CORRECTABLE if name in entry.stated}
        new = replace(old, **stated, source=given.source or old.source)
        if new.identity == old.identity:
            new = replace(new, question=old.question)
        if new.sql.split() == old.sql.split():
            new = replace(new, sql=old.sql)
        elif old.sql and self._lacks_names(new) and not self._lacks_names(old):
            # As when a file from before a rename is given again.
            raise _LeftOut("Its SQL does not fit the source, and the workload's does.")
        return {old: new} if new != old else {}

    def _lacks_names(self, question: Question) -> bool:
        catalog = self._catalog(question)
        return bool(catalog and (self._fault(question) or analyze(question.sql, catalog).unknown_columns))

    def _fault(self, question: Question) -> str:
        """Why a query cannot run, as far as parsing it and looking up its tables can tell. Empty if it seems sound."""
        if not (catalog := self._catalog(question)):
            return ""
        try:
            tables = named_tables(question.sql, catalog.dialect)
        except QueryError as error:
            return error.cause
        unknown = [table.name for table in tables if not catalog.has(table.name)]
        return f"It reads `{unknown[0]}`, which is not among the tables." if unknown else ""

    def _catalog(self, question: Question) -> Catalog | None:
        """The names that a question's SQL may use. None if it has no SQL, or its source cannot be reached."""
        if not question.sql or question.source in self._unreachable:
            return None
        try:
            return self.sources[question.source].catalog
        except UnreachableError:
            self._unreachable.add(question.source)
            return None


class _LeftOut(Exception):
    """Why an entry is not taken."""


class _Known:
    """The questions that a workload has already."""

    def __init__(self, questions: list[Question]) -> None:
        self._by_id = {question.id: question for question in questions}
        self._by_words: dict[str, list[Question]] = defaultdict(list)
        for question in questions:
            self._by_words[squeeze(question.question)].append(question)

    def worded_as(self, question: Question) -> list[Question]:
        return self._by_words.get(squeeze(question.question), [])

    def find(self, entry: Entry, question: Question) -> Question | None:
        """The question that an entry gives again: by its words or, if those have changed, by its id and its SQL."""
        alike = self.worded_as(question)
        for old in alike:
            if old.source == question.source:
                return old
        if len(alike) == 1 and not (entry.question.source and alike[0].source):
            return alike[0]
        same_id = self._by_id.get(question.id)
        if same_id and question.sql and (same_id.source, same_id.sql) == (question.source, question.sql):
            return same_id
        return None
