#include "server/storage/world_file.h"

#include <xxhash.h>

#include <optional>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/base/errors.h"
#include "server/simulation/save/save_file.h"

namespace taut::storage {

using Row = Database::Row;

namespace {

constexpr uint64_t kApplicationId = 0x54617574;  // "Taut"
constexpr uint64_t kFormat = 1;
constexpr size_t kCheckpointPartBytes = 1 << 20;      // a save may be larger than a row can be
constexpr uint64_t kMaxRevision = uint64_t{1} << 62;  // SQLite's numbers are signed

// SQLite has no checksums of its own, and a save has.
constexpr char kSchema[] = R"(
  CREATE TABLE head (id INTEGER PRIMARY KEY, revision INTEGER, clock INTEGER, checksum INTEGER);
  CREATE TABLE entries (revision INTEGER PRIMARY KEY, entry BLOB, uploads BLOB, checksum INTEGER);
  CREATE TABLE checkpoints (revision INTEGER, part INTEGER, data BLOB,
                            PRIMARY KEY (revision, part));
  CREATE TABLE shapes (key BLOB PRIMARY KEY, shape BLOB, checksum INTEGER);
  CREATE TABLE shape_uses (key BLOB PRIMARY KEY, last_revision INTEGER) WITHOUT ROWID;
)";

// An exclusive lock spares the log its shared memory, and with it a file.
constexpr char kSettings[] = R"(
  PRAGMA locking_mode = EXCLUSIVE;
  PRAGMA synchronous = FULL;
  PRAGMA secure_delete = OFF;
  PRAGMA temp_store = MEMORY;
  PRAGMA cache_size = -256;
  PRAGMA journal_size_limit = 8388608;
)";

uint64_t Checksum(absl::string_view a, absl::string_view b) {
  return XXH3_64bits_withSeed(a.data(), a.size(), XXH3_64bits(b.data(), b.size())) >> 1;
}

bool HasLeaseOrHold(const Metadata& metadata) {
  return metadata.lease_seconds != 0 || !metadata.hold.empty();
}

// It covers the table of a lease and a hold only while there is either. So it tells whether to read
// that table, and neither damage nor a release that lacks it can let a held world go.
uint64_t Checksum(const WorldFile::Head& head) {
  const Metadata& metadata = head.metadata;
  std::string text = absl::StrCat(static_cast<int>(metadata.clock));
  if (HasLeaseOrHold(metadata))
    absl::StrAppend(&text, " ", metadata.lease_seconds, " ", metadata.hold);
  return Checksum(absl::StrCat(head.revision), text);
}

bool Parse(absl::string_view bytes, google::protobuf::Message& message) {
  return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

absl::Status DamagedShape(absl::string_view key) {
  return absl::DataLossError(absl::StrCat("shape ", Quote(key), " is missing or damaged"));
}

}  // namespace

absl::StatusOr<Checkpoint> MakeCheckpoint(const simulation::SaveContents& contents) {
  Checkpoint checkpoint{.revision = contents.inputs.revision()};
  absl::StatusOr<std::string> save =
      save::Encode(contents, {.external_shapes = &checkpoint.shapes});
  TAUT_RETURN_IF_ERROR(save.status());
  checkpoint.save = *std::move(save);
  return checkpoint;
}

absl::Status WorldFile::Create(const std::string& path, const Checkpoint& first,
                               const Metadata& metadata) {
  if (first.revision > kMaxRevision) return absl::OutOfRangeError("its revision is over 2^62");
  absl::StatusOr<Database> database = Database::Open(path, /*create=*/true);
  TAUT_RETURN_IF_ERROR(database.status());
  const std::string script =
      absl::StrCat(kSettings, "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; BEGIN;",
                   "PRAGMA application_id = ", kApplicationId, "; PRAGMA user_version = ", kFormat,
                   ";", kSchema, "COMMIT");
  TAUT_RETURN_IF_ERROR(database->RunScript(script.c_str()));
  WorldFile file(*std::move(database));
  TAUT_RETURN_IF_ERROR(file.Append(&first, {}, {first.revision, metadata}));
  file.database_.MergeWalOnClose();
  return file.database_.RunScript("PRAGMA journal_mode = WAL");
}

absl::StatusOr<WorldFile> WorldFile::Open(const std::string& path) {
  absl::StatusOr<Database> database = Database::Open(path, /*create=*/false);
  TAUT_RETURN_IF_ERROR(database.status());
  TAUT_RETURN_IF_ERROR(database->RunScript(kSettings));
  const absl::StatusOr<uint64_t> application = database->Number("PRAGMA application_id");
  TAUT_RETURN_IF_ERROR(application.status());
  if (*application != kApplicationId) return absl::DataLossError("it is not a world's file");
  const absl::StatusOr<uint64_t> format = database->Number("PRAGMA user_version");
  TAUT_RETURN_IF_ERROR(format.status());
  if (*format != kFormat) {
    return absl::FailedPreconditionError(
        absl::StrCat("it has format ", *format, ", and this release reads only format ", kFormat));
  }
  return WorldFile(*std::move(database));
}

