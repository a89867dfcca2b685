"""An ontology for data agents that builds itself, lives in git, and improves one gated commit at a time."""

from evo.api import Tools
from evo.errors import EvoError

__all__ = ["EvoError", "Tools"]
