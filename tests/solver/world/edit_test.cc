#include "solver/world/saved_world.h"

#include "gtest/gtest.h"
#include "tests/solver/support/matchers.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

using absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;

TEST(Edit, IdsAreChosenOrAssignedAndNeverAssignedTwice) {
  Builder b;
  const BodyDef def = {.properties = {.shape = b.Cube()}};
  BodyDef chosen = def;
  chosen.id = 7;
  EXPECT_EQ(b.Add(chosen), 7);
  EXPECT_THAT(b.world.CreateBody(chosen), Refuses(StatusCode::kAlreadyExists, "id"));
  chosen.id = kFirstAssignedId;
  EXPECT_THAT(b.world.CreateBody(chosen), Refuses(StatusCode::kInvalidArgument, "id"));
  Must(b.world.DeleteBody(b.Add(def)));
  EXPECT_EQ(b.Add(def), kFirstAssignedId + 1);
  EXPECT_THAT(b.world.BodyIds(), ElementsAre(7, kFirstAssignedId + 1));
}

TEST(Edit, StaleIdsTouchNothing) {
  Builder b;
  const ShapeId cube = b.Cube();
  const BodyId gone = b.Dynamic(cube, {});
  const BodyId kept = b.Dynamic(cube, {2, 0, 0});
  const ConstraintId joint = b.Join(gone, kept, BallSocketDef{});
  b.Step();
  Must(b.world.DeleteBody(gone));
  const BodyId heir = b.Dynamic(cube, {});
  const uint64_t hash = b.world.hash();
  EXPECT_THAT(b.world.DeleteBody(gone), Refuses(StatusCode::kNotFound, "id"));
  EXPECT_THAT(b.world.Teleport(gone, {}, {}), Refuses(StatusCode::kNotFound, "id"));
  EXPECT_THAT(b.world.DeleteConstraint(joint), Refuses(StatusCode::kNotFound, "id"));
  EXPECT_THAT(b.world.CreateConstraint({.body_a = heir, .body_b = gone}),
              Refuses(StatusCode::kNotFound, "body_b"));
  EXPECT_EQ(b.world.hash(), hash);
  b.Step(2);
  EXPECT_THAT(b.events, ElementsAre(Event{EventKind::kConstraintRemoved, joint, 0, 1}));
}

// Counts the items of a save, since that is the whole state.
TEST(Edit, ChurnLeavesTheStateNoLarger) {
  Builder b;
  b.Floor();
  const ShapeId ball = b.Sphere(0.4F);
  const auto churn = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      std::vector<BodyId> row(100);
      for (size_t i = 0; i < row.size(); ++i) row[i] = b.Dynamic(ball, {0.8 * i, 0.4, 0});
      b.Join(row[0], row[1], BallSocketDef{});
      b.world.Step();
      for (const BodyId id : row) Must(b.world.DeleteBody(id));
    }
    const auto saved = b.world.Save();
    size_t items = 0;
    for (const SavedArray& array : saved->arrays) items += array.size;
    return items;
  };
  const size_t early = churn(10);
  EXPECT_EQ(churn(700), early);
}

TEST(Edit, ShapesAndGroupsInUseCannotBeDeleted) {
  Builder b;
  const ShapeId cube = b.Cube();
  const GroupId group = Must(b.world.CreateGroup({.name = "crates"}));
  const BodyId body = b.Add({.properties = {.shape = cube, .group = group}});
  EXPECT_THAT(b.world.DeleteShape(cube), Refuses(StatusCode::kFailedPrecondition, "id"));
  b.Join(kWorldBody, body, WeldDef{}, group);
  b.Update(body, [](BodyProperties& p) { p.group = 0; });
  EXPECT_THAT(b.world.DeleteGroup(group), Refuses(StatusCode::kFailedPrecondition, "id"));
  EXPECT_EQ(Must(b.world.GetGroup(group)).name, "crates");
  Must(b.world.DeleteBody(body));
  Must(b.world.DeleteGroup(group));
  Must(b.world.DeleteShape(cube));
  EXPECT_EQ(b.world.hash(), Builder().world.hash());
}

