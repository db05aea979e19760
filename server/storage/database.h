#ifndef TAUT_SERVER_STORAGE_DATABASE_H_
#define TAUT_SERVER_STORAGE_DATABASE_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <variant>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

struct sqlite3;
struct sqlite3_stmt;

namespace taut::storage {

// An SQLite file, for one thread at a time. Errors are as SystemError's, or DATA_LOSS.
class Database {
 public:
  using Value = std::variant<uint64_t, absl::string_view>;  // under 2^63, or bytes

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    uint64_t Number(int column) const;
    absl::string_view Bytes(int column) const;

   private:
    sqlite3_stmt* statement_;
  };
  using Visit = std::function<absl::Status(const Row&)>;

  static absl::StatusOr<Database> Open(const std::string& path, bool create);

  // Statements without values or results.
  absl::Status RunScript(const char* sql);
  // One statement. `sql` is a literal: its address is the key of the compiled form.
  absl::Status Run(const char* sql, std::initializer_list<Value> values, const Visit& visit = {});
  // The first column of the last row, or 0 if there is none.
  absl::StatusOr<uint64_t> Number(const char* sql, std::initializer_list<Value> values = {});
  // Keeps all that `work` writes, or none.
  absl::Status Transact(const std::function<absl::Status()>& work);

  // Has the destructor move the write-ahead log into the file. Otherwise it touches neither.
  void MergeWalOnClose();

 private:
  struct Release {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  explicit Database(sqlite3* connection) : connection_(connection) {}
  absl::Status Check(int result) const;

  std::unique_ptr<sqlite3, Release> connection_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, Release>> statements_;
};

}  // namespace taut::storage

#endif  // TAUT_SERVER_STORAGE_DATABASE_H_
