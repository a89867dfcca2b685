"""Query logs and folders of SQL files, as distinct queries with how often each was run."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sqlglot import exp
from sqlglot.errors import SqlglotError

from evo.errors import EvoError
from evo.interop.reading import Record, files_in, parse_json, read_bytes, read_file, records, text, within
from evo.sources.tabular import left_out_of_records, read_records
from evo.sql.analysis import Analysis
from evo.sql.catalog import Catalog
from evo.sql.parse import MAX_SQL_LENGTH, parse_statement
from evo.sql.reader import analyze_tree

_TEXTS, _JSON, _SHEETS = (".sql", ".log", ".txt"), (".json", ".jsonl", ".ndjson"), (".csv", ".tsv", ".xlsx")
_SQL_KEYS = ("query", "sql", "query_text", "sql_text", "statement", "statement_text", "digest_text")
_COMMENT = r"--[^\n]*|^[ \t]*(?:#|//)[^\n]*|(?<=;)[ \t]*#[^\n]*|/\*.*?(?:\*/|\Z)"
# Quoted text never runs past a semicolon that ends a line. So a stray or an escaped quote costs no other statement.
_QUOTED = "|".join(rf"{mark}(?:[^{mark};]|;(?![ \t]*(?:#[^\n]*|--[^\n]*)?\r?\n))*+{mark}" for mark in "'\"`")
_PIECE = re.compile(f"{_QUOTED}|{_COMMENT}|;", re.DOTALL | re.MULTILINE)
_COMMENT_LINES = re.compile(r"(?:\s*(?:#|//)[^\n]*)++")
_LOGGED = re.compile(r"\bLOG: +(?:duration: [\d.]+ ms +)?(?:statement|execute [^:\n]*): (.*(?:\n\t.*)*)")
# The comment that dbt puts on its statements, and the names that it gives to its tests and subqueries.
_BY_DBT = re.compile(r'(?i)"app":\s*"dbt"|\bdbt_internal_|\b__dbt_')
_ONE_LINE = re.compile(r"(?i)(select|with)\b.*\bfrom\b")


class LoggedQuery(NamedTuple):
    place: str  # Where it first comes. Its text may hold personal values, so messages give only this.
    runs: int
    sql: str
    source: str = ""
    analysis: Analysis = Analysis()
    refusal: str = ""
    builds: bool = False  # It fills a table, or dbt ran it. So it shows how data is made, and not how it is read.


def read_log(path: Path, catalogs: dict[str, Catalog]) -> Iterator[LoggedQuery]:
    """The distinct queries of a log or a folder, the most often run first.

    Each is parsed only when it is reached, so that a long log is never held as trees.
    """
    queries: dict[tuple[str, str], LoggedQuery] = {}
    for file in files_in(path, (*_TEXTS, *_JSON, *_SHEETS)):
        name = file.relative_to(path) if file != path else file.name
        with within(file):
            for line, entry in _entries(file):
                fields = {key.lower(): value for key, value in entry.items() if not isinstance(value, dict | list)}
                source, runs = text(fields, "source", "db_id", "db_name"), text(fields, "calls", "count", "count_star")
                for _, sql in _statements(text(fields, *_SQL_KEYS)):
                    key = source, " ".join(sql.split())
                    query = queries.get(key) or LoggedQuery(f"{name}:{line}", 0, sql, source)
                    more = int(runs) if runs.isdecimal() and len(runs) < 20 else 1
                    queries[key] = query._replace(runs=query.runs + more)
    if not queries:
        fix = "Give .sql files, a PostgreSQL log, or CSV or JSON with a `query` column."
        raise EvoError("It holds no queries.", fix, file=path)
    return (_analyzed(query, catalogs) for query in sorted(queries.values(), key=lambda query: -query.runs))


def left_out_of_log(path: Path) -> list[str]:
    """The lines of a log's sheets that are read as no record, such as a title."""
    sheets = (file for file in files_in(path, (*_TEXTS, *_JSON, *_SHEETS)) if file.suffix.lower() in _SHEETS)
    return [note for file in sheets for note in left_out_of_records(read_bytes(file), file, "")]


def _entries(file: Path) -> Iterator[tuple[int, Record]]:
    """The records of a log, each with its line number or, in a JSON list, its position."""
    suffix = file.suffix.lower()
    if suffix in _SHEETS:
        return iter(read_records(read_bytes(file), file))
    if suffix in _JSON:
        return _json_entries(file)
    return _text_entries(read_file(file))


