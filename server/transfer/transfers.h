#ifndef TAUT_SERVER_TRANSFER_TRANSFERS_H_
#define TAUT_SERVER_TRANSFER_TRANSFERS_H_

#include <atomic>
#include <functional>
#include <memory>
#include <stop_token>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "server/base/call.h"
#include "server/base/task_thread.h"
#include "server/shapes/cooker.h"
#include "server/transfer/download.h"
#include "server/worlds/registry.h"
#include "taut/simd.h"
#include "taut/v1/transfer.pb.h"

namespace taut::transfer {

// Saves, loads, forks, exports and records worlds, on threads of its own: a world's task only
// captures its state. Any thread may call, and no call blocks.
class Transfers {
 public:
  // The parts of one LoadWorld call so far, for one thread at a time. Dropping it cancels it.
  class Load {
   public:
    explicit Load(Transfers& transfers)
        : transfers_(transfers), slot_(transfers.calls_), bytes_(transfers.bytes_) {}

    absl::Status Add(v1::LoadWorldRequest part);

   private:
    friend class Transfers;

    Transfers& transfers_;
    Quota::Share slot_, bytes_;
    std::shared_ptr<worlds::Registry::Claim> claim_;  // from the first part on
    storage::Metadata metadata_;
    absl::Cord data_;
  };

  Transfers(const worlds::Services& services, worlds::Registry& registry, shapes::Cooker& cooker,
            SimdLevel simd);

  // Fails the jobs that have not begun, now and later. Recordings end with their worlds.
  void Close() { closed_ = true; }
  // Waits for the jobs in progress. Later ones never run.
  void Stop();

  // The reader keeps the download for as long as it wants the reply.
  using Started = absl::StatusOr<std::shared_ptr<Download>>;
  Started Start(const v1::SaveWorldRequest& request, Receiver receiver);
  Started Start(const v1::ExportSceneRequest& request, Receiver receiver);
  Started Start(const v1::RecordWorldRequest& request, Receiver receiver);

  void Finish(std::shared_ptr<Load> load, Call<v1::LoadWorldResponse> call);
  void Handle(const v1::ForkWorldRequest& request, Call<v1::ForkWorldResponse> call);

 private:
  struct Captured;
  using Send = std::function<absl::Status(const Captured&, Download&)>;

  static void Capture(worlds::HostedWorld& world, bool history, bool even_if_held,
                      Call<Captured> call);
  template <typename Request>
  Started StartDownload(const Request& request, bool history, Receiver receiver, Send send);
  absl::Status CheckNotStopped(const std::stop_token& stop) const;
  absl::StatusOr<simulation::SaveContents> Decode(Load& load, const std::stop_token& stop);
  absl::StatusOr<simulation::Simulation> Open(const simulation::SaveContents& contents,
                                              const std::stop_token& stop) const;

  const worlds::Services& services_;
  worlds::Registry& registry_;
  shapes::Cooker& cooker_;
  const SimdLevel simd_;
  std::atomic<bool> closed_ = false;
  Quota calls_{kMaxTransfers, "saves, loads, forks and exports at once"};
  Quota recordings_{kMaxRecordings, "recordings at once"};
  Quota bytes_{kMaxTransferBytes, "bytes of saves, scenes and recordings on their way"};
  // Three, so that a save does not wait behind a load, nor a recording behind either.
  TaskThread saver_, opener_, recorder_;
};

}  // namespace taut::transfer

#endif  // TAUT_SERVER_TRANSFER_TRANSFERS_H_
