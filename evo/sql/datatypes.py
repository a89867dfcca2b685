"""What a column holds, going by the type that its engine declares for it."""

from functools import cache
from typing import Literal

from sqlglot import exp
from sqlglot.errors import SqlglotError

from evo.sql.capabilities import capabilities_of

# `opaque` values cannot be sorted or counted as they are: arrays, JSON, bytes, shapes and ranges.
# `unknown` is any other type, such as a UUID, a time of day or one that the user has defined.
TypeKind = Literal["text", "integer", "number", "boolean", "date", "timestamp", "opaque", "unknown"]


def _types(names: str) -> set[exp.DType]:
    return {exp.DType[name] for name in names.split()}


# Drivers return BIGNUM and MONEY as text, and TIME has no date, so those are left out of sqlglot's own groups.
_KINDS: dict[TypeKind, set[exp.DType]] = {
    "text": exp.DataType.TEXT_TYPES | _types("BPCHAR ENUM SET"),
    "integer": (exp.DataType.INTEGER_TYPES - _types("BIT BIGNUM")) | _types("SMALLSERIAL SERIAL BIGSERIAL YEAR"),
    "number": exp.DataType.REAL_TYPES - _types("MONEY SMALLMONEY"),
    "boolean": _types("BOOLEAN"),
    "date": _types("DATE DATE32"),
    "timestamp": exp.DataType.TEMPORAL_TYPES - _types("DATE DATE32 TIME TIMETZ"),
    "opaque": exp.DataType.NESTED_TYPES
    | _types("JSON JSONB XML VARIANT SUPER VECTOR INTERVAL GEOMETRY GEOGRAPHY POINT POLYGON MULTIPOLYGON")
    | _types("BIT BINARY VARBINARY BLOB TINYBLOB MEDIUMBLOB LONGBLOB")
    | {dtype for dtype in exp.DType if dtype.name.endswith("RANGE")},
}
_VARYING_TEXT = _KINDS["text"] - _types("CHAR NCHAR BPCHAR NAME SET")


@cache
def type_kind(declared: str, dialect: str) -> TypeKind:
    """The kind of value that a column of this declared type holds."""
    dtype = _parse_type(declared, dialect)
    return next((kind for kind, dtypes in _KINDS.items() if dtype in dtypes), "unknown")


def is_varying_text(declared: str, dialect: str) -> bool:
    """Whether the type is text that a cast to text leaves as it is. A CHAR(n) loses its padding."""
    return _parse_type(declared, dialect) in _VARYING_TEXT


def has_zone(declared: str, dialect: str) -> bool:
    """Whether the type is a timestamp that stands for one instant, whatever zone it is read in."""
    return _parse_type(declared, dialect) in _types("TIMESTAMPTZ TIMESTAMPLTZ")


@cache
def _parse_type(declared: str, dialect: str) -> exp.DType:
    if declared.endswith("[]"):  # sqlglot cannot parse an array of a type that it does not know.
        return exp.DType.ARRAY
    name = declared.partition("(")[0].strip().lower()
    spelling = capabilities_of(dialect).type_aliases.get(name, declared)
    try:
        dtype = exp.DataType.build(spelling, dialect=dialect).this
    except (SqlglotError, RecursionError):
        # The arguments may be what it cannot parse, as with an odd name among a struct's fields.
        return _parse_type(name, dialect) if "(" in declared else exp.DType.UNKNOWN
    if isinstance(dtype, exp.Interval):  # One with units, as in INTERVAL DAY TO SECOND.
        return exp.DType.INTERVAL
    return dtype if isinstance(dtype, exp.DType) else exp.DType.UNKNOWN
