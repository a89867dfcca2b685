"""A backbone answers questions. An adviser gives one structured reply, such as a patch."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from evo.errors import EvoError
from evo.workspace.workload import Question

if TYPE_CHECKING:
    from evo.agents.trajectory import Trajectory
    from evo.tools.toolbox import Toolbox

T = TypeVar("T")
OFFLINE = "offline"


class Backbone(Protocol):
    name: str
    answers_vary: bool  # Two runs of a question may differ, so a gain has to be confirmed.
    is_metered: bool  # Each answer takes calls that are slow, and may cost money.

    def answer(self, question: Question, toolbox: "Toolbox", sample: int) -> "Trajectory":
        """Answer one question, or replay a `sample` whose tool replies are unchanged. An outage is a `PausedError`."""


class Adviser(Protocol):
    """A model, or the user's own agent, asked for one structured reply: a patch, a diagnosis or a mark."""

    name: str

    def request(
        self,
        prompt: str,
        tool: str,
        schema: dict[str, Any],
        accept: Callable[[Any], T],
        tell: Callable[[str], None] = ...,
    ) -> T | None:
        """Ask for one call of `tool`, and return what `accept` makes of its arguments.

        Arguments that break the schema, or for which `accept` raises `EvoError`, go back with that message for a
        bounded repair. None means that no reply was usable, and `tell` is told why.
        """


def require_model_for_candidates(backbone: str, candidates: int) -> None:
    if backbone == OFFLINE and candidates > 1:
        cause = "--candidates needs a model: `offline` writes no SQL, so there are no results to compare."
        raise EvoError(cause, "Name a model or agent:NAME with --backbone, or leave out --candidates.")
