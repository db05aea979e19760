#ifndef TAUT_SERVER_WORLDS_REGISTRY_H_
#define TAUT_SERVER_WORLDS_REGISTRY_H_

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/base/call.h"
#include "server/base/errors.h"
#include "server/base/task_thread.h"
#include "server/simulation/save/save_file.h"
#include "server/simulation/state_machine/simulation.h"
#include "server/storage/journal_store.h"
#include "server/storage/metadata.h"
#include "server/worlds/recovery_queue.h"
#include "server/worlds/services.h"
#include "server/worlds/stats.h"
#include "taut/v1/world_service.pb.h"

namespace taut::worlds {

class HostedWorld;
class Lease;

struct StorageOptions {
  std::string directory;
  bool salvage = false;  // opens a damaged world as of its last good revision
  std::function<void(const std::string& line)> log;  // for any thread
  // If given, hears whether every world's last write succeeded, as the host is destroyed.
  std::function<void(const absl::Status&)> closed;
};

// Refuses unknown fields, but not in scenes, batches and queries, which the simulation checks.
absl::Status CheckRequest(const google::protobuf::Message& request);

// The worlds of one server, by name. Any thread may call, and no call blocks.
class Registry {
 public:
  // A name that is held for a world while it is built. Dropping it frees the name.
  class Claim;

  struct ClaimRequest {
    std::string field = "world";  // of the request, for errors
    std::string name;
    bool replace = false;
    size_t scene_bytes = 0;  // that wait to be built
  };

  explicit Registry(const Services& services);
  // After Shutdown, and once the worlds' tasks are over. It waits for their last writes.
  ~Registry();

  // Starts to recover the worlds of a data directory, and keeps all worlds there. It comes before
  // any other call, and blocks for up to a second. Until a world is recovered its calls fail with
  // UNAVAILABLE, so callers wait in recovery(). One that cannot be recovered keeps its name and
  // fails its calls. No lease runs out until StartLeases.
  absl::Status Recover(const StorageOptions& options, SimdLevel simd,
                       const save::ShapeMaker& make_shape);
  RecoveryQueue& recovery() { return recovery_; }
  // Renews every lease, now that their owners can call.
  void StartLeases();

  // Reserve fails with UNAVAILABLE from now on.
  void Drain();
  // Ends every world after its tick in progress. Calls fail with UNAVAILABLE from then on.
  void Shutdown();

  absl::StatusOr<std::shared_ptr<HostedWorld>> FindByName(const std::string& name);
  // Checks the request for unknown fields, too.
  template <typename Request>
  absl::StatusOr<std::shared_ptr<HostedWorld>> Find(const Request& request) {
    TAUT_RETURN_IF_ERROR(CheckRequest(request));
    return FindByName(request.world());
  }
  // Picks the worlds that a caller may see. Null for all.
  using Filter = std::function<bool(const std::string& name)>;
  absl::StatusOr<v1::ListWorldsResponse> List(const v1::ListWorldsRequest& request,
                                              const Filter& visible);
  // Those that are served, and those that are being made or recovered.
  size_t Count();
  // All but what it says of memory and turns.
  HostStats Stats();
  // After a world has got a lease, or has been released.
  void WatchLeases();

  // A world that is to be replaced runs on until Install has accepted the new one.
  absl::StatusOr<std::shared_ptr<Claim>> Reserve(ClaimRequest request);
  // Makes the world, and replies once it is durable. An error in `simulation` is passed on as it
  // is. The claim is released either way, before the reply.
  void Install(const std::shared_ptr<Claim>& claim,
               absl::StatusOr<simulation::Simulation> simulation, storage::Metadata metadata,
               std::optional<v1::Upgrade> upgrade, Call<v1::World> call);
  void Delete(const v1::DeleteWorldRequest& request, const Call<v1::DeleteWorldResponse>& call);

 private:
  using Slot = absl::StatusOr<std::shared_ptr<HostedWorld>>;  // or why it was not recovered
  struct NewWorld;

  void RecoverWorld(const std::string& name, const storage::RecoveryOptions& options);
  absl::StatusOr<v1::World> Admit(NewWorld& new_world, const simulation::DeferredSave& image);
  void RunRemoval(const std::string& name, std::function<void()> removal);
  // It goes ahead only if `begin_delete` succeeds.
  absl::Status Remove(const std::string& name, const absl::Status& end_status,
                      const std::function<absl::Status(Lease&)>& begin_delete);
  void Expire(const std::string& name);
  void CheckLeases();
  // These two need `mutex_`.
  void ScheduleLeaseCheck(Time time);
  void Retire(const Slot& slot, const absl::Status& end_status);
  absl::Status CheckOpen();

  const Services& services_;

  std::mutex mutex_;
  std::map<std::string, Slot> worlds_;
  std::set<std::string> claimed_;
  size_t unbuilt_bytes_ = 0;
  Totals retired_;
  uint64_t expired_worlds_ = 0;
  std::optional<Time> next_lease_check_;
  bool leases_paused_ = false;
  bool draining_ = false;
  bool shut_down_ = false;

  RecoveryQueue recovery_;
  std::function<void(const absl::Status&)> storage_closed_;
  // Null without a data directory. Last, because its threads use the rest.
  std::unique_ptr<storage::JournalStore> journals_;
};

// For a response whose one field is the world.
template <typename Response>
Call<v1::World> ReplyWithWorld(Call<Response> call) {
  return {[reply = std::move(call.reply)](absl::StatusOr<v1::World> world) {
            if (!world.ok()) return reply(world.status());
            Response response;
            *response.mutable_world() = *std::move(world);
            reply(std::move(response));
          },
          std::move(call.stop)};
}

}  // namespace taut::worlds

#endif  // TAUT_SERVER_WORLDS_REGISTRY_H_
