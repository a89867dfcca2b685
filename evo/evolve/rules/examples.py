"""Verified queries, from the accepted SQL of `build` questions."""

from evo.evolve.evolver import Case, Signature
from evo.ontology.names import make_id
from evo.ontology.nodes import Evidence
from evo.ontology.patch import Patch
from evo.workspace.workload import squeeze


def unguided(case: Case) -> Signature | None:
    """A model may fail where grounding does not, and an example also shows it the team's conventions."""
    if not _new_examples(case):
        return None
    failed = [outcome for outcome in case.grounded if outcome.mark.score < 1]
    if len(failed) < case.recurrence:
        failed = [outcome for outcome in case.outcomes if outcome.mark.score < 1]
    return Signature("unguided", "Questions fail while accepted SQL is not yet served as examples.", tuple(failed))


def add_examples(case: Case, signature: Signature) -> Patch:
    """All at once: examples of one source alone would draw other sources' questions to it."""
    return Patch.put(case.revision.ontology, _new_examples(case))


def _new_examples(case: Case) -> list[Evidence]:
    ontology = case.revision.ontology
    known = {(e.source, squeeze(e.question)) for e in ontology.all(Evidence).values() if e.kind == "example"}
    examples = (
        Evidence(
            id=f"{make_id(q.source)}:example.{q.id}", kind="example", source=q.source, question=q.question, query=q.sql
        )
        for q in (outcome.question for outcome in case.grounded)
        if q.identity not in known
    )
    return [example for example in examples if not ontology.get(example.id)]
