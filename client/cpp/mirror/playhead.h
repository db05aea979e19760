#ifndef TAUT_CLIENT_CPP_MIRROR_PLAYHEAD_H_
#define TAUT_CLIENT_CPP_MIRROR_PLAYHEAD_H_

#include <algorithm>
#include <cstdint>

namespace taut::client {

// The tick to draw: one that runs smoothly, a little behind snapshots that come unevenly. Times are
// in seconds, from any origin.
class Playhead {
 public:
  // `fresh` says that earlier ticks no longer count, as after a rewind.
  void OnSnapshot(uint64_t tick, double tick_rate, double arrival, bool fresh) {
    // An edit says nothing of how the world's time runs.
    if (fresh || tick != latest_) arrival_ = arrival;
    if (fresh) tick_ = tick;
    starved_ = starved_ || fresh;
    latest_ = tick;
    tick_rate_ = tick_rate;
  }

  // It never passes the latest snapshot, and goes back only after a fresh one.
  void Advance(double now, double delay) {
    const double elapsed = std::max(0.0, now - moved_);
    const double wanted = latest_ + (now - arrival_ - delay) * tick_rate_;
    const double steady = tick_ + elapsed * tick_rate_;
    const double seconds_behind = (wanted - steady) / tick_rate_;
    const double speedup = std::clamp(seconds_behind / kEasingSeconds, -kMaxSpeedup, kMaxSpeedup);
    double next = steady + speedup * elapsed * tick_rate_;
    // Having run out of snapshots, it waits there until it has its whole delay in hand again.
    if (starved_ || seconds_behind > kJumpSeconds) next = wanted;
    starved_ = next >= latest_ || (starved_ && next <= tick_);
    tick_ = std::min<double>(std::max(tick_, next), latest_);
    moved_ = now;
  }

  double tick() const { return tick_; }

 private:
  static constexpr double kEasingSeconds = 0.5;
  static constexpr double kMaxSpeedup = 0.1;  // the share by which it runs fast or slow
  static constexpr double kJumpSeconds = 0.5;

  uint64_t latest_ = 0;
  double tick_rate_ = 1;
  double arrival_ = 0;
  double tick_ = 0;
  bool starved_ = true;
  double moved_ = 0;
};

}  // namespace taut::client

#endif  // TAUT_CLIENT_CPP_MIRROR_PLAYHEAD_H_
