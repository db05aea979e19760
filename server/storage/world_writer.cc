#include "server/storage/world_writer.h"
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>
#include "taut/errors.h"

namespace taut::storage {

absl::StatusOr<std::unique_ptr<WorldWriter>> WorldWriter::Open(WorldFile file,
                                                               const std::string& path) {
  TAUT_RETURN_IF_ERROR(file.Migrate());
  const absl::StatusOr<WorldFile::Head> head = file.ReadHead();
  TAUT_RETURN_IF_ERROR(head.status());
  absl::StatusOr<AckFile> ack = AckFile::Open(path + kAckSuffix);
  TAUT_RETURN_IF_ERROR(ack.status());
  // A recovery may have found a commit that nobody was told of. Callers hear of it now.
  TAUT_RETURN_IF_ERROR(ack->Write({file.commits(), head->revision}));
  return std::make_unique<WorldWriter>(std::move(file), *std::move(ack), path);
}

WorldWriter::WorldWriter(WorldFile file, AckFile ack, std::string path)
    : file_(std::move(file)), ack_(std::move(ack)), path_(std::move(path)), ids_(Identify()) {}

absl::Status WorldWriter::Append(const Checkpoint* restart,
                                 std::span<const simulation::JournalEntry> entries,
                                 const WorldFile::Head& head) {
  TAUT_RETURN_IF_ERROR(file_.Append(restart, entries, head));
  return ack_.Write({file_.commits(), head.revision});
}

absl::Status WorldWriter::Merge() {
  TAUT_RETURN_IF_ERROR(file_.MergeWal());
  unlink((path_ + kAckSuffix).c_str());  // if it stays, it agrees with the file
  return absl::OkStatus();
}

// Not stat: once a file's times have been asked for, Linux makes its next sync write them too.
WorldWriter::FileIds WorldWriter::Identify() const {
  const auto id_of = [&](const char* suffix) {
    struct statx file {};  // a missing one keeps its zeros
    statx(AT_FDCWD, (path_ + suffix).c_str(), 0, STATX_INO, &file);
    return FileId{file.stx_dev_major, file.stx_dev_minor, file.stx_ino};
  };
  return {id_of(""), id_of(kWalSuffix), id_of(kAckSuffix)};
}

}  // namespace taut::storage
