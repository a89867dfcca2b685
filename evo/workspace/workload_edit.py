"""Where the questions of a workspace stand, and changing them there."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from evo.errors import EvoError
from evo.ontology.codec import encode
from evo.ontology.names import slug
from evo.workspace.revision import YAML, Revision
from evo.workspace.workload import Entry, Identity, Question, field_name, read_entries, with_source
from evo.workspace.yaml_edit import edit_document, edit_lists
from evo.workspace.yaml_text import load, text_of


def entries_of(revision: Revision) -> dict[Identity, Entry]:
    """The entry that each of a revision's questions was read from."""
    entries: dict[Identity, Entry] = {}
    for path in revision.workload_files():
        for entry in read_entries(revision.files[path], Path(path)):
            entries.setdefault(with_source(entry, revision.config.sources).identity, entry)
    return entries


def copy_path(file: Path) -> str:
    """The YAML file that takes the questions of a file in any format."""
    return f"workloads/{slug(file.stem)}.yaml"


def with_added(revision: Revision, path: str, questions: list[Question]) -> Revision:
    if not questions:
        return revision
    added: dict[str, Any] = {question.id: encode(question) for question in questions}
    return revision.with_files({path: edit_lists(revision.files.get(path, b""), {"questions": added}, path)})


def with_changed(revision: Revision, changes: Mapping[Question, Question]) -> Revision:
    """The revision with some of its questions changed. Each keeps its id and its split, which are then written out.

    Only YAML is edited. A question in any other file gets a copy in YAML, which is read in its place.
    """
    entries = entries_of(revision) if changes else {}
    by_file: dict[Path, dict[Entry, Question]] = defaultdict(dict)
    for old, new in changes.items():
        by_file[entries[old.identity].file][entries[old.identity]] = new
    for file, changed in by_file.items():
        path = PurePosixPath(file).as_posix()
        if path.endswith(YAML):
            revision = revision.with_files({path: _edited(revision.files[path], path, changed)})
        else:
            revision = with_added(revision, copy_path(file), list(changed.values()))
    return revision


def _edited(raw: bytes, path: str, changed: dict[Entry, Question]) -> bytes:
    data = load(text_of(raw, path), path)
    records = _records(data)
    updates = {entry.position: _updates(records[entry.position], entry, new) for entry, new in changed.items()}
    ids = [str(record["id"]) for record in records if isinstance(record, dict) and "id" in record]
    if isinstance(data, dict) and len(set(ids)) == len(records):
        items: dict[str, Any] = {ids[at]: encode(records[at]) | fields for at, fields in updates.items()}
        return edit_lists(raw, {"questions": items}, path)

    def change(document: Any) -> None:
        listed = _records(document)
        for at, fields in updates.items():
            if not isinstance(listed[at], dict):
                listed[at] = {"question": listed[at]}
            listed[at].update(fields)

    edited = edit_document(raw, path, change)
    read = read_entries(edited, Path(path))
    if any(read[entry.position].question.sql != new.sql for entry, new in changed.items()):
        raise EvoError("It cannot be edited.", "Write it without anchors or aliases, and run again.", file=path)
    return edited


def _records(data: Any) -> Any:
    return data["questions"] if isinstance(data, dict) else data


def _updates(record: Any, entry: Entry, new: Question) -> dict[str, Any]:
    """The fields in which a question differs from its entry, by the entry's own keys."""
    keys = {field_name(key): key for key in record} if isinstance(record, dict) else {}
    old, wanted = (encode(question) | {"serve": question.serve} for question in (entry.question, new))
    return {keys.get(name, name): value for name, value in wanted.items() if old.get(name) != value}
