#include <algorithm>
#include <cmath>

#include "gtest/gtest.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

using enum EventKind;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

// Of the events since the last call.
std::vector<EventKind> TakeKinds(Builder& b) {
  std::vector<EventKind> kinds;
  for (const Event& event : std::exchange(b.events, {})) {
    if (event.kind >= kContactBegan) kinds.push_back(event.kind);
  }
  return kinds;
}

BodyId AddSensor(Builder& b, ShapeId shape, const Position& position,
                 Motion motion = Motion::kStatic) {
  return b.Add(
      {.properties = {.shape = shape, .motion = motion, .presence = Presence::kSensor, .tag = 11},
       .position = position});
}

TEST(Touching, BeginsOnLandingAndLastsThroughSleep) {
  Builder b;
  const BodyId floor = b.Floor();
  const BodyId box =
      b.Add({.properties = {.shape = b.Cube(), .report_contacts = true}, .position = {2, 1.5, 0}});
  while (b.events.empty()) b.Step();
  EXPECT_NEAR(b[box].position.y, 0.5, 1e-3);
  const Event began = b.events[0];
  EXPECT_EQ(began.id, box);
  EXPECT_EQ(began.other_id, floor);
  EXPECT_THAT(began.contact->point, Near(Position{2, 0, 0}, 2e-3));
  EXPECT_THAT(began.contact->normal, Near(Vec3{0, 1, 0}, 1e-5));
  b.Step(100);
  EXPECT_EQ(b[box].activity, Activity::kAsleep);
  Must(b.world.Wake(box));
  b.Step(100);
  EXPECT_THAT(TakeKinds(b), ElementsAre(kContactBegan));
  Must(b.world.SetVelocity(box, {0, 3, 0}, {}));
  b.Step();
  EXPECT_THAT(TakeKinds(b), ElementsAre(kContactEnded));
}

TEST(Touching, ANearMissIsNone) {
  Builder b({.gravity = {}});
  const BodyProperties ball = {
      .shape = b.Sphere(0.5F), .report_contacts = true, .report_hit_speed = 0};
  b.Add({.properties = ball});
  b.Add({.properties = ball, .position = {0, -1.005, 0}});
  b.Add({.properties = ball, .position = {-3, 1.005, 0}, .linear_velocity = {20, 0, 0}});
  b.Add({.properties = ball, .position = {-3, 0, 1.005}, .linear_velocity = {2, 0, 0}});
  b.Step(180);
  EXPECT_THAT(TakeKinds(b), IsEmpty());
}

TEST(Touching, RollingAndRestingNeitherFlickerNorHit) {
  Builder b({.allow_sleep = false});
  b.Static(b.Add(Terrain(80, 1, [](float, float) { return 0; })), {});
  const auto add = [&](ShapeId shape, const Position& position, const Vec3& velocity) {
    b.Add({.properties = {.shape = shape, .report_contacts = true, .report_hit_speed = 0},
           .position = position,
           .linear_velocity = velocity});
  };
  add(b.Sphere(0.3F), {-30, 0.3, 5}, {10, 0, 1});
  add(b.Cube(), {-30, 0.5, -5}, {10, 0, -1});
  for (int i = 0; i < 4; ++i) add(b.Cube(), {0.05 * i, 0.5 + i, 0}, {});
  b.Step(300);
  EXPECT_EQ(TakeKinds(b), std::vector(6, kContactBegan));
}

TEST(Touching, ABounceBeginsHitsAndEnds) {
  for (int offset = 0; offset < 20; ++offset) {
    Builder b({.gravity = {}});
    b.Floor();
    b.Add({.properties = {.shape = b.Sphere(0.1F),
                          .restitution = 1,
                          .report_contacts = true,
                          .report_hit_speed = 1},
           .position = {0, 1 + 0.025 * offset, 0},
           .linear_velocity = {0, -30, 0}});
    b.Step(10);
    EXPECT_THAT(TakeKinds(b), ElementsAre(kContactBegan, kHit, kContactEnded)) << offset;
  }
}

