"""When the shards of a table may be read as one, and what a reply says of them."""

from collections.abc import Iterable
from dataclasses import replace

from sqlglot import exp

from evo.errors import EvoError, QueryError
from evo.metrics.aggregates import Aggregate
from evo.metrics.applied import how_to_lift
from evo.metrics.compilation import Compilation
from evo.metrics.dimensions import Dimension, of_column
from evo.metrics.metric_time import shard_date
from evo.metrics.part_request import PartRequest
from evo.metrics.routes import history_of
from evo.metrics.rows import RowSet
from evo.metrics.shard_unions import Family, ShardUnion
from evo.metrics.where import Restriction
from evo.ontology.names import Role, Table, part_id
from evo.ontology.nodes import Constraint, Relation
from evo.ontology.shards import in_words
from evo.sql.build import call, number
from evo.sql.datatypes import type_kind
from evo.wording import listed

_PARTS = "parts or versions"  # A probe says so of like tables that are neither dated shards nor old copies.


def families_read(compilation: Compilation, aggregates: Iterable[Aggregate]) -> dict[Table, Family]:
    """The sharded tables that these aggregates read whole. One that a person mapped on a shard means that shard."""
    graph, lock = compilation.graph, compilation.served.revision.lock
    whole: dict[Table, str] = {}
    single: dict[Table, str] = {}
    for aggregate in aggregates:
        if aggregate.table in graph.sharded.families:
            creators = {lock.creator(mapping.key) for mapping in graph.mappings_of(aggregate.term)}
            (single if creators <= {"person", "import"} else whole)[aggregate.table] = aggregate.term
    if mixed := sorted(whole.keys() & single.keys()):
        cause = f"`{single[mixed[0]]}` is mapped on {mixed[0]} alone, and `{whole[mixed[0]]}` on all its shards."
        raise EvoError(cause, "Ask for them apart.")
    return {table: Family(compilation.served, table) for table in whole}


def check_shards(part: PartRequest, rows: RowSet) -> None:
    """Refuses to join one shard for all, and warns where a metric reads only one. It needs the rows' periods."""
    compilation, sharded = part.compilation, part.compilation.graph.sharded
    joined = [each.table for each in rows.joined.values()]
    joined += [each.table for each in part.dimensions if each.table != part.table]
    for table in dict.fromkeys([part.table, *joined]):
        main = sharded.mains.get(table)
        if not main:
            _warn_of_parts(compilation, table)
            continue
        cause = f"{table} is only one of {in_words(sharded.families[main])}."
        if table in joined:
            fix = "Write the SQL yourself, with UNION ALL of the shards that browse gives for the dates."
            raise EvoError(f"{cause} `metric` does not join to shards.", f"{fix} Or make a view of them all.")
        if union := rows.shards():
            _refuse_part_of_a_shard(part, rows, union.family)
            _refuse_copies(part, rows, union)
            compilation.account.say("Time", f"read {union}")
        else:
            compilation.account.warn("one_shard", part_id(main.id, Role.TABLE), f"{cause} The others were not read.")


def _refuse_part_of_a_shard(part: PartRequest, rows: RowSet, family: Family) -> None:
    """Where rows are dated only by their shard's name, nothing tells when in that period each of them was."""
    compilation, date = part.compilation, shard_date(part.compilation, part.table)

    def cuts_a_shard(restriction: Restriction) -> bool:
        as_asked = Restriction(compilation, restriction.where, replace(date, own_grain=None)).days
        return as_asked is None or as_asked != restriction.days

    is_cut = any(cuts_a_shard(each) for each in part.restrictions if each.dimension.is_same(date))
    if family.grain != "day":
        has_versions = any(history_of(compilation.graph, each.edge, each.table) for each in rows.joined.values())
        is_cut |= bool(part.shifts or has_versions) and part.time.is_same(date)
        is_cut |= any(group.is_same(date) and "fiscal" in (group.grain or "") for group in part.groups)
    if is_cut:
        cause = f"The rows of {family.pattern} have no date but their shard's {family.grain}, and this may split one."
        raise EvoError(cause, f"Ask for whole {family.grain}s, with no offset or window, or name a date with `time`.")


def _refuse_copies(part: PartRequest, rows: RowSet, union: ShardUnion) -> None:
    """Shards may each be a whole copy of a table. Then one key, or one row, is in several of them."""
    compilation, graph, table = part.compilation, part.compilation.graph, part.table
    grain = graph.constraints.get(part_id(table.id, Role.GRAIN))
    if len(union.shards) < 2 or (isinstance(grain, Constraint) and not compilation.applied.holds(grain)):
        return
    key = [column.name for column in graph.key_of(table)]
    identity = _identity(compilation, union, key)
    dated = part.no_rows_yet(compilation.aside())
    dated.take_periods_of(rows)
    periods = [] if part.shifts else [part.group_sql(dated, group) for group in part.groups if group.grain]
    values = [*periods, *map(dated.value, identity)]
    shards = call("COUNT", exp.Distinct(expressions=[dated.value(shard_date(compilation, table))]))
    try:
        if not compilation.ask(dated.select([*values, shards], len(values)).having(shards > number(1))):
            return
    except QueryError as error:
        cause = f"It could not be tested whether the shards {union.family.pattern} are copies. {error.cause}"
        raise QueryError(cause, "Ask for a shorter period, or make a view of them all.") from None
    same = listed((column.columns[0].name for column in identity), 6)
    cause = f"Several of the shards {union.family.pattern} have a row with the same {same}, so they may be copies."
    fix = "Ask for the period of one shard, or make a view of them all."
    raise EvoError(cause, f"{fix} They can be added up as they are. {how_to_lift(grain)}" if grain else fix)


def _identity(compilation: Compilation, union: ShardUnion, key: list[str]) -> list[Dimension]:
    """The key if every shard has it, and otherwise all the columns that they share and that can be compared."""
    names = key if key and not any(map(union.fault_of, key)) else union.family.columns
    columns = (of_column(compilation.graph, union.family.main, name) for name in names if not union.fault_of(name))
    return [column for column in columns if type_kind(column.type, compilation.dialect) != "opaque"]


def _warn_of_parts(compilation: Compilation, table: Table) -> None:
    graph = compilation.graph
    term = graph.table_terms.get(table)
    if not term or any(table == right for _, right in graph.wrong_tables.values()):
        return
    for link in graph.links_of(term.id):
        if _links_parts(link.relation):
            message = f"{link.relation.statement} Only {table} was read."
            compilation.account.warn("one_shard", link.relation.id, message)
            return


def _links_parts(relation: Relation) -> bool:
    return relation.id == part_id(relation.from_, Role.COPY) and _PARTS in relation.statement
