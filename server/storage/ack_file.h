// SQLite takes a damaged or missing WAL for one that a crash cut short, and opens the file at an
// earlier commit without a word. So a small file beside it names the latest commit that callers
// were told of, and recovery checks that it has got that far.
#ifndef TAUT_SERVER_STORAGE_ACK_FILE_H_
#define TAUT_SERVER_STORAGE_ACK_FILE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include "absl/status/statusor.h"
#include "server/base/clock.h"

namespace taut::storage {

struct Ack {
  uint64_t commits = 0;  // as WorldFile counts them
  uint64_t revision = 0;
};

// For one thread at a time.
class AckFile {
 public:
  // Empty if there is no such file, or it is torn.
  static absl::StatusOr<std::optional<Ack>> Read(const std::string& path);

  static absl::StatusOr<AckFile> Open(const std::string& path);
  AckFile(AckFile&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)),
        synced_(other.synced_),
        next_sync_(other.next_sync_) {}
  ~AckFile();

  // The commit must be on the disk already. A second sync for each commit would double its cost, so
  // this syncs only once a second: after a loss of power the file may be behind, but never ahead.
  absl::Status Write(const Ack& ack);
  // For a world that has come to rest: syncs the latest write, if that is due.
  absl::Status SyncIfDue();

 private:
  explicit AckFile(int descriptor) : descriptor_(descriptor) {}

  static constexpr std::chrono::seconds kSyncInterval{1};

  int descriptor_;
  bool synced_ = true;
  Time next_sync_;
};

}  // namespace taut::storage

#endif  // TAUT_SERVER_STORAGE_ACK_FILE_H_