TEST(Touching, AskingChangesNoMotionAndReportsWhatAlreadyTouches) {
  Builder plain, asking;
  BodyId top = 0;
  for (Builder* b : {&plain, &asking}) {
    b->Floor();
    for (int i = 0; i < 3; ++i) {
      top = b->Add(
          {.properties = {.shape = b->Cube(),
                          .restitution = 0.3F,
                          .report_hit_speed = b == &asking ? std::optional(0.0F) : std::nullopt},
           .position = {0.1 * i, 0.7 + 1.2 * i, 0}});
    }
    b->Step(300);
  }
  asking.events.clear();
  asking.Update(top, [](BodyProperties& p) { p.report_contacts = true; });
  asking.Step();
  EXPECT_THAT(TakeKinds(asking), ElementsAre(kContactBegan));
  EXPECT_EQ(asking[top].activity, Activity::kAsleep);
  EXPECT_EQ(asking.world.BodyStates(), plain.world.BodyStates());
}

// A sleeping box on the floor, inside a sensor. Each of these must end both, once.
TEST(Pairing, EveryWayOfPartingEndsTheContactAndTheStay) {
  constexpr BodyId kBox = 1, kFloor = 2, kSensor = 3;
  const auto update = [](BodyId id, void (*change)(BodyProperties&)) {
    return [=](Builder& b) { b.Update(id, change); };
  };
  const auto on_others = [](auto edit) {
    return [=](Builder& b) {
      for (const BodyId other : {kFloor, kSensor}) edit(b, other);
    };
  };
  const std::vector<std::function<void(Builder&)>> partings = {
      [](Builder& b) { Must(b.world.DeleteBody(kBox)); },
      [](Builder& b) { b.world.Clear(); },
      [](Builder& b) {
        Must(b.world.Teleport(kBox, {0, 9, 0}, {}));
      },
      [](Builder& b) {
        Must(b.world.SetVelocity(kBox, {0, 9000, 0}, {}));
      },  // out of bounds
      update(kBox, [](BodyProperties& p) { p.mask = 0; }),
      update(kBox, [](BodyProperties& p) { p.motion = Motion::kStatic; }),
      update(kBox, [](BodyProperties& p) { p.presence = Presence::kSensor; }),
      update(kBox,
             [](BodyProperties& p) {
               p.shape = 0, p.mass = 1, p.inertia = {1, 1, 1};
             }),
      [](Builder& b) {
        b.Update(kBox, [](BodyProperties& p) { p.report_contacts = false; });
        b.Update(kSensor, [](BodyProperties& p) { p.presence = Presence::kQueryOnly; });
      },
      on_others([](Builder& b, BodyId id) { Must(b.world.DeleteBody(id)); }),
      on_others([](Builder& b, BodyId id) {
        Must(b.world.Teleport(id, {50, 0, 0}, {}));
      }),
      on_others([](Builder& b, BodyId id) { Must(b.world.SetPairIgnored(kBox, id, true)); }),
      on_others([](Builder& b, BodyId id) { b.Join(id, kBox, FixedAngleDef{}); })};
  for (size_t i = 0; i < partings.size(); ++i) {
    SCOPED_TRACE(i);
    Builder b({.max_distance = 100});
    const ShapeId cube = b.Cube();
    b.Add({.id = kBox,
           .properties = {.shape = cube, .report_contacts = true, .tag = 10},
           .position = {0, 0.5, 0}});
    b.Add({.id = kFloor,
           .properties = {.shape = cube, .motion = Motion::kStatic, .tag = 20},
           .position = {0, -0.5, 0}});
    b.Add({.id = kSensor,
           .properties =
               {.shape = cube, .motion = Motion::kStatic, .presence = Presence::kSensor, .tag = 30},
           .position = {0, 1, 0}});
    b.Step(60);
    ASSERT_THAT(TakeKinds(b), ElementsAre(kContactBegan, kSensorEntered));
    partings[i](b);
    b.Step();
    std::ranges::sort(b.events, {}, &Event::kind);
    std::erase_if(b.events, [](const Event& event) { return event.kind < kContactBegan; });
    for (const Event& event : b.events) {
      const bool contact = event.kind == kContactEnded;
      EXPECT_EQ(std::pair(event.id, event.other_id),
                contact ? std::pair(kBox, kFloor) : std::pair(kSensor, kBox));
      EXPECT_EQ(event.tag, 10 * event.id);
      EXPECT_EQ(event.other_tag, 10 * event.other_id);
    }
    b.Step(3);
    EXPECT_THAT(TakeKinds(b), ElementsAre(kContactEnded, kSensorExited));
  }
}

