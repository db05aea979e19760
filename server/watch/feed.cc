#include "server/watch/feed.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

namespace taut::watch {
namespace {

// Two groups can come to know the same bodies later, so they are compared now and then for merging.
constexpr uint32_t kSnapshotsPerComparison = 64;

// How long the latest changes wait for a tick that is due, in case the world has slowed or stopped.
// The floor keeps the timer from waking anyone often while the world runs.
Time::duration FlushDelay(double rate) {
  constexpr double kMinSeconds = 0.2;
  const std::chrono::duration<double> seconds(std::max(2 / rate, kMinSeconds));
  return std::chrono::round<Time::duration>(seconds);
}

}  // namespace

void Feed::HandleRequest(const std::shared_ptr<Sink>& reader, const Request& request) {
  for (SinkGroup& group : groups_) {
    if (std::erase_if(group.readers, [&](const auto& each) { return each.lock() == reader; }) ==
        0) {
      continue;
    }
    View view = group.readers.empty() ? std::move(group.view) : group.view;
    view.Change(request);
    if (group.readers.empty()) {
      group = {std::move(view), {reader}};
    } else {
      groups_.push_back({std::move(view), {reader}});
    }
    return;
  }
  groups_.push_back({View(request, replica_), {reader}});
}

bool Feed::Serve(Time now, absl::FunctionRef<bool()> go_on) {
  while (next_ < groups_.size()) {
    if (Serve(next_++, now) && !go_on()) return false;
  }
  next_ = 0;
  Compact(now);
  return true;
}

void Feed::Finish() {
  for (SinkGroup& group : std::exchange(groups_, {})) {
    if (!IsBehind(group)) continue;
    const EncodedSnapshotPtr encoded = EncodeSnapshot(group.view.Advance(replica_));
    for (const auto& each : group.readers) {
      if (const auto reader = each.lock()) reader->Send(encoded);
    }
  }
}

Schedule Feed::schedule() const {
  Schedule schedule;
  for (const SinkGroup& group : groups_) {
    if (group.stalled) continue;
    const double rate = group.view.options().rate;
    schedule.tick = std::min(schedule.tick, DueTick(group));
    if (rate == 0) continue;
    const Time time = group.served + FlushDelay(rate);
    schedule.time = std::min(schedule.time.value_or(time), time);
    if (IsBehind(group)) schedule.unsent = std::min(schedule.unsent.value_or(time), time);
  }
  return schedule;
}

bool Feed::IsBehind(const SinkGroup& group) const {
  return group.view.has_request() || group.view.cursor() != replica_.latest();
}

bool Feed::IsDue(const SinkGroup& group, Time now) const {
  if (!IsBehind(group)) return false;
  if (replica_.latest().tick >= DueTick(group)) return true;
  const Cursor& cursor = *group.view.cursor();
  return cursor.epoch != replica_.latest().epoch ||
         replica_.event_log().IsFillingSince(cursor.event_offset) ||
         now >= group.served + FlushDelay(group.view.options().rate);
}

// Intervals count from tick 0, so that readers of one rate are due together.
uint64_t Feed::DueTick(const SinkGroup& group) const {
  const double rate = group.view.options().rate;
  if (rate == 0 || group.view.has_request()) return 0;
  constexpr double kRounding = 1e-6;  // ticks
  const double interval = replica_.tick_rate() / rate;
  const uint64_t tick = group.view.cursor()->tick;
  const double next = interval * (std::floor((tick + kRounding) / interval) + 1);
  return std::max<uint64_t>(tick + 1, std::ceil(next - kRounding));
}

// True if it made a snapshot.
bool Feed::Serve(size_t index, Time now) {
  SinkGroup& group = groups_[index];
  group.stalled = false;
  if (!IsDue(group, now)) return false;
  std::vector<std::shared_ptr<Sink>> ready;
  std::vector<std::weak_ptr<Sink>> stalled;
  for (const auto& each : group.readers) {
    std::shared_ptr<Sink> reader = each.lock();
    if (reader == nullptr || reader->closed()) continue;
    if (reader->HasRoom()) {
      ready.push_back(std::move(reader));
    } else {
      stalled.push_back(each);
    }
  }
  group.stalled = ready.empty();
  if (group.stalled) return false;

  std::optional<SinkGroup> left_behind;
  if (!stalled.empty()) {
    left_behind = SinkGroup{group.view, std::move(stalled), group.served, /*stalled=*/true};
    group.readers.assign(ready.begin(), ready.end());
  }
  const EncodedSnapshotPtr encoded = EncodeSnapshot(group.view.Advance(replica_));
  for (const auto& reader : ready) reader->Send(encoded);
  group.served = now;
  // A round can be long, so the ids of a group whose readers were all evicted go at once.
  if (std::ranges::all_of(ready, &Sink::closed)) group.view.ForgetIds();
  ++group.snapshots;
  // The second snapshot is the first that falls on the rate's own ticks.
  group.settled = group.snapshots > 2 && group.snapshots % kSnapshotsPerComparison != 0;
  if (left_behind) groups_.push_back(*std::move(left_behind));
  return true;
}

void Feed::Compact(Time now) {
  Cursor oldest = replica_.latest();
  for (SinkGroup& group : groups_) {
    std::erase_if(group.readers, [](const auto& weak) {
      const auto reader = weak.lock();
      return reader == nullptr || reader->closed();
    });
    if (group.readers.empty()) continue;
    const std::optional<Cursor>& cursor = group.view.cursor();
    if (cursor && cursor->revision < oldest.revision) oldest = *cursor;
    if (group.stalled) group.snapshots = 0;
    if (std::exchange(group.settled, true) || group.stalled) continue;
    const auto twin = std::ranges::find_if(groups_, [&](const SinkGroup& other) {
      return &other != &group && !other.readers.empty() && other.view.Matches(group.view);
    });
    if (twin == groups_.end()) continue;
    twin->readers.insert(twin->readers.end(), group.readers.begin(), group.readers.end());
    group.readers.clear();
  }
  std::erase_if(groups_, [](const SinkGroup& group) { return group.readers.empty(); });
  replica_.Trim(oldest, now);
}

}  // namespace taut::watch
