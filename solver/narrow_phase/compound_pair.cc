#include "solver/geometry/compound.h"
#include "solver/narrow_phase/compound_manifolds.h"
#include "solver/narrow_phase/pair_routines.h"

namespace taut {
namespace {

// Bounds the memory that a pair takes, and the work of comparing its manifolds.
constexpr int kMaxUntidyManifolds = kMaxCompoundManifolds + 128;

// In the frame of `viewer`, all that comes within `margin` of a travelling box. That is given along
// the viewer's axes, from `origin`.
Aabb ReachOf(const Aabb& box, const Vec3& origin, const Vec3& travel, float margin,
             const PlacedShape& viewer) {
  const Vec3 offset = Unrotate(viewer.rotation, origin - viewer.position);
  return Swept(Grown({box.min + offset, box.max + offset}, margin),
               Unrotate(viewer.rotation, travel));
}

class CompoundPair {
 public:
  CompoundPair(const CollideQuery& query, Collision& result)
      : query_(query),
        result_(result),
        center_b_(query.b.position + Rotate(query.b.rotation, query.b.geometry->centroid)) {}

  void Collide() {
    result_.clearance = kInfinity;
    if (query_.b.geometry->kind == ShapeKind::kCompound) {
      AddChildrenOfB();
    } else {
      AddPartOfB(query_.b, 0);
    }
    ReduceManifolds(query_, result_);
  }

 private:
  void LimitClearance(float distance) { result_.clearance = Min(result_.clearance, distance); }

  Aabb ReachInA(const PlacedShape& b) const {
    return ReachOf(RotatedBounds(*b.geometry, Conjugate(query_.a.rotation) * b.rotation),
                   b.position, query_.travel, query_.margin, query_.a);
  }

  // The bounds of a wide floor would hold every child once they were turned to B's axes, so they
  // are first cut down to what is near B.
  void AddChildrenOfB() {
    const PlacedShape& a = query_.a;
    const PlacedShape& b = query_.b;
    const Aabb reach = ReachInA(b);
    const float gap = GapBetween(reach, a.geometry->bounds);
    LimitClearance(query_.margin + Max(gap, 0));
    if (gap > 0) return;
    const Aabb near_b = {Max(reach.min, a.geometry->bounds.min),
                         Min(reach.max, a.geometry->bounds.max)};
    const Aabb turned = RotatedBounds(near_b, ToMatrix(Conjugate(b.rotation) * a.rotation));
    b.geometry->compound->Query(ReachOf(turned, a.position, -query_.travel, query_.margin, b),
                                [&](uint32_t part) { AddPartOfB(PlacePart(b, part), part); });
  }

  void AddPartOfB(const PlacedShape& b, uint32_t part_b) {
    const PlacedShape& a = query_.a;
    if (a.geometry->kind != ShapeKind::kCompound) return AddParts(a, 0, b, part_b);
    const float beyond = a.geometry->compound->Query(
        ReachInA(b), [&](uint32_t part_a) { AddParts(PlacePart(a, part_a), part_a, b, part_b); });
    LimitClearance(query_.margin + beyond);
  }

  // A pair's cache has no room for its children, so each search starts afresh.
  void AddParts(const PlacedShape& a, uint32_t part_a, const PlacedShape& b, uint32_t part_b) {
    CollideCache cache;
    const bool b_is_compound = query_.b.geometry->kind == ShapeKind::kCompound;
    taut::Collide({a, b, query_.travel, query_.margin, query_.neighbors,
                   b_is_compound ? &center_b_ : nullptr},
                  cache, of_parts_);
    LimitClearance(of_parts_.clearance);
    for (int i = 0; i < of_parts_.count; ++i) {
      if (result_.count == kMaxUntidyManifolds) ReduceManifolds(query_, result_);
      if (result_.count == std::ssize(result_.manifolds)) result_.manifolds.emplace_back();
      LocalManifold& manifold = result_.manifolds[result_.count++] = of_parts_.manifolds[i];
      if (!IsSurface(a.geometry->kind)) manifold.part_a = part_a;
      manifold.part_b = part_b;
    }
  }

  const CollideQuery& query_;
  Collision& result_;
  const Vec3 center_b_;
  Collision of_parts_;
};

}  // namespace

void CollideCompounds(const CollideQuery& query, Collision& result) {
  CompoundPair(query, result).Collide();
}

}  // namespace taut
