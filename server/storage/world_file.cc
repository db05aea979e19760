#include "server/storage/world_file.h"

#include <optional>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/base/errors.h"
#include "server/simulation/save/save_file.h"
#include "server/storage/checksum.h"
#include "server/storage/format1.h"
#include "taut/assert.h"

namespace taut::storage {

using Row = Database::Row;

namespace {

constexpr uint64_t kApplicationId = 0x54617574;  // "Taut"
constexpr uint64_t kFormat = 2;
constexpr size_t kCheckpointPartBytes = 1 << 20;      // a save may be larger than a row can be
constexpr uint64_t kMaxRevision = uint64_t{1} << 62;  // SQLite's numbers are signed

// SQLite has no checksums of its own, and a save has.
constexpr char kSchema[] = R"(
  CREATE TABLE entries (revision INTEGER PRIMARY KEY, entry BLOB, uploads BLOB, checksum INTEGER);
  CREATE TABLE checkpoints (revision INTEGER, part INTEGER, data BLOB,
                            PRIMARY KEY (revision, part));
  CREATE TABLE shapes (key BLOB PRIMARY KEY, shape BLOB, checksum INTEGER);
  CREATE TABLE shape_uses (key BLOB PRIMARY KEY, last_revision INTEGER) WITHOUT ROWID;
)";

constexpr char kHeadSchema[] = R"(
  CREATE TABLE head (id INTEGER PRIMARY KEY, revision INTEGER, commits INTEGER, clock INTEGER,
                     lease_seconds INTEGER, hold BLOB, checksum INTEGER);
)";

// With an exclusive lock, the WAL needs no shared-memory file.
constexpr char kSettings[] = R"(
  PRAGMA locking_mode = EXCLUSIVE;
  PRAGMA synchronous = FULL;
  PRAGMA secure_delete = OFF;
  PRAGMA temp_store = MEMORY;
  PRAGMA cache_size = -256;
  PRAGMA journal_size_limit = 8388608;
)";

uint64_t HeadChecksum(const WorldFile::Head& head, uint64_t commits) {
  const Metadata& metadata = head.metadata;
  return Checksum(absl::StrCat(head.revision, " ", commits, " ", static_cast<int>(metadata.clock),
                               " ", metadata.lease_seconds),
                  metadata.hold);
}

// Empty if it is damaged.
absl::StatusOr<std::optional<WorldFile::Head>> ReadCurrentHead(Database& database,
                                                               uint64_t& commits) {
  std::optional<WorldFile::Head> head;
  TAUT_RETURN_IF_ERROR(
      database.Run("SELECT revision, commits, clock, lease_seconds, hold, checksum FROM head", {},
                   [&](const Row& row) {
                     commits = row.Number(1);
                     head = {row.Number(0),
                             {static_cast<v1::Clock>(static_cast<int>(row.Number(2))),
                              static_cast<uint32_t>(row.Number(3)), std::string(row.Bytes(4))}};
                     if (row.Number(5) != HeadChecksum(*head, commits)) head.reset();
                     return absl::OkStatus();
                   }));
  return head;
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
                   ";", kHeadSchema, kSchema, "COMMIT");
  TAUT_RETURN_IF_ERROR(database->RunScript(script.c_str()));
  WorldFile file(*std::move(database), kFormat);
  file.commits_ = 0;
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
  if (*format < 1 || *format > kFormat) {
    return absl::FailedPreconditionError(
        absl::StrCat("it has format ", *format, ", and this release reads formats 1 to ", kFormat));
  }
  return WorldFile(*std::move(database), *format);
}

absl::Status WorldFile::Migrate() {
  if (format_ == kFormat) return absl::OkStatus();
  const absl::StatusOr<Head> head = ReadHead();
  TAUT_RETURN_IF_ERROR(head.status());
  const std::string script =
      absl::StrCat(kDropFormat1Head, kHeadSchema, "PRAGMA user_version = ", kFormat);
  TAUT_RETURN_IF_ERROR(database_.Transact([&] {
    TAUT_RETURN_IF_ERROR(database_.RunScript(script.c_str()));
    return PutHead(*head);
  }));
  format_ = kFormat;
  return absl::OkStatus();
}

absl::Status WorldFile::Append(const Checkpoint* restart,
                               std::span<const simulation::JournalEntry> entries,
                               const Head& head) {
  TAUT_ASSERT(format_ == kFormat);
  if (!commits_) TAUT_RETURN_IF_ERROR(ReadHead().status());
  return database_.Transact([&] {
    if (restart != nullptr) {
      TAUT_RETURN_IF_ERROR(PutCheckpoint(*restart));
      TAUT_RETURN_IF_ERROR(DropBefore(restart->revision));
    }
    for (const simulation::JournalEntry& entry : entries) TAUT_RETURN_IF_ERROR(PutEntry(entry));
    return PutHead(head);
  });
}

absl::Status WorldFile::PutHead(const Head& head) {
  const Metadata& metadata = head.metadata;
  const uint64_t commits = ++*commits_;
  return database_.Run(
      "REPLACE INTO head VALUES (1, ?, ?, ?, ?, ?, ?)",
      {head.revision, commits, static_cast<uint64_t>(metadata.clock),
       uint64_t{metadata.lease_seconds}, metadata.hold, HeadChecksum(head, commits)});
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
  uint64_t commits = 0;
  auto head = format_ == 1 ? ReadFormat1Head(database_) : ReadCurrentHead(database_, commits);
  TAUT_RETURN_IF_ERROR(head.status());
  if (!*head) return absl::DataLossError("the record of its latest revision is damaged");
  commits_ = commits;
  const auto& [revision, metadata] = **head;
  return Head{revision, MakeMetadata(metadata.clock, metadata.lease_seconds, metadata.hold)};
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
