"""Tables that are one table cut up by date. One of them is read, and its term stands for them all."""

import datetime
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from evo.errors import QueryError
from evo.ontology.names import Role, Table, part_id, root_id
from evo.ontology.nodes import Constraint, Mapping, Node, Relation, Shards, Term
from evo.ontology.shards import Pattern, dated, shards_of
from evo.probe.copies import LEAST_SHARED, is_stale, shared_columns
from evo.probe.shard_dates import rows_contradict_names
from evo.sources.patterns import matches
from evo.sources.protocol import TableInfo
from evo.sources.source import Source
from evo.sql.write import quote_table
from evo.text.identifiers import humanize, words
from evo.workspace.revision import Revision

FEWEST = 3
MAX_EMPTY = 12  # Shards are often made ahead of their rows. So many are passed over.
_TRUE_OF_ONE_SHARD = (Role.RANGE, "constant", Role.EMPTY)


@dataclass(frozen=True)
class Family:
    shards: Shards
    members: tuple[TableInfo, ...]  # The newest first.


@dataclass(frozen=True)
class Folding:
    """What becomes of the shards of one family."""

    shards: Shards
    main: Table  # Its term stands for all.
    kept: tuple[Table, ...]  # These keep terms of their own.
    folded: tuple[Table, ...]


def families(infos: Iterable[TableInfo], unsharded: tuple[str, ...]) -> Iterator[Family]:
    """The tables that are shards by their names and columns, but for those that match a pattern in `unsharded`."""
    infos = [info for info in infos if not info.documents and not matches(unsharded, info.table)]
    groups: dict[tuple[Table, Pattern], dict[datetime.date, TableInfo]] = defaultdict(dict)
    numbered: Counter[Table] = Counter()
    for info in infos:
        if found := dated(info.table.name):
            groups[info.table._replace(name=""), found[0]][found[1]] = info
        else:
            numbered[_without_digits(info.table)] += 1
    by_words = {(info.table._replace(name=""), words(info.table.name)): info for info in infos} if groups else {}
    for (place, pattern), group in groups.items():
        newest = group[max(group)]
        alike = {day: info for day, info in group.items() if _are_alike(info, newest)}
        # Beside `orders`, dated tables are its backups or partitions. Beside `store_1850`, `store_2001` is no year.
        whole = by_words.get((place, words(f"{pattern.before}_{pattern.after}")))
        is_numbered = pattern.form == "YYYY" and numbered[_without_digits(newest.table)] > 0
        are_seasons = pattern.form.endswith("MM") and all(day.month == (day.year + 1) % 100 for day in alike)
        if is_numbered or are_seasons or is_stale(newest.table) or (whole and _are_alike(whole, newest)):
            continue
        if len(alike) >= FEWEST:
            is_uneven = any(_names(info) != _names(newest) for info in alike.values())
            shards = replace(shards_of(pattern, alike), uneven=is_uneven)
            yield Family(shards, tuple(alike[day] for day in sorted(alike, reverse=True)))


def foldings(source: Source, found: list[Family], revision: Revision) -> Iterator[Folding]:
    """A shard keeps its nodes if anybody but a probe has written about it, or if it alone has some column."""
    written_about = _written_about(revision) if found else set()
    for family in found:
        if rows_contradict_names(source, family.shards, family.members[-1]):
            continue
        tables = [info.table for info in family.members]
        cared_for = {table for table in tables if not written_about.isdisjoint(_spellings(table))}
        main = _main(source, family, cared_for, revision)
        known, kept = set(_names(main)), []
        for info in family.members:
            if info is not main and (info.table in cared_for or not known.issuperset(_names(info))):
                kept.append(info.table)
                known.update(_names(info))
        folded = tuple(table for table in tables if table != main.table and table not in kept)
        yield Folding(family.shards, main.table, tuple(kept), folded)


def as_one_term(nodes: Iterable[Node], folding: Folding) -> Iterator[Node]:
    """The nodes of the main shard, made to speak for all."""
    pattern, table = Pattern.parse(folding.shards.pattern), folding.main.id
    name = pattern.bare_name
    for node in nodes:
        role = node.id.partition(":")[2]
        if isinstance(node, Term) and node.id == table and name:
            yield replace(node, name=humanize(name))
        elif isinstance(node, Mapping) and node.id == part_id(table, Role.TABLE):
            yield replace(node, shards=folding.shards)
        elif isinstance(node, Constraint) and role == Role.GRAIN:
            yield replace(node, statement=f"{node.statement.removesuffix('.')} in each shard.")
        elif role.removesuffix(".seen") not in _TRUE_OF_ONE_SHARD:
            yield node


def shard_relation(shard: Table, main: Table, shards: Shards) -> Relation:
    return Relation(
        id=part_id(shard.id, Role.COPY),
        type="equivalence",
        from_=shard.id,
        to=main.id,
        statement=f"{shard} is one of the shards {shards.pattern}.",
        evidence=(part_id(shard.id, Role.COLUMNS), part_id(main.id, Role.COLUMNS)),
    )


def _main(source: Source, family: Family, cared_for: set[Table], revision: Revision) -> TableInfo:
    """The shard to read. It stays the same while it has all of today's columns, so that its ids last."""
    current = [info for info in family.members if set(_names(info)).issuperset(_names(family.members[0]))]
    for info in current:
        mapping = revision.ontology.get(part_id(info.table.id, Role.TABLE))
        if isinstance(mapping, Mapping) and mapping.shards:
            return info

    def is_dismissed(info: TableInfo) -> bool:
        term = revision.ontology.get(info.table.id)
        return term.status == "rejected" if term else revision.was_deleted(info.table.id)

    options = sorted(current, key=lambda info: (is_dismissed(info), info.table not in cared_for))
    for info in islice(options, MAX_EMPTY):
        with suppress(QueryError):
            if source.query(f"SELECT 1 FROM {quote_table(info.table, source.dialect)} t LIMIT 1").rows:
                return info
    return options[0]


def _written_about(revision: Revision) -> set[str]:
    """The ids of the tables, and the names, that are in nodes which a probe has not written alone."""
    about = set()
    for node in revision.ontology:
        if node.layer == "content" and not revision.lock.is_only_by(node, "probe"):
            owners = [root_id(id) for id in (node.id, *(target for _, target, _ in node.references()))]
            about |= {*owners, *(owner.rpartition(".")[0] for owner in owners), getattr(node, "table", "").lower()}
    return about


def _spellings(table: Table) -> tuple[str, str]:
    return table.id, table.name.lower()


def _names(info: TableInfo) -> list[str]:
    return [column.name for column in info.columns]


def _are_alike(one: TableInfo, other: TableInfo) -> bool:
    """Whether they share most of their columns. A table that has grown over the years keeps its first ones."""
    own, theirs = set(_names(one)), set(_names(other))
    return shared_columns(own, theirs) >= LEAST_SHARED or (len(own) >= FEWEST and own <= theirs)


def _without_digits(table: Table) -> Table:
    return table._replace(name=re.sub(r"\d+", "0", table.name))
