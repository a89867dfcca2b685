"""A model's edits: the schema that they are asked in, and how they become a `Patch` that evidence backs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import is_dataclass, replace
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from sqlglot import exp

from evo.errors import EvoError, QueryError, UnreachableError, nearest, suggest
from evo.evidence.joins import measure_join
from evo.evidence.trial import mapping_trial
from evo.graph.served import Served
from evo.ontology.codec import ShapeError, decode, encode, keys_of
from evo.ontology.nodes import (
    DECLARABLE,
    FAMILIES,
    PROVENANCE,
    Constraint,
    Evidence,
    Expect,
    Field,
    Layer,
    Mapping,
    Node,
    Relation,
    Skill,
    Term,
    is_example,
)
from evo.ontology.ontology import Ontology
from evo.ontology.patch import Edit, Patch, with_fields
from evo.privacy.disclosure import publishable_error
from evo.privacy.leaks import Privacy
from evo.sql.parse import parse_query
from evo.sql.write import quote_table
from evo.text.words import stems
from evo.workspace.yaml_text import dump_item

Refused = list[tuple[str, str]]  # Each id, and why.
MAX_FAULTS = 30
_SCALARS = {str: "string", bool: "boolean", int: "integer", float: "number"}
_SET_BY_EVO = ("observed", "sampled", "personal", *PROVENANCE)
# Examples come from accepted SQL alone, and passages and their quotes from the probe.
# What no prompt explains, such as a calendar or how far a filter reaches, is left to people and imports.
_NOT_ASKED: dict[type, tuple[str, ...]] = {
    Evidence: ("kind", "question"),
    Expect: ("quote",),
    Term: ("grain", "via", "fill_nulls", "fill_periods", "metricflow"),
    Mapping: ("type", "document", "passage", "names", "view"),
    Constraint: ("everywhere", "via", "valid", "calendar"),
    Skill: ("license", "compatibility", "metadata"),
}


def edits_schema(layer: Layer) -> dict[str, Any]:
    """The JSON schema of a model's edits to one layer, with a list for each family of nodes.

    Only `id` is required, since a node that exists takes just the fields that change.
    """
    families = {name: cls for name, cls in FAMILIES.items() if cls.layer == layer}
    lists = {name: {"type": "array", "items": _schema(cls) | {"required": ["id"]}} for name, cls in families.items()}
    return {"type": "object", "properties": lists, "additionalProperties": False}


def _schema(hint: Any) -> dict[str, Any]:
    """The JSON schema of a type annotation."""
    origin, arguments = get_origin(hint), [argument for argument in get_args(hint) if argument is not NoneType]
    if isinstance(hint, type) and is_dataclass(hint):
        hints = {name.rstrip("_"): value for name, value in get_type_hints(hint).items()}
        fields = {
            key: _schema(hints[key]) for key in keys_of(hint) if key not in (*_SET_BY_EVO, *_NOT_ASKED.get(hint, ()))
        }
        return {"type": "object", "properties": fields, "additionalProperties": False}
    if origin is Literal:
        return {"type": "string", "enum": arguments}
    if origin is tuple:
        return {"type": "array", "items": _schema(arguments[0])}
    if hint is Any:
        return {"anyOf": [_schema(str), _schema(float)]}
    if origin:  # A union.
        options = [_schema(argument) for argument in arguments]
        return options[0] if len(options) == 1 else {"anyOf": options}
    return {"type": _SCALARS[hint]}


def read_patch(
    data: dict[str, Any], served: Served, layer: Layer, examples: Sequence[Node] = ()
) -> tuple[Patch, Refused]:
    """The patch that a model's reply describes, with evidence added, and the nodes that had to be left out.

    A fault costs only its own node. All faults are collected, since a model gets few chances to repair them.
    """
    ontology, refused = served.revision.ontology, Refused()

    @contextmanager
    def refusing_on_error(id: str) -> Iterator[None]:
        try:
            yield
        except UnreachableError:
            raise
        except EvoError as error:
            refused.append((id, str(error)))

    given: dict[str, Node] = {}
    for family, cls in FAMILIES.items():
        for fields in data.get(family) or ():
            with refusing_on_error(fields["id"]):
                given[fields["id"]] = _read(cls, fields, given, ontology)
    for id, mined in _rivals(given, served).items():
        refused.append((id, f"The team's SQL defines this word already, as `{mined}`. Explain that term instead."))
        given = {key: node for key, node in given.items() if id not in (key, getattr(node, "term", ""))}
    edits = Patch.put(ontology, given.values())
    for id, column in Privacy(served.revision, served.sources).local_leaks(edits, served.graph.local_lists).items():
        refused.append((id, f"It holds a value of `{column}`, whose values stay out of git."))
        given = {key: node for key, node in given.items() if id not in (key, getattr(node, "term", ""))}
    nodes, gone = list(examples), []
    for node in sorted(given.values(), key=lambda node: isinstance(node, Term)):  # A term rests on its mappings.
        if node != ontology.all(type(node)).get(node.id):
            with refusing_on_error(node.id):
                nodes += _with_evidence(node, nodes, served)
    for id in data.get("remove", ()):
        with refusing_on_error(id):
            gone.append(_node_to_remove(id, ontology, layer))
    return Patch.join([Patch.put(ontology, nodes), Patch.remove(gone)]), refused


def repair(refused: Refused) -> EvoError:
    """The error that asks a model to send its edits again without these faults."""
    faults = "\n".join(f"`{id}`: {why}" for id, why in refused[:MAX_FAULTS])
    return EvoError(f"{faults}\nThe rest is sound.", "Send it all again, with these mended or left out.")


def _read(cls: type[Node], fields: dict[str, Any], earlier: dict[str, Node], ontology: Ontology) -> Node:
    id = fields["id"]
    if cls is Field:
        _refuse_built_in(id)
    known = earlier.get(id) or ontology.nodes.get((cls.layer, id)) or ontology.all(cls).get(id)
    if known and not isinstance(known, cls):
        raise EvoError(f"That id is taken by one of the {known.family}.", f"Give the one in {cls.family} another.")
    try:
        return with_fields(known, fields) if known else decode(cls, fields)
    except ShapeError as error:
        near = nearest(id, ontology.all(cls))
        meant = f"Or did you mean {' or '.join(near)}?" if near and not known else ""
        raise EvoError(f"In {'this' if known else 'a new'} node, {error}", meant) from None


def _rivals(given: dict[str, Node], served: Served) -> dict[str, str]:
    """By id, each new term with SQL that goes by a name of a mined term, with that term's id.

    The miner leaves out a word that somebody else has defined, so a model's guess would replace the team's own SQL.
    """
    terms = (term for term in served.graph.terms.values() if term.mined)
    mined = {stems(name): term.id for term in terms for name in (term.name, *term.aliases)}
    mapped = {node.term for node in given.values() if isinstance(node, Mapping) and node.expression}
    rivals = {}
    for id, node in given.items():
        if not isinstance(node, Term) or not (node.formula or id in mapped) or served.revision.ontology.get(id):
            continue
        if shared := mined.keys() & map(stems, (node.name, *node.aliases)):
            rivals[id] = mined[min(shared)]
    return rivals


def _node_to_remove(id: str, ontology: Ontology, layer: Layer) -> Node:
    if (layer, id) not in ontology.nodes:
        raise EvoError("It is not there to remove.", suggest(id, (key[1] for key in ontology.nodes if key[0] == layer)))
    if isinstance(ontology.nodes[layer, id], Field):
        _refuse_built_in(id)
    return ontology.nodes[layer, id]


def _refuse_built_in(field: str) -> None:
    """A declared field takes the place of the built-in one, so it would switch the team's rules off or on."""
    if field in DECLARABLE:
        raise EvoError(f"`{field}` is the name of a built-in field.", "Leave it to a person.")


