#include "tests/history/random_commands.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "tests/support/messages.h"

namespace taut::test {
namespace {

// B is a body's id, C a constraint's, G a group's and S a shape's. A lower-case letter is one of
// those for a new object. V is a vector, P a place, N a digit and T true or false.
constexpr std::array kPatterns = {
    "create_shape { id: $s cylinder { radius: 0.4 half_height: 0.3$N } }",
    "create_shape { id: $s convex_hull { points { x: -0.5 } points { x: 0.5 } points { y: 0.7$N }"
    " points { z: 0.6 } } }",
    "create_shape { id: $s compound { children { sphere { radius: 0.3 } }"
    " children { sphere { radius: 0.2 } position { x: 0.4$N } } } }",
    "update_shape { id: 2 box { half_extents { x: 0.4$N y: 0.4 z: 0.4 } } }",
    "delete_shape { id: $S }",
    "create_body { id: $b shape: $S position $P report_contacts: $T report_sleep: $T }",
    "create_body { id: $b shape: 2 position $P report_hit_speed: 0.5 group: 1 asleep: $T }",
    "create_body { id: $b shape: 3 position $P linear_velocity { y: -6$N } continuous: true }",
    "create_body { id: $b shape: 2 position $P presence: PRESENCE_SENSOR motion: MOTION_STATIC }",
    "create_body { id: $b shape: 4 position $P character {} }",
    "create_body { id: $b shape: 2 position $P vehicle {} }",
    "set_vehicle_input { id: $B throttle: 0.$N steering: -0.$N }",
    "create_body { id: $b shape: 2 scale { x: 4 y: 1.$N z: 4 } position $P motion: MOTION_STATIC"
    " presence: PRESENCE_SENSOR fluid { current $V } }",
    "create_body { id: $b shape: 2 position $P motion: MOTION_STATIC presence: PRESENCE_SENSOR"
    " launch_pad { velocity { y: $N } } }",
    "create_body { id: $b shape: 7 position $P linear_velocity { y: -$N }"
    " fracture { first_piece_id: 1$N impulse: 20 } }",
    "shed_children { id: $B }",
    "patch_heights { id: 20 patch { column: 1 row: 1 columns: 1 heights: 0.$N } }",
    "update_body { body { id: $B surface_velocity $V rolling_resistance: 0.0$N } }",
    "update_body { body { id: $B constant_force $V one_way { y: 1 } } }",
    "create_constraint { id: $c body_a: $B body_b: $B gear { axis { z: 1 } ratio: -1.$N } }",
    "create_constraint { id: $c body_a: $B body_b: $B pulley { anchor $P anchor_b $P"
    " pulley_a { y: 5 } pulley_b { x: 1 y: 5 } } }",
    "update_body { body { id: $B friction: 0.$N report_contacts: true } }",
    "update_body { body { id: $B layers: 1$N locks { angular_x: $T } } }",
    "delete_body { id: $B }",
    "create_constraint { id: $c body_a: $B body_b: $B group: $G report: $T"
    " ball_socket { anchor $P } }",
    "create_constraint { id: $c body_b: $B break_force: 3$N00 report: true"
    " hinge { anchor $P axis { z: 1 } } }",
    "update_constraint { constraint { id: $C stabilized: true priority: $N } }",
    "delete_constraint { id: $C }",
    "create_group { id: $g report: $T multiplier: 2 }",
    "update_group { group { id: $G solver: SOLVER_DIRECT } }",
    "update_group { group { id: $G tolerance: 0.001 report: true } }",
    "delete_group { id: $G }",
    "apply_force { id: $B force $V }",
    "apply_impulse { id: $B impulse $V angular_impulse $V }",
    "teleport { id: $B position $P }",
    "set_velocity { id: $B linear_velocity $V }",
    "set_kinematic_target { id: 2 position { x: -2.$N y: 0.4 } }",
    "wake_body { id: $B }",
    "ignore_pair { body_a: $B body_b: $B }",
    "unignore_pair { body_a: $B body_b: $B }",
    "update_settings { settings { gravity { y: -9.$N } } }",
    "optimize_mass { skeleton { root: $B } }",
    "optimize_inertia { skeleton { root: $B } }",
    "project_group { id: $G }",
    "set_poses { ids: 4 positions: [0.$N, 1.$N, 0] }",
    "set_velocities { ids: [$B, $B] linear_velocities: [$N, 0, 0, 0, $N, 0] }",
    "apply_impulses { ids: $B impulses: [$N, 1, 0] }",
    "create_constraint { id: $c body_b: $B linear_servo { anchor $P } }",
    "set_servo_targets { ids: $C targets: [0.$N, 0, 0] }",
    "apply_radial_impulse { center $P radius: 3 speed: 2 }",
    "set_character_input { id: 3 velocity $V jump_speed: $N }",
    "create_prefab { id: $G scene { shapes { id: 1 sphere { radius: 0.3 } }"
    " groups { id: 1 report: true } bodies { id: 1 shape: 1 report_contacts: true }"
    " bodies { id: 2 shape: 1 position { x: 0.7 } }"
    " constraints { id: 1 body_a: 1 body_b: 2 group: 1 weld {} } } }",
    "delete_prefab { id: $G }",
    "spawn { prefab: $G id_base: $G00 position $P }",
    "delete_instance { id: $G00 }",
    "delete_body { id: $G01 }",
};

}  // namespace

v1::Batch RandomCommands::NewLevel() {
  return BatchOf({
      "clear {}",
      R"(create_shape { id: 1 mesh { coordinates: [-40, 0, -40, -40, 0, 40, 40, 0, 40, 40, 0, -40]
                                     indices: [0, 1, 2, 0, 2, 3] } })",
      "create_shape { id: 2 box { half_extents { x: 0.4 y: 0.4 z: 0.4 } } }",
      "create_shape { id: 3 sphere { radius: 0.3 } }",
      "create_shape { id: 4 capsule { radius: 0.3 half_height: 0.5 } }",
      R"(create_shape { id: 7 compound { children { sphere { radius: 0.3 } }
                                        children { sphere { radius: 0.2 } position { x: 0.5 } } } })",
      R"(create_shape { id: 8 height_field { columns: 3 rows: 3 heights: [0, 0, 0, 0, 0.1, 0, 0, 0, 0]
                                            spacing_x: 1 spacing_z: 1 } })",
      "create_body { id: 20 shape: 8 motion: MOTION_STATIC }",
      "create_group { id: 1 report: true }",
      "create_body { id: 1 shape: 1 motion: MOTION_STATIC }",
      "create_body { id: 2 shape: 2 motion: MOTION_KINEMATIC position { x: -2 y: 0.4 } }",
      "create_body { id: 3 shape: 4 position { x: 2 y: 0.8 } character {} report_contacts: true }",
      "create_body { id: 4 shape: 3 motion: MOTION_KINEMATIC presence: PRESENCE_QUERY_ONLY }",
      "create_body { id: 5 shape: 2 mass: 1 position { y: 0.4 } report_sleep: true }",
      "create_body { id: 6 shape: 2 mass: 1 position { y: 1.3 } report_contacts: true }",
      "create_body { id: 7 shape: 3 mass: 1 position { x: 1 y: 2 } report_contacts: true }",
      R"(create_constraint { id: 1 body_a: 6 body_b: 7 group: 1 report: true
                             ball_socket { anchor { y: 2 } } })",
  });
}

