"""From the short spelling to the long one. Each function gives the nodes that one kind of entry stands for."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from evo.errors import suggest
from evo.ontology.codec import ShapeError, decode
from evo.ontology.names import Role, Table, make_id, part_id
from evo.ontology.nodes import FAMILIES, Cardinality, Status
from evo.ontology.short import derived
from evo.ontology.short.derived import Data, Queries

T = TypeVar("T")
Path = tuple[str | int, ...]  # The keys and positions that lead to an entry.
LISTS = tuple(name for name, family in FAMILIES.items() if family.layer == "content")
_FORMULA = re.compile(r"""[^'"]*\{[^{}'"]+\}.*""", re.DOTALL)  # Braces before any quote are no part of a string.


class Item(NamedTuple):
    family: str
    fields: Any
    path: Path


@dataclass(frozen=True, kw_only=True)
class JoinEntry:
    """An item of a column's `joins`."""

    to: str  # The column that it points at: `table.column`, or with its schema if that is another.
    and_: dict[str, str] = field(
        default_factory=dict
    )  # The further columns of a key of several, each with its partner.
    cardinality: Cardinality = "many_to_one"
    status: Status = "active"
    statement: str = ""
    matched: float | None = None  # The share of rows that found a partner.
    sampled: bool = False
    # Of its evidence, where they are not the usual ones.
    query: str = ""
    expect: dict[str, Any] | None = None


def expand(document: Data) -> list[Item]:
    """The nodes of a content file, in the long form. Raises `ShapeError` for an entry that cannot be read."""
    long = [item for name in document if name in LISTS for item in listed(document, name)]
    head = {key: value for key, value in document.items() if key not in (*derived.FILE_KEYS, *LISTS)}
    if head and "columns" not in document:
        name = next(iter(head))
        is_misplaced = "table" in document and name in derived.TABLE_KEYS
        fix = "Write it in the file that has the table's `columns`." if is_misplaced else ""
        raise ShapeError(
            f"the content layer has no list `{name}`.", fix or suggest(name, (*LISTS, *derived.SECTIONS)), name
        )
    queries = queries_of(document, table) if (table := table_of(document)) else None
    written_out = [item.get("id") for item in _section(document, "evidence", list) if isinstance(item, dict)]
    items: list[Item] = []

    def add(path: Path, nodes: Iterator[tuple[str, Data]]) -> None:
        try:
            items.extend(Item(family, fields, path) for family, fields in nodes)
        except ShapeError as error:
            raise ShapeError(error.cause, error.fix, *path, *error.path) from None

    if "columns" in document:
        if not queries:
            raise ShapeError("the file does not say whose columns these are.", "Add `table: SOURCE.TABLE`.", "columns")
        columns = _section(document, "columns", dict)
        add((), table_nodes(queries, head, columns, written_out))
        for name, entry in columns.items():
            add(("columns", name), column_nodes(queries, name, entry))
    for section, kind in derived.SQL_TERMS.items():
        for id, entry in _section(document, section, dict).items():
            add((section, id), sql_term_nodes(document, kind, id, entry, written_out))
    for section, kind in derived.RULE_LISTS.items():
        for position, entry in enumerate(_section(document, section, list)):
            add((section, position), rule_nodes(queries, kind, entry, "columns" in document))
    return items + long


def listed(document: Data, family: str) -> list[Item]:
    """The nodes of a list in the long form."""
    return [Item(family, item, (family, position)) for position, item in enumerate(_section(document, family, list))]


def table_of(entry: Data) -> Table | None:
    """The table that a file or an entry names."""
    place = {key: name for key in derived.PLACE if (name := _read(str, entry, key))}
    if not place:
        return None
    if "source" in place and "table" in place:
        return Table(place["source"], place["table"], place.get("schema", ""), place.get("catalog", ""))
    parts = place.get("table", "").split(".")
    if len(place) > 1 or not 2 <= len(parts) <= 4 or not all(parts):
        fix = "Write `table: SOURCE.TABLE` or `SOURCE.SCHEMA.TABLE`, or give `source`, `schema` and `table` apart."
        raise ShapeError("this names no table of a source.", fix, next(reversed(place)))
    return Table(parts[0], *reversed(parts[1:]))


