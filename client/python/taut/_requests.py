"""The requests that the two clients make alike."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from taut._messages import Fields, convert
from taut.v1 import batch_pb2, query_pb2, step_pb2

Batches = Iterable[Fields | batch_pb2.Batch]
Queries = Iterable[Fields | query_pb2.Query]


def step_request(world: str, ticks: int | None, fields: Fields) -> step_pb2.StepRequest:
    """It runs one tick unless given `ticks` or `until_tick`."""
    if ticks is None and "until_tick" not in fields:
        ticks = 1
    return convert(step_pb2.StepRequest, {"world": world, "ticks": ticks or None, **fields}, world)


def rays_query(origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike) -> Any:
    origins = np.asarray(origins, np.float64)
    directions = np.asarray(directions, np.float32)
    if directions.ndim == 1 and origins.ndim == 2:
        directions = np.broadcast_to(directions, origins.shape)
    distances = np.atleast_1d(np.asarray(max_distance, np.float32))
    return {"origins": origins, "directions": directions, "max_distances": distances}
