import math
import subprocess

import pytest

import taut
from taut.v1 import changes_pb2, group_pb2, read_pb2

GRAVITY = 9.81


def drop_ball(world, height=10, **fields):
    return world.add_body(world.add_sphere(0.5), (0, height, 0), mass=2, **fields)


def add_floor(world):
    return world.add_body(world.add_box((50, 1, 50)), (0, -1, 0), motion="static")


def test_a_ball_falls_as_the_closed_form_says(taut_world):
    ball = drop_ball(taut_world)
    reply = taut_world.step(60)
    assert ball.position.y == pytest.approx(10 - GRAVITY / 2, abs=0.03)
    assert ball.linear_velocity == pytest.approx((0, -GRAVITY, 0), abs=1e-3)
    assert taut.body_states(reply.changes)[ball.id].position == ball.position
    assert (taut_world.tick, taut_world.hash) == (60, reply.version.hash)


def test_commands_move_a_body(taut_world):
    taut_world.update(settings={"gravity": (0, 0, 0)})
    ball = drop_ball(taut_world)
    ball.apply_impulse((4, 0, 0))
    ball.apply_force((0, 0, 120))
    taut_world.step()
    assert ball.linear_velocity == pytest.approx((2, 0, 1), abs=1e-5)
    ball.teleport((1, 2, 3), (0, 1, 0, 0))
    ball.set_velocity((0, 0, 0), (0, 5, 0))
    assert ball.state == ((1, 2, 3), (0, 1, 0, 0), (0, 0, 0), (0, 5, 0), True)
    assert taut_world.bodies() == [ball]
    ball.delete()
    assert taut_world.bodies() == []


def test_a_joint_carries_its_body_s_weight(taut_world):
    group = taut_world.add_group("rope", solver="direct")
    joint = taut_world.add_constraint(
        None, drop_ball(taut_world), group=group, ball_socket={"anchor": (0, 12, 0)}
    )
    taut_world.step(10)
    assert joint.state.force.y == pytest.approx(2 * GRAVITY, rel=1e-3)
    assert group.state.solver == group_pb2.SOLVER_DIRECT
    assert taut_world.draw().triangles.colors


def test_an_update_sets_zero_restores_a_default_and_leaves_the_rest(taut_world):
    ball = drop_ball(taut_world, restitution=0.5, friction=0.25, linear_damping=1)
    ball.update(restitution=0, friction=None)
    body = ball.info.body
    assert (body.restitution, body.friction, body.linear_damping) == (0, 0.6, 1)

    hinge = {"anchor": (0, 10, 0), "axis": (0, 0, 1), "servo": {"target": 1, "max_force": 50}}
    joint = taut_world.add_constraint(None, ball, hinge=hinge)
    joint.update(hinge={"servo": {"target": 0}})
    servo = joint.definition.hinge.servo
    assert (servo.target, servo.max_force) == (0, 50)


def test_what_is_not_given_is_kept(taut_world):
    taut_world.update(settings={"tick_rate": 120})
    ball = drop_ball(
        taut_world, rotation=(0, 1, 0, 0), angular_velocity=(0, 3, 0), locks={"linear_z": True}
    )
    taut_world.update(settings={})
    ball.update(locks={})
    ball.teleport((1, 2, 3))
    ball.set_velocity((4, 0, 0))
    assert ball.state == ((1, 2, 3), (0, 1, 0, 0), (4, 0, 0), (0, 3, 0), True)
    assert ball.info.body.locks.linear_z and taut_world.info.settings.tick_rate == 120

    taut_world.update(hold="mine")
    taut_world.update(hold="", if_hold="mine")
    assert taut_world.step(until_tick=5).version.tick == 5


def test_a_handle_of_another_kind_or_world_is_refused(taut_world):
    shape, ball = taut_world.add_sphere(1), drop_ball(taut_world)
    fork = taut_world.fork("fork")
    for mistake, message in [
        (lambda: taut_world.add_body(ball), "shape: must be a shape, but is a body"),
        (lambda: taut_world.add_constraint(shape, ball, weld={}), "body_a: must be a body"),
        (lambda: taut_world.apply({"delete_group": {"id": ball}}), "id: must be a group"),
        (lambda: taut_world.add_body(shape, mass=shape), "mass: is not an id"),
        (lambda: fork.add_body(shape), "is of the world 'test'"),
    ]:
        with pytest.raises(ValueError, match=message):
            mistake()
    assert fork.add_body(shape.id).info.body.shape == shape.id


