"""From nodes to the short spelling. An entry is used only if it expands to exactly the nodes that it stands for."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from evo.ontology.codec import ShapeError, decode, encode
from evo.ontology.names import Role, Table, part_id, root_id
from evo.ontology.nodes import Constraint, Evidence, Mapping, Node, Relation, Term, is_local_list
from evo.ontology.short import derived, expand
from evo.ontology.short.derived import Data, Queries

_SAMPLE = re.compile(r"END\) FROM \(SELECT .*? FROM (.*)\) f LEFT JOIN ")
_QUOTED = re.compile(r'(["`])([A-Za-z_]\w*)\1')
_EMPTY = {"status": "active", "applies_to": [], "evidence": [], "rests_on": []}


def fold(nodes: Iterable[Node], about: Table | None = None, long: Collection[str] = ()) -> Data:
    """A content file with these nodes. It stays `about` a table that it does not describe. Ids in `long` stay so."""
    return _Folder(list(nodes), about, long).document()


class _Folder:
    def __init__(self, nodes: list[Node], about: Table | None, long: Collection[str]) -> None:
        self._all = {node.id: node for node in nodes}
        self._long = set(long)
        self._left = {node.id: node for node in nodes if node.id not in long}  # Those that no entry stands for yet.
        self._mappings: dict[str, list[Mapping]] = defaultdict(list)
        self._joins: dict[str, list[Relation]] = defaultdict(list)
        for node in self._left.values():
            if isinstance(node, Mapping):
                self._mappings[node.term].append(node)
            elif isinstance(node, Relation) and node.join:
                self._joins[root_id(node.id)].append(node)
        self._described = next(
            (m for m in self._left.values() if isinstance(m, Mapping) and self._is_of_table(m)), None
        )
        self._table = self._described.place if self._described else about
        self._head = (_named(self._table) if self._table else {}) | _spelling(nodes)

    def document(self) -> Data:
        document = dict(self._head)
        queries = expand.queries_of(document, self._table) if self._table else None
        if self._described and queries:
            document |= self._table_entry(queries, self._described)
        for term in [node for node in self._left.values() if isinstance(node, Term)]:
            if entry := self._sql_term_entry(term):
                document.setdefault(f"{term.kind}s", {})[term.id] = entry
        for rule in [node for node in self._left.values() if isinstance(node, Constraint)]:
            if entry := self._rule_entry(queries, rule):
                document.setdefault("findings" if rule.kind == "observation" else "rules", []).append(entry)
        is_short = any(section in document for section in derived.SECTIONS)
        for node in self._all.values():
            if node.id in self._left or node.id in self._long:
                document.setdefault(node.family, []).append(encode(node))
        order = [key for key in document if key not in (*derived.SECTIONS, *expand.LISTS)] if is_short else []
        return {key: document[key] for key in (*order, *derived.SECTIONS, *expand.LISTS) if key in document}

    def _is_of_table(self, mapping: Mapping) -> bool:
        if mapping.column or mapping.id != part_id(mapping.term, Role.TABLE) or mapping.term != mapping.place.id:
            return False
        has_evidence = isinstance(self._all.get(part_id(mapping.term, Role.COLUMNS)), Evidence)
        return has_evidence and isinstance(self._left.get(mapping.term), Term)

    def _table_entry(self, queries: Queries, mapping: Mapping) -> Data:
        id = mapping.term
        exists, unique = part_id(id, Role.COLUMNS), part_id(id, Role.UNIQUE)
        columns = {name: self._column_entry(queries, name, own) for name, own in self._columns(queries, exists)}
        usual = _by_id(expand.table_nodes(queries, {}, columns))
        self._take([usual[exists]])
        head = self._term_and_mapping(usual[id], mapping, usual[mapping.id], ("view", "shards"))
        head = _apart(head, (*derived.FILE_KEYS, *derived.TABLE_KEYS, *expand.LISTS))
        grain = self._left.get(part_id(id, Role.GRAIN))
        if isinstance(grain, Constraint) and grain.columns and isinstance(self._all.get(unique), Evidence):
            implied = _by_id(expand.table_nodes(queries, {"key": list(grain.columns)}, ()))
            if self._take([implied[grain.id]]):
                self._take([implied[unique]])
                head["key"] = list(grain.columns)
        return head | {"columns": columns}

    def _columns(self, queries: Queries, exists: str) -> list[tuple[str, Mapping]]:
        """The columns that can have a line, in the order in which the table's evidence lists them."""
        found = []
        for term, mappings in self._mappings.items():
            for mapping in mappings:
                is_its_own = mapping.id == part_id(term, Role.COLUMN) and isinstance(self._left.get(term), Term)
                if is_its_own and mapping.column and term == queries.table.column(mapping.column).id:
                    found.append((mapping.column, mapping))
        listing = getattr(self._all[exists], "query", "")
        return sorted(found, key=lambda column: derived.place_in(listing, queries.refs(column[:1])))

    def _column_entry(self, queries: Queries, name: str, mapping: Mapping) -> Any:
        id = mapping.term
        parts = self._codes(queries, name, id)
        usual = _by_id(expand.column_nodes(queries, name, parts))
        if parts and not self._take([usual[part_id(id, Role.CODES)]]):
            parts, usual = {}, _by_id(expand.column_nodes(queries, name, {}))
        entry = self._term_and_mapping(usual[id], mapping, usual[mapping.id], ("type", "personal", "names"))
        entry = _apart(entry, derived.COLUMN_KEYS)
        for remark in self._remarks(id):
            if self._take(list(_by_id(expand.column_nodes(queries, name, remark)).values())[2:]):
                entry |= remark
        joins = [join for relation in self._joins.get(id, ()) if (join := self._join_entry(queries, name, relation))]
        if joins:
            entry["joins"] = joins if len(joins) > 1 else joins[0]
        entry |= parts
        return entry["type"] if entry.keys() == {"type"} else entry

    def _codes(self, queries: Queries, name: str, id: str) -> Data:
        evidence = self._left.get(part_id(id, Role.CODES))
        if not isinstance(evidence, Evidence):
            return {}
        key = "codes" if evidence.expect.codes else "contains"
        values, observed = list(getattr(evidence.expect, key)), evidence.observed
        parts: Data = {key: values} if observed is None else {key: values, "seen": observed}
        is_counted = isinstance(observed, dict) and {*map(type, observed.values())} == {int}
        if is_counted and {*map(type, values)} == {str} and sorted(values) == sorted(observed):
            parts = {key: {value: observed[value] for value in values}}
        if is_local_list(evidence):
            parts = {"contains" if evidence.sampled else "codes": derived.LOCAL}
        if evidence.query != queries.codes(queries.refs([name])):
            parts["select"] = evidence.query.removeprefix("SELECT ").rpartition(", COUNT(*) FROM ")[0]
        return parts

    def _remarks(self, id: str) -> Iterator[Data]:
        if isinstance(unit := self._left.get(part_id(id, "unit")), Constraint) and unit.statement:
            short = unit.statement.removeprefix("In ").removesuffix(".")
            yield {"unit": short if derived.unit_statement(short) == unit.statement else unit.statement}
        ends = getattr(self._left.get(f"{part_id(id, Role.RANGE)}.seen"), "observed", None)
        if isinstance(ends, dict) and [*map(type, ends.values())] == [str, str]:
            yield {"dates_seen": list(ends.values())}

    def _join_entry(self, queries: Queries, name: str, relation: Relation) -> Any:
        evidence, join = self._left.get(relation.id.replace(":join.", ":matches.", 1)), relation.join
        if not isinstance(evidence, Evidence) or not join or not join.to_columns:
            return None
        _, *parts = (unquote(part.replace("-", " ")) for part in relation.to.split("."))
        if tuple(parts[:-1]) == queries.table.parts[:-1]:
            parts = parts[-1:]
        given = {
            "to": ".".join([*parts, join.to_columns[0]]),
            "and": dict(zip(join.from_columns[1:], join.to_columns[1:])),
            "cardinality": join.cardinality,
            "status": relation.status,
            "statement": relation.statement,
            "matched": evidence.observed,
            "sampled": evidence.sampled,
        }
        with suppress(ShapeError):
            _, (_, usual) = expand.join_nodes(queries, name, decode(expand.JoinEntry, given))
            unusual = {key: value for key, value in _differences(evidence, usual).items() if key in ("query", "expect")}
            entry = decode(expand.JoinEntry, given | unusual)
            if self._take(fields for _, fields in expand.join_nodes(queries, name, entry)):
                written = encode(entry)
                return written if len(written) > 1 else entry.to
        return None

    def _sql_term_entry(self, term: Term) -> Data | None:
        mappings = [mapping for mapping in self._mappings.get(term.id, ()) if mapping.id in self._left]
        mapping = next((m for m in mappings if m.expression and m.table), None)
        if f"{term.kind}s" not in derived.SQL_TERMS or not (mapping or term.formula):
            return None
        entry: Data = {"formula": term.formula}
        if mapping:
            runs = part_id(term.id, Role.RUNS)
            entry = {} if mapping.place == self._table else _named(mapping.place)
            entry["sql"] = mapping.expression
            if mapping.evidence == (runs,) and isinstance(self._all.get(runs), Evidence):
                entry["checked"] = True
        entry |= _support(term.kind, term)
        inherited = {key: value for key, value in encode(term).items() if key in derived.INHERITED}
        usual, *others = _by_id(expand.sql_term_nodes(self._head, term.kind, term.id, entry | inherited)).values()
        self._take(others[1:])
        own = self._term_and_mapping(usual, mapping, others[0] if mapping else {}, ()) | inherited
        own = _apart(own, derived.SQL_TERM_KEYS)
        return {key: own.pop(key) for key in ("name", "aliases", "definition") if key in own} | entry | own

    def _rule_entry(self, queries: Queries | None, rule: Constraint) -> Data | None:
        entry: Data = {"id": rule.id}
        if rule.kind == "required_filter":
            entry["always"] = rule.filter
        kind, has_columns = "observation" if rule.kind == "observation" else "convention", bool(self._described)
        if queries and isinstance(seen := self._left.get(f"{rule.id}.seen"), Evidence):
            before, after = queries.select("\0").split("\0", 1)
            entry |= {"select": seen.query.removeprefix(before).removesuffix(after)}
            entry |= {} if seen.observed is None else {"seen": seen.observed}
        entry |= _support(rule.kind, rule)
        try:
            *_, (_, usual) = expand.rule_nodes(queries, kind, entry | {"kind": rule.kind}, has_columns)
            own = _differences(rule, usual)
            if rule.kind != "required_filter" and (rule.kind != kind or rule.filter):
                own = {"kind": rule.kind} | own
            entry = {key: entry.pop(key) for key in ("id", "always") if key in entry} | own | entry
            nodes = [fields for _, fields in expand.rule_nodes(queries, kind, entry, has_columns)]
        except ShapeError:
            return None
        return entry if self._take(nodes) else None

    def _term_and_mapping(self, term: Data, mapping: Mapping | None, usual: Data, keys: Collection[str]) -> Data:
        """The fields in which a term and its mapping are not the usual ones. Its `keys` stand by themselves."""
        entry = _differences(self._left.pop(term["id"]), term)
        if mapping is None:
            return {"term": entry}
        unusual = _differences(self._left.pop(mapping.id), usual)
        first = {key: unusual.pop(key) for key in keys if key in unusual and key not in mapping.extra}
        return first | {"term": entry} | ({"mapping": unusual} if unusual else {})

    def _take(self, implied: Iterable[Data]) -> bool:
        """Whether these are among the nodes that are left. If all are, they are left no more."""
        listed = list(implied)
        if any(fields["id"] not in self._left or _differences(self._left[fields["id"]], fields) for fields in listed):
            return False
        for fields in listed:
            del self._left[fields["id"]]
        return True


