#ifndef TAUT_SERVER_STORAGE_WORLD_WRITER_H_
#define TAUT_SERVER_STORAGE_WORLD_WRITER_H_

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include "absl/status/statusor.h"
#include "server/storage/ack_file.h"
#include "server/storage/world_file.h"

namespace taut::storage {

// A world's file has these two beside it while it is open, and after a crash.
inline constexpr char kWalSuffix[] = "-wal";
inline constexpr char kAckSuffix[] = "-ack";

// A world's three files, open for writing. For one thread at a time.
class WorldWriter {
 public:
  // Migrates `file`, which is at `path`.
  static absl::StatusOr<std::unique_ptr<WorldWriter>> Open(WorldFile file, const std::string& path);
  WorldWriter(WorldFile file, AckFile ack, std::string path);

  // As in WorldFile.
  absl::Status Append(const Checkpoint* restart, std::span<const simulation::JournalEntry> entries,
                      const WorldFile::Head& head);
  absl::Status AddCheckpoint(const Checkpoint& checkpoint) {
    return file_.AddCheckpoint(checkpoint);
  }

  // False once any of the files has been removed or replaced. Writes still succeed then, but no
  // recovery would find them.
  bool InPlace() const { return Identify() == ids_; }

  // Leaves the whole world in one file, once this is destroyed.
  absl::Status Merge();
  absl::Status SyncAck() { return ack_.SyncIfDue(); }

 private:
  using FileId = std::tuple<uint32_t, uint32_t, uint64_t>;  // its device and its inode
  using FileIds = std::array<FileId, 3>;

  FileIds Identify() const;

  WorldFile file_;
  AckFile ack_;
  const std::string path_;
  const FileIds ids_;
};

}  // namespace taut::storage

#endif  // TAUT_SERVER_STORAGE_WORLD_WRITER_H_
