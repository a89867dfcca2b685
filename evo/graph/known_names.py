"""The tables and columns that an ontology knows, with each table's columns in their stored order."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache

from evo.graph.remembered import remembered
from evo.ontology.names import Role, Table, part_id
from evo.ontology.nodes import Evidence, Mapping
from evo.ontology.ontology import Ontology
from evo.sql.catalog import Catalog
from evo.sql.write import quote

_CATALOG_OF: dict[str, Callable[..., Catalog]] = defaultdict(lambda: remembered(_catalog))  # By source.


def known_names(ontology: Ontology, source: str, dialect: str, folded: dict[Table, Table]) -> Catalog:
    """The probe's spelling comes first, and a person's folds into it. A `folded` shard has its main one's columns."""
    mappings = [m for m in ontology.all(Mapping).values() if m.source == source and m.table]
    stored = {(m.table, m.schema, m.catalog) for m in mappings if not m.expression}
    # SQL over a known table adds no name, so ontologies that differ only in such SQL share a catalog.
    naming = [m for m in mappings if not m.expression or (m.table, m.schema, m.catalog) not in stored]
    listings = {id: e.query for id, e in ontology.all(Evidence).items() if id.endswith(Role.COLUMNS)}
    return _CATALOG_OF[source](source, naming, listings, dialect, folded)


def _catalog(
    source: str, mappings: list[Mapping], listings: dict[str, str], dialect: str, folded: dict[Table, Table]
) -> Catalog:
    make_table = cache(Table)
    placed = [(m, make_table(source, m.table, m.schema, m.catalog)) for m in mappings]
    ids = {place: place.id for place in dict.fromkeys(place for _, place in placed)}
    built = Catalog("", {place: () for mapping, place in placed if mapping.term == ids[place]})
    spelt = {place: built.table(place.name, place.schema, place.catalog) or place for place in ids}
    columns: dict[Table, dict[str, None]] = defaultdict(dict)
    for mapping, place in sorted(placed, key=lambda pair: not pair[0].type):
        names = columns[spelt[place]]
        if mapping.column and (mapping.type or mapping.column.lower() not in map(str.lower, names)):
            names[mapping.column] = None
    ordered = {
        table: _in_stored_order(list(names), listings.get(part_id(table.id, Role.COLUMNS), ""), dialect)
        for table, names in columns.items()
    }
    ordered |= {shard: ordered[main] for shard, main in folded.items() if main in ordered}
    types = {place.column(mapping.column): mapping.type for mapping, place in placed if mapping.type}
    return Catalog(dialect, ordered, types)


def _in_stored_order(names: list[str], listing: str, dialect: str) -> tuple[str, ...]:
    """A probe's evidence that the columns exist lists them in order. Splitting it spares parsing every table's."""
    listed = listing.removeprefix("SELECT t.").rpartition(" FROM ")[0].split(", t.")
    position = {name: at for at, name in enumerate(listed)}

    def place(name: str) -> int:
        return position[name] if name in position else position.get(quote(name, dialect), len(listed))

    return tuple(sorted(names, key=place))
