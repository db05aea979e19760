// A save's outer layer: checksummed sections, which are read together.
//
//   header:  magic (8), format version (4), simulation version (4), sections (4), checksum (8)
//   section: tag (4), length (8), checksum (8), then that many bytes
//
// Each checksum is a 64-bit XXH3, seeded with the one before it, so no section can be moved or
// dropped unnoticed. The header keeps this form in every format version.
#ifndef TAUT_SERVER_SIMULATION_SAVE_CONTAINER_H_
#define TAUT_SERVER_SIMULATION_SAVE_CONTAINER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/simulation/save/framing.h"

namespace taut::save {

// It does not own its bytes.
struct Section {
  absl::string_view tag;  // 4 bytes
  absl::string_view bytes;
};

struct Container {
  uint32_t format_version = 0;
  uint32_t simulation_version = 0;
  std::vector<Section> sections;
};

size_t PackedSize(const Container& container);
std::string Pack(const FileKind& kind, const Container& container);
// INVALID_ARGUMENT for another kind of file, DATA_LOSS for a damaged one, and FAILED_PRECONDITION
// for a newer format.
absl::StatusOr<Container> Unpack(const FileKind& kind, absl::string_view bytes);

}  // namespace taut::save

#endif  // TAUT_SERVER_SIMULATION_SAVE_CONTAINER_H_
