#ifndef TAUT_SERVER_HOST_HOST_H_
#define TAUT_SERVER_HOST_HOST_H_

#include <functional>
#include <memory>

#include "server/host/call.h"
#include "server/host/limits.h"
#include "server/host/memory_budget.h"
#include "server/host/registry.h"
#include "server/host/scheduler.h"
#include "server/host/services.h"
#include "server/host/stats.h"
#include "server/host/subscription.h"
#include "server/host/task_thread.h"
#include "server/host/transfers.h"
#include "server/host/workshop.h"
#include "taut/simd.h"
#include "taut/v1/world_service.pb.h"

namespace taut::host {

class Watcher;

// The whole API over one server's worlds, without gRPC. Any thread may call, and no call blocks.
class Host {
 public:
  // `threads` is from 1 to kMaxThreads, and the CPU runs `simd`.
  Host(int threads, SimdLevel simd, const Limits& limits = {}, Notify notify = {});
  ~Host();

  // Makes worlds durable, and recovers those of the directory. It comes before any other call, and
  // is the one that blocks.
  absl::Status UseDataDirectory(const StorageOptions& options);

  // From now on no world is created, loaded or forked: those calls fail with UNAVAILABLE. The
  // worlds that there are go on.
  void Drain() { registry_.Drain(); }
  // Ends every world after its tick in progress. Calls and streams fail with UNAVAILABLE.
  void Shutdown();

  // It waits for no tick.
  HostStats Stats();
  size_t WorldCount() { return registry_.Count(); }
  const Limits& limits() const { return limits_; }
  // Two bytes of a request can take hundreds once parsed. Ask this before parsing one of over
  // kSmallRequestBytes.
  absl::Status CheckRoomToParse(absl::string_view encoded,
                                const google::protobuf::Descriptor& type);
  static constexpr size_t kSmallRequestBytes = 64 << 10;

  void Handle(const v1::GetServerRequest& request, const Call<v1::GetServerResponse>& call);
  void Handle(v1::CreateWorldRequest request, Call<v1::CreateWorldResponse> call);
  void Handle(const v1::GetWorldRequest& request, const Call<v1::GetWorldResponse>& call);
  void Handle(const v1::ListWorldsRequest& request, const Call<v1::ListWorldsResponse>& call,
              const Registry::Filter& visible = nullptr);
  void Handle(v1::UpdateWorldRequest request, Call<v1::UpdateWorldResponse> call);
  void Handle(const v1::DeleteWorldRequest& request, const Call<v1::DeleteWorldResponse>& call);
  // `stream`, if given, is a kStepStream subscription that one caller passes with every request.
  void Handle(v1::StepRequest request, Call<v1::StepResponse> call,
              std::shared_ptr<Subscription> stream = nullptr);
  void Handle(const v1::GetUploadRequest& request, const Call<v1::GetUploadResponse>& call);
  void Handle(const v1::ListSourcesRequest& request, Call<v1::ListSourcesResponse> call);
  // The requests of taut/v1/read.proto, and QueryRequest.
  template <typename Request, typename Response>
  void Handle(Request request, Call<Response> call);

  std::shared_ptr<Subscription> NewSubscription(Subscription::Kind kind,
                                                std::function<void()> notify);
  // Starts a snapshot stream with its first request, or ends it with the reason why not.
  void Watch(const v1::WatchWorldRequest& request, const std::shared_ptr<Watcher>& stream);

  // For the calls that stream shapes, saves and recordings.
  Workshop& workshop() { return workshop_; }
  Transfers& transfers() { return transfers_; }

 private:
  const int threads_;
  const SimdLevel simd_;
  const Limits limits_;
  MemoryBudget memory_{limits_.max_memory};
  const Services services_;

  Registry registry_{services_};
  Workshop workshop_{[this](const ShapeDef& def) { return services_.AdmitShape(def); }};
  Transfers transfers_{services_, registry_, workshop_, simd_};
  TaskThread alarms_;   // wakes real-time worlds, and reviews leases
  TaskThread courier_;  // takes frames to readers
  // Last, so that its tasks finish before anything that they use is destroyed.
  Scheduler scheduler_;
};

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_HOST_H_
