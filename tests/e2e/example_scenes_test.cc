// Each example scene does what it is meant to show.
#include <algorithm>
#include <cmath>
#include <string>

#include "taut/client/scene_file.h"
#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

using absl::StrCat;

constexpr double kGravity = 9.81;

class ExampleScenesTest : public ServerFixture {
 protected:
  void Load(const std::string& name) { LoadFile(TAUT_SOURCE_DIR "/client/examples/" + name); }

  void Generate(const std::string& name) {
    const ScratchDirectory scratch;
    const Exit exit = RunToEnd({TAUT_BIN_DIR "/example_scenes", scratch.path()});
    ASSERT_EQ(exit.status, 0) << exit.err;
    LoadFile(scratch.path() / name);
  }

  void LoadFile(const std::string& path) {
    scene_ = Must(client::LoadScene(path));
    Must(client_.CreateWorld("x", scene_));
  }

  v1::Changes Step(int ticks, std::initializer_list<std::string> commands = {}) {
    auto request = Parse<v1::StepRequest>(StrCat("world: 'x' ticks: ", ticks));
    *request.add_batches() = BatchOf(commands);
    const v1::StepResponse reply = Must(client_.Call(request));
    Must(client::StatusOf(reply.results(0)));
    return reply.changes();
  }

  v1::ConstraintState State(uint32_t id) {
    return Must(Call<v1::GetConstraintRequest>(StrCat("world: 'x' id: ", id))).state();
  }

  v1::Body Body(uint32_t id) { return Must(client_.GetBody("x", id)).body(); }

  // Also puts the figure in the test's XML report.
  static double Recorded(const std::string& name, double value) {
    RecordProperty(name, StrCat(value));
    return value;
  }

  v1::Scene scene_;
};

TEST_F(ExampleScenesTest, TheDoorGivesUnderAPushAndThePressDoesNot) {
  Load("door_and_press.json");
  constexpr uint32_t kDoorHinge = 1, kCrank = 2, kRamGuide = 4;
  Step(180);
  const double opened = Recorded("door_angle", State(kDoorHinge).angle());
  EXPECT_GT(opened, 1);
  EXPECT_LT(opened, 1.9);
  const double rest = Recorded("door_rest_m", State(kDoorHinge).linear_error());

  // Each is pushed with five times its weight, in a direction that its joint locks.
  double press_error = 0, stroke_error = 0, highest = 0;
  for (int tick = 0; tick < 90; ++tick) {
    Step(1, {"apply_force { id: 2 force { y: -981 } }", "apply_force { id: 4 force { z: 9810 } }"});
    const v1::ConstraintState ram = State(kRamGuide);
    press_error = std::max(press_error, ram.linear_error());
    // A crank of 0.25 m and a rod of 1 m.
    const double angle = State(kCrank).angle();
    const double lift =
        1.25 - 0.25 * std::cos(angle) - std::sqrt(1 - std::pow(0.25 * std::sin(angle), 2));
    stroke_error = std::max(stroke_error, std::abs(ram.offset().x() - lift));
    highest = std::max(highest, ram.offset().x());
  }
  const double door_error = Recorded("door_pushed_m", State(kDoorHinge).linear_error());
  EXPECT_GT(door_error, 0.005);
  EXPECT_LT(Recorded("press_pushed_m", press_error), door_error / 50);
  EXPECT_LT(Recorded("stroke_error_m", stroke_error), 0.001);
  EXPECT_NEAR(highest, 0.5, 0.002);

  Step(60);
  EXPECT_NEAR(State(kDoorHinge).linear_error(), rest, 1e-4);
}

TEST_F(ExampleScenesTest, TheArmHoldsItsLoadAndFollowsItsTargets) {
  Load("servo_arm.json");
  constexpr uint32_t kShoulder = 1, kElbow = 2;
  // Sums of mass times distance, with the arm straight.
  constexpr double kAboutShoulder = 12 * 0.5 + 6 * 1.4 + 10 * 1.8, kAboutElbow = 6 * 0.4 + 10 * 0.8;
  const auto expect_holds = [&](const std::string& pose, double angle) {
    const double lever = kGravity * std::cos(angle);
    const v1::ConstraintState shoulder = State(kShoulder);
    EXPECT_NEAR(Recorded(pose + "_angle", shoulder.angle()), angle, 0.005);
    EXPECT_NEAR(Recorded(pose + "_torque_ratio", shoulder.torque().z() / (kAboutShoulder * lever)),
                1, 0.01);
    EXPECT_NEAR(State(kElbow).torque().z() / (kAboutElbow * lever), 1, 0.01);
    EXPECT_NEAR(shoulder.force().y() / (28 * kGravity), 1, 0.01);
  };
  const auto set_servo = [](const std::string& field, double value) {
    return StrCat("update_constraint { constraint { id: 1 hinge { servo { ", field, ": ", value,
                  " } } } update_mask { paths: 'hinge.servo.", field, "' } }");
  };
  Step(120);
  expect_holds("level", 0);

  double lag = 0;
  for (int tick = 1; tick <= 120; ++tick) {
    const double target = 0.8 * tick / 120;
    const v1::Changes changes = Step(1, {set_servo("target", target)});
    ASSERT_THAT(changes.constraints().ids(), testing::ElementsAre(kShoulder, kElbow));
    lag = std::max(lag, std::abs(target - changes.constraints().angles(0)));
  }
  EXPECT_LT(Recorded("lag", lag), 0.03);
  Step(120);
  expect_holds("raised", 0.8);

  // With half the torque that it needs there, it sinks.
  const double cap = kAboutShoulder * kGravity * std::cos(0.8) / 2;
  Step(30, {set_servo("max_force", cap)});
  EXPECT_LT(State(kShoulder).angle(), 0.6);
  EXPECT_NEAR(State(kShoulder).torque().z(), cap, 0.01 * cap);
}

