"""A mark of a table's rows that changes when they do, and that costs much less than a profile."""

from evo.errors import QueryError
from evo.sources.profile import BATCH
from evo.sources.protocol import TableInfo
from evo.sources.source import Source
from evo.sql.capabilities import capabilities_of
from evo.sql.write import quote_table, ref


def fingerprint(source: Source, info: TableInfo) -> str:
    """The catalog's word for when the table last changed, or else a checksum. Empty where evo cannot be sure.

    A table that is profiled from a sample gets no checksum, since that would read more than the profile does.
    """
    if info.changed:
        return f"{info.changed} {info.rows} {info.size}"
    row_hash, limit = capabilities_of(source.dialect).row_hash, source.config.sample_rows
    if not row_hash or info.documents or (info.rows or 0) > limit:
        return ""
    table, names = quote_table(info.table, source.dialect), [ref(c.name, source.dialect) for c in info.columns]
    batches = (", ".join(names[start : start + BATCH]) for start in range(0, len(names), BATCH))
    sums = ", ".join(f"SUM({row_hash.format(batch)})" for batch in batches)
    try:
        if source.query(f"SELECT 1 FROM {table} t LIMIT 1 OFFSET {limit}", is_own=True).rows:
            return ""
        return str(source.query(f"SELECT COUNT(*), {sums} FROM {table} t", is_own=True).rows)
    except QueryError:
        return ""
