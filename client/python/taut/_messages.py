"""The API's messages, from Python's own values."""

import difflib
import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol, TypeVar, cast

import numpy as np
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from taut import _packed

AnyMessage = TypeVar("AnyMessage", bound=Message)
Fields = Mapping[str, Any]

_TUPLES = ("Vec3", "Quat", "BodyPair")  # may be given as their fields' values, in order
_WHOLES = ("Vec3", "Quat", "Inertia")  # a mask does not reach into these
# Lists that may be given as rows, of this many numbers.
_ROWS = {"rotations": 4} | dict.fromkeys(
    "coordinates indices positions linear_velocities angular_velocities impulses angular_impulses "
    "points origins directions".split(),
    3,
)
_REALS = (FieldDescriptor.CPPTYPE_DOUBLE, FieldDescriptor.CPPTYPE_FLOAT)
_VERBATIM = (FieldDescriptor.CPPTYPE_BOOL, FieldDescriptor.CPPTYPE_STRING)


class Reference(Protocol):
    """A handle. Each kind of object and each world has its own ids, so most ids are ambiguous."""

    def id_for(self, noun: str, world: object | None) -> int:
        """Raises ValueError unless it is a `noun` of that world; None is any world."""


def build(kind: type[AnyMessage], /, **fields: Any) -> AnyMessage:
    """Makes any message of the API from plain values.

    A message may be a dict, a vector or a rotation a sequence, an enum its short name, and an id
    its object. None leaves a field out. A mistake is a ValueError that names the field.
    """
    return convert(kind, fields)


def convert(kind: type[AnyMessage], value: Any, world: object | None = None) -> AnyMessage:
    """Handles must be of `world`, if it is given."""
    message = kind()
    _fill(message, value, "", world)
    return message


def mask_of(kind: Any, fields: Fields, prefix: str = "") -> Iterator[str]:
    """The paths of what is given for a descriptor: 0 is set, and None restores a default."""
    for name, value in fields.items():
        inner = _find(kind, name, prefix.rstrip(".")).message_type
        if isinstance(value, Mapping) and inner and inner.name not in _WHOLES:
            yield from mask_of(inner, value, f"{prefix}{name}.")
        else:
            yield prefix + name


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping))


def _mistake(path: str, reason: str) -> ValueError:
    return ValueError(f"{path}: {reason}" if path else reason)


def _nearest(word: str, names: Iterable[str]) -> str:
    matches = difflib.get_close_matches(word, list(names), n=1, cutoff=0)
    return "".join(f"; the nearest is {name!r}" for name in matches)


def _find(kind: Descriptor, name: str, path: str) -> Any:
    if name in kind.fields_by_name:
        return kind.fields_by_name[name]
    nearest = _nearest(str(name), kind.fields_by_name)
    raise _mistake(path, f"{name!r} is not a field of {kind.name}{nearest}")


def _fill(message: Message, value: Any, path: str, world: object | None) -> None:
    kind: Any = message.DESCRIPTOR
    message.SetInParent()
    if isinstance(value, type(message)):
        message.CopyFrom(value)
        return
    if kind.name in _TUPLES and _is_list(value):
        names, items = [field.name for field in kind.fields], list(value)
        if len(items) != len(names):
            raise _mistake(path, f"must have {len(names)} numbers, ({', '.join(names)})")
        value = dict(zip(names, items))
    if not isinstance(value, Mapping):
        raise _mistake(path, f"must be a dict or a {kind.name}, but is {value!r:.60}")
    for name, given in value.items():
        field = _find(kind, name, path)
        if given is not None:
            _store(message, field, given, f"{path}.{name}".lstrip("."), world)


def _store(message: Message, field: Any, value: Any, path: str, world: object | None) -> None:
    choice = field.containing_oneof
    if choice is not None and (rival := message.WhichOneof(choice.name)):
        raise _mistake(path, f"cannot be given beside {rival}")
    target = getattr(message, field.name)
    repeated = hasattr(target, "extend")
    if repeated and not _is_list(value):
        raise _mistake(path, "must be a list")

    if field.message_type is not None and repeated:
        for place, item in enumerate(value):
            _fill(target.add(), item, f"{path}[{place}]", world)
    elif field.message_type is not None:
        _fill(target, value, path, world)
    else:
        try:
            if repeated and isinstance(value, np.ndarray) and value.dtype.kind in "iuf":
                _store_array(message, field, value)
            elif repeated:
                target.extend([_scalar(field, item, path, world) for item in _flat(field, value)])
            else:
                setattr(message, field.name, _scalar(field, value, path, world))
        except (TypeError, ValueError, OverflowError) as error:
            raise _mistake(path, str(error)) from None


def _store_array(message: Message, field: Any, array: Any) -> None:
    if array.ndim > 1 and array.shape[-1] != _ROWS.get(field.name, array.shape[-1]):
        raise ValueError(f"a row must have {_ROWS[field.name]} numbers")
    if _packed.is_packed(field):
        _packed.extend(message, field, array)
    else:
        getattr(message, field.name).extend(array.ravel().tolist())


def _flat(field: Any, items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        if field.name not in _ROWS or not _is_list(item):
            yield item
        elif len(item) == _ROWS[field.name]:
            yield from item
        else:
            raise ValueError(f"a row must have {_ROWS[field.name]} numbers")


def _noun_of(path: str) -> str:
    """An `id` is of what holds it, as in "delete_group.id". What has no other name is a body."""
    name = path.removesuffix(".id").rpartition(".")[2]
    return str(next(iter(re.findall("shape|constraint|group", name)), "body"))


def _scalar(field: Any, value: Any, path: str, world: object | None) -> Any:
    if hasattr(value, "id_for"):
        if field.cpp_type != FieldDescriptor.CPPTYPE_UINT32:
            raise ValueError("is not an id, so it cannot be a handle")
        return cast(Reference, value).id_for(_noun_of(path), world)
    if field.enum_type is not None and isinstance(value, str):
        prefix = field.enum_type.values[0].name.removesuffix("UNSPECIFIED")
        numbers = {v.name.removeprefix(prefix).lower(): v.number for v in field.enum_type.values}
        word = value.upper().removeprefix(prefix).lower()
        if word not in numbers:
            raise ValueError(f"must be one of {', '.join(list(numbers)[1:])}, but is {value!r}")
        return numbers[word]
    if field.cpp_type in _VERBATIM:
        return value
    if field.cpp_type in _REALS:
        return float(value)
    return int(value) if isinstance(value, str) else operator.index(value)
