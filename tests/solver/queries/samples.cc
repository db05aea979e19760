#include "tests/solver/queries/samples.h"

#include "gtest/gtest.h"

namespace taut::testing {
namespace {

ConvexDef RandomConvex(Sample kind, float scale, Random& random) {
  const auto size = [&] { return scale * random.Between(0.15F, 0.8F); };
  if (kind == Sample::kSphere) return SphereDef{size()};
  if (kind == Sample::kBox) return BoxDef{{size(), size(), size()}};
  if (kind == Sample::kCapsule) return CapsuleDef{size(), size()};
  if (kind == Sample::kCylinder) return CylinderDef{size(), size()};
  ConvexHullDef hull;
  const Vec3 middle = random.Within(0.3F * scale);
  // In opposite pairs, so that the centre of mass is known.
  for (int i = 0; i < 5; ++i) {
    const Vec3 arm = scale * RandomDirection(random);
    hull.points.insert(hull.points.end(), {middle + arm, middle - arm});
  }
  return hull;
}

}  // namespace

ShapeDef RandomShape(Sample kind, Random& random) {
  if (kind == Sample::kMesh) {
    return Terrain(3, 1, [&](float, float) { return random.Between(-0.5F, 0.5F); });
  }
  if (kind == Sample::kHeightField) {
    HeightFieldDef field = {.columns = 6, .rows = 3, .spacing_x = 0.4F, .spacing_z = 0.9F};
    for (int i = 0; i < 18; ++i) field.heights.push_back(random.Between(-0.3F, 0.3F));
    field.holes = {random.Below(10)};
    return field;
  }
  if (kind == Sample::kCompound) {
    CompoundDef compound;
    for (int i = 0; i < 3; ++i) {
      compound.children.push_back({RandomConvex(static_cast<Sample>(random.Below(5)), 0.6F, random),
                                   random.Within(0.6F), random.Rotation()});
    }
    return compound;
  }
  return std::visit([](auto convex) { return ShapeDef(std::move(convex)); },
                    RandomConvex(kind, 1, random));
}

Vec3 RandomDirection(Random& random) { return Normalized(random.Within(1)); }

std::shared_ptr<const Shape> Make(ShapeDef def) { return Must(Shape::Create(std::move(def))); }

std::vector<Hit> HitsOf(const World& world, const Query& query) {
  Answers answers;
  world.Ask({&query, 1}, answers);
  Must(answers.statuses[0]);
  return answers.hits;
}

Hit OnlyHit(const World& world, const Query& query) {
  const std::vector<Hit> hits = HitsOf(world, query);
  EXPECT_EQ(hits.size(), 1);
  return hits.empty() ? Hit{} : hits[0];
}

}  // namespace taut::testing
