#include "server/storage/journal.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/call.h"
#include "server/base/errors.h"
#include "server/simulation/rollback/buffered_batch.h"
#include "server/storage/limits.h"
#include "taut/assert.h"

namespace taut::storage {

using simulation::DeferredSave;
using simulation::JournalEntry;

namespace {

constexpr size_t kBytesOfAnEntry = 128;
// A failing disk gets at most this fraction of a writer's time.
constexpr int kBackoffFactor = 10;

size_t BytesOf(const JournalEntry& entry) {
  return kBytesOfAnEntry + entry.entry.batch().size() + simulation::BytesOf(entry.uploads);
}

}  // namespace

Journal::Journal(std::string world, uint64_t checkpoint_revision, const DataDirectory& directory,
                 TaskThread& writer, Log log)
    : world_(std::move(world)),
      directory_(directory),
      writer_(writer),
      log_(std::move(log)),
      checkpoint_revision_(checkpoint_revision) {}

DeferredSave Journal::Capture(const WorldView& world) {
  checkpoint_revision_ = world.simulation.version().revision();
  tail_ = {};
  return world.simulation.Capture(/*with_history=*/true);
}

void Journal::Begin(const WorldView& world) {
  const uint64_t revision = world.simulation.version().revision();
  // Otherwise a server that kept crashing would have ever more to run again.
  DeferredSave checkpoint = revision == checkpoint_revision_ ? nullptr : Capture(world);
  const std::lock_guard lock(mutex_);
  head_ = {revision, world.metadata};
  durable_revision_ = revision;
  backlog_.checkpoint = std::move(checkpoint);
  if (backlog_.checkpoint) WriteBy(Now());
}

bool Journal::Observe(const WorldView& world, std::span<const JournalEntry> entries,
                      const simulation::Report& report) {
  size_t bytes = 0;
  for (const JournalEntry& entry : entries) {
    bytes += BytesOf(entry);
    if (entry.entry.has_ticked()) ++tail_.ticks;
  }
  tail_.bytes += bytes;
  const uint64_t tick = world.simulation.world().tick();
  if (report.correction) tail_.ticks += tick - std::min(tick, report.correction->tick);

  std::unique_lock lock(mutex_);
  if (closed_) return false;
  if (entries.empty() && world.metadata == head_.metadata) return true;
  const bool overflows = backlog_.bytes > kMaxJournalBacklogBytes;
  DeferredSave image;
  if (overflows || tail_.ticks >= kTicksPerCheckpoint || tail_.bytes >= kBytesPerCheckpoint) {
    lock.unlock();
    image = Capture(world);
    lock.lock();
  }
  if (overflows) {
    // The tick cannot wait for the disk, so one checkpoint replaces the entries that wait.
    backlog_ = {.restart = std::move(image)};
  } else {
    backlog_.entries.insert(backlog_.entries.end(), entries.begin(), entries.end());
    backlog_.bytes += bytes;
    if (image) backlog_.checkpoint = std::move(image);
  }
  TAUT_ASSERT(entries.empty() || entries.front().entry.revision() == head_.revision + 1);
  if (!entries.empty()) head_.revision = entries.back().entry.revision();
  head_.metadata = world.metadata;
  ++changes_;
  if (error_.ok() && !next_write_) WriteBy(Now() + kMaxCommitDelay);
  return true;
}

void Journal::End(const WorldView& world, const absl::Status& why) {
  if (why.ok()) return;  // it was abandoned before the world was deleted
  const bool changed = world.simulation.version().revision() != checkpoint_revision_;
  DeferredSave checkpoint = changed ? Capture(world) : nullptr;
  const std::lock_guard lock(mutex_);
  if (checkpoint) backlog_.checkpoint = std::move(checkpoint);
  ending_ = true;
  WriteBy(Now());
}

uint64_t Journal::durable_revision() const {
  const std::lock_guard lock(mutex_);
  return durable_revision_;
}

absl::Status Journal::error() const {
  const std::lock_guard lock(mutex_);
  return error_;
}

void Journal::WhenDurable(Done done) {
  std::unique_lock lock(mutex_);
  if (durable_changes_ != changes_ && error_.ok()) {
    waiters_.push_back({changes_, std::move(done)});
    return WriteBy(Now());
  }
  absl::StatusOr<uint64_t> result = durable_revision_;
  if (!error_.ok()) result = WaiterError();
  lock.unlock();
  done(std::move(result));
}

absl::Status Journal::WaiterError() const {
  if (closed_) return error_;
  return FieldError(FieldOf(error_),
                    absl::StrCat(ReasonOf(error_), "; the request ran, but a crash may undo it"),
                    error_.code());
}

void Journal::WriteBy(Time time) {
  if (next_write_ && *next_write_ <= time) return;
  next_write_ = time;
  writer_.RunAt(time, [weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->Write();
  });
}

void Journal::PutBack(Backlog older) {
  if (backlog_.restart) return;
  std::ranges::move(backlog_.entries, std::back_inserter(older.entries));
  older.bytes += backlog_.bytes;
  if (backlog_.checkpoint) older.checkpoint = std::move(backlog_.checkpoint);
  backlog_ = std::move(older);
}

void Journal::Write() {
  const Time start = Now();
  std::unique_lock lock(mutex_);
  // A timer that an earlier write has overtaken does nothing.
  if (closed_ || !next_write_ || *next_write_ > start) return;
  next_write_.reset();
  Backlog taken = std::exchange(backlog_, {});
  const WorldFile::Head head = head_;
  const uint64_t changes = changes_;
  const bool changed = changes != durable_changes_;
  const bool ending = ending_;
  lock.unlock();

  absl::Status status = changed ? Append(taken, head) : absl::OkStatus();
  if (status.ok()) {
    lock.lock();
    TAUT_ASSERT(changes >= durable_changes_ && head.revision >= durable_revision_);
    durable_changes_ = changes;
    durable_revision_ = head.revision;
    lock.unlock();
    AnswerWaiters();
    taken = {.checkpoint = std::move(taken.checkpoint)};
    if (taken.checkpoint) status = AddCheckpoint(taken.checkpoint);
  }
  if (ending) return Close(status);

  lock.lock();
  const bool was_failing = !error_.ok();
  error_ = absl::OkStatus();
  if (!status.ok()) {
    error_ = FieldError("world", absl::StrCat("its journal cannot be written: ", status.message()),
                        status.code());
    PutBack(std::move(taken));
    if (!ending_) next_write_.reset();
    WriteBy(Now() + std::max<Time::duration>(kMinRetryDelay, kBackoffFactor * (Now() - start)));
  } else if (changes_ != durable_changes_) {
    WriteBy(Now() + kMaxCommitDelay);
  }
  lock.unlock();

  if (status.ok() && was_failing) log_("its journal can be written again");
  if (status.ok()) return;
  if (!was_failing) log_(absl::StrCat("its journal cannot be written: ", status.message()));
  AnswerWaiters();
}

absl::Status Journal::OpenFile() {
  if (file_) return absl::OkStatus();
  absl::StatusOr<WorldFile> opened = directory_.OpenWorld(world_);
  TAUT_RETURN_IF_ERROR(opened.status());
  file_.emplace(*std::move(opened));
  return absl::OkStatus();
}

absl::Status Journal::Append(const Backlog& backlog, const WorldFile::Head& head) {
  TAUT_RETURN_IF_ERROR(OpenFile());
  if (!backlog.restart) return file_->Append(nullptr, backlog.entries, head);
  const absl::StatusOr<Checkpoint> restart = MakeCheckpoint(backlog.restart());
  TAUT_RETURN_IF_ERROR(restart.status());
  return file_->Append(&*restart, backlog.entries, head);
}

absl::Status Journal::AddCheckpoint(const DeferredSave& image) {
  TAUT_RETURN_IF_ERROR(OpenFile());
  const absl::StatusOr<Checkpoint> checkpoint = MakeCheckpoint(image());
  if (checkpoint.ok()) return file_->AddCheckpoint(*checkpoint);
  // A world that is too large to save must still take the changes that would shrink it.
  log_(absl::StrCat("a checkpoint was left out: ", checkpoint.status().message()));
  return absl::OkStatus();
}

// Those whose changes are durable and, after a failure, all the others.
void Journal::AnswerWaiters() {
  std::unique_lock lock(mutex_);
  while (!waiters_.empty()) {
    absl::StatusOr<uint64_t> result = durable_revision_;
    if (waiters_.front().changes > durable_changes_) {
      if (error_.ok()) return;
      result = WaiterError();
    }
    const Done done = std::move(waiters_.front().done);
    waiters_.pop_front();
    lock.unlock();
    done(std::move(result));
    lock.lock();
  }
}

void Journal::Close(const absl::Status& status) {
  if (!status.ok()) {
    log_(absl::StrCat("its last checkpoint cannot be written: ", status.message(),
                      "; it is durable up to revision ", durable_revision()));
  }
  // A crash may have left a log, even if nothing has been written since.
  absl::Status merged = OpenFile();
  if (merged.ok()) merged = file_->MergeWal();
  if (!merged.ok()) log_(absl::StrCat("its -wal file cannot be merged: ", merged.message()));
  failed_to_close_ = !status.ok() || !merged.ok();
  Abandon(ShuttingDown());
}

void Journal::Abandon(const absl::Status& why) {
  file_.reset();
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    error_ = why;
    backlog_ = {};
  }
  AnswerWaiters();
}

}  // namespace taut::storage
