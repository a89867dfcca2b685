"""Flat files and documents as views: Parquet where it lies, and the rest over a cleaned copy."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import duckdb

from evo.errors import EvoError, UnreachableError
from evo.ontology.names import Table
from evo.sources.files.cache import Part, cached
from evo.sources.files.convert import convert
from evo.sources.files.layout import PASSAGES, Entry
from evo.sources.files.session import exact_path, identifier, reason, text
from evo.sources.notices import Notice
from evo.sources.patterns import matches
from evo.sources.protocol import Location, UnsettledError
from evo.sources.sheets.options import key_of, names

_EXCLUDE = "Or leave it out: add its name to `exclude` in evo.yaml, or pass it to `evo init --exclude`."


class Views:
    """A view for each table of these entries that can be read. It raises only if none can."""

    def __init__(self, db: duckdb.DuckDBPyConnection, location: Location, entries: list[Entry]) -> None:
        self._db, self._location, self._alone = db, location, not location.path.is_dir()
        self._taken = {PASSAGES} if any(entry.kind == "document" for entry in entries) else set()
        self._documents: list[Path] = []
        self._errors: list[UnreachableError] = []
        self.files: list[Path] = []  # Those that the views read.
        self.notices: list[Notice] = []
        for entry in entries:
            if entry.kind == "workbook" or self._is_selected(PASSAGES if entry.kind == "document" else entry.name):
                self._add(entry)
        if self._errors and not self.files:
            raise self._errors[0]
        if self._documents:
            paths = ", ".join(map(exact_path, self._documents))
            db.execute(f"CREATE VIEW {PASSAGES} AS FROM read_parquet([{paths}], hive_partitioning = false)")
            db.execute(f"COMMENT ON VIEW {PASSAGES} IS {text(PASSAGES)}")
        self.notices += _unused_settings(location, entries)

    def _is_selected(self, name: str) -> bool:
        """Whether evo.yaml selects this table. It is asked before a file is opened, to save reading a large one."""
        table, config = Table(self._location.name, name), self._location.config
        return matches(config.include or ("*",), table) and not matches(config.exclude, table)

    def _add(self, entry: Entry) -> None:
        try:
            if entry.kind == "parquet":
                self._create(entry, entry.name, list(entry.files))
            else:
                self._add_parts(entry, cached(self._location, entry.files[0], partial(convert, self._location, entry)))
        except (duckdb.Error, OSError, EOFError) as error:
            self._fail_whole(entry, EvoError(f"Cannot read it: {reason(error)}"))
        except EvoError as error:
            self._fail_whole(entry, error)

    def _add_parts(self, entry: Entry, parts: list[tuple[Part, Path]]) -> None:
        tables = [part.name for part, _ in parts if part.state != "left_out"]
        if not tables and (self._alone or entry.kind != "document"):
            raise EvoError("The file is empty.", "Check that it is the right one.")
        prefix = "" if self._alone and "" not in tables else f"{entry.name}_"
        for part, file in parts:
            name = prefix + part.name if part.name and tables != [part.name] else entry.name
            if entry.kind == "workbook" and not self._is_selected(name):
                continue
            if part.state == "table":
                name = self._create(entry, name, [file])
            elif part.state != "left_out":
                name = self._unused_name(name)
            for notice in part.notices:
                placed = replace(notice, file=self._shown(entry), sheet=part.name, table=name)
                if notice.kind == "unreadable":
                    self._fail(entry, placed, part.state == "unsettled")
                else:
                    self.notices.append(placed)

    def _create(self, entry: Entry, name: str, files: list[Path]) -> str:
        """Serves these Parquet files, and returns the name that they have."""
        if entry.kind == "document":
            self._documents += files
        else:
            name = self._unused_name(name)
            self._db.execute(f"CREATE VIEW {identifier(name)} AS FROM {_reader(entry, files)}")
        self.files += files
        return name

    def _fail_whole(self, entry: Entry, error: EvoError) -> None:
        fix = error.fix or "Check that it is whole, and is what its name says."
        notice = Notice("unreadable", error.cause, fix, error.line, file=self._shown(entry), table=entry.name)
        self._fail(
            entry, replace(notice, has_parts=entry.kind in ("workbook", "json")), isinstance(error, UnsettledError)
        )

    def _fail(self, entry: Entry, notice: Notice, is_unsettled: bool) -> None:
        fix = notice.fix if self._alone else f"{notice.fix} {_EXCLUDE}"
        cause = f"Sheet `{notice.sheet}`: {notice.text}" if notice.sheet else notice.text
        kind = UnsettledError if is_unsettled else UnreachableError
        self._errors.append(kind(cause, fix, file=entry.files[0], line=notice.line))
        self.notices.append(replace(notice, text=f"`{notice.table}` is not served. {notice.text}", fix=fix))

    def _shown(self, entry: Entry) -> str:
        file, root = entry.files[0], self._location.root.absolute()
        return str(file.relative_to(root) if file.is_relative_to(root) else file)

    def _unused_name(self, name: str) -> str:
        """Takes a name that no view has yet. DuckDB takes names that differ only by case for the same."""
        while name.lower() in self._taken:
            name += "_"
        self._taken.add(name.lower())
        return name


def _unused_settings(location: Location, entries: list[Entry]) -> Iterator[Notice]:
    keys = [key_of(location, entry.files[0]) for entry in entries] if location.config.files else []
    for pattern in location.config.files:
        if not any(names(pattern, key) or names(pattern.rpartition("#")[0], key) for key in keys):
            what = f"`{pattern}` under `files` names no file of the source `{location.name}`."
            yield Notice("doubt", what, "Give its path in the source's folder.", file="evo.yaml")


def _reader(entry: Entry, files: list[Path]) -> str:
    partitioned = entry.kind == "parquet" and "=" in files[0].parent.name
    options = f"hive_partitioning = {partitioned}, union_by_name = {len(files) > 1}"
    return f"read_parquet([{', '.join(map(exact_path, files))}], {options})"
