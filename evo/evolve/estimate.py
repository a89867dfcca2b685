"""What a run may spend, said before it does."""

from dataclasses import dataclass

from evo.agents.agent import ADVICE_TURNS
from evo.agents.backbone import OFFLINE
from evo.agents.registry import OWN_AGENT, Models
from evo.evolve.loop import Evolution

# Rough sizes of an answer, a proposal and a batch of tables. The caps, and not these, are what bounds a run.
TURNS = 5
TOKENS_IN, TOKENS_OUT = 3000, 200
PROPOSAL_CALLS, PROPOSAL_IN, PROPOSAL_OUT = 3, 15_000, 1500
BATCH_IN, BATCH_OUT = 8000, 3000
NARROW = 0.15  # The share of questions that a narrow patch reaches.


@dataclass(frozen=True)
class Estimate:
    """A low figure and a high one."""

    calls: tuple[int, int]
    usd: tuple[float, float] | None

    def __str__(self) -> str:
        if not self.calls[1]:
            return "This run calls no model."
        price = f"${self.usd[0]:,.2f} to ${self.usd[1]:,.2f}" if self.usd else "at a price that is not known"
        caps = "--max-cost or --max-calls" if self.usd else "--max-calls"
        return f"Estimate: {self.calls[0]:,} to {self.calls[1]:,} calls, {price}. Cap it with {caps}."


def of_probe(models: Models, model: str, batches: int) -> Estimate:
    """If no reply needs a repair, and if each needs all that it may have."""
    most = batches * (1 if model.startswith(OWN_AGENT) else ADVICE_TURNS)
    each = models.price(model, BATCH_IN, BATCH_OUT)
    return Estimate((batches, most), None if each is None else (batches * each, most * each))


def of_rounds(evolution: Evolution, model: str, rounds: int) -> Estimate:
    """If every patch is narrow, and if every patch reaches all questions and has to be confirmed."""
    models, backbone = evolution.evaluator.models, evolution.evaluator.backbone.name
    build, gate = len(evolution.build), len(evolution.gate.questions)
    widest = build + gate * (1 + 2 * models.config.gate.samples)
    answers = [(backbone != OFFLINE) * (build + gate + rounds * widest * reach) for reach in (NARROW, 1)]
    proposals = (model != OFFLINE) * rounds * PROPOSAL_CALLS
    turns = 1 if backbone.startswith(OWN_AGENT) else TURNS
    calls = round(answers[0] * turns + proposals), round(answers[1] * turns + proposals)
    answer = models.price(backbone, TURNS * TOKENS_IN, TURNS * TOKENS_OUT) if answers[1] else 0
    proposal = models.price(model, PROPOSAL_IN, PROPOSAL_OUT) if proposals else 0
    if answer is None or proposal is None:
        return Estimate(calls, None)
    return Estimate(calls, (answers[0] * answer + proposals * proposal, answers[1] * answer + proposals * proposal))
