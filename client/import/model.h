// A file's geometry as its reader found it: in the file's units, with indices in range.
#ifndef TAUT_CLIENT_IMPORT_MODEL_H_
#define TAUT_CLIENT_IMPORT_MODEL_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "Eigen/Core"
#include "taut/importer/report.h"

namespace taut::importer {

using Point = Eigen::Vector3d;

inline constexpr uint32_t kNoMaterial = UINT32_MAX;

struct Triangle {
  std::array<uint32_t, 3> corners;
  uint32_t material = kNoMaterial;  // a place in Model::materials
};

struct Surface {
  std::vector<Point> points;
  std::vector<Triangle> triangles;
};

struct Transform {
  Eigen::Matrix3d linear = Eigen::Matrix3d::Identity();
  Point translation = Point::Zero();

  Point operator*(const Point& point) const { return linear * point + translation; }
  Transform operator*(const Transform& inner) const {
    return {linear * inner.linear, *this * inner.translation};
  }
};

// One appearance of a surface.
struct Object {
  std::string name;
  uint32_t surface = 0;
  Transform transform;
};

struct Model {
  std::vector<Surface> surfaces;
  std::vector<Object> objects;
  std::vector<std::string> materials;
  Losses losses;
  std::vector<std::string> files;
};

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_MODEL_H_
