#include "server/storage/database.h"

#include <sqlite3.h>

#include <cerrno>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/base/system_error.h"

namespace taut::storage {
namespace {

int Bind(sqlite3_stmt* statement, int place, const Database::Value& value) {
  if (const auto* number = std::get_if<uint64_t>(&value)) {
    return sqlite3_bind_int64(statement, place, static_cast<int64_t>(*number));
  }
  const auto bytes = std::get<absl::string_view>(value);
  // A null pointer would bind NULL.
  return sqlite3_bind_blob64(statement, place, bytes.empty() ? "" : bytes.data(), bytes.size(),
                             SQLITE_STATIC);
}

}  // namespace

uint64_t Database::Row::Number(int column) const {
  return sqlite3_column_int64(statement_, column);
}

absl::string_view Database::Row::Bytes(int column) const {
  const void* bytes = sqlite3_column_blob(statement_, column);
  return {static_cast<const char*>(bytes),
          static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

void Database::Release::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }
void Database::Release::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

absl::StatusOr<Database> Database::Open(const std::string& path, bool create) {
  sqlite3* connection = nullptr;
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0);
  const int result = sqlite3_open_v2(path.c_str(), &connection, flags, nullptr);
  Database database(connection);
  TAUT_RETURN_IF_ERROR(database.Check(result));
  sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  // A file from elsewhere runs no code of its own.
  sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  return database;
}

void Database::MergeWalOnClose() {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
}

absl::Status Database::Check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_DONE) return absl::OkStatus();
  // SQLite does not keep the cause of a commit's failure, but it is still in errno.
  const int latest = errno;
  const int kept = sqlite3_system_errno(connection_.get());
  // It may quote a damaged file.
  const std::string message = absl::CHexEscape(sqlite3_errmsg(connection_.get()));
  switch (result) {
    case SQLITE_FULL:
      return absl::ResourceExhaustedError(message);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
      return SystemError(message, latest != 0 ? latest : kept);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_ERROR:  // such as a missing table
      return absl::DataLossError(message);
    default:
      return absl::UnavailableError(message);
  }
}

absl::Status Database::RunScript(const char* sql) {
  errno = 0;
  return Check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

absl::Status Database::Run(const char* sql, std::initializer_list<Value> values,
                           const Visit& visit) {
  errno = 0;
  auto& kept = statements_[sql];
  sqlite3_stmt* statement = kept.get();
  if (statement == nullptr) {
    TAUT_RETURN_IF_ERROR(
        Check(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr)));
    kept.reset(statement);
  }
  const absl::Cleanup reset = [&] { sqlite3_reset(statement); };
  int place = 0;
  for (const Value& value : values) TAUT_RETURN_IF_ERROR(Check(Bind(statement, ++place, value)));
  while (true) {
    if (const int result = sqlite3_step(statement); result != SQLITE_ROW) return Check(result);
    if (visit) TAUT_RETURN_IF_ERROR(visit(Row(statement)));
  }
}

absl::StatusOr<uint64_t> Database::Number(const char* sql, std::initializer_list<Value> values) {
  uint64_t number = 0;
  TAUT_RETURN_IF_ERROR(Run(sql, values, [&](const Row& row) {
    number = row.Number(0);
    return absl::OkStatus();
  }));
  return number;
}

absl::Status Database::Transact(const std::function<absl::Status()>& work) {
  TAUT_RETURN_IF_ERROR(Run("BEGIN", {}));
  absl::Status status = work();
  if (status.ok()) status = Run("COMMIT", {});
  // After some errors SQLite has rolled back already.
  if (sqlite3_get_autocommit(connection_.get()) == 0) status.Update(Run("ROLLBACK", {}));
  return status;
}

}  // namespace taut::storage
