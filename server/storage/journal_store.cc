#include "server/storage/journal_store.h"

#include <vector>
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"

namespace taut::storage {
namespace {

absl::Status Explain(absl::string_view what, const absl::Status& status) {
  if (status.ok()) return status;
  return FieldError("world", absl::StrCat(what, ": ", status.message()), status.code());
}

}  // namespace

JournalStore::JournalStore(DataDirectory directory, Log log)
    : directory_(std::move(directory)), log_(std::move(log)) {
  for (TaskThread& writer : writers_) CheckFilesLater(writer);
}

// Each write checks its own files, so this is for worlds at rest.
void JournalStore::CheckFilesLater(TaskThread& writer) {
  writer.RunAt(Now() + kFileCheckInterval, [this, &writer] {
    // If this fails, so does the first write that needs it.
    if (&writer == &writers_.front()) directory_.Lock().IgnoreError();
    std::vector<std::shared_ptr<Journal>> journals;
    {
      const std::lock_guard lock(mutex_);
      for (const auto& [world, journal] : journals_) {
        if (journal != nullptr && &WriterOf(world) == &writer) journals.push_back(journal);
      }
    }
    for (const auto& journal : journals) journal->CheckFiles();
    CheckFilesLater(writer);
  });
}

TaskThread& JournalStore::WriterOf(const std::string& world) {
  return writers_[std::hash<std::string>()(world) % writers_.size()];
}

Log JournalStore::LogOf(const std::string& world) const {
  return [log = log_, world](const std::string& line) {
    log(absl::StrCat("world ", Quote(world), ": ", line));
  };
}

void JournalStore::RunOnWriter(const std::string& world, std::function<void()> task) {
  WriterOf(world).RunSoon(std::move(task));
}

std::shared_ptr<Journal> JournalStore::Start(const std::string& world,
                                             uint64_t checkpoint_revision) {
  const std::lock_guard lock(mutex_);
  return journals_[world] = std::make_shared<Journal>(world, checkpoint_revision, directory_,
                                                      WriterOf(world), LogOf(world));
}

absl::StatusOr<JournalStore::Resumed> JournalStore::Resume(const std::string& world,
                                                           const RecoveryOptions& options) {
  absl::StatusOr<Recovered> recovered = Recover(directory_, world, options);
  if (recovered.ok()) {
    LogOf(world)(recovered->summary);
    std::shared_ptr<Journal> journal = Start(world, recovered->checkpoint_revision);
    return Resumed{*std::move(recovered), std::move(journal)};
  }
  const absl::Status& failure = recovered.status();
  const std::string what = absl::StrCat(DataDirectory::FileOf(world), " cannot be recovered");
  const bool may_salvage = absl::IsDataLoss(failure) && !options.salvage;
  LogOf(world)(absl::StrCat(what, ": ", failure.message(),
                            "; the world is NOT SERVED, and the file is left as it is",
                            may_salvage ? "; --salvage opens what it can of it" : ""));
  const std::lock_guard lock(mutex_);
  journals_[world] = nullptr;
  return Explain(what, failure);
}

absl::StatusOr<std::shared_ptr<Journal>> JournalStore::Create(const std::string& world,
                                                              const simulation::DeferredSave& image,
                                                              const Metadata& metadata,
                                                              const absl::Status& end_status) {
  const absl::StatusOr<Checkpoint> first = MakeCheckpoint(image());
  absl::Status status = first.status();
  if (status.ok()) {
    status =
        ArchiveIfUnrecovered(world, [&] { return directory_.Create(world, *first, metadata); });
  }
  TAUT_RETURN_IF_ERROR(Explain("its journal cannot be written", status));
  Abandon(world, end_status);
  return Start(world, first->revision);
}

absl::Status JournalStore::Remove(const std::string& world, const absl::Status& end_status) {
  // If this fails half way, the world must not go on writing to a file that has no name.
  if (const std::shared_ptr<Journal> journal = Find(world)) journal->CloseFile();
  const absl::Status status = ArchiveIfUnrecovered(world, [&] { return directory_.Remove(world); });
  if (status.ok()) Abandon(world, end_status);
  return Explain("its journal cannot be removed", status);
}

absl::Status JournalStore::Close() {
  for (TaskThread& writer : writers_) writer.Stop();
  const std::lock_guard lock(mutex_);
  size_t failures = 0;
  for (const auto& [world, journal] : journals_) {
    if (journal != nullptr && journal->failed_to_close()) ++failures;
  }
  if (failures == 0) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat("the last write failed for ", failures, " of its worlds"));
}

std::shared_ptr<Journal> JournalStore::Find(const std::string& world) {
  const std::lock_guard lock(mutex_);
  const auto found = journals_.find(world);
  return found == journals_.end() ? nullptr : found->second;
}

void JournalStore::Abandon(const std::string& world, const absl::Status& end_status) {
  std::unique_lock lock(mutex_);
  const auto old = journals_.extract(world);
  lock.unlock();
  if (old && old.mapped() != nullptr) old.mapped()->Abandon(end_status);
}

// A file that could not be recovered may hold data that matters, so it is archived before `change`.
absl::Status JournalStore::ArchiveIfUnrecovered(const std::string& world,
                                                const std::function<absl::Status()>& change) {
  std::unique_lock lock(mutex_);
  const auto found = journals_.find(world);
  const bool unread = found != journals_.end() && found->second == nullptr;
  lock.unlock();
  if (!unread) return change();
  const absl::StatusOr<std::string> archive = directory_.Archive(world, change);
  if (archive.ok()) LogOf(world)("the file that could not be recovered is kept as " + *archive);
  return archive.status();
}

}  // namespace taut::storage
