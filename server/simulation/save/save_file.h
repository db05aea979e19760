// Saves as bytes: what SaveWorld sends and a data directory's checkpoints hold.
#ifndef TAUT_SERVER_SIMULATION_SAVE_SAVE_FILE_H_
#define TAUT_SERVER_SIMULATION_SAVE_SAVE_FILE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/simulation/state_machine/simulation.h"
#include "taut/shape.h"
#include "taut/simd.h"

namespace taut::save {

inline constexpr size_t kMaxSaveBytes = (size_t{1} << 31) - 1;

// Prepares a shape. A server gives one that holds each content once.
using ShapeMaker = std::function<absl::StatusOr<simulation::ShapePtr>(ShapeDef)>;

struct EncodeOptions {
  // If set, shapes over simulation::kMaxInlineComplexity are left out, and put here by key.
  simulation::Uploads* external_shapes = nullptr;
};

struct DecodeOptions {
  ShapeMaker make_shape;  // default: Shape::Create
  // Finds a shape that was left out, by its key. Default: such a save is refused.
  std::function<absl::StatusOr<simulation::ShapePtr>(const std::string& key)> find_shape;
};

// A whole v1::Shape, as a save holds it, for storing outside the save.
std::string EncodeShape(const ShapeDef& def);

// Equal states give equal bytes, on any machine. RESOURCE_EXHAUSTED past kMaxSaveBytes.
absl::StatusOr<std::string> Encode(const simulation::SaveContents& contents,
                                   const EncodeOptions& options = {});
// Refuses a damaged or hostile save whole, with the reason.
absl::StatusOr<simulation::SaveContents> Decode(absl::string_view bytes,
                                                const DecodeOptions& options = {});

// The two above, from and to a simulation.
absl::StatusOr<std::string> Save(simulation::Simulation& simulation, bool with_history = false);
absl::StatusOr<simulation::Simulation> Load(absl::string_view bytes, uint64_t epoch = 0,
                                            std::optional<SimdLevel> simd = std::nullopt);

}  // namespace taut::save

#endif  // TAUT_SERVER_SIMULATION_SAVE_SAVE_FILE_H_
