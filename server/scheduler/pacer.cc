#include "server/scheduler/pacer.h"

#include <chrono>

#include "server/scheduler/limits.h"

namespace taut::scheduler {
namespace {

Time::duration Period(double tick_rate) {
  return std::chrono::round<Time::duration>(std::chrono::duration<double>(1 / tick_rate));
}

}  // namespace

void Pacer::Start(Time now, double tick_rate) { next_tick_ = now + Period(tick_rate); }

void Pacer::FinishTick(Time now, double tick_rate) {
  const Time::duration period = Period(tick_rate);
  next_tick_ += period;
  if (now <= next_tick_) return;
  ++overruns_;
  const int64_t due = (now - next_tick_) / period + 1;
  if (due <= kMaxTicksBehind) return;
  skipped_ticks_ += due - kMaxTicksBehind;
  next_tick_ += (due - kMaxTicksBehind) * period;
}

}  // namespace taut::scheduler
