"""The channel, and calls by their names in the service."""

import ipaddress
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import symbol_database
from google.protobuf.message import Message

from taut._errors import Error, from_call
from taut.v1 import world_service_pb2

FilePath = str | os.PathLike[str]

_SERVICE = world_service_pb2.DESCRIPTOR.services_by_name["WorldService"]
_HEADER_VALUE = re.compile(r"[!-~]{1,512}")
_OPTIONS = [
    ("grpc.max_receive_message_length", -1),  # a step's reply is as large as what moved
    ("grpc.enable_http_proxy", 0),  # or http_proxy would divert even loopback
    # A server that is silent during a call is pinged after 20 s, and dropped after as long again.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),  # what later releases of gRPC go by
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2000),
]


def _is_local(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or address.startswith("unix:")


@dataclass(frozen=True, repr=False)
class Endpoint:
    """A server, and how to talk to it. The fields are the arguments of Client."""

    address: str
    token: str | None = None
    tls: bool = False
    ca_file: FilePath | None = None
    certificate_file: FilePath | None = None
    key_file: FilePath | None = None
    insecure: bool = False
    timeout: float | None = None

    def open_channel(self, library: Any) -> Any:
        """`library` is grpc or grpc.aio."""
        if (self.certificate_file is None) != (self.key_file is None):
            raise ValueError("a client's certificate and its key go together")
        if self.token is not None and not _HEADER_VALUE.fullmatch(self.token):
            raise ValueError("a token is one word of up to 512 ASCII characters")
        files = (self.ca_file, self.key_file, self.certificate_file)
        if (self.tls or any(files)) and not self.address.startswith("unix:"):
            pems = [None if path is None else Path(path).read_bytes() for path in files]
            credentials = grpc.ssl_channel_credentials(*pems)
            return library.secure_channel(self.address, credentials, _OPTIONS)
        if self.token is None or self.insecure or _is_local(self.address):
            return library.insecure_channel(self.address, _OPTIONS)
        raise ValueError(f"the token would travel to {self.address} in the clear; use TLS")

    def start(self, channel: Any, form: str, method: str, world: str, *arguments: Any) -> Any:
        reply: Any = symbol_database.Default().GetSymbol(
            _SERVICE.methods_by_name[method].output_type.full_name
        )
        start = getattr(channel, form)(
            f"/{_SERVICE.full_name}/{method}",
            request_serializer=lambda request: request.SerializeToString(),
            response_deserializer=reply.FromString,
        )
        headers = [] if self.token is None else [("authorization", f"Bearer {self.token}")]
        # What cannot be a header is no world's name either, and the server will say so.
        headers += [("taut-world", world)] if _HEADER_VALUE.fullmatch(world) else []
        timeout = None if form.endswith("stream") else self.timeout
        return start(*arguments, metadata=tuple(headers), timeout=timeout)


def default_address() -> str:
    return os.environ.get("TAUT_SERVER") or "127.0.0.1:8288"


def method_of(request: Message) -> str:
    """A unary call is named after its request."""
    return type(request).__name__.removesuffix("Request")


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._channel = endpoint.open_channel(grpc)
        self._closed = False

    def close(self) -> None:
        self._closed = True
        self._channel.close()

    def call(self, request: Message, world: str = "") -> Any:
        world = world or getattr(request, "world", "")
        return self._start("unary_unary", method_of(request), request, world)

    def send(self, method: str, requests: Iterable[Message], world: str) -> Any:
        return self._start("stream_unary", method, iter(requests), world)

    def receive(self, method: str, request: Message, world: str) -> "Stream":
        """On the wire, one request is the same as a stream that closes after it."""
        return Stream(self._start("unary_stream", method, request, world))

    def _start(self, form: str, method: str, argument: Any, world: str) -> Any:
        if self._closed:
            raise Error("CANCELLED", "the client is closed")
        try:
            return self._endpoint.start(self._channel, form, method, world, argument)
        except grpc.RpcError as failure:
            raise from_call(failure) from None


class Stream:
    def __init__(self, call: Any) -> None:
        self._call = call

    def cancel(self) -> None:
        self._call.cancel()

    def __iter__(self) -> Iterator[Any]:
        try:
            yield from self._call
        except grpc.RpcError as failure:
            raise from_call(failure) from None
        finally:
            self.cancel()
