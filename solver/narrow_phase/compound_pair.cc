#include "solver/narrow_phase/compound_pair.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "solver/geometry/compound.h"
#include "solver/narrow_phase/child_clearances.h"
#include "solver/narrow_phase/compound_manifolds.h"
#include "solver/narrow_phase/core_pair.h"
#include "solver/narrow_phase/pair_routines.h"

namespace taut {
namespace {

// Bounds the memory that a pair takes, and the work of comparing its manifolds.
constexpr int kMaxUntidyManifolds = kMaxCompoundManifolds + 128;

// A child that does not touch looks this many ticks ahead, unless it cannot see the least.
constexpr float kTicksOfLookahead = 8, kLeastTicksOfLookahead = 2;

// In the frame of `viewer`, all that comes within `margin` of a travelling box. That is given along
// the viewer's axes, from `origin`.
Aabb ReachOf(const Aabb& box, const Vec3& origin, const Vec3& travel, float margin,
             const PlacedShape& viewer) {
  const Vec3 offset = Unrotate(viewer.rotation, origin - viewer.position);
  return Swept(Grown({box.min + offset, box.max + offset}, margin),
               Unrotate(viewer.rotation, travel));
}

// Up to this many children each, two shapes try every pair of boxes, and no tree.
constexpr size_t kFewChildren = 16;

size_t PartCount(const Geometry& shape) {
  return shape.kind == ShapeKind::kCompound ? shape.compound->children.size() : 1;
}

// As GapBetween, from four boxes to the one in a lane of `others`.
Float4 GapsToLane(const Boxes4& boxes, const Boxes4& others, int lane) {
  const Vec3x4 offset = boxes.center - Splat4(LaneOf(others.center, lane));
  const Vec3x4 width = boxes.half + Splat4(LaneOf(others.half, lane));
  return Max(Max(Abs(offset.x) - width.x, Abs(offset.y) - width.y), Abs(offset.z) - width.z);
}

// The boxes of one shape in the frame of the other, over all of a travel that is half done at
// `offset`.
void SweepBoxes(std::span<const Boxes4> boxes, const Mat3& rotation, const Vec3& offset,
                const Vec3& travel, std::span<Boxes4> swept) {
  for (size_t i = 0; i < boxes.size(); ++i) {
    swept[i] = Transformed(boxes[i], rotation, offset);
    swept[i].half = swept[i].half + Splat4(0.5F * Abs(travel));
  }
}

// Children have no cache, so a search between two starts cold. Most need none: the face of one that
// the other's centroid is farthest outside keeps that out of reach.
std::optional<float> GapPastAFace(const PlacedShape& shape, const PlacedShape& other,
                                  const ContactReach& reach) {
  const Polytope& core = shape.geometry->core;
  if (core.faces.empty()) return std::nullopt;
  const Geometry& visitor = *other.geometry;
  const Vec3 offset = other.position - shape.position;
  const Vec3 centroid = Unrotate(shape.rotation, offset + Rotate(other.rotation, visitor.centroid));
  const PolytopeFace& face = core.faces[FacingFace(core, {}, centroid, 0)];
  const Vec3 normal = Rotate(shape.rotation, face.normal);
  const float gap = Dot(normal, offset) - face.offset - visitor.rounding -
                    SupportDistance(visitor.core, Unrotate(other.rotation, -normal)) -
                    NoiseAt(Dot(Abs(offset), Splat(2)));
  return reach.Excludes(normal, gap) ? std::optional(gap) : std::nullopt;
}

// One child of B, or all of a convex B.
struct MovingPart {
  PlacedShape shape;
  uint32_t index;
  Vec3 travel;
  float margin;
  float lookahead = 0;
};

class CompoundPair {
 public:
  CompoundPair(const CollideQuery& query, const CompoundHints& hints, Collision& result)
      : query_(query),
        hints_(hints),
        result_(result),
        center_b_(query.b.position + Rotate(query.b.rotation, query.b.geometry->centroid)),
        reach_(query.margin + Length(query.travel)) {}

  void Collide(CollideCache& cache) {
    result_.clearance = kInfinity;
    const Geometry& a = *query_.a.geometry;
    const Geometry& b = *query_.b.geometry;
    if (b.kind != ShapeKind::kCompound) {
      LimitClearance(AddPartOfB({query_.b, 0, query_.travel, query_.margin}));
    } else if (!IsSurface(a.kind) && std::max(PartCount(a), PartCount(b)) <= kFewChildren) {
      AddFewChildren();
      cache = {};
    } else {
      ChildClearances clearances(b, cache, hints_.slack);
      AddChildrenOfB(clearances);
      cache = clearances.ToCache();
    }
    if (result_.count > 1) ReduceManifolds(query_, result_);
  }

