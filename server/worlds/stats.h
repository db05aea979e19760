// What a host tells its operator.
#ifndef TAUT_SERVER_WORLDS_STATS_H_
#define TAUT_SERVER_WORLDS_STATS_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "taut/step.h"

namespace taut::worlds {

// The upper bounds of a histogram's buckets. One more bucket holds all longer ticks.
inline constexpr std::array kTickSecondsBounds = {0.0001, 0.00025, 0.0005, 0.001, 0.002, 0.004,
                                                  0.008,  0.016,   0.033,  0.1,   1.0};

// Counts that never fall.
struct Totals {
  void Add(const Totals& other);
  void CountTick(double seconds, const StepStats& stats);
  void CountFailedBatch(absl::StatusCode code);

  // A tick's time includes its stamped batches and any correction just before it.
  std::array<uint64_t, kTickSecondsBounds.size() + 1> ticks{};  // in each bucket alone
  double tick_seconds = 0;
  std::array<double, kTickStageNames.size()> stage_seconds{};  // by TickStage
  uint64_t overruns = 0, skipped_ticks = 0;
  uint64_t raised_work = 0;  // that the tolerance added
  uint64_t failed_batches = 0;
  uint64_t refusals = 0;  // steps, updates and batches that a world refused for a limit
};

inline void Totals::Add(const Totals& other) {
  for (size_t i = 0; i < ticks.size(); ++i) ticks[i] += other.ticks[i];
  tick_seconds += other.tick_seconds;
  for (size_t i = 0; i < stage_seconds.size(); ++i) stage_seconds[i] += other.stage_seconds[i];
  raised_work += other.raised_work;
  overruns += other.overruns;
  skipped_ticks += other.skipped_ticks;
  failed_batches += other.failed_batches;
  refusals += other.refusals;
}

inline void Totals::CountTick(double seconds, const StepStats& stats) {
  ++ticks[std::ranges::lower_bound(kTickSecondsBounds, seconds) - kTickSecondsBounds.begin()];
  tick_seconds += seconds;
  raised_work += stats.raised_work;
  for (size_t i = 0; i < stage_seconds.size(); ++i) stage_seconds[i] += stats.seconds[i];
}

inline void Totals::CountFailedBatch(absl::StatusCode code) {
  ++failed_batches;
  if (code == absl::StatusCode::kResourceExhausted) ++refusals;
}

inline constexpr std::array kRaiseCauseNames = {"load", "gap", "angle", "sinking"};
using RaisedRigCounts = std::array<uint32_t, kRaiseCauseNames.size()>;  // by RaiseCause

struct WorldStats {
  std::string name;
  bool served = true;       // false if it could not be recovered, and then the rest is zero
  bool recovering = false;  // the rest is zero then, too
  bool real_time = false, halted = false, held = false;
  bool storage_failing = false;
  Totals totals;  // since this process created, loaded or recovered it

  size_t bodies = 0, awake_bodies = 0, constraints = 0, contacts = 0;
  RaisedRigCounts raised_rigs{};
  float group_error = 0;    // m: the widest gap in any group's awake joints, sampled
  size_t memory_bytes = 0;  // an estimate, with the history and without shapes
  size_t queued_requests = 0;
  size_t streams = 0;
  uint64_t stream_lag_ticks = 0;  // of the watch that is furthest behind
};

struct HostStats {
  std::vector<WorldStats> worlds;  // in order of name
  Totals totals;                   // of those, and of all that are gone
  size_t memory_bytes = 0, max_memory_bytes = 0;
  uint64_t expired_worlds = 0;   // total
  uint64_t displaced_turns = 0;  // total: long work that was moved aside for other worlds
};

// Hears what happens to a world without a caller's asking: it halts, goes on, or expires. Any
// thread may call.
using Notify = std::function<void(const std::string& world, const std::string& message)>;

}  // namespace taut::worlds

#endif  // TAUT_SERVER_WORLDS_STATS_H_
