"""Between numpy's arrays and the API's packed lists, without a Python object for each number.

On the wire a packed list of fixed-width numbers is the same as `bytes`. So each message has a twin
whose lists are bytes, and Protobuf's own parser converts the one to the other.
"""

import functools
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, message_factory
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from numpy.typing import NDArray

_DTYPES = {
    FieldDescriptor.TYPE_DOUBLE: "<f8",
    FieldDescriptor.TYPE_FLOAT: "<f4",
    FieldDescriptor.TYPE_FIXED32: "<u4",
}


@functools.cache
def _twin_of(kind: Any) -> Any:
    name = f"taut.twins.{kind.name}"
    file = descriptor_pb2.FileDescriptorProto(name=name, package="taut.twins", syntax="proto3")
    twin = file.message_type.add(name=kind.name)
    for field in kind.fields:
        twin.field.add(
            name=field.name,
            number=field.number,
            type=descriptor_pb2.FieldDescriptorProto.TYPE_BYTES,
        )
    return message_factory.GetMessages([file])[name]


def is_packed(field: Any) -> bool:
    return field.type in _DTYPES


def extend(message: Message, field: Any, numbers: NDArray[Any]) -> None:
    """For a field that `is_packed`."""
    twin = _twin_of(message.DESCRIPTOR)()
    setattr(twin, field.name, numbers.astype(_DTYPES[field.type], casting="same_kind").tobytes())
    message.MergeFromString(twin.SerializeToString())


def arrays_of(message: Message) -> dict[str, NDArray[Any]]:
    """Each field of a message that has only packed lists, as a flat array."""
    kind: Any = message.DESCRIPTOR
    twin = _twin_of(kind).FromString(message.SerializeToString())
    return {
        field.name: (
            np.frombuffer(bytearray(getattr(twin, field.name)), _DTYPES[field.type])
            if is_packed(field)
            else _varints(getattr(twin, field.name))
        )
        for field in kind.fields
    }


def _varints(data: bytes) -> NDArray[np.uint32]:
    """Each byte has seven bits, lowest first, and a top bit that is set in all but the last."""
    octets = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(octets < 0x80)
    lengths = np.diff(ends, prepend=-1)
    numbers = octets[ends].astype(np.uint32)
    for back in range(1, int(lengths.max(initial=0))):
        longer = numbers << np.uint32(7) | octets[ends - back] & 0x7F
        numbers = np.where(lengths > back, longer, numbers)
    return numbers