absl::Status WorldFile::Append(const Checkpoint* restart,
                               std::span<const simulation::JournalEntry> entries,
                               const Head& head) {
  absl::Status status = database_.Transact([&] {
    if (restart != nullptr) {
      TAUT_RETURN_IF_ERROR(PutCheckpoint(*restart));
      TAUT_RETURN_IF_ERROR(DropBefore(restart->revision));
    }
    for (const simulation::JournalEntry& entry : entries) TAUT_RETURN_IF_ERROR(PutEntry(entry));
    return PutHead(head);
  });
  written_metadata_ = status.ok() ? std::optional(head.metadata) : std::nullopt;
  return status;
}

absl::Status WorldFile::PutHead(const Head& head) {
  const Metadata& metadata = head.metadata;
  if (HasLeaseOrHold(metadata) && metadata != written_metadata_) {
    TAUT_RETURN_IF_ERROR(
        database_.RunScript("CREATE TABLE IF NOT EXISTS tenure (id INTEGER PRIMARY KEY, "
                            "lease_seconds INTEGER, hold BLOB)"));
    TAUT_RETURN_IF_ERROR(database_.Run("REPLACE INTO tenure VALUES (1, ?, ?)",
                                       {uint64_t{metadata.lease_seconds}, metadata.hold}));
  }
  return database_.Run("REPLACE INTO head VALUES (1, ?, ?, ?)",
                       {head.revision, static_cast<uint64_t>(metadata.clock), Checksum(head)});
}

absl::Status WorldFile::AddCheckpoint(const Checkpoint& checkpoint) {
  return database_.Transact([&] {
    const absl::StatusOr<uint64_t> previous = database_.Number(
        "SELECT max(revision) FROM checkpoints WHERE revision < ?", {checkpoint.revision});
    TAUT_RETURN_IF_ERROR(previous.status());
    // First, so that the new one can use the room.
    TAUT_RETURN_IF_ERROR(database_.Run("DELETE FROM checkpoints WHERE revision < ?", {*previous}));
    TAUT_RETURN_IF_ERROR(PutCheckpoint(checkpoint));
    return DropBefore(*previous);
  });
}

// A commit that reported an error may yet have reached the disk, so a row may be written twice.
absl::Status WorldFile::PutEntry(const simulation::JournalEntry& entry) {
  const uint64_t revision = entry.entry.revision();
  TAUT_RETURN_IF_ERROR(PutShapes(entry.uploads, revision));
  std::string keys;
  for (const auto& [key, shape] : entry.uploads) {
    if (shape.ok()) absl::StrAppend(&keys, key, "\n");
  }
  const std::string bytes = entry.entry.SerializeAsString();
  return database_.Run("REPLACE INTO entries VALUES (?, ?, ?, ?)",
                       {revision, bytes, keys, Checksum(bytes, keys)});
}

absl::Status WorldFile::PutCheckpoint(const Checkpoint& checkpoint) {
  TAUT_RETURN_IF_ERROR(PutShapes(checkpoint.shapes, checkpoint.revision));
  const absl::string_view save = checkpoint.save;
  for (uint64_t part = 0; part * kCheckpointPartBytes < save.size(); ++part) {
    TAUT_RETURN_IF_ERROR(
        database_.Run("REPLACE INTO checkpoints VALUES (?, ?, ?)",
                      {checkpoint.revision, part,
                       save.substr(part * kCheckpointPartBytes, kCheckpointPartBytes)}));
  }
  return absl::OkStatus();
}

// Uses have a table of their own because SQLite writes all of a row to change any of it.
absl::Status WorldFile::PutShapes(const simulation::Uploads& shapes, uint64_t revision) {
  for (const auto& [key, shape] : shapes) {
    if (!shape.ok()) continue;
    TAUT_RETURN_IF_ERROR(
        database_.Run("INSERT INTO shape_uses VALUES (?1, ?2) "
                      "ON CONFLICT DO UPDATE SET last_revision = max(last_revision, ?2)",
                      {key, revision}));
    const auto held = database_.Number("SELECT 1 FROM shapes WHERE key = ?", {key});
    TAUT_RETURN_IF_ERROR(held.status());
    if (*held != 0) continue;
    const std::string bytes = save::EncodeShape((*shape)->def());
    TAUT_RETURN_IF_ERROR(
        database_.Run("INSERT INTO shapes VALUES (?, ?, ?)", {key, bytes, Checksum(bytes, key)}));
  }
  return absl::OkStatus();
}

