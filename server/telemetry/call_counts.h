#ifndef TAUT_SERVER_TELEMETRY_CALL_COUNTS_H_
#define TAUT_SERVER_TELEMETRY_CALL_COUNTS_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace taut::telemetry {

inline constexpr size_t kStatusCodes = 17;

struct MethodCounts {
  std::atomic<uint64_t> open = 0;
  std::atomic<uint64_t> requests = 0;                       // messages taken
  std::array<std::atomic<uint64_t>, kStatusCodes> ended{};  // by absl::StatusCode
};

// By method. It gains no entry once calls come.
using CallCounts = std::map<std::string, MethodCounts>;

}  // namespace taut::telemetry

#endif  // TAUT_SERVER_TELEMETRY_CALL_COUNTS_H_
