// What this process may use of its machine.
#ifndef TAUT_SERVER_SCHEDULER_MACHINE_H_
#define TAUT_SERVER_SCHEDULER_MACHINE_H_

#include <cstddef>
#include <optional>
#include <string>

namespace taut::scheduler {

struct CgroupLimits {
  std::optional<double> cores;
  std::optional<size_t> memory_bytes;
};

// The tightest of this process's cgroup and those above it, of either version. /proc and /sys are
// under `root`.
CgroupLimits ReadCgroupLimits(const std::string& root = "");

// How many of `cores` to use. It rounds a quota down, since the kernel makes a process that has
// spent its quota stand still for tens of milliseconds.
int ThreadsWithin(const CgroupLimits& limits, int cores);

// The cgroup's limit or the machine's memory, whichever is less.
size_t UsableMemoryBytes();

}  // namespace taut::scheduler

#endif  // TAUT_SERVER_SCHEDULER_MACHINE_H_
