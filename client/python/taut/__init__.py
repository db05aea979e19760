"""The client for Taut, a deterministic rigid-body physics service."""

from taut._client import Client
from taut._errors import Error
from taut._messages import build
from taut._objects import Body, Constraint, Group, Shape
from taut._programs import PrivateServer, load_scene
from taut._recording import Recording
from taut._states import BodyState, Quat, Vec3, body_states
from taut._world import World

__all__ = [
    "Body",
    "BodyState",
    "Client",
    "Constraint",
    "Error",
    "Group",
    "PrivateServer",
    "Quat",
    "Recording",
    "Shape",
    "Vec3",
    "World",
    "body_states",
    "build",
    "load_scene",
]
