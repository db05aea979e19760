#include "server/host/broadcast.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>

#include "server/host/watcher.h"
#include "server/streams/limits.h"

namespace taut::host {
namespace {

struct InboxLevel {
  size_t updates, size;
};
// At either figure of the first, the courier is woken though nothing is due. At either of the
// second it is behind, and the world's task merges updates to keep memory bounded.
constexpr InboxLevel kWorthWaking = {8, 1 << 14}, kFull = {32, 1 << 18};
constexpr size_t kLeastUnmergedUpdates = 4;

// After this the courier turns to other worlds.
constexpr std::chrono::milliseconds kTurn(2);

}  // namespace

Broadcast::Broadcast(const simulation::Simulation& simulation, TaskThread& courier)
    : courier_(courier), version_(simulation.version()) {
  inbox_.push_back(observer_.Whole(simulation));
  inbox_size_ = inbox_.back().size();
  tick_rate_ = inbox_.back().tick_rate;
}

bool Broadcast::Add(const std::shared_ptr<Watcher>& watcher,
                    const simulation::Simulation& simulation) {
  streams::RollCall roll_call = streams::CallRoll(simulation);
  const std::lock_guard lock(mutex_);
  if (closed_) return false;
  watcher->Attach(weak_from_this());
  std::erase_if(watchers_, [](const auto& each) { return each.expired(); });
  std::erase_if(callers_, [](const Caller& each) { return each.watcher.expired(); });
  watchers_.push_back(watcher);
  callers_.push_back({watcher, version_.revision(), std::move(roll_call)});
  CallCourier();
  return true;
}

bool Broadcast::Publish(const simulation::Simulation& simulation,
                        std::shared_ptr<const simulation::Report> report) {
  std::unique_lock lock(mutex_);
  if (closed_) return false;
  std::optional<streams::Update> latest;
  if (inbox_.size() >= kFull.updates ||
      (inbox_size_ >= kFull.size && inbox_.size() >= kLeastUnmergedUpdates)) {
    latest = std::move(inbox_.back());
    inbox_.pop_back();
    inbox_size_ -= latest->size();
  }
  lock.unlock();
  streams::Update update = latest ? observer_.Extend(simulation, *latest, *report)
                                  : observer_.Next(simulation, std::move(report));
  lock.lock();
  const bool is_due = update.version.tick() >= schedule_.tick ||
                      update.version.epoch() != version_.epoch() || update.tick_rate != tick_rate_;
  version_ = update.version;
  tick_rate_ = update.tick_rate;
  if (is_due && !due_tick_) due_tick_ = version_.tick();
  inbox_size_ += update.size();
  inbox_.push_back(std::move(update));
  if (is_due || latest || inbox_.size() >= kWorthWaking.updates ||
      inbox_size_ >= kWorthWaking.size) {
    CallCourier();
  } else if (schedule_.time) {
    SetAlarm(*schedule_.time);
  }
  return true;
}

void Broadcast::End(absl::Status status) {
  const std::lock_guard lock(mutex_);
  if (!end_) end_ = std::move(status);
  CallCourier();
}

void Broadcast::Hear(std::weak_ptr<Watcher> with_request) {
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  callers_.push_back({std::move(with_request), version_.revision()});
  CallCourier();
}

void Broadcast::Wake() {
  const std::lock_guard lock(mutex_);
  CallCourier();
}

size_t Broadcast::CountWatchers() {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(watchers_, [](const auto& each) { return !each.expired(); });
}

uint64_t Broadcast::Lag() {
  std::unique_lock lock(mutex_);
  const uint64_t tick = version_.tick();
  const uint64_t unserved =
      due_tick_ && !inbox_.empty() ? std::max(*due_tick_, inbox_.front().version.tick()) : tick;
  lock.unlock();
  uint64_t oldest = tick;
  for (const auto& watcher : Watchers()) {
    oldest = std::min({oldest, unserved, watcher->waiting_tick().value_or(tick)});
  }
  return tick - oldest;
}

// Needs `mutex_`.
void Broadcast::CallCourier() {
  woken_ = true;
  if (closed_ || std::exchange(courier_called_, true)) return;
  courier_.RunSoon([self = shared_from_this()] { self->Run(); });
}

// Needs `mutex_`.
void Broadcast::SetAlarm(Time time) {
  if (alarm_ && *alarm_ <= time) return;
  alarm_ = time;
  courier_.RunAt(time, [weak = weak_from_this(), time] {
    const auto self = weak.lock();
    if (self == nullptr) return;
    const std::lock_guard lock(self->mutex_);
    if (self->alarm_ != time) return;
    self->alarm_.reset();
    self->CallCourier();
  });
}

// The last owner of a watcher takes `mutex_`, so none may be dropped under it.
std::vector<std::shared_ptr<Watcher>> Broadcast::Watchers() {
  std::vector<std::shared_ptr<Watcher>> present;
  const std::lock_guard lock(mutex_);
  for (const auto& each : watchers_) {
    if (auto watcher = each.lock()) present.push_back(std::move(watcher));
  }
  return present;
}

void Broadcast::Run() {
  const Time end_of_turn = Now() + kTurn;
  const auto has_time = [&] { return Now() < end_of_turn; };
  do {
    if (!mid_round_) {
      TakeUpdate();
      TakeRequests();
    }
    mid_round_ = !feed_->Serve(Now(), has_time);
    if (!mid_round_ && Rest()) return;
  } while (has_time());
  courier_.RunSoon([self = shared_from_this()] { self->Run(); });
}

void Broadcast::TakeUpdate() {
  std::unique_lock lock(mutex_);
  woken_ = false;
  if (inbox_.empty()) return;
  const streams::Update update = std::move(inbox_.front());
  inbox_.pop_front();
  inbox_size_ -= update.size();
  if (inbox_.empty()) due_tick_.reset();
  lock.unlock();
  feed_->Apply(update, Now());
}

void Broadcast::TakeRequests() {
  std::unique_lock lock(mutex_);
  const auto waiting = std::ranges::find_if(
      callers_, [&](const Caller& caller) { return caller.revision > feed_->revision(); });
  const std::vector<Caller> callers(std::make_move_iterator(callers_.begin()),
                                    std::make_move_iterator(waiting));
  callers_.erase(callers_.begin(), waiting);
  lock.unlock();

  for (const Caller& caller : callers) {
    const auto watcher = caller.watcher.lock();
    if (watcher == nullptr) continue;
    if (caller.roll_call) feed_->Apply(*caller.roll_call);
    if (const auto request = watcher->TakeRequest()) feed_->Obey(watcher, *request);
  }
}

// False if there is more to do.
bool Broadcast::Rest() {
  std::unique_lock lock(mutex_);
  if (woken_ || !inbox_.empty()) return false;
  if (feed_->has_readers() || !callers_.empty()) {
    deserted_.reset();
  } else if (!deserted_) {
    deserted_ = Now();
  }
  closed_ = end_ || (deserted_ && Now() >= *deserted_ + streams::kResumeWindow);
  if (closed_) {
    const absl::Status status = end_.value_or(absl::OkStatus());
    lock.unlock();
    Close(status);
    return true;
  }
  schedule_ = feed_->schedule();
  if (schedule_.unsent) SetAlarm(*schedule_.unsent);
  if (deserted_) SetAlarm(*deserted_ + streams::kResumeWindow);
  courier_called_ = false;
  return true;
}

void Broadcast::Close(const absl::Status& status) {
  std::exchange(feed_, nullptr)->Finish();
  for (const auto& watcher : Watchers()) watcher->End(status);
}

}  // namespace taut::host
