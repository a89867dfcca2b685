"""Feedback from live use as draft questions. They stay out of git, and out of the gate, until a person adds them."""

from pathlib import Path
from typing import Any

from evo.agents.replay import digest
from evo.errors import QueryError
from evo.ontology.codec import encode
from evo.sources.registry import Sources
from evo.sources.sql import parse_query
from evo.tools.feedback import FEEDBACK
from evo.workspace import trajectories
from evo.workspace.disk import replacing
from evo.workspace.workload import Question, read_questions
from evo.workspace.workspace import Workspace
from evo.workspace.yaml_edit import edit_document, edit_lists
from evo.workspace.yaml_text import FORMAT, load

DRAFTS = "live.yaml"
_READ_UNTIL = "feedback_until"
_NEW = (
    f"# Drafts from feedback. Check each, then add them with `evo init --workload` and this file.\nversion: {FORMAT}\n"
)


def draft_questions(workspace: Workspace) -> tuple[Path, int]:
    """The file of drafts, and how many of them the workload lacks.

    Each piece of feedback is read once, so a draft that a person has edited or deleted stays so.
    """
    path = trajectories.location(workspace, "live") / DRAFTS
    revision = workspace.at()
    sources = workspace.sources(revision.config)
    raw = path.read_bytes() if path.exists() else f"{_NEW}questions:\n".encode()
    listed = {question.identity for question in read_questions(raw, path, sources)}
    known = {question.identity for question in revision.questions}
    since = until = str(load(raw.decode(errors="replace"), path).get(_READ_UNTIL, ""))
    fresh: dict[tuple[str, str], Question] = {}
    for record in trajectories.read(workspace, "live", FEEDBACK):
        if record["time"] > since:
            until = max(until, record["time"])
            if (draft := _draft(record["arguments"], sources)).identity not in listed and draft.identity not in known:
                fresh[draft.identity] = draft
    if fresh:
        drafts = {(id := f"live_{digest(key)[:10]}"): {"id": id, **encode(draft)} for key, draft in fresh.items()}
        raw = edit_lists(raw, {"questions": dict(drafts)}, str(path))
        with replacing(path) as scratch:
            scratch.write_bytes(edit_document(raw, str(path), lambda document: document.update({_READ_UNTIL: until})))
    return path, len((listed - known) | fresh.keys())


def _draft(given: dict[str, Any], sources: Sources) -> Question:
    """SQL that was called wrong is never kept. A correction is the SQL if it reads as SQL, and else a hint."""
    source = given.get("source") or (next(iter(sources)) if len(sources) == 1 else "")
    source, correction = source if source in sources else "", given.get("correction", "").strip()
    offered = [correction, given.get("sql", "").strip() if given["correct"] else ""]
    sql = next((text for text in offered if source and _is_query(text, sources.dialect(source))), "")
    hint = "" if correction == sql else correction
    return Question(question=given["question"].strip(), source=source, sql=sql, hint=hint)


def _is_query(text: str, dialect: str) -> bool:
    try:
        return bool(parse_query(text, dialect).selects)
    except QueryError:
        return False
