#ifndef TAUT_SERVER_STORAGE_WORLD_FILE_H_
#define TAUT_SERVER_STORAGE_WORLD_FILE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/simulation/state_machine/save_contents.h"
#include "server/storage/database.h"
#include "server/storage/metadata.h"

namespace taut::storage {

struct Checkpoint {
  uint64_t revision = 0;
  std::string save;
  simulation::Uploads shapes;  // that the save leaves out
};

absl::StatusOr<Checkpoint> MakeCheckpoint(const simulation::SaveContents& contents);

// One world's checkpoints, entries and shapes, for one thread at a time. Each write is atomic, is
// on the disk when it returns, and may be tried again if it fails. A read gives DATA_LOSS if what
// it reads is damaged.
class WorldFile {
 public:
  struct Head {
    uint64_t revision = 0;  // the latest
    Metadata metadata;
  };
  // `keys` are those of the uploads that the entry names.
  using VisitEntry =
      std::function<absl::Status(store::v1::Entry entry, const std::vector<std::string>& keys)>;

  // Unlike the other writes, it neither syncs the file nor cleans up after a failure.
  static absl::Status Create(const std::string& path, const Checkpoint& first,
                             const Metadata& metadata);
  // It reads every format, and changes nothing.
  static absl::StatusOr<WorldFile> Open(const std::string& path);
  // Brings the file to the current format. It comes before any other write.
  absl::Status Migrate();

  // `entries` follow `restart` if that is given, and it then takes the place of all that the file
  // holds. Otherwise they follow the last entry.
  absl::Status Append(const Checkpoint* restart, std::span<const simulation::JournalEntry> entries,
                      const Head& head);
  // Its revision is one that the file has reached. Drops all that is older than the one before it.
  absl::Status AddCheckpoint(const Checkpoint& checkpoint);
  // Moves the WAL into the file, so that there is none beside it once this is destroyed.
  absl::Status MergeWal();

  // Looks at what later writes rely on, not all of which a recovery reads.
  absl::Status CheckIntegrity();
  absl::StatusOr<Head> ReadHead();
  // Rises with each Append, even one that changes only metadata. ReadHead or Append comes first.
  uint64_t commits() const { return *commits_; }
  absl::StatusOr<std::vector<uint64_t>> ListCheckpoints();  // newest first
  absl::StatusOr<std::string> ReadCheckpoint(uint64_t revision);
  absl::StatusOr<ShapeDef> ReadShape(const std::string& key);
  // In order, and without a gap.
  absl::Status ReadEntriesAfter(uint64_t revision, const VisitEntry& visit);

 private:
  WorldFile(Database database, uint64_t format) : database_(std::move(database)), format_(format) {}

  absl::Status PutHead(const Head& head);
  absl::Status PutEntry(const simulation::JournalEntry& entry);
  absl::Status PutCheckpoint(const Checkpoint& checkpoint);
  absl::Status PutShapes(const simulation::Uploads& shapes, uint64_t revision);
  absl::Status DropBefore(uint64_t revision);

  Database database_;
  uint64_t format_;
  std::optional<uint64_t> commits_;
};

}  // namespace taut::storage

#endif  // TAUT_SERVER_STORAGE_WORLD_FILE_H_
