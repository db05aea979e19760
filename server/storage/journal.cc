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
                 TaskThread& writer, Log log, size_t max_checkpoint_bytes)
    : world_(std::move(world)),
      directory_(directory),
      writer_(writer),
      log_(std::move(log)),
      max_checkpoint_bytes_(max_checkpoint_bytes),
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
  WriteBy(Now());  // it opens the files, so that their removal is noticed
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
  const bool wanted = wants_restart_.exchange(false);
  if (!wanted && entries.empty() && world.metadata == head_.metadata) return true;
  // A checkpoint saves memory only if it is smaller than the entries that it replaces.
  const bool restarts = wanted || (backlog_.bytes > kMaxJournalBacklogBytes &&
                                   backlog_.bytes > world.simulation.memory_bytes());
  DeferredSave image;
  if (restarts || tail_.ticks >= kTicksPerCheckpoint || tail_.bytes >= kBytesPerCheckpoint) {
    lock.unlock();
    image = Capture(world);
    lock.lock();
  }
  if (restarts) {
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
  if (wanted) WriteBy(Now());
  if (error_.ok() && !next_write_) WriteBy(Now() + kMaxCommitDelay);
  return true;
}

void Journal::End(const WorldView& world, const absl::Status& why) {
  if (why.ok()) return;  // it was abandoned before the world was deleted
  const bool changed = world.simulation.version().revision() != checkpoint_revision_;
  DeferredSave state = Capture(world);
  const std::lock_guard lock(mutex_);
  if (changed) backlog_.checkpoint = state;
  last_state_ = std::move(state);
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

absl::Status Journal::CheckTakesChanges() const {
  const std::lock_guard lock(mutex_);
  return takes_changes_ ? absl::OkStatus() : error_;
}

void Journal::SetWake(std::function<void()> wake) {
  const std::lock_guard lock(mutex_);
  wake_ = std::move(wake);
}

void Journal::CheckFiles() {
  if (file_ == nullptr) return;
  file_->SyncAck().IgnoreError();  // it is tried again, and a write would report it
  if (file_->InPlace()) return;
  const std::lock_guard lock(mutex_);
  WriteBy(Now());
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
  const DeferredSave last_state = last_state_;
  lock.unlock();

  too_large_ = false;
  absl::Status status = Commit(taken, head, changed);
  if (has_gap_ && !taken.restart) {
    if (!last_state) return RequestRestart();
    taken = {.restart = last_state};
    status = Commit(taken, head, changed);
  }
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
  last_state ? Close(status) : FinishWrite(status, std::move(taken), start);
}

// Schedules the next write, and reports a failure or its end.
void Journal::FinishWrite(const absl::Status& status, Backlog unwritten, Time start) {
  std::unique_lock lock(mutex_);
  const bool was_failing = !error_.ok();
  error_ = absl::OkStatus();
  takes_changes_ = status.ok() || too_large_;
  if (!status.ok()) {
    error_ = FieldError("world", absl::StrCat("its journal cannot be written: ", status.message()),
                        status.code());
    // A state that is too large is dropped, and the next try takes a new one.
    if (!too_large_) PutBack(std::move(unwritten));
    if (!last_state_) next_write_.reset();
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
  absl::StatusOr<std::unique_ptr<WorldWriter>> opened = directory_.OpenWriter(world_);
  TAUT_RETURN_IF_ERROR(opened.status());
  file_ = *std::move(opened);
  return absl::OkStatus();
}

// If there is a gap afterwards and `backlog` has no restart, nothing was made durable.
absl::Status Journal::Commit(const Backlog& backlog, const WorldFile::Head& head, bool changed) {
  if (!removed_) {
    absl::Status status = OpenFile();
    if (status.ok() && backlog.restart) {
      status = Restart(backlog, head);
    } else if (status.ok() && changed && !has_gap_) {
      status = file_->Append(nullptr, backlog.entries, head);
    }
    // After the write, so that none is acknowledged that went to a file without a name.
    if (file_ != nullptr ? file_->InPlace() : !absl::IsNotFound(status)) return status;
    log_("its files were REMOVED or replaced; it is being written again");
    file_.reset();
    removed_ = has_gap_ = true;
  }
  return backlog.restart ? Restart(backlog, head) : absl::OkStatus();
}

absl::Status Journal::Restart(const Backlog& backlog, const WorldFile::Head& head) {
  has_gap_ = true;
  const absl::StatusOr<Checkpoint> checkpoint = Encode(backlog.restart);
  too_large_ = !checkpoint.ok();
  TAUT_RETURN_IF_ERROR(checkpoint.status());
  const bool rewrites = removed_;
  if (rewrites) {
    const absl::StatusOr<std::string> archive =
        directory_.Rewrite(world_, *checkpoint, head.metadata);
    TAUT_RETURN_IF_ERROR(archive.status());
    if (!archive->empty()) log_("the file that had its name is kept as " + *archive);
    removed_ = false;
    TAUT_RETURN_IF_ERROR(OpenFile());
  }
  TAUT_RETURN_IF_ERROR(file_->Append(rewrites ? nullptr : &*checkpoint, backlog.entries, head));
  has_gap_ = false;
  return absl::OkStatus();
}

void Journal::RequestRestart() {
  std::unique_lock lock(mutex_);
  wants_restart_ = true;
  const std::function<void()> wake = wake_;
  lock.unlock();
  if (wake) wake();
}

absl::StatusOr<Checkpoint> Journal::Encode(const DeferredSave& image) const {
  absl::StatusOr<Checkpoint> checkpoint = MakeCheckpoint(image());
  TAUT_RETURN_IF_ERROR(checkpoint.status());
  TAUT_RETURN_IF_ERROR(CheckCount("save", checkpoint->save.size(), max_checkpoint_bytes_, "bytes"));
  return checkpoint;
}

absl::Status Journal::AddCheckpoint(const DeferredSave& image) {
  TAUT_RETURN_IF_ERROR(OpenFile());
  const absl::StatusOr<Checkpoint> checkpoint = Encode(image);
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
                      removed_
                          ? "; it is LOST"
                          : absl::StrCat("; it is durable up to revision ", durable_revision())));
  }
  // A crash may have left a WAL, even if nothing has been written since.
  absl::Status merged = OpenFile();
  if (merged.ok()) merged = file_->Merge();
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
    takes_changes_ = false;
    backlog_ = {};
    last_state_ = nullptr;
  }
  AnswerWaiters();
}

}  // namespace taut::storage
