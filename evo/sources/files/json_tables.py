"""The tables in a JSON file, with every digit of its numbers kept."""

import mmap
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import duckdb

from evo.errors import EvoError
from evo.sources.files.column_names import names_identifier
from evo.sources.files.long_numbers import exact_type, loses_digits
from evo.sources.files.session import exact_path, identifier, text

Type = Any  # DuckDB's.
Steps = tuple[str, ...]  # The way to a nested value: SQL for each step, in which § stands for the value so far.

_LONG_NUMBER = re.compile(rb"[\d.]{16}")
_TOKEN = re.compile(rb'"((?:[^"\\]++|\\.)*+)"(?:\s*:\s*(-?\d[\d.eE+-]*))?|(-?\d[\d.eE+-]*)')
_INEXACT = ("DOUBLE", "HUGEINT", "JSON")  # Parquet has no integers of 128 bits, and would get floats.


def load_records(db: duckdb.DuckDBPyConnection, copy: Path, file: Path, max_bytes: int) -> None:
    """Loads a file's UTF-8 copy into the table `records`."""

    def read(source: Path, types: dict[str, Type] | None = None) -> dict[str, Type]:
        listed = ", ".join(f"{text(name)}: {text(type)}" for name, type in (types or {}).items())
        shape = f"columns = {{{listed}}}, auto_detect = true, " if types else ""
        try:
            db.execute(
                f"CREATE OR REPLACE TABLE records AS FROM read_json({exact_path(source)}, {shape}sample_size = -1, "
                f"dateformat = '%Y-%m-%d', timestampformat = 'iso', maximum_object_size = {max_bytes}, "
                "field_appearance_threshold = 0, hive_partitioning = false)"
            )
        except duckdb.InvalidInputException as error:
            cause = str(error).split("\n")[0].replace(f' in file "{source}"', "").removeprefix("Invalid Input Error: ")
            raise EvoError(f"Broken JSON: {cause.strip()}", "Mend it.", file=file) from None
        return dict(zip(db.table("records").columns, db.table("records").types))

    found = read(copy)
    leaves = _leaves(found)
    # DuckDB takes the sort code 20-11-15 for a day in the year 20.
    early = "SELECT 1 FROM ({}) t(v) WHERE year(v) < 1000 LIMIT 1"
    dates = [steps for steps, type in leaves.items() if type in ("DATE", "TIMESTAMP")]
    changed = {steps: "VARCHAR" for steps in dates if db.execute(early.format(_values(steps))).fetchall()}
    inexact = [steps for steps, type in leaves.items() if type in _INEXACT]
    codes = [steps for steps in inexact if names_identifier(steps[-1].strip('§.()"'))]
    quoted = copy.with_name("quoted")
    if inexact and _quote_numbers(copy, quoted, bool(codes)):
        quoted.replace(copy)
        read(copy, _retyped(found, dict.fromkeys(inexact, "JSON")))
        for steps in inexact:
            values = _values(steps)
            if leaves[steps] != "JSON" and db.execute(f"FROM ({values}) t(v) WHERE v ^@ '\"' LIMIT 1").fetchall():
                changed[steps] = (
                    "VARCHAR" if steps in codes else exact_type(db, f"SELECT v ->> '$' FROM ({values}) t(v)")
                )
    elif not changed:
        return
    read(copy, _retyped(found, changed))


def json_queries(db: duckdb.DuckDBPyConnection, is_one_object: bool) -> Iterator[tuple[str, str]]:
    """The name and the query of each table in `records`: itself, or each list of records if it is one object."""
    records = db.table("records")
    lists = [
        name for name, type in zip(records.columns, records.types) if type.id == "list" and type.child.id == "struct"
    ]
    if lists and is_one_object and len(records) == 1:
        for name in lists:
            items = f"SELECT r.* FROM (SELECT unnest({identifier(name)}) AS r FROM records)"
            yield name if len(lists) > 1 else "", _with_leaves(db, items)
        if rest := [identifier(name) for name in records.columns if name not in lists]:
            yield "header" if len(lists) == 1 else "", _with_leaves(db, f"SELECT {', '.join(rest)} FROM records")
    else:
        yield "", _with_leaves(db, "FROM records")


def _quote_numbers(source: Path, target: Path, has_codes: bool) -> bool:
    """Copies JSON with quotes around each number that a float would change. False, with no copy, if there is none."""
    with source.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if not has_codes and not _LONG_NUMBER.search(content):
            return False
        done = 0
        with target.open("wb") as out:
            for start, end in _changed_numbers(content):
                out.write(content[done:start] + b'"' + content[start:end] + b'"')
                done = end
            content.seek(done)
            while done and (chunk := content.read(1 << 20)):
                out.write(chunk)
    if not done:
        target.unlink()
    return done > 0


def _changed_numbers(content: mmap.mmap) -> Iterator[tuple[int, int]]:
    for token in _TOKEN.finditer(content):
        key, number = token[1], token[2] or token[3]
        if not number:
            continue
        is_version = key and re.fullmatch(rb"\d+\.\d+0", number) and names_identifier(key.decode())
        if is_version or (len(number) > 15 and loses_digits(number.decode())):
            yield token.span(2 if token[2] else 3)


def _mapped(type: Type, steps: Steps, change: Callable[[Steps, Type], Type]) -> Type:
    """A type, with each plain type in it changed."""
    if type.id == "struct":
        fields = {name: _mapped(inner, (*steps, f"(§).{identifier(name)}"), change) for name, inner in type.children}
        return duckdb.struct_type(fields)
    if type.id == "list":
        return duckdb.list_type(_mapped(type.child, (*steps, "unnest(§)"), change))
    if type.id == "map":
        return duckdb.map_type(type.key, _mapped(type.value, (*steps, "unnest(map_values(§))"), change))
    return change(steps, type)


def _leaves(types: dict[str, Type]) -> dict[Steps, str]:
    leaves: dict[Steps, str] = {}

    def note(steps: Steps, type: Type) -> Type:
        leaves[steps] = str(type)
        return type

    for name, type in types.items():
        _mapped(type, (identifier(name),), note)
    return leaves


def _retyped(types: dict[str, Type], changed: dict[Steps, str]) -> dict[str, Type]:
    def change(steps: Steps, type: Type) -> Type:
        return duckdb.sqltype(changed[steps]) if steps in changed else type

    return {name: _mapped(type, (identifier(name),), change) for name, type in types.items()}


def _values(steps: Steps) -> str:
    """The query of all the values at one place in `records`."""
    query = f"SELECT {steps[0]} AS v FROM records"
    for step in steps[1:]:
        query = f"SELECT {step.replace('§', 'v', 1)} AS v FROM ({query})"
    return query


def _with_leaves(db: duckdb.DuckDBPyConnection, query: str) -> str:
    """The query, with a column added for each field of a nested object, so that it can be profiled and joined."""
    relation = db.sql(query)
    taken = {name.lower() for name in relation.columns}
    selected = ["*"]

    def add(path: tuple[str, ...], type: Type) -> None:
        if type.id == "struct":
            for field, inner in type.children:
                add((*path, field), inner)
        elif (name := "_".join(path)).lower() not in taken:
            taken.add(name.lower())
            selected.append(f"q.{'.'.join(map(identifier, path))} AS {identifier(name)}")

    for column, type in zip(relation.columns, relation.types):
        add((column,), type)
    return f"SELECT {', '.join(selected)} FROM ({query}) q"
