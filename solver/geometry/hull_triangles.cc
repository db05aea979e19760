#include "solver/geometry/hull_triangles.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "taut/embed/aabb.h"
#include "taut/embed/hull.h"

namespace taut {
namespace {

// A plane test is then a sum of three products below 2^60.
constexpr double kGridSteps = 1 << 20;

struct GridVec {
  int64_t x, y, z;
};

GridVec operator-(const GridVec& a, const GridVec& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
int64_t Dot(const GridVec& a, const GridVec& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
GridVec Cross(const GridVec& a, const GridVec& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
WideVec Widen(const GridVec& v) {
  return {static_cast<double>(v.x), static_cast<double>(v.y), static_cast<double>(v.z)};
}

class Quickhull {
 public:
  Quickhull(std::vector<GridVec> points, double tolerance)
      : points_(std::move(points)), tolerance_(tolerance) {}

  HullOutcome Run(int max_vertices) {
    if (!StartTetrahedron()) return HullOutcome::kFlat;

    for (int vertices = 4;; ++vertices) {
      FindFacetsForOrphans();
      if (outside_.empty()) {
        // A point left out beyond a sharp edge, close to both its planes, may be far from later
        // ones.
        for (int i = 0; i < std::ssize(points_); ++i) outside_.push_back({.point = i});
        FindFacetsForOrphans();
      }
      if (outside_.empty()) return HullOutcome::kSolid;
      if (vertices == max_vertices) return HullOutcome::kTooManyVertices;
      AddVertex(std::ranges::max_element(outside_, {}, &Outsider::height)->point);
    }
  }

  std::vector<HullTriangle> Triangles(double step) const {
    std::vector<HullTriangle> triangles;
    triangles.reserve(facets_.size());
    for (const Facet& facet : facets_) {
      triangles.push_back({facet.points, facet.inverse_length * Widen(facet.normal),
                           0.5 * step * step / facet.inverse_length});
    }
    return triangles;
  }

 private:
  struct Facet {
    std::array<int, 3> points;
    GridVec normal;
    double inverse_length;
    int id;
  };
  struct Outsider {
    int point = 0;
    int facet_id = 0;  // of a facet that it is above
    double height = 0;
  };

  int64_t Side(const Facet& facet, int point) const {
    return Dot(facet.normal, points_[point] - points_[facet.points[0]]);
  }

  void AddFacet(int a, int b, int c) {
    const GridVec normal = Cross(points_[b] - points_[a], points_[c] - points_[a]);
    facets_.push_back(
        {{a, b, c}, normal, 1 / Length(Widen(normal)), static_cast<int>(alive_.size())});
    alive_.push_back(true);
  }

  template <typename Score>
  int BestPoint(Score score) const {
    return std::ranges::max_element(points_, {}, score) - points_.begin();
  }

  bool StartTetrahedron() {
    const auto furthest_from = [&](const GridVec& from) {
      return BestPoint([&](const GridVec& p) { return Dot(p - from, p - from); });
    };
    const int a = furthest_from(points_[0]);
    const GridVec origin = points_[a];
    int b = furthest_from(origin);
    const GridVec line = points_[b] - origin;
    int c = BestPoint([&](const GridVec& p) { return Length(Widen(Cross(line, p - origin))); });
    const GridVec normal = Cross(line, points_[c] - origin);
    const int d = BestPoint([&](const GridVec& p) { return std::abs(Dot(normal, p - origin)); });
    const int64_t side = Dot(normal, points_[d] - origin);
    if (static_cast<double>(std::abs(side)) <= tolerance_ * Length(Widen(normal))) return false;
    if (side > 0) std::swap(b, c);
    AddFacet(a, b, c);
    AddFacet(b, a, d);
    AddFacet(c, b, d);
    AddFacet(a, c, d);
    return true;
  }

  void FindFacetsForOrphans() {
    for (Outsider& outsider : outside_) {
      if (alive_[outsider.facet_id]) continue;
      outsider.height = 0;
      for (const Facet& facet : facets_) {
        const double height =
            static_cast<double>(Side(facet, outsider.point)) * facet.inverse_length;
        if (height > outsider.height) outsider = {outsider.point, facet.id, height};
      }
    }
    std::erase_if(outside_, [&](const Outsider& o) { return o.height <= tolerance_; });
  }

  // Replaces the facets that `apex` sees by a cone from it to their rim.
  void AddVertex(int apex) {
    seen_edges_.clear();
    for (const Facet& facet : facets_) {
      if (Side(facet, apex) <= 0) continue;
      alive_[facet.id] = false;
      for (int i = 0; i < 3; ++i) {
        seen_edges_.emplace_back(facet.points[i], facet.points[(i + 1) % 3]);
      }
    }
    std::erase_if(facets_, [&](const Facet& facet) { return !alive_[facet.id]; });
    std::ranges::sort(seen_edges_);
    for (const auto& [from, to] : seen_edges_) {
      if (!std::ranges::binary_search(seen_edges_, std::pair(to, from))) AddFacet(from, to, apex);
    }
  }

  std::vector<GridVec> points_;
  double tolerance_;
  std::vector<Facet> facets_;
  std::vector<bool> alive_ = {false};  // by facet id; every point starts as an orphan of id 0
  std::vector<Outsider> outside_;
  std::vector<std::pair<int, int>> seen_edges_;
};

}  // namespace

HullOutcome TriangulateHull(std::span<const Vec3> points, double tolerance, int max_vertices,
                            std::vector<HullTriangle>& triangles) {
  Aabb bounds;
  for (const Vec3& point : points) bounds = Union(bounds, point);
  const WideVec size = Widen(bounds.max) - Widen(bounds.min);
  const double step = std::max({size.x, size.y, size.z}) / kGridSteps;
  if (!(step > 0)) return HullOutcome::kFlat;

  std::vector<GridVec> snapped;
  snapped.reserve(points.size());
  for (const Vec3& point : points) {
    const WideVec p = (1 / step) * (Widen(point) - Widen(bounds.min)) + WideVec{0.5, 0.5, 0.5};
    snapped.push_back(
        {static_cast<int64_t>(p.x), static_cast<int64_t>(p.y), static_cast<int64_t>(p.z)});
  }
  Quickhull hull(std::move(snapped), tolerance / step);
  const HullOutcome outcome = hull.Run(max_vertices);
  triangles = hull.Triangles(step);
  return outcome;
}

std::vector<std::array<int, 3>> WrapPoints(std::span<const Vec3> points, double tolerance,
                                           int max_vertices) {
  std::vector<HullTriangle> triangles;
  std::vector<std::array<int, 3>> corners;
  if (TriangulateHull(points, tolerance, max_vertices, triangles) == HullOutcome::kFlat)
    return corners;
  for (const HullTriangle& triangle : triangles) corners.push_back(triangle.points);
  return corners;
}

}  // namespace taut
