"""`feedback`: how a question ended. A correction holds at once for its giver, and for the team after a review."""

from contextlib import suppress
from typing import Any

from evo.errors import EvoError, QueryError, UnreachableError
from evo.graph.served import Served
from evo.reply import Reply
from evo.sources.protocol import QueryTimeoutError
from evo.text.sql_or_words import is_meant_as_sql, unfenced
from evo.tools.tool import Tool, parameters
from evo.workspace import trajectories
from evo.workspace.call_log import KEPT_BYTES, CallLog
from evo.workspace.feedback_log import FEEDBACK, Correction, Proposed

_TEXT = {"type": "string", "pattern": r"\S", "maxLength": 2000}
_PROPOSAL = parameters(
    ["kind", "name", "table", "sql"],
    kind={"type": "string", "enum": ["metric", "rule"]},
    name=_TEXT | {"maxLength": 300, "description": "The metric's name, or the rule in words."},
    table=_TEXT,
    sql=_TEXT | {"description": "A metric's aggregate, or a condition that every query of the table must have."},
    filter={"type": "string", "maxLength": 2000, "description": "A condition that the metric always needs."},
)
_PARAMETERS = parameters(
    ["question", "correct"],
    question=_TEXT,
    correct={"type": "boolean"},
    sql={"type": "string", "maxLength": 10_000},
    source={"type": "string"},
    correction={"type": "string", "maxLength": 10_000, "description": "The right SQL, or else what was wrong."},
    propose=_PROPOSAL | {"description": "A metric or a rule that the team should have."},
)


def feedback_tool(log: CallLog, user: str = "") -> Tool:
    def run(served: Served, **given: Any) -> Reply:
        if given.keys() & {"sql", "source", "correction", "propose"}:
            given["source"] = _source(served, given)
        for path in trajectories.files(served.workspace, "live", FEEDBACK):
            if path.stat().st_size > KEPT_BYTES:
                raise EvoError("The feedback file is full.", "Run `evo evolve --live`, then delete it.", file=path)
        if "propose" in given:
            _try_proposal(served, given)
        fault = _fault(served, given)
        reply = _reply(given, fault)
        record = log.entry(FEEDBACK, given, reply) | {"user": user, "arguments": given, "fails": bool(fault)}
        trajectories.append(served.workspace, "live", FEEDBACK, [record])
        return reply

    return Tool(FEEDBACK, _PARAMETERS, run)


def _source(served: Served, given: dict[str, Any]) -> str:
    """The source that is named, or else that of the proposal's table, the corrected SQL, or the SQL that was run."""
    named, correction = given.get("source"), unfenced(given.get("correction", ""))
    if not named and "propose" in given:
        graph = served.graph
        called = graph.terms_called(given["propose"]["table"].strip())
        homes = {table.source for table, term in graph.table_terms.items() if term.id in called}
        if len(homes) == 1:
            return homes.pop()
    queries = [correction] if is_meant_as_sql(correction) else []
    queries += [given["sql"]] if given.get("sql") else []
    *earlier, last = queries or [""]
    for sql in earlier:
        with suppress(EvoError):
            return served.source_name(named, sql)
    return served.source_name(named, last)


def _try_proposal(served: Served, given: dict[str, Any]) -> None:
    """Raise, so that nothing is recorded, unless the proposal's SQL runs."""
    from evo.evidence.proposed import proposed_nodes

    proposal = Correction("", given["source"], given["question"], proposed=Proposed(**given["propose"]))
    proposed_nodes(proposal, served)


def _reply(given: dict[str, Any], fault: str) -> Reply:
    if fault:
        caution = f"The corrected SQL fails, so it is not used. Send it again, mended. {fault}"
        return Reply(caution, {"recorded": True, "cautions": [caution]})
    if not given.keys() & {"correction", "propose"}:
        return Reply("Recorded, for a person to review.", {"recorded": True})
    text = "Recorded. It comes with this person's briefs from now on."
    if Correction("", given["source"], given["question"]).is_about_its_giver:
        text += " The question is about them, so it does not go to the team."
    else:
        text += " `evo evolve --live` takes it to the team for review."
    return Reply(text, {"recorded": True})


def _fault(served: Served, given: dict[str, Any]) -> str:
    """Why a correction that is SQL does not run. Nothing if it runs, if it is words, or if the source is away."""
    correction = unfenced(given.get("correction", ""))
    try:
        if is_meant_as_sql(correction):
            served.query(given["source"], correction, 1)
    except (QueryTimeoutError, UnreachableError):
        return ""
    except QueryError as error:
        return error.cause
    return ""