std::string Steer(uint32_t wheel, double angle) {
  return StrCat("update_constraint { constraint { id: ", wheel,
                " wheel { steering { target: ", angle,
                " } } } update_mask { paths: 'wheel.steering.target' } }");
}

TEST_F(ExampleScenesTest, TheCarCrossesTheHillsWithItsWheelsInPlace) {
  Generate("car.json");
  double linear_error = 0, angular_error = 0, steer = 0, slowest = 30, highest = 0, tilt = 0;
  double least_rise = 1, most_rise = -1;
  double steering = 0, off_course = 0;
  for (int tick = 0; tick < 720; ++tick) {
    const v1::Changes changes = Step(1, {Steer(11, steering), Steer(12, steering)});
    ASSERT_THAT(changes.events(), testing::IsEmpty());
    const v1::ConstraintStates& wheels = changes.constraints();
    ASSERT_EQ(wheels.ids_size(), 4);
    for (int i = 0; i < 4; ++i) {
      linear_error = std::max<double>(linear_error, wheels.linear_errors(i));
      angular_error = std::max<double>(angular_error, wheels.angular_errors(i));
      steer = std::max(steer, std::abs(wheels.swing_vectors(2 * i) - (i < 2 ? steering : 0)));
      if (tick < 60) continue;  // the springs are still taking the weight
      least_rise = std::min<double>(least_rise, wheels.offsets(3 * i + 1));
      most_rise = std::max<double>(most_rise, wheels.offsets(3 * i + 1));
    }
    const v1::BodyStates& bodies = changes.bodies();
    ASSERT_EQ(bodies.ids(0), 2);
    // The ripples lie askew and push it aside, so it needs a driver.
    steering = 0.007 * bodies.positions(2) + 0.009 * bodies.linear_velocities(2);
    off_course = std::max(off_course, std::abs(bodies.positions(2)));
    slowest = std::min<double>(slowest, bodies.linear_velocities(0));
    highest = std::max(highest, bodies.positions(1));
    tilt = std::max(tilt, 2.0 * std::hypot(bodies.rotations(0), bodies.rotations(2)));
  }
  EXPECT_NEAR(Recorded("x", Body(2).position().x()), 360, 4);
  EXPECT_LT(Recorded("off_course_m", off_course), 0.5);
  EXPECT_GT(Recorded("slowest", slowest), 29);
  EXPECT_NEAR(Recorded("highest", highest), 1.7, 0.15);
  EXPECT_LT(Recorded("tilt", tilt), 0.15);
  EXPECT_GT(Recorded("suspension_range_m", most_rise - least_rise), 0.08);
  EXPECT_LT(Recorded("linear_error_m", linear_error), 0.002);
  EXPECT_LT(Recorded("angular_error", angular_error), 0.005);
  EXPECT_LT(Recorded("steering_error", steer), 0.005);
}

TEST_F(ExampleScenesTest, TheBuildingStandsUntilTheBallHitsIt) {
  Generate("building.json");
  constexpr int kPieces = 2000, kFirstPiece = 2;  // after the ground and the ball
  ASSERT_EQ(scene_.bodies_size(), kFirstPiece + kPieces);
  const auto places = [&] {
    return Must(Call<v1::StepRequest>("world: 'x' report: REPORT_FULL")).changes().bodies();
  };

  ASSERT_THAT(Step(235).events(), testing::IsEmpty());
  const v1::BodyStates standing = places();
  double moved = 0, height_before = 0;
  for (int i = kFirstPiece; i < standing.ids_size(); ++i) {
    const v1::Vec3& start = scene_.bodies(i).position();
    moved = std::max(moved, std::hypot(standing.positions(3 * i) - start.x(),
                                       standing.positions(3 * i + 1) - start.y(),
                                       standing.positions(3 * i + 2) - start.z()));
    height_before += start.y() / kPieces;
  }
  EXPECT_LT(Recorded("settled_m", moved), 0.1);

  int broken = 0;
  for (int second = 0; second < 6; ++second) {
    const v1::Changes changes = Step(60);
    for (const v1::Event& event : changes.events()) {
      ASSERT_EQ(event.kind(), v1::EVENT_KIND_CONSTRAINT_BROKEN);
      const v1::Constraint& weld = scene_.constraints(event.id() - 1);
      const auto length = [](const v1::Vec3& v) { return std::hypot(v.x(), v.y(), v.z()); };
      EXPECT_GT(std::max(length(event.force()) / weld.break_force(),
                         length(event.torque()) / weld.break_torque()),
                0.9999);
      ++broken;
    }
  }
  EXPECT_GT(Recorded("broken", broken), scene_.constraints_size() / 4);
  const v1::BodyStates fallen = places();
  double height_after = 0, lowest = 1;
  for (int i = kFirstPiece; i < fallen.ids_size(); ++i) {
    height_after += fallen.positions(3 * i + 1) / kPieces;
    lowest = std::min(lowest, fallen.positions(3 * i + 1));
  }
  EXPECT_LT(Recorded("mean_height_after", height_after),
            Recorded("mean_height_before", height_before) / 4);
  EXPECT_GT(Recorded("lowest", lowest), 0);
}

