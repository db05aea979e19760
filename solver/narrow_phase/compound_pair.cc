#include "solver/narrow_phase/compound_pair.h"

#include <array>
#include <bit>

#include "solver/geometry/compound.h"
#include "solver/narrow_phase/compound_manifolds.h"
#include "solver/narrow_phase/pair_routines.h"

namespace taut {
namespace {

// Bounds the memory that a pair takes, and the work of comparing its manifolds.
constexpr int kMaxUntidyManifolds = kMaxCompoundManifolds + 128;

// A child is far if it is this many ticks away, or at the least kLeastFarTicks.
constexpr float kFarTicks = 8, kLeastFarTicks = 2;

// A compound pair's cache. Any bits are safe.
struct FarChildren {
  static constexpr uint32_t kCapacity = 96;  // later children are never skipped

  bool Has(uint32_t part) const { return part < kCapacity && (bits[part / 32] >> part % 32 & 1); }
  void Add(uint32_t part, float clearance) {
    if (part >= kCapacity) return;
    bits[part / 32] |= 1U << part % 32;
    distance = Min(distance, clearance);
  }

  std::array<uint32_t, kCapacity / 32> bits;
  float distance;  // that they all keep from A, once the pair's slack is used up
};

// In the frame of `viewer`, all that comes within `margin` of a travelling box. That is given along
// the viewer's axes, from `origin`.
Aabb ReachOf(const Aabb& box, const Vec3& origin, const Vec3& travel, float margin,
             const PlacedShape& viewer) {
  const Vec3 offset = Unrotate(viewer.rotation, origin - viewer.position);
  return Swept(Grown({box.min + offset, box.max + offset}, margin),
               Unrotate(viewer.rotation, travel));
}

// One child of B, or all of a convex B.
struct MovingPart {
  PlacedShape shape;
  uint32_t index;
  Vec3 travel;
  float margin;
};

class CompoundPair {
 public:
  CompoundPair(const CollideQuery& query, const CompoundHints& hints, Collision& result)
      : query_(query),
        hints_(hints),
        result_(result),
        center_b_(query.b.position + Rotate(query.b.rotation, query.b.geometry->centroid)) {}

  void Collide(CollideCache& cache) {
    result_.clearance = kInfinity;
    if (query_.b.geometry->kind == ShapeKind::kCompound) {
      RecallFarChildren(cache);
      AddChildrenOfB();
      cache = std::bit_cast<CollideCache>(far_);
    } else {
      LimitClearance(AddPartOfB({query_.b, 0, query_.travel, query_.margin}));
    }
    if (result_.count > 1) ReduceManifolds(query_, result_);
  }

 private:
  void LimitClearance(float distance) { result_.clearance = Min(result_.clearance, distance); }

  // If they may be in reach by now, all children are looked at, and sorted anew.
  void RecallFarChildren(const CollideCache& cache) {
    far_ = std::bit_cast<FarChildren>(cache);
    far_.distance += hints_.slack;
    const float reach = query_.margin + Length(query_.travel);
    if (far_.distance > reach && far_.distance < kInfinity) return LimitClearance(far_.distance);
    far_ = {{}, kInfinity};
    const float lookahead = Min(kFarTicks * hints_.pace, query_.b.geometry->inner_radius);
    if (lookahead < kLeastFarTicks * hints_.pace) return;
    least_far_ = reach + lookahead;
  }

  Aabb ReachInA(const PlacedShape& b, const Vec3& travel, float margin) const {
    return ReachOf(RotatedBounds(*b.geometry, Conjugate(query_.a.rotation) * b.rotation),
                   b.position, travel, margin, query_.a);
  }

  // The bounds of a wide floor would hold every child once they were turned to B's axes, so they
  // are first cut down to what is near B.
  void AddChildrenOfB() {
    const PlacedShape& a = query_.a;
    const PlacedShape& b = query_.b;
    const Aabb reach = ReachInA(b, query_.travel, query_.margin);
    const float gap = GapBetween(reach, a.geometry->bounds);
    LimitClearance(query_.margin + Max(gap, 0));
    if (gap > 0) return;
    const Aabb near_b = {Max(reach.min, a.geometry->bounds.min),
                         Min(reach.max, a.geometry->bounds.max)};
    const Aabb turned = RotatedBounds(near_b, ToMatrix(Conjugate(b.rotation) * a.rotation));
    b.geometry->compound->Query(ReachOf(turned, a.position, -query_.travel, query_.margin, b),
                                [&](uint32_t part) { AddChildOfB(part); });
  }

