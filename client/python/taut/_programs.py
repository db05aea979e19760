"""What needs tautd or taut on this machine: in $TAUT_BIN_DIR, or else on PATH."""

import json
import os
import select
import shutil
import subprocess
from collections.abc import Sequence

from taut._client import Client
from taut._connection import FilePath
from taut._errors import Error
from taut._messages import convert
from taut.v1 import scene_pb2

_PATIENCE_SECONDS = 30
_GREETING = "listening on "


def _find(program: str) -> str:
    directory = os.environ.get("TAUT_BIN_DIR") or None
    if path := shutil.which(program, path=directory):
        return path
    where = f"in TAUT_BIN_DIR, {directory}" if directory else "on PATH, and TAUT_BIN_DIR is not set"
    raise FileNotFoundError(f"there is no {program} {where}")


def load_scene(path: FilePath) -> scene_pb2.Scene:
    """Reads a scene file with `taut check`, so that it means the same as everywhere else."""
    command = [_find("taut"), "check", "--json", "--", os.fspath(path)]
    checked = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if checked.returncode != 0:
        raise ValueError(checked.stderr.strip().removeprefix("taut: "))
    return convert(scene_pb2.Scene, json.loads(checked.stdout))


class PrivateServer:
    """A tautd for this process alone, on a Unix socket. It ends when the process does."""

    def __init__(self, flags: Sequence[str] = ()) -> None:
        # It runs until its standard input closes. In its own session it is spared Ctrl-C.
        self._process = subprocess.Popen(
            [_find("tautd"), "--private", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        output = self._process.stdout
        assert output is not None
        poller = select.poll()
        poller.register(output)
        line = output.readline() if poller.poll(1000 * _PATIENCE_SECONDS) else ""
        if not line.startswith(_GREETING):
            self._end()
            raise Error("UNAVAILABLE", "tautd did not start; its standard error says why")
        self.address = line.removeprefix(_GREETING).strip()

    def connect(self) -> Client:
        return Client(self.address)

    def stop(self) -> None:
        """Raises taut.Error if the server had died, or did not end cleanly."""
        if self._process.returncode is None and (status := self._end()) != 0:
            raise Error("INTERNAL", f"tautd ended with status {status}")

    def __enter__(self) -> "PrivateServer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _end(self) -> int:
        with self._process as process:
            process.terminate()
            try:
                return process.wait(_PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                return process.wait()
