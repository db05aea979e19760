from __future__ import annotations

import itertools
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, cast

from numpy.typing import ArrayLike

from taut._arrays import BodyArrays, RayHits, body_arrays, ray_hits
from taut._connection import Connection, FilePath
from taut._errors import Error, raise_if_set
from taut._messages import Fields, build, convert, mask_of
from taut._objects import Body, Constraint, Group, Shape, Vector
from taut._recording import Recording
from taut._requests import Batches, Queries, rays_query, step_request
from taut._uploads import upload_if_large
from taut._watch import Watch
from taut.v1 import (
    command_pb2,
    draw_pb2,
    group_pb2,
    query_pb2,
    read_pb2,
    shape_pb2,
    step_pb2,
    transfer_pb2,
    watch_pb2,
    world_pb2,
    world_service_pb2,
)

if TYPE_CHECKING:
    from taut._client import Client


def _id_named(noun: str, name: str, objects: Iterable[Any]) -> int:
    ids = [int(item.id) for item in objects if item.name == name]
    if not ids:
        raise Error("NOT_FOUND", f"no {noun} is named {name!r}")
    if len(ids) > 1:
        raise ValueError(f"{name!r} is the name of {noun} {ids[0]} and of {noun} {ids[1]}")
    return ids[0]


@dataclass(frozen=True)
class World:
    """A world on a server. Keyword arguments are the fields of the API's messages."""

    client: Client = field(repr=False)
    name: str

    @property
    def info(self) -> world_pb2.World:
        return cast(world_pb2.World, self._call(world_service_pb2.GetWorldRequest).world)

    @property
    def tick(self) -> int:
        return self.info.version.tick

    @property
    def hash(self) -> int:
        return self.info.version.hash

    def add_shape(self, **fields: Any) -> Shape:
        shape = build(shape_pb2.Shape, **fields)
        upload_if_large(self._connection, self.name, shape)
        return Shape(self, *self.apply({"create_shape": shape}))

    def add_sphere(self, radius: float) -> Shape:
        return self.add_shape(sphere={"radius": radius})

    def add_box(self, half_extents: Vector) -> Shape:
        return self.add_shape(box={"half_extents": half_extents})

    def add_capsule(self, radius: float, half_height: float) -> Shape:
        return self.add_shape(capsule={"radius": radius, "half_height": half_height})

    def add_body(
        self,
        shape: Shape | int | None,
        position: Vector = (0, 0, 0),
        *,
        motion: Literal["dynamic", "kinematic", "static"] = "dynamic",
        mass: float | None = None,
        **fields: Any,
    ) -> Body:
        body = {"shape": shape, "position": position, "motion": motion, "mass": mass, **fields}
        return Body(self, *self.apply({"create_body": body}))

    def add_constraint(
        self, parent: Body | int | None, child: Body | int | None, **fields: Any
    ) -> Constraint:
        """None is the fixed world. A keyword names the kind: ball_socket={"anchor": (0, 2, 0)}."""
        constraint = {"body_a": parent, "body_b": child, **fields}
        return Constraint(self, *self.apply({"create_constraint": constraint}))

    def add_group(self, name: str = "", **quality: Any) -> Group:
        return Group(self, *self.apply({"create_group": {"name": name, **quality}}))

    def body(self, id: int | str) -> Body:
        """A name is looked up now, among all of the world's bodies."""
        if isinstance(id, str):
            pages = self.client.pages(read_pb2.ListBodiesRequest(world=self.name))
            id = _id_named("body", id, (info.body for page in pages for info in page.bodies))
        return Body(self, id)

    def constraint(self, id: int | str) -> Constraint:
        if isinstance(id, str):
            pages = self.client.pages(read_pb2.ListConstraintsRequest(world=self.name))
            id = _id_named("constraint", id, (item for page in pages for item in page.constraints))
        return Constraint(self, id)

    def group(self, id: int) -> Group:
        return Group(self, id)

    def bodies(self) -> list[Body]:
        pages = self.client.pages(read_pb2.ListBodiesRequest(world=self.name))
        return [Body(self, info.body.id) for page in pages for info in page.bodies]

    def body_arrays(self) -> BodyArrays:
        """Every body's state. A real-time world replies after its next tick."""
        return body_arrays(self.step(0, report="full").changes)

    def set_poses(
        self, ids: ArrayLike, positions: ArrayLike, rotations: ArrayLike | None = None
    ) -> None:
        self.apply({"set_poses": {"ids": ids, "positions": positions, "rotations": rotations}})

    def set_velocities(
        self, ids: ArrayLike, linear: ArrayLike | None, angular: ArrayLike | None = None
    ) -> None:
        """What is left out becomes 0."""
        velocities = {"linear_velocities": linear, "angular_velocities": angular}
        self.apply({"set_velocities": {"ids": ids, **velocities}})

    def apply_impulses(
        self,
        ids: ArrayLike,
        impulses: ArrayLike | None,
        *,
        points: ArrayLike | None = None,
        angular: ArrayLike | None = None,
    ) -> None:
        loads = {"impulses": impulses, "points": points, "angular_impulses": angular}
        self.apply({"apply_impulses": {"ids": ids, **loads}})

    def raised_rigs(self) -> list[group_pb2.RaisedRig]:
        """Which rigs the tolerance raised in the latest tick, why, and at what cost."""
        pages = self.client.pages(read_pb2.ListRaisedRigsRequest(world=self.name))
        return [rig for page in pages for rig in page.rigs]

    def apply(self, *commands: Fields | command_pb2.Command, **batch: Any) -> list[int]:
        """Applies all of the commands or none. Returns the ids of what they created."""
        result = self.step(
            0, batches=[{"commands": commands, **batch}], report="events_only"
        ).results[0]
        raise_if_set(result.error)
        return list(result.created_ids)

    def step(
        self,
        ticks: int | None = None,
        *,
        batches: Batches = (),
        queries: Queries = (),
        **fields: Any,
    ) -> step_pb2.StepResponse:
        """One exchange. A batch or a query that fails raises nothing: its result has the error.

        It runs one tick unless given `ticks` or `until_tick`. A real-time world takes 0 ticks, and
        replies after its next.
        """
        request = step_request(self.name, ticks, {"batches": batches, "queries": queries, **fields})
        return cast(step_pb2.StepResponse, self.client.call(request))

    def query(self, **query: Any) -> query_pb2.Answer:
        answer = self._call(query_pb2.QueryRequest, queries=[query]).answers[0]
        raise_if_set(answer.error)
        return cast(query_pb2.Answer, answer)

    def ray(
        self, origin: Vector, direction: Vector, max_distance: float, **query: Any
    ) -> query_pb2.Hit | None:
        ray = {"origin": origin, "direction": direction, "max_distance": max_distance}
        return next(iter(self.query(ray=ray, **query).hits), None)

    def rays(
        self, origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike, **query: Any
    ) -> RayHits:
        """Each of the three has a row for each ray, or is one for all."""
        return ray_hits(self.query(rays=rays_query(origins, directions, max_distance), **query))

    def draw(self, **fields: Any) -> draw_pb2.DrawResponse:
        return cast(draw_pb2.DrawResponse, self._call(draw_pb2.DrawRequest, **fields))

    def watch(
        self,
        *,
        rate: float = 0,
        interest: Fields | watch_pb2.Interest | None = None,
        patience: float = 60,
    ) -> Iterator[watch_pb2.WatchWorldResponse]:
        """Whole snapshots, from a full state as of this call until the world is deleted.

        If its stream breaks, it tries for `patience` seconds to go on from where it was.
        """
        snapshots = self._snapshots(Watch(self.name, rate, interest, patience))
        return itertools.chain(list(itertools.islice(snapshots, 1)), snapshots)

    def update(self, *, if_hold: str = "", **fields: Any) -> None:
        """Changes the fields that are given: clock="real_time", settings={"gravity": (0, 0, 0)}."""
        kind = world_service_pb2.UpdateWorldRequest
        paths = list(mask_of(kind.DESCRIPTOR, fields))
        changes = {"update_mask": {"paths": paths}, **fields} if paths else {}
        self._call(kind, if_hold=if_hold, **changes)

    def rewind(self, tick: int) -> None:
        self.step(0, rewind={"tick": tick}, report="events_only")

    def save(self, *, history: bool = False) -> bytes:
        request = transfer_pb2.SaveWorldRequest(world=self.name, history=history)
        parts = self._connection.receive("SaveWorld", request, self.name)
        return b"".join(part.data for part in parts)

    def fork(self, name: str, **fields: Any) -> World:
        self._call(transfer_pb2.ForkWorldRequest, new_world=name, **fields)
        return self.client._adopt(name)

    def record(self, path: FilePath) -> Recording:
        return Recording(self._connection, self.name, path)

    def delete(self) -> None:
        self._call(world_service_pb2.DeleteWorldRequest)

    @property
    def _connection(self) -> Connection:
        return self.client._connection

    def _snapshots(self, watch: Watch) -> Iterator[watch_pb2.WatchWorldResponse]:
        while True:
            try:
                parts = self._connection.receive("WatchWorld", watch.request(), self.name)
                yield from (whole for part in parts if (whole := watch.add(part)) is not None)
                return
            except Error as error:
                time.sleep(watch.pause_after(error))

    def _call(self, kind: Any, **fields: Any) -> Any:
        return self.client.call(convert(kind, {"world": self.name, **fields}, self.name))
