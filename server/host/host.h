#ifndef TAUT_SERVER_HOST_HOST_H_
#define TAUT_SERVER_HOST_HOST_H_

#include <functional>
#include <memory>

#include "server/base/call.h"
#include "server/base/task_thread.h"
#include "server/scheduler/memory_budget.h"
#include "server/scheduler/scheduler.h"
#include "server/shapes/cooker.h"
#include "server/transfer/transfers.h"
#include "server/watch/subscription.h"
#include "server/watch/watcher.h"
#include "server/worlds/limits.h"
#include "server/worlds/registry.h"
#include "server/worlds/services.h"
#include "server/worlds/stats.h"
#include "taut/simd.h"
#include "taut/v1/world_service.pb.h"

namespace taut::host {

// The whole API over one server's worlds, without gRPC. Any thread may call, and no call blocks.
class Host {
 public:
  // `threads` is from 1 to kMaxThreads, and the CPU runs `simd`.
  Host(int threads, SimdLevel simd, const worlds::Limits& limits = {}, worlds::Notify notify = {});
  ~Host();

  // Makes worlds durable, and starts to recover those of the directory: see Registry::Recover. It
  // is the one call that blocks.
  absl::Status UseDataDirectory(const worlds::StorageOptions& options);
  worlds::RecoveryQueue& recovery() { return registry_.recovery(); }
  void StartLeases() { registry_.StartLeases(); }

  // From now on no world is created, loaded or forked: those calls fail with UNAVAILABLE. The
  // worlds that there are go on.
  void Drain() { registry_.Drain(); }
  // Ends every world. Calls and streams fail with UNAVAILABLE.
  void Shutdown();

  // It waits for no tick.
  worlds::HostStats Stats();
  size_t WorldCount() { return registry_.Count(); }
  scheduler::MemoryBudget& memory() { return memory_; }
  const worlds::Limits& limits() const { return limits_; }
  // Two bytes of a request can take hundreds once parsed. Call this before parsing one of
  // over kSmallRequestBytes.
  absl::Status CheckRoomToParse(absl::string_view encoded,
                                const google::protobuf::Descriptor& type);
  static constexpr size_t kSmallRequestBytes = 64 << 10;

  void Handle(const v1::GetServerRequest& request, const Call<v1::GetServerResponse>& call);
  void Handle(v1::CreateWorldRequest request, Call<v1::CreateWorldResponse> call);
  void Handle(const v1::GetWorldRequest& request, const Call<v1::GetWorldResponse>& call);
  void Handle(const v1::ListWorldsRequest& request, const Call<v1::ListWorldsResponse>& call,
              const worlds::Registry::Filter& visible = nullptr);
  void Handle(v1::UpdateWorldRequest request, Call<v1::UpdateWorldResponse> call);
  void Handle(const v1::DeleteWorldRequest& request, const Call<v1::DeleteWorldResponse>& call);
  // `stream`, if given, is a kStepStream subscription that one caller passes with every request.
  // Once `on_queued` is called, no later request can overtake this one. A refusal may come instead.
  void Handle(
      v1::StepRequest request, Call<v1::StepResponse> call,
      std::shared_ptr<watch::Subscription> stream = nullptr,
      const std::function<void()>& on_queued = [] {});
  // Whether a stream should submit this request before its earlier ones are answered.
  bool MayQueueAhead(const v1::StepRequest& request);
  void Handle(const v1::GetUploadRequest& request, const Call<v1::GetUploadResponse>& call);
  void Handle(const v1::ListSourcesRequest& request, Call<v1::ListSourcesResponse> call);
  // The requests of taut/v1/read.proto, and QueryRequest.
  template <typename Request, typename Response>
  void Handle(Request request, Call<Response> call);

  std::shared_ptr<watch::Subscription> NewSubscription(watch::Subscription::Kind kind,
                                                       std::function<void()> notify);
  std::shared_ptr<watch::Watcher> NewWatcher(std::function<void()> notify);
  // Starts a snapshot stream with its first request, or ends it with the reason why not.
  void Watch(const v1::WatchWorldRequest& request, const std::shared_ptr<watch::Watcher>& stream);

  // For the calls that stream shapes, saves and recordings.
  shapes::Cooker& cooker() { return cooker_; }
  transfer::Transfers& transfers() { return transfers_; }

 private:
  const int threads_;
  const SimdLevel simd_;
  const worlds::Limits limits_;
  scheduler::MemoryBudget memory_{limits_.max_memory};
  const worlds::Services services_;

  worlds::Registry registry_{services_};
  shapes::Cooker cooker_{[this](const ShapeDef& def) { return services_.AdmitShape(def); }};
  transfer::Transfers transfers_{services_, registry_, cooker_, simd_};
  TaskThread timers_;         // checks leases
  TaskThread fanout_thread_;  // takes changes to readers
  // Last, so that its tasks finish before anything that they use is destroyed.
  scheduler::Scheduler scheduler_;
};

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_HOST_H_