TEST(Edit, NewShapeReachesEveryBodyThatUsesIt) {
  Builder b;
  b.Floor();
  const ShapeId shape = b.Cube();
  const BodyId body = b.Dynamic(shape, {0, 0.5, 0});
  b.Step(90);
  const auto mesh = Must(Shape::Create(Terrain(1, 1, [](float, float) { return 0; })));
  EXPECT_THAT(b.world.UpdateShape(shape, mesh), Refuses(StatusCode::kFailedPrecondition, "id"));
  Must(b.world.UpdateShape(shape, Must(Shape::Create(BoxDef{Splat(0.25F)}))));
  b.Step(60);
  EXPECT_NEAR(b[body].position.y, 0.25, 1e-3);
  EXPECT_FLOAT_EQ(Must(b.world.GetBody(body)).mass.mass, 125);
}

TEST(Edit, MotionKindChangesOnALiveBody) {
  Builder b;
  const BodyId body = b.Dynamic(b.Cube(), {});
  const auto become = [&](Motion motion) {
    b.Update(body, [&](BodyProperties& p) { p.motion = motion; });
  };
  b.Step(60);
  become(Motion::kKinematic);
  b.Step(60);
  EXPECT_NEAR(b[body].linear_velocity.y, -kGravity, 1e-3);
  become(Motion::kStatic);
  const Position frozen = b[body].position;
  const BodyId rider = b.Dynamic(b.Cube(), frozen + Vec3{0, 1, 0});
  b.Step(60);
  EXPECT_EQ(b[body].position, frozen);
  EXPECT_NEAR(b[rider].position.y, frozen.y + 1, 1e-3);
  become(Motion::kDynamic);
  b.Step(60);
  EXPECT_NEAR(b[rider].linear_velocity.y, -kGravity, 0.02);
}

TEST(Edit, JointGoesWhenNeitherEndIsDynamic) {
  Builder b;
  const BodyId body = b.Dynamic(b.Cube(), {});
  const ConstraintId joint = b.Join(kWorldBody, body, WeldDef{});
  b.Update(body, [](BodyProperties& p) { p.motion = Motion::kStatic; });
  b.Step();
  EXPECT_THAT(b.events, ElementsAre(Event{EventKind::kConstraintRemoved, joint, 0, 0}));
  EXPECT_THAT(b.world.CreateConstraint({.body_b = body}),
              Refuses(StatusCode::kFailedPrecondition, "body_b"));
}

TEST(Edit, NewTickRateDoesNotJoltALoadedJoint) {
  Builder b({.tau = 0, .damping = 1, .allow_sleep = false});
  const BodyId light = b.Dynamic(b.Sphere(0.2F), {0, -1, 0});
  const BodyId heavy = b.Dynamic(b.Sphere(0.4F), {0, -2, 0});
  b.Join(kWorldBody, light, BallSocketDef{});
  b.Join(light, heavy, BallSocketDef{{0, -1.5, 0}});
  b.Step(120);
  Must(b.world.SetSettings({.tick_rate = 240, .tau = 0, .damping = 1, .allow_sleep = false}));
  b.Step();
  EXPECT_THAT(b[heavy].linear_velocity, Near(Vec3{}, 1e-4));
}

TEST(Edit, ClearLeavesANewWorldAndReportsWhatWent) {
  Builder b;
  b.Floor();
  AddChain(b, 3, {0, 0.1, 0}, Must(b.world.CreateGroup({.multiplier = 2})));
  b.Step(10);
  b.world.Clear();
  EXPECT_EQ(b.world.hash(), Builder().world.hash());
  Changes changes;
  b.world.Step(&changes);
  EXPECT_EQ(changes.removed_bodies.size(), 4);
  EXPECT_EQ(changes.events.size(), 3);
}

TEST(Edit, FlushReportsEditsOnce) {
  Builder b;
  const BodyId floor = b.Floor();
  const BodyId brief = b.Floor();
  Must(b.world.DeleteBody(brief));
  Changes changes;
  b.world.Flush(changes);
  EXPECT_THAT(changes.bodies, ElementsAre(Field(&BodyState::id, floor)));
  EXPECT_THAT(changes.removed_bodies, ElementsAre(brief));
  b.world.Step(&changes);
  EXPECT_THAT(changes.bodies, IsEmpty());
  EXPECT_THAT(changes.removed_bodies, IsEmpty());
}

}  // namespace
}  // namespace taut::testing
