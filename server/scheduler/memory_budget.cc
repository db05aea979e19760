#include "server/scheduler/memory_budget.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>

#include <algorithm>
#include "server/base/errors.h"
#include "server/scheduler/machine.h"

namespace taut::scheduler {

namespace {

constexpr size_t kMinAccountedBytes = 16 << 10;  // of a reader's buffer
constexpr std::chrono::seconds kStallTime(1);
// Readers may hold this fraction of the limit however short memory is, so that a server that is
// full of worlds still serves them.
constexpr size_t kReadersShare = 8;
// Trimming takes at most this fraction of the time, on average over kTrimCredit.
constexpr int kTrimBackoff = 10;
constexpr std::chrono::seconds kTrimCredit(5);

absl::Status Evicted() {
  return absl::ResourceExhaustedError(
      "the server has no memory for what this reader has not read (--max-memory)");
}

size_t TotalBytes(const auto& buffers) {
  size_t total = 0;
  for (const auto& [buffer, usage] : buffers) total += usage.bytes;
  return total;
}

}  // namespace

MemoryBudget::MemoryBudget(size_t max_bytes)
    : max_bytes_(max_bytes != 0 ? max_bytes : UsableMemoryBytes() / 5 * 4),
      statm_(open("/proc/self/statm", O_RDONLY | O_CLOEXEC)) {
  // Each of glibc's arenas keeps up to 64 MiB of free memory at its top, where malloc_trim does not
  // reach. Under a small limit that would be most of it.
  constexpr size_t kGlibcMaxBytes = 64 << 20;
  const size_t kept = std::max<size_t>(max_bytes_ / 128, 1 << 20);
  if (kept >= kGlibcMaxBytes) return;
  mallopt(M_TRIM_THRESHOLD, kept);
  mallopt(M_MMAP_THRESHOLD, kept / 2);
}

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

absl::StatusOr<simulation::Reservation> MemoryBudget::Reserve(size_t bytes) {
  reserved_ += bytes;
  simulation::Reservation reservation(nullptr, [this, bytes](void*) { reserved_ -= bytes; });
  TAUT_RETURN_IF_ERROR(
      CheckCount("", Reclaim(), max_bytes_, "bytes of the server's memory", "max-memory"));
  return reservation;
}

void MemoryBudget::Account(const std::shared_ptr<ReaderBuffer>& buffer, size_t headroom_bytes) {
  const size_t bytes = buffer->usage().bytes;
  if (bytes < kMinAccountedBytes) return;
  {
    const std::lock_guard lock(buffers_mutex_);
    buffers_.insert(buffer);
    if (buffers_.size() > next_prune_) {
      std::erase_if(buffers_, [](const auto& weak) { return weak.expired(); });
      next_prune_ = 2 * buffers_.size();
    }
  }
  if (Reclaim(headroom_bytes) <= max_bytes_) return;
  const Buffers buffers = ListBuffers();
  const size_t total = TotalBytes(buffers);
  // The average itself would not do as the bar: after one buffer that is slightly larger, any
  // number of equal ones would all be below it.
  const bool is_small = 2 * bytes * buffers.size() < total;
  if (total > bytes + max_bytes_ / kReadersShare && !is_small) buffer->Evict(Evicted());
}

size_t MemoryBudget::Reclaim(size_t headroom_bytes) {
  const auto needed = [&] { return resident_bytes() + reserved_ + headroom_bytes; };
  if (const size_t bytes = needed(); bytes <= max_bytes_) return bytes;
  Trim();
  const size_t bytes = needed();
  if (bytes <= max_bytes_) return bytes;

  Buffers stalled = ListBuffers();
  std::erase_if(stalled, [now = Now()](const auto& each) {
    return now < each.second.waiting_since + kStallTime;
  });
  // Nobody is evicted for a gain that would not matter.
  if (TotalBytes(stalled) < std::min(bytes - max_bytes_, max_bytes_ / kReadersShare)) return bytes;
  std::ranges::sort(stalled, std::greater(), [](const auto& each) { return each.second.bytes; });
  size_t freed = 0;
  for (const auto& [buffer, usage] : stalled) {
    if (freed >= bytes - max_bytes_) break;
    buffer->Evict(Evicted());
    freed += usage.bytes - std::min(usage.bytes, buffer->usage().bytes);
  }
  if (freed > 0) Trim();
  return needed();
}

// Freed memory stays resident until the allocator is told to give it back. A caller waits for a
// trim that is under way, since it would otherwise be refused for that memory.
void MemoryBudget::Trim() {
  const std::lock_guard lock(trim_mutex_);
  const Time start = Now();
  if (start < next_trim_) return;
  malloc_trim(0);
  next_trim_ = std::max<Time>(next_trim_, start - kTrimCredit) + kTrimBackoff * (Now() - start);
}

MemoryBudget::Buffers MemoryBudget::ListBuffers() {
  Buffers buffers;
  {
    const std::lock_guard lock(buffers_mutex_);
    for (const auto& weak : buffers_) {
      if (auto buffer = weak.lock()) buffers.emplace_back(std::move(buffer), ReaderBuffer::Usage());
    }
  }
  for (auto& [buffer, usage] : buffers) usage = buffer->usage();
  std::erase_if(buffers, [](const auto& each) { return each.second.bytes == 0; });
  return buffers;
}

}  // namespace taut::scheduler
