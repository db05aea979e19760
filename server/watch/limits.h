// What a snapshot stream takes and keeps. docs/streams.md lists these.
#ifndef TAUT_SERVER_WATCH_LIMITS_H_
#define TAUT_SERVER_WATCH_LIMITS_H_

#include <chrono>
#include <cstddef>

namespace taut::watch {

// In a request.
inline constexpr double kMinRate = 0.1, kMaxRate = 1000;          // Hz
inline constexpr double kMinPrecision = 1e-6, kMaxPrecision = 1;  // m

// What a world remembers for readers that are behind or away.
inline constexpr std::chrono::seconds kResumeWindow(60);
inline constexpr size_t kMaxCursors = 1 << 14;
inline constexpr size_t kMaxKeptEvents = 1 << 16;
inline constexpr size_t kMaxKeptRemovals = 1 << 18;  // each of bodies, constraints and groups

// Encoded for one reader. Later ticks are merged once either is reached.
inline constexpr size_t kMaxWaitingSnapshots = 5;
inline constexpr size_t kMaxWaitingBytes = 4 << 20;

// States, ids and events in one message: under 2 MiB in all.
inline constexpr size_t kMaxItemsPerMessage = 1 << 13;
inline constexpr size_t kMaxBytesPerMovingBody = 16;

// For each step stream that has fallen behind, besides kMaxKeptEvents.
inline constexpr size_t kMaxUnmergedReports = 4;
inline constexpr size_t kMaxWaitingRemovals = 1 << 20;  // each of bodies, constraints and groups

// A world admits this many step streams however many watches it has, so that its writer has room.
inline constexpr size_t kReservedStepStreams = 4;

inline constexpr size_t kReplicaBytesPerBody = 200;  // an estimate

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_LIMITS_H_
