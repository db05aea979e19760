from typing import NamedTuple

from taut.v1 import body_pb2, changes_pb2


class Vec3(NamedTuple):
    x: float
    y: float
    z: float


class Quat(NamedTuple):
    x: float
    y: float
    z: float
    w: float


class BodyState(NamedTuple):
    position: Vec3
    rotation: Quat
    linear_velocity: Vec3
    angular_velocity: Vec3
    awake: bool


def body_states(changes: changes_pb2.Changes) -> dict[int, BodyState]:
    """Unpacks the bodies of a step's or a snapshot's changes, by id."""
    packed = changes.bodies
    return {
        body: BodyState(
            Vec3(*packed.positions[3 * i : 3 * i + 3]),
            Quat(*packed.rotations[4 * i : 4 * i + 4]),
            Vec3(*packed.linear_velocities[3 * i : 3 * i + 3]),
            Vec3(*packed.angular_velocities[3 * i : 3 * i + 3]),
            packed.activities[i] == body_pb2.ACTIVITY_AWAKE,
        )
        for i, body in enumerate(packed.ids)
    }


def state_of(info: body_pb2.BodyInfo) -> BodyState:
    body = info.body
    p, q, v, w = body.position, body.rotation, body.linear_velocity, body.angular_velocity
    return BodyState(
        Vec3(p.x, p.y, p.z),
        Quat(q.x, q.y, q.z, q.w),
        Vec3(v.x, v.y, v.z),
        Vec3(w.x, w.y, w.z),
        info.activity == body_pb2.ACTIVITY_AWAKE,
    )
