"""The client for Taut, a deterministic rigid-body physics service."""

from taut._arrays import BodyArrays, RayHits, body_arrays, ray_hits
from taut._async import AsyncClient, AsyncWorld, StepStream
from taut._client import Client
from taut._errors import Error
from taut._messages import build
from taut._objects import Body, Constraint, Group, Shape
from taut._programs import PrivateServer, load_scene
from taut._recording import Recording
from taut._states import BodyState, Quat, Vec3, body_states
from taut._world import World

__all__ = [
    "AsyncClient",
    "AsyncWorld",
    "Body",
    "BodyArrays",
    "BodyState",
    "Client",
    "Constraint",
    "Error",
    "Group",
    "PrivateServer",
    "Quat",
    "RayHits",
    "Recording",
    "Shape",
    "StepStream",
    "Vec3",
    "World",
    "body_arrays",
    "body_states",
    "build",
    "load_scene",
    "ray_hits",
]
