"""What a reply says of many bodies or rays, as numpy's arrays with a row for each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taut._packed import arrays_of
from taut.v1 import body_pb2, changes_pb2, query_pb2


class BodyArrays(NamedTuple):
    ids: NDArray[np.uint32]
    positions: NDArray[np.float64]
    rotations: NDArray[np.float32]
    linear_velocities: NDArray[np.float32]
    angular_velocities: NDArray[np.float32]
    awake: NDArray[np.bool_]


class RayHits(NamedTuple):
    """A ray that hit nothing has 0 in each."""

    bodies: NDArray[np.uint32]
    distances: NDArray[np.float32]
    normals: NDArray[np.float32]
    parts: NDArray[np.uint32]
    materials: NDArray[np.uint32]


def body_arrays(changes: changes_pb2.Changes) -> BodyArrays:
    """The bodies of a step's or a snapshot's changes, in order of id."""
    flat = arrays_of(changes.bodies)
    return BodyArrays(
        flat["ids"],
        flat["positions"].reshape(-1, 3),
        flat["rotations"].reshape(-1, 4),
        flat["linear_velocities"].reshape(-1, 3),
        flat["angular_velocities"].reshape(-1, 3),
        flat["activities"] == body_pb2.ACTIVITY_AWAKE,
    )


def ray_hits(answer: query_pb2.Answer) -> RayHits:
    """The answer to a `rays` query."""
    flat = arrays_of(answer.ray_hits)
    return RayHits(**flat | {"normals": flat["normals"].reshape(-1, 3)})
