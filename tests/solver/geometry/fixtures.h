// Shapes, seeded random numbers and slow but plain answers for the geometry tests.
#ifndef TAUT_TESTS_SOLVER_GEOMETRY_FIXTURES_H_
#define TAUT_TESTS_SOLVER_GEOMETRY_FIXTURES_H_

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "solver/narrow_phase/collide.h"
#include "taut/shape.h"

namespace taut::fixtures {

inline constexpr float kMargin = 0.02F;
inline constexpr Vec3 kUp = {0, 1, 0};

// The geometry lasts as long as the process.
const Geometry* Make(ShapeDef def);
// The message with which `def` is refused, or "accepted".
std::string Refusal(ShapeDef def);

std::vector<Vec3> BoxCorners(const Vec3& half);
std::vector<Vec3> Prism(int sides, float radius, float half_height);
// A square of `cells` by `cells` about the origin, facing up.
MeshDef Terrain(int cells, float cell_size, const std::function<float(float, float)>& height);
MeshDef FlatGround(int cells, float cell_size);
// The faces of a convex shape as a closed mesh.
MeshDef SurfaceOf(const Geometry& solid);
// The same triangles, each with vertices of its own.
MeshDef Unshared(const MeshDef& mesh);

// The same triangles under the same numbers; those of holes have no area.
MeshDef MeshOf(const HeightFieldDef& field);

// Uses only the generator's bits, which unlike the standard distributions are the same everywhere.
class Dice {
 public:
  explicit Dice(uint32_t seed) : bits_(seed) {}

  float Between(float low, float high);
  Vec3 InCube(float half);
  Vec3 Direction();
  Quat Rotation();
  std::vector<Vec3> OnSphere(int count, float radius);
  // About `size` in radius.
  const Geometry* Convex(ShapeKind kind, float size);
  // With heights up to `roughness`, cells of 0.5 by 0.7 m, and a few holes.
  HeightFieldDef Field(uint32_t columns, uint32_t rows, float roughness);

 private:
  std::mt19937 bits_;
};

inline constexpr std::array<ShapeKind, 4> kConvexKinds = {ShapeKind::kSphere, ShapeKind::kCapsule,
                                                          ShapeKind::kBox, ShapeKind::kHull};

Collision CollideOnce(const PlacedShape& a, const PlacedShape& b, const Vec3& travel = {});
inline std::span<const LocalManifold> ManifoldsOf(const Collision& collision) {
  return std::span(collision.manifolds).first(collision.count);
}
PlacedShape Moved(PlacedShape shape, const Vec3& by);

// The largest Dot(p, direction) over a convex shape, for a unit direction.
float Extent(const PlacedShape& shape, const Vec3& direction);
// The signed distance between convex shapes, by trying every axis that any two features give.
float TrueSeparation(const PlacedShape& a, const PlacedShape& b, Vec3* normal = nullptr);
float DistanceToPoint(const PlacedShape& shape, const Vec3& point);
// The least separation from any triangle of a mesh that lies unmoved at the origin.
float TrueSeparation(const MeshDef& mesh, const PlacedShape& b);

// The least separation of any point with B at `time` of its travel, as the solver predicts it.
float LeastSeparation(const Collision& collision, const Vec3& travel = {}, float time = 0);

}  // namespace taut::fixtures

#endif  // TAUT_TESTS_SOLVER_GEOMETRY_FIXTURES_H_
