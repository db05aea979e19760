"""What a watch holds, so that it can go on when its stream breaks."""

import time

from taut._errors import Error
from taut._messages import Fields, convert
from taut.v1 import watch_pb2

_PASSING = ("UNAVAILABLE", "RESOURCE_EXHAUSTED", "ABORTED")
_PAUSE_SECONDS = 0.2


class Watch:
    def __init__(
        self, world: str, rate: float, interest: Fields | watch_pb2.Interest | None, patience: float
    ) -> None:
        fields = {"world": world, "rate": rate, "interest": interest}
        self._request = convert(watch_pb2.WatchWorldRequest, fields, world)
        self._patience = patience
        self._broken_at: float | None = None
        self._parts: watch_pb2.WatchWorldResponse | None = None
        self._bodies: set[int] = set()
        self._constraints: set[int] = set()

    def request(self) -> watch_pb2.WatchWorldRequest:
        """For a new stream, which goes on from the last whole snapshot."""
        self._parts = None
        if self._request.HasField("resume") and self._request.HasField("interest"):
            self._request.resume.filtered = True
            self._request.resume.bodies[:] = self._bodies
            self._request.resume.constraints[:] = self._constraints
        return self._request

    def add(self, part: watch_pb2.WatchWorldResponse) -> watch_pb2.WatchWorldResponse | None:
        """Returns the snapshot that `part` completes."""
        if self._parts is None:
            self._parts = part
        else:
            self._parts.MergeFrom(part)
        if part.more:
            return None
        snapshot, self._parts = self._parts, None
        snapshot.more = False
        self._broken_at = None
        self._request.resume.version.CopyFrom(snapshot.version)
        if self._request.HasField("interest"):
            self._note_held(snapshot)
        return snapshot

    def pause_after(self, error: Error) -> float:
        """The seconds to wait before the next stream. Raises the error if there is to be none."""
        now = time.monotonic()
        self._broken_at = self._broken_at or now
        # A server that is coming back may not have the world yet.
        passing = error.code in _PASSING or (error.code == "NOT_FOUND" and self._broken_at < now)
        began = self._request.HasField("resume")
        if not (began and passing and now < self._broken_at + self._patience):
            raise error
        return _PAUSE_SECONDS

    def _note_held(self, snapshot: watch_pb2.WatchWorldResponse) -> None:
        changes = snapshot.changes
        if changes.full:
            self._bodies, self._constraints = set(), set()
        self._bodies.difference_update(changes.removed_bodies, snapshot.left_bodies)
        self._bodies.update(changes.bodies.ids)
        self._constraints.difference_update(changes.removed_constraints, snapshot.left_constraints)
        self._constraints.update(changes.constraints.ids)
