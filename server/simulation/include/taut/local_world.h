// A world in this process, with no server. Link taut::simulation.
#ifndef TAUT_LOCAL_WORLD_H_
#define TAUT_LOCAL_WORLD_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "taut/v1/batch.pb.h"
#include "taut/v1/changes.pb.h"
#include "taut/v1/draw.pb.h"
#include "taut/v1/history.pb.h"
#include "taut/v1/player.pb.h"
#include "taut/v1/query.pb.h"
#include "taut/v1/scene.pb.h"
#include "taut/v1/world.pb.h"
#include "taut/world.h"

namespace taut {

namespace simulation {
class Simulation;
}  // namespace simulation

// Given the same batches and ticks as a server's world, it has the same bits. It has no uploads, so
// shapes of any size are given inline. Errors read "<field>: <reason>", as the server's do.
//
// One thread at a time may use it. A tick runs on the threads of the caller's oneTBB arena.
class LocalWorld {
 public:
  static absl::StatusOr<LocalWorld> Create(const v1::Scene& scene, uint32_t history_ticks = 0);
  // From a server's save, or one of its own.
  static absl::StatusOr<LocalWorld> Load(absl::string_view save);
  LocalWorld(LocalWorld&&) noexcept;
  LocalWorld& operator=(LocalWorld&&) noexcept;
  ~LocalWorld();

  // Applies all of the batch or none, or takes a stamped one for its tick. Late ones wait for the
  // next Step or Flush, so that they share one correction.
  v1::BatchResult Apply(const v1::Batch& batch);
  absl::Status Rewind(const v1::Rewind& rewind);
  // Both return all that has changed since the last call of either. The first runs one tick.
  v1::Changes Step();
  v1::Changes Flush();
  // The same, for a caller that needs no message: what changed is in changes() until the next of
  // these four, and EncodeChanges gives what Step or Flush would have returned.
  void StepInPlace();
  void FlushInPlace();
  const Changes& changes() const;
  v1::Changes EncodeChanges(bool with_bodies = true) const;

  // These ignore the request's `world`.
  absl::StatusOr<v1::QueryResponse> Query(const v1::QueryRequest& request) const;
  absl::StatusOr<v1::DrawResponse> Draw(const v1::DrawRequest& request) const;
  // Gives the response to either of those, or to a request that gets or lists a world's objects,
  // such as v1::GetBodyRequest.
  absl::StatusOr<std::unique_ptr<google::protobuf::Message>> Read(
      const google::protobuf::Message& request) const;

  // As one of a Step's `players`, for a game whose host is a player. Call it after a Step or Flush.
  v1::PlayerUpdate UpdatePlayer(const v1::Player& player);

  absl::StatusOr<std::string> Save(bool with_history = false);
  v1::Version version() const;
  // For reading bodies, constraints and groups.
  const World& world() const;

 private:
  friend class Predictor;
  struct Impl;
  static LocalWorld Hold(simulation::Simulation simulation);
  explicit LocalWorld(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace taut

#endif  // TAUT_LOCAL_WORLD_H_
