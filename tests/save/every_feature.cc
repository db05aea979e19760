#include "tests/save/every_feature.h"

#include <stdexcept>
#include <string>
#include <variant>

#include "absl/strings/substitute.h"
#include "google/protobuf/text_format.h"
#include "server/simulation/codec/encode.h"
#include "tests/solver/support/any_joint.h"

namespace taut::test {
namespace {

constexpr const char* kScene = R"(
  settings { max_distance: 100 substeps: 5 expected_tick_rate: 50 gravity { y: -9.5 } }
  shapes { id: 1 box { half_extents { x: 40 y: 1 z: 40 } } }
  shapes { id: 2 box { half_extents { x: 0.5 y: 0.5 z: 0.5 } } }
  shapes { id: 3 sphere { radius: 0.25 } }
  shapes { id: 4 capsule { radius: 0.3 half_height: 0.5 } }
  shapes { id: 5 capsule { radius: 0.3 half_height: 0.1 } }
  shapes { id: 6 cylinder { radius: 0.3 half_height: 0.2 } }
  shapes { id: 7 convex_hull { points {} points { x: 0.6 } points { y: 0.6 } points { z: 0.6 } } }
  shapes { id: 8 compound {
    children { box { half_extents { x: 0.5 y: 0.1 z: 0.2 } } material { id: 4 friction: 0.2 } }
    children { sphere { radius: 0.2 } position { x: 0.5 } relative_density: 3 } } }
  shapes { id: 9 mesh { coordinates: [-2, 0, -2, -2, 0, 2, 2, 0, 2, 2, 0.2, -2]
                        indices: [0, 1, 2, 0, 2, 3]
                        materials { id: 1 } materials { restitution: 0.1 }
                        triangle_materials: [0, 1] } }
  shapes { id: 10 height_field { columns: 3 rows: 3 spacing_x: 2 spacing_z: 2 holes: 3
                                 heights: [0, 0, 0.1, 0, 0.1, 0, 0.2, 0, 0] } }
  shapes { sphere { radius: 0.25 } }
  groups { id: 1 name: "ladder" tolerance: 0.001 report: true }
  groups { id: 2 solver: SOLVER_DIRECT projection: PROJECTION_PLAIN }
  groups { multiplier: 3 }

  bodies { id: 1 shape: 1 motion: MOTION_STATIC position { y: -1 } }
  bodies { id: 2 shape: 9 motion: MOTION_STATIC position { x: 10 y: 1 } }
  bodies { id: 3 shape: 10 motion: MOTION_STATIC position { x: 20 y: 1 } }
  bodies { id: 4 shape: 7 position { x: 10 y: 2.5 } angular_velocity { z: 2 } group: 1 }
  bodies { id: 5 shape: 8 position { x: 9 y: 2 z: 1 } report_hit_speed: 0.5 }
  bodies { id: 6 shape: 6 position { x: 21 y: 2.5 z: 1 } rotation { x: 1 w: 1 } tag: 6 }
  bodies { id: 10 shape: 2 position { x: -5 y: 0.5 } report_contacts: true report_sleep: true }
  bodies { id: 11 shape: 3 position { x: 99 y: 5 } linear_velocity { x: 50 } }
  bodies { id: 12 shape: 3 position { x: -10 y: 2 } restitution: 0.8 continuous: true
           report_contacts: true report_hit_speed: 1 }
  bodies { id: 13 shape: 2 motion: MOTION_KINEMATIC position { z: 10 y: 0.5 } }
  bodies { id: 14 shape: 2 motion: MOTION_STATIC presence: PRESENCE_SENSOR
           position { x: -5 y: 1 } }
  bodies { id: 15 shape: 4 motion: MOTION_KINEMATIC presence: PRESENCE_QUERY_ONLY layers: 4 }
  bodies { id: 16 shape: 4 position { z: -10 y: 0.8 } mass: 80 character { crouch_shape: 5 } }
  bodies { id: 17 shape: 2 position { x: 1.2 z: 10 y: 0.5 } center_of_mass { x: 0.1 y: -0.2 }
           locks { linear_z: true angular_x: true } material: 9 linear_damping: 0.1 }
  bodies { id: 18 mass: 50 inertia { xx: 1 yy: 2 zz: 2 xy: 0.1 } position { x: 30 y: 3 } }
  bodies { id: 19 shape: 3 position { x: 33 y: 9 } }
  bodies { shape: 2147483648 position { x: -20 y: 0.25 } group: 2147483648 asleep: true }
  bodies { shape: 3 position { x: -22 y: 0.25 } }
  bodies { shape: 3 position { x: -24 y: 1 } }
  ignored_pairs { body_a: 10 body_b: 2147483650 }
  constraints { id: 30 body_b: 18 break_force: 100 ball_socket { anchor { x: 30 y: 4 } } }
  constraints { id: 31 body_b: 19 enabled: false ball_socket { anchor { x: 33 y: 10 } } }
  constraints { body_b: 2147483650 report: true hinge { anchor { x: -24 y: 2 } axis { z: 1 } } }

