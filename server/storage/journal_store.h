#ifndef TAUT_SERVER_STORAGE_JOURNAL_STORE_H_
#define TAUT_SERVER_STORAGE_JOURNAL_STORE_H_

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/base/task_thread.h"
#include "server/storage/data_directory.h"
#include "server/storage/journal.h"
#include "server/storage/limits.h"
#include "server/storage/recovery.h"

namespace taut::storage {

// A data directory, its worlds' journals and the threads that write them. Each name has one thread,
// so a world that is deleted or replaced never writes to its successor's file.
class JournalStore {
 public:
  struct Resumed {
    Recovered world;
    std::shared_ptr<Journal> journal;
  };

  JournalStore(DataDirectory directory, Log log);

  // At the start, on any thread. An error is what the world's callers should get.
  absl::StatusOr<Resumed> Resume(const std::string& world, const RecoveryOptions& options);

  void RunOnWriter(const std::string& world, std::function<void()> task);
  // These two are for such a task. The journal that had the name is abandoned with `end_status`,
  // unless they fail.
  absl::StatusOr<std::shared_ptr<Journal>> Create(const std::string& world,
                                                  const simulation::DeferredSave& image,
                                                  const Metadata& metadata,
                                                  const absl::Status& end_status);
  absl::Status Remove(const std::string& world, const absl::Status& end_status);

  // Waits for the last writes of worlds that have ended. An error if any failed.
  absl::Status Close();

 private:
  TaskThread& WriterOf(const std::string& world);
  void CheckFilesLater(TaskThread& writer);
  Log LogOf(const std::string& world) const;
  std::shared_ptr<Journal> Start(const std::string& world, uint64_t checkpoint_revision);
  std::shared_ptr<Journal> Find(const std::string& world);
  void Abandon(const std::string& world, const absl::Status& end_status);
  absl::Status ArchiveIfUnrecovered(const std::string& world,
                                    const std::function<absl::Status()>& change);

  const DataDirectory directory_;
  const Log log_;

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Journal>> journals_;  // null if it could not be recovered

  // Last, so that they finish their writes first.
  std::array<TaskThread, kJournalWriters> writers_;
};

}  // namespace taut::storage

#endif  // TAUT_SERVER_STORAGE_JOURNAL_STORE_H_
