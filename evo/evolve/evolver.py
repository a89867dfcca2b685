"""What a proposer of patches is given, and what it returns. Rules and models go through the same three steps."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from evo.build.admit import Admitted, admit
from evo.evaluate.evaluator import Evaluator
from evo.evaluate.scorer import Outcome
from evo.ontology.nodes import Layer
from evo.ontology.patch import Patch
from evo.tools.served import Served
from evo.workspace.ledger import Verdict
from evo.workspace.revision import Revision
from evo.workspace.workload import Question


@dataclass(frozen=True)
class Lesson:
    """All that a proposer learns of an earlier round: a verdict and a total, never a gate question."""

    layer: Layer
    signature: str
    hypothesis: str
    verdict: Verdict
    delta: float


@dataclass(frozen=True)
class Signature:
    """Something that goes wrong again and again."""

    name: str
    symptom: str  # One sentence for a reviewer. It is committed, so it holds no stored value.
    outcomes: tuple[Outcome, ...]


@dataclass(frozen=True)
class Attribution:
    signature: Signature
    layer: Layer
    hypothesis: str  # The change, and the effect expected of it.
    plan: Any = None  # The proposer's own note to its `patch` step.


@dataclass(frozen=True)
class Case:
    """The parent revision, and how it does on the `build` questions."""

    revision: Revision
    questions: list[Question]
    evaluator: Evaluator  # Of the backbone that is being evolved.
    offline: Evaluator  # Costs nothing, so a proposer may try patches with it.
    lessons: tuple[Lesson, ...]
    recurrence: int  # How many failures make a signature.
    is_new: Callable[[Patch], bool]  # False for an admitted patch that was tried before.

    @property
    def served(self) -> Served:
        return self.offline.served(self.revision)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return self.grounded if self.evaluator is self.offline else self.evaluator.run(self.revision, self.questions)

    @cached_property
    def grounded(self) -> list[Outcome]:
        """Grounding outcomes, each with its own example hidden."""
        return self.offline.run(self.revision, self.offline.usable(self.questions)[0])

    def admit(self, patch: Patch) -> Admitted:
        return admit(self.revision, patch, "round", self.served.sources)

    def trial(self, patch: Patch) -> list[Outcome]:
        """`grounded`, as it would be with this patch."""
        return self.offline.run(self.admit(patch).revision, [outcome.question for outcome in self.grounded])


class Evolver(Protocol):
    name: str

    def diagnose(self, case: Case) -> Iterable[Signature]:
        """Most promising first."""

    def attribute(self, case: Case, signature: Signature) -> Iterable[Attribution]:
        """Most likely first. The next is asked for only if this one gives no new patch."""

    def patch(self, case: Case, attribution: Attribution) -> Patch:
        """Edits to the attributed layer alone. May be empty."""
