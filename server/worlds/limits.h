// What one server takes. docs/limits.md lists these with the solver's own.
#ifndef TAUT_SERVER_WORLDS_LIMITS_H_
#define TAUT_SERVER_WORLDS_LIMITS_H_

#include <cstddef>
#include <span>

#include "server/simulation/admission/world_limits.h"

namespace taut::worlds {

inline constexpr size_t kMaxWorlds = 1024;
inline constexpr size_t kDefaultQueuedRequests = 1024;
inline constexpr size_t kDefaultQueuedBytes = 256 << 20;
inline constexpr size_t kMaxRequestBytes = 64 << 20;
inline constexpr size_t kMaxStreamsPerWorld = 256;
inline constexpr size_t kMaxTicksPerRequest = 100'000;

// Those that an operator may set. LimitFlags says what each one is.
struct Limits : simulation::WorldLimits {
  size_t max_worlds = kMaxWorlds;
  size_t max_memory = 0;
  size_t max_request_bytes = kMaxRequestBytes;
  size_t max_queued_requests = kDefaultQueuedRequests;
  size_t max_queued_bytes = kDefaultQueuedBytes;
  size_t max_streams = kMaxStreamsPerWorld;
  size_t max_ticks = kMaxTicksPerRequest;
  size_t max_token_percent = 50;
  size_t max_idle_seconds = 60;
};

struct LimitFlag {
  const char* name;  // without its dashes: "max-worlds"
  size_t Limits::*value;
  size_t least, greatest;
  const char* help;
  bool is_bytes = false;
};

// One for each member of Limits.
std::span<const LimitFlag> LimitFlags();

inline constexpr size_t kMaxHoldBytes = 512;

inline constexpr size_t kMaxBatchesPerRequest = 1024;

// Readers never keep a world's writer out: this many steps and updates are admitted however full
// they have made its queue.
inline constexpr size_t kReservedWrites = 16;

}  // namespace taut::worlds

#endif  // TAUT_SERVER_WORLDS_LIMITS_H_
