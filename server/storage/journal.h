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

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/base/task_thread.h"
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
          TaskThread& writer, Log log);

  void Begin(const WorldView& world) override;
  bool Observe(const WorldView& world, std::span<const simulation::JournalEntry> entries,
               const simulation::Report& report) override;
  void End(const WorldView& world, const absl::Status& why) override;
  bool outlasts_hold() const override { return true; }

  // Any thread may call these three.
  uint64_t durable_revision() const;
  // Why it cannot write, while it cannot.
  absl::Status error() const;
  // Calls `done` once all that it has seen is on the disk, or has failed to get there.
  void WhenDurable(Done done);

  // These two are for the writer's thread. After the first, it writes no more, and those who wait
  // get `why`. After the second, the next write opens the file by its name again.
  void Abandon(const absl::Status& why);
  void CloseFile() { file_.reset(); }
  // Once the writer has stopped: whether a shutdown could not leave all of the world in one file.
  bool failed_to_close() const { return failed_to_close_; }

 private:
  struct Backlog {
    simulation::DeferredSave restart;  // stands for entries that were given up, before `entries`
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
  absl::Status Append(const Backlog& backlog, const WorldFile::Head& head);
  absl::Status AddCheckpoint(const simulation::DeferredSave& image);
  absl::Status OpenFile();
  void AnswerWaiters();
  void Close(const absl::Status& status);

  const std::string world_;
  const DataDirectory& directory_;
  TaskThread& writer_;
  const Log log_;

  // For the world's task alone.
  uint64_t checkpoint_revision_;
  Tail tail_;

  // For the writer alone.
  std::optional<WorldFile> file_;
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
  bool ending_ = false;
  bool closed_ = false;
};

}  // namespace taut::storage

#endif  // TAUT_SERVER_STORAGE_JOURNAL_H_
