"""An agent's code on its results: what goes into the sandbox, and what is believed of what comes out."""

import base64
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from evo.errors import EvoError
from evo.ontology.codec import decode
from evo.results.database import database_of
from evo.results.table import NO_TYPE, ResultTable, distinct_names
from evo.sandbox import inside
from evo.sandbox.box import Ended, run_python

MEMORY_BYTES = 2_000_000_000
MAX_PRINTED = 12_000
MAX_RETURNED = 100_000_000
MAX_CHARTS, MAX_CHART_BYTES, MAX_KEPT = 4, 1_000_000, 10
_PNG = b"\x89PNG\r\n\x1a\n"
_TYPE = re.compile(
    rf"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\)|BOOLEAN|DATE|TIME|INTERVAL|{NO_TYPE}"
)


@dataclass(frozen=True, kw_only=True)
class _Frame:
    columns: tuple[str, ...]
    types: tuple[str, ...]
    cells: tuple[tuple[Any, ...], ...]


@dataclass(frozen=True, kw_only=True)
class _Returned:
    tables: tuple[_Frame, ...] = ()
    charts: tuple[str, ...] = ()
    error: str = ""


@dataclass(frozen=True)
class Outcome:
    printed: str
    error: str = ""
    tables: list[ResultTable] = field(default_factory=list)
    charts: list[bytes] = field(default_factory=list)


def require_sandbox() -> None:
    """Raises, with what to install or allow, unless code can be run."""
    if missing := [name for name in ("pandas", "matplotlib") if not find_spec(name)]:
        raise EvoError(f"{missing[0]} is not installed.", "Run `pip install 'evo-ontology[analysis]'`.")
    ended = run_python("", {}, 30, 1000, 0)
    if ended.code != 0:
        fix = "It needs bubblewrap 0.8 or later, and a system or container that allows user namespaces."
        raise EvoError(f"The sandbox does not start: {ended.printed.decode(errors='replace').strip()}", fix)


def run_code(code: str, results: Mapping[str, ResultTable], seconds: float, max_rows: int) -> Outcome:
    job = {"code": code, "results": list(results), "memory": MEMORY_BYTES, "rows": max_rows, "charts": MAX_CHARTS}
    with database_of(results) as database:
        described = database.with_name("job.json")
        described.write_text(json.dumps(job), encoding="ascii")
        script = Path(inside.__file__).read_text(encoding="utf-8")
        ended = run_python(
            script, {inside.JOB: described, inside.DATABASE: database}, seconds, MAX_PRINTED, MAX_RETURNED
        )
    printed = ended.printed.decode(errors="replace").rstrip()
    if ended.is_cut and len(ended.printed) == MAX_PRINTED:
        printed += f"\n… The output is cut at {MAX_PRINTED:,} bytes. Print less, or keep(frame)."
    try:
        returned = decode(_Returned, json.loads(ended.returned))
        if returned.error:
            return Outcome(printed, returned.error.strip()[-2000:].replace("MemoryError", _OUT_OF_MEMORY))
        if len(returned.tables) > MAX_KEPT:
            return Outcome(printed, f"One call may keep {MAX_KEPT} frames. None was kept.")
        charts = [base64.b64decode(chart) for chart in returned.charts[:MAX_CHARTS]]
        if any(len(chart) > MAX_CHART_BYTES or not chart.startswith(_PNG) for chart in charts):
            return Outcome(printed, f"A chart is over {MAX_CHART_BYTES // 10**6} MB. Draw fewer points.")
        return Outcome(printed, "", list(map(_table_of, returned.tables)), charts)
    except (ValueError, RecursionError, EvoError):
        return Outcome(printed, _why_nothing_came(ended, seconds))


_OUT_OF_MEMORY = f"MemoryError (the limit is {MEMORY_BYTES // 10**9} GB)"


def _table_of(frame: _Frame) -> ResultTable:
    """The code could have written anything here, and a type goes into SQL."""
    if not len(frame.columns) == len(frame.types) == len(frame.cells) or len(set(map(len, frame.cells))) != 1:
        raise ValueError("not a table")
    cells = [[None if cell is None else str(cell) for cell in column] for column in frame.cells]
    return ResultTable(distinct_names(frame.columns), list(map(_type, frame.types)), cells, [])


def _type(named: str) -> str:
    if named.startswith("TIMESTAMP"):
        return "TIMESTAMPTZ" if "ZONE" in named else "TIMESTAMP"
    if not _TYPE.fullmatch(named):
        return "VARCHAR"
    return "BIGINT" if named.removeprefix("U") in ("TINYINT", "SMALLINT", "INTEGER") else named


def _why_nothing_came(ended: Ended, seconds: float) -> str:
    if ended.code is None:
        return f"The code was stopped at the limit of {seconds:g} s."
    if len(ended.returned) == MAX_RETURNED:
        return f"The frames to keep are over {MAX_RETURNED // 10**6} MB. None was kept."
    return f"Python ended early, with the code {ended.code}. It may have passed {MEMORY_BYTES // 10**9} GB of memory."
