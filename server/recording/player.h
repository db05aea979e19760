#ifndef TAUT_SERVER_RECORDING_PLAYER_H_
#define TAUT_SERVER_RECORDING_PLAYER_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/recording/picture.h"
#include "server/recording/reader.h"
#include "server/simulation/simulation.h"

namespace taut::recording {

// The first change after which the simulation is not what was recorded.
struct Mismatch {
  uint64_t tick = 0, revision = 0;
  std::string reason;
  std::string body;  // how the first that differs does so; empty if none does
};

struct Playback {
  v1::Version first;
  Picture picture;  // at the end of the stretch, or just after a mismatch
  // At the same moment. Absent if another simulation version made the recording, which is then
  // only shown.
  std::optional<simulation::Simulation> simulation;
  std::optional<Mismatch> mismatch;
};

// Sees each part of each view, once the picture has it.
using Viewer = std::function<void(const store::v1::RecordedView&, const Picture&)>;

// Runs the reader's stretch, on the threads of the caller's oneTBB arena, and checks every hash and
// pose. An error is the file's fault; a mismatch is not an error.
absl::StatusOr<Playback> Play(Reader& reader, const Viewer& viewer = nullptr);

}  // namespace taut::recording

#endif  // TAUT_SERVER_RECORDING_PLAYER_H_
