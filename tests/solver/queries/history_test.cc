// Queries about the past: against what the world said at the time, and against closed forms.
#include <cmath>
#include <limits>
#include <map>

#include "gtest/gtest.h"
#include "taut/embed/hash.h"
#include "taut/pose_history.h"
#include "tests/solver/queries/samples.h"
#include "tests/solver/support/matchers.h"
#include "tests/solver/support/threads.h"

namespace taut::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

// Unlike ==, it tells the signs of zeros.
uint64_t BitsOf(std::span<const Hit> hits) {
  Hasher hasher(hits.size());
  for (const Hit& hit : hits) {
    hasher.Add(hit.body, hit.part, hit.tag, hit.point, hit.normal, hit.distance, hit.material);
  }
  return hasher.value();
}

class Recorded : public Builder {
 public:
  explicit Recorded(const WorldSettings& settings = {.gravity = {}})
      : Builder(settings), history(world) {}

  void Tick(int ticks = 1) {
    for (int i = 0; i < ticks; ++i) {
      world.Step(&changes_);
      history.Note(world, changes_);
    }
  }
  void Flush() {
    world.Flush(changes_);
    history.Note(world, changes_);
  }

  Answers Ask(double tick, const Query& query) const {
    Answers answers;
    history.Ask({&tick, 1}, {&query, 1}, answers);
    return answers;
  }
  std::vector<Hit> At(double tick, const Query& query) const {
    const Answers answers = Ask(tick, query);
    Must(answers.statuses[0]);
    return answers.hits;
  }

  PoseHistory history;

 private:
  Changes changes_;
};

// Edits of every kind that a query can see, to a few ids, so that each is used again and again.
class Churn {
 public:
  static constexpr uint32_t kBodies = 30, kShapes = 10;
  static constexpr ShapeId kStanding = 20, kCrouching = 21;

  Churn(uint32_t seed, const Position& middle, World& world)
      : random(seed), middle_(middle), world_(world) {
    for (ShapeId id = 1; id <= kShapes; ++id) Must(world.CreateShape(id, AnyShape(kSamples)));
    Must(world.CreateShape(kStanding, Make(CapsuleDef{0.3F, 0.6F})));
    Must(world.CreateShape(kCrouching, Make(CapsuleDef{0.3F, 0.2F})));
    const ShapeId floor = Must(world.CreateShape(0, Make(BoxDef{{9, 1, 9}})));
    Must(world.CreateBody({.properties = {.shape = floor, .motion = Motion::kStatic},
                           .position = middle + 4 * kDown}));
  }

  // The world refuses many, which is of no matter.
  absl::Status Edit() {
    const BodyId id = 1 + random.Below(kBodies);
    if (!world_.GetBody(id).ok()) {
      return world_.CreateBody({id, AnyProperties(), Somewhere(), {}, {}, {}, random.OneIn(4)})
          .status();
    }
    BodyProperties properties = Must(world_.GetBody(id)).properties;
    const Position place = Somewhere();
    const Quat rotation = random.Rotation();
    const ShapeId shape = random.OneIn(8) ? kCrouching : 1 + random.Below(kShapes);
    if (properties.character && random.OneIn(2)) {
      return world_.SetCharacterInput(id, {random.Within(1), 0, random.OneIn(2)});
    }
    switch (random.Below(10)) {
      case 0:
        return world_.DeleteBody(id);
      case 1:
        Must(world_.DeleteBody(id));
        return world_.CreateBody({id, AnyProperties(), place}).status();
      case 2:
        return world_.UpdateBody(id, AnyProperties());
      case 3:
        (random.OneIn(2) ? properties.tag : properties.layers) = 1 + random.Below(3);
        return world_.UpdateBody(id, properties);
      case 4:
        ++properties.material;
        return world_.UpdateBody(id, properties);
      case 5:
        return world_.UpdateShape(shape, AnyShape(kSamples));
      case 6:
        // Some leave the world, and are set aside.
        return world_.SetVelocity(id, random.Within(random.OneIn(4) ? 200 : 3), {1, 2, 3});
      case 7:
        return world_.SetKinematicTarget(id, place, rotation);
      case 8:
        return world_.SetPoses({&id, 1}, {&place, 1}, {&rotation, 1});
      default:
        return world_.Transact([&] {
          Must(world_.DeleteBody(id));
          return absl::AbortedError("undone");
        });
    }
  }