def _differences(node: Node, usual: Data) -> Data:
    """The fields to write over `usual` so that it is this node."""
    fields = encode(node)
    if fields == usual:
        return {}
    cleared = {key: _EMPTY.get(key) for key, value in usual.items() if key not in fields and value != _EMPTY.get(key)}
    return {key: value for key, value in fields.items() if usual.get(key) != value} | cleared


def _apart(entry: Data, taken: Collection[str]) -> Data:
    """The entry with the fields under `term` brought up into it, but for those whose names it has `taken`."""
    fields, mapping = entry.pop("term"), entry.pop("mapping", None)
    clashing = {key: fields.pop(key) for key in list(fields) if key in taken}
    return entry | fields | ({"term": clashing} if clashing else {}) | ({"mapping": mapping} if mapping else {})


def _by_id(nodes: Iterable[tuple[str, Data]]) -> dict[str, Data]:
    return {fields["id"]: fields for _, fields in nodes}


def _support(kind: str, node: Node) -> Data:
    shown_by = node.mined.shown_by if node.mined else ()
    return {"shown_by": list(shown_by)} if shown_by and encode(node.mined) == derived.support(kind, shown_by) else {}


def _named(table: Table) -> Data:
    names = (table.source, *table.parts)
    is_ambiguous = any("." in name for name in names) or (table.catalog and not table.schema)
    return derived.place_of(table) if is_ambiguous else {"table": ".".join(names)}


def _spelling(nodes: list[Node]) -> Data:
    """How the probe's queries among these nodes quote names, and read a sample."""
    queries = [node.query for node in nodes if isinstance(node, Evidence) and node.kind == "probe"]
    text = " ".join(queries)
    mark = "`" if re.search(r"(t\.|FROM )`", text) else '"'
    quoted = sorted({name for found, name in _QUOTED.findall(text) if found == mark and derived.is_plain(name)})
    sample = next((found[1] for query in queries if (found := _SAMPLE.search(query))), "")
    spelling = {"quoted": quoted, "quote_with": "" if mark == '"' else mark, "sample": sample}
    return {key: value for key, value in spelling.items() if value}
