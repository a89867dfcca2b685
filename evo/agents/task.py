"""One job for a model or for the user's own agent: a message, some tools, and the call that ends it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

from evo.agents.replay import digest
from evo.agents.trajectory import Trajectory
from evo.errors import EvoError, PausedError, UnreachableError, suggest
from evo.reply import Reply
from evo.results.store import Results
from evo.tools.toolbox import Toolbox


@dataclass(frozen=True)
class Definition:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(kw_only=True)
class Task:
    instructions: str
    message: str
    final: Definition
    accept: Callable[[Any], Any]  # Takes the final call's arguments. An `EvoError` sends them back.
    turns: int
    toolbox: Toolbox | None = None
    done: bool = False
    result: Any = None

    def start(self) -> None:
        """Begin a run with no results, so that their names, and so the replies, are the same each time."""
        self.toolbox = self.toolbox and self.toolbox.with_results(Results())

    @property
    def definitions(self) -> list[Definition]:
        tools = self.toolbox.tools.values() if self.toolbox else ()
        return [*(Definition(tool.name, tool.description, tool.parameters) for tool in tools), self.final]

    @property
    def prompt(self) -> str:
        """A hash of the instructions and the tools' definitions."""
        return digest(self.instructions, [vars(definition) for definition in self.definitions])

    def call(self, name: str, arguments: Any) -> Reply:
        if self.done:
            return Reply("Your reply is recorded already. Stop now.")
        try:
            if self.toolbox and name in self.toolbox.tools:
                return self.toolbox.use(name, arguments)
            if name != self.final.name:
                raise EvoError(f"There is no tool `{name}`.", suggest(name, (tool.name for tool in self.definitions)))
            self.result = self.accept(_checked(arguments, self.final.parameters))
        except (PausedError, UnreachableError):  # No fault of the agent's, so it must not become a score.
            raise
        except EvoError as error:
            return Reply(str(error), {"error": str(error)}, is_error=True)
        self.done = True
        return Reply("Recorded. Stop now.")


class Runner(Protocol):
    def run(self, task: Task, sample: int) -> Trajectory:
        """Work until the task is done or a budget is spent. `text` is whatever was said last outside a call."""


def _checked(arguments: Any, schema: dict[str, Any]) -> Any:
    """The arguments without their nulls. Raises with the first few ways in which they break the schema."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    if isinstance(arguments, dict):  # Models send null for an argument that they mean to leave out.
        arguments = {key: value for key, value in arguments.items() if value is not None}
    errors = [best_match([error]) for error in islice(Draft202012Validator(schema).iter_errors(arguments), 5)]
    if errors:
        cause = " ".join(f"{error.json_path}: {error.message[-300:]}." for error in errors)
        raise EvoError(cause, "Mend that, and call again.")
    return arguments