def _with_evidence(node: Node, others: list[Node], served: Served) -> list[Node]:
    """The node and any new evidence for it. Raises `EvoError` if nothing can back it.

    A mapping is backed by running it, a join by measuring it, and a rule by the examples that come with it.
    """
    old = served.revision.ontology.nodes.get(node.key)
    if isinstance(node, Relation) and node.join:
        return _measured(node, served)
    if isinstance(node, Mapping) and node.table and (not old or "expression" in Edit(old, node).fields):
        return _with_trial(node, served)
    if old or not isinstance(node, Term | Mapping | Constraint | Relation) or node.evidence:
        return [node]
    if isinstance(node, Term):
        if node.formula or node.members or any(isinstance(m, Mapping) and m.term == node.id for m in others):
            return [node]
        raise EvoError("No sound mapping backs it.", "Give it one.")
    if examples := [other.id for other in others if is_example(other)]:
        return [replace(node, evidence=tuple(examples[:3]))]
    raise EvoError("Nothing backs it.", "Give it `evidence`: the ids of queries that show it.")


def _with_trial(mapping: Mapping, served: Served) -> list[Node]:
    """The mapping, citing its trial as evidence, and that evidence.

    A condition must also hold for some row of the whole table, since one with a guessed code runs as well as any.
    """
    source, table = served.sources[served.source_name(mapping.source)], served.graph.table_of(mapping)
    if mapping.expression:
        stored = served.revision.ontology.all(Mapping).values()
        held_back = [m for m in stored if m.term in served.graph.held_back and served.graph.table_of(m) == table]
        for other in (*served.graph.mappings_at.get(table, ()), *held_back):
            if other.term != mapping.term and other.expression.split() == mapping.expression.split():
                raise EvoError(f"The term `{other.term}` has this SQL already.", "Use that term.")
    trial = mapping_trial(mapping, table, source.catalog)
    if _is_condition(parse_query(trial.query, source.dialect).selects[0].unnest()):
        matching = f"SELECT 1 FROM {quote_table(table, source.dialect)} WHERE {mapping.expression}\nLIMIT 1"
        try:
            rows = source.query(matching).rows
        except QueryError as error:
            cause = publishable_error(error, matching, source, Privacy(served.revision, served.sources))
            raise QueryError(f"Its SQL does not run on {table}: {cause}", error.fix) from None
        if not rows:
            raise EvoError("No row matches it.", "Check how the values are spelled.")
    evidence = trial.as_evidence(mapping.id)
    cited = tuple(dict.fromkeys([*mapping.evidence, evidence.id]))
    return [replace(mapping, schema=table.schema, catalog=table.catalog, evidence=cited), evidence]


def _is_condition(selected: exp.Expr) -> bool:
    return isinstance(selected, exp.Predicate | exp.Connector | exp.Not) and not selected.find(exp.AggFunc)


def _measured(relation: Relation, served: Served) -> list[Node]:
    edge = served.graph.edge(relation)
    if edge is None or edge.from_table.source != edge.to_table.source:
        raise EvoError("It does not link two tables of one source.", "Use the tables' ids.")
    source = served.sources[edge.from_table.source]
    nodes = measure_join(source, edge.from_table, edge.from_columns, edge.to_table, edge.to_columns)
    if not nodes:
        raise EvoError("It matches no rows.", "Leave it out.")
    return nodes


def as_yaml(nodes: Sequence[Node]) -> str:
    """Nodes as a prompt shows them."""
    lines = []
    for family in FAMILIES:
        members = [node for node in nodes if node.family == family]
        if members:
            lines.append(f"{family}:")
        for node in members:
            lines += dump_item({key: value for key, value in encode(node).items() if key not in _SET_BY_EVO})
    return "\n".join(lines)
