// Whatever has happened to a world, it answers as a look at every body in turn does.
#include <algorithm>

#include "gtest/gtest.h"
#include "solver/queries/shape_queries.h"
#include "tests/solver/queries/samples.h"
#include "tests/solver/support/scenes.h"
#include "tests/solver/support/threads.h"

namespace taut::testing {
namespace {

constexpr float kRoom = 5;  // m each way

std::vector<Query> RandomQueries(int count, const Position& site, Random& random) {
  std::vector<Query> queries(count);
  for (Query& query : queries) {
    const Position at = site + random.Within(kRoom);
    const auto shape = [&] {
      return Make(RandomShape(static_cast<Sample>(random.Below(kSolidSamples)), random));
    };
    const uint32_t kind = random.Below(6);
    if (kind == 0) query.kind = CastQuery{shape(), at, random.Rotation(), random.Within(1), 4};
    if (kind == 1) query.kind = OverlapQuery{shape(), at, random.Rotation()};
    if (kind == 2) query.kind = ClosestQuery{at, 2};
    if (kind > 2) query.kind = RayQuery{at, kind == 3 ? kDown : random.Within(1), 20};
    query.filter.sensors = true;
    query.max_hits = std::array{1, 3, 1000}[random.Below(3)];
  }
  return queries;
}

std::vector<std::pair<float, BodyId>> LookAtEveryBody(const World& world, const Query& query) {
  std::vector<std::pair<float, BodyId>> found;
  for (const BodyState& body : world.BodyStates()) {
    const ShapeId shape = Must(world.GetBody(body.id)).properties.shape;
    if (shape == 0 || body.activity == Activity::kSetAside) continue;
    const auto from = [&](const Position& origin) {
      const Position& p = body.position;
      return Placement(&Must(world.GetShape(shape))->geometry(),
                       {p.x - origin.x, p.y - origin.y, p.z - origin.z}, body.rotation);
    };
    std::optional<ShapeHit> hit;
    if (const auto* ray = std::get_if<RayQuery>(&query.kind)) {
      hit = CastRay(Normalized(Widen(ray->direction)), ray->max_distance, from(ray->origin));
    } else if (const auto* cast = std::get_if<CastQuery>(&query.kind)) {
      hit = CastShape({&cast->shape->geometry(), {}, cast->rotation},
                      Normalized(Widen(cast->direction)), cast->max_distance, from(cast->position));
    } else if (const auto* overlap = std::get_if<OverlapQuery>(&query.kind)) {
      hit = DeepestOverlap({&overlap->shape->geometry(), {}, overlap->rotation},
                           from(overlap->position));
    } else if (const auto* closest = std::get_if<ClosestQuery>(&query.kind)) {
      hit = ClosestPoint(closest->max_distance, from(closest->point));
    }
    if (hit) found.emplace_back(hit->distance, body.id);
  }
  std::ranges::sort(found);
  found.resize(std::min<size_t>(found.size(), query.max_hits));
  return found;
}

// Returns the number of hits.
size_t CheckAnswers(const World& world, const std::vector<Query>& queries) {
  Answers answers;
  world.Ask(queries, answers);
  for (size_t i = 0; i < queries.size(); ++i) {
    const auto expected = LookAtEveryBody(world, queries[i]);
    const std::span<const Hit> hits = answers.HitsOf(i);
    EXPECT_EQ(hits.size(), expected.size()) << "kind " << queries[i].kind.index();
    for (size_t k = 0; k < std::min(hits.size(), expected.size()); ++k) {
      EXPECT_EQ(hits[k].body, expected[k].second);
      EXPECT_NEAR(hits[k].distance, expected[k].first, 1e-6);
    }
  }
  return answers.hits.size();
}

// Edits that are refused, as some of these are, do no harm.
class Editor {
 public:
  Editor(uint32_t seed, const Position& site) : random_(seed), site_(site) {
    for (ShapeId id = 1; id <= kSamples; ++id) Must(world.CreateShape(id, NewShape(id)));
    for (int i = 0; i < 60; ++i) Create();
    saved_ = world.Save();
  }

  void Act() {
    const uint32_t choice = random_.Below(12);
    if (choice < 4) return world.Step();
    if (choice == 4) saved_ = world.Save();
    if (choice == 5) world.Restore(*saved_);
    if (choice > 5) Edit();
  }

  void Edit() {
    const std::vector<BodyId> ids = world.BodyIds();
    const BodyId id = ids[random_.Below(ids.size())];
    const ShapeId shape = 1 + random_.Below(kSamples);
    const std::array somewhere = {Somewhere()};
    const std::array turn = {random_.Rotation()};
    switch (random_.Below(8)) {
      case 0:
        return Create();
      case 1:
        return Must(world.DeleteBody(id));
      case 2:
        return Must(world.Teleport(id, somewhere[0], turn[0]));
      case 3:
        return world.UpdateBody(id, Properties()).IgnoreError();
      case 4:
        Must(world.UpdateShape(shape, NewShape(shape)));
        return Must(world.UpdateShape(shape, NewShape(shape)));
      case 5:
        return world.SetKinematicTarget(id, somewhere[0], turn[0]).IgnoreError();
      case 6:
        return Must(world.SetPoses({&id, 1}, somewhere, turn));
      default:
        return world.SetVelocity(id, random_.Within(40), random_.Within(20)).IgnoreError();
    }
  }

