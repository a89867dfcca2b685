"""Questions, and the split that each belongs to."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from evo.errors import EvoError, suggest
from evo.ontology.names import make_id
from evo.ontology.nodes import Evidence
from evo.sources.tabular import WORKBOOKS, read_records, read_text
from evo.workspace.yaml_text import FORMAT, check_version, load, read_as

if TYPE_CHECKING:
    from evo.sql.catalog import Catalog

Split = Literal["build", "gate", "test"]
Identity = tuple[str, str]  # A question's source and words.
SHEETS = (".csv", ".tsv", ".txt", *WORKBOOKS)
SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", *SHEETS)
TEST_SHARE = 0.2
GATE_SHARE = 0.3

# The names that BIRD, Spider and defog use. Other keys are ignored, and `init` says so.
_SYNONYMS = {"db_id": "source", "db_name": "source", "query": "sql", "evidence": "hint", "instructions": "hint"}
_SYNONYMS |= {"sql query": "sql", "sql_query": "sql"}
_KEYS = ("id", "question", "source", "sql", "answer", "checklist", "hint", "split", "serve")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True, kw_only=True)
class Question:
    id: str = ""
    question: str
    source: str = ""
    sql: str = ""
    answer: str = ""
    checklist: tuple[str, ...] = ()
    hint: str = ""
    split: Split | None = None
    serve: bool = True  # Whether its accepted SQL is mined, and shown to agents.

    @property
    def identity(self) -> Identity:
        return self.source, squeeze(self.question)

    def as_example(self) -> Evidence:
        id = f"{make_id(self.source)}:example.{self.id}"
        return Evidence(id=id, kind="example", source=self.source, question=self.question, query=self.sql)


@dataclass(frozen=True)
class Entry:
    """A question as a file gives it."""

    question: Question
    file: Path
    position: int
    line: int | None  # Where the format has lines.
    sql_line: int | None
    stated: tuple[str, ...]  # The fields that it gives.
    ignored: tuple[str, ...]  # Its keys that are no field, and hold something.

    @property
    def place(self) -> str:
        return f"line {self.line}" if self.line else f"entry {self.position + 1}"


def question_id(example: Evidence) -> str:
    """The id of the question that an example was made from. One that a person wrote goes by its own."""
    return example.id.removeprefix(f"{make_id(example.source)}:example.")


def squeeze(text: str) -> str:
    """Text without the differences of case and spacing that leave a question or a query the same."""
    return " ".join(text.lower().split()).rstrip("; ")


def read_questions(raw: bytes, file: Path, sources: Collection[str]) -> list[Question]:
    """The questions in a workload file, each with its source."""
    return [with_source(entry, sources) for entry in read_entries(raw, file)]


def read_entries(raw: bytes, file: Path) -> list[Entry]:
    entries = []
    for position, (line, record) in enumerate(_records(raw, file)):
        if not isinstance(record, dict):
            record = {"question": record}
        fields = _known_fields(record)
        lines = {field_name(key): number for key, number in getattr(record, "lines", {}).items()}
        filled = (str(key) for key, value in record.items() if value not in (None, ""))
        ignored = (key for key in filled if field_name(key) not in _KEYS)
        question = read_as(Question, fields, file, line)
        entries.append(Entry(question, file, position, line, lines.get("sql", line), tuple(fields), tuple(ignored)))
    return entries


def with_source(entry: Entry, sources: Collection[str]) -> Question:
    """An entry's question, with the source that it names or else the only one."""
    source = entry.question.source
    if not source and len(sources) == 1:
        source = next(iter(sources))
    if source and source not in sources:
        fix = f"{suggest(source, sources)} Or add it with `evo init {source}=PATH`."
        raise EvoError(f"A question names the unknown source `{source}`.", fix, file=entry.file, line=entry.line)
    if entry.question.sql and not source:
        fix = f"Give it a `source`. {suggest('', sources)}"
        raise EvoError("A question has SQL, and there are several sources.", fix, file=entry.file, line=entry.line)
    return replace(entry.question, source=source)


def field_name(key: object) -> str:
    """The field that a key or a column's heading stands for."""
    name = str(key).strip().lower()
    return _SYNONYMS.get(name, name)


