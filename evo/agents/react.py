"""The built-in agent: a model calls tools, and reads their replies, until it makes the final call."""

import json
import re
import threading
from dataclasses import dataclass, field
from typing import Any

from evo.agents.client import Client
from evo.agents.prompts import render
from evo.agents.provider import Completion, Message
from evo.agents.task import Task
from evo.agents.trajectory import Step, Trajectory
from evo.errors import EvoError
from evo.reply import Reply
from evo.tools.tool import offered

CALLS_PER_TURN = 16
MOST_REFUSALS = 10


class Refusals:
    """Stops a run whose provider accepts how conversations start, and then refuses every one of them."""

    def __init__(self) -> None:
        self._count = 0
        self._any_spared = False
        self._lock = threading.Lock()

    def note(self, last: Completion) -> None:
        """Take the last completion of a conversation. Raises once many were refused, and none was not."""
        with self._lock:
            if not last.refused:
                self._any_spared = True
                return
            self._count += 1
            if self._count >= MOST_REFUSALS and not self._any_spared:
                cause = f"All {self._count} conversations so far were refused. {last.failure}"
                raise EvoError(cause, "Check that the model and its server can take the results of tool calls.")


@dataclass(frozen=True)
class ReAct:
    client: Client
    tokens: int
    refusals: Refusals = field(default_factory=Refusals)

    def run(self, task: Task, sample: int) -> Trajectory:
        task.start()
        tools = [{"type": "function", "function": offered(vars(definition))} for definition in task.definitions]
        messages = [{"role": "system", "content": task.instructions}] if task.instructions else []
        messages.append({"role": "user", "content": task.message})
        steps: list[Step] = []
        costs: list[float | None] = []
        turns = tokens = 0
        idle = 0  # Replies in a row with no tool call.
        text = failure = ""
        completion = Completion()
        while not (task.done or failure):
            last = turns + 1 >= task.turns or tokens >= self.tokens
            if last and turns:
                messages.append({"role": "user", "content": render("last_turn", tool=task.final.name)})
            completion = self.client.complete(messages, tools, sample)
            turns += 1
            tokens += completion.tokens
            text = completion.message.get("content", "")
            costs.append(completion.usd)
            if completion.message.get("tool_calls"):
                idle = 0
                messages += _act(task, completion.message, turns, steps)
            else:
                idle += 1
                messages += _remind(task, completion)
            if not task.done:
                failure = completion.failure or self._why_stop(task, completion, turns, last, idle)
        self.refusals.note(completion)
        usd = None if None in costs else sum(cost or 0 for cost in costs)
        return Trajectory(steps=tuple(steps), text=text, failure=failure, turns=turns, tokens=tokens, usd=usd)

    def _why_stop(self, task: Task, completion: Completion, turns: int, last: bool, idle: int) -> str:
        if idle > 1 and completion.malformed:
            return "The model's tool call was malformed, and it was its second reply in a row with no usable call."
        if idle > 1:
            return f"The model replied twice with no tool call, and never called `{task.final.name}`."
        if turns >= task.turns:
            return f"No answer within {task.turns} turns. `budget.turns` in evo.yaml allows more."
        if last:
            return f"No answer within {self.tokens:,} tokens. `budget.tokens` in evo.yaml allows more."
        return ""


def _remind(task: Task, completion: Completion) -> list[Message]:
    """The messages to append after a reply with no usable tool call: that reply, and what to do instead."""
    reply = {"role": "assistant", "content": completion.message.get("content", "").strip() or "(Nothing.)"}
    if phase := completion.message.get("provider_specific_fields"):
        reply["provider_specific_fields"] = phase
    reminder = render("no_call", tool=task.final.name)
    if completion.malformed:
        reminder = f"{render('malformed_call')} {reminder}"
    return [reply, {"role": "user", "content": reminder}]


def _act(task: Task, message: Message, turn: int, steps: list[Step]) -> list[Message]:
    """Make a message's tool calls, add them to `steps`, and return the messages to append to the conversation.

    Those are well formed even if the model's calls were not, since providers refuse anything else.
    """
    calls, results = [], []
    for number, call in enumerate(message["tool_calls"][:CALLS_PER_TURN]):
        name, written = call["function"].get("name") or "unnamed", call["function"].get("arguments") or "{}"
        arguments = _object(written)
        if arguments is None:
            step = Step(name, written, Reply("The arguments are not a JSON object. Call again.", is_error=True))
            written = "{}"
        else:
            step = Step(name, arguments, task.call(name, arguments))
        if task.done:
            break
        steps.append(step)
        id = call.get("id") or f"call_{turn}_{number}"
        legal = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]
        calls.append(call | {"id": id, "function": {"name": legal, "arguments": written}})
        results.append({"role": "tool", "tool_call_id": id, "content": step.reply.text or "(Nothing.)"})
    return [message | {"tool_calls": calls}, *results]


def _object(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
        json.dumps(value, ensure_ascii=False).encode()  # Half a surrogate pair is valid JSON, and no valid text.
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
