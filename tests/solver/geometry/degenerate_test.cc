// Poses in which features line up exactly, and sizes at the limits.
#include <gtest/gtest.h>

#include "solver/narrow_phase/time_of_impact.h"
#include "taut/embed/hash.h"
#include "tests/solver/geometry/fixtures.h"

namespace taut::fixtures {
namespace {

std::vector<const Geometry*> RegularShapes(float size) {
  const float half = size / 2;
  return {Make(SphereDef{half}),
          Make(CapsuleDef{half, 0}),
          Make(CapsuleDef{half / 2, half}),
          Make(BoxDef{Splat(half)}),
          Make(BoxDef{{size, half / 2, half}}),
          Make(ConvexHullDef{BoxCorners(Splat(half))}),
          Make(ConvexHullDef{Prism(8, half, half)}),
          Make(ConvexHullDef{{{}, {size, 0, 0}, {0, size, 0}, {0, 0, size}}})};
}

// On a lattice of quarters of `size`, and turned by eighths of a turn.
class Lattice {
 public:
  explicit Lattice(uint32_t seed) : dice_(seed) {}

  int Below(size_t count) { return static_cast<int>(dice_.Between(0, 0.999F * count)); }
  Vec3 Point(float size) { return (size / 4) * Vec3{Steps(), Steps(), Steps()}; }
  Quat Rotation() {
    Quat rotation;
    for (const Vec3& axis : {Vec3{1, 0, 0}, Vec3{0, 1, 0}}) {
      if (Below(2) == 0) rotation = FromRotationVector((kPi / 4 * Steps()) * axis) * rotation;
    }
    return rotation;
  }
  PlacedShape Place(const std::vector<const Geometry*>& shapes, float size) {
    return {shapes[Below(shapes.size())], Point(size), Rotation()};
  }

 private:
  float Steps() { return static_cast<float>(Below(7) - 3); }

  Dice dice_;
};

bool IsSound(const Collision& collision) {
  bool sound = collision.clearance >= 0 && std::isfinite(collision.clearance);
  for (const LocalManifold& manifold : ManifoldsOf(collision)) {
    sound = sound && std::fabs(Length(manifold.normal) - 1) < 1e-4F && manifold.time >= 0 &&
            manifold.time <= 1 && manifold.count >= 1 && manifold.count <= kMaxManifoldPoints;
    for (int i = 0; i < manifold.count; ++i) {
      sound = sound && std::isfinite(Length(manifold.points[i]) + manifold.separations[i]);
    }
  }
  return sound;
}

TEST(Degenerate, AlignedShapesHaveTheTrueSeparation) {
  Lattice lattice(1);
  const std::vector<const Geometry*> shapes = RegularShapes(1);
  for (int trial = 0; trial < 10000; ++trial) {
    const PlacedShape a = lattice.Place(shapes, 1);
    const PlacedShape b = lattice.Place(shapes, 1);
    const float separation = TrueSeparation(a, b);
    const bool boxes = a.geometry->kind == ShapeKind::kBox && b.geometry->kind == ShapeKind::kBox;
    CollideCache cache;
    for (int call = 0; call < 2; ++call) {
      Collision collision;
      Collide({a, b, {}, kMargin}, cache, collision);
      ASSERT_TRUE(IsSound(collision)) << trial;
      if (separation > kMargin || (boxes && separation > -0.005F)) continue;
      ASSERT_EQ(collision.count, 1) << trial;
      const Vec3& normal = collision.manifolds[0].normal;
      ASSERT_NEAR(-Extent(b, -normal) - Extent(a, normal), separation, 1e-3) << trial;
      // Deep in, the corner that sets the depth may lie beside the other's face.
      ASSERT_NEAR(LeastSeparation(collision), separation, 2e-3 + Max(-0.5F * separation, 0))
          << trial;
    }
  }
}

// Runs every routine on every mix of sizes, and returns a hash of all the answers.
uint64_t Exercise(const std::vector<float>& sizes, int trials) {
  std::vector<std::vector<const Geometry*>> bodies;
  std::vector<std::vector<const Geometry*>> obstacles;
  for (const float size : sizes) {
    bodies.push_back(RegularShapes(size));
    obstacles.push_back(bodies.back());
    obstacles.back().insert(
        obstacles.back().end(),
        {Make(FlatGround(4, size / 2)), Make(SurfaceOf(*bodies.back()[3])),
         Make(SurfaceOf(*bodies.back()[6])), Make(SurfaceOf(*bodies.back()[7]))});
  }
  Lattice lattice(2);
  Hasher hasher(0);
  CollideCache cache;  // always that of some other pair
  for (int trial = 0; trial < trials; ++trial) {
    const int i = lattice.Below(sizes.size());
    const int j = lattice.Below(sizes.size());
    const PlacedShape a = lattice.Place(obstacles[i], sizes[i]);
    const PlacedShape b = lattice.Place(bodies[j], sizes[j]);
    const Vec3 travel = lattice.Point(trial % 2 == 0 ? 0 : Min(2 * sizes[i], 1e4F));
    Collision collision;
    Collide({a, b, travel, kMargin}, cache, collision);
    const Vec3 turn = lattice.Point(trial % 3 == 0 ? 0 : 4);
    const float time = TimeOfImpact({b.geometry, {}, b.position, b.rotation, travel, turn}, a, 1);
    if (!IsSound(collision) || !(time >= 0 && time <= 1)) {
      ADD_FAILURE() << "trial " << trial;
      break;
    }
    hasher.Add(time, collision.clearance, cache.words[0], cache.words[2]);
    for (const LocalManifold& manifold : ManifoldsOf(collision)) {
      hasher.Add(manifold.normal, manifold.time);
      for (int k = 0; k < manifold.count; ++k)
        hasher.Add(manifold.points[k], manifold.separations[k]);
    }
  }
  return hasher.value();
}

TEST(Degenerate, EveryMixOfSizesGivesFiniteAnswers) {
  Exercise({4 * limits::kMinLength, 0.01F, 1, 400, limits::kMaxLength}, 60000);
}

// A change to this value is a change to the simulation, which needs a new kSimulationVersion.
TEST(Degenerate, AnswersAreTheSameOnEveryPlatform) {
  EXPECT_EQ(Exercise({0.3F, 1}, 10000), 9047656645400064666U);
}

}  // namespace
}  // namespace taut::fixtures