  void AddChildOfB(uint32_t part) {
    if (far_.Has(part)) return;
    const float clearance = AddPartOfB(MovingChild(part));
    if (clearance >= least_far_) far_.Add(part, clearance);
    LimitClearance(clearance);
  }

  // Most of what B's turn does to a child is a shift, which against a fixed body counts as travel.
  // Its arc strays from that by at most arm angle^2 / 2.
  MovingPart MovingChild(uint32_t index) const {
    MovingPart part = {PlacePart(query_.b, index), index, query_.travel, query_.margin};
    if (hints_.turn_margin == 0) return part;
    const Geometry& child = *part.shape.geometry;
    const Vec3 shift =
        Cross(hints_.turn, part.shape.position + Rotate(part.shape.rotation, child.centroid));
    const bool shifts = query_.neighbors != nullptr;
    const float angle = Length(hints_.turn);
    const float rest =
        angle * (child.outer_radius - child.rounding) + (shifts ? angle / 2 : 1) * Length(shift);
    if (rest >= hints_.turn_margin) return part;
    if (shifts) part.travel += shift;
    part.margin += rest - hints_.turn_margin;
    return part;
  }

  // These two return the clearance.
  float AddPartOfB(const MovingPart& b) {
    const PlacedShape& a = query_.a;
    if (a.geometry->kind != ShapeKind::kCompound) return AddParts(a, 0, b);
    float clearance = kInfinity;
    const float beyond =
        a.geometry->compound->Query(ReachInA(b.shape, b.travel, b.margin), [&](uint32_t part_a) {
          clearance = Min(clearance, AddParts(PlacePart(a, part_a), part_a, b));
        });
    return Min(clearance, b.margin + beyond);
  }

  float AddParts(const PlacedShape& a, uint32_t part_a, const MovingPart& b) {
    const bool b_is_compound = query_.b.geometry->kind == ShapeKind::kCompound;
    const CollideQuery query = {a,        b.shape,          b.travel,
                                b.margin, query_.neighbors, b_is_compound ? &center_b_ : nullptr};
    const bool on_surface = IsSurface(a.geometry->kind);
    CollideCache cache;
    if (on_surface) {
      of_parts_.count = 0;
      CollideMesh(query, least_far_ < kInfinity ? least_far_ - b.margin : 0, cache, of_parts_);
    } else {
      for (const CompoundHints::Normal& old : hints_.normals) {
        if (old.part_a == part_a && old.part_b == b.index)
          cache = CacheFromNormal(query, old.normal);
      }
      taut::Collide(query, cache, of_parts_);
    }
    for (LocalManifold& manifold : std::span(of_parts_.manifolds).first(of_parts_.count)) {
      if (!on_surface) manifold.part_a = part_a;
      manifold.part_b = b.index;
      AddManifold(manifold, b.travel);
    }
    return of_parts_.count > 0 ? 0 : of_parts_.clearance;
  }

  // It is moved to where the pair's travel would have taken the child's points by its time.
  void AddManifold(const LocalManifold& found, const Vec3& travel) {
    if (result_.count == kMaxUntidyManifolds) ReduceManifolds(query_, result_);
    if (result_.count == std::ssize(result_.manifolds)) result_.manifolds.emplace_back();
    LocalManifold& manifold = result_.manifolds[result_.count++] = found;
    if (manifold.time == 0) return;
    const Vec3 shift = manifold.time * (query_.travel - travel);
    const float rise = Dot(shift, manifold.normal);
    for (int i = 0; i < manifold.count; ++i) {
      manifold.points[i] += shift - rise * manifold.normal;
      manifold.separations[i] += rise;
    }
  }

  const CollideQuery& query_;
  const CompoundHints& hints_;
  Collision& result_;
  const Vec3 center_b_;
  FarChildren far_ = {};
  float least_far_ = kInfinity;  // the clearance that makes a child far, if this call sorts them
  Collision of_parts_;
};

}  // namespace

void CollideCompounds(const CollideQuery& query, const CompoundHints& hints, CollideCache& cache,
                      Collision& result) {
  result.count = 0;
  CompoundPair(query, hints, result).Collide(cache);
}

void ReserveSlack(float slack, CollideCache& cache) {
  auto far = std::bit_cast<FarChildren>(cache);
  far.distance -= slack;
  cache = std::bit_cast<CollideCache>(far);
}

}  // namespace taut
