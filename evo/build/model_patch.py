"""A model's edits: the schema that they are asked in, and how they become a `Patch` that evidence backs."""

from collections.abc import Iterator
from dataclasses import is_dataclass, replace
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from evo.build.joins import measure_join
from evo.errors import EvoError, suggest
from evo.ontology.codec import ShapeError, decode, encode, keys_of
from evo.ontology.model import Ontology
from evo.ontology.nodes import FAMILIES, Constraint, Evidence, Expect, Layer, Mapping, Node, Relation, Term
from evo.ontology.patch import Patch, with_fields
from evo.sources.sql import quote, quote_table
from evo.tools.served import Served
from evo.workspace.yaml_text import dump_item

_SCALARS = {str: "string", bool: "boolean", int: "integer", float: "number"}
_MEASURED = ("observed", "sampled", "personal")  # Only a run fills these in.


def edits_schema(layer: Layer) -> dict[str, Any]:
    """A list for each family. Only `id` is required, since a node that exists takes just the fields that change."""
    families = {name: cls for name, cls in FAMILIES.items() if cls.layer == layer}
    lists = {name: {"type": "array", "items": _schema(cls) | {"required": ["id"]}} for name, cls in families.items()}
    return {"type": "object", "properties": lists, "additionalProperties": False}


def _schema(hint: Any) -> dict[str, Any]:
    origin, arguments = get_origin(hint), [argument for argument in get_args(hint) if argument is not NoneType]
    if isinstance(hint, type) and is_dataclass(hint):
        hints = {name.rstrip("_"): value for name, value in get_type_hints(hint).items()}
        fields = {key: _schema(hints[key]) for key in keys_of(hint) if key not in _MEASURED}
        return {"type": "object", "properties": fields, "additionalProperties": False}
    if origin is Literal:
        return {"type": "string", "enum": arguments}
    if origin is tuple:
        return {"type": "array", "items": _schema(arguments[0])}
    options = [_schema(option) for option in (arguments if origin else [str, float] if hint is Any else [])]
    return {"type": _SCALARS[hint]} if not options else options[0] if len(options) == 1 else {"anyOf": options}


def read_nodes(data: dict[str, Any], ontology: Ontology) -> Iterator[Node]:
    for name, cls in FAMILIES.items():
        for fields in data.get(name) or ():
            try:
                known = ontology.all(cls).get(fields["id"])
                yield with_fields(known, fields) if known else decode(cls, fields)
            except ShapeError as error:
                raise EvoError(f"{name} `{fields['id']}`: {error}") from None


def removals(ids: list[str], ontology: Ontology, layer: Layer) -> Patch:
    for id in ids:
        if (layer, id) not in ontology.nodes:
            raise EvoError(
                f"There is no `{id}` to remove.", suggest(id, (k[1] for k in ontology.nodes if k[0] == layer))
            )
    return Patch.remove(ontology.nodes[layer, id] for id in ids)


def backed(nodes: list[Node], served: Served) -> Patch:
    """A new mapping is backed by running it, a join by measuring it, and a rule by the examples that come with it."""
    ontology = served.revision.ontology
    examples = tuple(node.id for node in nodes if isinstance(node, Evidence) and node.kind == "example")
    grounded = {node.term for node in nodes if isinstance(node, Mapping)}
    result: list[Node] = []
    for node in nodes:
        new = node.layer == "content" and not ontology.get(node.id)
        if isinstance(node, Relation) and node.join and node != ontology.get(node.id):
            result += _measured(node, served)
        elif not new or isinstance(node, Evidence) or getattr(node, "evidence", None):
            result.append(node)
        elif isinstance(node, Mapping) and node.table:
            result += _run_as_evidence(node, served)
        elif isinstance(node, Term) and (node.id in grounded or node.formula or node.members):
            result.append(node)
        elif isinstance(node, Constraint | Relation) and examples:
            result.append(replace(node, evidence=examples[:3]))
        else:
            fix = "Give a term a mapping. Give anything else `evidence`: the ids of queries that show it."
            raise EvoError(f"Nothing backs `{node.id}`.", fix)
    return Patch.put(ontology, result)


def _run_as_evidence(mapping: Mapping, served: Served) -> list[Node]:
    dialect = served.sources.dialect(served.source_name(mapping.source))
    table = served.graph.table_of(mapping)
    selected = (
        f"{quote(table.name, dialect)}.{quote(mapping.column, dialect)}" if mapping.column else mapping.expression
    )
    query = f"SELECT {selected or 1} FROM {quote_table(table, dialect)} LIMIT 1"
    evidence = Evidence(id=f"{mapping.id}:runs", source=mapping.source, query=query, expect=Expect(runs=True))
    return [replace(mapping, schema=table.schema, catalog=table.catalog, evidence=(evidence.id,)), evidence]


def _measured(relation: Relation, served: Served) -> list[Node]:
    edge = served.graph.edge(relation)
    if edge is None or edge.from_table.source != edge.to_table.source:
        raise EvoError(f"The join `{relation.id}` does not link two tables of one source.", "Use the tables' ids.")
    source = served.sources[edge.from_table.source]
    nodes = measure_join(source, edge.from_table, edge.from_columns, edge.to_table, edge.to_columns)
    if not nodes:
        raise EvoError(f"The join `{relation.id}` matches no rows.", "Leave it out.")
    return list(nodes)


def as_yaml(nodes: list[Node]) -> str:
    """Nodes as a prompt shows them."""
    lines = []
    for name in FAMILIES:
        members = [encode(node) for node in nodes if node.family == name]
        items = (dump_item({key: value for key, value in node.items() if key not in _MEASURED}) for node in members)
        lines += [f"{name}:", *(line for item in items for line in item)] if members else []
    return "\n".join(lines)