 private:
  void LimitClearance(float distance) { result_.clearance = Min(result_.clearance, distance); }

  Aabb ReachInA(const PlacedShape& b, const Vec3& travel, float margin) const {
    return ReachOf(RotatedBounds(*b.geometry, Conjugate(query_.a.rotation) * b.rotation),
                   b.position, travel, margin, query_.a);
  }

  // Each pair of boxes is tried along the axes of both shapes.
  void AddFewChildren() {
    const Geometry& a = *query_.a.geometry;
    const Boxes4 whole = {Splat4(Center(a.bounds)), Splat4(0.5F * Size(a.bounds))};
    const std::span<const Boxes4> of_a =
        a.kind == ShapeKind::kCompound ? std::span(a.compound->boxes) : std::span(&whole, 1);
    const Compound& b = *query_.b.geometry->compound;
    const Quat turned = Conjugate(query_.a.rotation) * query_.b.rotation;
    const Mat3 axes = ToMatrix(query_.a.rotation), to_a = ToMatrix(turned);
    const Vec3 travel = Unrotate(axes, query_.travel);
    const Vec3 offset = Unrotate(axes, query_.b.position - query_.a.position) + 0.5F * travel;
    std::array<Boxes4, kFewChildren / 4> in_a, in_b;
    SweepBoxes(b.boxes, to_a, offset, travel, in_a);
    SweepBoxes(of_a, ToMatrix(Conjugate(turned)), -Unrotate(to_a, offset), Unrotate(to_a, travel),
               in_b);

    Float4 nearest = Splat4(kInfinity);
    for (uint32_t part = 0; part < b.children.size(); ++part) {
      unsigned near = 0;
      for (size_t i = 0; i < of_a.size(); ++i) {
        const Float4 gaps = Max(GapsToLane(of_a[i], in_a[part / 4], part % 4),
                                GapsToLane(in_b[i], b.boxes[part / 4], part % 4));
        near |= LaneBits(gaps <= query_.margin) << 4 * i;
        nearest = Blend(gaps <= query_.margin, nearest, Min(gaps, nearest));
      }
      if (near != 0) AddNearParts(near & ((1U << PartCount(a)) - 1), MovingChild(part));
    }
    LimitClearance(MinAcross(nearest)[0]);
  }

  // `parts` has a bit for each of A's.
  void AddNearParts(unsigned parts, const MovingPart& b) {
    SpendWork(kWorkOfAConvexPair * std::popcount(parts));
    for (; parts != 0; parts &= parts - 1) {
      const uint32_t part = std::countr_zero(parts);
      LimitClearance(AddParts(PlacePart(query_.a, part), part, b));
    }
  }

  // The bounds of a wide floor would hold every child once they were turned to B's axes, so they
  // are first cut down to what is near B.
  void AddChildrenOfB(ChildClearances& clearances) {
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
                                [&](uint32_t part) { AddChildOfB(part, clearances); });
  }

  void AddChildOfB(uint32_t part, ChildClearances& clearances) {
    if (clearances.Of(part) > reach_) return LimitClearance(clearances.Of(part));
    MovingPart child = MovingChild(part);
    const float lookahead = Min(kTicksOfLookahead * hints_.pace, clearances.range());
    if (!clearances.Touched(part) && lookahead >= kLeastTicksOfLookahead * hints_.pace)
      child.lookahead = lookahead;
    const float clearance = AddPartOfB(child);
    clearances.Note(part, clearance);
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
      CollideMesh(query, b.lookahead, cache, of_parts_);
    } else {
      const bool boxes =
          a.geometry->kind == ShapeKind::kBox && b.shape.geometry->kind == ShapeKind::kBox;
      if (!boxes && !RecallNormal(query, part_a, b.index, cache)) {
        if (const auto gap = GapPastAFace(a, b.shape, {b.travel, b.margin})) return *gap;
        if (const auto gap = GapPastAFace(b.shape, a, {-b.travel, b.margin})) return *gap;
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

  bool RecallNormal(const CollideQuery& query, uint32_t part_a, uint32_t part_b,
                    CollideCache& cache) const {
    for (const CompoundHints::Normal& old : hints_.normals) {
      if (old.part_a != part_a || old.part_b != part_b) continue;
      cache = CacheFromNormal(query, old.normal);
      return true;
    }
    return false;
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
  const float reach_;
  Collision of_parts_;
};

}  // namespace

void CollideCompounds(const CollideQuery& query, const CompoundHints& hints, CollideCache& cache,
                      Collision& result) {
  result.count = 0;
  CompoundPair(query, hints, result).Collide(cache);
}

}  // namespace taut