def _table_in(document: Data, entry: Data) -> Table | None:
    """An entry's table. A bare name is a neighbour of the file's."""
    own, name = table_of(document), _read(str, entry, "table")
    if own and name and "." not in name and "source" not in entry and "schema" not in entry:
        return own._replace(name=name)
    return table_of(entry) or own


def queries_of(document: Data, table: Table) -> Queries:
    quoted = frozenset(_read(tuple[str, ...], document, "quoted") or ())
    return Queries(table, quoted, _read(str, document, "quote_with") or '"', _read(str, document, "sample") or "")


def table_nodes(
    queries: Queries, head: Data, columns: Collection[str], written_out: Collection[Any] = ()
) -> Iterator[tuple[str, Data]]:
    table = queries.table
    exists, unique = part_id(table.id, Role.COLUMNS), part_id(table.id, Role.UNIQUE)
    yield "terms", _term(table.id, "entity", table.name, head, derived.TABLE_KEYS)
    mapping = {"id": part_id(table.id, Role.TABLE), "term": table.id, **derived.place_of(table), "evidence": [exists]}
    yield "mappings", _mapping(mapping, head, ("view", "shards"))
    if exists not in written_out:
        yield "evidence", _evidence(exists, table, queries.columns(columns))
    if key := [head["key"]] if isinstance(head.get("key"), str) else list(_read(tuple[str, ...], head, "key") or ()):
        grain = {"id": part_id(table.id, Role.GRAIN), "kind": "grain", "applies_to": [table.id], "columns": key}
        yield "constraints", grain | {"statement": f"One row per {' and '.join(key)}.", "evidence": [unique]}
        if unique not in written_out:
            yield "evidence", _evidence(unique, table, queries.select(queries.refs(key)), expect={"unique": True})


def column_nodes(queries: Queries, name: str, entry: Any) -> Iterator[tuple[str, Data]]:
    entry, table = _fields(entry, "type"), queries.table
    id, exists = table.column(name).id, part_id(table.id, Role.COLUMNS)
    codes = _codes(queries, id, name, entry) if "codes" in entry or "contains" in entry else None
    yield "terms", _term(id, "dimension", name, entry, derived.COLUMN_KEYS)
    mapping = {"id": part_id(id, Role.COLUMN), "term": id, **derived.place_of(table), "column": name}
    mapping["evidence"] = [exists, codes["id"]] if codes else [exists]
    yield "mappings", _mapping(mapping, entry, ("type", "personal", "names"))
    if codes:
        yield "evidence", codes
    if unit := _read(str, entry, "unit"):
        statement = derived.unit_statement(unit)
        yield "constraints", _remark(id, "unit", "unit", statement, exists)
    if "dates_seen" in entry:
        ends = _read(tuple[str, ...], entry, "dates_seen") or ()
        if len(ends) != 2:
            raise ShapeError("expected the first date and the last.", "Write it as [FIRST, LAST].", "dates_seen")
        seen = f"{part_id(id, Role.RANGE)}.seen"
        yield "constraints", _remark(id, Role.RANGE, "values", f"Its dates start in {ends[0][:4]}.", seen)
        yield "evidence", _evidence(seen, table, queries.dates(name), observed=dict(zip(("starts", "reaches"), ends)))
    if joins := entry.get("joins"):
        for join in joins if isinstance(joins, list) else [joins]:
            try:
                yield from join_nodes(queries, name, decode(JoinEntry, _fields(join, "to")))
            except ShapeError as error:
                cause = error.located if error.path else error.cause
                raise ShapeError(cause[0].lower() + cause[1:], error.fix, "joins") from None