absl::Status WorldFile::DropBefore(uint64_t revision) {
  for (const char* sql : {
           "DELETE FROM checkpoints WHERE revision < ?",
           "DELETE FROM entries WHERE revision <= ?",
           "DELETE FROM shapes WHERE key IN (SELECT key FROM shape_uses WHERE last_revision < ?)",
           "DELETE FROM shape_uses WHERE last_revision < ?",
       }) {
    TAUT_RETURN_IF_ERROR(database_.Run(sql, {revision}));
  }
  return absl::OkStatus();
}

absl::Status WorldFile::MergeWal() {
  database_.MergeWalOnClose();
  // Closing would do this too, but would hide a failure.
  return database_.RunScript("PRAGMA wal_checkpoint");
}

absl::Status WorldFile::CheckIntegrity() {
  // Not quick_check, which passes an index that differs from its table.
  TAUT_RETURN_IF_ERROR(database_.Run("PRAGMA integrity_check(1)", {}, [](const Row& row) {
    if (row.Bytes(0) == "ok") return absl::OkStatus();
    return absl::DataLossError(absl::CHexEscape(row.Bytes(0)));
  }));
  // No read names this table, and a schema with a wrong letter is still sound to SQLite.
  TAUT_RETURN_IF_ERROR(database_.Run("SELECT key, last_revision FROM shape_uses LIMIT 0", {}));
  // A shape that is used again is not written again.
  return database_.Run("SELECT key, shape, checksum FROM shapes", {}, [](const Row& row) {
    if (row.Number(2) == Checksum(row.Bytes(1), row.Bytes(0))) return absl::OkStatus();
    return DamagedShape(row.Bytes(0));
  });
}

absl::StatusOr<WorldFile::Head> WorldFile::ReadHead() {
  Head head;
  std::optional<uint64_t> checksum;
  TAUT_RETURN_IF_ERROR(
      database_.Run("SELECT revision, clock, checksum FROM head", {}, [&](const Row& row) {
        head.revision = row.Number(0);
        head.metadata.clock = static_cast<v1::Clock>(static_cast<int>(row.Number(1)));
        checksum = row.Number(2);
        return absl::OkStatus();
      }));
  if (checksum != Checksum(head)) {
    absl::Status read =
        database_.Run("SELECT lease_seconds, hold FROM tenure", {}, [&](const Row& row) {
          head.metadata.lease_seconds = static_cast<uint32_t>(row.Number(0));
          head.metadata.hold = std::string(row.Bytes(1));
          return absl::OkStatus();
        });
    if (absl::IsUnavailable(read)) return read;
  }
  if (checksum != Checksum(head)) {
    return absl::DataLossError("the record of its latest revision is damaged");
  }
  if (head.metadata.clock != v1::CLOCK_REAL_TIME) head.metadata.clock = v1::CLOCK_MANUAL;
  return head;
}

absl::StatusOr<std::vector<uint64_t>> WorldFile::ListCheckpoints() {
  std::vector<uint64_t> revisions;
  TAUT_RETURN_IF_ERROR(database_.Run(
      "SELECT DISTINCT revision FROM checkpoints ORDER BY revision DESC", {}, [&](const Row& row) {
        revisions.push_back(row.Number(0));
        return absl::OkStatus();
      }));
  return revisions;
}

absl::StatusOr<std::string> WorldFile::ReadCheckpoint(uint64_t revision) {
  std::string save;
  TAUT_RETURN_IF_ERROR(
      database_.Run("SELECT data FROM checkpoints WHERE revision = ? ORDER BY part", {revision},
                    [&](const Row& row) {
                      absl::StrAppend(&save, row.Bytes(0));
                      return CheckCount("save", save.size(), save::kMaxSaveBytes, "bytes");
                    }));
  return save;
}

absl::StatusOr<ShapeDef> WorldFile::ReadShape(const std::string& key) {
  v1::Shape shape;
  bool whole = false;
  TAUT_RETURN_IF_ERROR(
      database_.Run("SELECT shape, checksum FROM shapes WHERE key = ?", {key}, [&](const Row& row) {
        whole = row.Number(1) == Checksum(row.Bytes(0), key) && Parse(row.Bytes(0), shape);
        return absl::OkStatus();
      }));
  if (whole) return simulation::DecodeShape(shape);
  return DamagedShape(key);
}

absl::Status WorldFile::ReadEntriesAfter(uint64_t revision, const VisitEntry& visit) {
  return database_.Run(
      "SELECT entry, uploads, checksum FROM entries WHERE revision > ? ORDER BY revision",
      {revision}, [&](const Row& row) {
        ++revision;
        store::v1::Entry entry;
        if (row.Number(2) != Checksum(row.Bytes(0), row.Bytes(1)) || !Parse(row.Bytes(0), entry) ||
            entry.revision() != revision) {
          return absl::DataLossError(absl::StrCat("entry ", revision, " is missing or damaged"));
        }
        return visit(std::move(entry), absl::StrSplit(row.Bytes(1), '\n', absl::SkipEmpty()));
      });
}

}  // namespace taut::storage
