#ifndef TAUT_SERVER_SCHEDULER_LIMITS_H_
#define TAUT_SERVER_SCHEDULER_LIMITS_H_

#include <chrono>

namespace taut::scheduler {

inline constexpr int kMaxThreads = 256;
// A turn that has lasted this long no longer counts against the threads.
inline constexpr std::chrono::milliseconds kLongTurn(25);
inline constexpr int kMaxOverflowThreads = 32;

// For each world.
inline constexpr int kMaxTicksBehind = 4;

}  // namespace taut::scheduler

#endif  // TAUT_SERVER_SCHEDULER_LIMITS_H_
