#include "client/import/placing.h"

#include <cmath>
#include <vector>

#include "Eigen/Geometry"

namespace taut::importer {

using Eigen::Matrix3d;

Matrix3d TurnUpright(UpAxis up) {
  if (up == UpAxis::kZ) return Matrix3d{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}};
  if (up == UpAxis::kX) return Matrix3d{{0, -1, 0}, {1, 0, 0}, {0, 0, 1}};
  return Matrix3d::Identity();
}

void DropUnusedPoints(Surface& surface) {
  std::vector<uint32_t> places(surface.points.size(), UINT32_MAX);
  std::vector<Point> used;
  for (Triangle& triangle : surface.triangles) {
    for (uint32_t& corner : triangle.corners) {
      if (places[corner] == UINT32_MAX) {
        places[corner] = used.size();
        used.push_back(surface.points[corner]);
      }
      corner = places[corner];
    }
  }
  surface.points = std::move(used);
}

void AppendSurface(const Surface& surface, const Transform& transform, Surface& whole) {
  const uint32_t first = whole.points.size();
  for (const Point& point : surface.points) whole.points.push_back(transform * point);
  const bool mirrors = transform.linear.determinant() < 0;
  for (Triangle triangle : surface.triangles) {
    for (uint32_t& corner : triangle.corners) corner += first;
    if (mirrors) std::swap(triangle.corners[1], triangle.corners[2]);
    whole.triangles.push_back(triangle);
  }
}

Matrix3d RotationIn(const Matrix3d& linear) {
  const Point x = linear.col(0).normalized();
  const Point across = x.cross(linear.col(1).normalized());
  if (!(across.norm() > 1e-6)) return Matrix3d::Identity();
  Matrix3d rotation;
  rotation << x, across.normalized().cross(x), across.normalized();
  return rotation;
}

ShapeKey KeyOf(uint32_t surface, const Matrix3d& stretch) {
  ShapeKey key = {surface, {}};
  for (int column = 0; column < 3; ++column) {
    int exponent = 0;
    // The factor keeps 1, 2 and 0.5 off the boundary between two exponents.
    std::frexp(1.3 * stretch.col(column).cwiseAbs().maxCoeff(), &exponent);
    for (int row = 0; row < 3; ++row) {
      const double steps = std::round(std::ldexp(stretch(row, column), 20 - exponent));
      key.second[3 * column + row] = std::ldexp(steps, exponent - 20);
    }
  }
  return key;
}

Transform PoseIn(const Transform& transform) {
  return {RotationIn(transform.linear), transform.translation};
}

Transform InverseOfPose(const Transform& pose) {
  return {pose.linear.transpose(), -(pose.linear.transpose() * pose.translation)};
}

Eigen::AlignedBox3d BoundsOf(std::span<const Point> points) {
  Eigen::AlignedBox3d bounds;
  for (const Point& point : points) bounds.extend(point);
  return bounds;
}

}  // namespace taut::importer
