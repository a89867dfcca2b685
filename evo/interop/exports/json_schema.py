"""A JSON Schema of the ontology's YAML files, for editors. It is made from the classes that read those files."""

import json
from dataclasses import MISSING, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from evo.ontology.nodes import YAML_FAMILIES, Constraint, Field, Mapping, Term
from evo.ontology.ontology import Ontology
from evo.ontology.short import derived
from evo.ontology.short.expand import JoinEntry
from evo.sources.registry import Sources
from evo.workspace.yaml_text import NEWEST_FORMAT

Schema = dict[str, Any]
_TEXT: Schema = {"type": ["string", "integer"]}
_TEXTS: Schema = {"type": "array", "items": _TEXT}
_SCALARS: dict[Any, Schema] = {
    str: _TEXT,
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": "number"},
    Any: {},
}
_DECLARED = {
    "text": {"type": "string"},
    "number": _SCALARS[float],
    "boolean": _SCALARS[bool],
    "list": {"type": "array"},
}
_VALUES: Schema = {"anyOf": [{"type": ["array", "object"]}, {"const": derived.LOCAL}]}
_HELP = {
    "table": "SOURCE.TABLE or SOURCE.SCHEMA.TABLE, or the name alone beside a `source`.",
    "key": "The columns that tell one row from another.",
    "aliases": "Other words that people use for it.",
    "definition": "What it means, for the agent.",
    "joins": "The column that it points at, as TABLE.COLUMN.",
    "codes": "All the values that it holds. Another is a warning in `evo check`. `local` keeps them out of git.",
    "contains": "Some of the values that it holds.",
    "unit": "What its numbers are in, such as cents.",
    "personal": "Its values stay out of git.",
    "sql": "SQL over the table, in the source's dialect.",
    "formula": "A metric made of others: {net_revenue} / {order_count}",
    "time": "The date that a metric is counted on.",
    "always": "A condition that every query of the table must have.",
    "statement": "What the agent reads.",
    "shown_by": "The ids of the questions whose SQL shows it.",
    "status": "Only what is active is served. What is rejected does not come back.",
}


def write(ontology: Ontology, sources: Sources) -> tuple[str, list[str]]:
    return json.dumps(_schema(list(ontology.active(Field).values())), indent=1) + "\n", []


def _schema(declared: list[Field]) -> Schema:
    """The schema of a file of any layer, with the fields that a workspace has `declared`."""
    own = {name: _properties(cls) for name, cls in YAML_FAMILIES.items()}
    for field in declared:
        for family in field.of:
            own[family][field.id] = _DECLARED[field.type] | {"description": field.description}
    term, mapping = _without(own[Term.family], "id"), own[Mapping.family]
    place = dict.fromkeys(derived.PLACE, _TEXT)
    apart = {"term": _object(term), "mapping": _object(mapping)}
    join = {"anyOf": [_TEXT, _of(JoinEntry)]}
    column = term | apart | {name: mapping[name] for name in ("type", "personal", "names")}
    column |= {"joins": {"anyOf": [join, {"type": "array", "items": join}]}, "codes": _VALUES, "contains": _VALUES}
    column |= {"seen": {}, "select": _TEXT, "unit": _TEXT, "dates_seen": _TEXTS | {"minItems": 2, "maxItems": 2}}
    sql_term = term | apart | place | {"sql": _TEXT, "checked": _SCALARS[bool], "shown_by": _TEXTS}
    rule = own[Constraint.family] | {"always": _TEXT, "select": _TEXT, "seen": {}, "shown_by": _TEXTS}
    file = term | apart | place | {name: mapping[name] for name in ("view", "shards")}
    file |= {"version": {"enum": list(range(1, NEWEST_FORMAT + 1))}, "key": {"anyOf": [_TEXT, _TEXTS]}}
    file |= {"quoted": _TEXTS, "quote_with": _TEXT, "sample": _TEXT, "columns": _by_name("column")}
    file |= {section: _by_name("sql_term") for section in derived.SQL_TERMS}
    file |= {section: _list({"$ref": "#/definitions/rule"}) for section in derived.RULE_LISTS}
    file |= {name: _list(_object(own[name], _required(cls))) for name, cls in YAML_FAMILIES.items()}
    definitions = {"column": _object(column), "sql_term": _object(sql_term), "rule": _object(rule, ["id", "statement"])}
    heading = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "A file of an evo ontology"}
    return heading | _object(file) | {"definitions": definitions}


def _of(hint: Any) -> Schema:
    origin, arguments = get_origin(hint), get_args(hint)
    if isinstance(hint, type) and is_dataclass(hint):
        return _object(_properties(hint), _required(hint))
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (Union, UnionType):
        options = [_of(option) for option in arguments if option is not NoneType]
        return options[0] if len(options) == 1 else {"anyOf": options}
    if origin is tuple:
        return {"type": "array", "items": _of(arguments[0])}
    if origin is dict:
        return {"type": "object", "additionalProperties": _of(arguments[1])}
    return _SCALARS[hint]


def _properties(cls: type) -> dict[str, Schema]:
    hints = get_type_hints(cls)
    return {field.name.rstrip("_"): _of(hints[field.name]) for field in fields(cls) if field.name != "extra"}


def _required(cls: type) -> list[str]:
    return [field.name.rstrip("_") for field in fields(cls) if field.default is field.default_factory is MISSING]


def _object(properties: dict[str, Schema], required: list[str] | None = None) -> Schema:
    described = {name: _described(name, value, name in (required or ())) for name, value in properties.items()}
    fields = {"type": "object", "properties": described, "additionalProperties": False}
    return fields | {"required": required} if required else fields


def _described(name: str, value: Schema, is_required: bool) -> Schema:
    """A field with its help. One that is not required may be left empty."""
    if not is_required and "type" in value:
        value = value | {"type": [*([value["type"]] if isinstance(value["type"], str) else value["type"]), "null"]}
    return {"description": _HELP[name]} | value if name in _HELP else value


def _without(properties: dict[str, Schema], name: str) -> dict[str, Schema]:
    return {key: value for key, value in properties.items() if key != name}


def _list(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _by_name(definition: str) -> Schema:
    entry = {"anyOf": [{"$ref": f"#/definitions/{definition}"}, {"type": ["string", "null"]}]}
    return {"type": "object", "additionalProperties": entry}
