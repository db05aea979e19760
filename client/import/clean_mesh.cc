#include "client/import/clean_mesh.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "Eigen/Geometry"
#include "absl/container/flat_hash_map.h"
#include "client/import/errors.h"
#include "taut/limits.h"

namespace taut::importer {
namespace {

constexpr uint32_t kNone = UINT32_MAX;
// Corners that are meant to meet miss each other by rounding, once their nodes have placed them.
constexpr double kWeldDistance = 1e-4;  // m
// Nearer the origin than this, floats are at most 8 micrometres apart.
constexpr double kNear = 128;  // m

// Gives a point the place of an earlier one within kWeldDistance, or else a new place.
class Welder {
 public:
  uint32_t Add(const Point& point) {
    const Cell low = CellOf(point, -kWeldDistance);
    const Cell high = CellOf(point, kWeldDistance);
    for (int32_t x = low[0]; x <= high[0]; ++x) {
      for (int32_t y = low[1]; y <= high[1]; ++y) {
        for (int32_t z = low[2]; z <= high[2]; ++z) {
          if (const uint32_t found = Find({x, y, z}, point); found != kNone) return found;
        }
      }
    }
    uint32_t& latest = latest_.try_emplace(CellOf(point, 0), kNone).first->second;
    earlier_.push_back(latest);
    latest = points_.size();
    points_.push_back(point);
    return latest;
  }

  const std::vector<Point>& points() const { return points_; }

 private:
  using Cell = std::array<int32_t, 3>;

  // Cells are a millimetre wide, and round numbers lie in their middles.
  static Cell CellOf(const Point& point, double shift) {
    const auto along = [&](int axis) {
      return static_cast<int32_t>(std::floor((point[axis] + shift) * 1000 + 0.5));
    };
    return {along(0), along(1), along(2)};
  }

  uint32_t Find(const Cell& cell, const Point& point) const {
    const auto entry = latest_.find(cell);
    uint32_t i = entry == latest_.end() ? kNone : entry->second;
    while (i != kNone && (points_[i] - point).norm() > kWeldDistance) i = earlier_[i];
    return i;
  }

  std::vector<Point> points_;
  absl::flat_hash_map<Cell, uint32_t> latest_;
  std::vector<uint32_t> earlier_;  // in the same cell
};

absl::StatusOr<Point> ChooseOrigin(const std::vector<Point>& points) {
  Eigen::AlignedBox3d bounds;
  for (const Point& point : points) {
    if (!point.allFinite()) return Invalid("its transform takes a vertex to infinity");
    bounds.extend(point);
  }
  if (const double size = bounds.sizes().maxCoeff(); size > 2 * (limits::kMaxLength - kNear)) {
    return OverLimit("it is ", size, " m across, but a mesh must be under ",
                     2 * (limits::kMaxLength - kNear), " m; check the scale");
  }
  Point origin = bounds.min() + bounds.sizes() / 2;
  for (double& coordinate : origin) {
    coordinate = std::abs(coordinate) < kNear ? 0 : std::round(coordinate);
  }
  return origin;
}

// What is left of a turned zero goes, as the server refuses a number too small for a float.
Eigen::Vector3f Narrow(const Point& point) {
  return (point.array().abs() < 1e-9).select(0, point).cast<float>();
}

// As the solver judges it, with a margin for its rounding.
bool HasArea(const Point& a, const Point& b, const Point& c) {
  const double length = (a.cwiseMax(b).cwiseMax(c) - a.cwiseMin(b).cwiseMin(c)).norm();
  return (b - a).cross(c - a).norm() > 1.001e-7 * length * std::max(1.0, length);
}

// `places` is all kNone before and after.
CleanMesh Gather(const std::vector<Eigen::Vector3f>& vertices,
                 const std::vector<Triangle>& triangles, std::vector<uint32_t>& places) {
  CleanMesh mesh;
  for (const Triangle& triangle : triangles) {
    for (const uint32_t corner : triangle.corners) {
      if (places[corner] == kNone) {
        places[corner] = mesh.vertices.size();
        mesh.vertices.push_back(vertices[corner]);
      }
      mesh.indices.push_back(places[corner]);
    }
    const auto material = std::ranges::find(mesh.materials, triangle.material);
    mesh.triangle_materials.push_back(material - mesh.materials.begin());
    if (material == mesh.materials.end()) mesh.materials.push_back(triangle.material);
  }
  for (const Triangle& triangle : triangles) {
    for (const uint32_t corner : triangle.corners) places[corner] = kNone;
  }
  return mesh;
}

}  // namespace

absl::StatusOr<CleanSurface> Clean(const Surface& surface) {
  CleanSurface clean;
  if (surface.triangles.empty()) return clean;
  const absl::StatusOr<Point> origin = ChooseOrigin(surface.points);
  TAUT_RETURN_IF_ERROR(origin.status());
  clean.origin = *origin;

  Welder welder;
  std::vector<uint32_t> welded;
  welded.reserve(surface.points.size());
  for (const Point& point : surface.points) welded.push_back(welder.Add(point - clean.origin));
  std::vector<Eigen::Vector3f> vertices;
  vertices.reserve(welder.points().size());
  for (const Point& point : welder.points()) vertices.push_back(Narrow(point));

  std::vector<std::vector<Triangle>> parts;
  absl::flat_hash_map<uint32_t, size_t> ranks;  // of materials, by first use
  for (Triangle triangle : surface.triangles) {
    for (uint32_t& corner : triangle.corners) corner = welded[corner];
    const auto at = [&](int i) -> Point { return vertices[triangle.corners[i]].cast<double>(); };
    if (!HasArea(at(0), at(1), at(2))) {
      ++clean.degenerate_triangles;
      continue;
    }
    const size_t part =
        ranks.try_emplace(triangle.material, ranks.size()).first->second / limits::kMaxMaterials;
    if (part == parts.size()) parts.emplace_back();
    parts[part].push_back(triangle);
  }
  std::vector<uint32_t> places(vertices.size(), kNone);
  for (const std::vector<Triangle>& part : parts) {
    clean.meshes.push_back(Gather(vertices, part, places));
    if (clean.meshes.back().vertices.size() > limits::kMaxMeshVertices) {
      return OverLimit("a mesh may have at most ", limits::kMaxMeshVertices, " vertices");
    }
  }
  return clean;
}

}  // namespace taut::importer
