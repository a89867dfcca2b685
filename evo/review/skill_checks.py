"""Skills against the rest of the workspace: the terms that they name, and the files that came with them."""

import re
from collections.abc import Iterator
from contextlib import suppress

from evo.errors import EvoError, nearest
from evo.graph.graph import Graph
from evo.ontology.nodes import Description, SavedQuery, Skill, Term
from evo.ontology.ontology import Ontology
from evo.ontology.skill_rules import NAMED
from evo.review.findings import Finding, Severity
from evo.workspace.owned import SKILLS
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace

MAX_COMMITS = 10  # Of one skill.


def skill_findings(workspace: Workspace, revision: Revision, graph: Graph, since: Revision | None) -> Iterator[Finding]:
    """With `since`, a skill that has not changed is only checked for the terms that were there then."""
    yield from _unread_files(workspace, revision)
    for skill in revision.ontology.active(Skill).values():
        if skill.key not in revision.homes:  # It is shipped, and names no term.
            continue
        names = {name: line for name, line in _names(skill).items() if not graph.node(name)}
        if since and since.ontology.nodes.get(skill.key) == skill:
            names = {name: line for name, line in names.items() if name in since.ontology.active(Term)}
        if not names:
            continue
        place = revision.locations[skill.key]
        former = _former_terms(workspace, revision, place.file) | set(since.ontology.all(Term) if since else ())
        for name, line in names.items():
            if fault := _fault(name, skill, graph, former):
                severity, state = fault
                near = nearest(name, graph.terms, 1)
                fix = f"Did you mean `{near[0]}`?" if near else "Rewrite that step."
                message = f"The skill `{skill.id}` names `{name}`, which {state}. {fix}"
                yield Finding(severity, "skill_term", message, skill.id, place.file, place.line_of("steps") + line)


def _names(skill: Skill) -> dict[str, int]:
    """Each name in backticks, with the first line of the steps that has it, from 0."""
    names: dict[str, int] = {}
    for named in NAMED.finditer(skill.steps):
        names.setdefault(named[1], skill.steps.count("\n", 0, named.start()))
    return names


def _fault(name: str, skill: Skill, graph: Graph, former: set[str]) -> tuple[Severity, str] | None:
    """What is wrong with a name that no served node has. Backticks hold other things than terms, too."""
    ontology = graph.ontology
    if any(name in ontology.all(family) for family in (Description, SavedQuery, Skill)):
        return None
    if name in ontology.all(Term):
        return "error", "is not served"
    if name in former:
        return "error", "has gone"
    if not re.search(r"\w[_.]\w", name) or name == "metric_time" or graph.terms_called(name):
        return None
    is_in_its_sql = re.search(rf"\bAS\s+{re.escape(name)}\b", skill.steps, re.IGNORECASE)
    if is_in_its_sql or name.isupper() or any(name in graph.codes_of(column) for column in graph.column_terms):
        return None
    return "warning", "is no term, table or column"


def _former_terms(workspace: Workspace, revision: Revision, path: str) -> set[str]:
    """The ids of the terms at the last commit, and at those that changed this file."""
    git = workspace.git
    head = revision.commit or git.find("HEAD")
    if not head:
        return set()
    edits = git.run("log", f"-{MAX_COMMITS}", "--format=%H", head, "--", *git.paths([path])).split()
    return {id for commit in {head, *edits} for id in _ontology_at(workspace, commit).all(Term)}


def _ontology_at(workspace: Workspace, commit: str) -> Ontology:
    with suppress(EvoError):  # It may have been broken then.
        return workspace.at(commit).ontology
    return Ontology()


def _unread_files(workspace: Workspace, revision: Revision) -> Iterator[Finding]:
    """Of the work tree, since a revision holds only the files that are the workspace's."""
    if revision.commit:
        return
    read = set(revision.ontology_files())
    for file in sorted((workspace.root / SKILLS).rglob("[!.]*")):
        path = file.relative_to(workspace.root).as_posix()
        if path not in read and (file.is_symlink() or not file.is_dir()):
            message = (
                f"It is not served, run or installed. A skill is one regular file, {SKILLS}/NAME/SKILL.md. "
                "Put what the agent needs in that."
            )
            yield Finding("warning", "skill_file", message, None, path)