  Query AnyQuery() {
    const Position from = Somewhere();
    const Vec3 way = RandomDirection(random);
    const auto shape = AnyShape(kSolidSamples);
    const std::array<decltype(Query::kind), 4> kinds = {
        RayQuery{from, way, 50}, CastQuery{shape, from, random.Rotation(), way, 8},
        OverlapQuery{shape, from, random.Rotation()}, ClosestQuery{from, 40}};
    return {kinds[random.Below(kinds.size())],
            {.mask = 1 + random.Below(3),
             .ignore = {random.Below(kBodies)},
             .ignore_group = random.Below(3),
             .sensors = random.OneIn(2)},
            random.OneIn(2) ? 1 : kBodies};
  }

  Random random;

 private:
  std::shared_ptr<const Shape> AnyShape(int kinds) {
    return Make(RandomShape(static_cast<Sample>(random.Below(kinds)), random));
  }
  Position Somewhere() { return middle_ + random.Within(3); }

  BodyProperties AnyProperties() {
    if (random.OneIn(6)) return {.shape = kStanding, .character = {{.crouch_shape = kCrouching}}};
    return {.shape = random.Below(kShapes + 1),
            .motion = static_cast<Motion>(random.Below(3)),
            .center_of_mass = random.OneIn(4) ? std::optional(random.Within(0.3F)) : std::nullopt,
            .linear_damping = 4,
            .angular_damping = 4,
            .layers = 1 + random.Below(3),
            .no_collide_group = random.Below(3),
            .presence = static_cast<Presence>(random.OneIn(2) ? 0 : random.Below(3)),
            .tag = random.Below(100)};
  }

  Position middle_;
  World& world_;
};

struct Memory {
  std::vector<Query> queries;
  Answers answers;
  std::shared_ptr<const SavedWorld> saved;
};

// All in one batch, as a request would ask.
void ExpectRemembered(const PoseHistory& history, const std::map<uint64_t, Memory>& memories) {
  std::vector<double> ticks;
  std::vector<Query> queries;
  std::vector<uint64_t> expected;
  for (const auto& [tick, memory] : memories) {
    for (size_t i = 0; i < memory.queries.size(); ++i) {
      ticks.push_back(static_cast<double>(tick));
      queries.push_back(memory.queries[i]);
      expected.push_back(BitsOf(memory.answers.HitsOf(i)));
    }
  }
  Answers answers;
  history.Ask(ticks, queries, answers);
  for (size_t i = 0; i < queries.size(); ++i) {
    ASSERT_EQ(answers.statuses[i], absl::OkStatus());
    ASSERT_EQ(BitsOf(answers.HitsOf(i)), expected[i]) << "query " << i << ", of tick " << ticks[i];
  }
}

void RunChurn(uint32_t seed) {
  const Position middle = {seed % 3 == 0 ? 5e5 : 0, 0, 0};
  Recorded r({.max_distance = middle.x + 12});
  Churn churn(seed, middle, r.world);
  Random& random = churn.random;
  const uint32_t window = 2 + random.Below(30);
  std::map<uint64_t, Memory> memories;
  size_t hits = 0;
  for (int step = 0; step < 300; ++step) {
    // In the lulls, bodies fall asleep.
    for (uint32_t edits = step % 100 < 50 ? random.Below(6) : 0; edits > 0; --edits) {
      churn.Edit().IgnoreError();
      if (random.OneIn(3)) r.Flush();
    }
    if (random.OneIn(4)) {
      ASSERT_NO_FATAL_FAILURE(ExpectRemembered(r.history, memories)) << step;
    }
    if (!memories.empty() && random.OneIn(20)) {
      const auto back = std::next(memories.begin(), random.Below(memories.size()));
      r.world.Restore(*back->second.saved);
      r.history.Rewind(back->first);
      memories.erase(std::next(back), memories.end());
    }
    r.Tick();
    Memory& memory = memories[r.world.tick()];
    for (int i = 0; i < 4; ++i) memory.queries.push_back(churn.AnyQuery());
    r.world.Ask(memory.queries, memory.answers);
    hits += memory.answers.hits.size();
    memory.saved = r.world.Save();
    if (memories.size() > window) memories.erase(memories.begin());
    r.history.ForgetBefore(memories.begin()->first);
  }
  EXPECT_GT(hits, 1000);
}

