import threading
from pathlib import Path

from taut._connection import Connection, FilePath
from taut._errors import Error
from taut.v1 import transfer_pb2, world_service_pb2


class Recording:
    """Writes a world's recording to a file, on a thread of its own, until it is closed."""

    def __init__(self, connection: Connection, world: str, path: FilePath) -> None:
        self.path = Path(path)
        self._connection = connection
        self._world = world
        self._progress = threading.Condition()
        self._revision = -1  # the latest that is whole in the file
        self._ended = False
        self._failure: Exception | None = None

        request = transfer_pb2.RecordWorldRequest(world=world)
        self._stream = connection.receive("RecordWorld", request, world)
        self._thread = threading.Thread(target=self._write, daemon=True)
        self._thread.start()
        self._wait_for(0)

    def close(self) -> None:
        """Returns once the file has all that the world has done so far."""
        try:
            self._wait_for(self._latest_revision())
        finally:
            self._stream.cancel()
            self._thread.join()

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _latest_revision(self) -> int:
        try:
            request = world_service_pb2.GetWorldRequest(world=self._world)
            return int(self._connection.call(request).world.version.revision)
        except Error as error:
            if error.code != "NOT_FOUND":
                raise
            return 1 << 64  # the world is gone, so its stream ends by itself

    def _wait_for(self, revision: int) -> None:
        with self._progress:
            self._progress.wait_for(lambda: self._ended or self._revision >= revision)
            if self._failure is not None and self._revision < revision:
                raise self._failure

    def _write(self) -> None:
        try:
            parts = iter(self._stream)
            part = next(parts, None)  # so that a refusal leaves an older file as it is
            with self.path.open("wb") as file:
                while part is not None:
                    file.write(part.data)
                    file.flush()
                    if part.HasField("version"):
                        with self._progress:
                            self._revision = part.version.revision
                            self._progress.notify_all()
                    part = next(parts, None)
        except (Error, OSError) as failure:
            if not (isinstance(failure, Error) and failure.code == "CANCELLED"):
                self._failure = failure
        finally:
            with self._progress:
                self._ended = True
                self._progress.notify_all()
