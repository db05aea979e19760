// Every shape, at every size, thrown at every kind of ground.
#include <cmath>
#include <vector>

#include "gmock/gmock.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

ShapeDef AnyShape(int kind, float size, Random& random) {
  const auto part = [&] { return size * random.Between(0.25F, 1); };
  switch (kind) {
    case 0:
      return SphereDef{size};
    case 1:
      return BoxDef{{size, part(), part()}};
    case 2:
      return CapsuleDef{part(), part()};
    case 3:
      return CylinderDef{size, random.OneIn(2) ? part() : size / 10};
    case 4: {
      ConvexHullDef hull;
      for (int i = 0; i < 14; ++i) hull.points.push_back(size * Normalized(random.Within(1)));
      return hull;
    }
    default:
      return CompoundDef{{{BoxDef{{size, size / 4, size / 2}}},
                          {CylinderDef{size / 4, size / 2}, {size / 2, size / 2, 0}},
                          {SphereDef{size / 3}, {-size / 2, size / 3, 0}}}};
  }
}

// Flat at y = 0, to `reach` on every side.
void AddGround(Builder& scene, int kind, float reach) {
  constexpr int kCells = 24;
  const float cell = 2 * reach / kCells;
  if (kind == 0) {
    scene.Static(scene.Box(reach, cell, reach), {0, -cell, 0});
  } else if (kind == 1) {
    scene.Static(scene.Add(Terrain(kCells, cell, [](float, float) { return 0.0F; })), {});
  } else if (kind == 2) {
    scene.Static(scene.Add(HeightFieldDef{kCells + 1, kCells + 1, cell, cell,
                                          std::vector<float>(size_t{kCells + 1} * (kCells + 1))}),
                 {-reach, 0, -reach});
  } else if (kind == 3) {
    scene.Add(
        {.properties = {.shape = scene.Add(CylinderDef{reach, cell}), .motion = Motion::kKinematic},
         .position = {0, -cell, 0}});
  } else {
    const ShapeId tile = scene.Box(reach / 2, cell, reach / 2);
    for (const float x : {-reach, reach}) {
      for (const float z : {-reach, reach}) scene.Static(tile, {x / 2, -cell, z / 2});
    }
  }
}

class Throw : public ::testing::TestWithParam<int> {};

TEST_P(Throw, GainsNoEnergyStaysAboveAndRests) {
  Random random(GetParam());
  for (int kind = 0; kind < 6; ++kind) {
    for (int ground = 0; ground < 5; ++ground) {
      // Half its width, from 5 mm to 5 m.
      const float size = 0.005F * std::pow(1000.0F, random.Between(0, 1));
      const float speed = std::sqrt(kGravity * Max(size, 0.1F));
      SCOPED_TRACE(::testing::Message()
                   << "shape " << kind << " of " << size << " m on ground " << ground);
      Builder scene;
      AddGround(scene, ground, 150 * Max(size, 0.1F));
      const float restitution = random.OneIn(2) ? 0 : random.Between(0, 0.6F);
      const BodyId id = scene.Add(
          {.properties = {.shape = scene.Add(AnyShape(kind, size, random)),
                          .mass = 1,
                          .friction = random.Between(0.3F, 1),
                          .restitution = restitution},
           .position = Position{0, 2 * size + 0.1, 0} + random.Within(0.3F * size),
           .rotation = random.Rotation(),
           .linear_velocity = random.Within(speed) + Vec3{0, -random.Between(0, 4 * speed), 0},
           .angular_velocity = random.Within(Min(speed / size, 60))});
      const auto center = [&] {
        return scene[id].position +
               Rotate(scene[id].rotation, Must(scene.world.GetBody(id)).mass.center_of_mass);
      };
      // The velocity lags the position by half a sub-step.
      const auto energy = [&] {
        return scene.Energy() + kGravity * (static_cast<float>(center().y - scene[id].position.y) -
                                            scene[id].linear_velocity.y / 480);
      };
      const float first = energy();
      float least = first, rise = 0;
      double lowest = kInfinity;
      const int ticks = static_cast<int>(60 * 15 * std::sqrt(Max(size, 0.3F)));
      for (int tick = 0; tick < ticks && scene[id].activity == Activity::kAwake &&
                         Length(center() - Position{}) < 100 * Max(size, 0.1F);
           ++tick) {
        scene.Step();
        least = Min(least, energy());
        rise = Max(rise, energy() - least);
        lowest = std::min(lowest, center().y);
      }
      EXPECT_LT(rise, 0.02F * first);
      EXPECT_GT(lowest, 0);
      // What is round may roll for ever.
      const bool can_rest = kind == 1 || kind == 4 || kind == 5;
      if (can_rest) {
        EXPECT_EQ(scene[id].activity, Activity::kAsleep);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, Throw, ::testing::Range(0, 12));

}  // namespace
}  // namespace taut::testing
