#ifndef TAUT_SERVER_SIMULATION_RECORDING_PLAYER_H_
#define TAUT_SERVER_SIMULATION_RECORDING_PLAYER_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "server/simulation/recording/reader.h"
#include "server/simulation/recording/recorded_frame.h"
#include "server/simulation/state_machine/simulation.h"

namespace taut::recording {

// The first change after which the simulation is not what was recorded.
struct Mismatch {
  uint64_t tick = 0, revision = 0;
  std::string reason;
  std::string body;  // the first body that differs, and how; empty if none does
};

struct Playback {
  v1::Version first;
  RecordedFrame frame;  // at the end of the segment, or just after a mismatch
  // At the same frame. Absent if another simulation version made the recording, which can then be
  // shown but not verified.
  std::optional<simulation::Simulation> simulation;
  std::optional<Mismatch> mismatch;
};

struct Listeners {
  // For each part of each view, after it is applied to the frame.
  std::function<void(const store::v1::RecordedView&, const RecordedFrame&)> view;
  // For each change. It has its uploads only while there is a simulation.
  std::function<void(const simulation::JournalEntry&)> entry;
};

// Runs a recording from the save at `begin`, on the threads of the caller's oneTBB arena, and
// checks every hash and pose. An error is the file's fault; a mismatch is not an error.
class Player {
 public:
  Player(Reader& reader, uint64_t begin, Listeners listeners = {})
      : reader_(reader), listeners_(std::move(listeners)), begin_(begin), next_(begin) {}

  // Plays to the next frame. False if the reader's segment has no more.
  absl::StatusOr<bool> Next();
  // Reset its simulation to go on with the recorded frames alone.
  Playback& playback() { return result_; }

 private:
  absl::Status PlayRecord(const RawRecord& raw);
  absl::Status Begin(const std::string& save);
  absl::Status PlayEntry(const std::string& bytes);
  absl::Status Replay(simulation::Simulation& simulation);
  absl::Status ApplyView(const store::v1::RecordedView& view);
  void Verify(const store::v1::RecordedView& view, const simulation::Simulation& simulation);
  void SetMismatch(uint64_t tick, uint64_t revision, std::string reason);

  Reader& reader_;
  const Listeners listeners_;
  const uint64_t begin_;
  uint64_t offset_ = 0, next_;
  Playback result_;
  simulation::JournalEntry entry_;
  simulation::Report report_;
  uint64_t frames_ = 0;
  bool pose_differs_ = false;  // a pose differs
};

// Plays the reader's segment to its end, or to the first mismatch.
absl::StatusOr<Playback> Play(Reader& reader, const Listeners& listeners = {});

}  // namespace taut::recording

#endif  // TAUT_SERVER_SIMULATION_RECORDING_PLAYER_H_