def test_rays_and_events(taut_world):
    floor = add_floor(taut_world)
    ball = drop_ball(taut_world, 1, report_contacts=True)
    hit = taut_world.ray((0, 5, 0), (0, -1, 0), 10)
    assert (hit.body, hit.distance) == (ball.id, pytest.approx(3.5))
    assert taut_world.ray((0, 5, 0), (0, -1, 0), 10, filter={"ignore": [ball]}).body == floor.id
    assert taut_world.ray((0, 5, 0), (0, 1, 0), 10) is None
    [event] = taut_world.step(60).changes.events
    assert event.kind == changes_pb2.EVENT_KIND_CONTACT_BEGAN
    assert event.tick == pytest.approx(60 * math.sqrt(1 / GRAVITY), abs=2)


def test_a_refused_batch_raises_and_applies_nothing(taut_world):
    ball = drop_ball(taut_world)
    with pytest.raises(taut.Error, match=r"commands\[1\]\.create_body\.mass") as refusal:
        taut_world.apply({"delete_body": {"id": ball}}, {"create_body": {"mass": -1}})
    assert refusal.value.code == "INVALID_ARGUMENT"
    assert taut_world.bodies() == [ball]
    with pytest.raises(taut.Error, match="max_distance"):
        taut_world.ray((0, 0, 0), (1, 0, 0), -1)


@pytest.mark.parametrize("name", ["absent", "naïve\r\nname"])
def test_an_unknown_world_is_an_error(taut_client, name):
    world = taut_client.world(name)
    for use in (world.step, world.save, world.watch):
        with pytest.raises(taut.Error, match="^world: "):
            use()


def test_saves_forks_and_rewinds_keep_the_bits(taut_client):
    world = taut_client.create_world("a", history_ticks=60)
    add_floor(world)
    drop_ball(world, 1, restitution=0.5)
    world.step(10)
    copies = [world.fork("b"), taut_client.load_world("c", world.save())]
    expected = world.step(40).version.hash
    world.rewind(10)
    assert [each.step(40).version.hash for each in [world, *copies]] == [expected] * 3
    assert [each.name for each in taut_client.worlds()] == ["a", "b", "c"]


def test_watch_joins_the_parts_of_a_snapshot_and_ends_with_the_world(taut_client):
    bodies = [{"id": i + 1, "motion": "static", "position": (i, 0, 0)} for i in range(9000)]
    world = taut_client.create_world("many", {"bodies": bodies})
    snapshots = world.watch()
    world.step()
    first = next(snapshots)
    assert first.changes.full and not first.more and first.version.tick == 0
    assert next(snapshots).version.tick == 1
    assert taut.body_states(first.changes)[9000].position == (8999, 0, 0)
    assert len(list(taut_client.pages(read_pb2.ListBodiesRequest(world="many")))) == 9
    world.delete()
    assert list(snapshots) == []


def test_a_real_time_world_takes_batches(taut_client):
    world = taut_client.create_world("live", clock="real_time")
    ball = drop_ball(world)
    world.step(0)
    assert ball.position.y < 10


def test_large_shapes_are_uploaded(taut_client):
    side = 600
    field = {"columns": side, "rows": side, "heights": [i % side for i in range(side * side)]}
    scene = {
        "shapes": [{"id": 1, "height_field": field}],
        "bodies": [{"shape": 1, "motion": "static"}],
    }
    world = taut_client.create_world("hills", scene)
    assert world.ray((500.5, 1000, 590), (0, -1, 0), 2000).point.y == pytest.approx(500.5)

    vertices = [(x - 50, 7, z) for z in range(25_000) for x in (1, 2)]
    indices = [
        row
        for i in range(0, len(vertices) - 2, 2)
        for row in ((i, i + 2, i + 1), (i + 1, i + 2, i + 3))
    ]
    world.add_body(
        world.add_shape(mesh={"vertices": vertices, "indices": indices}), motion="static"
    )
    assert world.ray((-48.5, 10, 24_000.2), (0, -1, 0), 5).distance == pytest.approx(3)


