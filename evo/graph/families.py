"""The graph in which each family of shards is one table. SQL is checked and mined against it.

Its catalogs resolve any shard's name to the main shard. So queries, rules, joins and metrics all meet there, and
nothing that reads them needs to know of shards.
"""

from functools import cached_property

from evo.graph.graph import Graph
from evo.graph.sharded import Sharded
from evo.ontology.names import Table
from evo.ontology.nodes import Constraint
from evo.sql.catalog import Catalog


def by_family(graph: Graph) -> Graph:
    return _FamilyGraph(graph) if graph.sharded.families else graph


class _FamilyGraph(Graph):
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        super().__init__(graph.ontology, graph._sources, graph.date_spans, graph.lists)

    def catalog(self, source: str) -> Catalog:
        if source not in self._catalogs:
            self._catalogs[source] = _FamilyCatalog(self._graph.catalog(source), source, self.sharded)
        return self._catalogs[source]

    @cached_property
    def wrong_tables(self) -> dict[Table, tuple[Constraint, Table]]:
        """Without the rules that prefer one shard to another."""
        main_of = self.sharded.main_of
        rules = {main_of(copy): (rule, main_of(right)) for copy, (rule, right) in self._graph.wrong_tables.items()}
        return {copy: (rule, right) for copy, (rule, right) in rules.items() if copy != right}

    def _hidden(self) -> set[str]:
        return self._graph._hidden()  # evo.yaml hides tables by their own names.


class _FamilyCatalog(Catalog):
    """A main shard has the columns of all its family."""

    def __init__(self, catalog: Catalog, source: str, sharded: Sharded) -> None:
        columns = {table: names for table, names in catalog.columns.items() if sharded.main_of(table) == table}
        for table, names in catalog.columns.items():
            main = sharded.main_of(table)
            if main != table and table not in sharded.folded:
                columns[main] = tuple(dict.fromkeys([*columns[main], *names]))
        super().__init__(catalog.dialect, columns, catalog._types)
        self._catalog, self._source, self._sharded = catalog, source, sharded

    def has(self, name: str) -> bool:
        return self._catalog.has(name) or self.table(name) is not None

    def table(self, name: str, schema: str = "", catalog: str = "") -> Table | None:
        if table := self._catalog.table(name, schema, catalog):
            return self._sharded.main_of(table)
        return self._sharded.family_of(Table(self._source, name, schema, catalog))

    def stored(self, table: Table, name: str) -> Table:
        return self._catalog.table(name, table.schema, table.catalog) or table._replace(name=name)

    @cached_property
    def _digest(self) -> bytes:
        return self._catalog._digest + ascii(self._sharded.families).encode()
