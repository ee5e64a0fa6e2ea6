"""A tool's arguments and results as JSON, and back. What JSON has no form for is an object with a `$type`."""

import dataclasses
import math
from base64 import b64decode, b64encode
from collections import Counter, OrderedDict
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PosixPath, PurePosixPath, PureWindowsPath, WindowsPath
from typing import Any, NamedTuple
from uuid import UUID

from .errors import Unrecordable
from .tool_classes import Classes, is_named, name_of
from .tool_times import read_time, write_time

# Writes or reads a value inside another.
Inner = Callable[[Any], Any]
# JavaScript, which reads the cassettes, rounds a larger one.
LARGEST_INT = 2**53


class Kind(NamedTuple):
    write: Callable[[Any, Inner], Any]
    # Gets the class first.
    read: Callable[[Any, Any, Inner], Any]


def write_bytes(data: bytes, _: Inner) -> Any:
    """Bytes that are text are stored as text, in which secrets can be found."""
    text = data.decode(errors="replace")
    return text if text.encode() == data and "\0" not in text else {"base64": b64encode(data).decode()}


def read_bytes(kind: Any, stored: Any, _: Inner) -> Any:
    return kind(stored.encode() if isinstance(stored, str) else b64decode(stored["base64"]))


def write_entries(mapping: Any, inner: Inner) -> list[Any]:
    """An entry with a text for its key is `{key: value}`, so that a label such as `password` stays beside its value."""
    return [{key: inner(each)} if type(key) is str else [inner(key), inner(each)] for key, each in mapping.items()]


def read_entries(kind: Any, stored: list[Any], inner: Inner) -> Any:
    pairs = (next(iter(entry.items())) if isinstance(entry, dict) else entry for entry in stored)
    return kind({inner(key): inner(each) for key, each in pairs})


def read_items(kind: Any, stored: list[Any], inner: Inner) -> Any:
    return kind(map(inner, stored))


def write_fields(value: Any, inner: Inner) -> Any:
    names = [field.name for field in dataclasses.fields(value)]
    return inner({name: getattr(value, name) for name in [*names, *getattr(value, "__dict__", ())]})


def read_fields(kind: Any, stored: Any, inner: Inner) -> Any:
    value = object.__new__(kind)
    for name, each in inner(stored).items():
        object.__setattr__(value, name, each)
    return value


def write_model(model: Any, inner: Inner) -> Any:
    state = {
        "fields": vars(model),
        "unset": [name for name in vars(model) if name not in model.model_fields_set] or None,
        "extra": model.__pydantic_extra__,
        "private": model.__pydantic_private__,
    }
    return inner({name: part for name, part in state.items() if part is not None})


def read_model(kind: Any, stored: Any, inner: Inner) -> Any:
    """Validators are not run again: they may change a value twice, or refuse a redacted one."""
    state, model = inner(stored), object.__new__(kind)
    given = {*state["fields"], *state.get("extra", ())} - {*state.get("unset", ())}
    model.__setstate__(
        {
            "__dict__": state["fields"],
            "__pydantic_fields_set__": given,
            "__pydantic_extra__": state.get("extra"),
            "__pydantic_private__": state.get("private"),
        }
    )
    return model


def builtin_base(kind: type) -> Any:
    return next(each for each in kind.__mro__ if each.__module__ == "builtins")


def write_error(error: Exception, inner: Inner) -> Any:
    # Unlike `args`, these include an OSError's file names.
    args = builtin_base(type(error)).__reduce__(error)[1]
    return inner({"args": list(args), "fields": vars(error)})


def read_error(kind: Any, stored: Any, inner: Inner) -> Any:
    """The class's own `__init__` is not run, as its arguments are not known."""
    state, base = inner(stored), builtin_base(kind)
    error = base.__new__(kind, *state["args"])
    base.__init__(error, *state["args"])
    vars(error).update(state["fields"])
    return error


