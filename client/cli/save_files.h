#ifndef TAUT_CLIENT_CLI_SAVE_FILES_H_
#define TAUT_CLIENT_CLI_SAVE_FILES_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "client/import/files.h"

namespace taut::cli {

inline absl::Status InFile(absl::string_view path, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(path, ": ", status.message())};
}

inline absl::StatusOr<std::string> ReadSave(const std::string& path) {
  absl::StatusOr<std::string> bytes = importer::ReadFile(path, /*max_bytes=*/size_t{2} << 30);
  if (!bytes.ok()) return InFile(path, bytes.status());
  return bytes;
}

// Whole, or not at all.
inline absl::Status WriteSave(const std::string& path, absl::string_view bytes) {
  return InFile("cannot write " + path, importer::ReplaceFile(path, bytes));
}

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_SAVE_FILES_H_
