"""Who proposes patches for a given `--model`."""

from evo.agents.backbone import OFFLINE
from evo.agents.registry import Models
from evo.evolve.evolver import Evolver
from evo.evolve.model import ModelEvolver
from evo.evolve.rules import Rules


def proposers(models: Models, model: str) -> list[Evolver]:
    """The rules cost nothing to propose, so they take turns with any model."""
    return [Rules()] if model == OFFLINE else [Rules(), ModelEvolver(models.adviser(model))]