TEST(Pairing, ABodyThatTakesOverAnIdStartsAfresh) {
  Builder b;
  b.Floor();
  const BodyDef box = {
      .id = 1, .properties = {.shape = b.Cube(), .report_contacts = true}, .position = {0, 0.5, 0}};
  b.Add(box);
  b.Step();
  Must(b.world.DeleteBody(1));
  b.Add(box);
  b.Step();
  EXPECT_THAT(TakeKinds(b), ElementsAre(kContactBegan, kContactEnded, kContactBegan));
}

TEST(Hit, IsRaisedOnceWithTheWholeImpulseWhereverInTheTickItFalls) {
  for (const float e : {0.0F, 0.6F}) {
    for (const float speed : {3.0F, 200.0F}) {
      for (int offset = 0; offset < 40; ++offset) {
        SCOPED_TRACE(::testing::Message() << e << ' ' << speed << ' ' << offset);
        Builder b({.gravity = {}});
        b.Floor();
        const BodyId body =
            b.Add({.properties = {.shape = offset % 2 == 0 ? b.Sphere(0.1F) : b.Cube(0.1F),
                                  .mass = 2,
                                  .restitution = e,
                                  .report_hit_speed = 0},
                   .position = {1, 0.1 + speed / 60 * (1 + offset / 40.0), 0},
                   .linear_velocity = {0, -speed, 0}});
        b.Step(30);
        ASSERT_EQ(b.events.size(), 1);
        EXPECT_EQ(b.events[0].id, body);
        const EventContact& hit = *b.events[0].contact;
        EXPECT_NEAR(hit.speed, speed, 1e-3 * speed);
        EXPECT_NEAR(hit.impulse, 2 * speed * (1 + e), 0.01 * 2 * speed);
        EXPECT_THAT(hit.point, Near(Position{1, 0, 0}, 0.01));
      }
    }
  }
}

TEST(Hit, BetweenTwoBodiesGoesToTheOneThatAsksForThatSpeed) {
  for (const float threshold : {4.0F, 6.0F}) {
    Builder b({.gravity = {}});
    const ShapeId ball = b.Sphere(0.5F);
    b.Add(
        {.id = 1,
         .properties = {.shape = ball, .mass = 3, .material = 10, .report_hit_speed = threshold}});
    b.Add(
        {.id = 2,
         .properties =
             {.shape = ball, .mass = 6, .restitution = 0.5F, .material = 20, .report_hit_speed = 1},
         .position = {-2, 0, 0},
         .linear_velocity = {5, 0, 0}});
    b.Step(30);
    ASSERT_EQ(b.events.size(), 1);
    const Event& event = b.events[0];
    EXPECT_EQ(event.id, threshold < 5 ? 1 : 2);
    EXPECT_EQ(event.contact->material, 10 * event.id);
    EXPECT_EQ(event.contact->other_material, 10 * event.other_id);
    EXPECT_THAT(event.contact->normal, Near(Vec3{event.id == 1 ? 1.0F : -1.0F, 0, 0}, 1e-5));
    EXPECT_NEAR(event.contact->impulse, 2 * 5 * 1.5, 0.05);  // the reduced mass is 2 kg
  }
}

TEST(Hit, NamesTheTriangleAndTheChildWithTheirMaterials) {
  Builder b({.gravity = {}});
  b.Static(b.Add(MeshDef{.vertices = {{-5, 0, -5}, {-5, 0, 5}, {5, 0, -5}, {5, 0, 5}},
                         .indices = {0, 1, 2, 2, 1, 3},
                         .materials = {{.id = 7}, {.id = 8}},
                         .triangle_materials = {0, 1}}),
           {});
  const CompoundDef pair = {
      {{.shape = SphereDef{0.1F}, .position = {0, 1, 0}, .material = {.id = 5}},
       {.shape = SphereDef{0.1F}}}};
  b.Add({.properties = {.shape = b.Add(pair), .material = 6, .report_hit_speed = 1},
         .position = {2, 0.5, 2},
         .linear_velocity = {0, -5, 0}});
  b.Step(10);
  const EventContact hit = *b.events.at(0).contact;
  EXPECT_EQ(std::pair(hit.part, hit.material), std::pair(1U, 6U));
  EXPECT_EQ(std::pair(hit.other_part, hit.other_material), std::pair(1U, 8U));
}

