import json
import subprocess
import sys

SUITE = """
import pytest

def test_passes(taut_world):
    for number in range(300):
        taut_world.fork(f"fork-{number}").step()

@pytest.mark.parametrize("name", ["../../odd name"])
def test_fails(taut_client, name):
    world = taut_client.create_world("kept")
    world.add_body(world.add_sphere(1))
    world.step(40, batches=[{"commands": [{"delete_body": {"id": 77}}]}])
    gone = world.fork("gone")
    gone.step(2)
    gone.delete()
    taut_client.close()
    assert False
"""


def test_only_a_failed_test_keeps_its_recordings(tmp_path):
    (tmp_path / "test_game.py").write_text(SUITE)
    run = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "1 failed, 1 passed" in run.stdout
    assert "kept, by tick 40: batches[0].commands[0].delete_body.id: " in run.stdout

    [folder] = (tmp_path / "taut-recordings").iterdir()
    assert folder.name.startswith("test_fails-odd-name-")
    for name, tick in [("1-kept.rec", 40), ("2-gone.rec", 42)]:
        assert f"taut view {folder / name}" in run.stdout
        replay = subprocess.check_output(["taut", "replay", folder / name, "--json"])
        assert json.loads(replay)["version"]["tick"] == tick
