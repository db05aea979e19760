// One convex part of a shape, known by its furthest point in each direction.
#ifndef TAUT_SOLVER_QUERIES_CONVEX_H_
#define TAUT_SOLVER_QUERIES_CONVEX_H_

#include <array>
#include <cmath>
#include <optional>

#include "solver/geometry/geometry.h"
#include "solver/queries/wide_frame.h"

namespace taut {

using Corners = std::array<Vec3, 3>;

// A core, grown all round by `rounding`.
class Convex {
 public:
  Convex(const Geometry& geometry, const WideFrame& frame) : geometry_(&geometry), frame_(frame) {}
  explicit Convex(const Corners& triangle)
      : frame_{Widen(triangle[0]), Widen(triangle[0]), Widen(triangle[1]), Widen(triangle[2])},
        is_triangle_(true) {}
  explicit Convex(const WideVec& point) : frame_{point} {}

  bool is_triangle() const { return is_triangle_; }
  bool is_point() const {
    return geometry_ != nullptr ? geometry_->kind == ShapeKind::kSphere : !is_triangle_;
  }
  bool is_hull() const { return geometry_ != nullptr && geometry_->kind == ShapeKind::kHull; }
  std::array<WideVec, 3> corners() const {
    return {frame_.x, frame_.y, frame_.z};
  }                                                       // of a triangle
  const Geometry* geometry() const { return geometry_; }  // null for a triangle or a point
  const WideFrame& frame() const { return frame_; }       // but not of a triangle
  double rounding() const { return geometry_ != nullptr ? geometry_->rounding : 0; }

  // A point within it.
  WideVec Center() const {
    return geometry_ != nullptr ? frame_.PointOut(Widen(geometry_->centroid)) : frame_.origin;
  }
  // Of a triangle: unit, out of its front.
  WideVec Normal() const { return Normalized(Cross(frame_.y - frame_.x, frame_.z - frame_.x)); }
  bool IsBehind(const WideVec& point) const {
    return is_triangle_ && Dot(point - frame_.origin, Normal()) < -kPlaneThickness;
  }

  // Not for a triangle.
  Convex Moved(const WideVec& by) const {
    Convex moved = *this;
    moved.frame_.origin = frame_.origin + by;
    return moved;
  }

  // Of the core. The direction has any length.
  WideVec Support(const WideVec& direction) const {
    if (geometry_ != nullptr) return frame_.PointOut(SupportOfSolid(frame_.VectorIn(direction)));
    if (!is_triangle_) return frame_.origin;
    const WideVec& first = Dot(frame_.x - frame_.y, direction) >= 0 ? frame_.x : frame_.y;
    return Dot(first - frame_.z, direction) >= 0 ? first : frame_.z;
  }

  // Its bounds, with the rounding, as a centre and half extents.
  std::pair<WideVec, Vec3> Bounds() const {
    if (geometry_ != nullptr && geometry_->kind <= ShapeKind::kBox) {
      const Vec3& half = geometry_->half_extents;
      return {frame_.origin, half.x * Abs(Narrow(frame_.x)) + half.y * Abs(Narrow(frame_.y)) +
                                 half.z * Abs(Narrow(frame_.z)) + Splat(geometry_->rounding)};
    }
    const auto corner = [&](double sign) {
      return WideVec{Support({sign, 0, 0}).x, Support({0, sign, 0}).y, Support({0, 0, sign}).z};
    };
    const WideVec low = corner(-1);
    const WideVec high = corner(1);
    return {0.5 * (low + high), Narrow(0.5 * (high - low)) + Splat(rounding())};
  }

 private:
  static constexpr double kPlaneThickness = 1e-6;  // m

  WideVec SupportOfSolid(const WideVec& direction) const {
    const WideVec half = Widen(geometry_->half_extents);
    if (geometry_->kind == ShapeKind::kCylinder) {
      const double across = std::sqrt(direction.x * direction.x + direction.z * direction.z);
      const double scale = across > 0 ? half.x / across : 0;
      return {scale * direction.x, std::copysign(half.y, direction.y), scale * direction.z};
    }
    if (geometry_->kind != ShapeKind::kHull) {
      return {std::copysign(half.x, direction.x), std::copysign(half.y, direction.y),
              std::copysign(half.z, direction.z)};
    }
    const Vec3* furthest = geometry_->core.vertices.data();
    double most = Dot(Widen(*furthest), direction);
    for (const Vec3& vertex : geometry_->core.vertices.subspan(1)) {
      const double reach = Dot(Widen(vertex), direction);
      furthest = reach > most ? &vertex : furthest;
      most = reach > most ? reach : most;
    }
    return Widen(*furthest);
  }

  const Geometry* geometry_ = nullptr;
  WideFrame frame_;  // a triangle keeps its corners in place of the axes
  bool is_triangle_ = false;
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_CONVEX_H_
