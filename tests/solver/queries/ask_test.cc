// Closed forms, filters, order and bad input.
#include <limits>

#include "gtest/gtest.h"
#include "solver/geometry/geometry.h"
#include "taut/limits.h"
#include "tests/solver/queries/samples.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

const RayQuery kRayDown = {{0, 10, 0}, kDown, 100};

std::vector<BodyId> BodiesHit(const World& world, const Query& query) {
  std::vector<BodyId> bodies;
  for (const Hit& hit : HitsOf(world, query)) bodies.push_back(hit.body);
  return bodies;
}

TEST(Ask, SeesEditsBeforeAStepAndNeverChangesTheHash) {
  Builder builder;
  World& world = builder.world;
  const BodyId cube = builder.Dynamic(builder.Cube(1), {});
  const auto saved = world.Save();
  const uint64_t hash = world.hash();
  EXPECT_EQ(OnlyHit(world, {kRayDown}).distance, 9);
  EXPECT_EQ(world.hash(), hash);
  Must(world.Teleport(cube, {0, 3, 0}, {}));
  EXPECT_EQ(OnlyHit(world, {kRayDown}).distance, 6);
  world.Restore(*saved);
  EXPECT_EQ(OnlyHit(world, {kRayDown}).distance, 9);
  EXPECT_EQ(world.hash(), hash);
  EXPECT_EQ(world.RecomputeHash(), hash);
}

TEST(Ask, EachKindMeetsASphereWhereItShould) {
  Builder builder;
  const World& world = builder.world;
  const BodyId ball =
      builder.Add({.properties = {.shape = builder.Sphere(5), .material = 7, .tag = 99}});
  const auto probe = Make(SphereDef{1});
  const auto expect = [&](const Query& query, float distance) {
    const Hit hit = OnlyHit(world, query);
    EXPECT_EQ(std::tuple(hit.body, hit.part, hit.tag, hit.material), std::tuple(ball, 0, 99, 7));
    EXPECT_NEAR(hit.distance, distance, 1e-6);
    EXPECT_THAT(hit.point, Near(Position{3, 4, 0}, 1e-6));
    EXPECT_THAT(hit.normal, Near(Vec3{0.6F, 0.8F, 0}, 1e-6));
  };
  expect({RayQuery{{3, 10, 0}, {0, -50, 0}, 6}}, 6);
  expect({CastQuery{probe, {3.6, 10, 0}, {}, kDown, 100}}, 5.2F);
  expect({OverlapQuery{probe, {3.3, 4.4, 0}}}, -0.5F);
  expect({ClosestQuery{{6, 8, 0}, 5}}, 5);
  EXPECT_THAT(HitsOf(world, {RayQuery{{3, 10, 0}, kDown, 5.999F}}), IsEmpty());
}

TEST(Ask, ACylinderIsRound) {
  Builder builder;
  builder.Static(builder.Add(CylinderDef{2, 1}), {});
  const auto plate = Make(CylinderDef{1, 0.1F});
  for (int degrees = 0; degrees < 360; degrees += 7) {
    const Vec3 out = Rotate(FromRotationVector({0, degrees * kPi / 180, 0}), {1, 0, 0});
    const Position start = Position{} + 5 * out;
    const auto expect = [&](const Query& query, float distance) {
      const Hit hit = OnlyHit(builder.world, query);
      EXPECT_NEAR(hit.distance, distance, 1e-5);
      EXPECT_THAT(hit.normal, Near(out, 5e-4));
    };
    expect({RayQuery{start, -out, 10}}, 3);
    expect({ClosestQuery{start, 10}}, 3);
    expect({CastQuery{plate, start, {}, -out, 10}}, 2);
    expect({OverlapQuery{plate, Position{} + 2.75F * out}}, -0.25F);
  }
}

