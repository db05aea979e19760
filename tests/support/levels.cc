#include "tests/support/levels.h"

#include <utility>

#include "absl/strings/substitute.h"
#include "tests/support/messages.h"

namespace taut::test {

v1::Shape GroundMesh(int cells, float height) {
  v1::Shape shape;
  v1::Mesh& mesh = *shape.mutable_mesh();
  const int side = cells + 1;
  for (int z = 0; z < side; ++z) {
    for (int x = 0; x < side; ++x) {
      mesh.add_coordinates(x);
      mesh.add_coordinates(height);
      mesh.add_coordinates(z);
      if (x == cells || z == cells) continue;
      for (const int corner : {0, side, 1, 1, side, side + 1})
        mesh.add_indices(z * side + x + corner);
    }
  }
  return shape;
}

v1::Shape GroundField(int cells, float height) {
  v1::Shape shape;
  v1::HeightField& field = *shape.mutable_height_field();
  field.set_columns(cells + 1);
  field.set_rows(cells + 1);
  field.set_spacing_x(1);
  field.set_spacing_z(1);
  field.mutable_heights()->Resize((cells + 1) * (cells + 1), height);
  return shape;
}

v1::Scene SceneOn(v1::Shape ground) {
  auto scene = Parse<v1::Scene>(R"(
    shapes {}
    shapes { id: 2 sphere { radius: 0.25 } }
    bodies { id: 1 shape: 1 motion: MOTION_STATIC }
    bodies { id: 2 shape: 2 position { x: 3.3 y: 1 z: 3.6 } })");
  ground.set_id(1);
  *scene.mutable_shapes(0) = std::move(ground);
  return scene;
}

v1::Scene ChainScene() {
  auto scene = Parse<v1::Scene>(R"(
    shapes { id: 5 capsule { radius: 0.05 half_height: 0.1 } }
    groups { id: 1 multiplier: 2 report: true })");
  for (int id = 1; id <= 11; ++id) {
    *scene.add_bodies() = Parse<v1::Body>(absl::Substitute(
        "id: $0 shape: 5 group: 1 no_collide_group: 77 tag: $0 position { y: $1 }", id, 0.25 * id));
    if (id == 1) continue;
    *scene.add_constraints() = Parse<v1::Constraint>(absl::Substitute(
        "body_a: $0 body_b: $1 group: 1 ragdoll { anchor { y: $2 } axis { y: 1 } cone_angle: 0.5 }",
        id - 1, id, 0.25 * id - 0.125));
  }
  return scene;
}

}  // namespace taut::test