TEXT = Kind(lambda value, _: str(value), lambda kind, stored, _: kind(stored))
TIME = Kind(lambda value, _: write_time(value), lambda kind, stored, _: read_time(kind, stored))
ITEMS = Kind(lambda value, inner: [inner(item) for item in value], read_items)
# Sorted, as a set's order changes with the hash seed.
MEMBERS = Kind(lambda value, inner: sorted((inner(item) for item in value), key=repr), read_items)
DURATION = Kind(lambda span, _: [span.days, span.seconds, span.microseconds], lambda kind, parts, _: kind(*parts))
KINDS: dict[type, Kind] = {
    **dict.fromkeys([int, float, Decimal, UUID, PosixPath, PurePosixPath, WindowsPath, PureWindowsPath], TEXT),
    **dict.fromkeys([bytes, bytearray], Kind(write_bytes, read_bytes)),
    **dict.fromkeys([date, time, datetime], TIME),
    **dict.fromkeys([dict, OrderedDict, Counter], Kind(write_entries, read_entries)),
    **dict.fromkeys([set, frozenset], MEMBERS),
    tuple: ITEMS,
    timedelta: DURATION,
}
STANDARD = {kind.__name__: kind for kind in KINDS}

ENUM = Kind(lambda member, inner: inner(member.value), lambda kind, stored, inner: kind(inner(stored)))
NAMED_TUPLE = Kind(
    lambda value, inner: inner(value._asdict()),
    lambda kind, stored, inner: tuple.__new__(kind, [inner(stored[name]) for name in kind._fields]),
)


def kind_of_class(kind: type) -> Kind | None:
    """Only these sorts of class are ever made from a recording."""
    if is_named(kind, "freezegun", "FakeDate") or is_named(kind, "freezegun", "FakeDatetime"):
        return TIME
    if issubclass(kind, Enum):
        return ENUM
    if issubclass(kind, Exception):
        return Kind(write_error, read_error)
    if is_named(kind, "pydantic", "BaseModel") and hasattr(kind, "__pydantic_fields_set__"):
        return Kind(write_model, read_model)
    if is_named(kind, "pydantic", "AnyUrl") or is_named(kind, "pydantic", "_BaseMultiHostUrl"):
        return TEXT
    if dataclasses.is_dataclass(kind):
        return Kind(write_fields, read_fields)
    return NAMED_TUPLE if issubclass(kind, tuple) and hasattr(kind, "_fields") else None


def is_json(value: Any) -> bool:
    if type(value) is float:
        return math.isfinite(value)
    return value is None or type(value) in (str, bool) or (type(value) is int and abs(value) <= LARGEST_INT)


def write(value: Any) -> Any:
    if is_json(value):
        return value
    kind = type(value)
    if kind is list:
        return [write(item) for item in value]
    if kind is dict and all(type(key) is str and key != "$type" for key in value):
        return {key: write(each) for key, each in value.items()}
    is_standard = STANDARD.get(kind.__name__) is kind
    how = KINDS[kind] if is_standard else kind_of_class(kind)
    if not how:
        raise Unrecordable(f"it holds an instance of {name_of(kind)}, whose state cannot be read")
    return {"$type": kind.__name__ if is_standard else name_of(kind), "value": how.write(value, write)}


def read(stored: Any, classes: Classes) -> Any:
    def inner(each: Any) -> Any:
        return read(each, classes)

    if isinstance(stored, list):
        return [inner(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    if "$type" not in stored:
        return {key: inner(each) for key, each in stored.items()}
    name = stored["$type"]
    if name in STANDARD:
        return KINDS[STANDARD[name]].read(STANDARD[name], stored["value"], inner)
    kind = classes.find(name)
    if not kind:
        raise Unrecordable(
            f"replay cannot find the class {name}", "Import it before the tool runs, or name it in types"
        )
    if not (how := kind_of_class(kind)):
        raise Unrecordable(f"{name} is not a class that a recording may hold")
    return how.read(kind, stored["value"], inner)


def write_checked(value: Any, classes: Classes) -> Any:
    """As `write`, once it has seen that `read` gives the value back."""
    stored = write(value)
    copy = read(stored, classes)
    if write(copy) != stored or (isinstance(value, Exception) and str(copy) != str(value)):
        raise Unrecordable(f"a {name_of(type(value))} would not come back the same")
    return stored