TEST(Ask, StartingInsideIsAHitAtZero) {
  for (int kind = 0; kind < static_cast<int>(Sample::kCompound); ++kind) {
    Random random(kind);
    Builder builder;
    const auto shape = Make(RandomShape(static_cast<Sample>(kind), random));
    const BodyId body = builder.Dynamic(builder.Add(shape->def()), {});
    const Position middle = Position{} + Must(builder.world.GetBody(body)).mass.center_of_mass;
    const Hit ray = OnlyHit(builder.world, {RayQuery{middle, kUp, 0}});
    EXPECT_EQ(std::tuple(ray.distance, ray.point), std::tuple(0, middle));
    EXPECT_THAT(ray.normal, Near(kDown, 1e-6));
    const Hit closest = OnlyHit(builder.world, {ClosestQuery{middle, 0}});
    EXPECT_EQ(std::tuple(closest.distance, closest.point), std::tuple(0, middle));
    EXPECT_NEAR(Length(closest.normal), 1, 1e-6);
    EXPECT_EQ(OnlyHit(builder.world, {CastQuery{shape, {}, {}, kUp, 5}}).distance, 0);
    // A symmetric shape that coincides with itself is as deep as it is thin.
    EXPECT_NEAR(OnlyHit(builder.world, {OverlapQuery{shape}}).distance,
                -2 * shape->geometry().inner_radius, 1e-3);
  }
}

TEST(Ask, ALongQueryFindsASmallBodyFarAway) {
  Builder builder;
  const Position far = {500000.3, 7.001, -500000.7};
  builder.Static(builder.Cube(0.005F), far);
  for (int round = 0; round < 2; ++round) {
    const Position start = {-400000, far.y + 0.004, far.z};
    const Hit ray = OnlyHit(builder.world, {RayQuery{start, {1, 0, 0}, 1e6F}});
    EXPECT_THAT(ray.point, Near(far + Vec3{-0.005F, 0.004F, 0}, 1e-6));
    const Hit cast =
        OnlyHit(builder.world, {CastQuery{Make(SphereDef{0.01F}), start, {}, {1, 0, 0}, 1e6F}});
    EXPECT_THAT(cast.point, Near(ray.point, 1e-6));
    EXPECT_THAT(HitsOf(builder.world, {RayQuery{start + 0.002F * kUp, {1, 0, 0}, 1e6F}}),
                IsEmpty());
    builder.Step();
  }
}

TEST(Ask, HitsComeByDistanceThenBody) {
  Builder builder;
  const ShapeId cube = builder.Cube();
  for (const auto& [id, y] : {std::pair{5, 0.0}, {9, 2.0}, {3, 0.0}, {7, 2.0}, {1, -2.0}}) {
    builder.Add(
        {.id = static_cast<BodyId>(id), .properties = {.shape = cube}, .position = {0, y, 0}});
  }
  const World& world = builder.world;
  EXPECT_THAT(BodiesHit(world, {kRayDown}), ElementsAre(7));
  EXPECT_THAT(BodiesHit(world, {kRayDown, {}, 3}), ElementsAre(7, 9, 3));
  EXPECT_THAT(BodiesHit(world, {ClosestQuery{{0, -9, 0}, 20}, {}, 9}), ElementsAre(1, 3, 5, 7, 9));
  EXPECT_THAT(BodiesHit(world, {OverlapQuery{Make(SphereDef{1}), {0, 1.1, 0}}, {}, 3}),
              ElementsAre(7, 9, 3));
}

TEST(Ask, FiltersChooseBodies) {
  Builder builder;
  const auto add = [&, cube = builder.Cube()](BodyId id, BodyProperties properties) {
    properties.shape = cube;
    properties.motion = Motion::kStatic;
    builder.Add({.id = id, .properties = properties, .position = {0, -2.0 * id, 0}});
  };
  add(1, {.layers = uint64_t{1} << 40, .mask = 0});
  add(2, {.no_collide_group = 6});
  add(3, {.presence = Presence::kSensor});
  add(4, {.presence = Presence::kQueryOnly});
  builder.Add({.properties = {.motion = Motion::kStatic}});
  const auto found = [&](QueryFilter filter) {
    return BodiesHit(builder.world, {kRayDown, std::move(filter), 10});
  };
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(found({}), ElementsAre(1, 2, 4));
    EXPECT_THAT(found({.mask = uint64_t{1} << 40}), ElementsAre(1));
    EXPECT_THAT(found({.ignore = {4, 77, 1}}), ElementsAre(2));
    EXPECT_THAT(found({.ignore_group = 6}), ElementsAre(1, 4));
    EXPECT_THAT(found({.solids = false, .sensors = true}), ElementsAre(3, 4));
    EXPECT_THAT(found({.query_only = false}), ElementsAre(1, 2));
    builder.Step();
  }
}

