#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "client/examples/large_scenes/scenes.h"

namespace taut::examples {
namespace {

constexpr uint32_t kTerrain = 1, kChassis = 2;  // a shape and a body each
constexpr uint32_t kWheelShape = 3, kFirstWheel = 11;
constexpr double kSpeed = 30;         // m/s
constexpr double kWheelRadius = 0.4;  // m

// Hills with ripples across them, which rise out of a flat start.
double Height(double x, double z) {
  constexpr double kTurn = 2 * std::numbers::pi;
  const double hills = 0.5 * (1 - std::cos(kTurn * x / 70));
  const double ripples = 0.025 * std::sin(kTurn * x / 9 + z / 2) * std::min(x / 20, 1.0);
  // Whole millimetres keep the file short, and hide the differences between C libraries' sines.
  return x <= 0 ? 0 : std::round(1000 * (hills + ripples)) / 1000;
}

void AddTerrain(v1::Scene& scene) {
  constexpr uint32_t kAlong = 411, kAcross = 21;  // vertices, 1 m and 2 m apart
  v1::Mesh& mesh = *AddShape(scene, kTerrain).mutable_mesh();
  for (uint32_t i = 0; i < kAlong; ++i) {
    for (uint32_t j = 0; j < kAcross; ++j) {
      const double x = i - 10.0;
      const double z = 2.0 * j - 20;
      *mesh.add_vertices() = Vector(x, Height(x, z), z);
      if (i == 0 || j == 0) continue;
      const uint32_t here = i * kAcross + j;
      const uint32_t behind = here - kAcross;
      for (const uint32_t index : {behind - 1, behind, here, behind - 1, here, here - 1}) {
        mesh.add_indices(index);
      }
    }
  }
  v1::Body& terrain = AddBody(scene, kTerrain, kTerrain, {});
  terrain.set_motion(v1::MOTION_STATIC);
  terrain.set_friction(1);
}

void AddWheel(v1::Scene& scene, uint32_t id, double x, double z) {
  v1::Body& body = AddBody(scene, id, kWheelShape, Vector(x, kWheelRadius, z));
  body.set_mass(30);
  body.set_friction(1);
  body.mutable_linear_velocity()->set_x(kSpeed);
  body.mutable_angular_velocity()->set_z(-kSpeed / kWheelRadius);

  v1::Constraint& joint = *scene.add_constraints();
  joint.set_id(id);
  joint.set_body_a(kChassis);
  joint.set_body_b(id);
  joint.set_report(true);
  v1::Wheel& wheel = *joint.mutable_wheel();
  *wheel.mutable_anchor() = body.position();
  wheel.mutable_axis()->set_z(-1);  // so that a positive spin drives forwards
  wheel.mutable_reference()->set_y(1);
  wheel.mutable_suspension()->mutable_elasticity()->set_stiffness(40'000);
  wheel.mutable_suspension()->mutable_elasticity()->set_damping(3000);
  wheel.mutable_travel()->set_min(-0.1);
  wheel.mutable_travel()->set_max(0.22);
  wheel.mutable_motor()->set_velocity(kSpeed / kWheelRadius);
  wheel.mutable_motor()->set_max_force(200);
  if (x > 0) wheel.mutable_steering()->set_max_force(std::numeric_limits<double>::infinity());
}

}  // namespace

v1::Scene CarScene() {
  v1::Scene scene;
  scene.mutable_settings()->set_substeps(8);  // a wheel turns by 1.25 radians in a tick
  AddTerrain(scene);
  *AddShape(scene, kChassis).mutable_box()->mutable_half_extents() = Vector(2.1, 0.25, 0.8);
  AddShape(scene, kWheelShape).mutable_sphere()->set_radius(kWheelRadius);

  v1::Body& chassis = AddBody(scene, kChassis, kChassis, Vector(0, 0.7, 0));
  chassis.set_mass(1200);
  chassis.mutable_linear_velocity()->set_x(kSpeed);
  uint32_t id = kFirstWheel;
  for (const double x : {1.4, -1.4}) {
    for (const double z : {-0.9, 0.9}) AddWheel(scene, id++, x, z);
  }
  return scene;
}

}  // namespace taut::examples