TEST(Hit, NeedsTheThreshold) {
  Builder b;
  b.Floor();
  const BodyProperties ball = {.shape = b.Sphere(0.1F), .report_hit_speed = 5};
  b.Add({.properties = ball, .position = {0, 1.1, 0}});
  const BodyId high = b.Add({.properties = ball, .position = {1, 2.1, 0}});
  b.Step(90);
  ASSERT_EQ(b.events.size(), 1);
  EXPECT_EQ(b.events[0].id, high);
  EXPECT_NEAR(b.events[0].contact->speed, std::sqrt(2 * kGravity * 2), 0.06);
}

TEST(Hit, FollowsASweepThatStopsABodyStruckWithinTheTick) {
  Builder b({.gravity = {}});
  const BodyId wall = b.Static(b.Box(0.01F, 2, 2), {0.5, 0, 0});
  const ShapeId ball = b.Sphere(0.05F);
  b.Add({.id = 1, .properties = {.shape = ball, .mass = 1, .report_hit_speed = 1}});
  b.Add({.id = 2,
         .properties = {.shape = ball, .mass = 1},
         .position = {-0.5, 0, 0},
         .linear_velocity = {200, 0, 0}});
  Must(b.world.SetPairIgnored(2, wall, true));
  b.Step();
  Must(b.world.DeleteBody(2));
  b.Step(5);
  ASSERT_EQ(b.events.size(), 2);
  EXPECT_NEAR(b.events[0].contact->speed, 200, 1);
  EXPECT_NEAR(b.events[1].contact->speed, 100, 1);
  for (const Event& event : b.events) EXPECT_NEAR(event.contact->impulse, 100, 1);
}

TEST(Sensor, OneEntryThroughSleepAndOneExitAtTheDeletion) {
  Builder b;
  b.Floor();
  const BodyId sensor = AddSensor(b, b.Cube(2), {});
  const BodyId box = b.Dynamic(b.Cube(), {0, 4, 0});
  while (b.events.empty()) b.Step();
  EXPECT_NEAR(b[box].position.y, 2.45, 0.05);
  b.Step(120);
  ASSERT_EQ(b[box].activity, Activity::kAsleep);
  Must(b.world.Wake(box));
  b.Step(5);
  EXPECT_THAT(TakeKinds(b), ElementsAre(kSensorEntered));
  Must(b.world.DeleteBody(box));
  Changes changes;
  b.world.Flush(changes);
  const Event exit = {
      .kind = kSensorExited, .id = sensor, .tag = 11, .tick = b.world.tick(), .other_id = box};
  EXPECT_THAT(changes.events, ElementsAre(exit));
}

TEST(Sensor, OfAnyMotionFindsVisitorsThatDoNotMove) {
  for (const Motion own : {Motion::kStatic, Motion::kKinematic, Motion::kDynamic}) {
    for (const Motion other : {Motion::kStatic, Motion::kKinematic, Motion::kDynamic}) {
      Builder b({.gravity = {}});
      const BodyId visitor =
          b.Add({.properties = {.shape = b.Cube(), .motion = other}, .asleep = true});
      const BodyId sensor = AddSensor(b, b.Sphere(0.5F), {-3, 0, 0}, own);
      if (own != Motion::kStatic) Must(b.world.SetVelocity(sensor, {6, 0, 0}, {}));
      for (const EventKind kind : {kSensorEntered, kSensorExited}) {
        if (own == Motion::kStatic)
          Must(b.world.Teleport(sensor, b[sensor].position + Vec3{3, 0, 0}, {}));
        b.Step(30);
        EXPECT_EQ(TakeKinds(b), std::vector(other == Motion::kStatic ? 0 : 1, kind));
      }
      EXPECT_EQ(b[visitor].activity, Activity::kAsleep);
    }
  }
}

TEST(Sensor, AFastBodyThatCrossesWithinATickEntersAndExits) {
  for (int offset = 0; offset < 20; ++offset) {
    Builder b({.gravity = {}});
    AddSensor(b, b.Box(0.005F, 1, 1), {});
    const ShapeId shape = offset % 2 == 0 ? b.Sphere(0.05F) : b.Cube(0.05F);
    const BodyId through = b.Dynamic(shape, {-4 - offset / 6.0, 0, 0}, {200, 0, 0});
    b.Dynamic(shape, {-4 - offset / 6.0, 1.06, 0}, {200, 0, 0});
    b.Step(5);
    EXPECT_EQ(b.events.at(0).other_id, through);
    EXPECT_THAT(TakeKinds(b), ElementsAre(kSensorEntered, kSensorExited)) << offset;
  }
}