def _json_entries(file: Path) -> Iterator[tuple[int, Record]]:
    content = read_file(file)
    documents = [content] if file.suffix.lower() == ".json" else content.split("\n")
    for line, document in enumerate(documents, start=1):
        if not document.strip():
            continue
        value = parse_json(document, file, line)
        items = value if isinstance(value, list) else [value]
        entries = [{"query": item} if isinstance(item, str) else item for item in items]
        yield from enumerate(records({"queries": entries}, "queries"), start=line)


def _text_entries(content: str) -> Iterator[tuple[int, Record]]:
    """The statements of a PostgreSQL server log, or else of plain SQL."""
    logged = [(match.start(), match[1]) for match in _LOGGED.finditer(content)]
    line, previous_start = 1, 0
    for start, sql in logged or _statements(content):
        line += content.count("\n", previous_start, start)
        previous_start = start
        yield line, {"query": sql}


def _statements(content: str) -> Iterator[tuple[int, str]]:
    """The statements in SQL text, each with its offset.

    They end at semicolons. If there is none, and every line is a whole query, each line is a statement.
    """
    ends = [piece.start() for piece in _PIECE.finditer(content) if piece[0] == ";"]
    for start, end in zip([0, *(end + 1 for end in ends)], [*ends, len(content)]):
        if opening := _COMMENT_LINES.match(content, start, end):  # Not every dialect reads those.
            start = opening.end()
        chunk = content[start:end]
        lines = [line for line in re.finditer(r"\S.*", chunk) if not line[0].startswith(("--", "#", "//"))]
        if all(_ONE_LINE.match(line[0]) and line[0].count("(") == line[0].count(")") for line in lines) and not ends:
            yield from ((start + line.start(), line[0]) for line in lines)
        elif lines and _PIECE.sub("", chunk).strip():
            yield start + lines[0].start(), chunk.strip()


def _analyzed(query: LoggedQuery, catalogs: dict[str, Catalog]) -> LoggedQuery:
    """The query with its analysis, or with the reason why it has none.

    Its source is the one that it names, or else the one that has the most of its tables.
    """
    named = query.source
    if named and named not in catalogs and len(catalogs) > 1:
        return query._replace(refusal=f"It is for `{named}`, which is not a source here.")
    sources = [named] if named in catalogs else list(catalogs)
    dialects = dict.fromkeys(catalogs[source].dialect for source in sources)
    trees = {dialect: statement_of(query.sql, dialect) for dialect in dialects}
    writes = any(_is_written_somewhere(tree) for tree in trees.values() if isinstance(tree, exp.Query))
    query = query._replace(builds=writes or bool(_BY_DBT.search(query.sql)))
    options = []
    for source in sources:
        catalog, tree = catalogs[source], trees[catalogs[source].dialect]
        if isinstance(tree, exp.Query) and len(sources) == 1:
            options.append(query._replace(source=source, analysis=analyze_tree(tree, catalog)))
        elif isinstance(tree, exp.Query) and any(catalog.has(table.name) for table in tree.find_all(exp.Table)):
            options.append(query._replace(source=source, analysis=analyze_tree(tree.copy(), catalog)))
    if all(isinstance(tree, str) for tree in trees.values()):
        return query._replace(refusal=str(next(iter(trees.values()))))
    most = max((len(option.analysis.tables) for option in options), default=0)
    best = [option for option in options if len(option.analysis.tables) == most]
    if best and not best[0].analysis.selects:
        return query._replace(refusal="It is nested too deeply to be read.")
    if not most:
        return query._replace(refusal="It reads no table of the ontology.")
    return best[0] if len(best) == 1 else query._replace(refusal="It fits several sources. Choose one with --source.")


def _is_written_somewhere(query: exp.Query) -> bool:
    """Whether a SELECT is part of a statement that writes, or holds one."""
    return query.parent is not None or query.find(exp.Into, exp.DML) is not None


def statement_of(sql: str, dialect: str) -> exp.Query | str:
    """The SELECT in a statement, which is never run, or else why there is none."""
    if len(sql) > MAX_SQL_LENGTH:
        return f"It is over {MAX_SQL_LENGTH:,} characters."
    try:
        tree = parse_statement(re.sub(r"\$\d+", "?", sql), dialect)
    except (SqlglotError, RecursionError):
        return f"It cannot be read as {dialect} SQL."
    query = tree.expression if isinstance(tree, exp.Create | exp.Insert) else tree
    if isinstance(tree, exp.Merge):
        query = tree.args["using"]
    return query if isinstance(query, exp.Query) else "It is not a query."