TEST(PoseHistory, GivesTheBitsThatTheWorldGaveAtTheTime) {
  for (uint32_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    WithThreads(1 + static_cast<int>(seed % 2), [&] { RunChurn(seed); });
  }
}

struct Flight {
  Position start;
  Vec3 step, turn;  // in a tick
  Quat rotation;

  Position PositionAt(double tick) const {
    return {start.x + tick * step.x, start.y + tick * step.y, start.z + tick * step.z};
  }
  Quat RotationAt(double tick) const {
    return FromRotationVector(static_cast<float>(tick) * turn) * rotation;
  }
};

// A second world has its hitboxes put where the closed form has them.
TEST(PoseHistory, BetweenTicksOriginsMoveStraightAndBodiesTurnSteadily) {
  Random random(1);
  Recorded r;
  Builder model;
  std::vector<Flight> flights;
  for (BodyId id = 1; id <= 40; ++id) {
    flights.push_back({Position{} + random.Within(5), random.Within(0.5F), random.Within(1.7F),
                       random.Rotation()});
    const ShapeDef shape = RandomShape(static_cast<Sample>(id % kSolidSamples), random);
    const Vec3 center = random.Within(2);
    for (Builder* b : {static_cast<Builder*>(&r), &model}) {
      b->Add({.id = id,
              .properties = {.shape = b->Add(shape),
                             .motion = Motion::kKinematic,
                             .center_of_mass = center,
                             .presence = Presence::kQueryOnly}});
    }
  }
  const auto pose = [&](World& world, double tick) {
    for (BodyId id = 1; id <= flights.size(); ++id) {
      const Position position = flights[id - 1].PositionAt(tick);
      const Quat rotation = flights[id - 1].RotationAt(tick);
      Must(world.SetPoses({&id, 1}, {&position, 1}, {&rotation, 1}));
    }
  };
  for (int tick = 1; tick <= 30; ++tick) {
    pose(r.world, tick);
    r.Tick();
    if (tick <= 8) continue;
    r.history.ForgetBefore(tick - 8);
    for (int i = 0; i < 20; ++i) {
      const double moment = tick - double{random.Between(0, 8)};
      pose(model.world, moment);
      const Position near = flights[random.Below(flights.size())].PositionAt(moment);
      const Query query = {ClosestQuery{near + random.Within(1), 3}, {}, 40};
      std::map<BodyId, float> distances;
      for (const Hit& hit : r.At(moment, query)) distances[hit.body] = hit.distance;
      const std::vector<Hit> expected = HitsOf(model.world, query);
      ASSERT_THAT(distances, SizeIs(expected.size())) << moment;
      for (const Hit& hit : expected) EXPECT_NEAR(distances[hit.body], hit.distance, 1e-4);
    }
  }
}

const Query kAlongX = {RayQuery{{-10, 0, 0}, {1, 0, 0}, 100}, {}, 10};

TEST(PoseHistory, AFastBodyIsHitWhereItWasAtNeitherTick) {
  Recorded r;
  r.Dynamic(r.Sphere(0.25F), {0, -3, 0}, {0, 120, 0});
  r.Tick(3);
  EXPECT_THAT(r.At(1, kAlongX), IsEmpty());
  EXPECT_THAT(r.At(2, kAlongX), IsEmpty());
  EXPECT_NEAR(r.At(1.5, kAlongX).at(0).distance, 9.75, 1e-5);
  EXPECT_NEAR(r.At(1.6, kAlongX).at(0).distance, 10 - 0.15, 1e-4);  // a 3-4-5 triangle
}

