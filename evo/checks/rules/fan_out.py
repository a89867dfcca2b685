"""`fan_out`: a join repeats the values that a SUM or AVG adds up, or the keys that a COUNT counts."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from evo.checks.query import CheckedQuery, SqlWarning
from evo.checks.repeats import has_several_rows, held_to_one_value, key_refs, links_to, repeats
from evo.graph.describe import clip
from evo.sql.analysis import Select
from evo.sql.datatypes import type_kind
from evo.sql.references import Input, Ref, ref_of, value_refs
from evo.sql.write import written
from evo.text.identifiers import words

MAX_TERMS = 16
_LABELS = {"name", "title", "label"}
_LINEAR = (exp.Paren, exp.Neg, exp.Cast, exp.Round, exp.Coalesce, exp.Case, exp.If)


class Repeat(NamedTuple):
    """An input that has several rows for one value of the columns that it is joined on."""

    input: Input
    keys: list[Ref]
    node: str


def fan_out(query: CheckedQuery) -> Iterator[SqlWarning]:
    for select in query.analysis.selects:
        if len(select.inputs) < 2:
            continue
        for call in select.aggregates:
            if isinstance(call, exp.Sum | exp.Avg) and not isinstance(call.this, exp.Distinct):
                yield from _of_sum(query, select, call)
            elif isinstance(call, exp.Count) and call.this and not isinstance(call.this, exp.Distinct):
                yield from _of_count(query, select, call)


def _of_sum(query: CheckedQuery, select: Select, call: exp.Expr) -> Iterator[SqlWarning]:
    # The average of a difference, such as a delay, is meant for each joined row.
    terms = _terms(query, call.this) if isinstance(call, exp.Sum) else [_inputs(call.this)]
    if found := next(filter(None, (_repeat(query, select, inputs) for inputs in terms)), None):
        rows, names = _described(query, found)
        message = (
            f"{clip(written(call, query.dialect), 120)} counts a value once for each matching row of {rows}, "
            f"which has several rows per {names}. Aggregate {rows} by {names} before joining it, or test "
            "it with EXISTS if it only filters."
        )
        yield SqlWarning(message, found.node)


def _of_count(query: CheckedQuery, select: Select, call: exp.Expr) -> Iterator[SqlWarning]:
    counted = value_refs(call.this)
    if len(counted) != 1 or not (key := counted[0]).stored or query.graph.key_of(key.stored.table) != (key.stored,):
        return
    if _counts_for_one_row(select, key) or not (found := _repeat(query, select, frozenset([key.input]))):
        return
    if repeats(query, select, [key]) is not False:
        table = query.as_read(key.stored).table
        rows, names = _described(query, found)
        message = (
            f"{clip(written(call, query.dialect), 120)} counts a row of {table} once for each matching "
            f"row of {rows}, which has several rows per {names}. To count each once, write "
            f"COUNT(DISTINCT {key.name}). To count the joined rows, write COUNT(*)."
        )
        yield SqlWarning(message, found.node)


def _counts_for_one_row(select: Select, key: Ref) -> bool:
    """Whether each group is about one row of the key's table, so that only its matches can be what is counted."""
    held = held_to_one_value(select)
    pairs = [pair for join in select.joins for pair in join.pairs if key in pair]
    equal = {key, *(ref for pair in pairs for ref in pair)}
    is_named = any(ref.input is key.input and not _LABELS.isdisjoint(words(ref.name)) for ref in held)
    return is_named or not held.isdisjoint(equal)


def _described(query: CheckedQuery, found: Repeat) -> tuple[str, str]:
    table = found.input.stored or f"the subquery of {query.as_read(found.keys[0].origins[0]).table}"
    return str(table), ", ".join(key.name for key in found.keys)


def _inputs(value: exp.Expr) -> frozenset[Input | None]:
    return frozenset(ref.input for ref in value_refs(value))


def _terms(query: CheckedQuery, value: exp.Expr) -> list[frozenset[Input | None]]:
    """The inputs behind each term of a value, once it is multiplied out. The sum of `a - b` adds up each of them."""
    if isinstance(value, exp.Add | exp.Sub) and all(_may_be_a_number(query, ref) for ref in value_refs(value)):
        terms = [*_terms(query, value.this), *_terms(query, value.expression)]
    elif isinstance(value, exp.Mul):
        terms = [one | other for one in _terms(query, value.this) for other in _terms(query, value.expression)]
    elif isinstance(value, exp.Div):
        terms = [one | _inputs(value.expression) for one in _terms(query, value.this)]
    elif isinstance(value, _LINEAR) and len(parts := _valued_parts(value)) == 1:
        terms = _terms(query, parts[0])
    else:
        terms = [_inputs(value)]
    return list(dict.fromkeys(terms))[:MAX_TERMS]