def join_nodes(queries: Queries, name: str, join: JoinEntry) -> Iterator[tuple[str, Data]]:
    table, (*parts, column) = queries.table, join.to.split(".")
    if len(parts) == len(table.parts) + 1 and parts[0] == table.source:
        parts = parts[1:]
    if not 1 <= len(parts) <= 3 or not all((*parts, column)):
        raise ShapeError(f"`{join.to}` names no column.", "Write TABLE.COLUMN, or SCHEMA.TABLE.COLUMN.")
    target = table._replace(**dict(zip(("name", "schema", "catalog"), reversed(parts))))
    own, other = [name, *join.and_], [column, *join.and_.values()]
    owner, end = table.column(name).id, make_id(*target.parts, *other)
    relation = {"id": f"{owner}:join.{end}", "type": "association", "from": table.id, "to": target.id}
    columns = {"from_columns": own, "to_columns": other, "cardinality": join.cardinality}
    matches = f"{owner}:matches.{end}"
    yield (
        "relations",
        relation
        | _given(statement=join.statement, join=columns, evidence=[matches], status=_unless_active(join.status)),
    )
    query = join.query or queries.match_rate(own, target, other, join.sampled)
    expect = {"min_match": derived.least_match(join.matched)} if join.expect is None else join.expect
    evidence = _evidence(matches, table, query, expect=expect, observed=join.matched)
    yield "evidence", evidence | _given(sampled=join.sampled, status=_unless_active(join.status) and "draft")


def sql_term_nodes(
    document: Data, kind: str, id: str, entry: Any, written_out: Collection[Any] = ()
) -> Iterator[tuple[str, Data]]:
    entry = _fields(entry, "formula" if isinstance(entry, str) and _FORMULA.fullmatch(entry) else "sql")
    if "filter" in entry:
        fix = f"Add a rule with `always: CONDITION` and `applies_to: [{id}]`."
        raise ShapeError("a filter is a rule of its own.", fix, "filter")
    term = _term(id, kind, id.rpartition(":")[2].rpartition(".")[2], entry, derived.SQL_TERM_KEYS)
    yield "terms", term | _mined(kind, entry)
    sql, table = _read(str, entry, "sql"), _table_in(document, entry)
    if not sql:
        if not entry.get("formula"):
            raise ShapeError("it has no `sql`.", "Add it, or a `formula` of other metrics.")
        return
    if not table:
        raise ShapeError("it does not say which table its SQL is over.", "Add `table: SOURCE.TABLE`.", "sql")
    runs = part_id(id, Role.RUNS)
    mapping = {"id": part_id(id, Role.SQL), "term": id, **derived.place_of(table), "expression": sql}
    is_checked = _read(bool, entry, "checked")
    yield "mappings", _mapping(mapping | _given(evidence=is_checked and [runs]), entry, derived.INHERITED)
    if is_checked and runs not in written_out:
        yield "evidence", _evidence(runs, table, queries_of(document, table).trial(sql)) | {"sampled": True}


def rule_nodes(queries: Queries | None, kind: str, entry: Any, has_columns: bool) -> Iterator[tuple[str, Data]]:
    id, table = _read(str, _fields(entry, "statement"), "id"), queries.table if queries else None
    if not id:
        raise ShapeError("the field `id` is missing.", "Add it.")
    rule: Data = {"id": id, "kind": kind, **_given(applies_to=derived.subject_of(id, table))}
    if always := _read(str, entry, "always") or (None if "kind" in entry else _read(str, entry, "filter")):
        rule |= {"kind": "required_filter", "filter": always, **_given(applies_to=table and [table.id])}
    if (_read(dict[str, Any], entry, "calendar") or {}).keys() - {"time_zone", "stored_in"}:
        rule.pop("applies_to", None)  # Only a zone can be one table's own.
    if select := _read(str, entry, "select"):
        if not queries:
            raise ShapeError("the file does not say which table this selects from.", "Add its `table`.", "select")
        rule["evidence"] = [f"{id}.seen"]
        yield "evidence", _evidence(f"{id}.seen", queries.table, queries.select(select), observed=entry.get("seen"))
    elif kind == "observation" and table and has_columns:
        rule["evidence"] = [part_id(table.id, Role.COLUMNS)]
    rule |= {key: value for key, value in entry.items() if key not in ("always", "select", "seen", "shown_by")}
    yield "constraints", rule | _mined(str(rule["kind"]), entry)


