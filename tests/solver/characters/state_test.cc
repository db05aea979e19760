// Characters as part of a world: definitions, reports, saves and determinism.
#include <cmath>

#include "tests/solver/characters/course.h"
#include "tests/solver/support/scenes.h"
#include "tests/solver/support/threads.h"

namespace taut::testing {
namespace {

using absl::StatusCode;

TEST(Character, RefusesABadDefinition) {
  Course c;
  const BodyId player = c.Player({});
  const ShapeId cube = c.Cube();
  const ShapeId tall = c.Capsule(kRadius, 1);
  const uint64_t hash = c.world.hash();
  const auto refuses = [&](const char* field, auto change,
                           StatusCode code = StatusCode::kInvalidArgument) {
    BodyProperties p = Must(c.world.GetBody(player)).properties;
    CharacterProperties character = p.character.value_or(CharacterProperties{});
    change(p, character);
    p.character = character;
    EXPECT_THAT(c.world.UpdateBody(player, p), Refuses(code, field));
    EXPECT_THAT(c.world.CreateBody({.properties = p}).status(), Refuses(code, field));
    EXPECT_EQ(c.world.hash(), hash);
  };
  refuses("shape", [&](auto& p, auto&) { p.shape = cube; });
  refuses("shape", [](auto& p, auto&) { p.shape = 0; });
  refuses("motion", [](auto& p, auto&) { p.motion = Motion::kKinematic; });
  refuses("presence", [](auto& p, auto&) { p.presence = Presence::kSensor; });
  refuses("center_of_mass", [](auto& p, auto&) { p.center_of_mass = Vec3{0, 1, 0}; });
  refuses("character.crouch_shape", [&](auto&, auto& own) { own.crouch_shape = cube; });
  refuses("character.crouch_shape", [&](auto&, auto& own) { own.crouch_shape = tall; });
  refuses(
      "character.crouch_shape", [](auto&, auto& own) { own.crouch_shape = 9; },
      StatusCode::kNotFound);
  using P = CharacterProperties;
  for (const auto& field : {std::pair{"character.max_slope", &P::max_slope},
                            {"character.step_height", &P::step_height},
                            {"character.snap_distance", &P::snap_distance},
                            {"character.acceleration", &P::acceleration},
                            {"character.air_acceleration", &P::air_acceleration},
                            {"character.knockback_drag", &P::knockback_drag},
                            {"character.max_push_force", &P::max_push_force}}) {
    for (const float bad : {-1.0F, std::nanf("")}) {
      refuses(field.first, [&](auto&, auto& own) { own.*field.second = bad; });
    }
  }
}

TEST(Character, RefusesBadInput) {
  Course c;
  const BodyId floor = c.Floor();
  const BodyId stiff =
      c.Add({.properties = {.shape = c.standing, .character = CharacterProperties{}}});
  World& world = c.world;
  EXPECT_THAT(world.SetCharacterInput(7, {}), Refuses(StatusCode::kNotFound, "id"));
  EXPECT_THAT(world.SetCharacterInput(floor, {}), Refuses(StatusCode::kFailedPrecondition, "id"));
  EXPECT_THAT(world.SetCharacterInput(stiff, {{kInfinity, 0, 0}}),
              Refuses(StatusCode::kInvalidArgument, "velocity.x"));
  EXPECT_THAT(world.SetCharacterInput(stiff, {.jump_speed = -1}),
              Refuses(StatusCode::kInvalidArgument, "jump_speed"));
  EXPECT_THAT(world.SetCharacterInput(stiff, {.crouch = true}),
              Refuses(StatusCode::kFailedPrecondition, "crouch"));
}

TEST(Character, KeepsItsCrouchShapeAliveAndFollowsChangesToIt) {
  Course c;
  c.Floor();
  const BodyId player = c.Standing({});
  c.Tell(player, {.crouch = true});
  c.Step();
  EXPECT_THAT(c.world.DeleteShape(c.crouching), Refuses(StatusCode::kFailedPrecondition, "id"));
  EXPECT_THAT(c.world.UpdateShape(c.crouching, Must(Shape::Create(SphereDef{0.3F}))),
              Refuses(StatusCode::kFailedPrecondition, "id"));
  Must(c.world.UpdateShape(c.crouching, Must(Shape::Create(CapsuleDef{kRadius, 0.1F}))));
  c.Update(player, [](BodyProperties& p) { p.tag = 5; });
  c.Step(30);
  EXPECT_NEAR(c[player].position.y, 0.4, 1e-3);
  Must(c.world.DeleteBody(player));
  Must(c.world.DeleteShape(c.crouching));
  EXPECT_EQ(c.world.hash(), c.world.RecomputeHash());
}

TEST(Character, BecomesAnOrdinaryBodyThatTopples) {
  Course c;
  c.Floor();
  const BodyId player = c.Standing({});
  c.Walk(player, {4, 0, 0}, 1);
  c.Update(player, [](BodyProperties& p) { p.character.reset(); });
  EXPECT_THAT(c.world.CharacterStates(), ::testing::IsEmpty());
  c.Step(180);
  EXPECT_NEAR(c[player].position.y, kRadius, 0.01);
  EXPECT_EQ(c.world.hash(), c.world.RecomputeHash());
}

TEST(Character, IsReportedWhileAwakeWithItsGround) {
  Course c;
  const BodyId floor = c.Floor();
  c.Update(floor, [](BodyProperties& p) { p.material = 12; });
  const BodyId player = c.Standing({});
  Changes changes;
  c.world.Step(&changes);
  ASSERT_EQ(changes.characters.size(), 1);
  EXPECT_EQ(changes.characters[0],
            (CharacterState{player, Footing::kGrounded, false, floor, 12, {0, 1, 0}}));
  for (int tick = 0; tick < 60; ++tick) {
    c.Tell(player, {});
    c.world.Step(&changes);
  }
  EXPECT_THAT(changes.characters, ::testing::IsEmpty());
  Must(c.world.Teleport(player, {0, 1.2, 0}, {}));
  c.world.Flush(changes);
  EXPECT_THAT(changes.characters, ::testing::ElementsAre(CharacterState{player}));
}

TEST(Character, TouchesItsFloorOnceTripsSensorsAndReportsItsLanding) {
  Course c;
  c.Floor();
  const BodyId gate = c.Block({2, 0, -1}, {3, 2, 1});
  c.Update(gate, [](BodyProperties& p) { p.presence = Presence::kSensor; });
  const BodyId player = c.Player({0, 1, 0}, kNimble);
  c.Update(player, [](BodyProperties& p) {
    p.report_contacts = true;
    p.report_hit_speed = 1;
  });
  c.Step(60);
  c.Walk(player, {5, 0, 0}, 1);
  using enum EventKind;
  const auto is = [](EventKind kind) { return ::testing::Field(&Event::kind, kind); };
  ASSERT_THAT(c.events, ::testing::ElementsAre(is(kContactBegan), is(kHit), is(kSensorEntered),
                                               is(kSensorExited)));
  EXPECT_NEAR(c.events[1].contact.value_or(EventContact{}).speed, std::sqrt(2 * kGravity), 0.1);
}

TEST(Character, KeepsToItsPlaneInATwoDimensionalGame) {
  Course c;
  c.Floor();
  c.Block({1, 0, -1}, {9, 0.3F, 1});
  const BodyId player = c.Standing({}, kNimble);
  c.Update(player, [](BodyProperties& p) { p.locks.linear_z = true; });
  EXPECT_EQ(c.Walk(player, {3, 0, 3}, 1), 0);
  EXPECT_THAT(c.Feet(player), Near(Position{3, 0.3, 0}, 0.02));
  EXPECT_EQ(c.Feet(player).z, 0);
}

TEST(Character, IsThrownByAnExplosion) {
  Course c;
  c.Floor();
  const BodyId player = c.Standing({}, {.max_slope = 0});
  Must(c.world.ApplyRadialImpulse({.center = {-1, 1, 0}, .radius = 5, .speed = 4, .falloff = 0}));
  EXPECT_EQ(c.Walk(player, {}, 1), 0);
  EXPECT_THAT(c.Feet(player), Near(Position{16.0 / (2 * 10), 0, 0}, 0.04));
}

// Players that run, jump and crouch at random among rubble, in a dish.
struct Playground : Course {
  explicit Playground(std::optional<SimdLevel> simd = {}) : Course({}, simd) {
    AddDish(*this, 40);
    AddRubble(*this, 60, 8, {0, 1, 0});
    for (int i = 0; i < 48; ++i) {
      players.push_back(Player({i % 8 - 4.0, 4, std::floor(i / 8.0) - 3}));
    }
  }