// The blade is 2 m long, and starts 0.3 rad short of a thin post, which is 0.8 m from its middle.
std::vector<EventKind> SwingBlade(Motion motion, bool blade_senses, float turn, float post_y) {
  Builder b({.gravity = {}});
  const auto presence = [&](bool senses) { return senses ? Presence::kSensor : Presence::kSolid; };
  b.Add({.properties = {.shape = b.Box(0.02F, 0.1F, 0.02F),
                        .motion = Motion::kKinematic,
                        .presence = presence(!blade_senses)},
         .position = {0.8, post_y, 0}});
  b.Add({.properties = {.shape = b.Box(1, 0.02F, 0.005F),
                        .motion = motion,
                        .presence = presence(blade_senses)},
         .rotation = FromRotationVector({0, -0.3F, 0}),
         .angular_velocity = {0, 60 * turn, 0}});
  b.Step();
  return TakeKinds(b);
}

TEST(Sensor, ABladeThatSwingsThroughWithinATickEntersAndExits) {
  for (const Motion motion : {Motion::kDynamic, Motion::kKinematic}) {
    for (const bool blade_senses : {false, true}) {
      for (const float turn : {0.6F, 1.5F, 3.0F, 2 * kPi, 20.0F, -3.3F}) {
        SCOPED_TRACE(turn);
        EXPECT_THAT(SwingBlade(motion, blade_senses, turn, 0),
                    ElementsAre(kSensorEntered, kSensorExited));
        EXPECT_THAT(SwingBlade(motion, blade_senses, turn, 0.13F), IsEmpty());
      }
      for (const float turn : {0.25F, -0.6F, -2.7F})
        EXPECT_THAT(SwingBlade(motion, blade_senses, turn, 0), IsEmpty()) << turn;
    }
  }
}

TEST(Hit, IsNotLostWhenItsBodyIsDeletedInTheMiddleOfIt) {
  int at_deletion = 0;
  for (int phase = 0; phase < 32; ++phase) {
    Builder b({.gravity = {}});
    b.Floor();
    const BodyId ball = b.Add({.properties = {.shape = b.Sphere(0.5F), .report_hit_speed = 1},
                               .position = {0, 0.6 + phase * 0.1 / 32, 0},
                               .linear_velocity = {0, -6, 0}});
    while (b[ball].linear_velocity.y < -5.9F) b.Step();
    Must(b.world.DeleteBody(ball));
    Changes changes;
    b.world.Flush(changes);
    at_deletion += static_cast<int>(changes.events.size());
    b.events.insert(b.events.end(), changes.events.begin(), changes.events.end());
    ASSERT_THAT(b.events, ::testing::SizeIs(1)) << phase;
    EXPECT_NEAR(b.events[0].contact->speed, 6, 0.01);
  }
  EXPECT_GT(at_deletion, 0);
}

TEST(Sensor, ABodyThatRestsOnItsBoundaryDoesNotFlicker) {
  Builder b({.allow_sleep = false});
  b.Floor();
  AddSensor(b, b.Box(50, 1, 50), {0, -1, 0});
  b.Dynamic(b.Sphere(0.2F), {0, 0.3, 0}, {3, 0, 0});
  b.Step(300);
  EXPECT_THAT(TakeKinds(b), ElementsAre(kSensorEntered));
}

TEST(SleepEvents, AlternateWhateverTheCause) {
  Builder b;
  const BodyId floor = b.Floor();
  const BodyId box =
      b.Add({.properties = {.shape = b.Cube(), .report_sleep = true}, .position = {0, 0.5, 0}});
  b.Step(60);
  EXPECT_THAT(TakeKinds(b), ElementsAre(kBodySlept));
  const std::vector<std::function<void()>> causes = {
      [&] { Must(b.world.Wake(box)); },
      [&] {
        b.Dynamic(b.Cube(), {0, 2, 0});
      },
      [&] {
        Must(b.world.Teleport(floor, {0, -1.1, 0}, {}));
      },
      [&] {
        Must(b.world.SetSettings({.gravity = {0, -5, 0}}));
      }};
  for (const auto& cause : causes) {
    cause();
    b.Step(120);
    EXPECT_THAT(TakeKinds(b), ElementsAre(kBodyWoke, kBodySlept));
  }
}

}  // namespace
}  // namespace taut::testing
