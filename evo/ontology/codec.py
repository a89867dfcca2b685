"""Plain data to frozen dataclasses and back, checked against their annotations."""

import re
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from sys import intern
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from evo.errors import EvoError, suggest

T = TypeVar("T")
Reader = Callable[[Any], Any]
_WANTED = {str: "text", bool: "true or false", int: "a whole number", float: "a number"}
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # JSON can spell one, and no file can hold it.
_WRITTEN_LAST = ("status", "mined", "rests_on", "before_round", "extra")


class ShapeError(EvoError):
    """Data of the wrong shape. `path` holds the keys and positions that lead to it."""

    def __init__(self, cause: str, fix: str, *path: str | int) -> None:
        super().__init__(cause, fix)
        self.path = path

    def __str__(self) -> str:
        return f"{self.located} {self.fix}"

    @property
    def located(self) -> str:
        keys = ".".join(str(step) for step in self.path if isinstance(step, str))
        return f"In `{keys}`: {self.cause}" if keys else self.cause


def decode(cls: type[T], data: Any) -> T:
    return _reader(cls)(data)  # type: ignore[arg-type]


def encode(value: Any) -> Any:
    """Plain data, without the fields that hold their default."""
    if type(value) in _WANTED:
        return value
    if is_dataclass(value):
        data: dict[str, Any] = {}
        for name, key, default in _layout(type(value)):  # type: ignore[arg-type]
            item = getattr(value, name)
            if item is not default and item != default:
                data[key] = item if type(item) is str else encode(item)
        extra = data.pop("extra", None)
        return data | extra if extra else data
    if isinstance(value, tuple | list):
        return [encode(item) for item in value]
    if isinstance(value, dict):
        return {str(key): encode(item) for key, item in value.items()}
    return value


def unchecked(cls: type[T], values: dict[str, Any]) -> T:
    """A record with these values as its attributes. A field that they lack has the default that the class holds.

    The constructor sets every field by a call of its own, which would be most of the time of loading an ontology.
    """
    record = object.__new__(cls)
    object.__setattr__(record, "__dict__", values)
    return record


def keys_of(cls: type) -> list[str]:
    return [key for _, key, _ in _layout(cls) if key != "extra"]


@cache
def _layout(cls: type) -> list[tuple[str, str, Any]]:
    """The attribute name, key in a file and default of each field of a dataclass, in the order of writing."""
    ordered = sorted(fields(cls), key=lambda field: field.name in _WRITTEN_LAST)
    layout = []
    for field in ordered:
        default = field.default if field.default_factory is MISSING else field.default_factory()
        layout.append((field.name, field.name.rstrip("_"), default))
    return layout


@cache
def _reader(hint: Any) -> Reader:
    """A function that checks plain data against a type annotation, and converts it."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return encode
    if isinstance(hint, type) and is_dataclass(hint):
        return _record_reader(hint)
    if origin is Literal:
        return lambda value: _choice(value, arguments)
    if origin in (Union, UnionType):
        readers = [_reader(option) for option in arguments if option is not NoneType]
        return lambda value: _first_that_fits(value, readers)
    if origin is tuple:
        read_item, is_of_text = _reader(arguments[0]), arguments[0] in (str, Any)
        return lambda value: tuple(value) if is_of_text and _is_plain_text(value) else _sequence(value, read_item)
    if origin is dict:
        return lambda value: {key: _at(key, _reader(arguments[1]), item) for key, item in _keyed(value).items()}
    return lambda value: _scalar(value, hint)


def _record_reader(cls: type) -> Reader:
    hints = get_type_hints(cls)
    known = {key: (name, _reader(hints[name])) for name, key, _ in _layout(cls) if key != "extra"}
    required = [key for _, key, default in _layout(cls) if default is MISSING]
    texts = {key: name for name, key, _ in _layout(cls) if hints[name] is str}
    make = _node_maker(cls) if "extra" in hints else lambda values: cls(**values)

    def read(data: Any) -> Any:
        values: dict[str, Any] = {}
        for key, value in _keyed(data).items():
            if key in texts and type(value) is str and value.isascii():  # Most are, and need no more of a test.
                values[texts[key]] = intern(value)  # Many nodes repeat a table's name, a type or a kind.
            elif key in known:
                if value is not None:
                    values[known[key][0]] = _at(key, known[key][1], value)
            elif "extra" in hints and all(name in data for name in required):
                values.setdefault("extra", {})[key] = encode(value)
            else:
                raise ShapeError(f"unknown field `{key}`.", suggest(key, known), key)
        for key in required:
            if data.get(key) is None:
                raise ShapeError(f"the field `{key}` is missing.", "Add it.")
        return make(values)

    return read


def _node_maker(cls: type) -> Callable[[dict[str, Any]], Any]:
    """A function that makes a node from the fields that are given."""
    factories = [(field.name, field.default_factory) for field in fields(cls) if field.default_factory is not MISSING]

    def make(values: dict[str, Any]) -> Any:
        for name, factory in factories:
            if name not in values:
                values[name] = factory()
        return unchecked(cls, values)

    return make


def _is_plain_text(items: Any) -> bool:
    """Whether this is a list of ASCII text."""
    try:
        return isinstance(items, list) and "".join(items).isascii()
    except TypeError:
        return False


def _at(step: str | int, read: Reader, value: Any) -> Any:
    """Read a nested value, and add its key or position to the path of any error."""
    try:
        return read(value)
    except ShapeError as error:
        raise ShapeError(error.cause, error.fix, step, *error.path) from None


def _keyed(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ShapeError(f"expected fields, found {_shown(value)}.", "Write them as `name: value`.")
    return value


def _sequence(value: Any, read: Reader) -> tuple[Any, ...]:
    if not isinstance(value, list | tuple):
        raise ShapeError(f"expected a list, found {_shown(value)}.", "Write it as [a, b], or one `- item` a line.")
    return tuple(_at(position, read, item) for position, item in enumerate(value))


def _choice(value: Any, options: tuple[str, ...]) -> Any:
    if value not in options:
        raise ShapeError(f"{_shown(value)} is not allowed.", suggest(str(value), options))
    return value


def _first_that_fits(value: Any, readers: list[Reader]) -> Any:
    for read in readers[:-1]:
        try:
            return read(value)
        except ShapeError:
            continue
    return readers[-1](value)


def _scalar(value: Any, wanted: type) -> Any:
    if type(value) is str and not value.isascii() and _HALF_CHARACTER.search(value):
        raise ShapeError("half of a character, such as a cut emoji, is not text.", "Remove it.")
    if type(value) is wanted or (type(value), wanted) == (int, float):
        return value
    if (type(value), wanted) == (int, str):
        return str(value)
    fix = "Put it in quotes." if wanted is str else "Correct the value."
    raise ShapeError(f"expected {_WANTED[wanted]}, found {_shown(value)}.", fix)


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return "fields"
    if isinstance(value, list):
        return "a list"
    return f"`{str(value)[:60]}`"
