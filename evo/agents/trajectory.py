"""A trajectory: the tool calls with which a backbone answered one question, and its answer."""

from dataclasses import dataclass, field
from typing import Any, Literal

from evo.reply import Reply
from evo.results.database import query_tables
from evo.results.store import Results
from evo.sources.protocol import Rows

ChosenBy = Literal["agreement", "warnings", "model", "order"]


@dataclass(frozen=True)
class Step:
    tool: str
    arguments: Any
    reply: Reply


@dataclass(frozen=True)
class Dissent:
    """A result that some candidates gave, and that was not chosen."""

    votes: int
    run: "Trajectory"
    result: dict[str, Any]  # The data of `run_sql`'s reply. Empty if the answer has no SQL.


@dataclass(frozen=True)
class Vote:
    """How one answer was chosen from several candidates."""

    candidates: int
    votes: int  # For the chosen result.
    chosen_by: ChosenBy | None  # None if every candidate failed.
    others: tuple[Dissent, ...]
    failures: tuple[str, ...]  # For each candidate that had no vote, the reason.


@dataclass(frozen=True, kw_only=True)
class Trajectory:
    steps: tuple[Step, ...] = ()
    text: str = ""
    sql: str = ""
    source: str = ""
    results: Results | None = field(default=None, repr=False, compare=False)  # Those that its SQL is over, if any.
    failure: str = ""  # Why there is no answer.
    turns: int = 0
    tokens: int = 0
    usd: float | None = None
    prompt: str = field(default="", repr=False)  # The manifest and tool definitions that it was given, or their hash.
    structured: bool = False  # Whether it was sent each reply's data as well as its text.
    vote: Vote | None = None  # With one, `turns`, `tokens` and `usd` are those of all the candidates.

    def rows_over_results(self, max_rows: int, seconds: float) -> Rows | None:
        """The answer's rows, if its SQL is over the run's own results."""
        return query_tables(self.results.named_in(self.sql), self.sql, max_rows, seconds) if self.results else None

    @property
    def seen(self) -> tuple[str, ...]:
        """All that the ontology showed the agent. Two runs of one sample that saw the same are the same run."""
        data = [repr(step.reply.data) for step in self.steps if self.structured]
        return self.prompt, *(step.reply.text for step in self.steps), *data
