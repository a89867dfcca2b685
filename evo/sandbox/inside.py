"""The program in the sandbox. It runs the agent's code, and writes back the frames that it kept and its charts.

evo is not installed there, so this imports none of it.
"""

import ast
import base64
import io
import json
import linecache
import resource
import sys
import traceback
from pathlib import Path
from typing import Any

JOB, DATABASE = "/job/job.json", "/job/results.duckdb"
CODE = "<code>"
CHART_DPI, CHART_PIXELS = 100, 1600
_SETTINGS: dict[str, Any] = {"threads": 1, "autoinstall_known_extensions": False, "autoload_known_extensions": False}


class Frames(dict[str, Any]):
    """`results`: each is read when it is first asked for."""

    def __init__(self, names: list[str]) -> None:
        self._names = names

    def __missing__(self, name: str) -> Any:
        import duckdb

        if name not in self._names:
            raise LookupError(f"There is no result {name!r}. Write its name in full, or run its query again.")
        with duckdb.connect(DATABASE, read_only=True, config=_SETTINGS) as db:
            table = db.execute("SET TimeZone = 'UTC'").table(name)
            frame = table.df()
            # DuckDB hands these over as floats, which would merge long identifiers.
            for column, type in zip(table.columns, map(str, table.types)):
                if type in ("HUGEINT", "DECIMAL(38,0)"):
                    exact = table.select(duckdb.SQLExpression('"' + column.replace('"', '""') + '"')).fetchall()
                    frame[column] = _whole_numbers([value for (value,) in exact])
        self[name] = frame
        return frame


def _whole_numbers(values: list[Any]) -> Any:
    import pandas

    numbers = [None if value is None else int(value) for value in values]
    return pandas.array(numbers, dtype="Int64" if all(abs(number or 0) < 2**63 for number in numbers) else object)


def _as_table(frame: Any, max_rows: int) -> dict[str, Any]:
    """A frame's columns, their types in DuckDB, and their values as text. An index that has a name is a column."""
    import duckdb
    import pandas

    frame = pandas.DataFrame(frame)
    if len(frame) > max_rows or not len(frame.columns):
        raise ValueError(f"A result needs a column, and has at most {max_rows:,} rows.")
    frame.columns = ["_".join(filter(None, map(str, name))) if isinstance(name, tuple) else name for name in frame]
    only_numbers_rows = not any(frame.index.names) and pandas.api.types.is_integer_dtype(frame.index)
    frame = frame.reset_index(drop=only_numbers_rows, allow_duplicates=True)
    columns = list(map(str, frame.columns))
    frame.columns = [f"c{position}" for position in range(len(columns))]
    for name, values in frame.items():
        if isinstance(values.dtype, pandas.PeriodDtype | pandas.IntervalDtype | pandas.CategoricalDtype):
            frame[name] = values.astype(object).map(_as_label, na_action="ignore").infer_objects()
    with duckdb.connect(config=_SETTINGS | {"pandas_analyze_sample": max(len(frame), 1)}) as db:
        table = db.execute("SET TimeZone = 'UTC'").from_df(frame)
        types, rows = list(map(str, table.types)), table.select("COLUMNS(*)::VARCHAR").fetchall()
    return {"columns": columns, "types": types, "cells": [[row[n] for row in rows] for n in range(len(columns))]}


def _as_label(value: Any) -> Any:
    return value if isinstance(value, int | float) else str(value)


def _charts(most: int) -> list[str]:
    """Each open figure as a PNG in base 64."""
    if "matplotlib.pyplot" not in sys.modules:
        return []
    pyplot, charts = sys.modules["matplotlib.pyplot"], []
    numbers = pyplot.get_fignums()
    if len(numbers) > most:
        print(f"Only the first {most} of {len(numbers)} charts are returned.")
    for figure in map(pyplot.figure, numbers[:most]):
        dpi, png = min(CHART_DPI, CHART_PIXELS / max(figure.get_size_inches())), io.BytesIO()
        figure.savefig(png, format="png", dpi=dpi, bbox_inches="tight")
        charts.append(base64.b64encode(png.getvalue()).decode())
    return charts


def _execute(code: str, names: dict[str, Any]) -> None:
    """Run it as a notebook would: the value of a last expression is printed."""
    linecache.cache[CODE] = len(code), None, code.splitlines(keepends=True), CODE
    module = ast.parse(code, CODE)
    last = module.body.pop() if module.body and isinstance(module.body[-1], ast.Expr) else None
    exec(compile(module, CODE, "exec"), names)
    if isinstance(last, ast.Expr):
        value = eval(compile(ast.Expression(last.value), CODE, "eval"), names)
        if value is not None:
            print(value)


def _told(error: BaseException) -> str:
    """The error, with only those lines of the traceback that are the agent's own."""
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == CODE]
    return "".join([*traceback.format_list(own[-5:]), *traceback.format_exception_only(error)])


def main() -> None:
    job = json.loads(Path(JOB).read_bytes())
    resource.setrlimit(resource.RLIMIT_AS, (job["memory"], job["memory"]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    import logging
    import warnings

    import numpy
    import pandas

    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
    pandas.set_option("display.width", 200, "display.max_columns", 50, "display.max_rows", 100)
    pandas.set_option("display.float_format", "{:.15g}".format)  # The default shows 1234567.89 as 1.234568e+06.
    numpy.random.seed(0)
    tables: list[dict[str, Any]] = []
    names = {"__name__": "__main__", "results": Frames(job["results"]), "pd": pandas, "np": numpy}
    try:
        _execute(job["code"], names | {"keep": lambda frame: tables.append(_as_table(frame, job["rows"]))})
        outcome: dict[str, Any] = {"tables": tables, "charts": _charts(job["charts"])}
    except BaseException as error:
        outcome = {"error": _told(error)}
    with open(int(sys.argv[1]), "w") as returned:
        json.dump(outcome, returned)


if __name__ == "__main__":
    main()