def _codes(queries: Queries, id: str, name: str, entry: Data) -> Data:
    """The evidence of a code list. Codes that are text may come as fields, each with how many rows had it."""
    if "codes" in entry and "contains" in entry:
        raise ShapeError("it has both `codes` and `contains`.", "Keep one.", "contains")
    key = "codes" if "codes" in entry else "contains"
    values, observed = entry[key], entry.get("seen")
    if isinstance(values, dict):
        if any(isinstance(count, str) for count in values.values()):
            fix = "List them as [a, b], and say what each means in the column's `definition`."
            raise ShapeError("what follows a code is the number of its rows.", fix, key)
        counts = {code: _read(int, values, code, key) for code in values}
        counted = {code: count for code, count in counts.items() if count is not None}
        values, observed = list(values), dict(sorted(counted.items(), key=lambda item: (-item[1], item[0])))
    elif not isinstance(values, list) and values != derived.LOCAL:
        raise ShapeError("expected a list.", "Write it as [a, b].", key)
    expect = {"runs": True} if values == derived.LOCAL else {key: values}
    query = queries.codes(_read(str, entry, "select") or queries.refs([name]))
    evidence = _evidence(part_id(id, Role.CODES), queries.table, query, expect=expect, observed=observed)
    return evidence | _given(sampled=key == "contains")


def _term(id: str, kind: str, name: str, entry: Data, own_keys: Collection[str]) -> Data:
    """`term` holds the fields whose names mean something else in the entry."""
    term = {"id": id, "kind": kind, "name": derived.default_name(name)}
    if "id" in entry:
        raise ShapeError(f"its id is `{id}`, by where it stands.", "Take `id` out.", "id")
    term |= {key: value for key, value in entry.items() if key not in own_keys}
    return term | (_read(dict[str, Any], entry, "term") or {})


def _mapping(usual: Data, entry: Data, keys: Collection[str]) -> Data:
    given = {key: entry[key] for key in keys if key in entry}
    return usual | given | (_read(dict[str, Any], entry, "mapping") or {})


def _remark(owner: str, role: str, kind: str, statement: str, evidence: str) -> Data:
    return {
        "id": part_id(owner, role),
        "kind": kind,
        "applies_to": [owner],
        "statement": statement,
        "evidence": [evidence],
    }


def _evidence(id: str, table: Table, query: str, expect: Data | None = None, observed: Any = None) -> Data:
    evidence = {
        "id": id,
        "source": table.source,
        "query": query,
        "expect": {"runs": True} if expect is None else expect,
    }
    return evidence if observed is None else evidence | {"observed": observed}


def _mined(kind: str, entry: Data) -> Data:
    shown_by = _read(tuple[str, ...], entry, "shown_by")
    return {"mined": derived.support(kind, shown_by)} if shown_by else {}


def _given(**fields: Any) -> Data:
    return {key: value for key, value in fields.items() if value}


def _unless_active(status: str) -> str:
    return "" if status == "active" else status


def _fields(entry: Any, main: str) -> Data:
    """An entry's fields. One that has only its `main` field may be written as that alone."""
    if isinstance(entry, list):
        raise ShapeError("expected fields, found a list.", "Write them as `{name: value, name: value}`.")
    return entry if isinstance(entry, dict) else _given(**{main: entry})


def _section(document: Data, name: str, shape: type) -> Any:
    section = document.get(name) or shape()
    if not isinstance(section, shape):
        cause, fix = (
            ("not a list", "Start each node with `- id:`.")
            if shape is list
            else ("not by name", "Start each entry with `NAME:`.")
        )
        raise ShapeError(f"it is {cause}.", fix, name)
    return section


def _read(wanted: type[T], fields: Data, key: str, *within: str) -> T | None:
    if fields.get(key) is None:
        return None
    try:
        return decode(wanted, fields[key])
    except ShapeError as error:
        raise ShapeError(error.cause, error.fix, *within, key) from None
