#include "server/streams/feed.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

namespace taut::streams {
namespace {

// Parties with a margin, or with different pasts, may come to hold the same only later.
constexpr uint32_t kSnapshotsPerComparison = 64;

// How long the latest changes wait for a tick that is due, in case the world has slowed or stopped.
// The floor keeps the timer from waking anyone often while the world runs.
Time::duration Patience(double rate) {
  constexpr double kLeastSeconds = 0.2;
  const std::chrono::duration<double> seconds(std::max(2 / rate, kLeastSeconds));
  return std::chrono::round<Time::duration>(seconds);
}

}  // namespace

void Feed::Obey(const std::shared_ptr<Reader>& reader, const Request& request) {
  for (Party& party : parties_) {
    if (std::erase_if(party.readers, [&](const auto& each) { return each.lock() == reader; }) ==
        0) {
      continue;
    }
    View view = party.readers.empty() ? std::move(party.view) : party.view;
    view.Change(request);
    if (party.readers.empty()) {
      party = {std::move(view), {reader}};
    } else {
      parties_.push_back({std::move(view), {reader}});
    }
    return;
  }
  parties_.push_back({View(request, replica_), {reader}});
}

bool Feed::Serve(Time now, absl::FunctionRef<bool()> go_on) {
  while (next_ < parties_.size()) {
    if (Serve(next_++, now) && !go_on()) return false;
  }
  next_ = 0;
  Tidy(now);
  return true;
}

void Feed::Finish() {
  for (Party& party : std::exchange(parties_, {})) {
    if (!IsBehind(party)) continue;
    const ParcelPtr parcel = Pack(party.view.Advance(replica_));
    for (const auto& each : party.readers) {
      if (const auto reader = each.lock()) reader->Send(parcel);
    }
  }
}

Schedule Feed::schedule() const {
  Schedule schedule;
  for (const Party& party : parties_) {
    if (party.stalled) continue;
    const double rate = party.view.wish().rate;
    schedule.tick = std::min(schedule.tick, DueTick(party));
    if (rate == 0) continue;
    const Time time = party.served + Patience(rate);
    schedule.time = std::min(schedule.time.value_or(time), time);
    if (IsBehind(party)) schedule.unsent = std::min(schedule.unsent.value_or(time), time);
  }
  return schedule;
}

bool Feed::IsBehind(const Party& party) const {
  return party.view.has_request() || party.view.moment() != replica_.latest();
}

bool Feed::IsDue(const Party& party, Time now) const {
  if (!IsBehind(party)) return false;
  if (replica_.latest().tick >= DueTick(party)) return true;
  const Moment& moment = *party.view.moment();
  return moment.epoch != replica_.latest().epoch || replica_.news().IsFillingSince(moment.news) ||
         now >= party.served + Patience(party.view.wish().rate);
}

// Intervals count from tick 0, so that readers of one rate are due together.
uint64_t Feed::DueTick(const Party& party) const {
  const double rate = party.view.wish().rate;
  if (rate == 0 || party.view.has_request()) return 0;
  constexpr double kRounding = 1e-6;  // ticks
  const double interval = replica_.tick_rate() / rate;
  const uint64_t tick = party.view.moment()->tick;
  const double next = interval * (std::floor((tick + kRounding) / interval) + 1);
  return std::max<uint64_t>(tick + 1, std::ceil(next - kRounding));
}

// True if it made a snapshot.
bool Feed::Serve(size_t index, Time now) {
  Party& party = parties_[index];
  party.stalled = false;
  if (!IsDue(party, now)) return false;
  std::vector<std::shared_ptr<Reader>> ready;
  std::vector<std::weak_ptr<Reader>> stalled;
  for (const auto& each : party.readers) {
    std::shared_ptr<Reader> reader = each.lock();
    if (reader == nullptr) continue;
    if (reader->HasRoom()) {
      ready.push_back(std::move(reader));
    } else {
      stalled.push_back(each);
    }
  }
  party.stalled = ready.empty();
  if (party.stalled) return false;

  std::optional<Party> left_behind;
  if (!stalled.empty()) {
    left_behind = Party{party.view, std::move(stalled), party.served, /*stalled=*/true};
    party.readers.assign(ready.begin(), ready.end());
  }
  const ParcelPtr parcel = Pack(party.view.Advance(replica_));
  for (const auto& reader : ready) reader->Send(parcel);
  party.served = now;
  ++party.snapshots;
  // The second snapshot is the first that falls on the rate's own ticks.
  party.settled = party.snapshots > 2 && party.snapshots % kSnapshotsPerComparison != 0;
  if (left_behind) parties_.push_back(*std::move(left_behind));
  return true;
}

void Feed::Tidy(Time now) {
  Moment oldest = replica_.latest();
  for (Party& party : parties_) {
    std::erase_if(party.readers, [](const auto& reader) { return reader.expired(); });
    if (party.readers.empty()) continue;
    const std::optional<Moment>& moment = party.view.moment();
    if (moment && moment->revision < oldest.revision) oldest = *moment;
    if (party.stalled) party.snapshots = 0;
    if (std::exchange(party.settled, true) || party.stalled) continue;
    const auto twin = std::ranges::find_if(parties_, [&](const Party& other) {
      return &other != &party && !other.readers.empty() && other.view.Matches(party.view);
    });
    if (twin == parties_.end()) continue;
    twin->readers.insert(twin->readers.end(), party.readers.begin(), party.readers.end());
    party.readers.clear();
  }
  std::erase_if(parties_, [](const Party& party) { return party.readers.empty(); });
  replica_.Trim(oldest, now);
}

}  // namespace taut::streams
