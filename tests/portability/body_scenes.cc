#include <array>
#include <vector>

#include "tests/portability/scenes.h"
#include "tests/solver/geometry/scenery.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

std::vector<ShapeId> AddSolids(Builder& b, Random& random) {
  ConvexHullDef rock;
  for (int i = 0; i < 24; ++i) rock.points.push_back(0.5F * Normalized(random.Within(1)));
  const CompoundDef mallet = {{
      {CapsuleDef{0.1F, 0.4F}},
      {BoxDef{{0.3F, 0.15F, 0.15F}}, {0, 0.4F, 0}, random.Rotation(), {7, 0.9F, 0.3F}, 5},
      {SphereDef{0.15F}, {0, -0.5F, 0}},
  }};
  return {b.Sphere(0.35F), b.Box(0.45F, 0.25F, 0.35F),       b.Capsule(0.2F, 0.3F), b.Add(rock),
          b.Add(mallet),   b.Add(CylinderDef{0.35F, 0.25F}), b.Add(Table())};
}

template <typename Surface>
Surface Painted(Surface surface, size_t triangles) {
  surface.materials = {{1, 0.1F}, {2, 0.9F, 0.5F}, {}};
  for (size_t i = 0; i < triangles; ++i) surface.triangle_materials.push_back(i % 3);
  return surface;
}

// A mesh, a height field and a compound, each 8 m square, in a row along X about `middle`.
void AddLevel(Builder& b, const Position& middle) {
  b.Static(b.Add(Painted(Terrain(8, 1, DishHeight), 128)), middle - Vec3{8, 0, 0});
  HeightFieldDef field = Painted(Field(8, 1, DishHeight), 128);
  field.holes = {27};
  b.Static(b.Add(field), middle - Vec3{4, 0, 4});
  b.Static(b.Add(Tiles(8, 1)), middle + Vec3{4, 0, -4});
}

// Every kind of solid, over each part of the level.
std::vector<BodyId> Scatter(Builder& b, Random& random, int count, const Position& middle) {
  const std::vector<ShapeId> solids = AddSolids(b, random);
  std::vector<BodyId> ids(count);
  for (int i = 0; i < count; ++i) {
    const Vec3 heap = {static_cast<float>(i % 3 - 1) * 8, 2.5F, 0};
    ids[i] = b.Add({.properties = {.shape = solids[i % solids.size()],
                                   .restitution = random.OneIn(4) ? 0.5F : 0,
                                   .material = random.Below(9),
                                   .tag = random.Below(1000)},
                    .position = middle + (heap + random.Within(1.6F)),
                    .rotation = random.Rotation(),
                    .angular_velocity = random.Within(3)});
  }
  return ids;
}

void Shapes(Transcript& transcript) {
  Stage s(transcript);
  Random random(1);
  AddLevel(s, {});
  Scatter(s, random, 63, {});
  s.Play(90);
  s.ReadBodies();
}

// One island that is cut into cells, which threads share.
void Heap(Transcript& transcript) {
  Stage s(transcript);
  s.Floor();
  AddPyramid(s, 11);
  AddRubble(s, 25, 5, {0, 12, 0});
  s.Play(12);
}

void Options(Transcript& transcript) {
  Stage s(transcript, {.max_distance = 30});
  Random random(2);
  AddLevel(s, {});
  const std::vector<BodyId> ids = Scatter(s, random, 28, {});
  for (const BodyId id : ids) {
    s.Update(id, [&](BodyProperties& p) {
      p.linear_damping = p.angular_damping = 2;
      p.gravity_scale = random.Between(1, 3);
      p.mask = random.OneIn(8) ? 1 : 3;
      p.layers = 1 + random.Below(3);
      p.report_contacts = p.report_sleep = true;
      p.report_hit_speed = 0.5F;
      if (id % 4 == 0) p.locks = {random.OneIn(2), false, true, random.OneIn(2), true, false};
      if (id % 5 == 0) p.center_of_mass = random.Within(0.1F);
      if (id % 6 == 0) p.inertia = Symmetric3{9, 11, 13, 1, -2, 0.5F};
    });
  }
  Must(s.world.SetPairIgnored(ids[0], ids[3], true));
  s.Add({.properties = {.shape = s.Box(9, 0.5F, 1),
                        .motion = Motion::kKinematic,
                        .presence = Presence::kSensor},
         .position = {0, 1, 0},
         .angular_velocity = {0, 2, 0}});
  s.Add({.properties = {.shape = s.Cube()}, .position = {10.5, 0.5, 3.5}, .asleep = true});
  s.Play(110);
  s.Reload();

  Must(s.world.ApplyRadialImpulse({.center = {-7, 0, 0}, .radius = 6, .impulse = 900, .speed = 4}));
  Must(s.world.ApplyImpulse(ids[1], {{0, 900, 0}, {5, 0, 9}, s[ids[1]].position + Vec3{1, 0, 0}}));
  Must(s.world.SetVelocity(ids[2], {0, 300, 0}, {}));
  Must(s.world.Teleport(ids[4], {0, 3, 0}, {1, 2, 3, 4}));
  Must(s.world.DeleteBody(ids[5]));
  const ShapeId ball = Must(s.world.GetBody(ids[0])).properties.shape;
  Must(s.world.UpdateShape(ball, Must(Shape::Create(CylinderDef{0.3F, 0.4F}))));
  const BodyId ram = s.Add(
      {.properties = {.shape = s.Cube(1), .motion = Motion::kKinematic}, .position = {8, 1, -3}});
  for (int tick = 1; tick <= 30; ++tick) {
    const Quat turn = FromRotationVector({0, 0.05F * static_cast<float>(tick), 0});
    Must(s.world.SetKinematicTarget(ram, {8, 1, 0.15 * tick - 3}, turn));
    Must(s.world.ApplyForce(ids[7], {{500, 2000, 0}, {0, 30, 0}}));
    s.Play();
  }
}

