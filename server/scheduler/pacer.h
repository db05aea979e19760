#ifndef TAUT_SERVER_SCHEDULER_PACER_H_
#define TAUT_SERVER_SCHEDULER_PACER_H_

#include <cstdint>

#include "server/base/clock.h"

namespace taut::scheduler {

// Says when a real-time world's ticks are due. It is told the time, and reads no clock.
class Pacer {
 public:
  // The next tick is due at the first of its kTickPhases from one period after `now`. Time before
  // that is never made up.
  void Start(Time now, double tick_rate);
  // Counts the tick that was due as done. Ticks keep to their grid, so a late one is followed by
  // others back to back; but those more than kMaxTicksBehind behind are given up.
  void FinishTick(Time now, double tick_rate);

  Time next_tick() const { return next_tick_; }
  uint64_t overruns() const { return overruns_; }
  uint64_t skipped_ticks() const { return skipped_ticks_; }

 private:
  Time next_tick_;
  uint64_t overruns_ = 0;
  uint64_t skipped_ticks_ = 0;
};

}  // namespace taut::scheduler

#endif  // TAUT_SERVER_SCHEDULER_PACER_H_
