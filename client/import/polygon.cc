#include "client/import/polygon.h"

#include "Eigen/Geometry"
#include "client/import/errors.h"
#include "client/import/import_limits.h"

namespace taut::importer {
namespace {

using Eigen::Vector2d;

// 1 if the way from a through b to c turns left, -1 if right, and 0 if by under a microradian.
int Side(const Vector2d& a, const Vector2d& b, const Vector2d& c) {
  const Vector2d in = b - a;
  const Vector2d out = c - b;
  const double cross = in.x() * out.y() - in.y() * out.x();
  if (cross * cross <= 1e-12 * in.squaredNorm() * out.squaredNorm()) return 0;
  return cross > 0 ? 1 : -1;
}

}  // namespace

// Looks along the axis that shows the most area, from the side where it runs counter-clockwise.
void PolygonCutter::Flatten(std::span<const Point> points, std::span<const uint32_t> polygon) {
  const uint32_t count = polygon.size();
  const auto at = [&](uint32_t i) -> Point { return points[polygon[i]] - points[polygon[0]]; };
  Point area = Point::Zero();
  Point unsigned_area = Point::Zero();
  for (uint32_t i = 2; i < count; ++i) {
    const Point part = at(i - 1).cross(at(i));
    area += part;
    unsigned_area += part.cwiseAbs();
  }
  // The halves of a bow tie cancel.
  if (area.norm() <= 1e-9 * unsigned_area.norm()) area = unsigned_area;
  int axis = 0;
  area.cwiseAbs().maxCoeff(&axis);
  const double handedness = area[axis] < 0 ? -1 : 1;
  ring_.clear();
  for (uint32_t i = 0; i < count; ++i) {
    ring_.push_back({.at = {handedness * at(i)[(axis + 1) % 3], at(i)[(axis + 2) % 3]},
                     .previous = (i + count - 1) % count,
                     .next = (i + 1) % count});
  }
  dents_.clear();
  for (uint32_t i = 0; i < count; ++i) {
    if (Turn(i) <= 0) dents_.push_back(i);
  }
}

int PolygonCutter::Turn(uint32_t corner) const {
  const Corner& tip = ring_[corner];
  return Side(ring_[tip.previous].at, tip.at, ring_[tip.next].at);
}

// A corner that repeats its neighbour, or at which the outline doubles back.
bool PolygonCutter::IsSpike(uint32_t corner) const {
  const Corner& tip = ring_[corner];
  return Turn(corner) == 0 &&
         (tip.at - ring_[tip.previous].at).dot(ring_[tip.next].at - tip.at) <= 0;
}

bool PolygonCutter::IsEar(uint32_t corner) {
  if (Turn(corner) <= 0) return false;
  const Vector2d& a = ring_[ring_[corner].previous].at;
  const Vector2d& b = ring_[corner].at;
  const Vector2d& c = ring_[ring_[corner].next].at;
  for (const uint32_t dent : dents_) {
    ++tests_;
    const Vector2d& p = ring_[dent].at;
    if (ring_[dent].clipped || p == a || p == b || p == c) continue;
    if (Side(c, a, p) >= 0 && Side(a, b, p) >= 0 && Side(b, c, p) >= 0) return false;
  }
  return true;
}

absl::Status PolygonCutter::Cut(std::span<const Point> points, std::span<const uint32_t> polygon,
                                uint32_t material, std::vector<Triangle>& triangles) {
  if (polygon.size() == 3) {
    triangles.push_back({{polygon[0], polygon[1], polygon[2]}, material});
    return absl::OkStatus();
  }
  Flatten(points, polygon);
  size_t left = polygon.size();
  bool tangled = false;
  const auto clip = [&](uint32_t corner) {
    Corner& tip = ring_[corner];
    tangled = tangled || Turn(corner) < 0;
    triangles.push_back({{polygon[tip.previous], polygon[corner], polygon[tip.next]}, material});
    ring_[tip.previous].next = tip.next;
    ring_[tip.next].previous = tip.previous;
    tip.clipped = true;
    --left;
  };
  // A spike looks like an ear from its foot, so each goes before the next ear is sought.
  std::vector<uint32_t> suspects = dents_;
  // Starting at the second corner cuts a convex polygon into the fan that other programs draw.
  uint32_t corner = 1;
  for (size_t misses = 0; left > 2;) {
    if (++tests_ > kMaxCornerTests) {
      return OverLimit("the concave polygons are too intricate to cut up; export triangles");
    }
    uint32_t chosen = corner;
    if (!suspects.empty()) {
      chosen = suspects.back();
      suspects.pop_back();
      if (ring_[chosen].clipped || !IsSpike(chosen)) continue;
    } else if (misses < left && !IsEar(corner)) {
      corner = ring_[corner].next;
      ++misses;
      continue;
    }
    tangled = tangled || misses == left;  // every simple polygon has an ear
    clip(chosen);
    suspects.insert(suspects.end(), {ring_[chosen].previous, ring_[chosen].next});
    if (chosen == corner) corner = ring_[corner].next;
    misses = 0;
  }
  if (tangled) ++tangled_polygons_;
  return absl::OkStatus();
}

}  // namespace taut::importer