void Bullets(Transcript& transcript) {
  Stage s(transcript);
  Random random(3);
  AddLevel(s, {});
  const std::vector<BodyId> targets = Scatter(s, random, 21, {});
  const std::vector<ShapeId> solids = AddSolids(s, random);
  for (size_t i = 0; i < 42; ++i) {
    const Position target = s[targets[random.Below(targets.size())]].position;
    const Vec3 way = Vec3{0, -12, 0} + random.Within(4);
    s.Add({.properties = {.shape = solids[i % solids.size()], .continuous = i % 2 == 0},
           .position = target - way,
           .linear_velocity = random.Between(5, 25) * way,
           .angular_velocity = random.Within(40)});
  }
  s.Play(20);
}

void Crowd(Transcript& transcript) {
  Stage s(transcript);
  s.Floor();
  const ShapeId ball = s.Sphere(0.5F);
  for (size_t i = 0; i < limits::kMaxNeighbors + 20; ++i) s.Dynamic(ball, {0, 0.5, 0});
  s.Play(2);
}

// They set out from the middle, towards stairs, a steep ramp, a turntable, a low roof and crates.
void Characters(Transcript& transcript) {
  Stage s(transcript);
  Random random(4);
  AddGround(s, Ground::kHeightField);
  for (int i = 0; i < 5; ++i) s.Static(s.Box(0.5F, 0.2F, 2), {3 + 0.4 * i, 0.2 * i, 0});
  s.Static(s.Box(2, 0.2F, 2), {-4, 1, 0}, FromRotationVector({0, 0, -1}));
  s.Add({.properties = {.shape = s.Add(CylinderDef{2, 0.1F}), .motion = Motion::kKinematic},
         .position = {0, 0.1, 4.5},
         .angular_velocity = {0, 1, 0}});
  s.Static(s.Box(2, 0.1F, 1), {0, 1.5, -4});
  for (const double x : {-2.5, 2.5}) {
    s.Add({.properties = {.shape = s.Cube(0.4F), .mass = 15}, .position = {x, 0.4, x}});
  }
  const BodyProperties walker = {.shape = s.Capsule(0.3F, 0.6F),
                                 .mass = 80,
                                 .character = {{.crouch_shape = s.Capsule(0.3F, 0.2F)}}};
  s.Add({.properties = walker, .position = {-4, 3, 1.2}});
  std::array<BodyId, 8> ids = {};
  const auto heading = [](size_t i) {
    return Rotate(FromRotationVector({0, static_cast<float>(i) * kPi / 4, 0}), {1, 0, 0});
  };
  for (size_t i = 0; i < ids.size(); ++i) {
    ids[i] = s.Add({.properties = walker, .position = Position{0, 1, 0} + 1.5F * heading(i)});
  }
  for (int round = 0; round < 10; ++round) {
    for (size_t i = 0; i < ids.size(); ++i) {
      const bool crouch = i == 2 ? round < 5 : random.OneIn(5);
      Must(s.world.SetCharacterInput(
          ids[i], {3 * heading(i) + random.Within(1), random.OneIn(8) ? 4.0F : 0, crouch}));
    }
    if (round == 3) s.Reload();
    if (round == 6) Must(s.world.ApplyImpulse(ids[4], {{300, 100, 0}}));
    s.Play(10);
  }
}

// Far from the origin, where a float would not do.
void Queries(Transcript& transcript) {
  const Position middle = {3e5, -2e4, 1e3};
  Stage s(transcript);
  Random random(5);
  AddLevel(s, middle);
  const std::vector<BodyId> ids = Scatter(s, random, 28, middle);
  const std::vector<ShapeId> solids = AddSolids(s, random);
  const BodyId hitbox = s.Add(
      {.properties = {
           .shape = solids[2], .motion = Motion::kKinematic, .presence = Presence::kQueryOnly}});
  const auto somewhere = [&] { return middle + Scale(random.Within(1), {11, 2, 3}); };
  for (int tick = 0; tick < 20; ++tick) {
    const Position position = somewhere();
    const Quat rotation = random.Rotation();
    Must(s.world.SetPoses({&hitbox, 1}, {&position, 1}, {&rotation, 1}));
    if (tick == 10) Must(s.world.DeleteBody(ids[0]));
    s.Play();
  }
  std::vector<Query> queries;
  std::vector<double> ticks;
  for (size_t i = 0; i < 140; ++i) {
    const auto shape = Must(s.world.GetShape(solids[i % solids.size()]));
    const Position from = somewhere() + Vec3{0, 2, 0};
    const Vec3 way = somewhere() - from;
    const uint32_t hits = i % 2 == 0 ? 1 : 8;
    queries.push_back({RayQuery{from, way, 30}, {}, hits});
    queries.push_back({CastQuery{shape, from, random.Rotation(), way, 10}, {}, hits});
    queries.push_back({OverlapQuery{shape, somewhere(), random.Rotation()}, {}, hits});
    queries.push_back({ClosestQuery{from, 3}, {}, hits});
    ticks.resize(queries.size(), i % 3 == 0 ? random.Below(21) : double{random.Between(0, 20)});
  }
  s.Ask(queries);
  s.AskPast(ticks, queries);
}

}  // namespace

std::span<const Scene> BodyScenes() {
  static constexpr auto kScenes = std::to_array<Scene>({{"shapes", Shapes},
                                                        {"heap", Heap},
                                                        {"options", Options},
                                                        {"bullets", Bullets},
                                                        {"crowd", Crowd},
                                                        {"characters", Characters},
                                                        {"queries", Queries}});
  return kScenes;
}

}  // namespace taut::testing
