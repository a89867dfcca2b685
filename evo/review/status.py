"""Where a workspace stands, and what to do next."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from evo.graph.graph import Graph
from evo.graph.paths import Edge, distinct_joins
from evo.ontology.nodes import Constraint, Evidence, Relation, Skill, Term
from evo.probe.equivalences import waiting_equivalences
from evo.workspace.ledger import backbones, branch_of, history, records
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace


@dataclass(frozen=True)
class BackboneStatus:
    backbone: str
    branch: str
    rounds: int
    accepted: int
    unmerged: list[int]  # Accepted rounds that the user's branch lacks.
    proven: bool


@dataclass(frozen=True)
class Status:
    sources: list[str]
    terms: dict[str, int]  # By kind.
    joins: int
    examples: int
    rules: int  # Mined, and served.
    findings: int
    drafts: int
    questions: dict[str, int]  # By split.
    uncommitted: list[str]
    backbones: list[BackboneStatus]
    next: str


def status(workspace: Workspace, revision: Revision) -> Status:
    ontology, uncommitted = revision.ontology, workspace.git.uncommitted()
    branches = [_backbone_status(workspace, revision, name) for name in backbones(workspace)]
    terms = Counter(term.kind for term in ontology.active(Term).values())
    waiting = next((branch for branch in branches if branch.unmerged), None)
    if not terms:
        step = "evo probe"
    elif not revision.questions:
        step = "evo init --workload FILE"
    elif uncommitted:
        step = "evo probe --commit"
    elif waiting:
        step = f"evo diff HEAD {waiting.branch}, then git merge {waiting.branch}"
    else:
        step = "evo setup claude (or cursor, codex, vscode)" if branches else "evo evolve"
    return Status(
        sources=list(revision.config.sources),
        terms=dict(sorted(terms.items())),
        joins=sum(bool(relation.join) for relation in ontology.active(Relation).values()),
        examples=sum(evidence.kind == "example" for evidence in ontology.active(Evidence).values()),
        rules=sum(node.status == "active" and node.mined.kind != "finding" for node in ontology if node.mined),
        findings=sum(constraint.kind == "observation" for constraint in ontology.active(Constraint).values()),
        drafts=sum(node.status == "draft" for node in ontology),
        questions={split: len(revision.split(split)) for split in ("build", "gate", "test")},
        uncommitted=uncommitted,
        backbones=branches,
        next=step,
    )


def _backbone_status(workspace: Workspace, revision: Revision, backbone: str) -> BackboneStatus:
    rounds, merged = history(workspace, backbone), {record.round for record in records(revision, backbone)}
    accepted = [record for record in rounds if record.verdict == "accept"]
    unmerged = [record.round for record in accepted if record.round not in merged]
    proven = all(record.proven or record.reverts for record in accepted)
    return BackboneStatus(backbone, branch_of(backbone), len(rounds), len(accepted), unmerged, proven)


def terms(revision: Revision) -> list[dict[str, Any]]:
    return [
        {"id": term.id, "kind": term.kind, "name": term.name, "aliases": term.aliases, "status": term.status}
        for term in revision.ontology.all(Term).values()
    ]


def skills(revision: Revision) -> list[dict[str, Any]]:
    """A shipped skill has no file."""
    return [
        {"id": id, "status": skill.status, "file": revision.homes.get(skill.key), "description": skill.description}
        for id, skill in revision.ontology.all(Skill).items()
    ]


def joins(workspace: Workspace, revision: Revision) -> list[dict[str, Any]]:
    graph = Graph(revision.ontology, workspace.sources(revision.config))
    by_status: dict[str, list[Edge]] = {"active": [], "draft": []}
    for edge in filter(None, map(graph.edge, revision.ontology.all(Relation).values())):
        by_status.setdefault(edge.relation.status, []).append(edge)
    active = {edge.joined_columns for edge in by_status["active"]}
    by_status["draft"] = [edge for edge in by_status["draft"] if edge.joined_columns not in active]
    return [
        edge.as_json() | {"status": status}
        for status, edges in by_status.items()
        for edge in distinct_joins(edges, graph.key_of)
    ]


def findings(revision: Revision) -> list[dict[str, Any]]:
    """The observations and the draft rules that wait for a person to look at them. Mined ones come first."""
    waiting = [
        rule
        for rule in revision.ontology.all(Constraint).values()
        if rule.status == "draft" or (rule.kind == "observation" and rule.status == "active")
    ]
    waiting.sort(key=lambda rule: not rule.mined)
    corrected = (node for node in revision.ontology.all(Evidence).values() if node.live and node.status == "draft")
    nodes: list[Constraint | Evidence | Relation] = [*corrected, *waiting_equivalences(revision), *waiting]
    return [_finding(node, revision) for node in nodes]


def _finding(rule: Constraint | Evidence | Relation, revision: Revision) -> dict[str, Any]:
    about: tuple[str, ...]
    if isinstance(rule, Evidence):
        statement, about = f'A correction answers "{rule.question}" with: {rule.query}', (rule.source,)
    elif isinstance(rule, Relation):
        statement, about = rule.statement, (rule.from_, rule.to)
    else:
        statement, about = rule.statement, rule.applies_to
        if rule.mined and (sql := rule.filter or rule.written_as):
            statement += f" SQL: {sql}"
    origin, place = rule.mined or rule.live, revision.locations[rule.key]
    return {
        "id": rule.id,
        "kind": rule.type if isinstance(rule, Relation) else rule.kind,
        "status": rule.status,
        "applies_to": about,
        "statement": statement,
        "doubt": origin.doubt if origin else "",
        "file": place.file,
        "line": place.line,
    }


def signatures(workspace: Workspace) -> list[dict[str, Any]]:
    """Each failure signature that diagnosis has found, with the verdict of every round that tried to fix it."""
    entries: dict[tuple[str, str], dict[str, Any]] = {}
    for backbone in backbones(workspace):
        for record in history(workspace, backbone):
            blank = {"backbone": record.backbone, "signature": record.signature, "rounds": []}
            entry = entries.setdefault((record.backbone, record.signature), blank)
            entry["symptom"] = record.symptom
            entry["rounds"].append({"round": record.round, "layer": record.layer, "verdict": record.verdict})
    return list(entries.values())
