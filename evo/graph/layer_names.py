"""The layer of a warehouse that the names of a table, its schema and its catalog speak of."""

from enum import IntEnum

from evo.ontology.names import Table
from evo.text.english import vocabulary
from evo.text.identifiers import words


class Layer(IntEnum):
    RETIRED = 0
    RAW = 1
    STAGING = 2
    INTERMEDIATE = 3
    PLAIN = 4
    CURATED = 5


_WORDS = {
    Layer.RETIRED: vocabulary("old legacy deprecated backup bak"),
    Layer.RAW: vocabulary("raw src landing bronze ingest ingestion ods"),
    Layer.STAGING: vocabulary("stg staging"),
    Layer.INTERMEDIATE: vocabulary("int intermediate silver"),
    Layer.CURATED: vocabulary("mart gold curated analytic reporting presentation dim fct fact"),
}
LAYER_WORDS = frozenset().union(*_WORDS.values())
METALS = vocabulary("bronze silver gold")


def named_layer(table: Table) -> Layer:
    name = words(table.name)
    marks = {*name[:1], *set(name[-1:]) & (_WORDS[Layer.RAW] | _WORDS[Layer.STAGING])} if len(name) > 1 else set()
    marks -= METALS  # `silver_prices` is no earlier form of `gold_prices`.
    marks |= {*words(table.schema), *words(table.catalog)}
    return next((layer for layer, own in _WORDS.items() if own & marks), Layer.PLAIN)