  World world = Must(World::Create({.gravity = {}}));

 private:
  Position Somewhere() { return site_ + random_.Within(kRoom); }
  std::shared_ptr<const Shape> NewShape(ShapeId id) {
    return Make(RandomShape(static_cast<Sample>(id - 1), random_));
  }
  BodyProperties Properties() {
    return {
        .shape = random_.Below(kSamples + 1),
        .motion = static_cast<Motion>(random_.Below(3)),
        .linear_damping = 5,
        .angular_damping = 5,
        .presence = random_.OneIn(2) ? static_cast<Presence>(random_.Below(3)) : Presence::kSolid};
  }
  void Create() {
    world
        .CreateBody({.properties = Properties(),
                     .position = Somewhere(),
                     .rotation = random_.Rotation(),
                     .asleep = random_.OneIn(3)})
        .IgnoreError();
  }

  Random random_;
  Position site_;
  std::shared_ptr<const SavedWorld> saved_;
};

TEST(QueryFreshness, FollowsEditsTicksRestoresAndFailedTransactions) {
  for (uint32_t seed = 0; seed < 4; ++seed) {
    const Position site = {seed % 2 * 500000.0, 0, seed % 2 * -500000.0};
    Editor asked(seed, site);
    Editor unasked(seed, site);
    Random random(seed);
    const std::vector<Query> queries = RandomQueries(30, site, random);
    size_t hits = 0;
    for (int round = 0; round < 200 && !HasFailure(); ++round) {
      SCOPED_TRACE(::testing::Message() << "seed " << seed << ", round " << round);
      const bool fail = random.OneIn(6);
      for (Editor* editor : {&asked, &unasked}) {
        editor->Act();
        if (!fail) continue;
        const absl::Status status = editor->world.Transact([&] {
          for (int i = 0; i < 4; ++i) editor->Edit();
          if (editor == &asked) CheckAnswers(asked.world, queries);
          return absl::AbortedError("");
        });
        EXPECT_FALSE(status.ok());
      }
      if (random.OneIn(2)) hits += CheckAnswers(asked.world, queries);
      ASSERT_EQ(asked.world.hash(), unasked.world.hash());
    }
    EXPECT_GT(hits, 500);
  }
}

TEST(QueryFreshness, FindsABodyThatWasKnockedOutOfItsForecast) {
  Builder builder({.gravity = {}});
  const BodyProperties light = {.shape = builder.Sphere(0.1F), .restitution = 1};
  const BodyId struck = builder.Add({.properties = light, .asleep = true});
  builder.Add({.properties = {.shape = light.shape, .mass = 1000},
               .position = {-0.21, 0, 0},
               .linear_velocity = {100, 0, 0}});
  builder.Step();
  const Position at = builder[struck].position;
  ASSERT_GT(at.x, 1);
  EXPECT_EQ(OnlyHit(builder.world, {RayQuery{at + kUp, kDown, 2}}).body, struck);
}

TEST(QueryFreshness, TellsApartWorldsThatDifferOnlyInTheirSlots) {
  std::array<Builder, 2> builders;
  for (BodyId order = 0; order < 2; ++order) {
    const ShapeId cube = builders[order].Cube();
    for (const BodyId id : {1 + order, 2 - order}) {
      builders[order].Add({.id = id, .properties = {.shape = cube}, .position = {5.0 * id, 0, 0}});
    }
  }
  World& world = builders[0].world;
  const Query ray = {RayQuery{{5, 9, 0}, kDown, 20}};
  const Hit before = OnlyHit(world, ray);
  ASSERT_EQ(world.hash(), builders[1].world.hash());
  world.Restore(*builders[1].world.Save());
  EXPECT_EQ(OnlyHit(world, ray), before);
}

TEST(QueryDeterminism, ThreadsSimdLevelsAndTreesChangeNoBit) {
  Random random(8);
  const std::vector<Query> queries = RandomQueries(2500, {0, 2, 0}, random);
  std::optional<Answers> first;
  const auto check = [&](const World& world, int threads) {
    Answers answers;
    WithThreads(threads, [&] { world.Ask(queries, answers); });
    if (!first) first = answers;
    EXPECT_TRUE(answers.ends == first->ends && answers.hits == first->hits);
  };
  for (const SimdLevel level : SupportedSimdLevels()) {
    Builder builder({}, level);
    AddDish(builder, 16);
    AddRubble(builder, 200, 7, {0, 1.5, 0});
    builder.Step(60);
    check(builder.world, 1);
    check(builder.world, 4);
    // A change that moves nothing, and a tick in which nothing can move, make new trees.
    for (const BodyId id : builder.world.BodyIds()) {
      const Vec3 center = Must(builder.world.GetBody(id)).mass.center_of_mass;
      builder.Update(id, [&](BodyProperties& properties) {
        properties.motion = Motion::kStatic;
        properties.center_of_mass = center;
      });
    }
    check(builder.world, 3);
    builder.Step();
    check(builder.world, 1);
  }
  EXPECT_GT(first->hits.size(), queries.size());
}

}  // namespace
}  // namespace taut::testing
