#ifndef TAUT_SERVER_HOST_HOSTED_WORLD_H_
#define TAUT_SERVER_HOST_HOSTED_WORLD_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "server/host/call.h"
#include "server/host/scheduler.h"
#include "server/host/task_thread.h"
#include "server/host/world_runner.h"

namespace taut::host {

// Lets any thread use a world. Requests wait in a bounded mailbox, and one task at a time, which
// exists only while there is work, takes them to the WorldRunner.
class HostedWorld : public std::enable_shared_from_this<HostedWorld> {
 public:
  enum class When : uint8_t { kBetweenTicks, kBetweenExchanges };

  HostedWorld(std::string name, v1::Clock clock, simulation::Simulation simulation,
              Scheduler& scheduler, TaskThread& alarms)
      : scheduler_(scheduler),
        alarms_(alarms),
        runner_(std::move(name), clock, std::move(simulation)) {}

  // Has the world's task look for work. A new world needs it to start its clock.
  void Wake();
  // Stops the world after the tick in progress. Requests fail with `status` from then on.
  void End(absl::Status status, absl::Status for_watches);
  v1::World Describe() const { return runner_.Describe(); }

  // Runs `work(runner, call)` on the world's task, or else fails the call. It counts as a pending
  // request of `bytes` until its reply.
  template <typename Response, typename Work>
  void Submit(When when, size_t bytes, Call<Response> call, Work work) {
    if (absl::Status refusal = Admit(bytes); !refusal.ok()) return call.reply(std::move(refusal));
    call.reply = [self = shared_from_this(), bytes,
                  reply = std::move(call.reply)](absl::StatusOr<Response> response) {
      self->Release(bytes);
      reply(std::move(response));
    };
    Post({when, [this, call = std::move(call),
                 work = std::move(work)](const absl::Status& ended) mutable {
            if (!ended.ok()) return call.reply(ended);
            if (call.stop.stop_requested()) return call.reply(CallerGone());
            work(runner_, std::move(call));
          }});
  }

 private:
  struct Visit {
    When when;
    std::function<void(const absl::Status& ended)> run;
  };

  absl::Status Admit(size_t bytes);
  void Release(size_t bytes);
  void Post(Visit visit);
  void PostTask();
  void Run();
  bool Work();
  void SetAlarm();

  Scheduler& scheduler_;
  TaskThread& alarms_;

  // For the task alone.
  WorldRunner runner_;
  std::vector<Visit> deferred_;
  std::optional<Time> alarm_;

  std::mutex mutex_;
  std::vector<Visit> mailbox_;
  size_t pending_requests_ = 0;
  size_t pending_bytes_ = 0;
  bool has_task_ = false;
  bool woken_ = false;  // since the task last looked for work
  absl::Status ended_;
  absl::Status ended_for_watches_;
};

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_HOSTED_WORLD_H_
