#include "server/scheduler/pacer.h"

#include <chrono>

#include "server/scheduler/limits.h"

namespace taut::scheduler {
namespace {

Time::duration Period(double tick_rate) {
  return std::chrono::round<Time::duration>(std::chrono::duration<double>(1 / tick_rate));
}

}  // namespace

void Pacer::Start(Time now, double tick_rate) {
  const Time::duration period = Period(tick_rate), step = period / kTickPhases;
  const Time::duration into_period = now.time_since_epoch() % period;
  const int64_t phase = (into_period + step - Time::duration(1)) / step;
  next_tick_ = now - into_period + period + (phase < kTickPhases ? phase * step : period);
}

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
