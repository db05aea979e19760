#ifndef TAUT_SERVER_SIMULATION_STATE_MACHINE_SENT_POSES_H_
#define TAUT_SERVER_SIMULATION_STATE_MACHINE_SENT_POSES_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>

#include "absl/status/statusor.h"
#include "server/simulation/changes/report.h"
#include "taut/pose_history.h"
#include "taut/v1/query.pb.h"

namespace taut::simulation {

// The poses that each recent report gave its readers, which no correction changes.
//
// While every report is one tick, these are the history's own poses. From the first that is not, it
// keeps a copy, with a frame for each report.
class SentPoses {
 public:
  // The oldest go first. Bytes are counted as the history counts them.
  static constexpr size_t kMaxFrames = 1 << 13;
  static constexpr size_t kMaxBytes = 256 << 20;

  // It begins where the history's poses are now.
  SentPoses(uint64_t revision, uint64_t tick) : frames_{{revision, tick, tick}} {}

  // Before anything changes the past of `poses`, which are the history's.
  void Detach(const PoseHistory& poses);
  // Call it with every report that is given out.
  void Note(const PoseHistory& poses, const World& world, const Report& report, uint64_t revision);
  void ForgetBefore(uint64_t tick);

  // Errors name the field within `seen`.
  absl::StatusOr<PoseHistory::Blend> Find(const v1::Seen& seen, const v1::Version& now) const;
  // That the blends are of.
  const PoseHistory& poses(const PoseHistory& of_history) const {
    return own_ ? *own_ : of_history;
  }
  size_t bytes() const { return own_ ? bytes_ : 0; }

 private:
  struct Frame {
    uint64_t revision = 0, tick = 0;
    uint64_t number = 0;  // its tick among the poses
    size_t bytes = 0;
  };

  absl::StatusOr<uint64_t> Find(const v1::Version& version, const v1::Version& now) const;

  std::deque<Frame> frames_;  // never empty
  size_t bytes_ = 0;
  std::optional<PoseHistory> own_;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_STATE_MACHINE_SENT_POSES_H_
