#include "solver/characters/definition.h"

#include "solver/characters/steering.h"
#include "solver/state/object_hash.h"
#include "taut/embed/checks.h"

namespace taut {
namespace {

constexpr float kMaxSlope = 1.5F;  // rad
constexpr float kMaxStep = 100;    // m
// So that a slope of exactly `max_slope` is walkable, however it was rounded.
constexpr float kSlopeLeeway = 1e-3F;  // rad

absl::Status CheckShapes(const Geometry* standing, const Geometry* crouching) {
  if (standing == nullptr || standing->kind != ShapeKind::kCapsule) {
    return FieldError("shape", "a character's must be a capsule");
  }
  if (crouching == nullptr) return absl::OkStatus();
  if (crouching->kind != ShapeKind::kCapsule) {
    return FieldError("character.crouch_shape", "must be a capsule");
  }
  if (crouching->rounding > standing->rounding || HalfLength(*crouching) > HalfLength(*standing)) {
    return FieldError("character.crouch_shape", "must be no taller and no wider than `shape`");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckCharacter(const BodyProperties& properties, const Geometry* standing,
                            const Geometry* crouching) {
  if (properties.motion != Motion::kDynamic) {
    return FieldError("motion", "a character must be dynamic");
  }
  if (properties.presence != Presence::kSolid) {
    return FieldError("presence", "a character must be solid");
  }
  if (properties.center_of_mass.value_or(Vec3{}) != Vec3{}) {
    return FieldError("center_of_mass", "a character's must be at its origin");
  }
  TAUT_RETURN_IF_ERROR(CheckShapes(standing, crouching));
  const CharacterProperties& p = *properties.character;
  TAUT_RETURN_IF_ERROR(CheckRange("character.max_slope", p.max_slope, 0, kMaxSlope));
  TAUT_RETURN_IF_ERROR(CheckRange("character.step_height", p.step_height, 0, kMaxStep));
  TAUT_RETURN_IF_ERROR(CheckRange("character.snap_distance", p.snap_distance, 0, kMaxStep));
  TAUT_RETURN_IF_ERROR(CheckRange("character.acceleration", p.acceleration, 0, kInfinity));
  TAUT_RETURN_IF_ERROR(CheckRange("character.air_acceleration", p.air_acceleration, 0, kInfinity));
  TAUT_RETURN_IF_ERROR(CheckRange("character.knockback_drag", p.knockback_drag, 0, kInfinity));
  return CheckRange("character.max_push_force", p.max_push_force, 0, kInfinity);
}

void InstallCharacter(State& state, uint32_t body, const Geometry* crouching) {
  const BodyId id = state.bodies[body].id;
  uint32_t slot = state.character_slots.Find(id);
  if (slot == kNone) {
    slot = state.characters.Add({.body = body, .state = {.id = id}});
    state.character_slots.Set(id, slot);
  }
  Character& character = state.characters.Edit(slot);
  character.properties = *state.details[body].properties.character;
  character.standing = state.bodies[body].geometry;
  character.crouching = crouching;
  character.state.crouched &= crouching != nullptr;
  const Quat tilt = FromRotationVector({character.properties.max_slope + kSlopeLeeway, 0, 0});
  character.least_rise = 1 - 2 * tilt.x * tilt.x;
  state.bodies.Edit(body).geometry = &character.capsule();
  RehashCharacter(state, slot);
}

void RemoveCharacter(State& state, BodyId id) {
  const uint32_t slot = state.character_slots.Find(id);
  if (slot == kNone) return;
  state.hash_sum -= state.characters[slot].hash;
  state.proxies.Edit(state.characters[slot].body).probe = 0;
  state.characters.Remove(slot);
  state.character_slots.Erase(id);
}

void LoseFooting(State& state, BodyId id) {
  const uint32_t slot = state.character_slots.Find(id);
  if (slot == kNone) return;
  Character& character = state.characters.Edit(slot);
  LeaveGround(character);
  character.carried = {};
  RehashCharacter(state, slot);
}

void RehashCharacter(State& state, uint32_t slot) {
  Character& character = state.characters.Edit(slot);
  state.hash_sum += ReplaceHash(character.hash, HashCharacter(character));
}

}  // namespace taut
