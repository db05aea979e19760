#ifndef TAUT_SERVER_WORLDS_HOSTED_WORLD_H_
#define TAUT_SERVER_WORLDS_HOSTED_WORLD_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <type_traits>
#include "absl/status/status.h"
#include "server/base/call.h"
#include "server/base/task_thread.h"
#include "server/storage/journal.h"
#include "server/worlds/services.h"
#include "server/worlds/world_runner.h"

namespace taut::worlds {

// Lets any thread use a world. Requests wait in a bounded mailbox, and one task at a time, which
// exists only while there is work, takes them to the WorldRunner.
class HostedWorld : public std::enable_shared_from_this<HostedWorld> {
 public:
  enum class When : uint8_t {
    kBetweenTicks,  // and not while the world is held
    kEvenIfHeld,    // between ticks
    kBetweenSteps,  // held or not
  };
  enum class Reply : uint8_t { kWhenDurable, kAtOnce };

  // `journal` is null without a data directory.
  HostedWorld(std::string name, storage::Metadata metadata, simulation::Simulation simulation,
              std::optional<v1::Upgrade> upgrade, std::shared_ptr<storage::Journal> journal,
              const Services& services);

  // Starts its clock. It comes once, before any request.
  void Start();
  // Stops the world, within its tick if that is long. Requests fail with `status` from then on.
  void End(absl::Status status, absl::Status for_watches);
  v1::World Describe() const;
  WorldStats Stats() const;
  Lease& lease() { return runner_.lease(); }

  // True if the world is real-time and its queue would be at most half full with this request, so
  // that a stream's backlog neither is refused nor crowds out other callers.
  bool MayQueueAhead(size_t bytes) const;

  // For a step or an update. The lease does not run out before its reply, and starts afresh then.
  template <typename Response>
  Call<Response> WithLeaseRenewal(Call<Response> call) {
    lease().BeginCall();
    call.reply = [self = shared_from_this(),
                  reply = std::move(call.reply)](absl::StatusOr<Response> response) {
      self->lease().EndCall();
      if (absl::IsResourceExhausted(response.status())) ++self->refusals_;
      reply(std::move(response));
    };
    return call;
  }

  // Runs `work(runner, call)` on the world's task, or else fails the call. It counts as a pending
  // request of `bytes` until its reply.
  template <typename Response, typename Work>
  void Submit(When when, size_t bytes, Call<Response> call, Work work) {
    constexpr bool kWrites = std::is_same_v<Response, v1::StepResponse> ||
                             std::is_same_v<Response, v1::UpdateWorldResponse>;
    if (absl::Status refusal = Admit(bytes, kWrites); !refusal.ok())
      return call.reply(std::move(refusal));
    call.reply = [self = shared_from_this(), bytes,
                  reply = std::move(call.reply)](absl::StatusOr<Response> response) {
      self->Release(bytes, kWrites);
      reply(std::move(response));
    };
    Post({when, [this, call = std::move(call),
                 work = std::move(work)](const absl::Status& refusal) mutable {
            if (!refusal.ok()) return call.reply(refusal);
            if (call.stop.stop_requested()) return call.reply(CallerGone());
            work(runner_, std::move(call));
          }});
  }

  // Submit, for a request whose caller may rely on what its reply tells. It is refused while the
  // journal cannot be written. `work` replies only once the journal has seen its changes.
  template <typename Response, typename Work>
  void SubmitDurably(When when, Reply reply_when, size_t bytes, Call<Response> call, Work work) {
    if (journal_ == nullptr) return Submit(when, bytes, std::move(call), std::move(work));
    Submit(when, bytes, std::move(call),
           [this, reply_when, work = std::move(work)](WorldRunner& runner,
                                                      Call<Response> admitted) mutable {
             if (absl::Status error = journal_->CheckTakesChanges(); !error.ok())
               return admitted.reply(error);
             admitted.reply = Delay(reply_when, std::move(admitted.reply));
             work(runner, std::move(admitted));
           });
  }

 private:
  struct Pending {
    size_t requests = 0, bytes = 0;
  };
  struct Job {
    When when;
    std::function<void(const absl::Status& refusal)> run;
  };

  template <typename Response>
  using Replier = std::function<void(absl::StatusOr<Response>)>;

  template <typename Response>
  Replier<Response> Delay(Reply reply_when, Replier<Response> reply) {
    return [this, reply_when, reply = std::move(reply)](absl::StatusOr<Response> response) {
      if (!response.ok()) return reply(std::move(response));
      AwaitJournal(reply_when, [reply, response = std::move(response)](
                                   const absl::StatusOr<uint64_t>& durable) mutable {
        if (!durable.ok()) return reply(durable.status());
        SetDurableRevision(*durable, *response);
        reply(std::move(response));
      });
    };
  }
  static void SetDurableRevision(uint64_t revision, v1::StepResponse& response);
  static void SetDurableRevision(uint64_t revision, v1::UpdateWorldResponse& response);
  static void SetDurableRevision(uint64_t, v1::ListSourcesResponse&) {}
  void AwaitJournal(Reply reply_when, Replier<uint64_t> done);

  absl::Status Admit(size_t bytes, bool writes);
  void Release(size_t bytes, bool writes);
  // Has the world's task look for work.
  void Wake();
  // The same, but if it has no task, returns true and leaves it to the caller to be that.
  bool ClaimTask();
  void Post(Job job);
  void PostTask();
  void Run();
  bool Work();
  void SetTimer();

  const Services& services_;
  const std::optional<v1::Upgrade> upgrade_;
  const std::shared_ptr<storage::Journal> journal_;

  // For the task alone.
  WorldRunner runner_;
  std::vector<Job> deferred_;
  std::optional<Time> timer_;

  std::atomic<uint64_t> refusals_ = 0;
  std::atomic<bool> working_ = false;  // for assertions: no two tasks have the world at once

  mutable std::mutex mutex_;
  std::vector<Job> mailbox_;
  Pending pending_;
  Pending pending_writes_;  // the steps and updates among them
  bool has_task_ = false;
  bool woken_ = false;  // since the task last looked for work
  absl::Status ended_;
  absl::Status ended_for_watches_;
};

}  // namespace taut::worlds

#endif  // TAUT_SERVER_WORLDS_HOSTED_WORLD_H_