  void Play(int ticks) {
    for (int tick = 0; tick < ticks; ++tick) {
      Random random(world.tick());
      const BodyId id = players[random.Below(players.size())];
      const Vec3 homeward = 0.7F * (Position{} - (*this)[id].position);
      Tell(id, {homeward + random.Within(5), random.OneIn(3) ? 5.0F : 0, random.OneIn(4)});
      Step();
    }
  }

  std::vector<BodyId> players;
};

TEST(Character, HasTheSameBitsOnAnyThreadsAndSimdLevel) {
  std::vector<uint64_t> hashes;
  for (const SimdLevel simd : SupportedSimdLevels()) {
    for (const int threads : {1, 3}) {
      WithThreads(threads, [&] {
        Playground p(simd);
        p.Play(300);
        hashes.push_back(p.world.hash());
        EXPECT_EQ(p.world.hash(), p.world.RecomputeHash());
      });
    }
  }
  EXPECT_THAT(hashes, ::testing::Each(hashes[0]));
}

TEST(Character, IsExactThroughARestoreAndAFailedTransaction) {
  Playground p;
  p.Play(150);
  const std::shared_ptr<const SavedWorld> saved = p.world.Save();
  p.Play(100);
  const uint64_t hash = p.world.hash();
  Playground other;
  other.world.Restore(*saved);
  EXPECT_FALSE(other.world
                   .Transact([&] {
                     other.Tell(other.players[0], {.jump_speed = 9});
                     Must(other.world.DeleteBody(other.players[1]));
                     other.Player({});
                     return absl::AbortedError("on purpose");
                   })
                   .ok());
  other.Play(100);
  EXPECT_EQ(other.world.hash(), hash);
}

TEST(Character, NeverSinksOrIsFlungAmongRubble) {
  Playground p;
  for (int tick = 0; tick < 900; ++tick) {
    p.Play(1);
    for (const BodyId id : p.players) {
      const Vec3 feet = p.Feet(id) - Position{};
      ASSERT_GT(feet.y, DishHeight(feet.x, feet.z) - 0.1F) << tick;
      ASSERT_LT(Length(p[id].linear_velocity), 20) << tick;
    }
  }
}

}  // namespace
}  // namespace taut::testing
