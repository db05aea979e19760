import asyncio
import contextlib
import subprocess

import pytest

import taut

BALL = {"shapes": [{"id": 1, "sphere": {"radius": 0.5}}], "bodies": [{"id": 1, "shape": 1}]}


@contextlib.contextmanager
def durable_server(directory):
    address = f"unix:{directory}/socket"
    command = ["tautd", "--listen", address, "--data-dir", directory / "data"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            server.stdout.readline()
            subprocess.run(["taut", "wait", "--server", address], check=True)
            yield address
        finally:
            server.terminate()


def test_the_step_stream_gives_the_bits_of_plain_steps(taut_server, taut_client):
    push = {"commands": [{"apply_impulse": {"id": 1, "impulse": (1, 0, 0)}}]}
    plain = taut_client.create_world("plain", BALL)
    hashes = [plain.step(batches=[push]).version.hash for _ in range(5)]

    async def play():
        async with taut.AsyncClient(taut_server.address) as client:
            world = await client.create_world("streamed", BALL)
            async with world.stream() as stream:
                for _ in hashes:
                    await stream.send(batches=[push])
                assert [(await stream.receive()).version.hash for _ in hashes] == hashes
                assert (await stream.step(3)).version.tick == 8
                assert (await world.rays((0, 5, 0), [(0, -1, 0)], 10)).bodies.tolist() == [1]
                with pytest.raises(taut.Error, match="delete_body"):
                    await world.apply({"delete_body": {"id": 9}})
                await world.delete()
                for _ in range(2):
                    with pytest.raises(taut.Error) as refusal:
                        await stream.step()
                    assert refusal.value.code == "NOT_FOUND"

    asyncio.run(play())


def test_an_asynchronous_watch_ends_with_its_world(taut_server):
    async def watch():
        async with taut.AsyncClient(taut_server.address) as client:
            world = await client.create_world("w", BALL)
            ticks = []
            async for snapshot in world.watch():
                ticks.append(snapshot.version.tick)
                await (world.step() if len(ticks) < 3 else world.delete())
            return ticks

    assert asyncio.run(watch()) == [0, 1, 2]


@pytest.mark.parametrize("interest", [None, {"bodies": [1]}])
def test_a_watch_goes_on_when_its_server_comes_back(tmp_path, interest):
    with durable_server(tmp_path) as address:
        client = taut.Client(address)
        world = client.create_world("w", BALL)
        snapshots = world.watch(interest=interest)
        hasty = world.watch(patience=0)
        assert next(snapshots).version.tick == next(hasty).version.tick == 0
    with pytest.raises(taut.Error) as failure:
        next(hasty)
    assert failure.value.code == "UNAVAILABLE"
    with client, durable_server(tmp_path):
        subprocess.run(["taut", "step", "w", "7", "--server", address], check=True)
        resumed = next(snapshots)
        assert resumed.version.tick == 7 and list(resumed.changes.bodies.ids) == [1]
