// Random shapes, and short ways to ask a world.
#ifndef TAUT_TESTS_SOLVER_QUERIES_SAMPLES_H_
#define TAUT_TESTS_SOLVER_QUERIES_SAMPLES_H_

#include <array>
#include <memory>
#include <vector>

#include "tests/solver/support/builder.h"

namespace taut::testing {

inline constexpr Vec3 kUp = {0, 1, 0}, kDown = {0, -1, 0};

enum class Sample { kSphere, kBox, kCapsule, kHull, kCylinder, kCompound, kMesh, kHeightField };
inline constexpr int kSolidSamples = 6, kSamples = 8;

// It reaches about a metre from its origin, or a surface about two.
ShapeDef RandomShape(Sample kind, Random& random);
Vec3 RandomDirection(Random& random);

std::shared_ptr<const Shape> Make(ShapeDef def);

// The query must be accepted.
std::vector<Hit> HitsOf(const World& world, const Query& query);
// It must have exactly one.
Hit OnlyHit(const World& world, const Query& query);

}  // namespace taut::testing

#endif  // TAUT_TESTS_SOLVER_QUERIES_SAMPLES_H_
