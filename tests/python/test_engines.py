"""The conversions in docs/engines.md. Physics in a mirror is physics, so a world that is converted
and then run must end as one that is run and then converted."""

import re
from pathlib import Path

import pytest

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
