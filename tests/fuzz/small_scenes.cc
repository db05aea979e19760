#include "tests/fuzz/small_scenes.h"

#include <array>
#include <variant>

#include "server/simulation/codec/encode.h"
#include "tests/solver/support/any_joint.h"
#include "tests/support/messages.h"

namespace taut::fuzz {
namespace {

// The solids come first.
constexpr size_t kSolids = 9;
constexpr std::array kShapes = {
    "box { half_extents { x: 0.5 y: 0.25 z: 0.5 } }",
    "sphere { radius: 0.25 }",
    "capsule { radius: 0.25 half_height: 0.5 }",
    "cylinder { radius: 0.5 half_height: 0.25 }",
    "convex_hull { points {} points { x: 1 } points { y: 1 } points { z: 1 } }",
    "tapered_cylinder { top_radius: 0.25 bottom_radius: 0.5 half_height: 0.25 }",
    "tapered_capsule { top_radius: 0.25 bottom_radius: 0.5 half_height: 0.25 }",
    "plane { half_extent: 2 }",
    R"(compound { children { sphere { radius: 0.25 } material { id: 4 friction: 0.5 } }
                  children { sphere { radius: 0.5 } position { x: 1 } relative_density: 3 } })",
    R"(mesh { coordinates: [-2, 0, -2, -2, 0, 2, 2, 0, 2, 2, 0.25, -2] indices: [0, 1, 2, 0, 2, 3]
              materials { id: 1 } materials { restitution: 0.5 } triangle_materials: [0, 1] })",
    R"(height_field { columns: 3 rows: 2 spacing_x: 2 spacing_z: 2 holes: 1
                      heights: [0, 0, 0.25, 0, 0.25, 0] })",
};

// Each is added to a capsule that lies on a box.
constexpr std::array kFeatures = {
    "settings { substeps: 2 expected_tick_rate: 50 gravity { y: -9 } max_distance: 100 }",
    "bodies { id: 3 shape: 2 position { y: 1 z: 0.5 } mass: 80 character { crouch_shape: 2 } }",
    "bodies { id: 3 shape: 1 motion: MOTION_STATIC presence: PRESENCE_SENSOR }",
    "bodies { id: 3 shape: 1 motion: MOTION_KINEMATIC angular_velocity { y: 9 } layers: 4 }",
    "bodies { id: 3 shape: 1 asleep: true report_sleep: true locks { linear_z: true } }",
    "bodies { id: 3 shape: 1 restitution: 1 center_of_mass { x: 0.25 } report_hit_speed: 1 }",
    "bodies { id: 3 mass: 5 inertia { xx: 1 yy: 2 zz: 2 } } ignored_pairs { body_a: 2 body_b: 3 }",
    "bodies { id: 3 shape: 1 position { y: 0.5 z: 1 } mass: 50 scale { x: 1 y: 0.5 z: 2 } vehicle "
    "{} }",
    R"(bodies { id: 3 shape: 1 position { y: 0.7 } vehicle { tracked: true cast: WHEEL_CAST_CYLINDER
                wheels { position { x: 1 } } wheels { radius: 0.5 } gearbox { ratios: [2, 1] } } })",
    "bodies { id: 3 shape: 1 surface_velocity { x: 1 } rolling_resistance: 0.5 one_way { y: 1 } }",
    "bodies { id: 3 shape: 1 presence: PRESENCE_SENSOR constant_force { y: 9 } fluid { drag: 2 } }",
    "bodies { id: 3 shape: 1 presence: PRESENCE_SENSOR gravity_field { attraction: 9 } }",
    "bodies { id: 3 shape: 1 presence: PRESENCE_SENSOR wind { velocity { x: 9 } } }",
    "bodies { id: 3 shape: 1 presence: PRESENCE_SENSOR launch_pad { velocity { y: 9 } } }",
    R"(shapes { id: 3 compound { children { sphere { radius: 0.5 } } children { plane { half_extent: 1 } } } }
       bodies { id: 3 shape: 3 children: [0, 1] fracture { first_piece_id: 9 impulse: 1 } })",
    R"(shapes { id: 3 height_field { columns: 2 rows: 2 heights: [0, 0, 0, 0] } }
       bodies { id: 3 shape: 3 motion: MOTION_STATIC
                patched_heights { patches { row: 1 columns: 2 heights: [1, 0.5] } } })",
    R"(groups { id: 1 name: "g" tolerance: 0.001 report: true }
       constraints { body_b: 2 group: 1 break_force: 9 report: true weld {} }
       optimize_mass { skeleton { root: 2 } } optimize_inertia { skeleton { root: 2 } })",
    R"(prefabs { id: 1 scene { shapes { id: 1 sphere { radius: 1 } } groups { id: 1 }
                               bodies { id: 1 shape: 1 group: 1 no_collide_group: 5 } } }
       spawns { prefab: 1 id_base: 100 position { y: 3 } })",
};

v1::Scene BodyOnAnother(size_t lower, size_t upper) {
  auto scene = test::Parse<v1::Scene>(R"(
    bodies { id: 1 shape: 1 motion: MOTION_STATIC }
    bodies { id: 2 shape: 2 position { x: 0.25 y: 0.5 } linear_velocity { y: -9 }
             continuous: true report_contacts: true })");
  for (const size_t kind : {lower, upper}) {
    *scene.add_shapes() = test::Parse<v1::Shape>(kShapes[kind]);
    scene.mutable_shapes()->rbegin()->set_id(scene.shapes_size());
  }
  return scene;
}

v1::Scene JointOfKind(uint32_t kind, testing::Random& random) {
  auto scene = test::Parse<v1::Scene>(R"(
    shapes { id: 1 sphere { radius: 0.25 } }
    groups { id: 1 solver: SOLVER_DIRECT projection: PROJECTION_PLAIN }
    bodies { id: 2 shape: 1 })");
  *scene.add_constraints() =
      simulation::Encode({.id = 1,
                          .body_b = 2,
                          .joint = testing::AnyJoint(kind, random, {0.5, 0, 0}),
                          .group = kind % 2});
  return scene;
}

}  // namespace

std::vector<v1::Scene> SmallScenes() {
  std::vector<v1::Scene> scenes;
  scenes.reserve(kShapes.size());
  for (size_t kind = 0; kind < kShapes.size(); ++kind)
    scenes.push_back(BodyOnAnother(kind, (kind + 2) % kSolids));
  for (const char* feature : kFeatures)
    scenes.emplace_back(BodyOnAnother(0, 2)).MergeFrom(test::Parse<v1::Scene>(feature));
  testing::Random random(3);
  for (uint32_t kind = 0; kind < std::variant_size_v<JointDef>; ++kind)
    scenes.push_back(JointOfKind(kind, random));
  return scenes;
}

}  // namespace taut::fuzz
