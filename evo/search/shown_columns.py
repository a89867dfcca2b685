"""What the index holds to print each column. Revisions that have the same columns share it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from evo.graph.graph import Graph
from evo.graph.mapped_columns import MappedColumns
from evo.graph.remembered import remembered
from evo.ontology.names import Column
from evo.search.cards import column_card, shown_codes
from evo.sql.datatypes import type_kind


class ShownColumns(NamedTuple):
    """By position, as in `Index`."""

    names: list[str]
    quoted: dict[str, str]
    cards: list[str]
    codes: dict[str, list[str]]
    kinds: Array


def shown_columns(
    graph: Graph, column_at: dict[Column, int], labels: list[str], dialects: dict[str, str]
) -> ShownColumns:
    """`labels` are the columns' names as SQL spells them."""
    codes = _codes(graph, column_at)
    # Codes are compared as they are spelt, since Python takes 1, 1.0 and True for equal.
    return _shown(list(column_at), labels, _types(graph.columns, column_at), codes, repr(codes), dialects)


@remembered
def _shown(
    columns: list[Column],
    labels: list[str],
    types: list[str],
    codes: list[Sequence[Any]],
    spelt_codes: str,
    dialects: dict[str, str],
) -> ShownColumns:
    column_dialects = [dialects[column.table.source] for column in columns]
    short = [own and shown_codes(own) for own in codes]
    return ShownColumns(
        names=[column.name for column in columns],
        quoted={str(at): label for at, label in enumerate(labels) if label != columns[at].name},
        cards=list(map(column_card, labels, types, short, column_dialects)),
        codes={str(at): list(map(str, own)) for at, own in enumerate(short) if own},
        kinds=np.array(list(map(type_kind, types, column_dialects)), str),
    )


@remembered
def _types(mapped: MappedColumns, column_at: dict[Column, int]) -> list[str]:
    types = [""] * len(column_at)
    for mapping, column in mapped.pairs:
        # A mapping that spells the column in its own way is a person's, and the probe's knows the type better.
        if mapping.type and column.name == mapping.column and column.table == mapping.place:
            types[column_at[column]] = mapping.type
    return types


def _codes(graph: Graph, column_at: dict[Column, int]) -> list[Sequence[Any]]:
    codes: list[Sequence[Any]] = [()] * len(column_at)
    for mapping, column in graph.columns.pairs:
        if mapping.evidence:
            codes[column_at[column]] = graph.codes_of(column)
    return codes
