"""Running a query for an agent: its rows, with the warnings and conventions that bear on it."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from evo.checks.advice import advised
from evo.checks.query import CheckedQuery
from evo.checks.rules import CHECKS
from evo.checks.warnings import warnings
from evo.errors import QueryError
from evo.graph.conventions import conventions, units
from evo.graph.describe import rule_text
from evo.graph.served import Served
from evo.ontology.nodes import Constraint
from evo.reply import REPLY_LIMIT, Reply
from evo.results.database import RESULTS
from evo.results.table import table_of
from evo.sources.cells import plain
from evo.sources.fetching import MAX_BYTES
from evo.sources.protocol import Rows
from evo.sql.knowledge import knowledge, knowledge_uncached
from evo.sql.reader import analyze_expression
from evo.wording import count

ROW_CHARACTERS = 400  # On average, over as many rows as the workspace allows.
MAX_CONVENTIONS = 12
# SQL that evo compiled or a person saved is taken as meant. Only the values put into it can be wrong.
VALUES_ONLY = ("unknown_value",)


def run_checked(
    served: Served,
    source: str,
    sql: str,
    checks: Collection[str] = CHECKS,
    terms: Sequence[str] = (),
    names: Sequence[str] = (),
    warned: Sequence[dict[str, str]] = (),
) -> Reply:
    """Run a query, and reply with its rows, the warnings of these checks, and the conventions that it does not follow.

    `terms` are known to be in play. `names` head the columns, since an engine may fold or cut an alias. `warned` holds
    the warnings that are known already.
    """
    found = whole_result(served, source, sql)
    own, reminders = checked(served, source, sql, found, checks, terms)
    return rows_reply(served, replace(found, columns=tuple(names or found.columns)), [*own, *warned], reminders)


def whole_result(served: Served, source: str, sql: str) -> Rows:
    """If the query fails, the error comes with advice."""
    try:
        return served.whole_result(source, sql)
    except QueryError as error:
        raise advised(CheckedQuery(served, source, sql), error) from None


def checked(
    served: Served, source: str, sql: str, found: Rows, checks: Collection[str], terms: Sequence[str]
) -> tuple[list[dict[str, str]], list[dict[str, str]]]:
    """The warnings on a query that has run, and the conventions that it does not follow."""
    query = CheckedQuery(served, source, sql, gave_rows=bool(found.rows), heeds_drafts=True)
    warned = warnings(query, checks)
    holding = [*units(query.graph, query.analysis.usage), *conventions(query.graph, query.analysis.usage, terms)]
    unfollowed = [rule for rule in holding if not _is_followed(query, rule)][:MAX_CONVENTIONS]
    reminders = [{"node": rule.id, "message": rule_text(query.graph, rule)} for rule in unfollowed]
    return warned, reminders


def rows_reply(
    served: Served, found: Rows, warned: Sequence[dict[str, str]] = (), reminders: Sequence[dict[str, str]] = ()
) -> Reply:
    """The first rows of a result. The whole is kept under a name, with its warnings, unless it is `truncated`."""
    room = max(REPLY_LIMIT, ROW_CHARACTERS * served.config.limits.rows)
    rows, lines = [], [_line(found.columns)]
    room -= len(lines[0])
    if room < 0:
        raise QueryError("The names of the columns alone are too long for a reply.", "Select fewer columns.")
    for row in found.rows[: served.config.limits.rows]:
        cells = [plain(value) for value in row]
        line = _line(cells)
        room -= len(line) + 1
        if room < 0:
            break
        rows.append(cells)
        lines.append(line)
    truncated = found.truncated or len(rows) < len(found.rows)
    data: dict[str, Any] = {"columns": list(found.columns), "rows": rows, "truncated": truncated}
    if found.truncated:
        limits = served.config.limits
        reach = f"{limits.result_rows:,} rows, {MAX_BYTES // 10**6} MB or {limits.seconds:g} s"
        data |= {"result": None, "row_count": None, "result_notes": [f"The result is not kept: it is over {reach}."]}
    else:
        table = replace(table_of(found), warnings=list(warned))
        data |= {"result": served.results.keep(table), "row_count": table.row_count, "result_notes": table.notes}
    data |= {"warnings": list(warned), "conventions": list(reminders)}
    return Reply("\n".join([*lines, *remarks(data)]), data)


def _is_followed(query: CheckedQuery, rule: Constraint) -> bool:
    """Whether the query has all the constants and idioms of the way in which the team writes it."""
    if not rule.written_as:
        return False
    pattern = analyze_expression(rule.written_as, query.graph.filter_table(rule), query.catalog)
    return bool(keys := knowledge(pattern).keys()) and keys <= knowledge_uncached(query.analysis).keys()


def remarks(data: dict[str, Any]) -> list[str]:
    """What follows the rows of a result."""
    return [
        " ".join([_extent(data), *data.get("result_notes", ())]),
        *map(warning_line, data["warnings"]),
        *(each["message"] for each in data["conventions"]),
    ]


def _extent(data: dict[str, Any]) -> str:
    name = data.get("result")
    if not data["truncated"]:
        rows = count(len(data["rows"]), "row") if data["rows"] else "No rows"
        return f"{rows}, kept as {name}." if name else f"{rows}."
    if not name:
        return "More rows were left out. Filter, aggregate, or select fewer columns."
    return (
        f"These are the first {len(data['rows']):,} of {data['row_count']:,} rows. "
        f"All are kept as {name}: select from {name} in DuckDB's SQL, with the source `{RESULTS}`."
    )


def warning_line(warning: dict[str, str]) -> str:
    return f"Warning, {warning['rule']} ({warning['node']}): {warning['message']}"


def _line(cells: Sequence[Any]) -> str:
    return json.dumps(cells, ensure_ascii=False, separators=(",", ":"))
