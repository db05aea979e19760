#include "client/import/hull.h"

#include <algorithm>
#include <cmath>

#include "client/import/placing.h"
#include "taut/embed/hull.h"

namespace taut::importer {
namespace {

std::vector<Vec3> ToFloats(std::span<const Point> points, const Point& origin) {
  std::vector<Vec3> floats;
  floats.reserve(points.size());
  for (const Point& point : points) {
    const Eigen::Vector3f p = (point - origin).cast<float>();
    floats.push_back({p.x(), p.y(), p.z()});
  }
  return floats;
}

Hull WrapSolid(std::span<const Point> points, double tolerance, int max_corners) {
  Hull hull;
  std::vector<bool> taken(points.size());
  for (const auto& triangle : WrapPoints(ToFloats(points, points[0]), tolerance, max_corners)) {
    const auto [a, b, c] = triangle;
    const Facet& facet = hull.facets.emplace_back(Facet{points[a], points[b], points[c]});
    hull.volume += NormalOf(facet).dot(facet[0] - points[0]) / 6;
    for (const int corner : triangle) {
      if (!taken[corner]) hull.corners.push_back(points[corner]);
      taken[corner] = true;
    }
  }
  return hull;
}

// Half of a plate's thickness. The solver needs 0.05 mm, and 0.002% of the width.
double PlateMargin(std::span<const Point> points) {
  const double size = BoundsOf(points).sizes().maxCoeff();
  return std::max(std::clamp(1e-3 * size, 2e-4, 2e-3), 1e-4 * size);
}

Hull WrapPlate(std::span<const Point> points, double tolerance, int max_corners) {
  const auto furthest = [&](const auto& score) {
    return *std::ranges::max_element(points, {}, score);
  };
  const Point a = furthest([&](const Point& p) { return (p - points[0]).squaredNorm(); });
  const Point b = furthest([&](const Point& p) { return (p - a).squaredNorm(); });
  const Point c = furthest([&](const Point& p) { return NormalOf({a, b, p}).squaredNorm(); });
  const double margin = PlateMargin(points);
  const Point shift = margin * NormalOf({a, b, c}).normalized();
  std::vector<Point> sides;
  for (const Point& point : points) sides.insert(sides.end(), {point + shift, point - shift});
  return WrapSolid(sides, std::min(tolerance, margin / 2), max_corners);
}

bool SolverTakes(const Hull& hull) {
  return !hull.facets.empty() &&
         Shape::Create(ConvexHullDef{ToFloats(hull.corners, Point::Zero())}).ok();
}

double Protrusion(std::span<const Point> points, const Hull& hull) {
  std::vector<Point> normals;
  normals.reserve(hull.facets.size());
  for (const Facet& facet : hull.facets) normals.push_back(NormalOf(facet).normalized());
  double furthest = 0;
  for (const Point& point : points) {
    bool is_outside = false;
    for (size_t i = 0; i < normals.size() && !is_outside; ++i) {
      is_outside = normals[i].dot(point - hull.facets[i][0]) > 1e-9;
    }
    if (!is_outside) continue;
    double nearest = INFINITY;
    for (size_t i = 0; i < normals.size() && nearest > furthest; ++i) {
      if (std::abs(normals[i].dot(point - hull.facets[i][0])) >= nearest) continue;
      nearest = std::min(nearest, (ClosestOn(hull.facets[i], point) - point).norm());
    }
    furthest = std::max(furthest, nearest);
  }
  return furthest;
}

}  // namespace

Point ClosestOn(const Facet& facet, const Point& point) {
  const Point normal = NormalOf(facet);
  std::optional<Point> best;
  for (int i = 0; i < 3; ++i) {
    const Point edge = facet[(i + 1) % 3] - facet[i], offset = point - facet[i];
    if (edge.cross(offset).dot(normal) > 0) continue;
    const double along = edge.dot(offset) / std::max(edge.squaredNorm(), 1e-300);
    const Point on_edge = facet[i] + std::clamp(along, 0.0, 1.0) * edge;
    if (!best || (on_edge - point).squaredNorm() < (*best - point).squaredNorm()) best = on_edge;
  }
  return best ? *best
              : Point(point - normal * (normal.dot(point - facet[0]) / normal.squaredNorm()));
}

Hull Wrap(std::span<const Point> points, double tolerance, int max_corners) {
  if (points.empty()) return {};
  Hull hull = WrapSolid(points, tolerance, max_corners);
  return hull.facets.empty() ? WrapPlate(points, tolerance, max_corners) : hull;
}

std::optional<FittedHull> FitHull(std::span<const Point> points, double tolerance,
                                  int max_corners) {
  if (points.empty()) return std::nullopt;
  FittedHull fit = {WrapSolid(points, tolerance, max_corners)};
  if (!SolverTakes(fit.hull)) {
    fit = {WrapPlate(points, tolerance, max_corners), PlateMargin(points)};
    if (!SolverTakes(fit.hull)) return std::nullopt;
  }
  fit.error = std::max(fit.error, Protrusion(points, fit.hull));
  return fit;
}

}  // namespace taut::importer
