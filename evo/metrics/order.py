"""The ORDER BY of a request."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from sqlglot import exp

from evo.errors import EvoError, suggest
from evo.graph.graph import Graph
from evo.metrics.dimensions import Dimension
from evo.metrics.part_request import PartRequest
from evo.metrics.stored import kind_of, numbers_in_text
from evo.metrics.stored_dates import holds_dates, stored_dates
from evo.metrics.terms import find_term
from evo.sql.build import call, verbatim
from evo.sql.write import has_nulls_last


def order_keys(part: PartRequest, groups: list[exp.Expr], columns: list[str]) -> list[exp.Expr]:
    """`columns` holds the headings of the groups, then of the metrics. Groups break ties, so that a limit is stable."""
    compilation, request = part.compilation, part.compilation.request
    directions = asked_directions(compilation.graph, request.order, columns)
    deciding = set(directions) or ({0} if request.limit else set())
    directions |= {position: "" for position in range(len(groups)) if position not in directions}
    nulls = " NULLS LAST" if has_nulls_last(compilation.dialect) else ""
    keys = []
    for position, direction in directions.items():
        is_a_deciding_group = position in deciding and position < len(groups)
        real = _in_its_real_type(part, part.groups[position], groups[position]) if is_a_deciding_group else None
        key = call("MIN", real).sql(compilation.dialect) if real else position + 1
        keys.append(verbatim(f"{key}{direction}{nulls}"))
    return keys


def asked_directions(
    graph: Graph, order: Sequence[str], columns: list[str], other_names: Mapping[str, str] | None = None
) -> dict[int, str]:
    """By the place of each column in `order`, " DESC" or nothing. `other_names` leads to headings."""
    directions: dict[int, str] = {}
    for entry in order:
        match = None if entry in columns else re.fullmatch(r"(.+?)\s+(asc|desc)", entry.strip(), re.IGNORECASE)
        position = _position(graph, match[1] if match else entry, columns, other_names or {})
        directions.setdefault(position, " DESC" if match and match[2].lower() == "desc" else "")
    return directions


def _position(graph: Graph, name: str, columns: list[str], other_names: Mapping[str, str]) -> int:
    if name not in columns:
        called = [name] if name in other_names else graph.terms_called(name)
        shown = {other_names.get(id, id) for id in called}.intersection(columns)
        name = shown.pop() if len(shown) == 1 else find_term(graph, name).id
    if name not in columns:
        raise EvoError(f"The result has no column `{name}` to order by.", suggest(name, columns))
    return columns.index(name)


def _in_its_real_type(part: PartRequest, group: Dimension, value: exp.Expr) -> exp.Expr | None:
    """Numbers or dates that are kept as text. Other text, and text that cannot be read for sure, is sorted as it is."""
    compilation = part.compilation
    if group.grain or kind_of(compilation, group) != "text":
        return None
    with suppress(EvoError):
        if holds_dates(compilation, group):
            return stored_dates(compilation, group).read(value)
        read = numbers_in_text(compilation, group, for_equality=False)
        return read(value) if read else None
    compilation.account.say("Caveats", f"{group.term} is sorted as text")
    return None
