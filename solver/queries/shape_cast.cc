// The gap between two convex parts is a convex function of how far one has moved, so Newton's
// method comes at its first zero from below: it cannot step through anything.
//
// A shape that starts on a surface is as near to the edges of the triangles ahead as to the one
// beneath it, and would catch on them. So it is also cast from where it is lifted just clear of the
// surface, and only the parts that stop both casts count.
#include <algorithm>
#include <array>
#include <cmath>

#include "solver/narrow_phase/bounded_list.h"
#include "solver/queries/separating_axes.h"
#include "solver/queries/separation.h"
#include "solver/queries/shape_parts.h"

namespace taut {
namespace {

constexpr int kMaxSteps = 40;
// Cores are never brought nearer than this, where there is still a normal between them.
constexpr double kLeastGap = 1e-6;  // m
constexpr double kGraze = 5e-5;     // m
// Rates of approach, per metre moved. Up to the first two, a shape moves along what it touches.
constexpr double kAlong = 1e-6, kAlongWhenSliding = 1e-4;
constexpr double kGlancing = 0.05;
constexpr double kSameNormal = 0.999999;  // a cosine

struct Impact {
  double distance = 0;
  WideVec point, normal;
  bool within_face = false;
};

// A stretch of the path, and the distance between the cores at which they touch.
struct Leg {
  double start, limit, reach;
};

// As the mover sees it from its start.
struct CastTriangle {
  Corners corners;
  uint32_t number;
  WideVec normal;
  WideVec lowest;  // the point of the mover's core that is nearest the back of its plane
  double gap;      // from that plane
  int edge = 0;    // that the lowest point comes down farthest beyond
};

// Of one convex shape, in the target's frame.
class Cast {
 public:
  Cast(const Convex& mover, const WideVec& direction, const Geometry& target,
       const CastOptions& options)
      : mover_(mover), direction_(direction), target_(target), options_(options) {}

  void Run(float max_distance, NearestHit& result) {
    NearestHit nearest(max_distance);
    Walk(nearest);
    if (nearest.hit() == nullptr) return;
    // A convex target has no other part to catch on.
    if (starts_touching_ && !IsConvex(target_.kind)) {
      const NearestHit deepest = Deepest({});
      const ShapeHit* part = deepest.hit();
      if (nearest.hit()->distance == 0 && part != nullptr &&
          Blocks(part->distance - options_.skin, deepest.normal())) {
        return result.Offer(0, part->part, part->point, deepest.normal());
      }
      Lift(deepest);
      nearest = NearestHit(max_distance);
      Walk(nearest);
    }
    if (const ShapeHit* hit = nearest.hit()) {
      result.Offer(hit->distance, hit->part, hit->point, nearest.normal(), hit->within_face);
    }
  }

 private:
  // Whether a shape that is `gap` outside the skin is stopped where it is.
  bool Blocks(double gap, const WideVec& normal) const {
    if (options_.sliding) return -Dot(normal, direction_) > kAlongWhenSliding;
    return gap < -kCastTouch || -Dot(normal, direction_) > kAlong;
  }

  NearestHit Deepest(const WideVec& lift) const {
    NearestHit deepest(options_.skin + kCastTouch);
    FindNearestPart(target_, mover_.Moved(lift), /*front_only=*/true, deepest);
    return deepest;
  }

  void Lift(NearestHit deepest) {
    WideVec lift = {};
    for (int round = 1; deepest.hit() != nullptr; ++round) {
      lift = lift + (kCastLift + options_.skin - deepest.hit()->distance) * deepest.normal();
      if (round == kMaxCastLifts) break;
      deepest = Deepest(lift);
    }
    lifted_ = mover_.Moved(lift);
  }

  void Walk(NearestHit& nearest) {
    const auto make_probe = [&] {
      const auto [center, half] = mover_.Bounds();
      return SweepProbe(center, half + Splat(options_.skin), direction_);
    };
    if (!IsSurface(target_.kind)) {
      return WalkParts(target_, make_probe, nearest.reach(),
                       [&](const Convex& part, uint32_t number) {
                         if (!PassesBeside(part)) Search(part, number, nearest);
                       });
    }
    // A hit within a face needs no search, and rules out most of the triangles round it. So those
    // wait.
    BoundedList<CastTriangle, 12> waiting;
    const auto search_waiting = [&] {
      for (const CastTriangle& triangle : waiting) {
        if (!StaysClear(triangle, LimitOf(nearest)))
          Search(Convex(triangle.corners), triangle.number, nearest);
      }
      waiting.Clear();
    };
    WalkTriangles(target_, make_probe(), nearest.reach(),
                  [&](const Corners& corners, uint32_t number) {
                    CastTriangle triangle = Measure(corners, number);
                    if (StaysInFront(triangle, LimitOf(nearest))) return;
                    if (const std::optional<Impact> landing = LandOn(triangle))
                      return Offer(Convex(corners), number, *landing, nearest);
                    waiting.Add(triangle);
                    if (waiting.full()) search_waiting();
                  });
    search_waiting();
  }

