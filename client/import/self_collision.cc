#include "client/import/self_collision.h"

#include <algorithm>
#include <map>
#include <vector>

#include "client/import/hull.h"

namespace taut::importer {
namespace {

constexpr double kTouching = 1e-3;  // m

// A collider's convex hull, in the file's space.
class Outline {
 public:
  Outline(const Collider& collider, const std::vector<Point>& corners)
      : collider_(&collider), corners_(&corners) {
    for (int axis = 0; axis < 3; ++axis)
      bounds_.extend(Support(Point::Unit(axis))).extend(Support(-Point::Unit(axis)));
  }

  Point Support(const Point& direction) const {
    const Collider& c = *collider_;
    const Point d = c.transform.linear.transpose() * direction;
    Point furthest = c.half_extents.cwiseProduct(d.cwiseSign());
    if (c.kind == Collider::kSphere) furthest = c.top_radius * d.normalized();
    if (c.kind == Collider::kCylinder) {
      furthest = c.top_radius * Point(d.x(), 0, d.z()).normalized() +
                 Point(0, d.y() < 0 ? -c.half_height : c.half_height, 0);
    }
    if (!corners_->empty())
      furthest = *std::ranges::max_element(*corners_, {}, [&](const Point& p) { return p.dot(d); });
    return c.transform * furthest;
  }

  // Gilbert's (1966) walk towards the origin within the difference of the two. Undecided is near.
  bool IsNear(const Outline& other, double margin) const {
    if (bounds_.exteriorDistance(other.bounds_) > margin) return false;
    Point gap = Support(Point::UnitX()) - other.Support(Point::UnitX());
    for (int step = 0; step < 256 && gap.norm() > margin; ++step) {
      const Point next = Support(-gap) - other.Support(gap);
      if (next.dot(gap) > margin * gap.norm()) return false;
      gap += std::min(1.0, gap.dot(gap - next) / (gap - next).squaredNorm()) * (next - gap);
    }
    return true;
  }

 private:
  const Collider* collider_;
  const std::vector<Point>* corners_;
  Eigen::AlignedBox3d bounds_;
};

}  // namespace

void IgnoreTouchingLinks(double scale, Model& model) {
  const int count = model.bodies.size();
  std::map<int64_t, std::vector<Point>> corners;  // by surface, or -1 for none
  std::vector<std::vector<Outline>> outlines(count);
  for (int i = 0; i < count; ++i) {
    for (const Collider& collider : model.bodies[i].colliders) {
      const bool is_mesh = collider.kind == Collider::kMesh;
      const auto [entry, is_new] = corners.try_emplace(is_mesh ? int64_t{collider.surface} : -1);
      if (is_new && is_mesh)
        entry->second = Wrap(model.surfaces[collider.surface].points, 0, 256).corners;
      outlines[i].emplace_back(collider, entry->second);
    }
  }
  std::vector<int> parents(count, kNoBody), neighbours(count, kNoBody);
  for (const RigidJoint& joint : model.joints) parents[joint.body_b] = joint.body_a;
  for (int i = 0; i < count; ++i) {
    int& above = neighbours[i] = parents[i];
    while (above != kNoBody && outlines[above].empty()) above = parents[above];
  }
  size_t touching = 0;
  for (int a = 0; a < count; ++a) {
    for (int b = 0; b < a && !outlines[a].empty(); ++b) {
      if (parents[a] == b || parents[b] == a) continue;  // their joint sees to it
      const bool adjacent = neighbours[a] == b || neighbours[b] == a;
      const bool near = !adjacent && std::ranges::any_of(outlines[a], [&](const Outline& one) {
        return std::ranges::any_of(
            outlines[b], [&](const Outline& two) { return one.IsNear(two, kTouching / scale); });
      });
      if (near || (adjacent && !outlines[b].empty())) model.ignored_pairs.push_back({b, a});
      if (near) ++touching;
    }
  }
  if (touching > 0)
    model.notes.Add("pairs of links that touch as the robot starts, and so never collide: ",
                    touching);
}

}  // namespace taut::importer
