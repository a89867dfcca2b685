"""The schema layer, enforced: one rule a function."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

from evo.errors import suggest
from evo.ontology.calendar_fields import calendar_faults
from evo.ontology.codec import keys_of
from evo.ontology.defaults import CHECK_PREFIX, DEFAULTS, MANIFEST_LIMIT, SETTINGS, default_setting
from evo.ontology.nodes import (
    FORMULA_PART,
    Calendar,
    Constraint,
    Description,
    Evidence,
    Field,
    Mapping,
    Node,
    Relation,
    RelationType,
    SavedQuery,
    Setting,
    Skill,
    Term,
)
from evo.ontology.ontology import Ontology
from evo.ontology.shards import names_of
from evo.ontology.short.derived import COLUMN_KEYS, SECTIONS
from evo.ontology.skill_rules import skill_faults

_TYPES: dict[str, tuple[type, ...]] = {"text": (str,), "number": (int, float), "boolean": (bool,), "list": (list,)}
_BUILT_IN_TOOLS = [node.id for node in DEFAULTS if isinstance(node, Description)]
# A saved query that is called `remember` or `explain` takes that tool's place, since stored workspaces may have one.
_RESERVED = {*_BUILT_IN_TOOLS, "answer"} - {"remember", "explain"}
_READ_ONLY_ON = {
    "everywhere": "required_filter",
    "via": "required_filter",
    "take": "not_additive",
    "valid": "history",
    "calendar": "convention",
}
_SHORT_KEYS = {"terms": (*COLUMN_KEYS, *SECTIONS, "sql", "key", "table"), "constraints": ("always", "shown_by")}


class Problem(NamedTuple):
    node: Node
    field: str
    cause: str
    fix: str
    missing: str = ""  # The id that it refers to, if no node has that.


def problems(ontology: Ontology, sources: Collection[str], since: Ontology | None = None) -> Iterator[Problem]:
    """`since` is an ontology that has none. A node that is as it was there is not looked at again by itself."""
    nodes = _changed(ontology, since) if since else ontology.nodes.values()
    for node in nodes:
        source = getattr(node, "source", "")
        if source and source not in sources:
            fix = f"{suggest(source, sources)} Or add it with `evo init`."
            yield Problem(node, "source", f"`{node.id}` names the source `{source}`, which evo.yaml lacks.", fix)
    for node_rule in (_declared_fields, _references, _completeness, _shards, _skills):
        yield from node_rule(ontology, nodes)
    yield from _relations(ontology)
    if any(map(_may_close_a_cycle, nodes)):
        yield from _cycles(ontology)
    for rule in (_fields_of_a_kind, _calendars, _tool_layer):
        yield from rule(ontology)


def _changed(ontology: Ontology, since: Ontology) -> Collection[Node]:
    """The nodes that are new or changed, or all if a change may have broken others."""
    nodes, earlier = ontology.nodes, since.nodes
    changed = [node for key, node in nodes.items() if earlier.get(key) is not node]
    is_same_family = all(type(earlier.get(node.key, node)) is type(node) for node in changed)
    has_same_schema = not any(node.layer == "schema" for node in changed)
    has_lost_none = len(nodes) == len(earlier) + sum(node.key not in earlier for node in changed)
    return changed if has_lost_none and is_same_family and has_same_schema else nodes.values()


def _declared_fields(ontology: Ontology, nodes: Iterable[Node]) -> Iterator[Problem]:
    declared = ontology.active(Field)
    for node in (node for node in nodes if node.extra):
        allowed = {name: field for name, field in declared.items() if node.family in field.of}
        for name, value in node.extra.items():
            if name not in allowed:
                known = [*keys_of(type(node)), *allowed, *_SHORT_KEYS.get(node.family, ())]
                fix = f"{suggest(name, known)} Or declare it in ontology/schema/."
                if value is None:
                    fix = f"Between braces a comma ends a value, so put text that has one in quotes. {fix}"
                yield Problem(node, name, f"`{node.id}` has the unknown field `{name}`.", fix)
            elif type(value) not in _TYPES[allowed[name].type]:
                cause = f"`{name}` of `{node.id}` must be of type {allowed[name].type}."
                yield Problem(node, name, cause, "Correct the value, or the type in ontology/schema/.")


def _references(ontology: Ontology, nodes: Iterable[Node]) -> Iterator[Problem]:
    for node in nodes:
        for name, target, families in node.references():
            found = ontology.get(target)
            if found is None or found.family not in families:
                cause = f"`{node.id}` refers to `{target}`, which is not among the {' or '.join(families)}."
                known = (other.id for other in ontology if other.family in families)
                yield Problem(node, name, cause, f"{suggest(target, known)} Or remove the reference.", target)


def _relations(ontology: Ontology) -> Iterator[Problem]:
    types = ontology.active(RelationType)
    for node in ontology.all(Relation).values():
        if node.type not in types:
            fix = f"{suggest(node.type, types)} Or declare it in ontology/schema/."
            yield Problem(node, "type", f"`{node.id}` has the unknown relation type `{node.type}`.", fix)
            continue
        declared = types[node.type]
        for end, id, kinds in (("from", node.from_, declared.from_kinds), ("to", node.to, declared.to_kinds)):
            if kinds and isinstance(term := ontology.get(id), Term) and term.kind not in kinds:
                cause = f"`{node.id}` links the {term.kind} `{id}`, which `{node.type}` does not allow."
                yield Problem(node, end, cause, f"Link a term of kind {' or '.join(kinds)}.")
        if node.join and not 0 < len(node.join.from_columns) == len(node.join.to_columns):
            yield Problem(node, "join", f"The columns of `{node.id}` do not pair up.", "List as many on each side.")


def _may_close_a_cycle(node: Node) -> bool:
    return isinstance(node, Relation) or (isinstance(node, Term) and bool(node.formula))


def _cycles(ontology: Ontology) -> Iterator[Problem]:
    acyclic = {id for id, declared in ontology.active(RelationType).items() if declared.acyclic}
    graphs: dict[str, dict[tuple[str, str], Node]] = {}
    for node in ontology.all(Relation).values():
        if node.type in acyclic and node.status != "rejected":
            graphs.setdefault(node.type, {})[node.from_, node.to] = node
    for term in ontology.all(Term).values():
        for part in FORMULA_PART.findall(term.formula) if term.formula else ():
            graphs.setdefault("formula", {})[term.id, part] = term
    for name, edges in graphs.items():
        sorter: TopologicalSorter[str] = TopologicalSorter()
        for start, end in edges:
            sorter.add(end, start)
        try:
            sorter.prepare()
        except CycleError as error:
            cycle = error.args[1]
            last = edges[list(pairwise(cycle))[-1]]
            yield Problem(last, "id", f"There is a {name} cycle: {' -> '.join(cycle)}.", "Remove one of its links.")


def _completeness(ontology: Ontology, nodes: Iterable[Node]) -> Iterator[Problem]:
    for node in nodes:
        lacks = ""
        match node:
            case Node(id=""):
                lacks = "an `id`"
            case Mapping() if not node.table and not node.document:
                lacks = "`table` or `document`"
            case Mapping() if node.column and node.expression:
                lacks = "just one of `column` and `expression`"
            case Constraint() if not node.applies_to and not node.source and not node.calendar:
                lacks = "`applies_to` or `source`"
            case Constraint(kind="required_filter" | "join_condition", filter=""):
                lacks = "a `filter`"
            case Constraint(kind="join_condition") if not node.applies_to or not node.joined_to:
                lacks = "the two sides of the join, as `applies_to` and `joined_to`"
            case Constraint(kind="right_table") if not node.applies_to or not node.instead_of:
                lacks = "the table to read as `applies_to`, and its copies as `instead_of`"
            case Constraint(kind="not_additive", columns=()):
                lacks = "the `columns` that it must not be added across"
            case Constraint(kind="history") if not node.applies_to or not node.columns or len(node.valid) != 2:
                lacks = "its table as `applies_to`, its key as `columns`, and `valid: [FROM, UNTIL]`"
            case Evidence(kind="example", question=""):
                lacks = "a `question`"
        if lacks:
            yield Problem(node, "id", f"`{node.id}` is incomplete.", f"Give it {lacks}.")


def _fields_of_a_kind(ontology: Ontology) -> Iterator[Problem]:
    """A field that changes numbers must not stand where nothing reads it."""
    for rule in ontology.all(Constraint).values():
        for name, kind in _READ_ONLY_ON.items():
            if getattr(rule, name) and rule.kind != kind:
                yield Problem(rule, name, f"`{name}` means nothing on a {rule.kind}.", f"Use `kind: {kind}`.")
        if rule.take and len(rule.columns) > 1:
            fix = "Keep its date, and write a second rule for the other columns."
            yield Problem(rule, "take", f"`{rule.id}` takes the {rule.take} over several columns.", fix)
        if rule.per and rule.take not in ("last", "first"):
            yield Problem(rule, "per", f"`per` of `{rule.id}` picks no date.", "Use `take: last` or `take: first`.")


def _calendars(ontology: Ontology) -> Iterator[Problem]:
    for rule in ontology.all(Constraint).values():
        if rule.calendar and rule.applies_to and replace(rule.calendar, time_zone="", stored_in="") != Calendar():
            fix = "Keep `time_zone` and `stored_in` here, and put the rest in a calendar without `applies_to`."
            yield Problem(rule, "calendar", f"`{rule.id}` gives some terms a calendar of their own.", fix)
        if rule.calendar:
            for cause, fix in calendar_faults(rule.calendar):
                yield Problem(rule, "calendar", f"In the calendar of `{rule.id}`, {cause}", fix)


def _shards(ontology: Ontology, nodes: Iterable[Node]) -> Iterator[Problem]:
    for mapping in nodes:
        if not isinstance(mapping, Mapping) or not mapping.shards:
            continue
        try:
            is_readable = bool(names_of(mapping.shards))
        except ValueError:
            is_readable = False
        if not is_readable:
            fix = 'Write them as in `{pattern: "events_{YYYYMMDD}", spans: [20240301..20240330]}`.'
            yield Problem(mapping, "shards", f"The shards of `{mapping.id}` cannot be read.", fix)


def _skills(ontology: Ontology, nodes: Iterable[Node]) -> Iterator[Problem]:
    for skill in nodes:
        if isinstance(skill, Skill):
            yield from (Problem(skill, *fault) for fault in skill_faults(skill, _BUILT_IN_TOOLS))


def _tool_layer(ontology: Ontology) -> Iterator[Problem]:
    for setting in ontology.all(Setting).values():
        if setting.id not in SETTINGS and not setting.id.startswith(CHECK_PREFIX):
            yield Problem(setting, "id", f"There is no setting `{setting.id}`.", suggest(setting.id, SETTINGS))
            continue
        switch = isinstance(default_setting(setting.id), bool)
        if switch != isinstance(setting.value, bool) or not 0 <= setting.value <= 100:
            fix = "Use true or false." if switch else "Use a number from 0 to 100."
            yield Problem(setting, "value", f"`{setting.id}` cannot be {setting.value}.", fix)
    for text in ontology.all(Description).values():
        if text.id not in _BUILT_IN_TOOLS:
            yield Problem(text, "id", f"There is no built-in tool `{text.id}`.", suggest(text.id, _BUILT_IN_TOOLS))
        elif len(text.text) > MANIFEST_LIMIT:
            yield Problem(text, "text", f"`{text.id}` is over {MANIFEST_LIMIT:,} characters.", "Shorten it.")
    for query in ontology.all(SavedQuery).values():
        if query.id in _RESERVED or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,47}", query.id):
            fix = "Use up to 48 letters, digits and underscores, and no built-in tool's name."
            yield Problem(query, "id", f"`{query.id}` cannot name a tool.", fix)
