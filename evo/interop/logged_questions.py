"""A first workload from a query log: a model words the question that each of the commonest queries answers."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

from sqlglot import exp

from evo.agents.backbone import Adviser
from evo.errors import QueryError
from evo.graph.families import by_family
from evo.graph.graph import Graph
from evo.interop.query_log import LoggedQuery, read_log, statement_of
from evo.privacy.leaks import Privacy
from evo.privacy.logged_text import query_may_be_personal
from evo.sources.source import Source
from evo.workspace import trajectories
from evo.workspace.disk import replacing
from evo.workspace.revision import Revision
from evo.workspace.workload import read_questions, squeeze
from evo.workspace.workspace import Workspace
from evo.workspace.yaml_edit import edit_lists

MAX_QUESTIONS = 50
_HEADER = b"# Model-written questions. Correct or delete each, then: evo init --workload FILE\nquestions:\n"
_SCHEMA = {
    "type": "object",
    "properties": {"question": {"type": "string", "minLength": 8, "maxLength": 500}},
    "required": ["question"],
}
_PROMPT = """Somebody on a data team ran the query below. Call `write_question` with the question that they were asking.

Use the words of the business, not the names of tables and columns. Mention each filter, grouping, order and limit \
that the answer depends on, so that this query is the one right answer.

What the columns mean:
{meanings}

{sql}"""


def draft_questions(
    workspace: Workspace,
    revision: Revision,
    path: Path,
    source: str | None,
    adviser: Adviser,
    report: Callable[[str], None],
) -> tuple[Path, int]:
    """Write drafts to a file that git ignores, and return it with the number of drafts that the workload lacks.

    Each draft is saved as it comes, and a person's edits to the file are kept.
    """
    sources = workspace.sources(revision.config)
    file = trajectories.location(workspace, "live") / "logged-questions.yaml"
    graph, privacy = by_family(Graph(revision.ontology, sources)), Privacy(revision, sources)
    raw = file.read_bytes() if file.exists() else _HEADER
    asked = [*revision.questions, *read_questions(raw, file, sources)]
    known, usable = {squeeze(question.sql) for question in asked}, 0
    names = [source] if source else list(sources)
    for query in _commonest(read_log(path, {name: graph.catalog(name) for name in names})):
        tree = statement_of(query.sql, graph.dialect(query.source))
        if isinstance(tree, str) or tree.find(exp.Placeholder, exp.Parameter):
            continue
        sql, columns = tree.sql(graph.dialect(query.source), comments=False), query.analysis.columns
        if usable == MAX_QUESTIONS:
            break
        if not graph.column_terms.keys() >= set(columns) or not _is_usable(query, tree, sources[query.source], privacy):
            continue
        usable += 1
        if squeeze(sql) in known:
            continue
        report(f"Wording a question for the query at {query.place}")
        terms = ((column, graph.column_terms[column]) for column in columns)
        meanings = "\n".join(f"- {column}: {term.definition or term.name}" for column, term in terms)
        prompt = _PROMPT.format(meanings=meanings, sql=sql)
        if question := adviser.request(prompt, "write_question", _SCHEMA, lambda reply: reply["question"].strip()):
            id = f"model-written-{hashlib.sha256(sql.encode()).hexdigest()[:8]}"
            entry = {"id": id, "question": question, "source": query.source, "sql": sql}
            raw = edit_lists(raw, {"questions": {id: entry}}, str(file))
            with replacing(file) as draft:
                draft.write_bytes(raw)
    taken = {squeeze(question.sql) for question in revision.questions}
    return file, sum(squeeze(question.sql) not in taken for question in read_questions(raw, file, sources))


def _commonest(queries: Iterable[LoggedQuery]) -> list[LoggedQuery]:
    """One of each group of queries that differ only in their values, the group that was run most often first."""
    shapes: dict[tuple[str, str], LoggedQuery] = {}
    for query in queries:
        if query.refusal or query.builds:
            continue
        key = (query.source, query.analysis.shape)
        first = shapes.get(key)
        shapes[key] = first._replace(runs=first.runs + query.runs) if first else query
    return sorted(shapes.values(), key=lambda query: -query.runs)


def _is_usable(query: LoggedQuery, tree: exp.Query, source: Source, privacy: Privacy) -> bool:
    """Whether the query returns a row and holds no value that may be personal. It goes to a model, and then to git."""
    try:
        if query_may_be_personal(tree, query.analysis, source, privacy):
            return False
        return bool(source.query(tree.sql(source.dialect, comments=False), 1).rows)
    except QueryError:
        return False