  // The allowance is for the rounding of a distance to a float.
  static double LimitOf(const NearestHit& nearest) {
    return nearest.reach() * (1 + 0x1p-22) + kLeastGap;
  }

  void Search(const Convex& part, uint32_t number, NearestHit& nearest) {
    if (const auto touch = FirstTouch(part, mover_, options_.skin, LimitOf(nearest)))
      Offer(part, number, *touch, nearest);
  }

  void Offer(const Convex& part, uint32_t number, Impact touch, NearestHit& nearest) {
    if (nearest.Wants(touch.distance, number) && Confirm(part, touch))
      nearest.Offer(touch.distance, number, touch.point, touch.normal, touch.within_face);
  }

  double radius() const { return mover_.rounding() + options_.skin; }

  CastTriangle Measure(const Corners& corners, uint32_t number) const {
    const WideVec normal = Convex(corners).Normal();
    const WideVec lowest = mover_.Support(-1 * normal);
    return {corners, number, normal, lowest, Dot(lowest - Widen(corners[0]), normal) - radius()};
  }

  // Most of the triangles near a path are ruled out by their planes.
  bool StaysInFront(const CastTriangle& triangle, double limit) const {
    return triangle.gap + limit * std::min(Dot(triangle.normal, direction_), 0.0) > kProbeSlack;
  }

  // The hit, if the mover's lowest point comes down well inside the triangle. This also sets its
  // `edge`.
  std::optional<Impact> LandOn(CastTriangle& triangle) const {
    const double approach = -Dot(triangle.normal, direction_);
    const bool lands = triangle.gap > kProbeSlack && approach > kGlancing;
    const double distance = lands ? triangle.gap / approach : 0;
    const WideVec point = triangle.lowest + distance * direction_ - radius() * triangle.normal;
    double farthest = -kInfinity;  // squared, with its sign
    for (int edge = 0; edge < 3; ++edge) {
      const WideVec from = Widen(triangle.corners[edge]);
      const WideVec outward =
          Cross(Widen(triangle.corners[(edge + 1) % 3]) - from, triangle.normal);
      const double beyond = Dot(outward, point - from);
      const double squared = beyond * std::fabs(beyond) / Dot(outward, outward);
      triangle.edge = squared > farthest ? edge : triangle.edge;
      farthest = std::max(farthest, squared);
    }
    if (!lands || farthest > -kProbeSlack * kProbeSlack) return std::nullopt;
    return Impact{distance, point, triangle.normal, /*within_face=*/true};
  }

  // Also tries a plane at the triangle's `edge`, which faces the lowest point where the path ends.
  bool StaysClear(const CastTriangle& triangle, double limit) const {
    if (StaysInFront(triangle, limit)) return true;
    const WideVec from = Widen(triangle.corners[triangle.edge]);
    const WideVec along = Widen(triangle.corners[(triangle.edge + 1) % 3]) - from;
    const WideVec end = triangle.lowest + limit * direction_ - from;
    const WideVec axis = end - std::clamp(Dot(end, along) / Dot(along, along), 0.0, 1.0) * along;
    const double gap =
        Dot(mover_.Support(-1 * axis) - Convex(triangle.corners).Support(axis), axis) +
        limit * std::min(Dot(axis, direction_), 0.0);
    return gap > (radius() + kProbeSlack) * Length(axis);
  }

  // Most misses are by a plane along the path, which faces from one centre to the other.
  bool PassesBeside(const Convex& part) const {
    const WideVec aside = Cross(Cross(direction_, mover_.Center() - part.Center()), direction_);
    const double room = part.rounding() + mover_.rounding() + options_.skin + kProbeSlack;
    return Dot(mover_.Support(-1 * aside) - part.Support(aside), aside) > room * Length(aside);
  }

  // It may put the touch later, but never sooner.
  bool Confirm(const Convex& part, Impact& touch) {
    if (part.IsBehind(mover_.Center() + touch.distance * direction_)) return false;
    if (options_.sliding && touch.distance > 0 && -Dot(touch.normal, direction_) < kGlancing &&
        !FirstTouch(part, mover_, options_.skin - kGraze, limits::kMaxQueryDistance)) {
      return false;
    }
    if (!lifted_) return true;
    const auto other = FirstTouch(part, *lifted_, options_.skin, limits::kMaxQueryDistance);
    if (other && Dot(other->normal, touch.normal) < kSameNormal) {
      touch = {std::max(touch.distance, other->distance), other->point, other->normal};
    }
    return other.has_value();
  }

