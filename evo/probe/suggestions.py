"""The rules that a probe suggests as drafts, for a person to approve or reject."""

from collections.abc import Collection, Iterator

from evo.graph.remembered import remembered
from evo.ontology.nodes import Constraint, Node
from evo.ontology.ontology import Ontology
from evo.probe.balances import balance_nodes
from evo.probe.currencies import currency_nodes
from evo.probe.tables import is_measure
from evo.sources.profile import TableProfile
from evo.sources.source import Source
from evo.workspace.revision import Revision


def suggestion_nodes(source: Source, profile: TableProfile, joined: Collection[str], revision: Revision) -> list[Node]:
    """A table's drafts and their evidence, without those that somebody has decided or has written a rule for."""
    measures = [column for column in profile.columns.values() if is_measure(column, profile, joined)]
    nodes = [*balance_nodes(source, profile, measures), *currency_nodes(profile, measures, source.dialect)]
    rules = [node for node in nodes if isinstance(node, Constraint)]
    kept = [*_undecided(rules, revision), *_decided(profile, revision.ontology)]
    cited = {id for rule in kept for id in rule.evidence}
    return [*kept, *(node for node in nodes if node.id in cited)]


def waiting(revision: Revision) -> list[Constraint]:
    """The probe's suggestions that are still drafts."""
    rules = revision.ontology.all(Constraint).values()
    return [rule for rule in rules if rule.status == "draft" and revision.lock.creator(rule.key) == "probe"]


def _undecided(rules: list[Constraint], revision: Revision) -> Iterator[Constraint]:
    for rule in rules:
        was_deleted = revision.was_deleted(rule.id)
        others = _settled_on(rule.applies_to[0], revision.ontology)
        is_settled = any(other.id == rule.id or rule.columns[0] in other.columns for other in others)
        if not was_deleted and not is_settled:
            yield rule


def _decided(profile: TableProfile, ontology: Ontology) -> Iterator[Constraint]:
    """The earlier suggestions that are no drafts any more. They stay as they were read, whatever the data now shows."""
    for column in profile.columns.values():
        id = column.column.id
        yield from (rule for rule in _settled_on(id, ontology) if rule.id.startswith(f"{id}:"))


def _settled_on(term: str, ontology: Ontology) -> list[Constraint]:
    return _settled_by_term(ontology.all(Constraint)).get(term, [])


@remembered
def _settled_by_term(rules: dict[str, Constraint]) -> dict[str, list[Constraint]]:
    settled: dict[str, list[Constraint]] = {}
    for rule in rules.values():
        if rule.kind == "not_additive" and rule.status != "draft" and not rule.mined:
            for _, target, _ in rule.references():
                settled.setdefault(target, []).append(rule)
    return settled
