import os
from pathlib import Path
from typing import Annotated, Any

import typer

from evo.cli import options, output
from evo.cli.collector import collect_in_time, uncollected
from evo.cli.options import Json, Rev, Topic


def command(
    rev: Rev = None,
    backbone: Annotated[str | None, typer.Option(metavar="NAME", help="Serve this backbone's branch.")] = None,
    topic: Topic = None,
    user: Annotated[str | None, typer.Option(metavar="NAME", help="Who is asking. By default, the login name.")] = None,
    profile: Annotated[Path | None, typer.Option(metavar="FILE", help="Remember each of its lines for them.")] = None,
    python: Annotated[bool, typer.Option("--python", help="Also offer Python on results, in a sandbox.")] = False,
    text_only: Annotated[bool, typer.Option("--text-only", help="Send no structured results.")] = False,
    no_log: Annotated[bool, typer.Option("--no-log", help="Keep no log of the calls.")] = False,
    as_json: Json = False,
) -> None:
    """Offer the tools over MCP on stdio. Edits to the work tree are served without a restart."""
    # A client is waiting. Arrays this small have no use for numpy's threads, and imports leave no garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with uncollected():
        from evo.errors import EvoError
        from evo.graph.served import Served
        from evo.reply import Reply
        from evo.search.search import prepare
        from evo.server import ReloadingToolbox, serve
        from evo.tools.feedback import feedback_tool
        from evo.tools.python import python_tool
        from evo.tools.toolbox import Toolbox
        from evo.workspace.call_log import CallLog
        from evo.workspace.disk import scan
        from evo.workspace.ledger import branch_of
        from evo.workspace.local_lists import local_lists_stamp
        from evo.workspace.person import Person

    if rev and backbone:
        raise EvoError("--rev and --backbone both choose a revision.", "Give one.")
    workspace, chosen = options.workspace(), branch_of(backbone) if backbone else rev
    log, person = CallLog(workspace), Person(workspace, user)
    if profile:
        person.seed(profile)

    further = [feedback_tool(log, person.user)]
    try:
        further += [python_tool()] if python else []
    except EvoError as error:
        output.note(f"The tool `python` is not offered. {error}", "yellow")

    def load() -> Toolbox:
        served = Served.at(workspace, chosen, topic)
        prepare(served)
        return Toolbox(served).for_person(person).extended(*further)

    current = ReloadingToolbox(load, lambda: () if chosen else [*scan(workspace.root), local_lists_stamp(workspace)])

    def observe(name: str, arguments: dict[str, Any], reply: Reply) -> None:
        if current.last_good.served.config.log_calls and not no_log:
            log.record(name, arguments, reply)

    collect_in_time()
    serve(current, observe, text_only)
