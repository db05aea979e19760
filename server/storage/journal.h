#ifndef TAUT_SERVER_STORAGE_JOURNAL_H_
#define TAUT_SERVER_STORAGE_JOURNAL_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <atomic>
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/base/task_thread.h"
#include "server/simulation/save/save_file.h"
#include "server/storage/data_directory.h"
#include "server/storage/journal_observer.h"

namespace taut::storage {

// Takes one line. Any thread may call.
using Log = std::function<void(const std::string&)>;

// Keeps a world's file up to date. The world's task only adds to a backlog, and a writer's thread
// commits all that is there at once.
class Journal : public JournalObserver, public std::enable_shared_from_this<Journal> {
 public:
  // Gets the durable revision. It must not block.
  using Done = std::function<void(absl::StatusOr<uint64_t>)>;

  // The file has the world as Begin will see it, with its latest checkpoint at
  // `checkpoint_revision`.
  Journal(std::string world, uint64_t checkpoint_revision, const DataDirectory& directory,
          TaskThread& writer, Log log, size_t max_checkpoint_bytes = save::kMaxSaveBytes);

  void Begin(const WorldView& world) override;
  bool Observe(const WorldView& world, std::span<const simulation::JournalEntry> entries,
               const simulation::Report& report) override;
  void End(const WorldView& world, const absl::Status& why) override;
  bool outlasts_hold() const override { return true; }

  // Any thread may call these.
  uint64_t durable_revision() const;
  // Why it cannot write, while it cannot.
  absl::Status error() const;
  // The same, but OK if only a change that shrinks the world can help.
  absl::Status CheckTakesChanges() const;
  // When its file cannot be continued, the journal needs the world's whole state. It then calls
  // `wake`, and the world's task must call Observe even if nothing has changed.
  void SetWake(std::function<void()> wake);
  bool wants_restart() const { return wants_restart_; }
  // Calls `done` once all that it has seen is on the disk, or has failed to get there.
  void WhenDurable(Done done);

  // These three are for the writer's thread. After Abandon it writes no more, and those who wait
  // get `why`.
  void Abandon(const absl::Status& why);
  // The next write opens the file by its name again.
  void CloseFile() { file_.reset(); }
  // Writes the world again if its files have been removed, even though it has not changed.
  void CheckFiles();
  // Once the writer has stopped: whether a shutdown could not leave all of the world in one file.
  bool failed_to_close() const { return failed_to_close_; }

 private:
  struct Backlog {
    simulation::DeferredSave restart;  // a checkpoint that replaces all before `entries`
    std::vector<simulation::JournalEntry> entries;
    size_t bytes = 0;
    simulation::DeferredSave checkpoint;  // at one of `entries`, or earlier
  };
  struct Waiter {
    uint64_t changes = 0;
    Done done;
  };
  // Since the last checkpoint: what a recovery would have to do.
  struct Tail {
    uint64_t ticks = 0;
    size_t bytes = 0;
  };

  simulation::DeferredSave Capture(const WorldView& world);
  // These three need `mutex_`.
  void WriteBy(Time time);
  void PutBack(Backlog older);
  absl::Status WaiterError() const;

  void Write();
  absl::Status Commit(const Backlog& backlog, const WorldFile::Head& head, bool changed);
  absl::Status Restart(const Backlog& backlog, const WorldFile::Head& head);
  void RequestRestart();
  void FinishWrite(const absl::Status& status, Backlog unwritten, Time start);
  absl::StatusOr<Checkpoint> Encode(const simulation::DeferredSave& image) const;
  absl::Status AddCheckpoint(const simulation::DeferredSave& image);
  absl::Status OpenFile();
  void AnswerWaiters();
  void Close(const absl::Status& status);

  const std::string world_;
  const DataDirectory& directory_;
  TaskThread& writer_;
  const Log log_;
  const size_t max_checkpoint_bytes_;
  std::atomic<bool> wants_restart_ = false;

  // For the world's task alone.
  uint64_t checkpoint_revision_;
  Tail tail_;

  // For the writer alone.
  std::unique_ptr<WorldWriter> file_;
  bool removed_ = false;    // its files are gone, and it needs new ones
  bool has_gap_ = false;    // no entry can be written until a restart has been
  bool too_large_ = false;  // the latest restart could not be encoded
  bool failed_to_close_ = false;

  mutable std::mutex mutex_;
  Backlog backlog_;
  WorldFile::Head head_;
  // A change of metadata has no revision, so waiters go by a count of their own.
  uint64_t changes_ = 0;
  uint64_t durable_changes_ = 0;
  uint64_t durable_revision_ = 0;
  std::deque<Waiter> waiters_;
  std::optional<Time> next_write_;
  absl::Status error_;
  bool takes_changes_ = true;
  std::function<void()> wake_;
  simulation::DeferredSave last_state_;  // once the world has ended
  bool closed_ = false;
};

}  // namespace taut::storage

#endif  // TAUT_SERVER_STORAGE_JOURNAL_H_
