"""Handles to what a world holds. Each is only an id, so every read asks the server."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from google.protobuf.message import Message

from taut._messages import Fields, mask_of
from taut._states import BodyState, Quat, Vec3, state_of
from taut.v1 import body_pb2, constraint_pb2, constraint_state_pb2, group_pb2, read_pb2, vehicle_pb2

if TYPE_CHECKING:
    from taut._world import World

Vector = Sequence[float]


@dataclass(frozen=True)
class _Handle:
    world: World
    id: int

    def id_for(self, noun: str, world: object | None) -> int:
        own = type(self).__name__.lower()
        if own != noun:
            raise ValueError(f"must be a {noun}, but is a {own}")
        if world not in (None, self.world.name):
            raise ValueError(f"is of the world {self.world.name!r}; give its .id if that is meant")
        return self.id

    def _read(self, request: Any) -> Any:
        return self.world.client.call(request(world=self.world.name, id=self.id))

    def _command(self, name: str, **fields: Any) -> None:
        self.world.apply({name: {"id": self.id, **fields}})

    def _update(self, noun: str, kind: type[Message], fields: Fields) -> None:
        if paths := list(mask_of(kind.DESCRIPTOR, fields)):
            update = {noun: {**fields, "id": self.id}, "update_mask": {"paths": paths}}
            self.world.apply({f"update_{noun}": update})


class Shape(_Handle):
    def delete(self) -> None:
        self._command("delete_shape")


class Body(_Handle):
    @property
    def info(self) -> body_pb2.BodyInfo:
        return cast(body_pb2.BodyInfo, self._read(read_pb2.GetBodyRequest).body)

    @property
    def name(self) -> str:
        return self.info.body.name

    @property
    def state(self) -> BodyState:
        return state_of(self.info)

    @property
    def position(self) -> Vec3:
        return self.state.position

    @property
    def rotation(self) -> Quat:
        return self.state.rotation

    @property
    def linear_velocity(self) -> Vec3:
        return self.state.linear_velocity

    @property
    def angular_velocity(self) -> Vec3:
        return self.state.angular_velocity

    def apply_force(
        self,
        force: Vector = (0, 0, 0),
        *,
        point: Vector | None = None,
        torque: Vector | None = None,
    ) -> None:
        """Pushes it throughout the next tick."""
        self._command("apply_force", force=force, point=point, torque=torque)

    def apply_impulse(
        self,
        impulse: Vector = (0, 0, 0),
        *,
        point: Vector | None = None,
        angular: Vector | None = None,
    ) -> None:
        self._command("apply_impulse", impulse=impulse, point=point, angular_impulse=angular)

    def set_velocity(self, linear: Vector, angular: Vector | None = None) -> None:
        """Without `angular` it keeps its spin."""
        spin = self.angular_velocity if angular is None else angular
        self._command("set_velocity", linear_velocity=linear, angular_velocity=spin)

    def teleport(self, position: Vector, rotation: Vector | None = None) -> None:
        """Without `rotation` it keeps its own."""
        turn = self.rotation if rotation is None else rotation
        self._command("teleport", position=position, rotation=turn)

    @property
    def vehicle_state(self) -> vehicle_pb2.VehicleState:
        return self.info.vehicle_state

    def drive(self, **controls: float) -> None:
        """Takes throttle, steering, brake, handbrake and gear. They hold until the next call."""
        self._command("set_vehicle_input", **controls)

    def shed(self, children: Sequence[int] = ()) -> None:
        """Breaks off these children of its compound, or all of them."""
        self._command("shed_children", children=children)

    def update(self, **fields: Any) -> None:
        """Changes the fields that are given. None returns one to its default."""
        self._update("body", body_pb2.Body, fields)

    def delete(self) -> None:
        self._command("delete_body")


class Constraint(_Handle):
    @property
    def definition(self) -> constraint_pb2.Constraint:
        return cast(constraint_pb2.Constraint, self._read(read_pb2.GetConstraintRequest).constraint)

    @property
    def state(self) -> constraint_state_pb2.ConstraintState:
        state = self._read(read_pb2.GetConstraintRequest).state
        return cast(constraint_state_pb2.ConstraintState, state)

    def update(self, **fields: Any) -> None:
        """Changes the fields that are given, at any depth: hinge={"servo": {"target": 0}}."""
        self._update("constraint", constraint_pb2.Constraint, fields)

    def delete(self) -> None:
        self._command("delete_constraint")


class Group(_Handle):
    @property
    def definition(self) -> group_pb2.Group:
        return cast(group_pb2.Group, self._read(read_pb2.GetGroupRequest).group)

    @property
    def state(self) -> group_pb2.GroupState:
        return cast(group_pb2.GroupState, self._read(read_pb2.GetGroupRequest).state)

    def update(self, **fields: Any) -> None:
        self._update("group", group_pb2.Group, fields)

    def delete(self) -> None:
        self._command("delete_group")
