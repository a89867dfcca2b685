"""Which column each mapping stands for. Ontologies that map their columns alike share one answer."""

from functools import cache, cached_property

from evo.graph.remembered import remembered
from evo.ontology.names import Column, Table
from evo.ontology.nodes import Mapping
from evo.sql.catalog import Catalog


class MappedColumns:
    def __init__(self, mappings: list[Mapping], catalogs: dict[str, Catalog]) -> None:
        """Each of the mappings names a table and a column."""
        table_of = cache(lambda source, *names: as_known(Table(source, *names), catalogs[source]))
        self.pairs: list[tuple[Mapping, Column]] = []
        for mapping in mappings:
            table = table_of(mapping.source, mapping.table, mapping.schema, mapping.catalog)
            column = catalogs[mapping.source].column(table, mapping.column) or table.column(mapping.column)
            self.pairs.append((mapping, column))

    @cached_property
    def by_column(self) -> dict[Column, list[Mapping]]:
        groups: dict[Column, list[Mapping]] = {}
        for mapping, column in self.pairs:
            groups.setdefault(column, []).append(mapping)
        return groups

    @cached_property
    def by_term(self) -> dict[str, Column]:
        """The column of each term's first mapping."""
        return {mapping.term: column for mapping, column in reversed(self.pairs)}

    @cached_property
    def terms(self) -> dict[Column, str]:
        """The id of the term that stands for each column. Where several do, the probe's."""
        pairs = ((column, mapping.term) for mapping, column in self.pairs)
        return dict(sorted(pairs, key=lambda pair: pair[0].id == pair[1]))


mapped_columns = remembered(MappedColumns)


def as_known(table: Table, catalog: Catalog) -> Table:
    """A table as the catalog spells it, if it has it."""
    return catalog.table(table.name, table.schema, table.catalog) or table
