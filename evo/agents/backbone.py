"""What answers questions, what gives advice, and the trace that an answer leaves."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from evo.tools.tool import Reply
from evo.tools.toolbox import Toolbox
from evo.workspace.workload import Question

T = TypeVar("T")
OFFLINE = "offline"


@dataclass(frozen=True)
class Step:
    tool: str
    arguments: Any
    reply: Reply


@dataclass(frozen=True, kw_only=True)
class Trajectory:
    steps: tuple[Step, ...] = ()
    text: str = ""
    sql: str = ""
    source: str = ""
    failure: str = ""  # Why there is no answer.
    turns: int = 0
    tokens: int = 0
    usd: float | None = None
    prompt: str = field(default="", repr=False)  # The manifest and tool definitions that it was given, or their hash.
    structured: bool = False  # Whether it was sent each reply's data as well as its text.

    @property
    def seen(self) -> tuple[str, ...]:
        """All that the ontology showed the agent. Where two runs of a sample saw the same, they are the same run."""
        data = [repr(step.reply.data) for step in self.steps if self.structured]
        return self.prompt, *(step.reply.text for step in self.steps), *data


class Backbone(Protocol):
    name: str
    noisy: bool  # Whether two runs of a question may differ.

    def answer(self, question: Question, toolbox: Toolbox, sample: int) -> Trajectory:
        """A sample that gets the same replies is replayed for free. Raises `PausedError` for an outage."""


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
        """What `accept` makes of the arguments that `tool` is called with.

        Arguments that break the schema, or for which `accept` raises `EvoError`, go back with that message for a
        bounded repair. None means that no reply was usable, and `tell` is told why.
        """
