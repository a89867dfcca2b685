"""A model or the user's own agent in its two roles: answering questions, and giving advice."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Semaphore
from typing import Any, TypeVar

from evo.agents.prompts import render
from evo.agents.task import Definition, Runner, Task
from evo.agents.trajectory import Trajectory
from evo.checks.of_results import is_for_results
from evo.results.database import RESULTS
from evo.tools.tool import parameters
from evo.tools.toolbox import Toolbox
from evo.workspace.workload import Question

T = TypeVar("T")
ADVICE_TURNS = 3
_ANSWER = parameters(
    ["text"],
    text={"type": "string", "description": "The answer, in a sentence or two."},
    sql={"type": "string", "description": "The one query whose result is the answer."},
    source={"type": "string", "description": "Where the query runs, if the question names no source."},
)


@dataclass
class Agent:
    name: str
    runner: Runner
    turns: int
    hints: bool
    slots: Semaphore  # Shared by all the agents of a run. Each has one call in flight at most.
    answers_vary: bool = True
    is_metered: bool = True

    def answer(self, question: Question, toolbox: Toolbox, sample: int, guidance: str = "") -> Trajectory:
        """Run the agent on a question, with any `guidance` after it.

        The answer's source is the question's, else the one that it names or last queried.
        """
        hint = question.hint if self.hints else ""
        asked = render("question", question=question.question, source=question.source, hint=hint)
        task = Task(
            instructions=toolbox.instructions,
            message=f"{asked}\n\n{guidance}" if guidance else asked,
            final=Definition("answer", render("answer_tool"), _ANSWER),
            accept=dict,
            turns=self.turns,
            toolbox=toolbox,
        )
        with self.slots:
            run = self.runner.run(task, sample)
        given = task.result or {}
        queried = [step.arguments.get("source") for step in run.steps if not step.reply.is_error]
        named = [question.source, given.get("source"), *reversed(queried)]
        source = next((name for name in named if name in toolbox.served.config.sources), "")
        sql, served = given.get("sql", "").strip(), (task.toolbox or toolbox).served
        run = replace(run, text=given.get("text", run.text), sql=sql, source=source, prompt=task.prompt)
        if sql and is_for_results(served, RESULTS if given.get("source") == RESULTS else None, sql):
            return replace(run, source=RESULTS, results=served.results)
        return run

    def request(
        self,
        prompt: str,
        tool: str,
        schema: dict[str, Any],
        accept: Callable[[Any], T],
        tell: Callable[[str], None] = lambda why: None,
    ) -> T | None:
        result, run = self.consult(prompt, tool, schema, accept, sample=0)
        if run.failure:
            tell(f"It was still faulty after {ADVICE_TURNS} tries." if run.turns >= ADVICE_TURNS else run.failure)
        return result

    def consult(
        self, prompt: str, tool: str, schema: dict[str, Any], accept: Callable[[Any], T], sample: int
    ) -> tuple[T | None, Trajectory]:
        """What `request` returns, and the run behind it, which holds its cost and any failure."""
        instructions = render("adviser", tool=tool)
        final = Definition(tool, schema.get("description", "Give your reply."), schema)
        task = Task(instructions=instructions, message=prompt, final=final, accept=accept, turns=ADVICE_TURNS)
        with self.slots:
            run = self.runner.run(task, sample)
        return task.result, run
