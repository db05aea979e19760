#ifndef TAUT_SERVER_SCHEDULER_MEMORY_BUDGET_H_
#define TAUT_SERVER_SCHEDULER_MEMORY_BUDGET_H_

#include <atomic>
#include <cstddef>

#include <memory>
#include <mutex>
#include <set>
#include <utility>
#include <vector>
#include "absl/status/statusor.h"
#include "server/base/clock.h"
#include "server/base/reader_buffer.h"
#include "server/simulation/admission/admission.h"

namespace taut::scheduler {

// Refuses growth before the kernel would end the process for it. It goes by what the process has
// resident, so nothing needs to keep accounts. Any thread may call.
class MemoryBudget {
 public:
  // 0 stands for 80% of what the process may use.
  explicit MemoryBudget(size_t max_bytes);
  MemoryBudget(const MemoryBudget&) = delete;
  ~MemoryBudget();

  // Keep the result until the memory is in use. It may evict stalled readers, so the caller holds
  // no lock. Errors name no field.
  absl::StatusOr<simulation::Reservation> Reserve(size_t bytes);

  // For a buffer that has grown. If memory is short and readers hold much of it, the buffer is
  // evicted unless it is among the smaller ones. Memory counts as short when less than
  // `headroom_bytes` is free. The caller holds no lock.
  void Account(const std::shared_ptr<ReaderBuffer>& buffer, size_t headroom_bytes = 0);

  size_t resident_bytes() const;
  size_t max_bytes() const { return max_bytes_; }

 private:
  using Buffers = std::vector<std::pair<std::shared_ptr<ReaderBuffer>, ReaderBuffer::Usage>>;

  // What is in use or reserved plus the headroom, after freeing what it can if that is too much.
  size_t Reclaim(size_t headroom_bytes = 0);
  void Trim();
  Buffers ListBuffers();

  const size_t max_bytes_;
  const int statm_;  // held open, since a server may run out of descriptors
  std::atomic<size_t> reserved_ = 0;

  std::mutex trim_mutex_;
  Time next_trim_;

  std::mutex buffers_mutex_;
  std::set<std::weak_ptr<ReaderBuffer>, std::owner_less<>> buffers_;
  size_t next_prune_ = 0;  // the size at which those that are gone are dropped
};

}  // namespace taut::scheduler

#endif  // TAUT_SERVER_SCHEDULER_MEMORY_BUDGET_H_
