#include "tests/history/playground.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/messages.h"

namespace taut::test {
namespace {

constexpr const char* kLevel = R"(
  shapes { id: 1 mesh { coordinates: [-90, 0, -90, -90, 0, 90, 90, 0, 90, 90, 0, -90]
                        indices: [0, 1, 2, 0, 2, 3] } }
  shapes { id: 2 box { half_extents { x: 0.4 y: 0.4 z: 0.4 } } }
  shapes { id: 3 sphere { radius: 0.15 } }
  shapes { id: 4 capsule { radius: 0.3 half_height: 0.5 } }
  shapes { id: 5 box { half_extents { x: 1.2 y: 0.1 z: 0.5 } } }
  shapes { id: 6 capsule { radius: 0.3 half_height: 0.2 } }
  shapes { id: 7 box { half_extents { x: 0.5 y: 0.15 z: 0.9 } } }
  shapes { id: 8 compound { children { box { half_extents { x: 0.3 y: 0.3 z: 0.1 } } }
    children { box { half_extents { x: 0.3 y: 0.3 z: 0.1 } } position { x: 0.6 } }
    children { box { half_extents { x: 0.3 y: 0.3 z: 0.1 } } position { y: 0.6 } } } }
  shapes { id: 9 height_field { columns: 4 rows: 4 spacing_x: 0.8 spacing_z: 0.8
    heights: [0, 0, 0, 0, 0, 0.1, 0.1, 0, 0, 0.1, 0.1, 0, 0, 0, 0, 0] } }
  shapes { id: 10 compound { children { sphere { radius: 0.2 } }
    children { sphere { radius: 0.2 } position { x: 0.4 } } } }
  groups { id: 1 report: true multiplier: 2 }
  groups { id: 2 report: true solver: SOLVER_DIRECT projection: PROJECTION_PLAIN }
  bodies { id: 1 shape: 1 motion: MOTION_STATIC }
  prefabs { id: 1 scene {
    shapes { id: 1 capsule { radius: 0.1 half_height: 0.2 } } groups { id: 1 report: true }
    bodies { id: 1 shape: 1 report_contacts: true } bodies { id: 2 shape: 1 position { y: 0.6 } }
    bodies { id: 3 shape: 1 position { y: 1.2 } group: 1 }
    constraints { id: 1 body_a: 1 body_b: 2 group: 1 ball_socket { anchor { y: 0.3 } } }
    constraints { id: 2 body_a: 2 body_b: 3 break_force: 900 ball_socket { anchor { y: 0.9 } } } } }
  prefabs { id: 2 scene {
    shapes { id: 1 compound { children { sphere { radius: 0.2 } }
      children { sphere { radius: 0.2 } position { y: 0.4 } } } }
    bodies { id: 1 shape: 1 mass: 2 fracture { first_piece_id: 2 impulse: 3 } } } })";

// Relative to a cell: #0 to #9 are its ids.
constexpr const char* kEveryCell = R"(
  bodies { id: #0 shape: 4 position { x: -1.5 y: 0.8 } mass: 70 report_contacts: true
           character { crouch_shape: 6 } }
  bodies { id: #1 shape: 2 mass: 5 position { y: 0.4 } report_sleep: true }
  bodies { id: #2 shape: 2 mass: 5 position { y: 1.25 } report_hit_speed: 0.5 })";
constexpr size_t kPlainCells = 5;  // those after them are rarer
constexpr uint32_t kFractureCell = 10, kTerrainCell = 31;
constexpr std::array kSomeCells = {
    "bodies { id: #3 shape: 5 position { x: 1 y: 0.5 } presence: PRESENCE_SENSOR"
    " motion: MOTION_STATIC }",
    "bodies { id: #3 shape: 5 position { y: 0.15 z: 1.7 } motion: MOTION_KINEMATIC"
    " angular_velocity { y: 0.5 } } bodies { id: #4 shape: 3 mass: 1 position { y: 0.5 z: 1.7 } }",
    "bodies { id: #3 shape: 5 mass: 9 position { y: 1 z: 1.6 } allow_sleep: false }"
    " constraints { id: #3 body_a: 1 body_b: #3 report: true hinge { axis { y: 1 } } }",
    "bodies { id: #3 shape: 3 mass: 1 position { x: 1 y: 3 } restitution: 0.9 report_hit_speed: 1 }"
    " bodies { id: #4 shape: 3 motion: MOTION_STATIC presence: PRESENCE_QUERY_ONLY }",
    "bodies { id: #3 shape: 5 position { x: -1 y: 0.1 z: -1.5 } motion: MOTION_STATIC }",
    "bodies { id: #3 shape: 7 mass: 120 position { x: 1.6 y: 0.5 } vehicle {} }",
    "bodies { id: #3 shape: 8 mass: 6 position { y: 0.3 z: 0.8 } motion: MOTION_STATIC"
    " fracture { first_piece_id: #5 impulse: 2 } }",
    "bodies { id: #3 shape: 2 scale { x: 4 y: 1 z: 4 } position { y: 0.4 } motion: MOTION_STATIC"
    " presence: PRESENCE_SENSOR fluid { density: 30 current { x: 0.2 } } }",
    "bodies { id: #3 shape: 5 position { y: 0.1 z: 1.6 } motion: MOTION_STATIC"
    " surface_velocity { x: 0.3 } } bodies { id: #4 shape: 3 mass: 1 position { y: 0.4 z: 1.6 }"
    " rolling_resistance: 0.05 }",
    "bodies { id: #3 shape: 9 position { x: -1.2 y: 0.01 z: 0.5 } motion: MOTION_STATIC }"
    " bodies { id: #4 shape: 2 mass: 2 position { y: 0.52 z: 1.7 } report_sleep: true }",
};

// B is a body's id, C a constraint's and G a group's. A lower-case letter is one of those for a new
// object. H is the cell's character, W what only some cells have, F a body that may have a
// fracture, L the height field, and I an instance. V is a vector, P a place, N a digit and T true
// or false.
constexpr const char* kWalk =
    "set_character_input { id: $H velocity $V jump_speed: 0.$N crouch: $T }";
constexpr std::array kPatterns = {
    kWalk,
    kWalk,
    "set_vehicle_input { id: $W throttle: 0.$N steering: 0.$N }",
    "apply_impulse { id: $B impulse $V angular_impulse $V }",
    "apply_force { id: $B force $V }",
    "set_velocity { id: $B linear_velocity $V }",
    "set_velocity { id: $B linear_velocity { x: 4$N z: -$N } }",
    "teleport { id: $B position $P }",
    "set_poses { ids: [$B, $B] positions: [$N, 1, $N, $N, 2, -$N] }",
    "apply_impulses { ids: [$B, $B] impulses: [$N, 1, 0, 0, 2, -$N] }",
    "set_kinematic_target { id: $B position $P }",
    "wake_body { id: $B }",
    "create_body { id: $b shape: 2 mass: 3 position $P report_contacts: $T report_sleep: $T }",
    "create_body { id: $b shape: 3 mass: 1 position $P linear_velocity { z: 9$N } continuous: $T }",
    "create_body { id: $b shape: 2 position $P presence: PRESENCE_SENSOR linear_velocity $V"
    " motion: MOTION_KINEMATIC }",
    "create_body { id: $b shape: 5 position $P motion: MOTION_STATIC }",
    "update_body { body { id: $B friction: 0.$N report_contacts: true } }",
    "update_body { body { id: $B group: $G } }",
    "update_body { body { id: $B motion: MOTION_STATIC } }",
    "delete_body { id: $B }",
    "create_constraint { id: $c body_a: $B body_b: $B report: $T ball_socket { anchor $P } }",
    "create_constraint { id: $c body_a: 1 body_b: $B break_force: 3$N0 weld {} }",
    "update_constraint { constraint { id: $C group: $G enabled: $T } }",
    "create_constraint { id: $c body_a: $B body_b: $B gear { axis { y: 1 } ratio: 1.$N } }",
    "update_body { body { id: $B constant_force $V } }",
    "delete_constraint { id: $C }",
    "create_group { id: $g report: $T tolerance: 0.001 }",
    "update_group { group { id: $G multiplier: 1$N } }",
    "delete_group { id: $G }",
    "ignore_pair { body_a: $B body_b: $B }",
    "unignore_pair { body_a: $B body_b: $B }",
    "apply_radial_impulse { center $P radius: 2 speed: $N }",
    "spawn { prefab: 1 id_base: $I0 position $P linear_velocity $V }",
    "delete_instance { id: $I0 }",
    "delete_body { id: $I1 }",
    "patch_heights { id: $L patch { column: 1 row: 1 columns: 2 heights: [0.$N, 0.0$N] } }",
};
// Their pieces may want ids that other bodies have.
constexpr std::array kFracturePatterns = {
    "spawn { prefab: 2 id_base: $I0 position $P linear_velocity $V }",
    "create_body { id: $b shape: 8 mass: 3 position $P linear_velocity $V"
    " fracture { first_piece_id: $b impulse: $N } }",
    "create_body { id: $W shape: 10 mass: 3 position $P fracture { first_piece_id: $B } }",
    "update_body { body { id: $F shape: 8 } }",
    "shed_children { id: $F children: 1 }",
    "shed_children { id: $F }",
    "update_body { body { id: $F fracture { first_piece_id: $B impulse: 1 } } }",
};
// These take the whole world, in a correction or in prediction.
constexpr std::array kRarePatterns = {
    "update_settings { settings { gravity { y: -9.$N } } }",
    "update_shape { id: 3 sphere { radius: 0.1$N1 } }",
    "create_body { id: $b shape: 2 position $P asleep: true }",
    "shed_children { id: $W children: 1 }",
};

double Across(uint32_t place) {
  return Playground::kSpacing * (place - (Playground::kSide - 1) / 2.0);
}

}  // namespace

v1::Scene Playground::Scene() {
  auto scene = Parse<v1::Scene>(kLevel);
  for (uint32_t cell = 0; cell < kCells; ++cell) {
    const std::string text = absl::StrCat(
        kEveryCell,
        kSomeCells[cell % 7 == 3 ? kPlainCells + cell / 7 % (kSomeCells.size() - kPlainCells)
                                 : cell % kPlainCells]);
    auto part = Parse<v1::Scene>(absl::StrReplaceAll(text, {{"#", absl::StrCat(10 + cell)}}));
    for (v1::Body& body : *part.mutable_bodies()) {
      v1::Vec3& position = *body.mutable_position();
      position.set_x(position.x() + Across(cell % kSide));
      position.set_z(position.z() + Across(cell / kSide));
    }
    for (v1::Constraint& hinge : *part.mutable_constraints())
      *hinge.mutable_hinge()->mutable_anchor() = part.bodies().rbegin()->position();
    // As if a weld to the next cell had broken.
    if (cell % 8 == 4) {
      const uint32_t first = CharacterOf(cell);
      *part.add_constraints() = Parse<v1::Constraint>(
          absl::StrCat("id: ", first + 2, " body_a: ", first + 1, " body_b: ", first + 12,
                       " group: 1 enabled: false weld {}"));
    }
    scene.MergeFrom(part);
  }
  return scene;
}

std::string Playground::Fill(const std::string& pattern, uint32_t cell, bool for_stamp) {
  const auto number = [&](double low, double high) { return low + (high - low) * Below(64) / 64; };
  const auto vector = [&](double x, double z, double reach, double low, double high) {
    const std::array values = {number(-reach, reach), number(low, high), number(-reach, reach)};
    return absl::StrCat("{ x: ", x + values[0], " y: ", values[1], " z: ", z + values[2], " }");
  };
  const auto or_assigned = [&](uint32_t id) { return !for_stamp && Below(4) == 0 ? 0 : id; };
  const uint32_t first = CharacterOf(Below(20) == 0 ? Below(kCells) : cell);
  const auto value_of = [&](char kind) -> std::string {
    switch (kind) {
      case 'B':
        return absl::StrCat(Below(20) == 0 ? (1U << 31) + Below(4) : first + Below(Below(3) + 4));
      case 'b':
        return absl::StrCat(or_assigned(first + 3 + Below(4)));
      case 'C':
        return absl::StrCat(first + 2 + Below(2));
      case 'c':
        return absl::StrCat(or_assigned(first + 2 + Below(2)));
      case 'G':
        return absl::StrCat(1 + Below(4));
      case 'g':
        return absl::StrCat(or_assigned(3 + Below(2)));
      case 'H':
        return absl::StrCat(CharacterOf(cell));
      case 'W':
        return absl::StrCat(CharacterOf(cell) + 3);
      case 'F':
        return absl::StrCat(CharacterOf(Below(2) == 0 ? kFractureCell : cell) + 3);
      case 'L':
        return absl::StrCat(CharacterOf(kTerrainCell) + 3);
      case 'I':
        return absl::StrCat(100 + Below(4));
      case 'V':
        return vector(0, 0, 6, -3, 6);
      case 'P':
        return vector(Across(cell % kSide), Across(cell / kSide), 2, 0.4, 2);
      case 'T':
        return Below(2) == 0 ? "true" : "false";
      default:
        return absl::StrCat(Below(10));
    }
  };
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i)
    text += pattern[i] == '$' ? value_of(pattern[++i]) : std::string(1, pattern[i]);
  return text;
}

v1::Batch Playground::Walk(uint32_t cell) { return BatchOf({Fill(kWalk, cell, true)}); }

v1::Batch Playground::Fracture(bool for_stamp) {
  const char* pattern = kFracturePatterns[Below(kFracturePatterns.size())];
  const uint32_t cell = Below(kCells / 4);
  return BatchOf({Fill(pattern, cell, for_stamp)});
}

v1::Batch Playground::Next(bool for_stamp) {
  v1::Batch batch;
  for (const int count = Below(4) == 0 ? 3 : 1; batch.commands_size() < count;) {
    const char* pattern = Below(300) == 0 ? kRarePatterns[Below(kRarePatterns.size())]
                                          : kPatterns[Below(kPatterns.size())];
    const uint32_t cell = Below(kCells);
    *batch.add_commands() = Parse<v1::Command>(Fill(pattern, cell, for_stamp));
  }
  return batch;
}

}  // namespace taut::test
