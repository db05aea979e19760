#ifndef TAUT_SERVER_SCHEDULER_LIMITS_H_
#define TAUT_SERVER_SCHEDULER_LIMITS_H_

#include <chrono>

namespace taut::scheduler {

inline constexpr int kMaxThreads = 256;
// A turn that has lasted this long no longer counts against the threads.
inline constexpr std::chrono::milliseconds kLongTurn(25);
// Nor does one that has lasted this long, against a brief task.
inline constexpr std::chrono::milliseconds kLongTurnForBrief(4);
inline constexpr std::chrono::microseconds kBriefTurn(250);
inline constexpr int kMaxOverflowThreads = 32;

// For each world.
inline constexpr int kMaxTicksBehind = 4;
// Worlds of one tick rate share this many moments in each period, and so the cost of waking up.
inline constexpr int kTickPhases = 8;

}  // namespace taut::scheduler

#endif  // TAUT_SERVER_SCHEDULER_LIMITS_H_
