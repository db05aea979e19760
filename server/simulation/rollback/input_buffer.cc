#include "server/simulation/rollback/input_buffer.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "taut/assert.h"

namespace taut::simulation {
namespace {

auto OrderOf(const BufferedBatch& batch) { return std::tie(batch.source, batch.sequence); }

auto LowerBound(const BufferedBatch& batch, auto& stamped) {
  return std::ranges::lower_bound(stamped, OrderOf(batch), {},
                                  [](const BatchPtr& other) { return OrderOf(*other); });
}

void Append(const std::vector<BatchPtr>& batches, std::vector<BatchPtr>& list) {
  list.insert(list.end(), batches.begin(), batches.end());
}

absl::Status CheckWaiting(size_t count, const WorldLimits& limits) {
  return CheckCount("tick", count, limits.max_stamped_batches, "stamped batches waiting",
                    "max-stamped-batches");
}

absl::Status CheckTick(const BatchCost& cost, const WorldLimits& limits, size_t objects) {
  TAUT_RETURN_IF_ERROR(cost.CheckTick(limits.max_commands));
  return CheckCount("tick", cost.Work(objects), limits.max_work,
                    "units of work stamped for one tick", "max-work");
}

}  // namespace

const InputBuffer::TickInputs& InputBuffer::At(uint64_t tick) const {
  static const TickInputs* const kEmpty = new TickInputs;
  const auto found = ticks_.find(tick);
  return found == ticks_.end() ? *kEmpty : found->second;
}

BatchPtr InputBuffer::FindSameStamp(const BufferedBatch& stamped) const {
  const std::vector<BatchPtr>& others = At(stamped.tick).stamped;
  const auto place = LowerBound(stamped, others);
  return place != others.end() && OrderOf(**place) == OrderOf(stamped) ? *place : nullptr;
}

bool InputBuffer::Has(const BufferedBatch& stamped) const {
  const BatchPtr existing = FindSameStamp(stamped);
  return existing != nullptr && existing->encoded == stamped.encoded;
}

std::vector<BatchPtr> InputBuffer::List(bool waiting_only) const {
  std::vector<BatchPtr> list;
  for (auto next = ticks_.lower_bound(waiting_only ? now_ : 0); next != ticks_.end(); ++next) {
    if (!waiting_only) Append(next->second.unstamped, list);
    Append(next->second.stamped, list);
  }
  return list;
}

absl::Status InputBuffer::CheckRoom(const BufferedBatch& stamped) const {
  if (stamped.tick > now_ && stamped.tick - now_ > kMaxTicksAhead) {
    return FieldError("tick",
                      absl::StrCat("is ", stamped.tick, ", which is more than ", kMaxTicksAhead,
                                   " after the world's, ", now_),
                      absl::StatusCode::kOutOfRange);
  }
  const BatchPtr existing = FindSameStamp(stamped);
  const size_t added = existing == nullptr ? 1 : 0;
  TAUT_RETURN_IF_ERROR(CheckCount("tick", At(stamped.tick).stamped.size() + added,
                                  kMaxStampedPerTick, "stamped batches for one tick"));
  // A full queue still lets a batch be withdrawn.
  if (stamped.tick < now_ || (existing != nullptr && stamped.size() <= existing->size())) {
    return absl::OkStatus();
  }
  TAUT_RETURN_IF_ERROR(
      CheckCount("tick", waiting_ + added, kMaxWaiting, "stamped batches waiting"));
  return CheckCount("tick",
                    waiting_bytes_ + stamped.size() - (existing == nullptr ? 0 : existing->size()),
                    kMaxWaitingBytes, "bytes of stamped batches waiting");
}

absl::Status InputBuffer::CheckLimits(const BufferedBatch& stamped, const WorldLimits& limits,
                                      size_t objects) const {
  const BatchPtr existing = FindSameStamp(stamped);
  if (existing == nullptr && stamped.tick >= now_)
    TAUT_RETURN_IF_ERROR(CheckWaiting(waiting_ + 1, limits));
  if (stamped.cost.commands == 0) return absl::OkStatus();
  BatchCost cost = At(stamped.tick).cost;
  cost += stamped.cost;
  if (existing != nullptr) cost -= existing->cost;
  return CheckTick(cost, limits, objects);
}

absl::Status InputBuffer::CheckLimits(const WorldLimits& limits, size_t objects) const {
  TAUT_RETURN_IF_ERROR(CheckWaiting(waiting_, limits));
  for (const auto& [tick, inputs] : ticks_)
    TAUT_RETURN_IF_ERROR(CheckTick(inputs.cost, limits, objects));
  return absl::OkStatus();
}

BatchCost InputBuffer::CostBetween(uint64_t from, uint64_t to) const {
  BatchCost cost;
  for (auto next = ticks_.lower_bound(from); next != ticks_.end() && next->first < to; ++next) {
    cost += next->second.cost;
  }
  return cost;
}

void InputBuffer::Add(BatchPtr batch) {
  TickInputs& inputs = ticks_[batch->tick];
  TAUT_ASSERT(batch->stamped() || batch->tick <= now_);
  if (!batch->stamped()) return inputs.unstamped.push_back(std::move(batch));
  const BatchPtr existing = FindSameStamp(*batch);
  if (batch->tick >= now_) {
    Count(*batch, 1);
    if (existing != nullptr) Count(*existing, -1);
  }
  const auto place = LowerBound(*batch, inputs.stamped);
  inputs.cost += batch->cost;
  if (existing != nullptr) {
    inputs.cost -= existing->cost;
    *place = std::move(batch);
  } else {
    inputs.stamped.insert(place, std::move(batch));
  }
}

void InputBuffer::Count(const BufferedBatch& stamped, int sign) {
  TAUT_ASSERT(stamped.stamped());
  TAUT_ASSERT(sign > 0 || (waiting_ > 0 && waiting_bytes_ >= stamped.size()));
  waiting_ += sign;
  waiting_bytes_ += sign * stamped.size();
}

void InputBuffer::MoveTo(uint64_t now) {
  const auto end = ticks_.lower_bound(std::max(now, now_));
  for (auto next = ticks_.lower_bound(std::min(now, now_)); next != end; ++next) {
    for (const BatchPtr& batch : next->second.stamped) Count(*batch, now < now_ ? 1 : -1);
  }
  now_ = now;
  TAUT_ASSERT(IsConsistent());
}

bool InputBuffer::IsConsistent() const {
  size_t count = 0, bytes = 0;
  for (auto next = ticks_.lower_bound(now_); next != ticks_.end(); ++next) {
    const std::vector<BatchPtr>& stamped = next->second.stamped;
    if (!std::ranges::is_sorted(stamped, {}, [](const BatchPtr& batch) { return OrderOf(*batch); }))
      return false;
    count += stamped.size();
    for (const BatchPtr& batch : stamped) bytes += batch->size();
  }
  return count == waiting_ && bytes == waiting_bytes_;
}

void InputBuffer::ForgetBefore(uint64_t tick) {
  TAUT_ASSERT(tick <= now_);
  ticks_.erase(ticks_.begin(), ticks_.lower_bound(tick));
}

std::vector<BatchPtr> InputBuffer::Rewind(uint64_t tick, bool keep_stamped) {
  MoveTo(tick);
  std::vector<BatchPtr> discarded;
  const auto first = ticks_.lower_bound(tick);
  for (auto next = first; next != ticks_.end(); ++next) {
    Append(std::exchange(next->second.unstamped, {}), discarded);
    if (!keep_stamped) Append(next->second.stamped, discarded);
  }
  if (!keep_stamped) {
    ticks_.erase(first, ticks_.end());
    waiting_ = waiting_bytes_ = 0;
  }
  return discarded;
}

}  // namespace taut::simulation
