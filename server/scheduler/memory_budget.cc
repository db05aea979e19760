#include "server/scheduler/memory_budget.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>

#include "server/base/errors.h"
#include "server/scheduler/machine.h"

namespace taut::scheduler {

MemoryBudget::MemoryBudget(size_t max_bytes)
    : max_bytes_(max_bytes != 0 ? max_bytes : UsableMemoryBytes() / 5 * 4),
      statm_(open("/proc/self/statm", O_RDONLY | O_CLOEXEC)) {}

MemoryBudget::~MemoryBudget() {
  if (statm_ >= 0) close(statm_);
}

size_t MemoryBudget::resident_bytes() const {
  std::array<char, 128> text{};
  if (pread(statm_, text.data(), text.size() - 1, 0) <= 0) return 0;
  char* second = nullptr;
  std::strtoull(text.data(), &second, 10);
  return std::strtoull(second, nullptr, 10) * sysconf(_SC_PAGESIZE);
}

// What deleted worlds freed stays resident until the allocator is told to give it back.
bool MemoryBudget::Trim() {
  constexpr std::chrono::seconds kInterval(1);
  Time due = next_trim_;
  if (Now() < due || !next_trim_.compare_exchange_strong(due, Now() + kInterval)) return false;
  return malloc_trim(0) != 0;
}

absl::StatusOr<simulation::Reservation> MemoryBudget::Reserve(size_t bytes) {
  const size_t reserved = reserved_ += bytes;
  simulation::Reservation reservation(nullptr, [this, bytes](void*) { reserved_ -= bytes; });
  size_t needed = resident_bytes() + reserved;
  if (needed > max_bytes_ && Trim()) needed = resident_bytes() + reserved;
  TAUT_RETURN_IF_ERROR(
      CheckCount("", needed, max_bytes_, "bytes of the server's memory", "max-memory"));
  return reservation;
}

}  // namespace taut::scheduler
