from collections.abc import Callable, Iterator
from typing import Any

from google.protobuf.message import Message

from taut._connection import Connection, Endpoint, FilePath, default_address
from taut._messages import Fields, build
from taut._uploads import large_shapes, upload_if_large
from taut._world import World
from taut.v1 import scene_pb2, step_pb2, transfer_pb2, world_service_pb2

_PART_BYTES = 1 << 20


class Client:
    """Talks to a tautd. Any number of threads may share one. A refusal raises taut.Error."""

    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        tls: bool = False,
        ca_file: FilePath | None = None,
        certificate_file: FilePath | None = None,
        key_file: FilePath | None = None,
        insecure: bool = False,
        timeout: float | None = None,
    ) -> None:
        """`address` is HOST:PORT or unix:PATH; by default $TAUT_SERVER, or 127.0.0.1:8288.

        Any of the three files also turns TLS on. `insecure` lets a token go to another machine
        without it. `timeout` is in seconds, for each call that has a single reply.
        """
        self.address = address or default_address()
        files = (ca_file, certificate_file, key_file)
        self._connection = Connection(Endpoint(self.address, token, tls, *files, insecure, timeout))
        # For the pytest plugin.
        self._on_new_world: Callable[[World], None] | None = None
        self._on_step: Callable[[step_pb2.StepRequest, step_pb2.StepResponse], None] | None = None

    def create_world(
        self, name: str, scene: Fields | scene_pb2.Scene | None = None, **fields: Any
    ) -> World:
        """`fields` are those of CreateWorldRequest, such as clock and history_ticks."""
        request = build(world_service_pb2.CreateWorldRequest, world=name, scene=scene, **fields)
        for shape in large_shapes(request.scene):
            upload_if_large(self._connection, name, shape)
        self.call(request)
        return self._adopt(name)

    def load_world(self, name: str, save: bytes, **fields: Any) -> World:
        parts = [build(transfer_pb2.LoadWorldRequest, world=name, **fields)]
        for start in range(0, len(save), _PART_BYTES):
            parts.append(transfer_pb2.LoadWorldRequest(data=save[start : start + _PART_BYTES]))
        self._connection.send("LoadWorld", parts, name)
        return self._adopt(name)

    def world(self, name: str) -> World:
        """A handle, whether or not there is such a world."""
        return World(self, name)

    def worlds(self) -> list[World]:
        pages = self.pages(world_service_pb2.ListWorldsRequest())
        return [World(self, world.name) for page in pages for world in page.worlds]

    def call(self, request: Message) -> Any:
        """Makes any unary call of the API, from its request in taut.v1."""
        reply = self._connection.call(request)
        if self._on_step is not None and isinstance(request, step_pb2.StepRequest):
            self._on_step(request, reply)
        return reply

    def pages(self, request: Message) -> Iterator[Any]:
        """Yields each reply to a List request, to the last page."""
        following: Any = type(request)()
        following.CopyFrom(request)
        while True:
            page = self.call(following)
            yield page
            if not page.next_page_token:
                return
            following.page_token = page.next_page_token

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _adopt(self, name: str) -> World:
        world = World(self, name)
        if self._on_new_world is not None:
            self._on_new_world(world)
        return world