  prefabs { id: 1 scene {
    shapes { id: 1 box { half_extents { x: 0.5 y: 0.5 z: 0.5 } } }
    groups { id: 1 } groups { id: 2 }
    bodies { id: 1 shape: 1 group: 1 no_collide_group: 5 }
    bodies { id: 2 shape: 1 position { x: 1.1 } center_of_mass { y: 0.1 } no_collide_group: 5 }
    bodies { id: 3 shape: 1 position { x: 3 } asleep: true }
    constraints { id: 1 body_a: 1 body_b: 2 hinge { anchor { x: 0.55 } axis { z: 1 } } }
    ignored_pairs { body_a: 2 body_b: 3 } } }
  spawns { prefab: 1 id_base: 1000 position { z: 20 y: 0.5 } }
  spawns { prefab: 1 id_base: 2000 position { z: 25 y: 3 } }
)";

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) throw std::logic_error(text);
  return message;
}

// A ball for each kind, with ids from 101.
void AddEveryJoint(v1::Scene& scene) {
  testing::Random random(3);
  for (uint32_t kind = 0; kind < std::variant_size_v<JointDef>; ++kind) {
    const double x = 3.0 * kind - 33;
    *scene.add_bodies() = FromText<v1::Body>(
        absl::Substitute("id: $0 shape: 3 position { x: $1 y: 6 z: -20 }", 101 + kind, x));
    *scene.add_constraints() =
        simulation::Encode({.id = 101 + kind,
                            .body_b = 101 + kind,
                            .joint = testing::AnyJoint(kind, random, {x + 0.5, 6, -20}),
                            .group = kind % 3,
                            .stabilized = kind % 4 == 0,
                            .accurate = kind == 3,
                            .priority = static_cast<int>(kind % 2)});
  }
}

void Apply(simulation::Simulation& simulation, const v1::Batch& batch,
           const simulation::Uploads& uploads = {}) {
  const v1::BatchResult result = simulation.Apply(batch, 0, uploads);
  if (result.has_error()) throw std::logic_error(result.error().message());
}

}  // namespace

v1::Batch PlayAt(uint64_t tick) {
  auto batch = FromText<v1::Batch>(absl::Substitute(
      R"(commands { set_kinematic_target { id: 13 position { x: $0 y: 0.5 z: 10 } } }
         commands { set_character_input { id: 16 velocity { x: 1 } crouch: $1 jump_speed: $2 } }
         commands { apply_force { id: 6 force { x: 20 } torque { y: 1 } } })",
      0.01 * static_cast<double>(tick), tick % 60 > 40, tick % 25 == 0 ? 2 : 0));
  if (tick % 40 == 0) {
    batch.MergeFrom(FromText<v1::Batch>(absl::Substitute(
        R"(commands { create_body { shape: 2 position { x: -15 y: 0.5 z: $0 } asleep: true } }
           commands { spawn { prefab: 1 id_base: $1 position { x: $0 y: 2 z: 30 } } })",
        tick / 8, 3000 + tick)));
  }
  return batch;
}

simulation::Simulation EveryFeature() {
  auto scene = FromText<v1::Scene>(kScene);
  AddEveryJoint(scene);
  simulation::Simulation simulation = simulation::Simulation::Create(scene).value();
  simulation.SetHistory(8).IgnoreError();
  simulation::Report report;
  for (uint64_t tick = 0; tick < 50; ++tick) {
    Apply(simulation, PlayAt(tick));
    if (tick == 45) {
      Apply(simulation, FromText<v1::Batch>(R"(
        request_id: "tidy" source: "host" sequence: 1
        commands { delete_body { id: 2147483649 } }
        commands { delete_body { id: 2003 } }
        commands { delete_group { id: 2002 } }
        commands { update_constraint { constraint { id: 31 enabled: true } } })"));
    }
    simulation.Step(report);
  }
  Apply(simulation, PlayAt(50));
  Apply(simulation, FromText<v1::Batch>(R"(
    commands { create_body { id: 20 shape: 2 position { x: -30 y: 0.5 } asleep: true } }
    commands { teleport { id: 2 position { x: 10 y: 1.001 } } })"));
  const auto hull = Shape::Create(ConvexHullDef{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}});
  Apply(simulation, FromText<v1::Batch>(R"(
    tick: 55 source: "player" sequence: 7 commands { create_shape { id: 40 upload: "rock" } })"),
        {{"rock", hull}});
  simulation.Flush(report);
  return simulation;
}

}  // namespace taut::test
