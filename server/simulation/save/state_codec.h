// A saved state to and from its message, which every simulation version reads.
#ifndef TAUT_SERVER_SIMULATION_SAVE_STATE_CODEC_H_
#define TAUT_SERVER_SIMULATION_SAVE_STATE_CODEC_H_

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/simulation/commands/world_state.h"
#include "taut/embed/record.h"
#include "taut/store/v1/save.pb.h"
#include "taut/world.h"

namespace taut::save {

// A new world that holds the saved state.
World WorldAt(const simulation::SavedState& saved_state);

// The parts of a state, which a predictor's packets hold too. Errors name the field within the
// message. After ReadPrefab the caller ends the transaction.
void WriteObjects(const ObjectRecords& records, store::v1::Moment& out);
absl::Status ReadObjects(const store::v1::Moment& message, ObjectRecords& records);
void WritePrefab(uint32_t id, const simulation::Prefabs::Prefab& prefab,
                 store::v1::SavedPrefab& out);
absl::Status ReadPrefab(const store::v1::SavedPrefab& saved, const World& world,
                        simulation::Prefabs& prefabs);
// For a shape that has several ids. A live world never shares a primitive, and tells a character's
// two capsules apart by address.
absl::StatusOr<simulation::ShapePtr> CopyIfPrimitive(const simulation::ShapePtr& shape);

// `index_of` gives a shape's index among the save's shape sections.
void WriteState(const World& world, const simulation::Prefabs& prefabs,
                absl::FunctionRef<uint32_t(const simulation::ShapePtr&)> index_of,
                store::v1::Moment& out);

// With `caches` it also checks the hash. Errors name the field within `message`.
absl::StatusOr<simulation::SavedState> ReadState(
    const store::v1::Moment& message, std::optional<absl::string_view> caches,
    absl::FunctionRef<absl::StatusOr<simulation::ShapePtr>(uint32_t index)> shape_at);

}  // namespace taut::save

#endif  // TAUT_SERVER_SIMULATION_SAVE_STATE_CODEC_H_
