#include "solver/queries/separating_axes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "solver/core/work_meter.h"

namespace taut {
namespace {

constexpr double kAxisTie = 1e-11;  // m by which a later axis must win

bool IsKind(const Convex& core, ShapeKind kind) {
  return core.geometry() != nullptr && core.geometry()->kind == kind;
}

// A box's or a segment's centre and half axes, or a triangle's corners.
class SimpleCore {
 public:
  struct Shadow {
    double low, high;
  };

  // `origin` is near, to keep the precision.
  SimpleCore(const Convex& core, const WideVec& origin) : is_triangle_(core.is_triangle()) {
    if (is_triangle_) {
      const auto [a, b, c] = core.corners();
      vectors_ = {a - origin, b - origin, c - origin};
      edges_ = {b - a, c - b, a - c};
      faces_[0] = core.Normal();
      face_count_ = 1;
      return;
    }
    const WideFrame& frame = core.frame();
    const WideVec half = Widen(core.geometry()->half_extents);
    center_ = frame.origin - origin;
    vectors_ = {half.x * frame.x, half.y * frame.y, half.z * frame.z};
    faces_ = edges_ = {frame.y, frame.x, frame.z};
    if (IsKind(core, ShapeKind::kBox)) return;
    face_count_ = 0;
    edge_count_ = 1;
  }

  std::span<const WideVec> faces() const { return std::span(faces_).first(face_count_); }
  std::span<const WideVec> edges() const { return std::span(edges_).first(edge_count_); }

  Shadow ShadowOn(const WideVec& axis) const {
    const double a = Dot(vectors_[0], axis), b = Dot(vectors_[1], axis), c = Dot(vectors_[2], axis);
    if (is_triangle_) return {std::min(std::min(a, b), c), std::max(std::max(a, b), c)};
    const double middle = Dot(center_, axis), half = std::fabs(a) + std::fabs(b) + std::fabs(c);
    return {middle - half, middle + half};
  }

 private:
  bool is_triangle_;
  WideVec center_ = {};
  std::array<WideVec, 3> vectors_, faces_, edges_;
  size_t face_count_ = 3, edge_count_ = 3;
};

// Calls visit(unit axis, gap on its positive side, gap on its negative side) until that is false.
void ForEachAxis(const Convex& target, const Convex& mover, auto visit) {
  SpendWork(kWorkOfAConvexPair);
  const SimpleCore a(target, mover.frame().origin), b(mover, mover.frame().origin);
  const auto offer = [&](const WideVec& axis) {
    const SimpleCore::Shadow of_a = a.ShadowOn(axis), of_b = b.ShadowOn(axis);
    return visit(axis, of_b.low - of_a.high, of_a.low - of_b.high);
  };
  if (!std::ranges::all_of(a.faces(), offer) || !std::ranges::all_of(b.faces(), offer)) return;
  for (const WideVec& edge : a.edges()) {
    for (const WideVec& other : b.edges()) {
      const WideVec across = Cross(edge, other);
      if (Dot(across, across) > 1e-24 * Dot(edge, edge) && !offer(Normalized(across))) return;
    }
  }
}

}  // namespace

bool HaveFewAxes(const Convex& target, const Convex& mover) {
  const bool boxy = IsKind(mover, ShapeKind::kBox);
  if (!boxy && !IsKind(mover, ShapeKind::kCapsule)) return false;
  return target.is_triangle() || IsKind(target, ShapeKind::kBox) ||
         (boxy && IsKind(target, ShapeKind::kCapsule));
}

Separation WidestGap(const Convex& target, const Convex& mover, double enough) {
  Separation widest = {-kInfinity};
  ForEachAxis(target, mover, [&](const WideVec& axis, double ahead, double behind) {
    if (std::max(ahead, behind) > widest.distance + kAxisTie)
      widest = ahead + kAxisTie >= behind ? Separation{ahead, axis} : Separation{behind, -1 * axis};
    return widest.distance <= enough;
  });
  return widest;
}

AxisEntry EnterAlongAxes(const Convex& target, const Convex& mover, const WideVec& direction,
                         double aim) {
  AxisEntry entry = {-kInfinity, 0, {}};
  double leave = kInfinity;
  ForEachAxis(target, mover, [&](const WideVec& axis, double ahead, double behind) {
    entry.gap = std::max(entry.gap, std::max(ahead, behind));
    const double speed = Dot(axis, direction);
    const double pace = 1 / std::max(std::fabs(speed), 1e-100);
    const double enter = ((speed < 0 ? ahead : behind) - aim) * pace;
    leave = std::min(leave, (aim - (speed < 0 ? behind : ahead)) * pace);
    if (enter > entry.distance) {
      entry.distance = enter;
      entry.normal = speed < 0 ? axis : -1 * axis;
    }
    return entry.distance <= leave;
  });
  if (entry.distance > leave) entry.distance = kInfinity;
  return entry;
}

}  // namespace taut
