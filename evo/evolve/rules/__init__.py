"""The evolver that needs no model: rules over grounding failures and accepted SQL."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from evo.evolve.evolver import Attribution, Case, Signature
from evo.evolve.rules import aliases, examples
from evo.ontology.nodes import Layer
from evo.ontology.patch import Patch


class Rule(NamedTuple):
    diagnose: Callable[[Case], Signature | None]
    layer: Layer
    hypothesis: str
    patch: Callable[[Case, Signature], Patch]


RULES = (
    Rule(
        examples.unguided,
        "content",
        "Verified queries show which columns, joins and values the team's words stand for.",
        examples.add_examples,
    ),
    Rule(
        aliases.unknown_words,
        "content",
        "Aliases for the team's own words lead browse to the tables and columns that they mean.",
        aliases.add_aliases,
    ),
)


class Rules:
    name = "offline"

    def diagnose(self, case: Case) -> Iterator[Signature]:
        for diagnose in dict.fromkeys(rule.diagnose for rule in RULES):
            if (signature := diagnose(case)) and len(signature.outcomes) >= case.recurrence:
                yield signature

    def attribute(self, case: Case, signature: Signature) -> Iterator[Attribution]:
        for rule in RULES:
            if rule.diagnose.__name__ == signature.name:
                yield Attribution(signature, rule.layer, rule.hypothesis, rule)

    def patch(self, case: Case, attribution: Attribution) -> Patch:
        return attribution.plan.patch(case, attribution.signature)
