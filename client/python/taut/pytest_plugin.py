"""Fixtures that give a test a server of its own, and keep its worlds' recordings if it fails."""

import hashlib
import re
import shlex
import shutil
import tempfile
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest
from google.protobuf.text_format import MessageToString

from taut import Client, Error, PrivateServer, Recording, World
from taut.v1 import step_pb2

_MOST_NAME_LENGTH = 100
_MOST_RECORDINGS = 32  # at once; each has a thread, and a server takes 256
_MOST_REFUSALS = 20
_MOST_BATCH_LENGTH = 400


@dataclass
class _Evidence:
    """What a test has done, for its report."""

    recordings: list[Recording] = field(default_factory=list)
    running: deque[Recording] = field(default_factory=deque)
    problems: list[str] = field(default_factory=list)
    refusals: deque[str] = field(default_factory=lambda: deque(maxlen=_MOST_REFUSALS))

    def add(self, recording: Recording) -> None:
        """The first few worlds stay recorded, since forks tend to come from them."""
        self.recordings.append(recording)
        self.running.append(recording)
        if len(self.running) > _MOST_RECORDINGS:
            oldest = self.running[_MOST_RECORDINGS // 2]
            self.problems.append(f"{oldest.path.name} ends early, as later worlds took its place")
            self.end(oldest)

    def end(self, recording: Recording) -> None:
        self.running.remove(recording)
        try:
            recording.close()
        except (Error, OSError) as error:
            self.problems.append(f"{recording.path.name} ends early: {error}")

    def end_all(self) -> None:
        while self.running:
            self.end(self.running[0])

    def note_step(self, request: step_pb2.StepRequest, reply: step_pb2.StepResponse) -> None:
        place = f"{request.world}, by tick {reply.version.tick}"
        for batch, result in zip(request.batches, reply.results):
            if result.HasField("error"):
                text = MessageToString(batch, as_one_line=True)[:_MOST_BATCH_LENGTH]
                self.refusals.append(f"{place}: {result.error.message}\n  {text}")
        for dropped in reply.changes.dropped_batches:
            stamp = f"batch {dropped.sequence} from {dropped.source!r} for tick {dropped.tick}"
            self.refusals.append(f"{place}: {stamp}: {dropped.error.message}")


_EVIDENCE = pytest.StashKey[_Evidence]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--taut-recordings",
        default="taut-recordings",
        metavar="DIRECTORY",
        help="where the worlds of a failed test are kept; default: %(default)s",
    )


@pytest.fixture
def taut_server() -> Iterator[PrivateServer]:
    """A tautd for this test alone."""
    with PrivateServer() as server:
        yield server


@pytest.fixture
def taut_client(taut_server: PrivateServer, request: pytest.FixtureRequest) -> Iterator[Client]:
    """A client that records every world that it creates, loads or forks."""
    evidence = request.node.stash[_EVIDENCE] = _Evidence()
    # The recorder has a connection of its own, since the test may close the client's.
    with (
        tempfile.TemporaryDirectory(prefix="taut-") as scratch,
        taut_server.connect() as recorder,
        taut_server.connect() as client,
    ):

        def record(world: World) -> None:
            path = Path(scratch, f"{len(evidence.recordings) + 1}-{world.name}.rec")
            evidence.add(recorder.world(world.name).record(path))

        client._on_new_world = record
        client._on_step = evidence.note_step
        yield client
        evidence.end_all()
        del request.node.stash[_EVIDENCE]


@pytest.fixture
def taut_world(taut_client: Client) -> World:
    """An empty world with a manual clock."""
    return taut_client.create_world("test")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    evidence = item.stash.get(_EVIDENCE, None)
    if not report.failed or evidence is None:
        return
    if evidence.refusals:
        report.sections.append(("Taut batches that were refused", "\n".join(evidence.refusals)))
    if not evidence.recordings:
        return
    evidence.end_all()
    lines = list(evidence.problems)
    directory = (
        item.config.invocation_params.dir
        / item.config.getoption("taut_recordings")
        / _folder_of(item)
    )
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for recording in evidence.recordings:
            lines.append(f"taut view {shlex.quote(str(shutil.copy(recording.path, directory)))}")
    except OSError as error:
        lines.append(f"cannot keep the recordings: {error}")
    report.sections.append(("Taut recordings", "\n".join(lines)))


def _folder_of(item: pytest.Item) -> str:
    """A test's parameters may hold any text, and tests in two files may share a name."""
    digest = hashlib.sha256(item.nodeid.encode(errors="replace")).hexdigest()[:8]
    return re.sub(r"[^A-Za-z0-9_]+", "-", item.name)[:_MOST_NAME_LENGTH].strip("-") + "-" + digest
