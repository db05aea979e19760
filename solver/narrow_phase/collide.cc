#include "solver/narrow_phase/collide.h"

#include <span>
#include <utility>

#include "solver/geometry/compound.h"
#include "solver/narrow_phase/compound_pair.h"
#include "solver/narrow_phase/pair_routines.h"
#include "solver/narrow_phase/seams.h"

namespace taut {
namespace {

constexpr int Kinds(ShapeKind a, ShapeKind b) {
  return 8 * static_cast<int>(a) + static_cast<int>(b);
}

void CollideSwapped(const CollideQuery& query, CollideCache& cache, Collision& result) {
  Collide({query.b, query.a, -query.travel, query.margin}, cache, result);
  for (LocalManifold& manifold : std::span(result.manifolds).first(result.count)) {
    for (int i = 0; i < manifold.count; ++i) {
      manifold.points[i] +=
          manifold.separations[i] * manifold.normal + manifold.time * query.travel;
    }
    manifold.normal = -manifold.normal;
    std::swap(manifold.part_a, manifold.part_b);
  }
}

void CollideConvex(const CollideQuery& query, CollideCache& cache, Collision& result) {
  using enum ShapeKind;
  switch (Kinds(query.a.geometry->kind, query.b.geometry->kind)) {
    case Kinds(kSphere, kSphere):
      return CollideSpheres(query, result);
    case Kinds(kSphere, kCapsule):
    case Kinds(kCapsule, kSphere):
    case Kinds(kCapsule, kCapsule):
      return CollideCapsules(query, result);
    case Kinds(kSphere, kBox):
    case Kinds(kBox, kSphere):
    case Kinds(kSphere, kCylinder):
    case Kinds(kCylinder, kSphere):
      return CollideBlockAndSphere(query, result);
    case Kinds(kBox, kBox):
      return CollideBoxes(query, cache, result);
    default:
      return CollideCores(query, cache, result);
  }
}

}  // namespace

PlacedShape PlacePart(const PlacedShape& shape, uint32_t part) {
  if (shape.geometry->kind != ShapeKind::kCompound) return shape;
  const Compound::Child& child = shape.geometry->compound->children[part];
  return {&child.geometry, shape.position + Rotate(shape.rotation, child.position),
          shape.rotation * child.rotation};
}

void Collide(const CollideQuery& query, CollideCache& cache, Collision& result) {
  result.count = 0;
  result.clearance = 0;
  const ShapeKind a = query.a.geometry->kind;
  const ShapeKind b = query.b.geometry->kind;
  if (IsSurface(b)) {
    if (!IsSurface(a)) CollideSwapped(query, cache, result);
    return;
  }
  if (a == ShapeKind::kCompound || b == ShapeKind::kCompound)
    return CollideCompounds(query, {}, cache, result);
  if (IsSurface(a)) return CollideMesh(query, 0, cache, result);
  CollideConvex(query, cache, result);
  if (query.neighbors != nullptr && result.count > 0) SmoothSeam(query, result);
}

}  // namespace taut
