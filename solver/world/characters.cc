#include <algorithm>

#include "absl/strings/str_cat.h"
#include "solver/characters/definition.h"
#include "solver/state/activity.h"
#include "solver/world/ids.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"

namespace taut {
namespace {

absl::StatusOr<uint32_t> FindCharacter(const State& state, BodyId id) {
  TAUT_RETURN_IF_ERROR(FindBody(state, "id", id).status());
  if (const uint32_t slot = state.character_slots.Find(id); slot != kNone) return slot;
  return FieldError("id", absl::StrCat("body ", id, " is not a character"),
                    absl::StatusCode::kFailedPrecondition);
}

}  // namespace

absl::Status World::SetCharacterInput(BodyId id, const CharacterInput& input) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindCharacter(state, id));
  TAUT_RETURN_IF_ERROR(CheckLength("velocity", input.velocity, limits::kMaxSpeed));
  TAUT_RETURN_IF_ERROR(CheckRange("jump_speed", input.jump_speed, 0, limits::kMaxSpeed));
  if (input.crouch && state.characters[slot].crouching == nullptr) {
    return FieldError("crouch", absl::StrCat("character ", id, " has no crouch_shape"),
                      absl::StatusCode::kFailedPrecondition);
  }
  CharacterInput merged = input;
  merged.jump_speed = Max(input.jump_speed, state.characters[slot].input.jump_speed);
  // A game sends an idle player's input on every tick, and that must let it sleep.
  if (merged == state.characters[slot].input) return absl::OkStatus();
  state.characters.Edit(slot).input = merged;
  RehashCharacter(state, slot);
  WakeBody(state, state.characters[slot].body);
  return absl::OkStatus();
}

absl::StatusOr<CharacterState> World::GetCharacterState(BodyId id) const {
  TAUT_ASSIGN_OR_RETURN(slot, FindCharacter(impl_->state, id));
  return impl_->state.characters[slot].state;
}

std::vector<CharacterState> World::CharacterStates() const {
  const State& state = impl_->state;
  std::vector<CharacterState> states;
  for (const BodyId id : state.character_slots.SortedIds()) {
    states.push_back(state.characters[state.character_slots.Find(id)].state);
  }
  return states;
}

}  // namespace taut
