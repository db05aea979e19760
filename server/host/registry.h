#ifndef TAUT_SERVER_HOST_REGISTRY_H_
#define TAUT_SERVER_HOST_REGISTRY_H_

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/host/call.h"
#include "server/host/scheduler.h"
#include "server/host/task_thread.h"
#include "server/simulation/errors.h"
#include "server/simulation/simulation.h"
#include "taut/v1/world_service.pb.h"

namespace taut::host {

class HostedWorld;

// Refuses unknown fields, but not in scenes, batches and queries, which the simulation checks.
absl::Status CheckRequest(const google::protobuf::Message& request);

// The worlds of one server, by name. Any thread may call, and no call blocks.
class Registry {
 public:
  // A name that is held for a world while it is built. Dropping it frees the name.
  class Claim;

  struct Wish {
    std::string field = "world";  // of the request, for errors
    std::string name;
    bool replace = false;
    size_t scene_bytes = 0;  // that wait to be built
  };

  Registry(Scheduler& scheduler, TaskThread& alarms) : scheduler_(scheduler), alarms_(alarms) {}

  // Ends every world after its tick in progress. Calls fail with UNAVAILABLE from then on.
  void Shutdown();

  // Checks the request for unknown fields, too.
  template <typename Request>
  absl::StatusOr<std::shared_ptr<HostedWorld>> Find(const Request& request) {
    TAUT_TRY(CheckRequest(request));
    return FindByName(request.world());
  }
  absl::StatusOr<v1::ListWorldsResponse> List(const v1::ListWorldsRequest& request);

  // A world that is to be replaced runs on until Install has accepted the new one.
  absl::StatusOr<std::shared_ptr<Claim>> Reserve(Wish wish);
  // Makes the world, and replies once it is durable. An error in `simulation` is passed on as it
  // is. The claim is spent either way, before the reply.
  void Install(const std::shared_ptr<Claim>& claim,
               absl::StatusOr<simulation::Simulation> simulation, v1::Clock clock,
               std::optional<v1::Upgrade> upgrade, Call<v1::World> call);
  void Delete(const v1::DeleteWorldRequest& request, Call<v1::DeleteWorldResponse> call);

 private:
  absl::StatusOr<std::shared_ptr<HostedWorld>> FindByName(const std::string& name);

  Scheduler& scheduler_;
  TaskThread& alarms_;

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<HostedWorld>> worlds_;
  std::set<std::string> claimed_;
  size_t unbuilt_bytes_ = 0;
  bool shut_down_ = false;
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

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_REGISTRY_H_