def with_ids_and_splits(
    new: Iterable[Question], known: Iterable[Question] = (), test_share: float = TEST_SHARE
) -> list[Question]:
    """The new questions that are not yet known, each with an id and a split. Those with the same SQL share a split."""
    new, known = list(new), list(known)
    seen = {question.identity for question in known}
    ids = {question.id for question in known}
    unsplit = any(not question.split for question in new)
    groups = {question: _group(question) for question in (*known, *new)} if unsplit else {}
    splits = {group: question.split for question, group in reversed(groups.items()) if question.split}
    result = []
    for question in new:
        if question.identity in seen:
            continue
        digest = hashlib.sha256(json.dumps(question.identity).encode()).hexdigest()
        id = question.id if question.id and question.id not in ids else f"q{digest[:10]}"
        split = question.split or splits.setdefault(groups[question], _split(question, test_share))
        result.append(replace(question, id=id, split=split))
        seen.add(question.identity)
        ids.add(id)
    return result


def _group(question: Question) -> str:
    """A key that is equal for questions whose SQL differs only in its spelling. It opens no source."""
    from evo.sql.reader import analyze

    return analyze(question.sql, _no_tables()).key if question.sql else squeeze(question.question)


@cache
def _no_tables() -> "Catalog":
    from evo.sql.catalog import Catalog  # It imports sqlglot, which a server that only browses never needs.

    return Catalog("sqlite", {})  # Its dialect reads every way of quoting a name.


def _split(question: Question, test_share: float) -> Split:
    digest = hashlib.sha256(squeeze(question.sql or question.question).encode()).digest()
    held_out, gated = (int.from_bytes(digest[start : start + 4]) / 2**32 for start in (0, 4))
    if held_out < test_share:
        return "test"
    return "gate" if gated < GATE_SHARE else "build"


def _known_fields(record: dict[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for given, value in record.items():
        key = field_name(given)
        # Spider keeps a parse tree under `sql`, beside the text under `query`.
        if key not in _KEYS or value in (None, "") or (key == "sql" and isinstance(value, dict)):
            continue
        if key == "serve":
            fields[key] = _TRUTHS.get(str(value).strip().lower(), value)
        elif key == "checklist":
            fields[key] = re.split(r"\s*\n\s*", value.strip()) if isinstance(value, str) else value
        else:
            text = value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            text = text.replace("\u00a0", " ") if key == "question" else text
            fields[key] = text.lower() if key == "split" else text.replace("\r\n", "\n")
    return fields


def _records(raw: bytes, file: Path) -> list[tuple[int | None, Any]]:
    """Each entry of a workload file as plain data, with its line number where the format has one."""
    suffix = file.suffix.lower()
    if suffix not in SUFFIXES:
        raise EvoError(
            "A workload is YAML, JSON, JSON Lines, CSV, Excel or text.", "Name the file for its format.", file=file
        )
    if suffix in SHEETS:
        return _sheet_records(raw, file)
    text = read_text(raw, file)
    if suffix == ".jsonl":
        lines = enumerate(text.split("\n"), start=1)
        return [(number, _json(line, file, number)) for number, line in lines if line.strip()]
    data = _json(text, file, 1) if suffix == ".json" else load(text, file) or []
    if isinstance(data, dict) and "questions" in data:
        check_version(data.get("version", FORMAT), file)
        data = data["questions"] or []
    if not isinstance(data, list):
        raise EvoError("It holds no list of questions.", "List them under `questions`.", file=file)
    return [(getattr(data, "lines", {}).get(position), record) for position, record in enumerate(data)]


def _sheet_records(raw: bytes, file: Path) -> list[tuple[int | None, Any]]:
    if file.suffix.lower() == ".txt":
        lines = [(number, line.strip()) for number, line in enumerate(read_text(raw, file).splitlines(), start=1)]
        if not any("question" in re.split(r'[\t,;|"]', line.lower()) for _, line in lines[:10]):
            return [(number, line) for number, line in lines if line and not line.startswith("#")]
    records = read_records(raw, file, column="question")
    for _, record in records:
        if "db_name" in record and "query" in record:
            record["query"] = _first_alternative(record["query"])
    return list(records)


def _first_alternative(sql: str) -> str:
    """The first of the accepted queries in a cell of defog's CSV, as plain SQL.

    defog separates queries with `;`. In one, `{a, b}` offers a choice of columns, and a later `{}` repeats them.
    """
    first, offered = "", ""
    for token in re.findall(r"""'[^']*'|"[^"]*"|\{[^{}]*\}|[^'"{;]+|.""", sql, re.DOTALL):
        if token == ";":
            break
        if token[0] + token[-1] == "{}":
            token = offered = token[1:-1].strip() or offered
        first += token
    return first


def _json(text: str, file: Path, first_line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise EvoError(f"Broken JSON: {getattr(error, 'msg', error)}.", "Mend it.", file=file, line=line) from None
