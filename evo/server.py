"""The tools over MCP on stdio."""

import asyncio
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Sized
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

import anyio
import mcp_types as types
from mcp.server import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import PromptsListChanged, ToolsListChanged

from evo.errors import EvoError
from evo.reply import Reply
from evo.sources.cancel import cancelled
from evo.tools import prompts, wire
from evo.tools.toolbox import Toolbox

MANIFEST_URI = "evo://manifest"
PARALLEL_CALLS = 16
WATCH_SECONDS = 1
MANY_FILES = 200  # To look at more before every call would take longer than the call.
Call = tuple[str, dict[str, Any], Reply]
Observer = Callable[[str, dict[str, Any], Reply], None]


class ReloadingToolbox:
    """Holds a toolbox, and loads it again when the workspace's files change.

    `stamp` returns an item for each file, which changes when the file does.
    """

    def __init__(self, load: Callable[[], Toolbox], stamp: Callable[[], Sized]) -> None:
        self._load, self._stamp = load, stamp
        self._seen, self._next_look = stamp(), 0.0
        self.last_good = load()
        self._fault: EvoError | None = None
        self._lock = threading.Lock()

    def toolbox(self) -> Toolbox:
        with self._lock:
            now = time.monotonic()
            if now >= self._next_look:
                stamp = self._stamp()
                self._next_look = now + (WATCH_SECONDS if len(stamp) > MANY_FILES else 0)
                if stamp != self._seen:
                    self._reload(stamp)
            if self._fault:
                raise self._fault.with_traceback(None)
            return self.last_good

    def _reload(self, stamp: Sized) -> None:
        try:
            self.last_good, self._fault = self._load(), None
        except EvoError as error:
            self._fault = EvoError(f"The ontology is broken, so it is not served. {error}")
        self._seen = stamp  # Not after an OSError: a file that could not be read is tried again.


def serve(current: ReloadingToolbox, observe: Observer, text_only: bool = False) -> None:
    """Answer an MCP client on stdio until it leaves. `observe` is given each call and its reply.

    With `text_only`, no reply has a structured result, whatever the client.
    """
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The SDK's read of stdin cannot be cancelled, so Ctrl-C would hang.
    calls: deque[Call] = deque()

    def report() -> None:
        """Pass the finished calls to `observe`. This runs once a second, so that no reply waits for the log."""
        while calls:
            observe(*calls.popleft())

    try:
        # The SDK cancels every call when the client leaves. The pool then waits for their queries to stop.
        with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
            anyio.run(_serve, current, calls, report, pool, text_only)
    except* ConnectionError:  # The client has gone without waiting for its replies.
        pass
    finally:
        report()


async def _serve(
    current: ReloadingToolbox, calls: deque[Call], report: Callable[[], None], pool: Executor, text_only: bool
) -> None:
    bus = InMemorySubscriptionBus()
    announced, session = _definitions(current.last_good), None
    skills = prompts.listed(current.last_good.served)

    def answer(name: str, arguments: dict[str, Any], stop: threading.Event) -> Reply:
        cancelled.set(stop)
        try:
            return current.toolbox().call(name, arguments)
        except (EvoError, OSError) as error:
            return Reply(str(error), is_error=True)

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        stop = threading.Event()
        try:
            reply = await asyncio.wrap_future(pool.submit(answer, params.name, params.arguments or {}, stop))
        finally:
            stop.set()
        calls.append((params.name, params.arguments or {}, reply))
        return wire.result(reply, text_only or wire.hides_text(context))

    async def watch() -> None:
        """Once a second, log the calls and tell the client if the list of tools or of skills has changed."""
        nonlocal announced, skills
        while True:
            await anyio.sleep(WATCH_SECONDS)
            await anyio.to_thread.run_sync(report)
            definitions = _definitions(await newest())
            if definitions != announced:
                announced = definitions
                await bus.publish(ToolsListChanged())  # New clients listen on the bus, and old ones on the session.
                if session:
                    await session.send_tool_list_changed()
            if (offered := prompts.listed(current.last_good.served)) != skills:
                skills = offered
                await bus.publish(PromptsListChanged())
                if session:
                    await session.send_prompt_list_changed()

    async def newest() -> Toolbox:
        try:
            return await anyio.to_thread.run_sync(current.toolbox)
        except (EvoError, OSError):  # The tools stay listed, and each call says what is broken.
            return current.last_good

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        nonlocal announced, session
        announced, session = _definitions(await newest()), context.session
        return types.ListToolsResult(tools=announced)

    async def list_prompts(context: Any, params: Any) -> types.ListPromptsResult:
        nonlocal skills, session
        skills, session = prompts.listed((await newest()).served), context.session
        return types.ListPromptsResult(prompts=skills)

    async def get_prompt(context: Any, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        try:
            toolbox = await anyio.to_thread.run_sync(current.toolbox)
        except (EvoError, OSError) as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None
        return prompts.filled(toolbox.served, params.name, params.arguments or {})

    async def list_resources(context: Any, params: Any) -> types.ListResourcesResult:
        return types.ListResourcesResult(
            resources=[types.Resource(uri=MANIFEST_URI, name="manifest", mime_type="text/plain")]
        )

    async def read_resource(context: Any, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        if params.uri != MANIFEST_URI:
            raise MCPError(types.INVALID_PARAMS, f"The only resource is {MANIFEST_URI}.")
        text = (await newest()).instructions
        return types.ReadResourceResult(contents=[types.TextResourceContents(uri=MANIFEST_URI, text=text)])

    server: Server[Any] = Server(
        "evo",
        instructions=current.last_good.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
        on_list_resources=list_resources,
        on_read_resource=read_resource,
        on_subscriptions_listen=ListenHandler(bus),
    )
    async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as group:
        group.start_soon(watch)
        notifications = NotificationOptions(prompts_changed=True, tools_changed=True)
        await server.run(incoming, outgoing, server.create_initialization_options(notifications))
        group.cancel_scope.cancel()


def _definitions(toolbox: Toolbox) -> list[types.Tool]:
    return [wire.definition(tool.name, tool.description, tool.parameters) for tool in toolbox.tools.values()]
