import json
import math
import subprocess
from pathlib import Path

import pytest

import taut
from taut.v1.body_pb2 import MOTION_STATIC, Body
from taut.v1.math_pb2 import Vec3
from taut.v1.scene_pb2 import Scene

EXAMPLES = sorted(Path(__file__).parents[2].glob("client/examples/*.json"))


def test_every_form_gives_the_same_message():
    expected = Body(motion=MOTION_STATIC, position=Vec3(y=1))
    for motion, position in [
        ("static", (0, 1, 0)),
        ("MOTION_STATIC", {"y": 1}),
        (MOTION_STATIC, Vec3(y=1)),
    ]:
        assert taut.build(Body, motion=motion, position=position, mass=None) == expected


@pytest.mark.parametrize(
    "fields, message",
    [
        (
            {"bodies": [{}, {"masss": 1}]},
            "bodies[1]: 'masss' is not a field of Body; the nearest is 'mass'",
        ),
        ({"bodies": [{"position": (1, 2)}]}, "bodies[0].position: must have 3 numbers"),
        ({"bodies": [{"position": 3}]}, "bodies[0].position: must be a dict"),
        ({"bodies": [{"motion": "fixed"}]}, "must be one of dynamic, kinematic, static"),
        ({"bodies": [{"id": 1.5}]}, "bodies[0].id: "),
        ({"bodies": [{"id": -1}]}, "bodies[0].id: "),
        ({"bodies": [{"asleep": "false"}]}, "bodies[0].asleep: "),
        ({"bodies": {}}, "bodies: must be a list"),
        ({"shapes": [{"box": {}, "sphere": {}}]}, "shapes[0].sphere: cannot be given beside box"),
    ],
)
def test_a_mistake_names_its_field(fields, message):
    with pytest.raises(ValueError) as mistake:
        taut.build(Scene, **fields)
    assert message in str(mistake.value)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_a_scene_file_runs_as_it_does_from_the_command_line(taut_client, path):
    run = subprocess.check_output(["taut", "run", path, "--ticks", "30", "--json"])
    world = taut_client.create_world("scene", taut.load_scene(path))
    assert world.step(30).version.hash == int(json.loads(run)["hash"], 16)


def test_a_scene_file_keeps_extreme_values_and_names_a_mistake(tmp_path):
    path = tmp_path / "scene.json"
    path.write_text(
        """{"shapes": [{"id": 1, "sphere": {"radius": 1}}], // a ball
            "bodies": [{"id": 1, "shape": 1, "tag": 18446744073709551615}],
            "constraints": [{"bodyB": 1, "weld": {}, "breakForce": Infinity},]}""",
        encoding="utf-16",
    )
    scene = taut.load_scene(path)
    assert (scene.bodies[0].tag, scene.constraints[0].break_force) == (2**64 - 1, math.inf)
    path.write_text('{\n"body": []}')
    with pytest.raises(ValueError, match='scene.json: line 2: .*"bodies"'):
        taut.load_scene(path)
