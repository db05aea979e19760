#include "server/host/journals.h"

#include "absl/strings/str_cat.h"
#include "server/simulation/errors.h"

namespace taut::host {
namespace {

absl::Status Explain(absl::string_view what, const absl::Status& status) {
  if (status.ok()) return status;
  return simulation::Refuse("world", absl::StrCat(what, ": ", status.message()), status.code());
}

}  // namespace

TaskThread& Journals::WriterOf(const std::string& world) {
  return writers_[std::hash<std::string>()(world) % writers_.size()];
}

Log Journals::LogOf(const std::string& world) const {
  return [log = log_, world](const std::string& line) {
    log(absl::StrCat("world ", simulation::Quote(world), ": ", line));
  };
}

void Journals::RunOnWriter(const std::string& world, std::function<void()> task) {
  WriterOf(world).RunSoon(std::move(task));
}

std::shared_ptr<Journal> Journals::Start(const std::string& world, uint64_t checkpoint_revision) {
  const std::lock_guard lock(mutex_);
  return journals_[world] = std::make_shared<Journal>(world, checkpoint_revision, directory_,
                                                      WriterOf(world), LogOf(world));
}

absl::StatusOr<Journals::Resumed> Journals::Resume(const std::string& world,
                                                   const storage::RecoveryOptions& options) {
  absl::StatusOr<storage::Recovered> recovered = storage::Recover(directory_, world, options);
  if (recovered.ok()) {
    LogOf(world)(recovered->account);
    std::shared_ptr<Journal> journal = Start(world, recovered->checkpoint_revision);
    return Resumed{*std::move(recovered), std::move(journal)};
  }
  const absl::Status& failure = recovered.status();
  const std::string what =
      absl::StrCat(storage::DataDirectory::FileOf(world), " cannot be recovered");
  const bool may_salvage = absl::IsDataLoss(failure) && !options.salvage;
  LogOf(world)(absl::StrCat(what, ": ", failure.message(),
                            "; the world is NOT SERVED, and the file is left as it is",
                            may_salvage ? "; --salvage opens what it can of it" : ""));
  const std::lock_guard lock(mutex_);
  journals_[world] = nullptr;
  return Explain(what, failure);
}

absl::StatusOr<std::shared_ptr<Journal>> Journals::Create(const std::string& world,
                                                          const simulation::DeferredSave& image,
                                                          const storage::Terms& terms,
                                                          const absl::Status& farewell) {
  const absl::StatusOr<storage::Checkpoint> first = storage::MakeCheckpoint(image());
  absl::Status status = first.status();
  if (status.ok()) {
    status = Displace(world, [&] { return directory_.Create(world, *first, terms); });
  }
  TAUT_TRY(Explain("its journal cannot be written", status));
  Abandon(world, farewell);
  return Start(world, first->revision);
}

absl::Status Journals::Remove(const std::string& world, const absl::Status& farewell) {
  // If this fails half way, the world must not go on writing to a file that has no name.
  if (const std::shared_ptr<Journal> journal = Find(world)) journal->CloseFile();
  const absl::Status status = Displace(world, [&] { return directory_.Remove(world); });
  if (status.ok()) Abandon(world, farewell);
  return Explain("its journal cannot be removed", status);
}

absl::Status Journals::Close() {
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

std::shared_ptr<Journal> Journals::Find(const std::string& world) {
  const std::lock_guard lock(mutex_);
  const auto found = journals_.find(world);
  return found == journals_.end() ? nullptr : found->second;
}

void Journals::Abandon(const std::string& world, const absl::Status& farewell) {
  std::unique_lock lock(mutex_);
  const auto old = journals_.extract(world);
  lock.unlock();
  if (old && old.mapped() != nullptr) old.mapped()->Abandon(farewell);
}

// Nobody has seen what a file that could not be recovered holds, so no `change` destroys it.
absl::Status Journals::Displace(const std::string& world,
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

}  // namespace taut::host
