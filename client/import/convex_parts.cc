#include "client/import/convex_parts.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "client/import/clean_mesh.h"
#include "client/import/encode.h"
#include "client/import/errors.h"
#include "client/import/import_limits.h"
#include "taut/limits.h"

namespace taut::importer {
namespace {

using Eigen::Matrix3d;

// Files give a marker or a cone's tip the size 0, which the solver does not take.
double SizeOf(double length) { return length < 0 ? length : Rounded(std::max(length, 1.001e-4)); }

bool KeepsItsKind(const Collider& collider, const Matrix3d& stretch) {
  const Point scale = stretch.diagonal().cwiseAbs();
  const auto near = [&](double a, double b) { return std::abs(a - b) <= 1e-4 * scale.maxCoeff(); };
  if (collider.kind == Collider::kPlane) return true;
  if (!near(stretch(0, 1), 0) || !near(stretch(0, 2), 0) || !near(stretch(1, 2), 0)) return false;
  if (collider.kind == Collider::kBox) return true;
  return near(scale.x(), scale.z()) &&
         (collider.kind == Collider::kCylinder || near(scale.x(), scale.y()));
}

// Returns the volume.
double EncodePrimitive(const Collider& collider, const Point& scale, Transform pose,
                       v1::CompoundChild& child) {
  const double top = SizeOf(collider.top_radius * scale.x()),
               bottom = SizeOf(collider.bottom_radius * scale.x());
  const double half_height = SizeOf(collider.half_height * scale.y());
  const auto taper = [&](auto& shape) {
    shape.set_top_radius(top);
    shape.set_bottom_radius(bottom);
    shape.set_half_height(half_height);
  };
  const auto straight = [&](auto& shape) {
    shape.set_radius(top);
    shape.set_half_height(half_height);
  };
  double volume =
      2 * std::numbers::pi / 3 * half_height * (top * top + top * bottom + bottom * bottom);
  if (collider.kind == Collider::kBox) {
    const Point half = collider.half_extents.cwiseProduct(scale).unaryExpr(&SizeOf);
    *child.mutable_box()->mutable_half_extents() = ToMessage(half);
    volume = 8 * half.prod();
  } else if (collider.kind == Collider::kPlane) {
    child.mutable_plane();
  } else if (collider.kind == Collider::kCylinder) {
    top == bottom ? straight(*child.mutable_cylinder()) : taper(*child.mutable_tapered_cylinder());
  } else {
    volume += 2 * std::numbers::pi / 3 * (top * top * top + bottom * bottom * bottom);
    if (collider.kind == Collider::kSphere || 1.998 * half_height <= std::abs(top - bottom)) {
      child.mutable_sphere()->set_radius(std::max(top, bottom));  // one end may hold the other
      if (top != bottom)
        pose.translation += pose.linear.col(1) * (top > bottom ? half_height : -half_height);
    } else {
      top == bottom ? straight(*child.mutable_capsule()) : taper(*child.mutable_tapered_capsule());
    }
  }
  EncodePose(pose, child);
  return volume;
}

std::vector<Point> PointsOn(const Collider& collider) {
  constexpr int kSides = 48, kRings = 12;
  std::vector<Point> points;
  if (collider.kind == Collider::kBox) {
    const Eigen::AlignedBox3d box(-collider.half_extents, collider.half_extents);
    for (int i = 0; i < 8; ++i)
      points.push_back(box.corner(static_cast<Eigen::AlignedBox3d::CornerType>(i)));
    return points;
  }
  constexpr double kStep = 2 * std::numbers::pi / kSides;
  const int rings = collider.kind == Collider::kCylinder ? 0 : kRings;
  for (int ring = -rings; ring <= rings; ++ring) {
    for (int side = 0; side < kSides; ++side) {
      const double across = std::cos(ring * kStep);
      const Point out(Rounded(across * std::cos(side * kStep)), Rounded(std::sin(ring * kStep)),
                      Rounded(across * std::sin(side * kStep)));
      points.emplace_back(collider.top_radius * out + Point(0, collider.half_height, 0));
      points.emplace_back(collider.bottom_radius * out - Point(0, collider.half_height, 0));
    }
  }
  return points;
}

absl::Status Stretch(const Matrix3d& stretch, std::vector<Point>& points) {
  for (Point& point : points) {
    point = (stretch * point).eval();
    if (!(point.array().abs() <= limits::kMaxLength).all()) {
      return OverLimit("a collider reaches over ", limits::kMaxLength, " m; check the scale");
    }
  }
  return absl::OkStatus();
}

Decomposition OneHull(const std::vector<Point>& points) {
  if (points.empty()) return {};
  const double noise = 1e-5 * BoundsOf(points).sizes().maxCoeff();
  const std::optional<FittedHull> fit = FitHull(points, noise, limits::kMaxHullVertices);
  return fit ? Decomposition{{fit->hull}, fit->error} : Decomposition{};
}

absl::StatusOr<Surface> Welded(Surface surface) {
  for (Triangle& triangle : surface.triangles) triangle.material = kNoMaterial;
  const absl::StatusOr<CleanSurface> clean = Clean(surface);
  TAUT_RETURN_IF_ERROR(clean.status());
  Surface welded;
  for (const CleanMesh& mesh : clean->meshes) {  // one at most
    for (const Eigen::Vector3f& vertex : mesh.vertices)
      welded.points.emplace_back(clean->origin + vertex.cast<double>());
    for (size_t i = 0; i < mesh.indices.size(); i += 3) {
      welded.triangles.push_back({{mesh.indices[i], mesh.indices[i + 1], mesh.indices[i + 2]}});
    }
  }
  return welded;
}

void AddHulls(const Decomposition& fit, const Transform& pose, ConvexParts& parts) {
  for (const Hull& hull : fit.hulls) {
    v1::CompoundChild& child = *parts.compound.add_children();
    for (const Point& corner : hull.corners)
      *child.mutable_convex_hull()->add_points() = ToMessage(corner);
    EncodePose(pose, child);
    parts.volume += hull.volume;
  }
  parts.hulls += fit.hulls.size();
  parts.error = std::max(parts.error, fit.error);
}

}  // namespace

absl::StatusOr<const Decomposition*> ConvexPartMaker::HullsOf(const Collider& collider,
                                                              const Matrix3d& stretch) {
  const auto [entry, is_new] =
      fitted_.try_emplace({collider.kind, KeyOf(collider.surface, stretch)});
  if (!is_new) return &entry->second;
  Surface surface = model_.surfaces[collider.surface];
  triangles_ += surface.triangles.size();
  if (triangles_ > kMaxTriangles)
    return OverLimit("hulls may be fitted to at most ", kMaxTriangles, " triangles");
  TAUT_RETURN_IF_ERROR(Stretch(stretch, surface.points));
  if (collider.kind == Collider::kHull) return &(entry->second = OneHull(surface.points));

  absl::StatusOr<Surface> welded = Welded(std::move(surface));
  TAUT_RETURN_IF_ERROR(welded.status());
  if (!welded->triangles.empty()) entry->second = Decompose(*std::move(welded), model_.max_hulls);
  if (entry->second.hulls.size() > 1 && ++decompositions_ > kMaxDecompositions) {
    return OverLimit("at most ", kMaxDecompositions, " concave meshes may be decomposed");
  }
  return &entry->second;
}

absl::Status ConvexPartMaker::Add(const Collider& collider, const Transform& placement,
                                  ConvexParts& parts) {
  if (placement.linear.isZero(0)) return absl::OkStatus();  // glTF's way to turn a node off
  const Transform pose = PoseIn(placement);
  const Matrix3d stretch = pose.linear.transpose() * placement.linear;
  if (collider.kind == Collider::kMesh || collider.kind == Collider::kHull) {
    const absl::StatusOr<const Decomposition*> fit = HullsOf(collider, stretch);
    TAUT_RETURN_IF_ERROR(fit.status());
    AddHulls(**fit, pose, parts);
  } else if (KeepsItsKind(collider, stretch)) {
    parts.volume += EncodePrimitive(collider, stretch.diagonal().cwiseAbs(), pose,
                                    *parts.compound.add_children());
  } else {
    std::vector<Point> points = PointsOn(collider);
    TAUT_RETURN_IF_ERROR(Stretch(stretch, points));
    AddHulls(OneHull(points), pose, parts);
  }
  if (static_cast<size_t>(parts.compound.children_size()) <= limits::kMaxCompoundChildren)
    return absl::OkStatus();
  return OverLimit("a body may have at most ", limits::kMaxCompoundChildren, " convex parts");
}

}  // namespace taut::importer
