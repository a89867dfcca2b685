"""A model on loopback, in OpenAI's or Anthropic's API shape, whose replies come from a Python function.

    def script(request):
        return Call("answer", {"text": "3", "sql": "SELECT 3"}) if request.results else Call("browse", {"query": "x"})

    with ScriptedModel(script) as model:
        evo(folder, "ask", "How many?", "--backbone", model.name, "--api-base", model.api_base)

A script returns a `Call`, a list of them, a text, or a `Failure`. It proves wiring, never accuracy.
"""

import json
import os
import re
import threading
import traceback
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from uuid import uuid4

KEY = "sk-scripted-0123456789"
TOKENS_IN, TOKENS_OUT = 100, 10


@dataclass
class Call:
    tool: str
    arguments: object  # In OpenAI's shape a string is sent as it is, so it may be broken JSON.


@dataclass
class Failure:
    status: int
    message: str = "Scripted failure."
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    """The same in both shapes, but for `body`."""

    body: dict
    system: str
    said: list  # The texts of the user's messages.
    results: list  # The texts of the tools' replies so far.
    tools: dict  # Each tool's parameters, by name.

    @property
    def prompt(self):
        return self.said[0]

    @property
    def text(self):
        return "\n".join([self.system, *self.said, *self.results])


def in_turn(*replies):
    """A script that gives a conversation these replies in order, and then the last one again."""

    def script(request):
        turn = sum(message["role"] == "assistant" for message in request.body["messages"])
        return replies[min(turn, len(replies) - 1)]

    return script


class ScriptedModel:
    def __init__(self, script, shape="openai", model="scripted"):
        self.script, self.shape, self.name = script, shape, f"{shape}/{model}"
        self.requests, self._crashes = [], []

    @property
    def api_base(self):
        return f"http://127.0.0.1:{self._server.server_port}" + ("/v1" if self.shape == "openai" else "")

    @property
    def flags(self):
        return "--backbone", self.name, "--api-base", self.api_base

    def __enter__(self):
        self._key = mock.patch.dict(os.environ, {f"{self.shape.upper()}_API_KEY": KEY})
        self._key.start()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.respond = self._respond
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *failure):
        self._server.shutdown()
        self._server.server_close()
        self._key.stop()
        assert not self._crashes, self._crashes[0]

    def _respond(self, body):
        try:
            request = _read(body)
            self.requests.append(request)
            reply = self.script(request)
        except Exception:
            self._crashes.append(traceback.format_exc())
            reply = Failure(400, "The script crashed.")
        if isinstance(reply, Failure):
            return reply.status, reply.headers, {"type": "error", "error": {"type": "error", "message": reply.message}}
        text, calls = (reply, []) if isinstance(reply, str) else ("", reply if isinstance(reply, list) else [reply])
        return 200, {}, (_openai if self.shape == "openai" else _anthropic)(body["model"], text, calls)


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, address):
        """A client that gave up waiting has closed its end."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        status, headers, reply = self.server.respond(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        raw = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(raw), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(raw)

    def log_message(self, *args):
        pass


def _blocks(content):
    return content if isinstance(content, list) else [{"type": "text", "text": content}] if content else []


def _text(content):
    return "".join(block.get("text", "") for block in _blocks(content))


def _read(body):
    """Holds a request to what providers demand: no empty message, JSON objects as arguments, a result for each call."""
    system, said, results, open_calls = _text(body.get("system")), [], [], []
    for message in body["messages"]:
        role, blocks = message["role"], _blocks(message.get("content"))
        assert blocks or message.get("tool_calls"), "an empty message"
        if role == "system":
            system += _text(blocks)
        elif role == "assistant":
            assert not open_calls, "a call with no result"
            calls = message.get("tool_calls") or []
            assert all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in calls)
            assert all(re.fullmatch(r"[\w-]+", call["function"]["name"]) for call in calls)
            open_calls = [call["id"] for call in (*calls, *(block for block in blocks if block["type"] == "tool_use"))]
        elif role == "tool":
            open_calls.remove(message["tool_call_id"])
            results.append(_text(blocks))
        else:
            said += [block["text"] for block in blocks if block["type"] == "text"]
            for block in (block for block in blocks if block["type"] == "tool_result"):
                open_calls.remove(block["tool_use_id"])
                results.append(_text(block["content"]))
    assert not open_calls, "a call with no result"
    tools = [tool.get("function", tool) for tool in body.get("tools", ())]
    return Request(body, system, said, results, {t["name"]: t.get("parameters", t.get("input_schema")) for t in tools})


def _openai(model, text, calls):
    def function(call):
        written = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
        return {"id": f"call_{uuid4().hex}", "type": "function", "function": {"name": call.tool, "arguments": written}}

    message = {"role": "assistant", "content": text or None} | (
        {"tool_calls": [*map(function, calls)]} if calls else {}
    )
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
    return {"id": "reply", "object": "chat.completion", "model": model, "choices": [choice], "usage": usage}


def _anthropic(model, text, calls):
    uses = [{"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": c.tool, "input": c.arguments} for c in calls]
    return {
        "id": "reply",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": _blocks(text) + uses,
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT},
    }