TEST(PoseHistory, BetweenTicksTheBodiesAreThoseOfTheEarlier) {
  Recorded r;
  const BodyId leaving = r.Static(r.Sphere(1), {0, 0, 0});
  const BodyId changing = r.Static(r.Sphere(1), {10, 0, 0});
  r.Tick(5);
  Must(r.world.DeleteBody(leaving));
  r.Update(changing, [&](BodyProperties& p) {
    p.shape = r.Sphere(3);
    p.center_of_mass = {1, 0, 0};
    p.tag = 7;
  });
  Must(r.world.Teleport(changing, {14, 0, 0}, {}));
  const BodyId coming = r.Static(r.Sphere(1), {30, 0, 0});
  r.Tick(5);

  EXPECT_EQ(r.At(4.5, kAlongX), r.At(1, kAlongX));
  const std::vector<Hit> between = r.At(5.75, kAlongX);
  ASSERT_THAT(between, SizeIs(2));
  EXPECT_EQ(between[0].body, leaving);
  EXPECT_EQ(between[1].tag, 0);
  EXPECT_FLOAT_EQ(between[1].distance, 10 + 13 - 1);
  const std::vector<Hit> after = r.At(6, kAlongX);
  ASSERT_THAT(after, SizeIs(2));
  EXPECT_EQ(after[0].tag, 7);
  EXPECT_FLOAT_EQ(after[0].distance, 10 + 14 - 3);
  EXPECT_EQ(after[1].body, coming);
}

TEST(PoseHistory, KeepsAShapeUntilItsLastTickIsForgotten) {
  Recorded r;
  const ShapeId shape = r.Sphere(1);
  const std::weak_ptr<const Shape> held = Must(r.world.GetShape(shape));
  r.Static(shape, {});
  r.Tick();
  r.world.Clear();
  r.Tick();
  r.history.ForgetBefore(1);
  EXPECT_THAT(r.At(1, kAlongX), SizeIs(1));
  EXPECT_FALSE(held.expired());
  r.history.ForgetBefore(2);
  EXPECT_TRUE(held.expired());
}

TEST(PoseHistory, ARewindMayGoByWayOfAnEarlierSave) {
  Recorded r;
  r.Dynamic(r.Sphere(1), {}, {60, 0, 0});
  r.Tick();
  const auto saved = r.world.Save();
  r.Tick(9);
  r.history.ForgetBefore(4);
  r.history.Rewind(1);
  r.world.Restore(*saved);
  r.Tick(6);
  for (int tick = 4; tick <= 7; ++tick) {
    EXPECT_NEAR(r.At(tick, kAlongX).at(0).distance, 9 + tick, 1e-4);
  }
}

TEST(PoseHistory, BeginsWithTheWorldAsItIsAndRefusesOtherTicks) {
  Recorded r;
  r.Static(r.Sphere(1), {});
  r.Tick(3);
  r.history = PoseHistory(r.world);
  r.Tick(2);
  EXPECT_THAT(r.At(3, kAlongX), SizeIs(1));
  for (const double tick : {2.99, 5.01, -1.0, std::numeric_limits<double>::infinity()}) {
    const absl::Status status = r.Ask(tick, kAlongX).statuses[0];
    EXPECT_THAT(status, Refuses(absl::StatusCode::kOutOfRange, "at_tick"));
    EXPECT_THAT(std::string(status.message()), HasSubstr("ticks 3 to 5"));
  }
  constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;
  EXPECT_THAT(r.Ask(std::nan(""), kAlongX).statuses[0], Refuses(kInvalid, "at_tick"));
  EXPECT_THAT(r.Ask(4, {RayQuery{}}).statuses[0], Refuses(kInvalid, "ray.direction"));
  Answers answers;
  r.history.Ask({}, {&kAlongX, 1}, answers);
  EXPECT_THAT(answers.statuses[0], Refuses(kInvalid, "at_tick"));
}

}  // namespace
}  // namespace taut::testing
