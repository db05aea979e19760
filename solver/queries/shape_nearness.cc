// Queries in which nothing moves.
#include <algorithm>
#include <cmath>

#include "solver/queries/separation.h"
#include "solver/queries/shape_parts.h"

namespace taut {
namespace {

// A face this near a point is at it. The second is a share of the shape's size.
constexpr float kAtPoint = 5e-5F, kRelativeAtPoint = 2e-6F;
// The least cosine between a contact's normal and that of a face that it can be said to be on.
constexpr double kLeastFacing = 1e-3;

class FaceContest {
 public:
  FaceContest(const WideVec& contact_normal, const WideVec& direction)
      : contact_normal_(contact_normal), direction_(direction), best_(contact_normal) {}

  void Offer(const WideVec& normal) {
    const double approach = Dot(normal, direction_);
    if (Dot(normal, contact_normal_) < kLeastFacing || approach >= least_) return;
    least_ = approach;
    best_ = normal;
  }
  const WideVec& best() const { return best_; }

 private:
  WideVec contact_normal_, direction_, best_;
  double least_ = kInfinity;
};

void OfferFacesAt(const WideVec& point, const Convex& part, FaceContest& contest) {
  if (part.is_triangle()) {
    const auto apart = CoreDistance(part, Convex(point), point - part.Center());
    if (!apart || apart->distance <= kAtPoint) contest.Offer(part.Normal());
    return;
  }
  const Geometry& solid = *part.geometry();
  const WideVec local = part.frame().PointIn(point);
  const double near = kAtPoint + kRelativeAtPoint * solid.outer_radius;
  if (solid.kind == ShapeKind::kCylinder) {
    const auto offer = [&](const WideVec& way) {
      contest.Offer(part.frame().VectorOut(Normalized(way)));
    };
    const WideVec across = {local.x, 0, local.z};
    if (std::fabs(local.y) >= solid.half_extents.y - near) offer({0, local.y, 0});
    if (Length(across) >= solid.half_extents.x - near) offer(across);
  }
  for (const PolytopeFace& face : solid.core.faces) {
    if (Dot(Widen(face.normal), local) - face.offset < -near) continue;
    contest.Offer(part.frame().VectorOut(Widen(face.normal)));
  }
}

}  // namespace

void FindNearestPart(const Geometry& target, const Convex& mover, bool front_only,
                     NearestHit& nearest) {
  const auto make_probe = [&] {
    const auto [center, half] = mover.Bounds();
    return NearnessProbe(center, half);
  };
  WalkParts(target, make_probe, nearest.reach(), [&](const Convex& part, uint32_t number) {
    if (front_only && part.IsBehind(mover.Center())) return;
    // The allowance is for the rounding of a distance to a float.
    const double wanted = nearest.hit() != nullptr ? nearest.hit()->distance : nearest.reach();
    const double enough =
        wanted + 0x1p-22 * std::fabs(wanted) + part.rounding() + mover.rounding() + kAtPoint;
    const Separation cores = CoreSeparation(part, mover, enough);
    nearest.Offer(cores.distance - part.rounding() - mover.rounding(), number,
                  cores.point + part.rounding() * cores.normal, cores.normal);
  });
}

std::optional<ShapeHit> DeepestOverlap(const Placement& shape, const Placement& target,
                                       const OverlapOptions& options) {
  const WideFrame frame = FrameOf(target);
  NearestHit nearest(options.margin);
  ForEachSolid(*shape.geometry, frame.In(FrameOf(shape)), [&](const Convex& mover) {
    FindNearestPart(*target.geometry, mover, options.front_only, nearest);
  });
  return nearest.Result(frame);
}

std::optional<ShapeHit> ClosestPoint(float max_distance, const Placement& target) {
  const WideFrame frame = FrameOf(target);
  NearestHit nearest(max_distance);
  FindNearestPart(*target.geometry, Convex(frame.PointIn({})), /*front_only=*/false, nearest);
  std::optional<ShapeHit> hit = nearest.Result(frame);
  if (hit && hit->distance < 0) hit = {0, hit->part, {}, hit->normal};
  return hit;
}

Vec3 FaceNormal(const Placement& target, const ShapeHit& hit, const Vec3& direction) {
  if (hit.within_face) return hit.normal;
  const WideFrame frame = FrameOf(target);
  const WideVec point = frame.PointIn(hit.point);
  FaceContest contest(frame.VectorIn(Widen(hit.normal)), frame.VectorIn(Widen(direction)));
  const auto make_probe = [&] { return NearnessProbe(point, {}); };
  WalkParts(*target.geometry, make_probe, 0.0F, [&](const Convex& part, uint32_t number) {
    if (part.is_triangle() || number == hit.part) OfferFacesAt(point, part, contest);
  });
  return Narrow(frame.VectorOut(contest.best()));
}

}  // namespace taut
