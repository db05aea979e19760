import numpy as np
import pytest

import taut
from taut.v1 import changes_pb2, command_pb2


def floating_balls(client, count):
    bodies = [
        {"id": 1 + 1000 * i, "shape": 1, "mass": 2, "position": (2 * i, 0, 0)} for i in range(count)
    ]
    scene = {
        "settings": {"gravity": (0, 0, 0)},
        "shapes": [{"id": 1, "sphere": {"radius": 0.5}}],
        "bodies": bodies,
    }
    return client.create_world("balls", scene, history_ticks=8)


def test_arrays_hold_what_the_lists_do():
    ids = [1, 127, 128, 16384, 2**31, 2**32 - 1]
    numbers = np.random.default_rng(1).normal(size=(len(ids), 13))
    states = {
        "ids": np.array(ids),
        "activities": ["awake", "asleep"] * 3,
        "positions": numbers[:, :3],
        "rotations": numbers[:, 3:7],
        "linear_velocities": numbers[:, 7:10],
        "angular_velocities": numbers[:, 10:].tolist(),
    }
    changes = taut.build(changes_pb2.Changes, bodies=states)
    arrays = taut.body_arrays(changes)
    assert arrays.ids.tolist() == ids
    assert np.array_equal(arrays.positions, numbers[:, :3])
    for row, state in enumerate(taut.body_states(changes).values()):
        assert [np.asarray(part).tolist() for part in state] == [
            a[row].tolist() for a in arrays[1:]
        ]
    assert taut.body_arrays(changes_pb2.Changes()).rotations.shape == (0, 4)


def test_an_array_of_the_wrong_form_is_named():
    with pytest.raises(ValueError, match="positions: a row must have 3 numbers"):
        taut.build(command_pb2.SetPoses, positions=np.zeros((3, 4)))
    with pytest.raises(ValueError, match="ids: "):
        taut.build(command_pb2.SetPoses, ids=np.array([1.5]))


def test_poses_velocities_and_impulses_go_in_and_come_out(taut_client):
    world = floating_balls(taut_client, 300)
    ids, positions, *_ = world.body_arrays()
    speeds = np.random.default_rng(2).uniform(-1, 1, positions.shape)
    world.set_poses(ids, positions + (0, 5, 0), np.tile((0, 1, 0, 0), (len(ids), 1)))
    world.set_velocities(ids, speeds)
    world.apply_impulses(ids, 2 * speeds)
    after = world.body_arrays()
    assert np.array_equal(after.positions, positions + (0, 5, 0))
    assert (after.rotations == (0, 1, 0, 0)).all() and after.awake.all()
    assert after.linear_velocities == pytest.approx(2 * speeds, abs=1e-6)

    # A solid ball's inertia is 2/5 m r^2, which is 0.2.
    world.apply_impulses(ids[:1], [(0, 0, 1)], points=[(0.5, 5, 0)], angular=[(0.2, 0, 0)])
    assert world.body(1).angular_velocity == pytest.approx((1, -2.5, 0), abs=1e-4)


def test_one_bad_row_changes_nothing(taut_client):
    world = floating_balls(taut_client, 3)
    before = world.hash
    for call, message in [
        (lambda: world.set_velocities([1, 5], np.ones((2, 3))), r"set_velocities.ids\[1\]"),
        (
            lambda: world.set_velocities([1, 1001], [(1, 0, 0), (np.nan, 0, 0)]),
            r"linear_velocities\[1\]",
        ),
        (lambda: world.apply_impulses([1, 1001], [(1, 0, 0), (1e9, 0, 0)]), r"impulses\[1\]"),
        (lambda: world.apply_impulses([1, 1001], [(1, 0, 0)]), "3 numbers for each of 2 ids"),
    ]:
        with pytest.raises(taut.Error, match=message):
            call()
    assert world.hash == before


def test_a_hundred_thousand_rays_meet_a_ball_where_they_should(taut_client):
    world = floating_balls(taut_client, 1)
    origins = np.random.default_rng(3).uniform(-0.7, 0.7, (100_000, 3))
    origins[:, 1] = 3
    hits = world.rays(origins, (0, -1, 0), 10)
    height_squared = 0.25 - origins[:, 0] ** 2 - origins[:, 2] ** 2
    inside, outside = height_squared > 1e-3, height_squared < -1e-3
    assert (hits.bodies[inside] == 1).all() and not hits.bodies[outside].any()
    heights = np.sqrt(height_squared[inside])
    assert np.abs(hits.distances[inside] - (3 - heights)).max() < 1e-4
    assert np.abs(hits.normals[inside, 1] - 2 * heights).max() < 1e-3


def test_rays_take_a_filter_and_a_tick_and_name_a_bad_one(taut_client):
    world = floating_balls(taut_client, 2)
    world.step(2)
    world.body(1).teleport((0, 9, 0))
    world.step(2)
    fan = ((-3, 0, 0), [(1, 0, 0), (0, 1, 0)], [10, 10])
    assert world.rays(*fan).bodies.tolist() == [1001, 0]
    assert world.rays(*fan, at_tick=1).bodies.tolist() == [1, 0]
    assert world.rays(*fan, filter={"ignore": [1001]}).bodies.tolist() == [0, 0]
    with pytest.raises(taut.Error, match=r"rays.directions\[1\]"):
        world.rays((0, 0, 0), [(1, 0, 0), (0, 0, 0)], 1)
    with pytest.raises(taut.Error, match="at most 16384"):
        world.rays((0, 0, 0), np.ones((120_000, 3)), 1)
