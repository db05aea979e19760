"""Fixtures that give a test a server of its own, and keep its worlds' recordings if it fails."""

import hashlib
import re
import shlex
import shutil
import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from taut import Client, Error, PrivateServer, Recording, World

_MOST_NAME_LENGTH = 100
_RECORDINGS = pytest.StashKey[list[Recording]]()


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
    recordings: list[Recording] = []
    request.node.stash[_RECORDINGS] = recordings
    # The recorder has a connection of its own, since the test may close the client's.
    with (
        tempfile.TemporaryDirectory(prefix="taut-") as scratch,
        taut_server.connect() as recorder,
        taut_server.connect() as client,
    ):

        def record(world: World) -> None:
            path = Path(scratch, f"{len(recordings) + 1}-{world.name}.rec")
            recordings.append(recorder.world(world.name).record(path))

        client._on_new_world = record
        yield client
        _close(recordings)


@pytest.fixture
def taut_world(taut_client: Client) -> World:
    """An empty world with a manual clock."""
    return taut_client.create_world("test")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    recordings = item.stash.get(_RECORDINGS, [])
    if not report.failed or not recordings:
        return
    kept = list(recordings)
    lines = _close(recordings)
    directory = (
        item.config.invocation_params.dir
        / item.config.getoption("taut_recordings")
        / _folder_of(item)
    )
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for recording in kept:
            lines.append(f"taut view {shlex.quote(str(shutil.copy(recording.path, directory)))}")
    except OSError as error:
        lines.append(f"cannot keep the recordings: {error}")
    report.sections.append(("Taut recordings", "\n".join(lines)))


def _close(recordings: list[Recording]) -> list[str]:
    """Empties the list. Returns why any of them is not whole."""
    problems = []
    while recordings:
        recording = recordings.pop()
        try:
            recording.close()
        except (Error, OSError) as error:
            problems.append(f"{recording.path.name} ends early: {error}")
    return problems


def _folder_of(item: pytest.Item) -> str:
    """A test's parameters may hold any text, and tests in two files may share a name."""
    digest = hashlib.sha256(item.nodeid.encode(errors="replace")).hexdigest()[:8]
    return re.sub(r"[^A-Za-z0-9_]+", "-", item.name)[:_MOST_NAME_LENGTH].strip("-") + "-" + digest
