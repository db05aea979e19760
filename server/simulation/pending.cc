// Stands in for the solver's calls that are declared and not yet defined. Delete each as it lands.
#include "taut/world.h"

namespace taut {
namespace {
absl::Status NotYet() { return absl::UnimplementedError("kind: is not built yet"); }
}  // namespace

[[gnu::weak]] absl::Status World::SetCharacterInput(BodyId, const CharacterInput&) {
  return NotYet();
}
[[gnu::weak]] absl::StatusOr<CharacterState> World::GetCharacterState(BodyId) const {
  return NotYet();
}
[[gnu::weak]] std::vector<CharacterState> World::CharacterStates() const { return {}; }

}  // namespace taut
