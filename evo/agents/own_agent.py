"""The user's own agent: a command that is given a task and an MCP server.

It hides its model calls, so what is replayed is its tool calls. While each gets the reply that it got before, the
agent would have had no reason to do otherwise, and is not run again.
"""

import os
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evo.agents.meter import Meter
from evo.agents.process import SOCKET, output_tail, started
from evo.agents.prompts import render
from evo.agents.replay import Replay, digest
from evo.agents.task import Task
from evo.agents.trajectory import Step, Trajectory
from evo.errors import EvoError, PausedError
from evo.reply import Reply
from evo.workspace.config import AgentConfig

GRACE_SECONDS = 10  # To end by itself once it has answered.


@dataclass
class _AgentRun:
    """The tool calls of one run of the agent, live or replayed."""

    task: Task
    steps: list[Step] = field(default_factory=list)
    error: Exception | None = None

    def __post_init__(self) -> None:
        self.task.start()

    def call(self, name: str, arguments: Any) -> Reply:
        if self.is_over:
            return Reply("The task is over. Stop now.")
        try:
            self.steps.append(Step(name, arguments, self.task.call(name, arguments)))
        except Exception as error:  # The server would hide it, and the run would be scored.
            self.error = error
            return Reply("The task is called off. Stop now.", is_error=True)
        return self.steps[-1].reply

    @property
    def is_over(self) -> bool:
        attempts = sum(step.tool == self.task.final.name for step in self.steps)
        return self.task.done or self.error is not None or attempts >= self.task.turns

    def trajectory(self, failure: str) -> Trajectory:
        steps = self.steps[:-1] if self.task.done else self.steps
        failure = "" if self.task.done else failure
        return Trajectory(steps=tuple(steps), failure=failure, turns=len(self.steps), structured=True)


@dataclass(frozen=True)
class OwnAgent:
    name: str
    config: AgentConfig
    meter: Meter
    replay: Replay

    def run(self, task: Task, sample: int) -> Trajectory:
        prompt = render("own_agent", tool=task.final.name, message=task.message)
        key = digest(self.config.command, self.config.seconds, prompt, task.prompt, sample)
        with self.replay.lock(key):
            earlier = self.replay.get(key) or []
            for calls, failure in earlier:
                run = _AgentRun(task)
                same = all(_digest(run.call(name, arguments)) == reply for name, arguments, reply in calls)
                if run.error:
                    raise run.error
                if same or task.done:
                    return run.trajectory(failure)

            def launch_and_cache() -> Trajectory:
                run = _AgentRun(task)
                failure = self._launch(run, prompt)
                calls = [(step.tool, step.arguments, _digest(step.reply)) for step in run.steps]
                self.replay.put(key, [*earlier, (calls, failure)])
                return run.trajectory(failure)

            self.meter.start_call()
            self.meter.end_call(tokens=0, usd=None)
            return self.meter.finish_despite_interrupt(launch_and_cache)

    def _launch(self, run: _AgentRun, prompt: str) -> str:
        """Run the agent. It always returns a failure message, which is only for when no answer was recorded."""
        from evo.agents.task_server import serve_during

        if os.name != "posix":
            raise EvoError(f"{self.name} needs unix sockets.", "On Windows, run evo in WSL.")
        with tempfile.TemporaryDirectory(prefix="evo-", ignore_cleanup_errors=True) as folder:
            private, code = Path(folder), None

            def work() -> None:
                nonlocal code
                try:
                    with started(self.config.command, prompt, private) as process:
                        deadline = time.monotonic() + self.config.seconds
                        while (code := process.poll()) is None and time.monotonic() < deadline:
                            if run.is_over:
                                deadline = min(deadline, time.monotonic() + GRACE_SECONDS)
                            time.sleep(0.02)
                except (EvoError, OSError) as error:
                    run.error = error

            connected = serve_during(private / SOCKET, run.task, run.call, work)
            if run.error:
                raise run.error
            output = output_tail(private) or "nothing"
        if code and not run.is_over:  # Agents end so when they are logged out, or their plan's limit is reached.
            fix = "Mend that, and run again: no finished run is lost."
            raise PausedError(f"{self.name} ended with exit code {code}, saying: {output.rstrip('.')}.", fix)
        if not connected:
            fix = "Pass it {mcp_config} in its `command`, and see that it waits for no input."
            raise EvoError(f"{self.name} never started evo's MCP server, and said: {output.rstrip('.')}.", fix)
        if code is None and not run.is_over:
            return f"No answer within {self.config.seconds:g} s. The agent's `seconds` in evo.yaml allows more."
        return f"The agent ended with no usable call of `{run.task.final.name}`."


def _digest(reply: Reply) -> str:
    return digest(reply.text, repr(reply.data), reply.is_error)
