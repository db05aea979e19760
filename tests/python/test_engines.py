"""The conversions in docs/engines.md. Physics in a mirror is physics, so a world that is converted
and then run must end as one that is run and then converted."""

import base64
import json
import re
import struct
import subprocess
from pathlib import Path

import pytest

import taut

PAGE = (Path(__file__).parents[2] / "docs/engines.md").read_text()


def formula(row, engine):
    """Without its factor, which would only change the units."""
    cells = re.search(rf"^\| {row}[^|]*\|(.*)$", PAGE, re.M)[1].split("|")
    parts = re.search(r"\((.*?)\)", cells[engine])[1].split(", ")
    return lambda v: [(-1 if "-" in part else 1) * v["xyzw".index(part[-1])] for part in parts]


def swing(client, name, vector, rotation, spin, extents):
    world = client.create_world(name, {"settings": {"gravity": vector((0, -9.81, 0))}})
    body = world.add_body(
        world.add_box(extents((0.1, 0.2, 0.4))),
        vector((1, 2, 3)),
        rotation=rotation((0.1, 0.5, -0.3, 0.8)),
        angular_velocity=spin((1, 2, 3)),
    )
    hinge = {
        "anchor": vector((0.5, 2, 3.2)),
        "axis": spin((1, 1, 2)),
        "limit": {"min": -0.4, "max": 0.1},
    }
    joint = world.add_constraint(None, body, hinge=hinge)
    world.step(12)
    return body.state, joint.state.angle


@pytest.mark.parametrize("engine", [0, 1], ids=["unity", "unreal"])
def test_a_converted_world_moves_as_the_original_does(taut_client, engine):
    rows = ("Position", "Rotation", "Angular velocity", "A box")
    vector, rotation, spin, extents = (formula(row, engine) for row in rows)
    original, angle = swing(taut_client, "original", *[list] * 4)
    mirrored, mirrored_angle = swing(taut_client, "mirrored", vector, rotation, spin, extents)
    assert abs(angle) > 0.05
    assert mirrored_angle == pytest.approx(angle, abs=2e-3)
    assert mirrored.position == pytest.approx(vector(original.position), abs=2e-3)
    assert mirrored.rotation == pytest.approx(rotation(original.rotation), abs=2e-3)
    assert mirrored.angular_velocity == pytest.approx(spin(original.angular_velocity), abs=2e-2)


def export_as_unity_does(path, corners, position, rotation):
    """UnityGLTF negates x, and reverses each triangle. This writes one node, with one triangle."""
    data = b"".join(struct.pack("<3f", -x, y, z) for x, y, z in reversed(corners))
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    node = {
        "mesh": 0,
        "translation": [-position[0], position[1], position[2]],
        "rotation": [rotation[0], -rotation[1], -rotation[2], rotation[3]],
    }
    gltf = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [node],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"uri": uri, "byteLength": len(data)}],
    }
    path.write_text(json.dumps(gltf))


def test_a_level_from_unity_is_where_its_formulas_say(taut_client, tmp_path):
    # A quarter turn about Y takes Unity's x to -z and its z to x. So in the editor this ramp has
    # its corners at (10, 1, 30), (14, 1, 30) and (10, 3, 22), and shows its upper side.
    position, turn = (10, 1, 30), (0, 0.5**0.5, 0, 0.5**0.5)
    export_as_unity_does(tmp_path / "ramp.gltf", [(0, 0, 0), (0, 0, 4), (8, 2, 0)], position, turn)
    subprocess.run(["taut", "import", "ramp.gltf", "-o", "ramp.json"], cwd=tmp_path, check=True)
    scene = taut.load_scene(tmp_path / "ramp.json")
    world = taut_client.create_world("ramp", scene)

    point, direction, rotation = (formula(row, 0) for row in ("Position", "Direction", "Rotation"))
    hit = world.ray(point((11, 9, 26)), direction((0, -1, 0)), 20)
    assert hit is not None
    assert point((hit.point.x, hit.point.y, hit.point.z)) == pytest.approx((11, 2, 26), abs=1e-4)
    normal = direction((hit.normal.x, hit.normal.y, hit.normal.z))
    assert normal == pytest.approx((0, 4 / 17**0.5, 1 / 17**0.5), abs=1e-4)
    placed = scene.bodies[0].rotation
    assert rotation((placed.x, placed.y, placed.z, placed.w)) == pytest.approx(turn, abs=1e-6)