std::string RandomCommands::Fill(const std::string& pattern, bool for_stamp) {
  const auto number = [&](double low, double high) { return low + (high - low) * Below(64) / 64; };
  const auto vector = [&](double reach, double low, double high) {
    const std::array values = {number(-reach, reach), number(low, high), number(-reach, reach)};
    return absl::StrCat("{ x: ", values[0], " y: ", values[1], " z: ", values[2], " }");
  };
  const auto or_assigned = [&](uint32_t id) { return !for_stamp && Below(4) == 0 ? 0 : id; };
  const auto value_of = [&](char kind) -> std::string {
    switch (kind) {
      case 'B':
        return absl::StrCat(Below(8) == 0 ? (1U << 31) + Below(3) : 5 + Below(6));
      case 'b':
        return absl::StrCat(or_assigned(5 + Below(9)));
      case 'C':
        return absl::StrCat(1 + Below(3));
      case 'c':
        return absl::StrCat(or_assigned(1 + Below(4)));
      case 'G':
        return absl::StrCat(1 + Below(2));
      case 'g':
        return absl::StrCat(or_assigned(2));
      case 'S':
        return absl::StrCat(3 + Below(4));
      case 's':
        return absl::StrCat(or_assigned(5 + Below(2)));
      case 'V':
        return vector(3, -3, 3);
      case 'P':
        return vector(1.5, 0.4, 2);
      case 'T':
        return Below(2) == 0 ? "true" : "false";
      default:
        return absl::StrCat(Below(10));
    }
  };
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    text += pattern[i] == '$' ? value_of(pattern[++i]) : std::string(1, pattern[i]);
  }
  return text;
}

v1::Batch RandomCommands::Next(bool for_stamp) {
  if (Below(150) == 0) return NewLevel();
  v1::Batch batch;
  for (const int count = Below(4) == 0 ? 2 : 1; batch.commands_size() < count;) {
    const auto command = Parse<v1::Command>(Fill(kPatterns[Below(kPatterns.size())], for_stamp));
    if (!for_stamp || !command.has_create_prefab()) *batch.add_commands() = command;
  }
  return batch;
}

}  // namespace taut::test
