"""Who proposes patches for a given `--model`."""

from evo.agents.registry import Models
from evo.evolve.evolver import Evolver


def proposers(models: Models, model: str) -> list[Evolver]:
    """The rules cost nothing to propose, so they take turns with any model."""
    from evo.evolve.rules import Rules

    return [Rules()]
