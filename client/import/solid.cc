#include "client/import/solid.h"

#include <algorithm>
#include <span>
#include <utility>

namespace taut::importer {
namespace {

constexpr int kVoxelsAlongDiagonal = 96;
constexpr uint32_t kLeafFacets = 4;
constexpr double kTie = 1.001;  // between squared distances

}  // namespace

Solid::Solid(const Surface& surface) {
  for (const Triangle& triangle : surface.triangles) {
    const auto [a, b, c] = triangle.corners;
    facets_.push_back({surface.points[a], surface.points[b], surface.points[c]});
  }
  AddNode(0, facets_.size());
  const Eigen::AlignedBox3d& bounds = nodes_[0].bounds;
  step_ = bounds.diagonal().norm() / kVoxelsAlongDiagonal;
  origin_ = bounds.min() - Point::Constant(1.25 * step_);
  counts_ = (bounds.sizes() / step_).array().cast<int>() + 5;
  voxels_.assign(counts_.prod(), kInside);
  Flood();
}

void Solid::AddNode(uint32_t begin, uint32_t end) {
  const size_t index = nodes_.size();
  Eigen::AlignedBox3d bounds, centers;
  for (uint32_t i = begin; i < end; ++i) {
    for (const Point& corner : facets_[i]) bounds.extend(corner);
    centers.extend(facets_[i][0] + facets_[i][1] + facets_[i][2]);
  }
  nodes_.push_back({bounds, begin, end});
  if (end - begin <= kLeafFacets) return;
  int axis = 0;
  centers.sizes().maxCoeff(&axis);
  std::ranges::stable_sort(std::span(facets_).subspan(begin, end - begin), {},
                           [&](const Facet& f) { return f[0][axis] + f[1][axis] + f[2][axis]; });
  AddNode(begin, (begin + end) / 2);
  nodes_[index].second = nodes_.size();
  AddNode((begin + end) / 2, end);
}

void Solid::Search(uint32_t index, const Point& point, double enough, Nearest& nearest) const {
  const Node& node = nodes_[index];
  if (node.second == 0) {
    for (uint32_t i = node.begin; i < node.end; ++i) {
      const Point offset = point - ClosestOn(facets_[i], point);
      const double squared = offset.squaredNorm();
      if (squared > kTie * nearest.squared) continue;
      // Where facets meet at an edge, or two parts lie face to face, any one may hold the point.
      const bool was_behind = nearest.is_behind && nearest.squared <= kTie * squared;
      const bool is_behind = offset.dot(NormalOf(facets_[i]).normalized()) < -0.5 * offset.norm();
      nearest = {std::min(squared, nearest.squared), was_behind || is_behind};
    }
    return;
  }
  std::pair near(nodes_[index + 1].bounds.squaredExteriorDistance(point), index + 1);
  std::pair far(nodes_[node.second].bounds.squaredExteriorDistance(point), node.second);
  if (far < near) std::swap(near, far);
  for (const auto& [squared, child] : {near, far}) {
    if (squared <= kTie * nearest.squared && nearest.squared > enough)
      Search(child, point, enough, nearest);
  }
}

// A step that crosses the surface has an end within half a step of it, where the flood stops.
void Solid::Flood() {
  const double reach = 0.2501 * step_ * step_;
  std::vector<Eigen::Array3i> pending = {Eigen::Array3i::Zero()};
  voxels_[0] = kOutside;
  while (!pending.empty()) {
    const Eigen::Array3i from = pending.back();
    pending.pop_back();
    for (int way = 0; way < 6; ++way) {
      Eigen::Array3i cell = from;
      const int along = cell[way / 2] += way % 2 == 0 ? 1 : -1;
      if (along < 0 || along >= counts_[way / 2] || voxels_[IndexOf(cell)] != kInside) continue;
      Nearest nearest = {.squared = reach};
      Search(0, origin_ + step_ * cell.cast<double>().matrix(), 0.999 * reach, nearest);
      voxels_[IndexOf(cell)] = nearest.squared < reach ? kShore : kOutside;
      if (nearest.squared >= reach) pending.push_back(cell);
    }
  }
}

size_t Solid::IndexOf(const Eigen::Array3i& cell) const {
  return (cell.z() * counts_.y() + cell.y()) * counts_.x() + cell.x();
}

Solid::Voxel Solid::VoxelAt(const Point& point) const {
  Eigen::Array3i cell;
  for (int axis = 0; axis < 3; ++axis) {
    const double along = (point[axis] - origin_[axis]) / step_ + 0.5;
    if (!(along >= 0 && along < counts_[axis])) return kOutside;
    cell[axis] = static_cast<int>(along);
  }
  return voxels_[IndexOf(cell)];
}

double Solid::Distance(const Point& point, double floor) const {
  const Voxel voxel = VoxelAt(point);
  if (voxel == kInside) return floor;
  Nearest nearest;
  Search(0, point, floor * floor, nearest);
  return voxel == kShore && nearest.is_behind ? floor : std::max(floor, std::sqrt(nearest.squared));
}

bool Solid::Contains(const Point& point, double margin) const {
  const Voxel voxel = VoxelAt(point);
  if (voxel == kOutside) return false;
  Nearest nearest;
  Search(0, point, margin * margin, nearest);
  return nearest.squared > margin * margin && (voxel == kInside || nearest.is_behind);
}

}  // namespace taut::importer
