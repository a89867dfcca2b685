"""Running questions against a revision."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import lru_cache

from evo.agents.backbone import OFFLINE, Backbone
from evo.agents.registry import Models
from evo.evaluate.accuracy import Accuracy
from evo.evaluate.grounding import Grounding
from evo.evaluate.scorer import Outcome, Scorer
from evo.sources.memo import QueryMemo
from evo.tools.browse import prepare
from evo.tools.served import Served
from evo.tools.toolbox import Toolbox
from evo.workspace.revision import Revision
from evo.workspace.workload import Question

Progress = Callable[[Sequence[Outcome], int], None]  # The outcomes so far, and how many there will be.


@dataclass
class Evaluator:
    """Every revision runs with the same settings, those of `models.config`."""

    models: Models
    backbone: Backbone
    scorer: Scorer
    memo: QueryMemo
    progress: Progress = lambda outcomes, total: None
    equip: Callable[[Served, Question], Toolbox] = lambda served, question: Toolbox(served)
    served: Callable[[Revision], Served] = field(init=False)

    def __post_init__(self) -> None:
        self.served = lru_cache(maxsize=3)(self._serve)

    @classmethod
    def of(cls, models: Models, backbone: str, memo: QueryMemo | None = None) -> "Evaluator":
        memo = memo or QueryMemo(models.workspace.sources(models.config))
        if backbone == OFFLINE:
            return cls(models, models.backbone(backbone), Grounding(memo), memo)
        gate = models.config.gate
        if gate.judge:  # A model's name can hold an address, to which its provider's key would go.
            models.workspace.require_trust(gate.judge)
        scorer = Accuracy(memo, models.adviser(gate.judge or backbone), strict=gate.match == "strict")
        return cls(models, models.backbone(backbone), scorer, memo)

    def usable(self, questions: Sequence[Question]) -> tuple[list[Question], dict[str, str]]:
        """The questions that can be scored, and by id why the others cannot."""
        faults = {question.id: fault for question in questions if (fault := self.scorer.fault(question))}
        return [question for question in questions if question.id not in faults], faults

    def run(self, revision: Revision, questions: Sequence[Question], sample: int = 0) -> list[Outcome]:
        served = self.served(revision)
        prepare(served)

        def attempt(question: Question) -> Outcome:
            view = served.without_example_of(question)
            trajectory = self.backbone.answer(question, self.equip(view, question), sample)
            return Outcome(question, trajectory, self.scorer.mark(question, trajectory))

        outcomes: list[Outcome] = []
        waits = self.backbone.noisy  # With no call to wait for, threads would only take turns.
        with self.models.in_parallel(attempt, questions) if waits else nullcontext(map(attempt, questions)) as results:
            for outcome in results:
                outcomes.append(outcome)
                self.progress(outcomes, len(questions))
        return outcomes

    def _serve(self, revision: Revision) -> Served:
        return Served(self.models.workspace, revision, self.models.config, memo=self.memo)
