"""Calling an agent's tool for a person."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from evo.cli import output
from evo.cli.options import workspace
from evo.errors import EvoError

if TYPE_CHECKING:
    from evo.graph.served import Served


def call_tool(
    name: str,
    arguments: dict[str, Any],
    as_json: bool,
    rev: str | None,
    topic: str | None = None,
    user: str | None = None,
    file: Path | None = None,
    charted: int = 0,
) -> None:
    """The whole result is also written to any `file`. Its last `charted` columns are drawn as bars."""
    from evo.graph.served import Served
    from evo.results.files import require_known_format
    from evo.tools.toolbox import Toolbox
    from evo.workspace.person import Person

    served = Served.at(workspace(), rev, topic)
    if file:
        require_known_format(file)
        served.workspace.require_no_input(file, served.config)
    reply = Toolbox(served).for_person(Person(served.workspace, user)).use(name, arguments)
    if file:
        _write(served, reply.data, file)
    if as_json:
        output.emit(reply.data)
    elif "rows" in reply.data:
        _show_rows(reply.data, charted)
    else:
        output.say(reply.text)


def _write(served: "Served", data: dict[str, Any], file: Path) -> None:
    from evo.results.files import write_table
    from evo.wording import count
    from evo.workspace.disk import replacing

    if not data["result"]:
        fix = "Filter or aggregate it, or raise `limits.result_rows` in evo.yaml."
        raise EvoError(f"{data['result_notes'][0]} Nothing was written.", fix)
    table = served.results.named_in(data["result"])[data["result"]]
    with replacing(file) as draft:
        notes = write_table(table, draft)
    output.note(f"Wrote {count(table.row_count, 'row')} to {file}.")
    for note in notes:
        output.note(note, "yellow")


def _show_rows(data: dict[str, Any], charted: int) -> None:
    from evo.checks.result import remarks
    from evo.cli.bars import with_bars

    columns, rows = data["columns"], [["NULL" if cell is None else cell for cell in row] for row in data["rows"]]
    output.table(*(with_bars(columns, rows, charted) if charted else (columns, rows)))
    for remark in remarks(data):
        output.say(remark, "yellow")
    if "summary" in data:
        output.say(data["summary"])
    for rule in data.get("rules", ()):
        output.say(rule["message"])
    if "sql" in data:
        output.say(f"\n{data['sql']}", "dim")
