// Predicts a player's surroundings on its own machine, with the server's bits. Link
// taut::simulation. docs/netcode.md is the guide.
#ifndef TAUT_PREDICTOR_H_
#define TAUT_PREDICTOR_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "taut/local_world.h"

namespace taut {

struct PredictorOptions {
  // In about this time a body is drawn back to where a correction put it. s, from 0 to 10.
  float smoothing_seconds = 0.1F;
  // A body that a correction moves farther is drawn there at once. m, from 0 to 1e7.
  float snap_distance = 2;
};

struct PredictorStatus {
  bool ready = false;    // it has had its first state
  bool in_step = false;  // at `confirmed_tick` it had the server's hash
  uint64_t tick = 0;     // the predicted present: the stamp of the next input
  uint64_t server_tick = 0, confirmed_tick = 0;  // as of the latest packet
  uint64_t confirmed_hash = 0;
  uint64_t desyncs = 0;   // how often it has fallen out of step
  uint64_t restarts = 0;  // the whole states that it has taken, with the first
};

// It holds the bodies that the server sends, at a confirmed tick some way behind the server's. From
// there it runs everyone's known input, and the player's own, up to a tick that is ahead of the
// server's. A call that fails changes nothing.
//
// One thread at a time may use it. A tick runs on the threads of the caller's oneTBB arena.
class Predictor {
 public:
  static absl::StatusOr<Predictor> Create(const PredictorOptions& options = {});
  Predictor(Predictor&&) noexcept;
  Predictor& operator=(Predictor&&) noexcept;
  ~Predictor();

  // Takes the shapes of a scene and its prefabs, so that the server need not send them after Join.
  absl::Status Preload(const v1::Scene& scene);
  // The first feedback of a connection. It asks for a whole state, without the shapes that it has.
  std::string Join();
  // Takes one of PlayerUpdate.packets, in any order and any number of times.
  absl::Status Receive(absl::string_view packet);
  // For Player.feedback. Empty unless something has gone wrong.
  std::string TakeFeedback();

  // Runs the player's commands and one tick. Returns the tick to stamp them with for the server. If
  // they fail here, as when their body has not come yet, the tick runs without them.
  // FAILED_PRECONDITION before the first state, and OUT_OF_RANGE 256 ticks past the confirmed one.
  absl::StatusOr<uint64_t> Step(const v1::Batch& input = {});

  // Every body as it should be drawn, by id: with corrections spread out, and `fraction` of the way
  // through the latest tick. A fraction outside 0 to 1 is clamped.
  std::vector<BodyState> SmoothedBodies(float fraction = 1);
  // The prediction itself, until the next call that is not const.
  const World& world();
  // A copy of that, for queries, drawing and other reads.
  absl::StatusOr<LocalWorld> Snapshot();
  PredictorStatus status() const;

  // For tests: runs the commands on the confirmed state, as a fault in this machine might.
  absl::Status InjectDesync(const v1::Batch& batch);

 private:
  struct Impl;
  explicit Predictor(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace taut

#endif  // TAUT_PREDICTOR_H_