def _valued_parts(value: exp.Expr) -> list[exp.Expr]:
    decides = isinstance(value, exp.Case | exp.If)
    return [part for part in value.iter_expressions() if value_refs(part) and not (decides and part is value.this)]


def _may_be_a_number(query: CheckedQuery, ref: Ref) -> bool:
    kinds = (type_kind(query.graph.type_of(column), query.dialect) for column in ref.origins)
    return not any(kind in ("date", "timestamp", "text") for kind in kinds)


def _repeat(query: CheckedQuery, select: Select, sources: frozenset[Input | None]) -> Repeat | None:
    """Walk out from the inputs that a value comes from, until only joins that multiply rows are left."""
    reached = [input for input in select.inputs if input in sources]
    if not reached or len(reached) < len(sources):
        return None
    identity = [key_refs(query, input) for input in reached]
    while True:
        links: dict[Input, list[Ref]] = {}
        for near in reached:
            for far, pairs in links_to(select, near).items():
                if far not in reached:
                    links.setdefault(far, []).extend(ref for _, ref in pairs)
        found = {input: _multiplies(query, select, input, keys, identity) for input, keys in links.items()}
        if all(found.values()):
            return next(iter(found.values()), None)
        reached += [input for input, repeat in found.items() if not repeat]


def _multiplies(
    query: CheckedQuery, select: Select, input: Input, link: list[Ref], identity: list[list[Ref]]
) -> Repeat | None:
    """Whether an input has several rows for one value of the columns that it is joined on.

    There may be one after all, or after a filter such as `is_current`. Only the data can tell. `identity` holds the
    key of each input that the value comes from.
    """
    keys = list(dict.fromkeys(ref for ref in link if ref.stored))
    node = _known_join(query, keys) or (_subquery_node(query, keys) if input.select else "")
    if not node or (input.select and _is_merged_on(input.select, link)):
        return None
    grouped = (ref for group in select.groups for ref in group.refs if ref.input is input)
    has_several = has_several_rows(query, select, input, list(dict.fromkeys([*link, *grouped])))
    if has_several is False or (has_several is None and not input.table):
        return None
    if _is_picked_from(select, input):
        is_repeated = all(identity) and repeats(query, select, [ref for key in identity for ref in key])
        if not is_repeated:
            return None
    return Repeat(input, keys, node)


def _known_join(query: CheckedQuery, keys: list[Ref]) -> str:
    """The id of a join that has these columns on a side with many rows, or nothing."""
    columns = {ref.origins[0] for ref in keys}
    for edge in query.graph.edges_at.get(keys[0].origins[0].table, ()) if keys else ():
        many, one = zip(*edge.pairs)
        sides = {"many_to_one": [many], "many_to_many": [many, one]}.get(edge.cardinality, [])
        if columns in map(set, sides):
            return edge.relation.id
    return ""


def _subquery_node(query: CheckedQuery, keys: list[Ref]) -> str:
    """A subquery can repeat even a table's key, so its column stands in for a join."""
    term = query.graph.column_terms.get(keys[0].origins[0]) if keys else None
    return term.id if term else ""


def _is_merged_on(subquery: Select, keys: list[Ref]) -> bool:
    """Whether a subquery is grouped by no more than these columns of it, which spares asking the source."""
    merged_by = subquery.groups or (subquery.outputs if subquery.distinct and not subquery.has_star else ())
    joined = {ref_of(key.stands_for) for key in keys} - {None}
    return bool(merged_by) and all(ref_of(each.tree) in joined for each in merged_by)


def _is_picked_from(select: Select, input: Input) -> bool:
    """Whether the input's rows are also chosen by those of another, as the latest before some date would be."""
    across = (test for test in select.conditions if input in test.depends_on and len(test.depends_on) > 1)
    return select.is_partly_read or not all(_is_plain_join(test.tree, select) for test in across)


def _is_plain_join(test: exp.Expr, select: Select) -> bool:
    sides = map(ref_of, test.iter_expressions())
    return isinstance(test, exp.EQ) and all(ref and ref.input in select.inputs for ref in sides)