TEST(Ask, ABodyThatIsSetAsideIsNotHit) {
  Builder builder({.max_distance = 5});
  const BodyId body = builder.Dynamic(builder.Cube(), {0, -4.9, 0}, 30 * kDown);
  builder.Step();
  ASSERT_EQ(builder[body].activity, Activity::kSetAside);
  EXPECT_THAT(HitsOf(builder.world, {kRayDown}), IsEmpty());
  Must(builder.world.Teleport(body, {}, {}));
  EXPECT_EQ(OnlyHit(builder.world, {kRayDown}).distance, 9.5F);
}

TEST(Ask, ABadQueryIsRefusedAlone) {
  Builder builder;
  builder.Floor();
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  constexpr Quat kZero = {0, 0, 0, 0};
  Random random(1);
  const auto ball = Make(SphereDef{1});
  const std::vector<std::pair<Query, const char*>> cases = {
      {{RayQuery{{0, kNan, 0}, kDown, 1}}, "ray.origin.y"},
      {{RayQuery{{2e7, 0, 0}, kDown, 1}}, "ray.origin.x"},
      {{RayQuery{{}, {}, 1}}, "ray.direction"},
      {{RayQuery{{}, {0, 0, kInfinity}, 1}}, "ray.direction.z"},
      {{RayQuery{{}, kDown, -1}}, "ray.max_distance"},
      {{RayQuery{{}, kDown, kInfinity}}, "ray.max_distance"},
      {{CastQuery{nullptr, {}, {}, kDown, 1}}, "cast.shape"},
      {{CastQuery{Make(RandomShape(Sample::kMesh, random)), {}, {}, kDown, 1}}, "cast.shape"},
      {{CastQuery{ball, {kNan, 0, 0}, {}, kDown, 1}}, "cast.position.x"},
      {{CastQuery{ball, {}, kZero, kDown, 1}}, "cast.rotation"},
      {{CastQuery{ball, {}, {}, {}, 1}}, "cast.direction"},
      {{CastQuery{ball, {}, {}, kDown, kNan}}, "cast.max_distance"},
      {{OverlapQuery{}}, "overlap.shape"},
      {{OverlapQuery{Make(RandomShape(Sample::kHeightField, random))}}, "overlap.shape"},
      {{OverlapQuery{ball, {0, 0, kNan}}}, "overlap.position.z"},
      {{OverlapQuery{ball, {}, {0, 0, 0, kNan}}}, "overlap.rotation.w"},
      {{ClosestQuery{{kInfinity, 0, 0}, 1}}, "closest.point.x"},
      {{ClosestQuery{{}, 2e6F}}, "closest.max_distance"},
      {{kRayDown, {.ignore = std::vector<BodyId>(limits::kMaxIgnoredBodies + 1)}}, "filter.ignore"},
      {{kRayDown, {}, 0}, "max_hits"},
      {{kRayDown, {}, limits::kMaxQueryHits + 1}, "max_hits"}};
  std::vector<Query> batch;
  for (const auto& [query, field] : cases) batch.insert(batch.end(), {query, {kRayDown}});
  Answers answers;
  builder.world.Ask(batch, answers);
  for (size_t i = 0; i < cases.size(); ++i) {
    EXPECT_THAT(answers.statuses[2 * i],
                Refuses(absl::StatusCode::kInvalidArgument, cases[i].second));
    EXPECT_TRUE(answers.HitsOf(2 * i).empty());
    EXPECT_TRUE(answers.statuses[2 * i + 1].ok());
    EXPECT_EQ(answers.HitsOf(2 * i + 1).size(), 1);
  }
  builder.world.Ask({}, answers);
  EXPECT_TRUE(answers.statuses.empty() && answers.ends.empty() && answers.hits.empty());
}

TEST(Ask, ABatchHasALimitOnItsHits) {
  Builder builder;
  const ShapeId ball = builder.Sphere(1);
  constexpr size_t kBodies = 1000;
  for (size_t i = 0; i < kBodies; ++i) builder.Static(ball, {});
  const size_t fitting = limits::kMaxBatchHits / kBodies;
  const std::vector<Query> batch(fitting + 100, {kRayDown, {}, kBodies});
  Answers answers;
  builder.world.Ask(batch, answers);
  EXPECT_EQ(answers.hits.size(), fitting * kBodies);
  EXPECT_TRUE(answers.statuses[fitting - 1].ok());
  for (const size_t i : {fitting, batch.size() - 1}) {
    EXPECT_THAT(answers.statuses[i], Refuses(absl::StatusCode::kResourceExhausted, "max_hits"));
    EXPECT_TRUE(answers.HitsOf(i).empty());
  }
}

}  // namespace
}  // namespace taut::testing
