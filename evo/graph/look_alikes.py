"""Guessing that a table or a column which is gone has only been renamed."""

import shlex
from collections.abc import Mapping
from contextlib import suppress

from evo.errors import EvoError, nearest
from evo.graph.graph import Graph
from evo.ontology.names import Column, Table
from evo.sources.patterns import matches
from evo.sources.registry import Sources
from evo.sources.source import Source
from evo.sql.catalog import Catalog

LEAST_KEPT = 0.7  # Of its columns, for a new table to be an old one.
Guesses = dict[Table | Column, str]  # The new name of each.


def guessed_renames(graph: Graph, sources: Sources) -> Guesses:
    """For each name that the ontology has and its source lacks, the name that has appeared in its place."""
    guesses: Guesses = {}
    for name in sources:
        with suppress(EvoError):  # Whoever needs the source reports that it cannot be reached.
            guesses |= guessed_renames_in(graph, sources[name])
    return guesses


def rename_command(guesses: Mapping[Table | Column, str], with_source: bool) -> str:
    """One command for all the renames, since a probe drops what it wrote of any that it is not told of."""

    def argument(old: Table | Column, new: str) -> str:
        source = old.source if isinstance(old, Table) else old.table.source
        return shlex.quote(f"{source}.{old}={new}" if with_source else f"{old}={new}")

    return " ".join(["evo probe", *(f"--renamed {argument(old, new)}" for old, new in guesses.items())])


def guessed_renames_in(graph: Graph, source: Source) -> Guesses:
    known, live, hidden = graph.catalog(source.name), source.catalog, source.config.hidden
    today = {table: _found(table, live) for table in known.columns if not matches(hidden, table)}
    appeared = {str(table): table for table in live.columns if not _found(table, known)}

    def look_alikes(table: Table) -> list[str]:
        columns = set(known.columns[table])
        kept = {name: columns.intersection(live.columns[other]) for name, other in appeared.items()}
        return [name for name in appeared if len(kept[name]) > len(columns) * LEAST_KEPT]

    # Old shards are dropped as new ones appear.
    gone = {str(table): table for table, now in today.items() if not now and not graph.sharded.family_of(table)}
    guesses: Guesses = {}
    for old, new in _paired({name: look_alikes(table) for name, table in gone.items()}).items():
        guesses[gone[old]], today[gone[old]] = new, appeared[new]
    for table, now in today.items():
        if now:
            lost = [name for name in known.columns[table] if not live.column(now, name)]
            added = [name for name in live.columns[now] if not known.column(table, name)] if lost else []
            pairs = _paired({name: added for name in lost if not matches(hidden, table, name)})
            guesses |= {table.column(old): new for old, new in pairs.items()}
    return guesses


def _found(table: Table, catalog: Catalog) -> Table | None:
    return table if table in catalog.columns else catalog.table(table.name, table.schema, table.catalog)


def _paired(options: dict[str, list[str]]) -> dict[str, str]:
    """Each old name with the only one of its options, or else the nearest. No new name is given twice."""
    claims: dict[str, list[str]] = {}
    for old, names in options.items():
        for new in _likeliest(old, names):
            claims.setdefault(new, []).append(old)
    return {old: new for new, olds in claims.items() for old in _likeliest(new, olds)}


def _likeliest(name: str, options: list[str]) -> list[str]:
    return options if len(options) <= 1 else nearest(name, options, 1)
