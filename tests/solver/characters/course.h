// A world for characters that are 1.8 m tall, or 1.2 m crouched, and weigh 80 kg.
#ifndef TAUT_TESTS_SOLVER_CHARACTERS_COURSE_H_
#define TAUT_TESTS_SOLVER_CHARACTERS_COURSE_H_

#include <gtest/gtest.h>

#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {

inline constexpr float kRadius = 0.3F;
inline constexpr float kMass = 80;

class Course : public Builder {
 public:
  explicit Course(const WorldSettings& settings = {}, std::optional<SimdLevel> simd = {})
      : Builder(settings, simd),
        standing(Capsule(kRadius, 0.6F)),
        crouching(Capsule(kRadius, 0.3F)) {}

  BodyId Player(const Position& feet, CharacterProperties character = {}) {
    character.crouch_shape = crouching;
    return Add({.properties = {.shape = standing, .mass = kMass, .character = character},
                .position = feet + Vec3{0, 0.9F, 0}});
  }
  // On the ground, a few ticks later.
  BodyId Standing(const Position& feet, const CharacterProperties& character = {}) {
    const BodyId id = Player(feet, character);
    for (int tick = 0; tick < 100 && !Grounded(id); ++tick) Step();
    Step(2);
    return id;
  }

  // Between two corners.
  BodyId Block(const Vec3& low, const Vec3& high, Motion motion = Motion::kStatic) {
    const Vec3 half = 0.5F * (high - low);
    return Add({.properties = {.shape = Box(half.x, half.y, half.z), .motion = motion},
                .position = Position{} + 0.5F * (low + high)});
  }
  // A plane through the origin that rises along X.
  BodyId Slope(float angle) {
    const Quat tilt = FromRotationVector({0, 0, angle});
    return Static(Box(50, 1, 50), Position{} + Rotate(tilt, {0, -1, 0}), tilt);
  }
  // Points (x, y), drawn out along Z into one mesh.
  BodyId Profile(const std::vector<std::pair<float, float>>& points) {
    MeshDef mesh;
    for (const auto& [x, y] : points) {
      const auto n = static_cast<uint32_t>(mesh.vertices.size());
      mesh.vertices.insert(mesh.vertices.end(), {{x, y, -50}, {x, y, 50}});
      if (n > 0) mesh.indices.insert(mesh.indices.end(), {n - 2, n - 1, n, n, n - 1, n + 1});
    }
    return Static(Add(std::move(mesh)), {});
  }

  void Tell(BodyId id, const CharacterInput& input) { Must(world.SetCharacterInput(id, input)); }
  CharacterState Of(BodyId id) const { return Must(world.GetCharacterState(id)); }
  bool Grounded(BodyId id) const { return Of(id).footing == Footing::kGrounded; }
  Position Feet(BodyId id) const {
    return (*this)[id].position - Vec3{0, Of(id).crouched ? 0.6F : 0.9F, 0};
  }

  // Returns in how many ticks it was off the ground.
  int Walk(BodyId id, const Vec3& velocity, float seconds) {
    Tell(id, {velocity});
    int off = 0;
    for (auto left = std::lround(seconds * world.settings().tick_rate); left > 0; --left) {
      Step();
      off += Grounded(id) ? 0 : 1;
    }
    return off;
  }

  const ShapeId standing, crouching;
};

inline constexpr CharacterProperties kNimble = {.acceleration = kInfinity};

}  // namespace taut::testing

#endif  // TAUT_TESTS_SOLVER_CHARACTERS_COURSE_H_
