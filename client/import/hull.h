// Convex hulls of few corners, by the solver's own Quickhull.
#ifndef TAUT_CLIENT_IMPORT_HULL_H_
#define TAUT_CLIENT_IMPORT_HULL_H_

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "Eigen/Geometry"
#include "client/import/model.h"

namespace taut::importer {

using Facet = std::array<Point, 3>;

// Twice the area long.
inline Point NormalOf(const Facet& facet) {
  return (facet[1] - facet[0]).cross(facet[2] - facet[0]);
}
Point ClosestOn(const Facet& facet, const Point& point);

struct Hull {
  std::vector<Point> corners;
  std::vector<Facet> facets;  // none, if the points lie on a line
  double volume = 0;
};

// Takes the furthest point again and again, until none is more than `tolerance` outside or there
// are `max_corners`. Points in a plane get a thin plate.
Hull Wrap(std::span<const Point> points, double tolerance, int max_corners);

struct FittedHull {
  Hull hull;
  double error = 0;  // how far a point is outside, or a plate has grown
};

// The same, but one that the solver takes. Empty if the points lie on a line.
std::optional<FittedHull> FitHull(std::span<const Point> points, double tolerance, int max_corners);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_HULL_H_
