// Stands in for the solver's calls that are declared and not yet defined. Delete each as it lands.
#include "taut/world.h"

namespace taut {
namespace {
absl::Status NotYet() { return absl::UnimplementedError("kind: is not built yet"); }
}  // namespace

[[gnu::weak]] absl::StatusOr<std::vector<Contact>> World::GetContacts(BodyId) const {
  return NotYet();
}
[[gnu::weak]] void World::Ask(std::span<const Query> queries, Answers& answers) const {
  answers.statuses.assign(queries.size(), NotYet());
}
[[gnu::weak]] absl::Status World::SetPoses(std::span<const BodyId>, std::span<const Position>,
                                           std::span<const Quat>) {
  return NotYet();
}
[[gnu::weak]] absl::Status World::ApplyRadialImpulse(const RadialImpulse&) { return NotYet(); }
[[gnu::weak]] absl::Status World::SetCharacterInput(BodyId, const CharacterInput&) {
  return NotYet();
}
[[gnu::weak]] absl::StatusOr<CharacterState> World::GetCharacterState(BodyId) const {
  return NotYet();
}
[[gnu::weak]] std::vector<CharacterState> World::CharacterStates() const { return {}; }

}  // namespace taut
