#include "server/worlds/hosted_world.h"

#include <iterator>

#include "server/base/errors.h"
#include "server/worlds/limits.h"
#include "taut/assert.h"

namespace taut::worlds {

HostedWorld::HostedWorld(std::string name, storage::Metadata metadata,
                         simulation::Simulation simulation, std::optional<v1::Upgrade> upgrade,
                         std::shared_ptr<storage::Journal> journal, const Services& services)
    : services_(services),
      upgrade_(std::move(upgrade)),
      journal_(std::move(journal)),
      runner_(std::move(name), std::move(metadata), std::move(simulation), services) {
  if (journal_ != nullptr) runner_.AddObserver(journal_);
}

v1::World HostedWorld::Describe() const {
  // Read first, so that it is never ahead of the version.
  const uint64_t durable = journal_ == nullptr ? 0 : journal_->durable_revision();
  v1::World world = runner_.Describe();
  if (upgrade_) *world.mutable_upgrade() = *upgrade_;
  if (journal_ != nullptr) {
    world.set_durable_revision(durable);
    world.set_storage_error(static_cast<std::string>(journal_->error().message()));
  }
  return world;
}

WorldStats HostedWorld::Stats() const {
  WorldStats stats = runner_.Stats();
  stats.storage_failing = journal_ != nullptr && !journal_->error().ok();
  stats.totals.refusals += refusals_;
  const std::lock_guard lock(mutex_);
  stats.queued_requests = pending_.requests;
  return stats;
}

void HostedWorld::SetDurableRevision(uint64_t revision, v1::StepResponse& response) {
  response.set_durable_revision(revision);
}

void HostedWorld::SetDurableRevision(uint64_t revision, v1::UpdateWorldResponse& response) {
  response.mutable_world()->set_durable_revision(revision);
}

void HostedWorld::AwaitJournal(Reply reply_when, Replier<uint64_t> done) {
  if (reply_when == Reply::kAtOnce) return done(journal_->durable_revision());
  journal_->WhenDurable(std::move(done));
}

void HostedWorld::Start() {
  if (journal_ != nullptr) {
    journal_->SetWake([weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->Wake();
    });
  }
  Wake();
}

void HostedWorld::Wake() {
  if (ClaimTask()) PostTask();
}

bool HostedWorld::ClaimTask() {
  const std::lock_guard lock(mutex_);
  woken_ = true;
  return !std::exchange(has_task_, true);
}

void HostedWorld::End(absl::Status status, absl::Status for_watches) {
  runner_.StopWork(status);
  {
    const std::lock_guard lock(mutex_);
    ended_ = std::move(status);
    ended_for_watches_ = std::move(for_watches);
  }
  Wake();
}

bool HostedWorld::MayQueueAhead(size_t bytes) const {
  if (!runner_.HasRealTimeClock()) return false;
  const std::lock_guard lock(mutex_);
  return pending_.requests < services_.limits.max_queued_requests / 2 &&
         pending_.bytes + bytes <= services_.limits.max_queued_bytes / 2;
}

absl::Status HostedWorld::Admit(size_t bytes, bool writes) {
  const Limits& limits = services_.limits;
  const std::lock_guard lock(mutex_);
  const Pending& counted =
      writes && pending_writes_.requests < kReservedWrites ? pending_writes_ : pending_;
  TAUT_RETURN_IF_ERROR(CheckCount("world", counted.requests + 1, limits.max_queued_requests,
                                  "pending requests", "max-queued-requests"));
  TAUT_RETURN_IF_ERROR(CheckCount("world", counted.bytes + bytes, limits.max_queued_bytes,
                                  "pending bytes", "max-queued-bytes"));
  pending_ = {pending_.requests + 1, pending_.bytes + bytes};
  if (writes) pending_writes_ = {pending_writes_.requests + 1, pending_writes_.bytes + bytes};
  return absl::OkStatus();
}

void HostedWorld::Release(size_t bytes, bool writes) {
  const std::lock_guard lock(mutex_);
  TAUT_ASSERT(pending_.requests > 0 && pending_.bytes >= bytes);
  pending_ = {pending_.requests - 1, pending_.bytes - bytes};
  if (writes) pending_writes_ = {pending_writes_.requests - 1, pending_writes_.bytes - bytes};
}

void HostedWorld::Post(Job job) {
  {
    const std::lock_guard lock(mutex_);
    mailbox_.push_back(std::move(job));
  }
  Wake();
}

void HostedWorld::PostTask() {
  services_.scheduler.Post([self = shared_from_this()] { self->Run(); });
}

void HostedWorld::Run() {
  while (true) {
    TAUT_ASSERT(!working_.exchange(true));
    const bool has_more = Work();
    TAUT_ASSERT(working_.exchange(false));
    if (!has_more) {
      SetTimer();
      const std::lock_guard lock(mutex_);
      has_task_ = woken_;
      if (!has_task_) return;
    }
    // Ticks run back to back on one thread unless another world needs it.
    if (!services_.scheduler.TakeAnotherTurn()) return PostTask();
  }
}

// False if there is nothing more to do for now.
bool HostedWorld::Work() {
  std::vector<Job> jobs = std::exchange(deferred_, {});
  std::unique_lock lock(mutex_);
  TAUT_ASSERT(has_task_);
  woken_ = false;
  std::move(mailbox_.begin(), mailbox_.end(), std::back_inserter(jobs));
  mailbox_.clear();
  const absl::Status ended = ended_;
  const absl::Status ended_for_watches = ended_for_watches_;
  lock.unlock();

  if (!ended.ok()) runner_.End(ended, ended_for_watches);
  if (journal_ != nullptr && journal_->wants_restart()) runner_.NotifyObservers({});
  for (Job& job : jobs) {
    if (job.when == When::kBetweenSteps && runner_.stepping()) {
      deferred_.push_back(std::move(job));
    } else {
      job.run(ended.ok() && job.when == When::kBetweenTicks ? runner_.CheckNotHeld() : ended);
    }
  }
  runner_.Advance();
  return runner_.HasWork() || !deferred_.empty();
}

void HostedWorld::SetTimer() {
  const std::optional<Time> next_tick = runner_.next_tick();
  if (!next_tick || std::exchange(timer_, next_tick) == next_tick) return;
  services_.scheduler.PostAt(*next_tick, runner_.has_brief_ticks(), [weak = weak_from_this()] {
    if (const auto self = weak.lock(); self && self->ClaimTask()) self->Run();
  });
}

}  // namespace taut::worlds