  std::optional<Impact> FirstTouch(const Convex& part, const Convex& mover, double skin,
                                   double limit) {
    const double reach = part.rounding() + mover.rounding() + skin;
    const double aim = std::max(reach, kLeastGap);
    if (HaveFewAxes(part, mover)) {
      // The axes rule out a miss, and take a hit most or all of its way.
      const AxisEntry entry = EnterAlongAxes(part, mover, direction_, aim);
      if (entry.gap - reach > kCastTouch) {
        if (entry.distance > limit) return std::nullopt;
        const Convex moved = mover.Moved(entry.distance * direction_);
        std::optional<Separation> near = MeetAtCorner(part, moved, {aim, entry.normal});
        if (!near) near = CoreDistance(part, moved, entry.normal);
        if (near) return Advance(part, mover, *near, {entry.distance, limit, reach});
      }
    }
    const Separation cores = CoreSeparation(part, mover);
    if (cores.distance - reach > kCastTouch) return Advance(part, mover, cores, {0, limit, reach});
    starts_touching_ = true;
    if (options_.starts_touching != nullptr && cores.distance - reach >= -2 * kCastTouch)
      *options_.starts_touching = true;
    if (!Blocks(cores.distance - reach, cores.normal)) return std::nullopt;
    return Impact{0, cores.point + part.rounding() * cores.normal, cores.normal};
  }

  // `cores` is for the mover at the start of the leg.
  std::optional<Impact> Advance(const Convex& part, const Convex& mover, Separation cores,
                                const Leg& leg) const {
    auto [moved, limit, reach] = leg;
    const double aim = std::max(reach, kLeastGap);
    const auto touch_at = [&](double distance) {
      return Impact{distance, cores.point + part.rounding() * cores.normal, cores.normal};
    };
    for (int step = 0; step < kMaxSteps; ++step) {
      const double approach = -Dot(cores.normal, direction_);
      if (approach <= 0) return std::nullopt;
      if (cores.distance - aim <= 0.1 * kLeastGap) {
        const double rest = std::max(cores.distance - reach, 0.0) / std::max(approach, kGlancing);
        return touch_at(moved + rest);
      }
      moved += (cores.distance - aim) / approach;
      if (moved > limit) return std::nullopt;
      const auto next = CoreDistance(part, mover.Moved(moved * direction_), cores.normal);
      if (!next) break;
      cores = *next;
    }
    return touch_at(moved);
  }

  const Convex& mover_;
  const WideVec direction_;
  const Geometry& target_;
  const CastOptions options_;
  bool starts_touching_ = false;
  std::optional<Convex> lifted_;
};

}  // namespace

std::optional<ShapeHit> CastShape(const Placement& shape, const WideVec& direction,
                                  float max_distance, const Placement& target,
                                  const CastOptions& options) {
  const WideFrame frame = FrameOf(target);
  const WideVec along = frame.VectorIn(direction);
  NearestHit nearest(max_distance);
  ForEachSolid(*shape.geometry, frame.In(FrameOf(shape)), [&](const Convex& mover) {
    Cast(mover, along, *target.geometry, options).Run(nearest.reach(), nearest);
  });
  return nearest.Result(frame);
}

std::optional<ShapeHit> CastShapeAcrossSeams(const Placement& shape, const WideVec& lift,
                                             const WideVec& direction, float max_distance,
                                             const Placement& target) {
  const std::optional<ShapeHit> hit = CastShape(shape, direction, max_distance, target);
  if (!hit) return hit;
  if (hit->distance == 0) {
    const std::optional<ShapeHit> overlap = DeepestOverlap(shape, target, {.front_only = true});
    if (overlap && overlap->distance < -kCastTouch) return hit;
  }
  std::optional<ShapeHit> lifted =
      CastShape({shape.geometry, shape.position + lift, shape.rotation}, direction,
                limits::kMaxQueryDistance, target);
  if (!lifted) return lifted;
  const double off_plane = (lifted->distance - hit->distance) * Dot(Widen(hit->normal), direction);
  if (Dot(lifted->normal, hit->normal) > kSameNormal && std::fabs(off_plane) < 2 * Length(lift))
    return hit;
  lifted->distance = Max(lifted->distance, hit->distance);
  return lifted->distance <= max_distance ? lifted : std::nullopt;
}

}  // namespace taut
