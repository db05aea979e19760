import os
import signal
import subprocess
from pathlib import Path

import pytest

import taut

TOKEN = "0123456789abcdef0123456789abcdef"


def test_a_private_server_leaves_nothing_behind():
    with taut.PrivateServer(["--threads", "1"]) as server, server.connect() as client:
        assert client.worlds() == []
        socket = Path(server.address.removeprefix("unix://"))
        assert socket.exists()
    assert not socket.parent.exists()
    with server.connect() as client, pytest.raises(taut.Error) as failure:
        client.worlds()
    assert failure.value.code == "UNAVAILABLE"


def test_a_server_that_cannot_start_is_an_error(monkeypatch, tmp_path):
    with pytest.raises(taut.Error, match="did not start"):
        taut.PrivateServer(["--no-such-flag"])
    monkeypatch.setenv("TAUT_BIN_DIR", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="TAUT_BIN_DIR"):
        taut.PrivateServer()


def test_tls_and_tokens(tmp_path):
    certificate, key, tokens = tmp_path / "crt", tmp_path / "key", tmp_path / "tokens"
    openssl = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=taut -addext".split()
    names = "subjectAltName=IP:127.0.0.1"
    subprocess.run([*openssl, names, "-keyout", key, "-out", certificate], check=True)
    tokens.write_text(f"game {TOKEN} admin:*\n")
    flags = ["--tls-cert", certificate, "--tls-key", key, "--token-file", tokens]
    command = ["tautd", "--listen", "127.0.0.1:0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            with taut.Client(address, ca_file=certificate, token=TOKEN, timeout=30) as client:
                assert client.create_world("safe").step(3).version.tick == 3
            with taut.Client(address, ca_file=certificate) as client:
                with pytest.raises(taut.Error) as refusal:
                    client.worlds()
            assert refusal.value.code == "UNAUTHENTICATED"
        finally:
            server.terminate()


@pytest.mark.parametrize("call", ["watch", "save"])
def test_a_stream_gives_up_on_a_silent_server(monkeypatch: pytest.MonkeyPatch, call: str) -> None:
    hasty = {"grpc.keepalive_time_ms", "grpc.keepalive_timeout_ms", "grpc.http2.ping_timeout_ms"}
    options = dict(taut._connection._OPTIONS)
    assert hasty <= options.keys()
    monkeypatch.setattr(
        taut._connection, "_OPTIONS", list((options | dict.fromkeys(hasty, 2000)).items())
    )
    command = ["tautd", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with taut.Client(server.stdout.readline().split()[-1]) as client:
                world = client.create_world("w")
                server.send_signal(signal.SIGSTOP)
                os.waitpid(server.pid, os.WUNTRACED)
                with pytest.raises(taut.Error) as failure:
                    getattr(world, call)()
            assert failure.value.code == "UNAVAILABLE"
        finally:
            server.kill()


def test_a_token_is_not_sent_in_the_clear():
    with pytest.raises(ValueError, match="in the clear"):
        taut.Client("physics.invalid:8288", token=TOKEN)
    with pytest.raises(ValueError, match="one word"):
        taut.Client("unix:absent", token="two\nlines")
