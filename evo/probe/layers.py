"""The layers of a warehouse: which raw, staged or retired table has a curated one that is read in its place."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.errors import SqlglotError

from evo.errors import QueryError
from evo.graph.layer_names import LAYER_WORDS, METALS, Layer, named_layer
from evo.ontology.names import Role, Table, part_id
from evo.ontology.nodes import Relation
from evo.probe.copies import LEAST_SHARED, is_stale, marks_a_copy
from evo.sources.profile import TableProfile
from evo.sources.source import Source
from evo.sql.parse import parse_statement
from evo.text.deprecation import is_deprecated
from evo.text.identifiers import subject, words

MAX_NAMESAKES = 24  # One schema for each tenant repeats every name.
_LOADERS = ("_fivetran_", "_airbyte_", "_sdc_", "_dlt_")  # The columns that loading tools add start so.
_COMMENTS = {
    Layer.RAW: re.compile(r"(?i)^\W*(raw|landing|unprocessed)\W+(\w+\W+)?(data|table|copy|feed|export|load|from|as)\b"),
    Layer.STAGING: re.compile(r"(?i)^\W*(staging|staged)\b"),
}
_DESCRIBED = {
    Layer.RETIRED: "a retired",
    Layer.RAW: "the raw",
    Layer.STAGING: "a staging",
    Layer.INTERMEDIATE: "an intermediate",
}


@dataclass(frozen=True)
class Succession:
    earlier: Table
    curated: Table
    layer: Layer  # The earlier table's.

    @property
    def relation(self) -> Relation:
        form = _DESCRIBED.get(self.layer, "an earlier")
        return Relation(
            id=part_id(self.earlier.id, Role.LAYER),
            type="equivalence",
            from_=self.earlier.id,
            to=self.curated.id,
            statement=f"{self.earlier} looks like {form} form of {self.curated}, which is the one to read.",
            evidence=tuple(part_id(table.id, Role.COLUMNS) for table in (self.earlier, self.curated)),
        )


def successions(source: Source, profiles: Collection[TableProfile]) -> dict[Table, Succession]:
    """For each table that a later layer has in a better form, the last of those forms."""
    tables = {profile.table: profile for profile in profiles}
    layers = {table: _layer(profile) for table, profile in tables.items()}
    later: dict[Table, set[Table]] = defaultdict(set)
    lineage = set(_by_lineage(source, tables, layers))
    named = {(earlier, other) for earlier, other in _by_name(tables, layers) if (other, earlier) not in lineage}
    for earlier, successor in sorted(lineage | named):
        later[earlier].add(successor)
    found = {}
    for earlier in later:
        reached = [earlier]
        for table in reached:  # The list grows as layers are climbed.
            reached += sorted(later.get(table, set()).difference(reached))
        ends = [table for table in reached if table not in later]
        top = max((layers[table] for table in ends), default=None)
        best = [table for table in ends if layers[table] == top]
        if len(best) > 1:
            best = [table for table in best if _about(table) == _about(earlier)]
        if len(best) == 1:  # A table that feeds several is replaced by none.
            found[earlier] = Succession(earlier, best[0], layers[earlier])
    return found


def _layer(profile: TableProfile) -> Layer:
    """What a table's comment says, or else its name's first word, its schema or its catalog."""
    table, comment = profile.table, profile.info.comment
    if is_deprecated(comment):
        return Layer.RETIRED
    for layer, pattern in _COMMENTS.items():
        if pattern.search(comment):
            return layer
    return named_layer(table)


def _about(table: Table) -> tuple[str, ...]:
    name = subject(table.name)
    return tuple(word for word in name if word not in LAYER_WORDS - METALS and not marks_a_copy(word)) or name


def _by_name(tables: Mapping[Table, TableProfile], layers: Mapping[Table, Layer]) -> Iterator[tuple[Table, Table]]:
    """Tables of an early layer, each with one of a later layer that has its subject and most of its columns."""
    by_subject = defaultdict(list)
    for table in tables:
        is_loaded = any(name.lower().startswith(_LOADERS) for name in tables[table].columns)
        if not is_stale(table) and not (is_loaded and layers[table] == Layer.PLAIN):
            by_subject[_about(table)].append(table)
    for table, profile in tables.items():
        if layers[table] >= Layer.PLAIN:
            continue
        about = _about(table)
        # A raw table is often named for its system too, as `billing_invoices` is.
        for cut in range(len(about)):
            namesakes = by_subject.get(about[cut:], [])[:MAX_NAMESAKES]
            later = [tables[other] for other in namesakes if layers[other] > layers[table]]
            fitting = [other for other in later if _passes_on(profile, other) and (not cut or _as_long(profile, other))]
            if fitting:
                yield from ((table, other.table) for other in fitting)
                break


def _by_lineage(
    source: Source, tables: Mapping[Table, TableProfile], layers: Mapping[Table, Layer]
) -> Iterator[tuple[Table, Table]]:
    """Each view that tidies the rows of one table, after that table. With no mark, it must be in another schema."""
    definitions = {}
    with suppress(QueryError):
        definitions = source.view_definitions([profile.info for profile in tables.values()])
    for view, sql in definitions.items():
        read = _rows_behind(sql, source.dialect)
        table = read and source.catalog.table(read.name, read.db, read.catalog)
        if not read or not table or table not in tables or table == view:
            continue
        is_whole = not any(select.args.get("where") for select in read.root().find_all(exp.Select))
        is_later = layers[view] > layers[table] and (layers[table] < Layer.PLAIN or is_whole)
        is_staged = layers[view] in (Layer.STAGING, Layer.INTERMEDIATE)
        is_restated = is_staged or (layers[view] == Layer.PLAIN and view.schema != table.schema and is_whole)
        keeps_enough = len(tables[view].columns) >= LEAST_SHARED * len(tables[table].columns)
        if keeps_enough and (is_later or (is_restated and layers[table] == Layer.PLAIN)):
            yield table, view


def _rows_behind(sql: str, dialect: str) -> exp.Table | None:
    """The one table that a view reads, if it does not aggregate its rows."""
    try:
        tree = parse_statement(sql, dialect)
    except (SqlglotError, RecursionError):
        return None
    query = tree.expression if isinstance(tree, exp.Create) else tree
    if not isinstance(query, exp.Query) or query.find(exp.Group, exp.Limit, exp.Join):
        return None
    ctes = {cte.alias.lower() for cte in query.find_all(exp.CTE)}
    read = [table for table in query.find_all(exp.Table) if table.db or table.name.lower() not in ctes]
    return read[0] if len(read) == 1 else None


def _passes_on(earlier: TableProfile, later: TableProfile) -> bool:
    """Whether the later table has most of the earlier one's columns, if under longer names, as `status_cd`."""
    own = [set(words(name)) for name in earlier.columns if not name.startswith("_")]  # A loader's own start so.
    theirs = [set(words(name)) for name in later.columns]
    kept = sum(any(name <= other for other in theirs) for name in own)
    return kept >= max(2, LEAST_SHARED * min(len(own), len(theirs)))


def _as_long(earlier: TableProfile, later: TableProfile) -> bool:
    """Whether they have about as many rows, as far as that is known."""
    return not (earlier.rows and later.rows) or 1 / 3 <= later.rows / earlier.rows <= 3
