#include "client/cli/recording_file.h"

#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/support.h"

namespace taut::cli {

absl::StatusOr<std::unique_ptr<RecordingFile>> RecordingFile::Start(const client::Client& client,
                                                                    const std::string& world,
                                                                    const std::string& path,
                                                                    std::optional<uint64_t> ticks) {
  std::unique_ptr<RecordingFile> file(new RecordingFile(client.RecordWorld(world), path));
  const absl::StatusOr<bool> written = file->WriteFrame();
  TAUT_RETURN_IF_ERROR(written.status());
  if (!*written) return absl::AbortedError("the recording ended before its save");
  file->first_ = file->last_;
  const uint64_t last_tick = ticks ? file->first_.tick() + *ticks : kNever;
  file->thread_ = std::thread([self = file.get(), last_tick] {
    const absl::Status status = self->WriteUntil(last_tick);
    const std::lock_guard lock(self->mutex_);
    self->ended_ = true;
    if (!status.ok() && !(self->cancelled_ && absl::IsCancelled(status))) {
      const char* cause = absl::IsUnavailable(status) ? "the server went away: " : "";
      self->status_ = {status.code(),
                       absl::StrCat("the recording was cut short at ", Describe(self->last_), ": ",
                                    cause, status.message())};
    }
    self->changed_.notify_all();
  });
  return file;
}

absl::Status RecordingFile::CannotWrite() const {
  return absl::FailedPreconditionError(
      absl::StrCat("cannot write ", path_, ": ", std::generic_category().message(errno)));
}

// False if the world has been deleted.
absl::StatusOr<bool> RecordingFile::WriteFrame() {
  for (std::string bytes;;) {
    const auto next = stream_.Next();
    TAUT_RETURN_IF_ERROR(next.status());
    const std::optional<v1::RecordWorldResponse>& part = *next;
    if (!part) return false;
    bytes += part->data();
    if (!part->has_version()) continue;

    if (file_ == nullptr) file_.reset(std::fopen(path_.c_str(), "wbe"));
    if (file_ == nullptr || std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) != 1 ||
        std::fflush(file_.get()) != 0) {
      return CannotWrite();
    }
    const std::lock_guard lock(mutex_);
    last_ = part->version();
    NoteProgress();
    changed_.notify_all();
    return true;
  }
}

absl::Status RecordingFile::WriteUntil(uint64_t tick) {
  while (last_.tick() < tick) {
    const absl::StatusOr<bool> written = WriteFrame();
    if (!written.ok() || !*written) return written.status();
  }
  return absl::OkStatus();
}

bool RecordingFile::Reached(uint64_t revision) {
  constexpr std::chrono::milliseconds kPollInterval(50);
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, kPollInterval,
                           [&] { return ended_ || last_.revision() >= revision; });
}

absl::Status RecordingFile::CatchUp(uint64_t revision) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return ended_ || last_.revision() >= revision; });
  return status_;
}

absl::Status RecordingFile::Finish() {
  if (!thread_.joinable()) return status_;
  {
    const std::lock_guard lock(mutex_);
    cancelled_ = true;
  }
  stream_.Cancel();
  thread_.join();
  // A pipe has no disk.
  if (fsync(fileno(file_.get())) != 0 && errno != EINVAL) status_.Update(CannotWrite());
  return status_;
}

}  // namespace taut::cli
