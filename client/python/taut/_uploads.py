"""Sends large shapes ahead, in parts, so that the request that uses them stays small."""

from collections.abc import Iterator

from taut._connection import Connection
from taut.v1 import scene_pb2, shape_pb2, upload_pb2

_LARGE_BYTES = 1 << 20
_PART_NUMBERS = 1 << 18
_LONG_LISTS = ("coordinates", "indices", "heights", "holes", "triangle_materials")


def parts_of(shape: shape_pb2.Shape) -> Iterator[upload_pb2.UploadShapeRequest]:
    kind = "mesh" if shape.HasField("mesh") else "height_field"
    first = upload_pb2.UploadShapeRequest(part=shape)
    first.part.ClearField("id")
    whole = getattr(first.part, kind)
    if kind == "mesh" and not whole.coordinates:
        whole.coordinates.extend(value for v in whole.vertices for value in (v.x, v.y, v.z))
        whole.ClearField("vertices")
    lists = {name: list(getattr(whole, name)) for name in _LONG_LISTS if hasattr(whole, name)}
    for name in lists:
        whole.ClearField(name)
    yield first
    for name, numbers in lists.items():
        for start in range(0, len(numbers), _PART_NUMBERS):
            request = upload_pb2.UploadShapeRequest()
            getattr(getattr(request.part, kind), name).extend(
                numbers[start : start + _PART_NUMBERS]
            )
            yield request


def _is_large(shape: shape_pb2.Shape) -> bool:
    return shape.WhichOneof("kind") in ("mesh", "height_field") and shape.ByteSize() >= _LARGE_BYTES


def large_shapes(scene: scene_pb2.Scene) -> Iterator[shape_pb2.Shape]:
    yield from filter(_is_large, scene.shapes)
    for prefab in scene.prefabs:
        yield from large_shapes(prefab.scene)


def upload_if_large(connection: Connection, world: str, shape: shape_pb2.Shape) -> None:
    """Leaves `shape` with the upload's key in place of its geometry."""
    if _is_large(shape):
        shape.upload = connection.send("UploadShape", parts_of(shape), world).upload.key
