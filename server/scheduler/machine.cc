#include "server/scheduler/machine.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <vector>

#include "absl/strings/str_split.h"

namespace taut::scheduler {
namespace {

// Empty where a limit is "max" or -1, or the file is missing.
std::vector<int64_t> ReadPositiveNumbers(const std::string& path) {
  std::vector<int64_t> numbers;
  std::ifstream file(path);
  for (int64_t number = 0; file >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

template <typename Number>
void LowerLimit(std::optional<Number>& limit, Number other) {
  limit = std::min(limit.value_or(other), other);
}

void ReadDirectory(const std::string& path, CgroupLimits& limits) {
  std::vector<int64_t> cpu = ReadPositiveNumbers(path + "/cpu.max");
  for (const char* file : {"/cpu.cfs_quota_us", "/cpu.cfs_period_us"}) {
    for (const int64_t number : ReadPositiveNumbers(path + file)) cpu.push_back(number);
  }
  if (cpu.size() == 2) {
    LowerLimit(limits.cores, static_cast<double>(cpu[0]) / static_cast<double>(cpu[1]));
  }
  for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
    for (const int64_t bytes : ReadPositiveNumbers(path + file)) {
      LowerLimit(limits.memory_bytes, static_cast<size_t>(bytes));
    }
  }
}

}  // namespace

CgroupLimits ReadCgroupLimits(const std::string& root) {
  CgroupLimits limits;
  std::ifstream memberships(root + "/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // "id:controllers:path", where version 2 has no controllers.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::string mount = root + "/sys/fs/cgroup/" + fields[1];
    // A container may see only its own group, at the top, whatever the path says.
    for (std::string path = fields[2];; path.resize(path.rfind('/'))) {
      ReadDirectory(mount + path, limits);
      if (path.find('/') == std::string::npos) break;
    }
  }
  return limits;
}

int ThreadsWithin(const CgroupLimits& limits, int cores) {
  return static_cast<int>(std::clamp<double>(limits.cores.value_or(cores), 1, cores));
}

size_t UsableMemoryBytes() {
  const size_t machine = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min(machine, ReadCgroupLimits().memory_bytes.value_or(machine));
}

}  // namespace taut::scheduler
