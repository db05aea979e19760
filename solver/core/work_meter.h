// Every loop whose length the input decides reports its work here, and may be stopped by the call.
// That is an exception, since a flag would have every later stage cope with a half-made tick. The
// world and its scratch space are then thrown away, but scratch that a thread keeps must survive.
#ifndef TAUT_SOLVER_CORE_WORK_METER_H_
#define TAUT_SOLVER_CORE_WORK_METER_H_

#include <cstddef>

#include "absl/functional/function_ref.h"

namespace taut {

// In the units of Progress::work.
inline constexpr size_t kWorkOfATriangle = 4;
inline constexpr size_t kWorkOfAConvexPair = 16;
// What later stages take for one: its lanes or its reports, and its copy in a checkpoint.
inline constexpr size_t kBytesOfAPair = 128, kBytesOfAManifold = 512, kBytesOfAnEvent = 512;

class WorkMeter;

// What a thread has yet to add to the meter that its job shares.
struct LocalWork {
  static constexpr size_t kMost = 1 << 13;

  WorkMeter* meter = nullptr;
  size_t work = 0, bytes = 0;
};
extern constinit thread_local LocalWork local_work;

void FlushLocalWork();

inline void SpendWork(size_t work) {
  local_work.work += work;
  if (local_work.work >= LocalWork::kMost) [[unlikely]]
    FlushLocalWork();
}

// It counts as work too, so that checks come as memory grows.
inline void SpendMemory(size_t bytes) {
  local_work.bytes += bytes;
  SpendWork(bytes / 64);
}

// Counts a task of a parallel loop on the meter of the thread that began the loop, if that has one.
void RunOnMeter(WorkMeter* meter, absl::FunctionRef<void()> task);

}  // namespace taut

#endif  // TAUT_SOLVER_CORE_WORK_METER_H_
