#ifndef TAUT_SERVER_STORAGE_RECOVERY_H_
#define TAUT_SERVER_STORAGE_RECOVERY_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/base/errors.h"
#include "server/simulation/save/save_file.h"
#include "server/simulation/state_machine/simulation.h"
#include "server/storage/data_directory.h"
#include "taut/simd.h"
#include "taut/v1/world.pb.h"

namespace taut::storage {

struct RecoveryOptions {
  uint64_t epoch = 0;
  std::optional<SimdLevel> simd;
  save::ShapeMaker make_shape = Shape::Create;
  // Accepts a world whose latest revisions are lost to damage.
  bool salvage = false;
  Interrupt interrupt;  // its error is UNAVAILABLE
};

struct Recovered {
  simulation::Simulation simulation;
  Metadata metadata;
  uint64_t checkpoint_revision = 0;  // the latest in its file
  std::optional<v1::Upgrade> upgrade;
  std::string summary;  // of what was done, for the log
};

// Opens a world's latest good checkpoint, and runs the entries after it. After an upgrade or any
// damage the world gets a new file, and the old one is archived if it holds what the new one does
// not. A failure leaves the world's file as it was.
absl::StatusOr<Recovered> Recover(const DataDirectory& directory, const std::string& world,
                                  const RecoveryOptions& options);

}  // namespace taut::storage

#endif  // TAUT_SERVER_STORAGE_RECOVERY_H_