TEST_F(ExampleScenesTest, RecipeOfACar) {
  Load("recipes/car.json");
  const v1::Changes changes = Step(180, {"set_vehicle_input { id: 2 throttle: 1 steering: 0.1 }"});
  ASSERT_EQ(changes.vehicles_size(), 1);
  EXPECT_EQ(changes.vehicles(0).wheels(3).ground(), 1);
  EXPECT_GT(changes.vehicles(0).rpm(), 3000);
  EXPECT_GT(Body(2).position().z(), 20);
  EXPECT_LT(Body(2).position().x(), -1);
  Step(1, {"update_body { body { id: 2 vehicle { tyre { friction: 2 } } } }",
           "set_vehicle_input { id: 2 brake: 1 }"});
  Step(240);
  const v1::BodyInfo info = Must(client_.GetBody("x", 2));
  EXPECT_EQ(info.activity(), v1::ACTIVITY_ASLEEP);
  EXPECT_EQ(info.body().vehicle().tyre().friction(), 2);
  EXPECT_NEAR(info.vehicle_state().wheels(0).load(), 300 * kGravity, 100);
}

TEST_F(ExampleScenesTest, RecipeOfABoat) {
  Load("recipes/boat.json");
  Step(600);
  EXPECT_NEAR(Body(2).position().y(), 0.2, 0.01);
  EXPECT_GT(Body(2).linear_velocity().z(), 2);
}

TEST_F(ExampleScenesTest, RecipeOfABelt) {
  Load("recipes/belt.json");
  Step(60);
  EXPECT_NEAR(Body(2).linear_velocity().x(), 1.5, 1e-3);
  Step(60, {"update_body { body { id: 1 surface_velocity { x: -1 } } }"});
  EXPECT_NEAR(Body(2).linear_velocity().x(), -1, 1e-3);
}

TEST_F(ExampleScenesTest, RecipeOfAWinch) {
  Load("recipes/winch.json");
  Step(120);
  EXPECT_NEAR(Body(2).linear_velocity().y(), 2, 1e-3);
  Step(240);
  EXPECT_NEAR(State(1).distance(), 1, 0.01);
}

TEST_F(ExampleScenesTest, RecipeOfAGrapple) {
  Load("recipes/grapple.json");
  Step(100);
  const double speed = Body(2).linear_velocity().x();
  EXPECT_NEAR(speed, std::sqrt(2 * kGravity * 4), 0.2);
  Step(60, {"delete_constraint { id: 1 }"});
  EXPECT_NEAR(Body(2).linear_velocity().x(), speed, 1e-3);
}

TEST_F(ExampleScenesTest, RecipeOfAGripper) {
  Load("recipes/gripper.json");
  Step(30);
  Step(120, {"set_velocity { id: 3 linear_velocity { y: 0.5 } }"});
  EXPECT_NEAR(Body(2).position().y(), 1.05, 0.03);
}

TEST_F(ExampleScenesTest, RecipeOfAPoweredRagdoll) {
  Load("recipes/powered_ragdoll.json");
  Step(120, {"set_servo_targets { ids: [1, 2, 3] targets: [0, 0, 0.2588, 0.9659, 0, 0, 0, 1, 0, 0, "
             "0, 1] }"});
  EXPECT_NEAR(Body(4).position().y(), 2, 0.03);
}

TEST_F(ExampleScenesTest, RecipeOfABreakableWall) {
  Load("recipes/breakable_wall.json");
  const v1::Changes changes = Step(20);
  ASSERT_EQ(changes.events_size(), 1);
  EXPECT_EQ(changes.events(0).kind(), v1::EVENT_KIND_CHILD_SHED);
  EXPECT_EQ(changes.events(0).other_id(), 104);
  EXPECT_GT(Body(104).position().z(), 1);
  EXPECT_EQ(Step(1, {"shed_children { id: 2 }"}).events_size(), 7);
}

}  // namespace
}  // namespace taut::test
