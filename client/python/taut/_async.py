"""The client for asyncio: what a game server's loop needs, with ids in the place of handles."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from typing import Any, cast

import grpc
from google.protobuf.message import Message
from numpy.typing import ArrayLike

from taut._arrays import RayHits, ray_hits
from taut._connection import Endpoint, default_address, method_of
from taut._errors import Error, from_call, raise_if_set
from taut._messages import Fields, build, convert
from taut._requests import rays_query, step_request
from taut._uploads import large_shapes, parts_of
from taut._watch import Watch
from taut.v1 import command_pb2, query_pb2, scene_pb2, step_pb2, watch_pb2, world_service_pb2


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as failure:
        raise from_call(failure) from None
    except grpc.aio.UsageError:
        raise Error("CANCELLED", "the client is closed") from None


class AsyncClient:
    """Takes the arguments of Client. Make it within the event loop that uses it."""

    def __init__(self, address: str | None = None, **options: Any) -> None:
        self.address = address or default_address()
        self._endpoint = Endpoint(self.address, **options)
        self._channel = self._endpoint.open_channel(grpc.aio)

    async def create_world(
        self, name: str, scene: Fields | scene_pb2.Scene | None = None, **fields: Any
    ) -> AsyncWorld:
        request = build(world_service_pb2.CreateWorldRequest, world=name, scene=scene, **fields)
        for shape in large_shapes(request.scene):
            with _refusals():
                reply = await self._start("stream_unary", "UploadShape", name, parts_of(shape))
            shape.upload = reply.upload.key
        await self.call(request)
        return AsyncWorld(self, name)

    def world(self, name: str) -> AsyncWorld:
        """A handle, whether or not there is such a world."""
        return AsyncWorld(self, name)

    async def call(self, request: Message) -> Any:
        """Makes any unary call of the API, from its request in taut.v1."""
        world = getattr(request, "world", "")
        with _refusals():
            return await self._start("unary_unary", method_of(request), world, request)

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def _start(self, form: str, method: str, world: str, *arguments: Any) -> Any:
        with _refusals():
            return self._endpoint.start(self._channel, form, method, world, *arguments)


@dataclass(frozen=True)
class AsyncWorld:
    """Each method is as that of World."""

    client: AsyncClient = field(repr=False)
    name: str

    async def apply(self, *commands: Fields | command_pb2.Command, **batch: Any) -> list[int]:
        reply = await self.step(0, batches=[{"commands": commands, **batch}], report="events_only")
        raise_if_set(reply.results[0].error)
        return list(reply.results[0].created_ids)

    async def step(self, ticks: int | None = None, **fields: Any) -> step_pb2.StepResponse:
        reply = await self.client.call(step_request(self.name, ticks, fields))
        return cast(step_pb2.StepResponse, reply)

    def stream(self) -> StepStream:
        return StepStream(self.name, self.client._start("stream_stream", "StepStream", self.name))

    async def query(self, **query: Any) -> query_pb2.Answer:
        fields = {"world": self.name, "queries": [query]}
        reply = await self.client.call(convert(query_pb2.QueryRequest, fields, self.name))
        raise_if_set(reply.answers[0].error)
        return cast(query_pb2.Answer, reply.answers[0])

    async def rays(
        self, origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike, **query: Any
    ) -> RayHits:
        rays = rays_query(origins, directions, max_distance)
        return ray_hits(await self.query(rays=rays, **query))

    async def watch(
        self,
        *,
        rate: float = 0,
        interest: Fields | watch_pb2.Interest | None = None,
        patience: float = 60,
    ) -> AsyncIterator[watch_pb2.WatchWorldResponse]:
        """It begins when its first snapshot is asked for."""
        watch = Watch(self.name, rate, interest, patience)
        while True:
            call = self.client._start("unary_stream", "WatchWorld", self.name, watch.request())
            try:
                with _refusals():
                    async for part in call:
                        if (snapshot := watch.add(part)) is not None:
                            yield snapshot
                return
            except Error as error:
                await asyncio.sleep(watch.pause_after(error))
            finally:
                call.cancel()

    async def delete(self) -> None:
        await self.client.call(world_service_pb2.DeleteWorldRequest(world=self.name))


class StepStream:
    """Exchanges with one world on one call. Each reply has what changed since the one before.

    Replies come in the order of the requests. One task may send while another receives.
    """

    def __init__(self, world: str, call: Any) -> None:
        self._world = world
        self._call = call

    async def send(self, ticks: int | None = None, **fields: Any) -> None:
        """Takes the arguments of `step`, and does not wait for the reply."""
        request = step_pb2.StepStreamRequest(step=step_request(self._world, ticks, fields))
        try:
            await self._call.write(request)
        except (grpc.RpcError, asyncio.InvalidStateError):
            raise await self._end() from None

    async def receive(self) -> step_pb2.StepResponse:
        with _refusals():
            reply = await self._call.read()
        if reply is grpc.aio.EOF:
            raise await self._end()
        return cast(step_pb2.StepResponse, reply.step)

    async def step(self, ticks: int | None = None, **fields: Any) -> step_pb2.StepResponse:
        await self.send(ticks, **fields)
        return await self.receive()

    def close(self) -> None:
        """A request whose reply has not come may or may not have run."""
        self._call.cancel()

    async def __aenter__(self) -> StepStream:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    async def _end(self) -> Error:
        return Error((await self._call.code()).name, await self._call.details())
