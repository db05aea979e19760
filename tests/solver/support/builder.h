// A world with short ways to fill it. Any refusal ends the program, with the reason.
#ifndef TAUT_TESTS_SOLVER_SUPPORT_BUILDER_H_
#define TAUT_TESTS_SOLVER_SUPPORT_BUILDER_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "taut/embed/rotation.h"
#include "taut/world.h"

namespace taut::testing {

inline constexpr float kGravity = 9.81F;

void Must(const absl::Status& status);

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// The same numbers with every standard library, which the distributions of <random> do not give.
class Random {
 public:
  explicit Random(uint32_t seed) : engine_(seed) {}
  uint32_t Below(size_t count) { return engine_() % count; }
  bool OneIn(uint32_t count) { return Below(count) == 0; }
  float Between(float low, float high) { return low + (high - low) * (engine_() >> 8) * 0x1p-24F; }
  Vec3 Within(float reach) {
    return {Between(-reach, reach), Between(-reach, reach), Between(-reach, reach)};
  }
  Quat Rotation() { return FromRotationVector(Within(2)); }

 private:
  std::mt19937 engine_;
};

// A square of `cells` x `cells` around the origin.
MeshDef Terrain(int cells, float cell_size, const std::function<float(float x, float z)>& height);

// With TAUT_TEST_DIRECT in the environment, the direct solver gets every body and joint that a test
// adds. That holds it to the same closed forms.
class Builder {
 public:
  explicit Builder(const WorldSettings& settings = {}, std::optional<SimdLevel> simd = {})
      : world(Must(World::Create(settings, simd))) {}

  ShapeId Add(ShapeDef def) {
    return Must(world.CreateShape(0, Must(Shape::Create(std::move(def)))));
  }
  ShapeId Sphere(float radius) { return Add(SphereDef{radius}); }
  ShapeId Box(float x, float y, float z) { return Add(BoxDef{{x, y, z}}); }
  ShapeId Cube(float half = 0.5F) { return Box(half, half, half); }
  ShapeId Capsule(float radius, float half_height) { return Add(CapsuleDef{radius, half_height}); }

  BodyId Add(BodyDef def);
  BodyId Dynamic(ShapeId shape, const Position& position, const Vec3& velocity = {}) {
    return Add({.properties = {.shape = shape}, .position = position, .linear_velocity = velocity});
  }
  BodyId Static(ShapeId shape, const Position& position, const Quat& rotation = {}) {
    return Add({.properties = {.shape = shape, .motion = Motion::kStatic},
                .position = position,
                .rotation = rotation});
  }
  // Its top is at y = 0.
  BodyId Floor() { return Static(Box(100, 1, 100), {0, -1, 0}); }

  ConstraintId Join(BodyId a, BodyId b, const JointDef& joint, GroupId group = 0);
  ConstraintId Add(ConstraintDef def);
  void Change(ConstraintId id, const std::function<void(ConstraintDef&)>& change);
  ConstraintState Read(ConstraintId id) const { return Must(world.GetConstraintState(id)); }
  void Update(BodyId id, const std::function<void(BodyProperties&)>& change);

  void Step(int ticks = 1);
  BodyState operator[](BodyId id) const { return Must(world.GetBody(id)).state; }

  // Kinetic and potential.
  float Energy() const;

  // How far apart each joint's two anchors are, on average, for the joints made by Join.
  float MeanGap() const;

  World world;
  std::vector<Event> events;  // of every Step so far

 private:
  struct Anchors {
    BodyId a, b;
    Position on_a, on_b;  // in the bodies' frames
  };

  std::vector<Anchors> anchors_;
};

}  // namespace taut::testing

#endif  // TAUT_TESTS_SOLVER_SUPPORT_BUILDER_H_
