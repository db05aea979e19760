// A file's contents as its reader found them: in the file's units and axes, with indices in range.
#ifndef TAUT_CLIENT_IMPORT_MODEL_H_
#define TAUT_CLIENT_IMPORT_MODEL_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "Eigen/Core"
#include "client/import/notes.h"
#include "taut/importer/report.h"
#include "taut/v1/body.pb.h"
#include "taut/v1/constraint.pb.h"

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
  std::string mesh_name;  // which may carry a hint too
};

struct Collider {
  // A mesh may be concave, and a hull is that of its surface. The round ones lie along Y.
  enum Kind { kMesh, kHull, kBox, kSphere, kCapsule, kCylinder, kPlane };

  Kind kind = kMesh;
  uint32_t surface = 0;
  Point half_extents = Point::Zero();
  double top_radius = 0, bottom_radius = 0, half_height = 0;  // a sphere's radii are equal
  Transform transform;                                        // to the file's space

  std::optional<double> friction;
  double restitution = 0;
  v1::CombineRule friction_combine = v1::COMBINE_RULE_UNSPECIFIED;
  v1::CombineRule restitution_combine = v1::COMBINE_RULE_UNSPECIFIED;
  uint64_t layers = 1, mask = UINT64_MAX;
};

inline constexpr int kNoBody = -1;

struct RigidBody {
  std::string name;
  Transform pose;       // without scale
  v1::Body properties;  // those that scale and axes do not change, such as `motion` and `mass`
  // In the body's own frame.
  std::optional<Point> center_of_mass;
  std::optional<Eigen::Matrix3d> inertia;
  Point linear_velocity = Point::Zero(), angular_velocity = Point::Zero();
  std::vector<Collider> colliders;
  int carrier = kNoBody;  // an earlier body, which it follows without burdening it

  bool IsDynamic() const { return properties.motion() == v1::MOTION_DYNAMIC; }
};

struct RigidJoint {
  std::string name;
  int body_a = kNoBody, body_b = kNoBody;
  Transform frame_a, frame_b;  // in the file's space, without scale
  v1::Constraint properties;   // its kind, with lengths already in metres
  double max_force = 0, max_speed = 0;
};

struct Model {
  std::vector<Surface> surfaces;
  std::vector<Object> objects;  // which become static meshes
  std::vector<RigidBody> bodies;
  std::vector<RigidJoint> joints;
  std::vector<std::array<int, 2>> ignored_pairs;
  std::optional<Point> gravity;  // m/s^2
  UpAxis up_axis = UpAxis::kY;
  uint32_t max_hulls = 32;
  std::vector<std::string> materials;
  Losses losses;
  Notes notes;
  std::vector<std::string> files;
};

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_MODEL_H_