def test_a_recording_is_whole_when_it_is_closed(taut_world, tmp_path):
    drop_ball(taut_world)
    with taut_world.record(tmp_path / "fall.rec") as recording:
        taut_world.step(200)
    replay = subprocess.run(["taut", "replay", recording.path], capture_output=True, text=True)
    assert replay.returncode == 0
    assert f"{taut_world.hash:016x}" in replay.stdout


def test_a_recording_that_cannot_be_finished_says_so(taut_world, tmp_path):
    recording = taut_world.record(tmp_path / "cut.rec")
    taut_world.client.close()
    with pytest.raises(taut.Error, match="closed"):
        recording.close()


def test_a_refused_recording_leaves_the_file(taut_client, tmp_path):
    (tmp_path / "old.rec").write_text("old")
    with pytest.raises(taut.Error, match="absent"):
        taut_client.world("absent").record(tmp_path / "old.rec")
    assert (tmp_path / "old.rec").read_text() == "old"


def push_late(world, ball, tick, impulse):
    command = {"apply_impulse": {"id": ball.id, "impulse": impulse}}
    return world.step(0, batches=[{"tick": tick, "source": "late", "commands": [command]}])


def test_a_shot_hits_what_was_seen_after_late_input_has_moved_it(taut_world):
    ball = drop_ball(taut_world, gravity_scale=0)
    taut_world.update(history_ticks=30)
    seen = taut_world.step(20).version
    push_late(taut_world, ball, 5, (20, 0, 0))
    shot = ((0, 10, 5), (0, 0, -1), 10)
    assert taut_world.ray(*shot, at_tick=seen.tick) is None
    assert taut_world.ray(*shot, seen={"from": seen}).body == ball.id


def test_a_nudged_hit_keeps_its_id_and_is_confirmed_once(taut_world):
    add_floor(taut_world)
    ball = drop_ball(taut_world, height=1.5, report_hit_speed=1)
    taut_world.update(history_ticks=40)
    [first] = taut_world.step(35).changes.events
    [nudged] = push_late(taut_world, ball, 5, (0, 1, 0)).changes.events
    assert nudged.tick > first.tick and nudged.event_id == first.event_id
    assert list(taut_world.step(100, confirmed_events=True).changes.confirmed_events) == [nudged]


def test_a_player_gets_a_state_and_then_only_what_is_new(taut_world):
    ball = drop_ball(taut_world)
    taut_world.update(history_ticks=30)
    player = {"interest": {"bodies": [ball.id]}}
    [joined] = taut_world.step(20, players=[player]).players
    [later] = taut_world.step(4, players=[{**player, "cursor": joined.cursor}]).players
    assert (joined.confirmed_tick, later.confirmed_tick) == (8, 12)
    assert len(later.packets[0]) < 40 < len(joined.packets[0])


def test_a_torque_spins_a_body(taut_world):
    ball = drop_ball(taut_world)
    ball.apply_force(torque=(0, 12, 0))
    taut_world.step()
    assert ball.angular_velocity == pytest.approx((0, 12 / 0.2 / 60, 0), abs=1e-3)


def test_objects_are_found_by_name(taut_world):
    ball = drop_ball(taut_world, name="ball")
    rope = taut_world.add_constraint(None, ball, name="rope", ball_socket={})
    assert (taut_world.body("ball"), taut_world.constraint("rope"), ball.name) == (
        ball,
        rope,
        "ball",
    )
    with pytest.raises(taut.Error, match="no body is named 'rope'"):
        taut_world.body("rope")
    drop_ball(taut_world, 20, name="ball")
    with pytest.raises(ValueError, match="is the name of"):
        taut_world.body("ball")


def test_the_command_takes_names(taut_server, taut_world):
    ball = drop_ball(taut_world, name="ball")
    rope = taut_world.add_constraint(None, ball, name="rope", ball_socket={})

    def run(*words):
        command = ["taut", *words, "test", "--server", taut_server.address]
        return subprocess.run(command, capture_output=True, text=True, timeout=60)

    assert f"id: {ball.id}" in run("show", "--body", "ball").stdout
    assert f"id: {rope.id}" in run("show", "--constraint", "rope").stdout
    assert f"body {ball.id} at" in run("watch", "--ticks", "0", "--body", "ball").stdout
    assert 'no body is named "rope"' in run("show", "--body", "rope").stderr
    drop_ball(taut_world, 20, name="ball")
    assert "give an id" in run("show", "--body", "ball").stderr
