#include "server/simulation/agenda.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/simulation/errors.h"

namespace taut::simulation {
namespace {

auto OrderOf(const KeptBatch& batch) { return std::tie(batch.source, batch.sequence); }

auto PlaceOf(const KeptBatch& batch, auto& stamped) {
  return std::ranges::lower_bound(stamped, OrderOf(batch), {},
                                  [](const KeptPtr& other) { return OrderOf(*other); });
}

void Append(const std::vector<KeptPtr>& batches, std::vector<KeptPtr>& list) {
  list.insert(list.end(), batches.begin(), batches.end());
}

absl::Status CheckWaiting(size_t count, const WorldLimits& limits) {
  return CheckCount("tick", count, limits.max_stamped_batches, "stamped batches waiting",
                    "max-stamped-batches");
}

absl::Status CheckTick(const Effort& effort, const WorldLimits& limits, size_t objects) {
  TAUT_TRY(effort.CheckTick(limits.max_commands));
  return CheckCount("tick", effort.Work(objects), limits.max_work,
                    "units of work stamped for one tick", "max-work");
}

}  // namespace

const Agenda::Entry& Agenda::At(uint64_t tick) const {
  static const Entry* const kEmpty = new Entry;
  const auto found = entries_.find(tick);
  return found == entries_.end() ? *kEmpty : found->second;
}

const KeptBatch* Agenda::FindTwin(const KeptBatch& stamped) const {
  const std::vector<KeptPtr>& others = At(stamped.tick).stamped;
  const auto place = PlaceOf(stamped, others);
  return place != others.end() && OrderOf(**place) == OrderOf(stamped) ? place->get() : nullptr;
}

bool Agenda::Has(const KeptBatch& stamped) const {
  const KeptBatch* twin = FindTwin(stamped);
  return twin != nullptr && twin->encoded == stamped.encoded;
}

std::vector<KeptPtr> Agenda::List(bool waiting_only) const {
  std::vector<KeptPtr> list;
  for (auto next = entries_.lower_bound(waiting_only ? now_ : 0); next != entries_.end(); ++next) {
    if (!waiting_only) Append(next->second.unstamped, list);
    Append(next->second.stamped, list);
  }
  return list;
}

absl::Status Agenda::CheckRoom(const KeptBatch& stamped) const {
  if (stamped.tick > now_ && stamped.tick - now_ > kMaxTicksAhead) {
    return Refuse("tick",
                  absl::StrCat("is ", stamped.tick, ", which is more than ", kMaxTicksAhead,
                               " after the world's, ", now_),
                  absl::StatusCode::kOutOfRange);
  }
  const KeptBatch* twin = FindTwin(stamped);
  const size_t added = twin == nullptr ? 1 : 0;
  TAUT_TRY(CheckCount("tick", At(stamped.tick).stamped.size() + added, kMaxStampedPerTick,
                      "stamped batches for one tick"));
  // A full queue still lets a batch be withdrawn.
  if (stamped.tick < now_ || (twin != nullptr && stamped.size() <= twin->size())) {
    return absl::OkStatus();
  }
  TAUT_TRY(CheckCount("tick", waiting_ + added, kMaxWaiting, "stamped batches waiting"));
  return CheckCount("tick", waiting_bytes_ + stamped.size() - (twin == nullptr ? 0 : twin->size()),
                    kMaxWaitingBytes, "bytes of stamped batches waiting");
}

absl::Status Agenda::CheckLimits(const KeptBatch& stamped, const WorldLimits& limits,
                                 size_t objects) const {
  const KeptBatch* twin = FindTwin(stamped);
  if (twin == nullptr && stamped.tick >= now_) TAUT_TRY(CheckWaiting(waiting_ + 1, limits));
  if (stamped.effort.commands == 0) return absl::OkStatus();
  Effort effort = At(stamped.tick).effort;
  effort += stamped.effort;
  if (twin != nullptr) effort -= twin->effort;
  return CheckTick(effort, limits, objects);
}

absl::Status Agenda::CheckLimits(const WorldLimits& limits, size_t objects) const {
  TAUT_TRY(CheckWaiting(waiting_, limits));
  for (const auto& [tick, entry] : entries_) TAUT_TRY(CheckTick(entry.effort, limits, objects));
  return absl::OkStatus();
}

Effort Agenda::EffortBetween(uint64_t from, uint64_t to) const {
  Effort effort;
  for (auto next = entries_.lower_bound(from); next != entries_.end() && next->first < to; ++next) {
    effort += next->second.effort;
  }
  return effort;
}

void Agenda::Add(KeptPtr batch) {
  Entry& entry = entries_[batch->tick];
  if (!batch->stamped()) return entry.unstamped.push_back(std::move(batch));
  const KeptBatch* twin = FindTwin(*batch);
  if (batch->tick >= now_) {
    Count(*batch, 1);
    if (twin != nullptr) Count(*twin, -1);
  }
  const auto place = PlaceOf(*batch, entry.stamped);
  entry.effort += batch->effort;
  if (twin != nullptr) {
    entry.effort -= twin->effort;
    *place = std::move(batch);
  } else {
    entry.stamped.insert(place, std::move(batch));
  }
}

void Agenda::Count(const KeptBatch& stamped, int sign) {
  waiting_ += sign;
  waiting_bytes_ += sign * stamped.size();
}

void Agenda::MoveTo(uint64_t now) {
  const auto end = entries_.lower_bound(std::max(now, now_));
  for (auto next = entries_.lower_bound(std::min(now, now_)); next != end; ++next) {
    for (const KeptPtr& batch : next->second.stamped) Count(*batch, now < now_ ? 1 : -1);
  }
  now_ = now;
}

void Agenda::ForgetBefore(uint64_t tick) {
  entries_.erase(entries_.begin(), entries_.lower_bound(tick));
}

std::vector<KeptPtr> Agenda::Rewind(uint64_t tick, bool keep_stamped) {
  MoveTo(tick);
  std::vector<KeptPtr> discarded;
  const auto first = entries_.lower_bound(tick);
  for (auto next = first; next != entries_.end(); ++next) {
    Append(std::exchange(next->second.unstamped, {}), discarded);
    if (!keep_stamped) Append(next->second.stamped, discarded);
  }
  if (!keep_stamped) {
    entries_.erase(first, entries_.end());
    waiting_ = waiting_bytes_ = 0;
  }
  return discarded;
}

}  // namespace taut::simulation
