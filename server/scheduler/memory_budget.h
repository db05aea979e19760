#ifndef TAUT_SERVER_SCHEDULER_MEMORY_BUDGET_H_
#define TAUT_SERVER_SCHEDULER_MEMORY_BUDGET_H_

#include <atomic>
#include <cstddef>

#include "absl/status/statusor.h"
#include "server/base/clock.h"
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

  // Keep the result until the memory is in use. Errors name no field.
  absl::StatusOr<simulation::Reservation> Reserve(size_t bytes);

  size_t resident_bytes() const;
  size_t max_bytes() const { return max_bytes_; }

 private:
  bool Trim();

  const size_t max_bytes_;
  const int statm_;  // held open, since a server may run out of descriptors
  std::atomic<size_t> reserved_ = 0;
  std::atomic<Time> next_trim_;
};

}  // namespace taut::scheduler

#endif  // TAUT_SERVER_SCHEDULER_MEMORY_BUDGET_H_
