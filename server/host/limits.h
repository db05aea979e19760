// What one server takes. docs/limits.md lists these with the solver's own.
#ifndef TAUT_SERVER_HOST_LIMITS_H_
#define TAUT_SERVER_HOST_LIMITS_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

#include "server/simulation/admission/world_limits.h"

namespace taut::host {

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

inline constexpr int kMaxThreads = 256;
// A turn that has lasted this long no longer counts against the threads.
inline constexpr std::chrono::milliseconds kLongTurn(25);
inline constexpr int kMaxSpareThreads = 32;
inline constexpr size_t kMaxHoldBytes = 512;
inline constexpr size_t kMaxWorldNameBytes = 63;

inline constexpr size_t kMaxBatchesPerRequest = 1024;

// Shapes, whose complexity is as simulation::ComplexityOf counts it.
inline constexpr size_t kBytesPerComplexity = 4;
inline constexpr size_t kMaxUploadBytes = 256 << 20;
inline constexpr size_t kMaxUnpreparedBytes = 512 << 20;  // in all uploads and requests
inline constexpr size_t kMaxUnusedUploadBytes = 512 << 20;
inline constexpr std::chrono::minutes kUploadLifetime(10);  // once no world uses it
inline constexpr size_t kMaxImmediateComplexity = 1 << 12;  // a millisecond or so
inline constexpr size_t kMaxQuickComplexity = 1 << 18;

// For each world.
inline constexpr int kMaxTicksBehind = 4;

// With a data directory. docs/durability.md explains these.
inline constexpr size_t kJournalWriters = 8;
inline constexpr uint64_t kTicksPerCheckpoint = 600;
inline constexpr size_t kBytesPerCheckpoint = 8 << 20;  // of entries
inline constexpr size_t kMaxJournalBacklogBytes = 32 << 20;
inline constexpr std::chrono::milliseconds kMaxCommitDelay(50);  // when no reply waits
inline constexpr std::chrono::milliseconds kMinRetryDelay(250);

// For each step stream that has fallen behind.
inline constexpr size_t kMaxUnmergedFrames = 4;
inline constexpr size_t kMaxWaitingEvents = 1 << 16;
inline constexpr size_t kMaxWaitingRemovals = 1 << 20;  // each of bodies, constraints and groups

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_LIMITS_H_
