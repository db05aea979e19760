#include "server/storage/ack_file.h"
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vector>
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/base/read_file.h"
#include "server/base/system_error.h"
#include "server/storage/checksum.h"

namespace taut::storage {
namespace {

// One line of a fixed length, so that each write covers the last.
std::string Format(const Ack& ack) {
  const std::string numbers = absl::StrCat(absl::Dec(ack.commits, absl::kZeroPad20), " ",
                                           absl::Dec(ack.revision, absl::kZeroPad20));
  return absl::StrCat(numbers, " ", absl::Hex(Checksum(numbers, ""), absl::kZeroPad16), "\n");
}

}  // namespace

absl::StatusOr<std::optional<Ack>> AckFile::Read(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadFile(path, "it", /*max_mib=*/1);
  if (absl::IsNotFound(text.status())) return std::nullopt;
  if (!text.ok())
    return absl::UnavailableError(
        absl::StrCat("cannot read its -ack file: ", text.status().message()));
  const std::vector<absl::string_view> words = absl::StrSplit(*text, ' ');
  Ack ack;
  const bool whole = words.size() == 3 && absl::SimpleAtoi(words[0], &ack.commits) &&
                     absl::SimpleAtoi(words[1], &ack.revision) && Format(ack) == *text;
  return whole ? std::optional(ack) : std::nullopt;
}

absl::StatusOr<AckFile> AckFile::Open(const std::string& path) {
  const int descriptor =
      open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
  if (descriptor < 0) return SystemError("cannot open its -ack file");
  return AckFile(descriptor);
}

AckFile::~AckFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::Status AckFile::Write(const Ack& ack) {
  const std::string line = Format(ack);
  errno = ENOSPC;  // a short write sets none
  if (pwrite(descriptor_, line.data(), line.size(), 0) != std::ssize(line)) {
    return SystemError("cannot write its -ack file");
  }
  synced_ = false;
  return SyncIfDue();
}

absl::Status AckFile::SyncIfDue() {
  if (synced_ || Now() < next_sync_) return absl::OkStatus();
  next_sync_ = Now() + kSyncInterval;
  synced_ = fdatasync(descriptor_) == 0;
  return synced_ ? absl::OkStatus() : SystemError("cannot sync its -ack file");
}

}  // namespace taut::storage
